//! What a new thread is told of other sessions' monitors. Its hook says it, since its server may not have started.

use super::frontend::Frontend;
use crate::hosts::lineage;
use serde_json::Value;
use tailcue::{Frame, Session};
use tailcue_session::hosting;

/// Without the daemon, only the model can have Codex start this thread's server.
const CALL_TO_KEEP: &str = "Any that were started before the user cleared this conversation will be ended soon. To keep them, call task_list now.";

pub fn for_thread(input: &Value) -> Option<String> {
    let session = Session::builder().workspace(input["cwd"].as_str()?).build().ok()?;
    let others = tailcue_tools::introduction(&session, hosting::workspace(&session).root(), Frame::Xml)?;
    if input["source"] == "clear" && Frontend::of(lineage::host_arguments()) == Frontend::Private {
        return Some(format!("{others} {CALL_TO_KEEP}"));
    }
    Some(others)
}
