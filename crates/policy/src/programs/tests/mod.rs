//! Checks the table against lists of uses, one per line, in `passes.txt` and `asks.txt`.

use super::{Arg, FAMILIES, Usage, judge};

const PASSES: &str = include_str!("passes.txt");
const ASKS: &str = include_str!("asks.txt");

fn uses(list: &str) -> impl Iterator<Item = &str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// A word in single quotes is literal, with `⏎` for a line break. Otherwise `$n` is an unknown
/// number, `$x` unknown words, `"$x"` one unknown word, and a word with a `*` is a glob.
fn arguments(line: &str) -> Vec<Arg> {
    let unquoted = |word: &str| match word.split_once('$') {
        Some((prefix, name)) => {
            Arg::Unknown { single: name.ends_with('"'), prefix: prefix.replace('"', ""), numeric: name == "n" }
        }
        None if word.contains('*') => Arg::Glob(word.into()),
        None => Arg::Literal(word.into()),
    };
    let mut args = Vec::new();
    for (index, part) in line.split('\'').enumerate() {
        match index % 2 {
            0 => args.extend(part.split_whitespace().map(unquoted)),
            _ => args.push(Arg::Literal(part.replace('⏎', "\n"))),
        }
    }
    args
}

fn judge_line(line: &str) -> Result<Usage, String> {
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    judge(name, &arguments(rest)).map_err(|reason| format!("`{name}` {reason}"))
}

/// `/**` marks a recursive read and `names:` one that shows no contents.
fn reads(line: &str) -> Result<String, String> {
    let describe = |read: &super::Read| {
        let path = match &read.path {
            Arg::Literal(text) | Arg::Glob(text) => text,
            Arg::Unknown { .. } => "?",
        };
        format!("{}{path}{}", if read.names_only { "names:" } else { "" }, if read.recursive { "/**" } else { "" })
    };
    Ok(judge_line(line)?.reads.iter().map(describe).collect::<Vec<_>>().join(" "))
}

#[test]
fn read_only_uses_pass() {
    // Which flags of `ps` show the environment is known only for Linux and macOS.
    let known = uses(PASSES).filter(|line| cfg!(unix) || !line.starts_with("ps "));
    let asked: Vec<_> = known.filter_map(|line| Some((line, judge_line(line).err()?))).collect();
    assert!(asked.is_empty(), "{asked:#?}");
}

#[test]
fn other_uses_ask() {
    let passed: Vec<_> = uses(ASKS).filter(|line| judge_line(line).is_ok()).collect();
    assert!(passed.is_empty(), "{passed:#?}");
}

#[test]
fn reads_are_reported() {
    for (line, expected) in [
        ("tail -n 5 -f a logs/*.log -", "a logs/*.log"),
        ("tail a -n .env", "a .env"),
        ("tail -n $x a", "?/** a"),
        ("cat -- -n", "-n"),
        ("echo hi logs/*", "names:logs/*"),
        ("grep x", ""),
        ("grep -f patterns a", "patterns a"),
        ("grep -e x a b", "a b"),
        ("grep -rn x", "./**"),
        ("grep x src -r", "src/**"),
        ("grep .en* a", ".en* a"),
        ("grep \"$x\" a", "./** a/**"),
        ("grep \"$x\" a b", "a/** b/**"),
        ("grep -e \"$x\" a", "a"),
        ("rg x", "./**"),
        ("rg --files src", "names:src/**"),
        ("zcat a b.gz", "a b.gz a.gz"),
        ("diff a b", "a/** b/**"),
        ("sed -n p a", "a"),
        ("sed -e p a", "a"),
        ("awk -F: 1 a", "a"),
        ("jq --arg k v . a", "a"),
        ("ls", "names:."),
        ("ls -lR src", "names:src/**"),
        ("du -sh", "names:./**"),
        ("find -newer a", "names:./** names:a"),
        ("[ -f a -a b -nt c ]", "names:a names:b names:c"),
        ("pgrep -F app.pid", "app.pid"),
        ("git status", "names:./**"),
        ("git log --oneline", "names:./**"),
        ("git log -p", "./**"),
        ("git diff", "./**"),
        ("git diff --stat", "names:./**"),
        ("git diff -- src", "src/**"),
        ("git diff -- '*.env'", "*.env/** *.env/** ./**"),
        ("git show HEAD:.env", "./** HEAD:.env/** .env/**"),
        ("git blame a", "a"),
        ("docker compose -f dev.yml logs", "dev.yml"),
    ] {
        assert_eq!(reads(line).as_deref(), Ok(expected), "{line}");
    }
}

#[test]
fn folders_moved_to_are_reported_in_order() {
    assert_eq!(judge_line("git -C a -C b status").map(|usage| usage.changes_to), Ok(vec!["a".into(), "b".into()]));
}

#[test]
fn a_reason_names_the_program_and_the_cause() {
    assert_eq!(judge_line("sort -ro new"), Err("`sort` is not known to be read-only with `-o`".into()));
}

#[test]
fn no_program_is_listed_twice() {
    let mut seen = std::collections::HashSet::new();
    for name in FAMILIES.iter().copied().flatten().flat_map(|program| program.names.split_whitespace()) {
        assert!(seen.insert(name), "{name}");
    }
}

#[test]
fn a_use_that_is_cut_short_is_judged_without_a_panic() {
    for line in uses(PASSES).chain(uses(ASKS)) {
        for start in line.char_indices().filter_map(|(end, _)| line.get(..end)) {
            // Which verdict such a line should get is not known.
            assert!(std::panic::catch_unwind(|| judge_line(start)).is_ok(), "{start}");
        }
    }
}
