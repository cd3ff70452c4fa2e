//! What the driver needs of a session. Its tests put a simulated clock behind the same interface.

use std::time::Instant;
use tailcue::{Agent, Layout, Lease};
use tailcue_session::Routing;

pub trait Inbox: Clone + Send + 'static {
    /// Events that are on their way. Dropping it puts them back.
    type Lease: Send;

    fn now(&self) -> Instant;

    /// When each agent that has news is to be woken.
    fn wakes(&self) -> Vec<(Agent, Instant)>;

    /// Takes an agent's pending events, and returns their text too.
    fn lease(&self, agent: &Agent, layout: Layout) -> Option<(Self::Lease, String)>;

    fn confirm(lease: Self::Lease);

    /// Starts listening for a change. The function returned blocks until one comes, or until a deadline.
    fn listen(&self) -> impl FnOnce(Option<Instant>);

    /// Reports a change to every listener.
    fn notify(&self);
}

impl Inbox for Routing {
    type Lease = Lease;

    fn now(&self) -> Instant {
        Instant::now()
    }

    fn wakes(&self) -> Vec<(Agent, Instant)> {
        Routing::wakes(self)
    }

    fn lease(&self, agent: &Agent, layout: Layout) -> Option<(Lease, String)> {
        let lease = self.receiver(agent).lease(layout)?;
        let text = lease.text().to_owned();
        Some((lease, text))
    }

    fn confirm(lease: Lease) {
        lease.confirm();
    }

    fn listen(&self) -> impl FnOnce(Option<Instant>) {
        let change = self.next_change();
        move |deadline| change.wait(deadline)
    }

    fn notify(&self) {
        Routing::notify(self);
    }
}
