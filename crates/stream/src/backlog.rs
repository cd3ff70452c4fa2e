//! One monitor's undelivered lines. They stay candidates until delivery, and are then chosen from at once.

use crate::digest::{Detail, Extent, Focus, Pool};
use crate::{Body, Digest, Erased, Event, Finding, MAX_DIGEST_CHARS, Reason, Row, cut};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::ops::RangeInclusive;

/// Lines that were each an event are given as they are, unless they are more than this many and this long in all.
const FEW_LINES: usize = 12;
const FEW_CHARS: usize = 1000;
/// A monitor's first lines stay as they are ahead of a digest, if they are this short in all.
const LEAD_CHARS: usize = 300;
/// The most characters for a digest that is no report of a failure, unless it can show a burst whole.
const BRIEF_CHARS: usize = 800;
/// The most for good news, of which only the verdict matters.
const VERDICT_CHARS: usize = 600;
/// The most for a new failure in a stream that goes on.
const FAILURE_CHARS: usize = 2000;
/// The most for a run that has failed in a command that goes on.
const RUN_CHARS: usize = 3000;
/// No delivery has room for more plain lines than this.
const PLAIN_BYTES: usize = 4 * MAX_DIGEST_CHARS;
/// The most of the line that says what failed in a run that was overtaken.
const OVERTAKEN_CHARS: usize = 160;
const MAX_FOCUSES: usize = 32;
const MAX_UNREPORTED: usize = 512;

/// Why the lines are being delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// The monitor is running, or was stopped. Only what is news is spelt out.
    Update,
    /// The command has succeeded, or a limit has ended the watch.
    Completion,
    /// The command has failed, or this is the one digest of its whole output.
    Postmortem,
    /// The caller asked for every event.
    EveryEvent,
}

/// Text for the agent, and the numbers of the lines in it.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Plain lines, a digest, or both.
    pub text: String,
    /// The numbers of the lines shown.
    pub lines: Vec<u64>,
    /// Those among them that read as failures.
    pub failures: Vec<u64>,
}

/// Holds a stream's events in bounded memory, until [`Backlog::report`] turns them into one text.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Backlog {
    pool: Pool,
    /// The first pending line, which the pool may have dropped.
    start: Option<Position>,
    /// The latest lines that were events of their own, for as long as nothing else has come.
    plain: Vec<Row>,
    /// The pool holds more than `plain` does.
    is_mixed: bool,
    search_gave_up: bool,
    hidden: Option<Digest>,
    focuses: Vec<(Reason, RangeInclusive<u64>)>,
    /// The latest run of each part.
    runs: Vec<RunResult>,
    overtaken: Option<Overtaken>,
    /// Kinds of failure for which earlier reports had no room. The stream knows them, but the agent does not.
    unreported: HashSet<u64>,
    /// An earlier report told of a run that failed, so the ending has less to explain.
    has_reported_failure: bool,
}

/// A line's number and [index](Row::index).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Position {
    line: u64,
    index: u64,
}

/// What a digest of the backlog should show.
#[derive(Default)]
struct Plan {
    focuses: Vec<Focus>,
    chars: usize,
    /// It may be this long instead, if it then omits no line.
    chars_if_whole: usize,
}

/// The fields of a [`Finding::Run`].
#[derive(Clone, Debug, Serialize, Deserialize)]
struct RunResult {
    part: u64,
    lines: RangeInclusive<u64>,
    is_failing: bool,
    overtakes: bool,
}

/// Runs that a later one overtook before they were delivered.
#[derive(Debug, Serialize, Deserialize)]
struct Overtaken {
    lines: RangeInclusive<u64>,
    runs: u64,
    failed: u64,
    /// The number and the text of the line that best says what failed last.
    failure: Option<(u64, String)>,
}

impl Backlog {
    /// Whether it holds no lines.
    pub fn is_empty(&self) -> bool {
        self.pool.rows().is_empty() && self.hidden.is_none()
    }

    /// Whether any line in it looks like a failure.
    pub fn has_failure(&self) -> bool {
        let hidden = self.hidden.iter().flat_map(Digest::rows);
        self.pool.rows().iter().chain(hidden).any(Row::looks_like_failure)
    }

