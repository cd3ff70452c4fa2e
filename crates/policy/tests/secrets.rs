//! Which files a command may show: secrets, the home folder and a host's limits.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

mod scratch;

use scratch::{PATH, Scratch, allowed, assert_rows};
use std::fs::write;
use std::os::unix::fs::symlink;
use std::time::Duration;
use tailcue_policy::{Permissions, Policy, ReadLimits, Verdict, Workspace};

fn assert_cat(policy: &Policy, verdict: &str, paths: &str) {
    let rows: Vec<String> = paths.split_whitespace().map(|path| format!("{verdict} cat {path}")).collect();
    assert_rows(policy, &rows.join("\n"));
}

#[test]
fn credential_files_and_their_copies_ask() {
    let scratch = Scratch::new(&[]);
    let policy = scratch.policy(Permissions::default());
    assert_cat(
        &policy,
        "ask",
        "terraform.tfstate.backup terraform.tfstate.1699.backup prod.auto.tfvars.json server.pem.bak server.PEM~
        server.key_old AuthKey.p8 github_id_rsa deploy_ed25519 serviceAccountKey.json service-account.json kubeconfig
        prod.kubeconfig .dev.vars .dev.vars.staging .git/config .git/modules/a/config .GIT/Config.bak .env~ '#.env#'
        .ENV.Local env.backup env_old prod.env.1 .npmrc .npmrc.bak .netrc _netrc ..netrc.swp release.keystore
        vault.kdbx api.example.com.key example.key token.json github_token.txt passwords.csv api-keys.yaml
        .docker/config.json secrets/db.txt .ssh/notes.md wp-config.php.bak /var/backups/shadow.bak /etc/ssl/private/a",
    );
    assert_cat(
        &policy,
        "allow",
        ".env.example .env.local.sample secrets.example.yaml id_rsa.pub secrets.rs keys.ts src/secrets/mod.rs env.d.ts
        password_reset.py tokenizer.json keyboard.json package.json .git/HEAD config logs/secret-service.log
        logs/token.log.1 env/pyvenv.cfg environment.yml /var/log/syslog /var/log/auth.log.2.gz /tmp/build.out",
    );
}

#[test]
fn files_in_a_home_folder_ask_unless_they_are_logs() {
    let scratch = Scratch::new(&["a.txt", "../Documents/letter.txt", "../app/web.log"]);
    symlink("../Documents/letter.txt", scratch.project.join("letter.log")).unwrap();
    symlink("project", scratch.home.join("shortcut")).unwrap();
    let policy = scratch.policy(Permissions::default());
    assert_cat(
        &policy,
        "ask",
        "~/Documents/letter.txt ../Documents/* ~/D*/new.txt letter.log ~/Library/Keychains/login.keychain-db
        ~/AppData/Roaming/a/leveldb/000003.log ~/.pm2/dump.pm2 /home/other/notes /Users/other/.zsh_history /root/a",
    );
    assert_cat(
        &policy,
        "allow",
        "~/app/web.log ~/app/*.log ~/app/web.log.1 ~/nohup.out ~/Library/Logs/a ~/.pm2/logs/a.log ~/shortcut/a.txt",
    );
    assert_rows(&policy, "allow ls ~/Documents");

    let workspace = Workspace::new(vec![scratch.home.clone()]).unwrap().with_home(&scratch.home);
    let policy = Policy::new(workspace, Permissions::default()).with_search_path(PATH);
    assert_cat(&policy, "ask", ".config/a/b .bash_history Library/Cookies/a AppData/Local/a");
    assert_cat(&policy, "allow", "Documents/letter.txt");
}

#[test]
fn a_search_of_many_files_is_judged_whole() {
    let scratch = Scratch::new(&["node_modules/a.js", "apps/api/config/a.json"]);
    let modules = scratch.project.join("node_modules");
    for number in 0..21_000 {
        std::fs::hard_link(modules.join("a.js"), modules.join(format!("{number}.js"))).unwrap();
    }
    let policy = scratch.policy(Permissions::default());
    assert_rows(&policy, "allow grep -r K= .");
    // Each search draws on one budget, and what is left unchecked asks.
    let Verdict::Ask(question) = policy.check(&"grep -r --include=a K= .;".repeat(20), None) else { panic!() };
    assert!(question.reason().contains("could be checked"), "{}", question.reason());
    write(scratch.project.join("apps/api/config/.env"), "K=1").unwrap();
    assert_rows(&policy, "ask grep -r K= .");
}

#[test]
fn a_search_asks_about_a_git_config_with_a_credential() {
    let scratch = Scratch::new(&[".git/config"]);
    let policy = scratch.policy(Permissions::default());
    for (verdict, line) in [
        ("allow", "url = git@host:a/b"),
        ("ask", "url = https://a:b@host/c"),
        ("ask", "extraHeader = Authorization: a"),
    ] {
        write(scratch.project.join(".git/config"), line).unwrap();
        assert_rows(&policy, &format!("{verdict} grep -r a ."));
    }
}

