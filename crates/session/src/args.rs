//! The arguments of a monitor, and their limits.

use crate::StartError;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::time::Duration;
use tailcue_stream::{Options, Overflow, Pattern, Stall};

/// `max_events` when none is given.
pub const DEFAULT_MAX_EVENTS: u64 = 1000;
/// The largest `max_events`.
pub const MAX_MAX_EVENTS: u64 = 10_000;
/// `idle_timeout_ms` when none is given.
pub const DEFAULT_IDLE_TIMEOUT_MS: u64 = 300_000;
/// The largest `idle_timeout_ms`.
pub const MAX_IDLE_TIMEOUT_MS: u64 = 600_000;

/// `stall_after_ms` when none is given, for a command that is not read-only.
pub const DEFAULT_STALL_AFTER_MS: u64 = 300_000;
/// The largest `stall_after_ms`, `timeout_ms` and `every_ms`.
pub const DAY_MS: u64 = 86_400_000;
/// The smallest `every_ms`.
pub const MIN_EVERY_MS: u64 = 250;

/// Which events wake the agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wake {
    /// Those that are news. The rest ride along.
    #[default]
    Auto,
    /// Every event.
    All,
    /// None until the ending, which brings a digest of the whole output.
    End,
}

impl std::str::FromStr for Wake {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Wake::Auto),
            "all" => Ok(Wake::All),
            "end" => Ok(Wake::End),
            _ => Err("must be auto, all or end"),
        }
    }
}

/// What to run and how to watch it: the arguments of the `monitor` tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MonitorArgs {
    /// The bash command.
    pub command: String,
    /// A label. Defaults to the command; at most 80 characters of it are shown.
    pub description: Option<String>,
    /// Stop after this many events.
    pub max_events: Option<u64>,
    /// Stop after this long with no output.
    pub idle_timeout_ms: Option<u64>,
    /// Where to run: an absolute path in the workspace. Defaults to the project root.
    pub directory: Option<PathBuf>,
    /// Only lines that match this regex become events.
    pub matching: Option<String>,
    /// Lines that match this regex do not become events.
    pub ignore: Option<String>,
    /// Deliver the first line that matches this regex, and stop.
    pub until: Option<String>,
    /// The first line that matches this regex shows that a server is up. Only that, failures and recoveries wake.
    pub ready: Option<String>,
    /// Run the command again this long after each run, and report only what differs.
    pub every_ms: Option<u64>,
    /// Run the command again when a file changes that matches one of these globs. Its exit code is the verdict.
    pub on_change: Vec<String>,
    /// The local TCP port that the command will serve. It must be free, and shows that the server is up.
    pub port: Option<u16>,
    /// Stop after this long in all, in place of the default `idle_timeout_ms`.
    pub timeout_ms: Option<u64>,
    /// The id or description of a monitor to stop once this one is approved, and before it runs.
    pub replace: Option<String>,
    /// Make stdin a terminal for [`Monitor::type_text`](crate::Monitor::type_text). This always needs approval.
    pub interactive: bool,
    /// A block of lines equal to the block before is no event.
    pub changes_only: bool,
    /// Which events wake the agent.
    pub wake: Wake,
    /// Lift the default `max_events` and `idle_timeout_ms`. If `None`, they stop only a read-only command.
    pub persistent: Option<bool>,
    /// Tell the agent once after this long with no output, and stop nothing.
    pub stall_after_ms: Option<u64>,
    /// Force a pty or a pipe.
    pub tty: Option<bool>,
    /// Hold stdin open and silent.
    pub keep_stdin: bool,
}

/// What can be changed while a monitor runs. `None` leaves an argument as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    /// As in [`MonitorArgs`]. `.` lifts it.
    pub matching: Option<String>,
    /// As in [`MonitorArgs`]. `^$` lifts it.
    pub ignore: Option<String>,
    /// As in [`MonitorArgs`]. `^$` lifts it.
    pub until: Option<String>,
    /// As in [`MonitorArgs`].
    pub wake: Option<Wake>,
    /// As in [`MonitorArgs`].
    pub persistent: Option<bool>,
}

/// What decides the options that were not given.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Defaults {
    pub(crate) is_read_only: bool,
    pub(crate) picks_lines: bool,
    pub(crate) is_watcher: bool,
    pub(crate) has_steps: bool,
    pub(crate) loses_exit_codes: bool,
    /// The user's setting.
    pub(crate) persistent: Option<bool>,
    pub(crate) overflow: Overflow,
}

impl MonitorArgs {
    /// The defaults, for this command.
    pub fn new(command: impl Into<String>) -> Self {
        MonitorArgs { command: command.into(), ..Default::default() }
    }

