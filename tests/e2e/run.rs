use crate::support::{World, assert_has, eventually, has, is_alive, signal, texts};
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

#[test]
fn every_ending_has_its_status_result_and_exit_code() {
    let world = World::new();
    for (args, status, result, code) in [
        (&["true"][..], "completed", "Exited with code 0", 0),
        (&["exit 3"], "failed", "Exit code 3", 3),
        (&["kill -TERM $$"], "failed", "Killed by signal SIGTERM", 143),
        (&["sh -c 'kill -9 $$'"], "failed", "Killed by signal SIGKILL", 137),
        (&["--match", "never", "echo a; kill -9 $$"], "failed", "Killed by signal SIGKILL", 137),
        (&["--max-events", "2", "seq 9; sleep 600"], "completed", "Max events reached", 0),
        (&["--idle-timeout-ms", "50", "sleep 600"], "completed", "Idle timeout", 124),
        (&["--until", "^3", "seq 9; sleep 600"], "completed", "Matched until pattern", 0),
        (&["--until", "ready", "printf ready; exit 2"], "completed", "Matched until pattern", 0),
        (&["--until", "never", "seq 3"], "completed", "Exited with code 0", 1),
    ] {
        let (exit, objects) = world.run(args);
        let ending = objects.last().unwrap();
        assert_eq!((&ending["status"], &ending["result"], exit), (&json!(status), &json!(result), code), "{args:?}");
        assert_eq!(objects.iter().filter(|object| object["type"] == "ended").count(), 1);
    }
}

#[test]
fn a_refusal_or_a_bad_flag_is_125() {
    let world = World::new();
    for args in [
        &["a & b"][..],
        &["echo `pwd`"],
        &["--max-events", "0", "true"],
        &["--max-events", "-1", "true"],
        &["--x", "true"],
        &[],
    ] {
        assert_eq!(world.run(args), (125, vec![]), "{args:?}");
    }
}

#[test]
fn json_has_the_published_fields() {
    let (_, objects) = World::new().run(&["--overflow", "drop", "--description", "d", "echo; seq 9"]);
    let id = &objects[0]["task_id"];
    let started = json!({
        "v": 1, "type": "started", "task_id": id, "command": "echo; seq 9", "description": "d",
        "max_events": 1000, "idle_timeout_ms": 300000,
    });
    assert_eq!(objects[0], started);
    assert_eq!(
        objects[1],
        json!({"v": 1, "type": "line", "task_id": id, "seq": 1, "line": 2, "text": "1", "reason": "first_output", "state": null})
    );
    assert_eq!([&objects[6]["events"], &objects[6]["lines"], &objects[6]["omitted"]], [5, 10, 4]);
}

#[test]
fn text_and_xml_end_with_a_summary() {
    let world = World::new();
    let text = world.output(&["run", "echo '<a>'"]);
    assert_eq!(String::from_utf8_lossy(&text.stdout), "<a>\n");
    assert_eq!(String::from_utf8_lossy(&text.stderr), "completed: Exited with code 0 (1 event, 1 line, 0 omitted)\n");
    let xml = world.stdout(&["run", "--format", "xml", "echo '<a>'"]);
    assert_has(&xml, &["<result>&lt;a&gt;</result>", "<status>completed</status>"]);
}

#[test]
fn words_after_two_dashes_are_not_shell_syntax() {
    assert_eq!(texts(&World::new().run(&["--", "echo", "a & $(b)", "*"]).1), ["a & $(b) *"]);
}

#[test]
fn stdout_and_stderr_keep_their_order_and_stdin_is_closed() {
    for tty in ["--tty", "--no-tty"] {
        let (_, objects) = World::new().run(&[tty, "echo 1; echo 2 >&2; cat; echo 3; echo 4 >&2; test -t 1; echo $?"]);
        assert_eq!(texts(&objects), ["1", "2", "3", "4", if tty == "--tty" { "0" } else { "1" }]);
    }
    assert_eq!(World::new().run(&["--keep-stdin", "--idle-timeout-ms", "200", "cat"]).0, 124);
}

#[test]
fn output_does_not_sit_in_a_buffer() {
    let world = World::new();
    world.append("app.log", "{\"a\":\"ready\"}\n");
    for (program, command) in [
        ("python3", "python3 -c \"import time; print('ready'); time.sleep(600)\""),
        ("perl", "perl -e 'print \"ready\\n\"; sleep 600'"),
        ("ruby", "ruby -e 'puts \"ready\"; sleep 600'"),
        ("awk", "tail -f app.log | grep a | sed s/x/y/ | awk '{print}' | cut -c1-99 | tr x y"),
        ("mawk", "tail -f app.log | mawk '/ready/' | cat"),
        ("perl", r#"perl -e 'print "ready\n"; sleep 600' | awk '/exited|ready/ { print $0 } /exit/'"#),
        ("mawk", r"(printf '\0\0ready\n'; sleep 600) | mawk '/ready/'"),
        ("grep", "tail -f app.log | grep a | head -n 5"),
        ("grep", ". /dev/null; tail -f app.log | grep a | cut -c1-99"),
        ("grep", "for i in 1 2; do cat app.log; sleep 600; done | grep a | tr x y"),
        ("grep", "mkfifo fifo; tail -f app.log > fifo | grep a fifo | cat"),
        ("perl", "ls > /dev/stderr; nohup perl -e 'print \"ready\\n\"; sleep 600'"),
        ("jq", "tail -f app.log | jq .a | cat"),
        ("rg", "tail -f app.log | rg a | cat"),
        ("bash", "printf 'ready? [y/N] '; sleep 600"),
    ] {
        if has(program) {
            assert_eq!(world.run(&["--until", "ready", "--idle-timeout-ms", "20000", command]).0, 0, "{command}");
        }
    }
}

#[test]
fn ctrl_c_or_a_closed_stdout_stops_a_silent_command() {
    for interrupt in [true, false] {
        let world = World::new();
        // Tests that run as a background job inherit an ignored SIGINT, which tailcue would respect.
        let mut run = world
            .command("perl")
            .args(["-e", "$SIG{INT} = 'DEFAULT'; exec @ARGV", env!("CARGO_BIN_EXE_tailcue")])
            .args(["run", "echo $$ >pids; echo up; sleep 600"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(run.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "up");
        if interrupt {
            signal("INT", run.id());
            assert_has(&std::io::read_to_string(run.stderr.take().unwrap()).unwrap(), &["cancelled: Stopped"]);
        } else {
            drop(lines);
        }
        assert_eq!(run.wait().unwrap().code(), Some(130));
        eventually("the command is gone", || !is_alive(world.pids()[0]));
    }
}
