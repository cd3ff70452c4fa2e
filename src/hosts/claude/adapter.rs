//! Answers Claude Code's hooks and relays.

use super::batches;
use super::front_end;
use super::relay::Relay;
use crate::hosts::announced::{Announced, AnnouncedCalls};
use crate::hosts::delivery::{Driver, Profile, Route};
use crate::hosts::dispatch::{Dispatcher, Hook};
use crate::hosts::{Adapter, CallOrigin, CallRefusal, McpCall, edits, hook, lineage};
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, Layout, Session};
use tailcue_session::{Hangup, HookAnswer};

/// No hook fires when the user interrupts a turn, and a push in mid-turn is only queued, so the wait is short.
static PROFILE: Profile = Profile::new(Duration::from_secs(5), &[&STREAM, &REWAKE]);

static STREAM: Route =
    Route { spacing: batches::SPACING, is_queued_in_a_turn: true, ..Route::new("the plugin monitor", batches::LAYOUT) };
static REWAKE: Route =
    Route { max_in_a_row: Some(8), is_queued_in_a_turn: true, ..Route::new("the asyncRewake hook", Layout::XML) };

const LAST_REWAKE: &str = "tailcue: Claude Code allows no further wake until you call a tool. Call task_list now.";

pub struct ClaudeAdapter {
    dispatcher: Dispatcher,
    headless: bool,
    calls: AnnouncedCalls,
    /// The calls that our hook has had the host prompt for. They arrive only after a yes.
    user_was_asked: Arc<AnnouncedCalls>,
}

impl ClaudeAdapter {
    pub fn new(session: &Arc<Session>) -> Self {
        ClaudeAdapter {
            dispatcher: Dispatcher::new(&PROFILE, session),
            headless: is_headless(),
            calls: AnnouncedCalls::default(),
            user_was_asked: Arc::default(),
        }
    }

    /// Blocks until there is something for a relay to print.
    fn serve(&self, relay: Relay, hangup: &Hangup) -> Option<HookAnswer> {
        if relay == Relay::Stream {
            let push = self.driver().next_push(&STREAM, hangup)?;
            let batches = batches::split(&push.text);
            return Some(push.by_hook(batches.into()));
        }
        // Several hooks start a rewake relay. Keep one waiting, even beside the plugin monitor, in case that dies.
        if self.driver().is_attached(&REWAKE) || !self.driver().routing().receiver(&Agent::MAIN).has_more() {
            return None;
        }
        let push = self.driver().next_push(&REWAKE, hangup)?;
        let text = if push.is_last { format!("{}\n{LAST_REWAKE}", push.text) } else { push.text.clone() };
        Some(push.by_hook(text.into()))
    }
}

/// Whether the run ends with its first answer. A waiting hook would freeze a UI, or an editor that streams prompts in.
fn is_headless() -> bool {
    // With its output piped it needs no flag.
    let has_no_ui = std::env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry == "sdk-cli");
    (has_no_ui || lineage::host_has_flag(&["-p", "--print"])) && !front_end::is_driven()
}

impl Adapter for ClaudeAdapter {
    fn driver(&self) -> &Driver {
        &self.dispatcher.driver
    }

    /// If no hook has called by the time a monitor starts, hooks are turned off.
    fn can_wake(&self) -> bool {
        !self.headless && (self.driver().has_hooks() || self.driver().is_attached(&STREAM))
    }

    fn is_unattended(&self) -> bool {
        self.headless
    }

    fn caller(&self, call: &mut McpCall<'_>) -> Result<CallOrigin, CallRefusal> {
        let id = call.meta.get("claudecode/toolUseId").and_then(Value::as_str);
        let Announced { agent, kind, .. } =
            id.and_then(|id| self.calls.get(id)).or_else(|| self.calls.take(call)).unwrap_or_default();
        let was_asked = id.and_then(|id| self.user_was_asked.get(id)).is_some_and(|asked| asked.matches(call));
        Ok(CallOrigin { agent, kind, was_asked, ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer> {
        if let Some(relay) = input.get("relay") {
            return Some(match Relay::deserialize(relay) {
                Ok(relay) if !self.headless => self.serve(relay, hangup).unwrap_or_default(),
                _ => HookAnswer::default(),
            });
        }
        let mut hook = Hook::decode(input, hook::agent(input), self.headless);
        hook.notes.extend(edits::remark(input, self.driver(), &hook.agent));
        let answer = self.dispatcher.dispatch(hook, hangup);
        if hook::event(input) == "PreToolUse" {
            self.calls.add(input);
            return Some(front_end::ask(input, &self.user_was_asked).unwrap_or_default());
        }
        Some(answer)
    }
}
