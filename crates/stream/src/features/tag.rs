//! The name that a runner of several programs puts before each line: `[api]`, `web-1 |` or `ui:build:`.

use super::{Severity, Wording, after_timestamp, level};

const LONGEST_NAME: usize = 48;
/// Tools that put their own name on their lines, in the midst of the output of the program that they run.
const LABELS: &[&str] = &[
    "nodemon",
    "tsx",
    "vite",
    "vitepress",
    "watch",
    "mocha",
    "ptw",
    "11ty",
    "sphinx-autobuild",
    "webpack-dev-server",
    "GIN",
    "GIN-debug",
];

pub(crate) struct Tag<'a> {
    pub(crate) name: &'a str,
    pub(crate) rest: &'a str,
    /// Its form is a runner's. Otherwise it could be the start of any message, as `api: ` could.
    pub(crate) is_certain: bool,
}

impl<'a> Tag<'a> {
    pub(crate) fn of(line: &'a str) -> Option<Self> {
        let line = after_timestamp(line);
        let tag = match line.strip_prefix('[') {
            Some(bracketed) => Tag::in_brackets(bracketed)?,
            None => Tag::in_words(line)?,
        };
        let is_name_character = |b: u8| b.is_ascii_alphanumeric() || b"@/:#._- ".contains(&b);
        let is_name = tag.name.len() <= LONGEST_NAME && tag.name.bytes().all(is_name_character);
        (is_name && !is_level(tag.name)).then_some(tag)
    }

    /// concurrently, npm-run-all and Yarn.
    fn in_brackets(line: &'a str) -> Option<Self> {
        let (name, rest) = line.split_once(']')?;
        let name = name.trim_end();
        let is_index = matches!(name.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'9', b'0'..=b'9']);
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '@') && !name.contains(' ');
        let rest = rest.strip_prefix(':').unwrap_or(rest);
        let rest = if rest.is_empty() { rest } else { rest.strip_prefix(' ')? };
        ((is_index || is_word) && !LABELS.contains(&name)).then_some(Tag { name, rest, is_certain: true })
    }

    fn in_words(line: &'a str) -> Option<Self> {
        if !line.starts_with(|c: char| c.is_ascii_lowercase() || c == '@') {
            return None;
        }
        let (first, after_first) = line.split_once(' ')?;
        // Compose, honcho and foreman. They report an exit under no tag or their own, with the program's name first.
        if let Some(rest) = after_first.trim_start().strip_prefix('|') {
            let rest = rest.strip_prefix(' ').unwrap_or(rest);
            return match rest.split_once(' ') {
                Some((name, rest)) if first == "system" => Some(Tag { name, rest, is_certain: false }),
                _ => Some(Tag { name: first, rest, is_certain: true }),
            };
        }
        if after_first.starts_with("exited with code ") {
            return Some(Tag { name: first, rest: after_first, is_certain: false });
        }
        // Turborepo, Nx and Lerna write one word and a colon, and pnpm two words.
        let (name, rest) = line.split_once(": ").filter(|(name, _)| name.split(' ').count() <= 2)?;
        let is_package = name.starts_with('@') || name.contains(':') || (name.contains('/') && name.contains(' '));
        Some(Tag { name, rest, is_certain: is_package && !name.contains('.') })
    }
}

fn is_level(name: &str) -> bool {
    level::in_brackets(name).is_some() || Wording::of(name).severity > Severity::None
}

/// Whether `text` is a runner's tag and the space after it, and nothing more.
pub(crate) fn is_bare_tag(text: &str) -> bool {
    let is_bare = |tag: Tag<'_>| tag.is_certain && tag.rest.trim_start().is_empty();
    text.ends_with(' ') && text.len() <= 2 * LONGEST_NAME && Tag::of(text).is_some_and(is_bare)
}

/// A line less the time at its start, and the dash that tsc puts after that.
pub(crate) fn untimed(line: &str) -> &str {
    let rest = after_timestamp(line);
    if rest.len() < line.len() { rest.strip_prefix("- ").unwrap_or(rest) } else { rest }
}

/// A line less what its tool puts first: a time, in any order with a label such as `[nodemon]`.
pub(crate) fn message(line: &str) -> &str {
    let text = untimed(line.trim_start());
    let unmarked = text.trim_start_matches(|c: char| !c.is_ascii() || c == ' ').trim_start_matches("<i> ");
    match unmarked.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        Some((label, rest)) if LABELS.contains(&label) => untimed(rest),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::Tag;

    #[test]
    fn runners_tags_are_told_from_levels_and_labels() {
        for (line, name) in [
            ("[api] x", "api"),
            ("[0] x", "0"),
            ("[dev:web  ] x", "dev:web"),
            ("[@shop/ui]: x", "@shop/ui"),
            ("web-1  | x", "web-1"),
            ("10:00:01 web.1 | x", "web.1"),
            ("ui:build: x", "ui:build"),
            ("packages/api dev: x", "packages/api dev"),
        ] {
            let tag = Tag::of(line).unwrap();
            assert_eq!((tag.name, tag.rest, tag.is_certain), (name, "x", true));
        }
        for line in ["[INFO] x", "[error] x", "[nodemon] x", "[200] /", "[1/3] x", "error: x", "a.py:2: x", "hint: x"] {
            assert!(!Tag::of(line).is_some_and(|tag| tag.is_certain), "{line}");
        }
    }
}
