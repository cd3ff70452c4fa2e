//! Follows Gemini CLI's turn through its hooks, which say neither who is working nor that it is idle.

use super::prompts::Prompts;
use super::waiter::{self, Waiter};
use super::{DELEGATE, approval};
use crate::hosts::delivery::{Driver, Profile, Route, Signal};
use crate::hosts::dialog::Size;
use crate::hosts::hold::Hold;
use crate::hosts::reminders::Reminders;
use crate::hosts::{Adapter, BY_WAITING, Call, Caller, hook, lineage};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tailcue::{Agent, Frame, Layout, Session};
use tailcue_session::{Answer, Hangup};

/// No hook fires when the user cancels a turn, so one with no hook for this long may be over.
static PROFILE: Profile = Profile::new(Duration::from_secs(30), &[&WAITER]);

static WAITER: Route = Route::doorbell("the background waiter", Duration::from_secs(30));

/// Where a hook's input holds the result of a call that a waiter may follow.
pub const RESULT: &str = "tailcue_result";

/// All subagents go by one name, since nothing tells them apart.
const SUBAGENTS: &str = "subagents";

const ARM: &str = "tailcue: call task_list once, which lets your monitors wake you again. Then end your turn.";

const MARKED: &str = "Call monitor with only the arguments that it lists.";
const SKIPPED: &str = "Gemini CLI did not prompt for it, and allowing the tool covers only the command that was shown. \
                       The user can restart Gemini CLI to be asked again, or add a rule with: tailcue allow";

pub struct GeminiAdapter {
    hears_prompts: bool,
    driver: Driver,
    /// `None` without the user's opt-in.
    waiter: Option<Waiter>,
    notes: Mutex<Notes>,
    hold: Hold,
    reminders: Reminders,
}

/// What earlier hooks have shown that later ones need.
#[derive(Default)]
struct Notes {
    prompts: Prompts,
    /// How many subagents are at work. Their parent waits for them, so what happens meanwhile is theirs.
    delegations: usize,
    /// A result that the waiter's own has replaced, to be given back.
    displaced: Option<String>,
    asked_to_arm: bool,
    compressions: super::compression::Compressions,
}

