//! Follows Gemini CLI's turn through its hooks, which say neither who is working nor that it is idle.

use super::prompts::Prompts;
use super::waiter::{self, Waiter};
use super::{DELEGATE, approval};
use crate::hosts::dialog::Size;
use crate::hosts::hold::Hold;
use crate::hosts::{Adapter, BY_PUSH, BY_WAITING, Call, Caller, WHILE_WORKING, hook, lineage};
use serde_json::{Value, json};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tailcue::{Frame, Layout, Scope, Session, Woken};
use tailcue_session::{Collected, Collector};

/// Where a hook's input holds the result of a call that a waiter may follow.
pub const RESULT: &str = "tailcue_result";

/// All subagents go by one name, since nothing tells them apart.
const SUBAGENTS: &str = "subagents";
/// No hook fires when the user cancels a turn, so one with no hook for this long may be over.
const SILENT_TURN: Duration = Duration::from_secs(30);
/// How often a waiter with news looks whether the turn is over.
const GLANCE: Duration = Duration::from_millis(50);

const ARM: &str = "tailcue: call task_list once, which lets your monitors wake you again. Then end your turn.";

const MARKED: &str = "Call monitor with only the arguments that it lists.";
const SKIPPED: &str = "Gemini CLI did not prompt for it, and allowing the tool covers only the command that was shown. \
                       The user can restart Gemini CLI to be asked again, or add a rule with: tailcue allow";

pub struct GeminiAdapter {
    hears_prompts: bool,
    session: Arc<Session>,
    /// `None` without the user's opt-in.
    waiter: Option<Waiter>,
    turn: Mutex<Turn>,
    hold: Hold,
}

#[derive(Default)]
struct Turn {
    hooks_run: bool,
    prompts: Prompts,
    /// The last hook of a turn that has not ended.
    busy_at: Option<Instant>,
    /// How many subagents are at work. Their parent waits for them, so what happens meanwhile is theirs.
    delegations: usize,
    /// A result that the waiter's own has replaced, to be given back.
    displaced: Option<String>,
    asked_to_arm: bool,
}

impl GeminiAdapter {
    pub fn new(session: Arc<Session>, waiter: Option<Waiter>, hears_prompts: bool) -> Self {
        GeminiAdapter { hears_prompts, session, waiter, turn: Mutex::default(), hold: Hold::default() }
    }

    fn turn(&self) -> MutexGuard<'_, Turn> {
        self.turn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn agent(&self) -> String {
        if self.turn().delegations > 0 { SUBAGENTS.into() } else { String::new() }
    }

    fn follow(&self, event: &str, tool: &Value) {
        let mut turn = self.turn();
        (turn.hooks_run, turn.busy_at) = (true, Some(Instant::now()));
        if matches!(event, "BeforeAgent" | "AfterAgent") {
            turn.prompts.end_turn();
        }
        let delegations = match event {
            "BeforeTool" if tool == DELEGATE => turn.delegations + 1,
            "AfterTool" if tool == DELEGATE => turn.delegations.saturating_sub(1),
            // A delegation that was refused or cancelled has no hook after it.
            "BeforeAgent" | "AfterAgent" => 0,
            _ => turn.delegations,
        };
        if std::mem::replace(&mut turn.delegations, delegations) > 0 && delegations == 0 {
            self.session.hand_over(SUBAGENTS, "");
        }
    }

    /// The waiter, where it has an agent to wake.
    fn useful_waiter(&self) -> Option<&Waiter> {
        self.waiter.as_ref().filter(|_| self.agent().is_empty() && !is_in_editor() && !is_headless())
    }

    fn has_more_to_tell(&self) -> bool {
        self.session.wait(&Scope::main_agent(), Some(Duration::ZERO)) != Woken::NothingRuns
    }

    fn start_waiter(&self, input: &Value) -> Option<Collected> {
        let result = input[RESULT].as_str().filter(|_| self.has_more_to_tell())?;
        let request = self.useful_waiter()?.request()?;
        // The host escapes `<` in it. With `&` escaped too, events that rode on it keep their frame.
        let result = Frame::Plain.escape(&result.replace('&', "&amp;"));
        let tool = input["tool_name"].as_str().unwrap_or_default();
        self.turn().displaced = Some(format!(
            "tailcue started a background command of its own, to wake you. Leave it running. \
             The result of {tool} was:\n| {result}"
        ));
        let reply = json!({"hookSpecificOutput": {"hookEventName": "AfterTool", "tailToolCallRequest": request}});
        Some(Collected { reply, delivery: None })
    }

