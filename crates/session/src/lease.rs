//! A delivery that is owned until its route confirms it.

use crate::Log;
use crate::inbox::Delivery;
use crate::shared::Shared;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

/// Events on their way to the model. Dropped without [`Lease::confirm`], they go back to the inbox as events,
/// and come again, marked as a possible repeat and framed for whichever route takes them then.
#[must_use = "dropping a lease puts its events back"]
pub struct Lease {
    shared: Arc<Shared>,
    delivery: Delivery,
}

impl Lease {
    pub(crate) fn new(shared: Arc<Shared>, delivery: Delivery) -> Self {
        tracing::debug!(lease = delivery.id.0, monitors = delivery.lines.len(), chars = delivery.text.len(), "lent");
        Lease { shared, delivery }
    }

    /// What to give the model, in the layout that was asked for.
    pub fn text(&self) -> &str {
        &self.delivery.text
    }

    pub(crate) fn shows(&self, id: crate::TaskId, line: u64) -> bool {
        self.delivery.lines.iter().any(|(task, lines)| *task == id && lines.contains(&line))
    }

    /// Says that the text has reached the model, and returns it.
    pub fn confirm(mut self) -> String {
        let mut table = self.shared.table();
        table.inbox.confirm(self.delivery.id);
        table.save_conversations();
        drop(table);
        tracing::debug!(lease = self.delivery.id.0, "confirmed");
        for (id, lines) in &self.delivery.lines {
            Log::of(&self.shared.store, *id).mark_given(lines);
        }
        std::mem::take(&mut self.delivery.text)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.shared.table().inbox.take_back(self.delivery.id, Instant::now()) {
            tracing::info!(lease = self.delivery.id.0, "put back");
            self.shared.notify();
        }
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Lease").field(&self.delivery.id.0).finish()
    }
}
