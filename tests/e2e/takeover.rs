//! Under a host, monitors outlive their server, and the host's next server takes them over.

use crate::support::*;
use serde_json::json;

/// This one runs on Windows too, under `cmd`.
#[test]
fn a_monitor_passes_from_server_to_server_and_still_ends_once() {
    let world = World::new();
    let waits = if cfg!(windows) {
        let lines =
            ["@echo off", "echo first-line", ":wait", "if not exist flag goto wait", "echo last-line", "exit 3"];
        world.append("job.cmd", &(lines.join("\r\n") + "\r\n"));
        r".\job.cmd"
    } else {
        "echo first-line; until [ -e flag ]; do sleep 0.02; done; echo last-line; exit 3"
    };
    let mut client = world.hosted();
    let (id, _) = client.watch(json!({"command": waits, "description": "job"}), "first-line");
    for how in ["EOF", "KILL", "EOF"] {
        client.end(how);
        client = world.hosted();
        assert_has(&client.await_takeover(&id), &["taken over from an earlier session"]);
    }
    world.append("flag", "");
    let heard = client.hear(String::new(), "Exit code 3");
    assert_has(&heard, &["last-line"]);
    assert_has(&client.call("task_output", json!({"task_id": id})), &["first-line", "last-line"]);
    assert_eq!(world.tasks().iter().map(|task| &task["result"]).collect::<Vec<_>>(), ["Exit code 3"]);
}

#[cfg(unix)]
mod unix {
    use super::*;
    use serde_json::Value;
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::net::UnixStream;
    use std::process::Stdio;
    use std::sync::Arc;
    use std::time::Duration;
    use tailcue::{MonitorArgs, Session, Store};
    use tailcue_session::hosting;

    const FOLLOW: &str = "echo $$ >> pids; touch a.log; exec tail -n +1 -f a.log";

    /// Starts a monitor on `a.log`, which is ready by its first line.
    fn follow(world: &World, client: &mut Client) -> String {
        world.append("a.log", "up and running\n");
        client.watch(json!({"command": FOLLOW, "description": "web", "ready": "up and"}), "up and running").0
    }

    fn keeper_of(world: &World) -> u32 {
        world.tasks()[0]["owner_pid"].as_u64().unwrap() as u32
    }

    fn all_are_gone(pids: impl IntoIterator<Item = u32>) {
        pids.into_iter().for_each(|pid| eventually("the process is gone", || !is_alive(pid)));
    }

    /// The keepers that have a socket.
    fn keepers(world: &World) -> Vec<u32> {
        let names = std::fs::read_dir(world.state.join("sockets")).unwrap().map(|it| it.unwrap().file_name());
        names.map(|name| name.to_str().unwrap().split('-').next().unwrap().parse().unwrap()).collect()
    }

    #[test]
    fn the_successor_has_the_state_and_the_undelivered_events_however_the_server_ended() {
        for how in ["EOF", "TERM", "INT", "KILL"] {
            let world = World::new();
            let mut first = world.hosted();
            let id = follow(&world, &mut first);
            first.end(how);
            world.append("a.log", "served in-between\n");
            let mut second = world.hosted();
            let mut heard = second.await_takeover(&id);
            eventually("the line from between the servers arrives", || {
                heard += delivered(&second.call("task_list", json!({})));
                heard.contains("in-between")
            });
            assert_has(&heard, &["taken over", "<state>ready</state>"]);

            second.call("task_update", json!({"task_id": "web", "ignore": "muted"}));
            world.append("a.log", "FATAL muted\nFATAL afterwards\n");
            assert!(!second.hear(String::new(), "afterwards").contains("muted"));
            assert_eq!(world.tasks().len(), 1);
            let keeper = keeper_of(&world);
            assert_has(&second.stop(&id), &["Its processes are gone", "<status>cancelled"]);
            assert!(!is_alive(world.pids()[0]));
            all_are_gone([keeper]);
        }
    }

    #[test]
    fn a_server_that_already_runs_takes_over_but_not_one_that_was_there_before() {
        let world = World::new();
        let mut neighbour = world.hosted();
        let mut first = world.hosted();
        let id = follow(&world, &mut first);
        let mut second = world.hosted();
        assert!(second.try_call("task_stop", json!({"task_id": id})).is_err(), "its server still runs");
        first.end("KILL");
        second.await_takeover(&id);
        second.end("KILL");
        assert_has(&neighbour.call("task_list", json!({})), &["No monitors in this session"]);
        world.hosted().await_takeover(&id);
        assert_has(&neighbour.call("task_list", json!({})), &["No monitors in this session"]);
    }

