//! The ports that commands listen on.

use crate::os::Table;
use listeners::{Protocol, SocketState};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpStream};
use std::sync::LazyLock;
use std::time::Duration;

/// Windows does not refuse a connection to a closed port for two seconds.
const CONNECT_TIMEOUT: Duration = Duration::from_millis(50);

/// The listening TCP sockets of this machine at one moment. There are none if the system will not say.
#[derive(Debug)]
pub struct Listeners {
    /// In the order of their ports.
    sockets: Vec<Holder>,
    /// Read when first needed.
    processes: LazyLock<Table>,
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
        Listeners { sockets, processes: LazyLock::new(Table::now) }
    }

    /// The process that listens on `port`, if the system shows it.
    pub fn holder(&self, port: u16) -> Option<&Holder> {
        self.sockets.iter().find(|holder| holder.port == port)
    }

    /// Whether something listens on `port`. If no holder shows, as for a container or another user, Linux's socket
    /// table is asked. Only without one is a connection made: a debugger or `nc -l` that has just opened the port would
    /// take that for its one client.
    pub fn is_open(&self, port: u16) -> bool {
        self.holder(port).is_some() || is_in_socket_table(port).unwrap_or_else(|| accepts_connection(port))
    }

    /// The ports of the process `root` and its descendants, in order. A container's are not among them.
    pub fn ports_below(&self, root: u32) -> Vec<u16> {
        let family = if self.sockets.is_empty() { Vec::new() } else { self.processes.descendants(root) };
        let mut ports: Vec<u16> = self.sockets.iter().filter(|it| family.contains(&it.pid)).map(|it| it.port).collect();
        ports.dedup();
        ports
    }
}

/// `None` where there is no such table.
fn is_in_socket_table(port: u16) -> Option<bool> {
    const LISTEN: &str = "0A";
    let ipv4 = std::fs::read_to_string("/proc/net/tcp").ok()?;
    let ipv6 = std::fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    let suffix = format!(":{port:04X}");
    Some(ipv4.lines().chain(ipv6.lines()).any(|row| {
        let columns: Vec<&str> = row.split_whitespace().take(4).collect();
        matches!(columns[..], [_, local, _, LISTEN] if local.ends_with(&suffix))
    }))
}

fn accepts_connection(port: u16) -> bool {
    [IpAddr::from(Ipv4Addr::LOCALHOST), Ipv6Addr::LOCALHOST.into()].into_iter().any(|host| {
        let stream = TcpStream::connect_timeout(&(host, port).into(), CONNECT_TIMEOUT);
        // A socket that is given the very port that it asks for connects to itself.
        stream.and_then(|stream| stream.local_addr()).is_ok_and(|own| own.port() != port)
    })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_port_that_opens_after_the_look_is_found_without_a_connection() {
        let before = Listeners::now();
        let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        assert!(before.is_open(server.local_addr().unwrap().port()));
        assert!(server.accept().is_err());
    }
}
