//! Real servers keep their data, however their monitor ends.
#![cfg(target_os = "linux")]

use crate::support::{Client, World, assert_has, eventually, has, is_alive, signal, task_id};
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::Instant;

#[derive(Debug, Clone, Copy)]
enum Ending {
    Stop,
    Until,
    KilledServer,
    KilledGuardian,
}

const ENDINGS: [Ending; 4] = [Ending::Stop, Ending::Until, Ending::KilledServer, Ending::KilledGuardian];

/// What a server is made to log, for `until` to match.
const CUE: &str = "time-to-go";

/// A monitor whose shell has written its own id and its guardian's to `pids`.
struct Monitor {
    client: Client,
    id: String,
}

impl Monitor {
    fn start(world: &World, command: &str) -> Self {
        let mut client = world.server();
        let command = format!("printf '%s\\n' $$ $PPID >pids; {command}");
        let id = task_id(&client.call("monitor", json!({"command": command, "until": CUE})));
        Self { client, id }
    }

    /// Returns once the guardian and the process `server` are gone.
    fn end(mut self, world: &World, ending: Ending, server: u32, log_cue: impl FnOnce()) {
        let (guardian, start) = (world.pids()[1], Instant::now());
        match ending {
            Ending::Stop => assert_has(&self.client.stop(&self.id), &["cancelled"]),
            Ending::Until => {
                log_cue();
                self.client.hear(String::new(), "Matched until pattern");
            }
            Ending::KilledServer => assert!(signal("KILL", self.client.server.id())),
            Ending::KilledGuardian => assert!(signal("KILL", guardian)),
        }
        eventually("the server is gone", || !is_alive(guardian) && !is_alive(server));
        eprintln!("{ending:?} took {:?}", start.elapsed());
    }
}

/// What `script` prints, if it succeeds.
fn bash(world: &World, script: &str) -> Option<String> {
    let output = world.command("bash").args(["-c", script]).output().unwrap();
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

fn redis_keeps(keys: u32) {
    if !has("redis-server") {
        return;
    }
    let server = "redis-server --port 0 --unixsocket socket --pidfile pid --enable-debug-command yes";
    for ending in ENDINGS {
        let world = World::new();
        let ask = |request: &str| bash(&world, &format!("redis-cli -e -s socket {request}"));
        let monitor = Monitor::start(&world, server);
        eventually("Redis answers", || ask("ping").is_some());
        ask(&format!("debug populate {keys}")).unwrap();
        let pid = bash(&world, "cat pid").unwrap().parse().unwrap();
        monitor.end(&world, ending, pid, || drop(ask(&format!("debug log {CUE}"))));

        let _again = Monitor::start(&world, &format!("{server} --save ''"));
        eventually("Redis has loaded", || ask("dbsize").is_some());
        assert_eq!(ask("dbsize"), Some(keys.to_string()), "{ending:?}");
    }
}

#[test]
fn redis_keeps_its_keys() {
    redis_keeps(400_000);
}

#[test]
#[ignore = "slow"]
fn a_large_redis_keeps_its_keys() {
    redis_keeps(1_500_000);
}

/// An unlogged table is emptied by anything but a clean shutdown.
#[test]
fn postgresql_shuts_down_cleanly_with_a_client_connected() {
    let world = World::new();
    let Some(bin) = bash(&world, "set -o pipefail; ls -d /usr/lib/postgresql/*/bin/initdb | tail -1 | xargs dirname")
    else {
        return tailcue_testing::skip("PostgreSQL is not installed");
    };
    // PostgreSQL refuses to run as root.
    let is_root = bash(&world, "[ $UID = 0 ]").is_some();
    let user = if is_root { "setpriv --reuid=65534 --regid=65534 --clear-groups" } else { "" };
    bash(&world, &format!("chmod 711 .. && chmod 777 . && {user} {bin}/initdb -N -A trust -U test data")).unwrap();
    let server = format!("{user} {bin}/postgres -D data -h '' -k \"$PWD\"");
    let psql = format!("{bin}/psql -qAt -h \"$PWD\" -U test postgres");
    let ask = |sql: &str| bash(&world, &format!("{psql} -c '{sql}'"));
    let start = || {
        let monitor = Monitor::start(&world, &server);
        eventually("PostgreSQL answers", || ask("select 1").is_some());
        monitor
    };
    let mut monitor = start();
    ask("create unlogged table rows (n int)").unwrap();
    for (round, ending) in (1..).zip(ENDINGS) {
        ask("insert into rows select generate_series(1, 200000)").unwrap();
        let mut idle = world.command("bash");
        let mut idle = idle.args(["-c", &psql]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(idle.stdin.as_mut().unwrap(), "select 1;").unwrap();
        BufReader::new(idle.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        let pid = bash(&world, "head -1 data/postmaster.pid").unwrap().parse().unwrap();
        // The statement fails, and so is logged.
        monitor.end(&world, ending, pid, || drop(ask(CUE)));
        idle.wait().unwrap();
        monitor = start();
        assert_eq!(ask("select count(*) from rows"), Some((round * 200_000).to_string()), "{ending:?}");
    }
    monitor.client.stop(&monitor.id);
}

#[test]
fn a_process_that_ignores_sigterm_is_not_waited_for() {
    for ending in ENDINGS {
        let world = World::new();
        let command = format!("trap '' TERM; : >deaf; until [ -e go ]; do sleep 0.02; done; echo {CUE}; sleep 600");
        let monitor = Monitor::start(&world, &command);
        eventually("it is deaf", || world.project.join("deaf").exists());
        let start = Instant::now();
        monitor.end(&world, ending, world.pids()[0], || world.append("go", ""));
        assert!(start.elapsed().as_secs() < 5, "{ending:?} waited for the grace");
    }
}

#[test]
fn a_tmux_server_is_spared() {
    for ending in ENDINGS.into_iter().filter(|_| has("tmux")) {
        let world = World::new();
        let tmux = "tmux -f /dev/null -S socket";
        let command =
            format!("{tmux} new -d 'sleep 60'; : >up; until [ -e go ]; do sleep 0.02; done; echo {CUE}; sleep 600");
        let monitor = Monitor::start(&world, &command);
        eventually("tmux is up", || world.project.join("up").exists());
        monitor.end(&world, ending, world.pids()[0], || world.append("go", ""));
        assert!(bash(&world, &format!("{tmux} has-session && {tmux} kill-server")).is_some(), "{ending:?}");
    }
}

#[test]
fn a_run_under_nohup_outlives_sighup() {
    let world = World::new();
    let command = "echo $$ >pids; until [ -e go ]; do sleep 0.02; done; sleep 0.3; exit 7";
    let mut nohup = world.command("nohup");
    let mut run = nohup.args([env!("CARGO_BIN_EXE_tailcue"), "run", command]).stdout(Stdio::null()).spawn().unwrap();
    eventually("the command runs", || !world.pids().is_empty());
    assert!(signal("HUP", run.id()));
    world.append("go", "");
    assert_eq!(run.wait().unwrap().code(), Some(7));
}
