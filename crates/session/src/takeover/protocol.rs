//! What travels over a link.
//!
//! The keeper sends a [`Handover`], and the successor answers [`Order::Ack`]. From then on the keeper sends [`Report`]s,
//! and the successor [`Order`]s. No order starts a command, approves one or types into one.
//!
//! These are the session's own types, so both ends must be of the same [`VERSION`].

use crate::args::Defaults;
use crate::batch::{Batch, Snapshot};
use crate::command::{PumpHandle, Refresh};
use crate::inbox::Undelivered;
use crate::runner::Ports;
use crate::table::Running;
use crate::{Cause, Changes, MonitorArgs, Task, TaskId};
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};

pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A monitor, as it passes to a successor.
#[derive(Serialize, Deserialize)]
pub(super) struct Handover {
    pub(super) undelivered: Undelivered,
    pub(super) phase: Phase,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Phase {
    Running(Box<Entry>),
    Ended { was_watching: bool },
}

/// A [`Running`] without its pump.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    task: Task,
    pub(super) args: MonitorArgs,
    defaults: Defaults,
    snapshot: Snapshot,
    ports: Ports,
    replaces: Vec<TaskId>,
    stop_grace: Duration,
    stop_cause: Option<Cause>,
}

impl Entry {
    pub(super) fn of(running: &Running) -> Self {
        let Running { task, args, defaults, pump: _, snapshot, ports, replaces, stop_grace, stop_cause } =
            running.clone();
        Entry { task, args, defaults, snapshot, ports, replaces, stop_grace, stop_cause }
    }

    pub(super) fn with_pump(self, pump: PumpHandle) -> Running {
        let Entry { task, args, defaults, snapshot, ports, replaces, stop_grace, stop_cause } = self;
        Running { task, args, defaults, pump, snapshot, ports, replaces, stop_grace, stop_cause }
    }
}

/// From the successor. After the `Ack`, each gets one answer, in order.
#[derive(Serialize, Deserialize)]
#[serde(tag = "op", content = "with", rename_all = "snake_case")]
pub(crate) enum Order {
    /// The handover has been read. Until this comes, the monitor is still the keeper's.
    Ack,
    Refresh(Refresh),
    Update(Changes),
    Stop(Cause),
    LookAtFiles,
    RunNow(SystemTime),
    /// The successor has been abandoned. The answer is [`Report::Paused`].
    Pause,
    /// What it had not delivered by then. This is the last order, and has no answer.
    GiveBack(Box<Undelivered>),
}

/// From the keeper.
#[derive(Serialize, Deserialize)]
#[serde(tag = "is", content = "with", rename_all = "snake_case")]
pub(crate) enum Report {
    Batch(Box<Batch>),
    /// The last report.
    Ended {
        task: Box<Task>,
        was_watching: bool,
    },
    /// An order has been carried out. `is_run_due` is the result of [`Order::RunNow`].
    Done {
        is_run_due: bool,
    },
    /// The last report. The keeper holds on to what comes after it.
    Paused,
}
