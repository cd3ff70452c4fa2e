//! Things going wrong around a monitor. Each has a clear outcome, and no ending is lost.
//! A full disk and a lost state folder are in `logs`.

use crate::support::{Client, World, assert_has, eventually, is_alive, task_id, texts};
use serde_json::json;
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

const TAILCUE: &str = env!("CARGO_BIN_EXE_tailcue");

/// A server started by a bash script, in which `$0` is tailcue.
fn server_after(world: &World, prelude: &str) -> Client {
    let mut bash = world.command("bash");
    bash.args(["-c", &format!("{prelude}; exec \"$0\" mcp --approval host"), TAILCUE]);
    Client::start(bash, "2025-11-25", json!({}))
}

#[test]
fn a_read_only_state_folder_costs_only_the_log() {
    let world = World::new();
    fs::create_dir(&world.state).unwrap();
    if let Some(said) =
        world.with_own_mounts("mount -t tmpfs -o ro none \"$TAILCUE_STATE_DIR\"", "\"$0\" run 'echo hello'")
    {
        assert_has(&said, &["Read-only file system", "hello", "Exited with code 0"]);
    }
}

#[test]
fn with_no_pty_to_be_had_a_pipe_is_used_unless_a_pty_was_asked_for() {
    let script = "echo 'echo fell back' > fall.sh; \"$0\" run 'bash fall.sh'; \"$0\" run --tty true; echo status $?";
    if let Some(said) = World::new().with_own_mounts("mount --bind /dev/null /dev/ptmx", script) {
        assert_has(&said, &["fell back\n", "output may be late", "cannot open a pseudo-terminal", "status 125"]);
    }
}

#[test]
fn with_no_bash_the_refusal_says_so() {
    let hide = "for b in /bin/bash /usr/bin/bash; do mount --bind /dev/null $b; done; true";
    if let Some(said) = World::new().with_own_mounts(hide, "PATH=/nowhere \"$0\" run true; echo status $?") {
        assert_has(&said, &["bash was not found", "status 125"]);
    }
}

#[test]
fn running_out_of_descriptors_refuses_the_start_and_spares_the_rest() {
    let world = World::new();
    let mut client = server_after(&world, "ulimit -n 48");
    let mut ids = Vec::new();
    let refusal = loop {
        match client.try_call("monitor", json!({"command": "sleep 600"})) {
            Ok(reply) => ids.push(task_id(&reply)),
            Err(refusal) => break refusal,
        }
    };
    assert_has(&refusal, &["Too many open files"]);
    assert!(!ids.is_empty());
    assert_eq!(world.tasks().len(), ids.len());
    ids.iter().for_each(|id| assert_has(&client.stop(id), &["<status>cancelled"]));
    client.watch(json!({"command": "echo again"}), "Exited with code 0");
}

#[test]
fn a_deleted_working_directory_refuses_starts_and_lets_monitors_end() {
    let world = World::new();
    let mut client = world.server();
    client.watch(json!({"command": "rmdir \"$PWD\"; echo still here"}), "Exited with code 0");
    assert_has(&client.try_call("monitor", json!({"command": "true"})).unwrap_err(), &["does not exist"]);
    fs::create_dir(&world.project).unwrap();
    client.watch(json!({"command": "echo back"}), "Exited with code 0");
}

#[test]
#[cfg(target_os = "linux")]
fn a_server_whose_binary_is_replaced_goes_on() {
    let world = World::new();
    let mut bash = world.command("bash");
    bash.args(["-c", "cp \"$0\" ~/tailcue; exec ~/tailcue mcp --approval host", TAILCUE]);
    let mut client = Client::start(bash, "2025-11-25", json!({}));
    client.watch(json!({"command": "rm ~/tailcue; echo 'not a program' >~/tailcue"}), "Exited with code 0");
    client.watch(json!({"command": "echo after"}), "Exited with code 0");
}

#[test]
fn a_client_that_stops_reading_holds_up_neither_monitors_nor_the_exit() {
    let world = World::new();
    let mut server =
        world.tailcue(&["mcp", "--approval", "host"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut send = |id: u32, method: &str, params| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})).unwrap()
    };
    send(
        0,
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "deaf", "version": "1"}}),
    );
    for (id, command) in
        [(1, "echo $$ >pids; sleep 600"), (2, "until [ -e go ]; do sleep 0.02; done; seq 99999; exit 7")]
    {
        send(id, "tools/call", json!({"name": "monitor", "arguments": {"command": command}}));
    }
    eventually("both run", || world.tasks().len() == 2 && world.pids().len() == 1);
    (3..200).for_each(|id| send(id, "tools/list", json!({})));
    world.append("go", "");
    eventually("one has ended", || world.tasks()[1]["result"] == "Exit code 7");
    drop(input);
    server.wait().unwrap();
    assert!(!is_alive(world.pids()[0]));
    assert_has(&json!(world.tasks()).to_string(), &["Owner exited"]);
}

