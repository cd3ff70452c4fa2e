use crate::rig::Rig;

#[test]
fn controls_go_and_indentation_stays() {
    let mut rig = Rig::plain();
    rig.write("\x1b[31mred\x1b[0m\n\x1b]0;unfinished\n \t \n  in\tdent\r\nbi\u{202e}di\0\n").write(b"bad\xff\n");
    assert_eq!(rig.texts(), ["red", "  in\tdent", "bidi", "bad\u{fffd}"]);
    assert_eq!(rig.events.iter().map(|event| event.rows()[0].line()).collect::<Vec<_>>(), [1, 4, 5, 6]);
}

#[test]
fn the_cut_counts_characters() {
    let mut rig = Rig::plain();
    rig.write(format!("{}\n{}\n", "😀".repeat(2000), "😀".repeat(2001)));
    assert_eq!(rig.texts(), ["😀".repeat(2000), "😀".repeat(2000) + "...[truncated]"]);
}

#[test]
fn an_endless_line_is_one_cut_event() {
    let mut rig = Rig::plain();
    for _ in 0..100 {
        rig.write("é".repeat(50_001));
    }
    rig.write("\nnext\n");
    assert_eq!(rig.texts(), ["é".repeat(2000) + "...[truncated]", "next".into()]);
}

#[test]
fn a_progress_bar_leaves_its_last_frame() {
    let mut rig = Rig::plain();
    for step in 1..=5000 {
        rig.write(format!("\x1b[2K\r{step}"));
    }
    assert_eq!(rig.write("\r    \r\n").texts(), ["5000"]);
}

#[test]
fn text_with_no_newline_goes_after_a_pause_and_keeps_its_number() {
    let mut rig = Rig::plain();
    rig.write("Continue? ").wait(600).write("yes\nlast").wait(600).write("\n").finish(false);
    assert_eq!(rig.texts(), ["Continue? ", "yes", "last"]);
    assert_eq!(rig.times, [500, 600, 1100]);
    assert_eq!(rig.events.iter().map(|event| event.rows()[0].line()).collect::<Vec<_>>(), [1, 1, 2]);
    assert_eq!((rig.stream.tally().lines, rig.stream.tally().blank), (2, 0));
}

#[test]
fn a_trickle_goes_after_five_seconds() {
    let mut rig = Rig::plain();
    for _ in 0..14 {
        rig.write(".").wait(400);
    }
    assert_eq!((rig.texts(), &rig.times[..]), (vec![".".repeat(13).as_str()], &[5000][..]));
}

#[test]
fn a_pause_splits_neither_a_character_nor_a_colour() {
    let mut rig = Rig::plain();
    rig.write(b"caf\xc3").wait(900).write(b"\xa9\n\x1b[3").wait(900).write("1mred\n");
    assert_eq!(rig.texts(), ["caf", "é", "red"]);
}

#[test]
fn nothing_ticks_while_idle() {
    assert_eq!(Rig::plain().write("line\n  ").wait(2000).stream.deadline(), None);
}
