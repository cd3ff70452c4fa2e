//! What is known of each OpenCode session, here called a chat.

use crate::hosts::hold::Hold;
use std::collections::HashMap;
use std::sync::Arc;

/// A headless run is not pushed to once its model has tried this often in a row to finish.
const MAX_FINISHES: u32 = 8;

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
    hold: Arc<Hold>,
    prompted: bool,
    finishes: u32,
    /// Whether the hold was charged for this step's text.
    held: bool,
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
        (chat.prompted, chat.is_busy, chat.parent) = (true, true, parent);
        let is_new = std::mem::take(&mut chat.is_new);
        let left = chat.parent.is_none().then(|| std::mem::replace(&mut self.current, id.into()))?;
        (is_new && self.all.get(&left).is_some_and(|chat| !chat.is_busy)).then_some(left)
    }
}

impl Chat {
    /// A push to a subagent that has finished would start it again, with nobody to hear its answer.
    pub fn is_reachable(&self) -> bool {
        self.prompted && !self.is_undone && (self.is_busy || self.parent.is_none()) && self.finishes < MAX_FINISHES
    }

    /// The model is sent the messages up to `at`. Returns the push that is among them, if one is.
    /// `acted` says that its last step called a tool.
    pub fn request(&mut self, at: u64, acted: bool) -> Option<u64> {
        self.is_busy = true;
        if std::mem::take(&mut self.held) && acted {
            self.hold.refund();
        }
        if acted {
            self.finishes = 0;
        }
        self.stored.take_if(|(_, stored_at)| *stored_at <= at).map(|(number, _)| number)
    }

    /// The model may have finished. Returns the hold, unless an unread push gives it another step anyway.
    pub fn finish(&mut self, has_unread_push: bool) -> Option<Arc<Hold>> {
        self.finishes += 1;
        self.held = !has_unread_push && self.parent.is_none();
        self.held.then(|| Arc::clone(&self.hold))
    }
}
