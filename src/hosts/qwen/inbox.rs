//! Sends a message to the Qwen Code session that started us, by its cross-session protocol.

use crate::hosts::setup::Check;
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;
use tailcue_process::Connection;

const TIMEOUT: Duration = Duration::from_secs(5);

pub struct InboxSocket {
    socket: PathBuf,
    token: String,
}

impl InboxSocket {
    /// Only the interactive UI has one.
    pub fn from_env() -> Option<Self> {
        let socket = std::env::var_os("QWEN_CODE_MESSAGING_SOCKET")?.into();
        Some(InboxSocket { socket, token: std::env::var("QWEN_CODE_MESSAGING_TOKEN").ok()? })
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

/// Whether a session with these settings has an inbox that takes our messages.
pub fn check(settings: &Value, is_windows: bool) -> Check {
    let claim = "events wake an idle agent";
    if is_windows {
        let why = "Qwen Code has no inbox on Windows, so events wait for your next prompt or for task_wait";
        return Check::new(false, claim, why).optional();
    }
    let inbound = &settings["agents"]["crossSessionInbound"];
    Check::new(
        inbound != "hold" && inbound != "refuse" && settings["agents"]["crossSessionMessaging"] != false,
        claim,
        "remove agents.crossSessionInbound and agents.crossSessionMessaging from Qwen Code's settings.json",
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_wake_is_promised_on_windows() {
        let holds = |is_windows| super::check(&serde_json::Value::Null, is_windows).fix.is_none();
        assert!(holds(false) && !holds(true));
    }
}
