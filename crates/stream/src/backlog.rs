//! One monitor's undelivered lines. They stay candidates until delivery, and are then chosen from at once.

use crate::digest::{Detail, Extent, Focus, Pool};
use crate::{Body, Digest, Erased, Event, Finding, MAX_DIGEST_CHARS, Reason, Row, cut};
use std::collections::HashSet;
use std::ops::RangeInclusive;

/// Lines that were each an event are given as they are, unless they are more than this many and this long in all.
const FEW_LINES: usize = 12;
const FEW_CHARS: usize = 1000;
/// A monitor's first lines stay as they are ahead of a digest, if they are this short in all.
const LEAD_CHARS: usize = 300;
/// The most characters for a digest that is no report of a failure, unless it can show a burst whole.
const BRIEF_CHARS: usize = 800;
/// The most for good news, where the verdict says it all.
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
#[derive(Debug, Default)]
pub struct Backlog {
    pool: Pool,
    /// The number and index of the first pending line, which the pool may have dropped.
    start: Option<(u64, u64)>,
    /// The latest lines that were events of their own, for as long as nothing else has come.
    plain: Vec<Row>,
    /// The pool holds more than `plain` does.
    is_mixed: bool,
    search_gave_up: bool,
    hidden: Option<Digest>,
    focuses: Vec<(Reason, RangeInclusive<u64>)>,
    /// The latest run of each part.
    runs: Vec<Run>,
    overtaken: Option<Overtaken>,
    /// Kinds of failure for which earlier reports had no room. The stream knows them, but the agent does not.
    unreported: HashSet<u64>,
    /// An earlier report told of a run that failed, so the ending has less to explain.
    has_told_failure: bool,
}

#[derive(Clone, Debug)]
struct Run {
    part: u64,
    lines: RangeInclusive<u64>,
    is_failing: bool,
    overtakes: bool,
}

