//! Runs every agent's [`Turn`] against the session's inbox and the real clock.
//!
//! Its lock comes before the session's. Nothing that the session calls takes it.

use super::turn::{Fate, Turn};
use super::{Load, Profile, Route, Signal};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;
use tailcue::{Agent, Lease};
use tailcue_session::Routing;
use tailcue_session::{Answer, Hangup};

#[derive(Clone)]
pub struct Driver(Arc<Inner>);

struct Inner {
    profile: &'static Profile,
    routing: Routing,
    /// Only the main agent can be woken. Otherwise any agent that has given a signal can.
    main_only: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    agents: HashMap<Agent, Followed>,
    /// The routes that are waiting for a push, each as often as it is.
    attached: Vec<&'static Route>,
    pushes: u64,
    last_hook: Option<Instant>,
    /// The latest push, for `doctor`.
    last_push: Option<(Instant, &'static Route, Option<Fate>)>,
}

struct Followed {
    turn: Turn,
    /// The events in the push that is in flight.
    lease: Option<Lease>,
}

/// A wake for a transport to carry. Dropped without [`Push::sent`], it has failed.
pub struct Push {
    pub agent: Agent,
    /// Empty on a doorbell.
    pub text: String,
    /// What the host's signals name it by.
    pub number: u64,
    /// The host takes no further push by this route until the model acts.
    pub is_last: bool,
    /// `None` once its fate is left to the host's signals.
    driver: Option<Driver>,
}

impl Driver {
    /// For a host that can wake only its main agent.
    pub fn new(profile: &'static Profile, routing: Routing) -> Self {
        let driver = Driver(Arc::new(Inner { profile, routing, main_only: true, state: Mutex::default() }));
        driver.state().follow(&Agent::MAIN, profile);
        driver
    }

    /// For a host that can wake each of its agents.
    pub fn for_each_agent(profile: &'static Profile, routing: Routing) -> Self {
        Driver(Arc::new(Inner { profile, routing, main_only: false, state: Mutex::default() }))
    }

    pub fn routing(&self) -> &Routing {
        &self.0.routing
    }

    pub fn signal(&self, agent: &Agent, signal: Signal) {
        tracing::debug!(%agent, ?signal);
        let (mut state, now) = (self.state(), Instant::now());
        if matches!(signal, Signal::Prompted | Signal::Working | Signal::Idle) {
            state.last_hook = Some(now);
        }
        if agent.is_main() || !self.0.main_only {
            let fate = state.follow(agent, self.0.profile).turn.handle(signal, now);
            state.settle(agent, fate);
        }
        drop(state);
        self.0.routing.notify();
    }

    /// Stops following an agent that is gone for good. A push on its way to it is put back.
    pub fn forget(&self, agent: &Agent) {
        self.state().agents.remove(agent);
    }

    /// Whether any hook has called.
    pub fn has_hooks(&self) -> bool {
        self.state().agents.values().any(|followed| followed.turn.has_hooks())
    }

    pub fn is_attached(&self, route: &'static Route) -> bool {
        self.state().attached.contains(&route)
    }

    /// Blocks until `route` has something to carry. `None` if its hook has gone.
    pub fn next_push(&self, route: &'static Route, hangup: &Hangup) -> Option<Push> {
        tracing::debug!(route = route.name, "route attached");
        self.state().attached.push(route);
        self.0.routing.notify();
        let push = loop {
            let change = self.0.routing.next_change();
            if hangup.has_happened() {
                tracing::info!(route = route.name, "route gone");
                break None;
            }
            match self.try_push(route) {
                Ok(push) => break Some(push),
                Err(look_again) => change.wait(look_again),
            }
        };
        let mut state = self.state();
        if let Some(at) = state.attached.iter().position(|attached| *attached == route) {
            state.attached.swap_remove(at);
        }
        drop(state);
        self.0.routing.notify();
        push
    }

    /// Gives each push for `route` to `transport`, on a thread of its own, for as long as the server runs.
    pub fn serve(
        &self,
        route: &'static Route,
        mut transport: impl FnMut(Push) + Send + 'static,
    ) -> std::io::Result<()> {
        let driver = self.clone();
        let serve = move || std::iter::from_fn(|| driver.next_push(route, &Hangup::default())).for_each(&mut transport);
        std::thread::Builder::new().name(route.name.into()).spawn(serve).map(drop)
    }

    /// Sends events that the caller has taken itself. `None`, and they are put back, if a push is in flight.
    pub fn push_now(&self, agent: &Agent, route: &'static Route, lease: Lease) -> Option<Push> {
        let mut state = self.state();
        let is_free = !state.follow(agent, self.0.profile).turn.has_push_in_flight();
        is_free.then(|| self.begin(&mut state, agent, route, Some(lease)))
    }

    pub fn has_queued_events(&self, agent: &Agent) -> bool {
        self.state().agents.get(agent).is_some_and(|followed| followed.turn.has_queued_events())
    }

    pub fn has_push_in_flight(&self, agent: &Agent) -> bool {
        self.state().agents.get(agent).is_some_and(|followed| followed.turn.has_push_in_flight())
    }

