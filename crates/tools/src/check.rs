//! The `task_check` tool.

use crate::arguments::Argument;
use crate::call::{Call, Output};
use crate::failure::Failure;
use crate::tasks::{DEFAULT_WAIT_MS, timeout_ms};
use crate::unblock::unblock;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub fn arguments() -> Vec<Argument<Option<u64>>> {
    vec![timeout_ms(|timeout, ms| *timeout = Some(ms))]
}

pub async fn check(call: &Call<'_>, timeout_ms: Option<u64>) -> Result<Output, Failure> {
    let timeout = call.allowed_wait(Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_WAIT_MS)));
    // The verdicts come in this reply, and must not be pushed as well.
    let _reservation = call.reserve();
    let session = Arc::clone(call.session);
    let project = call.caller.project().map(Path::to_owned);
    let check = unblock(move || session.check(project.as_deref(), timeout)).await?;
    let events = call.events_after(&check.text(None)).await;
    Ok(Output::WithEvents(check.text(events.as_ref()), events))
}