    /// Adds the stream's next event.
    pub fn push(&mut self, event: Event) {
        let rows = match event.body {
            Body::Digest(digest) if digest.shows_hidden_lines() => {
                self.hidden = Some(digest);
                return;
            }
            Body::Digest(digest) => {
                self.start.get_or_insert(Position { line: digest.extent.first_line, index: digest.extent.first_index });
                self.search_gave_up |= digest.extent.search_gave_up;
                self.is_mixed = true;
                digest.candidates
            }
            Body::Line(row) => {
                self.start.get_or_insert(Position { line: row.line, index: row.index });
                self.is_mixed |= self.is_plain_full();
                if !self.is_mixed {
                    self.plain.push(row.clone());
                }
                vec![row]
            }
        };
        for mut row in rows {
            row.familiar &= !self.unreported.contains(&row.template);
            self.pool.push(row);
        }
        if self.pool.is_full() {
            self.pool.thin();
        }
    }

    /// Takes note of what the stream has found out.
    pub fn note(&mut self, finding: &Finding) {
        match finding {
            Finding::News(Reason::Unusual, _) => {}
            Finding::News(reason, lines) => {
                self.focuses.drain(..self.focuses.len().saturating_sub(MAX_FOCUSES - 1));
                self.focuses.push((*reason, lines.clone()));
            }
            Finding::Stalled(_) | Finding::Notice(_) => {}
            Finding::Erased(erased) => self.erase(erased),
            Finding::Run { lines, is_failing, overtakes, part } => {
                self.add_run(RunResult {
                    part: *part,
                    lines: lines.clone(),
                    is_failing: *is_failing,
                    overtakes: *overtakes,
                });
            }
        }
    }

    /// The pending lines in at most `max_chars` characters, or a header's length if that is more.
    pub fn report(&self, occasion: Occasion, max_chars: usize) -> Report {
        let mut report = Report::default();
        if let Some(Overtaken { lines, runs, failed, failure }) = &self.overtaken {
            let what = match (runs, failed) {
                (1, 0) => "a run that passed was".into(),
                (1, _) => "a run that failed was".into(),
                _ => format!("{runs} runs, {failed} of them failing, were"),
            };
            let cause =
                failure.as_ref().map(|(line, text)| format!("; its line {line} was: {text}")).unwrap_or_default();
            report.text = format!("[lines {}-{}: {what} overtaken by a later one{cause}]", lines.start(), lines.end());
        }
        let hidden_share = if self.pool.rows().is_empty() { max_chars } else { max_chars / 2 };
        let hidden = self.hidden.as_ref().map(|hidden| hidden.within(hidden_share.min(MAX_DIGEST_CHARS)));
        let taken = report.text.len() + hidden.as_ref().map_or(0, |hidden| hidden.text().chars().count() + 1);
        self.add_lines(&mut report, occasion, max_chars.saturating_sub(taken));
        if let Some(hidden) = hidden {
            report.add(hidden.text(), hidden.rows());
        }
        report
    }

    /// Empties it, and returns what it held.
    pub fn take(&mut self) -> Backlog {
        let unreported = std::mem::take(&mut self.unreported);
        let emptied = Backlog { unreported, has_reported_failure: self.has_reported_failure, ..Backlog::default() };
        std::mem::replace(self, emptied)
    }

    /// Notes that what was `taken` went out, in a report that showed these lines.
    pub fn note_report(&mut self, taken: &Backlog, shown: &[u64]) {
        let failures = || taken.pool.rows().iter().filter(|row| row.looks_like_failure());
        let room = MAX_UNREPORTED.saturating_sub(self.unreported.len());
        self.unreported.extend(failures().filter(|row| !row.familiar).map(|row| row.template).take(room));
        for row in failures().filter(|row| shown.contains(&row.line)) {
            self.unreported.remove(&row.template);
        }
        self.has_reported_failure |= taken.focuses.iter().any(|(reason, _)| *reason == Reason::Failing);
    }

    /// Adds back what [`Backlog::take`] once returned.
    pub fn merge(&mut self, taken: Backlog) {
        let in_order = |one: Vec<Row>, other: Vec<Row>| {
            let mut rows = [one, other].concat();
            rows.sort_by_key(|row| row.index);
            rows
        };
        for row in in_order(taken.pool.into_rows(), std::mem::take(&mut self.pool).into_rows()) {
            self.pool.push(row);
        }
        if self.pool.is_full() {
            self.pool.thin();
        }
        self.plain = in_order(taken.plain, std::mem::take(&mut self.plain));
        self.is_mixed |= taken.is_mixed || self.is_plain_full();
        if self.is_mixed {
            self.plain.truncate(FEW_LINES);
        }
        self.start = self.start.into_iter().chain(taken.start).min();
        self.search_gave_up |= taken.search_gave_up;
        self.has_reported_failure = taken.has_reported_failure;
        self.hidden = self.hidden.take().or(taken.hidden);
        self.overtaken = self.overtaken.take().or(taken.overtaken);
        self.focuses.splice(..0, taken.focuses);
        self.focuses.drain(..self.focuses.len().saturating_sub(MAX_FOCUSES));
        let mut runs = [taken.runs, std::mem::take(&mut self.runs)].concat();
        runs.sort_by_key(|run| *run.lines.start());
        for run in runs {
            self.add_run(run);
        }
    }

