//! When a push goes out and what confirms it, one rule at a time.

use super::super::Signal::{Acted, Deferred, Failed, Idle, Prompted, Reachable, Read, Sent, Working};
use super::*;
use serde_json::Value;
use tailcue_session::Hangup;

const SECOND: Duration = Duration::from_secs(1);
const BUSY_FOR: Duration = Duration::from_secs(20);
const TIMEOUT: Duration = Duration::from_secs(100);

static PLAIN: Route = Route::new("plain", Layout::XML);
static LIMITED: Route =
    Route { max_in_a_row: Some(2), is_queued_in_a_turn: true, ..Route::new("limited", Layout::XML) };
static NEXT_TURN: Route = Route { confirmation: Confirmation::NextTurn(TIMEOUT), ..Route::new("turn", Layout::XML) };
static RECEIPT: Route =
    Route { confirmation: Confirmation::Receipt(TIMEOUT), mid_turn: true, ..Route::new("receipt", Layout::XML) };
static DOORBELL: Route = Route::doorbell("doorbell", TIMEOUT);
static PROFILE: Profile = Profile::new(BUSY_FOR, &[&PLAIN, &LIMITED, &NEXT_TURN, &RECEIPT, &DOORBELL]);

struct Rig {
    inbox: SimulatedInbox,
    driver: Driver<SimulatedInbox>,
}

impl Rig {
    fn new(profile: &'static Profile) -> Self {
        let inbox = SimulatedInbox::new();
        Rig { driver: Driver::new(profile, inbox.clone()), inbox }
    }

    fn signal(&self, signals: &[Signal]) {
        for &signal in signals {
            self.driver.signal(&Agent::MAIN, signal);
        }
    }

    /// Makes a wake due, which takes no time if one is due already.
    fn make_due(&self) {
        while !self.inbox.is_due() {
            self.inbox.run("news\n", SECOND);
        }
    }

    /// The next push, and how long after its events were due it went out.
    fn push(&self, route: &'static Route) -> (Push<SimulatedInbox>, Duration) {
        self.make_due();
        let due = self.inbox.now();
        let push = self.driver.next_push(route, &Hangup::default()).expect("a push");
        (push, self.inbox.now() - due)
    }

    /// Leaves a push pending, with nothing reported of it.
    fn start_push(&self, route: &'static Route) {
        self.push(route).0.by_plugin(Value::Null).on_passed.expect("a confirmation")();
    }

    fn says(&self, words: &str) -> bool {
        self.driver.diagnose().iter().any(|line| line.contains(words))
    }
}

#[test]
fn only_its_routes_own_evidence_settles_a_push() {
    let (arrived, lost, pending) = ("last woken", "did not arrive", "not confirmed yet");
    let cases: [(&Route, &[Signal], &[Signal], &str); 17] = [
        (&PLAIN, &[], &[Sent(1)], arrived),
        (&PLAIN, &[], &[Failed(1)], lost),
        (&PLAIN, &[], &[Deferred(1)], lost),
        (&PLAIN, &[], &[Sent(7), Read(7), Failed(7), Deferred(7), Working, Idle], pending),
        (&NEXT_TURN, &[], &[Sent(1)], arrived),
        (&NEXT_TURN, &[Idle], &[Sent(1), Acted], pending),
        (&NEXT_TURN, &[Idle], &[Sent(1), Working], arrived),
        (&NEXT_TURN, &[Idle], &[Sent(1), Prompted, Working, Idle], pending),
        (&NEXT_TURN, &[Working], &[Sent(1), Working], pending),
        (&NEXT_TURN, &[Working], &[Sent(1), Idle, Working], arrived),
        (&RECEIPT, &[], &[Sent(1), Working], pending),
        (&RECEIPT, &[], &[Sent(1), Read(1)], arrived),
        (&RECEIPT, &[], &[Sent(1), Idle], lost),
        (&RECEIPT, &[], &[Idle], pending),
        (&DOORBELL, &[], &[Sent(1)], pending),
        (&DOORBELL, &[], &[Sent(1), Prompted], arrived),
        (&DOORBELL, &[], &[Acted, Sent(1)], arrived),
    ];
    for (route, before, after, outcome) in cases {
        let rig = Rig::new(&PROFILE);
        rig.signal(before);
        rig.start_push(route);
        rig.signal(after);
        assert!(rig.says(outcome), "{} {before:?} {after:?}: {:?}", route.name, rig.driver.diagnose());
        assert_eq!(rig.driver.has_pending_push(&Agent::MAIN), outcome == pending);
        // A doorbell takes no events, and a lost push gives them back.
        assert_eq!(rig.inbox.is_due(), outcome == lost || route == &DOORBELL);
    }
}

