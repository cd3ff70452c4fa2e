//! The guardian's life: take the order, start bash, wait, sweep, report.
//!
//! Its stdin is the lifeline, and its stdout is the command's output, to which it never writes.
//! Its stderr is the reading end of that output, which it uses only once the owner is gone.

use std::ffi::CStr;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, getppid};
use signal_hook::consts::SIGCHLD;
use signal_hook::low_level::pipe;

use super::family::Family;
use super::protocol::{self, GuardianReport, MARKER, Order};
use super::shell::{self, Bash};
use super::sweep::{self, SCAN_INTERVAL, SweepStep, Sweeper};
use super::{signals, wait};
use crate::os::sys;
use crate::{Exit, Outcome};

/// The guardian's process name. `pkill tailcue` must miss it, so that it lives to clean up.
pub(super) const NAME: &CStr = c"cue-guardian";

/// How long processes that outlive the command may go on writing.
const LINGER: Duration = Duration::from_millis(200);

static ENTRY_CALLED: AtomicBool = AtomicBool::new(false);

/// Whether running this program again with [`MARKER`] gives a guardian.
pub(super) fn is_built_in() -> bool {
    ENTRY_CALLED.load(Ordering::Relaxed)
}

pub(crate) fn guardian_entry() {
    if !std::env::args_os().skip(1).eq([MARKER]) {
        ENTRY_CALLED.store(true, Ordering::Relaxed);
        return;
    }
    // Leave the owner's group before there is anything to guard: hosts kill that group whole.
    let succeeded = rustix::process::setsid().is_ok() && serve().is_ok();
    std::process::exit(if succeeded { 0 } else { 1 });
}

fn serve() -> io::Result<()> {
    sys::prepare_guardian(NAME);
    let lifeline = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let owner = getppid();
    let order: Order = protocol::receive(&lifeline)?;
    let (alarms, shell) = match start(&order) {
        Ok(started) => started,
        Err(error) => {
            let errno = error.raw_os_error().unwrap_or(libc::EINVAL);
            return protocol::send(&lifeline, &GuardianReport::Failed { errno });
        }
    };
    // If the owner is already gone, the closed lifeline leads to the sweep.
    let started = GuardianReport::Started { shell: shell.pid.as_raw_nonzero().get() };
    let owner = if protocol::send(&lifeline, &started).is_ok() { owner } else { None };
    let family = Family::new(shell.pid, order.sweep);
    let guardian = Guardian { lifeline: &lifeline, owner, alarms, family, stop_asked: false };
    let outcome = guardian.run(order.stop_grace);
    let outcome = Outcome { stages: shell.stages(), ..outcome };
    // The scratch folder goes before the owner hears that all is over.
    drop(shell);
    protocol::send(&lifeline, &GuardianReport::Ended(outcome))
}

fn start(order: &Order) -> io::Result<(Alarms, Bash)> {
    sys::become_subreaper()?;
    let alarms = Alarms { child: alarm(&[SIGCHLD])?, stop: alarm(&signals::TERMINATION)? };
    signals::unblock_all();
    Ok((alarms, shell::start(order)?))
}

/// Sockets that become readable when a signal arrives.
struct Alarms {
    child: UnixStream,
    stop: UnixStream,
}

fn alarm(signals: &[i32]) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    for &signal in signals {
        pipe::register(signal, writer.try_clone()?)?;
    }
    Ok(reader)
}

struct Guardian<'a> {
    lifeline: &'a UnixStream,
    /// This process's parent for as long as the owner lives.
    owner: Option<Pid>,
    alarms: Alarms,
    family: Family,
    stop_asked: bool,
}

impl Guardian<'_> {
    fn run(mut self, grace: Duration) -> Outcome {
        self.wait_until(None, |this| this.family.exit().is_some() || this.stop_asked);
        let mut outcome = Outcome { stopped: self.family.exit().is_none(), ..Outcome::new(Exit::Lost) };
        self.wait_until(Some(LINGER), |this| {
            this.stop_asked || this.family.is_empty() || (!sys::HAS_SUBREAPER && this.family.scan().is_none())
        });
        self.sweep(grace, &mut outcome);
        Outcome { exit: self.family.exit().unwrap_or(Exit::Lost), spared: self.family.spared().into(), ..outcome }
    }

    fn sweep(&mut self, grace: Duration, outcome: &mut Outcome) {
        let Some(members) = self.family.scan() else { return };
        let group = self.family.group();
        let mut sweeper = Sweeper::start(&members, group, grace);
        sweep::record(outcome, members.iter().filter(|member| member.group != group || self.family.exit().is_some()));
        outcome.daemonized = !outcome.stopped && members.iter().any(|member| member.alive && member.group != group);
        let mut pause = SCAN_INTERVAL;
        loop {
            self.wait_until(Some(pause), |this| this.family.is_empty());
            let Some(members) = self.family.scan() else { break };
            pause = match sweeper.step(&members) {
                SweepStep::Wait(pause) => pause,
                SweepStep::Kill => {
                    self.family.kill(&members);
                    SCAN_INTERVAL
                }
                SweepStep::Finish => break,
            };
        }
        outcome.killed = sweeper.killed();
    }

    /// Reaps children and notes a stop, until `done` holds or `limit` has passed.
    fn wait_until(&mut self, limit: Option<Duration>, done: impl Fn(&mut Self) -> bool) {
        let deadline = limit.map(|limit| Instant::now() + limit);
        let output = io::stderr();
        while !done(self) && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            // These two stay readable once they are, so they are watched only until then.
            let [lifeline, stop] = [self.lifeline, &self.alarms.stop].map(|fd| (!self.stop_asked).then(|| fd.as_fd()));
            // A process that logs as it saves must not block because its reader has died.
            let unread = (self.stop_asked && getppid() != self.owner).then(|| output.as_fd());
            // No signal tells of the death of an orphan that is not our child.
            let must_poll = deadline.is_some() && !sys::HAS_SUBREAPER;
            let wake_at = if must_poll { Some(Instant::now() + SCAN_INTERVAL) } else { deadline };
            let [child_changed, lifeline_closed, signalled, has_output] =
                wait::readable([Some(self.alarms.child.as_fd()), lifeline, stop, unread], wake_at);
            if child_changed {
                let _ = self.alarms.child.read(&mut [0; 512]);
            }
            if has_output {
                let _ = rustix::io::read(&output, &mut [0; 16 * 1024]);
            }
            self.stop_asked |= lifeline_closed || signalled;
            self.family.reap();
        }
    }
}
