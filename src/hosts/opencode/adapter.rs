//! Answers the plugin. OpenCode's sessions share one server, so each session id is an agent.

use super::chats::Chats;
use crate::hosts::delivery::{Confirmation, Driver, Profile, Push, Route, Signal};
use crate::hosts::reminders::Reminders;
use crate::hosts::{Adapter, Call, Caller, INPUT_TOOL, NO_INPUT, lineage};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use tailcue::{Agent, Frame, Layout, Session};
use tailcue_session::{Answer, Hangup};

/// A push may go out at any time, so it does not matter how long a turn is taken to last.
static PROFILE: Profile = Profile { wakes_every_agent: true, ..Profile::new(Duration::ZERO, &[&PLUGIN]) };

static PLUGIN: Route = Route {
    confirmation: Confirmation::Receipt(Duration::from_secs(600)),
    mid_turn: true,
    ..Route::new("the plugin", Layout::XML)
};

/// What the plugin says through `tailcue hook`.
#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
enum Input {
    Hello,
    /// Blocks until there is something to push.
    Wait,
    /// The model has ended a text in a headless run. Blocks while its monitors are worth waiting for.
    Finishing {
        session: String,
    },
    Created {
        session: String,
    },
    /// A message that is not ours.
    Prompt {
        session: String,
        parent: Option<String>,
    },
    /// A push has become a message.
    Stored {
        session: String,
        serial: u64,
        at: u64,
    },
    Request {
        session: String,
        at: u64,
        acted: bool,
    },
    Idle {
        session: String,
    },
    /// A push did not become a message. One that the plugin does not name is given up by the clock.
    Failed {
        session: Option<String>,
        serial: Option<u64>,
    },
    Compacted {
        session: String,
    },
    /// The plugin can add text to a message or to a tool's result.
    Remind {
        session: String,
    },
    /// A tool has changed a file, and the plugin can add text to its result.
    Edited {
        session: String,
    },
    /// The user has typed `/undo`, or has since made that final or taken it back.
    Undone {
        session: String,
        undone: bool,
    },
    Deleted {
        session: String,
    },
}

pub struct OpencodeAdapter {
    session: Arc<Session>,
    installed: bool,
    headless: bool,
    driver: Driver,
    chats: Mutex<Chats>,
    reminders: Reminders,
}

impl OpencodeAdapter {
    pub fn new(session: Arc<Session>, installed: bool) -> Self {
        let headless = is_headless(lineage::host_arguments(), tailcue_process::terminal_shows_ui());
        let driver = Driver::new(&PROFILE, session.routing());
        OpencodeAdapter {
            reminders: Reminders::new(&session),
            session,
            installed,
            headless,
            driver,
            chats: Mutex::default(),
        }
    }

    fn chats(&self) -> MutexGuard<'_, Chats> {
        self.chats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tells the driver what a chat has shown, and whether that leaves it within reach.
    fn signal(&self, id: &str, signal: Signal) {
        self.reminders.follow(&id.into(), id);
        let is_reachable = self.chats().get(id).is_reachable();
        self.driver.signal(&id.into(), Signal::Reachable(is_reachable));
        self.driver.signal(&id.into(), signal);
    }

    /// A headless run is always in a turn, so a message need only be added to it.
    fn message(&self, chat: &Agent, text: &str, push: Option<Push>) -> Answer {
        let serial = push.as_ref().map(|push| push.number);
        let reply = json!({"session": chat.to_string(), "text": text, "serial": serial, "noReply": self.headless});
        match push {
            Some(push) => push.by_plugin(reply),
            None => reply.into(),
        }
    }

    fn next_push(&self, hangup: &Hangup) -> Option<Answer> {
        let push = self.driver.next_push(&PLUGIN, hangup)?;
        Some(self.message(&push.agent.clone(), &push.text.clone(), Some(push)))
    }

    fn hold(&self, id: &str, hangup: &Hangup) -> Option<Answer> {
        let (chat, routing) = (Agent::from(id), self.driver.routing());
        let _reservation = routing.reserve(&chat);
        let has_unread_push = self.driver.has_pending_push(&chat);
        let hold = self.chats().get(id).finish(has_unread_push);
        self.signal(id, Signal::Working);
        let (text, lease) = hold?.next_turn(routing.receiver(&chat), Layout::XML, hangup)?;
        let push = match lease {
            Some(lease) => Some(self.driver.push_now(&chat, &PLUGIN, lease, text.clone())?),
            None => None,
        };
        Some(self.message(&chat, &text, push))
    }

    fn prompt(&self, id: &str, parent: Option<String>) {
        if let Some(parent) = &parent {
            self.driver.routing().set_parent(id.into(), parent.as_str().into());
        }
        let left = self.chats().prompt(id, parent);
        self.signal(id, Signal::Prompted);
        // A terminal shows one chat, so there a new one is `/new`. A server's chats may be different people's.
        if let Some(left) = left.filter(|_| tailcue_process::terminal_shows_ui()) {
            self.driver.routing().hand_over(&left.into(), &id.into());
            self.reminders.compacted(&id.into());
        }
    }

