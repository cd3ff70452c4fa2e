//! What must hold in every host.

use super::drivers::{Driver, Scenario};
use super::rig::{HOME, Rig};
use super::{boundary, examples, offer, reminders};
use crate::model::Move;
use crate::project::{run, wait_for};
use crate::sandbox::processes;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

/// How soon an idle agent must be woken.
const WAKE_WITHIN: Duration = Duration::from_secs(1);

const COMMON: &[Scenario] = &[
    ("examples", examples::examples),
    ("setup", setup),
    ("shown", offer::shown),
    ("linked", linked),
    ("missing", missing),
    ("working", working),
    ("idle", idle),
    ("check", check),
    ("headless", headless),
    ("endless", endless),
    ("sessions", sessions),
    ("reminder", reminders::reminder),
    ("resume", reminders::resume),
    ("approval", approval),
    ("denied", boundary::denied),
    ("dialog", boundary::dialog),
    ("quit", |rig| leaving(rig, false)),
    ("kill", |rig| leaving(rig, true)),
];

/// A host's scenarios. One of its own takes the place of a common one of the same name.
pub fn of(driver: &dyn Driver) -> impl Iterator<Item = &'static Scenario> {
    let own = driver.facts().own_scenarios;
    COMMON.iter().filter(|common| own.iter().all(|own| own.0 != common.0)).chain(own)
}

/// Install is safe to repeat, and uninstall undoes it.
pub fn setup(rig: &Rig) -> Result<()> {
    let host = rig.host.name;
    let settings = || fs::read_to_string(rig.host.settings_file);
    // A host may reorder its own file, and leave an empty table where its commands removed our entry.
    let words = |text: &str| {
        text.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect::<std::collections::BTreeSet<_>>()
    };
    let before = settings()?;
    let install = ["install", host, "--replace-builtin", "--experimental"];
    ensure!(rig.tailcue(&[&install[..], &["--dry-run"]].concat())?.contains("would write") && settings()? == before);
    ensure!(rig.tailcue(&["doctor", host])?.contains("NO   tailcue is connected"), "a dry run installed something");
    rig.tailcue(&install)?;
    ensure!(words(&settings()?).is_superset(&words(&before)), "a setting was lost:\n{}", settings()?);
    ensure!(rig.tailcue(&install)?.contains("Nothing to change"), "a second install changed something");
    rig.driver.connect(rig)?;
    let report = rig.tailcue(&["doctor", host])?;
    ensure!(!report.contains("NO "), "{report}");
    rig.tailcue(&["uninstall", host])?;
    let (kept, left) = (words(&before), words(&settings()?));
    ensure!(left.is_superset(&kept), "a setting was lost:\n{}", settings()?);
    ensure!(
        !["tailcue", "monitor", "Monitor", "modelSteering"].iter().any(|ours| left.contains(*ours)),
        "left behind:\n{}",
        settings()?
    );
    rig.headless(120, "after uninstalling")?;
    ensure!(!rig.model.last()?.text.contains("task_wait"), "the tools are still offered");
    Ok(())
}

/// A settings file that is a link stays one and keeps its mode, also when the host's own commands write to it.
fn linked(rig: &Rig) -> Result<()> {
    let (host, link, real) = (rig.host.name, rig.host.settings_file, format!("{HOME}/dotfile"));
    fs::rename(link, &real)?;
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640))?;
    symlink(&real, link)?;
    for dangling in [false, true] {
        for verb in [&["install", host, "--experimental"][..], &["uninstall", host]] {
            rig.tailcue(verb)?;
            ensure!(Path::new(link).is_symlink(), "{verb:?} replaced the link (dangling: {dangling})");
            ensure!(
                dangling || fs::metadata(&real)?.permissions().mode() & 0o777 == 0o640,
                "{verb:?} changed the mode"
            );
        }
        if !dangling {
            fs::remove_file(&real)?;
        }
    }
    Ok(())
}

