//! What a logger or a runner puts in front of a line: a time, and the name of a job or a container.

use regex_automata::meta::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

const TIMESTAMP: &str = r"(?x-u) ^ (?:
    \[? (?: (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) ,?\x20 )?
    (?: \d{1,4} [-/.] (?: \d\d? | [A-Z][a-z]{2} ) (?: [-/.] \d{1,4} )? (?: ,?\x20 | [T:_-] )    # 2026-03-01, 01/Mar/2026
      | (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) \x20+ \d\d? (?: ,?\x20 \d{4} )? \x20
    )?
    \d\d? : \d\d : \d\d (?: [.,:] \d+ )?
    (?: Z | \x20? [-+] \d\d :? \d\d | \x20 (?: [AP]M | UTC | GMT ) )?
    (?: \x20 \d{4} \] | \] )?
  | \[ \d{4} - \d\d - \d\d \x20 \d\d : \d\d \]    # No seconds.
  | \[? 1 \d{9} (?: \d{3} | \. \d+ )? \]?    # Seconds or milliseconds since the epoch.
  | \[ \x20* \d+ \. \d{6} \]                 # The kernel's seconds since boot.
) (?: [\x20\t] | $ )";

/// A time after the names of a job and a step. It stands apart because it is ruled out only at the line's end.
const STEP_TIMESTAMP: &str = r"(?x-u) ^ (?: [\x20-~]+ \t ){2} \d{4} - \d\d - \d\d T [\d:.]+ Z (?: [\x20\t] | $ )";

/// `web-1  | ` as Compose writes it, `[pod/web] `, or `#7 0.25 ` in an image build.
const SOURCE: &str = r"(?x-u) ^ (?:
    [A-Za-z] [\w.-]* [-_.] \d+ \x20+ \| (?: \x20 | $ )
  | [a-z] [\w.-]+ \x20{2,} [|>] (?: \x20 | $ )
  | \[ [\w.-]+ / [\w./-]+ \] \x20
  | \# \d+ \x20 \d+ \. \d+ (?: \x20 | $ )    # A build step and its seconds.
)";

static TIMESTAMPS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(TIMESTAMP).ok());
static STEP_TIMESTAMPS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(STEP_TIMESTAMP).ok());
static SOURCES: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(SOURCE).ok());

/// The line less a leading date and time and the one space after them.
pub(crate) fn after_timestamp(line: &str) -> &str {
    let rest = after(&TIMESTAMPS, line);
    if rest.len() == line.len() && memchr::memchr(b'\t', line.as_bytes()).is_some() {
        return after(&STEP_TIMESTAMPS, line);
    }
    rest
}

/// A line in three parts, any of which may be empty.
pub(crate) struct LineParts<'a> {
    pub(crate) time: &'a str,
    /// The name of the container or the build step that wrote the line.
    pub(crate) source: &'a str,
    pub(crate) body: &'a str,
}

/// Takes a time and the name of a source, in either order, off the front of a line.
pub(crate) fn split_prefix(line: &str) -> LineParts<'_> {
    let untimed = after_timestamp(line);
    let unnamed = after(&SOURCES, untimed);
    let (time, source) = (&line[..line.len() - untimed.len()], &untimed[..untimed.len() - unnamed.len()]);
    if !time.is_empty() || source.is_empty() {
        return LineParts { time, source, body: unnamed };
    }
    let body = after_timestamp(unnamed);
    LineParts { time: &unnamed[..unnamed.len() - body.len()], source, body }
}

/// The line less its time and the name of its source.
pub(crate) fn after_prefix(line: &str) -> &str {
    split_prefix(line).body
}

/// The line less colour codes that a log viewer has spelled out, as in `^[[31m`.
pub(crate) fn without_spelled_colours(line: &str) -> Cow<'_, str> {
    if memchr::memchr(b'^', line.as_bytes()).is_none() {
        return line.into();
    }
    let mut pieces = line.split("^[[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let after_numbers = piece.trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, ';' | '?'));
        match after_numbers.strip_prefix(['m', 'K', 'h', 'l']) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["^[[", piece]),
        }
    }
    plain.into()
}

fn after<'a>(pattern: &Option<Regex>, line: &'a str) -> &'a str {
    let found = pattern.as_ref().and_then(|pattern| pattern.search_half(&line.into()));
    found.and_then(|end| line.get(end.offset()..)).unwrap_or(line)
}

#[cfg(test)]
mod tests {
    use super::{after_prefix, after_timestamp};

    #[test]
    fn the_usual_timestamps_are_known() {
        for stamp in [
            "2026-03-01T10:00:01.5Z",
            "2026-03-01T10:00:01+02:00",
            "2026-03-01 10:00:01,250",
            "2026/03/01 10:00:01",
            "03-17 16:13:38.811",
            "Mar  1 10:00:01",
            "[10:00:01]",
            "[11:40:24 AM]",
            "3:40:24 PM",
            "[Sun Mar 01 04:47:44.123 2026]",
            "[01/Mar/2026:10:00:01 +0000]",
            "1772359201.250",
            "[   12.345678]",
        ] {
            assert_eq!(after_timestamp(&format!("{stamp}   at main")), "  at main", "{stamp}");
        }
        assert_eq!(after_timestamp("10:00:01 2048 files"), "2048 files");
    }

    #[test]
    fn a_source_is_part_of_the_prefix() {
        for prefix in ["web-1  |", "db   | 10:00:01", "10:00:01 web.1 |", "test\tRun tests\t2026-03-01T10:00:01.5Z"] {
            assert_eq!(after_prefix(&format!("{prefix}   at main")), "  at main", "{prefix}");
        }
        for line in ["12 | let x = 1;", "12:5  error  no-undef", "cat a | wc", "3 passed"] {
            assert_eq!(after_prefix(line), line);
        }
    }
}
