//! What `install` and `uninstall` do to a home folder. A script stands in for each host's own commands.

use crate::support::{Client, World, assert_has};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Output;

const HOSTS: [&str; 5] = ["qwen", "claude", "codex", "opencode", "gemini"];
const SETTINGS: [(&str, &str); 3] =
    [("qwen", ".qwen/settings.json"), ("claude", ".claude/settings.json"), ("gemini", ".gemini/settings.json")];
const POLICY: &str = ".gemini/policies/tailcue.toml";
const COPY: &str = ".local/share/tailcue/bin/tailcue";
const PLUGIN: &str = ".config/opencode/plugins/tailcue.js";

/// A home folder, the hosts, and a binary that a test may replace.
struct Machine {
    world: World,
    program: PathBuf,
}

fn write_script(path: &Path, body: &str, mode: u32) {
    // A child process writes it, since a file that this one holds open while another test forks cannot be run.
    let script = format!("rm -f \"$0\"; printf '#!/bin/sh\\n%s\\n' \"$1\" >\"$0\"; chmod {mode:o} \"$0\"");
    assert!(std::process::Command::new("sh").args(["-c", &script]).arg(path).arg(body).status().unwrap().success());
}

impl Machine {
    fn new() -> Self {
        let world = World::new();
        HOSTS.iter().for_each(|host| write_script(&world.project.join(host), "", 0o755));
        Machine { world, program: env!("CARGO_BIN_EXE_tailcue").into() }
    }

    /// With all that release 0.1.0 wrote for the five hosts, given every flag.
    fn with_old_install() -> Self {
        let machine = Machine::new();
        let files: BTreeMap<String, String> = serde_json::from_str(include_str!("data/installed-0.1.0.json")).unwrap();
        for (path, text) in files {
            machine.write(&path, &text.replace("@HOME@", machine.world.home.to_str().unwrap()));
        }
        machine
    }

    fn move_binary(&mut self, name: &str) {
        let copy = self.world.project.join(name);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        assert!(self.world.command("cp").args([&self.program, &copy]).status().unwrap().success());
        self.program = copy;
    }

    fn output(&self, arguments: &[&str]) -> Output {
        self.world.command(&self.program).args(arguments).env("PATH", &self.world.project).output().unwrap()
    }

    fn run(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn fail(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    }

    fn install(&self, host: &str) -> String {
        self.run(&["install", host, "--experimental", "--replace-builtin"])
    }

    fn uninstall(&self, host: &str) -> String {
        self.run(&["uninstall", host])
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.world.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.world.home.join(path)).unwrap()).into()
    }

    /// Every file in the home folder.
    fn files(&self) -> BTreeMap<String, String> {
        let found = self.world.command("find").current_dir(&self.world.home).args([".", "-type", "f"]).output();
        let paths = String::from_utf8(found.unwrap().stdout).unwrap();
        paths.lines().map(|path| (path[2..].to_owned(), self.read(path))).collect()
    }
}

#[test]
fn a_file_of_the_users_stays_and_ours_goes_beside_it() {
    for (host, path, ours) in [("gemini", POLICY, "tailcue-2.toml"), ("opencode", PLUGIN, "tailcue-2.js")] {
        let machine = Machine::new();
        machine.write(path, "mine\n");
        let before = machine.files();
        assert_has(&machine.install(host), &[ours]);
        assert_eq!(machine.read(path), "mine\n");
        assert_has(&machine.install(host), &["Nothing to change"]);
        machine.uninstall(host);
        assert_eq!(machine.files(), before);
    }
}

