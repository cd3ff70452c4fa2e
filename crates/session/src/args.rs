//! The arguments of a monitor, and their limits.

use crate::StartError;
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
/// The largest `stall_after_ms`.
pub const DAY_MS: u64 = 86_400_000;

/// Which events wake the agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wake {
    /// Those that have a [reason](tailcue_stream::Reason). The rest ride along.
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
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

impl MonitorArgs {
    /// The defaults, for this command.
    pub fn new(command: impl Into<String>) -> Self {
        MonitorArgs { command: command.into(), ..Default::default() }
    }

    /// The options as far as they were given. Fails if one of them is unusable.
    pub(crate) fn given_options(&self, overflow: Overflow) -> Result<Options, StartError> {
        let limit = |name, given: Option<u64>, max| match given {
            Some(value) if value == 0 || value > max => {
                let can_lift = value > max && max != DAY_MS;
                let advice = if can_lift { " For no limit, leave it out and set persistent." } else { "" };
                Err(StartError::OutOfRange { name, value, max, advice })
            }
            _ => Ok(given),
        };
        let time = |name, given, max| limit(name, given, max).map(|ms| ms.map(Duration::from_millis));
        let pattern = |name, source: &Option<String>| {
            let source = source.as_deref().filter(|source| !source.is_empty());
            source.map(Pattern::new).transpose().map_err(|source| StartError::BadPattern { name, source })
        };
        Ok(Options {
            max_events: limit("max_events", self.max_events, MAX_MAX_EVENTS)?,
            idle_timeout: time("idle_timeout_ms", self.idle_timeout_ms, MAX_IDLE_TIMEOUT_MS)?,
            stall: time("stall_after_ms", self.stall_after_ms, DAY_MS)?.map_or(Stall::Never, Stall::After),
            matching: pattern("match", &self.matching)?,
            ignoring: pattern("ignore", &self.ignore)?,
            until: pattern("until", &self.until)?,
            changes_only: self.changes_only,
            prefiltered: false,
            only_at_end: self.wake == Wake::End,
            overflow,
        })
    }

    /// Fills in the limits that were not given. By default they stop only a command that loses nothing by it.
    pub(crate) fn add_defaults(&self, options: &mut Options, is_read_only: bool, setting: Option<bool>) {
        if !self.persistent.or(setting).unwrap_or(!is_read_only) {
            options.max_events.get_or_insert(DEFAULT_MAX_EVENTS);
            options.idle_timeout.get_or_insert(Duration::from_millis(DEFAULT_IDLE_TIMEOUT_MS));
        }
        if options.stall == Stall::Never && !is_read_only {
            options.stall = Stall::UnlessAtRest(Duration::from_millis(DEFAULT_STALL_AFTER_MS));
        }
    }

    /// Whether two starts ask for the same thing, whatever they call it.
    pub(crate) fn is_twin_of(&self, other: &MonitorArgs) -> bool {
        *self == MonitorArgs { description: self.description.clone(), ..other.clone() }
    }
}
