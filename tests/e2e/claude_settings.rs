//! Which of Claude Code's settings files count, and how they add up.

use crate::host_limits::{assert_verdicts, assert_verdicts_in, assert_verdicts_with_flags};
use crate::support::World;
use serde_json::json;

fn denying(rule: &str) -> String {
    json!({"permissions": {"deny": [rule]}}).to_string()
}

#[test]
fn the_main_checkouts_local_settings_hold_in_a_worktree() {
    let world = World::new();
    world.commit_all();
    world.append(".claude/settings.local.json", &denying("Read(/customers/**)"));
    for worktree in [world.project.join(".claude/worktrees/fix"), world.project.with_file_name("beside")] {
        world.git(&["worktree", "add", worktree.to_str().unwrap()]);
        assert_verdicts_in(&world, &worktree, "claude", &[("cat customers/a", "deny"), ("cat app.log", "allow")]);
    }
}

#[test]
fn in_a_subfolder_only_local_settings_come_from_the_top_and_their_paths_start_here() {
    let world = World::new();
    world.commit_all();
    world.append(".claude/settings.json", &denying("Read(shared.txt)"));
    world.append(".claude/settings.local.json", &denying("Read(/local.txt)"));
    world.append("web/.claude/settings.json", &denying("Read(/own.txt)"));
    let rows =
        [("cat shared.txt", "allow"), ("cat local.txt", "deny"), ("cat own.txt", "deny"), ("cat a/own.txt", "allow")];
    assert_verdicts_in(&world, &world.project.join("web"), "claude", &rows);
}

#[test]
fn a_credentials_file_of_the_sandbox_is_denied_while_that_is_on() {
    for (is_on, verdict) in [(true, "deny"), (false, "allow")] {
        let world = World::new();
        let files = json!([{"path": world.project.join("a.txt"), "mode": "deny"}, {"path": "./b.txt", "mode": "mask"}]);
        let settings = json!({"sandbox": {"enabled": is_on, "credentials": {"files": files}}});
        world.append(".claude/settings.json", &settings.to_string());
        assert_verdicts(&world, "claude", &[("cat a.txt", verdict), ("cat b.txt", verdict), ("cat c.txt", "allow")]);
    }
}

#[test]
fn a_project_cannot_lift_the_users_block_on_reads_outside() {
    let world = World::new();
    let blocking = |is_on: bool| json!({"permissions": {"blockReadsOutsideWorkingDirectories": is_on}}).to_string();
    world.append(".claude/settings.json", &blocking(false));
    assert_verdicts(&world, "claude", &[("tail /var/log/a.log", "allow")]);
    world.append(world.home.join(".claude/settings.json"), &blocking(true));
    assert_verdicts(&world, "claude", &[("tail /var/log/a.log", "deny"), ("tail a.log", "allow")]);
}

#[test]
fn a_project_in_a_denied_home_is_read_where_the_sandbox_allows_it() {
    let world = World::new();
    let project = world.home.join("code/app");
    let filesystem = json!({"denyRead": ["~/", "./customers"], "allowRead": ["."]});
    let settings = json!({"sandbox": {"enabled": true, "filesystem": filesystem}});
    world.append(project.join(".claude/settings.json"), &settings.to_string());
    world.append(project.join("src/a.txt"), "");
    let rows = [
        ("tail -f app.log", "allow"),
        ("tail -f logs/*.log", "allow"),
        ("grep -r TODO src", "allow"),
        ("tail -f ~/other.log", "deny"),
        ("tail -f ../app2/app.log", "deny"),
        // The more specific path wins.
        ("cat customers/a", "deny"),
    ];
    assert_verdicts_in(&world, &project, "claude", &rows);
}

#[test]
fn settings_from_the_program_that_started_it_only_tighten() {
    let world = World::new();
    world.configure("permissions.allow = ['Monitor(touch *)']");
    world.append(".claude/settings.json", r#"{"sandbox": {"enabled": true}}"#);
    let permissions = json!({"deny": ["Read(./a.csv)", "Bash(ps *)"], "ask": ["Bash(df *)"]});
    let managed = json!({"permissions": permissions, "sandbox": {"enabled": false}}).to_string();
    let rows = [("cat a.csv", "deny"), ("ps aux", "deny"), ("df", "ask"), ("touch a", "ask"), ("cat a.log", "allow")];
    assert_verdicts_with_flags(&world, "claude", &["--managed-settings", &managed, "a prompt"], &rows);
    assert_verdicts_with_flags(&world, "claude", &[&format!("--managed-settings={managed}")], &rows);
}

#[test]
fn each_settings_flag_counts() {
    let flags = ["--settings", "{}", "a prompt", "--settings", &denying("Bash(ps *)")];
    assert_verdicts_with_flags(&World::new(), "claude", &flags, &[("ps aux", "deny")]);
}

#[test]
fn settings_that_are_sent_out_of_our_sight_make_every_command_ask() {
    for (flag, verdict) in [
        ("--managed-settings-in-initialize", "ask"),
        ("--initialize-fields=settings,additionalDirectories", "ask"),
        ("--initialize-fields=additionalDirectories", "allow"),
    ] {
        assert_verdicts_with_flags(&World::new(), "claude", &[flag], &[("cat a.log", verdict)]);
    }
}

#[test]
fn a_negated_rule_is_an_exception_to_the_relative_ones_before_it() {
    for (rules, file, is_covered) in [
        (&["Read(*.log)", "Read(!app.log)"][..], "logs/app.log", false),
        (&["Read(*.log)", "Read(!app.log)"], "other.log", true),
        (&["Read(./logs/*)", "Read(!app.log)"], "logs/app.log", false),
        (&["Read(!app.log)", "Read(*.log)"], "app.log", true),
        (&["Read(*.log)", "Read(!app.log)", "Read(app.*)"], "app.log", true),
        (&["Read(/*.log)", "Read(!app.log)"], "app.log", true),
        (&["Read(logs/**)", "Read(!logs/app.log)"], "logs/app.log", true),
    ] {
        for list in ["deny", "ask"] {
            let world = World::new();
            world.append(".claude/settings.json", &json!({"permissions": {list: rules}}).to_string());
            assert_verdicts(&world, "claude", &[(&format!("tail {file}"), if is_covered { list } else { "allow" })]);
        }
    }
    let world = World::new();
    world.append(world.home.join(".claude/settings.json"), &denying("Read(*.log)"));
    world.append(".claude/settings.json", &denying("Read(!app.log)"));
    assert_verdicts(&world, "claude", &[("tail app.log", "deny")]);
}

#[test]
fn a_project_config_root_gives_the_settings_and_their_paths_start_here() {
    let world = World::new();
    let other = world.project.with_file_name("other");
    world.append(other.join(".claude/settings.json"), &denying("Read(/one.txt)"));
    world.append(other.join(".claude/settings.local.json"), &denying("Bash(ps *)"));
    let rows = [("cat one.txt", "deny"), ("ps aux", "deny"), ("cat two.txt", "allow")];
    assert_verdicts_with_flags(&world, "claude", &["--project-config-root", other.to_str().unwrap()], &rows);
}
