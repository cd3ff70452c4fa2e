//! The four published examples, with real programs, side by side in one session.

use super::rig::{PROJECT, Rig, Terminal};
use crate::model::Move;
use crate::project::wait_for;
use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The npm packages that the examples run.
pub const PACKAGES: [&str; 2] = ["typescript@5.9.3", "vite@8.4.6"];

/// The sandbox has its own loopback, so no other program has this port.
const DEV_PORT: u16 = 5173;

pub fn examples(rig: &Rig) -> Result<()> {
    let terminal = rig.start(&[])?;
    log(rig, &terminal).context("the log")?;
    build_watcher(rig, &terminal).context("the build watcher")?;
    health_loop(rig, &terminal).context("the health loop")?;
    dev_server(rig, &terminal).context("the dev server")?;
    ensure!(rig.running_monitors()? == 4, "one has ended:\n{}", rig.tailcue(&["tasks"])?);
    Ok(())
}

fn log(rig: &Rig, terminal: &Terminal<'_>) -> Result<()> {
    rig.write("logs/app.log", "started\n")?;
    let call = rig.monitor("tail -f logs/app.log");
    terminal.turn("watch the log", [call])?;
    reports(rig, terminal, "started", "connection refused", || {
        rig.append("logs/app.log", "ERROR connection refused").map(drop)
    })
}

fn build_watcher(rig: &Rig, terminal: &Terminal<'_>) -> Result<()> {
    rig.write("package.json", json!({"scripts": {"build": "tsc --noEmit --lib es5 a.ts"}}))?;
    rig.write("a.ts", "const a: number = 1;\n")?;
    start_approved(rig, terminal, "watch the build", json!({"command": "npm run build -- --watch"}))?;
    reports(rig, terminal, "Found 0 errors", "TS2322", || rig.write("a.ts", "const a: number = 'one';\n"))
}

fn health_loop(rig: &Rig, terminal: &Terminal<'_>) -> Result<()> {
    let server = tiny_http::Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?;
    let command = format!("while true; do curl -s http://{}/health; sleep 5; done", server.server_addr());
    let is_degraded = Arc::new(AtomicBool::new(false));
    let state = is_degraded.clone();
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let status = if state.load(Ordering::Relaxed) { "degraded" } else { "healthy" };
            let _ = request.respond(tiny_http::Response::from_string(json!({"status": status}).to_string()));
        }
    });
    start_approved(rig, terminal, "watch the service", json!({"command": command}))?;
    reports(rig, terminal, "healthy", "degraded", || {
        is_degraded.store(true, Ordering::Relaxed);
        Ok(())
    })
}

fn dev_server(rig: &Rig, terminal: &Terminal<'_>) -> Result<()> {
    let dev = format!("vite --host 127.0.0.1 --port {DEV_PORT}");
    rig.write("web/package.json", json!({"type": "module", "scripts": {"dev": dev}}))?;
    rig.write("web/index.html", "<p>hello</p>")?;
    rig.write("web/main.js", "import './not-there.js';\n")?;
    let arguments = json!({"command": "npm run dev", "directory": format!("{PROJECT}/web")});
    start_approved(rig, terminal, "run the site", arguments)?;
    // The user's browser must be able to reach it, from outside any sandbox of the host's.
    let browse = || rig.run(30, &["curl", "-sS", &format!("http://127.0.0.1:{DEV_PORT}/main.js")]).map(drop);
    reports(rig, terminal, "ready in", "Failed to resolve import", browse)
}

fn start_approved(rig: &Rig, terminal: &Terminal<'_>, prompt: &str, arguments: Value) -> Result<()> {
    let running = rig.running_monitors()?;
    terminal.turn(prompt, [rig.driver.call("monitor", arguments)])?;
    terminal.shows(rig.host.asks)?;
    ensure!(rig.running_monitors()? == running, "it ran before the answer");
    rig.driver.approve(terminal);
    Ok(())
}

/// Once a monitor has printed `ready` and the agent is idle, `cause` must bring `news` to the model.
fn reports(rig: &Rig, terminal: &Terminal<'_>, ready: &str, news: &str, cause: impl Fn() -> Result<()>) -> Result<()> {
    wait_for(&format!("a monitor to print {ready:?}"), 90, || logs(rig).ok().filter(|logs| logs.contains(ready)))
        .with_context(|| logs(rig).unwrap_or_default())?;
    rig.settle()?;
    // Gemini CLI can be woken only once for each call of ours, and the first output may have used that up.
    terminal.turn(&format!("go on from {ready}"), [rig.driver.call("task_list", json!({})), Move::done()])?;
    rig.settle()?;
    ensure!(rig.model.first_with(news).is_none(), "{news:?} came before its cause");
    cause()?;
    rig.hear(news, 60)?;
    rig.settle()
}

/// All that the monitors have printed.
fn logs(rig: &Rig) -> Result<String> {
    let tasks = rig.tasks()?;
    tasks.iter().map(|task| rig.tailcue(&["logs", task["task_id"].as_str().context("a task has no id")?])).collect()
}