    fn request(&self, id: &str, at: u64, acted: bool) {
        let read = self.chats().get(id).request(at, acted);
        self.signal(id, Signal::Working);
        read.inspect(|number| self.signal(id, Signal::Read(*number)));
    }

    fn idle(&self, id: &str) {
        self.chats().get(id).is_busy = false;
        self.signal(id, Signal::Idle);
        let parent = self.chats().get(id).parent.clone();
        if let Some(parent) = parent {
            self.driver.forget(&id.into());
            self.driver.routing().hand_over(&id.into(), &parent.into());
        }
    }

    /// Whether this names a monitor of an earlier server that the session can read only for another chat.
    fn is_from_another_chat(&self, id: &str, chat: &Agent) -> bool {
        let earlier = self.session.task(id).ok().filter(|task| task.owner_pid != std::process::id());
        let conversation = self.driver.routing().conversation_of(chat);
        earlier.is_some_and(|task| conversation.is_none_or(|conversation| !conversation.has(task.task_id)))
    }

    /// Nobody is left to hear from a deleted chat's monitors.
    fn delete(&self, id: &str) {
        self.idle(id);
        self.chats().remove(id);
        self.driver.forget(&id.into());
        for task in self.session.tasks() {
            if self.driver.routing().agent_of(task.task_id) == Some(id.into()) {
                let _ = self.session.stop(&task.task_id.to_string());
            }
        }
    }
}

/// Whether this is `opencode run`, which exits when its turn ends.
fn is_headless(arguments: &[String], shows_ui: bool) -> bool {
    let interactive = arguments.iter().any(|word| matches!(&**word, "-i" | "--interactive" | "--mini"));
    // Further along, the word may be the value of a flag.
    !interactive && arguments.iter().position(|word| word == "run").is_some_and(|at| at == 1 || !shows_ui)
}

impl Adapter for OpencodeAdapter {
    fn driver(&self) -> &Driver {
        &self.driver
    }

    fn can_wake(&self) -> bool {
        self.installed
    }

    /// The id comes beside the arguments, where the model cannot write.
    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String> {
        let agent: Agent = call.meta.get("tailcue/session").and_then(Value::as_str).unwrap_or_default().into();
        if call.tool == INPUT_TOOL && call.meta.get("tailcue/agent").is_some_and(|mode| mode == "plan") {
            return Err(NO_INPUT.into());
        }
        let named = call.arguments.get("task_id").and_then(Value::as_str).map(str::trim);
        if let Some(id) = named.filter(|id| self.is_from_another_chat(id, &agent)) {
            return Err(format!("{id} belongs to another conversation."));
        }
        Ok(Caller { agent, ..Default::default() })
    }

    fn answer(&self, input: &Value, hangup: &Hangup) -> Option<Answer> {
        // One OpenCode has a server for each project that it has open.
        if input["server"] != std::process::id() {
            return None;
        }
        match Input::deserialize(input).ok()? {
            Input::Hello => return Some(json!({"headless": self.headless}).into()),
            Input::Wait => return Some(self.next_push(hangup).unwrap_or_default()),
            Input::Finishing { session } => {
                return Some(self.hold(&session, hangup).unwrap_or_else(|| json!({}).into()));
            }
            Input::Created { session } => self.chats().get(&session).is_new = true,
            Input::Prompt { session, parent } => self.prompt(&session, parent),
            Input::Stored { session, serial, at } => {
                self.chats().get(&session).stored = Some((serial, at));
                self.signal(&session, Signal::Sent(serial));
            }
            Input::Request { session, at, acted } => self.request(&session, at, acted),
            Input::Idle { session } => {
                self.idle(&session);
                let status = self.reminders.status(&session.into()).filter(|_| !self.headless);
                return Some(status.map(|status| json!({"toast": status}).into()).unwrap_or_default());
            }
            Input::Compacted { session } => self.reminders.compacted(&session.into()),
            Input::Remind { session } => {
                let reminder = self.reminders.take(&session.into(), Frame::Xml);
                return Some(reminder.map(|it| it.answer(|text| json!({"text": text}))).unwrap_or_default());
            }
            Input::Edited { session } => {
                let text = crate::hosts::edits::remark(input, &self.driver, &session.into());
                return Some(json!({"text": text}).into());
            }
            Input::Undone { session, undone } => {
                self.chats().get(&session).is_undone = undone;
                let is_reachable = self.chats().get(&session).is_reachable();
                self.driver.signal(&session.into(), Signal::Reachable(is_reachable));
            }
            Input::Deleted { session } => self.delete(&session),
            Input::Failed { session: Some(session), serial: Some(serial) } => {
                self.signal(&session, Signal::Failed(serial))
            }
            Input::Failed { .. } => {}
        }
        Some(Answer::default())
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
