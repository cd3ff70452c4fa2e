//! The TCP ports that a monitor's processes listen on, which show in any language that a server is up or has died.

use super::health::Health;
use std::time::{Duration, Instant};

/// When to look after output that may mean a start or a crash. Nothing looks while a monitor is silent.
/// A port that is still closed at the last look is lost: a restart takes less, or prints something meanwhile.
const LOOKS: [Duration; 3] = [Duration::from_millis(100), Duration::from_secs(1), Duration::from_secs(4)];
/// A look reads the whole process table, which takes milliseconds.
const LOOK_SPACING: Duration = Duration::from_millis(500);
/// The system hands out ports from here up, to test servers and build daemons that come and go.
const FIRST_EPHEMERAL: u16 = 32768;
/// Until the caller's port first opens, the wait between looks is a tenth of the time so far, within these bounds.
const SHORTEST_WAIT: Duration = Duration::from_millis(40);
const LONGEST_WAIT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Ports {
    pub(super) health: Health,
    pub(super) open: Vec<u16>,
    /// Those that were open, and are not now.
    pub(super) missing: Vec<u16>,
    /// A watcher has restarted something since all ports were last open, so a new port may replace a missing one.
    pub(super) may_move: bool,
    /// The caller has named a port, which is then the only one that is looked at.
    pub(super) is_named: bool,
    /// Since when that port is waited for, until it has been open.
    pub(super) awaited_since: Option<Instant>,
    active_at: Option<Instant>,
    looked_at: Option<Instant>,
}

impl Ports {
    pub(super) fn new(is_named: bool, now: Instant) -> Self {
        Ports { is_named, awaited_since: is_named.then_some(now), ..Ports::default() }
    }

    /// Whether a port has yet to open, or has closed and may come back.
    pub(super) fn is_unsettled(&self) -> bool {
        self.health == Health::Doubtful || self.awaited_since.is_some()
    }

    /// Output has come that is more than routine. If it `is_urgent`, the look is not put off for a recent one.
    pub(super) fn note_activity(&mut self, is_urgent: bool, now: Instant) {
        self.active_at = Some(now);
        if is_urgent && self.awaited_since.is_none() {
            self.looked_at = None;
        }
    }

    pub(super) fn next_port_check(&self) -> Option<Instant> {
        if let Some(since) = self.awaited_since {
            let last = self.looked_at.unwrap_or(since);
            return Some(last + ((last - since) / 10).clamp(SHORTEST_WAIT, LONGEST_WAIT));
        }
        let active_at = self.active_at?;
        let next = LOOKS.iter().map(|&delay| active_at + delay).find(|&at| Some(at) > self.looked_at)?;
        Some(self.looked_at.map_or(next, |last| next.max(last + LOOK_SPACING)))
    }

    /// Whether a port is open, and none is missing.
    pub(super) fn are_all_open(&self) -> bool {
        !self.open.is_empty() && self.missing.is_empty()
    }

    /// Takes what a look found. While a run `is_pending` its verdict is the better evidence, so nothing is concluded.
    pub(super) fn update(&mut self, found: &[u16], is_pending: bool, now: Instant) {
        let open: Vec<u16> = found.iter().copied().filter(|&port| port < FIRST_EPHEMERAL || self.is_named).collect();
        if !open.is_empty() {
            self.awaited_since = None;
        }
        let has_moved = self.may_move && open.iter().any(|port| !self.open.contains(port));
        if self.health != Health::Unknown && self.open.iter().any(|port| !open.contains(port)) {
            self.missing.append(&mut self.open);
            self.active_at = Some(now);
        }
        self.missing.retain(|port| !has_moved && !open.contains(port));
        self.open = open;
        self.looked_at = Some(now);
        let is_last_look = self.next_port_check().is_none();
        if is_last_look && self.missing.is_empty() {
            self.may_move = false;
        }
        self.health = match self.health {
            Health::Unknown if self.open.is_empty() || is_pending => Health::Unknown,
            _ if self.missing.is_empty() => Health::Good,
            health if health == Health::Failing || (is_last_look && !is_pending) => Health::Failing,
            _ => Health::Doubtful,
        };
    }
}
