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
const CHUNK: usize = 128;

/// The length of some leading whole lines that need no cleaning. It may stop a few lines short.
pub(super) fn lines_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut checked = 0;
    // A character that starts in a chunk may end two bytes after it.
    while let Some(chunk) = bytes[checked..].first_chunk::<{ CHUNK + 2 }>() {
        if has_unwanted(chunk) {
            break;
        }
        checked += CHUNK;
    }
    line_start(bytes, checked)
}

fn has_unwanted(chunk: &[u8; CHUNK + 2]) -> bool {
    // As signed bytes, controls and all non-ASCII lie below a space.
    let unusual = |b: u8| ((b.cast_signed() < 0x20) & (b != b'\n') & (b != b'\t')) | (b == 0x7f);
    let starts_unwanted = |at: usize| {
        let (a, b, c) = (chunk[at], chunk[at + 1], chunk[at + 2]);
        let is_bidi =
            ((b == 0x80) & ((c | 1 == 0x8f) | (c.wrapping_sub(0xaa) < 5))) | ((b == 0x81) & (c.wrapping_sub(0xa6) < 4));
        (unusual(a) & (a < 0x80))
            | ((a == 0xc2) & (b < 0xa0))
            | ((a == 0xd8) & (b == 0x9c))
            | ((a == 0xe2) & is_bidi)
            | ((a == 0xef) & (b == 0xbb))
    };
    chunk[..CHUNK].iter().fold(false, |found, &b| found | unusual(b))
        && (0..CHUNK).fold(false, |found, at| found | starts_unwanted(at))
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
