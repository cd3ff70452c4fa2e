//! Secrets that show by their own shape, or by the shape of the URL, header or command around them.

use super::values::{is_random, is_words};
use crate::features::after_prefix;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use regex_automata::{Input, MatchKind, PatternSet};
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

/// What a match must also be to count.
#[derive(Clone, Copy)]
enum Condition {
    Any,
    /// Unlike a name such as `sk-learn-pipeline`, or a word such as `undefined`.
    NoWords,
    /// No variable or mask stands in its place.
    Filled,
    /// It could as well be the next word of a sentence, so it must look random.
    Random,
}

/// The secret is the one group that takes part in the match.
const PATTERNS: [(&str, Condition); 23] = [
    // A JWT, or its first part.
    (r"\b(eyJ[\w-]{8,}(?:\.[\w-]+){1,4}|eyJ[\w-]{16,})", Condition::Any),
    // The tokens of well-known providers.
    (
        r"(?x) \b ( (?: gh[pousr]_ | github_pat_ | gl(?:pat|rt|dt|ptt|cbt)- | npm_ | pypi-AgE | hf_ | xox[a-z]- | xapp-
        | [sr]k_(?:live|test)_ | whsec_ | sk- | gsk_ | xai- | AIza | ya29\. | GOCSPX- | SG\. | do[opr]_v1_
        | shp(?:at|ss|ca|pa)_ | hv[sbr]\. | dckr_pat_ | sbp_ | lin_api_ | ntn_ | glsa_ | sntry[su]_ | AGE-SECRET-KEY-
        ) [\w.-]{15,}\w )",
        Condition::NoWords,
    ),
    (r"\b((?:AKIA|ASIA)[A-Z0-9]{16})", Condition::Any),
    // Telegram's and Discord's.
    (r"\b(?:bot)?(\d{8,10}:AA[\w-]{33})|\b([MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38})", Condition::NoWords),
    (r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})", Condition::Any),
    // A password in a URL. It may hold a slash, as base64 does, unless a port, a drive or a host comes before that.
    (r#"://[^\s/:@"'\[]*:(\d*[^\d\s/"'][^\s/"'.:]*/[^\s"'?]*[^\s/"'?])@[\w\[]"#, Condition::Filled),
    // It may also hold an `@`.
    (r#"://[^\s/:@"']*:([^\s/"']+)@[\w\[]"#, Condition::Filled),
    (r"://([\w-]{20,})@\w", Condition::NoWords),
    // Go's MySQL driver and Oracle's clients have no scheme.
    (r#"\w:([^\s:"']+)@(?:tcp|unix)\(|\bthin:\w+/(\S+)@"#, Condition::Filled),
    (
        r#"(?i)authorization\\?["']?\s*[:=]>?\s*\[?\\?["']?(?:basic|bearer|token|digest|apikey)\s+([\w+/=.~|:-]{6,})"#,
        Condition::Filled,
    ),
    (r#"(?i)authorization\\?["']?\s*[:=]>?\s*\[?\\?["']?([\w+/=.~-]{16,})"#, Condition::NoWords),
    (r"(?i)\bbearer\s([\w+/=.~-]{16,})", Condition::NoWords),
    (r#"(?i)(?:\b|\\n)cookie["']?:\s?\[?["']?([\w.-]+=[^"']{8,})"#, Condition::Any),
    // Commands that take a password after a letter.
    (r#"\b(?:mysql\w*|mariadb)\s(?:\S+\s){0,8}?-p["']?([^\s"']{4,})"#, Condition::Filled),
    (
        r#"\b(?:(?:sshpass|login)\s(?:\S+\s){0,4}?-p|redis-cli\s(?:\S+\s){0,4}?-a)\s["']?([^\s"']{4,})"#,
        Condition::Filled,
    ),
    (r#"\bcurl\s(?:\S+\s)*?(?:-[a-zA-Z]*u|--user|--proxy-user)\s["']?[^\s:]*:([^\s"']+)"#, Condition::Filled),
    (r#"\bcurl\s(?:\S+\s)*?(?:-[a-zA-Z]*b|--cookie)\s(?:["']([\w.-]+=[^"']{8,})|([\w.-]+=\S{8,}))"#, Condition::Filled),
    (r#"(?:^|\s)https?\s(?:\S+\s){0,8}?(?:-a|--auth)\s["']?(?:[^\s:]*:)?([^\s"']+)"#, Condition::Filled),
    (
        r#"(?i)\bconfig(?:ure)?\s(?:(?:set|--\w+)\s){0,2}\S*(?:password|secret|token|_key)\s["']?([^\s"']{8,})"#,
        Condition::Random,
    ),
    // SQL, also as `set -x` quotes it.
    (r"(?i)\b(?:identified by|(?:with|encrypted|login) password) '(?:\\'')?([^']+)", Condition::Filled),
    // Python's HTTP clients.
    (r#"\bauth["']?(?:=|:\s)\(["'][^"']*["'],\s?["']([^"']+)"#, Condition::Filled),
    // `.netrc`, Redis's settings, and the flags of OpenSSL and keytool.
    (
        r#"(?:\blogin\s\S+\spassword\s|\b(?:requirepass|masterauth)\s|-pass(?:in|out)?\spass:|-\w*(?:store|key)pass\s)"?([^\s"']{4,})"#,
        Condition::Filled,
    ),
    // A private key within one line, as JSON has it.
    (r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:[^-]|-[^-])+)", Condition::Any),
];

/// All the patterns at once. It rules out most lines, and says which patterns to try on the rest.
static SHAPES: LazyLock<Option<Regex>> =
    LazyLock::new(|| compile(&PATTERNS.map(|(pattern, _)| pattern), MatchKind::All));
/// Each is searched for by itself, since one's match may span another's secret, as `curl … -u X` spans its headers.
static EACH_SHAPE: [OnceLock<Option<Regex>>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];

fn compile(patterns: &[&str], kind: MatchKind) -> Option<Regex> {
    let syntax = syntax::Config::new().unicode(false).utf8(false);
    let config = Regex::config().match_kind(kind).utf8_empty(false).onepass(false).dfa(false).auto_prefilter(false);
    Regex::builder().syntax(syntax).configure(config).build_many(patterns).ok()
}

/// Where the secrets in one line are.
pub(super) fn find(line: &str) -> Vec<Range<usize>> {
    let Some(shapes) = SHAPES.as_ref().filter(|shapes| shapes.is_match(line)) else { return Vec::new() };
    let mut matching = PatternSet::new(PATTERNS.len());
    shapes.which_overlapping_matches(&Input::new(line), &mut matching);
    let mut secrets = Vec::new();
    for index in matching.iter().map(|pattern| pattern.as_usize()) {
        let (pattern, condition) = PATTERNS[index];
        let Some(shape) = EACH_SHAPE[index].get_or_init(|| compile(&[pattern], MatchKind::LeftmostFirst)) else {
            continue;
        };
        let found =
            shape.captures_iter(line).filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.range()));
        secrets.extend(found.filter(|secret| line.get(secret.clone()).is_some_and(|text| condition.passes(text))));
    }
    secrets
}

/// What follows the user in a URL that `line` ends in the midst of, unless that is a port.
pub(super) fn open_password(line: &str) -> Option<Range<usize>> {
    let (_, password) =
        line.rsplit_once("://")?.1.split_once(':').filter(|(user, _)| !user.contains([' ', '/', '@', '[']))?;
    let before_slash = password.split('/').next().unwrap_or(password);
    let is_password = !password.contains([' ', '@']) && before_slash.contains(|c: char| c.is_ascii_alphabetic());
    is_password.then_some(line.len() - password.len()..line.len())
}

pub(super) fn opens_key(line: &str) -> bool {
    without_closing_quote(line).ends_with("PRIVATE KEY-----") && line.contains("-----BEGIN ")
}

/// A line of a key file, which may be shown without the lines that frame it.
pub(super) fn full_key_line(line: &str) -> Option<Range<usize>> {
    let (word, range) = base64_at_end(line)?;
    let has_both_cases = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    // A diff's plus is a character of base64 too.
    let is_full = matches!(word.len(), 64 | 70 | 76) || (word.starts_with('+') && matches!(word.len(), 65 | 71 | 77));
    (is_full && has_both_cases && (is_random(word) || word.contains("AAAA"))).then_some(range)
}

/// What may become a line of a key file, if more is added to it.
pub(super) fn open_key_line(line: &str) -> Option<Range<usize>> {
    let (word, range) = base64_at_end(line)?;
    (!line[..range.start].contains(' ') && word.len() >= 8 && word.contains(char::is_uppercase) && is_random(word))
        .then_some(range)
}

/// The short line that ends a key. Unless it is known to be `in_key`, it must look like nothing else.
pub(super) fn last_key_line(line: &str, in_key: bool) -> Option<Range<usize>> {
    let (word, range) = base64_at_end(line)?;
    let is_padded = word.ends_with('=');
    let is_word = word.trim_start_matches('+').bytes().skip(1).all(|b| b.is_ascii_lowercase());
    let before = &line[..range.start];
    let is_alone = || !after_prefix(before).contains(char::is_alphabetic) || before.ends_with("] ");
    let is_key = if in_key {
        let is_even = word.len() % 2 == 0 || word.starts_with('+');
        (is_padded || (is_even && !is_word)) && (is_alone() || !before.ends_with(' '))
    } else {
        let is_like_key = word.len() % 4 == 0 && word.contains(char::is_uppercase) && (is_padded || is_random(word));
        is_like_key && is_alone()
    };
    is_key.then_some(range)
}

/// It may follow the marks of a diff or a search, or be a string in source code.
fn base64_at_end(line: &str) -> Option<(&str, Range<usize>)> {
    let line = without_closing_quote(line);
    let before =
        line.trim_end_matches('=').trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/');
    let stands_apart = before.is_empty() || before.ends_with([' ', '\t', '|', ':', '-', '"', '\'']);
    (stands_apart && line.len() >= before.len() + 4).then(|| (&line[before.len()..], before.len()..line.len()))
}

/// The line less the `\n" +` with which source code goes on to a text's next line.
fn without_closing_quote(line: &str) -> &str {
    let open = line.trim_end_matches([' ', '+', ',', ';']).strip_suffix(['"', '\'']);
    open.and_then(|text| text.strip_suffix("\\n")).unwrap_or(line.trim_end())
}

impl Condition {
    fn passes(self, secret: &str) -> bool {
        match self {
            Condition::Any => true,
            Condition::NoWords => !is_words(secret) && (is_random(secret) || !secret.contains(['-', '.'])),
            Condition::Filled => !super::values::is_stand_in(secret),
            Condition::Random => is_random(secret),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_patterns_compile() {
        assert!(super::SHAPES.is_some());
    }
}