    fn is_plain_full(&self) -> bool {
        self.plain.iter().map(|row| row.text.len()).sum::<usize>() > PLAIN_BYTES
    }

    /// Adds the pending lines as they are if they are few, and otherwise a digest of them.
    fn add_lines(&self, report: &mut Report, occasion: Occasion, mut max_chars: usize) {
        let Some(mut start) = self.start else { return };
        let rows = self.pool.rows();
        let plain_chars: usize = self.plain.iter().map(|row| row.text.chars().count() + 1).sum();
        let are_short = plain_chars <= FEW_CHARS && self.plain.len() == rows.len();
        let are_few = self.plain.len() <= FEW_LINES || are_short || occasion == Occasion::EveryEvent;
        if !self.is_mixed && are_few && plain_chars <= max_chars.saturating_add(1) {
            return report.add_plain(&self.plain);
        }
        let Some(last) = rows.last() else { return };
        let is_whole = last.next_index().saturating_sub(start.index) == rows.len() as u64 && !self.search_gave_up;
        if is_whole
            && rows.len() <= FEW_LINES
            && rows.iter().map(|row| row.text.len() + 1).sum::<usize>() <= VERDICT_CHARS.min(max_chars)
        {
            return report.add_plain(rows.iter().filter(|row| !row.features.blank));
        }
        let mut rest = rows;
        if self.has_lead()
            && plain_chars <= LEAD_CHARS
            && 3 * plain_chars < max_chars
            && let Some(end_of_lead) = self.plain.last()
        {
            report.add_plain(&self.plain);
            start = Position { line: end_of_lead.line + 1, index: end_of_lead.next_index() };
            rest = &rows[self.plain.len()..];
            max_chars -= plain_chars;
        }
        let extent = Extent {
            first_line: start.line,
            last_line: last.line + last.repeats,
            first_index: start.index,
            lines: last.next_index().saturating_sub(start.index),
            hidden: false,
            search_gave_up: self.search_gave_up,
        };
        let plan = self.plan(occasion);
        let detail = if plan.chars <= FAILURE_CHARS { Detail::Brief } else { Detail::Full };
        let digest = |chars: usize| Digest::focused(extent, rest, &plan.focuses, chars.min(max_chars), detail);
        if is_whole && plan.chars_if_whole > plan.chars {
            let whole = digest(plan.chars_if_whole);
            if whole.omitted() == 0 {
                return report.add(whole.text(), whole.rows());
            }
        }
        let digest = digest(plan.chars);
        report.add(digest.text(), digest.rows());
    }

    /// Whether `plain` holds the monitor's first lines, and the pool has more lines after those.
    fn has_lead(&self) -> bool {
        let rows = self.pool.rows();
        self.is_mixed
            && self.plain.first().is_some_and(|first| first.index == 0)
            && rows.len() > self.plain.len()
            && self.plain.iter().zip(rows).all(|(plain, row)| plain.line == row.line && row.repeats == 0)
    }

