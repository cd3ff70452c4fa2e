//! Answers Claude Code's hooks and relays.

use super::batches;
use super::front_end::Prompted;
use super::relay::Relay;
use crate::hosts::callers::Callers;
use crate::hosts::delivery::{Driver, Profile, Route, Signal};
use crate::hosts::hold::Hold;
use crate::hosts::reminders::Reminders;
use crate::hosts::{Adapter, Call, Caller, edits, hook, lineage};
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, Layout, Session};
use tailcue_session::{Answer, Hangup};

/// No hook fires when the user interrupts a turn, and a push in mid-turn is only queued, so the wait is short.
static PROFILE: Profile = Profile::new(Duration::from_secs(5), &[&STREAM, &REWAKE]);

static STREAM: Route =
    Route { spacing: batches::SPACING, is_queued_in_a_turn: true, ..Route::new("the plugin monitor", batches::LAYOUT) };
static REWAKE: Route =
    Route { max_in_a_row: Some(8), is_queued_in_a_turn: true, ..Route::new("the asyncRewake hook", Layout::XML) };

const LAST_REWAKE: &str = "tailcue: Claude Code allows no further wake until you call a tool. Call task_list now.";

pub struct ClaudeAdapter {
    driver: Driver,
    headless: bool,
    callers: Callers,
    prompted: Prompted,
    hold: Hold,
    reminders: Reminders,
}

impl ClaudeAdapter {
    pub fn new(session: &Arc<Session>) -> Self {
        ClaudeAdapter {
            driver: Driver::new(&PROFILE, session.routing()),
            headless: is_headless(lineage::host_arguments()),
            callers: Callers::default(),
            prompted: Prompted::default(),
            hold: Hold::default(),
            reminders: Reminders::new(session),
        }
    }

    /// Blocks until there is something for a relay to print.
    fn serve(&self, relay: Relay, hangup: &Hangup) -> Option<Answer> {
        if relay == Relay::Stream {
            let push = self.driver.next_push(&STREAM, hangup)?;
            let batches = batches::split(&push.text);
            return Some(push.by_hook(batches.into()));
        }
        // Several hooks start one. One waits, even beside the plugin monitor, in case that dies.
        if self.driver.is_attached(&REWAKE) || !self.driver.routing().receiver(&Agent::MAIN).has_more() {
            return None;
        }
        let push = self.driver.next_push(&REWAKE, hangup)?;
        let text = if push.is_last { format!("{}\n{LAST_REWAKE}", push.text) } else { push.text.clone() };
        Some(push.by_hook(text.into()))
    }
}

/// Whether the run ends with its first answer. A waiting hook would freeze a UI, or an editor that streams prompts in.
fn is_headless(arguments: &[String]) -> bool {
    let words: Vec<&str> = arguments.iter().flat_map(|word| word.splitn(2, '=')).collect();
    // With its output piped it needs no flag.
    let has_no_ui = std::env::var_os("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry == "sdk-cli");
    (has_no_ui || words.iter().any(|word| matches!(*word, "-p" | "--print")))
        && !words.windows(2).any(|pair| pair == ["--input-format", "stream-json"])
}

impl Adapter for ClaudeAdapter {
    fn driver(&self) -> &Driver {
        &self.driver
    }

    /// Hooks can be turned off, and then none has called by the time a monitor starts.
    fn can_wake(&self) -> bool {
        !self.headless && (self.driver.has_hooks() || self.driver.is_attached(&STREAM))
    }

    fn is_unattended(&self) -> bool {
        self.headless
    }

    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String> {
        let id = call.meta.get("claudecode/toolUseId").and_then(Value::as_str);
        let agent =
            id.and_then(|id| self.callers.by_id(id)).unwrap_or_else(|| self.callers.claim(call).unwrap_or_default());
        Ok(Caller { agent, was_asked: id.is_some_and(|id| self.prompted.covers(id, call)), ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<Answer> {
        if let Some(relay) = input.get("relay") {
            let relay = Relay::deserialize(relay).ok().filter(|_| !self.headless);
            return Some(relay.and_then(|relay| self.serve(relay, hangup)).unwrap_or_default());
        }
        let (event, agent) = (hook::event(input), hook::agent(input));
        if let Some(answer) = self.reminders.follow_hook(&agent, input) {
            return Some(answer);
        }
        let remark = edits::remark(input, &self.driver, &agent);
        let is_over = matches!(event, "Stop" | "SubagentStop");
        self.driver.signal(&agent, if is_over { Signal::Idle } else { hook::turn_signal(input) });
        if event == "PostToolBatch" {
            self.driver.signal(&agent, Signal::Acted);
        }
        let receiver = self.driver.routing().receiver(&agent);
        match event {
            "PostToolBatch" | "UserPromptSubmit" => {
                return Some(self.reminders.add_context(&agent, Layout::XML, event, Vec::from_iter(remark)));
            }
            "Stop" if agent.is_main() && self.headless => {
                return Some(self.hold.stop_hook(receiver, input, Layout::XML, hangup));
            }
            "Stop" if agent.is_main() => return Some(self.reminders.show_status(&agent)),
            "PreToolUse" => {
                self.callers.expect(input);
                return Some(self.prompted.ask(input).unwrap_or_default());
            }
            "SubagentStop" => self.driver.routing().hand_over(&agent, &Agent::MAIN),
            _ => {}
        }
        Some(Answer::default())
    }
}
