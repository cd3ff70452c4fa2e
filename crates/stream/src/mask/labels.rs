//! Secrets that show by the name before them: `DB_PASS=X`, `"api_key": "X"`, `API Key: X` or `--password X`.

use super::names::{self, SecretKind};
use super::values;
use crate::features::Keywords;
use std::ops::Range;
use std::sync::LazyLock;

/// Every secret's name has one of these in it.
static HINTS: LazyLock<Keywords> = LazyLock::new(|| {
    Keywords::new(&[&["pass", "pwd", "_pw", "secret", "token", "key", "credential", "auth", "_pat", "sig", "salt"]])
});
/// No name is longer. The limit keeps a line that is one long word cheap.
const LONGEST_NAME: usize = 64;

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Joint {
    /// `name=value`, `--name value` or `<name>value`, which is how programs write.
    Tight,
    /// `name: value` or `name = value`, which may be prose or code too.
    Loose,
    /// Only the gap or the bar between two columns.
    Column,
    /// `('name', 'value')`, which may be two names too.
    Pair,
}

/// Where the secrets in one line are.
pub(super) fn find(line: &str) -> Vec<Range<usize>> {
    let lower = line.to_ascii_lowercase();
    let mut secrets = Vec::new();
    let mut done = 0;
    while let Some(hint) = HINTS.find(lower.as_bytes(), done) {
        let is_name = |b: &u8| b.is_ascii_alphanumeric() || b"_-.".contains(b);
        let start = hint.start
            - line.as_bytes()[..hint.start].iter().rev().take(LONGEST_NAME).take_while(|b| is_name(b)).count();
        done = hint.end + line.as_bytes()[hint.end..].iter().take_while(|b| is_name(b)).count();
        if let Some(secret) = value_of(line, start..done) {
            done = secret.end;
            secrets.push(secret);
        }
    }
    secrets
}

/// The secret that follows this name, if there is one.
fn value_of(line: &str, name: Range<usize>) -> Option<Range<usize>> {
    let (before, after) = (&line[..name.start], &line[name.end..]);
    let name = &line[name];
    let (joint, rest) = joint(before, name, after)?;
    let is_in_query = before.ends_with(['?', '&']);
    let kind = match name {
        "key" | "sig" if is_in_query => SecretKind::Doubtful,
        "pass" | "pw" if is_in_query => SecretKind::Password,
        // A label may have two words.
        _ if name.bytes().all(|b| b.is_ascii_alphabetic()) => names::kind_of(&[last_word(before), name].concat())?,
        _ => names::kind_of(name)?,
    };
    let is_variable = name.bytes().all(|b| !b.is_ascii_lowercase());
    if let Some(quoted) = quoted(rest) {
        let start = line.len() - rest.len() + quoted.start;
        let value = &rest[quoted];
        let is_name = joint == Joint::Pair && !is_variable && values::is_words(value);
        return (!is_name && !value.starts_with("--") && values::is_secret(kind, value))
            .then_some(start..start + value.len());
    }
    let phrase = if kind == SecretKind::Password { phrase(before, name, after, rest) } else { None };
    let value = phrase.unwrap_or_else(|| bare(rest, is_in_query));
    let following = &rest[value.len()..];
    let is_plain = match joint {
        Joint::Pair => true,
        Joint::Column => !is_variable || !values::is_random(value),
        Joint::Tight if is_variable || name.starts_with('-') || is_in_query => false,
        _ if values::is_call(value) => true,
        // One link in a chain of errors, as in `token: oauth2: cannot fetch`.
        Joint::Loose if following.starts_with(": ") && !values::is_random(value) => true,
        _ if !values::is_words(value) => false,
        // The cause at the end of a sentence, as in `failed to get token: invalid_grant`.
        Joint::Loose if !is_variable && !before.trim().is_empty() && values::is_error_name(value) => true,
        // An argument, as in `connect(password=pw)`.
        Joint::Tight => following.starts_with([',', ')']) && (before.contains('(') || before.trim().is_empty()),
        Joint::Loose => {
            // A setting's name is in capitals, or its value ends the line after a colon, as in YAML.
            let is_setting = is_variable
                || (after.starts_with(':') && (following.trim_end().is_empty() || following.starts_with(" #")));
            starts_message(following) || is_reference(value, is_setting)
        }
    };
    let start = line.len() - rest.len();
    (!is_plain && values::is_secret(kind, value)).then_some(start..start + value.len())
}

/// A value of several words: in the quotes that `set -x` puts round a whole setting, or after a name in YAML.
fn phrase<'a>(before: &str, name: &str, after: &str, rest: &'a str) -> Option<&'a str> {
    if before.ends_with(" '") && after.starts_with('=') {
        return rest.split_once('\'').map(|(value, _)| value);
    }
    let is_yaml = before.ends_with("  ") && name.contains('_') && after.starts_with(": ");
    let rest = rest.trim_end();
    (is_yaml && rest.contains(' ') && rest.chars().all(|c| c.is_alphanumeric() || c == ' ')).then_some(rest)
}

/// Whether the word before `following` is only the first of a message or a statement.
fn starts_message(following: &str) -> bool {
    let next_word = following.strip_prefix(' ').and_then(|rest| rest.split(' ').next()).unwrap_or_default();
    let is_field = next_word.starts_with(char::is_alphabetic) && next_word.contains([':', '=']);
    following.starts_with([';', ':']) || (next_word.contains(|c: char| c.is_alphabetic() || c == ':') && !is_field)
}

