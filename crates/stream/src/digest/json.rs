//! Puts what matters first in a JSON line. Fields only change places, so each value stays as it was printed.

use crate::features::{Features, LEVEL_KEYS, split_prefix};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::fmt;

const MESSAGE_KEYS: &[&str] = &["msg", "message", "short_message", "event", "@m", "@mt", "@message"];
const ERROR_KEYS: &[&str] = &["err", "error", "errors", "exception", "error.message", "reason", "cause", "type"];
const STACK_KEYS: &[&str] = &["stack", "stacktrace", "stack_trace", "error.stack_trace", "traceback", "exc_info", "@x"];
/// How many lines of a stack trace in a field are kept.
const STACK_LINES: usize = 4;
/// Fields longer than this go last, so that they do not push out many short ones.
const LONG_FIELD_BYTES: usize = 120;
/// Objects are put in order down to this depth, since each level parses its text again.
const DEEPEST: usize = 4;

/// A JSON line with its level, message, error and first frames in front. `None` for any other line.
pub(super) fn essentials_first(line: &str) -> Option<String> {
    let body = split_prefix(line).body.trim_start();
    Some(format!("{}{}", line.strip_suffix(body)?, reordered(body, DEEPEST)?))
}

fn reordered(object: &str, depth: usize) -> Option<String> {
    let Fields(fields) = serde_json::from_str(object).ok()?;
    let mut ranked = Vec::new();
    for (key, value) in fields {
        let (key, value) = (key.get(), value.get());
        let is_among = |keys: &&[&str]| keys.iter().any(|known| known.eq_ignore_ascii_case(key.trim_matches('"')));
        let shortened = match value.as_bytes() {
            [b'{', ..] if depth > 1 => reordered(value, depth - 1),
            [b'"', ..] if is_among(&STACK_KEYS) || is_among(&ERROR_KEYS) => first_frames(value),
            _ => None,
        };
        let value = shortened.as_deref().unwrap_or(value);
        let groups = [LEVEL_KEYS, MESSAGE_KEYS, ERROR_KEYS, STACK_KEYS];
        let rank =
            groups.iter().position(is_among).unwrap_or(groups.len() + usize::from(value.len() > LONG_FIELD_BYTES));
        ranked.push((rank, format!("{key}:{value}")));
    }
    ranked.sort_by_key(|field| field.0);
    let fields: Vec<String> = ranked.into_iter().map(|field| field.1).collect();
    Some(format!("{{{}}}", fields.join(",")))
}

/// The message of a long stack trace in a JSON string, and the project's frames nearest to it.
fn first_frames(string: &str) -> Option<String> {
    let stack: String = serde_json::from_str(string).ok()?;
    let count = stack.lines().count();
    if count <= STACK_LINES {
        return None;
    }
    let own: Vec<&str> = stack.lines().filter(|line| !Features::of(line).library).map(str::trim).collect();
    let left_out = count - own.len().min(STACK_LINES);
    // Python's traces end with their message.
    let kept = if stack.starts_with("Traceback") {
        format!("... {left_out} more\n{}", own[own.len().saturating_sub(STACK_LINES)..].join("\n"))
    } else {
        format!("{}\n... {left_out} more", own[..own.len().min(STACK_LINES)].join("\n"))
    };
    serde_json::to_string(&kept).ok()
}

/// An object's keys and values as they were written. A map would drop a key that comes twice.
struct Fields<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::essentials_first;

    #[test]
    fn no_value_is_reformatted_and_no_field_is_lost() {
        let rest = r#""v":10.10,"id":123456789012345678901234567890,"tag":"a","tag":"caf\u00e9","n":1e3"#;
        let line = format!(r#"{{{rest},"level":"error"}}"#);
        assert_eq!(essentials_first(&line).unwrap(), format!(r#"{{"level":"error",{rest}}}"#));
    }
}
