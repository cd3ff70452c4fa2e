//! What other threads ask of a pump. Only the pump touches its stream.

use crate::runner::Remote;
use std::sync::mpsc;
use std::time::Duration;
use tailcue_stream::Options;

/// A pump that has not answered by now is held up, as by a slow disk, and its caller goes on without it.
const ANSWER_TIMEOUT: Duration = Duration::from_millis(100);

/// The pump carries these out in order, before it handles any more output.
pub(crate) enum Command {
    /// Yield what is held back, for a delivery that is being made. `is_due` if this monitor's own wake is.
    Flush { is_due: bool },
    /// Take over these filters and limits.
    Update(Box<Options>),
    /// This is about to be typed, so the answer is worth a wake.
    ExpectReply(String),
    /// These are the ports that the command listens on now.
    SetPorts(Vec<u16>),
    /// Pass on this warning.
    Warn(String),
}

/// A command, and its receipt. The pump acknowledges the command by dropping that, once it has sent its next batch.
pub(crate) type Envelope = (Command, Option<mpsc::Sender<()>>);

/// Reaches one pump. Nothing here blocks, and a command to a pump that has ended is dropped.
#[derive(Clone)]
pub(crate) struct PumpHandle {
    commands: mpsc::Sender<Envelope>,
    /// A stop goes straight to the command's processes, and so overtakes the queue.
    pub(crate) remote: Remote,
}

impl PumpHandle {
    pub(crate) fn new(remote: Remote) -> (Self, mpsc::Receiver<Envelope>) {
        let (commands, receiver) = mpsc::channel();
        (PumpHandle { commands, remote }, receiver)
    }

    pub(crate) fn send(&self, command: Command) {
        self.post((command, None));
    }

    fn post(&self, envelope: Envelope) {
        let _ = self.commands.send(envelope);
        self.remote.interrupt();
    }
}

/// Sends each pump its command, and waits until the session has all their answers.
pub(crate) fn send_and_wait(commands: impl IntoIterator<Item = (PumpHandle, Command)>) {
    let (receipt, all_dropped) = mpsc::channel();
    for (pump, command) in commands {
        pump.post((command, Some(receipt.clone())));
    }
    drop(receipt);
    let _ = all_dropped.recv_timeout(ANSWER_TIMEOUT);
}
