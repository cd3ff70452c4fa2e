//! A scripted model on loopback. It records every request and answers from a plan.

mod formats;
mod validity;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// What the model does when it is next asked.
#[derive(Clone, Debug)]
pub enum Move {
    Say(String),
    Call {
        tool: String,
        arguments: Value,
    },
    /// Thinks for this long first.
    Slowly(Duration, Box<Move>),
}

impl Move {
    pub fn call(tool: impl Into<String>, arguments: Value) -> Self {
        Move::Call { tool: tool.into(), arguments }
    }

    pub fn done() -> Self {
        Move::Say("done".into())
    }

    pub fn after(self, ms: u64) -> Self {
        Move::Slowly(Duration::from_millis(ms), self.into())
    }
}

/// A request by an agent. Those for titles and the like are answered and not kept.
#[derive(Clone)]
pub struct Request {
    pub at: Instant,
    /// The body as JSON text.
    pub text: String,
}

/// Moves for the conversation whose requests hold `marker` and not `unless`.
struct Plan {
    marker: String,
    unless: Option<String>,
    moves: VecDeque<Move>,
}

#[derive(Default)]
struct Script {
    plans: Vec<Plan>,
    requests: Vec<Request>,
    /// Why each invalid request was rejected.
    rejections: Vec<String>,
}

#[derive(Clone)]
pub struct Model {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl Model {
    /// Also appends each request to `requests.jsonl` in the working directory.
    pub fn start() -> Result<Self> {
        let server = tiny_http::Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?;
        let model = Model { url: format!("http://{}", server.server_addr()), script: Arc::default() };
        let serving = model.clone();
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let model = serving.clone();
                std::thread::spawn(move || model.answer(request));
            }
        });
        Ok(model)
    }

    /// Once the moves are used up, the model says "done".
    pub fn plan(&self, marker: &str, moves: impl IntoIterator<Item = Move>) {
        self.script().plans.push(Plan { marker: marker.into(), unless: None, moves: moves.into_iter().collect() });
    }

    /// For a subagent. Its parent's requests hold its `job` too, and may come first.
    pub fn plan_for_subagent(&self, job: &str, parent_prompt: &str, moves: impl IntoIterator<Item = Move>) {
        let unless = Some(parent_prompt.into());
        self.script().plans.push(Plan { marker: job.into(), unless, moves: moves.into_iter().collect() });
    }

    pub fn requests(&self) -> Vec<Request> {
        self.script().requests.clone()
    }

    /// How many planned moves have not been asked for.
    pub fn moves_left(&self) -> usize {
        self.script().plans.iter().map(|plan| plan.moves.len()).sum()
    }

    /// The first request that holds `text`.
    pub fn first_with(&self, text: &str) -> Option<Request> {
        self.script().requests.iter().find(|request| request.text.contains(text)).cloned()
    }

    pub fn last(&self) -> Result<Request> {
        self.script().requests.last().cloned().context("the model was never asked")
    }

    /// Fails if a real provider would have rejected any request.
    pub fn accepted_all(&self) -> Result<()> {
        let rejections = &self.script().rejections;
        ensure!(rejections.is_empty(), "the model rejected a request: {rejections:?}");
        Ok(())
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn answer(&self, mut request: tiny_http::Request) -> Result<()> {
        let text = std::io::read_to_string(request.as_reader())?;
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        if let Err(error) = validity::check(request.url(), &body) {
            let message = format!("{error:#}");
            let reply = json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}});
            self.script().rejections.push(message);
            record(&body)?;
            return Ok(request.respond(tiny_http::Response::from_string(reply.to_string()).with_status_code(400))?);
        }
        let mut next = Move::done();
        if formats::is_by_an_agent(request.url(), &body) {
            let mut script = self.script();
            record(&body)?;
            let mut plans = script.plans.iter_mut().filter(|plan| {
                text.contains(&plan.marker) && plan.unless.as_ref().is_none_or(|other| !text.contains(other))
            });
            next = plans.find_map(|plan| plan.moves.pop_front()).unwrap_or(next);
            script.requests.push(Request { at: Instant::now(), text });
        }
        while let Move::Slowly(delay, then) = next {
            std::thread::sleep(delay);
            next = *then;
        }
        let Some((kind, reply)) = formats::reply(request.url(), &body, &next) else {
            return Ok(request.respond(tiny_http::Response::empty(404))?);
        };
        let kind = tiny_http::Header::from_bytes("Content-Type", kind).map_err(|()| anyhow!("bad header"))?;
        Ok(request.respond(tiny_http::Response::from_string(reply).with_header(kind))?)
    }
}

fn record(body: &Value) -> std::io::Result<()> {
    writeln!(std::fs::File::options().create(true).append(true).open("requests.jsonl")?, "{body}")
}
