//! Nothing outlives its command, whoever dies first.

use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process_group};
use tailcue_process::{Exit, Sweep};

use crate::owner;
use crate::support::{Run, eventually, gist, pid, processes_in, signal, status, suspend, works};

trials![
    a_stop_leaves_nothing,
    an_exit_leaves_nothing,
    a_drop_leaves_nothing,
    a_terminated_guardian_leaves_nothing,
    a_killed_owner_leaves_nothing,
    a_killed_owner_group_leaves_nothing,
    a_killed_owner_wakes_its_suspended_guardian,
    a_killed_guardian_leaves_nothing_to_an_adopting_owner,
    a_killed_guardian_leaves_nothing_in_or_below_its_session,
    sigkill_follows_an_ignored_sigterm,
    a_command_that_keeps_forking_is_beaten,
    a_process_that_keeps_changing_its_id_is_caught,
    late_output_is_kept,
    what_was_swept_is_named,
    a_multiplexer_is_spared_with_all_that_runs_in_it,
    a_group_sweep_spares_what_left_the_group,
];

/// Starts a pipeline, a new session, a double fork, `timeout`, a job and a child that is deaf to
/// SIGTERM, and says `ready` when all are in place. That is 8 processes, 5 of them outside the group.
pub const TREE: &str = r#"
    sleep 60 | cat &
    setsid sh -c ': >session; exec sleep 60' &
    (setsid sh -c 'trap "" TERM; : >daemon; exec sleep 60' &)
    timeout 99 sh -c ': >timed; exec sleep 60' &
    set -m; sleep 60 & set +m
    (trap '' TERM; : >deaf; exec sleep 60) &
    until [ -e session -a -e daemon -a -e timed -a -e deaf ]; do sleep 0.01; done
    echo ready;"#;

/// Leaves one process in a session of its own.
pub const DAEMON: &str = "setsid sh -c ': >up; exec sleep 60' & until [ -e up ]; do sleep 0.01; done";

fn running_tree(tty: bool) -> Run {
    let mut run = Run::with(&format!("{TREE} wait"), |spec| spec.tty = tty);
    run.read_until("ready");
    assert_eq!(run.processes().len(), 9);
    run
}

fn a_stop_leaves_nothing() {
    for tty in [false, true] {
        let mut run = running_tree(tty);
        assert_eq!(gist(run.stop()), (Exit::Signal(libc::SIGTERM), 5, true));
        assert_eq!(run.processes(), [0_u32; 0]);
    }
}

fn an_exit_leaves_nothing() {
    let mut run = Run::start(&format!("{TREE} exit 2"));
    assert_eq!(gist(run.finish()), (Exit::Code(2), 8, false));
    assert_eq!(run.processes(), [0_u32; 0]);
}

fn a_drop_leaves_nothing() {
    let Run { child, folder, .. } = running_tree(false);
    drop(child);
    assert_eq!(processes_in(folder.path()), [0_u32; 0]);
}

fn a_terminated_guardian_leaves_nothing() {
    for sent in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut run = running_tree(false);
        signal(run.child.root_id(), sent);
        assert!(run.finish().stopped);
        assert_eq!(run.processes(), [0_u32; 0]);
    }
}

/// Calls `kill` with the ids of an owner and its guardian.
fn nothing_outlives(kill: impl FnOnce(u32, u32)) {
    let folder = tempfile::tempdir().unwrap();
    let script = format!("{{ {TREE} }} >/dev/null; echo $PPID; wait");
    let mut owner = owner::relay(&script, folder.path()).spawn().unwrap();
    let guardian = owner::read_line(&mut owner).trim().parse().unwrap();
    assert_eq!(processes_in(folder.path()).len(), 9);
    kill(owner.id(), guardian);
    owner.wait().unwrap();
    eventually("the tree is gone", || processes_in(folder.path()).is_empty());
    eventually("the guardian is gone", || std::fs::read_link(format!("/proc/{guardian}/cwd")).is_err());
}

fn a_killed_owner_leaves_nothing() {
    nothing_outlives(|owner, _| signal(owner, Signal::KILL));
}

fn a_killed_owner_group_leaves_nothing() {
    nothing_outlives(|owner, _| kill_process_group(pid(owner), Signal::KILL).unwrap());
}

fn a_killed_owner_wakes_its_suspended_guardian() {
    nothing_outlives(|owner, guardian| {
        suspend(guardian);
        signal(owner, Signal::KILL);
    });
}

fn a_killed_guardian_leaves_nothing_to_an_adopting_owner() {
    assert!(owner::command("backstop").status().unwrap().success());
}

