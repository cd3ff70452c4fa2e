//! A client of Codex's shared app-server: JSON-RPC over a WebSocket on a local socket.

use super::presence::Threads;
use serde_json::{Value, json};
use socket2::{Domain, SockAddr, Socket, Type};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};
use tungstenite::{Message, WebSocket};

pub const SOCKET: &str = "app-server-control/app-server-control.sock";
const TIMEOUT: Duration = Duration::from_secs(10);

pub struct AppServer {
    socket: WebSocket<Socket>,
    requests: u64,
}

pub struct Thread {
    pub id: String,
    pub cwd: String,
    /// It is no subagent's, and not one of Codex's own.
    is_main: bool,
    /// In seconds since 1970.
    pub created: u64,
}

/// A thread's id is a UUID that holds the time at which it was made.
pub fn created(thread: &str) -> Option<SystemTime> {
    let (seconds, nanoseconds) = uuid::Uuid::parse_str(thread).ok()?.get_timestamp()?.to_unix();
    UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))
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

impl Drop for AppServer {
    fn drop(&mut self) {
        let _ = self.socket.close(None);
    }
}

impl AppServer {
    pub fn connect(path: &Path) -> io::Result<Self> {
        let (socket, _) = tungstenite::client("ws://localhost/", open_socket(path)?)
            .map_err(|error| io::Error::other(error.to_string()))?;
        let mut server = AppServer { socket, requests: 0 };
        let client = json!({"name": "tailcue", "version": env!("CARGO_PKG_VERSION")});
        server.request("initialize", json!({"clientInfo": client}))?;
        server.send(&json!({"method": "initialized"}))?;
        Ok(server)
    }

    /// `None` while a turn is running. A thread that this app-server does not hold is an error.
    pub fn threads_if_idle(&mut self, thread: &str) -> io::Result<Option<Threads>> {
        let own = self.read(thread)?;
        match own["status"]["type"].as_str() {
            Some("notLoaded") | None => return Err(ErrorKind::NotFound.into()),
            Some("active") => return Ok(None),
            Some(_) => {}
        }
        let others = self.main_threads()?.into_iter().filter(|other| other.id != thread);
        let others_created = others.map(|other| other.created).collect();
        Ok(Some(Threads { last_active: own["updatedAt"].as_u64().unwrap_or_default(), others_created }))
    }

    pub fn thread(&mut self, id: &str) -> io::Result<Thread> {
        let thread = self.read(id)?;
        Ok(Thread {
            id: id.into(),
            cwd: thread["cwd"].as_str().unwrap_or_default().into(),
            is_main: thread["parentThreadId"].is_null() && thread["ephemeral"] != true,
            // Until a thread's first prompt, its `createdAt` is the present time.
            created: created(id).and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default().as_secs(),
        })
    }

    /// The loaded threads that a UI may show.
    pub fn main_threads(&mut self) -> io::Result<Vec<Thread>> {
        let loaded = self.request("thread/loaded/list", json!({}))?;
        let ids = loaded["data"].as_array().into_iter().flatten().filter_map(Value::as_str);
        // A thread may be unloaded between the two requests.
        Ok(ids.filter_map(|id| self.thread(id).ok()).filter(|thread| thread.is_main).collect())
    }

    /// Calls a tool of `thread`'s own tailcue server. No model sees the call.
    pub fn call_tool(&mut self, thread: &str, tool: &str) -> io::Result<()> {
        let call = json!({"threadId": thread, "server": "tailcue", "tool": tool, "arguments": {}});
        self.request("mcpServer/tool/call", call).map(drop)
    }

    fn read(&mut self, thread: &str) -> io::Result<Value> {
        Ok(self.request("thread/read", json!({"threadId": thread}))?["thread"].clone())
    }

    /// Starts a turn with `text` as its input, which every provider accepts. It overrides no setting.
    pub fn start_turn(&mut self, thread: &str, text: &str) -> io::Result<()> {
        self.request("turn/start", json!({"threadId": thread, "input": [{"type": "text", "text": text}]})).map(drop)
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
        AppServer::connect(&path).unwrap().start_turn("thread", "wake").unwrap();
        let heard = codex.join().unwrap();
        assert_eq!(
            heard.iter().map(|message| &message["method"]).collect::<Vec<_>>(),
            ["initialize", "initialized", "turn/start"]
        );
        assert_eq!(heard[2]["params"], json!({"threadId": "thread", "input": [{"type": "text", "text": "wake"}]}));
    }
}
