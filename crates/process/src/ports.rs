//! The ports that commands listen on.

use listeners::{Protocol, SocketState};

/// The listening TCP sockets of this machine at one moment. There are none if the system will not say.
#[derive(Debug)]
pub struct Listeners {
    /// Each port, with the process that holds it.
    sockets: Vec<(u16, u32)>,
}

impl Listeners {
    /// Reads them, which takes a few milliseconds.
    pub fn now() -> Self {
        let all = listeners::get_all().unwrap_or_default().into_iter();
        let listening = all.filter(|it| it.protocol == Protocol::TCP && it.state == SocketState::Listen);
        let mut sockets: Vec<_> = listening.map(|it| (it.socket.port(), it.process.pid)).collect();
        sockets.sort_unstable();
        Listeners { sockets }
    }

    /// The ports of the process `root` and its descendants, in order. A container's are not among them.
    pub fn ports_below(&self, root: u32) -> Vec<u16> {
        let family = if self.sockets.is_empty() { Vec::new() } else { crate::os::descendants(root) };
        let mut ports: Vec<u16> = self.sockets.iter().filter(|(_, pid)| family.contains(pid)).map(|it| it.0).collect();
        ports.dedup();
        ports
    }
}
