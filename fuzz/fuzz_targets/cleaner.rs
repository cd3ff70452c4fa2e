//! Any split of any bytes gives the same lines, and those of the plain reference splitter where that applies.
#![no_main]

#[path = "../../crates/stream/tests/stream/reference.rs"]
mod reference;

use tailcue_stream::{Cleaner, Piece};

fn lines(bytes: &[u8], size: usize) -> Vec<(u64, String)> {
    let mut lines = Vec::new();
    let mut keep = |piece: Piece<'_>| match piece {
        Piece::Lines(block) => lines.extend(block.lines().map(|(number, text)| (number, text.to_owned()))),
        Piece::Text { line, text, .. } => lines.push((line, text.to_owned())),
        Piece::Erased { .. } | Piece::Cleared => {}
    };
    let mut cleaner = Cleaner::default();
    bytes.chunks(size).for_each(|read| cleaner.push(read, &mut keep));
    cleaner.finish(&mut keep);
    lines
}

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (size, bytes) = input;
    let split = lines(bytes, usize::from(size) + 1);
    assert_eq!(split, lines(bytes, usize::MAX));
    assert!(reference::lines(bytes).is_none_or(|expected| split == expected));
});
