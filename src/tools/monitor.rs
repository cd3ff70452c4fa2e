//! The `monitor` tool.

use super::arguments::Argument;
use super::arguments::Kind::{Folder, Number, Regex, Switch, Text, Toggle, Word};
use super::call::{Failure, Output, Unannounced};
use super::caller::{Approved, Caller};
use super::unblock::unblock;
use crate::{MonitorArgs, Session, Started};
use std::sync::Arc;
use tailcue_session::{DAY_MS, DEFAULT_IDLE_TIMEOUT_MS, DEFAULT_MAX_EVENTS, MAX_IDLE_TIMEOUT_MS, MAX_MAX_EVENTS};

/// The model wrote the command, so a long one need not be read back in full.
const ECHOED_COMMAND_CHARS: usize = 2000;

/// The arguments of the `monitor` tool, which are also the flags of `tailcue run`.
pub fn arguments() -> Vec<Argument<MonitorArgs>> {
    let row = Argument::<MonitorArgs>::new;
    vec![
        row("command", Text(|args, text| args.command = text)).required().description("The bash command."),
        row("description", Text(|args, text| args.description = Some(text)))
            .description("A short label.")
            .help("A label [default: the command]"),
        row("max_events", Number(1..=MAX_MAX_EVENTS, |args, count| args.max_events = Some(count)))
            .description(format!("Stop after this many events. Default {DEFAULT_MAX_EVENTS}."))
            .help(format!(
                "Stop after this many events, at most {MAX_MAX_EVENTS} [default: {DEFAULT_MAX_EVENTS}, unless persistent]"
            )),
        row("idle_timeout_ms", Number(1..=MAX_IDLE_TIMEOUT_MS, |args, ms| args.idle_timeout_ms = Some(ms)))
            .description(format!("Stop after this long with no output. Default {DEFAULT_IDLE_TIMEOUT_MS}."))
            .help(format!(
                "Stop after this long with no output, at most {MAX_IDLE_TIMEOUT_MS} \
                 [default: {DEFAULT_IDLE_TIMEOUT_MS}, unless persistent]"
            )),
        row("directory", Folder(|args, path| args.directory = Some(path)))
            .description("Absolute path in the workspace. Default: the project root.")
            .help("Where to run: an absolute path in the workspace [default: the project root]"),
        row("match", Regex(|args, regex| args.matching = Some(regex)))
            .description(
                "Regex. Only matching lines are events. Use it to hear \"ready\" from a server that must keep running.",
            )
            .help("Only lines that match become events"),
        row("ignore", Regex(|args, regex| args.ignore = Some(regex)))
            .description("Regex. Matching lines are not events.")
            .help("Lines that match do not become events"),
        row("until", Regex(|args, regex| args.until = Some(regex)))
            .description("Regex. Deliver the first matching line, then stop the command.")
            .help("Show the first line that matches, then stop the command"),
        row("changes_only", Switch(|args, on| args.changes_only = on))
            .description("For polling loops: report a poll only when its output differs from the last.")
            .help("For polling loops: a block of lines equal to the one before is no event"),
        row("wake", Word(&["auto", "all", "end"], |args, word| args.wake = word.parse().unwrap_or_default()))
            .description("auto (default): only for news. all: every event. end: only the ending, with a digest.")
            .help("With `end`, print nothing until the command ends, and then one digest [default: auto]"),
        row("persistent", Toggle("Keep those defaults, whatever the command", |args, on| args.persistent = Some(on)))
            .description("Lift the default max_events and idle_timeout_ms. Default: true unless the command is read-only.")
            .help("Lift the default --max-events and --idle-timeout-ms [default: unless the command is read-only]"),
        row("stall_after_ms", Number(1..=DAY_MS, |args, ms| args.stall_after_ms = Some(ms)))
            .description("Tell me once after this long with no output. Stops nothing.")
            .help("Say so once after this long with no output, and stop nothing"),
        row("tty", Toggle("Run on a pipe", |args, on| args.tty = Some(on)))
            .description("Force a pty (true) or a pipe (false). Chosen for you by default.")
            .help("Run on a pty [default: if a program may buffer on a pipe]"),
        row("keep_stdin", Switch(|args, on| args.keep_stdin = on))
            .description("Hold stdin open, for watchers that quit on end of input.")
            .help("Hold stdin open and silent, for watchers that quit on end of input"),
    ]
}

pub(super) async fn start(session: &Arc<Session>, caller: &dyn Caller, args: MonitorArgs) -> Result<Output, Failure> {
    let Approved { launch, hints } = caller.approve(session, args).await?;
    let (session, launch) = (Arc::clone(session), launch.for_agent(caller.agent()));
    let start = move || session.start(launch).map(|started| (Unannounced::new(started.monitor.clone()), started));
    let (monitor, mut started) = unblock(start).await?.map_err(|refusal| refusal.to_string())?;
    started.hints.extend(hints);
    Ok(Output::Started(describe(&started, caller.arrival()), monitor))
}

fn describe(Started { task, twin, hints, .. }: &Started, arrival: &str) -> String {
    let mut lines = vec![
        "Monitor started.".to_owned(),
        format!("id: {}", task.task_id),
        format!("command: {}", tailcue_stream::cut(&task.command, ECHOED_COMMAND_CHARS)),
        format!("max_events: {}", task.max_events.map_or("none".into(), |events| events.to_string())),
        format!("idle_timeout: {}", task.idle_timeout_ms.map_or("none".into(), |ms| format!("{ms}ms"))),
        format!("Events: {arrival}"),
    ];
    lines.extend(
        twin.map(|twin| format!("Note: {twin} already runs the same command. Stop one if you did not mean both.")),
    );
    lines.extend(hints.iter().map(|hint| format!("Hint: {hint}")));
    lines.join("\n")
}
