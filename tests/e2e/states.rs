//! States from real processes: ports, parts, crashes and prompts.

use crate::support::{World, assert_has, eventually, free_port, has, task_id};
use serde_json::json;

/// Listens while the file `up` exists, and says `word` at each change.
fn server_script(port: u16, word: &str) -> String {
    format!(
        "import os, socket, time\n\
         def wait(up):\n    while os.path.exists('up') != up: time.sleep(0.02)\n\
         while True:\n    wait(True); s = socket.create_server(('127.0.0.1', {port})); print('{word}')\n    \
         wait(False); s.close(); print('{word}')\n"
    )
}

#[test]
fn a_port_shows_that_a_server_is_up_and_that_it_has_died() {
    if !has("python3") {
        return;
    }
    let (world, port) = (World::new(), free_port(23_100));
    world.append("serve.py", &server_script(port, "voilà"));
    world.append("up", "");
    let mut client = world.server();
    let (_, heard) = client.watch(json!({"command": "python3 serve.py"}), "<state>ready</state>");
    assert_has(&heard, &[&format!("it listens on port {port}")]);
    std::fs::remove_file(world.project.join("up")).unwrap();
    assert_has(&client.hear(String::new(), "<state>failing</state>"), &[&format!("no longer listens on port {port}")]);
}

#[test]
fn a_silent_server_is_found_when_someone_asks_and_anothers_port_is_not_its_own() {
    if !has("python3") {
        return;
    }
    let (world, port) = (World::new(), free_port(23_200));
    world.append("serve.py", &server_script(port, ""));
    world.append("up", "");
    let mut client = world.server();
    client.monitor("python3 serve.py");
    let bystander = task_id(&client.monitor("touch x; sleep 600"));
    eventually("the list shows it", || client.call("task_list", json!({})).contains(", ready"));
    assert!(world.tasks().iter().all(|task| task["state"].is_null() == (task["task_id"] == *bystander)));
}

#[test]
fn parts_show_in_deliveries_and_in_the_lists() {
    let world = World::new();
    let verdict = |name, errors| format!("[{name}] Found {errors}. Watching for file changes.\n");
    world.append("dev.log", &(verdict("api", "1 error") + &verdict("web", "0 errors")));
    let mut client = world.server();
    let (_, heard) = client.watch(json!({"command": "tail -f dev.log"}), "Parts: api failing, web passing.");
    assert!(!heard.contains("<state>passing"), "{heard}");
    assert_has(&client.call("task_list", json!({})), &[", failing", "parts: api failing, web passing"]);
    assert_eq!(world.tasks()[0]["parts"], json!({"api": "failing", "web": "passing"}));
}

#[test]
fn a_crash_that_quotes_the_ready_line_is_no_good_news() {
    if !has("python3") {
        return;
    }
    let world = World::new();
    world.append("app.py", "print('listening on', port)\n");
    for command in ["python3 app.py", "python3 app.py; sleep 600"] {
        let reply = world.server().call("monitor", json!({"command": command, "ready": "listening on"}));
        assert!(reply.contains("NameError") && !reply.contains("now ready") && !reply.contains(">ready<"), "{reply}");
    }
}

#[test]
fn run_gives_a_verdicts_line_the_state_that_it_came_to() {
    let states = |script: &str| {
        let (_, objects) = World::new().run(&[script]);
        let lines = objects.iter().filter(|object| object["type"] == "line");
        lines.map(|object| object["state"].as_str().unwrap_or("none").to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(states("echo '2 passing (4ms)'"), ["passing"]);
    assert_eq!(states("printf '2 passing (4ms)\\n1 failing\\n'"), ["none", "failing"]);
}

#[test]
fn under_wake_end_each_prompt_arrives_and_a_wait_keeps_to_its_timeout() {
    let world = World::new();
    let mut client = world.server();
    let command = "read -p 'Create it? [y/N] ' a; read -p 'Drop it? [y/N] ' b; sleep 600";
    let (id, _) = client.watch(json!({"command": command, "interactive": true, "wake": "end"}), "Create it?");
    let typed = client.call("task_input", json!({"task_id": id, "text": "y\n"}));
    client.hear(typed, "Drop it?");
    assert_has(&client.call("task_wait", json!({"timeout_ms": 300})), &["No events"]);
}
