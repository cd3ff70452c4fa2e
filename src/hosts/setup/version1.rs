//! Reads what tailcue 0.1.0 installed. Its receipt says how to undo each change, but not what was written.

use super::receipt::{Item, Receipt, Setting, digest};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

/// The [`template_digest`] of each file that it wrote.
const TEMPLATES: &[&str] = &[
    "dba715cd7b4477cd", // opencode/plugins/tailcue.js
    "7f43552723dbe3a1", // gemini/extensions/tailcue/gemini-extension.json
    "15350e419520a885", // gemini/extensions/tailcue/hooks/hooks.json
    "c50b210555b99525", // gemini/policies/tailcue-waiter.toml
    "eb088893f39c7fc2", // gemini/policies/tailcue.toml
    "fee82afde1224a25", // claude/.claude-plugin/marketplace.json
    "e0c23814139a8231", // claude/plugin/.claude-plugin/plugin.json
    "94538fc3308015dd", // claude/plugin/.mcp.json
    "afd59d3147b9591f", // claude/plugin/hooks/hooks.json
    "db3924384df0814f", // claude/plugin/monitors/monitors.json
    "1fa186be375d640b", // codex/.agents/plugins/marketplace.json
    "c35676e6df9258c1", // codex/plugin/.codex-plugin/plugin.json
    "d199792b8472e74a", // codex/plugin/hooks.json
    "c9a7342e1e4cb340", // codex/plugin/mcp.json
    "d8a91ec31693305e", // qwen/hooks/hooks.json
    "f34a6e3934f18554", // qwen/qwen-extension.json
];

/// How the lines start that hold the binary's path, which differs between installs.
const PROGRAM_LINES: [&str; 3] = ["\"command\": ", "const PROGRAM = ", "argsPattern = \""];

#[derive(Deserialize)]
pub struct OldReceipt {
    undo: Vec<Undo>,
}

#[derive(Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
enum Undo {
    Remove { path: PathBuf },
    Set { path: PathBuf, keys: Vec<String>, value: Option<Value> },
    List { path: PathBuf, keys: Vec<String>, item: String },
}

impl From<OldReceipt> for Receipt {
    fn from(old: OldReceipt) -> Self {
        let mut receipt = Receipt::default();
        for undo in old.undo {
            match undo {
                Undo::Remove { path } => drop(receipt.files.insert(path, Vec::new())),
                Undo::Set { path, keys, value } => {
                    // It set two values, both in Gemini CLI.
                    let ours = if keys == ["experimental", "modelSteering"] { true.into() } else { "inject".into() };
                    receipt.settings.push(Setting { path, keys, depth: 0, before: value, ours });
                }
                Undo::List { path, keys, item } => receipt.items.push(Item { path, keys, depth: 0, item }),
            }
        }
        receipt
    }
}

/// A digest that is the same wherever the binary is.
pub fn template_digest(text: &str) -> String {
    let is_fixed = |line: &&str| !PROGRAM_LINES.iter().any(|start| line.trim_start().starts_with(start));
    digest(&text.split_inclusive('\n').filter(is_fixed).collect::<String>())
}

pub fn wrote(text: &str) -> bool {
    TEMPLATES.contains(&&*template_digest(text))
}
