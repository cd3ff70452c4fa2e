//! The `monitor` tool.

use super::arguments::Argument;
use super::arguments::Kind::{Folder, Number, Regex, Switch, Text, Toggle, Word};
use super::call::{Failure, Output, Unannounced};
use super::caller::{Approved, Caller, allowed_wait};
use super::unblock::unblock;
use crate::{MonitorArgs, Session, Started, Woken};
use std::sync::Arc;
use std::time::Duration;
use tailcue_session::{
    DAY_MS, DEFAULT_IDLE_TIMEOUT_MS, DEFAULT_MAX_EVENTS, MAX_IDLE_TIMEOUT_MS, MAX_MAX_EVENTS, MIN_EVERY_MS,
};

/// The model wrote the command, so a long one need not be read back in full.
const ECHOED_COMMAND_CHARS: usize = 2000;
const READY_TIMEOUT: Duration = Duration::from_secs(20);
pub(super) const WAKES: &[&str] = &["auto", "all", "end"];

/// The arguments of the `monitor` tool, which are also the flags of `tailcue run`.
pub fn arguments() -> Vec<Argument<MonitorArgs>> {
    let row = Argument::<MonitorArgs>::new;
    vec![
        row("command", Text(|args, text| args.command = text)).required().description("The bash command."),
        row("description", Text(|args, text| args.description = Some(text)))
            .description("A short name, usable as task_id.")
            .help("A label [default: the command]"),
        row("ready", Regex(|args, regex| args.ready = Some(regex)))
            .description("Regex for a server's ready line. The call waits up to 20s for it or a crash. It keeps running.")
            .help("Always show the first line that matches, as the sign that a server is up"),
        row("every_ms", Number(MIN_EVERY_MS..=DAY_MS, |args, ms| args.every_ms = Some(ms)))
            .description("Poll: rerun at this interval until stopped or `until` matches. Reports only lines added (+), removed (-) or changed (~).")
            .help("Run the command again this long after each run, and show only what changed"),
        row("replace", Text(|args, name| args.replace = Some(name)))
            .description("A monitor to stop first, for a restart.")
            .help("A monitor to stop first, by id or description"),
        row("interactive", Switch(|args, on| args.interactive = on))
            .description("Set if it may prompt, or for watcher keys; then use task_input. Otherwise stdin is closed.")
            .help("Give the command a terminal, and type stdin into it"),
        row("timeout_ms", Number(1..=DAY_MS, |args, ms| args.timeout_ms = Some(ms)))
            .description("Stop after this long in all.")
            .help("Stop after this long in all"),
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
            .description("Regex. Only matching lines are events. Rarely needed: routine lines do not wake you.")
            .help("Only lines that match become events"),
        row("ignore", Regex(|args, regex| args.ignore = Some(regex)))
            .description("Regex. Matching lines are not events.")
            .help("Lines that match do not become events"),
        row("until", Regex(|args, regex| args.until = Some(regex)))
            .description("Regex. Deliver the first matching line, then stop the command.")
            .help("Show the first line that matches, then stop the command"),
        row("changes_only", Switch(|args, on| args.changes_only = on))
            .description("For a command that loops by itself: skip repeated output.")
            .help("For polling loops: a block of lines equal to the one before is no event"),
        row("wake", Word(WAKES, |args, word| args.wake = word.parse().unwrap_or_default()))
            .description("auto (default): only for news. all: every event. end: only the ending, with a digest.")
            .help("With `end`, print nothing until the command ends, and then one digest [default: auto]"),
        row("persistent", Toggle("Keep those defaults, whatever the command", |args, on| args.persistent = Some(on)))
            .description("Lift the default max_events and idle_timeout_ms. Default: true unless the command is read-only.")
            .help("Lift the default --max-events and --idle-timeout-ms [default: unless the command is read-only]"),
        row("stall_after_ms", Number(1..=DAY_MS, |args, ms| args.stall_after_ms = Some(ms)))
            .description("Warn of a hang after this long with no output. Default 300000.")
            .help("Say so once after this long with no output, and stop nothing"),
        row("tty", Toggle("Run on a pipe", |args, on| args.tty = Some(on)))
            .description("Force a pty (true) or a pipe (false).")
            .help("Run on a pty [default: if a program may buffer on a pipe]"),
        row("keep_stdin", Switch(|args, on| args.keep_stdin = on))
            .description("Hold stdin open, for watchers that quit on end of input.")
            .help("Hold stdin open and silent, for watchers that quit on end of input"),
    ]
}

pub(super) async fn start(session: &Arc<Session>, caller: &dyn Caller, args: MonitorArgs) -> Result<Output, Failure> {
    let awaits_ready = args.ready.is_some();
    let Approved { launch, hints } = caller.approve(session, args).await?;
    let reservation = awaits_ready.then(|| session.routing().reserve(&caller.agent()));
    let (session, launch) = (Arc::clone(session), launch.for_agent(caller.agent()));
    let start = move || session.start(launch).map(|started| (Unannounced::new(started.monitor.clone()), started));
    let (monitor, mut started) = unblock(start).await?.map_err(|refusal| refusal.to_string())?;
    started.hints.extend(hints);
    let mut text = describe(&started, caller.arrival());
    let timeout = allowed_wait(caller, READY_TIMEOUT);
    if awaits_ready && started.monitor.receiver().only_start_up().wait_async(Some(timeout)).await == Woken::TimedOut {
        text += &format!("\nNo line has matched ready in {}s. It runs on, and a match is an event.", timeout.as_secs());
    }
    Ok(Output::Started(text, monitor, reservation))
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
