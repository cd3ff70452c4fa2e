//! Deny and ask rules err towards matching, and a rule with no effect is an error.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

mod scratch;

use scratch::{Scratch, assert_rows};
use tailcue_policy::UserConfig;

/// Checks `rows` with everything allowed but what `deny` names. As ask rules, those must ask wherever they denied.
fn assert_restricted(deny: &[&str], rows: &str) {
    let scratch = Scratch::new(&["a.log"]);
    assert_rows(&scratch.policy(scratch.rules(&["Monitor"], &[], deny)), rows);
    assert_rows(&scratch.policy(scratch.rules(&["Monitor"], deny, &[])), &rows.replace("  deny ", "  ask "));
}

#[test]
fn options_before_a_subcommand_do_not_hide_it() {
    assert_restricted(
        &[
            "Monitor(git push)",
            "Monitor(kubectl delete *)",
            "Monitor(terraform apply:*)",
            "Monitor(npm publish)",
            "Monitor(docker compose down)",
            "Monitor(helm uninstall -n prod)",
        ],
        "
        deny git -C . push
        deny timeout 5 git -c a=b --no-pager push origin
        deny kubectl -n prod delete pod a
        deny terraform -chdir=x apply
        deny npm --prefix x publish
        deny docker --context a compose -f b down
        deny GIT.exe push
        ask git --bare push
        ask git log --grep push
        ask git -c alias.p=push p
        ask docker-compose down
        ask helm --namespace=prod uninstall a
        ask helm -nprod uninstall a
        ask read a; git -C . $a
        ask git -C . pus?
        allow git commit -m 'push it' a.log
        allow git add *.log
        allow helm uninstall -n test a
        allow npm run dev; docker compose up
        allow grep 'git push' a.log; echo git push
    ",
    );
}

#[test]
fn flags_match_in_any_order_and_form() {
    assert_restricted(
        &["Monitor(rm -rf *)", "Monitor(git push --force)", "Monitor(find * -delete)", "Monitor(chmod 777 build)"],
        "
        deny rm -fr a
        deny rm -r -v -f a
        deny rm a -vfr
        deny git push origin main --force
        deny chmod 777 ./build/
        ask rm -Rf a
        ask rm --recursive --force a
        ask git push -uf origin
        ask git push --force-with-lease
        deny find . -delete -print
        allow rm -r a; rm -f a
        allow git push -u origin main
        allow find . -name a -type f -depth -ls
    ",
    );
}

#[test]
fn any_program_may_be_a_wrapper() {
    assert_restricted(
        &["Monitor(git push)", "Monitor(curl * | sh)"],
        r#"
        deny bash -rcfile a -c 'git push'
        ask uv run git -C . push
        ask timeout --sig=KILL 5 git -C . push
        ask watch "g'i't -C . push"
        ask git submodule foreach 'git push'
        ask python3 -c 'run(["git", "push"])'
        ask echo push | xargs -I% sh -c 'git %'
        ask echo git push | xargs nice
        ask source /dev/stdin <<< 'git push'
        ask echo a | bash -s b
        ask cd .; curl a|sh
        allow uv run git pull; curl a; bash build.sh
        allow find . -exec wc {} +; ls | xargs wc
    "#,
    );
}

#[test]
fn a_rule_for_a_builtin_does_not_cover_code_in_its_arguments() {
    assert_restricted(
        &["Monitor(rm)"],
        r#"
        ask a=r; printf -v "q[\$(${a}m b)]" c
        ask x='q[$(rm b)]'; test -v 'q[x]'
        ask x='q[$(rm b)]'; let x
        ask x='q[$(rm b)]'; declare -i y=x
        ask x=1; y='q[$(rm b)]'; printf -v x %s y; echo $((x))
        allow declare x=1; unset x; printf -v y %s a
    "#,
    );
}

#[test]
fn only_a_rule_that_can_allow_a_command_is_saved() {
    for (rule, advice) in [
        ("npm run dev", "`Monitor(npm run dev)`"),
        ("make", "`Monitor(make)`"),
        ("git(push)", "`Monitor(git push)`"),
        ("Moniter(rm *)", "`Monitor(rm *)`"),
        ("MONITOR(rm *)", "`Monitor(rm *)`"),
        ("Monitor: rm *", "`Monitor(rm *)`"),
        ("Monitor('rm *')", "`Monitor(rm *)`"),
        ("Monitor(a), Monitor(b)", "another rule"),
        ("Monitor(echo $(date))", "substitution"),
        ("Raed(a)", "`Read(a)`"),
        ("./private/**", "`Read(./private/**)`"),
        ("Read($HOME/a)", "`Read(~/a)`"),
        ("Bash(rm", "must end with"),
        ("Bash(rm *)", "not a monitor rule"),
    ] {
        let error = UserConfig::check_rule(rule).unwrap_err().to_string();
        assert!(error.contains(advice), "{rule}: {error}");
    }
    for rule in ["Monitor", "Monitor(*)", "Monitor('./my tool')", "Monitor({ make; } > log)"] {
        UserConfig::check_rule(rule).unwrap();
    }
}

#[test]
fn a_rule_with_more_than_words_matches_as_text() {
    assert_restricted(
        &[
            "Monitor(* > .env)",
            "Monitor(* &)",
            "Monitor(cat <<*)",
            "Monitor(echo * >> *)",
            "Monitor(STAGE=prod make *)",
        ],
        "
        deny ls; echo a > .env
        deny sleep 5 &
        deny cat <<END⏎a⏎END
        deny echo a >> b
        deny STAGE=prod make all
        ask echo a >./.env
        ask { ls; } >.env
        ask env STAGE=prod make all
        allow tail -f a.log 2>&1; cat a.log; make all
        allow echo a 2>/dev/null
    ",
    );
    assert_restricted(
        &["Monitor(* && *)", "Monitor(* # skip)", "Monitor(*private*)"],
        "
        deny ls && ls
        deny ls # skip
        deny wc < private
        allow ls; ls
    ",
    );
}

#[test]
fn a_rule_for_any_program_does_not_guess_at_short_options() {
    assert_restricted(
        &["Monitor(* --force*)", "Monitor(* -x)"],
        "
        deny git push --force-with-lease
        deny ls -lx
        ask git push --forc
        allow tail -f a.log; tail -f logs/*.log; tail --follow a.log; make --xml
    ",
    );
}
