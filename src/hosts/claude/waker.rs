//! Decides which relay gets a delivery, and when.

use super::batches;
use super::relay::Route;
use serde_json::Value;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tailcue::{Layout, Scope, Session, Woken};
use tailcue_session::Collected;

/// How long after a hook the next one is counted on. None fires when the user interrupts a turn,
/// and a push in mid-turn is only queued, so the wait is short.
const BUSY_FOR: Duration = Duration::from_secs(5);
/// Claude Code drops further rewakes until the agent calls a tool or the user speaks.
const MAX_REWAKES: u32 = 8;
const LAST_REWAKE: &str = "tailcue: Claude Code allows no further wake until you call a tool. Call task_list now.";

#[derive(Default)]
pub struct Waker {
    state: Mutex<State>,
    turn_ended: Condvar,
}

#[derive(Default)]
struct State {
    busy_until: Option<Instant>,
    next_batch: Option<Instant>,
    streaming: bool,
    has_waiter: bool,
    rewakes: u32,
}

impl Waker {
    /// While the agent works, events are left to the hooks, which have more room and no rate limit.
    pub fn set_busy(&self, busy: bool) {
        self.state().busy_until = busy.then(|| Instant::now() + BUSY_FOR);
        self.turn_ended.notify_all();
    }

    pub fn renew_rewakes(&self) {
        self.state().rewakes = 0;
    }

    /// Blocks until there is something for the relay to print.
    pub fn serve(&self, route: Route, session: &Session, gone: &AtomicBool) -> Collected {
        match route {
            Route::Stream => self.stream(session, gone),
            Route::Rewake => self.rewake(session, gone),
        }
    }

    fn stream(&self, session: &Session, gone: &AtomicBool) -> Collected {
        self.state().streaming = true;
        while self.await_wake(session, gone) {
            if let Some(delivery) = session.take(&Scope::main_agent(), batches::LAYOUT) {
                let batches = batches::split(&delivery.text);
                self.state().next_batch = Some(Instant::now() + batches::SPACING * batches.len() as u32);
                return Collected { reply: Value::from(batches), delivery: Some(delivery) };
            }
        }
        self.state().streaming = false;
        Collected::default()
    }

    fn rewake(&self, session: &Session, gone: &AtomicBool) -> Collected {
        let is_needless = session.wait(&Scope::main_agent(), Some(Duration::ZERO)) == Woken::NothingRuns;
        {
            let mut state = self.state();
            if is_needless || state.streaming || state.has_waiter || state.rewakes >= MAX_REWAKES {
                return Collected::default();
            }
            state.has_waiter = true;
        }
        let mut delivery = None;
        while delivery.is_none() && self.await_wake(session, gone) && !self.state().streaming {
            delivery = session.take(&Scope::main_agent(), Layout::default());
        }
        let mut state = self.state();
        state.has_waiter = false;
        state.rewakes += u32::from(delivery.is_some());
        Collected::of(delivery, |text| match state.rewakes {
            MAX_REWAKES => format!("{text}\n{LAST_REWAKE}").into(),
            _ => text.into(),
        })
    }

    /// Waits until a wake is due and may go out. `false` if the relay has gone.
    fn await_wake(&self, session: &Session, gone: &AtomicBool) -> bool {
        while session.wait_to_push(&Scope::main_agent(), gone) {
            let state = self.state();
            match state.busy_until.max(state.next_batch).and_then(|at| at.checked_duration_since(Instant::now())) {
                Some(left) => drop(self.turn_ended.wait_timeout(state, left)),
                None => return !gone.load(Relaxed),
            }
        }
        false
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
