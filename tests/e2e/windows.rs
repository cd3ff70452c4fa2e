//! Each command here means the same to Git Bash and to `cmd`.

use crate::support::{World, assert_has, eventually, task_id, texts};
use serde_json::json;
use std::fs::File;
use std::process::{Command, Stdio};

#[test]
fn run_streams_a_command_and_reports_its_exit_code() {
    let world = World::new();
    let (code, objects) = world.run(&["echo one&& echo two>&2&& exit 3"]);
    assert_eq!((code, texts(&objects), &objects[3]["result"]), (3, vec!["one", "two"], &json!("Exit code 3")));
    assert_eq!(world.stdout(&["logs", "mon_"]), "1: one\n2: two\n");
}

#[test]
fn mcp_streams_a_command_in_a_folder_of_the_workspace() {
    let world = World::new();
    world.append("sub folder/a", "");
    let mut client = world.server();
    let directory = world.project.join("SUB FOLDER").to_str().unwrap().replace('\\', "/");
    let (_, heard) =
        client.watch(json!({"command": "echo hello&& echo x>made&& exit 4", "directory": directory}), "Exit code 4");
    assert_has(&heard, &["<result>hello</result>"]);
    assert!(world.project.join("sub folder/made").exists());
    for outside in [world.project.join(r"..\home"), r"\windows".into()] {
        assert!(client.try_call("monitor", json!({"command": "echo", "directory": outside})).is_err());
    }
}

#[test]
fn under_cmd_nothing_is_allowed_automatically() {
    let expected = if tailcue_process::shell() == tailcue_process::Shell::Cmd { "ask" } else { "allow" };
    assert_eq!(World::new().verdict("echo hello"), expected);
}

/// The test runs again as the command, and once more as that command's detached child.
/// Each of the two holds a lock for as long as it lives.
#[test]
fn no_grandchild_outlives_its_monitor() {
    let this = std::env::current_exe().unwrap();
    let again = ["--exact", "windows::no_grandchild_outlives_its_monitor"];
    if let Ok(role) = std::env::var("TREE_ROLE") {
        let lock = File::create(&role).unwrap();
        lock.lock().unwrap();
        if role == "child" {
            drop(Command::new(this).args(again).env("TREE_ROLE", "grandchild").stdout(Stdio::null()).spawn());
        }
        while role == "grandchild" || !std::path::Path::new("quit").exists() {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        return;
    }
    for how in ["task_stop", "tailcue stop", "exit", "kill"] {
        let world = World::new();
        let lives = |role: &str| File::open(world.project.join(role)).is_ok_and(|lock| lock.try_lock().is_err());
        let mut server = world.tailcue(&["mcp", "--approval", "host"]);
        server.env("TREE_ROLE", "child");
        let mut client = crate::support::Client::start(server, "2025-11-25", json!({}));
        let id = task_id(&client.monitor(&format!("\"{}\" {}", this.display(), again.join(" "))));
        eventually("both run", || lives("child") && lives("grandchild"));
        assert_eq!(world.tasks()[0]["status"], "running");
        match how {
            "task_stop" => assert_has(&client.stop(&id), &["cancelled"]),
            "tailcue stop" => assert_has(&world.stdout(&["stop", &id]), &["cancelled"]),
            "exit" => world.append("quit", ""),
            _ => client.server.kill().unwrap(),
        }
        eventually("both are gone", || !lives("child") && !lives("grandchild"));
        eventually("it is listed as ended", || world.tasks()[0]["status"] != "running");
    }
}
