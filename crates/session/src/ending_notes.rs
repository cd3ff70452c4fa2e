//! What an ending says besides its cause, so that a broken or cut-short watch does not pass for a good one.

use crate::runner::BROKEN_PIPE;
use crate::{Cause, Launch};
use std::time::{Duration, Instant};
use tailcue_process::{Exit, Outcome};

/// A log's existing lines have been printed within this time.
const REPLAY_TIME: Duration = Duration::from_secs(1);

/// What was known at the start that the notes depend on.
pub(crate) struct EndingNotes {
    started: Instant,
    gave_max_events: bool,
    gave_idle_timeout: bool,
    replays_old_lines: bool,
    last_pipeline: Vec<String>,
    watch_hint: Option<String>,
}

impl EndingNotes {
    pub(crate) fn new(Launch { setup, approved, .. }: &Launch) -> Self {
        EndingNotes {
            started: Instant::now(),
            gave_max_events: setup.args.max_events.is_some(),
            gave_idle_timeout: setup.args.idle_timeout_ms.is_some(),
            replays_old_lines: approved.replays_old_lines(),
            last_pipeline: approved.last_pipeline().to_vec(),
            watch_hint: watch_hint(approved.command()),
        }
    }

    /// One sentence for each thing to say.
    pub(crate) fn of(&self, cause: Cause, outcome: &Outcome) -> Vec<String> {
        let old_line = cause == Cause::Until && self.replays_old_lines && self.started.elapsed() < REPLAY_TIME;
        let old_line = old_line.then(|| "The line was there from the start, so it may be from an earlier run.".into());
        let killed = outcome.killed.then(|| "SIGKILL was needed.".into());
        let spared = (!outcome.spared.is_empty())
            .then(|| format!("Left running, since it may hold the user's own work: {}.", outcome.spared.join(", ")));
        let ran_once = self.watch_hint.clone().filter(|_| matches!(cause, Cause::Exit(0..126)));
        let notes = [
            self.limit(cause, outcome),
            old_line,
            ran_once,
            self.failed_stages(cause, outcome),
            swept(outcome),
            spared,
            killed,
        ];
        notes.into_iter().flatten().map(|note| crate::task::one_line(&note, 400)).collect()
    }

    fn limit(&self, cause: Cause, outcome: &Outcome) -> Option<String> {
        let lift = match cause {
            Cause::MaxEvents if self.gave_max_events => "leave out max_events and set persistent",
            Cause::Idle if self.gave_idle_timeout => "leave out idle_timeout_ms and set persistent",
            Cause::MaxEvents | Cause::Idle => "set persistent",
            Cause::Timeout => "leave out timeout_ms",
            _ => return None,
        };
        Some(match outcome.exit {
            Exit::Code(code) if !outcome.stopped => {
                format!("The command exited with code {code} as the limit was reached.")
            }
            _ => format!("The command had not finished. To let it run on, {lift}."),
        })
    }

    fn failed_stages(&self, cause: Cause, Outcome { stages, .. }: &Outcome) -> Option<String> {
        let (_, earlier) = stages.split_last().filter(|_| matches!(cause, Cause::Exit(_)))?;
        let names = Some(&self.last_pipeline).filter(|names| names.len() == stages.len());
        let describe = |(at, code): (usize, &i32)| {
            let name = names.map_or_else(|| format!("stage {}", at + 1), |names| format!("`{}`", names[at]));
            (!matches!(*code, 0 | BROKEN_PIPE)).then(|| format!("{name} exited with code {code}"))
        };
        let failed: Vec<String> = earlier.iter().enumerate().filter_map(describe).collect();
        (!failed.is_empty()).then(|| format!("In the last pipeline, {}.", failed.join(" and ")))
    }
}

/// How to make a test runner or a checker run after each edit, if the command is one that does not.
fn watch_hint(command: &str) -> Option<String> {
    let words: Vec<&str> = command.split_whitespace().map(|word| word.rsplit('/').next().unwrap_or(word)).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let how = if words.iter().any(|word| word.starts_with("--watch") || matches!(*word, "watch" | "-w")) {
        return None;
    } else if has(&["vitest", "mocha", "ava", "tsc"]) {
        "add --watch, or set on_change"
    } else if has(&["jest"]) {
        "add --watchAll, or set on_change"
    } else if has(&["test"]) && has(&["npm", "pnpm", "yarn", "bun", "deno"]) {
        "pass its --watch flag, or set on_change"
    } else if has(&["pytest", "rspec", "phpunit"]) || (has(&["test"]) && has(&["cargo", "go", "mix", "dotnet", "make"]))
    {
        "set on_change"
    } else {
        return None;
    };
    Some(format!("It ran once. To run it after each edit, {how}."))
}

fn swept(outcome: &Outcome) -> Option<String> {
    let names = Some(outcome.swept_names.join(", ")).filter(|names| !names.is_empty())?;
    let advice = if outcome.daemonized { " To keep a daemon running, run it in the foreground." } else { "" };
    Some(format!("Ended with the monitor: {names}.{advice}"))
}
