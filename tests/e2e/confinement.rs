//! What Landlock denies a read-only command, and what it must leave alone.

use crate::support::{World, assert_has, eventually, has};
use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

/// Whether the kernel has Landlock and is at least this version. If not, it says so.
fn has_landlock(since: [u32; 2]) -> bool {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    let version: Vec<u32> = release.split(['.', '-']).take(2).map(|part| part.parse().unwrap()).collect();
    let found = version[..] >= since[..]
        && fs::read_to_string("/proc/kallsyms").is_ok_and(|symbols| symbols.contains("landlock_restrict_self"))
        && fs::read_to_string("/sys/kernel/security/lsm").map_or(true, |modules| modules.contains("landlock"));
    if !found {
        tailcue_testing::skip_without_landlock();
    }
    found
}

/// A world with its project inside the home folder, as most are.
fn world() -> World {
    let mut world = World::new();
    world.project = world.home.join("project");
    world.append("a.log", "ordinary\n");
    world.append(world.home.join("letter.txt"), "private\n");
    world
}

fn run(world: &World, command: &str) -> Command {
    assert_eq!(world.check(command)["reason"], "The command is read-only.", "{command}");
    let mut run = world.tailcue(&["run", command]);
    run.env("PATH", format!("{}/bin:/usr/bin:/bin", world.home.display()));
    run
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Runs `command` once `change` has been made after its start.
fn output_after(world: &World, command: &str, change: impl FnOnce()) -> String {
    let (log, go) = (world.project.join("output"), world.project.join("go"));
    let command = format!("echo $((40+2))nd; until [ -e go ]; do sleep 0.02; done; {command}");
    let file = fs::File::create(&log).unwrap();
    let mut child = run(world, &command).stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
    eventually("the command has started", || fs::read_to_string(&log).unwrap().contains("42nd"));
    change();
    fs::write(&go, "").unwrap();
    child.wait().unwrap();
    fs::remove_file(go).unwrap();
    fs::read_to_string(log).unwrap()
}

fn install(world: &World, name: &str, script: &str) {
    let file = world.home.join("bin").join(name);
    world.append(&file, &format!("#!/bin/bash\n{script}\n"));
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_link_that_is_swapped_after_the_start_cannot_reach_the_home_folder() {
    if !has_landlock([5, 13]) {
        return;
    }
    let (beside, inside) = (World::new(), world());
    beside.append("a.log", "ordinary\n");
    beside.append(beside.home.join("letter.txt"), "private\n");
    for world in [beside, inside] {
        let link = world.project.join("current.log");
        symlink(&world.home, world.home.with_file_name("alias")).unwrap();
        symlink("a.log", &link).unwrap();
        let output = output_after(&world, "cat a.log current.log | grep -v nothing", || {
            fs::remove_file(&link).unwrap();
            symlink(world.home.join("letter.txt"), &link).unwrap();
        });
        assert_has(&output, &["ordinary", "current.log: Permission denied"]);
        assert!(!output.contains("private"), "{output}");
    }
}

#[test]
fn logs_that_appear_or_rotate_after_the_start_are_read() {
    let world = world();
    let outside = world.home.with_file_name("outside");
    for log in [world.project.join("a.log"), world.project.join("new/b.log"), outside.join("c.log")] {
        let output = output_after(&world, &format!("cat {}", log.display()), || {
            let _ = fs::rename(&log, log.with_extension("1"));
            world.append(&log, "fresh\n");
        });
        assert_has(&output, &["fresh", "Exited with code 0"]);
    }
}

#[test]
fn programs_and_their_settings_in_the_home_folder_work() {
    let world = world();
    install(&world, "uptime", "cat ~/letter.txt");
    assert_has(&output(&mut run(&world, "timeout 30 bash -c uptime")), &["private"]);
    if has("/usr/bin/jq") {
        world.append(world.home.join(".jq"), "def answer: 6 * 7000;");
        assert_has(&output(&mut run(&world, "jq -n answer")), &["42000"]);
    }
    if has("/usr/bin/git") {
        world.append(world.home.join(".gitconfig"), "[status]\nshort = true\n");
        assert!(world.command("git").args(["init", "-q"]).status().unwrap().success());
        assert_has(&output(&mut run(&world, "git status")), &["?? a.log"]);
    }
    if let Ok(zone) = fs::read("/usr/share/zoneinfo/Asia/Tokyo") {
        fs::write(world.home.join("zone"), zone).unwrap();
        assert_has(&output(run(&world, "date +%Z").env("TZ", world.home.join("zone"))), &["JST"]);
    }
}

#[test]
fn only_a_program_that_needs_the_network_can_connect() {
    if !has_landlock([6, 7]) {
        return;
    }
    let (world, listener) = (world(), TcpListener::bind("127.0.0.1:0").unwrap());
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    for name in ["uptime", "docker", "kubectl"] {
        install(&world, name, &format!(": </dev/tcp/127.0.0.1/{}", address.port()));
    }
    for command in ["uptime", "docker ps"] {
        assert_has(&output(&mut run(&world, command)), &["connect: Permission denied"]);
        assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock, "{command}");
    }
    for command in
        [&mut run(&world, "kubectl get pods"), run(&world, "docker ps").env("DOCKER_HOST", format!("tcp://{address}"))]
    {
        assert_has(&output(command), &["Exited with code 0"]);
        listener.accept().unwrap();
    }
}
