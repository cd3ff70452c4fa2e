use crate::rig::{Rig, numbered};
use std::time::Duration;
use tailcue_stream::{Close, Options, Overflow};

#[test]
fn drop_passes_a_burst_of_five_then_one_a_second() {
    let mut rig = Rig::new(Options { overflow: Overflow::Drop, ..Default::default() });
    rig.write(numbered(1..=20)).wait(999).write("21\n").wait(1).write(numbered(22..=30));
    rig.wait(60_000).write(numbered(31..=40)).finish(false);
    assert_eq!(rig.texts(), ["1", "2", "3", "4", "5", "22", "31", "32", "33", "34", "35"]);
    assert_eq!(rig.stream.tally().omitted, 29);
}

#[test]
fn max_events_closes_the_stream_and_no_digest_follows() {
    let mut rig = Rig::new(Options { max_events: Some(2), ..Default::default() });
    rig.write(numbered(1..=9)).wait(5000).finish(false);
    assert_eq!((rig.texts(), rig.stream.closed()), (vec!["1", "2"], Some(Close::MaxEvents)));
}

#[test]
fn any_byte_resets_the_idle_timer() {
    let mut rig = Rig::new(Options { idle_timeout: Some(Duration::from_millis(300)), ..Default::default() });
    for bytes in ["\n", "\x1b[0m", " ", "partial"] {
        assert_eq!(rig.write(bytes).wait(299).stream.closed(), None);
    }
    assert_eq!(rig.wait(1).stream.closed(), Some(Close::Idle));
    assert_eq!(rig.texts(), [" partial"]);
}
