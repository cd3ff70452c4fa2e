//! The question about a command, laid out so that a host's dialog shows all of it.

use crate::visible::visible;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use tailcue_policy::{Approved, Question};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const MIN_COLUMNS: usize = 20;

/// What the user is asked.
pub struct Prompt {
    pub command: String,
    pub directory: PathBuf,
    pub reason: String,
    /// The allow rules that would let the command run unasked.
    pub rules: Vec<String>,
    /// Whether an answer of "always" can be saved as such a rule.
    pub can_be_saved: bool,
    /// The user must be asked at every start, as when an ask rule matches.
    pub each_time: bool,
    /// The command would be run again and again.
    pub repeats: bool,
}

/// A terminal's size, or the part of it that a dialog has for a command and its folder.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

/// How a host shows a question.
#[derive(Clone, Copy)]
pub enum Dialog {
    /// As one text.
    Text(Size),
    /// As a message of this many lines, and then form fields of two lines each.
    Folded(Size, usize),
}

/// The refusal of a command that does not fit a dialog of this size.
#[derive(Debug, thiserror::Error)]
#[error(
    "This command needs the user's approval, and is too long for the host's dialog to show whole \
     ({} rows of {} columns). Nothing was started. Shorten it, or ask the user to enlarge the terminal or to run it.",
    .0.rows, .0.columns
)]
pub struct TooLong(Size);

impl Size {
    /// The size of the host's terminal, or a common size for a host's daemon, which has none.
    pub fn of_terminal() -> Self {
        match ratatui::crossterm::terminal::window_size() {
            Ok(size) if size.rows > 0 => Size { columns: size.columns.into(), rows: size.rows.into() },
            _ => Size { columns: 80, rows: 36 },
        }
    }

    pub fn less(self, columns: usize, rows: usize) -> Self {
        Size { columns: self.columns.saturating_sub(columns).max(MIN_COLUMNS), rows: self.rows.saturating_sub(rows) }
    }
}

impl Prompt {
    pub fn of(question: &Question) -> Self {
        Prompt {
            command: question.command().into(),
            directory: question.directory().into(),
            reason: question.reason().into(),
            rules: question.suggested_rules(),
            can_be_saved: question.can_be_saved(),
            each_time: !question.can_be_saved(),
            repeats: question.repeats(),
        }
    }

    pub fn of_allowed(command: &Approved) -> Self {
        Prompt {
            command: command.command().into(),
            directory: command.directory().into(),
            reason: command.reason().into(),
            rules: Vec::new(),
            can_be_saved: false,
            each_time: false,
            repeats: command.repeats(),
        }
    }

    pub fn heading(&self) -> &'static str {
        if self.repeats {
            "Run this command repeatedly, and watch it?"
        } else {
            "Run this command and watch its output?"
        }
    }

    /// Says that the command leaves the sandbox that this setting turns on. No saved rule can approve that.
    pub fn outside(self, sandbox: Option<&str>) -> Self {
        let Some(setting) = sandbox else { return self };
        let reason = format!("It runs outside the host's sandbox. {} The sandbox is set in {setting}.", self.reason);
        Prompt { reason, rules: Vec::new(), can_be_saved: false, ..self }
    }

    /// The command and its folder in rows that fit `room`. Lines share rows if they must.
    pub fn rows(&self, room: Size) -> Result<Vec<String>, TooLong> {
        let (command, folder) = (visible(&self.command), format!("Folder: {}", visible(&self.directory)));
        let lay_out = |command: &str| -> Vec<String> {
            let indented = command.split("\n    ").flat_map(|line| wrap(line, room.columns - 2));
            indented
                .map(|row| format!("  {row}"))
                .chain(folder.lines().flat_map(|line| wrap(line, room.columns)))
                .collect()
        };
        let layouts = [lay_out(&command), lay_out(&command.replace("\n    ", " "))];
        layouts.into_iter().find(|rows| rows.len() <= room.rows).ok_or(TooLong(room))
    }

    /// The whole question as one text. With no `room` the dialog is not known to cut anything.
    pub fn text(&self, room: Option<Size>) -> Result<String, TooLong> {
        let body = match room {
            Some(room) => self.rows(room)?.join("\n"),
            None => format!("\n    {}\n\nFolder: {}", visible(&self.command), visible(&self.directory)),
        };
        Ok(format!("{}\n{body}\n{}", self.heading(), visible(&self.reason).replace("\n    ", " ")))
    }
}

/// Breaks a line into rows, after a space where there is one. No character is dropped.
fn wrap(line: &str, columns: usize) -> Vec<String> {
    let (mut rows, mut row) = (Vec::new(), String::new());
    for c in line.chars() {
        if row.width() + c.width().unwrap_or(1) > columns {
            let rest = row.split_off(row.rfind(' ').map_or(row.len(), |at| at + 1));
            rows.push(std::mem::replace(&mut row, rest));
        }
        row.push(c);
    }
    rows.push(row);
    rows
}