impl GeminiAdapter {
    pub fn new(session: &Arc<Session>, waiter: Option<Waiter>, hears_prompts: bool) -> Self {
        let driver = Driver::new(&PROFILE, session.routing());
        let reminders = Reminders::new(session);
        GeminiAdapter { reminders, hears_prompts, driver, waiter, notes: Mutex::default(), hold: Hold::default() }
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn agent(&self) -> Agent {
        if self.notes().delegations > 0 { SUBAGENTS.into() } else { Agent::MAIN }
    }

    fn follow(&self, event: &str, tool: &Value) {
        self.driver.signal(&Agent::MAIN, Signal::Working);
        let mut notes = self.notes();
        if matches!(event, "BeforeAgent" | "AfterAgent") {
            notes.prompts.end_turn();
        }
        let delegations = match event {
            "BeforeTool" if tool == DELEGATE => notes.delegations + 1,
            "AfterTool" if tool == DELEGATE => notes.delegations.saturating_sub(1),
            // A delegation that was refused or cancelled has no hook after it.
            "BeforeAgent" | "AfterAgent" => 0,
            _ => notes.delegations,
        };
        if std::mem::replace(&mut notes.delegations, delegations) > 0 && delegations == 0 {
            self.driver.routing().hand_over(&SUBAGENTS.into(), &Agent::MAIN);
        }
    }

    /// The waiter, where it has an agent to wake.
    fn useful_waiter(&self) -> Option<&Waiter> {
        self.waiter.as_ref().filter(|_| self.agent().is_main() && !is_in_editor() && !is_headless())
    }

    fn has_more_to_tell(&self) -> bool {
        self.driver.routing().receiver(&Agent::MAIN).has_more()
    }

    fn start_waiter(&self, input: &Value) -> Option<Answer> {
        let result = input[RESULT].as_str().filter(|_| self.has_more_to_tell())?;
        let request = self.useful_waiter()?.request()?;
        // The host escapes `<` in it. With `&` escaped too, events that rode on it keep their frame.
        let result = Frame::Plain.escape(&result.replace('&', "&amp;"));
        let tool = input["tool_name"].as_str().unwrap_or_default();
        self.notes().displaced = Some(format!(
            "tailcue started a background command of its own, to wake you. Leave it running. \
             The result of {tool} was:\n| {result}"
        ));
        let reply = json!({"hookSpecificOutput": {"hookEventName": "AfterTool", "tailToolCallRequest": request}});
        Some(reply.into())
    }

    /// What is pending, after any result that the waiter displaced.
    fn add_context(&self, event: &str, input: &Value) -> Answer {
        let agent = self.agent();
        let mut parts: Vec<String> = self.notes().displaced.take_if(|_| agent.is_main()).into_iter().collect();
        let follows_waiter = !parts.is_empty() && input["tool_name"] == waiter::SHELL;
        if follows_waiter && !self.waiter.as_ref().is_some_and(Waiter::has_started) {
            parts.push(format!("That command failed. As for events, {BY_WAITING}"));
        }
        self.reminders.add_context(&agent, Layout::PLAIN, event, parts)
    }

    fn end_turn(&self, hangup: &Hangup) -> Answer {
        let has_more = self.has_more_to_tell();
        if has_more && is_headless() {
            // `stop_hook_active` is false again after any tool call, which would let a run go on for ever.
            return self.hold.stop_hook(
                self.driver.routing().receiver(&Agent::MAIN),
                &Value::Null,
                Layout::XML,
                hangup,
            );
        }
        let wanted = has_more && self.useful_waiter().is_some_and(Waiter::is_wanted);
        let mut notes = self.notes();
        notes.asked_to_arm = wanted && !notes.asked_to_arm;
        // The host refused the waiter's call, so no hook followed it.
        let lost = notes.displaced.take().map(|result| format!("{result}\nThat command failed: {BY_WAITING}"));
        let Some(reason) = lost.or_else(|| notes.asked_to_arm.then(|| ARM.into())) else {
            self.driver.signal(&Agent::MAIN, Signal::Idle);
            return if is_headless() { Answer::default() } else { self.reminders.show_status(&Agent::MAIN) };
        };
        json!({"decision": "block", "reason": reason}).into()
    }
}

fn is_in_editor() -> bool {
    lineage::host_has_flag(&["--acp", "--experimental-acp"])
}

/// A waiting hook would freeze a UI, or an editor that drives Gemini CLI.
fn is_headless() -> bool {
    lineage::host_has_flag(&["-p", "--prompt"]) || !(tailcue_process::terminal_shows_ui() || is_in_editor())
}

impl Adapter for GeminiAdapter {
    fn driver(&self) -> &Driver {
        &self.driver
    }

    /// Only a hook can start the waiter.
    fn can_wake(&self) -> bool {
        self.driver.has_hooks() && self.useful_waiter().is_some_and(Waiter::works)
    }

    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String> {
        let marked = call.arguments.remove(approval::MARK).is_some();
        let skipped = call.tool == "monitor" && self.notes().prompts.was_skipped(&json!(call.arguments));
        let unasked = marked.then_some(MARKED).or(skipped.then_some(SKIPPED));
        Ok(Caller { agent: self.agent(), unasked, ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<Answer> {
        let event = hook::event(input);
        if event == waiter::EVENT {
            let push = self.waiter.as_ref()?.while_waiting(|| self.driver.next_push(&WAITER, hangup))?;
            return Some(push.by_hook(Value::Null));
        }
        if event == "Notification" {
            if input["details"]["serverName"] == "tailcue" && input["details"]["toolName"] == "monitor" {
                self.notes().prompts.shown();
            }
            return Some(Answer::default());
        }
        if event == "BeforeModel" {
            if self.agent().is_main() && self.notes().compressions.is_new(input) {
                self.reminders.compacted(&Agent::MAIN);
            }
            return Some(Answer::default());
        }
        self.notes().compressions.is_announced |= event == "PreCompress";
        // A prompt ends any delegation, so it is always the main agent's.
        let agent = if event == "BeforeAgent" { Agent::MAIN } else { self.agent() };
        if let Some(answer) = self.reminders.follow_hook(&agent, input) {
            return Some(answer);
        }
        self.follow(event, &input["tool_name"]);
        if let Some(needs_prompt) = input[approval::NEEDS_PROMPT].as_bool() {
            self.notes().prompts.expect(&input["tool_input"], needs_prompt && (self.hears_prompts || is_headless()));
            return Some(json!((!is_headless()).then(Size::of_terminal)).into());
        }
        Some(match event {
            "AfterTool" | "BeforeAgent" => self.start_waiter(input).unwrap_or_else(|| self.add_context(event, input)),
            "AfterAgent" => self.end_turn(hangup),
            _ => Answer::default(),
        })
    }
}
