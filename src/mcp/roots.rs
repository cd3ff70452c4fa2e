//! The client's roots, which add to the workspace.

use super::protocol::{Context, asks_by_result, needs_input};
use rmcp::model::CallToolRequestParams;
use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Duration;
use tailcue_tools::Failure;
use tokio::sync::Mutex;

/// A client that declares roots and does not list them delays one start by this much.
const TIMEOUT: Duration = Duration::from_secs(2);
const KEY: &str = "roots";

#[derive(Default)]
pub struct Roots(Mutex<Option<Vec<PathBuf>>>);

impl Roots {
    /// The roots, or the reply that asks for them. That costs a round trip, so it is only sent if `needed`.
    pub async fn get(
        &self,
        needed: bool,
        call: &CallToolRequestParams,
        context: &Context,
    ) -> Result<Vec<PathBuf>, Failure> {
        if context.client_capabilities().is_none_or(|capabilities| capabilities.roots.is_none()) {
            return Ok(Vec::new());
        }
        let mut known = self.0.lock().await;
        if !asks_by_result(context) {
            if known.is_none() {
                #[expect(deprecated, reason = "clients of the 2025 revisions still use roots")]
                let listed = tokio::time::timeout(TIMEOUT, context.peer.list_roots()).await;
                *known = Some(folders(&json!(listed.ok().and_then(Result::ok))));
            }
        } else if let Some(listed) = call.input_responses.as_ref().and_then(|responses| responses.get(KEY)) {
            *known = Some(folders(listed));
        } else if needed && call.request_state.is_none() {
            // This revision has no notice of a change, so each call that needs them asks anew.
            return Err(needs_input(json!({KEY: {"method": "roots/list"}}), KEY));
        }
        Ok(known.clone().unwrap_or_default())
    }

    pub async fn forget(&self) {
        *self.0.lock().await = None;
    }
}

fn folders(listed: &Value) -> Vec<PathBuf> {
    let roots = listed["roots"].as_array().into_iter().flatten();
    roots.filter_map(|root| url::Url::parse(root["uri"].as_str()?).ok()?.to_file_path().ok()).collect()
}
