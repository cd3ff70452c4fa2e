//! A model can only use a tool that it is shown, and a scripted one calls it either way.

use super::rig::Rig;
use crate::client::Client;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

/// Under the host's default model, its first request holds `monitor`'s description and all its arguments.
pub fn shown(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    rig.driver.use_default_model(rig)?;
    rig.open("a", &[])?.turn("say hello", [])?;
    let mut request: Value = serde_json::from_str(&rig.hear("say hello", 0)?.text)?;
    if let Some(tools) = request["tools"].as_array_mut() {
        tools.retain(|tool| tool["defer_loading"] != true);
    }
    let sent = letters(&request);

    let listed = Client::start(&rig.tailcue, tempfile::tempdir()?.path())?.request("tools/list", json!({}))?;
    let mut tools = listed["tools"].as_array().context("no tools")?.iter();
    let monitor = tools.find(|tool| tool["name"] == "monitor").context("monitor is not listed")?;
    ensure!(sent.contains(&letters(&monitor["description"])), "the description was not sent");
    for (name, schema) in monitor["inputSchema"]["properties"].as_object().context("no arguments")? {
        let description = schema.get("description").map(letters).unwrap_or_default();
        ensure!(sent.contains(&letters(&json!(name))) && sent.contains(&description), "{name} was not sent");
    }
    Ok(())
}

/// Hosts wrap and escape a description in ways of their own.
fn letters(value: &Value) -> String {
    value.to_string().replace("\\n", "").chars().filter(char::is_ascii_alphabetic).collect()
}
