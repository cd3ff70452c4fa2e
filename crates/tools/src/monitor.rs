//! The `monitor` tool.

use crate::approver::Approved;
use crate::arguments::Argument;
use crate::arguments::Kind::{Folder, Globs, Number, Regex, Switch, Text, Toggle, Word};
use crate::call::{Call, Output, Unannounced};
use crate::failure::Failure;
use crate::others;
use crate::unblock::unblock;
use std::sync::Arc;
use std::time::Duration;
use tailcue_session::{
    DAY_MS, DEFAULT_IDLE_TIMEOUT_MS, DEFAULT_MAX_EVENTS, MAX_IDLE_TIMEOUT_MS, MAX_MAX_EVENTS, MIN_EVERY_MS,
};
use tailcue_session::{MonitorArgs, StartError, Started, TaskId, Woken};

/// The model wrote the command, so a long one need not be read back in full.
const ECHOED_COMMAND_CHARS: usize = 2000;
const READY_TIMEOUT: Duration = Duration::from_secs(20);
pub(super) const WAKES: &[&str] = &["auto", "all", "end"];

/// The arguments of the `monitor` tool, which are also the flags of `tailcue run`.
pub fn arguments() -> Vec<Argument<MonitorArgs>> {
    let row = Argument::<MonitorArgs>::new;
    vec![
        row("command", Text(|args, text| args.command = text)).required(),
        row("description", Text(|args, text| args.description = Some(text)))
            .description("A short name, usable as task_id.")
            .help("A label [default: the command]"),
        row("on_change", Globs(|args, glob| args.on_change.push(glob)))
            .description("Globs, as in [\"*.py\"]. Rerun a command that exits (tests, build, lint) when such a file changes; exit 0 is passing.")
            .help("Run the command again when a matching file changes that git does not ignore; may be repeated"),
        row("port", Number(1..=u16::MAX.into(), |args, port| args.port = u16::try_from(port).ok()))
            .description("A server's TCP port. The call returns when it is open, or says what already holds it.")
            .help("The local TCP port that the command will serve; refuse to start if it is taken"),
        row("ready", Regex(|args, regex| args.ready = Some(regex)))
            .description("Regex for a server's ready line, if its port is not known. The call waits for it.")
            .help("Always show the first line that matches, as the sign that a server is up"),
        row("every_ms", Number(MIN_EVERY_MS..=DAY_MS, |args, ms| args.every_ms = Some(ms)))
            .description("Poll (CI, health): rerun at this interval. Reports lines added (+), removed (-) or changed (~).")
            .help("Run the command again this long after each run, and show only what changed"),
        row("until", Regex(|args, regex| args.until = Some(regex)))
            .description("Regex. Deliver the first matching line, then stop the command.")
            .help("Show the first line that matches, then stop the command"),
        row("replace", Text(|args, name| args.replace = Some(name)))
            .description("A monitor to stop first, for a restart.")
            .help("A monitor to stop first, by id or description"),
        row("directory", Folder(|args, path| args.directory = Some(path)))
            .description("Absolute path in the workspace. Default: the project root.")
            .help("Where to run: an absolute path in the workspace [default: the project root]"),
        row("wake", Word(WAKES, |args, word| args.wake = word.parse().unwrap_or_default()))
            .description("auto (default): only for news. all: every event. end: only the ending, for a long job.")
            .help("With `end`, print nothing until the command ends, and then one digest [default: auto]"),
        row("interactive", Switch(|args, on| args.interactive = on))
            .description("Only if you must answer its prompts, with task_input.")
            .help("Give the command a terminal, and type stdin into it"),
        row("keep_stdin", Switch(|args, on| args.keep_stdin = on))
            .description("Only if a watcher quit at once because stdin is closed.")
            .help("Hold stdin open and silent, for watchers that quit on end of input"),
        row("tty", Toggle("Run on a pipe", |args, on| args.tty = Some(on)))
            .description("Only if output is late (true) or garbled (false).")
            .help("Run on a pty [default: if a program may buffer on a pipe]"),
        row("match", Regex(|args, regex| args.matching = Some(regex)))
            .description("Regex. Only to pick lines from a log; it can hide verdicts.")
            .help("Only lines that match become events"),
        row("ignore", Regex(|args, regex| args.ignore = Some(regex)))
            .description("Regex. Only for lines that woke you for nothing.")
            .help("Lines that match do not become events"),
        row("changes_only", Switch(|args, on| args.changes_only = on))
            .description("Only for a command that loops by itself: skip repeats.")
            .help("For polling loops: a block of lines equal to the one before is no event"),
        row("timeout_ms", Number(1..=DAY_MS, |args, ms| args.timeout_ms = Some(ms)))
            .description("Only for a deadline: stop it after this long in all.")
            .help("Stop after this long in all, in place of the default --idle-timeout-ms"),
        row("stall_after_ms", Number(1..=DAY_MS, |args, ms| args.stall_after_ms = Some(ms)))
            .description("Only to hear of a hang sooner or later than after 300000 of silence. Stops nothing.")
            .help("Say so once after this long with no output, and stop nothing"),
        row("idle_timeout_ms", Number(1..=MAX_IDLE_TIMEOUT_MS, |args, ms| args.idle_timeout_ms = Some(ms)))
            .description(format!("Stop it after this much silence. Default {DEFAULT_IDLE_TIMEOUT_MS} if read-only, else none."))
            .help(format!(
                "Stop after this long with no output, at most {MAX_IDLE_TIMEOUT_MS} \
                 [default: {DEFAULT_IDLE_TIMEOUT_MS}, unless persistent]"
            )),
        row("max_events", Number(1..=MAX_MAX_EVENTS, |args, count| args.max_events = Some(count)))
            .description(format!("Stop it after this many. Default {DEFAULT_MAX_EVENTS} if read-only, else none."))
            .help(format!(
                "Stop after this many events, at most {MAX_MAX_EVENTS} [default: {DEFAULT_MAX_EVENTS}, unless persistent]"
            )),
        row("persistent", Toggle("Keep those defaults, whatever the command", |args, on| args.persistent = Some(on)))
            .description("Only for a read-only command such as tail: lift those two defaults.")
            .help("Lift the default --max-events and --idle-timeout-ms [default: unless the command is read-only]"),
    ]
}

