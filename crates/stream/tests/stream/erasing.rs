//! What the cleaner makes of a program that moves the cursor and erases.

use tailcue_stream::{Cleaner, Piece};

/// The pieces of these reads, with each line that is not blank as `number:text`.
pub fn pieces<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Vec<String> {
    let (mut cleaner, mut found) = (Cleaner::default(), Vec::new());
    for read in reads {
        cleaner.push_pieces(read, |piece| match piece {
            Piece::Lines(block) => found.extend(block.lines().map(|(number, text)| format!("{number}:{text}"))),
            Piece::Erased { from_line } => found.push(format!("erased {from_line}")),
            Piece::Cleared => found.push("cleared".into()),
        });
    }
    found
}

#[track_caller]
fn check(output: &str, expected: &[&str]) {
    assert_eq!(pieces([output.as_bytes()]), expected);
    assert_eq!(pieces(output.as_bytes().chunks(1)), expected);
}

#[test]
fn a_byte_order_mark_goes() {
    check("\u{feff}one\n\u{feff}two\n", &["1:one", "2:two"]);
}

#[test]
fn a_frame_is_erased_row_by_row_or_at_once() {
    check("a\nb\nc\n\x1b[K\x1b[1A\x1b[K\x1b[1A\x1b[Kd\n", &["1:a", "2:b", "3:c", "erased 3", "erased 2", "4:d"]);
    check("a\nb\nc\x1b[2K\x1b[1A\x1b[2K\x1b[Gd\n", &["1:a", "2:b", "erased 2", "3:d"]);
    check("a\nb\nc\n\x1b[2F\x1b[J", &["1:a", "2:b", "3:c", "erased 2"]);
    check("a\nb\nc\n\x1b[2A\x1b[2K\x1b[1B\x1b[2K\x1b[1A", &["1:a", "2:b", "3:c", "erased 2"]);
}

#[test]
fn a_frame_is_erased_by_writing_over_it() {
    check("a\nb\nc\n\x1b[2Ad\ne\n", &["1:a", "2:b", "3:c", "erased 2", "4:d", "5:e"]);
}

#[test]
fn rows_are_counted_among_the_lines_still_on_screen() {
    let expected = ["1:a", "2:b", "3:c", "4:d", "erased 3", "5:e", "erased 2"];
    check("a\nb\nc\nd\n\x1b[2A\x1b[Je\n\x1b[2A\x1b[J", &expected);
}

#[test]
fn a_long_line_takes_the_rows_that_it_wraps_onto() {
    let long = "x".repeat(130);
    check(&format!("error\n{long}\n\x1b[2A\x1b[J"), &["1:error", &format!("2:{long}"), "erased 2"]);
}

#[test]
fn a_frame_after_a_flood_is_found() {
    let output = "a line of the flood\n".repeat(5000) + "\x1b[3A\x1b[J";
    assert_eq!(pieces([output.as_bytes()]).last().unwrap(), "erased 4998");
}

#[test]
fn a_visit_to_one_row_erases_nothing() {
    check("a\nb\n\x1b[2A\x1b[2K\rc\r\x1b[2Bd\n", &["1:a", "2:b", "3:d"]);
    check("a\nb\n\x1b7\x1b[2A\x1b8c\n", &["1:a", "2:b", "3:c"]);
    check("a\nb\n\x1b[2A\n\nc\n", &["1:a", "2:b", "5:c"]);
}

#[test]
fn a_clearing_is_told_once_and_erases_nothing() {
    for clear in ["\x1bc\x1b[3J", "\x1b[2J\x1b[3J\x1b[H", "\x1b[1;1H\x1b[0J", "\x1b[H\x1b[J"] {
        check(&format!("a\n{clear}b\n\x1b[9A\x1b[J"), &["1:a", "cleared", "2:b", "erased 2"]);
    }
}

#[test]
fn erased_text_is_not_part_of_its_line() {
    check("⠙\x1b[1G\x1b[0K\n⠹\x1b[1G\x1b[0Kready\n", &["2:ready"]);
    check("wait\r\x1b[K\nwait\x1b[2K\n", &[]);
    check("build |\x08/\x08-\x08done\n 9%\x1b[3D10%\n", &["1:build done", "2:10%"]);
}

#[test]
fn text_that_was_not_erased_stays() {
    check("\r1%\x1b[K\r2%\x1b[K\r\n3%\x08\x08\n\x1b[31m\x1b[Ka\x1b[m\x1b[Kb\n", &["1:2%", "2:3%", "3:ab"]);
}
