//! Makes a line shorter and keeps what it says.

use crate::features::{Features, LEVEL_KEYS, is_stroke, split_prefix, without_spelled_colours};
use crate::row::cut;
use serde_json::{Map, Value};

/// A run of one stroke is shrunk to this many.
const RULE_CHARS: usize = 8;
const MESSAGE_KEYS: &[&str] = &["msg", "message", "short_message", "event", "@m", "@mt", "@message"];
const ERROR_KEYS: &[&str] = &["err", "error", "errors", "exception", "error.message", "reason", "cause", "type"];
const STACK_KEYS: &[&str] = &["stack", "stacktrace", "stack_trace", "error.stack_trace", "traceback", "exc_info", "@x"];
/// How many lines of a stack trace in a field are kept.
const STACK_LINES: usize = 4;
/// Fields longer than this go last, so that they do not push out many short ones.
const LONG_FIELD_BYTES: usize = 120;

/// At most `chars` characters of `text`, with a mark if there were more. A JSON line that is too long
/// is first put in the order of [`essentials_first`].
pub(crate) fn shorten(text: &str, chars: usize) -> String {
    let is_long = text.len() > chars && text.chars().nth(chars).is_some();
    cut(is_long.then(|| essentials_first(text)).flatten().as_deref().unwrap_or(text), chars)
}

/// The line with its rules and bars shrunk, and with no colour codes spelled out in it.
pub(super) fn tidy(text: &str) -> String {
    let text = without_spelled_colours(text);
    // Tildes, dashes and carets under source text point at a column, so their length matters.
    let underlines = text.contains('^');
    let (mut tidied, mut last, mut run) = (text.into_owned(), ' ', 0);
    tidied.retain(|c| {
        run = if c == last { run + 1 } else { 1 };
        last = c;
        run <= RULE_CHARS || underlines || !(is_stroke(c) || c == '.')
    });
    tidied
}

/// A JSON line with its level, message, error and first frames in front. `None` for any other line.
pub(super) fn essentials_first(line: &str) -> Option<String> {
    let body = split_prefix(line).body.trim_start();
    let fields = serde_json::from_str(body).ok()?;
    Some(format!("{}{}", line.strip_suffix(body)?, Value::Object(reordered(fields))))
}

fn reordered(fields: Map<String, Value>) -> Map<String, Value> {
    let mut ranked: Vec<(usize, String, Value)> = Vec::new();
    for (key, value) in fields {
        let is_among = |keys: &&[&str]| keys.iter().any(|known| known.eq_ignore_ascii_case(&key));
        let groups = [LEVEL_KEYS, MESSAGE_KEYS, ERROR_KEYS, STACK_KEYS];
        let group = groups.iter().position(is_among);
        let value = match value {
            Value::Object(inner) => Value::Object(reordered(inner)),
            Value::String(text) if is_among(&STACK_KEYS) || is_among(&ERROR_KEYS) => first_frames(&text).into(),
            other => other,
        };
        let rank = group.unwrap_or_else(|| groups.len() + usize::from(value.to_string().len() > LONG_FIELD_BYTES));
        ranked.push((rank, key, value));
    }
    ranked.sort_by_key(|field| field.0);
    ranked.into_iter().map(|(_, key, value)| (key, value)).collect()
}

/// The message of a stack trace and the project's frames nearest to it.
fn first_frames(stack: &str) -> String {
    let count = stack.lines().count();
    if count <= STACK_LINES {
        return stack.to_owned();
    }
    let own: Vec<&str> = stack.lines().filter(|line| !Features::of(line).library).map(str::trim).collect();
    let left_out = count - own.len().min(STACK_LINES);
    // Python's traces end with their message.
    if stack.starts_with("Traceback") {
        format!("... {left_out} more\n{}", own[own.len().saturating_sub(STACK_LINES)..].join("\n"))
    } else {
        format!("{}\n... {left_out} more", own[..own.len().min(STACK_LINES)].join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::shorten;

    #[test]
    fn a_long_json_line_keeps_its_message() {
        let line = format!(r#"{{"pid":7,"cookie":"{}","level":30,"msg":"paid"}}"#, "c".repeat(3000));
        assert!(shorten(&line, 2000).starts_with(r#"{"level":30,"msg":"paid","pid":7,"cookie":"ccc"#));
        assert_eq!(shorten(&line, 4000), line);
        assert_eq!(shorten("{not json}", 4), "{not...[truncated]");
    }
}
