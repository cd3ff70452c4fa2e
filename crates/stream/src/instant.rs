//! Serializes an [`Instant`] in the past as a time of day, since an `Instant` means nothing in another process.
//!
//! This is the one place in the crate that reads the clocks.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::time::{Instant, SystemTime};

/// For `#[serde(with)]`.
pub fn serialize<S: Serializer>(at: &Instant, serializer: S) -> Result<S::Ok, S::Error> {
    time_of(*at).serialize(serializer)
}

/// For `#[serde(with)]`.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Instant, D::Error> {
    SystemTime::deserialize(deserializer).map(instant_of)
}

/// The same for an `Option<Instant>`.
pub mod option {
    use super::*;

    /// For `#[serde(with)]`.
    pub fn serialize<S: Serializer>(at: &Option<Instant>, serializer: S) -> Result<S::Ok, S::Error> {
        at.map(time_of).serialize(serializer)
    }

    /// For `#[serde(with)]`.
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Instant>, D::Error> {
        Ok(Option::<SystemTime>::deserialize(deserializer)?.map(instant_of))
    }
}

fn time_of(at: Instant) -> SystemTime {
    let now = SystemTime::now();
    now.checked_sub(at.elapsed()).unwrap_or(now)
}

fn instant_of(time: SystemTime) -> Instant {
    let now = Instant::now();
    now.checked_sub(time.elapsed().unwrap_or_default()).unwrap_or(now)
}