pub(super) async fn start(call: &Call<'_>, mut args: MonitorArgs) -> Result<Output, Failure> {
    let Call { session, caller, approver } = *call;
    if let Some(name) = &args.replace {
        args.replace = Some(call.own_monitor(name).await.map_err(StartError::from)?.id().to_string());
    }
    let port = args.port;
    let awaits_ready = args.ready.is_some() || port.is_some();
    let Approved { launch, hints } = approver.approve(session, args).await?;
    let reservation = awaits_ready.then(|| call.reserve());
    let starting = Arc::clone(session);
    let launch = launch.for_agent(caller.agent());
    // A call that is cancelled while the old monitor stops must not start the new one.
    let launch = unblock(move || {
        launch.stop_replaced();
        launch
    })
    .await?;
    let start = move || starting.start(launch).map(|started| (Unannounced::new(started.monitor.clone()), started));
    let (monitor, mut started) = unblock(start).await??;
    started.hints.extend(hints);
    let (session, task) = (Arc::clone(session), started.task.clone());
    let twin_elsewhere = unblock(move || others::twin(&session, &task)).await?;
    let mut text = describe(&started, twin_elsewhere, caller.arrival());
    let timeout = call.allowed_wait(READY_TIMEOUT);
    if awaits_ready {
        let woken = started.monitor.receiver().only_start_up().wait_async(Some(timeout)).await;
        let seconds = timeout.as_secs();
        match (port, woken) {
            (Some(port), _) if started.monitor.has_opened_port() => {
                text += &format!("\nPort {port} accepts connections.")
            }
            (Some(port), Woken::TimedOut) => {
                text += &format!(
                    "\nIt is not ready on port {port} after {seconds}s. It runs on, and that will be an event."
                );
            }
            (None, Woken::TimedOut) => {
                text += &format!("\nNo line has matched ready in {seconds}s. It runs on, and a match is an event.");
            }
            _ => {}
        }
    }
    Ok(Output::Started(text, monitor, reservation))
}

fn describe(Started { task, twin, hints, .. }: &Started, twin_elsewhere: Option<TaskId>, arrival: &str) -> String {
    let mut lines = vec![
        "Monitor started.".to_owned(),
        format!("id: {}", task.task_id),
        format!("command: {}", tailcue_stream::cut(&task.command, ECHOED_COMMAND_CHARS)),
        format!("directory: {}", task.directory.display()),
        format!("max_events: {}", task.max_events.map_or("none".into(), |events| events.to_string())),
        format!("idle_timeout: {}", task.idle_timeout_ms.map_or("none".into(), |ms| format!("{ms}ms"))),
        format!("Events: {arrival}"),
    ];
    lines.extend(
        twin.map(|twin| format!("Note: {twin} already runs the same command. Stop one if you did not mean both.")),
    );
    if let Some(twin) = twin_elsewhere {
        lines.push(format!(
            "Note: another session already runs the same command, as {twin}. Stop yours if one will do."
        ));
    }
    lines.extend(hints.iter().map(|hint| format!("Hint: {hint}")));
    lines.join("\n")
}
