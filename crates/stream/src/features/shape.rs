//! What a line's layout and marks say, whatever its language.

/// A test runner's mark for a test that passed, began or was not meant to pass.
pub(super) fn is_passing(text: &str) -> bool {
    ["✓", "✔", "√", "ok ", "PASS ", "--- PASS", "=== RUN", "# Subtest", "XFAIL ", "XPASS ", "SKIPPED ", "PASSED "]
        .iter()
        .any(|mark| text.starts_with(mark))
        || [".. ok", "  OK", ".. OK"].iter().any(|mark| text.ends_with(mark))
        // pytest-xdist names each test as it begins, with parameters that may hold any words.
        || (text.split('[').next().is_some_and(|name| name.contains(".py::") && !name.contains(' ')) && text.ends_with(']') && !text.ends_with("%]"))
        // pytest -v, with its progress on either side.
        || (text.starts_with('[') && text.contains("%] PASSED "))
        || (text.ends_with("%]") && text.contains(" PASSED "))
}

/// Regexes for what a line has if [`is_failing`] holds. See [`super::Cue`].
pub(super) const PATTERNS: [&str; 3] = [r"\se   ", r"\s(?u:[×⨯●]) ", r#"[\s:="\[]5[0-2]\d[\n ,}"\]]"#];

/// A failure with no word for it: a mark in the margin, or a server error's status.
pub(super) fn is_failing(body: &str) -> bool {
    let bytes = body.as_bytes();
    let text = body.trim_start();
    body.starts_with("E   ")
        || ["× ", "⨯ "].iter().any(|mark| text.starts_with(mark))
        // A bullet alone also heads lists and a service's status. Before a test's path it marks a failure.
        || (text.starts_with("● ") && text.contains(" › "))
        || memchr::memchr_iter(b'5', bytes).any(|at| {
            let is_number = matches!(
                bytes[at..],
                [_, b'0'..=b'2', b'0'..=b'9'] | [_, b'0'..=b'2', b'0'..=b'9', b' ' | b',' | b'}' | b'"' | b']', ..]
            );
            is_number && (precedes_status(&body[..at]) || leads_request(&body[..at], &body[at + 3..]))
        })
}

const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];

/// Whether the number between these stands before its request: `[500] GET /`, or `| 500 | 2ms | ::1 | GET "/"`.
fn leads_request(before: &str, after: &str) -> bool {
    let is_first_cell = before.ends_with("| ") && before.matches('|').count() == 1;
    let request = if is_first_cell { after.rsplit('|').next().unwrap_or(after) } else { after };
    let first_word = request.trim_start_matches([']', ':', ' ']).split(' ').next().unwrap_or_default();
    (before.is_empty() || before.ends_with([' ', '['])) && METHODS.contains(&first_word) && request.contains('/')
}

fn precedes_status(before: &str) -> bool {
    let key = before.trim_end_matches([' ', '=', ':', '"']);
    if key.len() == before.len() {
        return false;
    }
    let mut words = key.rsplit(' ').filter(|word| !matches!(*word, "" | "-" | "->"));
    let last = words.next().unwrap_or_default();
    let is_method = |word: &str| METHODS.iter().any(|method| word.ends_with(method));
    ["status", "Status", "status_code", "statusCode"].iter().any(|name| key.ends_with(name))
        || last.starts_with("HTTP")
        || (last.contains('/') && before.ends_with(' ') && words.next().map_or(last.starts_with('/'), is_method))
}

/// After one of these, a number is a port.
const DOMAINS: [&str; 12] =
    [".com", ".net", ".org", ".edu", ".io", ".local", ".internal", ".cn", ".hk", ".jp", ".uk", ".de"];

/// `name.ext:12`, `name.ext(12`, `name.ext:[12` or `line 12`.
pub(super) fn has_location(text: &str) -> bool {
    let bytes = text.as_bytes();
    (2..bytes.len()).any(|digit| {
        if !bytes[digit].is_ascii_digit() {
            return false;
        }
        match &bytes[..digit] {
            [name @ .., b':', b'['] | [name @ .., b' ', b'('] | [name @ .., b':' | b'('] => {
                let extension = name.iter().rev().take(7).take_while(|b| b.is_ascii_alphabetic()).count();
                let is_in_url = || name.rsplit(|&b| b == b'/').nth(1).is_some_and(<[u8]>::is_empty);
                let is_host = || is_in_url() || DOMAINS.iter().any(|domain| name.ends_with(domain.as_bytes()));
                extension > 0 && name[..name.len() - extension].ends_with(b".") && !is_host()
            }
            before => before.ends_with(b" line ") || before.ends_with(b" lines "),
        }
    })
}

