//! Whether an administrator lets a user give a command the network.
//!
//! Codex is asked, because its requirements come from files, from device management and from the cloud.

use serde_json::{Value, json};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(30);

/// The layers of Codex's config that a user cannot override.
const MANAGED: [&str; 4] =
    ["mdm", "enterpriseManaged", "legacyManagedConfigTomlFromFile", "legacyManagedConfigTomlFromMdm"];

/// Why no command may be given the network, if so. Like Codex, a server reads the requirements once.
pub fn network_ban(codex: &Path) -> Option<String> {
    static SETTING: OnceLock<Option<&str>> = OnceLock::new();
    let setting = match SETTING.get() {
        Some(setting) => setting,
        None => match ask(codex) {
            Ok([requirements, config]) => {
                SETTING.get_or_init(|| forbidding_setting(&requirements["requirements"], &config["layers"]))
            }
            Err(error) => return Some(format!("Codex did not say what its administrator allows: {error}.")),
        },
    };
    setting.map(|setting| format!("Codex's administrator limits the network, by {setting}."))
}

fn forbidding_setting(requirements: &Value, layers: &Value) -> Option<&'static str> {
    let allows_none_of = |key: &str, wanted: &[&str]| {
        requirements[key].as_array().is_some_and(|allowed| !wanted.iter().any(|it| allowed.contains(&json!(it))))
    };
    let profiles = &requirements["allowedPermissionProfiles"];
    let is_managed = |layer: &&Value| MANAGED.iter().any(|kind| layer["name"]["type"] == *kind);
    let mut managed = layers.as_array().into_iter().flatten().filter(is_managed).map(|layer| &layer["config"]);
    let closes_network = |config: &Value| {
        config["sandbox_workspace_write"]["network_access"] == false || !config["default_permissions"].is_null()
    };
    [
        (!requirements["network"].is_null(), "network requirements"),
        (allows_none_of("allowedSandboxModes", &["workspace-write", "danger-full-access"]), "allowed_sandbox_modes"),
        (profiles.is_object() && profiles[":danger-full-access"] != true, "allowed_permission_profiles"),
        (requirements["allowedApprovalPolicies"] == json!(["never"]), "allowed_approval_policies"),
        (managed.any(closes_network), "managed config"),
    ]
    .into_iter()
    .find_map(|(forbids, setting)| forbids.then_some(setting))
}

/// The requirements and the config, from an app-server of our own, since no daemon need be running.
fn ask(codex: &Path) -> io::Result<[Value; 2]> {
    let mut command = Command::new(codex);
    command.arg("app-server").envs(crate::hosts::lineage::host_environment().unwrap_or_default());
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let answers = converse(&mut server);
    let _ = server.kill();
    server.wait()?;
    answers
}

fn converse(server: &mut Child) -> io::Result<[Value; 2]> {
    let mut input = server.stdin.take().ok_or(ErrorKind::BrokenPipe)?;
    let output = server.stdout.take().ok_or(ErrorKind::BrokenPipe)?;
    let (sender, replies) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        let messages = lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok());
        messages.filter(|message| message["method"].is_null()).try_for_each(|reply| sender.send(reply))
    })?;
    let mut request = |method: &str, params: Value| {
        writeln!(input, "{}", json!({"id": method, "method": method, "params": params}))?;
        let mut reply = replies.recv_timeout(TIMEOUT).map_err(io::Error::other)?;
        reply.get_mut("result").map(Value::take).ok_or_else(|| io::Error::other(reply["error"].to_string()))
    };
    // Without the experimental fields the network requirements are left out.
    let client = json!({"name": "tailcue", "version": env!("CARGO_PKG_VERSION")});
    request("initialize", json!({"clientInfo": client, "capabilities": {"experimentalApi": true}}))?;
    Ok([request("configRequirements/read", Value::Null)?, request("config/read", json!({"includeLayers": true}))?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_administrators_limit_on_the_network_forbids_it() {
        for (requirements, forbids) in [
            (Value::Null, false),
            (json!({"allowedSandboxModes": ["read-only", "workspace-write"], "network": null}), false),
            (json!({"allowedPermissionProfiles": {":danger-full-access": true}}), false),
            (json!({"allowedSandboxModes": ["read-only"]}), true),
            (json!({"allowedPermissionProfiles": {":workspace": true}}), true),
            (json!({"allowedApprovalPolicies": ["never"]}), true),
            (json!({"network": {"allowedDomains": ["example.com"]}}), true),
        ] {
            assert_eq!(forbidding_setting(&requirements, &Value::Null).is_some(), forbids, "{requirements}");
        }
        let closed_in = |kind| {
            let layer =
                json!({"name": {"type": kind}, "config": {"sandbox_workspace_write": {"network_access": false}}});
            forbidding_setting(&Value::Null, &json!([layer]))
        };
        assert_eq!((closed_in("user"), closed_in("mdm")), (None, Some("managed config")));
    }

    #[test]
    fn a_codex_that_does_not_answer_allows_nothing() {
        assert!(network_ban(Path::new("/no/such/codex")).unwrap().contains("did not say"));
    }
}
