//! Codex starts servers outside its sandbox, and sends with each call what puts a command back in.

use serde_json::{Map, Value};
use std::ffi::OsString;
use std::path::Path;

const UNKNOWN: &str = "Codex did not say how its sandbox is set up, and tailcue runs no command outside it. \
                       Nothing was started. Ask the user to update Codex.";

/// The Codex binary that made the call.
pub fn executable(meta: &Map<String, Value>) -> Option<&Path> {
    let path = meta.get("codex/sandbox-launcher")?["codexExecutable"].as_str()?;
    Some(Path::new(path)).filter(|path| path.is_absolute())
}

/// The words to put before a command. There are none where the user has turned the sandbox off.
pub fn wrapper(meta: &Map<String, Value>) -> Result<Vec<OsString>, String> {
    let state = meta.get("codex/sandbox-state-meta").filter(|state| state.is_object()).ok_or(UNKNOWN)?;
    if state["permissionProfile"]["type"] == "disabled" {
        return Ok(Vec::new());
    }
    let codex = executable(meta).ok_or(UNKNOWN)?;
    Ok(vec![codex.into(), "sandbox".into(), "--sandbox-state-json".into(), state.to_string().into(), "--".into()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn only_a_sandbox_that_is_off_gives_no_wrapper() {
        let codex = std::env::current_exe().unwrap();
        let words = |state: Value, codex: Value| {
            let meta = json!({"codex/sandbox-state-meta": state, "codex/sandbox-launcher": {"codexExecutable": codex}});
            wrapper(meta.as_object().unwrap()).ok().map(|words| words.len())
        };
        let profile = |kind: &str| json!({"permissionProfile": {"type": kind}});
        assert_eq!(words(profile("managed"), json!(codex)), Some(5));
        assert_eq!(words(profile("disabled"), Value::Null), Some(0));
        assert_eq!(words(profile("managed"), Value::Null), None);
        assert_eq!(words(profile("managed"), json!("codex")), None);
        assert_eq!(words(Value::Null, json!(codex)), None);
        assert!(wrapper(&Map::new()).is_err());
    }
}
