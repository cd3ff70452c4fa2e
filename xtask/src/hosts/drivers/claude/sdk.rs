//! Claude Code under its Agent SDK, driven by the example that the docs give.

use crate::hosts::rig::{PROJECT, Rig};
use crate::hosts::scenarios::{nothing_is_left, wakes};
use crate::project::wait_for;
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::{env, fs};

pub const PACKAGE: &str = "@anthropic-ai/claude-agent-sdk@0.3.358";
const EXAMPLE: &str = include_str!("../../../../../examples/agent-sdk.mjs");
const ASKS: &str = "Allow? [y/N]";

/// A command that may write is asked about once and whole, a refusal holds, and an idle agent is woken.
pub fn sdk(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    rig.write("chat.mjs", EXAMPLE)?;
    // The package's folder of programs is the first in PATH.
    let programs = env::split_paths(&env::var_os("PATH").unwrap_or_default()).next().context("no PATH")?;
    std::os::unix::fs::symlink(programs.with_file_name(""), Path::new(PROJECT).join("node_modules"))?;
    let mut chat = rig.command("node");
    let mut chat = chat.arg("chat.mjs").stdin(Stdio::piped()).stdout(fs::File::create("/tmp/chat.log")?).spawn()?;
    let mut keyboard = chat.stdin.take().context("no stdin")?;
    let printed = || fs::read_to_string("/tmp/chat.log").unwrap_or_default();

    rig.model.plan("watch the log", [rig.tail("a.log")?]);
    writeln!(keyboard, "watch the log")?;
    rig.hear("id: mon_", 60)?;
    wakes(rig, "a.log", "ERROR while-idle")?;
    rig.settle()?;
    ensure!(!printed().contains(ASKS), "a command that only reads was asked about");

    for (questions, name, answer) in [(1, "declined", "n"), (2, "approved", "y")] {
        let prompt = format!("this will be {name}");
        rig.model.plan(&prompt, [rig.monitor(&format!("echo first-line\ntouch {name}"))]);
        writeln!(keyboard, "{prompt}")?;
        wait_for("the question", 30, || (printed().matches(ASKS).count() == questions).then_some(()))?;
        ensure!(printed().matches("echo first-line").count() == questions, "the question lacks the first line");
        ensure!(printed().contains(&format!("touch {name}")), "the question lacks the last line");
        ensure!(!rig.exists(name), "it ran before the answer");
        writeln!(keyboard, "{answer}")?;
        rig.hear(if answer == "y" { "first-line\\n" } else { "The user said no." }, 30)?;
        rig.settle()?;
        ensure!(printed().matches(ASKS).count() == questions, "it asks twice");
    }
    ensure!(rig.exists("approved") && !rig.exists("declined"), "the answers were not followed");

    drop(keyboard);
    wait_for("the chat to end", 60, || chat.try_wait().ok().flatten())?;
    nothing_is_left(rig)
}
