//! What is known of each OpenCode session, here called a chat, and of the pushes that it has not read.

use crate::hosts::hold::Hold;
use std::collections::HashMap;
use std::sync::Arc;
use tailcue::Delivery;

/// After this many lost pushes in a row, a chat gets no more until it is prompted or asks the model.
const MAX_LOSSES: u32 = 2;
/// A headless run is not pushed to once its model has tried this often in a row to finish.
const MAX_FINISHES: u32 = 8;

#[derive(Default)]
pub struct Chats {
    all: HashMap<String, Chat>,
    /// The top-level chat that was prompted last.
    current: String,
    serial: u64,
}

#[derive(Default)]
pub struct Chat {
    pub parent: Option<String>,
    /// It was created under this server, and has not been prompted yet.
    pub is_new: bool,
    pub hold: Arc<Hold>,
    prompted: bool,
    busy: bool,
    unread: Vec<Push>,
    losses: u32,
    finishes: u32,
    /// Whether the hold was charged for this step's text.
    held: bool,
}

struct Push {
    serial: u64,
    /// OpenCode's time for its message, once there is one.
    stored_at: Option<u64>,
    delivery: Delivery,
}

impl Chats {
    pub fn get(&mut self, id: &str) -> &mut Chat {
        self.all.entry(id.into()).or_default()
    }

    pub fn remove(&mut self, id: &str) -> Option<Chat> {
        self.all.remove(id)
    }

    /// A push to a subagent that has finished would start it again, with nobody to hear its answer.
    pub fn is_reachable(&self, id: &str) -> bool {
        self.all.get(id).is_some_and(|chat| {
            chat.prompted
                && (chat.busy || chat.parent.is_none())
                && chat.losses < MAX_LOSSES
                && chat.finishes < MAX_FINISHES
        })
    }

    /// Notes a prompt. If it is the first in a new chat, returns the idle chat that the user left for it.
    pub fn prompt(&mut self, id: &str, parent: Option<String>) -> Option<String> {
        let chat = self.get(id);
        (chat.prompted, chat.busy, chat.losses, chat.parent) = (true, true, 0, parent);
        let is_new = std::mem::take(&mut chat.is_new);
        let left = chat.parent.is_none().then(|| std::mem::replace(&mut self.current, id.into()))?;
        (is_new && self.all.get(&left).is_some_and(|chat| !chat.busy)).then_some(left)
    }

    /// Keeps a delivery until the chat has read it, and returns the number by which the plugin names it.
    pub fn send(&mut self, id: &str, delivery: Delivery) -> u64 {
        self.serial += 1;
        let serial = self.serial;
        self.get(id).unread.push(Push { serial, stored_at: None, delivery });
        serial
    }

    /// The pushes that never became a message, in one chat or in all.
    pub fn fail(&mut self, only: Option<&str>) -> Vec<Delivery> {
        let chats = self.all.iter_mut().filter(|(id, _)| only.is_none_or(|only| only == *id));
        chats.flat_map(|(_, chat)| chat.lose(|push| push.stored_at.is_none())).collect()
    }
}

impl Chat {
    pub fn store(&mut self, serial: u64, at: u64) {
        self.unread.iter_mut().filter(|push| push.serial == serial).for_each(|push| push.stored_at = Some(at));
    }

    /// The model is sent the messages up to `at`. `acted` says that its last step called a tool.
    pub fn request(&mut self, at: u64, acted: bool) {
        self.unread.retain(|push| push.stored_at.is_none_or(|stored| stored > at));
        (self.busy, self.losses) = (true, 0);
        if std::mem::take(&mut self.held) && acted {
            self.hold.refund();
        }
        if acted {
            self.finishes = 0;
        }
    }

    /// The model may have finished. Returns the hold, unless an unread push gives it another step anyway.
    pub fn finish(&mut self) -> Option<Arc<Hold>> {
        self.finishes += 1;
        self.held = self.unread.is_empty();
        self.held.then(|| Arc::clone(&self.hold))
    }

    /// The turn has ended. Returns the pushes that came too late for it. One still on its way starts
    /// the next turn, which is of no use in a subagent.
    pub fn idle(&mut self) -> Vec<Delivery> {
        self.busy = false;
        let is_subagent = self.parent.is_some();
        self.lose(|push| is_subagent || push.stored_at.is_some())
    }

    fn lose(&mut self, is_lost: impl Fn(&Push) -> bool) -> Vec<Delivery> {
        let lost: Vec<_> = self.unread.extract_if(.., |push| is_lost(push)).map(|push| push.delivery).collect();
        self.losses += u32::from(!lost.is_empty());
        lost
    }
}
