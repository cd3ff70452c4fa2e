//! The path in a `Read(…)` rule.

use super::error::PathError;
use crate::links::spellings;
use crate::pattern::{Token, exact, fixed_folder, literal, name_glob, overlap};
use std::path::{Component, Path};
use unicode_normalization::UnicodeNormalization;

const MAX_ALTERNATIVES: usize = 256;

/// Some paths and all that lies below them.
#[derive(Debug, Clone)]
pub(crate) struct PathPattern(Vec<Vec<Token>>);

/// An absolute path, with a gap after each name.
pub(crate) fn path_tokens(path: &Path) -> Vec<Token> {
    let mut tokens = Vec::new();
    for component in path.components().filter(|component| *component != Component::RootDir) {
        tokens.extend(exact(&composed(&component.as_os_str().to_string_lossy())).chain([Token::Gap]));
    }
    tokens
}

/// An accent can be saved as one character or two. They look alike, and to macOS they are one name.
fn composed(name: &str) -> String {
    name.nfc().collect()
}

impl PathPattern {
    pub(crate) fn new(text: &str, anchor: &Path, home: Option<&Path>) -> Result<Self, PathError> {
        let root = Path::new("/");
        let mut patterns = Vec::new();
        for text in alternatives(text)? {
            let (bases, rest) = if text.is_empty() || text.starts_with("//") {
                (vec![root], text.as_str())
            } else if let Some(rest) = text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                (vec![home.ok_or(PathError::NoHome)?], rest)
            } else if text.starts_with('/') {
                // Qwen Code starts this form at the project root, but people also mean the real root.
                (vec![anchor, root], text.as_str())
            } else {
                (vec![anchor], text.as_str())
            };
            patterns.extend(bases.into_iter().flat_map(|base| anchored(base, rest)));
        }
        Ok(Self(patterns))
    }

    /// Whether it covers the folder above the one that `other` starts in.
    pub(crate) fn holds_parent_of(&self, other: &PathPattern) -> bool {
        other.0.iter().any(|pattern| {
            let Some((_gap, folder)) = fixed_folder(pattern).split_last() else { return false };
            let parent = fixed_folder(folder);
            !parent.is_empty() && self.overlaps(parent)
        })
    }

    /// Whether a path that `path` stands for is covered.
    pub(crate) fn overlaps(&self, path: &[Token]) -> bool {
        let is_plain = path.iter().all(|token| matches!(token, Token::Char(_) | Token::Gap));
        self.0.iter().any(|pattern| (!is_plain || holds_last_text(path, pattern)) && overlap(pattern, path))
    }
}

/// Whether `path` holds the last stretch of plain text in `pattern`. This cheaply rules out most files of a search.
fn holds_last_text(path: &[Token], pattern: &[Token]) -> bool {
    let last = pattern.rsplit(|token| !matches!(token, Token::Char(_))).find(|text| !text.is_empty());
    last.is_none_or(|text| path.windows(text.len()).any(|window| window == text))
}

/// The pattern below `base`, once for each spelling of its literal start.
fn anchored(base: &Path, glob: &str) -> Vec<Vec<Token>> {
    let mut names = glob.split('/').filter(|name| !name.is_empty()).peekable();
    let mut start = base.to_owned();
    while let Some(name) = names.peek().and_then(|name| literal(&name_glob(name))) {
        start.push(name);
        names.next();
    }
    let mut tail = Vec::new();
    for name in names {
        tail.extend(if name == "**" { vec![Token::Optional, Token::Anything] } else { name_glob(&composed(name)) });
        tail.push(Token::Gap);
    }
    tail.push(Token::Anything);
    spellings(&start).iter().map(|start| [path_tokens(start), tail.clone()].concat()).collect()
}

/// Expands each `{a,b}`, innermost first.
fn alternatives(text: &str) -> Result<Vec<String>, PathError> {
    let mut open = vec![text.to_owned()];
    let mut done = Vec::new();
    while let Some(text) = open.pop() {
        let group = text.match_indices('{').rev().find_map(|(at, _)| {
            let (choices, after) = text.get(at + 1..)?.split_once('}')?;
            choices.contains(',').then_some((text.get(..at)?, choices, after))
        });
        match group {
            Some((before, choices, after)) => open.extend(choices.split(',').map(|one| [before, one, after].concat())),
            None => done.push(text),
        }
        if open.len() + done.len() > MAX_ALTERNATIVES {
            return Err(PathError::TooManyAlternatives(MAX_ALTERNATIVES));
        }
    }
    Ok(done)
}
