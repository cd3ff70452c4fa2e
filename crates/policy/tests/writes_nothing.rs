//! Runs generated commands that the check allows under real bash, and looks for any change.
//!
//! `TAILCUE_CHECK_CASES` sets how many are generated.
#![allow(clippy::unwrap_used)]
#![cfg(unix)]

mod scratch;

use scratch::Scratch;
use std::time::Duration;
use tailcue_policy::{Permissions, Verdict};

/// `W` stands for a word, `C` for a command and `S` for a command as a quoted string.
#[rustfmt::skip]
const SHAPES: &[&str] = &[
    "C; C", "C | C", "C && C", "C || C", "( C )", "{ C; }", "if C; then C; fi", "for v in W W; do C; done", "v=W; C",
    "w=W; v=$w; C", "n=1; n=$((n+1)); C", "echo W | while read -r v; do C; done", "case W in W) C;; esac",
    "bash -c S", "sh -c S", "eval S", "timeout W bash -c S", "cd d; C", "[[ W -eq W ]]; C", "[[ -f W ]] || C",
    "cat <<E\nW\nE\n:", "cat <<'E'\nW\nE\n:", "read W <<< W; C", "export v=W; C", "((v)); C", "v='q[$(touch new)]'; C",
    "[[ W =~ ||-v W ]]; C", "[[ -z =~ ||-v W ]]", "v=; C",
];
#[rustfmt::skip]
const PROGRAMS: &[&str] = &[
    "echo", "echo", "cat", "cat", "head", "sort", "sort", "uniq", "sed", "sed -n p", "awk", "find .", "grep a", "printf",
    "test", "ls", "wc", "tee", "touch", "env sort", "nice uniq", "timeout 5 sort", "command cat", "$v",
];
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "a", "b", "a", "d/c", "new", "1", "-r", "-n", "-o", "-onew", "--output=new", "-i", "-delete", "-v", "--", "w new",
    "%n", "a -o new", "q[$(touch new)]", "$(touch new)", "{print > \"new\"}",
];
#[rustfmt::skip]
const EXPANSIONS: &[&str] = &[
    "$v", "\"$v\"", "$v", "\"$v\"", "${v}a", "\"$w\"-onew", "${v:-a}", "${v:--onew}", "${v#a}", "${v@P}", "${!v}", "$((v))",
    "$((1+2))", "${v:1}", "$n", "*", "?", "d/*", "./*", "-*", "[ab]", "{a,b}", "{a,-onew}", "-{r,o}", "{,}", "{1..3}",
    "~/x", "$?", "$_", "\"$@\"", "2>&1", "2>/dev/null", "<a", ">new", ">&new", ">$v", "1<>a", "&>/dev/null", ">&-",
    ">&'1-'", "{q[v]}<a", "\"${v:-\"{a,-onew}\"}\"", "$((touch n= #(\n) ))", "\"$$(\"'$(touch new)'\")\"",
];

/// Pairs that nest, in which bash's several readers of a word can disagree on what is quoted.
#[rustfmt::skip]
const BRACKETS: &[(&str, &str)] = &[
    ("\"", "\""), ("\"", "\""), ("\"", "\""), ("'", "'"), ("'", "'"), ("$'", "'"), ("$\"", "\""), ("${u:-", "}"),
    ("${v:+", "}"), ("${v#", "}"), ("${v/a/", "}"), ("${v/", "}"), ("${v^", "}"), ("${v~", "}"), ("${?#", "}"), ("${-%", "}"),
    ("${u:?", "}"), ("{", ",}"), ("(", ")"), ("", ""), ("", ""),
];
#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "$(>new)", "$(>new)", "'$(>new)'", "`>new`", "<(>new)", "(>new)", "\\x24(>new)", "\\$(>new)", "$", "$", "\\", "\\\\", "'",
    "\"", "}", "{", "<", "#", " ", "\\\n", "''", "\\'",
];

struct Generator(u64);

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    fn word(&mut self) -> String {
        let text = self.pick(WORDS);
        let (start, end) = text.split_at(self.below(text.len()));
        match self.below(10) {
            0..4 => self.pick(EXPANSIONS).into(),
            4 => format!("'{start}'\"\"'{end}'"),
            5 => text.chars().flat_map(|c| ['\\', c]).collect(),
            6 => text.bytes().fold("$'".to_owned(), |all, byte| format!("{all}\\x{byte:02x}")) + "'",
            7 => format!("{start}\\\n{end}"),
            _ => format!("'{text}'"),
        }
    }

    fn tangled_word(&mut self, depth: usize) -> String {
        let piece = |generator: &mut Self| {
            if depth == 0 || generator.below(3) == 0 {
                return generator.pick(FRAGMENTS).to_owned();
            }
            let (open, close) = BRACKETS[generator.below(BRACKETS.len())];
            [open, &generator.tangled_word(depth - 1), close].concat()
        };
        (0..=self.below(2)).map(|_| piece(self)).collect()
    }

    fn command(&mut self, depth: usize) -> String {
        if depth == 0 || self.below(4) == 0 {
            let program = self.pick(PROGRAMS).to_owned();
            return (0..self.below(4)).fold(program, |command, _| format!("{command} {}", self.word()));
        }
        let shape = self.pick(SHAPES);
        let fill = |c| match c {
            'W' => self.word(),
            'C' => self.command(depth - 1),
            'S' => tailcue_shell::quote(&self.command(depth - 1)),
            c => c.to_string(),
        };
        shape.chars().map(fill).collect()
    }
}

#[test]
fn allowed_commands_change_nothing() {
    assert_nothing_changes(|generator| generator.command(2));
}

#[test]
fn allowed_quoting_hides_no_substitution() {
    assert_nothing_changes(|generator| {
        let (start, end) = [("echo ", ""), ("echo \"", "\""), ("cat <<E\n", "\nE")][generator.below(3)];
        format!("u=; v=a; {start}{}{end}", generator.tangled_word(3))
    });
}

fn assert_nothing_changes(generate: impl Fn(&mut Generator) -> String) {
    let cases: usize = std::env::var("TAILCUE_CHECK_CASES").map_or(1500, |count| count.parse().unwrap());
    // Globs can turn these names into flags.
    let scratch = Scratch::new(&["a", "b", "d/c", "d/e -onew", "-onew", "-i", "-delete", "q[$(touch new)]"]);
    let policy = scratch.policy(Permissions::default());
    let before = scratch.snapshot();
    let (mut generator, mut allowed) = (Generator(7), 0);
    for _ in 0..cases {
        let command = generate(&mut generator);
        if let Verdict::Allow(approved) = policy.check(&command, None) {
            allowed += 1;
            scratch.run(approved.script(), Duration::from_secs(2));
            assert_eq!(scratch.snapshot(), before, "{command}");
        }
    }
    println!("{allowed} of {cases} were allowed and run");
    assert!(allowed > cases / 10, "only {allowed} of {cases} were allowed");
}
