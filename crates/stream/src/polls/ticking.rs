//! Whether two lines differ only because time has passed.

use regex_automata::meta::Regex;
use std::sync::LazyLock;
use std::time::Duration;

/// Stands for a time. The cleaner removes controls, so no line holds this one.
const PLACE: char = '\0';
const DAY: f64 = 86_400.0;
/// A time is printed a little before it is read, so it may move this many seconds more than have passed.
const SLACK_SECONDS: f64 = 1.5;
/// A measured duration varies from run to run by up to this factor, or this many seconds if it is a short one.
const JITTER_FACTOR: f64 = 3.0;
const JITTER_SECONDS: f64 = 0.025;
/// The time that a whole run took varies more, with the load on the machine.
const RUN_JITTER_SECONDS: f64 = 2.0;

/// In the order of [`Form`].
const PATTERNS: [&str; 3] = [
    // 2026-03-01T10:00:03.5Z, 01/Mar/2026:10:00:03, 9:41 PM, or 2-03:04:05 from `ps`.
    r"(?:\d{4}[-/]\d\d[-/]\d\d[T ]|\d\d/\w{3}/\d{4}:|\d+-)?\d{1,3}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d+)?(?: ?[AP]M)?Z?",
    // 1m20s, 12.5ms, 1m 2s, 2 minutes, about an hour.
    r"(?x) (?: \d+(?:\.\d+)? (?u:[numµμ])?s | \d{1,3}(?:\.\d+)? [mhdwy] )+ (?: \x20 \d+ [hms] )*
        | (?i: \d+(?:\.\d+)?\x20? | (?:about\x20|less\x20than\x20)? an?\x20 | a\x20few\x20 )
          (?i: (?:milli)?second | m?sec | minute | min | hour | hr | day | week | month | year ) s?
          (?: ,?\x20 \d+\x20? (?i: second | sec | minute | min | hour | s ) s? )*
        | \d+(?:\.\d+)? \x20 m?s",
    // Seconds or milliseconds since the epoch.
    r"1\d{9}(?:\d{3}|\.\d+)?",
];

static TIMES: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new_many(&PATTERNS.map(|pattern| format!(r"(?-u)\b(?:{pattern})\b"))).ok());

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Clock,
    Span,
    Epoch,
}

struct Time {
    form: Form,
    text: String,
    /// What stood in its place when the agent was last told. A duration that creeps up must be compared with that.
    reported: String,
    /// These are in lower case.
    word_before: String,
    word_after: String,
}

/// A line, taken apart for comparing.
pub(super) struct Timed {
    /// The line less its times, with its padding made even.
    pub(super) skeleton: String,
    times: Vec<Time>,
}

impl Timed {
    pub(super) fn of(line: &str) -> Self {
        // The speeds in curl's progress meter are never the same twice.
        let line = if line.contains(" --:--:-- ") { "--:--:--" } else { line };
        let mut skeleton = String::new();
        let mut times = Vec::new();
        let mut done = 0;
        for found in TIMES.iter().flat_map(|times| times.find_iter(line)) {
            let (before, after) = (&line[..found.start()], &line[found.end()..]);
            if is_in_name(before, after) {
                continue;
            }
            let form = [Form::Clock, Form::Span, Form::Epoch][found.pattern().as_usize()];
            let word = |word: Option<&str>| word.unwrap_or_default().to_lowercase();
            let is_gap = |c: char| !c.is_alphabetic();
            let last_word = before.rsplit(is_gap).find(|word| !word.is_empty());
            let (word_before, word_after) = (word(last_word), word(after.split_whitespace().next()));
            let text = line[found.range()].to_lowercase();
            times.push(Time { form, reported: text.clone(), text, word_before, word_after });
            // The padding around a time shrinks as the time grows.
            add_evenly(&mut skeleton, line[done..found.start()].trim_end());
            skeleton.push(PLACE);
            done = line.len() - after.trim_start().len();
        }
        add_evenly(&mut skeleton, line[done..].trim_end());
        Timed { skeleton, times }
    }

    /// Whether `later`, which was printed when this much time had `passed`, says the same.
    pub(super) fn is_same(&self, later: &Timed, passed: Duration) -> bool {
        self.skeleton == later.skeleton && self.has_same_times(later, passed)
    }

    /// For a line that is dropped as a repeat of `earlier`: keeps the times that the agent last saw.
    pub(super) fn inherit_reported(&mut self, earlier: &Timed) {
        for (time, earlier) in self.times.iter_mut().zip(&earlier.times) {
            time.reported.clone_from(&earlier.reported);
        }
    }

    pub(super) fn has_same_times(&self, later: &Timed, passed: Duration) -> bool {
        self.times.iter().zip(&later.times).all(|(old, new)| old.text == new.text || old.only_ticks(new, passed))
    }
}

/// A time in seconds, and the smallest step that it is shown in.
#[derive(Clone, Copy)]
struct Reading {
    seconds: f64,
    step: f64,
}

