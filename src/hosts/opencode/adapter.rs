//! Answers the plugin. OpenCode's sessions share one server, so each session id is an agent.

use super::chats::Chats;
use crate::hosts::{Adapter, BY_PUSH, BY_WAITING, Call, Caller, lineage};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tailcue::{Delivery, Layout, Scope, Session};
use tailcue_session::{Collected, Collector};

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
    Failed {
        session: Option<String>,
    },
    Deleted {
        session: String,
    },
}

pub struct OpencodeAdapter {
    session: Arc<Session>,
    installed: bool,
    headless: bool,
    /// Never held while the session is used, since a wait reads it under the session's lock.
    chats: Mutex<Chats>,
}

impl OpencodeAdapter {
    pub fn new(session: Arc<Session>, installed: bool) -> Self {
        let headless = is_headless(lineage::host_arguments(), tailcue_process::terminal_shows_ui());
        OpencodeAdapter { session, installed, headless, chats: Mutex::default() }
    }

    fn chats(&self) -> MutexGuard<'_, Chats> {
        self.chats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A headless run is always in a turn, so a message need only be added to it.
    fn push(&self, id: &str, text: Value, delivery: Option<Delivery>) -> Value {
        let serial = delivery.map(|delivery| self.chats().send(id, delivery));
        json!({"session": id, "text": text, "serial": serial, "noReply": self.headless})
    }

    fn next_push(&self, gone: &AtomicBool) -> Value {
        while let Some(id) = self.session.wait_to_push_any(|id| self.chats().is_reachable(id), gone) {
            if let Some(delivery) = self.session.take(&Scope::Agent(id.clone()), Layout::default()) {
                return self.push(&id, delivery.text.clone().into(), Some(delivery));
            }
        }
        Value::Null
    }

    fn hold(&self, id: &str, gone: &AtomicBool) -> Value {
        let _attention = self.session.attend(id);
        let hold = Some(self.chats().get(id)).filter(|chat| chat.parent.is_none()).and_then(|chat| chat.finish());
        let Some(hold) = hold else { return json!({}) };
        let turn = hold.next_turn(&self.session, &Scope::Agent(id.into()), Layout::default(), gone);
        self.push(id, turn.reply, turn.delivery)
    }

    fn prompt(&self, id: &str, parent: Option<String>) {
        let left = self.chats().prompt(id, parent);
        // A terminal shows one chat, so there a new one is `/new`. A server's chats may be different people's.
        if let Some(left) = left.filter(|_| tailcue_process::terminal_shows_ui()) {
            self.session.hand_over(&left, id);
        }
    }

    fn idle(&self, id: &str) {
        let lost = self.chats().get(id).idle();
        self.put_back(lost);
        let parent = self.chats().get(id).parent.clone();
        if let Some(parent) = parent {
            self.session.hand_over(id, &parent);
        }
    }

    /// Nobody is left to hear from a deleted chat's monitors.
    fn delete(&self, id: &str) {
        self.idle(id);
        self.chats().remove(id);
        for task in self.session.tasks() {
            if self.session.agent_of(task.task_id).is_some_and(|agent| agent == id) {
                let _ = self.session.stop(&task.task_id.to_string());
            }
        }
    }

    fn put_back(&self, lost: Vec<Delivery>) {
        lost.into_iter().for_each(|delivery| self.session.put_back(delivery));
    }
}

/// Whether this is `opencode run`, which exits when its turn ends.
fn is_headless(arguments: &[String], shows_ui: bool) -> bool {
    let interactive = arguments.iter().any(|word| matches!(&**word, "-i" | "--interactive" | "--mini"));
    // Further along, the word may be the value of a flag.
    !interactive && arguments.iter().position(|word| word == "run").is_some_and(|at| at == 1 || !shows_ui)
}

impl Adapter for OpencodeAdapter {
    fn arrival(&self) -> &'static str {
        if self.installed { BY_PUSH } else { BY_WAITING }
    }

    /// The id comes beside the arguments, where the model cannot write.
    fn caller(&self, call: &mut Call<'_>) -> Result<Caller, String> {
        let agent = call.meta.get("tailcue/session").and_then(Value::as_str).unwrap_or_default().into();
        Ok(Caller { agent, ..Default::default() })
    }
}

impl Collector for OpencodeAdapter {
    fn collect(&self, input: &Value, gone: &AtomicBool) -> Option<Collected> {
        // One OpenCode has a server for each project that it has open.
        if input["server"] != std::process::id() {
            return None;
        }
        let mut reply = Value::Null;
        match Input::deserialize(input).ok()? {
            Input::Hello => reply = json!({"headless": self.headless}),
            Input::Wait => reply = self.next_push(gone),
            Input::Finishing { session } => reply = self.hold(&session, gone),
            Input::Created { session } => self.chats().get(&session).is_new = true,
            Input::Prompt { session, parent } => self.prompt(&session, parent),
            Input::Stored { session, serial, at } => self.chats().get(&session).store(serial, at),
            Input::Request { session, at, acted } => self.chats().get(&session).request(at, acted),
            Input::Idle { session } => self.idle(&session),
            Input::Deleted { session } => self.delete(&session),
            Input::Failed { session } => {
                let lost = self.chats().fail(session.as_deref());
                self.put_back(lost);
            }
        }
        self.session.look_again();
        Some(Collected { reply, delivery: None })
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