#[test]
fn an_unconfirmed_push_is_given_up_in_time() {
    // The signals come 10 s after the push was sent, and the time is counted from them.
    let cases: [(&[Signal], bool, &[Signal], u64); 5] = [
        (&[Idle], false, &[], 20),
        (&[Idle], true, &[], 90),
        (&[Idle], true, &[Idle], 90),
        (&[Working], true, &[Working], 100),
        (&[Working], true, &[Idle], 100),
    ];
    for (before, is_sent, after, seconds) in cases {
        let rig = Rig::new(&PROFILE);
        rig.signal(before);
        rig.start_push(&NEXT_TURN);
        rig.signal(if is_sent { &[Sent(1)] } else { &[] });
        rig.inbox.run("", 10 * SECOND);
        rig.signal(after);
        let start = rig.inbox.now();
        let repeat = rig.driver.next_push(&NEXT_TURN, &Hangup::default()).expect("a push");
        assert_eq!((rig.inbox.now() - start).as_secs(), seconds + 1, "{before:?} {after:?}");
        assert!(repeat.number == 2 && repeat.text.contains("Possible repeat"));
    }
}

#[test]
fn a_push_waits_for_the_turn_unless_the_model_reads_in_mid_turn() {
    for (route, delay) in [(&PLAIN, BUSY_FOR), (&RECEIPT, Duration::ZERO)] {
        let rig = Rig::new(&PROFILE);
        rig.make_due();
        rig.signal(&[Working]);
        assert_eq!(rig.push(route).1, delay);
    }
}

#[test]
fn a_push_waits_until_its_wake_is_due() {
    let mut inbox = SimulatedInbox::new();
    let due = inbox.now() + TIMEOUT;
    inbox.held_until = Some(due);
    let rig = Rig { driver: Driver::new(&PROFILE, inbox.clone()), inbox };
    rig.inbox.run("news\n", 40 * SECOND);
    assert!(rig.says("worth a wake only in 60 s"));
    let _push = rig.push(&PLAIN);
    assert_eq!(rig.inbox.now(), due);
}

#[test]
fn a_failing_route_is_tried_ever_less_often_until_a_prompt_or_a_success() {
    let rig = Rig::new(&PROFILE);
    let fail = |times| (0..times).map(|_| rig.push(&PLAIN).1.as_secs()).collect::<Vec<_>>();
    assert_eq!(fail(13), [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]);
    rig.signal(&[Prompted, Idle]);
    assert_eq!(fail(3), [0, 1, 2]);
    rig.push(&PLAIN).0.by_hook(Value::Null).on_passed.expect("a confirmation")();
    assert_eq!(fail(2), [0, 1]);
    rig.push(&PLAIN).0.deferred();
    assert_eq!(fail(1), [1], "a deferral is no failure");
}

/// Qwen Code fires its prompt hook after every tool call, also in a short turn that a push started.
#[test]
fn a_prompt_does_not_shorten_the_spacing_of_pushes() {
    for (_, profile) in profiles() {
        for route in profile.routes.iter().filter(|route| !route.spacing.is_zero()) {
            let rig = Rig::new(profile);
            rig.start_push(route);
            rig.make_due();
            rig.signal(&[Sent(1), Read(1), Prompted, Idle]);
            assert_eq!(rig.push(route).1, route.spacing, "{}", route.name);
        }
    }
}

