//! Asks the user about a command, by MCP elicitation.

use super::protocol::{Context, asks_by_result, from_json, needs_input};
use crate::hosts::dialog::{Dialog, Prompt, Size, TooLong};
use crate::hosts::{Adapter, Host};
use crate::visible::visible;
use rmcp::model::{CallToolRequestParams, ElicitRequest, ServerRequest};
use rmcp::service::PeerRequestOptions;
use serde_json::{Map, Value, json};
use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::time::{Duration, Instant};
use tailcue::TaskId;
use tailcue_tools::{Failure, NOT_APPROVED};
use tokio::sync::Mutex;

/// Silence for this long is a no.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(600);
/// No person reads a question and declines it sooner.
const READING_TIME: Duration = Duration::from_secs(1);
const MAX_OPEN_QUESTIONS: usize = 64;
const KEY: &str = "approval";
const ONCE: &str = "once";
const SESSION: &str = "session";
const ALWAYS: &str = "always";

/// Who approves a command that the rules do not settle.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Approval {
    /// tailcue asks the user through the client, and refuses if the client cannot ask
    Ask,
    /// The host's own prompt for the tool call is the approval
    Host,
}

pub struct Questions {
    pub approval: Approval,
    /// Those sent in a result, whose answers come with a retry of the call.
    /// The client gets only a token, good once and for that command in that folder.
    open: Mutex<VecDeque<Asked>>,
    /// The commands, each with its folder, that the user approved for this session, and whether they may repeat.
    approved: Mutex<HashMap<(String, PathBuf), bool>>,
}

struct Asked {
    token: String,
    about: Subject,
    at: Instant,
}

/// What a question was about. An answer holds only for the same.
#[derive(PartialEq, Eq)]
struct Subject {
    command: String,
    directory: PathBuf,
    /// It differs if the command is interactive.
    reason: String,
    repeats: bool,
}

pub enum Yes {
    /// For this start. A yes for the session is remembered here.
    Once,
    /// The command is to be saved.
    Always,
}

/// A no in any form is the `Err`, and so is a result that asks.
pub async fn obtain(
    questions: &Questions,
    prompt: &Prompt,
    host: Option<Host>,
    adapter: Option<&dyn Adapter>,
    call: &CallToolRequestParams,
    context: &Context,
) -> Result<Yes, Failure> {
    let key = (prompt.command.clone(), prompt.directory.clone());
    let is_covered = questions.approved.lock().await.get(&key).is_some_and(|may_repeat| *may_repeat || !prompt.repeats);
    if questions.approval == Approval::Host || (is_covered && !prompt.each_time) {
        return Ok(Yes::Once);
    }
    let has_forms =
        context.client_capabilities().and_then(|all| all.elicitation).is_some_and(|asks| asks.supports_form());
    if !has_forms || adapter.is_some_and(|adapter| adapter.is_unattended()) {
        return Err(unasked(prompt, "this client cannot ask"));
    }
    let form = form(prompt, host.and_then(|host| host.integration().dialog(Size::of_terminal()))).map_err(refused)?;
    let mut asked_at = Instant::now();
    let answer = if !asks_by_result(context) {
        ask_by_request(&form, context).await
    } else if let Some(answer) = call.input_responses.as_ref().and_then(|responses| responses.get(KEY)) {
        asked_at = questions.redeem(call.request_state.as_deref(), prompt).await?;
        answer.clone()
    } else {
        let state = questions.open(prompt).await?;
        let requests = json!({KEY: {"method": "elicitation/create", "params": form}});
        return Err(needs_input(requests, &state));
    };
    let cause = host.and_then(|host| host.integration().declines_unasked());
    if let Some(cause) = cause.filter(|_| answer["action"] == "decline" && asked_at.elapsed() < READING_TIME) {
        return Err(unasked(prompt, &format!("nobody was asked, because {cause}")));
    }
    let choice = &answer["content"]["approve"];
    let understood = choice.is_null() || [ONCE, SESSION, ALWAYS].iter().any(|known| choice == known);
    if answer["action"] != "accept" || !understood || was_edited(&form, &answer) || context.ct.is_cancelled() {
        return Err(Failure::Refused(NOT_APPROVED.into()));
    }
    if choice == SESSION {
        questions.approved.lock().await.insert(key, prompt.repeats);
    }
    Ok(if choice == ALWAYS && prompt.can_be_saved { Yes::Always } else { Yes::Once })
}

pub fn refused(error: impl std::error::Error) -> Failure {
    Failure::Refused(error.to_string())
}

/// The refusal of a command that nobody could be asked about.
fn unasked(prompt: &Prompt, cause: &str) -> Failure {
    let way_out = match &*prompt.rules {
        [] => "No rule can allow it as written: simplify it, or ask the user to run it.".into(),
        rules => format!("To allow it, the user can run this in a terminal: {}", allow_command(rules)),
    };
    let reason = &prompt.reason;
    Failure::Refused(format!(
        "This command needs the user's approval, and {cause}. {reason}\nNothing was started. {way_out}"
    ))
}

