//! Any split of any bytes gives the lines of the plain reference splitter.
#![no_main]

#[path = "../../crates/stream/tests/stream/reference.rs"]
mod reference;

use tailcue_stream::{Block, Cleaner};

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (size, bytes) = input;
    let mut lines = Vec::new();
    let mut keep = |block: Block<'_>| lines.extend(block.lines().map(|(number, text)| (number, text.to_owned())));
    let mut cleaner = Cleaner::default();
    bytes.chunks(usize::from(size) + 1).for_each(|read| cleaner.push(read, &mut keep));
    cleaner.finish(&mut keep);
    assert_eq!(lines, reference::lines(bytes));
});
