//! Carries a monitor's updates to a reader that takes them one by one.
//!
//! A thread of its own waits for the reader. The pump waits only in [`Outbox::wait_for_room`], which a stop ends.

use crate::runner::Remote;
use crate::{Store, Task, TaskId};
use event_listener::Listener;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use tailcue_stream::{Event, Row};

/// A reader may lag by this many updates before the command is made to wait.
const MAX_UNREAD: usize = 64;

/// What a monitor tells a reader that takes its events one by one.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "few updates wait at once, and a box would burden each reader")]
pub enum Update {
    /// A line or a digest.
    Event(Event),
    /// A word from tailcue itself, such as that the log was lost.
    Notice(String),
    /// The last update.
    Ended(Task),
}

#[derive(Clone)]
pub(crate) struct Outbox {
    queue: mpsc::Sender<Update>,
    backlog: Arc<Backlog>,
}

#[derive(Default)]
struct Backlog {
    unread: AtomicUsize,
    released: AtomicBool,
    changed: event_listener::Event,
}

impl Outbox {
    pub(crate) fn open(reader: mpsc::SyncSender<Update>, id: TaskId, store: Store, remote: Remote) -> io::Result<Self> {
        let (queue, updates) = mpsc::channel();
        let outbox = Outbox { queue, backlog: Arc::default() };
        let backlog = Arc::clone(&outbox.backlog);
        std::thread::Builder::new().name("outbox".into()).spawn(move || {
            for update in updates {
                let lines: Vec<u64> = match &update {
                    Update::Event(event) => event.rows().iter().map(Row::line).collect(),
                    _ => Vec::new(),
                };
                match reader.send(update) {
                    Ok(()) if lines.is_empty() => {}
                    Ok(()) => store.mark_given(id, &lines),
                    // A reader that has gone has no more use for the command.
                    Err(_) => remote.stop(),
                }
                backlog.unread.fetch_sub(1, SeqCst);
                backlog.changed.notify(1);
            }
        })?;
        Ok(outbox)
    }

    pub(crate) fn send(&self, update: Update) {
        self.backlog.unread.fetch_add(1, SeqCst);
        let _ = self.queue.send(update);
    }

    pub(crate) fn wait_for_room(&self) {
        let Backlog { unread, released, changed } = &*self.backlog;
        let is_full = || unread.load(SeqCst) >= MAX_UNREAD && !released.load(SeqCst);
        while is_full() {
            let change = changed.listen();
            if is_full() {
                change.wait();
            }
        }
    }

    /// Lets the pump run to its ending whether or not anyone reads. The updates are kept for the reader.
    pub(crate) fn release(&self) {
        self.backlog.released.store(true, SeqCst);
        self.backlog.changed.notify(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn a_full_outbox_holds_the_pump_until_it_is_released() {
        let (queue, unread) = mpsc::channel();
        let outbox = Outbox { queue, backlog: Arc::default() };
        (0..MAX_UNREAD).for_each(|_| outbox.send(Update::Notice(String::new())));
        let (pump, (done, resumed)) = (outbox.clone(), mpsc::channel());
        std::thread::spawn(move || {
            pump.wait_for_room();
            done.send(())
        });
        assert!(resumed.recv_timeout(Duration::from_millis(50)).is_err());
        outbox.release();
        assert!(resumed.recv_timeout(Duration::from_secs(30)).is_ok());
        assert_eq!(unread.try_iter().count(), MAX_UNREAD);
    }
}
