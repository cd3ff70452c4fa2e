//! The log on disk: reading it, its caps, and losing it.

use crate::support::{World, assert_has, eventually, task_id, texts};
use serde_json::json;
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

fn size(dir: &Path) -> u64 {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .map(|entry| if entry.path().is_dir() { size(&entry.path()) } else { entry.metadata().map_or(0, |m| m.len()) })
        .sum()
}

fn run_for_id(world: &World, command: &str) -> String {
    world.run(&[command]).1[0]["task_id"].as_str().unwrap().into()
}

#[test]
fn any_line_can_be_read_by_its_number() {
    let world = World::new();
    let mut client = world.server();
    let (id, _) = client.watch(json!({"command": "seq 2000000; printf '\\033[1m<last>'"}), "Exited");
    let mut page = |mut arguments: serde_json::Value| {
        arguments["task_id"] = id.clone().into();
        let page = client.call("task_output", arguments);
        assert!(page.chars().count() <= 8000);
        page
    };
    assert_has(
        &page(json!({"from_line": 1234567, "to_line": 1234568})),
        &["<output>\n1234567: 1234567\n1234568: 1234568\n</output>"],
    );
    assert_has(&page(json!({})), &["2000000: 2000000\n2000001: &lt;last&gt;\n</output>", "Earlier: to_line="]);
    assert_has(&page(json!({"to_line": 3})), &["<output>\n1: 1\n2: 2\n3: 3\n</output>"]);
    assert_has(&page(json!({"grep": "^77777.$"})), &["<output>\n777770: 777770\n"]);
    assert_has(&page(json!({"from_line": 3000000})), &["No such lines"]);
    let first = page(json!({"from_line": 1}));
    let next: u64 = first.rsplit("from_line=").next().unwrap().trim_end_matches('.').parse().unwrap();
    assert_has(&first, &[&format!("\n{0}: {0}\n</output>", next - 1)]);

    assert_eq!(world.stdout(&["logs", &id[4..9], "--lines", "999999-1000000"]), "999999: 999999\n1000000: 1000000\n");
    assert_eq!(world.stdout(&["logs", &id, "--grep", "last"]), "2000001: <last>\n");
}

#[test]
fn logs_shows_a_long_line_whole() {
    let world = World::new();
    let id = run_for_id(&world, "head -c 300000 /dev/zero | tr '\\0' x");
    assert_eq!(world.stdout(&["logs", &id]), format!("1: {}\n", "x".repeat(300_000)));
}

#[test]
fn a_full_log_keeps_its_head_and_tail_and_marks_the_gap() {
    let world = World::new();
    let id = run_for_id(&world, "echo first; yes restarting | head -n 9000000; echo last");
    assert!((56 << 20..=64 << 20).contains(&size(&world.state)));
    let found = world.stdout(&["logs", &id, "--grep", "^[fl]"]);
    assert!(found.starts_with("1: first\n[gap: lines ") && found.ends_with("]\n9000002: last\n"), "{found}");
}

#[test]
fn a_monitor_that_reads_its_own_log_is_bounded() {
    let world = World::new();
    world.configure("logs.max_mib = 2");
    let mut client = world.server();
    let id = task_id(&client.monitor("seq 500; while :; do cat \"$TAILCUE_STATE_DIR\"/tasks/*/*.log; done"));
    eventually("it has fed on itself many times over", || world.tasks()[0]["lines"].as_u64() > Some(3_000_000));
    assert_has(&client.stop(&id), &["cancelled"]);
    assert_has(&world.stdout(&["logs", &id, "--grep", "never"]), &["[gap"]);
    assert!((1 << 20..=(2 << 20) + (64 << 10)).contains(&size(&world.state)), "{}", size(&world.state));
}

#[test]
fn old_monitors_are_removed() {
    let world = World::new();
    let (old, recent) = (run_for_id(&world, "echo old"), run_for_id(&world, "echo recent"));
    for file in fs::read_dir(world.state.join("tasks").join(&old)).unwrap() {
        let file = fs::File::open(file.unwrap().path()).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(8 * 24 * 3600)).unwrap();
    }
    run_for_id(&world, "true");
    assert!(!world.output(&["logs", &old]).status.success());
    assert_eq!(world.stdout(&["logs", &recent]), "1: recent\n");
}

