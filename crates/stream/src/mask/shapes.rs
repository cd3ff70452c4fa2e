//! Secrets that show by their shape or by what stands before them. No rule goes by randomness alone,
//! so commit hashes and ids are left as they are.

use leakguard::{Kind, Redactor};
use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use std::ops::Range;
use std::sync::LazyLock;

/// The best-known providers' tokens.
static PROVIDERS: LazyLock<Redactor> = LazyLock::new(|| {
    Redactor::only(&[
        Kind::AwsAccessKey,
        Kind::GitHubToken,
        Kind::SlackToken,
        Kind::StripeKey,
        Kind::GoogleApiKey,
        Kind::OpenAiKey,
        Kind::AzureConnectionString,
        Kind::TelegramToken,
        Kind::DiscordToken,
    ])
});

/// What a match must also be to count.
#[derive(Clone, Copy)]
enum Test {
    Any,
    /// Unlike a word or a name in source code.
    Opaque,
    /// In both cases and with a digit, as base64 is and a hash is not.
    Mixed,
}

/// What that library lacks. The secret is the one group that takes part in the match.
const PATTERNS: [(&str, Test); 12] = [
    // A JWT, even one that was cut.
    (r"\b(eyJ[\w-]{8,}(?:\.[\w-]+){1,4}|eyJ[\w-]{16,}\b)", Test::Any),
    (
        r"\b((?:gl(?:pat|rt|dt|ptt|cbt)-|npm_|pypi-AgE|hf_|SG\.|do[opr]_v1_|shp(?:at|ss|ca|pa)_|whsec_|xapp-|ya29\.|GOCSPX-|hv[sbr]\.|dckr_pat_|gsk_|xai-|sk-ant-|sk-or-|sbp_|lin_api_|ntn_|glsa_|sntry[su]_|AGE-SECRET-KEY-)[\w.-]{19,}\w)",
        Test::Opaque,
    ),
    (
        r"\b((?:gh[pousr]_|github_pat_|[sr]k[-_]|xox.-|AKIA|ASIA|AIza|glpat-|npm_|hf_)[\w-]{4,})\.\.\.\[truncated\]",
        Test::Opaque,
    ),
    (r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})", Test::Any),
    // A password in a URL. It may itself hold an `@`.
    (
        r#"\w://[^\s/:@"']*:([^\s/"']+)@[\w\[]|\w://[^\s/:@"']*:([^\s/"'@]*[^\s/"'@\d][^\s/"'@]*)\.\.\.\[truncated\]"#,
        Test::Any,
    ),
    (r"\w://([\w-]{20,})@\w", Test::Opaque),
    (
        r#"(?i)authorization\\?["']?\s?[:=]>?\s?\[?\\?["']?(?:basic|bearer|token|digest|apikey)\s+([\w+/=.~-]{8,})"#,
        Test::Any,
    ),
    (r"(?i)\bbearer\s([\w+/=.~-]{16,})", Test::Opaque),
    (r#"(?i)\bcookie["']?:\s?\[?["']?([\w.-]+=[^\n"']{8,})"#, Test::Any),
    (r#"(?i)(?:password|passwd|passphrase|secret)\\?["']:\s?\\?["']([^\n"'\\*]{4,})\\?["']"#, Test::Any),
    (
        r#"(?i)(?:password|passwd|pwd|passphrase|secret|token|authorization|signature|(?:api|secret|access|private|master|license)[_-]?key)\\?["']?\s?[:=]>?\s?\\?["']?([\w+=~!@#%^-][\w+/=.~!@#$%^*-]{6,})(?:$|[^\w(])"#,
        Test::Opaque,
    ),
    // A line of a key file, which a digest or a page may show without the lines that frame it.
    (r"(?m)(?:^|[\s|])([A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?)$", Test::Mixed),
];

/// A private key from its first line on: the rest of that line, and the base64 lines after it.
const PRIVATE_KEY: &str =
    r"(?m)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----((?:[^\n-]|-[^\n-])*(?:\n(?:.*[\s|])?[A-Za-z0-9+/=]+$)*)";

static REGEXES: LazyLock<Vec<(Regex, Test)>> = LazyLock::new(|| {
    let build = |(pattern, test): (&str, Test)| {
        let syntax = syntax::Config::new().unicode(false).utf8(false);
        let config = Regex::config().utf8_empty(false).onepass(false).dfa(false);
        Some((Regex::builder().syntax(syntax).configure(config).build(pattern).ok()?, test))
    };
    PATTERNS.into_iter().chain([(PRIVATE_KEY, Test::Any)]).filter_map(build).collect()
});

/// Where the secrets are, in any order.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<_> = PROVIDERS.find(text).into_iter().map(|found| found.start..found.end).collect();
    // A name such as `sk-learn-pipeline` has a token's prefix and no more.
    found.retain(|range| text[range.clone()].bytes().any(|b| b.is_ascii_digit() || b.is_ascii_uppercase()));
    for (regex, test) in REGEXES.iter() {
        let secrets = regex.captures_iter(text).filter_map(|groups| groups.iter().skip(1).flatten().next());
        found.extend(
            secrets
                .map(|span| span.range())
                .filter(|range| text.get(range.clone()).is_some_and(|secret| test.passes(secret))),
        );
    }
    found
}

impl Test {
    fn passes(self, secret: &str) -> bool {
        let has = |class: fn(&u8) -> bool| secret.as_bytes().iter().any(class);
        let changes_of_case =
            secret.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        match self {
            Test::Any => !secret.is_empty(),
            Test::Opaque => has(u8::is_ascii_alphabetic) && (has(u8::is_ascii_digit) || changes_of_case.count() > 4),
            Test::Mixed => {
                has(u8::is_ascii_uppercase)
                    && has(u8::is_ascii_lowercase)
                    && (has(u8::is_ascii_digit) || has(|b| *b == b'+'))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_pattern_compiles() {
        assert_eq!(super::REGEXES.len(), super::PATTERNS.len() + 1);
    }
}
