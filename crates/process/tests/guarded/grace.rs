//! A process that handles SIGTERM gets time to save, whoever sweeps.

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tailcue_process::Exit;

use crate::owner;
use crate::support::{Run, eventually, processes_in, signal, works};

trials![
    every_way_of_handling_sigterm_is_waited_for,
    a_save_outlasts_a_killed_guardian,
    a_save_outlasts_a_killed_owner,
    a_save_follows_the_commands_own_exit,
    the_grace_has_an_end,
    an_ignored_sigterm_earns_no_grace,
];

/// It outlasts the short grace, and writes more than a pipe or a terminal holds.
const SAVE: &str = "sleep 0.5 && seq 100000 && : >saved";

const IDLE: &str = "echo ready; while :; do sleep 0.05; done";

/// A program that saves on SIGTERM, below a shell that dies of it at once.
fn saver() -> String {
    format!("bash -c 'trap \"{SAVE}; exit\" TERM; {IDLE}'; :")
}

fn assert_saves(script: &str, tty: bool, end: impl FnOnce(&Run)) {
    let mut run = Run::with(script, |spec| spec.tty = tty);
    run.read_until("ready");
    end(&run);
    let outcome = run.finish();
    assert!(run.folder.path().join("saved").exists() && !outcome.killed, "{script}: {outcome:?}");
    assert!(run.text.contains("\n100000\n"), "{script}");
    assert_eq!(run.processes(), [0_u32; 0]);
}

fn every_way_of_handling_sigterm_is_waited_for() {
    let deaf_helper = format!("trap '' TERM; echo ready; until [ -e go ]; do sleep 0.05; done; {SAVE}");
    let mut scripts = vec![
        saver(),
        format!("trap 'trap \"\" TERM; {SAVE}; exit' TERM; {IDLE}"),
        format!("trap '({SAVE}) & exit' TERM; {IDLE}"),
        format!("trap ': >go; wait; exit' TERM; setsid bash -c \"{deaf_helper}\" & wait"),
        format!(
            "trap '{SAVE}; exit' TERM; (until grep -q '^State:.T' /proc/$$/status; do :; done; echo ready) & kill -STOP $$"
        ),
    ];
    if works("python3 -c ''") {
        scripts.push(format!(
            "python3 -c 'import os, signal as s; s.pthread_sigmask(s.SIG_BLOCK, [15]); print(\"ready\"); \
             s.sigwait([15]); os.system(\"{SAVE}\")'"
        ));
    }
    for script in scripts {
        assert_saves(&script, false, |run| run.stopper.stop());
    }
}

fn a_save_outlasts_a_killed_guardian() {
    for tty in [false, true] {
        assert_saves(&saver(), tty, |run| signal(run.child.root_id(), Signal::KILL));
    }
}

fn a_save_outlasts_a_killed_owner() {
    for role in ["relay", "relay-tty"] {
        let folder = tempfile::tempdir().unwrap();
        let mut owner = owner::command(role).arg(saver()).arg(folder.path()).spawn().unwrap();
        assert_eq!(owner::read_line(&mut owner), "ready\n");
        owner.kill().unwrap();
        owner.wait().unwrap();
        eventually("the command is gone", || processes_in(folder.path()).is_empty());
        assert!(folder.path().join("saved").exists(), "{role}");
    }
}

fn a_save_follows_the_commands_own_exit() {
    let script = format!("({}) & until [ -e quit ]; do sleep 0.01; done", saver());
    assert_saves(&script, false, |run| fs::write(run.folder.path().join("quit"), "").unwrap());
}

fn the_grace_has_an_end() {
    let grace = Duration::from_millis(600);
    let mut run = Run::with(&format!("trap : TERM; {IDLE}"), |spec| spec.stop_grace = grace);
    run.read_until("ready");
    let asked = Instant::now();
    let outcome = run.stop();
    assert_eq!((outcome.exit, outcome.killed), (Exit::Signal(libc::SIGKILL), true));
    assert!(asked.elapsed() >= grace);
    assert_eq!(run.processes(), [0_u32; 0]);
}

fn an_ignored_sigterm_earns_no_grace() {
    // With this grace, waiting for it would time the test out.
    for script in [format!("trap '' TERM; {IDLE}"), format!("trap exit TERM; (trap '' TERM; {IDLE}) & wait")] {
        let mut run = Run::with(&script, |spec| spec.stop_grace = Duration::MAX);
        run.read_until("ready");
        assert!(run.stop().killed);
        assert_eq!(run.processes(), [0_u32; 0]);
    }
}