impl Time {
    fn only_ticks(&self, later: &Time, passed: Duration) -> bool {
        let passed = passed.as_secs_f64();
        let (before, after) = (later.word_before.as_str(), later.word_after.as_str());
        let counts_down = matches!(before, "in" | "eta" | "ttl" | "remaining") || matches!(after, "left" | "remaining");
        let is_run_time = matches!(before, "in" | "took" | "time" | "duration" | "elapsed" | "real" | "user" | "sys");
        self.readings().into_iter().zip(later.readings()).any(|(old, new)| {
            let step = old.step.max(new.step);
            let is_about_passed = |moved: f64| {
                moved > 0.0 && (passed / 2.0 - step..=passed * 1.25 + step + SLACK_SECONDS).contains(&moved)
            };
            let moved = new.seconds - old.seconds;
            let reported = span(&self.reported).seconds;
            let (least, most) = (reported.min(new.seconds), reported.max(new.seconds));
            let is_measured = self.form == Form::Span && (step < 1.0 || (is_run_time && old.step.min(new.step) <= 1.0));
            let jitter = if is_run_time { RUN_JITTER_SECONDS } else { JITTER_SECONDS };
            is_about_passed(moved)
                || (self.form == Form::Clock && !self.has_date() && is_about_passed(moved + DAY))
                || (counts_down && is_about_passed(-moved))
                || (is_measured && (most <= JITTER_FACTOR * least || most - least <= jitter))
        })
    }

    fn has_date(&self) -> bool {
        self.text.contains(['-', '/'])
    }

    /// The ways to read it. `10:05` may be hours and minutes, or minutes and seconds.
    fn readings(&self) -> [Reading; 2] {
        match self.form {
            Form::Clock => [clock(&self.text, 1.0), clock(&self.text, 60.0)],
            Form::Span => [span(&self.text); 2],
            Form::Epoch => {
                let number: f64 = self.text.parse().unwrap_or_default();
                [Reading { seconds: if number > 1e11 { number / 1e3 } else { number }, step: 1.0 }; 2]
            }
        }
    }
}

/// `unit` is what the second of only two numbers counts, in seconds.
fn clock(text: &str, unit: f64) -> Reading {
    let number = |text: &str| text.replace(',', ".").parse::<f64>().unwrap_or_default();
    let digits = text.trim_end_matches(['a', 'p', 'm', 'z', ' ']);
    let (days, time) = match (digits.get(4..5), digits.get(2..3)) {
        (Some("-" | "/"), _) if digits.len() > 11 && digits.get(7..8) == digits.get(4..5) => {
            (day_number(number(&digits[..4]), number(&digits[5..7]), number(&digits[8..10])), &digits[11..])
        }
        // An access log's month is a name, so the turn of one counts as a change.
        (_, Some("/")) => (number(&digits[..2]), digits.get(12..).unwrap_or_default()),
        _ => digits.split_once('-').map_or((0.0, digits), |(days, time)| (number(days), time)),
    };
    let step = if time.matches(':').count() == 1 { unit } else { 1.0 };
    let mut seconds = step * time.split(':').fold(0.0, |sum, part| 60.0 * sum + number(part));
    if text.ends_with('m') {
        seconds = seconds % (DAY / 2.0) + if text.ends_with("pm") { DAY / 2.0 } else { 0.0 };
    }
    Reading { seconds: days * DAY + seconds, step }
}

/// Counts days from a March long ago, so that a leap day ends its year.
fn day_number(year: f64, month: f64, day: f64) -> f64 {
    let (year, month) = if month > 2.0 { (year, month - 3.0) } else { (year - 1.0, month + 9.0) };
    (365.25 * year).floor() + (30.6 * month + 0.5).floor() + day
}

fn span(text: &str) -> Reading {
    let mut reading = Reading { seconds: 0.0, step: 1.0 };
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let numbers = text.split(|c| !is_digit(c)).filter(|number| !number.is_empty());
    let units = text.split(is_digit).filter_map(|words| words.split([' ', ',']).rfind(|word| !word.is_empty()));
    // "About an hour" has no digits.
    for (unit, number) in units.zip(numbers.chain([if text.starts_with("less") { "0" } else { "1" }])) {
        let unit = unit_seconds(unit);
        reading.seconds += unit * number.parse::<f64>().unwrap_or_default();
        reading.step = if number.contains('.') { unit / 10.0 } else { unit };
    }
    if text.starts_with("a few") {
        reading.step *= 45.0;
    }
    reading
}

fn unit_seconds(unit: &str) -> f64 {
    match unit {
        "ns" => 1e-9,
        "us" | "µs" | "μs" => 1e-6,
        _ if unit.starts_with("ms") || unit.starts_with("milli") => 1e-3,
        _ if unit.starts_with("mo") => 30.0 * DAY,
        _ if unit.starts_with('m') => 60.0,
        _ if unit.starts_with('h') => 3600.0,
        _ if unit.starts_with('d') => DAY,
        _ if unit.starts_with('w') => 7.0 * DAY,
        _ if unit.starts_with('y') => 365.0 * DAY,
        _ => 1.0,
    }
}

