//! Whether the value after a secret's name is one, or is code, a message, a path or a stand-in.

use super::names::{self, SecretKind, is_in};

/// What stands where a secret is absent, hidden, or only described.
const STAND_INS: &str = "null nil none undefined true false yes no on off nan empty unset set required optional missing \
    invalid expired revoked incorrect wrong redacted filtered hidden masked sensitive omitted unknown default ok \
    string str text bytes bool boolean int number object buffer uint8array any bearer basic enabled disabled password token secret";
/// A value of several words is a message if it has one of these.
const MESSAGE_WORDS: &str = "is are be must should not no cannot can't does has was too least required invalid missing \
    incorrect expired wrong please the your";
const ERROR_WORDS: &str = "error exception denied expired forbidden found invalid timeout unauthorized unavailable";
const ERRNO_STARTS: &str = "EACCES EAI_ ECONN EHOST ENET ENOENT ENOTFOUND EPERM ERR_ ETIMEDOUT";

/// Whether `value` can be a secret of this kind.
pub(super) fn is_secret(kind: SecretKind, value: &str) -> bool {
    if is_stand_in(value) || is_place(value) || is_message(value) {
        return false;
    }
    let is_number = value.bytes().all(|b| b.is_ascii_digit());
    let is_type = value.starts_with(char::is_uppercase) && value.strip_suffix(char::is_numeric).is_some_and(is_words);
    match kind {
        SecretKind::Password => value.chars().count() >= 4,
        SecretKind::Token if is_number => value.len() >= 12,
        SecretKind::Token if value.contains(' ') => value.split(' ').any(is_random),
        SecretKind::Token => value.len() >= 12 || (value.len() >= 6 && !is_words(value) && !is_type),
        SecretKind::Doubtful => {
            value.len() >= 12
                && !is_number
                && !value.contains(['[', '{', ' '])
                && (is_random(value) || is_one_long_word(value))
        }
    }
}

/// Whether a variable's value is worth masking wherever it occurs. Masking `postgres` would protect nothing.
pub(super) fn is_secret_anywhere(kind: SecretKind, value: &str) -> bool {
    let is_ordinary = value.len() < 12 && is_words(value) || value.len() < 8 && value.parse::<u32>().is_ok();
    value.len() >= 6 && !is_ordinary && !value.starts_with("-----") && is_secret(kind, value)
}

/// Whether letters, digits and cases are mixed as in no word or name.
pub(super) fn is_random(value: &str) -> bool {
    let pairs = || value.as_bytes().windows(2);
    let into_digits = pairs().filter(|pair| pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit()).count();
    let out_of_digits = pairs().filter(|pair| pair[0].is_ascii_digit() && pair[1].is_ascii_alphabetic()).count();
    let into_capitals = pairs().filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count();
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    into_digits + out_of_digits >= 2 || (into_digits + out_of_digits == 1 && digits >= 3) || into_capitals > 4
}

/// Whether it reads as source code: a call, an index, or a path through modules.
pub(super) fn is_call(value: &str) -> bool {
    let name_end = value.find(|c: char| !(c.is_ascii_alphanumeric() || "_.?:".contains(c))).unwrap_or(value.len());
    let (name, rest) = value.split_at(name_end);
    let starts_as_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    starts_as_name
        && (!is_random(name) || name.contains('.'))
        && (rest.trim_start_matches('!').starts_with(['(', '[', '<']) || name.contains("::"))
}

/// Words with no digit, as in `created_at`, `auth-service` or `hashedPassword`.
pub(super) fn is_words(value: &str) -> bool {
    value.bytes().all(|b| b.is_ascii_alphabetic() || b"_-.".contains(&b)) && !is_random(value)
}

/// Whether these words name an error: `ECONNREFUSED`, `NotFound` or `invalid_grant`.
pub(super) fn is_error_name(value: &str) -> bool {
    ERRNO_STARTS.split(' ').any(|start| value.starts_with(start))
        || names::words(value).iter().any(|word| is_in(ERROR_WORDS, word))
}

fn is_one_long_word(value: &str) -> bool {
    value.len() >= 16 && value.bytes().all(|b| b.is_ascii_alphanumeric())
}

pub(super) fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| name.starts_with(['{', '(']) || is_words(name);
    let is_bracketed = [('<', '>'), ('[', ']'), ('{', '}'), ('(', ')')]
        .iter()
        .any(|&(open, close)| value.starts_with(open) && (value.ends_with(close) || !is_random(value)));
    is_in(STAND_INS, value.trim_end_matches('.'))
        || is_bracketed
        || value.contains(super::MASKED)
        || value.chars().all(|c| matches!(c, '*' | 'x' | 'X' | '.' | '•' | '…' | '?' | '-'))
        || value.strip_prefix(['$', '%']).is_some_and(is_variable)
}

/// A path, an address or a version. A password within a URL is found by its shape.
fn is_place(value: &str) -> bool {
    let is_path = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.get(1..3) == Some(r":\")
        || (value.matches('/').count() > 1 && !value.contains(char::is_uppercase));
    let is_version =
        value.split(['.', '-']).take(3).filter(|part| part.parse::<u16>().is_ok()).count() == 3 && value.contains('.');
    let is_host = value
        .rsplit_once(':')
        .is_some_and(|(host, port)| port.parse::<u16>().is_ok() && (host == "localhost" || host.contains('.')));
    // Base64 can begin with a slash.
    (is_path && !value.split('/').any(|name| name.len() >= 8 && is_random(name)))
        || is_host
        || is_version
        || value.contains("://")
}

fn is_message(value: &str) -> bool {
    value.contains(' ') && value.split(' ').any(|word| is_in(MESSAGE_WORDS, word))
}
