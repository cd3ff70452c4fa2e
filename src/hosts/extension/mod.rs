//! What the hosts share whose JavaScript extension starts the server: its MCP client, its messages, and an
//! adapter for a host with one conversation at a time.

mod adapter;
mod protocol;

pub use adapter::ExtensionAdapter;
pub use protocol::{Message, MessageKind};

use super::setup::Target;
use serde_json::json;

/// The extension's one file: the client that every such host uses, and then the host's `own` part.
pub fn source(host: &str, target: &Target, own: &str) -> String {
    let client = include_str!("client.js").replace("@HOST@", host);
    format!("{}\n{own}", client.replacen("\"@PROGRAM@\"", &json!(target.program).to_string(), 1))
}
