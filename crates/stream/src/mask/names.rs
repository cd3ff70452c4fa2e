//! Which names say that their value is a secret: those of variables, fields, headers and flags.

/// What kind of secret a name suggests, which decides what its value must look like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SecretKind {
    /// A person may have chosen it, so any word will do.
    Password,
    /// A program made it, so it is no short word or number.
    Token,
    /// Most things of this name are no secrets, so it must look random.
    Doubtful,
}

const PASSWORDS: [&str; 4] = ["password", "passwd", "passphrase", "secret"];
/// Before `key`, these make it a secret.
const SECRET_KEYS: &str = "api secret access private master license licence signing encryption auth app account client \
    session service deploy subscription admin shared consumer application write ingest";
/// Before `key` or `token`, these make it a part of a database, a cache, a parser or a page.
const PLAIN_KEYS: &str = "sort primary foreign partition cache hash range routing idempotency public pub object group index \
    unique lock row shard order lookup map dedupe message storage s3 host publishable site \
    unexpected next page continuation cancellation last current";
/// These may follow the word that counts: `SECRET_KEY_BASE`, `DB_PASSWORD_PROD`.
const SUFFIXES: &str = "base value string hex b64 base64 raw data fallbacks old new confirmation confirm \
    prod production staging dev test live primary secondary";

/// What `name` holds, if that may be a secret. It is in any style: `DB_PASS`, `x-api-key`, `authToken`, `API Key`.
pub(super) fn kind_of(name: &str) -> Option<SecretKind> {
    let mut words = words(name);
    while words.len() > 1 && words.last().is_some_and(|last| is_in(SUFFIXES, last) || last.parse::<u32>().is_ok()) {
        words.pop();
    }
    let last = words.pop()?;
    let qualifier = words.pop().unwrap_or_default();
    match last.as_str() {
        _ if PASSWORDS.iter().any(|word| last.ends_with(word)) => Some(SecretKind::Password),
        // `PASS` alone is a test's result, and `PWD` the working directory.
        "pass" | "pw" | "pwd" if !qualifier.is_empty() && !name.contains(' ') => Some(SecretKind::Password),
        "pwd" if name != "PWD" => Some(SecretKind::Password),
        "pass" if name.ends_with("pass") => Some(SecretKind::Token),
        "key" | "token" if is_in(PLAIN_KEYS, &qualifier) => None,
        "key" if is_in(SECRET_KEYS, &qualifier) => Some(SecretKind::Token),
        "key" if !qualifier.is_empty() && !name.contains(' ') => Some(SecretKind::Doubtful),
        "credential" | "credentials" | "pat" | "auth" | "signature" | "salt" => Some(SecretKind::Doubtful),
        _ if last.ends_with("token") || last.strip_suffix("key").is_some_and(|start| is_in(SECRET_KEYS, start)) => {
            Some(SecretKind::Token)
        }
        _ => None,
    }
}

/// Whether `word` is one of the words in `list`.
pub(super) fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

/// The words of a name, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut previous = ' ';
    for c in name.chars() {
        if !c.is_ascii_alphanumeric() || (c.is_ascii_uppercase() && previous.is_ascii_lowercase()) {
            words.push(String::new());
        }
        if c.is_ascii_alphanumeric()
            && let Some(word) = words.last_mut()
        {
            word.push(c.to_ascii_lowercase());
        }
        previous = c;
    }
    words.retain(|word| !word.is_empty());
    words
}
