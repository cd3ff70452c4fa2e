use crate::rig::{Rig, numbered, pattern};
use tailcue_stream::{Close, Options, Reason};

fn changes_only() -> Rig {
    Rig::new(Options { changes_only: true, ..Default::default() })
}

#[test]
fn only_lines_that_match_and_are_not_ignored_are_events() {
    let mut rig = Rig::new(Options { matching: pattern("^(a|b)"), ignoring: pattern("x$"), ..Default::default() });
    rig.write("\x1b[31ma1\n c\nbx\n\nb2\n").finish(false);
    assert_eq!((rig.texts(), rig.stream.tally().filtered), (vec!["a1", "b2"], 2));
}

#[test]
fn until_comes_after_the_digest_whatever_the_filters_say() {
    let mut rig = Rig::new(Options { until: pattern("^50$"), ignoring: pattern("0"), ..Default::default() });
    rig.write(numbered(1..=99));
    assert!(rig.texts()[5].ends_with("49: 49"));
    assert_eq!((rig.texts()[6], rig.stream.closed()), ("50", Some(Close::Until)));
    assert_eq!(rig.finish(false).events.len(), 7);
}

#[test]
fn until_gets_the_last_event_rather_than_the_digest() {
    let mut rig = Rig::new(Options { until: pattern("^50$"), max_events: Some(6), ..Default::default() });
    assert_eq!(rig.write(numbered(1..=99)).finish(false).texts(), ["1", "2", "3", "4", "5", "50"]);
}

#[test]
fn changes_only_reports_a_poll_when_it_differs() {
    for pause in [100, 400, 2000] {
        let mut rig = changes_only();
        for poll in ["a\nb\n", "a\nb\n", "a\nc\n", "a\nc\n", "a\n", "a\n"] {
            rig.write(poll).wait(pause);
        }
        assert_eq!(rig.finish(false).texts(), ["a", "b", "a", "c", "a"], "{pause}");
        assert_eq!(rig.events[2].reason, Some(Reason::Changed));
    }
}

#[test]
fn changes_only_takes_replies_with_no_newline_and_polls_made_of_slow_commands() {
    let (mut bare, mut slow) = (changes_only(), changes_only());
    for _ in 0..20 {
        bare.write("{\"ok\":true}").wait(2000);
        slow.write("pods\n").wait(300).write("services\n").wait(5000);
    }
    assert_eq!(bare.finish(false).texts(), ["{\"ok\":true}"]);
    assert_eq!(slow.finish(false).texts(), ["pods", "services"]);
}

#[test]
fn a_hidden_failure_is_reported_once_after_ten_seconds() {
    let mut rig = Rig::new(Options { matching: pattern("never"), ..Default::default() });
    for _ in 0..60 {
        rig.write("bash: line 1: nosuchcmd: command not found\n").wait(1000);
    }
    assert_eq!(rig.times, [10_000]);
    assert!(rig.texts()[0].contains("hidden by the filters") && rig.texts()[0].contains("nosuchcmd"));
}

#[test]
fn a_hidden_failure_is_found_behind_later_lines_and_after_silence() {
    let mut rig = Rig::new(Options { matching: pattern("never"), ..Default::default() });
    rig.write(format!("starting\nerror: no such table\n{}", numbered(1..=40))).wait(60_000);
    assert_eq!(rig.times, [10_000]);
    assert!(rig.texts()[0].contains("2: error: no such table"), "{:?}", rig.texts());
}

#[test]
fn hidden_routine_lines_are_shown_only_at_the_end() {
    let mut rig = Rig::new(Options { matching: pattern("never"), ..Default::default() });
    assert!(rig.write(numbered(1..=20)).wait(60_000).events.is_empty());
    assert!(rig.finish(false).texts()[0].ends_with("16: 16\n17: 17\n18: 18\n19: 19\n20: 20"));
}

#[test]
fn hidden_lines_are_shown_when_the_command_failed() {
    for (failed, events) in [(false, 1), (true, 2)] {
        let mut rig = Rig::new(Options { matching: pattern("hit"), ..Default::default() });
        assert_eq!(rig.write("hit\nthe cause\n").finish(failed).events.len(), events);
        assert_eq!(rig.texts().concat().contains("the cause"), failed);
    }
}