/// Indented, perhaps after a tag such as `[info]`.
pub(super) fn is_indented(body: &str) -> bool {
    let tagged = body.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let rest = tagged.map_or(body, |(_, rest)| rest.strip_prefix(' ').unwrap_or(rest));
    rest.starts_with([' ', '\t'])
}

/// A leading `+` or `-`, perhaps after a line number.
pub(super) fn diff_side(text: &str) -> Option<u8> {
    match text.trim_start_matches(|c: char| c.is_ascii_digit()).as_bytes() {
        [side @ (b'+' | b'-'), next, ..] if next != side && !next.is_ascii_digit() => Some(*side),
        _ => None,
    }
}

/// Carets under source text, a diff's or a numbered report's heading, or a linter's `12:5` under a file's name.
pub(super) fn is_pointer(text: &str) -> bool {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let column = after_number.strip_prefix(':').map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    text.trim_start_matches(['|', ' ', '~', '-']).starts_with('^')
        || ["@@ ", "+++ ", "--> ", "___", "● "].iter().any(|mark| text.starts_with(mark))
        || (after_number.len() < text.len()
            && (after_number.starts_with(") ") || column.is_some_and(|rest| rest.starts_with("  "))))
}

/// A hash of the first word's letters and the number of words.
pub(super) fn outline(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let words = bytes.iter().zip(bytes.iter().skip(1)).map(|(&a, &b)| u32::from((a == b' ') & (b != b' '))).sum();
    let first = text.bytes().skip_while(|b| !b.is_ascii_alphabetic()).take_while(u8::is_ascii_alphabetic);
    first.fold(words, |hash: u32, b| hash.wrapping_mul(131).wrapping_add(b.into()))
}

/// A line that is only drawn to separate things.
pub(super) fn is_rule(text: &str) -> bool {
    text.chars().all(|c| c == ' ' || is_stroke(c)) && text.chars().count() >= 4
}

/// `40%|####      | 4/10 [00:04<00:06]` or `[====>    ] 12MB/40MB`, with no message after it and no measure in it.
pub(super) fn is_bar(text: &str) -> bool {
    let is_drawn = || text.contains("%|") || ["===", "###", "███", "━━━"].iter().any(|bar| text.contains(bar));
    let has_share = || text.contains('%') || text.as_bytes().windows(2).any(|pair| matches!(pair, [b'/', b'0'..=b'9']));
    let after = || text.rsplit([']', '|', '━', '=', '#', '█']).next().unwrap_or_default();
    let is_word = |word: &str| word.len() > 3 && word.bytes().all(|b| b.is_ascii_alphabetic());
    has_share() && is_drawn() && !after().split(' ').any(is_word) && !has_measure(text) && !text.ends_with("==")
}

/// Whether it names a fraction, as in `loss=0.31` or `accuracy: 0.9`. A duration, a version or a request's time is none.
pub(crate) fn has_measure(text: &str) -> bool {
    let is_fraction = |value: &str| {
        let value = value.trim_start().split([' ', ',', ';', ']', '}', ')', '%']).next().unwrap_or_default();
        value.contains('.') && value.parse::<f64>().is_ok()
    };
    let is_named = |before: &str| before.trim_end_matches(['"', '\'', ' ']).ends_with(|c: char| c.is_ascii_lowercase());
    let mut joints = text.match_indices(['=', ':']);
    joints.any(|(at, _)| is_named(&text[..at]) && is_fraction(&text[at + 1..]))
        && !METHODS.iter().any(|it| text.contains(it))
}

/// A character that rules and bars are drawn with.
pub(crate) fn is_stroke(c: char) -> bool {
    matches!(c, '-' | '=' | '_' | '*' | '#' | '—' | '⎯' | '\u{2500}'..='\u{259f}')
}

/// Whether the line is numbered as quoted source is, or ends as code does and a sentence does not.
pub(super) fn is_code(text: &str) -> bool {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (after_number.len() < text.len() && after_number.trim_start().starts_with('|'))
        || text.ends_with(['(', '{', ';', ',', '\\'])
}
