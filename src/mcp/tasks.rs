//! The `task_stop`, `task_list` and `task_wait` tools.

use super::arguments::Arguments;
use super::catalog::{DEFAULT_WAIT_MS, MAX_WAIT_MS};
use super::server::{Context, Reply, Server};
use crate::hosts::Caller;
use std::time::{Duration, Instant};
use tailcue::{Frame, Scope, Session, Task, UnknownTask, Woken};
use tailcue_session::DELIVERY_CHARS;

/// Enough for a full pool and its recent past, within the size of a delivery.
const LISTED: usize = 28;

pub fn unknown(error: UnknownTask) -> String {
    format!("{error} task_list shows this session's monitors.")
}

pub async fn stop(server: &Server, mut arguments: Arguments) -> Result<Reply, String> {
    let id = arguments.required_text("task_id");
    arguments.finish()?;
    let id = id?;
    let had_ended = server.session.task(&id).map_err(unknown)?.ending.is_some();
    let task = server.blocking(move |session| session.stop(&id)).await?.map_err(unknown)?;
    let what = match task.ending {
        None => "Some of its processes cannot be killed yet.",
        Some(_) if had_ended => "It had already ended.",
        Some(_) => "Its processes are gone.",
    };
    Ok(Reply::Text(format!("{}\n{what}", summary(&task))))
}

pub fn list(session: &Session) -> String {
    let tasks = session.tasks();
    let mut lines: Vec<String> = tasks.iter().take(LISTED).map(summary).collect();
    match tasks.len() {
        0 => lines.push("No monitors in this session.".into()),
        1..=LISTED => {}
        _ => lines.push("Older finished monitors are not listed.".into()),
    }
    lines.join("\n")
}

pub async fn wait(
    server: &Server,
    mut arguments: Arguments,
    caller: &Caller,
    context: &Context,
) -> Result<Reply, String> {
    let id = arguments.text("task_id")?;
    let timeout = arguments.number("timeout_ms", 0, MAX_WAIT_MS)?.unwrap_or(DEFAULT_WAIT_MS);
    let host_limit = server.host(context).and_then(|host| host.integration().call_timeout());
    let timeout = host_limit.map_or(timeout, |limit| timeout.min(limit.as_millis() as u64 * 19 / 20));
    arguments.finish()?;
    let task = id.map(|id| server.session.task(&id)).transpose().map_err(unknown)?;
    if let Some(task) = task
        .as_ref()
        .filter(|task| server.session.routing().agent_of(task.task_id).is_some_and(|agent| agent != caller.agent))
    {
        return Err(format!(
            "{} belongs to another agent, who gets its events. task_output reads its log.",
            task.task_id
        ));
    }
    let scope = task.map_or_else(
        || Scope::Agent(caller.agent.clone()),
        |task| Scope::TaskFirst(task.task_id, caller.agent.clone()),
    );
    let (receiver, _reservation) =
        (server.session.receiver(scope.clone()), server.session.routing().reserve(&caller.agent));
    let deadline = Instant::now() + Duration::from_millis(timeout);
    loop {
        let left = deadline.saturating_duration_since(Instant::now());
        let woken = tokio::select! {
            biased;
            // Nothing is taken for a cancelled call: the events stay for the next.
            () = context.ct.cancelled() => return Err("Cancelled.".into()),
            woken = receiver.wait_async(Some(left)) => woken,
        };
        if let Some(pending) = server.take(DELIVERY_CHARS, scope.clone(), context).await {
            return Ok(Reply::Events(pending));
        }
        let text = match (woken, &scope) {
            // Another route got there first.
            (Woken::Due, _) => continue,
            (Woken::TimedOut, _) => format!("No events in {timeout}ms. Still running."),
            (Woken::NothingRuns, Scope::TaskFirst(id, _)) => {
                summary(&server.session.task(&id.to_string()).map_err(unknown)?)
            }
            (Woken::NothingRuns, _) => "No monitor is running and nothing is pending.".into(),
        };
        return Ok(Reply::Events(text));
    }
}

fn summary(task: &Task) -> String {
    let state = match task.ending {
        Some(ending) => format!("{} ({})", task.status(), ending.cause),
        None => {
            let state = task.state.map(|state| format!(", {state}")).unwrap_or_default();
            format!("running for {}s{state}", task.age_ms() / 1000)
        }
    };
    format!("{} {state}: \"{}\"; {}", task.task_id, Frame::Xml.escape(&task.description), task.counts())
}
