//! Secrets that show only by the line before them: the end of a key file, and a value below its name.

use super::names::{self, SecretKind};
use super::{labels, shapes, values};
use std::ops::Range;

const SECRET_HEADERS: &str = "authorization proxy-authorization cookie set-cookie";

/// What the last line seen says about the next one.
#[derive(Clone, Copy, Debug, Default)]
enum Lead {
    #[default]
    Nothing,
    KeyFile,
    /// `name: DB_PASSWORD`, as Kubernetes and ECS list variables. The next line is its `value`.
    Variable(SecretKind),
    /// `password: |`, or a name whose value was wrapped. The next line is the value alone.
    Label(SecretKind),
    /// A bare `Password:` may be a prompt or the head of a section, and `'X-Api-Key',` one name in a list of names.
    /// The next line is its value only if that looks random.
    Name,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Preceding {
    lead: Lead,
    number: u64,
}

impl Preceding {
    /// Takes the line with this number, and says where its secret is. Lines may be skipped.
    pub(super) fn find(&mut self, number: u64, line: &str) -> Option<Range<usize>> {
        let is_next = number <= self.number + 1;
        let key_line = shapes::full_key_line(line);
        let secret = match self.lead {
            Lead::KeyFile => shapes::last_key_line(line, true),
            _ if !is_next => shapes::last_key_line(line, false),
            Lead::Variable(kind) => line.to_ascii_lowercase().find("value").and_then(|at| value(line, at + 5, kind)),
            Lead::Label(kind) => value(line, 0, kind),
            Lead::Name => value(line, 0, SecretKind::Token).filter(|secret| is_random_value(line, secret)),
            Lead::Nothing => None,
        };
        self.lead = if key_line.is_some() || shapes::opens_key(line) { Lead::KeyFile } else { lead(line) };
        self.number = number;
        key_line.or(secret)
    }
}

fn lead(line: &str) -> Lead {
    let is_mark = |c: char| " \"',".contains(c);
    let Some((before, after)) = line.rsplit_once(':') else {
        // Node prints raw headers as one list of names and values.
        let name = line.trim_matches(is_mark);
        let is_item = line.ends_with("',") && !name.contains(is_mark);
        let is_secret = is_item && (names::kind_of(name).is_some() || names::is_in(SECRET_HEADERS, name));
        return if is_secret { Lead::Name } else { Lead::Nothing };
    };
    let name = before.trim_end_matches(is_mark).rsplit(is_mark).next().unwrap_or_default();
    let lead = match after.trim_matches(is_mark) {
        "|" | "|-" | ">" | ">-" => names::kind_of(name).map(Lead::Label),
        "" if before.ends_with(['"', '\'']) => names::kind_of(name).map(Lead::Label),
        "" => names::kind_of(name).map(|_| Lead::Name),
        variable if name.eq_ignore_ascii_case("name") && !variable.contains(' ') => {
            names::kind_of(variable).map(Lead::Variable)
        }
        _ => None,
    };
    lead.unwrap_or_default()
}

/// Whether this part of the line is a random word, or a quoted text that has one. `port2: 8080` is neither.
fn is_random_value(line: &str, value: &Range<usize>) -> bool {
    let is_quoted = line[..value.start].ends_with(['"', '\'']);
    let text = &line[value.clone()];
    let is_word = text.bytes().all(|b| b.is_ascii_alphanumeric() || b"+/=_-".contains(&b));
    (is_quoted || is_word) && !line[value.end..].contains(':') && text.split(' ').any(values::is_random)
}

/// The secret that is the rest of `line` from this place on, less its quotes.
fn value(line: &str, from: usize, kind: SecretKind) -> Option<Range<usize>> {
    let rest = &line[from..];
    let rest = if from > 0 { rest.trim_start_matches('"').strip_prefix(':')? } else { rest }.trim_start();
    let within = labels::quoted(rest).unwrap_or(0..rest.trim_end().len());
    let start = line.len() - rest.len() + within.start;
    values::is_secret(kind, &rest[within.clone()]).then_some(start..start + within.len())
}
