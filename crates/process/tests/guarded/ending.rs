//! Output, exits and stops as the owner sees them.

use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use tailcue_process::{Activity, Exit, Outcome, Sweep, signal_name};

use crate::owner;
use crate::support::{Run, TIMEOUT, eventually, gist, output_of, signal, status, suspend};

trials![
    an_exit_is_reported_once_after_the_guardian_is_reaped,
    a_signal_is_reported_as_a_signal,
    no_output_is_lost_at_exit,
    waiting_output_wins_over_a_zero_timeout,
    a_stop_after_the_exit_is_not_a_stop,
    a_stopped_command_may_say_goodbye,
    a_suspended_command_is_stopped,
    a_suspended_guardian_still_stops,
    a_stop_wakes_a_waiting_thread,
    a_flood_can_be_stopped,
    a_spared_flood_does_not_starve_the_ending,
    an_idle_owner_and_guardian_do_not_wake,
    termination_and_a_closed_stdout_are_noticed,
];

const TERMINATED: (Exit, u32, bool) = (Exit::Signal(libc::SIGTERM), 0, true);

fn an_exit_is_reported_once_after_the_guardian_is_reaped() {
    for code in [0, 3, 143] {
        let mut run = Run::start(&format!("exit {code}"));
        assert_eq!(gist(run.finish()), (Exit::Code(code), 0, false));
        assert!(!Path::new(&format!("/proc/{}", run.child.root_id())).exists());
        assert_eq!(run.child.next(&mut [0; 8], None), Activity::Quiet);
    }
}

fn a_signal_is_reported_as_a_signal() {
    for (script, name) in [("kill -9 $$", "SIGKILL"), ("kill 0", "SIGTERM"), ("exec sh -c 'kill -USR1 $$'", "SIGUSR1")]
    {
        let outcome = Run::start(script).finish();
        assert!(matches!(outcome.exit, Exit::Signal(n) if signal_name(n) == name), "{outcome:?}");
        assert!(!outcome.stopped);
    }
    assert_eq!([libc::SIGPWR, 40].map(signal_name), ["SIGPWR", "SIG40"]);
}

fn no_output_is_lost_at_exit() {
    let expected: String = (1..=100_000).map(|n| format!("{n}\n")).collect();
    for tty in [false, true] {
        assert!(output_of("seq 100000", tty) == expected);
        for _ in 0..50 {
            assert_eq!(output_of("printf last", tty), "last");
        }
    }
}

fn waiting_output_wins_over_a_zero_timeout() {
    for tty in [false, true] {
        let mut run = Run::with("printf ab; : >written; exec sleep 60", |spec| spec.tty = tty);
        eventually("the output is written", || run.folder.path().join("written").exists());
        let seen = [(); 3].map(|()| run.child.next(&mut [0; 1], Some(Duration::ZERO)));
        assert_eq!(seen, [Activity::Output(1), Activity::Output(1), Activity::Quiet]);
    }
}

fn a_stop_after_the_exit_is_not_a_stop() {
    let mut run = Run::start("echo done; exit 4");
    eventually("the guardian exits", || status(run.child.root_id(), "State").starts_with('Z'));
    assert_eq!(gist(run.stop()), (Exit::Code(4), 0, false));
    assert_eq!(run.text, "done\n");
}

fn a_stopped_command_may_say_goodbye() {
    let mut run = Run::start("trap 'echo bye; exit 7' TERM; echo ready; while :; do :; done");
    run.read_until("ready");
    run.stopper.stop();
    assert_eq!(gist(run.stop()), (Exit::Code(7), 0, true));
    assert_eq!(run.text, "ready\nbye\n");
}

fn a_suspended_command_is_stopped() {
    let mut run = Run::start("echo tick; kill -STOP $$");
    eventually("bash is suspended", || status(run.child.id(), "State").starts_with('T'));
    assert_eq!(gist(run.stop()), TERMINATED);
}

fn a_suspended_guardian_still_stops() {
    let mut run = Run::start("exec sleep 60");
    suspend(run.child.root_id());
    assert_eq!(gist(run.stop()), TERMINATED);
}

fn a_stop_wakes_a_waiting_thread() {
    let mut run = Run::start("exec sleep 60 >&- 2>&-");
    let stopper = run.stopper.clone();
    let waiter = std::thread::spawn(move || run.child.next(&mut [0; 8], None));
    stopper.stop();
    let Activity::Ended(outcome) = waiter.join().unwrap() else { panic!("it did not end") };
    assert_eq!(gist(outcome), TERMINATED);
}

/// Reads so little at a time that the output is never empty.
fn sip_to_the_end(run: &mut Run) -> Outcome {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        assert!(Instant::now() < deadline, "the ending was starved");
        if let Activity::Ended(outcome) = run.child.next(&mut [0; 16], None) {
            return outcome;
        }
    }
}

fn a_flood_can_be_stopped() {
    for tty in [false, true] {
        let mut run = Run::with("exec yes", |spec| spec.tty = tty);
        run.read_until("y\n");
        run.stopper.stop();
        assert_eq!(gist(sip_to_the_end(&mut run)), TERMINATED);
    }
}

fn a_spared_flood_does_not_starve_the_ending() {
    for tty in [false, true] {
        let mut run = Run::with("set -m; yes & sleep 0.1", |spec| {
            spec.tty = tty;
            spec.sweep = Sweep::Group;
        });
        assert_eq!(gist(sip_to_the_end(&mut run)), (Exit::Code(0), 0, false));
        let [flood] = run.processes()[..] else { panic!("the flood was not spared") };
        signal(flood, Signal::KILL);
    }
}

fn an_idle_owner_and_guardian_do_not_wake() {
    let mut owner = owner::relay("echo $PPID; sleep 60", "/".as_ref()).spawn().unwrap();
    let guardian = owner::read_line(&mut owner).trim().parse().unwrap();
    let activity = || [owner.id(), guardian].map(|id| (status(id, "State"), status(id, "voluntary_ctxt_switches")));
    eventually("both sleep through half a second", || {
        let before = activity();
        std::thread::sleep(Duration::from_millis(500));
        before.iter().all(|(state, _)| state.starts_with('S')) && before == activity()
    });
    owner.kill().unwrap();
    owner.wait().unwrap();
}

fn termination_and_a_closed_stdout_are_noticed() {
    let mut owner = owner::command("hang-up").spawn().unwrap();
    assert_eq!(owner::read_line(&mut owner), "ready\n");
    for sent in [Signal::INT, Signal::TERM, Signal::HUP] {
        signal(owner.id(), sent);
        assert_eq!(owner::read_line(&mut owner), format!("{}\n", sent.as_raw()));
    }
    drop(owner.stdout.take());
    assert!(owner.wait().unwrap().success());
}
