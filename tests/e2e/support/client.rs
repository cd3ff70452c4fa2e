//! An MCP client that speaks the wire format directly, so that a test can also get it wrong.

use super::TIMEOUT;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

pub struct Client {
    pub server: Child,
    /// The answer to each request that the server makes, by method.
    pub answers: Value,
    /// The requests that the server has made.
    pub asked: Vec<Value>,
    messages: Receiver<Value>,
    unclaimed: Vec<Value>,
    /// From revision 2026-07-28 on, each request carries what the handshake used to.
    meta: Option<Value>,
    next_id: u64,
}

impl Client {
    pub fn start(command: Command, revision: &str, capabilities: Value) -> Self {
        Client::named("test-client", command, revision, capabilities)
    }

    pub fn named(name: &str, mut command: Command, revision: &str, capabilities: Value) -> Self {
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, messages) = channel();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
        std::thread::spawn(move || {
            lines.map(|line| serde_json::from_str(&line).unwrap()).try_for_each(|m| sender.send(m))
        });
        let info = json!({"name": name, "version": "1"});
        let meta = (revision >= "2026-07-28").then(|| {
            json!({
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientInfo": info,
                "io.modelcontextprotocol/clientCapabilities": capabilities,
            })
        });
        let mut client =
            Client { server, answers: json!({}), asked: vec![], messages, unclaimed: vec![], meta, next_id: 0 };
        if client.meta.is_some() {
            assert!(client.request("server/discover", json!({}))["supportedVersions"].to_string().contains(revision));
        } else {
            let hello = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": info});
            assert_eq!(client.request("initialize", hello)["protocolVersion"], revision);
            client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        }
        client
    }

    pub fn send(&mut self, message: impl std::fmt::Display) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// Sends a request and returns its id.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.next_id += 1;
        if let Some(meta) = &self.meta {
            meta.as_object().unwrap().iter().for_each(|(name, value)| params["_meta"][name] = value.clone());
        }
        self.send(json!({"jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params}));
        self.next_id
    }

    /// The result of a request, or its error.
    pub fn finish(&mut self, id: u64) -> Value {
        loop {
            if let Some(at) = self.unclaimed.iter().position(|message| message["id"] == id) {
                let reply = self.unclaimed.remove(at);
                return reply.get("result").unwrap_or(&reply["error"]).clone();
            }
            let message = self.messages.recv_timeout(TIMEOUT).expect("no reply");
            match message["method"].as_str() {
                Some(method) if !message["id"].is_null() => {
                    self.send(json!({"jsonrpc": "2.0", "id": message["id"], "result": self.answers[method].clone()}));
                    self.asked.push(message);
                }
                _ => self.unclaimed.push(message),
            }
        }
    }

    /// The server's next message, unanswered.
    pub fn next_message(&mut self) -> Value {
        self.messages.recv_timeout(TIMEOUT).expect("no message")
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.finish(id)
    }

    /// Calls a tool, answering what it asks on the way. A refusal is the `Err`.
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.try_request(json!({"name": tool, "arguments": arguments}))
    }

    /// Like [`Client::try_call`], with what a host sends beside the arguments.
    pub fn try_call_with(&mut self, meta: &Value, tool: &str, arguments: Value) -> Result<String, String> {
        self.try_request(json!({"name": tool, "arguments": arguments, "_meta": meta}))
    }

    fn try_request(&mut self, mut params: Value) -> Result<String, String> {
        loop {
            let result = self.request("tools/call", params.clone());
            let Some(requests) = result["inputRequests"].as_object() else {
                let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{result}")).to_owned();
                return if result["isError"] == true { Err(text) } else { Ok(text) };
            };
            self.asked.extend(requests.values().cloned());
            let answer = |request: &Value| self.answers[request["method"].as_str().unwrap()].clone();
            params["inputResponses"] = requests.iter().map(|(key, request)| (key.clone(), answer(request))).collect();
            params["requestState"] = result["requestState"].clone();
        }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap()
    }

    /// Starts a command and returns the reply.
    #[track_caller]
    pub fn monitor(&mut self, command: &str) -> String {
        self.call("monitor", json!({"command": command}))
    }

    /// Adds the deliveries of wakes to those in `reply`, until they hold `wanted`.
    #[track_caller]
    pub fn hear(&mut self, reply: String, wanted: &str) -> String {
        // A summary quotes the description, which by default is the command.
        let description = regex::Regex::new(r#"<summary>Monitor ".*" "#).unwrap();
        let limit = TIMEOUT - Duration::from_secs(2);
        let start = Instant::now();
        let mut heard = delivered(&reply).to_owned();
        while !description.replace_all(&heard, "").contains(wanted) {
            let left = limit.saturating_sub(start.elapsed());
            let reply = self.call("task_wait", json!({"timeout_ms": left.as_millis() as u64 + 1}));
            // A wait that times out also returns what is pending, though nothing woke it.
            assert!(start.elapsed() < limit, "no wake with {wanted:?} in:\n{heard}\nThe wait ended with:\n{reply}");
            assert!(!delivered(&reply).is_empty(), "no {wanted:?} in:\n{heard}\nThe wait ended with:\n{reply}");
            heard += delivered(&reply);
        }
        heard
    }

    /// Starts a monitor, and returns its id and its deliveries up to `wanted`.
    #[track_caller]
    pub fn watch(&mut self, arguments: Value, wanted: &str) -> (String, String) {
        let reply = self.call("monitor", arguments);
        (task_id(&reply), self.hear(reply, wanted))
    }

    /// Ends the server as a host may: by closing its input, or with the signal of this name to its process group.
    pub fn end(mut self, how: &str) {
        match how {
            "EOF" => {}
            "KILL" if cfg!(windows) => self.server.kill().unwrap(),
            _ => {
                assert!(super::signal(how, format!("-{}", self.server.id())));
                let input = self.server.stdin.take();
                self.server.wait().unwrap();
                drop(input);
            }
        }
    }

    /// Waits until this session has the monitor, and returns the events that came meanwhile.
    #[track_caller]
    pub fn await_takeover(&mut self, id: &str) -> String {
        let mut heard = String::new();
        super::eventually("the monitor is taken over", || {
            let reply = self.call("task_list", json!({}));
            heard += delivered(&reply);
            reply.lines().take_while(|line| !line.starts_with("Other sessions")).any(|line| line.starts_with(id))
        });
        heard + delivered(&self.call("task_list", json!({})))
    }

    pub fn stop(&mut self, id: &str) -> String {
        self.call("task_stop", json!({"task_id": id}))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

/// The delivery in a reply. The text before them quotes commands and last lines, which are no events.
pub fn delivered(reply: &str) -> &str {
    let Some(first) = reply.find("\n<task-notification>") else { return "" };
    let preamble = reply[..first].rfind('\n').map_or(0, |end| end + 1);
    &reply[preamble..]
}

#[track_caller]
pub fn task_id(reply: &str) -> String {
    regex::Regex::new("(?m)^id: (mon_[0-9a-f]{16})$").unwrap().captures(reply).expect(reply)[1].into()
}
