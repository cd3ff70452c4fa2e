//! What a stream makes of its lines: a state, and reasons to wake the agent.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::RangeInclusive;
use std::time::Duration;

/// Where the watched program stands, as far as its output shows.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// Routine output has gone unreported for minutes.
    Summary,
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
    /// The monitor's first output.
    FirstOutput,
    /// A poll's result differs from the one before.
    Changed,
    /// The command has answered what was typed into it.
    Reply,
    /// A status changed, such as `200` to `503` or `pending` to `done`.
    StatusChanged,
    /// The filters are hiding what looks like a failure.
    HiddenFailure,
    /// The command can no longer see what it is meant to watch.
    BrokenWatch,
    /// A number became NaN or infinity.
    NotANumber,
    /// A failure of a new kind in a busy stream, where such failures can keep coming.
    #[serde(rename = "new_failure")]
    NewFailureWhileBusy,
    /// A failure of a new kind.
    NewFailure,
    /// Output has come after a stall.
    Resumed,
    /// A server has started.
    Ready,
    /// A run passed for the first time.
    Passing,
    /// What was failing has run again without a failure.
    Recovered,
    /// A run failed in other ways than the one before.
    OtherFailures,
    /// A run failed, and the one before did not.
    Failing,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// More of the same. It rides along with the next wake.
    #[default]
    Routine,
    /// Worth a wake if there has been none lately.
    Minor,
    /// Something that the agent asked to hear.
    Notable,
    /// A new failure in a busy stream.
    Pressing,
    /// A new failure or a changed status.
    Alarming,
    /// A change of state.
    Decisive,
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
            Reason::Redelivery => (Urgency::Immediate, "an earlier delivery may have been lost"),
            Reason::EveryEvent => (Urgency::Immediate, "every event was asked for"),
            Reason::NewNumbers => (Urgency::Notable, "a line with new numbers"),
            Reason::AfterSilence => (Urgency::Notable, "output after a silence"),
            Reason::NewMessage => (Urgency::Notable, "a new message"),
            Reason::Picked => (Urgency::Notable, "your filter picked a line"),
            Reason::PossibleFailure => (Urgency::Minor, "a possible failure"),
            Reason::FirstOutput => (Urgency::Immediate, "first output"),
            Reason::Reply => (Urgency::Immediate, "a reply to your input"),
            Reason::Changed => (Urgency::Decisive, "the result changed"),
            Reason::StatusChanged => (Urgency::Alarming, "a status changed"),
            Reason::HiddenFailure => (Urgency::Alarming, "the filters hide a failure"),
            Reason::BrokenWatch => (Urgency::Alarming, "the watch is broken"),
            Reason::NotANumber => (Urgency::Alarming, "a number became NaN or infinity"),
            Reason::NewFailureWhileBusy => (Urgency::Pressing, "a new failure"),
            Reason::NewFailure => (Urgency::Alarming, "a new failure"),
            Reason::Resumed => (Urgency::Decisive, "no longer stalled"),
            Reason::Ready => (Urgency::Decisive, "now ready"),
            Reason::Passing => (Urgency::Decisive, "now passing"),
            Reason::Recovered => (Urgency::Decisive, "no longer failing"),
            Reason::OtherFailures => (Urgency::Decisive, "other failures than the last run"),
            Reason::Failing => (Urgency::Decisive, "now failing"),
            Reason::Waiting => (Urgency::Decisive, "waiting for input"),
            Reason::Stalled => (Urgency::Decisive, "stalled"),
            Reason::Fatal => (Urgency::Fatal, "a fatal failure"),
            Reason::Ended => (Urgency::Immediate, "it ended"),
        }
    }

    /// Whether it tells of something that went wrong.
    pub fn is_failure(self) -> bool {
        use Reason::{Failing, Fatal, HiddenFailure, NewFailure, NewFailureWhileBusy, NotANumber, OtherFailures};
        matches!(self, HiddenFailure | NotANumber | NewFailure | NewFailureWhileBusy | OtherFailures | Failing | Fatal)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.entry().1)
    }
}

/// What a stream has learnt about lines that it may already have yielded. A [`Backlog`](crate::Backlog) takes these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// These lines are worth a wake.
    News(Reason, RangeInclusive<u64>),
    /// These lines were one run of a watcher.
    Run {
        /// From its first line to its verdict.
        lines: RangeInclusive<u64>,
        /// Whether it failed.
        failed: bool,
        /// Tells apart watchers that share a stream, by the tag on their lines.
        source: u64,
    },
    /// There has been no output for this long.
    Stalled(Duration),
    /// The program erased these lines from its screen.
    Erased(RangeInclusive<u64>),
}