#[test]
fn an_extension_of_the_users_by_our_name_stops_the_install_and_survives_uninstall() {
    let extensions = [
        ("gemini", ".gemini/extensions/tailcue/gemini-extension.json", "mine"),
        ("qwen", ".qwen/extensions/tailcue/qwen-extension.json", "mine"),
        ("claude", ".claude/plugins/known_marketplaces.json", r#"{"tailcue": {}}"#),
        ("codex", ".codex/config.toml", "[marketplaces.tailcue]"),
    ];
    for (host, path, text) in extensions {
        let machine = Machine::new();
        write_script(&machine.world.project.join(host), "echo ran >$HOME/ran", 0o755);
        machine.write(path, text);
        let before = machine.files();
        assert_has(&machine.fail(&["install", host]), &["tailcue"]);
        machine.uninstall(host);
        assert_eq!(machine.files(), before);
    }
}

#[test]
fn a_linked_settings_file_stays_a_link_with_its_mode() {
    for (host, path) in SETTINGS {
        for dangling in [false, true] {
            let machine = Machine::new();
            let (link, real) = (machine.world.home.join(path), machine.world.home.join("dotfiles/real"));
            if !dangling {
                machine.write("dotfiles/real", "{}\n");
                fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
            }
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            symlink("../dotfiles/real", &link).unwrap();
            machine.install(host);
            assert!(link.is_symlink() && machine.files().contains_key("dotfiles/real"));
            machine.uninstall(host);
            assert!(link.is_symlink());
            let before = if dangling { BTreeMap::new() } else { [("dotfiles/real".into(), "{}\n".into())].into() };
            assert_eq!(machine.files(), before);
            assert!(dangling || real.metadata().unwrap().permissions().mode() & 0o777 == 0o640);
        }
    }
}

#[test]
fn a_link_that_the_hosts_command_replaces_is_put_back() {
    let machine = Machine::new();
    let rewrite = r#"cd ~/.qwen; /bin/rm settings.json; echo '{"migrated": 1}' >settings.json"#;
    write_script(&machine.world.project.join("qwen"), rewrite, 0o755);
    machine.write(".qwen/real", "{}");
    let link = machine.world.home.join(".qwen/settings.json");
    symlink("real", &link).unwrap();
    machine.install("qwen");
    assert!(link.is_symlink());
    assert_has(&machine.read(".qwen/real"), &["migrated", "task_list"]);
}

#[test]
fn a_value_that_the_user_changed_is_kept() {
    let path = ".gemini/settings.json";
    for (machine, installs) in
        [(Machine::new(), [true, false]), (Machine::new(), [true, true]), (Machine::with_old_install(), [false, false])]
    {
        installs[0].then(|| machine.install("gemini"));
        machine.write(path, &machine.read(path).replace("inject", "notify"));
        installs[1].then(|| machine.install("gemini"));
        machine.uninstall("gemini");
        let left: Value = serde_json::from_str(&machine.read(path)).unwrap();
        assert_eq!(left, json!({"tools": {"shell": {"backgroundCompletionBehavior": "notify"}}}));
    }
}

#[test]
fn files_that_the_user_edited_or_added_are_kept() {
    let hooks = ".local/share/tailcue/hosts/qwen/hooks/hooks.json";
    for (host, path) in [("gemini", POLICY), ("opencode", PLUGIN), ("qwen", hooks)] {
        for is_old in [false, true] {
            let machine = if is_old { Machine::with_old_install() } else { Machine::new() };
            (!is_old).then(|| machine.install(host));
            let (edited, added) = (machine.read(path) + "// mine\n", format!("{path}.notes"));
            machine.write(path, &edited);
            machine.write(&added, "mine");
            for verb in ["uninstall", "install", "uninstall"] {
                let said = machine.run(&[verb, host]);
                assert_has(&said, &["which you edited"]);
                assert!(!said.contains("tailcue-2"), "{said}");
                assert_eq!((machine.read(path), machine.read(&added)), (edited.clone(), "mine".into()));
            }
        }
    }
}

#[test]
fn rules_that_were_there_before_stay() {
    let text =
        "{\n  \"permissions\": {\n    \"allow\": [\"mcp__tailcue__task_list\"],\n    \"deny\": [\"Monitor\"]\n  }\n}\n";
    for (host, path) in SETTINGS {
        let machine = Machine::new();
        machine.write(path, text);
        machine.install(host);
        machine.install(host);
        machine.uninstall(host);
        assert_eq!(machine.files(), [(path.into(), text.into())].into());
    }
}

#[test]
fn an_install_that_failed_or_was_killed_can_be_undone() {
    for host in ["qwen", "claude", "codex"] {
        for failure in ["exit 1", "kill -KILL $PPID"] {
            let machine = Machine::new();
            write_script(&machine.world.project.join(host), failure, 0o755);
            assert!(!machine.output(&["install", host]).status.success() && !machine.files().is_empty());
            machine.uninstall(host);
            assert_eq!(machine.files(), BTreeMap::new());
        }
    }
}

#[test]
fn a_repeat_install_replaces_our_older_files() {
    let mut machine = Machine::with_old_install();
    for name in ["first", "second"] {
        machine.move_binary(name);
        HOSTS.iter().for_each(|host| assert!(!machine.install(host).contains("Kept")));
        let files = machine.files();
        assert_has(&files[PLUGIN], &[machine.program.to_str().unwrap()]);
        assert!(!files.iter().any(|(path, text)| path.contains("tailcue-2") || text.contains("/opt/bin")));
        for settings in [".qwen/settings.json", ".claude/settings.json", ".gemini/policies/tailcue.toml"] {
            assert_has(&files[settings], &["task_stop", "task_update", "task_input"]);
        }
    }
    HOSTS.iter().for_each(|host| drop(machine.uninstall(host)));
    assert_eq!(machine.files(), BTreeMap::new());
}

#[test]
fn a_binary_that_will_not_last_is_copied_and_any_other_is_named() {
    let versioned = format!("node_modules/.pnpm/tailcue-linux-x64@{}/bin", env!("CARGO_PKG_VERSION"));
    for (folder, is_copied) in [
        (".npm/_npx/0a1b/node_modules/tailcue-linux-x64/bin", true),
        ("uv/archive-v0/0a1b/bin", true),
        ("Library/Caches/pipx/0a1b/bin", true),
        (&versioned, true),
        ("lib/node_modules/tailcue/node_modules/tailcue-linux-x64/bin", false),
        ("uv/tools/tailcue/bin", false),
    ] {
        let mut machine = Machine::new();
        machine.move_binary(&format!("{folder}/tailcue"));
        machine.install("opencode");
        let copy = machine.world.home.join(COPY);
        assert_eq!(copy.exists(), is_copied, "{folder}");
        assert_has(&machine.read(PLUGIN), &[if is_copied { &copy } else { &machine.program }.to_str().unwrap()]);
    }
}

#[test]
fn the_copy_outlives_the_cache_is_renewed_and_goes_with_the_last_host() {
    let mut machine = Machine::with_old_install();
    machine.move_binary("_npx/tailcue");
    let copy = machine.world.home.join(COPY);
    assert_has(&machine.run(&["install", "qwen", "--dry-run"]), &["would copy"]);
    assert!(!copy.exists());
    HOSTS.iter().for_each(|host| drop(machine.install(host)));
    write_script(&copy, "echo older", 0o755);
    assert_has(&String::from_utf8_lossy(&machine.output(&["doctor", "opencode"]).stdout), &["NO   its files"]);
    assert_has(&machine.install("opencode"), &["copy this binary"]);
    assert_has(&machine.install("opencode"), &["Nothing to change"]);

    fs::remove_file(&machine.program).unwrap();
    machine.program = copy;
    assert_has(&machine.install("opencode"), &["Nothing to change"]);
    // Each of these runs the copy, so it must stay until the last.
    HOSTS.iter().for_each(|host| drop(machine.uninstall(host)));
    assert_eq!(machine.files(), BTreeMap::new());
}

#[test]
fn with_no_host_named_those_on_path_are_offered() {
    let machine = Machine::new();
    let remove = |host: &str| fs::remove_file(machine.world.project.join(host)).unwrap();
    ["claude", "codex"].into_iter().for_each(remove);
    let listed = machine.output(&["install"]);
    let list = String::from_utf8(listed.stdout).unwrap();
    assert_has(&list, &["tailcue install qwen", "tailcue install opencode", "tailcue install gemini"]);
    assert!(listed.status.code() == Some(1) && !list.contains("claude"));
    assert_has(&machine.run(&["install", "--dry-run"]), &["opencode:\nwould write"]);
    assert_eq!(machine.files(), BTreeMap::new());

    write_script(&machine.world.project.join("qwen"), "exit 1", 0o755);
    let asked = World::type_into(machine.world.tailcue(&["install"]).env("PATH", &machine.world.project), "y\ny\n");
    assert_has(&String::from_utf8_lossy(&asked.stderr), &["tailcue: qwen: could not", "Connect gemini?"]);
    let files = machine.files();
    assert!(asked.status.code() == Some(1) && files.contains_key(PLUGIN) && !files.contains_key(POLICY));

    ["qwen", "opencode", "gemini"].into_iter().for_each(remove);
    assert_has(&machine.fail(&["install"]), &["no host is on PATH"]);
}

#[test]
fn an_old_install_is_removed_whole() {
    let machine = Machine::with_old_install();
    HOSTS.iter().for_each(|host| drop(machine.uninstall(host)));
    assert_eq!(machine.files(), BTreeMap::new());
    assert!(
        [".gemini/extensions/tailcue", ".local/share/tailcue"].iter().all(|path| !machine
            .world
            .home
            .join(path)
            .exists())
    );
}

#[test]
fn no_hook_gives_a_verdict_when_the_binary_is_broken() {
    let mut machine = Machine::new();
    machine.move_binary("it's a copy");
    HOSTS.iter().for_each(|host| drop(machine.install(host)));
    let mut commands = std::collections::BTreeSet::new();
    for (_, text) in machine.files().iter().filter(|(path, _)| path.ends_with("hooks.json")) {
        let file: Value = serde_json::from_str(text).unwrap();
        let groups = file["hooks"].as_object().unwrap().values().flat_map(|groups| groups.as_array().unwrap());
        commands.extend(groups.map(|group| group["hooks"][0]["command"].as_str().unwrap().to_owned()));
    }
    assert_eq!(commands.len(), 5);
    let run = |command: &str| machine.world.command("sh").args(["-c", command]).output().unwrap();
    let check = || {
        for command in &commands {
            let output = run(command);
            assert!(output.status.success(), "{command}");
            assert!(command.contains("rewake") || output.stdout == b"{}\n", "{command}");
        }
    };
    for (body, mode) in [("exit 2", 0o755), ("exit 101", 0o755), ("kill -KILL $$", 0o755), ("", 0o644)] {
        write_script(&machine.program, body, mode);
        check();
    }
    fs::remove_file(&machine.program).unwrap();
    check();
    write_script(&machine.program, "exit $4", 0o755);
    assert_eq!(run(commands.iter().find(|command| command.contains("rewake")).unwrap()).status.code(), Some(2));
}

#[test]
fn always_matches_afterwards_however_the_config_was_saved() {
    let commands = [
        "touch a\ntouch b",
        "touch a\r\ntouch b",
        "touch 'a\rb'",
        "touch\t\"a\" '''b''' \"\"\"c\"\"\"\ntouch \\\n d  \n",
        "touch a  ",
    ];
    for start in ["# mine\n", "# mine\r\n", "\u{feff}# mine\r\n[permissions]\nallow = []\r\n", ""] {
        let world = World::new();
        let real = world.home.join("real.toml");
        // With no text, the link dangles.
        (!start.is_empty()).then(|| fs::write(&real, start).unwrap());
        fs::create_dir_all(world.config_path().parent().unwrap()).unwrap();
        symlink(&real, world.config_path()).unwrap();
        let mut client = Client::start(world.tailcue(&["mcp"]), "2025-11-25", json!({"elicitation": {}}));
        client.answers["elicitation/create"] = json!({"action": "accept", "content": {"approve": "always"}});
        commands.iter().chain(&commands).for_each(|command| drop(client.monitor(command)));
        assert_eq!(client.asked.len(), commands.len(), "{start:?}");
        let text = fs::read_to_string(&real).unwrap();
        assert!(world.config_path().is_symlink() && text.starts_with(start.split_inclusive('\n').next().unwrap_or("")));
        // An editor may change the line ends later.
        fs::write(&real, text.replace("\r\n", "\n").replace('\n', "\r\n")).unwrap();
        assert_eq!(world.verdict(commands[0]), "allow");
    }
}

#[test]
fn uninstall_removes_a_settings_file_only_if_install_made_it_and_it_holds_nothing() {
    for (host, path) in SETTINGS {
        let machine = Machine::new();
        machine.install(host);
        assert!(machine.files().contains_key(path), "{host}");
        machine.uninstall(host);
        assert_eq!(machine.files(), BTreeMap::new(), "{host}");

        machine.install(host);
        let mut settings: Value = serde_json::from_str(&machine.read(path)).unwrap();
        settings["theme"] = "dark".into();
        machine.write(path, &settings.to_string());
        machine.uninstall(host);
        assert_has(&machine.read(path), &["dark"]);

        machine.write(path, "{}\n");
        machine.install(host);
        machine.uninstall(host);
        assert!(machine.files().contains_key(path), "{host}");
    }
}

#[test]
fn with_a_receipt_that_does_not_list_created_files_an_emptied_settings_file_goes() {
    for (host, path) in SETTINGS {
        for own_text in ["{}\n", "{\"theme\": \"dark\"}\n"] {
            let machine = Machine::new();
            machine.write(path, own_text);
            machine.install(host);
            let receipt_path = format!(".local/share/tailcue/hosts/{host}.receipt.json");
            let mut receipt: Value = serde_json::from_str(&machine.read(&receipt_path)).unwrap();
            receipt.as_object_mut().unwrap().remove("created");
            machine.write(&receipt_path, &receipt.to_string());
            machine.uninstall(host);
            assert_eq!(machine.files().contains_key(path), own_text.contains("dark"), "{host}");
        }
    }
}

#[test]
fn doctor_says_when_a_host_is_too_old() {
    let machine = Machine::new();
    machine.install("opencode");
    let report = |version: &str| {
        write_script(&machine.world.project.join("opencode"), &format!("echo '{version}'"), 0o755);
        String::from_utf8(machine.output(&["doctor", "opencode"]).stdout).unwrap()
    };
    // As text, 1.2 would come after 1.19.
    let old = report("opencode 1.2.30 (stable)");
    assert_has(&old, &["NO   opencode is 1.", "it is 1.2.30", "update opencode"]);
    for version in ["1.100.0", "v20.0.0-beta.1"] {
        let new = report(version);
        assert!(new.contains(" or later") && !new.contains("NO   opencode is"), "{new}");
    }
    let unknown = report("a build from source");
    assert!(unknown.contains("its files are current") && !unknown.contains(" or later"), "{unknown}");
}

#[test]
fn codex_is_told_to_show_the_tools_from_the_first_request() {
    let machine = Machine::new();
    machine.install("codex");
    let manifests = machine.files().into_values().filter_map(|text| serde_json::from_str::<Value>(&text).ok());
    let servers: Vec<Value> = manifests.filter_map(|file| file.pointer("/mcpServers/tailcue").cloned()).collect();
    assert_eq!(servers.iter().map(|server| &server["omit_tools_from"]).collect::<Vec<_>>(), [&json!(["deferred"])]);
}
