//! Which characters pass unchanged, asked of one character, a run or a whole chunk.

/// Controls other than tab, and the bidirectional controls that could reorder what a reader sees.
pub(super) fn is_unwanted(c: char) -> bool {
    (c.is_control() && c != '\t')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The first bytes of the unwanted characters beyond ASCII.
const WIDE_LEADS: [u8; 3] = [0xc2, 0xd8, 0xe2];

/// What a chunk holds besides printable text, tabs and newlines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    Plain,
    AsciiControls,
    WideControls,
}

/// Branch-free passes, which the compiler vectorises. They may err towards more controls.
pub(super) fn survey(text: &str) -> Contents {
    let bytes = text.as_bytes();
    // As signed bytes, controls and all non-ASCII lie below a space.
    let unusual = |b: u8| ((b.cast_signed() < 0x20) & (b != b'\n') & (b != b'\t')) | (b == 0x7f);
    if !bytes.chunks(1024).any(|part| part.iter().fold(false, |found, &b| found | unusual(b))) {
        return Contents::Plain;
    }
    if !text.is_ascii() && has_wide_control(bytes) {
        return Contents::WideControls;
    }
    let control = |b: u8| ((b < 0x20) & (b != b'\n') & (b != b'\t')) | (b == 0x7f);
    match bytes.chunks(1024).any(|part| part.iter().fold(false, |found, &b| found | control(b))) {
        true => Contents::AsciiControls,
        false => Contents::Plain,
    }
}

fn has_wide_control(bytes: &[u8]) -> bool {
    memchr::memchr3_iter(WIDE_LEADS[0], WIDE_LEADS[1], WIDE_LEADS[2], bytes).any(|at| {
        matches!(
            bytes[at..],
            [0xc2, ..0xa0, ..]
                | [0xd8, 0x9c, ..]
                | [0xe2, 0x80, 0x8e | 0x8f | 0xaa..=0xae, ..]
                | [0xe2, 0x81, 0xa6..=0xa9, ..]
        )
    })
}

/// The length of a leading run that is sure to hold no control, tab or newline.
pub(super) fn run_length(text: &str, contents: Contents) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let wide = contents == Contents::WideControls;
    let (words, rest) = text.as_bytes().as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        // Borrows only spread upwards, so the lowest mark is exact.
        let mut marks = below(word, 0x20) | equal(word, 0x7f);
        if wide {
            marks |= WIDE_LEADS.iter().fold(0, |marks, &lead| marks | equal(word, lead));
        }
        if marks != 0 {
            return index * 8 + marks.trailing_zeros() as usize / 8;
        }
    }
    let stops = |b: &u8| b.is_ascii_control() || (wide && WIDE_LEADS.contains(b));
    words.len() * 8 + rest.iter().position(stops).unwrap_or(rest.len())
}

/// The length of a whole control sequence at the start of `bytes`: the common case of a colour.
pub(super) fn csi_length(bytes: &[u8]) -> Option<usize> {
    let body = bytes.strip_prefix(b"\x1b[")?;
    let end = body.iter().position(|b| !matches!(b, b' '..=b'?'))?;
    matches!(body[end], b'@'..=b'~').then_some(end + 3)
}
