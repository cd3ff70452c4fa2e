//! Whether each monitor's verdict holds for the last edit, and what the verdicts add up to.

use super::edits::Edit;
use super::phrases::{changed, name};
use super::wait::{Seen, Waited};
use crate::Task;
use std::ops::RangeInclusive;
use std::time::Duration;
use tailcue_stream::State;

/// Where no run has failed, this many of the last lines may say what did.
const LAST_LINES: u64 = 30;
/// What changes this shortly before a verdict is taken for the run's own output.
const OUTPUT_TIME: Duration = Duration::from_secs(1);

const NOTHING_WATCHES: &str = "no monitor gives verdicts. Start a watcher, or a command with on_change";
const TOO_LARGE: &str = "the project is too large to search for edits, and not every monitor ran during this check";

/// What one monitor adds to the answer.
pub(super) enum Contribution {
    Good,
    /// These lines say why.
    Failing(Vec<RangeInclusive<u64>>),
    Unknown(String),
    NotCounted,
}

pub(super) fn answer(seen: &Seen, waited: &Waited) -> Contribution {
    let failed = || seen.standing.verdicts.iter().filter(|verdict| verdict.is_failing());
    match seen.task.state {
        _ if !seen.is_counted() => Contribution::NotCounted,
        Some(State::Waiting) => Contribution::Unknown("waits for input".into()),
        Some(State::Stalled) => Contribution::Unknown("has stalled".into()),
        _ if seen.standing.is_under_way && !seen.has_failed_since(&waited.edits) => {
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

pub(super) fn last_lines(task: &Task) -> RangeInclusive<u64> {
    task.tally.lines.saturating_sub(LAST_LINES).max(1)..=task.tally.lines
}

/// The state of all, and the reason for it.
pub(super) fn add_up(answers: &[(Task, Contribution, String)], waited: &Waited) -> (Option<State>, String) {
    let mut failing = Vec::new();
    let mut unknown = None;
    let mut good = 0;
    for (task, answer, _) in answers {
        match answer {
            Contribution::Good => good += 1,
            Contribution::Failing(_) => failing.push(name(task)),
            Contribution::Unknown(why) => unknown = unknown.or(Some(format!("{} {why}", name(task)))),
            Contribution::NotCounted => {}
        }
    }
    let but = |remark: Option<String>| remark.map(|remark| format!(", but {remark}")).unwrap_or_default();
    let remark = unseen(&waited.edits.file, waited).or_else(|| unseen(&waited.edits.folder, waited));
    if !failing.is_empty() {
        return (Some(State::Failing), failing.join(", ") + &but(remark));
    }
    if let Some(why) = unknown.or_else(|| doubt_of_all(waited)) {
        return (None, why);
    }
    if good == 0 {
        return (None, NOTHING_WATCHES.into());
    }
    let plural = if good == 1 { "" } else { "s" };
    (Some(State::Passing), format!("{good} monitor{plural}{}", but(remark.or_else(|| left_behind(waited)))))
}

/// Why the passes may all be from before an edit that matters.
fn doubt_of_all(waited: &Waited) -> Option<String> {
    if waited.is_too_large && waited.counted().any(|seen| !seen.has_reacted) {
        return Some(TOO_LARGE.into());
    }
    let edit = if waited.was_cut_short { &waited.edits.file } else { &waited.edits.input };
    unseen(edit, waited).or_else(|| unseen(&waited.edits.removal, waited))
}

/// Tells of an edit that no monitor has had anything to say about.
fn unseen(edit: &Option<Edit>, waited: &Waited) -> Option<String> {
    let edit = edit.as_ref()?;
    let is_unseen = waited.counted().next().is_some() && waited.counted().all(|seen| predates(seen, edit));
    is_unseen.then(|| format!("nothing has run since {}", changed(edit)))
}

/// Names the monitors that did not run for the last edit of a source.
fn left_behind(waited: &Waited) -> Option<String> {
    let edit = waited.edits.source.as_ref()?;
    let names: Vec<String> =
        waited.counted().filter(|seen| predates(seen, edit)).map(|seen| name(&seen.task)).collect();
    (!names.is_empty()).then(|| format!("{} did not react to the edit", names.join(", ")))
}

/// Whether all that this monitor has said is from before the edit.
fn predates(seen: &Seen, edit: &Edit) -> bool {
    !seen.has_reacted && seen.started < edit.at && seen.standing.verdicts.iter().all(|verdict| verdict.at < edit.at)
}
