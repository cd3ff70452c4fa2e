//! Which characters pass unchanged, asked of one character, a run or many lines.

use crate::block::line_start;

/// Controls other than tab, the byte-order mark, and the bidirectional controls that could
/// reorder what a reader sees.
pub(super) fn is_unwanted(c: char) -> bool {
    (c.is_control() && c != '\t')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || c == '\u{feff}'
}

/// The first bytes of the unwanted characters beyond ASCII.
const WIDE_LEADS: [u8; 4] = [0xc2, 0xd8, 0xe2, 0xef];

/// How many bytes are checked without a branch, so that the compiler can use vector instructions.
const CHUNK: usize = 256;

/// The length of some leading whole lines that need no cleaning. It may stop a few lines short.
pub(super) fn lines_length(text: &str) -> usize {
    // A colour is by far the commonest thing to clean, and the quickest to find.
    let bytes = &text.as_bytes()[..memchr::memchr(0x1b, text.as_bytes()).unwrap_or(text.len())];
    let mut checked = 0;
    // A character that starts in a chunk may end two bytes after it.
    while let Some(chunk) = bytes[checked..].first_chunk::<{ CHUNK + 2 }>() {
        if has_unwanted(chunk) {
            return line_start(bytes, checked);
        }
        checked += CHUNK;
    }
    // The last chunk overlaps the one before. Its last two bytes are checked only if they are plain ASCII.
    let is_plain = |b: &u8| b.is_ascii_graphic() || matches!(b, b' ' | b'\n');
    match bytes.last_chunk::<{ CHUNK + 2 }>() {
        Some(chunk) if !has_unwanted(chunk) && chunk[CHUNK..].iter().all(is_plain) => line_start(bytes, bytes.len()),
        _ => line_start(bytes, checked),
    }
}

fn has_unwanted(chunk: &[u8]) -> bool {
    // One higher and taken as signed, controls and all non-ASCII are at most a space.
    let unusual = |a: u8| (a.wrapping_add(1).cast_signed() <= 0x20) & (a != b'\n');
    let is_control = |a: u8| ((a < 0x20) & (a != b'\n') & (a != b'\t')) | (a == 0x7f);
    let is_mark = |a: u8, b: u8| (a == 0xef) & (b == 0xbb);
    let suspect = |a: u8, b: u8, _| is_control(a) | (a == 0xc2) | (a == 0xd8) | (a == 0xe2) | is_mark(a, b);
    let unwanted = |a: u8, b: u8, c: u8| {
        let is_bidi =
            ((b == 0x80) & ((c | 1 == 0x8f) | (c.wrapping_sub(0xaa) < 5))) | ((b == 0x81) & (c.wrapping_sub(0xa6) < 4));
        is_control(a)
            | ((a == 0xc2) & (b < 0xa0))
            | ((a == 0xd8) & (b == 0x9c))
            | ((a == 0xe2) & is_bidi)
            | is_mark(a, b)
    };
    // Each test costs more than the one before. The first clears ASCII, and the second most other text.
    any_start(chunk, |a, _, _| unusual(a)) && any_start(chunk, suspect) && any_start(chunk, unwanted)
}

/// Whether `test` holds for any three bytes in a row. The compiler vectorises this loop only
/// while it does not know the length, so it must not be inlined.
#[inline(never)]
fn any_start(bytes: &[u8], test: impl Fn(u8, u8, u8) -> bool) -> bool {
    let (Some(second), Some(third)) = (bytes.get(1..), bytes.get(2..)) else { return false };
    bytes.iter().zip(second).zip(third).fold(false, |found, ((&a, &b), &c)| found | test(a, b, c))
}

/// The length of a leading run that is sure to hold no unwanted character, tab or newline.
pub(super) fn run_length(text: &str) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, rest) = text.as_bytes().as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // This is true of eight printable ASCII characters, and of nothing else.
        if (word.wrapping_sub(ONES * 0x20) | word.wrapping_add(ONES) | word) & (ONES * 0x80) == 0 {
            continue;
        }
        // Borrows only spread upwards, so the lowest mark is exact.
        let mut marks = below(word, 0x20) | equal(word, 0x7f);
        if word & (ONES * 0x80) != 0 {
            marks |= WIDE_LEADS.iter().fold(0, |marks, &lead| marks | equal(word, lead));
        }
        if marks != 0 {
            return index * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    let stops = |b: &u8| b.is_ascii_control() || WIDE_LEADS.contains(b);
    words.len() * 8 + rest.iter().position(stops).unwrap_or(rest.len())
}