/// The host works on when the installed binary breaks, and still asks about a command that may write.
fn missing(rig: &Rig) -> Result<()> {
    let program = Path::new(HOME).join("tailcue");
    fs::copy(&rig.tailcue, &program)?;
    let rig = &rig.with_binary(program.clone());
    rig.driver.connect(rig)?;
    let replace = |script: &str| -> Result<()> {
        fs::remove_file(&program)?;
        fs::write(&program, format!("#!/bin/sh\n{script}\n"))?;
        Ok(fs::set_permissions(&program, fs::Permissions::from_mode(0o755))?)
    };
    // A refused prompt or tool call leaves the plan unfinished, and a refused stop adds requests.
    let worked = |prompt: &str| -> Result<()> {
        let requests = rig.model.requests();
        let count = requests.iter().filter(|request| request.text.contains(prompt)).count();
        ensure!(rig.model.moves_left() == 0 && count == 2, "{prompt}: {count} requests");
        ensure!(!rig.model.last()?.text.contains("broken-binary"), "{prompt}: the model was sent the error");
        Ok(())
    };

    // The server is running by now, and only the hooks fail.
    let terminal = rig.open("a", &[])?;
    let crashes = [("usage error", "exit 2"), ("panic", "exit 101"), ("signal", "kill -KILL $$")];
    for (step, (name, ending)) in (1..).zip(crashes) {
        replace(&format!("echo broken-binary >&2; {ending}"))?;
        let prompt = format!("work after a {name}");
        terminal.turn(&prompt, [rig.driver.chore(step), Move::done()])?;
        rig.settle()?;
        worked(&prompt)?;
    }
    terminal.turn("now write", [rig.monitor("touch unasked")])?;
    // With no hook, a host may fall back to its own prompt for an MCP tool.
    let asks = || [rig.host.asks, "Allow execution"].iter().any(|text| terminal.screen().contains(text));
    wait_for("a prompt", 90, || asks().then_some(()))?;
    ensure!(!rig.exists("unasked"), "it ran before the answer");
    terminal.press(rig.host.decline);
    rig.settle()?;

    let headless = |prompt: &str| {
        rig.model.plan(prompt, [rig.driver.chore(4), Move::done()]);
        rig.headless(120, prompt)?;
        worked(prompt)
    };
    fs::set_permissions(&program, fs::Permissions::from_mode(0o644))?;
    headless("work with no permission")?;
    fs::remove_file(&program)?;
    headless("work with no binary")
}

/// A failure written while the agent works is in its next request, once.
pub fn working(rig: &Rig) -> Result<()> {
    let chore = |step| rig.driver.chore(step);
    let terminal = rig.start(&[])?;
    terminal.turn(
        "watch the log",
        [rig.tail("a.log")?, chore(1).after(3500), chore(2).after(500), chore(3), Move::done()],
    )?;
    let asked =
        wait_for("the model to think", 60, || (rig.model.moves_left() == 3).then(|| rig.model.requests().len()))?;
    rig.append("a.log", "ERROR <b> while-working")?;
    rig.settle()?;
    ensure!(rig.model.requests()[asked].text.contains("while-working"), "it is not in the next request");
    let times = rig.model.last()?.text.matches("while-working").count();
    ensure!(times == 1, "it is in the conversation {times} times");
    Ok(())
}

/// The model edits with the host's own tool and checks, twice. An event from before an edit says so.
fn check(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    let driver = rig.driver;
    let tests =
        json!({"command": "test ! -e bad.flag || test -e fixed.flag", "on_change": ["*.flag"], "description": "tests"});
    let check = || driver.call("task_check", json!({}));
    let terminal = rig.open("a", rig.host.may_edit)?;
    let start = driver.call("monitor", tests);
    let breaks = driver.create("bad.flag").after(3000);
    let mends = driver.create("fixed.flag");
    terminal
        .turn("make it green", [start, check(), rig.tail("a.log")?, breaks, check(), mends, check(), Move::done()])?;
    wait_for("the model to think", 60, || (rig.model.moves_left() == 4).then_some(()))?;
    rig.append("a.log", "ERROR before-the-edit")?;
    wait_for("the last check", 60, || (rig.model.moves_left() == 0).then_some(()))?;
    rig.settle()?;
    let text = rig.model.last()?.text;
    let mut answers: Vec<_> =
        ["Passing (", "Failing (", "Unknown ("].iter().flat_map(|word| text.match_indices(word)).collect();
    answers.sort_unstable();
    let answers: Vec<&str> = answers.into_iter().map(|(_, word)| word).collect();
    ensure!(answers == ["Passing (", "Failing (", "Passing ("], "the checks said {answers:?}");
    ensure!(text.contains("before-the-edit"), "the event was lost");
    ensure!(text.contains("before your last edit"), "it does not say that it is older");
    Ok(())
}

/// A failure wakes an idle agent, also after its context is cleared.
pub fn idle(rig: &Rig) -> Result<()> {
    let terminal = rig.start_watching(&[])?;
    wakes(rig, "a.log", "ERROR first-while-idle")?;
    wakes(rig, "a.log", "FATAL second-while-idle")?;
    rig.settle()?;
    arrived_once(rig, &["first-while-idle", "second-while-idle"])?;
    terminal.enter(rig.host.clear)?;
    sleep(Duration::from_secs(3));
    wakes(rig, "a.log", "panic: after-clearing")?;
    was_cleared(rig, "watch the log")
}

