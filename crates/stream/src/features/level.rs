//! The level that a logger gave a line.

use super::cues::EDGE;
use serde::{Deserialize, Serialize};

/// How far into a line a level may stand as a word of its own.
const HEADER_WORDS: usize = 10;
/// No level's key is as long as this, so a line of nothing but separators stays cheap.
const LONGEST_KEY: usize = 16;
/// The fields in which structured loggers put the level.
pub(crate) const LEVEL_KEYS: &[&str] =
    &["level", "lvl", "severity", "levelname", "log.level", "loglevel", "level_name", "severity_text", "@l", "@level"];

/// A declared level. Loggers' many names fall into these five.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Level {
    Debug,
    Info,
    Warning,
    Error,
    Fatal,
}

pub(super) const NAMES: [(&str, Level); 29] = [
    ("info", Level::Info),
    ("inf", Level::Info),
    ("information", Level::Info),
    ("notice", Level::Info),
    ("trace", Level::Debug),
    ("trc", Level::Debug),
    ("debug", Level::Debug),
    ("dbg", Level::Debug),
    ("dbug", Level::Debug),
    ("verbose", Level::Debug),
    ("vrb", Level::Debug),
    ("fine", Level::Debug),
    ("warn", Level::Warning),
    ("warning", Level::Warning),
    ("wrn", Level::Warning),
    ("error", Level::Error),
    ("err", Level::Error),
    ("erro", Level::Error),
    ("eror", Level::Error),
    ("severe", Level::Error),
    ("fatal", Level::Fatal),
    ("ftl", Level::Fatal),
    ("fata", Level::Fatal),
    ("crit", Level::Fatal),
    ("critical", Level::Fatal),
    ("panic", Level::Fatal),
    ("alert", Level::Fatal),
    ("emerg", Level::Fatal),
    ("emergency", Level::Fatal),
];

/// The level of `text`, which is a trimmed line less its prefix.
pub(super) fn declared(text: &str) -> Option<Level> {
    if text.starts_with('{') { in_field(text, b':') } else { in_header(text).or_else(|| in_field(text, b'=')) }
}

fn by_name(word: &str) -> Option<Level> {
    NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, level)| *level)
}

/// Regexes for what a line has if it gives an error's level by a letter or a number. See [`super::Cue`].
pub(super) fn patterns() -> Vec<String> {
    let is_error = |priority: &String| syslog(priority) >= Some(Level::Error);
    let priorities: Vec<String> = (0..192).map(|priority: u8| priority.to_string()).filter(is_error).collect();
    vec![
        r"\s\[[ef]\]\s".into(),
        r"\s[ef](?:0[1-9]|1[0-2])[0-3]\d ".into(),
        r"\s[ef], \[".into(),
        r"[\d ] [ef] ".into(),
        r"\d\): ".into(),
        format!(r"\s<(?:{})>", priorities.join("|")),
        format!(r#"(?:": ?|[: ]")[56]0{EDGE}"#),
        r#"priority"|short_message"#.into(),
    ]
}

fn by_letter(letter: u8) -> Option<Level> {
    Some(match letter {
        b'V' | b'D' => Level::Debug,
        b'I' => Level::Info,
        b'W' => Level::Warning,
        b'E' => Level::Error,
        b'F' => Level::Fatal,
        _ => return None,
    })
}

/// The scale of pino and bunyan.
fn by_number(number: &str) -> Option<Level> {
    Some(match number {
        "10" | "20" => Level::Debug,
        "30" => Level::Info,
        "40" => Level::Warning,
        "50" => Level::Error,
        "60" => Level::Fatal,
        _ => return None,
    })
}

fn syslog(priority: &str) -> Option<Level> {
    Some(match priority.parse::<u8>().ok()? % 8 {
        0..=2 => Level::Fatal,
        3 => Level::Error,
        4 => Level::Warning,
        5 | 6 => Level::Info,
        _ => Level::Debug,
    })
}

/// `"level":"error"` or `level=error`. This only scans, so that it is cheap and also reads a line that was cut.
fn in_field(text: &str, separator: u8) -> Option<Level> {
    let is_json = separator == b':';
    memchr::memchr_iter(separator, text.as_bytes()).find_map(|at| {
        let before = text[..at].strip_suffix('"').unwrap_or(&text[..at]);
        let length = before.bytes().rev().take(LONGEST_KEY).take_while(|b| !matches!(b, b' ' | b'"')).count();
        let key = before.get(before.len() - length..)?;
        let value = || text[at + 1..].trim_start_matches([' ', '"']).split(|c: char| !c.is_alphanumeric()).next();
        if is_json && key == "PRIORITY" {
            return syslog(value()?);
        }
        if !LEVEL_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key)) {
            return None;
        }
        match value()? {
            // A small number is a syslog level only in GELF, which always has this field.
            digit if digit.len() == 1 && text.contains("\"short_message\"") => syslog(digit),
            value => by_name(value).or_else(|| by_number(value).filter(|_| is_json)),
        }
    })
}

/// A level among the times, ids and names that come before the message.
fn in_header(text: &str) -> Option<Level> {
    if let Some(level) = at_start(text) {
        return Some(level);
    }
    let mut words = text.split_ascii_whitespace().take(HEADER_WORDS).peekable();
    let (mut previous, mut prose) = ("", 0);
    while let Some(word) = words.next() {
        // "0 ERROR" and "ERROR: 0" are counts.
        let is_count = previous == "0" || words.peek().is_some_and(|next| next.trim_end_matches(',') == "0");
        let follows_id = !previous.is_empty() && previous.bytes().all(|b| b.is_ascii_digit());
        let level = match word.as_bytes() {
            // Logcat writes a process id, the letter, and a tag with a colon.
            [letter] if follows_id && text.starts_with(|c: char| c.is_ascii_digit()) && text.contains(": ") => {
                by_letter(*letter)
            }
            _ => in_word(word),
        };
        if level.is_some() && !is_count {
            return level;
        }
        prose += usize::from(word.bytes().all(|b| b.is_ascii_alphabetic()) && word.ends_with(char::is_lowercase));
        if prose == 2 {
            break;
        }
        previous = word;
    }
    None
}

