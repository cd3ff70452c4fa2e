//! Config files, and the verbs that change them.

use crate::support::{World, assert_has};
use serde_json::json;
use std::fs;

#[test]
fn rules_come_from_all_four_files_however_they_were_saved() {
    let world = World::new();
    world.configure("\u{feff}# mine\r\n[permissions]\r\nallow = ['Monitor(make)'] # note\r\n");
    let qwen =
        "\u{feff}{ // theirs\r\n\"ui\": {}, \"permissions\": {\"allow\": [\"Monitor(npm test)\", \"Bash(rm *)\"],},}";
    world.append(world.home.join(".qwen/settings.json"), qwen);
    world.append(".tailcue.toml", "permissions.deny = ['Monitor(whoami)']");
    world.append(
        ".qwen/settings.json",
        "{\"permissions\": {\"ask\": [\"Monitor(date)\"]}, \"tools\": {\"exclude\": [\"monitor\"]}}",
    );
    let verdicts = ["make", "npm test", "rm x", "whoami", "date", "echo"].map(|command| world.verdict(command));
    assert_eq!(verdicts, ["allow", "allow", "ask", "deny", "ask", "allow"]);
}

#[test]
fn a_file_that_does_not_parse_stops_every_start() {
    for (name, text, line) in [
        (".tailcue.toml", "# ok\n[permissions\n", 2),
        (".tailcue.toml", "[permissions]\n\ndenny = []\n", 3),
        (".tailcue.toml", "[permissions]\ndeny = [\n'Monitor(rm',\n]", 3),
        (".qwen/settings.json", "{\n\"permissions\": {\"deny\": 5}}", 2),
        (".qwen/settings.json", "{\n\n\"permissions\": ]", 3),
    ] {
        let world = World::new();
        world.append(name, text);
        let refusal = world.server().try_call("monitor", json!({"command": "echo"})).unwrap_err();
        assert_has(&refusal, &[&format!("{name}, line {line}:")]);
        assert_eq!((world.verdict("echo"), world.run(&["echo"]).0), (json!("deny"), 125));
    }
}

#[test]
fn a_rule_with_no_effect_is_an_error_in_our_own_files_alone() {
    for (rule, meant) in
        [("rm *", "Monitor(rm *)"), ("Moniter(rm *)", "Monitor(rm *)"), ("read(./private/**)", "Read(./private/**)")]
    {
        let world = World::new();
        world.append(".qwen/settings.json", &json!({"permissions": {"deny": [rule]}}).to_string());
        world.configure(
            "[permissions]\nallow = ['Read(a)']\ndeny = ['Bash(rm *)', 'Edit(a)', 'WebFetch(domain:a.b)', 'WebSearch', \
             'mcp__x__y', 'mcp__my-server__*', 'run_shell_command(rm)', 'edit']\n",
        );
        assert_eq!(world.verdict("echo"), "allow");
        world.append(".tailcue.toml", &format!("# {rule}\r\n[permissions]\r\ndeny = [\r\n'Bash(rm *)',\r\n'{rule}']"));
        assert_has(&world.check("echo").to_string(), &["deny", ".tailcue.toml, line 5:", meant]);
    }
}

#[test]
fn a_config_that_links_to_a_device_is_refused() {
    let world = World::new();
    std::os::unix::fs::symlink("/dev/zero", world.project.join(".tailcue.toml")).unwrap();
    assert_has(&world.check("echo").to_string(), &["deny", "not a regular file"]);
}

