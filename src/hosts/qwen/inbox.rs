//! Sends a message to the Qwen Code session that started us, by its cross-session protocol.

use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;
use tailcue_process::Connection;

const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Inbox {
    socket: PathBuf,
    token: String,
}

impl Inbox {
    /// Only the interactive UI has one.
    pub fn from_env() -> Option<Self> {
        let socket = std::env::var_os("QWEN_CODE_MESSAGING_SOCKET")?.into();
        Some(Inbox { socket, token: std::env::var("QWEN_CODE_MESSAGING_TOKEN").ok()? })
    }

    /// The host marks the message as having no authority from the user.
    pub fn send(&self, text: &str) -> io::Result<()> {
        let auth = json!({"msgV": 1, "type": "auth", "token": self.token});
        let message = json!({
            "msgV": 1, "msgId": uuid::Uuid::new_v4().to_string(), "type": "user", "priority": "next",
            "fromName": "tailcue", "message": {"role": "user", "content": text},
        });
        let connection = Connection::open(&self.socket)?;
        connection.set_timeout(Some(TIMEOUT))?;
        (&connection).write_all(format!("{auth}\n{message}\n").as_bytes())
    }
}
