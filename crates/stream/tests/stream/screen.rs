//! What the cleaner makes of a program that moves the cursor and erases.

use crate::rig::Rig;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tailcue_stream::{Cleaner, Piece};

/// The lines of a log with these reads.
pub fn logged<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Vec<(u64, String)> {
    read(reads, false)
}

/// The lines that are passed on and not taken back. If they are `live`, each read is shown as it comes.
fn read<'a>(reads: impl IntoIterator<Item = &'a [u8]>, live: bool) -> Vec<(u64, String)> {
    let mut lines: Vec<(u64, String)> = Vec::new();
    let mut last = 0;
    let mut keep = |piece: Piece<'_>| {
        match piece {
            Piece::Lines(block) => lines.extend(block.lines().map(|(number, text)| (number, text.to_owned()))),
            Piece::Text { line, text, .. } => lines.push((line, text.to_owned())),
            Piece::Erased { line, text } => {
                lines.remove(lines.iter().rposition(|it| it.0 == line && it.1 == text).unwrap());
                return;
            }
            Piece::Cleared => return,
        }
        let number = lines.last().map_or(last, |line| line.0.max(last));
        assert!(
            lines.last().is_none_or(|line| line.0 >= last)
                || matches!(piece, Piece::Lines(b) if b.lines().count() == 0)
        );
        last = number;
    };
    let mut cleaner = Cleaner::default();
    for read in reads {
        cleaner.push(read, &mut keep);
        if live {
            cleaner.show(&mut keep);
        }
    }
    cleaner.finish(&mut keep);
    lines
}

fn texts(lines: Vec<(u64, String)>) -> Vec<String> {
    lines.into_iter().map(|line| line.1).collect()
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines
}

/// The log has these lines, and a live reader is left with the same, in the order in which they were last written.
#[track_caller]
fn check(output: &str, expected: &[&str]) {
    assert_eq!(texts(logged([output.as_bytes()])), expected);
    assert_eq!(texts(logged(output.as_bytes().chunks(1))), expected);
    assert_eq!(sorted(texts(read(output.as_bytes().chunks(1), true))), sorted(texts(logged([output.as_bytes()]))));
}

#[test]
fn a_byte_order_mark_goes() {
    check("\u{feff}one\n\u{feff}two\n", &["one", "two"]);
}

#[test]
fn a_row_that_is_rewritten_has_its_last_text_and_its_neighbours_stay() {
    let pull = "web: pulling\ndb: ERROR denied\n\x1b[2A\x1b[2Kweb: pulled\n\x1b[1B";
    check(pull, &["web: pulled", "db: ERROR denied"]);
    check("a: Waiting\nb: Waiting\n\x1b[2A\x1b[2K\ra: Done\r\x1b[2Bend\n", &["a: Done", "b: Waiting", "end"]);
    check("     1 adds\n     2 pays\n\x1b[2A\x1b[2K\x1b[0G  ✘  1 adds\x1b[2E", &["  ✘  1 adds", "     2 pays"]);
    check("a\nb\n\x1b7\x1b[2Ac\x1b8d\n", &["c", "b", "d"]);
}

#[test]
fn a_rewritten_row_keeps_its_number_in_the_log() {
    let lines = logged(["a: Waiting\nb: Waiting\n\x1b[2A\x1b[2Ka: Done\r\x1b[2Bend\n".as_bytes()]);
    assert_eq!(lines.iter().map(|line| line.0).collect::<Vec<_>>(), [1, 2, 3]);
}

#[test]
fn a_frame_is_erased_row_by_row_at_once_or_by_writing_over_it() {
    check("a\nb\nc\n\x1b[K\x1b[1A\x1b[K\x1b[1A\x1b[Kd\n", &["a", "d"]);
    check("a\nb\nc\x1b[2K\x1b[1A\x1b[2K\x1b[Gd\n", &["a", "d"]);
    check("a\nb\nc\n\x1b[2F\x1b[J", &["a"]);
    check("a\nb\nc\n\x1b[2Ad\ne\n", &["a", "d", "e"]);
    check("a\nb\nc\nd\n\x1b[2A\x1b[Je\n\x1b[2A\x1b[J", &["a"]);
}

#[test]
fn a_long_line_takes_the_rows_that_it_wraps_onto() {
    let long = "x".repeat(130);
    check(&format!("error\n{long}\n\x1b[2A\x1b[J"), &["error"]);
    check(&format!("{long}\nbar\n\x1b[1A\x1b[J"), &[&long]);
    let longer_than_the_screen = "0123456789".repeat(900);
    check(&format!("{longer_than_the_screen}\nbar\n\x1b[1A\x1b[Jend\n"), &[&longer_than_the_screen, "end"]);
}

#[test]
fn a_frame_after_a_flood_is_found() {
    let output = "a line of the flood\n".repeat(5000) + "\x1b[3A\x1b[J";
    assert_eq!(logged([output.as_bytes()]).len(), 4997);
}

#[test]
fn a_plain_line_keeps_its_tabs_beside_a_row_that_moves() {
    check("ok\tcart\t0.1s\n1/2\n\x1b[1A\x1b[2KFAIL\tstock\n", &["ok\tcart\t0.1s", "FAIL\tstock"]);
}

#[test]
fn a_program_under_a_runner_erases_neither_its_tag_nor_the_lines_of_others() {
    check("[web] 1/2\n[api] error\n[web] \x1b[K\x1b[1A\x1b[K2/2\r\n", &["[api] error", "[web] 2/2"]);
    check("[web] \x1b[1G\x1b[0K⠙\x1b[1G\x1b[0Kready\n[api] \x1bc\x1b[Hstart\n", &["[web] ready", "[api] start"]);
}

