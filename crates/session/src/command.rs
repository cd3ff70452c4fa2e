//! What other threads ask of a pump. Only the pump touches its stream.

use crate::runner::Remote;
use crate::takeover::{Link, Order};
use crate::{Cause, Changes};
use serde::{Deserialize, Serialize};
use std::sync::mpsc;
use std::time::{Duration, SystemTime};
use tailcue_stream::Options;

/// A pump that has not answered by now is held up, as by a slow disk, and its caller goes on without it.
const ANSWER_TIMEOUT: Duration = Duration::from_millis(100);

/// The pump carries these out in order, before it handles any more output.
pub(crate) enum Command {
    Refresh(Refresh),
    /// Take over these filters and limits.
    Update(Box<Options>),
    /// This is about to be typed, so the answer is worth a wake.
    ExpectReply(String),
    /// Pass on this warning.
    Warn(String),
}

/// The commands that bring the session up to date, and whose answers it waits for.
#[derive(Serialize, Deserialize)]
pub(crate) enum Refresh {
    /// Yield what is held back, for a delivery that is being made. `is_due` if this monitor's own wake is.
    Flush { is_due: bool },
    /// These are the ports that the command listens on now.
    SetPorts(Vec<u16>),
}

/// Goes with a command. The pump acknowledges the command by dropping it, once it has sent its next batch.
pub(crate) type Receipt = mpsc::Sender<()>;

pub(crate) type Envelope = (Command, Option<Receipt>);

/// Reaches one pump. A command to a pump that has ended is dropped.
#[derive(Clone)]
pub(crate) enum PumpHandle {
    Local(LocalPump),
    /// The monitor was taken over, and its pump is in the keeper that started it.
    Linked(Link),
}

/// Reaches a pump in this process. Nothing here blocks.
#[derive(Clone)]
pub(crate) struct LocalPump {
    commands: mpsc::Sender<Envelope>,
    /// A stop goes straight to the command's processes, and so overtakes the queue.
    pub(crate) remote: Remote,
}

impl LocalPump {
    pub(crate) fn new(remote: Remote) -> (Self, mpsc::Receiver<Envelope>) {
        let (commands, receiver) = mpsc::channel();
        (LocalPump { commands, remote }, receiver)
    }

    pub(crate) fn send(&self, command: Command) {
        self.post((command, None));
    }

    fn post(&self, envelope: Envelope) {
        let _ = self.commands.send(envelope);
        self.remote.interrupt();
    }
}

impl PumpHandle {
    /// Begins to stop the command. It does not block.
    pub(crate) fn stop(&self, cause: Cause) {
        match self {
            PumpHandle::Local(pump) => pump.remote.stop(),
            PumpHandle::Linked(link) => link.send(Order::Stop(cause), None),
        }
    }

    /// Applies `changes`, which have led to these `options`. It does not block.
    pub(crate) fn update(&self, changes: Changes, options: Options) {
        match self {
            PumpHandle::Local(pump) => pump.send(Command::Update(Box::new(options))),
            PumpHandle::Linked(link) => link.send(Order::Update(changes), None),
        }
    }

    /// See [`Remote::look_at_files`].
    pub(crate) fn look_at_files(&self) {
        match self {
            PumpHandle::Local(pump) => pump.remote.look_at_files(),
            PumpHandle::Linked(link) => link.send(Order::LookAtFiles, None),
        }
    }

    /// See [`Remote::run_now`].
    pub(crate) fn run_now(&self, since: SystemTime) -> bool {
        match self {
            PumpHandle::Local(pump) => pump.remote.run_now(since),
            PumpHandle::Linked(link) => {
                let (receipt, answer) = mpsc::channel();
                link.send(Order::RunNow(since), Some(receipt));
                // Of a keeper that does not answer, it is not known that no run is due.
                answer.recv_timeout(ANSWER_TIMEOUT) != Err(mpsc::RecvTimeoutError::Disconnected)
            }
        }
    }
}

/// Sends each pump its command, and waits until the session has all their answers.
pub(crate) fn send_and_wait(commands: impl IntoIterator<Item = (PumpHandle, Refresh)>) {
    let (receipt, all_dropped) = mpsc::channel();
    for (pump, refresh) in commands {
        match pump {
            PumpHandle::Local(pump) => pump.post((Command::Refresh(refresh), Some(receipt.clone()))),
            PumpHandle::Linked(link) => link.send(Order::Refresh(refresh), Some(receipt.clone())),
        }
    }
    drop(receipt);
    let _ = all_dropped.recv_timeout(ANSWER_TIMEOUT);
}
