//! The rules for commands in an administrator's requirements: in a file, from the cloud, and in a macOS profile.

use super::rules::{add_unreadable, add_words};
use crate::hosts::limits::{LimitsError, Settings, read_text, rule_label};
use crate::hosts::profiles;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use std::path::Path;
use tailcue_policy::HostLimits;

pub fn read(system: &Path, home: &Path, limits: &mut HostLimits) -> Result<(), LimitsError> {
    let file = system.join("requirements.toml");
    if file.exists() {
        add(&read_text(&file)?, &file.display().to_string(), limits)?;
    }
    let cloud = Settings::read(&home.join("cloud-config-bundle-cache.json"))?;
    let parts = &cloud.value["signed_payload"]["bundle"]["requirements_toml"]["enterprise_managed"];
    for text in parts.as_array().into_iter().flatten().filter_map(|part| part["contents"].as_str()) {
        add(text, &cloud.name, limits)?;
    }
    for Settings { name, value } in profiles::read("com.openai.codex")? {
        match value["requirements_toml_base64"].as_str().map(from_base64) {
            Some(Some(text)) => add(&text, &name, limits)?,
            Some(None) => add_unreadable(&name, limits),
            None => {}
        }
    }
    Ok(())
}

fn add(text: &str, source: &str, limits: &mut HostLimits) -> Result<(), LimitsError> {
    let requirements: Value = toml_edit::de::from_str(text).map_err(|error| LimitsError::unreadable(source, error))?;
    for rule in requirements["rules"]["prefix_rules"].as_array().into_iter().flatten() {
        let pattern = rule["pattern"].as_array().into_iter().flatten();
        let words: Vec<Value> = pattern.map(|word| word.get("token").unwrap_or(&word["any_of"]).clone()).collect();
        let label = rule_label(&json!(words).to_string(), source);
        if add_words(&words, rule["decision"].as_str().unwrap_or("prompt"), &label, limits).is_none() {
            add_unreadable(source, limits);
        }
    }
    Ok(())
}

fn from_base64(text: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(text.trim()).ok()?).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn base64_is_decoded_with_any_padding() {
        for (encoded, text) in
            [("Zm9vYg==", Some("foob")), ("Zm9vYmE=\n", Some("fooba")), ("Pz8/", Some("???")), ("Z!", None)]
        {
            assert_eq!(super::from_base64(encoded).as_deref(), text);
        }
    }
}
