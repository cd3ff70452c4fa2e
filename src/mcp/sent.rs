//! The events that have just gone out in tool results. They are confirmed once it is too late for a cancellation.

use parking_lot::Mutex;
use rmcp::model::RequestId;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tailcue::Lease;

/// A cancellation crosses its reply within this time. Some clients also cancel calls that ended long ago.
const CROSSING: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub struct Sent(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    leases: HashMap<RequestId, Lease>,
    is_client_gone: bool,
}

impl Sent {
    pub fn note(&self, request: RequestId, lease: Lease) {
        let mut state = self.0.lock();
        if state.is_client_gone {
            return;
        }
        // A client that uses an id again has had its answer to the earlier request.
        state.leases.insert(request.clone(), lease).map(Lease::confirm);
        let sent = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(CROSSING).await;
            sent.withdraw(&request).map(Lease::confirm)
        });
    }

    /// Dropping the lease puts its events back.
    pub fn withdraw(&self, request: &RequestId) -> Option<Lease> {
        self.0.lock().leases.remove(request)
    }

    /// The client has gone, and may not have read its last replies. Their events are put back, for a successor.
    pub fn withdraw_all(&self) {
        *self.0.lock() = State { leases: HashMap::new(), is_client_gone: true };
    }
}
