//! Answers Claude Code's hooks and relays.

use super::relay::Route;
use super::waker::Waker;
use crate::hosts::callers::Callers;
use crate::hosts::hold::Hold;
use crate::hosts::{Adapter, BY_PUSH, BY_WAITING, Call, Caller, WHILE_WORKING, hook, lineage};
use serde::Deserialize;
use serde_json::Value;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tailcue::{Layout, Scope, Session};
use tailcue_session::{Collected, Collector};

pub struct ClaudeAdapter {
    session: Arc<Session>,
    headless: bool,
    /// Hooks can be turned off, and then none has called by the time a monitor starts.
    has_hooks: AtomicBool,
    waker: Waker,
    callers: Callers,
    hold: Hold,
}

impl ClaudeAdapter {
    pub fn new(session: Arc<Session>) -> Self {
        ClaudeAdapter {
            session,
            headless: is_headless(lineage::host_arguments()),
            has_hooks: AtomicBool::new(false),
            waker: Waker::default(),
            callers: Callers::default(),
            hold: Hold::default(),
        }
    }

    /// Follows the main agent's turn.
    fn follow(&self, event: &str, input: &Value) {
        self.waker.set_busy(!matches!(event, "Stop" | "SubagentStop"));
        // A wake comes to this hook as a prompt too.
        let is_typed = input["prompt"].as_str().is_some_and(|prompt| !prompt.contains("<task-notification>"));
        if event == "PostToolBatch" || is_typed {
            self.waker.renew_rewakes();
        }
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
    fn arrival(&self) -> &'static str {
        match (self.has_hooks.load(Relaxed), self.headless) {
            (true, false) => BY_PUSH,
            (true, true) => WHILE_WORKING,
            (false, _) => BY_WAITING,
        }
    }

    fn is_unattended(&self) -> bool {
        self.headless
    }

    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String> {
        let id = call.meta.get("claudecode/toolUseId").and_then(Value::as_str);
        let agent =
            id.and_then(|id| self.callers.by_id(id)).unwrap_or_else(|| self.callers.claim(call).unwrap_or_default());
        Ok(Caller { agent, ..Default::default() })
    }
}

impl Collector for ClaudeAdapter {
    fn collect(&self, input: &Value, gone: &AtomicBool) -> Option<Collected> {
        if let Some(relay) = input.get("relay") {
            let route = Route::deserialize(relay).ok().filter(|_| !self.headless);
            return Some(route.map(|route| self.waker.serve(route, &self.session, gone)).unwrap_or_default());
        }
        self.has_hooks.store(true, Relaxed);
        let (event, agent) = (hook::event(input), hook::agent(input));
        if agent.is_empty() {
            self.follow(event, input);
        }
        match event {
            "PostToolBatch" | "UserPromptSubmit" => {
                return Some(hook::add_context(&self.session, &Scope::Agent(agent), Layout::default(), event));
            }
            "Stop" if agent.is_empty() && self.headless => {
                return Some(self.hold.stop_hook(&self.session, input, Layout::default(), gone));
            }
            "PreToolUse" => self.callers.expect(input),
            "SubagentStop" => self.session.hand_over(&agent, ""),
            _ => {}
        }
        Some(Collected::default())
    }
}
