//! The `task_check` tool.

use super::arguments::Argument;
use super::call::{Failure, Output};
use super::caller::{Caller, allowed_wait};
use super::dispatch::LEAST_RIDE_CHARS;
use super::tasks::{DEFAULT_WAIT_MS, timeout_ms};
use super::unblock::unblock;
use crate::{Layout, Scope, Session};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use tailcue_session::DELIVERY_CHARS;

pub fn arguments() -> Vec<Argument<Option<u64>>> {
    vec![timeout_ms(|timeout, ms| *timeout = Some(ms))]
}

pub async fn check(session: &Arc<Session>, caller: &dyn Caller, timeout_ms: Option<u64>) -> Result<Output, Failure> {
    let timeout = allowed_wait(caller, Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_WAIT_MS)));
    // The verdicts come in this reply, and must not be pushed as well.
    let _reservation = session.routing().reserve(&caller.agent());
    let (receiver, session) = (session.receiver(Scope::Agent(caller.agent())), Arc::clone(session));
    let project = caller.project().map(Path::to_owned);
    let check = unblock(move || session.check(project.as_deref(), timeout)).await?;
    let max_chars = DELIVERY_CHARS.saturating_sub(check.text(None).chars().count() + 2);
    let mut events = None;
    if max_chars >= LEAST_RIDE_CHARS {
        events = unblock(move || receiver.lease(Layout { max_chars, ..Layout::XML })).await?;
    }
    Ok(Output::WithEvents(check.text(events.as_ref()), events))
}
