//! Keeps a headless run alive for its monitors, but not for ever.

use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;
use tailcue::{Layout, Scope, Session, Woken};
use tailcue_session::Collected;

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
    pub fn stop_hook(&self, session: &Session, input: &Value, layout: Layout, gone: &AtomicBool) -> Collected {
        if input["stop_hook_active"] == false {
            self.0.store(0, Relaxed);
        }
        let mut collected = self.next_turn(session, &Scope::main_agent(), layout, gone);
        if collected.reply.is_string() {
            collected.reply = json!({"decision": "block", "reason": collected.reply});
        }
        collected
    }

    /// Takes back the last turn, where the model turns out not to have been finishing.
    pub fn refund(&self) {
        self.0.store(self.0.load(Relaxed).saturating_sub(1), Relaxed);
    }

    /// Waits for a reason to give the model another turn. The reply is its text, or null to let the run end.
    pub fn next_turn(&self, session: &Session, scope: &Scope, layout: Layout, gone: &AtomicBool) -> Collected {
        let turn = self.0.fetch_add(1, Relaxed) + 1;
        let woken = match turn {
            ..=EAGER_TURNS => session.wait_unless(scope, Some(LONGEST_WAIT), gone),
            _ if turn <= MAX_TURNS => session.wait_for_ending(scope, LONGEST_WAIT, gone),
            _ => return Collected::default(),
        };
        if woken == Woken::NothingRuns || gone.load(Relaxed) {
            return Collected::default();
        }
        let delivery = session.take(scope, Layout { max_chars: layout.max_chars - LAST_CALL.len() - 1, ..layout });
        let still_running = session.wait_for_ending(scope, Duration::ZERO, gone) != Woken::NothingRuns;
        let last = still_running && (turn == MAX_TURNS || (woken == Woken::TimedOut && delivery.is_none()));
        if last {
            self.0.store(MAX_TURNS, Relaxed);
        }
        let parts: Vec<&str> =
            delivery.iter().map(|delivery| &*delivery.text).chain(last.then_some(LAST_CALL)).collect();
        Collected { reply: if parts.is_empty() { Value::Null } else { parts.join("\n").into() }, delivery }
    }
}
