//! A minimal MCP client for `tailcue mcp`, and a look at what its process costs.

use crate::proc;
use crate::sandbox::processes;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Client {
    pub server: Child,
    replies: BufReader<ChildStdout>,
}

/// `program` in `folder`, with that as its home and nothing of the user's config or state.
pub fn apart(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("PATH", "/usr/bin:/bin").env("HOME", folder);
    command.env("TAILCUE_STATE_DIR", folder.join("state"));
    command
}

impl Client {
    /// Returns once the server has answered the handshake.
    pub fn start(tailcue: &Path, folder: &Path) -> Result<Self> {
        Self::start_with(tailcue, folder, &[])
    }

    /// The same, with this process as the host. The monitors outlive the client, for the next one in `folder`.
    pub fn as_host(tailcue: &Path, folder: &Path) -> Result<Self> {
        Self::start_with(tailcue, folder, &["--host", "claude"])
    }

    fn start_with(tailcue: &Path, folder: &Path, flags: &[&str]) -> Result<Self> {
        let mut command = apart(tailcue, folder);
        command.args(["mcp", "--approval", "host"]).args(flags);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut client = Client { replies: BufReader::new(server.stdout.take().context("no stdout")?), server };
        let info = json!({"name": "xtask", "version": "0"});
        client
            .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info}))?;
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        Ok(client)
    }

    /// The process that holds the session: the keeper if there is one, or else the server.
    pub fn owner(&self) -> u32 {
        let flag = format!(" --server-pid={} ", self.server.id());
        processes().iter().find(|(_, words)| words.contains(&flag)).map_or(self.server.id(), |(pid, _)| *pid)
    }

    /// The server, its keeper and their guardians.
    pub fn processes(&self) -> Vec<u32> {
        let mut all = proc::with_children(self.owner());
        if !all.contains(&self.server.id()) {
            all.push(self.server.id());
        }
        all
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value> {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))?;
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        Ok(serde_json::from_str::<Value>(&line)?["result"].take())
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))?;
        ensure!(result["isError"] == false, "{tool}: {result}");
        Ok(result["content"][0]["text"].as_str().context("no text")?.into())
    }

    /// Starts a monitor, and returns its id and the whole reply.
    pub fn monitor(&mut self, arguments: Value) -> Result<(String, String)> {
        let reply = self.call("monitor", arguments)?;
        Ok((reply.lines().find_map(|line| line.strip_prefix("id: ")).context("no id")?.into(), reply))
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        Ok(self.server.stdin.as_mut().context("no stdin")?.write_all(format!("{message}\n").as_bytes())?)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}