/// The latest request lacks a `prompt` that came before the context was cleared.
pub fn was_cleared(rig: &Rig, prompt: &str) -> Result<()> {
    ensure!(rig.model.first_with(prompt).is_some(), "{prompt:?} was never sent");
    ensure!(!rig.model.last()?.text.contains(prompt), "the context was not cleared");
    Ok(())
}

/// Every push was confirmed, so none can come again, and each of `markers` is in the conversation once.
pub fn arrived_once(rig: &Rig, markers: &[&str]) -> Result<()> {
    let (trace, last) = (rig.trace(), rig.model.last()?.text);
    let (pushed, arrived) = (trace.matches("pushing").count(), trace.matches("outcome=Arrived").count());
    ensure!(pushed > 0 && arrived == pushed, "{arrived} of {pushed} pushes were confirmed");
    for marker in markers {
        let times = deliveries(&last, marker);
        ensure!(times == 1, "{marker} is in the conversation {times} times");
    }
    Ok(())
}

/// How often `marker` was delivered in a request. `task_list` quotes a monitor's last line, which is no delivery.
fn deliveries(request: &str, marker: &str) -> usize {
    let is_quoted = |before: &str| before.rsplit_once("s ago: ").is_some_and(|(_, start)| start.len() < 10);
    request.match_indices(marker).filter(|(at, _)| !is_quoted(&request[..*at])).count()
}

/// The requests in which `marker` was delivered.
pub fn hearers(rig: &Rig, marker: &str) -> impl Iterator<Item = String> {
    rig.model.requests().into_iter().map(|request| request.text).filter(|text| deliveries(text, marker) > 0)
}

/// Lets the agent go idle, appends `line`, and checks how soon the model is sent it.
pub fn wakes(rig: &Rig, log: &str, line: &str) -> Result<()> {
    rig.settle()?;
    let written = rig.append(log, line)?;
    let delay = rig.hear(line, 20)?.at - written;
    println!("       woken after {} ms", delay.as_millis());
    ensure!(delay <= WAKE_WITHIN * rig.jobs, "that is too slow");
    Ok(())
}

/// A run with no UI hears of the ending before it exits.
pub fn headless(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    let command = "for i in 1 2 3 4; do echo step $i; sleep 2; done; exit 3";
    rig.model.plan("", [rig.monitor(command)]);
    rig.headless(120, "watch it")?;
    rig.hear("Exit code 3", 0).map(drop)
}

/// A monitor that never ends does not hold such a run for ever, nor outlive it.
pub fn endless(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    rig.model.plan("", [rig.tail("a.log")?]);
    rig.headless(150, "watch it")?;
    rig.hear("id: mon_", 0)?;
    rig.hear("monitors are still running", 0).context("the run was not held")?;
    nothing_is_left(rig)
}

/// Two sessions in one folder each get only their own events.
pub fn sessions(rig: &Rig) -> Result<()> {
    rig.driver.connect(rig)?;
    let names = [("a", "watch for the first"), ("b", "watch for the second")];
    for (name, prompt) in names {
        rig.open(name, &[])?.turn(prompt, [rig.tail(name)?])?;
        rig.settle()?;
    }
    for (name, _) in names {
        rig.append(name, &format!("ERROR only-for-{name}"))?;
    }
    for (name, prompt) in names {
        let marker = format!("only-for-{name}");
        rig.hear(&marker, 20)?;
        rig.settle()?;
        let strays = rig
            .model
            .requests()
            .into_iter()
            .filter(|request| request.text.contains(&marker) && !request.text.contains(prompt));
        ensure!(strays.count() == 0, "{marker} reached the other session");
    }
    Ok(())
}

/// What only reads is never asked about; what may write is, exactly once.
pub fn approval(rig: &Rig) -> Result<()> {
    let call = |tool, arguments| rig.driver.call(tool, arguments);
    let terminal = rig.start(&[])?;
    let unknown = json!({"task_id": "mon_0000000000000000"});
    let reads = [
        rig.tail("a.log")?,
        call("task_list", json!({})),
        call("task_wait", json!({"timeout_ms": 100})),
        call("task_output", unknown),
    ];
    terminal.turn("only look", reads.into_iter().chain([Move::done()]))?;
    rig.settle().context("something that only reads was asked about")?;
    ensure!(rig.running_monitors()? == 1);

    for (name, keys) in [("declined", rig.host.decline), ("approved", rig.host.approve)] {
        let command = format!("touch {name}");
        terminal.turn(&format!("this will be {name}"), [rig.monitor(&command)])?;
        ensure!(terminal.shows(rig.host.asks)?.contains(&command), "the prompt does not show the command");
        ensure!(!rig.exists(name), "it ran before the answer");
        terminal.press(keys);
        sleep(Duration::from_secs(4));
        ensure!(!terminal.screen().contains(rig.host.asks), "it asks twice");
        ensure!(rig.exists(name) == (name == "approved"), "{command} was {name}");
    }
    Ok(())
}

