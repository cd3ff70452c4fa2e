//! Gives the monitors time to react to an edit, and waits for their runs.

use super::edits::Edits;
use crate::command::PumpHandle;
use crate::shared::Shared;
use crate::{Task, TaskId, checkout};
use std::time::{Duration, Instant, SystemTime};
use tailcue_stream::{Standing, State, Verdict};

/// How long a watcher has to begin a run.
const REACTION_TIME: Duration = Duration::from_secs(2);
/// How long it has after any run that ends later: it may have queued the next, or watch what that one built.
const FOLLOW_UP_TIME: Duration = Duration::from_millis(200);
/// A command that has given no verdict is taken to be starting up for this long at most, and while it keeps printing.
const START_UP_TIME: Duration = Duration::from_secs(30);
/// In a tree that takes longer than this to list, the last edit is not known.
const LONGEST_SEARCH: Duration = Duration::from_secs(5);
const INTERVAL: Duration = Duration::from_millis(15);

/// One running monitor, as of the last look.
pub(super) struct Seen {
    pub(super) task: Task,
    pub(super) standing: Standing,
    pub(super) started: Instant,
    pub(super) is_read_only: bool,
    pub(super) is_poll: bool,
    pub(super) is_rerun_on_change: bool,
    /// Every part has run since the edit.
    pub(super) has_reacted: bool,
    is_printing: bool,
}

pub(super) struct Waited {
    pub(super) running: Vec<Seen>,
    pub(super) edits: Edits,
    /// The search for edits gave up, so `edits` is empty whatever has changed.
    pub(super) is_too_large: bool,
    /// Time was up before all had had their time to react.
    pub(super) was_cut_short: bool,
}

struct Watched {
    id: TaskId,
    pump: PumpHandle,
}

pub(super) fn wait(shared: &Shared, counts: &dyn Fn(&Task) -> bool, timeout: Duration) -> Waited {
    let (start, clock) = (Instant::now(), SystemTime::now());
    let last_check = shared.table().last_check;
    let (watched, projects) = watched(shared, counts);
    for monitor in &watched {
        monitor.pump.look_at_files();
    }
    let age = shared.table().running.iter().map(|running| running.task.age_ms()).max().unwrap_or(0);
    let oldest_start = start.checked_sub(Duration::from_millis(age)).unwrap_or(start);
    let edits = Edits::find(&projects, shared.store.root(), oldest_start, LONGEST_SEARCH);
    let is_too_large = edits.is_none();
    let edits = edits.unwrap_or_default();
    shared.look_at_ports();
    // The run usually begins while the model is still writing its call. That is known to be the edit's only if
    // the project's last change came after the run before and after the last check, and this run soon followed it.
    let is_reaction = |verdict: &Verdict| {
        let is_cause = |edit: Instant| {
            let is_new = verdict.follows.is_some_and(|before| before < edit) && last_check < Some(edit);
            is_new && (edit..=edit + REACTION_TIME).contains(&verdict.began)
        };
        verdict.began >= start || edits.latest.is_some_and(is_cause)
    };
    let mut react_by = start + REACTION_TIME;
    loop {
        let running: Vec<Seen> =
            watched.iter().filter_map(|monitor| look(shared, monitor, clock, is_reaction)).collect();
        let now = Instant::now();
        let is_busy = running.iter().any(|seen| seen.is_worth_waiting_for(&edits));
        if is_busy {
            react_by = react_by.max(now + FOLLOW_UP_TIME);
        }
        let may_react = now < react_by && running.iter().any(|seen| seen.can_react() && !seen.has_reacted);
        if !(is_busy || may_react) || now - start >= timeout {
            shared.table().last_check = Some(now);
            return Waited { running, edits, is_too_large, was_cut_short: may_react };
        }
        std::thread::sleep(INTERVAL);
    }
}

impl Waited {
    pub(super) fn counted(&self) -> impl Iterator<Item = &Seen> {
        self.running.iter().filter(|seen| seen.is_counted())
    }
}

impl Seen {
    /// A log's tail or a health poll says nothing of an edit, unless it has shown verdicts.
    pub(super) fn is_counted(&self) -> bool {
        !self.is_read_only || self.standing.gives_verdicts
    }

    /// Whether a run that began after the last edit has failed.
    pub(super) fn has_failed_since(&self, edits: &Edits) -> bool {
        let mut failed = self.standing.verdicts.iter().filter(|verdict| verdict.is_failing());
        failed.any(|verdict| edits.latest.is_some_and(|edit| edit <= verdict.began))
    }

    /// A runner that cannot load a file may never give its verdict, so a failed run is awaited only while it prints.
    fn is_worth_waiting_for(&self, edits: &Edits) -> bool {
        self.is_counted() && self.standing.is_under_way && (self.is_printing || !self.has_failed_since(edits))
    }

    fn can_react(&self) -> bool {
        self.is_counted() && !self.is_poll
    }
}

/// The running monitors that count, and their projects.
fn watched(shared: &Shared, counts: &dyn Fn(&Task) -> bool) -> (Vec<Watched>, Vec<std::path::PathBuf>) {
    let table = shared.table();
    let running = || table.running.iter().filter(|running| counts(&running.task));
    let mut projects: Vec<_> = running().map(|running| running.task.project.clone()).collect();
    // A project may ignore a repository inside it.
    for Task { project, directory, .. } in running().map(|running| &running.task) {
        projects.extend(checkout::top(directory).filter(|top| top.starts_with(project)).map(Into::into));
    }
    projects.sort();
    projects.dedup();
    let watched = running().map(|it| Watched { id: it.task.task_id, pump: it.pump.clone() });
    (watched.collect(), projects)
}

/// Also starts any run that is being put off, since the agent has waited `since` then. `None` once the monitor has ended.
fn look(shared: &Shared, monitor: &Watched, since: SystemTime, is_reaction: impl Fn(&Verdict) -> bool) -> Option<Seen> {
    let is_due = monitor.pump.run_now(since);
    let table = shared.table();
    let running = table.running(monitor.id)?;
    let task = running.task.clone();
    let mut standing = running.snapshot.standing.clone();
    let is_read_only = running.defaults.is_read_only;
    let is_poll = running.args.every_ms.is_some();
    let age = Duration::from_millis(task.age_ms());
    let is_printing = running.snapshot.last_line.as_ref().is_none_or(|line| line.at.elapsed() < REACTION_TIME);
    let is_unknown = task.state.is_none() && standing.verdicts.is_empty() && !is_read_only && !is_poll;
    standing.is_under_way |= is_due || (is_unknown && is_printing && age < START_UP_TIME);
    // No verdict will come until someone acts.
    standing.is_under_way &= !matches!(task.state, Some(State::Waiting | State::Stalled));
    Some(Seen {
        has_reacted: !standing.verdicts.is_empty() && standing.verdicts.iter().all(is_reaction),
        started: Instant::now().checked_sub(age).unwrap_or_else(Instant::now),
        is_read_only,
        is_poll,
        is_printing,
        is_rerun_on_change: !running.args.on_change.is_empty(),
        task,
        standing,
    })
}
