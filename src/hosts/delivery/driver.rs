//! Runs every agent's [`Turn`] against the session's inbox.
//!
//! Its lock comes before the session's. Nothing that the session calls takes it.

use super::inbox::Inbox;
use super::profile::{Payload, Profile, Route};
use super::turn::{PushOutcome, Signal, Turn};
use parking_lot::Mutex;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;
use tailcue::Agent;
use tailcue_session::Routing;
use tailcue_session::{Hangup, HookAnswer};

#[derive(Clone)]
pub struct Driver<I: Inbox = Routing> {
    pub(super) profile: &'static Profile,
    inbox: I,
    state: Arc<Mutex<State<I>>>,
}

struct State<I: Inbox> {
    agents: HashMap<Agent, AgentState<I>>,
    /// The routes that are waiting for a push, once for each waiter.
    attached: Vec<&'static Route>,
    last_hook: Option<Instant>,
    last_push: Option<LastPush>,
}

struct AgentState<I: Inbox> {
    turn: Turn,
    /// The events in the pending push.
    lease: Option<I::Lease>,
}

struct LastPush {
    number: u64,
    at: Instant,
    route: &'static Route,
    outcome: Option<PushOutcome>,
}

/// A wake for a transport to carry. Dropping it without [`Push::sent`] reports that it failed.
pub struct Push<I: Inbox = Routing> {
    pub agent: Agent,
    /// Empty on a doorbell.
    pub text: String,
    /// Identifies it in the host's signals.
    pub number: u64,
    /// The host takes no further push by this route until the model calls a tool.
    pub is_last: bool,
    /// `None` once there is nothing left to report.
    driver: Option<Driver<I>>,
}

impl Driver {
    pub fn routing(&self) -> &Routing {
        &self.inbox
    }

    /// Gives each push for `route` to `transport`, on a thread of its own, for as long as the server runs.
    pub fn serve(
        &self,
        route: &'static Route,
        mut transport: impl FnMut(Push) + Send + 'static,
    ) -> std::io::Result<()> {
        let driver = self.clone();
        std::thread::Builder::new().name(route.name.into()).spawn(move || {
            while let Some(push) = driver.next_push(route, &Hangup::default()) {
                transport(push);
            }
        })?;
        Ok(())
    }
}

impl<I: Inbox> Driver<I> {
    pub fn new(profile: &'static Profile, inbox: I) -> Self {
        let mut state = State { agents: HashMap::new(), attached: Vec::new(), last_hook: None, last_push: None };
        if !profile.wakes_every_agent {
            state.agent(&Agent::MAIN, profile);
        }
        Driver { profile, inbox, state: Arc::new(Mutex::new(state)) }
    }

    pub fn signal(&self, agent: &Agent, signal: Signal) {
        tracing::debug!(%agent, ?signal);
        let mut state = self.state.lock();
        let now = self.inbox.now();
        if signal.is_from_hook() {
            state.last_hook = Some(now);
        }
        if (agent.is_main() || self.profile.wakes_every_agent)
            && let Some(outcome) = state.agent(agent, self.profile).turn.handle(signal, now)
        {
            state.settle(agent, outcome);
        }
        drop(state);
        self.inbox.notify();
    }

    /// Forgets an agent that is gone for good. The events in its pending push are put back.
    pub fn forget(&self, agent: &Agent) {
        self.state.lock().agents.remove(agent);
    }

    /// Whether any hook has called.
    pub fn has_hooks(&self) -> bool {
        self.state.lock().agents.values().any(|known| known.turn.has_hooks())
    }

    pub fn wakes_every_agent(&self) -> bool {
        self.profile.wakes_every_agent
    }

    pub fn is_attached(&self, route: &'static Route) -> bool {
        self.state.lock().attached.contains(&route)
    }

    pub fn has_queued_events(&self, agent: &Agent) -> bool {
        self.state.lock().agents.get(agent).is_some_and(|known| known.turn.has_queued_events())
    }