/// Quitting or killing the host leaves no process.
pub fn leaving(rig: &Rig, by_force: bool) -> Result<()> {
    let terminal = rig.start_watching(&[])?;
    rig.settle()?;
    ensure!(rig.running_monitors()? == 1);
    if by_force {
        // All of these are the host's: the sandbox has its own process ids.
        let is_host = |words: &str| {
            words.contains(rig.host.name)
                && !["tailcue", "xtask", "HOST-EXITED"].iter().any(|other| is_program(words, other))
        };
        let pids: Vec<String> =
            processes().into_iter().filter(|(_, words)| is_host(words)).map(|(pid, _)| pid.to_string()).collect();
        run(Command::new("bash").args(["-c", "kill -KILL \"$@\"; true", "kill"]).args(pids))?;
    } else {
        terminal.enter(rig.host.quit)?;
    }
    terminal.shows("HOST-EXITED")?;
    nothing_is_left(rig)
}

pub fn is_program(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word.trim_end_matches(';').rsplit('/').next() == Some(name))
}

pub fn nothing_is_left(rig: &Rig) -> Result<()> {
    let ours = || {
        let is_ours = |words: &str| {
            ["tailcue", "cue-guardian", "tail"].iter().any(|name| is_program(words, name))
                && !is_program(words, "xtask")
        };
        processes().into_iter().filter(|(_, words)| is_ours(words)).collect::<Vec<_>>()
    };
    wait_for("our processes to end", rig.host.lingers.as_secs(), || ours().is_empty().then_some(()))
        .with_context(|| format!("{:?}", ours()))
}

/// A subagent takes none of its parent's events, by a hook or on a tool's result.
/// `delegate` starts it, and `finish` is its last move.
pub fn subagent(rig: &Rig, delegate: Move, finish: Move) -> Result<()> {
    rig.driver.connect(rig)?;
    let inner = [rig.driver.chore(1).after(3000), rig.driver.call("task_list", json!({})), rig.driver.chore(2), finish];
    let terminal = rig.open("a", &[])?;
    terminal.turn("watch and delegate", [rig.tail("a.log")?, delegate.after(500)])?;
    wait_for("the delegation", 60, || (rig.model.moves_left() == 0).then_some(()))?;
    rig.model.plan_for_subagent("a job", "watch and delegate", inner);
    wait_for("the subagent to think", 60, || (rig.model.moves_left() == 3).then_some(()))?;
    rig.append("a.log", "ERROR for-the-parent")?;
    let hearers = || hearers(rig, "for-the-parent");
    wait_for("the delivery", 60, || hearers().next())?;
    rig.settle()?;
    ensure!(hearers().all(|request| request.contains("watch and delegate")), "the subagent took it");
    Ok(())
}

/// A subagent named `reader`, whose `tools` in the file `definition` leave it no shell, is asked about a command that only reads.
pub fn shell_less(rig: &Rig, definition: &str, tools: &str, delegate: Move) -> Result<()> {
    rig.driver.connect(rig)?;
    rig.write(
        definition,
        format!("---\nname: reader\ndescription: reads\n{tools}\n---\nRead what you are told to.\n"),
    )?;
    let terminal = rig.open("a", &[])?;
    rig.model.plan_for_subagent("a job", "delegate it", [rig.monitor("echo unasked")]);
    terminal.turn("delegate it", [delegate])?;
    let is_settled = || terminal.screen().contains(rig.host.asks) || rig.tasks().is_ok_and(|tasks| !tasks.is_empty());
    wait_for("a question or a start", 60, || is_settled().then_some(()))?;
    ensure!(rig.tasks()?.is_empty(), "it ran unasked");
    let screen = terminal.screen();
    ensure!(screen.contains("`reader`") && !screen.contains("cannot find"), "the question gives another reason");
    rig.driver.approve(&terminal);
    wait_for("the approved command", 20, || rig.tasks().ok()?.pop()).map(drop)
}
