//! What one monitor has to say. It is kept as lines, and becomes text only for the route that takes it.

use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};
use tailcue_stream::Backlog;

const MAX_NOTICES: usize = 4;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Pending {
    pub(super) backlog: Backlog,
    /// The numbers of its first and last events.
    pub(super) events: Option<RangeInclusive<u64>>,
    pub(super) notices: Vec<String>,
    /// The length of a silence that the agent has not been told of.
    pub(super) stalled_for: Option<Duration>,
    pub(super) has_ending: bool,
    pub(super) untold: Untold,
    /// When its latest news came, and its latest event.
    #[serde(with = "tailcue_stream::instant::option")]
    pub(super) news_at: Option<Instant>,
    #[serde(with = "tailcue_stream::instant::option")]
    pub(super) event_at: Option<Instant>,
    /// Some of it went out in a delivery that was not confirmed.
    pub(super) is_repeat: bool,
    /// A takeover that the agent has not been told of.
    pub(super) takeover: Option<Takeover>,
}

/// The words for it are chosen on delivery, since the monitor may have ended by then.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Takeover {
    pub(super) was_interactive: bool,
}

/// Other monitors' endings, for which the inbox had no room.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Untold {
    pub(super) endings: usize,
    pub(super) failed: usize,
}

impl Untold {
    pub(super) fn add(&mut self, other: Untold) {
        self.endings += other.endings;
        self.failed += other.failed;
    }
}

impl Pending {
    pub(super) fn is_empty(&self) -> bool {
        let has_notice = !self.notices.is_empty() || self.stalled_for.is_some() || self.takeover.is_some();
        self.backlog.is_empty() && !has_notice && !self.has_ending
    }

    pub(super) fn add_events(&mut self, more: RangeInclusive<u64>) {
        let known = self.events.take().unwrap_or(more.clone());
        self.events = Some(*known.start().min(more.start())..=*known.end().max(more.end()));
    }

    pub(super) fn add_notice(&mut self, notice: String) {
        if self.notices.len() < MAX_NOTICES && !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// Empties it, and returns what it held.
    pub(super) fn take(&mut self) -> Pending {
        let backlog = self.backlog.take();
        let emptied = Pending { backlog: std::mem::take(&mut self.backlog), ..Pending::default() };
        Pending { backlog, ..std::mem::replace(self, emptied) }
    }

    /// Adds what [`Pending::take`] once returned.
    pub(super) fn restore(&mut self, taken: Pending) {
        self.backlog.merge(taken.backlog);
        if let Some(events) = taken.events {
            self.add_events(events);
        }
        for notice in taken.notices {
            self.add_notice(notice);
        }
        self.stalled_for = self.stalled_for.or(taken.stalled_for);
        self.has_ending |= taken.has_ending;
        self.untold.add(taken.untold);
        self.news_at = self.news_at.max(taken.news_at);
        self.event_at = self.event_at.max(taken.event_at);
        self.is_repeat |= taken.is_repeat;
        self.takeover = self.takeover.or(taken.takeover);
    }
}
