//! The background command whose exit wakes an idle agent.
//!
//! Gemini CLI presents its output as the user's words, so it prints a fixed line and takes no events.
//! Only a hook that follows a tool call can start it, and each one is good for one wake.

use crate::hosts::setup::Target;
use crate::hosts::{HookReply, hook};
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// What the command calls itself, to the server.
pub const EVENT: &str = "waiter";
pub const SHELL: &str = "run_shell_command";

const NEWS: &str = "tailcue: a monitor has news, given separately. This line is not from the user and asks for no \
                    change of plan. If monitors still run, call task_list before you end your turn, to be woken again.";
const NO_SERVER: &str = "tailcue: the server cannot be reached, so no monitor will wake you.";

/// How long a waiter may take to reach the server.
const START_TIME: Duration = Duration::from_secs(5);
/// After this many waiters in a row have failed to reach it, assume that the shell is denied to us.
const MAX_TRIES: u32 = 2;

/// The shell tool's arguments, in the order in which the policy engine sorts them.
fn arguments(target: &Target) -> Value {
    json!({"command": target.command(&["hook", "gemini", EVENT]), "is_background": true})
}

/// Allows a call with exactly those arguments. The engine matches their JSON, with a NUL around each.
pub fn rule(target: &Target) -> String {
    let mut fields = Vec::new();
    for (name, value) in arguments(target).as_object().into_iter().flatten() {
        let mut literal = String::new();
        for c in value.to_string().chars() {
            if r"\.+*?()|[]{}^$".contains(c) {
                literal.push('\\');
            }
            literal.push(c);
        }
        fields.push(format!(r#"\x00"{name}":{literal}\x00"#));
    }
    let pattern = json!(format!(r"^\{{{}\}}$", fields.join(",")));
    format!(
        r#"
[[rule]]
toolName = "{SHELL}"
argsPattern = {pattern}
interactive = true
decision = "allow"
priority = 1
"#
    )
}

/// The command itself. It ends with the server, which ends with the host.
pub fn wait(input: &Value) -> HookReply {
    let source = hook::ask(input);
    HookReply { text: format!("{}\n", if source.is_some() { NEWS } else { NO_SERVER }), source, reminder: None }
}

/// What the server knows of its waiter.
pub struct Waiter {
    arguments: Value,
    state: Mutex<State>,
    arrived: Condvar,
}

#[derive(Default)]
struct State {
    waiting: usize,
    /// When the host was asked for a waiter that has not connected yet.
    asked: Option<Instant>,
    tries: u32,
}

impl State {
    fn is_there_or_coming(&self) -> bool {
        self.waiting > 0 || self.asked.is_some_and(|at| at.elapsed() < START_TIME)
    }

    fn is_wanted(&self) -> bool {
        !self.is_there_or_coming() && self.tries < MAX_TRIES
    }
}

impl Waiter {
    pub fn new(target: &Target) -> Self {
        Waiter { arguments: arguments(target), state: Mutex::default(), arrived: Condvar::new() }
    }

    /// Whether a wake can be promised.
    pub fn works(&self) -> bool {
        let state = self.state.lock();
        state.is_there_or_coming() || state.tries == 0
    }

    pub fn is_wanted(&self) -> bool {
        self.state.lock().is_wanted()
    }

    /// The tool call that starts a waiter, if one is wanted.
    pub fn request(&self) -> Option<Value> {
        let mut state = self.state.lock();
        if !state.is_wanted() {
            return None;
        }
        state.asked = Some(Instant::now());
        state.tries += 1;
        Some(json!({"name": SHELL, "args": self.arguments}))
    }

    /// Waits a moment for the requested waiter, and returns whether it has connected.
    pub fn has_started(&self) -> bool {
        !self.arrived.wait_while_for(&mut self.state.lock(), |state| state.asked.is_some(), START_TIME).timed_out()
    }

    /// Counts a waiter as connected for as long as `wait` runs.
    pub fn while_waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        let mut state = self.state.lock();
        *state = State { waiting: state.waiting + 1, ..State::default() };
        drop(state);
        self.arrived.notify_all();
        let result = wait();
        self.state.lock().waiting -= 1;
        result
    }
}
