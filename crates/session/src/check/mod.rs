//! "Is it green?" after an edit: the verdicts of all the session's monitors, and what they add up to.

mod edits;
mod judge;
mod kind;
mod phrases;
mod wait;

use crate::shared::Shared;
use crate::table::{Running, Table};
use crate::task::label;
use crate::{Frame, Lease, LogQuery, Monitor, PREAMBLE, Status, Task};
use judge::{Contribution, add_up, answer, last_lines};
use phrases::{ago, changed, name};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tailcue_stream::{Postmortem, Report, State};
use wait::{Seen, Waited};

/// The most characters for what fails, in all, and the least for each failure.
const FAILURE_CHARS: usize = 3000;
const LEAST_FAILURE_CHARS: usize = 500;
/// Of a failed run, this many lines are read back.
const MAX_RUN_LINES: u64 = 50_000;

/// The answer to [`Session::check`](crate::Session::check).
#[derive(Debug)]
pub struct Check {
    state: Option<State>,
    /// The first line, after its first word.
    why: String,
    /// One for each monitor.
    lines: Vec<String>,
    failures: Vec<(Task, Report)>,
}

impl Check {
    pub(crate) fn run(shared: &Arc<Shared>, project: Option<&Path>, timeout: Duration) -> Self {
        let is_here = |task: &Task| {
            project.is_none_or(|project| {
                task.project == project || task.directory.starts_with(project) && !task.project.starts_with(project)
            })
        };
        let waited = wait::wait(shared, &is_here, timeout);
        let mut answers: Vec<(Task, Contribution, String)> = Vec::new();
        for seen in &waited.running {
            let answer = answer(seen, &waited);
            let line = describe(seen, &answer, &waited);
            answers.push((seen.task.clone(), answer, line));
        }
        answers.extend(unwatched(&shared.table(), &waited, &is_here));
        let (state, why) = add_up(&answers, &waited);
        let mut failed: Vec<(&Task, RangeInclusive<u64>)> = Vec::new();
        for (task, answer, _) in &answers {
            if let Contribution::Failing(runs) = answer {
                failed.extend(runs.iter().map(|lines| (task, lines.clone())));
            }
        }
        failed.truncate(FAILURE_CHARS / LEAST_FAILURE_CHARS);
        let chars = FAILURE_CHARS / failed.len().max(1);
        let failures = failed.into_iter().map(|(task, lines)| (task.clone(), postmortem(shared, task, lines, chars)));
        let lines = answers.iter().map(|(task, _, line)| format!("{} {line}", name(task)));
        Check { state, why, lines: lines.collect(), failures: failures.collect() }
    }

    /// `Passing` if all are known to be well, `Failing` if any fails, and otherwise `None`.
    pub fn state(&self) -> Option<State> {
        self.state
    }

    /// The answer for a model. It leaves out a failure that the events which go with it show.
    pub fn text(&self, events: Option<&Lease>) -> String {
        let word = match self.state {
            Some(State::Failing) => "Failing",
            Some(_) => "Passing",
            None => "Unknown",
        };
        let mut lines = vec![format!("{word} ({}).", self.why)];
        lines.extend(self.lines.iter().cloned());
        let is_shown = |task: &Task, line: &u64| events.is_some_and(|events| events.shows(task.task_id, *line));
        let mut unshown = self
            .failures
            .iter()
            .filter(|(task, report)| {
                !report.text.is_empty()
                    && (report.failures.is_empty() || !report.failures.iter().all(|line| is_shown(task, line)))
            })
            .peekable();
        lines.extend(unshown.peek().map(|_| PREAMBLE.into()));
        for (task, report) in unshown {
            lines.push(format!(
                "What fails in {}:\n<output>\n{}\n</output>",
                name(task),
                Frame::Xml.escape(&report.text)
            ));
        }
        lines.join("\n")
    }
}