    pub fn has_pending_push(&self, agent: &Agent) -> bool {
        self.state.lock().agents.get(agent).is_some_and(|known| known.turn.has_pending_push())
    }

    /// Blocks until `route` has something to carry. `None` if its hook has gone.
    pub fn next_push(&self, route: &'static Route, hangup: &Hangup) -> Option<Push<I>> {
        self.attach(route);
        let push = loop {
            let wait = self.inbox.listen();
            if hangup.has_happened() {
                tracing::info!(route = route.name, "route gone");
                break None;
            }
            match self.try_push(route) {
                Ok(push) => break Some(push),
                Err(look_again) => wait(look_again),
            }
        };
        self.detach(route);
        push
    }

    /// Sends events that the caller has leased itself. If a push is pending, puts them back and returns `None`.
    pub fn push_now(&self, agent: &Agent, route: &'static Route, lease: I::Lease, text: String) -> Option<Push<I>> {
        let mut state = self.state.lock();
        if state.agent(agent, self.profile).turn.has_pending_push() {
            return None;
        }
        Some(self.begin(&mut state, agent, route, Some(lease), text))
    }

    /// When a hook last called, which route is live, and why the agent was or was not woken.
    pub fn diagnose(&self) -> Vec<String> {
        let state = self.state.lock();
        let now = self.inbox.now();
        let ago = |at: Instant| format!("{} s ago", (now - at).as_secs());
        let live = self.live_route(&state);
        let mut lines = vec![
            state.last_hook.map_or("no hook has called".into(), |at| format!("a hook last called {}", ago(at))),
            match live {
                Some(route) => format!("the live route is {}", route.name),
                None => "no route is waiting to wake the agent".into(),
            },
        ];
        if let Some(LastPush { at, route, outcome, .. }) = state.last_push {
            lines.push(match outcome {
                Some(PushOutcome::Arrived) => format!("the agent was last woken {}, by {}", ago(at), route.name),
                Some(PushOutcome::Lost) => format!("the last wake, {} by {}, did not arrive", ago(at), route.name),
                None => format!("a wake went out {} by {}, and is not confirmed yet", ago(at), route.name),
            });
        }
        let wakes = self.inbox.wakes();
        if wakes.is_empty() {
            lines.push("nothing is waiting for a wake".into());
        }
        for (agent, due) in wakes {
            let why = match (live, state.agents.get(&agent)) {
                _ if due > now => format!("it is worth a wake only in {} s", (due - now).as_secs()),
                (Some(route), Some(known)) => match known.turn.may_push(route, now) {
                    Ok(()) => "its push is about to go out".into(),
                    Err(obstacle) => obstacle.to_string(),
                },
                _ => "no route can reach it, so it must call task_wait".into(),
            };
            lines.push(format!("the {agent} agent has news and is not being woken: {why}"));
        }
        lines.dedup();
        lines
    }

    pub(super) fn attach(&self, route: &'static Route) {
        tracing::debug!(route = route.name, "route attached");
        self.state.lock().attached.push(route);
        self.inbox.notify();
    }

    pub(super) fn detach(&self, route: &'static Route) {
        let mut state = self.state.lock();
        if let Some(at) = state.attached.iter().position(|attached| *attached == route) {
            state.attached.swap_remove(at);
        }
        drop(state);
        self.inbox.notify();
    }

    /// A push that `route` may carry now, or else when to look again if nothing changes before then.
    pub(super) fn try_push(&self, route: &'static Route) -> Result<Push<I>, Option<Instant>> {
        let mut state = self.state.lock();
        let now = self.inbox.now();
        state.expire_pushes(now);
        let mut look_again: Vec<Instant> = state.agents.values().filter_map(|known| known.turn.deadline()).collect();
        let mut wakes = if self.live_route(&state) == Some(route) { self.inbox.wakes() } else { Vec::new() };
        wakes.sort_by_key(|(_, due)| *due);
        for (agent, due) in wakes {
            let Some(known) = state.agents.get(&agent) else { continue };
            if due > now {
                look_again.push(due);
            } else if let Err(obstacle) = known.turn.may_push(route, now) {
                look_again.extend(obstacle.until());
            } else if let Payload::Events(layout) = route.payload {
                // A hook or a tool call may have taken the events since.
                if let Some((lease, text)) = self.inbox.lease(&agent, layout) {
                    return Ok(self.begin(&mut state, &agent, route, Some(lease), text));
                }
            } else {
                return Ok(self.begin(&mut state, &agent, route, None, String::new()));
            }
        }
        Err(look_again.into_iter().min())
    }

