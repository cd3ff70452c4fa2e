//! Asks the user about a command, by MCP elicitation.

use super::server::{Context, Reply, Server, asks_by_result, from_json};
use crate::visible::visible;
use rmcp::model::{CallToolRequestParams, ElicitRequest, ServerRequest};
use rmcp::service::PeerRequestOptions;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tailcue::{Launch, Question, TaskId, Unapproved};
use tokio::sync::Mutex;

/// Silence for this long is a no.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_OPEN_QUESTIONS: usize = 64;
const KEY: &str = "approval";
const ONCE: &str = "once";
const ALWAYS: &str = "always";

/// Who approves a command that the rules do not settle.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Approval {
    /// tailcue asks the user through the client, and refuses if the client cannot ask
    Ask,
    /// The host's own prompt for the tool call is the approval
    Host,
}

/// Questions sent in a result, whose answers come with a retry of the call.
/// The client gets only a token, good once and for that command in that folder.
#[derive(Default)]
pub struct Questions(Mutex<VecDeque<Asked>>);

struct Asked {
    token: String,
    command: String,
    directory: PathBuf,
    at: Instant,
}

pub enum Answer {
    /// With a note for the model, if there is one.
    Yes(Box<Launch>, Option<String>),
    /// The reply that asks.
    Later(Reply),
}

/// A no, in any form, is the `Err`.
pub async fn obtain(
    server: &Server,
    unapproved: Unapproved,
    call: &CallToolRequestParams,
    context: &Context,
) -> Result<Answer, String> {
    if server.approval == Approval::Host {
        return Ok(Answer::Yes(unapproved.approve().into(), None));
    }
    let question = unapproved.question();
    let has_forms =
        context.client_capabilities().and_then(|all| all.elicitation).is_some_and(|asks| asks.supports_form());
    if !has_forms || server.adapter(context).is_some_and(|adapter| adapter.is_unattended()) {
        let way_out = match question.suggested_rules() {
            rules if rules.is_empty() => {
                "No rule can allow it as written: simplify it, or ask the user to run it.".into()
            }
            rules => format!("To allow it, the user can run this in a terminal: {}", allow_command(&rules)),
        };
        let reason = question.reason();
        return Err(format!(
            "This command needs the user's approval, and this client cannot ask. {reason}\nNothing was started. {way_out}"
        ));
    }
    let answer = if !asks_by_result(context) {
        ask_by_request(question, context).await
    } else if let Some(answer) = call.input_responses.as_ref().and_then(|responses| responses.get(KEY)) {
        server.questions.redeem(call.request_state.as_deref(), question).await?;
        answer.clone()
    } else {
        let state = server.questions.open(question).await?;
        let requests = json!({KEY: {"method": "elicitation/create", "params": form(question)}});
        return Ok(Answer::Later(Reply::NeedsInput { requests, state }));
    };
    let choice = &answer["content"]["approve"];
    let understood = choice.is_null() || choice == ONCE || choice == ALWAYS;
    if answer["action"] != "accept" || !understood || context.ct.is_cancelled() {
        return Err(
            "The user did not approve this command, so nothing was started. Do not try it again unasked.".into()
        );
    }
    let unsaved =
        (choice == ALWAYS && unapproved.question().can_be_saved()).then(|| unapproved.remember().err()).flatten();
    let note = unsaved.map(|error| format!("The user's \"always\" could not be saved, so this is once. {error}"));
    Ok(Answer::Yes(unapproved.approve().into(), note))
}

/// The shell command that adds these rules.
pub fn allow_command(rules: &[String]) -> String {
    format!("tailcue allow {}", shlex::try_join(rules.iter().map(String::as_str)).unwrap_or_default())
}

async fn ask_by_request(question: &Question, context: &Context) -> Value {
    let Ok(params) = from_json(form(question)) else { return Value::Null };
    let request = ServerRequest::ElicitRequest(ElicitRequest::new(params));
    let asked = context.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
    let Ok(mut asked) = asked else { return Value::Null };
    tokio::select! {
        answer = &mut asked.rx => return json!(answer.ok().and_then(Result::ok)),
        () = context.ct.cancelled() => {}
        () = tokio::time::sleep(ANSWER_TIMEOUT) => {}
    }
    // This takes the question off the user's screen.
    let _ = asked.cancel(Some("The command is no longer to be started.".into())).await;
    Value::Null
}

fn form(question: &Question) -> Value {
    let message = format!(
        "Run this command and watch its output?\n\n    {}\n\nFolder: {}\n{}",
        visible(question.command()),
        visible(question.directory()),
        visible(question.reason()),
    );
    let choice = json!({
        "type": "string",
        "title": "Approve",
        "description": "\"always\" saves this exact command for this project.",
        "enum": if question.can_be_saved() { &[ONCE, ALWAYS][..] } else { &[ONCE] },
        "default": ONCE,
    });
    json!({"mode": "form", "message": message, "requestedSchema": {"type": "object", "properties": {"approve": choice}}})
}

impl Questions {
    async fn open(&self, question: &Question) -> Result<String, String> {
        let token = TaskId::random().map_err(|error| error.to_string())?.to_string().replace("mon_", "ask_");
        let mut open = self.0.lock().await;
        if open.len() == MAX_OPEN_QUESTIONS {
            open.pop_front();
        }
        let (command, directory) = (question.command().into(), question.directory().into());
        open.push_back(Asked { token: token.clone(), command, directory, at: Instant::now() });
        Ok(token)
    }

    async fn redeem(&self, token: Option<&str>, question: &Question) -> Result<(), String> {
        let mut open = self.0.lock().await;
        let asked = open.iter().position(|asked| Some(asked.token.as_str()) == token).and_then(|at| open.remove(at));
        match asked.filter(|asked| asked.at.elapsed() < ANSWER_TIMEOUT) {
            Some(asked) if asked.command == question.command() && asked.directory == question.directory() => Ok(()),
            Some(_) => Err("The user was asked about another command or folder, so nothing was started.".into()),
            None => Err("This answers no open question, so nothing was started. Call monitor anew.".into()),
        }
    }
}