    #[test]
    fn no_other_project_host_or_host_process_takes_over() {
        let world = World::new();
        let mut first = world.hosted();
        let id = follow(&world, &mut first);
        first.end("EOF");
        let mut elsewhere = world.hosted_command();
        elsewhere.current_dir(&world.home);
        let qwen = world.tailcue(&["mcp", "--host", "qwen"]);
        let other_process = world.under_host(&[], r#""$TAILCUE" mcp --host claude"#);
        for command in [elsewhere, qwen, other_process, world.tailcue(&["mcp"])] {
            let mut client = Client::start(command, "2025-11-25", json!({}));
            assert_has(&client.call("task_list", json!({})), &["No monitors in this session"]);
        }
        world.hosted().await_takeover(&id);
    }

    #[test]
    fn of_two_successors_that_race_one_has_it() {
        let world = World::new();
        let mut owner = world.hosted();
        let id = follow(&world, &mut owner);
        for _ in 0..10 {
            owner.end("KILL");
            let mut rivals = std::thread::scope(|scope| {
                [(); 2].map(|()| scope.spawn(|| world.hosted())).map(|rival| rival.join().unwrap())
            });
            let has_it = |client: &mut Client| client.call("task_list", json!({})).starts_with(&id);
            eventually("one has it", || rivals.iter_mut().any(has_it));
            let [one, other] = rivals.each_mut().map(has_it);
            assert!(one != other);
            let [first, second] = rivals;
            owner = if one { first } else { second };
        }
        eventually("only the first keeper and the owner's are left", || keepers(&world).len() == 2);
    }

    #[test]
    fn an_ending_in_between_is_delivered_and_counts_in_a_check() {
        let world = World::new();
        let mut first = world.hosted();
        let command = "echo up; until [ -e flag ]; do sleep 0.02; done; echo crashed; exit 3";
        let (id, _) = first.watch(json!({"command": command, "ready": "up", "description": "web"}), "up");
        let keeper = keeper_of(&world);
        first.end("KILL");
        world.append("flag", "");
        eventually("it has ended", || world.tasks()[0]["status"] == "failed");
        let mut second = world.hosted();
        assert_has(&second.await_takeover(&id), &["crashed", "Exit code 3", "it ran for an earlier session"]);
        assert!(second.call("task_check", json!({})).starts_with("Failing"));
        all_are_gone([keeper]);
    }

    fn start_passing_tests(client: &mut Client) -> String {
        task_id(&client.call("monitor", json!({"command": "true", "on_change": ["*.txt"], "description": "tests"})))
    }

    /// For a second after a reply, its events may be taken back.
    fn let_replies_count_as_read(client: &mut Client) {
        let wait = json!({"timeout_ms": 2000});
        eventually("all is quiet", || client.call("task_wait", wait.clone()).starts_with("No events"));
    }

    fn check(client: &mut Client) -> String {
        client.call("task_check", json!({}))
    }

    #[test]
    fn a_server_whose_death_was_heard_counts_until_it_is_stopped() {
        let world = World::new();
        let mut client = world.hosted();
        start_passing_tests(&mut client);
        let command = "echo up; until [ -e flag ]; do sleep 0.02; done; echo crashed; exit 3";
        client.watch(json!({"command": command, "ready": "up", "description": "web"}), "up");
        world.append("flag", "");
        client.hear(String::new(), "Exit code 3");
        for how in ["EOF", "KILL"] {
            let_replies_count_as_read(&mut client);
            client.end(how);
            client = world.hosted();
            let answer = check(&mut client);
            assert_has(&answer, &["Failing (\"web\"", "crashed"]);
            assert!(!answer.contains("<status>failed"), "its ending is told once: {answer}");
        }
        client.stop("web");
        client.end("EOF");
        assert!(check(&mut world.hosted()).starts_with("Passing"));
    }

    #[test]
    fn a_barred_monitor_counts_in_a_check_and_shows_nothing() {
        let world = World::new();
        let mut first = world.hosted();
        start_passing_tests(&mut first);
        follow(&world, &mut first);
        first.end("EOF");
        world.configure("permissions.deny = ['Monitor(touch *)']");
        let mut second = world.hosted();
        for _ in 0..2 {
            let answer = check(&mut second) + &second.call("task_list", json!({}));
            assert!(answer.starts_with("Unknown (\"web\"") && !answer.contains("up and running"), "{answer}");
        }
        assert_has(&second.try_call("task_output", json!({"task_id": "web"})).unwrap_err(), &["rules bar"]);
        second.stop("web");
        assert!(check(&mut second).starts_with("Passing"));
    }

    #[test]
    fn the_first_call_after_the_old_server_has_gone_finds_all_that_it_had() {
        let world = World::new();
        let mut client = world.hosted();
        client.call("monitor", json!({"command": "false", "on_change": ["*.txt"], "description": "lint"}));
        assert!(check(&mut client).starts_with("Failing"));
        for round in 0..10 {
            let mut next = world.hosted();
            let own = start_passing_tests(&mut next);
            client.end("EOF");
            let answer = next.call("task_list", json!({}));
            assert!(!answer.contains("Other sessions") && answer.contains("lint"), "round {round}: {answer}");
            next.stop(&own);
            client = next;
        }
    }

    #[test]
    fn a_monitor_that_comes_during_a_check_is_not_passed_over() {
        let world = World::new();
        let mut first = world.hosted();
        first.call("monitor", json!({"command": "false", "on_change": ["*.txt"], "description": "lint"}));
        let mut second = world.hosted();
        let waits = "until [ -e ../go ]; do sleep 0.02; done";
        second.call("monitor", json!({"command": waits, "on_change": ["*.txt"]}));
        let answer = std::thread::scope(|scope| {
            let answer = scope.spawn(|| check(&mut second));
            world.run(&["sleep 0.3"]);
            first.end("EOF");
            let trace = || std::fs::read_to_string(world.state.join("trace.log")).unwrap();
            eventually("it is taken over", || trace().contains("taken over"));
            world.append("../go", "");
            answer.join().unwrap()
        });
        assert!(!answer.starts_with("Passing"), "{answer}");
    }

    #[test]
    fn while_the_rules_cannot_be_read_a_monitor_runs_on_unheard() {
        let world = World::new();
        let mut first = world.hosted();
        let id = follow(&world, &mut first);
        first.end("EOF");
        world.configure("permissions.deny = [");
        world.append("a.log", "ERROR in-between\n");
        let mut second = world.hosted();
        for tool in ["task_check", "task_list", "task_wait"] {
            let answer = second.call(tool, json!({}));
            assert_has(&answer, &["\"web\" cannot be taken over", "config.toml"]);
            assert!(!answer.contains("in-between"), "{answer}");
        }
        assert!(is_alive(world.pids()[0]));
        world.configure("]");
        let heard = second.await_takeover(&id);
        second.hear(format!("\n{heard}"), "in-between");
    }

    #[test]
    fn the_notice_says_that_it_still_runs_only_if_it_does() {
        let world = World::new();
        let mut first = world.hosted();
        first.watch(json!({"command": "echo up; until [ -e flag ]; do sleep 0.02; done", "ready": "up"}), "up");
        first.end("EOF");
        let mut second = world.hosted();
        world.append("flag", "");
        eventually("it has ended", || world.tasks()[0]["status"] == "completed");
        let heard = second.hear(String::new(), "Exited with");
        assert_has(&heard, &["it ran for an earlier session"]);
        assert!(!heard.contains("running"), "{heard}");
    }

    #[test]
    fn a_monitor_is_found_again_after_the_state_folder_was_deleted() {
        let world = World::new();
        let mut first = world.hosted();
        let id = follow(&world, &mut first);
        let_replies_count_as_read(&mut first);
        first.end("EOF");
        let mut second = world.hosted();
        assert_has(&second.call("task_list", json!({})), &["\"web\": taken over."]);
        std::fs::remove_dir_all(&world.state).unwrap();
        second.end("EOF");
        world.hosted().await_takeover(&id);
    }

    #[test]
    fn a_check_works_on_a_rerun_that_was_taken_over() {
        let world = World::new();
        let mut client = world.hosted();
        let tests = json!({"command": "sleep 0.3; test ! -e bad.txt", "on_change": ["*.txt"]});
        let id = task_id(&client.call("monitor", tests));
        assert!(client.call("task_check", json!({})).starts_with("Passing"));
        client.end("KILL");
        let mut client = world.hosted();
        client.await_takeover(&id);
        for _ in 0..2 {
            world.append("bad.txt", "x");
            assert_has(&client.call("task_check", json!({}))[..10], &["Failing"]);
            std::fs::remove_file(world.project.join("bad.txt")).unwrap();
            assert_has(&client.call("task_check", json!({}))[..10], &["Passing"]);
        }
    }

    #[test]
    fn a_command_that_the_successors_rules_bar_is_ended_and_shows_nothing() {
        let settings = [
            ("permissions.deny = ['Monitor(tail *)']", ""),
            ("permissions.ask = ['Monitor(tail *)']", ""),
            ("", r#"{"permissions": {"deny": ["Read(./a.log)"]}}"#),
        ];
        for (config, host_settings) in settings {
            let world = World::new();
            world.append("a.log", "");
            let mut first = world.hosted();
            let id = task_id(&first.monitor("tail -f a.log"));
            first.end("EOF");
            world.append("a.log", "ERROR private-words\n");
            world.configure(config);
            world.append(".claude/settings.json", if host_settings.is_empty() { "{}" } else { host_settings });
            let mut second = world.hosted();
            let mut heard = String::new();
            eventually("the ending is told", || {
                heard += &second.call("task_wait", json!({"timeout_ms": 50}));
                heard.contains("No longer allowed")
            });
            assert_has(&heard, &["may not take it over"]);
            assert!(!heard.contains("private-words"), "{heard}");
            assert!(second.try_call("task_output", json!({"task_id": id})).is_err());
            assert_eq!(world.tasks()[0]["result"], "No longer allowed");
        }
    }

    #[test]
    fn what_the_user_approved_is_taken_over_but_cannot_be_typed_into() {
        let world = World::new();
        let mut first = world.hosted();
        let id = task_id(&first.call("monitor", json!({"command": "cat > typed", "interactive": true})));
        first.end("EOF");
        world.configure("permissions.ask = ['Monitor(cat *)']");
        let mut second = world.hosted();
        assert_has(&second.await_takeover(&id), &["can no longer be typed into"]);
        let refusal = second.try_call("task_input", json!({"task_id": id, "text": "x\n"})).unwrap_err();
        assert_has(&refusal, &["was taken over", "nothing was typed"]);
        second.call("monitor", json!({"command": "cat > typed", "interactive": true, "replace": id}));
        assert_eq!(world.tasks().iter().filter(|task| task["status"] == "running").count(), 1);
    }

    #[test]
    fn the_first_servers_secrets_stay_masked() {
        let world = World::new();
        let mut command = world.hosted_command();
        command.env("DEPLOY_TOKEN", "plain-looking-value");
        let mut first = Client::start(command, "2025-11-25", json!({}));
        let command =
            "echo \"one $DEPLOY_TOKEN.\"; until [ -e flag ]; do sleep 0.02; done; echo \"two $DEPLOY_TOKEN.\"";
        let (id, _) = first.watch(json!({"command": command}), "one [masked].");
        let keeper = keeper_of(&world);
        first.end("KILL");
        let mut second = world.hosted();
        second.await_takeover(&id);
        world.append("flag", "");
        assert_has(&second.hear(String::new(), "Exited with"), &["two [masked]."]);
        all_are_gone([keeper]);
        assert_has(&second.call("task_output", json!({"task_id": id})), &["1: one [masked].", "2: two [masked]."]);
        let record = std::fs::read_to_string(world.state.join("tasks").join(&id).join("record.json")).unwrap();
        assert!(!record.contains("plain-looking"));
    }

    #[test]
    fn nothing_outlives_the_host() {
        for how in ["TERM", "KILL"] {
            let world = World::new();
            // The host stays after each server, and starts another when it is told to.
            let script = r#"echo $PPID > host; "$TAILCUE" mcp --approval host --host claude; exec >&-
                            until [ -e again ]; do sleep 0.02; done
                            until [ -e done ]; do sleep 0.02; done | "$TAILCUE" mcp --host claude >/dev/null"#;
            let mut first = Client::start(world.under_host(&[], script), "2025-11-25", json!({}));
            follow(&world, &mut first);
            drop(first.server.stdin.take());
            let trace = || std::fs::read_to_string(world.state.join("trace.log")).unwrap();
            eventually("the server has gone", || trace().contains("the server has gone"));
            if how == "KILL" {
                world.append("again", "");
                eventually("it is taken over", || trace().contains("taken over"));
            }
            let keepers = keepers(&world);
            assert!(is_alive(world.pids()[0]));
            signal(how, format!("-{}", first.server.id()));
            all_are_gone(world.pids().into_iter().chain(keepers));
            assert_eq!(world.tasks()[0]["result"], "Owner exited");
        }
    }

    #[test]
    fn nothing_outlives_a_keeper_at_either_end_of_a_link() {
        for (how, is_first) in [("KILL", true), ("TERM", true), ("KILL", false), ("TERM", false)] {
            let world = World::new();
            let mut first = world.hosted();
            let id = follow(&world, &mut first);
            let first_keeper = keeper_of(&world);
            first.end("EOF");
            let mut second = world.hosted();
            second.await_takeover(&id);
            signal(how, keepers(&world).into_iter().find(|pid| (*pid == first_keeper) == is_first).unwrap());
            if is_first {
                assert_has(&second.hear(String::new(), "Owner exited"), &["<status>failed"]);
                assert!(second.call("task_check", json!({})).starts_with("Failing"));
            }
            all_are_gone([world.pids()[0], first_keeper]);
            assert_eq!(world.tasks()[0]["result"], "Owner exited");
        }
    }

    #[test]
    fn with_no_successor_it_ends() {
        let world = World::new();
        let builder = Session::builder().workspace(&world.project).store(Store::at(&world.state));
        let session = builder.guardian(env!("CARGO_BIN_EXE_tailcue")).policy(Default::default()).build().unwrap();
        let session = Arc::new(session);
        session.start(session.prepare(MonitorArgs::new(FOLLOW)).unwrap().approved_by_user()).unwrap();
        eventually("it runs", || !world.pids().is_empty());
        hosting::abandon(&session);
        let keeping = Arc::clone(&session);
        let keeper = std::thread::spawn(move || hosting::keep(&keeping, Duration::from_millis(100)));
        eventually("the keeper is done", || keeper.is_finished());
        assert!(!is_alive(world.pids()[0]));
        assert_eq!(world.tasks()[0]["result"], "Owner exited");
    }

    #[test]
    fn a_successor_that_has_postponed_a_monitor_keeps_it_alive() {
        let world = World::new();
        let host = hosting::HostProcesses { parent: std::process::id(), lasting: std::process::id() };
        let builder = Session::builder().workspace(&world.project).store(Store::at(&world.state)).host("claude");
        let builder = builder.guardian(env!("CARGO_BIN_EXE_tailcue")).policy(Default::default());
        let session = Arc::new(hosting::under_host(builder, Some(host)).build().unwrap());
        session.start(session.prepare(MonitorArgs::new(FOLLOW)).unwrap().approved_by_user()).unwrap();
        eventually("it runs", || !world.pids().is_empty());
        world.configure("permissions.deny = [");
        let successor = world.hosted();
        hosting::abandon(&session);
        let keeping = Arc::clone(&session);
        let keeper = std::thread::spawn(move || hosting::keep(&keeping, Duration::from_millis(50)));
        let trace = || std::fs::read_to_string(world.state.join("trace.log")).unwrap_or_default();
        eventually("its time has run out again and again", || trace().matches("postponed").count() > 10);
        assert!(is_alive(world.pids()[0]));
        successor.end("EOF");
        eventually("the keeper is done", || keeper.is_finished());
        assert!(!is_alive(world.pids()[0]));
    }

    #[test]
    fn a_keeper_with_nothing_to_keep_exits_and_one_that_cannot_start_says_why() {
        let world = World::new();
        let client = world.hosted();
        let keepers = keepers(&world);
        client.end("KILL");
        all_are_gone(keepers);
        let output = world.output(&["mcp", "--host", "claude", "--workspace", "missing"]);
        assert!(!output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stderr), &["missing"]);
    }

    fn ask(socket: &std::path::Path, request: &Value) -> (Value, UnixStream) {
        let mut connection = UnixStream::connect(socket).unwrap();
        writeln!(connection, "{request}").unwrap();
        let mut line = String::new();
        BufReader::new(&connection).read_line(&mut line).unwrap();
        (serde_json::from_str(&line).unwrap_or_default(), connection)
    }

    fn only_socket(world: &World) -> std::path::PathBuf {
        std::fs::read_dir(world.state.join("sockets")).unwrap().next().unwrap().unwrap().path()
    }

    #[test]
    fn a_monitor_is_given_only_once_its_server_has_gone_and_only_to_one_that_can_read_it() {
        let world = World::new();
        let mut first = world.hosted();
        let id = follow(&world, &mut first);
        let socket = only_socket(&world);
        let subscribe = json!({"v": 1, "op": "subscribe", "task_id": id});
        assert_eq!(ask(&socket, &subscribe).0, Value::Null);
        let decline = json!({"v": 1, "op": "decline", "task_id": id, "cause": "owner_exited"});
        assert_eq!(ask(&socket, &decline).0["tasks"], json!([]));
        first.end("EOF");
        world.append("a.log", "ERROR in-between\n");
        let (handover, mut connection) = ask(&socket, &subscribe);
        assert!(handover["undelivered"].is_object());
        writeln!(connection, "{}", json!({"v": 2, "op": "ack"})).unwrap();
        eventually("it is on offer again", || {
            ask(&socket, &json!({"v": 1, "op": "offers"})).0["monitors"] != json!([])
        });
        let mut second = world.hosted();
        let heard = second.await_takeover(&id);
        second.hear(format!("\n{heard}"), "in-between");
    }

    /// A stand-in between the two changes the keeper's version.
    #[test]
    fn a_keeper_of_another_version_ends_its_monitor_and_the_agent_is_told() {
        let world = World::new();
        let mut first = world.hosted();
        let id = follow(&world, &mut first);
        let socket = only_socket(&world);
        first.end("EOF");
        let real = world.state.join("real");
        std::fs::rename(&socket, &real).unwrap();
        let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
        std::thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                let request = BufReader::new(&connection).lines().next().unwrap().unwrap();
                let mut answer = ask(&real, &serde_json::from_str(&request).unwrap()).0;
                if answer["is"] == "offers" {
                    answer["version"] = "9.9.9".into();
                }
                writeln!(connection, "{answer}").unwrap();
            }
        });
        let mut second = world.hosted();
        let mut heard = String::new();
        eventually("the ending is told", || {
            heard += &second.call("task_wait", json!({"timeout_ms": 50}));
            heard.contains("Owner exited")
        });
        assert_has(&heard, &["tailcue 9.9.9 started it", "Read its log"]);
        assert!(!is_alive(world.pids()[0]));
        assert_has(&world.stdout(&["logs", &id]), &["up and running"]);
        assert_has(&second.call("task_output", json!({"task_id": id})), &["up and running"]);
    }

    #[test]
    fn claude_codes_stream_ends_with_its_host() {
        let world = World::new();
        let script = r#""$TAILCUE" relay stream & echo $! > pids; sleep 1"#;
        world.under_host(&[], script).stdout(Stdio::null()).status().unwrap();
        all_are_gone(world.pids());
    }

    #[test]
    fn claude_codes_relays_find_the_next_server() {
        for relay in ["stream", "rewake"] {
            let world = World::new();
            world.append("a.log", "");
            let mut first = world.hosted();
            first.monitor("tail -f a.log");
            let out = world.home.join("out");
            let file = || Stdio::from(std::fs::File::options().append(true).create(true).open(&out).unwrap());
            let mut relay = world.tailcue(&["relay", relay]).stdout(file()).stderr(file()).spawn().unwrap();
            let trace = || std::fs::read_to_string(world.state.join("trace.log")).unwrap_or_default();
            eventually("the relay waits", || trace().contains("route attached"));
            first.end("TERM");
            eventually("it has been sent away", || trace().contains("route gone"));
            world.append("a.log", "ERROR after-reconnecting\n");
            let _second = world.hosted();
            eventually("it is printed", || std::fs::read_to_string(&out).unwrap().contains("after-reconnecting"));
            relay.kill().unwrap();
            relay.wait().unwrap();
        }
    }
}
