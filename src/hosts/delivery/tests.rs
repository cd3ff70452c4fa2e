//! Runs the driver and a real inbox on a simulated clock, with every host's profile. The simulated host works, is
//! interrupted, drops pushes and loses routes.

use super::inbox::Inbox;
use super::profile::{Confirmation, Profile, Route};
use super::{Driver, Push, Signal};
use crate::hosts::Host;
use clap::ValueEnum;
use fastrand::Rng;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tailcue::{Agent, Layout, Session, Store, Wake};
use tailcue_session::{LeaseId, Simulation};
use tailcue_stream::Options;

mod rules;

const STEP: Duration = Duration::from_millis(500);

/// The main agent's inbox, with one monitor.
#[derive(Clone)]
struct SimulatedInbox {
    simulation: Arc<Mutex<Simulation>>,
    /// A session would have woken its listeners.
    has_changed: Arc<AtomicBool>,
    /// No wake is due before this, as when its budget is spent.
    held_until: Option<Instant>,
}

struct SimulatedLease {
    inbox: SimulatedInbox,
    id: LeaseId,
    has_arrived: bool,
}

impl SimulatedInbox {
    fn new() -> Self {
        let mut simulation = Simulation::new(1, &Options::default(), Wake::All);
        simulation.away = true;
        SimulatedInbox { simulation: Arc::new(Mutex::new(simulation)), has_changed: Arc::default(), held_until: None }
    }

    fn is_due(&self) -> bool {
        self.simulation.lock().is_due()
    }

    /// Has the monitor print `text`, and lets `time` pass.
    fn run(&self, text: &str, time: Duration) {
        let was_due = self.is_due();
        self.simulation.lock().write(0, text).wait(time.as_millis() as u64);
        if self.is_due() && !was_due {
            self.notify();
        }
    }
}

impl Inbox for SimulatedInbox {
    type Lease = SimulatedLease;

    fn now(&self) -> Instant {
        self.simulation.lock().now()
    }

    fn wakes(&self) -> Vec<(Agent, Instant)> {
        if self.is_due() { vec![(Agent::MAIN, self.held_until.unwrap_or(self.now()))] } else { Vec::new() }
    }

    fn lease(&self, _: &Agent, layout: Layout) -> Option<(SimulatedLease, String)> {
        let (id, text) = self.simulation.lock().lend(layout)?;
        Some((SimulatedLease { inbox: self.clone(), id, has_arrived: false }, text))
    }

    fn confirm(mut lease: SimulatedLease) {
        lease.has_arrived = true;
    }

    fn listen(&self) -> impl FnOnce(Option<Instant>) {
        |deadline| {
            let time = deadline.expect("it would wait for ever") - self.now();
            assert!(!time.is_zero(), "it would spin");
            self.run("", time);
        }
    }

    fn notify(&self) {
        self.has_changed.store(true, Relaxed);
    }
}

impl Drop for SimulatedLease {
    fn drop(&mut self) {
        self.inbox.simulation.lock().settle(self.id, self.has_arrived);
        if !self.has_arrived {
            self.inbox.notify();
        }
    }
}

fn profiles() -> Vec<(Host, &'static Profile)> {
    let folder = tempfile::tempdir().expect("a folder");
    let session = Session::builder().store(Store::at(folder.path())).build();
    let session = Arc::new(session.expect("a session"));
    let profile = |host: Host| host.integration().adapter(Arc::clone(&session), false).driver().profile;
    Host::value_variants().iter().map(|&host| (host, profile(host))).collect()
}

struct World {
    rng: Rng,
    inbox: SimulatedInbox,
    driver: Driver<SimulatedInbox>,
    /// Faults happen. Once this is off, everything must come right.
    faulty: bool,
    in_turn: bool,
    /// When each route, by name, asked to look again.
    look_again: HashMap<&'static str, Option<Instant>>,
    /// Pushes that the host has taken and not yet shown to the model.
    queued: Vec<(u64, String)>,
    /// Pushes whose transport is stuck.
    stuck: Vec<Push<SimulatedInbox>>,
    events: u64,
    /// How often the model has been shown each event with no mark of a repeat, and how often in all.
    seen: HashMap<u64, (u32, u32)>,
}

impl World {
    fn new(profile: &'static Profile, seed: u64) -> Self {
        let inbox = SimulatedInbox::new();
        let driver = Driver::new(profile, inbox.clone());
        for route in profile.routes {
            driver.attach(route);
        }
        driver.signal(&Agent::MAIN, Signal::Prompted);
        World {
            rng: Rng::with_seed(seed),
            inbox,
            driver,
            faulty: true,
            in_turn: true,
            look_again: HashMap::new(),
            queued: Vec::new(),
            stuck: Vec::new(),
            events: 0,
            seen: HashMap::new(),
        }
    }

    fn chance(&mut self, one_in: u32) -> bool {
        self.rng.u32(..one_in) == 0
    }

    fn fault(&mut self, one_in: u32) -> bool {
        self.faulty && self.chance(one_in)
    }

