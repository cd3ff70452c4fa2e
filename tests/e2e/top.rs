use crate::support::{Tmux, World, has, signal};
use serde_json::json;

/// After `top`, the shell reports the terminal's modes.
const TOP: &str =
    "bash -c 'echo $$ >pids; exec \"$0\" top' \"$0\"; echo \"exit $?\"; stty -a | grep -o -- '-*icanon'; sleep 600";

#[test]
fn a_person_reads_searches_and_stops_a_monitor() {
    if !has("tmux") {
        return;
    }
    let world = World::new();
    let tmux = Tmux::start(&world, TOP);
    tmux.shows("No monitors yet");
    world.run(&["echo earlier; exit 3"]);
    tmux.shows("failed");

    let mut client = world.server();
    world.append("app.log", "");
    let command = "seq 4000; echo 'FATAL 磁盘已满'; seq 4002 9000; tail -f app.log";
    client.watch(json!({"command": command, "description": "服务 log"}), "FATAL");
    tmux.shows("running .* 服务 log");
    tmux.press(&["Up"]).shows("test-client in project · live");
    world.append("app.log", "fresh\n");
    tmux.shows(r"^  9001 fresh");
    tmux.press(&["PageUp"]).shows(r"scrolled back(?s:.*)8984\n.*select");
    tmux.press(&["Home"]).shows(r"^>  1 1$");
    tmux.press(&["/", "fatal", "Enter"]).shows("^> 4001 FATAL 磁盘已满");
    tmux.press(&["n"]).shows("No more matches");
    tmux.press(&["End"]).shows("live");

    for (columns, rows, expected) in [("10", "3", "^n older  N$"), ("120", "30", "HOST +PROJECT(?s:.*)q quit")] {
        tmux.call(&["resize-window", "-x", columns, "-y", rows]);
        tmux.shows(expected);
    }
    tmux.press(&["s"]).shows(r"Stop this monitor\? y/N");
    tmux.press(&["n"]).shows("running(?s:.*)q quit");
    tmux.press(&["s", "y"]).shows("cancelled");
    assert!(tmux.call(&["capture-pane", "-pe"]).contains("[38;5;"));
    assert!(!tmux.press(&["q"]).shows("exit 0\nicanon").contains("DESCRIPTION"));
}

#[test]
fn no_color_is_obeyed_and_a_signal_restores_the_terminal() {
    if !has("tmux") {
        return;
    }
    let world = World::new();
    world.run(&["echo hello"]);
    let tmux = Tmux::start(&world, &format!("export NO_COLOR=1; {TOP}"));
    tmux.shows("^> 1 hello");
    assert!(!tmux.call(&["capture-pane", "-pe"]).contains("[38;5;"));
    signal("TERM", world.pids()[0]);
    tmux.shows("exit 0\nicanon");
}
