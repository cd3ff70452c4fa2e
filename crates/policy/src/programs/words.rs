//! What can be told about an argument before the shell has expanded it.

use super::{Arg, Read, Usage};

impl Arg {
    pub(super) fn as_literal(&self) -> Option<&str> {
        match self {
            Self::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// The text of an argument that has to be inspected, such as a script.
    pub(super) fn spelled_out(&self, role: &str) -> Result<&str, String> {
        self.as_literal().ok_or_else(|| format!("is given {role} that is not known until it runs"))
    }

    /// The text that it is sure to start with.
    pub(super) fn known_start(&self) -> String {
        match self {
            Self::Literal(text) | Self::Unknown { prefix: text, .. } => text.clone(),
            Self::Glob(pattern) => {
                let mut start = String::new();
                let mut chars = pattern.chars();
                while let Some(c) = chars.next() {
                    match c {
                        '\\' => start.extend(chars.next()),
                        '*' | '?' | '[' | '@' | '+' | '!' | '(' => break,
                        _ => start.push(c),
                    }
                }
                start
            }
        }
    }

    pub(super) fn is_one_word(&self) -> bool {
        matches!(self, Self::Literal(_) | Self::Unknown { single: true, .. }) || self.is_numeric()
    }

    pub(super) fn is_numeric(&self) -> bool {
        matches!(self, Self::Unknown { numeric: true, .. })
    }

    /// Whether it may split into words that do not share its known start.
    pub(super) fn may_split(&self) -> bool {
        matches!(self, Self::Unknown { .. }) && !self.is_one_word()
    }

    /// Whether expansion may produce a flag that cannot be seen now.
    pub(super) fn may_hide_flag(&self) -> bool {
        let start = self.known_start();
        self.as_literal().is_none() && (self.may_split() || start.is_empty() || start.starts_with('-'))
    }
}

/// How much of a path a program shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    Contents,
    ContentsBelow,
    Names,
    NamesBelow,
}

impl Usage {
    pub(super) fn report(&mut self, path: &Arg, reach: Reach) {
        let read = Read {
            path: path.clone(),
            recursive: matches!(reach, Reach::ContentsBelow | Reach::NamesBelow),
            names_only: matches!(reach, Reach::Names | Reach::NamesBelow),
        };
        self.reads.push(read);
    }

    pub(super) fn note_flag_glob(&mut self, arg: &Arg) {
        if let Arg::Glob(glob) = arg
            && arg.may_hide_flag()
        {
            self.flag_globs.push(glob.clone());
        }
    }

    /// Reports files, among which `-` stands for standard input.
    pub(super) fn report_inputs(&mut self, paths: &[Arg], reach: Reach) {
        for path in paths.iter().filter(|path| path.as_literal() != Some("-")) {
            self.report(path, reach);
        }
    }

    /// Reports `paths`, or the working directory if there are none.
    pub(super) fn report_or_here(&mut self, paths: &[Arg], reach: Reach) {
        if paths.is_empty() {
            self.report(&Arg::Literal(".".into()), reach);
        }
        for path in paths {
            self.report(path, reach);
        }
    }
}