/// Whether the user changed a field that only shows the command, and so said yes to some other command.
fn was_edited(form: &Value, answer: &Value) -> bool {
    let mut given = answer["content"].as_object().into_iter().flatten().filter(|(name, _)| *name != "approve");
    given.any(|(name, value)| {
        let shown = form["requestedSchema"]["properties"][name]["default"].as_str();
        shown.is_some_and(|shown| value.as_str().map(str::trim) != Some(shown.trim()))
    })
}

/// The shell command that adds these rules.
pub fn allow_command(rules: &[String]) -> String {
    format!("tailcue allow {}", shlex::try_join(rules.iter().map(String::as_str)).unwrap_or_default())
}

async fn ask_by_request(form: &Value, context: &Context) -> Value {
    let Ok(params) = from_json(form.clone()) else { return Value::Null };
    let request = ServerRequest::ElicitRequest(ElicitRequest::new(params));
    let asked = context.peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await;
    let Ok(mut asked) = asked else { return Value::Null };
    let cancelled = context.ct.clone();
    // This is a task of its own because a cancelled call is dropped, and its question must still be withdrawn.
    let answer = tokio::spawn(async move {
        tokio::select! {
            answer = &mut asked.rx => return json!(answer.ok().and_then(Result::ok)),
            () = cancelled.cancelled() => {}
            () = tokio::time::sleep(ANSWER_TIMEOUT) => {}
        }
        // This takes the question off the user's screen.
        let _ = asked.cancel(Some("The command is no longer to be started.".into())).await;
        Value::Null
    });
    answer.await.unwrap_or_default()
}

fn form(prompt: &Prompt, dialog: Option<Dialog>) -> Result<Value, TooLong> {
    let (choices, help, title_with_help): (&[&str], _, _) = match (prompt.each_time, prompt.can_be_saved) {
        (true, _) => (&[ONCE], "This command is asked about each time.", "Approve"),
        (false, false) => (
            &[ONCE, SESSION],
            "\"session\" covers this exact command until the session ends.",
            "Approve (session: this exact command here)",
        ),
        (false, true) => (
            &[ONCE, SESSION, ALWAYS],
            "\"session\" and \"always\" cover only this exact command in this folder.",
            "Approve (session, always: this exact command here)",
        ),
    };
    let (mut fields, mut help, mut title) = (Map::new(), help.to_owned(), "Approve");
    let message = match dialog {
        None => prompt.text(None)?,
        Some(Dialog::Text(room)) => prompt.text(Some(room))?,
        Some(Dialog::Folded(room, lines)) => {
            let mut rows = [vec![prompt.heading().into()], prompt.rows(room)?].concat();
            // The reason takes the help's one line. A row for the help would give a short command a field to step
            // through, and a long title would narrow a long command's fields and cut it.
            if rows.len() <= lines {
                title = title_with_help;
            } else if rows.len() <= room.rows {
                rows.push(help);
            }
            help = visible(&prompt.reason);
            let (message, rest) = rows.split_at(lines.min(rows.len()));
            // The first field has the focus, and then shows only the end of its value, so that stays empty.
            let rest = if rest.is_empty() { Vec::new() } else { [&[String::new()], rest].concat() };
            for (at, pair) in rest.chunks(2).enumerate() {
                let second = pair.get(1).map_or("", String::as_str);
                let field = json!({"type": "string", "title": "…", "default": pair[0], "description": second});
                fields.insert(format!("_{at:03}"), field);
            }
            message.join("\n")
        }
    };
    let choice = json!({"type": "string", "title": title, "description": help, "enum": choices, "default": ONCE});
    fields.insert("approve".into(), choice);
    Ok(json!({"mode": "form", "message": message, "requestedSchema": {"type": "object", "properties": fields}}))
}

fn about(Prompt { command, directory, reason, repeats, .. }: &Prompt) -> Subject {
    Subject { command: command.clone(), directory: directory.clone(), reason: reason.clone(), repeats: *repeats }
}

impl Questions {
    pub fn new(approval: Approval) -> Self {
        Questions { approval, open: Mutex::default(), approved: Mutex::default() }
    }

    async fn open(&self, prompt: &Prompt) -> Result<String, Failure> {
        let token = TaskId::random()?.to_string().replace("mon_", "ask_");
        let mut open = self.open.lock().await;
        if open.len() == MAX_OPEN_QUESTIONS {
            open.pop_front();
        }
        open.push_back(Asked { token: token.clone(), about: about(prompt), at: Instant::now() });
        Ok(token)
    }

    /// Closes the question, and returns when it was asked.
    async fn redeem(&self, token: Option<&str>, prompt: &Prompt) -> Result<Instant, Failure> {
        let mut open = self.open.lock().await;
        let asked = open.iter().position(|asked| Some(asked.token.as_str()) == token).and_then(|at| open.remove(at));
        match asked.filter(|asked| asked.at.elapsed() < ANSWER_TIMEOUT) {
            Some(asked) if asked.about == about(prompt) => Ok(asked.at),
            Some(_) => Err(Failure::Refused(
                "The user was asked about another command or folder, so nothing was started.".into(),
            )),
            None => Err(Failure::Refused(
                "This answers no open question, so nothing was started. Call monitor anew.".into(),
            )),
        }
    }
}
