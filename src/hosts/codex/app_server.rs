//! A client of Codex's shared app-server, for one thread: JSON-RPC over a WebSocket on a local socket.

use super::presence::Threads;
use serde_json::{Value, json};
use socket2::{Domain, SockAddr, Socket, Type};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};
use tungstenite::{Message, WebSocket};

pub const SOCKET: &str = "app-server-control/app-server-control.sock";
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct AppServer<'a> {
    socket: WebSocket<Socket>,
    thread: &'a str,
    requests: u64,
}

/// The socket is `AF_UNIX` on Windows too, where the standard library has none.
fn open_socket(path: &Path) -> io::Result<Socket> {
    // An address holds about 100 bytes, so under a long `CODEX_HOME` only a link's target fits.
    let target = std::fs::read_link(path).map_or(path.into(), |target| path.with_file_name(target));
    let socket = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    socket.connect_timeout(&SockAddr::unix(target)?, TIMEOUT)?;
    socket.set_read_timeout(Some(TIMEOUT))?;
    socket.set_write_timeout(Some(TIMEOUT))?;
    Ok(socket)
}

impl Drop for AppServer<'_> {
    fn drop(&mut self) {
        let _ = self.socket.close(None);
    }
}

impl<'a> AppServer<'a> {
    pub fn connect(path: &Path, thread: &'a str) -> io::Result<Self> {
        let (socket, _) = tungstenite::client("ws://localhost/", open_socket(path)?)
            .map_err(|error| io::Error::other(error.to_string()))?;
        let mut server = AppServer { socket, thread, requests: 0 };
        let client = json!({"name": "tailcue", "version": env!("CARGO_PKG_VERSION")});
        server.request("initialize", json!({"clientInfo": client}))?;
        server.send(&json!({"method": "initialized"}))?;
        Ok(server)
    }

    /// `None` while a turn is running. A thread that this app-server does not hold is an error.
    pub fn threads_if_idle(&mut self) -> io::Result<Option<Threads>> {
        let own = self.read(&self.thread.into())?;
        match own["status"]["type"].as_str() {
            Some("notLoaded") | None => return Err(ErrorKind::NotFound.into()),
            Some("active") => return Ok(None),
            Some(_) => {}
        }
        let loaded = self.request("thread/loaded/list", json!({}))?;
        let others = loaded["data"].as_array().into_iter().flatten().filter(|id| **id != own["id"]);
        // A thread may be unloaded between the two requests.
        let others = others.filter_map(|id| self.read(id).ok());
        let main = others.filter(|thread| thread["parentThreadId"].is_null() && thread["ephemeral"] != true);
        let others_created = main.filter_map(|thread| thread["createdAt"].as_u64()).collect();
        Ok(Some(Threads { last_active: own["updatedAt"].as_u64().unwrap_or_default(), others_created }))
    }

    fn read(&mut self, thread: &Value) -> io::Result<Value> {
        Ok(self.request("thread/read", json!({"threadId": thread}))?["thread"].clone())
    }

    /// Starts a turn with `text` as its input, which every provider accepts. It overrides no setting.
    pub fn start_turn(&mut self, text: &str) -> io::Result<()> {
        self.request("turn/start", json!({"threadId": self.thread, "input": [{"type": "text", "text": text}]}))
            .map(drop)
    }

    fn request(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.requests += 1;
        self.send(&json!({"id": self.requests, "method": method, "params": params}))?;
        let deadline = Instant::now() + TIMEOUT;
        loop {
            let mut message = self.receive(deadline)?;
            // The app-server's own requests, such as approvals, are for the UI to answer.
            if message["id"] == self.requests && message["method"].is_null() {
                let result = message.get_mut("result").map(Value::take);
                return result.ok_or_else(|| io::Error::other(message["error"].to_string()));
            }
        }
    }

    fn send(&mut self, message: &Value) -> io::Result<()> {
        self.socket.send(Message::text(message.to_string())).map_err(io::Error::other)
    }

    fn receive(&mut self, deadline: Instant) -> io::Result<Value> {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
        self.socket.get_ref().set_read_timeout(Some(left))?;
        let frame = self.socket.read().map_err(io::Error::other)?;
        Ok(serde_json::from_slice(&frame.into_data()).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_is_started_over_an_af_unix_socket() {
        let Ok(listener) = Socket::new(Domain::UNIX, Type::STREAM, None) else {
            return tailcue_testing::skip("there are no AF_UNIX sockets here, as under Wine");
        };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("s");
        listener.bind(&SockAddr::unix(&path).unwrap()).and_then(|()| listener.listen(1)).unwrap();
        #[cfg(unix)]
        let path = {
            let link = folder.path().join("too long for an address ".repeat(5));
            std::os::unix::fs::symlink(path, &link).unwrap();
            link
        };
        let codex = std::thread::spawn(move || {
            let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
            let mut heard: Vec<Value> = Vec::new();
            while let Ok(Message::Text(text)) = socket.read() {
                let message: Value = serde_json::from_str(&text).unwrap();
                socket.send(Message::text(json!({"id": message["id"], "result": {}}).to_string())).unwrap();
                heard.push(message);
            }
            heard
        });
        AppServer::connect(&path, "thread").unwrap().start_turn("wake").unwrap();
        let heard = codex.join().unwrap();
        assert_eq!(
            heard.iter().map(|message| &message["method"]).collect::<Vec<_>>(),
            ["initialize", "initialized", "turn/start"]
        );
        assert_eq!(heard[2]["params"], json!({"threadId": "thread", "input": [{"type": "text", "text": "wake"}]}));
    }
}
