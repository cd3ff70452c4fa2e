//! Answers Qwen Code's hooks, and wakes it through its inbox.

use super::approval;
use super::inbox::InboxSocket;
use crate::hosts::agents::KIND_QUERY;
use crate::hosts::announced::{Announced, AnnouncedCalls};
use crate::hosts::delivery::{Confirmation, Driver, Profile, Push, Route};
use crate::hosts::dialog::Size;
use crate::hosts::dispatch::{Dispatcher, Hook, HookEvent};
use crate::hosts::{Adapter, CallOrigin, CallRefusal, McpCall, hook, lineage};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, Layout, Session};
use tailcue_session::{Hangup, HookAnswer, hosting};

/// It says when it is idle, also after Esc, so a turn seldom runs out by the clock.
static PROFILE: Profile = Profile::new(Duration::from_secs(120), &[&INBOX]);

/// The inbox admits a message every two seconds, and drops the rest in silence.
static INBOX: Route = Route {
    confirmation: Confirmation::NextTurn(Duration::from_secs(120)),
    spacing: Duration::from_millis(2100),
    ..Route::new("the inbox socket", Layout::XML)
};

const UNASKED: &str = "Call monitor once more. If this repeats, ask the user to run: tailcue doctor qwen";

pub struct QwenAdapter {
    session: Arc<Session>,
    installed: bool,
    dispatcher: Dispatcher,
    has_inbox: bool,
    calls: AnnouncedCalls,
    /// The calls for which our hook has turned the host's own prompt off.
    host_prompt_skipped: AnnouncedCalls,
    /// The calls that our hook has put to the user.
    user_was_asked: AnnouncedCalls,
    /// The kind of each running subagent. Only the hook at its start says it.
    kinds: Mutex<HashMap<Agent, Value>>,
}

impl QwenAdapter {
    pub fn start(session: Arc<Session>, installed: bool) -> Self {
        let dispatcher = Dispatcher { context_layout: Layout::PLAIN, ..Dispatcher::new(&PROFILE, &session) };
        let has_inbox = InboxSocket::from_env().is_some_and(|inbox| {
            let transport = move |push: Push| {
                let result = inbox.send(&push.text);
                push.report(result);
            };
            dispatcher.driver.serve(&INBOX, transport).is_ok()
        });
        QwenAdapter {
            session,
            installed,
            dispatcher,
            has_inbox,
            calls: AnnouncedCalls::default(),
            host_prompt_skipped: AnnouncedCalls::default(),
            user_was_asked: AnnouncedCalls::default(),
            kinds: Mutex::default(),
        }
    }

    /// A waiting hook would freeze a UI, or an editor that drives Qwen Code.
    fn is_headless(&self) -> bool {
        let has = lineage::host_has_flag;
        has(&["-p", "--prompt"])
            || (!self.has_inbox
                && !has(&["--acp", "--experimental-acp", "serve", "--input-format"])
                && !lineage::host_shows_ui())
    }
}

impl Adapter for QwenAdapter {
    fn driver(&self) -> &Driver {
        &self.dispatcher.driver
    }

    fn can_wake(&self) -> bool {
        self.has_inbox
    }

    fn caller(&self, call: &mut McpCall<'_>) -> Result<CallOrigin, CallRefusal> {
        let Announced { agent, kind, .. } = self.calls.take(call).unwrap_or_default();
        let host_prompt_skipped = self.host_prompt_skipped.take(call).is_some();
        let user_was_asked = self.user_was_asked.take(call).is_some();
        let lacks_approval = self.installed
            && call.tool == "monitor"
            && !user_was_asked
            && (host_prompt_skipped || approval::is_always_allowed(hosting::workspace(&self.session).root()));
        Ok(CallOrigin { agent, kind, unasked: lacks_approval.then_some(UNASKED), ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer> {
        let mut hook = Hook::decode(input, hook::agent(input), self.is_headless());
        match hook.name {
            "Notification" if input["notification_type"] == "idle_prompt" => hook.event = HookEvent::Idle,
            "Notification" => hook.event = HookEvent::Other,
            "Stop" if hook.event == HookEvent::TurnEnded => hook.event = HookEvent::TurnEnding,
            "SubagentStart" => {
                self.kinds.lock().insert(hook.agent, input["agent_type"].clone());
                return Some(HookAnswer::default());
            }
            "SubagentStop" => drop(self.kinds.lock().remove(&hook.agent)),
            KIND_QUERY => return Some(json!(self.kinds.lock().get(&hook.agent)).into()),
            "PreToolUse" => self.calls.add(input),
            "PermissionRequest" => self.host_prompt_skipped.add(input),
            _ => {}
        }
        let answer = self.dispatcher.dispatch(hook, hangup);
        if hook::event(input) == "PreToolUse" && input[approval::USER_IS_ASKED] == true {
            self.user_was_asked.add(input);
            // The hook lays out the question, and may have no terminal of its own to measure.
            return Some(json!(Size::of_terminal()).into());
        }
        Some(answer)
    }
}
