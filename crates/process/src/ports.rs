//! The ports that commands listen on.

use listeners::{Protocol, SocketState};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream};
use std::time::Duration;

/// Windows does not refuse a connection to a closed port for two seconds.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(50);

/// The listening TCP sockets of this machine at one moment. There are none if the system will not say.
#[derive(Debug)]
pub struct Listeners {
    /// In the order of their ports.
    sockets: Vec<Holder>,
}

/// A process that listens on a port.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    /// The port.
    pub port: u16,
    /// The process's id.
    pub pid: u32,
    /// Its program's name.
    pub name: String,
}

impl Listeners {
    /// Reads them, which takes a few milliseconds.
    pub fn now() -> Self {
        let all = listeners::get_all().unwrap_or_default().into_iter();
        let listening = all.filter(|it| it.protocol == Protocol::TCP && it.state == SocketState::Listen);
        let mut sockets: Vec<_> =
            listening.map(|it| Holder { port: it.socket.port(), pid: it.process.pid, name: it.process.name }).collect();
        sockets.sort_unstable();
        Listeners { sockets }
    }

    /// The process that listens on `port`, if the system shows it.
    pub fn holder(&self, port: u16) -> Option<&Holder> {
        self.sockets.iter().find(|holder| holder.port == port)
    }

    /// Whether `port` accepts connections on this machine. One is made only if no holder shows, as with a container's
    /// port or another user's: a debugger or `nc -l` would take it for its one client.
    pub fn is_open(&self, port: u16) -> bool {
        let connects = |host: IpAddr| {
            let stream = TcpStream::connect_timeout(&(host, port).into(), CONNECT_TIMEOUT);
            // If the system picks `port` as the local port too, the socket connects to itself.
            stream.and_then(|stream| stream.local_addr()).is_ok_and(|own| own.port() != port)
        };
        self.holder(port).is_some() || connects(Ipv4Addr::LOCALHOST.into()) || connects(Ipv6Addr::LOCALHOST.into())
    }

    /// The ports of the process `root` and its descendants, in order. A container's are not among them.
    pub fn ports_below(&self, root: u32) -> Vec<u16> {
        let family = if self.sockets.is_empty() { Vec::new() } else { crate::os::descendants(root) };
        let mut ports: Vec<u16> = self.sockets.iter().filter(|it| family.contains(&it.pid)).map(|it| it.port).collect();
        ports.dedup();
        ports
    }
}
