//! The last deliveries that went out in tool results, in case the client cancels one too late.

use rmcp::model::RequestId;
use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use tailcue::Delivery;

const KEPT: usize = 8;
/// A cancellation crosses its reply within this time. Some clients also cancel calls that ended long ago.
const CROSSING: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Sent(Mutex<VecDeque<(RequestId, Instant, Delivery)>>);

impl Sent {
    pub fn note(&self, request: RequestId, delivery: Delivery) {
        let mut sent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        sent.truncate(KEPT - 1);
        sent.push_front((request, Instant::now(), delivery));
    }

    pub fn withdraw(&self, request: &RequestId) -> Option<Delivery> {
        let mut sent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let at = sent.iter().position(|(id, at, _)| id == request && at.elapsed() < CROSSING)?;
        sent.remove(at).map(|(_, _, delivery)| delivery)
    }
}
