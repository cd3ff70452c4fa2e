//! When a command that repeats is run again: after a fixed rest, or when files have changed. Time is an argument.
//!
//! A command may write what it watches, and nothing says who wrote a file. But its own writes come in every run and
//! never between two. So a file that keeps changing in runs first gets a pause between them, in which a person's
//! next save would fall, and only then is taken for the command's own.

use crate::files::Changed;
use crate::store::{Run, Runs};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// After a file has changed in this many runs in a row, the next comes after a pause. After that many, none does.
const RUNS_BEFORE_PAUSE: u32 = 2;
const RUNS_BEFORE_HOLD: u32 = 4;
/// The same for a command whose files have new names each time, and for two that write what the other watches.
const LONGEST_CHAIN: u32 = 12;
/// The pause is as long as the run, within these bounds.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A file's time is coarser than the clock, and its event comes a little late.
const SLACK: Duration = Duration::from_millis(20);

/// The wait between the end of a run and the next, from the shortest to the longest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Next {
    AtOnce,
    AfterPause,
    NotYet,
}

pub(crate) struct Schedule {
    every: Option<Duration>,
    /// Those of the whole project, and this one's place among them. A poll has neither.
    runs: Option<Runs>,
    run: Option<Run>,
    next: Next,
    began: SystemTime,
    ended: Option<SystemTime>,
    /// The files that changed during this run, and when.
    written: HashMap<String, SystemTime>,
    /// For each file that changed during the run before, in how many runs in a row it has.
    streaks: HashMap<String, u32>,
    /// When the agent last began to wait for this run. What changed before that may be its own edit.
    checked_at: Option<SystemTime>,
    /// How many runs in a row were caused by a change made while some command ran.
    chain: u32,
    /// When the first change came that starts no run, since it was taken for the command's own.
    held_since: Option<SystemTime>,
}

impl Schedule {
    /// The first run begins. Without `every`, changes start the others.
    pub(crate) fn new(every: Option<Duration>, runs: Option<Runs>, now: SystemTime) -> Self {
        Schedule {
            every,
            run: runs.as_ref().and_then(Runs::begin),
            runs,
            next: Next::NotYet,
            began: now,
            ended: None,
            written: HashMap::new(),
            streaks: HashMap::new(),
            checked_at: None,
            chain: 0,
            held_since: None,
        }
    }

    pub(crate) fn begin_run(&mut self, now: SystemTime) {
        let mut next = Schedule::new(self.every, self.runs.clone(), now);
        for (name, at) in self.written.drain() {
            let streak = self.streaks.get(&name).unwrap_or(&0) + u32::from(Some(at) > self.checked_at);
            next.streaks.insert(name, streak);
        }
        next.chain = self.chain + u32::from(self.checked_at.is_none_or(|checked| checked < self.began));
        *self = next;
    }

    pub(crate) fn end_run(&mut self, now: SystemTime) {
        self.ended.get_or_insert(now);
        self.run = None;
    }

    /// How long after the end of the run the next one is due, if it is.
    pub(crate) fn rest(&self) -> Option<Duration> {
        let took = self.ended.and_then(|ended| ended.duration_since(self.began).ok()).unwrap_or_default();
        self.every.or(match self.next {
            Next::AtOnce => Some(Duration::ZERO),
            Next::AfterPause => Some(took.clamp(SHORTEST_PAUSE, LONGEST_PAUSE)),
            Next::NotYet => None,
        })
    }

    /// Takes in changes. Returns the first in this run that is taken for the command's own.
    pub(crate) fn note(&mut self, changes: Vec<Changed>) -> Option<PathBuf> {
        let mut first_held = None;
        let quiet_since = self.runs.as_ref().map_or(self.ended, Runs::quiet_since);
        for Changed { path, at } in changes {
            let name = name(&path);
            if at + SLACK < self.began || self.ended.is_some_and(|ended| at > ended + SLACK) {
                self.streaks.remove(&name);
                self.written.remove(&name);
                if quiet_since.is_some_and(|since| at > since + SLACK) {
                    self.chain = 0;
                }
            } else {
                self.written.insert(name.clone(), at);
            }
            let runs = self.streaks.get(&name).unwrap_or(&0) + 1;
            if runs < RUNS_BEFORE_HOLD && self.chain < LONGEST_CHAIN {
                self.next = self.next.min(if runs < RUNS_BEFORE_PAUSE { Next::AtOnce } else { Next::AfterPause });
            } else if self.held_since.is_none() {
                self.held_since = Some(at);
                first_held = Some(path);
            }
        }
        first_held
    }

    /// Makes a run that is being put off due at once, because the agent has waited for a verdict `since` then.
    /// A change from before that may have been the agent's edit, and not the command's own write.
    pub(crate) fn run_now(&mut self, since: SystemTime) {
        self.checked_at = Some(since);
        if self.next == Next::AfterPause || self.held_since.is_some_and(|held| held <= since) {
            self.next = Next::AtOnce;
        }
    }
}

/// A file's path without digits, since the name of a generated report often has a count or a time in it.
fn name(path: &Path) -> String {
    path.to_string_lossy().replace(|c: char| c.is_ascii_digit(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn second(n: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(n)
    }

    fn change(schedule: &mut Schedule, path: &str, at: u64) {
        schedule.note(vec![Changed { path: path.into(), at: second(at) }]);
    }

    /// Run `n` takes from second `10 n` to `10 n + 2`, and `path` changes in the middle. Gives the rest after it.
    fn run_writing(schedule: &mut Schedule, n: u64, path: &str) -> Option<u64> {
        if n > 0 {
            schedule.begin_run(second(10 * n));
        }
        change(schedule, path, 10 * n + 1);
        schedule.end_run(second(10 * n + 2));
        schedule.rest().map(|rest| rest.as_secs())
    }

    #[test]
    fn a_file_that_changes_in_every_run_stops_starting_them_until_a_check_asks() {
        let mut schedule = Schedule::new(None, None, second(0));
        let rests: Vec<_> = (0..4).map(|n| run_writing(&mut schedule, n, &format!("report{n}.txt"))).collect();
        assert_eq!(rests, [Some(0), Some(2), Some(2), None]);
        schedule.run_now(second(30));
        assert_eq!(schedule.rest(), None);
        schedule.run_now(second(35));
        assert_eq!(schedule.rest(), Some(Duration::ZERO));
    }

    #[test]
    fn a_file_that_also_changes_between_runs_is_not_the_commands_own() {
        let mut schedule = Schedule::new(None, None, second(0));
        for n in 0..30 {
            assert_eq!(run_writing(&mut schedule, n, "lib.rs").map(|_| n), Some(n));
            if n % 3 == 2 {
                change(&mut schedule, "lib.rs", 10 * n + 3);
            }
        }
    }

    #[test]
    fn edits_that_are_each_followed_by_a_check_are_never_the_commands_own() {
        let mut schedule = Schedule::new(None, None, second(0));
        for n in 0..30 {
            assert_eq!(run_writing(&mut schedule, n, "lib.rs"), Some(0));
            schedule.run_now(second(10 * n + 2));
        }
    }

    #[test]
    fn files_with_ever_new_names_do_not_loop_for_ever() {
        let mut schedule = Schedule::new(None, None, second(0));
        assert!((0..20).any(|n| run_writing(&mut schedule, n, &"x".repeat(n as usize + 1)).is_none()));
    }
}
