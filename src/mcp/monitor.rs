//! The `monitor` tool.

use super::approval::{self, Answer};
use super::arguments::Arguments;
use super::server::{Context, Reply, Server};
use crate::hosts::dialog::Prompt;
use crate::hosts::grant::Grant;
use crate::hosts::limits::{Limits, sandbox_prompt};
use crate::hosts::{Adapter, BY_WAITING, Caller};
use rmcp::model::CallToolRequestParams;
use tailcue::{MonitorArgs, Prepared, Session, Started};
use tailcue_session::{DAY_MS, MAX_IDLE_TIMEOUT_MS, MAX_MAX_EVENTS};

/// The model wrote the command, so a long one need not be read back in full.
const ECHOED_COMMAND_CHARS: usize = 2000;

pub async fn call(
    server: &Server,
    arguments: Arguments,
    call: &CallToolRequestParams,
    caller: &Caller,
    context: &Context,
) -> Result<Reply, String> {
    let args = parse(arguments)?;
    let roots = match server.roots.get(args.directory.is_some(), call, context).await {
        Ok(roots) => roots,
        Err(request) => return Ok(request),
    };
    let (host, meta) = (server.host(context), serde_json::Map::clone(&context.meta));
    // A host's own prompt does not say what a grant gives.
    let granting = host.filter(|_| server.approval == approval::Approval::Ask);
    let prepare = move |session: &Session| {
        let workspace = session.workspace(&roots);
        let Limits { reads, sandbox } = Limits::read(host, &workspace, &meta)?;
        let prepared = session.prepare_with_limits(args, &workspace, reads).map_err(|refusal| refusal.to_string())?;
        let mut prompt = match &prepared {
            Prepared::Ready(launch) => sandbox_prompt(launch.approved(), sandbox.as_deref()),
            Prepared::NeedsApproval(unapproved) => Some(Prompt::of(unapproved.question()).outside(sandbox.as_deref())),
        };
        let grant = Grant::offer(granting, &meta, &prepared, &mut prompt)?;
        Ok::<_, String>((prepared, prompt, grant))
    };
    let (prepared, prompt, grant) = server.blocking(prepare).await??;
    let note = match (prompt, caller.unasked) {
        (None, _) => None,
        (Some(Prompt { reason, .. }), Some(advice)) => {
            return Err(format!(
                "This command needs the user's approval, and the user was not asked. {reason}\n\
                 Nothing was started. {advice}"
            ));
        }
        (Some(prompt), None) => match approval::obtain(server, &prompt, call, context).await? {
            Answer::Yes => None,
            Answer::Always => save(&prepared),
            Answer::Later(request) => return Ok(request),
        },
    };
    let launch = prepared.approved_by_user();
    let launch = launch.for_agent(caller.agent.clone()).inside(caller.sandbox.clone());
    let hint = grant.as_ref().and_then(Grant::hint);
    let launch = grant.into_iter().fold(launch, |launch, grant| grant.apply(launch));
    // The reply to a cancelled call is thrown away, so nobody would know of the monitor.
    let cancelled = context.ct.clone();
    tokio::task::yield_now().await;
    let started = server.blocking(move |session| (!cancelled.is_cancelled()).then(|| session.start(launch))).await?;
    let mut started = started.ok_or("Cancelled.")?.map_err(|refusal| refusal.to_string())?;
    if context.ct.is_cancelled() {
        let id = started.task.task_id.to_string();
        server.blocking(move |session| session.stop(&id)).await?.map_err(|error| error.to_string())?;
        return Err("Cancelled.".into());
    }
    started.hints.extend(note.into_iter().chain(hint));
    Ok(Reply::Text(describe(&started, server.adapter(context).map_or(BY_WAITING, Adapter::arrival))))
}

/// Saves an "always", and gives a note for the model if that fails.
fn save(prepared: &Prepared) -> Option<String> {
    let Prepared::NeedsApproval(unapproved) = prepared else { return None };
    let error = unapproved.remember().err()?;
    Some(format!("The user's \"always\" could not be saved, so this is once. {error}"))
}

fn parse(mut given: Arguments) -> Result<MonitorArgs, String> {
    let command = given.required_text("command");
    let args = MonitorArgs {
        command: String::new(),
        description: given.text("description")?,
        max_events: given.number("max_events", 1, MAX_MAX_EVENTS)?,
        idle_timeout_ms: given.number("idle_timeout_ms", 1, MAX_IDLE_TIMEOUT_MS)?,
        directory: given.text("directory")?.map(Into::into),
        matching: given.pattern("match")?,
        ignore: given.pattern("ignore")?,
        until: given.pattern("until")?,
        changes_only: given.flag("changes_only")?.unwrap_or_default(),
        wake: given.word("wake", "auto, all or end")?.unwrap_or_default(),
        persistent: given.flag("persistent")?,
        stall_after_ms: given.number("stall_after_ms", 1, DAY_MS)?,
        tty: given.flag("tty")?,
        keep_stdin: given.flag("keep_stdin")?.unwrap_or_default(),
    };
    // A misspelt `command` is better reported as unknown than as missing.
    given.finish()?;
    Ok(MonitorArgs { command: command?, ..args })
}

fn describe(Started { task, twin, hints }: &Started, arrival: &str) -> String {
    let mut lines = vec![
        "Monitor started.".to_owned(),
        format!("id: {}", task.task_id),
        format!("command: {}", tailcue_stream::cut(&task.command, ECHOED_COMMAND_CHARS)),
        format!("max_events: {}", task.max_events.map_or("none".into(), |events| events.to_string())),
        format!("idle_timeout: {}", task.idle_timeout_ms.map_or("none".into(), |ms| format!("{ms}ms"))),
        format!("Events: {arrival}"),
    ];
    lines.extend(
        twin.map(|twin| format!("Note: {twin} already runs the same command. Stop one if you did not mean both.")),
    );
    lines.extend(hints.iter().map(|hint| format!("Hint: {hint}")));
    lines.join("\n")
}
