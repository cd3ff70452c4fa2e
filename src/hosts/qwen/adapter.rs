//! Answers Qwen Code's hooks, and wakes it through its inbox.

use super::approval;
use super::inbox::Inbox;
use crate::hosts::callers::Callers;
use crate::hosts::delivery::{Confirmation, Driver, Profile, Route, Signal};
use crate::hosts::dialog::Size;
use crate::hosts::hold::Hold;
use crate::hosts::reminders::Reminders;
use crate::hosts::{Adapter, Call, Caller, hook, lineage};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, Layout, Session};
use tailcue_session::{Answer, Hangup};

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
    driver: Driver,
    has_inbox: bool,
    callers: Callers,
    /// The calls for which our hook has waived the host's prompt.
    waived: Callers,
    /// The calls that our hook has put to the user.
    covered: Callers,
    hold: Hold,
    reminders: Reminders,
}

impl QwenAdapter {
    pub fn start(session: Arc<Session>, installed: bool) -> Self {
        let driver = Driver::new(&PROFILE, session.routing());
        let serve = |inbox: Inbox| {
            driver.serve(&INBOX, move |push| {
                let outcome = inbox.send(&push.text);
                push.report(outcome);
            })
        };
        let has_inbox = Inbox::from_env().map(serve).is_some_and(|serving| serving.is_ok());
        let (callers, waived, covered) = Default::default();
        let reminders = Reminders::new(&session);
        QwenAdapter {
            reminders,
            session,
            installed,
            driver,
            has_inbox,
            callers,
            waived,
            covered,
            hold: Hold::default(),
        }
    }

    /// A waiting hook would freeze a UI, or an editor that drives Qwen Code.
    fn is_headless(&self) -> bool {
        let has = lineage::host_has_flag;
        has(&["-p", "--prompt"])
            || (!self.has_inbox
                && !has(&["--acp", "--experimental-acp", "serve", "--input-format"])
                && !tailcue_process::terminal_shows_ui())
    }
}

impl Adapter for QwenAdapter {
    fn driver(&self) -> &Driver {
        &self.driver
    }

    fn can_wake(&self) -> bool {
        self.has_inbox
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

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<Answer> {
        let (event, agent) = (hook::event(input), hook::agent(input));
        if let Some(answer) = self.reminders.follow_hook(&agent, input) {
            return Some(answer);
        }
        match event {
            "Notification" if input["notification_type"] == "idle_prompt" => self.driver.signal(&agent, Signal::Idle),
            "Notification" => {}
            _ => self.driver.signal(&agent, hook::turn_signal(input)),
        }
        let receiver = self.driver.routing().receiver(&agent);
        match event {
            "PostToolBatch" | "UserPromptSubmit" => {
                return Some(self.reminders.add_context(&agent, Layout::PLAIN, event, Vec::new()));
            }
            "Stop" if agent.is_main() && self.is_headless() => {
                return Some(self.hold.stop_hook(receiver, input, Layout::XML, hangup));
            }
            "Stop" if agent.is_main() => return Some(self.reminders.show_status(&agent)),
            "PreToolUse" if input[approval::COVERED] == true => {
                self.callers.expect(input);
                self.covered.expect(input);
                // A hook may have no terminal to measure.
                return Some(json!(Size::of_terminal()).into());
            }
            "PreToolUse" => self.callers.expect(input),
            "PermissionRequest" => self.waived.expect(input),
            "SubagentStop" => self.driver.routing().hand_over(&agent, &Agent::MAIN),
            _ => {}
        }
        Some(Answer::default())
    }
}