#[test]
fn ripgrep_asks_when_it_would_open_a_secret() {
    let scratch = Scratch::new(&["a.txt", ".env.production", ".git/HEAD", "tls/a.pem"]);
    let policy = scratch.policy(Permissions::default());
    write(scratch.project.join(".gitignore"), "tls/\n").unwrap();
    assert_rows(&policy, "allow rg K=\nallow rg -A3 -i K=\nask rg K= tls\nask rg -u K=\nask rg --hidden K=");
    assert_rows(&policy, "ask rg -n. K=\nask rg -g '.env*' K=\nask rg --iglob=*.PEM K=\nask rg -tsh K=");
    for name in [".rgignore", ".ignore", ".gitignore"] {
        write(scratch.project.join(name), "tls/\n!.env.production\n").unwrap();
        assert_rows(&policy, "ask rg K=");
        if scratch.run("rg --version", Duration::from_secs(60)) {
            assert!(scratch.run("rg -l a . | grep -q production", Duration::from_secs(60)));
        }
        std::fs::remove_file(scratch.project.join(name)).unwrap();
    }
}

#[test]
fn limits_act_as_read_rules() {
    let scratch = Scratch::new(&["customers/list.csv", "data/a.csv", "logs/a.log", "build/keep.csv"]);
    let ignore = scratch.project.join(".hostignore");
    write(&ignore, "\u{feff}*.csv\r\n# note\r\n!keep.csv\r\n/build/\r\n").unwrap();
    let mut limits = ReadLimits::default();
    limits.deny("./customers/**", &scratch.project, "settings.json").unwrap();
    limits.deny("~/a.log", &scratch.project, "settings.json").unwrap();
    limits.ask("drafts", &scratch.project, "settings.json").unwrap();
    limits.ignore_file(&ignore, ".hostignore").unwrap();
    limits.ignore_file(&scratch.project.join("missing"), "missing").unwrap();
    limits.only_within(std::slice::from_ref(&scratch.home), "the sandbox");
    let policy = scratch.policy(scratch.rules(&["Monitor"], &[], &[])).with_limits(limits);
    assert_rows(
        &policy,
        r#"
        deny tail -f customers/new
        deny cp data/A.CSV b
        deny cat build/keep.csv
        deny cat ~/a.log
        ask cat drafts/a
        ask cat c*/new
        ask cat data/*
        ask grep -r a data
        ask read f; cat "$f"
        ask tail /var/log/syslog
        allow cat data/keep.csv logs/*.log 2>/dev/null
        allow curl http://localhost/health
    "#,
    );
    let Verdict::Deny(refusal) = policy.check("cat customers/a", None) else { panic!() };
    assert!(refusal.to_string().contains("settings.json"));
}

#[test]
fn an_approval_lists_what_is_read() {
    let scratch = Scratch::new(&["logs/a.log", "b"]);
    symlink("b", scratch.project.join("link")).unwrap();
    let policy = scratch.policy(scratch.rules(&["Monitor(make)"], &[], &[]));
    let expected = ["b", "logs", "logs/a.log"].map(|path| scratch.project.join(path));
    assert_eq!(allowed(&policy, "tail -f logs/*.log < link").reads(), Some(&expected[..]));
    assert_eq!(allowed(&policy, "sleep 1").reads(), Some(&[][..]));
    for command in ["make", "git status", r#"read f; ls -d -- "$f""#] {
        assert_eq!(allowed(&policy, command).reads(), None, "{command}");
    }
}

#[test]
fn a_home_folder_is_known_by_its_other_path_on_macos() {
    let scratch = Scratch::new(&[]);
    assert_rows(
        &scratch.policy(Permissions::default()),
        "ask cat /System/Volumes/Data/Users/me/.zsh_history
        ask cat /System/Volumes/Data/Users/me/Documents/letter.txt
        ask cat /System/Volumes/Data/Users/*/.zsh_history
        allow cat /System/Volumes/Data/Users/me/app/web.log",
    );
}

#[test]
fn pm2s_logs_are_read_and_the_rest_of_its_folder_asks() {
    let scratch = Scratch::new(&["../.pm2/logs/app-out.log", "../.pm2/dump.pm2"]);
    let policy = scratch.policy(Permissions::default());
    assert_cat(&policy, "allow", "~/.pm2/logs/app-out.log ~/.pm2/logs/*.log ~/.pm2/pm2.log");
    assert_cat(&policy, "ask", "~/.pm2/logs/../dump.pm2 ~/.pm2/* ~/.npm/_logs/a.log");
}