/// The answers for the monitors that the check has not watched running.
fn unwatched(table: &Table, waited: &Waited, is_here: &dyn Fn(&Task) -> bool) -> Vec<(Task, Contribution, String)> {
    let mut answers = Vec::new();
    for Running { task, .. } in &table.running {
        if !is_here(task) {
            let line = format!("is not counted: it watches another checkout, {}.", task.project.display());
            answers.push((task.clone(), Contribution::NotCounted, line));
        } else if waited.running.iter().all(|seen| seen.task.task_id != task.task_id) {
            let answer = Contribution::Unknown("came during this check. Call task_check again".into());
            answers.push((task.clone(), answer, "was not checked.".into()));
        }
    }
    for postponed in table.postponed.iter().filter(|postponed| is_here(&postponed.task)) {
        let line = Frame::Xml.escape(&postponed.explanation()).to_string();
        answers.push((postponed.task.clone(), Contribution::Unknown("has not been taken over".into()), line));
    }
    for task in table.unresolved().filter(|task| is_here(task)) {
        let cause = task.ending.map(|ending| ending.cause.to_string()).unwrap_or_default();
        let line = format!("has ended ({cause}). Start it again, or pass it to task_stop to leave it out.");
        let answer = match task.status() {
            Status::Failed if !table.barred.contains(&task.task_id) => Contribution::Failing(vec![last_lines(task)]),
            _ => Contribution::Unknown("has ended".into()),
        };
        answers.push((task.clone(), answer, line));
    }
    answers
}

/// A monitor's line, after its name.
fn describe(seen: &Seen, answer: &Contribution, waited: &Waited) -> String {
    let mut line = match (answer, seen.task.state) {
        (Contribution::NotCounted, _) => return "is not counted: it gives no verdicts.".into(),
        (Contribution::Good | Contribution::Failing(_), Some(state)) => format!("is {state}"),
        (_, Some(state)) if state.is_good() && !seen.standing.is_under_way => format!("was {state}"),
        _ if seen.standing.is_under_way => return "is still running.".into(),
        (_, Some(state)) => return format!("is {state}."),
        (_, None) => "has no known state".into(),
    };
    let verdicts = &seen.standing.verdicts;
    if let Some(at) = verdicts.iter().map(|verdict| verdict.at).max() {
        line += &format!(", as of {}", ago(at));
    }
    let began = verdicts.iter().map(|verdict| verdict.began).max().unwrap_or(seen.started);
    match &waited.edits.file {
        _ if seen.has_reacted => {}
        Some(edit) if edit.at > began => line += &format!(": that is from before {}", changed(edit)),
        _ if verdicts.len() == 1 => line += ": it has not run again",
        _ => {}
    }
    let mut parts = Vec::new();
    for verdict in verdicts.iter().filter(|verdict| !verdict.part.is_empty()) {
        let state = verdict.state.map_or("not known".into(), |state| state.to_string());
        parts.push(format!("{} {state} {}", Frame::Xml.escape(&label(&verdict.part)), ago(verdict.at)));
    }
    if !parts.is_empty() {
        line += &format!(". Parts: {}", tailcue_stream::cut(&parts.join(", "), 300));
    }
    line + "."
}

/// The lines that best say what failed among these.
fn postmortem(shared: &Arc<Shared>, task: &Task, lines: RangeInclusive<u64>, max_chars: usize) -> Report {
    let first = (*lines.start()).max(lines.end().saturating_sub(MAX_RUN_LINES));
    let query = LogQuery { lines: first..=*lines.end(), ..LogQuery::default() };
    let mut postmortem = Postmortem::new(Instant::now());
    let read = Monitor { shared: Arc::clone(shared), id: task.task_id }.read_log(&query, |line| {
        if !line.is_gap {
            postmortem.add(line.number, &line.text);
        }
        std::io::Result::Ok(())
    });
    match read {
        Ok(()) => postmortem.report(max_chars),
        Err(error) => Report { text: format!("[tailcue: its log cannot be read: {error}]"), ..Report::default() },
    }
}
