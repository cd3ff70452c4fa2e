//! The states that last until the next output, and the answer to what the agent types.

use crate::{Block, State};

#[derive(Default)]
pub(crate) struct Silence {
    /// `Stalled` or `Waiting`.
    pub(crate) state: Option<State>,
    /// What was typed into the command, until it answers.
    typed: Option<String>,
    pub(crate) can_type: bool,
}

impl Silence {
    pub(crate) fn new(can_type: bool) -> Self {
        Silence { can_type, ..Silence::default() }
    }

    pub(crate) fn expect_reply(&mut self, text: &str) {
        if self.state == Some(State::Waiting) {
            self.state = None;
        }
        self.typed = Some(text.to_owned());
    }

    /// Whether `block` holds the first answer to what was typed. The terminal's echo does not count.
    pub(crate) fn is_answered_in(&mut self, block: Block<'_>) -> bool {
        let is_echo = |line: &str, typed: &str| typed.lines().any(|it| !it.is_empty() && line.ends_with(it.trim_end()));
        self.typed.take_if(|typed| block.lines().any(|(_, line)| !is_echo(line, typed))).is_some()
    }
}
