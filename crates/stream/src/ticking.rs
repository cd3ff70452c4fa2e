//! Masks what changes in a line only because time passes.

use regex_automata::meta::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// Stands for a time. The cleaner removes controls, so no line holds this one.
const MASK: char = '\0';

static TIMES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let seconds = r"(:[0-5]\d([.,]\d+)?)";
    let forms = [
        // 2026-03-01T10:00:03.5Z, or 01/Mar/2026:10:00:03 in an access log.
        &format!(r"(\d{{4}}[-/]\d\d[-/]\d\d[T ]|\d\d/\w{{3}}/\d{{4}}:)\d\d:\d\d{seconds}?(Z|[+-]\d\d:?\d\d)?"),
        // 10:00:03, 9:41 PM, or 2-03:04:05 from `ps`.
        &format!(r"(\d+-)?\d{{1,3}}:[0-5]\d({seconds}|\.\d+)?( ?[AP]M)?"),
        // 3s, 1m20s, 5d3h, 12.5ms.
        r"(\d+(\.\d+)?(?u:[numµμ])?s|\d{1,3}(\.\d+)?[mhdwy])+",
        // 2 minutes, 12 ms, about an hour.
        r"(?i)(\d+(\.\d+)? ?|(about |less than )?an? |a few )((milli)?second|m?sec|minute|min|hour|hr|day|week|month|year)s?",
        r"\d+(\.\d+)? m?s",
    ];
    let pattern = format!(r"(?-u)\b(({}))\b", forms.join(")|("));
    Regex::new(&pattern).ok()
});

/// `line` with its clock times, ages and elapsed times masked, and its padding made even.
/// The result is for comparing, not for showing.
pub(crate) fn without_ticks(line: &str) -> Cow<'_, str> {
    let mut masked = String::new();
    let mut done = 0;
    for time in TIMES.iter().flat_map(|times| times.find_iter(line)) {
        if is_in_name(&line[..time.start()], &line[time.end()..]) {
            continue;
        }
        let between = &line[done..time.start()];
        // "59s" grows into "1m 2s", which is still one time.
        if done == 0 || !matches!(between, " " | ", ") {
            masked.push_str(between);
            masked.push(MASK);
        }
        done = time.end();
    }
    even_padding(if done == 0 { line.into() } else { (masked + &line[done..]).into() })
}

/// Whether the text around a match makes it part of a name, an address or a place in a file,
/// as in `web-5d`, `10.0.0.1:22` or `main.rs:12:34`.
fn is_in_name(before: &str, after: &str) -> bool {
    let joined_before = before.strip_suffix(['-', '.']).is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    let is_place = before
        .strip_suffix(':')
        .is_some_and(|rest| rest.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).ends_with(['.', ':', '/']));
    let joined_after = after.strip_prefix(['-', ':']).is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    joined_before || is_place || joined_after
}

/// A table's columns and rules move when a time gets longer, even in rows that hold no time.
fn even_padding(line: Cow<'_, str>) -> Cow<'_, str> {
    let repeats = |a: char, b: char| a == b && matches!(a, ' ' | '\t' | '-' | '─');
    if line.trim().len() == line.len() && !line.chars().zip(line.chars().skip(1)).any(|(a, b)| repeats(a, b)) {
        return line;
    }
    let mut last = MASK;
    line.trim().chars().filter(|&c| !repeats(std::mem::replace(&mut last, c), c)).collect()
}

#[cfg(test)]
mod tests {
    use super::without_ticks;

    #[test]
    fn times_that_tick_are_no_change() {
        for (before, after) in [
            ("[10:00:03] up", "[10:00:59] up"),
            ("11:59:58 AM ok", "12:00:01 PM ok"),
            ("2026-03-01T23:59:59.5Z ok", "2026-03-02T00:00:01.25Z ok"),
            ("[01/Mar/2026:10:00:01 +0000]", "[01/Mar/2026:10:00:04 +0000]"),
            ("unit\tpending\t57s\turl", "unit\tpending\t1m20s\turl"),
            ("took 59s.", "took 1m 2s."),
            ("about a minute ago", "2 minutes ago"),
            ("Up 5 seconds    web", "Up About an hour   web"),
            ("web  1/1  Running  0  23h", "web  1/1  Running  0  5d3h"),
            ("ok time=980µs", "ok time=12.5ms"),
            (r#"{"took":"9 ms"}"#, r#"{"took":"12 ms"}"#),
            ("latency:9ms", "latency:12ms"),
            ("   59:58 job", "1-01:00:01 job"),
            ("AGE  NAME", "AGE    NAME"),
            ("+----+", "+------+"),
        ] {
            assert_eq!(without_ticks(before), without_ticks(after));
        }
    }

    #[test]
    fn other_numbers_are_changes() {
        for (before, after) in [
            ("web 0/1 3s", "web 1/1 3s"),
            ("2 (5s ago)", "3 (5s ago)"),
            ("3 suites", "4 suites"),
            ("HTTP 200 12ms", "HTTP 503 12ms"),
            ("main.rs:12:34", "main.rs:13:34"),
            ("10.0.0.1:22", "10.0.0.1:23"),
            ("web-5d", "web-6d"),
            ("commit 123456d", "commit 654321d"),
            ("12MB 40%", "13MB 40%"),
        ] {
            assert_ne!(without_ticks(before), without_ticks(after));
        }
    }
}
