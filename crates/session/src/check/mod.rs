//! "Is it green?" after an edit: the verdicts of all the session's monitors, and what they add up to.

mod edits;
mod wait;

use crate::shared::Shared;
use crate::table::{Running, Table};
use crate::task::label;
use crate::{Frame, Lease, LogQuery, Monitor, PREAMBLE, Status, Task};
use edits::Edit;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tailcue_stream::{Postmortem, Report, State};
use wait::{Seen, Waited};

/// The most characters for what fails, in all, and the least for each failure.
const FAILURE_CHARS: usize = 3000;
const LEAST_FAILURE_CHARS: usize = 500;
/// Of a failed run, this many lines are read back. Where no run has failed, the last few lines may say what did.
const MAX_RUN_LINES: u64 = 50_000;
const LAST_LINES: u64 = 30;
/// What changes this shortly before a verdict is taken for the run's own output.
const OUTPUT_TIME: Duration = Duration::from_secs(1);

const NOTHING_WATCHES: &str = "no monitor gives verdicts. Start a watcher, or a command with on_change";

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

/// What one monitor adds to the answer.
enum Contribution {
    Good,
    /// These lines say why.
    Failing(Vec<RangeInclusive<u64>>),
    Unknown(String),
    NotCounted,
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

fn answer(seen: &Seen, waited: &Waited) -> Contribution {
    let failed = || seen.standing.verdicts.iter().filter(|verdict| verdict.is_failing());
    let is_after_edit = |began| waited.edits.latest.is_some_and(|edit| edit <= began);
    match seen.task.state {
        _ if !seen.is_counted() => Contribution::NotCounted,
        Some(State::Waiting) => Contribution::Unknown("waits for input".into()),
        Some(State::Stalled) => Contribution::Unknown("has stalled".into()),
        _ if seen.standing.is_under_way && !failed().any(|verdict| is_after_edit(verdict.began)) => {
            Contribution::Unknown("is still running. Call task_check again".into())
        }
        Some(State::Failing) if failed().next().is_none() => Contribution::Failing(vec![last_lines(&seen.task)]),
        Some(State::Failing) => Contribution::Failing(failed().map(|verdict| verdict.lines.clone()).collect()),
        Some(State::Ready | State::Passing) => doubt(seen, waited).map_or(Contribution::Good, Contribution::Unknown),
        None if seen.is_rerun_on_change => {
            Contribution::Unknown("exited with 0, though one of its steps failed. Join them with &&".into())
        }
        None if seen.is_poll => Contribution::Unknown("is a poll, which gives no verdict. on_change does".into()),
        None => {
            Contribution::Unknown("has given no verdict that tailcue knows. Read its output, or use on_change".into())
        }
    }
}

/// Why a watcher's pass may not hold for the last edit, though it has not begun another run.
fn doubt(seen: &Seen, waited: &Waited) -> Option<String> {
    let edit = waited.edits.source.as_ref().filter(|edit| edit.at > seen.started && !seen.is_rerun_on_change)?;
    let passes = seen.standing.verdicts.iter().filter(|verdict| verdict.state == Some(State::Passing));
    passes.filter(|verdict| verdict.began < edit.at).find_map(|verdict| {
        if edit.at + OUTPUT_TIME < verdict.at {
            Some(format!("was in mid-run when {}, and has not run again", changed(edit)))
        } else if verdict.at < edit.at && !verdict.announces_runs {
            Some(format!("may be running unseen since {}. Call task_check again", changed(edit)))
        } else {
            None
        }
    })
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

/// The state of all, and the reason for it.
fn add_up(answers: &[(Task, Contribution, String)], waited: &Waited) -> (Option<State>, String) {
    let failing = answers.iter().filter(|(_, answer, _)| matches!(answer, Contribution::Failing(_)));
    let failing: Vec<String> = failing.map(|(task, ..)| name(task)).collect();
    let unknown = answers.iter().find_map(|(task, answer, _)| match answer {
        Contribution::Unknown(why) => Some(format!("{} {why}", name(task))),
        _ => None,
    });
    // An edit that no monitor has had anything to say about.
    let unseen = |edit: &Option<Edit>| {
        let is_older = |seen: &Seen, edit: &Edit| {
            !seen.has_reacted && seen.started < edit.at && seen.standing.verdicts.iter().all(|it| it.at < edit.at)
        };
        let mut counted = waited.running.iter().filter(|seen| seen.is_counted()).peekable();
        let edit = edit.as_ref().filter(|edit| counted.peek().is_some() && counted.all(|seen| is_older(seen, edit)))?;
        Some(format!("nothing has run since {}", changed(edit)))
    };
    let good = answers.iter().filter(|(_, answer, _)| matches!(answer, Contribution::Good)).count();
    let doubt = unseen(if waited.was_cut_short { &waited.edits.file } else { &waited.edits.source });
    let doubt = doubt.or_else(|| unseen(&waited.edits.removal));
    let stale = waited.edits.source.as_ref().and_then(|edit| {
        let is_older = |seen: &&Seen| {
            let began = seen.standing.verdicts.iter().map(|verdict| verdict.began).max().unwrap_or(seen.started);
            seen.is_counted()
                && !seen.has_reacted
                && seen.standing.verdicts.iter().all(|it| it.at < edit.at)
                && began < edit.at
        };
        let names: Vec<String> = waited.running.iter().filter(is_older).map(|seen| name(&seen.task)).collect();
        (!names.is_empty() && failing.is_empty()).then(|| format!("{} did not react to the edit", names.join(", ")))
    });
    let remark = unseen(&waited.edits.file).or_else(|| unseen(&waited.edits.folder)).or(stale);
    let remark = remark.map(|remark| format!(", but {remark}")).unwrap_or_default();
    if !failing.is_empty() {
        (Some(State::Failing), failing.join(", ") + &remark)
    } else if let Some(why) = unknown.or(doubt) {
        (None, why)
    } else if good == 0 {
        (None, NOTHING_WATCHES.into())
    } else {
        (Some(State::Passing), format!("{good} monitor{}{remark}", if good == 1 { "" } else { "s" }))
    }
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

fn last_lines(task: &Task) -> RangeInclusive<u64> {
    task.tally.lines.saturating_sub(LAST_LINES).max(1)..=task.tally.lines
}

fn name(task: &Task) -> String {
    format!("\"{}\"", Frame::Xml.escape(&task.description))
}

fn changed(edit: &Edit) -> String {
    let path = Some(label(&edit.path.to_string_lossy())).filter(|path| !path.is_empty());
    format!("{} changed {}", Frame::Xml.escape(path.as_deref().unwrap_or("the project's folder")), ago(edit.at))
}

fn ago(at: Instant) -> String {
    format!("{} ago", crate::notes::age(at.elapsed()))
}