    /// The options as far as they were given. Fails if one of them is unusable.
    pub(crate) fn given_options(&self) -> Result<Options, StartError> {
        let limit = |name, given: Option<u64>, min, max| match given {
            Some(value) if value < min || value > max => {
                let can_lift = value > max && max != DAY_MS;
                let advice = if can_lift { " For no limit, leave it out and set persistent." } else { "" };
                Err(StartError::OutOfRange { name, value, min, max, advice })
            }
            _ => Ok(given),
        };
        let time = |name, given, min, max| limit(name, given, min, max).map(|ms| ms.map(Duration::from_millis));
        let pattern = |name, source: Option<&str>| {
            let source = source.filter(|source| !source.is_empty());
            source.map(Pattern::new).transpose().map_err(|error| StartError::BadPattern { name, source: error.into() })
        };
        self.check_combination()?;
        // A filter that passes everything has picked nothing.
        let matching = self.matching.as_deref().filter(|source| !matches!(*source, "." | ".*" | ".+"));
        Ok(Options {
            max_events: limit("max_events", self.max_events, 1, MAX_MAX_EVENTS)?,
            idle_timeout: time("idle_timeout_ms", self.idle_timeout_ms, 1, MAX_IDLE_TIMEOUT_MS)?,
            timeout: time("timeout_ms", self.timeout_ms, 1, DAY_MS)?,
            every: time("every_ms", self.every_ms, MIN_EVERY_MS, DAY_MS)?,
            stall: time("stall_after_ms", self.stall_after_ms, 1, DAY_MS)?.map_or(Stall::Never, Stall::After),
            matching: pattern("match", matching)?,
            ignoring: pattern("ignore", self.ignore.as_deref())?,
            until: pattern("until", self.until.as_deref())?,
            ready: pattern("ready", self.ready.as_deref())?,
            is_rerun_on_change: !self.on_change.is_empty(),
            port: limit("port", self.port.map(u64::from), 1, u16::MAX.into())?.and(self.port),
            changes_only: self.changes_only,
            interactive: self.interactive,
            only_at_end: self.wake == Wake::End,
            ..Options::default()
        })
    }

    fn check_combination(&self) -> Result<(), StartError> {
        const SERVES: &str = "A server does not exit, so it cannot be run again. Give it its own watch flag.";
        let is_rerun = !self.on_change.is_empty();
        let (first, second, advice) = if is_rerun && self.every_ms.is_some() {
            ("on_change", "every_ms", "Use on_change for files, and every_ms for anything else.")
        } else if is_rerun && self.port.is_some() {
            ("on_change", "port", SERVES)
        } else if is_rerun && self.ready.as_ref().is_some_and(|ready| !ready.is_empty()) {
            ("on_change", "ready", SERVES)
        } else if self.every_ms.is_some() && self.port.is_some() {
            ("every_ms", "port", "port is for the command that serves it.")
        } else {
            return Ok(());
        };
        Err(StartError::Conflict { first, second, advice })
    }

    /// When the command is run again, in words, if it is.
    pub(crate) fn repeats(&self) -> Option<String> {
        let on_change = (!self.on_change.is_empty()).then(|| "whenever a watched file changes".to_owned());
        self.every_ms.map(|ms| format!("every {ms} ms")).or(on_change)
    }

    /// Fills in what was not `given`. By default the limits stop only a command that loses nothing by it.
    pub(crate) fn with_defaults(&self, given: Options, defaults: Defaults) -> Options {
        let Defaults { picks_lines: prefiltered, is_watcher, has_steps, loses_exit_codes, overflow, .. } = defaults;
        let mut options = Options { prefiltered, is_watcher, has_steps, loses_exit_codes, overflow, ..given };
        if !self.persistent.or(defaults.persistent).unwrap_or(!defaults.is_read_only) {
            options.max_events.get_or_insert(DEFAULT_MAX_EVENTS);
            if options.timeout.is_none() {
                options.idle_timeout.get_or_insert(Duration::from_millis(DEFAULT_IDLE_TIMEOUT_MS));
            }
        }
        if options.stall == Stall::Never && !defaults.is_read_only {
            options.stall = Stall::UnlessAtRest(Duration::from_millis(DEFAULT_STALL_AFTER_MS));
        }
        options
    }

    pub(crate) fn changed(self, Changes { matching, ignore, until, wake, persistent }: Changes) -> Self {
        MonitorArgs {
            matching: matching.or(self.matching),
            ignore: ignore.or(self.ignore),
            until: until.or(self.until),
            wake: wake.unwrap_or(self.wake),
            persistent: persistent.or(self.persistent),
            ..self
        }
    }

    /// Whether two starts ask for the same thing, whatever they call it.
    pub(crate) fn is_twin_of(&self, other: &MonitorArgs) -> bool {
        *self == MonitorArgs { description: self.description.clone(), replace: self.replace.clone(), ..other.clone() }
    }
}