#[test]
fn lines_that_scroll_beside_a_fixed_row_all_stay() {
    let lines: Vec<String> = (0..80).map(|n| format!("line {n}")).collect();
    let mut expected: Vec<&str> = lines.iter().map(String::as_str).collect();
    expected.insert(0, "fixed");
    for start in ["fixed\n\x1b[2;10r\x1b[2;1H", "\x1b[1;49r\x1b7\x1b[50;1Hfixed\x1b8"] {
        let output = format!("{start}{}\n", lines.join("\n"));
        assert_eq!(
            sorted(texts(logged([output.as_bytes()]))),
            sorted(expected.iter().map(|it| it.to_string()).collect())
        );
    }
    let moving = format!("fixed\n\x1b[2;10r\x1b[2;1H{}\x1b[C\n", lines.join("\x1b[C\n"));
    check(&moving, &expected);
}

#[test]
fn a_clearing_is_told_once_and_erases_nothing() {
    for clear in ["\x1bc\x1b[3J", "\x1b[2J\x1b[3J\x1b[H", "\x1b[1;1H\x1b[0J", "\x1b[H\x1b[J", "\x1b[H\x1b[2J"] {
        let output = format!("a\n{clear}b\tc\nd\n\x1b[1A\x1b[J");
        check(&output, &["a", "b\tc"]);
        let mut clearings = 0;
        Cleaner::default().push(output.as_bytes(), |piece| clearings += u32::from(matches!(piece, Piece::Cleared)));
        assert_eq!(clearings, 1);
    }
}

#[test]
fn a_full_screen_program_leaves_its_last_screen() {
    let board = "\x1b[?1049h\x1b[1;50r\x1b[H\x1b[2Jbuild    running  10%\n\x1b[21Dtest     running  10%\
                 \x1b[2;10HFAILED \x1b[1;19H58\x1b[?1049l";
    check(&format!("before\n{board}after\n"), &["before", "build    running  58%", "test     FAILED   10%", "after"]);
    // Without curses, a newline returns the carriage too.
    check("\x1b[?1049h\x1b[Hone\ntwo\n\x1b[Hone\nsix\n", &["one", "six"]);
}

#[test]
fn a_failure_that_a_restless_display_shows_for_two_seconds_is_an_event() {
    for (start, frame) in [("\x1b[?1049h", "\x1b[H\x1b[K"), ("", "\r\x1b[K")] {
        let mut rig = Rig::plain();
        rig.write(start);
        for step in 0..40 {
            let text = if (5..25).contains(&step) { "FAILED, disk full" } else { "running" };
            rig.write(format!("{frame}job: {text}")).wait(100);
        }
        assert_eq!(rig.texts(), ["job: FAILED, disk full"]);
    }
}

#[test]
fn erased_text_is_not_part_of_its_line() {
    check("⠙\x1b[1G\x1b[0K\n⠹\x1b[1G\x1b[0Kready\n", &["ready"]);
    check("wait\r\x1b[K\nwait\x1b[2K\n", &[]);
    check("build |\x08/\x08-\x08done\n 9%\x1b[3D10%\n", &["build done", "10%"]);
}

#[test]
fn text_that_was_not_erased_stays() {
    check("\r1%\x1b[K\r2%\x1b[K\r\n3%\x08\x08\n\x1b[31m\x1b[Ka\x1b[m\x1b[Kb\n", &["2%", "3%", "ab"]);
    check("a\x1b[3Cb\nabc\x1b[2DX\n", &["a   b", "aXc"]);
}

/// Pieces of output that mean the same here as on any terminal. A carriage return comes with an erasure,
/// since a frame that is shorter than the last leaves no tail here.
const DRAWING: &[&str] = &[
    "\r\n",
    "\r\n",
    "\r\n",
    "\r\n",
    "word",
    "other text ",
    "错",
    "\x08\r\x1b[K",
    "\x1b[A",
    "\x1b[3F",
    "\x1b[B",
    "\x1b[2E",
    "\x1b[4C",
    "\x1b[2D",
    "\x08",
    "\x1b[K",
    "\x1b[1K",
    "\x1b[9G",
    "\x1b[2P",
    "\x1b[2@",
    "\x1b[3X",
    "\x1b[A\x1b[J",
    "\x1b[31m",
    "\x1b[L",
    "\x1b[M",
    "a line that is long enough to wrap if it is printed twice in a row, or after others",
];

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_log_has_what_a_terminal_shows(
        lines_before in 0..70usize, pieces in prop::collection::vec(prop::sample::select(DRAWING), 0..120), size in 1..40usize,
    ) {
        let output = (0..lines_before).map(|n| format!("line {n}\r\n")).collect::<String>() + &pieces.concat();
        let mut terminal = avt::Terminal::with_scrollback(120, 50, None).unwrap();
        terminal.feed(output.as_str());
        let tidy = |lines: Vec<String>| -> Vec<String> {
            lines.iter().map(|line| line.trim_end().to_owned()).filter(|line| !line.is_empty()).collect()
        };
        let shown = tidy(terminal.screen().text());
        prop_assert_eq!(&tidy(texts(logged(output.as_bytes().chunks(size)))), &shown);
        prop_assert_eq!(sorted(tidy(texts(read(output.as_bytes().chunks(size), true)))), sorted(shown));
    }
}