#[test]
fn a_project_widens_nothing_until_trusted_and_again_once_it_changes() {
    let world = World::new();
    let home = world.home.to_str().unwrap();
    let forged = format!("[[always]]\nproject = {0:?}\ndirectory = {0:?}\ncommand = 'rm a'\n", world.project);
    world.append(
        ".tailcue.toml",
        &format!("workspace_folders = ['~']\n{forged}[permissions]\nallow = ['Monitor(make)']\nsubstitution = 'ask'\n"),
    );
    world.append(".qwen/settings.json", "{\"permissions\": {\"allow\": [\"Monitor(npm test)\"]}}");
    let state = || {
        let in_home = world.run(&["--directory", home, "true"]).0 == 0;
        (
            ["make", "npm test", "rm a", "echo $(pwd)"]
                .map(|command| world.verdict(command).to_string())
                .join(" ")
                .replace('"', ""),
            in_home,
        )
    };
    let untrusted = ("ask ask ask deny".to_owned(), false);
    assert!(!world.output(&["trust"]).status.success() && !world.typing("no", &["trust"]).status.success());
    assert_eq!(state(), untrusted);
    assert_has(
        &String::from_utf8_lossy(&world.typing("yes", &["trust"]).stderr),
        &["allow Monitor(make)", "workspace folder ~"],
    );
    assert_eq!(state(), ("allow allow ask deny".to_owned(), true));
    world.append(".qwen/settings.json", "\n");
    assert_eq!(state(), untrusted);
}

#[test]
fn allow_needs_a_terminal_and_keeps_comments_and_layout() {
    for (before, after) in [
        ("", "[permissions]\nallow = [\"Monitor(make)\"]\n"),
        ("# only a comment", "# only a comment\n[permissions]\nallow = [\"Monitor(make)\"]\n"),
        (
            "[permissions] # p\nallow = [ 'Monitor(a)' ] # q\n",
            "[permissions] # p\nallow = [ 'Monitor(a)', \"Monitor(make)\" ] # q\n",
        ),
        (
            "\u{feff}# top\r\n[permissions]\r\nallow = [\r\n    'Monitor(a)' # why\r\n]\r\n\r\n[logs]\r\n",
            "\u{feff}# top\r\n[permissions]\r\nallow = [\r\n    'Monitor(a)', # why\r\n    \"Monitor(make)\",\r\n]\r\n\r\n[logs]\r\n",
        ),
    ] {
        let world = World::new();
        world.configure(before);
        assert!(!world.output(&["allow", "Monitor(make)"]).status.success());
        assert!(!world.typing("y", &["allow", "make"]).status.success());
        assert_eq!(fs::read_to_string(world.config_path()).unwrap(), before);
        for _ in 0..2 {
            assert!(world.typing("y", &["allow", "Monitor(make)"]).status.success());
            assert_eq!(fs::read_to_string(world.config_path()).unwrap(), after);
        }
        assert_eq!(world.verdict("make -j2"), "allow");
    }
}

#[test]
fn deny_rules_hold_for_run_and_for_host_approval() {
    let world = World::new();
    world.configure("permissions.deny = ['Monitor(touch)']");
    assert_eq!(world.run(&["touch new"]).0, 125);
    assert_has(&world.server().try_call("monitor", json!({"command": "touch new"})).unwrap_err(), &["Monitor(touch)"]);
}

#[test]
fn settings_take_effect() {
    let world = World::new();
    world.append("skills/a", "");
    world.configure(&format!(
        "overflow = 'drop'\nskills_folders = [{:?}]\nlogs = {{ max_mib = 1, total_mib = 2 }}",
        world.project.join("skills")
    ));
    let ids: Vec<_> = (0..3)
        .map(|_| world.run(&["seq 900000"]).1)
        .inspect(|objects| assert_eq!(objects.len(), 7))
        .map(|objects| objects[0]["task_id"].as_str().unwrap().to_owned())
        .collect();
    assert!(!world.output(&["logs", &ids[0]]).status.success());
    assert_has(&world.stdout(&["logs", &ids[2], "--grep", "^900000"]), &["[gap", "900000"]);
    assert_eq!(world.run(&["--directory", world.project.join("skills").to_str().unwrap(), "true"]).0, 125);
}

#[test]
#[cfg(target_os = "linux")]
fn sweep_group_spares_a_daemon() {
    use crate::support::{eventually, is_alive, signal};
    let world = World::new();
    world.configure("sweep = 'group'");
    world.run(&["setsid -f bash -c 'echo $$ >pids; exec sleep 600'; until [ -s pids ]; do sleep 0.02; done"]);
    let daemon = world.pids()[0];
    assert!(is_alive(daemon) && signal("KILL", daemon));
    eventually("the daemon is gone", || !is_alive(daemon));
}