#[test]
fn a_deleted_state_folder_costs_only_the_log() {
    let world = World::new();
    let (code, objects) =
        world.run(&["echo before; mv \"$TAILCUE_STATE_DIR\" gone; rm -rf gone 2>/dev/null; sleep 1.1; echo after"]);
    assert_eq!((code, texts(&objects)), (0, vec!["before", "after"]));
    assert_has(&json!(objects).to_string(), &["\"notice\"", "deleted"]);
    assert_has(&world.stdout(&["logs", objects[0]["task_id"].as_str().unwrap()]), &["[gap", "2: after"]);
}

#[test]
fn a_state_folder_that_cannot_be_made_costs_only_the_log() {
    let world = World::new();
    fs::write(&world.state, "a file is in the way").unwrap();
    let mut client = world.server();
    let (id, heard) = client.watch(json!({"command": "echo hello"}), "Exited with code 0");
    assert_has(&heard, &["hello", "[tailcue: the log in", "events are not affected"]);
    assert_has(&client.try_call("task_output", json!({"task_id": id})).unwrap_err(), &["log cannot be read"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_costs_only_the_log() {
    let world = World::new();
    fs::create_dir(&world.state).unwrap();
    let small_disk = "mount -t tmpfs -o size=256k none \"$TAILCUE_STATE_DIR\"";
    let script = "\"$0\" run 'seq 500000; echo FATAL at the end; exit 3'; \"$0\" tasks --json";
    if let Some(said) = world.with_own_mounts(small_disk, script) {
        assert_has(&said, &["No space left", "FATAL at the end", "failed: Exit code 3", "\"result\":\"Exit code 3\""]);
    }
}

#[test]
fn a_follower_of_a_rolling_log_never_reads_a_line_under_the_wrong_number() {
    let world = World::new();
    world.configure("logs.max_mib = 1");
    let mut client = world.server();
    let id = task_id(&client.monitor("until [ -e go ]; do sleep 0.02; done; seq 6000000"));
    let follow = world.tailcue(&["logs", &id, "--follow"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    world.append("go", "");
    let read = String::from_utf8(follow.wait_with_output().unwrap().stdout).unwrap();
    assert!(read.contains("[gap") && read.ends_with("\n6000000: 6000000\n"));
    let lines = read.lines().filter(|line| !line.starts_with("[gap")).map(|line| line.split_once(": ").unwrap());
    lines.for_each(|(number, text)| assert_eq!(number, text));
}

#[test]
fn the_log_reads_as_a_terminal_shows_it() {
    let world = World::new();
    let id = run_for_id(&world, r"printf 'web: pulling\ndb: ERROR denied\n\033[2A\033[2Kweb: pulled\n\033[1B'");
    assert_eq!(world.stdout(&["logs", &id]), "1: web: pulled\n2: db: ERROR denied\n");
}

#[test]
fn no_page_of_a_log_has_a_secret_and_no_search_finds_one() {
    let world = World::new();
    let line = "k7Qz2Xw9Lm4Rt8Vb".repeat(4);
    let long = format!("{} api_key={}", "x".repeat(1985), &line[..30]);
    world.append(
        "out",
        &format!("-----BEGIN PRIVATE KEY-----\n{line}\nRt8Vbk7Q\n-----END PRIVATE KEY-----\n{long}\ndone\n"),
    );
    let mut client = world.server();
    let (id, _) = client.watch(json!({"command": "cat out"}), "Exited");
    let pages = (1..=5).flat_map(|line| [json!({"from_line": line}), json!({"from_line": line, "to_line": line})]);
    for mut page in pages.chain([json!({}), json!({"grep": "^.{8}$"})]) {
        page["task_id"] = id.clone().into();
        let text = client.call("task_output", page);
        assert!(text.contains("[mask") || text.contains("-----"), "{text}");
        assert!(!text.contains("k7Q"), "{text}");
    }
    assert_has(&client.call("task_output", json!({"task_id": id, "grep": "k7Q"})), &["No line matches"]);
    assert_has(&world.stdout(&["logs", &id]), &[&line]);
}

#[test]
fn following_a_silent_log_ends_when_its_reader_goes() {
    let world = World::new();
    let mut client = world.server();
    let id = task_id(&client.monitor("sleep 600"));
    let mut follower = world.tailcue(&["logs", &id, "--follow"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    drop(follower.stdout.take());
    eventually("it has exited", || follower.try_wait().unwrap().is_some());
}
