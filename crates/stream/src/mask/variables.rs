//! Which environment variables hold secrets.

const SECRET_WORDS: [&str; 12] = [
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "PASS",
    "KEY",
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "PAT",
    "AUTH",
];
/// A name that ends in one of these says where a secret is or what it is called.
const ABOUT_A_SECRET: [&str; 13] =
    ["FILE", "PATH", "DIR", "URL", "URI", "ID", "NAME", "SOCK", "TYPE", "MODE", "HOST", "USER", "PROVIDER"];

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let mut words = name.rsplit(['_', '-', '.']).peekable();
    let is_secret = |word: &str| {
        SECRET_WORDS.contains(&word)
            || word.ends_with("PASSWORD")
            || word.ends_with("TOKEN")
            || (word == "PWD" && name.starts_with(['M', 'D']))
    };
    !words.peek().is_some_and(|last| ABOUT_A_SECRET.contains(last)) && words.any(is_secret)
}

/// Masking `postgres`, `true` or `3600` wherever they occur would hide ordinary words and protect nothing.
pub(super) fn is_secret_value(value: &str) -> bool {
    let is_word = value.len() < 12 && value.bytes().skip(1).all(|b| b.is_ascii_lowercase());
    let is_number = value.len() < 8 && value.bytes().all(|b| b.is_ascii_digit());
    let is_path = value.starts_with("~/") || (value.starts_with('/') && !value.bytes().any(|b| b.is_ascii_uppercase()));
    value.len() >= 6 && !is_word && !is_number && !is_path && !value.starts_with("-----")
}
