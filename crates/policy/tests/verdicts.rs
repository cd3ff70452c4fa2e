//! Verdicts at the level of the shell: syntax, variables, paths and rules.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

mod scratch;

use scratch::{Scratch, allowed, assert_rows};
use std::os::unix::fs::symlink;
use std::time::{Duration, Instant};
use tailcue_policy::{Permissions, Verdict};

fn project() -> Scratch {
    let files = ["logs/web.log", "logs/db.log", "src/secrets.rs", ".env", "vault/plan", "tls/a.key", "../.tool/token"];
    let scratch = Scratch::new(&files);
    for (target, link) in
        [("../.env", "tls/link.txt"), ("vault", "door"), ("/proc/self/environ", "mine"), ("/bin/cat", "cat")]
    {
        symlink(target, scratch.project.join(link)).unwrap();
    }
    scratch
}

#[test]
fn ordinary_watches_are_allowed() {
    assert_rows(
        &project().policy(Permissions::default()),
        r#"
        allow for f in logs/*.log; do echo "== $f"; [ -f "$f" ] && tail -n1 "$f"; done
        allow tail -f logs/web.log | while IFS= read -r line; do echo "${line#* }"; done
        allow tail -f logs/web.log | while read -r line; do case "$line" in *ERR*) echo "$line";; esac; done
        allow i=0; while [ $i -lt 5 ]; do i=$((i+1)); echo "try $i"; sleep 1; done
        allow n=0; until [[ -f done || $n -ge 9 ]]; do ((n++)); sleep 1; done
        allow for ((i=0; i<3; i++)); do date; done
        allow for i in {1..500}; do echo $i; sleep 0.1; done
        allow tail -F logs/{web,db}.log ~/logs/x.log $HOME/x.log "$PWD/logs/web.log"
        allow LOG=logs/web.log; tail -n 0 -f $LOG
        allow set -euo pipefail; export LC_ALL=C; cd logs && grep -r oops .
        allow while :; do (cd logs && ls); sleep 1; done
        allow nice -n 5 env TZ=UTC timeout 9 sh -c 'tail -f logs/web.log' 2>/dev/null
        allow while read -r a b; do echo $b; done < logs/web.log
        allow while true; do cat /proc/loadavg /proc/1/status; [ -e .env ] && break; done
        allow grep -rn TODO src
        allow grep -r --include=*.log x logs
        allow grep -r '--include=*.log' x .
        allow rg TODO logs
    "#,
    );
}

#[test]
fn syntax_that_can_run_code_asks() {
    assert_rows(
        &project().policy(Permissions::default()),
        r#"
        ask x='$(a)'; echo ${x@P}
        ask x='a[$(b)]'; echo ${!x}
        ask x='a[$(b)]'; echo $((x))
        ask x='a[$(b)]'; echo $(($x))
        ask x='a[$(b)]'; echo ${y[x]}
        ask x='a[$(b)]'; y=1; echo ${y:x}
        ask x='a[$(b)]'; [[ x -eq 1 ]]
        ask x1='a[$(b)]'; i=1; echo $((x$i))
        ask i=0; while read i; do echo $((i+1)); done
        ask echo 'a[$(b)]'; echo $((_))
        ask RANDOM='a[$(b)]'
        ask OPTIND='a[$(b)]'
        ask [[ -v 'a[$(b)]' ]]
        ask read 'a[$(b)]'
        ask read PATH
        ask echo {$,}HOME
        ask echo {Z..a}
        ask echo ${x:=a}
        ask sh -c 'echo a &>/dev/null touch b'
        ask bash -lc 'echo a'
        ask set -k; cat LD_PRELOAD=x
        ask IFS=x; a=sortx-oxb; echo $a
        ask o='a -o b'; sort $o
        ask for o in -r -ob; do sort $o a; done
        ask if false; then f=a; fi; sort "$f"-ob
        ask t='5 touch'; timeout $t cat
        ask env -C / cat a
        ask env GIT_DIR=x git status
        ask export PATH=.
        ask LC_ALL=zh_CN.GBK; echo a
        ask http_proxy=x cat a
        ask nohup cat a
        ask cat < /dev/tcp/localhost/1
        ask echo a > /dev/udp/localhost/1
        ask timeout 1 ./cat a
    "#,
    );
}

/// Each row that is not allowed writes a file under bash 5.2.
#[test]
fn syntax_that_bash_reads_in_two_ways_is_not_allowed() {
    assert_rows(
        &project().policy(Permissions::default()),
        r#"
        ask echo a >&"1-"
        deny x='q[$(touch new)]'; echo {a[x]}</dev/null
        deny echo $((touch x= #(⏎) ))
        deny [[ -z =~ ||-v 'a[$(touch new)]' ]]
        deny x=; sort "${x:-"{a,-onew}"}"
        deny echo "$$("'$(touch new)'")"
        deny echo "${?#$'\x24(touch new)'}"
        deny x=a; echo "${x~$'\x24(touch new)'}"
        allow x=a; echo "${x%$'\r'}"
        allow echo a 3>&1- >&"2" 2>&- "pid '$$'" $((10#1))
        allow x=; echo "${x:-"none"}, ${x:-"a,b"}"
        allow x=; [[ ! $x =~ ^a|b$ && ( a =~ b ) ]]
    "#,
    );
}

#[test]
fn secrets_ask() {
    assert_rows(
        &project().policy(Permissions::default()),
        r#"
        ask a=$API_TOKEN; echo $a
        ask echo $((${#API_TOKEN}))
        ask [[ $API_TOKEN == a* ]]
        ask echo ${a:-$API_TOKEN}
        ask cat tls/link.txt
        ask cat tls/*.txt
        ask cat tls/*
        ask cat logs/.e?v
        ask cat .{a,e}nv
        ask cat mine
        ask cat /proc/*/environ
        ask cat /proc/self/cwd/a
        ask cat /proc/net/../environ
        ask cd .. && cat .tool/token
        ask cd; cat .t*/*
        ask a=.e; cat ${a}nv
        ask while read f; do cat "$f"; done < list
        ask while cd ..; do cat .tool/token; done
        ask grep -r a .
        ask grep -r a /var/log
        ask echo ~/.tool/*
    "#,
    );
}

#[test]
fn allow_rules_cover_only_what_they_name() {
    let scratch = project();
    let allow = [
        "Monitor(make watch)",
        "Monitor(cargo:*)",
        "Monitor(go test ./*)",
        "Monitor(timeout *)",
        "Shell(rm)",
        "Monitor(sudo dmesg)",
        "Monitor(A_B=1 just > out)",
    ];
    let policy = scratch.policy(scratch.rules(&allow, &[], &[]));
    assert_rows(
        &policy,
        r#"
        allow make "watch" -j2 2>&1 | grep x
        allow cd src && nice bash -c 'cargo'
        allow go test ./a/b -v
        allow sudo dmesg -w
        allow A_B=1 just > out
        ask make watchful
        ask make 'watch x'
        ask ./make watch
        ask cargox
        ask go test a
        ask timeout 5 rm a
        ask timeout --sig=KILL 5 rm a
        ask t='5 rm'; timeout $t a
        ask rm a
        ask sudo make watch
        ask xargs make watch
        ask PATH=. make watch
        ask env LD_PRELOAD=a make watch
        ask A_B=2 just
        ask just > other
        ask { cargo; } > out
        ask cargo ${x@P}
        ask cd / && make watch
    "#,
    );
    assert!(!allowed(&policy, "cargo test").read_only());
    assert!(allowed(&policy, "timeout 5 cat a").read_only());
}

#[test]
fn deny_and_ask_rules_see_through_disguises() {
    let scratch = project();
    assert_rows(
        &scratch.policy(scratch.rules(&["Monitor"], &["Monitor(make)"], &["Monitor(git push)"])),
        r#"
        allow git pull; touch a
        allow git "push"y
        deny sudo -u a env B=1 /usr/bin/git pu\sh -f
        deny for a in 1; do sh -c "eval 'git push'"; done
        deny git {push,origin}
        deny a=push; git $a
        ask read a; git $a
        ask gi? push
        ask echo push | xargs git
        ask env -S 'git push'
        ask find . -exec git push \;
        ask bash <<< 'git push'
        ask nice ./make all
        ask sudo ls
        ask touch a > b
    "#,
    );
}

#[test]
fn read_rules_guard_paths() {
    let scratch = project();
    let deny = [
        "Read(vault/**)",
        "ReadFile(**/*.{db,sql})",
        "Read(~/diary)",
        "Read(/opt/x)",
        "Read(//srv/y)",
        "Read(cafe\u{301}/*)",
        "Read(**/.env*)",
    ];
    assert_rows(
        &scratch.policy(scratch.rules(&["Monitor(cp *)"], &[], &deny)),
        r#"
        allow tail logs/*.log; echo vault/plan; cp logs/web.log b
        allow cat srv/y vaults
        deny cat door/plan
        deny cat logs/../vault/new
        deny cd logs; cat ../vault/plan
        deny cd vault
        deny wc < vault/plan
        deny cp vault/plan a
        deny dd if=vault/plan
        deny cat a.db
        deny cat café/menu
        deny cat x/y/a.sql
        deny cat $HOME/diary
        deny cat /opt/x
        deny cat opt/x
        deny cat /srv/y/z
        ask cat v*/plan
        ask cat d*/plan
        ask cat logs/*
        ask cp -r . /tmp/a
        ask read a; cp "$a" b
    "#,
    );
    for rule in ["Monitor(a", "Read()", "Monitor( )"] {
        assert!(Permissions::from_rules(&scratch.workspace, &[], &[], &[rule]).unwrap_err().to_string().contains(rule));
    }
}

#[test]
fn always_lifts_only_plain_questions() {
    let scratch = project();
    let mut rules = scratch.rules(&[], &["Monitor(make)"], &["Monitor(rm)"]).asking_about_substitution();
    for command in ["touch a > b", "make", "rm a", "echo $(date)"] {
        rules = rules.with_always(command, &scratch.project);
    }
    let policy = scratch.policy(rules);
    assert_rows(&policy, "ask touch a > b c\nask make\ndeny rm a\nask echo $(date)\ndeny echo `rm a`\ndeny a <(rm a)");
    assert!(!allowed(&policy, "touch a > b").read_only());
    assert!(matches!(policy.check("touch a > b", Some(&scratch.project.join("logs"))), Verdict::Ask(_)));
}

#[test]
fn suggested_rules_lift_the_question() {
    let scratch = project();
    let commands =
        ["make a | tee b", "while :; do curl -s 'a?b'; done", "A_B=1 make >o", "{ a; } >b", "cat .env", "a ${b@P}"];
    for command in commands {
        let Verdict::Ask(question) = scratch.policy(Permissions::default()).check(command, None) else { panic!() };
        for rules in [question.suggested_rules(), vec![format!("Monitor({command})")]] {
            let rules: Vec<&str> = rules.iter().map(String::as_str).collect();
            allowed(&scratch.policy(scratch.rules(&rules, &[], &[])), command);
        }
    }
}

#[test]
fn huge_commands_end_soon_and_are_not_allowed() {
    let scratch = project();
    let words = (0..40).map(|n| format!("w{n} ")).collect::<String>();
    let doubling = (0..60).map(|n| format!("v{}=$v{n}$v{n};", n + 1)).collect::<String>();
    let commands = [
        "(".repeat(30_000),
        format!("echo {}", "{a,b}".repeat(10_000)),
        "echo {1..999999999}".into(),
        format!("for a in {words}; do cat $a$a$a$a$a; done"),
        format!("v0=ab;{doubling} cat $v14 $v60"),
        format!("{}rm a", "env ".repeat(16_000)),
        format!("{}rm a", "cd a;".repeat(13_000)),
        format!("{}rm a", ":;".repeat(32_000)),
        format!("cat {}", "*a".repeat(30_000)),
        format!("rm {}", "$a ".repeat(20_000)),
    ];
    for rules in [Permissions::default(), scratch.rules(&[], &[], &["Monitor(rm *x*y)", "Read(**/a*b)"])] {
        let policy = scratch.policy(rules);
        for command in &commands {
            let start = Instant::now();
            assert!(!matches!(policy.check(command, None), Verdict::Allow(_)), "{command:.40}");
            println!("{:?} {command:.30}", start.elapsed());
            assert!(start.elapsed() < Duration::from_secs(10), "{command:.40}");
        }
    }
}