#[test]
fn a_hosts_limit_on_pushes_in_a_row_holds_until_the_model_acts_or_the_user_speaks() {
    let rig = Rig::new(&PROFILE);
    rig.driver.attach(&LIMITED);
    for signal in [Acted, Prompted, Acted] {
        for is_last in [false, true] {
            let (push, _) = rig.push(&LIMITED);
            assert_eq!(push.is_last, is_last);
            push.report(Ok(()));
        }
        rig.make_due();
        assert!(rig.driver.try_push(&LIMITED).is_err() && rig.says("takes no more wakes"));
        rig.signal(&[signal]);
    }
}

#[test]
fn events_count_as_queued_until_the_host_has_shown_them() {
    let cases: [(&Route, &[Signal], &[Signal], bool); 8] = [
        (&PLAIN, &[], &[], true),
        (&DOORBELL, &[], &[], false),
        (&PLAIN, &[Working], &[Sent(1)], false),
        (&LIMITED, &[], &[Sent(1)], false),
        (&LIMITED, &[Working], &[Sent(1), Working], true),
        (&LIMITED, &[Working], &[Sent(1), Acted], false),
        (&LIMITED, &[Working], &[Sent(1), Prompted], false),
        (&LIMITED, &[Working], &[Sent(1), Idle], false),
    ];
    for (route, before, after, is_queued) in cases {
        let rig = Rig::new(&PROFILE);
        rig.signal(before);
        rig.start_push(route);
        rig.signal(after);
        assert_eq!(rig.driver.has_queued_events(&Agent::MAIN), is_queued, "{} {before:?} {after:?}", route.name);
    }
}

#[test]
fn only_the_best_route_that_is_up_reaches_an_agent_that_is_there() {
    let rig = Rig::new(&PROFILE);
    rig.make_due();
    assert!(rig.says("no hook has called") && rig.says("no route can reach it"));
    rig.driver.attach(&RECEIPT);
    rig.driver.attach(&PLAIN);
    assert!(rig.driver.try_push(&RECEIPT).is_err() && rig.says("the live route is plain") && rig.says("about to go"));
    rig.driver.detach(&PLAIN);
    assert!(rig.driver.is_attached(&RECEIPT) && !rig.driver.is_attached(&PLAIN));
    rig.signal(&[Reachable(false)]);
    assert!(rig.driver.try_push(&RECEIPT).is_err() && rig.says("nobody is there"));
    rig.signal(&[Reachable(true)]);
    assert!(rig.driver.try_push(&RECEIPT).is_ok());
}

#[test]
fn a_subagents_hooks_count_only_where_it_can_be_woken() {
    static EVERY_AGENT: Profile = Profile { wakes_every_agent: true, ..Profile::new(BUSY_FOR, &[&PLAIN]) };
    for profile in [&PROFILE, &EVERY_AGENT] {
        let rig = Rig::new(profile);
        rig.signal(&[Acted]);
        rig.driver.signal(&"helper".into(), Working);
        assert_eq!(rig.driver.has_hooks(), profile.wakes_every_agent);
    }
}

#[test]
fn events_pushed_by_a_caller_go_back_if_a_push_is_pending_or_the_agent_is_gone() {
    let rig = Rig::new(&PROFILE);
    let push_now = || {
        rig.make_due();
        let (lease, text) = rig.inbox.lease(&Agent::MAIN, Layout::XML)?;
        rig.driver.push_now(&Agent::MAIN, &PLAIN, lease, text)
    };
    let first = push_now();
    assert!(first.is_some() && !rig.inbox.is_due());
    assert!(push_now().is_none() && rig.inbox.is_due());
    SimulatedInbox::confirm(rig.inbox.lease(&Agent::MAIN, Layout::XML).expect("the second's events").0);
    rig.driver.forget(&Agent::MAIN);
    assert!(rig.inbox.is_due());
}
