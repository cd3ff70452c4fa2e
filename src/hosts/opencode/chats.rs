//! What is known of each OpenCode session, here called a chat.

use crate::hosts::keep_alive::HeadlessKeepAlive;
use serde::Deserialize;
use std::collections::HashMap;
use std::sync::Arc;

/// A headless run is not pushed to once its model has tried this often in a row to finish.
const MAX_FINISHES: u32 = 8;

/// The messages that only OpenCode's plugin sends.
#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub enum ChatEvent {
    /// What older plugins send in place of `opened`.
    Hello,
    Created,
    /// A message that is not ours.
    Prompt {
        parent: Option<String>,
    },
    /// A push has become a message.
    Stored {
        serial: u64,
        at: u64,
    },
    /// A push did not become a message. One without a serial is given up by the clock.
    Failed {
        serial: Option<u64>,
    },
    /// The model is sent the messages up to `at`. `acted` says that its last step called a tool.
    Request {
        at: u64,
        acted: bool,
    },
    /// The plugin can add text to a message or to a tool's result.
    Remind,
    /// A tool has changed a file, and the plugin can add text to its result.
    Edited,
    /// The user has typed `/undo`, or has since made that final or taken it back.
    Undone {
        undone: bool,
    },
    Deleted,
}

#[derive(Default)]
pub struct Chats {
    all: HashMap<String, Chat>,
    /// The top-level chat that was prompted last.
    current: String,
}

#[derive(Default)]
pub struct Chat {
    pub parent: Option<String>,
    /// It was created under this server, and has not been prompted yet.
    pub is_new: bool,
    pub is_busy: bool,
    /// Any message would make an `/undo` final.
    pub is_undone: bool,
    /// The latest push that became a message: its number, and OpenCode's time for the message.
    pub stored: Option<(u64, u64)>,
    keep_alive: Arc<HeadlessKeepAlive>,
    prompted: bool,
    finishes: u32,
    /// This step's text was counted as an attempt to finish.
    was_kept_alive: bool,
}

impl Chats {
    pub fn get(&mut self, id: &str) -> &mut Chat {
        self.all.entry(id.into()).or_default()
    }

    pub fn remove(&mut self, id: &str) {
        self.all.remove(id);
    }

    /// Notes a prompt. If it is the first in a new chat, returns the idle chat that the user left for it.
    pub fn prompt(&mut self, id: &str, parent: Option<String>) -> Option<String> {
        let chat = self.get(id);
        chat.prompted = true;
        chat.is_busy = true;
        chat.parent = parent;
        let is_new = std::mem::take(&mut chat.is_new);
        if chat.parent.is_some() {
            return None;
        }
        let left = std::mem::replace(&mut self.current, id.into());
        (is_new && self.all.get(&left).is_some_and(|chat| !chat.is_busy)).then_some(left)
    }
}

impl Chat {
    /// A push to a subagent that has finished would start it again, with nobody to hear its answer.
    pub fn is_reachable(&self) -> bool {
        self.prompted && !self.is_undone && (self.is_busy || self.parent.is_none()) && self.finishes < MAX_FINISHES
    }

    /// Notes a [`ChatEvent::Request`], and returns the push that is among its messages, if one is.
    pub fn request(&mut self, at: u64, acted: bool) -> Option<u64> {
        self.is_busy = true;
        if std::mem::take(&mut self.was_kept_alive) && acted {
            self.keep_alive.refund();
        }
        if acted {
            self.finishes = 0;
        }
        self.stored.take_if(|(_, stored_at)| *stored_at <= at).map(|(number, _)| number)
    }

    /// The model may have finished. Returns what keeps the run alive, unless an unread push gives it another step anyway.
    pub fn finish(&mut self, has_unread_push: bool) -> Option<Arc<HeadlessKeepAlive>> {
        self.finishes += 1;
        self.was_kept_alive = !has_unread_push && self.parent.is_none();
        self.was_kept_alive.then(|| Arc::clone(&self.keep_alive))
    }
}
