//! What a stream makes of its lines: a state, and reasons to wake the agent.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

/// Where the watched program stands, as far as there is evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// A server has started.
    Ready,
    /// The last run passed.
    Passing,
    /// The last run failed.
    Failing,
    /// There has been no output for a long time.
    Stalled,
    /// A prompt is waiting for an answer.
    Waiting,
}

impl State {
    /// Whether it says that all is well.
    pub fn is_good(self) -> bool {
        matches!(self, State::Ready | State::Passing)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            State::Ready => "ready",
            State::Passing => "passing",
            State::Failing => "failing",
            State::Stalled => "stalled",
            State::Waiting => "waiting",
        })
    }
}

/// Why output is worth a model's turn. When several apply, the greatest is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// Routine output has gone unreported for minutes.
    Summary,
    /// A busy stream printed a line unlike any before. It waits for the next summary.
    Unusual,
    /// An earlier delivery may not have arrived.
    Redelivery,
    /// The caller asked to be woken by every event.
    EveryEvent,
    /// A line differs from earlier ones only in its numbers, and there have been few like it.
    NewNumbers,
    /// A line came after a minute's silence.
    AfterSilence,
    /// A sparse stream printed a message in new words.
    NewMessage,
    /// The caller's own filter picked a line.
    Picked,
    /// A busy stream mentioned a failure of a new kind in passing.
    PossibleFailure,
    /// A followed file was rotated.
    Rotated,
    /// The filters hid every line.
    AllHidden,
    /// The monitor's first output.
    FirstOutput,
    /// A poll's result, or a watcher's run, differs from the one before.
    Changed,
    /// The command has answered what was typed into it.
    Reply,
    /// A status changed, such as `200` to `503` or `pending` to `done`.
    StatusChanged,
    /// The filters are hiding what looks like a failure.
    HiddenFailure,
    /// A number became NaN or infinity.
    NotANumber,
    /// A failure of a new kind in a busy stream, where such failures can keep coming.
    NewFailureWhileBusy,
    /// A failure of a new kind.
    NewFailure,
    /// The command can no longer see what it is meant to watch.
    BrokenWatch,
    /// The last verdict no longer holds, and there is no evidence of a new state.
    StateUnknown,
    /// The state of a part has changed, and that of the monitor has not.
    PartChanged,
    /// Output has come after a stall.
    Resumed,
    /// A server has started.
    Ready,
    /// A run passed for the first time.
    Passing,
    /// What was failing has run again, and passed.
    Recovered,
    /// A run failed in other ways than the one before.
    OtherFailures,
    /// A run failed, and the one before did not.
    Failing,
    /// A server keeps crashing just after it comes up.
    CrashLoop,
    /// A prompt is waiting for an answer.
    Waiting,
    /// There has been no output for a long time.
    Stalled,
    /// A fatal failure of a new kind.
    Fatal,
    /// The monitor has ended.
    Ended,
}

/// How soon a reason wakes the agent. Each level has a wake budget of its own,
/// so that lesser news never uses up what greater news needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Urgency {
    /// More of the same. It is delivered with the next wake.
    #[default]
    Routine,
    /// Worth a wake if there has been none lately.
    Minor,
    /// A message that is no failure: one that a filter picked, or that is new in a sparse stream.
    Message,
    /// A new failure in a busy stream.
    FailureWhileBusy,
    /// A new failure or a changed status.
    Failure,
    /// A change of state.
    StateChange,
    /// A new fatal failure.
    Fatal,
    /// Always worth a wake.
    Immediate,
}

impl Reason {
    /// How soon it wakes the agent.
    pub fn urgency(self) -> Urgency {
        self.entry().0
    }

    fn entry(self) -> (Urgency, &'static str) {
        match self {
            Reason::Summary => (Urgency::Routine, "a summary of routine output"),
            Reason::Unusual => (Urgency::Routine, "a summary, with lines unlike the rest"),
            Reason::Rotated => (Urgency::Message, "the file was rotated"),
            Reason::AllHidden => (Urgency::Message, "the filters hid every line"),
            Reason::StateUnknown => (Urgency::StateChange, "the state is no longer known"),
            Reason::PartChanged => (Urgency::StateChange, "a part's state changed"),
            Reason::CrashLoop => (Urgency::StateChange, "a crash loop"),
            Reason::Redelivery => (Urgency::Immediate, "an earlier delivery may have been lost"),
            Reason::EveryEvent => (Urgency::Immediate, "every event was asked for"),
            Reason::NewNumbers => (Urgency::Message, "a line with new numbers"),
            Reason::AfterSilence => (Urgency::Message, "output after a silence"),
            Reason::NewMessage => (Urgency::Message, "a new message"),
            Reason::Picked => (Urgency::Message, "your filter picked a line"),
            Reason::PossibleFailure => (Urgency::Minor, "a possible failure"),
            Reason::FirstOutput => (Urgency::Immediate, "first output"),
            Reason::Reply => (Urgency::Immediate, "a reply to your input"),
            Reason::Changed => (Urgency::StateChange, "the result changed"),
            Reason::StatusChanged => (Urgency::Failure, "a status changed"),
            Reason::HiddenFailure => (Urgency::Failure, "the filters hide a failure"),
            Reason::BrokenWatch => (Urgency::Failure, "the watch is broken"),
            Reason::NotANumber => (Urgency::Failure, "a number became NaN or infinity"),
            Reason::NewFailureWhileBusy => (Urgency::FailureWhileBusy, "a new failure"),
            Reason::NewFailure => (Urgency::Failure, "a new failure"),
            Reason::Resumed => (Urgency::StateChange, "no longer stalled"),
            Reason::Ready => (Urgency::StateChange, "now ready"),
            Reason::Passing => (Urgency::StateChange, "now passing"),
            Reason::Recovered => (Urgency::StateChange, "no longer failing"),
            Reason::OtherFailures => (Urgency::StateChange, "other failures than the last run"),
            Reason::Failing => (Urgency::StateChange, "now failing"),
            Reason::Waiting => (Urgency::StateChange, "waiting for input"),
            Reason::Stalled => (Urgency::StateChange, "stalled"),
            Reason::Fatal => (Urgency::Fatal, "a fatal failure"),
            Reason::Ended => (Urgency::Immediate, "it ended"),
        }
    }

    /// Whether it tells of something that went wrong.
    pub fn is_failure(self) -> bool {
        use Reason::{CrashLoop, Failing, Fatal, NewFailure, NewFailureWhileBusy, OtherFailures};
        matches!(self, NewFailure | NewFailureWhileBusy | OtherFailures | Failing | CrashLoop | Fatal)
            || matches!(self, Reason::HiddenFailure | Reason::NotANumber)
    }

    /// Whether it says that all is well.
    pub fn is_good_news(self) -> bool {
        matches!(self, Reason::Ready | Reason::Passing | Reason::Recovered)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.entry().1)
    }
}

/// What a stream has learnt about lines that it may already have yielded. A [`Backlog`](crate::Backlog) takes these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Finding {
    /// These lines are worth a wake.
    News(Reason, RangeInclusive<u64>),
    /// Among these lines, those of one part were a run.
    Run {
        /// From its first line to its verdict.
        lines: RangeInclusive<u64>,
        /// Whether it failed.
        is_failing: bool,
        /// Whether it is a rerun, which makes the part's last run out of date.
        overtakes: bool,
        /// Tells apart programs that share a stream.
        part: u64,
    },
    /// Something that no line says, such as that a port has closed.
    Notice(String),
    /// There has been no output for this long.
    Stalled(Duration),
    /// The program erased a line that has been yielded.
    Erased(crate::Erased),
}