/// The forms that only mean a level at the very start: glog, Ruby, brief logcat, syslog and `info: `.
fn at_start(text: &str) -> Option<Level> {
    match text.as_bytes() {
        [letter, b'0' | b'1', b'0'..=b'9', b'0'..=b'3', b'0'..=b'9', b' ', _, _, b':', ..]
        | [letter, b',', b' ', b'[', ..] => by_letter(*letter),
        [letter, b'/', b'A'..=b'Z' | b'a'..=b'z', b'!'..=b'~', ..] if has_process_id(text) => by_letter(*letter),
        [b'<', ..] => syslog(text[1..].split_once('>')?.0),
        [b'a'..=b'z', ..] => by_name(text.split_once(": ")?.0).filter(|level| *level <= Level::Info),
        _ => None,
    }
}

/// Brief logcat ends its header with one: `E/Window( 1702): `.
fn has_process_id(text: &str) -> bool {
    text.split_once("): ").is_some_and(|(header, _)| header.ends_with(|c: char| c.is_ascii_digit()))
}

/// `ERROR`, `ERROR:root:text`, `ERRO[0003]`, `app.ERROR:`, or in brackets in any case, as in `[core:error]`.
fn in_word(word: &str) -> Option<Level> {
    if let Some(inner) = word.strip_prefix(['[', '<']) {
        let name = inner.split([']', '>']).next()?;
        // `<E>` and `[E]x` are code.
        return in_brackets(name).filter(|_| name.len() > 1 || &inner[name.len()..] == "]");
    }
    let name = word.trim_start_matches('|').split([':', '[', ']', '|']).next()?;
    let name = if word.ends_with(':') { name.rsplit('.').next()? } else { name };
    by_name(name).filter(|_| name.bytes().all(|b| b.is_ascii_uppercase()))
}

/// The level that `text` gives if it stands in brackets.
pub(super) fn in_brackets(text: &str) -> Option<Level> {
    match text.as_bytes() {
        [letter] => by_letter(*letter),
        _ if text.contains("::") => None,
        _ => by_name(text.rsplit(':').next()?),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::Level::{self, *};
    use crate::features::Features;

    pub(crate) const LINES: &[(&str, Option<Level>)] = &[
        (r#"{"level":"error","msg":"x"}"#, Some(Error)),
        (r#"{"time":"10:00:01", "severity": "WARNING"}"#, Some(Warning)),
        (r#"{"log.level":"info"}"#, Some(Info)),
        (r#"{"levelname":"CRITICAL"}"#, Some(Fatal)),
        (r#"{"@l":"Error"}"#, Some(Error)),
        (r#"{"level":40,"msg":"x"}"#, Some(Warning)),
        (r#"{"level":50,"msg":"x"}"#, Some(Error)),
        (r#"{"level":60,"msg":"x"}"#, Some(Fatal)),
        (r#"{"PRIORITY":"3","MESSAGE":"x"}"#, Some(Error)),
        (r#"{"level":3,"short_message":"x"}"#, Some(Error)),
        (r#"{"level":3,"player":"x"}"#, None),
        ("t=1 lvl=eror msg=x", Some(Error)),
        ("E0102 10:00:01.123456 1 pod.go:3] x", Some(Error)),
        ("03-17 16:13:38.811  1702  2395 E Window: x", Some(Error)),
        ("W/Window( 1702): x", Some(Warning)),
        ("F, [2026-03-01T10:00:01 #7] x", Some(Fatal)),
        ("[E] x", Some(Error)),
        ("10:00:01 ERR x", Some(Error)),
        ("[10:00:01 WRN] x", Some(Warning)),
        ("10:00:01 FTL x", Some(Fatal)),
        ("SEVERE: x", Some(Error)),
        ("2026/03/01 10:00:01 [emerg] 1#1: x", Some(Fatal)),
        ("[Sun Mar 01 04:47:44 2026] [core:crit] x", Some(Fatal)),
        ("<3>x", Some(Error)),
        ("<131>Mar  1 10:00:01 x", Some(Error)),
        ("[alert] 7#7: x", Some(Fatal)),
        ("E/Window( 1702): x", Some(Error)),
        (r#"{"level": 60, "msg": "x"}"#, Some(Fatal)),
        ("INFO:root:ERROR x", Some(Info)),
        ("# ERROR: 0", None),
        ("set the level to ERROR", None),
        ("run --level=error", None),
        ("tank level=50", None),
        ("E0308 is explained here", None),
        ("I/O error: x", None),
    ];

    #[test]
    fn levels_are_read_as_loggers_write_them() {
        for &(line, level) in LINES {
            let features = Features::of(line);
            assert_eq!(features.level, level, "{line}");
            assert!(level < Some(Error) || (features.is_failure() && features.reports_failure()), "{line}");
        }
    }

    #[test]
    fn a_low_level_overrules_a_failure_word_but_not_a_status() {
        let retry = Features::of("INFO connection failed, retrying");
        assert!(retry.is_failure() && !retry.reports_failure());
        assert!(Features::of(r#"INFO: "GET /x HTTP/1.1" 500 Internal Server Error"#).reports_failure());
    }
}