#[test]
fn malformed_and_oversized_messages_do_not_end_the_session() {
    let world = World::new();
    let mut client = world.server();
    let id = task_id(&client.monitor("sleep 600"));
    let huge =
        json!({"jsonrpc": "2.0", "id": "huge", "method": "tools/call", "params": {"name": "x".repeat(20 << 20)}})
            .to_string();
    for message in ["not json", "{\"jsonrpc\":", "[]", "{\"id\":\"x\",\"method\":5}", &"[".repeat(100_000), &huge] {
        client.send(message);
    }
    client.server.stdin.as_mut().unwrap().write_all(b"\xff\xfe\n").unwrap();
    assert_has(&client.request("tools/call", json!({"name": "nothing"})).to_string(), &["no tool named"]);
    assert_has(&client.stop(&id), &["<status>cancelled"]);
}

#[test]
fn a_cancelled_wait_loses_nothing_even_if_the_reply_was_on_its_way() {
    let world = World::new();
    let mut client = world.server();
    let cancel = |id| json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
    client.monitor("until [ -e go ]; do sleep 0.02; done; echo kept");
    let early = client.begin("tools/call", json!({"name": "task_wait"}));
    client.send(cancel(early));
    client.request("ping", json!({}));
    world.append("go", "");
    let late = client.begin("tools/call", json!({"name": "task_wait"}));
    assert_has(&client.finish(late).to_string(), &["kept"]);
    client.send(cancel(late));
    eventually("it is repeated", || client.call("task_list", json!({})).contains("Possible repeat"));
}

#[test]
fn of_fifty_starts_at_once_sixteen_run() {
    let world = World::new();
    let mut client = world.server();
    let start = json!({"name": "monitor", "arguments": {"command": "sleep 600"}});
    let calls: Vec<_> = (0..50).map(|_| client.begin("tools/call", start.clone())).collect();
    let refusals: Vec<_> =
        calls.into_iter().map(|call| client.finish(call)).filter(|reply| reply["isError"] == true).collect();
    assert_eq!((refusals.len(), world.tasks().len()), (34, 16));
    assert!(refusals.iter().all(|refusal| refusal.to_string().contains("16 monitors are already running")));
}

#[test]
fn a_stop_that_races_an_exit_gives_one_ending() {
    let world = World::new();
    let mut client = world.server();
    for round in 0..60 {
        let mut heard = client.monitor(&format!("for ((i = 0; i < {}; i++)); do :; done; exit 5", round * 20));
        heard += &client.stop(&task_id(&heard));
        heard += &client.call("task_wait", json!({}));
        assert_eq!(
            heard.matches("<result>Stopped<").count() + heard.matches("<result>Exit code 5<").count(),
            1,
            "{heard}"
        );
    }
}

/// Timers use the monotonic clock, so what a jump can reach is the ages of records and files.
#[test]
fn a_wall_clock_that_was_ahead_loses_no_log_and_breaks_no_listing() {
    let world = World::new();
    let dir = world.state.join("tasks").join(world.run(&["echo kept"]).1[0]["task_id"].as_str().unwrap());
    let mut record: serde_json::Value = serde_json::from_slice(&fs::read(dir.join("record.json")).unwrap()).unwrap();
    record["task"]["started_ms"] = (u64::MAX / 2).into();
    fs::write(dir.join("record.json"), record.to_string()).unwrap();
    assert!(
        Command::new("bash")
            .args(["-c", "touch -t 209901010000 \"$0\"/* \"$0\"/../pruned"])
            .arg(&dir)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(world.run(&["true"]).0, 0);
    assert_has(&world.stdout(&["tasks"]), &["completed   0s       1"]);
}

#[test]
fn a_wall_clock_that_jumps_moves_no_timer() {
    let library = ["/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu"]
        .map(|dir| format!("{dir}/faketime/libfaketimeMT.so.1"));
    let Some(library) = library.iter().find(|library| fs::exists(library).unwrap_or(false)) else {
        return tailcue_testing::skip("libfaketime is not installed");
    };
    let world = World::new();
    world.append("clock", "+0");
    let command =
        "for jump in +9d -30d; do echo $jump >clock; echo tick; read -t 0.2 <&0; printf '%(%s)T\\n' -1; done; true";
    let mut run = world.tailcue(&["run", "--keep-stdin", "--idle-timeout-ms", "20000", command]);
    run.env("LD_PRELOAD", library).env("FAKETIME_TIMESTAMP_FILE", world.project.join("clock"));
    let output = run.env("FAKETIME_NO_CACHE", "1").env("DONT_FAKE_MONOTONIC", "1").output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let times: Vec<i64> = said.lines().filter_map(|line| line.parse().ok()).collect();
    assert!(times[0] - times[1] > 38 * 86400, "the clock did not jump: {said}");
    assert_has(&said, &["Exited with code 0"]);
}

#[test]
fn binary_output_stays_text() {
    let world = World::new();
    let (code, objects) = world.run(&[&format!("head -c 3000000 '{TAILCUE}'")]);
    assert!(code == 0 && texts(&objects).len() > 5);
    let log = world.stdout(&["logs", "mon_"]);
    assert!(!(texts(&objects).concat() + &log).contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_that_keeps_forking_is_still_stopped() {
    let world = World::new();
    world.append("fork.sh", "trap '' TERM; echo up; for i in {1..400}; do setsid bash -c 'echo $$ >>pids; exec sleep 600' & sleep 0.001; done; wait");
    let mut client = world.server();
    let (id, _) = client.watch(json!({"command": "bash fork.sh"}), "up");
    eventually("it has forked", || world.pids().len() > 3);
    assert_has(&client.stop(&id), &["<status>cancelled"]);
    assert!(!world.pids().into_iter().any(is_alive));
}
