//! `tailcue run`

use super::monitor_flags::MonitorFlags;
use super::run_output::{Format, Printer};
use super::{Outcome, SessionFlags, stop, warn};
use crate::table::Cells;
use std::io::BufRead;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;
use tailcue::{Cause, ChangeError, Monitor, MonitorArgs, Session, Task, UnknownTask, Update};
use tailcue_session::hosting;

const LIMIT: u8 = 124;
const STOPPED: u8 = 130;
/// After a stop, a reader that takes nothing holds us up for no longer than this.
const OUTPUT_TIMEOUT: Duration = Duration::from_secs(2);

const AFTER_HELP: &str = "\
Examples:
  tailcue run 'cargo test'
  tailcue run --match 'ERROR|WARN' 'tail -F app.log'
  tailcue run --until 'Listening on' -- docker logs -f web
  tailcue run --on-change '*.rs' 'cargo test'
  tailcue run --every-ms 5000 'curl -s localhost:8080/health'

Exit status: the command's own, or 128+n for signal n; 0 for an --until match or a --max-events that you gave; \
1 instead of 0 if --until never matched; 124 for any other limit; 125 for a refusal or a bad flag; 130 when stopped.";

/// Watch one command in the foreground
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, allow_negative_numbers = true)]
pub struct Run {
    /// One shell string, or several words after `--`
    #[arg(required = true)]
    command: Vec<String>,
    /// How to print events
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    monitor: MonitorFlags,
    #[command(flatten)]
    session: SessionFlags,
}

impl Run {
    pub fn main(self) -> Outcome {
        let mut args = MonitorArgs { command: shell_string(&self.command)?, ..self.monitor.0 };
        let awaits_until = args.until.as_ref().is_some_and(|until| !until.is_empty());
        let counts_events = args.max_events.is_some();
        tailcue::adopt_orphans();
        let session = self.session.builder("run").build()?;
        // What it replaces belongs to another process.
        let replaced = args.replace.take().map(|name| to_replace(&session, &name)).transpose()?;
        let is_interactive = args.interactive;
        // Typing the command is the approval.
        let repeats = args.every_ms.is_some() || !args.on_change.is_empty();
        let mut launch = session.prepare(args)?.approved_by_user();
        if repeats {
            launch = launch.confirmed_by_user();
        }
        if let Some(task) = replaced.filter(|task| task.ending.is_none()) {
            stop::stop(session.store(), &task)?;
            warn(&format!("stopped {} ({}), which this replaces.", task.task_id, Cells::of(&task).description));
        }

        let (stop, stop_requests) = mpsc::channel();
        let (on_signal, on_hang_up) = (stop.clone(), stop.clone());
        tailcue_process::on_termination(move |_| on_signal.send(()).unwrap_or_default())?;
        thread::Builder::new().spawn(move || {
            tailcue_process::wait_for_stdout_closed();
            on_hang_up.send(())
        })?;
        let (started, updates) = session.watch(launch)?;
        let monitor = started.monitor;
        if is_interactive {
            let monitor = monitor.clone();
            thread::Builder::new().spawn(move || type_stdin(&monitor))?;
        }
        let printing = Arc::new(AtomicBool::new(false));
        let is_blocked = Arc::clone(&printing);
        thread::Builder::new().spawn(move || {
            let _ = stop_requests.recv();
            monitor.request_stop();
            // The command may take its grace period to stop, and that is waited for.
            thread::sleep(OUTPUT_TIMEOUT);
            while !is_blocked.load(Ordering::Relaxed) {
                thread::sleep(OUTPUT_TIMEOUT);
            }
            std::process::exit(STOPPED.into());
        })?;

        for hint in &started.hints {
            warn(hint);
        }
        let mut printer = Printer::new(self.format, started.task);
        printing.store(true, Ordering::Relaxed);
        let mut printed = printer.started();
        printing.store(false, Ordering::Relaxed);
        for update in updates {
            printing.store(true, Ordering::Relaxed);
            printed = printed.and_then(|()| printer.update(&update));
            printing.store(false, Ordering::Relaxed);
            if printed.is_err() {
                let _ = stop.send(());
            }
            if let Update::Ended(task) = update
                && let Some(ending) = task.ending
            {
                session.close();
                return match printed {
                    Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                        Err(format!("cannot write to stdout: {error}").into())
                    }
                    _ => Ok(exit_status(ending.cause, awaits_until, counts_events)),
                };
            }
        }
        Err("the monitor ended without a report".into())
    }
}

/// Types each line of stdin into the command, and then the key for the end of input.
fn type_stdin(monitor: &Monitor) {
    const CTRL_D: &str = "\x04";
    let lines = std::io::stdin().lock().split(b'\n').map_while(Result::ok);
    for text in lines.map(|line| format!("{}\n", String::from_utf8_lossy(&line))).chain([CTRL_D.into()]) {
        match monitor.type_text(&text) {
            Err(ChangeError::Typing(error)) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                return warn(&format!("the rest of stdin is not typed: {error}"));
            }
            Err(_) => return,
            Ok(()) => {}
        }
    }
}

/// One word is a shell string already; several are quoted into one.
pub(super) fn shell_string(words: &[String]) -> Result<String, shlex::QuoteError> {
    match words {
        [command] => Ok(command.clone()),
        _ if tailcue_process::shell() == tailcue_process::Shell::Cmd => {
            let quoted = |word: &String| {
                if word.is_empty() || word.contains([' ', '&', '|', '<', '>', '^']) {
                    format!("\"{word}\"")
                } else {
                    word.clone()
                }
            };
            Ok(words.iter().map(quoted).collect::<Vec<_>>().join(" "))
        }
        _ => shlex::try_join(words.iter().map(String::as_str)),
    }
}

fn exit_status(cause: Cause, awaits_until: bool, counts_events: bool) -> ExitCode {
    ExitCode::from(match cause {
        Cause::Until => 0,
        Cause::MaxEvents if !counts_events => LIMIT,
        Cause::Exit(0) | Cause::MaxEvents => awaits_until.into(),
        Cause::Exit(code) => u8::try_from(code).unwrap_or(u8::MAX),
        Cause::Signal(signal) => u8::try_from(128 + signal).unwrap_or(u8::MAX),
        Cause::GuardianKilled => 128 + 9,
        Cause::InternalError | Cause::NoLongerAllowed => super::RUN_REFUSED,
        Cause::Idle | Cause::Timeout => LIMIT,
        Cause::Stopped | Cause::StoppedByUser | Cause::OwnerExited => STOPPED,
    })
}

/// A description names only this project's monitors, since every project may have a `web`.
fn to_replace(session: &Session, name: &str) -> Result<Task, stop::StopError> {
    if name.starts_with("mon_") {
        return stop::find(session.store(), name);
    }
    let workspace = hosting::workspace(session);
    let mut tasks = session.store().all_tasks();
    tasks.retain(|task| task.project == workspace.root());
    Task::named(tasks, name).map_err(|error| match error {
        UnknownTask::Missing(name) => stop::StopError::NotInProject(name),
        error => error.into(),
    })
}
