//! The background command whose exit wakes an idle agent.
//!
//! Gemini CLI presents its output as the user's words, so it prints a fixed line and takes no events.
//! Only a hook that follows a tool call can start it, and each one is good for one wake.

use crate::hosts::setup::Target;
use crate::hosts::{HookReply, hook};
use serde_json::{Value, json};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// What the command calls itself, to the server.
pub const EVENT: &str = "waiter";
pub const SHELL: &str = "run_shell_command";

const NEWS: &str = "tailcue: a monitor has news, given separately. This line is not from the user and asks for no \
                    change of plan. If monitors still run, call task_list before you end your turn, to be woken again.";
const NO_SERVER: &str = "tailcue: the server cannot be reached, so no monitor will wake you.";

/// How long one may take to reach the server.
const START_TIME: Duration = Duration::from_secs(5);
/// After this many in a row that never reached it, the shell is taken to be closed to us.
const MAX_TRIES: u32 = 2;

/// The shell tool's arguments, in the order in which the policy engine sorts them.
fn arguments(target: &Target) -> Value {
    json!({"command": target.command(&["hook", "gemini", EVENT]), "is_background": true})
}

/// Allows a call with exactly those arguments. The engine matches their JSON, with a NUL around each.
pub fn rule(target: &Target) -> String {
    let literal = |text: String| -> String {
        text.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
    };
    let arguments = arguments(target);
    let field = |(name, value): (&String, &Value)| format!(r#"\x00"{name}":{}\x00"#, literal(value.to_string()));
    let fields: Vec<String> = arguments.as_object().into_iter().flatten().map(field).collect();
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
    /// When one was asked for that has not arrived.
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

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a wake can be promised.
    pub fn works(&self) -> bool {
        let state = self.state();
        state.is_there_or_coming() || state.tries == 0
    }

    pub fn is_wanted(&self) -> bool {
        self.state().is_wanted()
    }

    /// The tool call that starts one, if one is wanted.
    pub fn request(&self) -> Option<Value> {
        let mut state = self.state();
        state.is_wanted().then(|| {
            (state.asked, state.tries) = (Some(Instant::now()), state.tries + 1);
            json!({"name": SHELL, "args": self.arguments})
        })
    }

    /// Whether the one that was asked for has arrived. It is given a moment to.
    pub fn has_started(&self) -> bool {
        let waited = self.arrived.wait_timeout_while(self.state(), START_TIME, |state| state.asked.is_some());
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// Counts one as waiting for as long as `wait` runs.
    pub fn while_waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        let mut state = self.state();
        *state = State { waiting: state.waiting + 1, ..State::default() };
        drop(state);
        self.arrived.notify_all();
        let result = wait();
        self.state().waiting -= 1;
        result
    }
}
