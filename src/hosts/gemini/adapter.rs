//! Follows Gemini CLI's turn through its hooks, which say neither who is working nor that it is idle.

use super::prompts::Prompts;
use super::waiter::{self, Waiter};
use super::{DELEGATE, approval};
use crate::hosts::agents::KIND_QUERY;
use crate::hosts::delivery::{Driver, Profile, Route, Signal};
use crate::hosts::dialog::Size;
use crate::hosts::dispatch::{Dispatcher, Hook, HookEvent};
use crate::hosts::{Adapter, BY_WAITING, CallOrigin, CallRefusal, McpCall, hook, lineage};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, Frame, Layout, Session};
use tailcue_session::{Hangup, HookAnswer};

/// No hook fires when the user cancels a turn, so one with no hook for this long may be over.
static PROFILE: Profile = Profile::new(Duration::from_secs(30), &[&WAITER]);

static WAITER: Route = Route::doorbell("the background waiter", Duration::from_secs(30));

/// Where a hook's input holds the result of a call that a waiter may follow.
pub const RESULT: &str = "tailcue_result";

/// All subagents go by one name, since nothing tells them apart.
const SUBAGENTS: &str = "subagents";

const CALL_A_TOOL: &str = "tailcue: call task_list once, which lets your monitors wake you again. Then end your turn.";

const MARKED: &str = "Call monitor with only the arguments that it lists.";
const SKIPPED: &str = "Gemini CLI did not prompt for it, and allowing the tool covers only the command that was shown. \
                       The user can restart Gemini CLI to be asked again, or add a rule with: tailcue allow";

pub struct GeminiAdapter {
    /// The installed hooks include the one that fires when the host shows a prompt.
    hears_prompts: bool,
    dispatcher: Dispatcher,
    /// `None` without the user's opt-in.
    waiter: Option<Waiter>,
    notes: Mutex<Notes>,
}

/// What earlier hooks have shown that later ones need.
#[derive(Default)]
struct Notes {
    prompts: Prompts,
    /// How many subagents are at work. Their parent waits for them, so what happens meanwhile is theirs.
    delegations: usize,
    /// The names that they were delegated to by. A call may come from any of them.
    kinds: Vec<Value>,
    /// A tool's result that the host has replaced with the waiter's. The next hook gives it back to the model.
    displaced: Option<String>,
    /// The last turn was continued only to have the model call a tool, so that a waiter could start.
    asked_for_a_call: bool,
    compressions: super::compression::Compressions,
}

impl GeminiAdapter {
    pub fn new(session: &Arc<Session>, waiter: Option<Waiter>, hears_prompts: bool) -> Self {
        let dispatcher = Dispatcher { context_layout: Layout::PLAIN, ..Dispatcher::new(&PROFILE, session) };
        GeminiAdapter { hears_prompts, dispatcher, waiter, notes: Mutex::default() }
    }

    fn agent(&self) -> Agent {
        if self.notes.lock().delegations > 0 { SUBAGENTS.into() } else { Agent::MAIN }
    }

    fn kinds(&self) -> Option<Value> {
        let kinds = self.notes.lock().kinds.clone();
        if kinds.is_empty() { None } else { Some(kinds.into()) }
    }

    /// Keeps count of the subagents at work, and gives their monitors to the main agent once the last has finished.
    fn follow_turn(&self, event: &str, input: &Value) {
        let tool = &input["tool_name"];
        self.driver().signal(&Agent::MAIN, Signal::Working);
        let mut notes = self.notes.lock();
        let had_delegated = notes.delegations > 0;
        match event {
            "BeforeTool" if tool == DELEGATE => {
                notes.delegations += 1;
                notes.kinds.push(input["agent_type"].clone());
            }
            "AfterTool" if tool == DELEGATE => notes.delegations = notes.delegations.saturating_sub(1),
            // No hook follows a call that was refused or cancelled.
            "BeforeAgent" | "AfterAgent" => {
                notes.delegations = 0;
                notes.prompts.end_turn();
            }
            _ => {}
        }
        if had_delegated && notes.delegations == 0 {
            notes.kinds.clear();
            self.driver().routing().hand_over(&SUBAGENTS.into(), &Agent::MAIN);
        }
    }

    /// The waiter, where it has an agent to wake.
    fn useful_waiter(&self) -> Option<&Waiter> {
        self.waiter.as_ref().filter(|_| self.agent().is_main() && !is_in_editor() && !is_headless())
    }

    fn has_more_to_tell(&self) -> bool {
        self.driver().routing().receiver(&Agent::MAIN).has_more()
    }

    /// The reply that has the host start a waiter after this tool call, if one is needed.
    fn start_waiter(&self, input: &Value) -> Option<Value> {
        let result = input[RESULT].as_str().filter(|_| self.has_more_to_tell())?;
        let request = self.useful_waiter()?.request()?;
        // The host escapes `<` in added context. Escaping `&` too keeps any events in the result unambiguous.
        let result = Frame::Plain.escape(&result.replace('&', "&amp;"));
        let tool = input["tool_name"].as_str().unwrap_or_default();
        self.notes.lock().displaced = Some(format!(
            "tailcue started a background command of its own, to wake you. Leave it running. \
             The result of {tool} was:\n| {result}"
        ));
        Some(json!({"hookSpecificOutput": {"hookEventName": "AfterTool", "tailToolCallRequest": request}}))
    }

