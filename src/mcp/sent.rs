//! The events that have just gone out in tool results. They are confirmed once it is too late for a cancellation.

use rmcp::model::RequestId;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tailcue::Lease;

/// A cancellation crosses its reply within this time. Some clients also cancel calls that ended long ago.
const CROSSING: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Sent(Arc<Mutex<HashMap<RequestId, Lease>>>);

impl Sent {
    pub fn note(&self, request: RequestId, lease: Lease) {
        // A client that uses an id again has had its answer to the earlier request.
        let earlier = self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(request.clone(), lease);
        earlier.map(Lease::confirm);
        let sent = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(CROSSING).await;
            sent.withdraw(&request).map(Lease::confirm)
        });
    }

    /// Dropping the lease puts its events back.
    pub fn withdraw(&self, request: &RequestId) -> Option<Lease> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(request)
    }
}
