//! Who may act on a monitor, and what is known of it when its reader or its owner fails.

use crate::hooks::{hook, installed};
use crate::support::{Client, World, assert_has, eventually, signal, task_id};
use serde_json::{Value, json};
use tailcue::Store;
use tailcue_session::Owner;

fn call_in(client: &mut Client, chat: &str, tool: &str, arguments: Value) -> Result<String, String> {
    client.try_call_with(&json!({"tailcue/session": chat}), tool, arguments)
}

fn start_in(client: &mut Client, chat: &str, description: &str) -> String {
    task_id(&call_in(client, chat, "monitor", json!({"command": "sleep 600", "description": description})).unwrap())
}

fn running(world: &World) -> Vec<String> {
    let tasks = world.tasks().into_iter().filter(|task| task["status"] == "running");
    tasks.map(|task| task["task_id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_chat_cannot_act_on_anothers_monitor() {
    let world = World::new();
    let mut client = installed(&world, "opencode");
    let id = start_in(&mut client, "one", "web");
    for name in [id.as_str(), "web"] {
        for (tool, arguments) in [
            ("task_stop", json!({"task_id": name})),
            ("monitor", json!({"command": "sleep 601", "replace": name})),
            ("task_update", json!({"task_id": name, "match": "x"})),
            ("task_input", json!({"task_id": name, "text": "x"})),
        ] {
            assert_has(&call_in(&mut client, "two", tool, arguments).unwrap_err(), &["belongs to another agent"]);
        }
    }
    assert_eq!(running(&world), [id]);
}

#[test]
fn a_replaced_monitors_id_does_not_reach_its_successor_from_another_chat() {
    let world = World::new();
    let mut client = installed(&world, "opencode");
    let again = json!({"command": "sleep 601", "replace": start_in(&mut client, "one", "web")});
    let successor = task_id(&call_in(&mut client, "one", "monitor", again.clone()).unwrap());
    assert_has(&call_in(&mut client, "two", "monitor", again).unwrap_err(), &["belongs to another agent"]);
    assert_eq!(running(&world), [successor]);
}

#[test]
fn a_chat_cannot_take_anothers_crash_out_of_its_checks() {
    let world = World::new();
    let mut client = installed(&world, "opencode");
    let server = json!({"command": "echo up; sleep 0.5; exit 1", "ready": "up", "description": "web"});
    call_in(&mut client, "one", "monitor", server).unwrap();
    eventually("it has crashed", || running(&world).is_empty());
    let stop = json!({"task_id": "web"});
    assert_has(&call_in(&mut client, "two", "task_stop", stop.clone()).unwrap_err(), &["belongs to another agent"]);
    assert!(call_in(&mut client, "one", "task_check", json!({})).unwrap().starts_with("Failing"));
    call_in(&mut client, "one", "task_stop", stop).unwrap();
}

#[test]
fn a_description_means_the_chats_own_monitor() {
    let world = World::new();
    let mut client = installed(&world, "opencode");
    let others = start_in(&mut client, "one", "web");
    start_in(&mut client, "two", "web");
    call_in(&mut client, "two", "task_stop", json!({"task_id": "web"})).unwrap();
    assert_eq!(running(&world), [others]);
}

#[test]
fn a_parent_controls_its_subagents_monitors_and_not_the_reverse() {
    let world = World::new();
    let mut client = installed(&world, "opencode");
    let prompt = json!({"is": "prompt", "server": client.server.id(), "session": "helper", "parent": "chat"});
    hook(&world, "opencode", prompt);
    let (parents, helpers) = (start_in(&mut client, "chat", "web"), start_in(&mut client, "helper", "tests"));
    assert!(call_in(&mut client, "helper", "task_stop", json!({"task_id": parents})).is_err());
    call_in(&mut client, "chat", "task_stop", json!({"task_id": helpers})).unwrap();
    assert_eq!(running(&world), [parents]);
}

#[test]
fn run_replaces_only_this_projects_monitor_of_that_name_and_says_so() {
    let world = World::new();
    let mut client = world.server();
    let id = task_id(&client.call("monitor", json!({"command": "sleep 600", "description": "web"})));
    let replace = |name: &str, folder| {
        let output = world.tailcue(&["run", "--replace", name, "true"]).current_dir(folder).output().unwrap();
        (output.status.success(), String::from_utf8(output.stderr).unwrap())
    };
    let elsewhere = tempfile::tempdir().unwrap();
    for (name, folder) in [("web", elsewhere.path()), (&id["mon_".len()..][..2], &world.project)] {
        let (has_run, said) = replace(name, folder);
        assert!(!has_run && said.contains("no monitor of this project"), "{said}");
    }
    assert_eq!(running(&world), [id.as_str()]);
    assert_has(&replace("web", &world.project).1, &[&format!("stopped {id} (web)")]);
    assert!(running(&world).is_empty());
}

#[test]
fn events_that_a_hook_never_prints_come_by_another_route() {
    let world = World::new();
    let mut client = installed(&world, "qwen");
    client.monitor("until [ -e go ]; do sleep 0.02; done; echo ERROR held-$((6*7)); sleep 600");
    world.append("go", "");
    eventually("there is an event", || world.tasks()[0]["events"] == 1);
    let server = Owner::all(&Store::at(&world.state)).remove(0);
    let blocked_hook = server.ask_as_hook(&json!({"hook_event_name": "PostToolBatch"})).unwrap().unwrap();
    assert_has(&blocked_hook.value.to_string(), &["held-42"]);
    assert_has(&client.call("task_wait", json!({})), &["<result>ERROR held-42", "Possible repeat"]);
}

#[test]
fn a_killed_servers_record_has_its_counts() {
    let world = World::new();
    let mut client = world.server();
    let (id, _) = client.watch(json!({"command": "echo a; echo b; echo c-$((6*7)); sleep 600"}), "c-42");
    let saved = || std::fs::read_to_string(world.state.join("tasks").join(&id).join("running")).unwrap();
    eventually("the counts are on disk", || saved().contains("\"events\":3"));
    signal("KILL", client.server.id());
    client.server.wait().unwrap();
    let task = &world.tasks()[0];
    assert_eq!((&task["result"], &task["events"], &task["lines"]), (&json!("Owner exited"), &json!(3), &json!(3)));
}
