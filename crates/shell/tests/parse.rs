//! The parser against the bash that is installed.
#![allow(clippy::unwrap_used)]

use std::process::{Command, Stdio};
use tailcue_shell::{Analysis, ErrorKind, Part, RedirectKind, parse};

fn bash(arguments: &[&str]) -> std::process::Output {
    Command::new("bash").args(arguments).stdin(Stdio::null()).output().unwrap()
}

fn programs(source: &str) -> String {
    let analysis = Analysis::new(source).unwrap_or_else(|error| panic!("{source}: {error}"));
    let calls = analysis.all().into_iter().flat_map(Analysis::calls);
    calls.filter_map(|call| call.name()).collect::<Vec<_>>().join(" ")
}

#[test]
fn finds_every_program() {
    for (source, expected) in [
        ("a | b |& c && ! d || time -p e; f", "a b c d e f"),
        ("if a; then b; elif c\nthen d; else e; fi >x", "a b c d e"),
        ("while a; do b; done; until c; do d; done", "a b c d"),
        ("for i in do done; do a; done; for i do b; done; for ((;;)) { c; }", "a b c"),
        ("select i in 1; do a; done", "a"),
        ("case $x in (a|b) c;& *) d;;& esac; case x in y) e\nesac", "c d e"),
        ("f() { a; }; function g { b; }; function h() (c); function i (d)", "a b c d"),
        ("[[ $x =~ ^(a b|c)+$ && ( a < b || x == @(y|z) ) ]] && d", "d"),
        ("((i = 1 << 2, j & 3)); ((a); (b))", "a b"),
        ("x=(1 [2]=b # c\n d) y[1 + 2]+=3 a; declare -a z=(1 2)", "a declare"),
        ("{fd}>x 2>&1 a <>y &>>z; >&-b", "a b"),
        ("a <<E <<-'F' | b\nx\nE\n\ty\n\tF\nc", "a b c"),
        ("a <<E\nx\\\nE\nE\\\n\nb", "a b"),
        ("i\\\nf a &\\\n& b\\\nb; then c; fi # d \\\ne", "a bb c e"),
        ("$'\\x61' \"b\"; \\c; 'if'; a#b", "a c if a#b"),
        ("a $(case x in y) b;; esac) `c \\`d\\`` ${ e; }", "b e a c d"),
        ("{ (a) }; if { b; } then c; fi; coproc N { d; }", "a b c d"),
        ("timeout -k1 -s INT 5 env -i A=$b nice -10 stdbuf -o L /bin/a", "a"),
        ("sudo -nu me xargs -I{} a; command -v b; env -S c; exec >x", "a command env exec"),
        ("bash -euo pipefail -c 'a | sh -c \"eval b c\"' d; bash e", "bash bash a sh eval b"),
    ] {
        assert_eq!(programs(source), expected, "{source}");
    }
}

#[test]
#[cfg_attr(windows, ignore = "needs bash on the PATH")]
fn rejects_what_bash_rejects() {
    for source in [
        "a |",
        "a &&",
        ";",
        "a;;",
        "a & ;",
        "(",
        "()",
        "a)",
        "{ a }",
        "if a; fi",
        "done",
        "a 'b",
        "a \"b",
        "a `b",
        "a $(b",
        "a ${b",
        "a >",
        "a (b)",
        "f() a",
        "case a in b",
        "for; do a; done",
        "(a) b",
    ] {
        assert!(!bash(&["-nc", source]).status.success(), "{source}");
        assert!(parse(source).is_err(), "{source}");
    }
    let error = parse("a\n  b 'c").unwrap_err();
    assert_eq!(error.to_string(), "`'` is never closed (line 2, column 5)");
}

#[test]
#[cfg_attr(windows, ignore = "needs bash on the PATH")]
fn never_misses_a_substitution_that_bash_runs() {
    let payloads = ["$(R)", "`R`", "<(R)", "$\\\n(R)", "$((R) )", "\"$\"(R)", "$\\(R)", "$'\\x24(R)'"];
    let layers = [
        "@", "\"@\"", "'@'", "\\@", "$'@'", "${u:-@}", "${s:+@}", "${u?@}", "${s#@}", "${s/@/b}", "${s/a/@}", "${s^@}",
        "${s:@}", "${s[@]}", "$((@))", "$[@]",
    ];
    let places = [": @", ": \"@\"", ": <<E\n@\nE\n", "v[@]=1", "((@))", "[[ a =~ @ ]]"];
    let mut unseen = String::from("s=a; R() { echo \"$case\" >&3; }\n");
    let mut count = 0;
    for place in places {
        for (outer, inner) in layers.iter().flat_map(|outer| layers.map(|inner| (outer, inner))) {
            for payload in payloads {
                let source =
                    [outer, inner, payload].iter().fold(place.to_owned(), |text, part| text.replace('@', part));
                if parse(&source).is_ok_and(|script| script.substitutions.is_empty() && script.arithmetic.is_empty()) {
                    count += 1;
                    unseen += &format!("case={}; (eval \"$case\")\n", tailcue_shell::quote(&source));
                }
            }
        }
    }
    assert!(count > 500, "{count}");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("exec 3>&1 >/dev/null 2>&1; {unseen} case=end; R")).unwrap();
    assert_eq!(String::from_utf8_lossy(&bash(&[file.path().to_str().unwrap()]).stdout), "end\n");
}

