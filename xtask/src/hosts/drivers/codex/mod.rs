mod delivery;
mod sandbox;
mod threads;

use super::{Driver, Facts};
use crate::hosts::rig::{PROJECT, Rig, Terminal};
use crate::hosts::takeover;
use crate::model::Move;
use crate::project::wait_for;
use crate::sandbox::processes;
use anyhow::Result;
use serde_json::{Value, json};
use std::thread::sleep;
use std::time::Duration;

/// None of these is where tailcue would look by itself, so each must be forwarded to the server.
const CODEX_HOME: &str = "/tmp/home/codex";
const CONFIG_HOME: &str = "/tmp/home/config";
const STATE: &str = "/tmp/home/state";
/// Codex warns at each start if its home is in the temporary folder.
const TEMPORARY: &str = "/tmp/temporary";

pub struct Codex;

impl Driver for Codex {
    fn facts(&self) -> Facts {
        Facts {
            name: "codex",
            package: "@openai/codex@0.177.4",
            settings_file: "/tmp/home/codex/config.toml",
            headless: &["codex", "exec", "--skip-git-repo-check"],
            may_edit: &["--sandbox", "workspace-write"],
            asks: "Run this command and watch",
            resume: &["resume", "--last"],
            lingers: Duration::from_secs(75),
            own_scenarios: &[
                ("idle", threads::idle),
                ("quit", threads::quit),
                ("takeover", takeover::survives_clear),
                ("clear", threads::clear_without_daemon),
                ("eager", threads::clear_with_eager_server),
                ("neighbour", threads::neighbour),
                ("terminals", threads::terminals),
                ("unused", threads::unused_terminal),
                ("sandbox", sandbox::sandbox),
                ("network", sandbox::network),
                ("managed", sandbox::managed),
                ("never", sandbox::never),
                ("subagent", threads::subagent),
                ("pool", threads::pool),
                ("bare", delivery::bare),
                ("untrusted", delivery::untrusted),
                ("unconfined", sandbox::unconfined),
                ("queue", delivery::queue),
                ("mode", delivery::mode),
                ("plan", delivery::plan),
                ("inert", delivery::inert),
            ],
            ..Facts::USUAL
        }
    }

    fn environment(&self, _: &Rig) -> Vec<(&'static str, String)> {
        let folders = [("CODEX_HOME", CODEX_HOME), ("XDG_CONFIG_HOME", CONFIG_HOME), ("TAILCUE_STATE_DIR", STATE)];
        folders
            .into_iter()
            .chain([("TMPDIR", TEMPORARY), ("MOCK_KEY", "dummy")])
            .map(|(name, value)| (name, value.into()))
            .collect()
    }

    /// /tmp is taken out of the sandbox's writable folders, because the home folder is in it.
    fn configure(&self, rig: &Rig) -> Result<()> {
        std::fs::create_dir_all(TEMPORARY)?;
        let url = &rig.model.url;
        let settings = format!(
            r#"model = "gpt-6.2-sol"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "workspace-write"
sandbox_workspace_write.exclude_slash_tmp = true
analytics.enabled = false
feedback.enabled = false
features.daemon_updates = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects."{PROJECT}"]
trust_level = "trusted"
"#
        );
        rig.write(rig.host.settings_file, settings)
    }

    fn use_default_model(&self, rig: &Rig) -> Result<()> {
        let settings = std::fs::read_to_string(rig.host.settings_file)?;
        let kept: Vec<&str> = settings.lines().filter(|line| !line.starts_with("model = ")).collect();
        rig.write(rig.host.settings_file, kept.join("\n"))
    }

    fn connect(&self, rig: &Rig) -> Result<()> {
        rig.tailcue(&["install", "codex"])?;
        let terminal = rig.open("review", &["--no-daemon"])?;
        terminal.shows("Trust all")?;
        terminal.press(&["2", "Enter"]);
        wait_for("the hooks to be trusted", 30, || rig.tailcue(&["doctor", "codex"]).ok())?;
        terminal.shows("Ask Codex")?;
        terminal.enter("/quit")?;
        terminal.shows("HOST-EXITED").map(drop)
    }

    fn deny_reading(&self, rig: &Rig, folder: &str) -> Result<()> {
        let settings = std::fs::read_to_string(rig.host.settings_file)?;
        let kept: Vec<&str> = settings.lines().filter(|line| !line.starts_with("sandbox_")).collect();
        let profile = format!("[permissions.own.filesystem]\n':root' = 'read'\n'{PROJECT}/{folder}' = 'deny'");
        rig.write(rig.host.settings_file, format!("default_permissions = 'own'\n{}\n{profile}\n", kept.join("\n")))
    }

    fn await_ready(&self, terminal: &Terminal<'_>) -> Result<()> {
        let is_drawn = || ["Ask Codex", "Trust all"].iter().any(|text| terminal.screen().contains(text));
        wait_for("the UI", 90, || is_drawn().then_some(()))?;
        // The prompt is drawn before the MCP servers have started, or answered.
        let has_server = || processes().iter().any(|(_, words)| words.contains("tailcue mcp"));
        wait_for("the server", 60, || (has_server() || terminal.screen().contains("Trust all")).then_some(()))?;
        sleep(Duration::from_secs(3));
        Ok(())
    }

    fn call(&self, tool: &str, arguments: Value) -> Move {
        code(&format!("mcp__tailcue__{tool}"), &arguments)
    }

    fn chore(&self, step: u32) -> Move {
        code("exec_command", &json!({"cmd": format!("echo chore {step}")}))
    }

    fn create(&self, name: &str) -> Move {
        code("apply_patch", &json!(format!("*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch")))
    }
}

/// This model reaches every tool through a script.
fn code(tool: &str, arguments: &Value) -> Move {
    Move::call("exec", format!("text(await tools.{tool}({arguments}))").into())
}

fn delegate() -> Move {
    Move::call("collaboration.spawn_agent", json!({"task_name": "helper", "message": "a job", "fork_turns": "none"}))
}

fn add_settings(rig: &Rig, text: &str) -> Result<()> {
    rig.append(rig.host.settings_file, text).map(drop)
}
