//! Commands print, return and write the same under tailcue as under plain bash.
//!
//! `TAILCUE_BASH_CASES` sets how many are generated, and `TAILCUE_BASH_SEED` which.

use crate::support::{World, has};
use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Each row is a program that the command needs, and the command.
const WRITTEN: &[(&str, &str)] = &[
    ("nohup", "nohup ./job.sh"),
    ("sed", "set -o pipefail; sed -n /ERROR/p app.log | head -1"),
    ("sed", "set -o pipefail; ./job.sh | sed -n /ERROR/p | head -1"),
    ("grep", "./job.sh | grep ERROR | head -1"),
    ("xargs", "echo a.txt | xargs -I f grep a f"),
    ("xargs", "echo a.txt | xargs -I e sh -c './job.sh | tail -1; cat e'"),
    ("head", ". ./lib.sh; head Build"),
    ("head", ". ./lib.sh; ./job.sh | head Build; ./job.sh | grep x"),
    ("awk", "PATH=bin:$PATH awk x"),
    ("awk", "./job.sh | PATH=bin:$PATH awk x; export PATH=bin:$PATH; ./job.sh | awk x"),
    ("mawk", "mawk '/ERROR/' nul.log"),
    ("mawk", "(cat nul.log; sleep 0) | mawk '/ERROR/ { print $NF }'"),
    ("mawk", r#"p='BEGIN { RS = "" } { print NR, NF }'; (cat a.txt; sleep 0) | mawk "$p""#),
    ("mawk", "mawk '/ERROR|system/' nul.log | cat"),
    ("mawk", "./job.sh | mawk 1 > out"),
    ("mawk", r"(printf 'a\0b ERROR\n'; sleep 0) | mawk '/ERROR/ { print $NF; exit }'"),
    ("ls", "ls; ./job.sh"),
    ("rg", "rg ERROR app.log nul.log --sort path -m 2; ./job.sh"),
    ("grep", "set -x; grep a a.txt"),
    ("grep", "grep a missing a.txt"),
    ("sort", "sort -S 1K app.log | tail -2; cat <<< here > /dev/null"),
];

const SOURCES: &[&str] = &[
    "cat app.log",
    "cat a.txt",
    "cat missing",
    "tail -n 40 app.log",
    "seq 30",
    "ls",
    "printf 'a b\\nno newline'",
    "(cat a.txt; sleep 0.01; cat a.txt)",
    "for i in 1 2 3; do echo ERROR $i; sleep 0.01; done",
    "bash -c 'cat a.txt; sleep 0; exit 3'",
    if cfg!(target_os = "linux") { "timeout 20 head -n 30 app.log" } else { "nice head -n 30 app.log" },
    "./job.sh",
];

const FILTERS: &[(&str, &str)] = &[
    ("grep", "grep ERROR"),
    ("grep", "grep -vn 1"),
    ("grep", "LC_ALL=C grep -c a"),
    ("grep", "sh -c 'grep -i e'"),
    ("rg", "rg '[a1]'"),
    ("sed", "sed -n /R/p"),
    ("sed", "env sed 's/a/b/;$d'"),
    ("awk", "awk '{ print NF, $1 }'"),
    ("mawk", "mawk '/[a1]/ { n++; print } END { print n }'"),
    ("mawk", "mawk -v RS= '{ print NR }'"),
    ("cut", "cut -c1-7"),
    ("tr", "tr a-z A-Z"),
    ("uniq", "uniq -c"),
    ("jq", "jq -R length"),
    ("sort", "sort -r"),
    ("tail", "tail -n +2"),
    ("perl", "perl -pe 's/1/one/'"),
    ("xargs", "xargs -I e echo line e"),
    ("tee", "tee copy"),
    ("bash", "while read -r l; do echo \"$l.\"; done"),
];

const BEFORE: &[&str] = &["", "", "", "set -o pipefail; ", "set -e; ", "cd . && ", "export PATH=$PATH:bin; ", "ls; "];
const AFTER: &[&str] = &["", "", "", " > out", "; echo $?", " || echo failed", " | wc -l", " 2>&1"];

#[derive(Debug, PartialEq)]
struct Outcome {
    lines: Vec<String>,
    status: i32,
    files: BTreeMap<PathBuf, String>,
}

/// Puts the project back as every command finds it.
fn reset(world: &World) {
    fs::remove_dir_all(&world.project).unwrap();
    let log: String = (0..120).map(|n| format!("{} step {n}\n", if n % 3 == 0 { "ERROR" } else { "info" })).collect();
    for (path, text) in [
        ("app.log", log.as_str()),
        ("a.txt", "a 1\nb 2\n\nc 3\n"),
        ("two words", ""),
        ("nul.log", "\0\0\0ERROR one\nERROR two\n"),
        ("lib.sh", "head() { cat >/dev/null; echo \"== $*\"; }; grep() { head \"$@\"; }\n"),
        ("bin/awk", "#!/bin/sh\ncat >/dev/null; echo \"own awk: $*\"\n"),
        ("job.sh", "#!/bin/sh\nfor i in 1 2 3 4; do echo ERROR $i; sleep 0.01; done; echo yes > finished\n"),
    ] {
        world.append(path, text);
        fs::set_permissions(world.project.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }
}

fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The log shows no NULs, trailing blanks or empty lines, and a trace has one `+` more inside `eval`.
fn comparable<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let lines = lines.map(|line| line.replace('\0', "").replace("++ ", "+ ").trim_end().to_owned());
    lines.filter(|line| !line.is_empty()).collect()
}

fn under_bash(world: &World, command: &str) -> Outcome {
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut child =
        world.command("bash").args(["-c", command]).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    let status = child.wait().unwrap().code().unwrap();
    Outcome { lines: comparable(text.lines()), status, files: files(&world.project) }
}

fn under_tailcue(world: &World, command: &str) -> Outcome {
    let (status, objects) = world.run(&[command]);
    let id = objects.first().unwrap_or_else(|| panic!("refused: {command}"))["task_id"].as_str().unwrap();
    let log = world.stdout(&["logs", id]);
    let lines = comparable(log.lines().map(|line| line.split_once(": ").unwrap().1));
    Outcome { lines, status, files: files(&world.project) }
}

/// Compares each command by default, and again under a rule that turns Landlock off.
fn compare(commands: &[String]) {
    let (plain, ruled) = (World::new(), World::new());
    ruled.configure("[permissions]\nallow = [\"Monitor(*)\"]\n");
    let mut wrong = Vec::new();
    for command in commands {
        for world in [&plain, &ruled] {
            reset(world);
            let expected = under_bash(world, command);
            reset(world);
            let found = under_tailcue(world, command);
            if found != expected {
                let files = if found.files == expected.files { "the same" } else { "other" };
                let [expected, found] = [expected, found].map(|it| (it.status, it.lines));
                wrong.push(format!("{command}\n  bash: {expected:?}\n  ours: {found:?}, with {files} files"));
            }
        }
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
    let reason = |world: &World| world.check("cat a.txt")["reason"].as_str().unwrap().to_owned();
    assert!(reason(&plain).contains("read-only") && reason(&ruled).contains("rule"));
}

#[test]
fn written_commands() {
    compare(&WRITTEN.iter().filter(|(needs, _)| has(needs)).map(|(_, it)| (*it).to_owned()).collect::<Vec<_>>());
}

#[test]
fn generated_commands() {
    let setting = |name, default| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(setting("TAILCUE_BASH_SEED", 1));
    let filters: Vec<&str> = FILTERS.iter().filter(|(needs, _)| has(needs)).map(|(_, filter)| *filter).collect();
    let mut generate = || {
        let (before, source) = (*random.choice(BEFORE).unwrap(), *random.choice(SOURCES).unwrap());
        let stages: Vec<&str> = (0..random.usize(0..4)).map(|_| *random.choice(&filters).unwrap()).collect();
        // Bash itself races when a stage writes in pieces to a `head`, or two stages write one file.
        let is_steady = stages.last().is_some_and(|last| last.starts_with("sed") || last.starts_with("cut"));
        let head = (is_steady && random.bool()).then_some("head -n 1");
        let pipeline: Vec<&str> = [source].into_iter().chain(stages).chain(head).collect();
        let pipeline = pipeline.join(" | ").replacen("tee copy", "tee first", 1).replacen("tee copy", "tee second", 1);
        // `ls` would race with the files that later stages make.
        let pipeline = pipeline.replace("ls |", "ls *.* bin |");
        format!("{before}{pipeline}{}", random.choice(AFTER).unwrap())
    };
    compare(&(0..setting("TAILCUE_BASH_CASES", 25)).map(|_| generate()).collect::<Vec<_>>());
}

#[test]
fn git_status_with_an_edited_lfs_file() {
    if !has("git-lfs") {
        return;
    }
    let world = World::new();
    let setup = "git init -q && git lfs install --skip-repo && git lfs track '*.bin' && echo one > a.bin && git add . \
        && git -c user.name=a -c user.email=a@example.com commit -qm a && echo two > a.bin";
    assert_eq!(under_bash(&world, setup).status, 0);
    let found = under_tailcue(&world, "git status --short");
    assert_eq!(found, under_bash(&world, "git status --short"));
    assert_eq!((found.status, found.lines), (0, vec![" M a.bin".to_owned()]));
}