/// Whether the text around a match makes it part of a name, an address or a place in a file,
/// as in `web-5d`, `10.0.0.1:22` or `main.rs:12:34`.
fn is_in_name(before: &str, after: &str) -> bool {
    let joined_before = before.strip_suffix(['-', '.']).is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    let is_place = before
        .strip_suffix(':')
        .is_some_and(|rest| rest.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).ends_with(['.', ':', '/']));
    // What follows a clock time after a dash is its zone.
    let joined_after = after.strip_prefix(['-', ':']).is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    joined_before || is_place || joined_after
}

/// A table's columns and rules move when a time gets longer, even in rows that hold no time. So all runs of two or
/// more count as two. One space is kept apart from that: ` M a` and `M  a` differ in `git status`.
fn add_evenly(skeleton: &mut String, text: &str) {
    let mut last = [PLACE; 2];
    for c in text.chars() {
        if last != [c, c] || !matches!(c, ' ' | '\t' | '-' | '─') {
            skeleton.push(c);
        }
        last = [last[1], c];
    }
}

#[cfg(test)]
mod tests {
    use super::Timed;
    use std::time::Duration;

    fn is_same(before: &str, after: &str, seconds: u64) -> bool {
        Timed::of(before).is_same(&Timed::of(after), Duration::from_secs(seconds))
    }

    #[test]
    fn times_that_move_as_time_does_are_no_change() {
        for (before, after, seconds) in [
            ("[10:00:03] up", "[10:00:59] up", 56),
            ("11:59:58 AM ok", "12:00:01 PM ok", 3),
            ("23:59:59 ok", "00:00:01 ok", 2),
            ("as of 9:41 PM", "as of 9:42 PM", 5),
            ("2026-02-28T23:59:59.5Z ok", "2026-03-01T00:00:01.25Z ok", 2),
            ("2026-03-01T10:00:01-05:00", "2026-03-01T10:00:03-05:00", 2),
            ("[01/Mar/2026:10:00:01 +0000]", "[01/Mar/2026:10:00:04 +0000]", 3),
            (r#"{"now":1772359201123}"#, r#"{"now":1772359203200}"#, 2),
            ("unit\tpending\t57s\turl", "unit\tpending\t1m20s\turl", 20),
            ("for 59s.", "for 1m 2s.", 3),
            ("active since 4min 59s ago", "active since 5min ago", 2),
            ("about a minute ago", "2 minutes ago", 2),
            ("Up 58 seconds    web", "Up About a minute   web", 2),
            ("Up Less than a second", "Up 2 seconds", 2),
            ("web  1/1  Running  0  47h", "web  1/1  Running  0  2d", 5),
            ("   59:58 job", "01:00:01 job", 3),
            ("23:59:59 job", "1-00:00:01 job", 2),
            ("expires in 50s", "expires in 45s", 5),
            ("AGE  NAME", "AGE    NAME", 2),
            ("+----+", "+------+", 2),
        ] {
            assert!(is_same(before, after, seconds), "{after}");
        }
    }

    #[test]
    fn a_measured_duration_may_vary() {
        for (before, after) in [
            ("ok time=980µs", "ok time=12.5ms"),
            (r#"{"took":"9 ms"}"#, r#"{"took":"12 ms"}"#),
            ("latency:9ms", "latency:12ms"),
            ("3 passed in 0.62s", "3 passed in 0.08s"),
            ("BUILD SUCCESSFUL in 9s", "BUILD SUCCESSFUL in 4s"),
        ] {
            assert!(is_same(before, after, 60), "{after}");
        }
    }

    #[test]
    fn any_other_difference_is_a_change() {
        for (before, after) in [
            ("web  250m  80Mi", "web  950m  80Mi"),
            ("p99 12ms", "p99 30s"),
            ("p99 12ms", "p99 480ms"),
            ("expires in 89 days", "expires in 1 day"),
            ("Up 3 hours", "Up 2 seconds"),
            ("Up 50 seconds", "Up 20 seconds"),
            ("deployed 2026-03-01T10:00:01Z", "deployed 2026-03-02T10:00:03Z"),
            ("deployed 10:00:01", "deployed 10:41:17"),
            (" M a", "M  a"),
            ("web 0/1 3s", "web 1/1 5s"),
            ("2 (5s ago)", "3 (7s ago)"),
            ("3 suites", "4 suites"),
            ("HTTP 200 12ms", "HTTP 503 12ms"),
            ("main.rs:12:34", "main.rs:12:36"),
            ("10.0.0.1:22", "10.0.0.1:24"),
            ("web-5d", "web-6d"),
            ("commit 123456d", "commit 123457d"),
        ] {
            assert!(!is_same(before, after, 2), "{after}");
        }
    }
}
