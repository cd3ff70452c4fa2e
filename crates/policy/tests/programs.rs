//! Uses from the table whose verdict depends on the files beside them.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod scratch;

use scratch::{Scratch, assert_rows};

const PLAIN: &str = "services:\n  web:\n    image: nginx\n    ports: ['${PORT:-80}:80']\n";
const REMOTE: &str = "include:\n  - https://example.invalid/${VALUE}.git\n";

fn judge(files: &[(&str, &str)], rows: &str) {
    let scratch = Scratch::new(&files.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    for (name, text) in files {
        std::fs::write(scratch.project.join(name), text).unwrap();
    }
    println!("{files:?}");
    assert_rows(&scratch.policy(scratch.rules(&[], &[], &[])), rows);
}

#[test]
fn an_ordinary_compose_project_is_allowed() {
    let rows = "allow docker compose logs -f\nallow docker-compose ps";
    judge(&[], rows);
    for text in [
        PLAIN,
        "\u{feff}# include: oci://x\r\nservices:\r\n  web:\r\n    image: nginx\r\n",
        "x-base: &base\n  image: nginx\nservices:\n  a:\n    <<: *base\n  b:\n    <<: [*base]\n    extends: a\n",
        "services:\n  a:\n    ports: !reset []\n    volumes: !override ['a:/b']\n    build: https://example.invalid/a.git\n",
        "include:\n  - sub/a.yml\n  - path: [sub/a.yml]\n    env_file: sub/vars\n    project_directory: sub\n",
        "services:\n  a:\n    extends: {file: sub/a.yml, service: web}\n",
    ] {
        let settings = "TOKEN=1\nCOMPOSE_FILE=compose.yaml:sub/b.yml\nMY_DOCKER_HOST=x\n";
        judge(
            &[("compose.yaml", text), ("sub/a.yml", "include: [b.yml]"), ("sub/b.yml", PLAIN), (".env", settings)],
            rows,
        );
    }
}

#[test]
fn a_compose_file_that_may_fetch_asks() {
    for text in [
        REMOTE,
        "include: ['oci://example.invalid/a']",
        "include: ['${WHERE}']",
        "include: [github.com/a/b]",
        "include: [{path: [a.yml, 'git@example.invalid:a']}]",
        "include: [{path: a.yml, PATH: 'oci://example.invalid/a'}]",
        "include: !override ['oci://example.invalid/a']",
        "include: !reset ['oci://example.invalid/a']",
        "include: [missing.yml]",
        "\"\\x69nclude\": ['oci://example.invalid/a']",
        "!!binary aW5jbHVkZQ==: ['oci://example.invalid/a']",
        "x-key: &key include\n*key : ['oci://example.invalid/a']",
        "x-a: &a\n  include: ['oci://example.invalid/a']\n<<: *a",
        "# note\u{2028}include: ['oci://example.invalid/a']",
        "services: {}\n---\ninclude: ['oci://example.invalid/a']",
        "services: {}\n...\n---\ninclude: ['oci://example.invalid/a']",
        "services:\n  a:\n    extends: {file: 'https://example.invalid/a.git', service: a}",
        "x-a: &a\n  extends: {file: 'oci://example.invalid/a', service: a}\nservices:\n  a:\n    <<: *a",
        "services: [",
    ] {
        judge(&[("compose.yaml", text), ("a.yml", PLAIN)], "ask docker compose ps\nask docker-compose logs -f");
    }
}

#[test]
fn every_compose_file_that_would_be_loaded_is_checked() {
    let asks = "ask docker compose ps";
    judge(&[("compose.yaml", PLAIN), ("docker-compose.override.yml", REMOTE)], asks);
    judge(&[("../docker-compose.yml", REMOTE)], asks);
    judge(&[("compose.yaml", "include: [a/a.yml]"), ("a/a.yml", "include: [b.yml]"), ("a/b.yml", REMOTE)], asks);
    judge(&[("compose.yaml", "services: {a: {extends: {file: a.yml, service: a}}}"), ("a.yml", REMOTE)], asks);
    for settings in [
        "COMPOSE_FILE=compose.yaml:a.yml",
        "export COMPOSE_FILE='a.yml'",
        "COMPOSE_FILE: a.yml",
        "COMPOSE_FILE=${OTHER}",
        "COMPOSE_FILE=oci://example.invalid/a",
        "DOCKER_HOST=tcp://example.invalid",
    ] {
        judge(&[("compose.yaml", PLAIN), ("a.yml", REMOTE), (".env", settings)], asks);
    }
    judge(
        &[("compose.yaml", PLAIN), ("a/compose.yaml", REMOTE)],
        "allow docker compose ps
         allow docker compose -f compose.yaml ps
         ask docker compose -f compose.yaml -f a/compose.yaml ps
         ask docker compose -f missing.yaml ps
         ask cd a && docker compose top",
    );
}

#[test]
fn a_glob_that_matches_a_flag_asks() {
    judge(
        &[("a.log", ""), ("--files0-from=list", "")],
        "ask wc -l *\nask du -s *\nask grep x *\nallow wc -l *.log\nallow wc -l ./*\nallow wc -l -- *",
    );
}

#[test]
fn a_pattern_that_may_be_a_flag_may_search_the_folder() {
    judge(
        &[(".env", "KEY=1"), ("a.log", "")],
        "ask echo -r | while read x; do grep \"$x\" KEY; done
         allow echo -r | while read x; do grep -e \"$x\" a.log; done",
    );
}

#[test]
fn systemctl_asks_before_it_shows_every_field_of_the_journal() {
    judge(
        &[],
        "allow systemctl status web
        allow systemctl status -o cat web
        ask systemctl status -o verbose web
        ask systemctl status -overbose web
        ask systemctl status --output=json web",
    );
}