/// Whether these words are the name of something in code, as `self.token` and `hashedPassword` are.
fn is_reference(value: &str, is_setting: bool) -> bool {
    let names_a_secret = names::kind_of(value).is_some() && value.contains(char::is_uppercase);
    value.contains('.') || names_a_secret || (value.contains('_') && !is_setting)
}

/// What joins `name` to a value, and the line from that value on.
fn joint<'a>(before: &str, name: &str, after: &'a str) -> Option<(Joint, &'a str)> {
    if before.ends_with('<') {
        return Some((Joint::Tight, after.strip_prefix('>')?));
    }
    let unquoted = after.trim_start_matches(['\\', '"', '\'', ']']);
    let gap = unquoted.trim_start_matches([' ', '\t']);
    let next = gap.trim_start_matches([',', ' ']);
    // `{"name":"DB_PASSWORD","value":"X"}` or `key="ApiKey" value="X"`.
    if let Some(rest) = ["\"value\":", "\"Value\":", "value="].iter().find_map(|field| next.strip_prefix(field)) {
        return Some((Joint::Loose, rest.trim_start()));
    }
    if gap.starts_with(',') && after.starts_with(['"', '\'']) {
        // A list of arguments, or a pair.
        let is_pair = before.trim_end_matches(['"', '\'', 'b']).ends_with('(');
        if is_pair {
            return Some((Joint::Pair, next));
        }
        return name.starts_with("--").then_some((Joint::Tight, next));
    }
    if gap.starts_with("==") || gap.starts_with("::") {
        return None;
    }
    if let Some(rest) = ["=>", ":=", "=", ":"].iter().find_map(|sign| gap.strip_prefix(sign)) {
        let is_tight = unquoted.starts_with('=') && !rest.starts_with([' ', '\t']);
        // In `token= user=amber` the value is empty.
        let is_empty =
            unquoted.starts_with("= ") && rest.trim_start().split(' ').next().is_some_and(|word| word.contains('='));
        return (!is_empty).then_some((if is_tight { Joint::Tight } else { Joint::Loose }, rest.trim_start()));
    }
    if name.starts_with("--") && after.starts_with(' ') && !gap.starts_with('-') {
        // A flag is also named in messages: "use --password instead".
        let is_mention = before.ends_with(['`', '\'']) || is_prose(before);
        return Some((if is_mention { Joint::Loose } else { Joint::Tight }, gap));
    }
    let cell = gap.trim_start_matches(['|', '│']).trim_start();
    (after.len() > cell.len() + 1 && after.starts_with([' ', '\t'])).then_some((Joint::Column, cell))
}

fn is_prose(before: &str) -> bool {
    names::is_in("use using the a with pass via option flag or and", last_word(before).trim_end())
}

/// The word that `before` ends with and the one space after it, or nothing.
fn last_word(before: &str) -> &str {
    match before.strip_suffix(' ') {
        Some(rest) if rest.ends_with(|c: char| c.is_ascii_alphabetic()) => {
            &before[rest.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len()..]
        }
        _ => "",
    }
}

/// What is within the quotes that `text` starts with, which may be those of bytes or of a list's first item.
/// In JSON within JSON, and under `set -x`, they are escaped.
pub(super) fn quoted(text: &str) -> Option<Range<usize>> {
    let string = text.strip_prefix(['b', '[']).unwrap_or(text);
    let quote = ["\\\"", "\"", r"'\''", "'"].into_iter().find(|quote| string.starts_with(quote))?;
    let inner = &string[quote.len()..];
    let end = inner.match_indices(quote).map(|(at, _)| at).find(|&at| !inner[..at].ends_with('\\'));
    let start = text.len() - inner.len();
    Some(start..start + end.unwrap_or(inner.len()))
}

/// The value that `text` starts with. It ends at a space or a quote, or where another pair begins.
fn bare(text: &str, is_in_query: bool) -> &str {
    let word = text.split([' ', '\t', '"', '\'', '`']).next().unwrap_or(text);
    // Python prints a request's headers as one string.
    let word = word.split_once(r"\r\n").map_or(word, |(value, _)| value);
    let word = word.split_once("</").map_or(word.trim_end_matches('<'), |(value, _)| value);
    let starts_pair = |rest: &str| {
        let name_length = rest.bytes().take_while(|b| b.is_ascii_alphanumeric() || b"_-".contains(b)).count();
        name_length > 0
            && rest[name_length..].starts_with(['=', ':'])
            && !rest[name_length..].trim_matches('=').is_empty()
    };
    let mut ends = word.match_indices(['&', ';', ',']);
    let end = ends.find(|&(at, sign)| (is_in_query && sign == "&") || starts_pair(&word[at + 1..]));
    let value = word[..end.map_or(word.len(), |(at, _)| at)].trim_end_matches([',', ';', '\\']);
    // In `get(key=key).delete()` the argument ends at the bracket.
    let value = value.split_once(").").filter(|(argument, _)| values::is_words(argument)).map_or(value, |it| it.0);
    if value.contains(['(', '[', '{']) { value } else { value.trim_end_matches([')', ']', '}', ',', ':']) }
}
