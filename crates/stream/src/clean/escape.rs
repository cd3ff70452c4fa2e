//! The grammar of terminal escape sequences (ECMA-48), and the few of them that change what is on screen.

/// Parameters beyond this many bytes are ignored. No sequence that we act on has more.
const MAX_PARAMETER_BYTES: usize = 16;

/// What a sequence asks the terminal to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Up(usize),
    Down(usize),
    Left(usize),
    Right(usize),
    ToLineStart,
    /// The cursor goes to the top left corner.
    Home,
    /// The cursor or the text moves in a way that we do not follow.
    Jump,
    EraseRestOfLine,
    EraseLine,
    EraseBelow,
    ClearScreen,
}

/// What one character turned out to be.
pub(super) enum Step {
    Text,
    /// Part of a sequence. The last character of a sequence may bring an action.
    Sequence(Option<Action>),
}

/// Where the text stands with respect to an escape sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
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
    state: State,
    parameters: Vec<u8>,
}

impl Parser {
    pub(super) fn is_outside(&self) -> bool {
        self.state == State::Outside
    }

    /// A character that cannot continue a sequence ends it and is ordinary text.
    pub(super) fn step(&mut self, c: char) -> Step {
        use State::{Csi, Intermediate, Opened, Outside, Text};
        let state = std::mem::take(&mut self.state);
        self.state = match (state, c) {
            (_, '\n') => return Step::Text,
            (_, '\x1b') => Opened,
            (Text, '\x07' | '\u{9c}') => Outside,
            (Text, _) | (Opened, ']' | 'P' | 'X' | '^' | '_') => Text,
            (_, '\u{9b}') | (Opened, '[') => {
                self.parameters.clear();
                Csi
            }
            (Csi, ' '..='?') => {
                self.parameters.extend((self.parameters.len() < MAX_PARAMETER_BYTES).then_some(c as u8));
                Csi
            }
            (Opened | Intermediate, ' '..='/') => Intermediate,
            (Csi, '@'..='~') => return Step::Sequence(csi_action(&self.parameters, c as u8)),
            (Opened, 'c') => return Step::Sequence(Some(Action::ClearScreen)),
            (Opened, 'M') => return Step::Sequence(Some(Action::Up(1))),
            (Opened, '8') => return Step::Sequence(Some(Action::Jump)),
            (Opened | Intermediate, '0'..='~') => Outside,
            _ => return Step::Text,
        };
        Step::Sequence(None)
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
        last @ b'@'..=b'~' => Some((end + 3, csi_action(&body[..end.min(MAX_PARAMETER_BYTES)], last))),
        _ => None,
    }
}

fn csi_action(parameters: &[u8], last: u8) -> Option<Action> {
    // The number is that of the first parameter. A private sequence such as `CSI ? 25 l` has none.
    let mut number = 0usize;
    for &b in parameters.iter().take_while(|b| **b != b';') {
        number = number.saturating_mul(10).saturating_add(char::from(b).to_digit(10)? as usize);
    }
    Some(match (last, number) {
        (b'A' | b'F', _) => Action::Up(number.max(1)),
        (b'B' | b'E', _) => Action::Down(number.max(1)),
        (b'C', _) => Action::Right(number.max(1)),
        (b'D', _) => Action::Left(number.max(1)),
        (b'G', 0 | 1) => Action::ToLineStart,
        (b'H' | b'f', 0 | 1) => Action::Home,
        (b'H' | b'f' | b'd' | b'u' | b'r' | b'L' | b'M' | b'S' | b'T', _) => Action::Jump,
        (b'K', 0) => Action::EraseRestOfLine,
        (b'K', 1 | 2) => Action::EraseLine,
        (b'J', 0) => Action::EraseBelow,
        (b'J', 2 | 3) => Action::ClearScreen,
        _ => return None,
    })
}
