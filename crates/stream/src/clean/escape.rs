//! The grammar of terminal escape sequences (ECMA-48), and which of them change what is on screen.

/// A longer sequence is ignored. None that we act on comes near it.
const MAX_SEQUENCE_BYTES: usize = 32;
/// `CSI b` repeats a character. More than a row of them is taken for noise, which would be slow to draw.
const MAX_REPEAT: usize = 500;

/// What a sequence asks the terminal to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    ToLineStart,
    EraseRestOfLine,
    EraseLine,
    EraseBelow,
    /// The cursor goes to the top left corner.
    Home,
    ClearScreen,
    /// A program takes the whole screen, or gives it back.
    FullScreen(bool),
    HideCursor(bool),
    Up(usize),
    /// The cursor or the text moves in another way that takes an emulator to follow.
    Move,
    /// A character set is chosen, which matters only to an emulator that is drawing.
    Charset,
}

/// What one character turned out to be.
pub(super) enum Parsed {
    Text,
    /// Part of a sequence. The last character of a sequence may bring an action.
    Sequence(Option<Action>),
}

/// Where the text stands with respect to an escape sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum ParserState {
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

/// Reads sequences one character at a time, so that a read may end anywhere in one.
#[derive(Debug, Default)]
pub(super) struct Parser {
    state: ParserState,
    /// The sequence so far, or the last one.
    sequence: String,
}

impl Parser {
    pub(super) fn is_outside(&self) -> bool {
        self.state == ParserState::Outside
    }

    /// The sequence that has just brought an action.
    pub(super) fn sequence(&self) -> &str {
        &self.sequence
    }

    /// A character that cannot continue a sequence ends it and is ordinary text.
    pub(super) fn parse(&mut self, c: char) -> Parsed {
        use ParserState::{Csi, Intermediate, Opened, Outside, Text};
        let state = std::mem::take(&mut self.state);
        if state != Outside && self.sequence.len() <= MAX_SEQUENCE_BYTES {
            self.sequence.push(c);
        }
        self.state = match (state, c) {
            (_, '\n') => return Parsed::Text,
            (_, '\x1b') => {
                "\x1b".clone_into(&mut self.sequence);
                Opened
            }
            (Text, '\x07' | '\u{9c}') => Outside,
            (Text, _) | (Opened, ']' | 'P' | 'X' | '^' | '_') => Text,
            (_, '\u{9b}') | (Opened, '[') => {
                "\x1b[".clone_into(&mut self.sequence);
                Csi
            }
            (Csi, ' '..='?') => Csi,
            (Opened | Intermediate, ' '..='/') => Intermediate,
            (Csi, '@'..='~') => return Parsed::Sequence(csi_action(self.sequence.as_bytes())),
            (Opened, 'c') => return Parsed::Sequence(Some(Action::ClearScreen)),
            (Opened, '7' | '8' | 'D' | 'E' | 'M') => return Parsed::Sequence(Some(Action::Move)),
            (Intermediate, '0' | 'B') if self.sequence.len() == 3 => return Parsed::Sequence(Some(Action::Charset)),
            (Opened | Intermediate, '0'..='~') => Outside,
            _ => return Parsed::Text,
        };
        Parsed::Sequence(None)
    }
}

/// The length and action of a whole control sequence at the start of `bytes`. This is the
/// quick way through the common case, a colour.
#[inline]
pub(super) fn leading_csi(bytes: &[u8]) -> Option<(usize, Option<Action>)> {
    let body = bytes.strip_prefix(b"\x1b[")?;
    let end = body.iter().position(|b| !matches!(b, b' '..=b'?'))?;
    match body[end] {
        b'm' => Some((end + 3, None)),
        b'@'..=b'~' => Some((end + 3, csi_action(&bytes[..end + 3]))),
        _ => None,
    }
}

fn csi_action(sequence: &[u8]) -> Option<Action> {
    let [_, _, parameters @ .., last] = sequence else { return None };
    if sequence.len() > MAX_SEQUENCE_BYTES {
        return None;
    }
    if let ([b'?', modes @ ..], b'h' | b'l') = (parameters, last) {
        return modes.split(|b| *b == b';').find_map(|mode| match mode {
            b"1049" | b"1047" | b"47" => Some(Action::FullScreen(*last == b'h')),
            b"25" => Some(Action::HideCursor(*last == b'l')),
            // Line wrapping.
            b"7" => Some(Action::Move),
            _ => None,
        });
    }
    let mut numbers = [0usize; 2];
    for (number, digits) in numbers.iter_mut().zip(parameters.split(|b| *b == b';')) {
        for &b in digits {
            *number = number.saturating_mul(10).saturating_add(char::from(b).to_digit(10)? as usize);
        }
    }
    Some(match (last, numbers) {
        (b'A' | b'F', [rows, _]) => Action::Up(rows.max(1)),
        (b'G', [0 | 1, _]) => Action::ToLineStart,
        (b'H' | b'f', [0 | 1, 0 | 1]) => Action::Home,
        (b'K', [0, _]) => Action::EraseRestOfLine,
        (b'K', [2, _]) => Action::EraseLine,
        (b'J', [0, _]) => Action::EraseBelow,
        (b'J', [2 | 3, _]) => Action::ClearScreen,
        (b'b', [..=MAX_REPEAT, _]) | (b'h' | b'l', [4, _]) => Action::Move,
        (b'@'..=b'M' | b'P' | b'S' | b'T' | b'X' | b'Z' | b'`' | b'd' | b'e' | b'f' | b'r' | b's' | b'u', _) => {
            Action::Move
        }
        _ => return None,
    })
}
