//! What a pump tells the session: all that its stream has yielded since the last batch, and where it stands now.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::Instant;
use tailcue_stream::{Event, Finding, Standing, State, Stream, Tally};

/// One message from a monitor's pump.
#[derive(Serialize, Deserialize)]
pub(crate) struct Batch {
    pub(crate) events: Vec<Event>,
    /// They may be about any of the events, so they are handled after them.
    pub(crate) findings: Vec<Finding>,
    /// Words from tailcue that the command can no longer see what it was meant to watch.
    pub(crate) warnings: Vec<String>,
    pub(crate) snapshot: Snapshot,
}

/// All that other threads know of a stream. Each field is what the [`Stream`] method of that name gave.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    pub(crate) state: Option<State>,
    pub(crate) parts: BTreeMap<String, Option<State>>,
    pub(crate) standing: Standing,
    pub(crate) tally: Tally,
    pub(crate) last_line: Option<LastLine>,
    pub(crate) is_mid_run: bool,
    pub(crate) is_at_rest: bool,
    pub(crate) is_flooded: bool,
    pub(crate) has_pending_digest: bool,
    pub(crate) has_matched_ready: bool,
    pub(crate) awaits_port: bool,
    pub(crate) has_opened_port: bool,
    /// The id of the process that all of the current run's descend from. The pump adds it.
    pub(crate) root_pid: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LastLine {
    pub(crate) text: String,
    #[serde(with = "tailcue_stream::instant")]
    pub(crate) at: Instant,
}

impl Batch {
    /// Empties `stream` of its events and findings.
    pub(crate) fn take(stream: &mut Stream, now: Instant) -> Self {
        Batch {
            events: std::iter::from_fn(|| stream.poll()).collect(),
            findings: std::iter::from_fn(|| stream.poll_finding()).collect(),
            warnings: Vec::new(),
            snapshot: Snapshot {
                state: stream.state(),
                parts: stream.parts(),
                standing: stream.standing(),
                tally: stream.tally(),
                last_line: stream.last_line().map(|(text, at)| LastLine { text, at }),
                is_mid_run: stream.is_mid_run(now),
                is_at_rest: stream.is_at_rest(),
                is_flooded: stream.is_flooded(),
                has_pending_digest: stream.has_pending_digest(),
                has_matched_ready: stream.has_matched_ready(),
                awaits_port: stream.awaits_port(),
                has_opened_port: stream.has_opened_port(),
                root_pid: None,
            },
        }
    }
}
