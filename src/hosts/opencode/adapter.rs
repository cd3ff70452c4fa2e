//! Answers the plugin. OpenCode's sessions share one server, so each session id is an agent.

use super::chats::{ChatEvent, Chats};
use crate::hosts::delivery::{Confirmation, Driver, Profile, Push, Route, Signal};
use crate::hosts::dispatch::Dispatcher;
use crate::hosts::extension::{Message, MessageKind};
use crate::hosts::{AGENT_KIND, Adapter, CallOrigin, CallRefusal, INPUT_TOOL, McpCall, edits, lineage};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, Frame, Layout, Session};
use tailcue_session::{Hangup, HookAnswer, hosting};

/// A push may go out at any time, so it does not matter how long a turn is taken to last.
static PROFILE: Profile = Profile { wakes_every_agent: true, ..Profile::new(Duration::ZERO, &[&PLUGIN]) };

static PLUGIN: Route = Route {
    confirmation: Confirmation::Receipt(Duration::from_secs(600)),
    mid_turn: true,
    ..Route::new("the plugin", Layout::XML)
};

pub struct OpencodeAdapter {
    session: Arc<Session>,
    installed: bool,
    headless: bool,
    dispatcher: Dispatcher,
    chats: Mutex<Chats>,
}

impl OpencodeAdapter {
    pub fn new(session: Arc<Session>, installed: bool) -> Self {
        let headless = is_headless(lineage::host_arguments(), lineage::host_shows_ui());
        let dispatcher = Dispatcher::new(&PROFILE, &session);
        OpencodeAdapter { session, installed, headless, dispatcher, chats: Mutex::default() }
    }

    fn on_chat_event(&self, id: &str, event: ChatEvent, input: &Value) -> HookAnswer {
        match event {
            ChatEvent::Hello => return json!({"headless": self.headless}).into(),
            ChatEvent::Created => self.chats.lock().get(id).is_new = true,
            ChatEvent::Prompt { parent } => self.prompt(id, parent),
            ChatEvent::Stored { serial, at } => {
                self.chats.lock().get(id).stored = Some((serial, at));
                self.signal(id, Signal::Sent(serial));
            }
            ChatEvent::Failed { serial: Some(serial) } => self.signal(id, Signal::Failed(serial)),
            ChatEvent::Failed { serial: None } => {}
            ChatEvent::Request { at, acted } => self.request(id, at, acted),
            ChatEvent::Remind => {
                if let Some(reminder) = self.dispatcher.reminders.take(&id.into(), Frame::Xml) {
                    return reminder.answer(|text| json!({"text": text}));
                }
            }
            ChatEvent::Edited => return json!({"text": edits::remark(input, self.driver(), &id.into())}).into(),
            ChatEvent::Undone { undone } => {
                self.chats.lock().get(id).is_undone = undone;
                let is_reachable = self.chats.lock().get(id).is_reachable();
                self.driver().signal(&id.into(), Signal::Reachable(is_reachable));
            }
            ChatEvent::Deleted => self.delete(id),
        }
        HookAnswer::default()
    }

    /// Gives the driver a chat's signal, after telling it whether the chat can now be pushed to.
    fn signal(&self, id: &str, signal: Signal) {
        self.dispatcher.reminders.follow(&id.into(), id);
        let is_reachable = self.chats.lock().get(id).is_reachable();
        self.driver().signal(&id.into(), Signal::Reachable(is_reachable));
        self.driver().signal(&id.into(), signal);
    }

    /// A headless run is always in a turn, so a message need only be added to it.
    fn message(&self, chat: &Agent, text: &str, push: Option<Push>) -> HookAnswer {
        let serial = push.as_ref().map(|push| push.number);
        let reply = json!({"session": chat.to_string(), "text": text, "serial": serial, "noReply": self.headless});
        match push {
            Some(push) => push.by_plugin(reply),
            None => reply.into(),
        }
    }

    fn next_push(&self, hangup: &Hangup) -> Option<HookAnswer> {
        let push = self.driver().next_push(&PLUGIN, hangup)?;
        Some(self.message(&push.agent.clone(), &push.text.clone(), Some(push)))
    }

    /// Keeps a headless run alive for the chat's monitors, and returns the message that gives it another step.
    fn keep_alive(&self, id: &str, hangup: &Hangup) -> Option<HookAnswer> {
        let chat = Agent::from(id);
        let routing = self.driver().routing();
        let _reservation = routing.reserve(&chat);
        let has_unread_push = self.driver().has_pending_push(&chat);
        let keep_alive = self.chats.lock().get(id).finish(has_unread_push);
        self.signal(id, Signal::Working);
        let (text, lease) = keep_alive?.next_turn(routing.receiver(&chat), Layout::XML, hangup)?;
        let push = match lease {
            Some(lease) => Some(self.driver().push_now(&chat, &PLUGIN, lease, text.clone())?),
            None => None,
        };
        Some(self.message(&chat, &text, push))
    }

