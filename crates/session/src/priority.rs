//! Lets a stop, a listing or a delivery go ahead of floods.
//!
//! Each flood keeps two threads busy, its command and its pump. Among 16, the few milliseconds that a delivery needs
//! would take a third of a second. Pumps that are not flooded never wait.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Counts the claims that are held.
#[derive(Default)]
pub(crate) struct Priority(AtomicUsize);

/// While one is held, flooded pumps read no output.
pub struct Claim<'a>(&'a Priority);

impl Priority {
    pub(crate) fn claim(&self) -> Claim<'_> {
        self.0.fetch_add(1, Relaxed);
        Claim(self)
    }

    pub(crate) fn is_claimed(&self) -> bool {
        self.0.load(Relaxed) > 0
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.0.fetch_sub(1, Relaxed);
    }
}
