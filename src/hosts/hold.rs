//! Keeps a headless run alive for its monitors, but not for ever.

use serde_json::{Value, json};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use tailcue::{Layout, Lease, Receiver, Woken};
use tailcue_session::{Answer, Hangup};

/// Qwen Code fails the run if a hook takes 60 s.
const LONGEST_WAIT: Duration = Duration::from_secs(50);
/// Qwen Code loses the eighth continuation in a row.
const MAX_TURNS: u32 = 7;
/// After this many, only an ending cuts a wait short, so that chatter cannot use up the turns.
const EAGER_TURNS: u32 = 3;

const LAST_CALL: &str = "tailcue: monitors are still running, and this run ends when you finish, which stops them. \
                         If you need their result, call task_wait. Otherwise finish.";

/// Counts the turns that a run has been given since the model first tried to finish.
#[derive(Default)]
pub struct Hold(AtomicU32);

impl Hold {
    /// Answers a hook that fires when the model has finished. A reply of `block` gives it another turn.
    pub fn stop_hook(&self, receiver: Receiver, input: &Value, layout: Layout, hangup: &Hangup) -> Answer {
        if input["stop_hook_active"] == false {
            self.0.store(0, Relaxed);
        }
        let block = |(text, lease)| Answer::carrying(json!({"decision": "block", "reason": text}), lease);
        self.next_turn(receiver, layout, hangup).map(block).unwrap_or_default()
    }

    /// Takes back the last turn, where the model turns out not to have been finishing.
    pub fn refund(&self) {
        self.0.store(self.0.load(Relaxed).saturating_sub(1), Relaxed);
    }

    /// Waits for a reason to give the model another turn, and returns its text. `None` lets the run end.
    pub fn next_turn(&self, receiver: Receiver, layout: Layout, hangup: &Hangup) -> Option<(String, Option<Lease>)> {
        let turn = Some(self.0.fetch_add(1, Relaxed) + 1).filter(|turn| *turn <= MAX_TURNS)?;
        let endings = receiver.clone().only_endings();
        let woken = hangup.wait(if turn <= EAGER_TURNS { &receiver } else { &endings }, Some(LONGEST_WAIT));
        if woken == Woken::NothingRuns || hangup.has_happened() {
            return None;
        }
        let lease = receiver.lease(Layout { max_chars: layout.max_chars - LAST_CALL.len() - 1, ..layout });
        let is_last = endings.has_more() && (turn == MAX_TURNS || (woken == Woken::TimedOut && lease.is_none()));
        if is_last {
            self.0.store(MAX_TURNS, Relaxed);
        }
        let parts: Vec<&str> = lease.iter().map(Lease::text).chain(is_last.then_some(LAST_CALL)).collect();
        let text = Some(parts.join("\n")).filter(|text| !text.is_empty())?;
        Some((text, lease))
    }
}
