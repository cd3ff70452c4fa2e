//! Follows whether Qwen Code is busy, since its inbox delivers nothing in mid-turn.

use super::approval;
use super::inbox::Inbox;
use crate::hosts::callers::Callers;
use crate::hosts::dialog::Size;
use crate::hosts::hold::Hold;
use crate::hosts::{Adapter, BY_PUSH, BY_WAITING, Call, Caller, WHEN_IDLE, WHILE_WORKING, hook, lineage};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use tailcue::{Layout, Scope, Session};
use tailcue_session::{Collected, Collector};

/// The inbox admits a message every two seconds, and drops the rest in silence.
const BLIND_SPACING: Duration = Duration::from_millis(2100);
/// A push starts a turn, and a turn fires hooks. With none for this long, it may have been dropped.
const SIGN_OF_LIFE: Duration = Duration::from_secs(120);

const UNASKED: &str = "Call monitor once more. If this repeats, ask the user to run: tailcue doctor qwen";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    Busy,
    Idle,
    /// A push has gone out, and no hook has fired since.
    Pushed,
}

pub struct QwenAdapter {
    session: Arc<Session>,
    installed: bool,
    inbox: Option<Inbox>,
    turn: Mutex<Turn>,
    turn_changed: Condvar,
    /// Ends the wait for something to push, when a turn starts.
    turn_started: AtomicBool,
    callers: Callers,
    /// The calls for which our hook has waived the host's prompt.
    waived: Callers,
    /// The calls that our hook has put to the user.
    covered: Callers,
    hold: Hold,
}

impl QwenAdapter {
    pub fn start(session: Arc<Session>, installed: bool) -> Arc<Self> {
        let adapter = Arc::new(QwenAdapter {
            session,
            installed,
            inbox: Inbox::from_env(),
            turn: Mutex::new(if installed { Turn::Busy } else { Turn::Idle }),
            turn_changed: Condvar::new(),
            turn_started: AtomicBool::new(false),
            callers: Callers::default(),
            waived: Callers::default(),
            covered: Callers::default(),
            hold: Hold::default(),
        });
        let pusher = Arc::clone(&adapter);
        let _ = std::thread::Builder::new().spawn(move || pusher.push_when_idle());
        adapter
    }

    fn set_turn(&self, turn: Turn) {
        let mut current = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(&mut *current, turn) != turn {
            self.turn_changed.notify_all();
            if turn == Turn::Busy {
                self.session.cancel(&self.turn_started);
            }
        }
    }

    fn push_when_idle(&self) {
        let Some(inbox) = &self.inbox else { return };
        let (scope, lock) = (Scope::main_agent(), || self.turn.lock().unwrap_or_else(PoisonError::into_inner));
        loop {
            let idle = self.turn_changed.wait_while(lock(), |turn| *turn != Turn::Idle);
            self.turn_started.store(false, Relaxed);
            drop(idle);
            self.session.wait_to_push(&scope, &self.turn_started);
            let mut turn = lock();
            let Some(delivery) = (*turn == Turn::Idle).then(|| self.session.take(&scope, Layout::default())).flatten()
            else {
                continue;
            };
            if inbox.send(&delivery.text).is_err() {
                self.session.put_back(delivery);
            } else if self.installed {
                *turn = Turn::Pushed;
                let waited = self.turn_changed.wait_timeout_while(turn, SIGN_OF_LIFE, |turn| *turn == Turn::Pushed);
                let (mut turn, silence) = waited.unwrap_or_else(PoisonError::into_inner);
                if silence.timed_out() {
                    *turn = Turn::Idle;
                    self.session.put_back(delivery);
                }
                continue;
            }
            drop(turn);
            std::thread::sleep(BLIND_SPACING);
        }
    }

    /// A waiting hook would freeze a UI, or an editor that drives Qwen Code.
    fn is_headless(&self) -> bool {
        let has = lineage::host_has_flag;
        has(&["-p", "--prompt"])
            || (self.inbox.is_none()
                && !has(&["--acp", "--experimental-acp", "serve", "--input-format"])
                && !tailcue_process::terminal_shows_ui())
    }
}

impl Adapter for QwenAdapter {
    fn arrival(&self) -> &'static str {
        match (&self.inbox, self.installed) {
            (Some(_), true) => BY_PUSH,
            (Some(_), false) => WHEN_IDLE,
            (None, true) => WHILE_WORKING,
            (None, false) => BY_WAITING,
        }
    }

    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String> {
        let (waived, covered) = (self.waived.claim(call).is_some(), self.covered.claim(call).is_some());
        let unprompted = || waived || approval::is_always_allowed(self.session.workspace(&[]).root());
        Ok(Caller {
            agent: self.callers.claim(call).unwrap_or_default(),
            unasked: (self.installed && call.tool == "monitor" && !covered && unprompted()).then_some(UNASKED),
            ..Default::default()
        })
    }
}

impl Collector for QwenAdapter {
    fn collect(&self, input: &Value, gone: &AtomicBool) -> Option<Collected> {
        let (event, agent) = (hook::event(input), hook::agent(input));
        // A subagent in the background says nothing about the main agent.
        if agent.is_empty() && (event != "Notification" || input["notification_type"] == "idle_prompt") {
            self.set_turn(if event == "Notification" { Turn::Idle } else { Turn::Busy });
        }
        match event {
            "PostToolBatch" | "UserPromptSubmit" => {
                return Some(hook::add_context(&self.session, &Scope::Agent(agent), hook::PLAIN, event));
            }
            "Stop" if agent.is_empty() && self.is_headless() => {
                return Some(self.hold.stop_hook(&self.session, input, Layout::default(), gone));
            }
            "PreToolUse" if input[approval::COVERED] == true => {
                self.callers.expect(input);
                self.covered.expect(input);
                // A hook may have no terminal to measure.
                return Some(Collected { reply: json!(Size::of_terminal()), delivery: None });
            }
            "PreToolUse" => self.callers.expect(input),
            "PermissionRequest" => self.waived.expect(input),
            "SubagentStop" => self.session.hand_over(&agent, ""),
            _ => {}
        }
        Some(Collected::default())
    }
}
