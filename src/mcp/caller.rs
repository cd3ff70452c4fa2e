//! The client's part in a tool call: its roots, its host's limits, and its user's approval.

use super::approval::{self, Questions, Yes, refused};
use super::protocol::Context;
use super::roots::Roots;
use crate::hosts::dialog::Prompt;
use crate::hosts::grant::Grant;
use crate::hosts::limits::{self, Limits, sandbox_prompt};
use crate::hosts::{self, Adapter, Host, checkout};
use rmcp::model::CallToolRequestParams;
use serde_json::{Map, Value};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tailcue::{Agent, MonitorArgs, Prepared, Session, Task};
use tailcue_policy::Workspace;
use tailcue_session::{Clearance, hosting};
use tailcue_tools::{Approved, Approver, BY_WAITING, BoxFuture, Caller, Failure, not_asked, unblock};

pub struct McpCaller<'a> {
    pub host: Option<Host>,
    pub adapter: Option<&'a dyn Adapter>,
    /// What the adapter made of the call.
    pub origin: hosts::CallOrigin,
    /// The folder of the agent's shell, if its host says.
    pub cwd: Option<PathBuf>,
    /// The checkout that this folder is in.
    pub project: Option<PathBuf>,
    pub roots: &'a Roots,
    pub questions: &'a Questions,
    pub call: &'a CallToolRequestParams,
    pub context: &'a Context,
}

impl Caller for McpCaller<'_> {
    fn agent(&self) -> Agent {
        self.origin.agent.clone()
    }

    fn project(&self) -> Option<&Path> {
        self.project.as_deref()
    }

    fn arrival(&self) -> &str {
        self.adapter.map_or(BY_WAITING, Adapter::arrival)
    }

    fn has_queued_events(&self) -> bool {
        self.adapter.is_some_and(|adapter| adapter.driver().has_queued_events(&self.origin.agent))
    }

    fn call_timeout(&self) -> Option<Duration> {
        self.host?.integration().call_timeout()
    }
}

impl Approver for McpCaller<'_> {
    fn approve<'a>(&'a self, session: &'a Arc<Session>, args: MonitorArgs) -> BoxFuture<'a, Result<Approved, Failure>> {
        Box::pin(approve(self, Arc::clone(session), args))
    }

    fn clearance(&self, session: &Arc<Session>, task: Task) -> BoxFuture<'_, Result<Clearance, Failure>> {
        let (host, session, meta) = (self.host, Arc::clone(session), self.meta());
        Box::pin(async move { Ok(unblock(move || limits::clearance(host, &session, &task, &meta)).await?) })
    }
}

impl McpCaller<'_> {
    /// What came with the call, and the kind of agent that made it.
    fn meta(&self) -> Map<String, Value> {
        let mut meta = Map::clone(&self.context.meta);
        meta.extend(self.origin.kind.clone().map(|kind| (hosts::AGENT_KIND.into(), kind)));
        meta
    }
}

async fn approve(client: &McpCaller<'_>, session: Arc<Session>, mut args: MonitorArgs) -> Result<Approved, Failure> {
    let &McpCaller { host, adapter, origin: ref caller, call, context, .. } = client;
    let roots = client.roots.get(args.directory.is_some(), call, context).await?;
    let mut hints = Vec::new();
    if let (None, Some(project), Some(cwd)) = (&args.directory, &client.project, &client.cwd) {
        let directory = checkout::default_directory(project, cwd);
        if cwd.canonicalize().is_ok_and(|cwd| cwd != directory) {
            hints.push(format!("Your shell is in {}. To run a command there, pass that as directory.", cwd.display()));
        }
        if directory != *project {
            args.directory = Some(directory);
        }
    }
    let meta = client.meta();
    // A host's own prompt does not say what a grant gives.
    let granting = host.filter(|_| client.questions.approval == approval::Approval::Ask);
    let project = client.project.clone();
    let prepare = move || {
        let mut workspace = hosting::workspace(&session).clone();
        for root in &roots {
            workspace.add(root);
        }
        if let Some(project) = project {
            workspace.move_to(&project)?;
        }
        let Limits { reads, sandbox, shell } = Limits::read(host, &workspace, &meta).map_err(refused)?;
        let workspace = shell.into_iter().fold(workspace, Workspace::with_shell);
        let prepared = hosting::prepare(&session, args, &workspace, reads.0)?;
        let mut prompt = match &prepared {
            Prepared::Ready(launch) => sandbox_prompt(hosting::approval(launch), sandbox.as_deref()),
            Prepared::NeedsApproval(unapproved) => Some(Prompt::of(unapproved.question()).outside(sandbox.as_deref())),
        };
        let grant = Grant::offer(granting, &meta, &prepared, &mut prompt).map_err(refused)?;
        Ok::<_, Failure>((prepared, prompt, grant))
    };
    let (prepared, prompt, grant) = unblock(prepare).await??;
    let note = match (prompt, caller.unasked) {
        (None, _) => None,
        _ if caller.was_asked => None,
        (Some(Prompt { reason, .. }), Some(advice)) => {
            return Err(Failure::Refused(format!("{} {advice}", not_asked(&reason))));
        }
        (Some(prompt), None) => {
            match approval::obtain(client.questions, &prompt, host, adapter, call, context).await? {
                Yes::Once => None,
                Yes::Always => save(&prepared),
            }
        }
    };
    // A cancellation that has already arrived is read now, before anything starts.
    tokio::task::yield_now().await;
    let mut launch = prepared.approved_by_user().inside(caller.sandbox.clone());
    hints.extend(note);
    if let Some(grant) = grant {
        hints.extend(grant.hint());
        launch = grant.apply(launch)?;
    }
    Ok(Approved { launch, hints })
}

/// Saves an "always", and gives a note for the model if that fails.
fn save(prepared: &Prepared) -> Option<String> {
    let Prepared::NeedsApproval(unapproved) = prepared else { return None };
    let error = unapproved.remember().err()?;
    Some(format!("The user's \"always\" could not be saved, so this is once. {error}"))
}
