//! Finds a secret value in a log without knowing it. A log is read by other sessions, which have other variables.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::ops::Range;

/// Stands for a secret value, and can be stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    length: usize,
    /// The sum of its bytes, which rules out most places in a line without a hash.
    sum: u8,
    salt: u64,
    hash: [u8; 8],
}

impl Fingerprint {
    pub(super) fn of(value: &str, salt: u64) -> Self {
        let bytes = value.as_bytes();
        Fingerprint { length: bytes.len(), sum: sum(bytes), salt, hash: hash(salt, bytes) }
    }

    /// Each place where the value is in `line`.
    pub(super) fn find(&self, line: &str) -> Vec<Range<usize>> {
        let bytes = line.as_bytes();
        let mut places = Vec::new();
        let Some(first) = bytes.get(..self.length) else { return places };
        let mut window_sum = sum(first);
        for start in 0..=bytes.len() - self.length {
            let end = start + self.length;
            if start > 0 {
                window_sum = window_sum.wrapping_sub(bytes[start - 1]).wrapping_add(bytes[end - 1]);
            }
            let is_value = |text: &str| hash(self.salt, text.as_bytes()) == self.hash;
            if window_sum == self.sum && line.get(start..end).is_some_and(is_value) {
                places.push(start..end);
            }
        }
        places
    }
}

fn sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, byte| sum.wrapping_add(*byte))
}

fn hash(salt: u64, bytes: &[u8]) -> [u8; 8] {
    let digest = Sha256::new().chain_update(salt.to_le_bytes()).chain_update(bytes).finalize();
    std::array::from_fn(|at| digest[at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_value_at_any_place_and_nothing_like_it() {
        let fingerprint = Fingerprint::of("k3é9x", 7);
        assert_eq!(fingerprint.find("k3é9x é k39éx k3é9x"), [0..6, 17..23]);
        assert!(fingerprint.find("k3é9").is_empty());
    }
}