    fn begin(
        &self,
        state: &mut State<I>,
        agent: &Agent,
        route: &'static Route,
        lease: Option<I::Lease>,
        text: String,
    ) -> Push<I> {
        let number = state.last_push.as_ref().map_or(1, |last| last.number + 1);
        let now = self.inbox.now();
        state.last_push = Some(LastPush { number, at: now, route, outcome: None });
        tracing::info!(%agent, route = route.name, push = number, "pushing");
        let known = state.agent(agent, self.profile);
        known.turn.begin(number, route, now);
        known.lease = lease;
        let is_last = known.turn.pushes_left(route) == Some(1);
        Push { agent: agent.clone(), text, number, is_last, driver: Some(self.clone()) }
    }

    /// The best route that is waiting for a push.
    fn live_route(&self, state: &State<I>) -> Option<&'static Route> {
        self.profile.routes.iter().copied().find(|route| state.attached.contains(route))
    }
}

impl<I: Inbox> State<I> {
    fn agent(&mut self, agent: &Agent, profile: &'static Profile) -> &mut AgentState<I> {
        self.agents.entry(agent.clone()).or_insert_with(|| AgentState { turn: Turn::new(profile), lease: None })
    }

    fn expire_pushes(&mut self, now: Instant) {
        let mut expired = Vec::new();
        for (agent, known) in &mut self.agents {
            if known.turn.expire(now) {
                expired.push(agent.clone());
            }
        }
        for agent in expired {
            self.settle(&agent, PushOutcome::Lost);
        }
    }

    /// Confirms the events of the agent's pending push if it arrived, and otherwise puts them back.
    fn settle(&mut self, agent: &Agent, outcome: PushOutcome) {
        tracing::info!(%agent, ?outcome, "push settled");
        if let Some(last) = &mut self.last_push {
            last.outcome = Some(outcome);
        }
        if let Some(lease) = self.agents.get_mut(agent).and_then(|known| known.lease.take())
            && outcome == PushOutcome::Arrived
        {
            I::confirm(lease);
        }
    }
}

impl<I: Inbox> Push<I> {
    /// The transport has handed it to the host.
    pub fn sent(mut self) {
        self.signal(Signal::Sent(self.number));
    }

    /// It was not sent, because the host turned out to be in a turn. That does not count as a failure.
    pub fn deferred(mut self) {
        self.signal(Signal::Deferred(self.number));
    }

    /// Reports how an attempt to send it went.
    pub fn report(self, result: std::io::Result<()>) {
        match result {
            Ok(()) => self.sent(),
            Err(error) => tracing::warn!(push = self.number, kind = %error.kind(), "the transport failed"),
        }
    }

    /// The answer to a hook that is the transport. The push counts as sent once the hook has passed `reply` on.
    pub fn by_hook(self, reply: Value) -> HookAnswer {
        HookAnswer { reply, on_passed: Some(Box::new(move || self.sent())) }
    }

    /// The answer to a plugin's hook. The plugin then reports, by the push's number, whether it was sent.
    pub fn by_plugin(self, reply: Value) -> HookAnswer {
        HookAnswer { reply, on_passed: Some(Box::new(move || self.leave_unreported())) }
    }

    fn leave_unreported(mut self) {
        self.driver.take();
    }

    fn signal(&mut self, signal: Signal) {
        if let Some(driver) = self.driver.take() {
            driver.signal(&self.agent, signal);
        }
    }
}

impl<I: Inbox> Drop for Push<I> {
    fn drop(&mut self) {
        self.signal(Signal::Failed(self.number));
    }
}