    /// When a hook last called, which route is live, and why the agent was or was not woken.
    pub fn diagnose(&self) -> Vec<String> {
        let (state, now) = (self.state(), Instant::now());
        let ago = |at: Instant| format!("{} s ago", (now - at).as_secs());
        let live = self.live_route(&state);
        let mut lines = vec![
            state.last_hook.map_or("no hook has called".into(), |at| format!("a hook last called {}", ago(at))),
            live.map_or("no route is waiting to wake the agent".into(), |route| {
                format!("the live route is {}", route.name)
            }),
        ];
        lines.extend(state.last_push.map(|(at, route, fate)| match fate {
            Some(Fate::Arrived) => format!("the agent was last woken {}, by {}", ago(at), route.name),
            Some(Fate::Lost) => format!("the last wake, {} by {}, did not arrive", ago(at), route.name),
            None => format!("a wake went out {} by {}, and is not confirmed yet", ago(at), route.name),
        }));
        let wakes = self.0.routing.wakes();
        let held = wakes.iter().map(|(agent, due)| {
            let obstacle =
                live.zip(state.agents.get(agent)).map(|(route, followed)| followed.turn.may_push(route, now));
            let why = match obstacle {
                _ if *due > now => format!("it is worth a wake only in {} s", (*due - now).as_secs()),
                Some(Err(obstacle)) => obstacle.to_string(),
                Some(Ok(())) => "its push is about to go out".into(),
                None => "no route can reach it, so it must call task_wait".into(),
            };
            format!("the {agent} agent has news and is not being woken: {why}")
        });
        lines.extend(held.chain(wakes.is_empty().then(|| "nothing is waiting for a wake".into())));
        lines.dedup();
        lines
    }

    /// A push that `route` may carry now, or else when to look again.
    fn try_push(&self, route: &'static Route) -> Result<Push, Option<Instant>> {
        let (mut state, now) = (self.state(), Instant::now());
        let expired: Vec<Agent> = state
            .agents
            .iter_mut()
            .filter_map(|(agent, followed)| followed.turn.expire(now).map(|_| agent.clone()))
            .collect();
        expired.iter().for_each(|agent| state.settle(agent, Some(Fate::Lost)));
        let mut look_again: Vec<Instant> =
            state.agents.values().filter_map(|followed| followed.turn.deadline()).collect();
        let mut wakes = if self.live_route(&state) == Some(route) { self.0.routing.wakes() } else { Vec::new() };
        wakes.sort_by_key(|(_, due)| *due);
        for (agent, due) in wakes {
            match (state.agents.get(&agent).map(|followed| followed.turn.may_push(route, now)), route.load) {
                (None, _) => {}
                (Some(_), _) if due > now => look_again.push(due),
                (Some(Err(obstacle)), _) => look_again.extend(obstacle.until()),
                (Some(Ok(())), Load::Doorbell) => return Ok(self.begin(&mut state, &agent, route, None)),
                (Some(Ok(())), Load::Events(layout)) => {
                    // Another route may have got there first.
                    if let Some(lease) = self.0.routing.receiver(&agent).lease(layout) {
                        return Ok(self.begin(&mut state, &agent, route, Some(lease)));
                    }
                }
            }
        }
        Err(look_again.into_iter().min())
    }

    fn begin(&self, state: &mut State, agent: &Agent, route: &'static Route, lease: Option<Lease>) -> Push {
        let (number, now) = (state.pushes + 1, Instant::now());
        (state.pushes, state.last_push) = (number, Some((now, route, None)));
        tracing::info!(%agent, route = route.name, push = number, "pushing");
        let followed = state.follow(agent, self.0.profile);
        followed.turn.begin(number, route, now);
        let text = lease.as_ref().map(|lease| lease.text().to_owned()).unwrap_or_default();
        followed.lease = lease;
        let is_last = followed.turn.pushes_left(route) == Some(1);
        Push { agent: agent.clone(), text, number, is_last, driver: Some(self.clone()) }
    }

    fn live_route(&self, state: &State) -> Option<&'static Route> {
        self.0.profile.routes.iter().copied().find(|route| state.attached.contains(route))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn follow(&mut self, agent: &Agent, profile: &'static Profile) -> &mut Followed {
        self.agents.entry(agent.clone()).or_insert_with(|| Followed { turn: Turn::new(profile), lease: None })
    }

    fn settle(&mut self, agent: &Agent, fate: Option<Fate>) {
        let Some(fate) = fate else { return };
        tracing::info!(%agent, ?fate, "push settled");
        self.last_push.iter_mut().for_each(|last| last.2 = Some(fate));
        let lease = self.agents.get_mut(agent).and_then(|followed| followed.lease.take());
        if let (Some(lease), Fate::Arrived) = (lease, fate) {
            lease.confirm();
        }
    }
}

impl Push {
    /// The transport has handed it to the host.
    pub fn sent(self) {
        self.finish(Signal::Sent);
    }

    /// It was not sent, because the host turned out to be in a turn. That counts as no failure.
    pub fn deferred(self) {
        self.finish(Signal::Deferred);
    }

    /// Reports how an attempt to send it went.
    pub fn report(self, outcome: std::io::Result<()>) {
        match outcome {
            Ok(()) => self.sent(),
            Err(error) => tracing::warn!(push = self.number, kind = %error.kind(), "the transport failed"),
        }
    }

    /// The answer to a hook that is the transport. It counts as sent once the hook has passed `reply` on.
    pub fn by_hook(self, reply: Value) -> Answer {
        Answer { reply, on_passed: Some(Box::new(move || self.sent())) }
    }

    /// The answer to a hook whose host will itself say, by this push's number, that it was sent or has failed.
    pub fn by_plugin(self, reply: Value) -> Answer {
        Answer { reply, on_passed: Some(Box::new(move || self.leave_to_host())) }
    }

    fn leave_to_host(mut self) {
        self.driver.take();
    }

    fn finish(mut self, signal: fn(u64) -> Signal) {
        if let Some(driver) = self.driver.take() {
            driver.signal(&self.agent, signal(self.number));
        }
    }
}

impl Drop for Push {
    fn drop(&mut self) {
        if let Some(driver) = self.driver.take() {
            driver.signal(&self.agent, Signal::Failed(self.number));
        }
    }
}