/// Runs that a later one overtook before they were delivered.
#[derive(Debug)]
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
            Body::Digest(digest) if digest.shows_hidden_lines() => return self.hidden = Some(digest),
            Body::Digest(digest) => {
                self.start.get_or_insert((digest.extent.first_line, digest.extent.first_index));
                self.search_gave_up |= digest.extent.search_gave_up;
                self.is_mixed = true;
                digest.candidates
            }
            Body::Line(row) => {
                self.start.get_or_insert((row.line, row.index));
                self.is_mixed |= self.plain.iter().map(|row| row.text.len()).sum::<usize>() > PLAIN_BYTES;
                self.plain.extend((!self.is_mixed).then(|| row.clone()));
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
                self.add_run(Run { part: *part, lines: lines.clone(), is_failing: *is_failing, overtakes: *overtakes });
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
            report.text = format!("[lines {}-{}: {what} overtaken by a later one]", lines.start(), lines.end());
            if let Some((line, text)) = failure {
                report.text.pop();
                report.text += &format!("; its line {line} was: {text}]");
            }
        }
        let hidden_share = if self.pool.rows().is_empty() { max_chars } else { max_chars / 2 };
        let hidden = self.hidden.as_ref().map(|hidden| hidden.within(hidden_share.min(MAX_DIGEST_CHARS)));
        let taken = report.text.len() + hidden.as_ref().map_or(0, |hidden| hidden.text().chars().count() + 1);
        self.add_lines(&mut report, occasion, max_chars.saturating_sub(taken));
        hidden.inspect(|hidden| report.add(hidden.text(), hidden.rows()));
        report
    }

    /// Empties it, and returns what it held.
    pub fn take(&mut self) -> Backlog {
        let unreported = std::mem::take(&mut self.unreported);
        let emptied = Backlog { unreported, has_told_failure: self.has_told_failure, ..Backlog::default() };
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
        self.has_told_failure |= taken.focuses.iter().any(|(reason, _)| *reason == Reason::Failing);
    }

    /// Adds back what [`Backlog::take`] once returned.
    pub fn merge(&mut self, taken: Backlog) {
        let in_order = |one: Vec<Row>, other: Vec<Row>| {
            let mut rows = [one, other].concat();
            rows.sort_by_key(|row| row.index);
            rows
        };
        let rows = in_order(taken.pool.into_rows(), std::mem::take(&mut self.pool).into_rows());
        rows.into_iter().for_each(|row| self.pool.push(row));
        if self.pool.is_full() {
            self.pool.thin();
        }
        self.plain = in_order(taken.plain, std::mem::take(&mut self.plain));
        self.is_mixed |= taken.is_mixed || self.plain.iter().map(|row| row.text.len()).sum::<usize>() > PLAIN_BYTES;
        self.plain.truncate(if self.is_mixed { FEW_LINES } else { usize::MAX });
        self.start = self.start.into_iter().chain(taken.start).min();
        self.search_gave_up |= taken.search_gave_up;
        self.has_told_failure = taken.has_told_failure;
        self.hidden = self.hidden.take().or(taken.hidden);
        self.overtaken = self.overtaken.take().or(taken.overtaken);
        self.focuses.splice(..0, taken.focuses);
        self.focuses.drain(..self.focuses.len().saturating_sub(MAX_FOCUSES));
        let mut runs = [taken.runs, std::mem::take(&mut self.runs)].concat();
        runs.sort_by_key(|run| *run.lines.start());
        runs.into_iter().for_each(|run| self.add_run(run));
    }

    fn add_lines(&self, report: &mut Report, occasion: Occasion, max_chars: usize) {
        let (rows, Some((first_line, first_index))) = (self.pool.rows(), self.start) else { return };
        let plain_chars: usize = self.plain.iter().map(|row| row.text.chars().count() + 1).sum();
        let are_short = plain_chars <= FEW_CHARS && self.plain.len() == rows.len();
        let are_few = self.plain.len() <= FEW_LINES || are_short || occasion == Occasion::EveryEvent;
        if !self.is_mixed && are_few && plain_chars <= max_chars.saturating_add(1) {
            return self.plain.iter().for_each(|row| report.add(&row.text, [row]));
        }
        let Some(last) = rows.last() else { return };
        let is_whole = last.next_index().saturating_sub(first_index) == rows.len() as u64 && !self.search_gave_up;
        if is_whole
            && rows.len() <= FEW_LINES
            && rows.iter().map(|row| row.text.len() + 1).sum::<usize>() <= VERDICT_CHARS.min(max_chars)
        {
            return rows.iter().filter(|row| !row.features.blank).for_each(|row| report.add(&row.text, [row]));
        }
        let lead = self.lead().filter(|_| plain_chars <= LEAD_CHARS && 3 * plain_chars < max_chars).unwrap_or_default();
        lead.iter().for_each(|row| report.add(&row.text, [row]));
        let (first_line, first_index) = rows
            .get(lead.len())
            .filter(|_| !lead.is_empty())
            .map_or((first_line, first_index), |_| (lead[lead.len() - 1].line + 1, lead[lead.len() - 1].next_index()));
        let extent = Extent {
            first_line,
            last_line: last.line + last.repeats,
            first_index,
            lines: last.next_index().saturating_sub(first_index),
            hidden: false,
            search_gave_up: self.search_gave_up,
        };
        let (focuses, usual, if_whole) = self.plan(occasion);
        let max_chars = max_chars.saturating_sub(if lead.is_empty() { 0 } else { plain_chars });
        let detail = if usual <= FAILURE_CHARS { Detail::Brief } else { Detail::Full };
        let digest =
            |chars: usize| Digest::focused(extent, rows[lead.len()..].to_vec(), &focuses, chars.min(max_chars), detail);
        let whole = (is_whole && if_whole > usual).then(|| digest(if_whole)).filter(|whole| whole.omitted() == 0);
        let digest = whole.unwrap_or_else(|| digest(usual));
        report.add(digest.text(), digest.rows());
    }

    /// The monitor's first lines, if they were events of their own and the pool still starts with them.
    fn lead(&self) -> Option<&[Row]> {
        let rows = self.pool.rows();
        let is_lead = self.is_mixed && self.plain.first()?.index == 0 && rows.len() > self.plain.len();
        (is_lead && self.plain.iter().zip(rows).all(|(plain, row)| plain.line == row.line && row.repeats == 0))
            .then_some(&self.plain)
    }

    /// Where to look, how many characters that is worth, and how many if they would show every line.
    fn plan(&self, occasion: Occasion) -> (Vec<Focus>, usize, usize) {
        let failed_runs = self.runs.iter().filter(|run| run.is_failing && self.overtaken.is_some());
        let reasons = self.focuses.iter().cloned().chain(failed_runs.map(|run| (Reason::Failing, run.lines.clone())));
        let (mut focuses, mut usual, mut if_whole) = (Vec::new(), 0, 0);
        for (reason, lines) in reasons {
            let (whole, chars, chars_if_whole) = match reason {
                Reason::Failing | Reason::OtherFailures | Reason::CrashLoop => (true, RUN_CHARS, 0),
                Reason::Ready | Reason::Passing | Reason::Recovered | Reason::PartChanged => (true, VERDICT_CHARS, 0),
                Reason::Picked => (true, MAX_DIGEST_CHARS, 0),
                Reason::Changed | Reason::StateUnknown => (true, FAILURE_CHARS, MAX_DIGEST_CHARS),
                Reason::Waiting => (true, BRIEF_CHARS, MAX_DIGEST_CHARS),
                Reason::PossibleFailure => (false, BRIEF_CHARS, 0),
                _ if reason.is_failure() && self.start.is_some_and(|start| start.1 == 0) => {
                    (false, MAX_DIGEST_CHARS, 0)
                }
                _ if reason.is_failure() => (false, FAILURE_CHARS, 0),
                _ => (false, BRIEF_CHARS, MAX_DIGEST_CHARS),
            };
            (usual, if_whole) = (usual.max(chars), if_whole.max(chars_if_whole));
            if reason != Reason::PossibleFailure {
                focuses.push(Focus { lines, whole });
            }
        }
        match occasion {
            Occasion::Update if usual > 0 => return (focuses, usual, if_whole),
            Occasion::Update => usual = BRIEF_CHARS,
            Occasion::Completion => (usual, if_whole) = (usual.max(BRIEF_CHARS), MAX_DIGEST_CHARS),
            Occasion::Postmortem if self.has_told_failure && usual <= FAILURE_CHARS => usual = FAILURE_CHARS,
            Occasion::Postmortem | Occasion::EveryEvent => usual = MAX_DIGEST_CHARS,
        }
        focuses.push(Focus::ALL);
        (focuses, usual, if_whole)
    }

    fn add_run(&mut self, run: Run) {
        if let Some(at) = self.runs.iter().position(|earlier| earlier.part == run.part) {
            let earlier = self.runs.remove(at);
            if run.overtakes && earlier.lines.start() < run.lines.start() {
                self.overtake(earlier);
            }
        }
        self.runs.truncate(MAX_FOCUSES);
        self.runs.push(run);
    }

    fn overtake(&mut self, run: Run) {
        let is_in_run = |row: &Row| row.part == run.part && run.lines.contains(&row.line);
        if !self.pool.rows().iter().any(is_in_run) {
            return;
        }
        let failures = || self.pool.rows().iter().filter(|row| is_in_run(row) && row.looks_like_failure());
        let failure = failures().find(|row| !row.is_verdict && row.features.stressed).or(failures().next());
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

    /// Drops the line if it holds it. The lines before it move up to close the gap, since more will follow those after it.
    fn erase(&mut self, erased: &Erased) {
        let Some(later) = self.pool.erase(erased) else { return };
        for row in &mut self.pool.rows_mut()[..later] {
            row.index += 1;
        }
        if let Some(at) = self.plain.iter().rposition(|row| row.line == erased.line && row.text == erased.text) {
            self.plain.remove(at);
        }
        self.start = self.start.filter(|_| !self.pool.rows().is_empty()).map(|(line, index)| (line, index + 1));
        self.is_mixed &= self.start.is_some();
    }

    fn remove(&mut self, is_gone: impl Fn(&Row) -> bool) {
        let loses_first = self.pool.rows().first().is_some_and(&is_gone);
        self.pool.retain(|row| !is_gone(row));
        self.plain.retain(|row| !is_gone(row));
        if loses_first {
            self.start = self.pool.rows().first().map(|first| (first.line, first.index));
        }
        self.is_mixed &= self.start.is_some();
    }
}

impl Report {
    fn add<'a>(&mut self, text: &str, rows: impl IntoIterator<Item = &'a Row>) {
        self.text.extend([if self.text.is_empty() { "" } else { "\n" }, text]);
        for row in rows {
            self.lines.push(row.line);
            self.failures.extend(row.looks_like_failure().then_some(row.line));
        }
    }
}
