//! A command is judged under the variables that it will start with.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

mod scratch;

use scratch::{PATH, Scratch, allowed, assert_rows};
use std::time::Duration;
use tailcue_policy::{Permissions, Policy, Workspace};

fn workspace(scratch: &Scratch, variables: &[(&str, &str)]) -> Workspace {
    let usual = [("PATH", PATH), ("HOME", scratch.home.to_str().unwrap())];
    scratch.workspace.clone().with_environment(usual.iter().chain(variables).copied())
}

fn policy(scratch: &Scratch, variables: &[(&str, &str)]) -> Policy {
    Policy::new(workspace(scratch, variables), Permissions::default())
}

#[test]
fn a_variable_that_steers_a_command_makes_it_ask() {
    let scratch = Scratch::new(&["logs/a", "src/a", "src/.env"]);
    for (name, value, command) in [
        ("PATH", ".:/usr/bin:/bin", "cat logs/a"),
        ("GIT_DIR", "elsewhere", "git status"),
        ("RIPGREP_CONFIG_PATH", "flags", "rg a src"),
        ("CDPATH", "..", "cd logs && cat a"),
        ("COMPOSE_FILE", "missing.yaml", "docker compose ps"),
        ("RANDOM", "text", "echo $RANDOM"),
        ("level", "1", "level=2; echo $level"),
    ] {
        assert_rows(&policy(&scratch, &[]), &format!("allow {command}"));
        assert_rows(&policy(&scratch, &[(name, value)]), &format!("ask {command}"));
    }
}

#[test]
fn expansions_take_the_given_values() {
    let scratch = Scratch::new(&["ann", ".env"]);
    assert_rows(&policy(&scratch, &[("USER", "ann")]), "allow cat $USER\nallow cat $HOME/project/ann");
    assert_rows(&policy(&scratch, &[("USER", ".env")]), "ask cat $USER");
    let homeless = scratch.workspace.clone().with_environment([("PATH", PATH)]);
    assert_rows(&Policy::new(homeless, Permissions::default()), "ask cat $HOME/project/ann");
}

#[test]
fn the_variables_of_the_process_are_the_default_and_no_more() {
    let scratch = Scratch::new(&[]);
    assert_rows(&scratch.policy(Permissions::default()), "ask CARGO_PKG_NAME=a; echo a");
    assert_rows(&policy(&scratch, &[]), "allow CARGO_PKG_NAME=a; echo a");
}

#[test]
fn confinement_leaves_open_what_the_variables_name() {
    let scratch = Scratch::new(&["a"]);
    let confinement = |variables, command| allowed(&policy(&scratch, variables), command).confinement().unwrap();
    assert_eq!(confinement(&[], "cat a").hidden.as_ref(), Some(&scratch.home));
    let libraries = [("LD_LIBRARY_PATH", scratch.home.to_str().unwrap())];
    assert_eq!(confinement(&libraries, "cat a").hidden, None);
    assert_eq!(confinement(&[], "docker ps").denies_tcp, confinement(&[], "cat a").denies_tcp);
    assert!(!confinement(&[("DOCKER_HOST", "tcp://docker.invalid")], "docker ps").denies_tcp);
}

#[test]
fn git_is_asked_under_the_given_variables() {
    let (scratch, limit) = (Scratch::new(&["a", ".env"]), Duration::from_secs(60));
    if !scratch.run("git --version", limit) {
        return tailcue_testing::skip("git is not installed");
    }
    assert!(scratch.run("git init -q && git add a && GIT_INDEX_FILE=~/index git add .env", limit));
    let index = scratch.home.join("index");
    assert_rows(&policy(&scratch, &[]), "allow git diff --cached");
    assert_rows(&policy(&scratch, &[("GIT_INDEX_FILE", index.to_str().unwrap())]), "ask git diff --cached");
}

#[test]
fn another_home_does_not_move_the_users_settings() {
    let scratch = Scratch::new(&["../.qwen/settings.json"]);
    std::fs::write(scratch.home.join(".qwen/settings.json"), r#"{"permissions": {"deny": ["Monitor(date)"]}}"#)
        .unwrap();
    let workspace = workspace(&scratch, &[("HOME", scratch.project.to_str().unwrap())]);
    assert_rows(&Policy::load(&workspace).unwrap(), "deny date");
}