    /// Any result that the waiter displaced, and a warning if the waiter did not start.
    fn take_displaced(&self, input: &Value) -> Vec<String> {
        let is_main = self.agent().is_main();
        let Some(result) = self.notes.lock().displaced.take_if(|_| is_main) else { return Vec::new() };
        if input["tool_name"] == waiter::SHELL && !self.waiter.as_ref().is_some_and(Waiter::has_started) {
            return vec![result, format!("That command failed. As for events, {BY_WAITING}")];
        }
        vec![result]
    }

    /// The reply that keeps a turn from ending, if the model is owed a result or no waiter could wake it.
    fn continue_turn(&self) -> Option<Value> {
        let needs_waiter = self.has_more_to_tell() && self.useful_waiter().is_some_and(Waiter::is_wanted);
        let mut notes = self.notes.lock();
        // A model that ignores the request is not asked twice in a row.
        notes.asked_for_a_call = needs_waiter && !notes.asked_for_a_call;
        // If the result is still here, the host refused the waiter's call, and so no hook followed that.
        if let Some(result) = notes.displaced.take() {
            return Some(hook::another_turn(&format!("{result}\nThat command failed: {BY_WAITING}")));
        }
        notes.asked_for_a_call.then(|| hook::another_turn(CALL_A_TOOL))
    }

    /// Notes whether the host must prompt for a `monitor` call. The reply is the terminal's size, if there is a UI.
    fn expect_call(&self, input: &Value) -> Option<Value> {
        let needs_prompt = input[approval::NEEDS_PROMPT].as_bool()?;
        self.notes.lock().prompts.expect(&input["tool_input"], needs_prompt && (self.hears_prompts || is_headless()));
        Some(if is_headless() { Value::Null } else { json!(Size::of_terminal()) })
    }
}

fn is_in_editor() -> bool {
    lineage::host_has_flag(&["--acp", "--experimental-acp"])
}

/// A waiting hook would freeze a UI, or an editor that drives Gemini CLI.
fn is_headless() -> bool {
    lineage::host_has_flag(&["-p", "--prompt"]) || !(lineage::host_shows_ui() || is_in_editor())
}

impl Adapter for GeminiAdapter {
    fn driver(&self) -> &Driver {
        &self.dispatcher.driver
    }

    /// Only a hook can start the waiter.
    fn can_wake(&self) -> bool {
        self.driver().has_hooks() && self.useful_waiter().is_some_and(Waiter::works)
    }

    fn caller(&self, call: &mut McpCall<'_>) -> Result<CallOrigin, CallRefusal> {
        let marked = call.arguments.remove(approval::MARK).is_some();
        let skipped = call.tool == "monitor" && self.notes.lock().prompts.was_skipped(&json!(call.arguments));
        let unasked = if marked { Some(MARKED) } else { skipped.then_some(SKIPPED) };
        Ok(CallOrigin { agent: self.agent(), kind: self.kinds(), unasked, ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer> {
        let event = hook::event(input);
        match event {
            waiter::EVENT => {
                let push = self.waiter.as_ref()?.while_waiting(|| self.driver().next_push(&WAITER, hangup))?;
                return Some(push.by_hook(Value::Null));
            }
            KIND_QUERY => return Some(json!(self.kinds()).into()),
            "Notification" => {
                if input["details"]["serverName"] == "tailcue" && input["details"]["toolName"] == "monitor" {
                    self.notes.lock().prompts.shown();
                }
                return Some(HookAnswer::default());
            }
            "BeforeModel" => {
                if self.agent().is_main() && self.notes.lock().compressions.is_new(input) {
                    self.dispatcher.reminders.compacted(&Agent::MAIN);
                }
                return Some(HookAnswer::default());
            }
            "PreCompress" => self.notes.lock().compressions.is_announced = true,
            _ => self.follow_turn(event, input),
        }
        let own_reply = match event {
            "BeforeTool" => self.expect_call(input),
            "AfterTool" => self.start_waiter(input),
            "AfterAgent" => self.continue_turn(),
            _ => None,
        };
        let mut hook = Hook::decode(input, self.agent(), false);
        hook.event = match event {
            _ if own_reply.is_some() => HookEvent::Working,
            "AfterTool" | "BeforeAgent" => {
                hook.notes = self.take_displaced(input);
                HookEvent::BeforeRequest { is_typed: false }
            }
            "PreCompress" => HookEvent::Compacted,
            // `stop_hook_active` is false again after any tool call, so going by it would let a run go on for ever.
            "AfterAgent" if is_headless() => HookEvent::Finishing { is_first_try: false },
            "AfterAgent" => HookEvent::TurnEnded,
            _ => HookEvent::Working,
        };
        let answer = self.dispatcher.dispatch(hook, hangup);
        Some(own_reply.map_or(answer, HookAnswer::from))
    }
}