    /// What is pending, after any result that the waiter displaced.
    fn add_context(&self, event: &str, input: &Value) -> Collected {
        let agent = self.agent();
        let mut parts: Vec<String> = self.turn().displaced.take_if(|_| agent.is_empty()).into_iter().collect();
        let follows_waiter = !parts.is_empty() && input["tool_name"] == waiter::SHELL;
        if follows_waiter && !self.waiter.as_ref().is_some_and(Waiter::has_started) {
            parts.push(format!("That command failed. As for events, {BY_WAITING}"));
        }
        let delivery = self.session.take(&Scope::Agent(agent), hook::PLAIN);
        parts.extend(delivery.iter().map(|delivery| delivery.text.clone()));
        let context = json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": parts.join("\n")}});
        Collected { reply: if parts.is_empty() { Value::Null } else { context }, delivery }
    }

    fn end_turn(&self, gone: &AtomicBool) -> Collected {
        let has_more = self.has_more_to_tell();
        if has_more && is_headless() {
            // `stop_hook_active` is false again after any tool call, which would let a run go on for ever.
            return self.hold.stop_hook(&self.session, &Value::Null, Layout::default(), gone);
        }
        let wanted = has_more && self.useful_waiter().is_some_and(Waiter::is_wanted);
        let mut turn = self.turn();
        turn.asked_to_arm = wanted && !turn.asked_to_arm;
        // The host refused the waiter's call, so no hook followed it.
        let lost = turn.displaced.take().map(|result| format!("{result}\nThat command failed: {BY_WAITING}"));
        let Some(reason) = lost.or_else(|| turn.asked_to_arm.then(|| ARM.into())) else {
            turn.busy_at = None;
            return Collected::default();
        };
        Collected { reply: json!({"decision": "block", "reason": reason}), delivery: None }
    }

    /// Returns when there is news that no hook is about to carry.
    fn wait_for_news(&self, gone: &AtomicBool) {
        let is_busy = || self.turn().busy_at.is_some_and(|at| at.elapsed() < SILENT_TURN);
        while self.session.wait_to_push(&Scope::main_agent(), gone) && is_busy() {
            std::thread::sleep(GLANCE);
        }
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
    fn arrival(&self) -> &'static str {
        let hooks_run = self.turn().hooks_run;
        match hooks_run {
            true if self.useful_waiter().is_some_and(Waiter::works) => BY_PUSH,
            true => WHILE_WORKING,
            false => BY_WAITING,
        }
    }

    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String> {
        let marked = call.arguments.remove(approval::MARK).is_some();
        let skipped = call.tool == "monitor" && self.turn().prompts.was_skipped(&json!(call.arguments));
        let unasked = marked.then_some(MARKED).or(skipped.then_some(SKIPPED));
        Ok(Caller { agent: self.agent(), unasked, ..Default::default() })
    }
}

impl Collector for GeminiAdapter {
    fn collect(&self, input: &Value, gone: &AtomicBool) -> Option<Collected> {
        let event = hook::event(input);
        if event == waiter::EVENT {
            self.waiter.as_ref()?.attend(|| self.wait_for_news(gone));
            return Some(Collected::default());
        }
        if event == "Notification" {
            if input["details"]["serverName"] == "tailcue" && input["details"]["toolName"] == "monitor" {
                self.turn().prompts.shown();
            }
            return Some(Collected::default());
        }
        self.follow(event, &input["tool_name"]);
        if let Some(needs_prompt) = input[approval::NEEDS_PROMPT].as_bool() {
            self.turn().prompts.expect(&input["tool_input"], needs_prompt && (self.hears_prompts || is_headless()));
            return Some(Collected { reply: json!((!is_headless()).then(Size::of_terminal)), delivery: None });
        }
        Some(match event {
            "AfterTool" | "BeforeAgent" => self.start_waiter(input).unwrap_or_else(|| self.add_context(event, input)),
            "AfterAgent" => self.end_turn(gone),
            _ => Collected::default(),
        })
    }
}