#[test]
fn tells_substitutions_from_text() {
    for source in
        ["a ${x:-<(b)}", "a \"${x:-'$(b)'}\"", "x['$(b)']=1", "x=(['$(b)']=1)", "(('$(b)'))", "a <<E\n'`b`'\nE"]
    {
        assert_eq!(parse(source).unwrap().substitutions.len(), 1, "{source}");
    }
    for source in [
        "a '$(b)' \\`",
        "a \"\\$(b) <(c)\"",
        "a ${x:-'$(b)'} \"${x#'$(b)'}\"",
        "a $((1<(2))) # $(b)",
        "a <<\\E\n$(b)\nE",
    ] {
        assert!(parse(source).unwrap().substitutions.is_empty(), "{source}");
    }
}

#[test]
fn only_a_final_ampersand_is_not_background() {
    let background = |source| Analysis::new(source).unwrap().background().is_some();
    for source in ["a & b", "(a &)", "coproc a", "sh -c 'a &'; b", "sh -c 'a &' | b", "eval 'a & b'", "a &\nb &"] {
        assert!(background(source), "{source}");
    }
    for source in ["a &", "a &# b", "a <<E &\n&\nE", "a; bash -c 'b &' &", "a && b 2>&1 &>c |& d '&' $((1&2))"] {
        assert!(!background(source), "{source}");
    }
}

#[test]
fn words_keep_their_meaning() {
    let script = parse(r#"a {} [ x~ a,~ "" $'\t\101' ~/x *.c [ab] {a,b} {1..3} $x v=~ $'\0'"#).unwrap();
    let words = &script.commands[0].words;
    let literals: Vec<_> = words.iter().map_while(|word| word.literal()).collect();
    assert_eq!(literals, ["a", "{}", "[", "x~", "a,~", "", "\tA"]);
    assert!(words[7..].iter().all(|word| word.literal().is_none()));
    assert_eq!(words[7].parts, [Part::Tilde(String::new()), Part::Literal("/x".into())]);

    let script = parse("a <b 1<>c 2>&1 >&d <<<e").unwrap();
    let kinds: Vec<_> = script.commands[0].redirects.iter().map(|redirect| redirect.kind).collect();
    use RedirectKind::*;
    assert_eq!(kinds, [Read, Write, Duplicate, Write, HereString]);
}

#[test]
fn notes_syntax_that_dash_reads_differently() {
    for source in ["a &>b", "a $'b'", "[[ a ]]", "((a))", "a {b,c}", "a <<<b", "a=(b)", "a ${b/c}", "a 10>b", "time a"]
    {
        assert!(parse(source).unwrap().bash_only, "{source}");
    }
    assert!(!parse("for a in b; do c=1 d \"${e:-f}\" $((1)) {} 2>&1 | g; done").unwrap().bash_only);
}

#[test]
fn deep_and_long_input_fits_a_small_stack() {
    let check = || {
        for opener in
            ["(", "{ ", "$(", "\"$(", "${a[", "${a:-", "$((", "<(", "if ", "f() { ", "a=($(", "coproc ", "$(a <<E\n"]
        {
            assert!(parse(&opener.repeat(9000)).is_err(), "{opener}");
        }
        assert_eq!(parse(&"{ ".repeat(49)).unwrap_err().kind, ErrorKind::TooDeep);
        let ambiguous = format!("{}a{}", "$((".repeat(15), ") )".repeat(15));
        assert_eq!(parse(&ambiguous).unwrap_err().kind, ErrorKind::TooComplex);
        assert_eq!(Analysis::new(&"eval ".repeat(9000)).unwrap_err().kind, ErrorKind::TooComplex);
        for (unit, commands) in [("a|", 20001), ("a&&", 20001), ("! ", 1), ("env ", 1), ("{,", 1)] {
            assert_eq!(Analysis::new(&(unit.repeat(20000) + "a")).unwrap().calls().count(), commands);
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}
