//! The grammar of terminal escape sequences (ECMA-48), one character at a time.

/// Where the text stands with respect to an escape sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Escape {
    #[default]
    Outside,
    /// Just after ESC.
    Opened,
    /// After ESC and an intermediate byte, as in `ESC ( B`.
    Intermediate,
    /// In a control sequence, as in `ESC [ 1 ; 31 m`.
    Csi,
    /// In a string such as a title or a link, which BEL or `ESC \` ends.
    Text,
}

impl Escape {
    /// Advances, and says whether the sequence swallowed `c`.
    /// A character that cannot continue a sequence ends it and is ordinary text.
    pub(super) fn swallows(&mut self, c: char) -> bool {
        use Escape::{Csi, Intermediate, Opened, Outside, Text};
        let (next, swallowed) = match (*self, c) {
            (_, '\n') => (Outside, false),
            (_, '\x1b') => (Opened, true),
            (Text, '\x07' | '\u{9c}') => (Outside, true),
            (Text, _) => (Text, true),
            (_, '\u{9b}') | (Opened, '[') | (Csi, ' '..='?') => (Csi, true),
            (Opened, ']' | 'P' | 'X' | '^' | '_') => (Text, true),
            (Opened | Intermediate, ' '..='/') => (Intermediate, true),
            (Opened | Intermediate | Csi, '0'..='~') => (Outside, true),
            _ => (Outside, false),
        };
        *self = next;
        swallowed
    }
}