    fn prompt(&self, id: &str, parent: Option<String>) {
        if let Some(parent) = &parent {
            self.driver().routing().set_parent(id.into(), parent.as_str().into());
        }
        let left = self.chats.lock().prompt(id, parent);
        self.signal(id, Signal::Prompted);
        // A terminal shows one chat, so there a new one is `/new`. A server's chats may be different people's.
        if let Some(left) = left.filter(|_| lineage::host_shows_ui()) {
            self.driver().routing().hand_over(&left.into(), &id.into());
            self.dispatcher.reminders.compacted(&id.into());
        }
    }

    fn request(&self, id: &str, at: u64, acted: bool) {
        let read = self.chats.lock().get(id).request(at, acted);
        self.signal(id, Signal::Working);
        if let Some(number) = read {
            self.signal(id, Signal::Read(number));
        }
    }

    fn idle(&self, id: &str) {
        self.chats.lock().get(id).is_busy = false;
        self.signal(id, Signal::Idle);
        let parent = self.chats.lock().get(id).parent.clone();
        if let Some(parent) = parent {
            self.driver().forget(&id.into());
            self.driver().routing().hand_over(&id.into(), &parent.into());
        }
    }

    /// Whether `id` is a monitor of an earlier server that belongs to some other chat.
    fn is_from_another_chat(&self, id: &str, chat: &Agent) -> bool {
        let task = self.session.monitor(id).and_then(|monitor| monitor.task());
        let earlier = task.ok().filter(|task| !hosting::is_own(&self.session, task));
        let conversation = self.driver().routing().conversation_of(chat);
        earlier.is_some_and(|task| conversation.is_none_or(|conversation| !conversation.has(task.task_id)))
    }

    /// Nobody is left to hear from a deleted chat's monitors.
    fn delete(&self, id: &str) {
        self.idle(id);
        self.chats.lock().remove(id);
        self.driver().forget(&id.into());
        for task in self.session.tasks() {
            if self.driver().routing().agent_of(task.task_id) == Some(id.into()) {
                let _ = self.session.monitor(&task.task_id.to_string()).and_then(|monitor| monitor.stop());
            }
        }
    }
}

/// Whether this is `opencode run`, which exits when its turn ends.
fn is_headless(arguments: &[String], shows_ui: bool) -> bool {
    let interactive = !lineage::flag_uses(arguments, &["-i", "--interactive", "--mini"]).is_empty();
    // Further along, the word may be the value of a flag.
    !interactive && arguments.iter().position(|word| word == "run").is_some_and(|at| at == 1 || !shows_ui)
}

impl Adapter for OpencodeAdapter {
    fn driver(&self) -> &Driver {
        &self.dispatcher.driver
    }

    fn can_wake(&self) -> bool {
        self.installed
    }

    /// The id comes beside the arguments, where the model cannot write.
    fn caller(&self, call: &mut McpCall<'_>) -> Result<CallOrigin, CallRefusal> {
        let agent: Agent = call.meta.get("tailcue/session").and_then(Value::as_str).unwrap_or_default().into();
        if call.tool == INPUT_TOOL && call.meta.get(AGENT_KIND).is_some_and(|mode| mode == "plan") {
            return Err(CallRefusal::NoInput);
        }
        let named = call.arguments.get("task_id").and_then(Value::as_str).map(str::trim);
        if let Some(id) = named.filter(|id| self.is_from_another_chat(id, &agent)) {
            return Err(CallRefusal::OtherConversation(id.into()));
        }
        Ok(CallOrigin { agent, ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<HookAnswer> {
        let message = Message::decode(input)?;
        let id = message.session.clone().unwrap_or_default();
        Some(match message.kind {
            MessageKind::Chat(event) => self.on_chat_event(&id, event, input),
            MessageKind::Wait => self.next_push(hangup).unwrap_or_default(),
            // The oldest plugin takes an empty reply for a failure.
            MessageKind::Finishing { .. } => self.keep_alive(&id, hangup).unwrap_or_else(|| json!({}).into()),
            MessageKind::Idle => {
                self.idle(&id);
                match self.dispatcher.reminders.status(&id.into()) {
                    // Older plugins read `toast`.
                    Some(status) if !self.headless => json!({"systemMessage": status, "toast": status}).into(),
                    _ => HookAnswer::default(),
                }
            }
            _ => message.dispatch(&self.dispatcher, self.headless, hangup),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_plain_run_is_headless() {
        let headless = |line: &str, ui| super::is_headless(&line.split(' ').map(Into::into).collect::<Vec<_>>(), ui);
        assert!(headless("opencode run go", true) && headless("opencode --log-level INFO run go", false));
        assert!(!headless("opencode --prompt run", true) && !headless("opencode run -i", true));
        assert!(!headless("opencode serve", false));
    }
}
