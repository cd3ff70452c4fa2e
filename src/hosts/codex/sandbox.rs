//! Codex starts servers outside its sandbox, and sends with each call what is needed to run a command inside it.

use crate::hosts::grant::{Grant, Network};
use crate::hosts::{CallRefusal, lineage};
use serde_json::{Map, Value};
use std::ffi::OsString;
use std::path::Path;
use tailcue_process::Shell;

/// How the sandbox is set up for this call.
pub fn state(meta: &Map<String, Value>) -> Option<&Value> {
    meta.get("codex/sandbox-state-meta")
}

/// The Codex binary that made the call.
pub fn executable(meta: &Map<String, Value>) -> Option<&Path> {
    let path = meta.get("codex/sandbox-launcher")?["codexExecutable"].as_str()?;
    Some(Path::new(path)).filter(|path| path.is_absolute())
}

/// The words to put before a command. There are none where the user has turned the sandbox off.
pub fn wrapper(meta: &Map<String, Value>) -> Result<Vec<OsString>, CallRefusal> {
    let state = state(meta).filter(|state| state.is_object()).ok_or(CallRefusal::UnknownSandbox)?;
    if state["permissionProfile"]["type"] == "disabled" {
        return Ok(Vec::new());
    }
    let codex = executable(meta).ok_or(CallRefusal::UnknownSandbox)?;
    Ok(words(codex, state))
}

/// Git Bash cannot make its signal pipe under the restricted token of Codex's sandbox for Windows, and dies at once.
pub fn shell(meta: &Map<String, Value>, is_windows: bool) -> Option<Shell> {
    let is_confined = state(meta)?["permissionProfile"]["type"] == "managed";
    (is_windows && is_confined).then_some(Shell::Cmd)
}

/// Whether the call comes from a turn that may write nowhere.
pub fn is_read_only(meta: &Map<String, Value>) -> bool {
    let files = state(meta).map(|state| &state["permissionProfile"]["file_system"]);
    let entries = files.and_then(|files| files["entries"].as_array());
    entries.is_some_and(|entries| entries.iter().all(|entry| entry["access"] != "write"))
}

/// The same sandbox with the network, unless `ban` gives a reason against it, and the variables of Codex's own shell.
/// `codex sandbox` applies `shell_environment_policy` to them, so it is used even where it confines nothing.
pub fn grant(meta: &Map<String, Value>, ban: impl FnOnce(&Path) -> Option<String>) -> Option<Grant> {
    let mut state = state(meta)?.clone();
    let codex = executable(meta)?;
    let profile = state.get_mut("permissionProfile")?;
    let network = if profile["type"] == "managed" && profile["network"] != "enabled" {
        ban(codex).map_or(Network::Opened, Network::Withheld)
    } else {
        Network::Unchanged
    };
    if network == Network::Opened {
        profile["network"] = "enabled".into();
    }
    Some(Grant { sandbox: words(codex, &state), environment: lineage::host_environment(), network })
}

fn words(codex: &Path, state: &Value) -> Vec<OsString> {
    let last = ["--sandbox-state-json".into(), state.to_string(), "--".into()];
    let flags = environment_flags(lineage::host_arguments()).into_iter().chain(last);
    [codex.into(), "sandbox".into()].into_iter().chain(flags.map(OsString::from)).collect()
}

/// Those of Codex's own flags that may change `shell_environment_policy`.
fn environment_flags(arguments: &[String]) -> Vec<String> {
    // A short flag's value may be joined to it with no `=`.
    let with_equals = |word: &String| match word.split_at_checked(2) {
        Some((flag @ ("-p" | "-c"), value)) if !value.is_empty() => format!("{flag}={}", value.trim_start_matches('=')),
        _ => word.clone(),
    };
    let arguments: Vec<String> = arguments.iter().map(with_equals).collect();
    let values = |flags| lineage::flag_uses(&arguments, flags).into_iter().filter_map(|values| values.first().copied());
    let profiles = values(&["-p", "--profile"]).map(|name| format!("--profile={name}"));
    let settings = values(&["-c", "--config"]).filter(|setting| setting.trim().starts_with("shell_environment_policy"));
    profiles.chain(settings.map(|setting| format!("--config={setting}"))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_grant_changes_only_the_network_and_only_if_that_is_allowed() {
        let state = |network| json!({"permissionProfile": {"type": "managed", "file_system": 1, "network": network}});
        let launcher = json!({"codexExecutable": std::env::current_exe().unwrap()});
        for (before, ban, after, network) in [
            ("restricted", None, "enabled", Network::Opened),
            ("restricted", Some("no"), "restricted", Network::Withheld("no".into())),
            ("enabled", Some("no"), "enabled", Network::Unchanged),
        ] {
            let meta = json!({"codex/sandbox-state-meta": state(before), "codex/sandbox-launcher": launcher});
            let grant = grant(meta.as_object().unwrap(), |_| ban.map(Into::into)).unwrap();
            assert_eq!(grant.network, network);
            assert!(grant.sandbox.contains(&state(after).to_string().into()));
        }
    }

    #[test]
    fn only_the_sandbox_for_windows_rules_out_bash() {
        for (kind, is_windows, expected) in [
            ("managed", true, Some(Shell::Cmd)),
            ("managed", false, None),
            ("disabled", true, None),
            ("external", true, None),
        ] {
            let meta = json!({"codex/sandbox-state-meta": {"permissionProfile": {"type": kind}}});
            assert_eq!(shell(meta.as_object().unwrap(), is_windows), expected, "{kind}");
        }
    }

    #[test]
    fn a_profile_with_nowhere_to_write_is_read_only() {
        let read_only = |profile: Value| {
            is_read_only(json!({"codex/sandbox-state-meta": {"permissionProfile": profile}}).as_object().unwrap())
        };
        assert!(read_only(json!({"file_system": {"entries": [{"access": "read"}, {"access": "deny"}]}})));
        assert!(!read_only(json!({"file_system": {"entries": [{"access": "read"}, {"access": "write"}]}})));
        assert!(!read_only(json!({"type": "disabled"})));
    }

    #[test]
    fn flags_that_shape_the_environment_are_passed_on() {
        let line = "codex -c model=x -p work -cshell_environment_policy.a=1 --config shell_environment_policy.b=2 hi";
        assert_eq!(
            environment_flags(&shlex::split(line).unwrap()),
            ["--profile=work", "--config=shell_environment_policy.a=1", "--config=shell_environment_policy.b=2"]
        );
    }

    #[test]
    fn only_a_sandbox_that_is_off_gives_no_wrapper() {
        let codex = std::env::current_exe().unwrap();
        let words = |state: Value, codex: Value| {
            let meta = json!({"codex/sandbox-state-meta": state, "codex/sandbox-launcher": {"codexExecutable": codex}});
            wrapper(meta.as_object().unwrap()).ok().map(|words| words.is_empty())
        };
        let profile = |kind: &str| json!({"permissionProfile": {"type": kind}});
        assert_eq!(words(profile("managed"), json!(codex)), Some(false));
        assert_eq!(words(profile("disabled"), Value::Null), Some(true));
        assert_eq!(words(profile("managed"), Value::Null), None);
        assert_eq!(words(profile("managed"), json!("codex")), None);
        assert_eq!(words(Value::Null, json!(codex)), None);
        assert!(wrapper(&Map::new()).is_err());
    }
}
