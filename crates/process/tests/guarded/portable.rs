//! Sweeps that every Unix can make, seen without `/proc`.

use std::time::{Duration, Instant};

use rustix::process::{Pid, test_kill_process};
use tailcue_process::{Activity, Spec, spawn};

const TIMEOUT: Duration = Duration::from_secs(20);

trials![an_ending_takes_the_group_and_other_jobs_with_it];

fn an_ending_takes_the_group_and_other_jobs_with_it() {
    for (script, stops) in [
        ("sleep 600 & echo $!", false),
        ("set -m; sleep 600 & echo $!", false),
        ("set -m; (trap '' TERM; sleep 600 & echo $!); sleep 600", true),
    ] {
        let (mut child, stopper) = spawn(&Spec::new(script, "/")).unwrap();
        let (mut buf, mut text) = ([0; 256], String::new());
        loop {
            match child.next(&mut buf, Some(TIMEOUT)) {
                Activity::Output(count) => text.push_str(&String::from_utf8_lossy(&buf[..count])),
                Activity::Quiet => panic!("`{script}` is stuck"),
                Activity::Ended(_) => break,
            }
            if stops && text.contains('\n') {
                stopper.stop();
            }
        }
        let sleeper = Pid::from_raw(text.lines().next().unwrap().parse().unwrap()).unwrap();
        // Without a subreaper it is the system that reaps an orphan, a moment later.
        let deadline = Instant::now() + TIMEOUT;
        while test_kill_process(sleeper).is_ok() {
            assert!(Instant::now() < deadline, "`{script}` left a process");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
