//! What every host's hooks mean, and what is done about them.
//!
//! An adapter decodes its host's input to a [`Hook`], deals with whatever is particular to that host, and leaves the
//! rest to its [`Dispatcher`].

use super::delivery::{Driver, Profile, Signal};
use super::hook;
use super::keep_alive::HeadlessKeepAlive;
use super::reminders::Reminders;
use serde_json::{Value, json};
use std::sync::Arc;
use tailcue::{Agent, Frame, Layout, Session};
use tailcue_session::{Hangup, HookAnswer, Routing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookEvent {
    /// The model is about to be sent a request, to which the reply can add. `is_typed` says that the user started it.
    BeforeRequest {
        is_typed: bool,
    },
    /// The same, after the model has called tools.
    AfterTools,
    /// A turn is running, and the reply can add nothing to it.
    Working,
    /// The context has been cut or replaced, and the reply can add to the new one.
    ContextReset,
    /// The context has been cut. The reminder has to wait for a later hook.
    Compacted,
    /// A headless run is about to end, unless the reply gives the model another turn.
    Finishing {
        is_first_try: bool,
    },
    /// The model has finished, and the reply can show the user a line. A later hook says that the host is idle.
    TurnEnding,
    /// The turn is over, and the reply can show the user a line.
    TurnEnded,
    /// The turn is over.
    Idle,
    SubagentEnded,
    /// It says nothing about the turn.
    Other,
}

/// One call of a hook.
pub struct Hook<'a> {
    pub event: HookEvent,
    /// The host's name for the event, which a reply has to repeat.
    pub name: &'a str,
    pub agent: Agent,
    /// The conversation that `agent` is in, if the hook says.
    pub conversation: Option<&'a str>,
    /// Text for the model that goes ahead of any reminder and events.
    pub notes: Vec<String>,
}

impl<'a> Hook<'a> {
    /// Reads the input format and the event names that Claude Code introduced and other hosts have adopted.
    pub fn decode(input: &'a Value, agent: Agent, is_headless: bool) -> Self {
        let name = hook::event(input);
        let event = match name {
            "UserPromptSubmit" => {
                // A wake passes through this hook too.
                let is_typed = input["prompt"].as_str().is_some_and(|prompt| !prompt.contains("task-notification"));
                HookEvent::BeforeRequest { is_typed }
            }
            "PostToolBatch" | "PostToolUse" => HookEvent::AfterTools,
            "SessionStart" => HookEvent::ContextReset,
            "PostCompact" => HookEvent::Compacted,
            "Stop" if !agent.is_main() => HookEvent::Other,
            "Stop" if is_headless => HookEvent::Finishing { is_first_try: input["stop_hook_active"] == false },
            "Stop" => HookEvent::TurnEnded,
            "SubagentStop" => HookEvent::SubagentEnded,
            _ => HookEvent::Working,
        };
        // A subagent's hooks carry its parent's conversation.
        let conversation = input["session_id"].as_str().filter(|_| agent.is_main());
        Hook { event, name, agent, conversation, notes: Vec::new() }
    }
}

pub struct Dispatcher {
    pub driver: Driver,
    pub reminders: Reminders,
    /// How events are written in a request's added context.
    pub context_layout: Layout,
    /// How they are written in the reply that continues a headless run.
    pub finishing_layout: Layout,
    pub keep_alive: HeadlessKeepAlive,
}

impl Dispatcher {
    pub fn new(profile: &'static Profile, session: &Arc<Session>) -> Self {
        Dispatcher {
            driver: Driver::new(profile, Routing::of(session)),
            reminders: Reminders::new(session),
            context_layout: Layout::XML,
            finishing_layout: Layout::XML,
            keep_alive: HeadlessKeepAlive::default(),
        }
    }

    pub fn dispatch(&self, hook: Hook<'_>, hangup: &Hangup) -> HookAnswer {
        let agent = &hook.agent;
        if let Some(conversation) = hook.conversation {
            self.reminders.follow(agent, conversation);
        }
        match hook.event {
            HookEvent::BeforeRequest { is_typed } => {
                self.driver.signal(agent, if is_typed { Signal::Prompted } else { Signal::Working });
                return self.add_context(hook);
            }
            HookEvent::AfterTools => {
                self.driver.signal(agent, Signal::Working);
                self.driver.signal(agent, Signal::Acted);
                return self.add_context(hook);
            }
            HookEvent::Working => self.driver.signal(agent, Signal::Working),
            HookEvent::ContextReset => {
                self.reminders.compacted(agent);
                if let Some(reminder) = self.reminders.take(agent, Frame::Xml) {
                    return reminder.answer(|text| hook::context(hook.name, text));
                }
            }
            HookEvent::Compacted => self.reminders.compacted(agent),
            HookEvent::Finishing { is_first_try } => {
                self.driver.signal(agent, Signal::Working);
                if is_first_try {
                    self.keep_alive.reset();
                }
                let receiver = self.driver.routing().receiver(agent);
                if let Some((text, lease)) = self.keep_alive.next_turn(receiver, self.finishing_layout, hangup) {
                    return HookAnswer::carrying(hook::another_turn(&text), lease);
                }
            }
            HookEvent::TurnEnding => {
                self.driver.signal(agent, Signal::Working);
                return self.show_status(agent);
            }
            HookEvent::TurnEnded => {
                self.driver.signal(agent, Signal::Idle);
                return self.show_status(agent);
            }
            HookEvent::Idle => self.driver.signal(agent, Signal::Idle),
            HookEvent::SubagentEnded => self.driver.routing().hand_over(agent, &Agent::MAIN),
            HookEvent::Other => {}
        }
        HookAnswer::default()
    }

    /// Adds the hook's notes, any reminder and the pending events to the model's next request.
    fn add_context(&self, Hook { name, agent, notes: mut parts, .. }: Hook<'_>) -> HookAnswer {
        let mut layout = self.context_layout;
        let reminder = self.reminders.take(&agent, layout.frame);
        if let Some(reminder) = &reminder {
            layout.max_chars = layout.max_chars.saturating_sub(reminder.text.chars().count() + 1);
            parts.push(reminder.text.clone());
        }
        let lease = self.driver.routing().receiver(&agent).lease(layout);
        if let Some(lease) = &lease {
            parts.push(lease.text().into());
        }
        if parts.is_empty() {
            return HookAnswer::default();
        }
        let confirm = move || {
            if let Some(reminder) = reminder {
                reminder.confirm();
            }
            if let Some(lease) = lease {
                lease.confirm();
            }
        };
        HookAnswer { reply: hook::context(name, &parts.join("\n")), on_passed: Some(Box::new(confirm)) }
    }

    /// Hosts show a `systemMessage` to the user, and not to the model.
    fn show_status(&self, agent: &Agent) -> HookAnswer {
        match self.reminders.status(agent) {
            Some(status) => json!({"systemMessage": status}).into(),
            None => HookAnswer::default(),
        }
    }
}
