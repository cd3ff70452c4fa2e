//! What the rest of the server needs to know of the protocol's revisions.

use rmcp::model::ProtocolVersion;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tailcue_tools::Failure;

pub type Context = RequestContext<RoleServer>;

/// From revision 2026-07-28 on, a server asks through its results and not by requests of its own.
pub fn asks_by_result(context: &Context) -> bool {
    context.protocol_version().is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

/// Ends a call with such a result. The client must answer `requests` and call again with `state`.
pub fn needs_input(requests: Value, state: &str) -> Failure {
    Failure::Deferred(json!([requests, state]))
}

/// Protocol messages are written here as the JSON that the specification shows.
pub fn from_json<T: DeserializeOwned>(value: Value) -> Result<T, ErrorData> {
    serde_json::from_value(value).map_err(|error| ErrorData::internal_error(error.to_string(), None))
}