    fn plan(&self, occasion: Occasion) -> Plan {
        let failed_runs = self.runs.iter().filter(|run| run.is_failing && self.overtaken.is_some());
        let reasons = self.focuses.iter().cloned().chain(failed_runs.map(|run| (Reason::Failing, run.lines.clone())));
        let is_first_report = self.start.is_some_and(|start| start.index == 0);
        let mut plan = Plan::default();
        for (reason, lines) in reasons {
            let (whole, chars, chars_if_whole) = match reason {
                Reason::Failing | Reason::OtherFailures | Reason::CrashLoop => (true, RUN_CHARS, 0),
                Reason::Ready | Reason::Passing | Reason::Recovered | Reason::PartChanged => (true, VERDICT_CHARS, 0),
                Reason::Picked => (true, MAX_DIGEST_CHARS, 0),
                Reason::Changed | Reason::StateUnknown => (true, FAILURE_CHARS, MAX_DIGEST_CHARS),
                Reason::Waiting => (true, BRIEF_CHARS, MAX_DIGEST_CHARS),
                Reason::PossibleFailure => (false, BRIEF_CHARS, 0),
                _ if reason.is_failure() && is_first_report => (false, MAX_DIGEST_CHARS, 0),
                _ if reason.is_failure() => (false, FAILURE_CHARS, 0),
                _ => (false, BRIEF_CHARS, MAX_DIGEST_CHARS),
            };
            plan.chars = plan.chars.max(chars);
            plan.chars_if_whole = plan.chars_if_whole.max(chars_if_whole);
            if reason != Reason::PossibleFailure {
                plan.focuses.push(Focus { lines, whole });
            }
        }
        match occasion {
            Occasion::Update if plan.chars > 0 => return plan,
            Occasion::Update => plan.chars = BRIEF_CHARS,
            Occasion::Completion => {
                plan.chars = plan.chars.max(BRIEF_CHARS);
                plan.chars_if_whole = MAX_DIGEST_CHARS;
            }
            Occasion::Postmortem if self.has_reported_failure && plan.chars <= FAILURE_CHARS => {
                plan.chars = FAILURE_CHARS
            }
            Occasion::Postmortem | Occasion::EveryEvent => plan.chars = MAX_DIGEST_CHARS,
        }
        plan.focuses.push(Focus::ALL);
        plan
    }

    fn add_run(&mut self, run: RunResult) {
        if let Some(at) = self.runs.iter().position(|earlier| earlier.part == run.part) {
            let earlier = self.runs.remove(at);
            if run.overtakes && earlier.lines.start() < run.lines.start() {
                self.overtake(earlier);
            }
        }
        self.runs.truncate(MAX_FOCUSES);
        self.runs.push(run);
    }

    fn overtake(&mut self, run: RunResult) {
        let is_in_run = |row: &Row| row.part == run.part && run.lines.contains(&row.line);
        if !self.pool.rows().iter().any(is_in_run) {
            return;
        }
        let failures = || self.pool.rows().iter().filter(|row| is_in_run(row) && row.looks_like_failure());
        let failure = failures().find(|row| !row.is_verdict && row.features.reports_failure()).or(failures().next());
        let failure = failure.filter(|_| run.is_failing).map(|row| (row.line, cut(row.text.trim(), OVERTAKEN_CHARS)));
        self.remove(is_in_run);
        let rows = self.pool.rows();
        self.focuses
            .retain(|(_, focus)| focus.end() > run.lines.end() || rows.iter().any(|row| focus.contains(&row.line)));
        let all =
            self.overtaken.get_or_insert(Overtaken { lines: run.lines.clone(), runs: 0, failed: 0, failure: None });
        all.lines = *all.lines.start().min(run.lines.start())..=*all.lines.end().max(run.lines.end());
        all.runs += 1;
        all.failed += u64::from(run.is_failing);
        all.failure = failure.or(all.failure.take());
    }

    /// Drops the line if it holds it. The earlier rows are renumbered to close the gap, since rows to come follow on
    /// from the later ones.
    fn erase(&mut self, erased: &Erased) {
        let Some(later) = self.pool.erase(erased) else { return };
        for row in &mut self.pool.rows_mut()[..later] {
            row.index += 1;
        }
        if let Some(at) = self.plain.iter().rposition(|row| row.line == erased.line && row.text == erased.text) {
            self.plain.remove(at);
        }
        if self.pool.rows().is_empty() {
            self.start = None;
        } else if let Some(start) = &mut self.start {
            start.index += 1;
        }
        self.is_mixed &= self.start.is_some();
    }

    fn remove(&mut self, is_gone: impl Fn(&Row) -> bool) {
        let loses_first = self.pool.rows().first().is_some_and(&is_gone);
        self.pool.retain(|row| !is_gone(row));
        self.plain.retain(|row| !is_gone(row));
        if loses_first {
            self.start = self.pool.rows().first().map(|first| Position { line: first.line, index: first.index });
        }
        self.is_mixed &= self.start.is_some();
    }
}

impl Report {
    fn add<'a>(&mut self, text: &str, rows: impl IntoIterator<Item = &'a Row>) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(text);
        for row in rows {
            self.lines.push(row.line);
            if row.looks_like_failure() {
                self.failures.push(row.line);
            }
        }
    }

    fn add_plain<'a>(&mut self, rows: impl IntoIterator<Item = &'a Row>) {
        for row in rows {
            self.add(&row.text, [row]);
        }
    }
}
