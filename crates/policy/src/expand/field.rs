//! Words after expansion, with what is unknown in them marked.

use crate::pattern::{Token, exact, name_glob};
use crate::programs::Arg;

/// A stretch of expanded text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Piece {
    Quoted(String),
    /// Unquoted text, which may close a bracket expression.
    Bare(String),
    /// An active `*`, `?` or `[`.
    Wild(char),
    /// One path that matches this glob.
    Path(String),
    Number,
    /// A number that makes several words of the word it is in, as `{1..99}` does.
    Numbers,
    Unknown,
    /// Unknown text that may be any number of words.
    Words,
    /// The end of a word.
    Split,
}

impl Piece {
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Quoted(text) | Self::Bare(text) | Self::Path(text) => 1 + text.len() / 8,
            _ => 1,
        }
    }

    /// What word splitting and globbing make of this piece of a variable's value.
    pub(super) fn unquoted(&self) -> Vec<Self> {
        let piece = |c| match c {
            ' ' | '\t' | '\n' => Self::Split,
            '*' | '?' | '[' => Self::Wild(c),
            '\\' | '(' => Self::Words,
            _ => Self::Bare(c.into()),
        };
        match self {
            Self::Quoted(text) | Self::Bare(text) => text.chars().map(piece).collect(),
            Self::Number => vec![Self::Number],
            _ => vec![Self::Words],
        }
    }

    fn text(&self) -> Option<&str> {
        if let Self::Quoted(text) | Self::Bare(text) = self { Some(text) } else { None }
    }

    fn glob(&self) -> Option<String> {
        let escaped = |text: &str, special: &str| {
            text.chars().map(|c| if special.contains(c) { format!("\\{c}") } else { c.into() }).collect()
        };
        match self {
            Self::Quoted(text) => Some(escaped(text, "*?[]\\")),
            Self::Bare(text) => Some(escaped(text, "*?[\\")),
            Self::Wild(c) => Some(c.to_string()),
            Self::Path(glob) => Some(glob.clone()),
            Self::Number | Self::Numbers => Some("[-0-9]*".into()),
            Self::Unknown | Self::Words | Self::Split => None,
        }
    }
}

/// One argument.
#[derive(Debug, Clone)]
pub(crate) struct Field(Vec<Piece>);

impl Field {
    pub(super) fn split(pieces: &[Piece]) -> Vec<Self> {
        let words = pieces.split(|piece| *piece == Piece::Split).filter(|word| !word.is_empty());
        words.map(|word| Self(word.to_vec())).collect()
    }

    pub(crate) fn literal(&self) -> Option<String> {
        self.0.iter().map(Piece::text).collect()
    }

    /// A glob that matches whatever the field becomes.
    pub(crate) fn glob(&self) -> Option<String> {
        self.0.iter().map(Piece::glob).collect()
    }

    /// A pattern for whatever the field becomes. It has [`Token::Anything`] if that may be any words at all.
    pub(crate) fn pattern(&self) -> Vec<Token> {
        if self.0.contains(&Piece::Words) {
            return vec![Token::Anything];
        }
        let prefix: String = self.0.iter().map_while(Piece::text).collect();
        self.glob().map_or_else(|| exact(&prefix).chain([Token::Star]).collect(), |glob| name_glob(&glob))
    }

    /// Whether it is one word of digits, which cannot pass for an option.
    pub(crate) fn is_count(&self) -> bool {
        is_number(&self.0) && self.literal().is_some_and(|text| !text.is_empty())
    }

    /// The field for the read-only table. One path that matches a glob can be described in two
    /// ways, both true: as the glob, or as one unknown word.
    pub(crate) fn arg(&self, path_as_glob: bool) -> Arg {
        let has = |wanted: fn(&Piece) -> bool| self.0.iter().any(wanted);
        let is_glob = has(|piece| matches!(piece, Piece::Wild(_)));
        let has_path = has(|piece| matches!(piece, Piece::Path(_)));
        if let Some(text) = self.literal() {
            return Arg::Literal(text);
        } else if let Some(glob) = self.glob().filter(|_| is_glob || has_path && path_as_glob) {
            return Arg::Glob(glob);
        }
        let mut prefix: String = self.0.iter().map_while(Piece::text).collect();
        if let Some(Piece::Path(glob)) = self.0.iter().find(|piece| piece.text().is_none()) {
            prefix.extend(glob.chars().take_while(|c| !"*?[\\".contains(*c)));
        }
        let single = !is_glob && !has(|piece| matches!(piece, Piece::Words | Piece::Numbers));
        let numeric = !has(|piece| piece.text().is_none() && !matches!(piece, Piece::Number | Piece::Numbers));
        Arg::Unknown { single, prefix, numeric }
    }

    /// What a `for` loop over this field puts in its variable.
    pub(super) fn value(&self) -> Vec<Piece> {
        if self.0.iter().any(|piece| matches!(piece, Piece::Wild(_) | Piece::Words)) {
            return vec![self.glob().map_or(Piece::Unknown, Piece::Path)];
        }
        let settled = |piece: &Piece| match piece {
            Piece::Numbers => Piece::Number,
            Piece::Bare(text) => Piece::Quoted(text.clone()),
            other => other.clone(),
        };
        self.0.iter().map(settled).collect()
    }
}

/// Whether the text is a whole number or empty.
pub(super) fn is_number(pieces: &[Piece]) -> bool {
    pieces.iter().all(|piece| match piece.text() {
        Some(text) => text.bytes().all(|byte| byte.is_ascii_digit()),
        None => matches!(piece, Piece::Number | Piece::Numbers),
    })
}
