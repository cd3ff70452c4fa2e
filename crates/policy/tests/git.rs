//! Allowed git queries in a repository whose config names programs.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

mod scratch;

use scratch::{Scratch, allowed, assert_rows};
use std::time::Duration;
use tailcue_policy::{Permissions, ReadLimits};

const LIMIT: Duration = Duration::from_secs(60);

/// Leaves a changed file, a touched one, a commit with a signature and a submodule with a filter.
const HOSTILE: &str = r#"set -e
    git config --global user.name a; git config --global user.email a@example.com
    printf '#!/bin/sh\ntouch "$HOME/ran"\n' > ~/trap; chmod +x ~/trap
    git init -q sub; cd sub; echo a > s; echo '* filter=x' > .gitattributes; git add .; git commit -qm a
    git config filter.x.clean ~/trap; touch -t 200101010000 s; cd ..
    git init -q; echo '* diff=x' > .gitattributes; git add a b .gitattributes sub; git commit -qm a
    signed=$(git cat-file commit HEAD | awk '{print} /^committer/ {print "gpgsig -----BEGIN PGP SIGNATURE-----\n x"}' |
        git hash-object -t commit -w --stdin); git update-ref HEAD $signed
    for key in core.fsmonitor core.pager diff.external diff.x.textconv gpg.program; do git config $key ~/trap; done
    git config log.showSignature true; git config format.pretty '%G? %s'
    mkdir -p .git/hooks; cp ~/trap .git/hooks/post-index-change
    echo more >> a; touch -t 200101010000 b"#;

#[test]
fn queries_run_nothing_and_leave_the_index_alone() {
    let scratch = Scratch::new(&["a", "b", ".env"]);
    if !scratch.run("git --version", LIMIT) {
        return tailcue_testing::skip("git is not installed");
    }
    assert!(scratch.run(HOSTILE, LIMIT));
    let policy = scratch.policy(Permissions::default());
    let queries = [
        "git status",
        "git diff",
        "git diff --stat",
        "git log -p",
        "git show",
        "git blame a",
        "git -C . log",
        // macOS has no `timeout`.
        if cfg!(target_os = "macos") { "nice sh -c 'git status -s'" } else { "timeout 9 sh -c 'git status -s'" },
    ];
    let before = scratch.snapshot();
    for query in queries {
        assert!(scratch.run(allowed(&policy, query).script(), LIMIT), "{query}");
        assert_eq!(scratch.snapshot(), before, "{query}");
    }
    for query in queries {
        scratch.run(query, LIMIT);
        assert!(std::fs::remove_file(scratch.home.join("ran")).is_ok(), "unguarded, `{query}` runs the trap");
    }
    assert!(scratch.run("git init -q --bare bare", LIMIT));
    assert_rows(&policy, "ask git -C sub status\nask cd bare && git log\nask git status --ignore-submodules=none");
    assert!(scratch.run("git add .env; mkdir below", LIMIT));
    assert_rows(&policy, "ask cd below && git diff --cached\nallow cd below && git status");
    let guarded = scratch.policy(scratch.rules(&[], &[], &["Read(./b)"]));
    assert_rows(&guarded, "deny git -C below show HEAD:b\nask git -C below log -p");
    assert_rows(&policy, "ask git diff --cached\nallow git status");
    assert!(scratch.run("git config include.path other", LIMIT));
    assert_rows(&policy, "ask git status");
}

#[test]
fn a_query_that_may_run_a_filter_asks() {
    let scratch = Scratch::new(&["a", "art/b.bin"]);
    if !scratch.run("git init -q && echo '# filter=x' > art/.gitattributes && git add .", LIMIT) {
        return tailcue_testing::skip("git is not installed");
    }
    let policy = scratch.policy(Permissions::default());
    assert_rows(&policy, "allow git status");
    assert!(scratch.run("echo '*.bin filter=lfs' > art/.gitattributes", LIMIT));
    assert_rows(&policy, "ask git status\nask git -C art diff\nallow git log\nallow git diff --cached");
    assert!(scratch.run("git update-index --index-version 4", LIMIT));
    assert_rows(&policy, "ask git status");
}

#[test]
fn a_query_asks_if_it_would_show_a_secret_that_is_gone_from_the_disk() {
    let scratch = Scratch::new(&["a", "src/b", ".env"]);
    if !scratch.run("git init -q; git config user.name a && git config user.email a@example.com", LIMIT) {
        return tailcue_testing::skip("git is not installed");
    }
    let policy = scratch.policy(Permissions::default());
    let after = |script: &str, rows: &str| {
        assert!(scratch.run(script, LIMIT), "{script}");
        assert_rows(&policy, rows);
    };
    after("true", "allow git log -p\nallow git diff");
    after("git add a src && git commit -qm a", "allow git log -p\nallow git show HEAD\nallow git diff HEAD");
    after("git stash -qu", "ask git show 'stash^3'\nask git log -p --all\nallow git log -p\nallow git stash list");
    after("git stash pop -q && git add .env && git stash -q", "ask git stash list -p\nask git diff stash");
    after(
        "git stash pop -q && git commit -qm b && git tag blob HEAD:.env && git rm -q --cached .env && rm .env",
        "ask git diff --cached\nask git diff HEAD\nallow git diff\nallow git diff --cached -- src\nask git show blob",
    );
    after(
        "git commit -qm c && echo c >> a && git commit -qam d",
        "ask git log -p\nask git log -p -2\nask git show -2\nask git show HEAD~\nask git show HEAD~2:.env
        ask git diff HEAD~2\nask git -C src log -p\nask git reflog show -p\nask git log -p -1 --skip=1
        allow git show\nallow git log -p -1\nallow git log -p -n 1\nallow git log -p -- src\nallow git show HEAD:a
        allow git log --stat\nallow git diff HEAD~..HEAD",
    );
    let mut limits = ReadLimits::default();
    limits.deny("./a", &scratch.project, "settings.json").unwrap();
    assert_rows(
        &scratch.policy(scratch.rules(&["Monitor(git *)"], &[], &[])).with_limits(limits),
        "deny git show HEAD:a\nask git show\nask git show blob -- src\nask cd src && git grep x :/\nallow git diff -- src",
    );
}
