//! Drives every host's profile against a simulated host that works, is interrupted, drops pushes and loses routes.

use super::turn::{Fate, Turn};
use super::{Confirmation, Load, Profile, Route, Signal};
use crate::hosts::Host;
use clap::ValueEnum;
use fastrand::Rng;
use std::collections::HashMap;
use tailcue::{Layout, Wake};
use tailcue_session::{LeaseId, Simulation};
use tailcue_stream::Options;

const STEP_MS: u64 = 500;

struct World {
    rng: Rng,
    profile: &'static Profile,
    inbox: Simulation,
    turn: Turn,
    /// Faults happen. Once this is off, everything must come right.
    faulty: bool,
    routes_up: Vec<bool>,
    in_turn: bool,
    /// Pushes that the host has taken and not yet shown to the model.
    queued: Vec<(u64, String)>,
    lease: Option<LeaseId>,
    pushes: u64,
    events: u64,
    /// How often the model has been shown each event with no mark of a repeat, and how often in all.
    seen: HashMap<u64, (u32, u32)>,
}

impl World {
    fn new(profile: &'static Profile, seed: u64) -> Self {
        let mut inbox = Simulation::new(1, &Options::default(), Wake::All);
        inbox.away = true;
        let mut world = World {
            rng: Rng::with_seed(seed),
            profile,
            inbox,
            turn: Turn::new(profile),
            faulty: true,
            routes_up: vec![true; profile.routes.len()],
            in_turn: true,
            queued: Vec::new(),
            lease: None,
            pushes: 0,
            events: 0,
            seen: HashMap::new(),
        };
        world.signal(Signal::Prompted);
        world
    }

    fn chance(&mut self, one_in: u32) -> bool {
        self.rng.u32(..one_in) == 0
    }

    fn fault(&mut self, one_in: u32) -> bool {
        self.faulty && self.chance(one_in)
    }

    fn step(&mut self) {
        self.inbox.wait(STEP_MS);
        if self.fault(20) {
            self.events += 1;
            self.inbox.write(0, &format!("e{};\n", self.events));
        }
        for at in 0..self.routes_up.len() {
            self.routes_up[at] ^= self.fault(40);
        }
        self.run_host();
        let fate = self.turn.expire(self.inbox.now());
        self.settle(fate);
        let live = self.profile.routes.iter().zip(&self.routes_up).find(|(_, up)| **up).map(|(route, _)| *route);
        if let Some(route) =
            live.filter(|route| self.inbox.is_due() && self.turn.may_push(route, self.inbox.now()).is_ok())
        {
            self.push(route);
        }
    }

    fn run_host(&mut self) {
        let reads_mid_turn = self.profile.routes.iter().any(|route| route.mid_turn);
        let gives_receipts = self.profile.routes.iter().any(|it| matches!(it.confirmation, Confirmation::Receipt(_)));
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
        if let Some((lease, text)) = self.inbox.lend(Layout::default()) {
            let printed = !self.fault(8);
            if printed {
                self.show(&text);
            }
            let confirmed = printed && !self.fault(8);
            self.inbox.settle(lease, confirmed);
        }
    }

    fn push(&mut self, route: &'static Route) {
        let (lease, text) = match route.load {
            Load::Events(layout) => self.inbox.lend(layout).unzip(),
            Load::Doorbell => (None, None),
        };
        self.pushes += 1;
        let number = self.pushes;
        self.turn.begin(number, route, self.inbox.now());
        self.lease = lease;
        // Only a route that is confirmed by more than being sent is one that the host drops in silence.
        let is_dropped = route.confirmation != Confirmation::Sent && self.fault(4);
        let (fails, hangs) = (self.fault(6), self.fault(12));
        if !is_dropped && (!(fails || hangs) || self.chance(2)) {
            self.queued.push((number, text.unwrap_or_default()));
        }
        if !hangs {
            self.signal(if fails { Signal::Failed(number) } else { Signal::Sent(number) });
        }
    }

    fn signal(&mut self, signal: Signal) {
        let fate = self.turn.handle(signal, self.inbox.now());
        self.settle(fate);
    }

    fn settle(&mut self, fate: Option<Fate>) {
        if let Some((lease, fate)) = fate.and_then(|fate| Some((self.lease.take()?, fate))) {
            self.inbox.settle(lease, fate == Fate::Arrived);
        }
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
    for host in Host::value_variants() {
        for seed in 0..150 {
            let mut world = World::new(host.integration().profile(), seed);
            (0..600).for_each(|_| world.step());
            // From here on the user does nothing, so only a push can bring the agent what is left.
            world.faulty = false;
            let last = world.routes_up.len() - 1;
            world.routes_up[last] = true;
            (0..3000).for_each(|_| world.step());
            for event in 1..=world.events {
                let (unmarked, all) = world.seen.get(&event).copied().unwrap_or_default();
                assert!(all > 0, "{host:?}, seed {seed}: event {event} was lost");
                assert!(unmarked <= 1, "{host:?}, seed {seed}: event {event} was repeated with no mark");
                repeats += all - 1;
            }
            assert!(
                !world.inbox.is_due() && !world.turn.has_push_in_flight(),
                "{host:?}, seed {seed}: it never came to rest"
            );
        }
    }
    assert!(repeats > 0, "no fault had any effect");
}

#[test]
fn a_route_that_always_fails_is_tried_ever_less_often() {
    for host in Host::value_variants() {
        let mut world = World::new(host.integration().profile(), 0);
        world.signal(Signal::Idle);
        let route = world.profile.routes[0];
        for _ in 0..3600 {
            let now = world.inbox.wait(1000).now();
            if world.turn.may_push(route, now).is_ok() {
                world.pushes += 1;
                world.turn.begin(world.pushes, route, now);
                world.signal(Signal::Failed(world.pushes));
            }
        }
        assert!((10..=16).contains(&world.pushes), "{host:?}: {}", world.pushes);
    }
}

/// Qwen Code fires its prompt hook after every tool call, also in a short turn that a push started.
#[test]
fn a_prompt_does_not_shorten_the_spacing_of_pushes() {
    for profile in Host::value_variants().iter().map(|host| host.integration().profile()) {
        for route in profile.routes.iter().filter(|route| !route.spacing.is_zero()) {
            let (mut turn, now) = (Turn::new(profile), std::time::Instant::now());
            turn.begin(1, route, now);
            for signal in [Signal::Sent(1), Signal::Read(1), Signal::Prompted, Signal::Idle] {
                turn.handle(signal, now);
            }
            assert!(turn.may_push(route, now).is_err(), "{}", route.name);
            assert!(turn.may_push(route, now + route.spacing).is_ok(), "{}", route.name);
        }
    }
}
