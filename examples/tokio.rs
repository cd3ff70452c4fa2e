//! The loop of an async agent: it runs a model's tool call, and then wakes the model for events.
//!
//!     cargo run --example tokio -- 'echo building; sleep 1; echo "error: no luck"; exit 1'

use serde_json::json;
use tailcue::tools::{self, Answer, BoxFuture, Caller, Tools};
use tailcue::{Layout, Question, Scope, Session, SessionPolicy, Woken};

struct Terminal;

impl Caller for Terminal {
    fn ask<'a>(&'a self, question: &'a Question) -> BoxFuture<'a, Answer> {
        Box::pin(async move {
            println!("{} Run {:?}? [y/N]", question.reason(), question.command());
            match tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await {
                Ok(Some(Ok(line))) if line.trim() == "y" => Answer::Yes,
                Ok(Some(Ok(_))) => Answer::No,
                _ => Answer::NotAsked,
            }
        })
    }

    fn arrival(&self) -> &str {
        "they wake you after you end your turn."
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // This comes before the runtime, so `#[tokio::main]` cannot be on `main` itself.
    tailcue::guardian_entry();
    agent()
}

#[tokio::main(flavor = "current_thread")]
async fn agent() -> Result<(), Box<dyn std::error::Error>> {
    let policy = SessionPolicy { allow: vec!["Monitor(cargo test *)".into()], ..Default::default() };
    let tools = Tools::new(Session::builder().host("example").policy(policy).build()?);
    println!("tools: {:?}", tools::definitions().map(|tool| tool.name).collect::<Vec<_>>());

    let command = std::env::args().nth(1).unwrap_or_else(|| "echo one; sleep 1; echo two".into());
    println!("{}", tools.call_async("monitor", json!({"command": command}), &Terminal).await?.confirm());

    let receiver = tools.session().receiver(Scope::All);
    while receiver.wait_async(None).await == Woken::Due {
        if let Some(lease) = receiver.lease(Layout::default()) {
            println!("\n{}", lease.text());
            // Had the request to the model failed, dropping the lease would bring the events again.
            lease.confirm();
        }
    }
    Ok(())
}