fn a_killed_guardian_leaves_nothing_in_or_below_its_session() {
    let mut run = Run::start(&format!("{DAEMON}; set -m; (sleep 60 &); echo ready; wait"));
    run.read_until("ready");
    signal(run.child.root_id(), Signal::KILL);
    assert_eq!(gist(run.finish()), (Exit::Lost, 3, false));
    assert_eq!(run.processes(), [0_u32; 0]);
}

fn sigkill_follows_an_ignored_sigterm() {
    for sweep in [Sweep::Tree, Sweep::Group] {
        let mut run = Run::with("trap '' TERM; echo ready; sleep 60", |spec| spec.sweep = sweep);
        run.read_until("ready");
        let asked = Instant::now();
        assert_eq!(run.stop().exit, Exit::Signal(libc::SIGKILL));
        assert!(asked.elapsed() >= Duration::from_millis(200));
        assert_eq!(run.processes(), [0_u32; 0]);
    }
}

fn a_command_that_keeps_forking_is_beaten() {
    let mut run = Run::start("trap '' TERM; for n in {1..1500}; do setsid sleep 30 & echo $n; done; wait");
    run.read_until("20\n");
    assert!(run.stop().stopped);
    assert_eq!(run.processes(), [0_u32; 0]);
}

fn a_process_that_keeps_changing_its_id_is_caught() {
    // Each generation starts the next in a new session and exits. It ends with its folder.
    let mut run = Run::start(
        r#"trap '' TERM; : >go; export HOP='[ -e go ] && { echo >>hops; setsid sh -c "$HOP" & }'; sh -c "$HOP""#,
    );
    assert_eq!(run.finish().exit, Exit::Code(0));
    let hops = || run.folder.path().join("hops").metadata().unwrap().len();
    let at_the_end = hops();
    std::thread::sleep(Duration::from_millis(100));
    assert!(at_the_end > 1);
    assert_eq!(hops(), at_the_end);
}

fn what_was_swept_is_named() {
    for (script, daemonized) in [(DAEMON, true), ("sleep 60 & sleep 60 &", false)] {
        let outcome = Run::start(script).finish();
        assert_eq!(
            (outcome.swept_names, outcome.daemonized, outcome.killed),
            (vec!["sleep".into()], daemonized, false)
        );
    }
}

fn a_multiplexer_is_spared_with_all_that_runs_in_it() {
    type End = fn(&Run);
    let endings: [(&str, End); 2] = [("exit", |_| {}), ("wait", |run| run.stopper.stop())];
    let window = "sh -c '(setsid sleep 60 & echo $! >job); echo $$ >window; exec sleep 60'";
    for (name, start) in [("tmux", "tmux -f /dev/null -S socket new -d"), ("screen", "SCREENDIR=$PWD/s screen -dm")] {
        for (last, end) in endings.into_iter().filter(|_| works(&format!("command -v {name}"))) {
            let deaf = "(trap '' TERM; : >deaf; exec sleep 60) & echo $! >other";
            let wait = "until [ -s window -a -e deaf ]; do sleep 0.01; done";
            let mut run = Run::start(&format!("{start} {window}; {deaf}; {wait}; echo ready; {last}"));
            run.read_until("ready");
            end(&run);
            let outcome = run.finish();
            let left = run.processes();
            let id = |file| std::fs::read_to_string(run.folder.path().join(file)).unwrap().trim().parse().unwrap();
            let alive = ["window", "job", "other"].map(|file| left.contains(&id(file)));
            for process in left {
                let _ = rustix::process::kill_process(pid(process), Signal::KILL);
            }
            assert_eq!(alive, [true, true, false], "{name}, {last}");
            assert_eq!((outcome.spared, outcome.daemonized), (vec![name.into()], false));
        }
    }
}

fn late_output_is_kept() {
    let mut run = Run::start("(while kill -0 $$ 2>/dev/null; do :; done; echo late) &");
    assert_eq!(gist(run.finish()), (Exit::Code(0), 0, false));
    assert_eq!(run.text, "late\n");
}

fn a_group_sweep_spares_what_left_the_group() {
    type End = fn(&Run);
    let endings: [(&str, End, u32); 3] = [
        ("exit", |_| {}, 1),
        ("wait", |run| run.stopper.stop(), 0),
        ("wait", |run| signal(run.child.root_id(), Signal::KILL), 2),
    ];
    for (last, end, swept) in endings {
        let script = format!("{DAEMON}; sleep 60 & echo ready; {last}");
        let mut run = Run::with(&script, |spec| spec.sweep = Sweep::Group);
        run.read_until("ready");
        end(&run);
        assert_eq!(run.finish().swept, swept);
        let [daemon] = run.processes()[..] else { panic!("left {:?}", run.processes()) };
        assert_eq!(status(daemon, "NSsid"), daemon.to_string());
        signal(daemon, Signal::KILL);
    }
}