    fn step(&mut self) {
        let mut output = String::new();
        if self.fault(20) {
            self.events += 1;
            output = format!("e{};\n", self.events);
        }
        self.inbox.run(&output, STEP);
        for route in self.driver.profile.routes {
            if self.fault(40) {
                if self.driver.is_attached(route) { self.driver.detach(route) } else { self.driver.attach(route) }
            }
        }
        if self.fault(100) {
            self.stuck.clear();
        }
        self.run_host();
        self.run_routes();
    }

    /// A route looks for a push only when it would wake in `next_push`, so a missed notification loses events here too.
    fn run_routes(&mut self) {
        let has_changed = self.inbox.has_changed.swap(false, Relaxed);
        for route in self.driver.profile.routes {
            let deadline = self.look_again.get(route.name).copied().flatten();
            if self.driver.is_attached(route) && (has_changed || deadline.is_some_and(|at| at <= self.inbox.now())) {
                let next = match self.driver.try_push(route) {
                    Ok(push) => {
                        self.carry(route, push);
                        Some(self.inbox.now())
                    }
                    Err(next) => next,
                };
                self.look_again.insert(route.name, next);
            }
        }
    }

    fn run_host(&mut self) {
        let routes = self.driver.profile.routes;
        let reads_mid_turn = routes.iter().any(|route| route.mid_turn);
        let gives_receipts = routes.iter().any(|route| matches!(route.confirmation, Confirmation::Receipt(_)));
        if !self.in_turn && self.fault(60) {
            self.in_turn = true;
            self.hook(Signal::Prompted);
        } else if !self.queued.is_empty() && (!self.in_turn || reads_mid_turn) && self.chance(2) {
            self.in_turn = true;
            for (number, text) in std::mem::take(&mut self.queued) {
                self.show(&text);
                if gives_receipts {
                    self.signal(Signal::Read(number));
                }
            }
            self.hook(Signal::Working);
            self.signal(Signal::Acted);
        } else if self.in_turn && self.fault(30) {
            // An interrupt, of which no hook tells.
            self.in_turn = false;
        } else if self.in_turn && self.chance(6) {
            self.in_turn = false;
            self.signal(Signal::Idle);
        } else if self.in_turn && self.chance(4) {
            self.hook(Signal::Working);
        }
    }

    /// A hook carries what is pending. It may die before it prints, or before it confirms.
    fn hook(&mut self, signal: Signal) {
        self.signal(signal);
        if let Some((lease, text)) = self.inbox.lease(&Agent::MAIN, Layout::default())
            && !self.fault(8)
        {
            self.show(&text);
            if !self.fault(8) {
                SimulatedInbox::confirm(lease);
            }
        }
    }

    fn carry(&mut self, route: &'static Route, push: Push<SimulatedInbox>) {
        let message = (push.number, push.text.clone());
        let host_has_it = if self.fault(10) {
            push.deferred();
            false
        } else if self.fault(6) {
            push.report(Err(std::io::ErrorKind::BrokenPipe.into()));
            self.chance(2)
        } else if self.fault(12) {
            self.stuck.push(push);
            self.chance(2)
        } else {
            push.report(Ok(()));
            // A host that can drop a push in silence has a route that asks for more than being sent.
            route.confirmation == Confirmation::Sent || !self.fault(4)
        };
        if host_has_it {
            self.queued.push(message);
        }
    }

    fn signal(&self, signal: Signal) {
        self.driver.signal(&Agent::MAIN, signal);
    }

    fn is_at_rest(&self) -> bool {
        !self.inbox.is_due() && !self.driver.has_pending_push(&Agent::MAIN) && self.queued.is_empty()
    }

    fn show(&mut self, text: &str) {
        for event in (1..=self.events).filter(|event| text.contains(&format!("e{event};"))) {
            let (unmarked, all) = self.seen.entry(event).or_default();
            *unmarked += u32::from(!text.contains("Possible repeat"));
            *all += 1;
        }
    }
}

#[test]
fn no_event_is_lost_or_repeated_unmarked_and_an_idle_agent_is_woken() {
    let mut repeats = 0;
    for (host, profile) in profiles() {
        for seed in 0..150 {
            let mut world = World::new(profile, seed);
            for _ in 0..600 {
                world.step();
            }
            // From here on the user does nothing, so only a push can bring the agent what is left.
            world.faulty = false;
            world.driver.attach(profile.routes[profile.routes.len() - 1]);
            for _ in 0..3000 {
                world.step();
                if world.is_at_rest() && world.seen.len() as u64 == world.events {
                    break;
                }
            }
            for event in 1..=world.events {
                let (unmarked, all) = world.seen.get(&event).copied().unwrap_or_default();
                assert!(all > 0, "{host:?}, seed {seed}: event {event} was lost");
                assert!(unmarked <= 1, "{host:?}, seed {seed}: event {event} was repeated with no mark");
                repeats += all - 1;
            }
            assert!(world.is_at_rest(), "{host:?}, seed {seed}: it never came to rest");
        }
    }
    assert!(repeats > 0, "no fault had any effect");
}
