//! The codes of a pipeline's stages are learned without changing what the command does.

use std::os::unix::process::CommandExt;
use std::process::Command;

use tailcue_process::{Confinement, Exit};

use crate::support::Run;

trials![stages_are_reported_and_the_command_cannot_tell];

const CASES: &[(&str, &[i32])] = &[
    ("(exit 101) | cat", &[101, 0]),
    ("echo a | (cat; exit 3) | (cat; exit 4)", &[0, 3, 4]),
    ("false | cat # a comment", &[1, 0]),
    ("false | cat;\n\n", &[1, 0]),
    ("cd / && false |& cat", &[1, 0]),
    ("if true; then false | cat; fi", &[1, 0]),
    ("! false | cat", &[1, 0]),
    ("cat <<E | false\nE", &[0, 1]),
    ("set -euC; IFS=0; false | cat", &[1, 0]),
    ("set -o pipefail; (exit 9) | cat", &[9, 0]),
    ("printf() { echo no; }; exit() { echo no; }; true | false", &[0, 1]),
    ("trap 'echo $? $# >&2' EXIT; true | (exit 5)", &[0, 5]),
    ("exec 2>&-; false | cat", &[1, 0]),
    ("trap -p EXIT ERR DEBUG; compgen -v CUE; ls /proc/self/fd | cat", &[0, 0]),
    ("echo $LINENO\nmissing-program | cat", &[127, 0]),
    ("false | cat; true", &[]),
    ("false | cat; exit 6", &[]),
    ("false | cat; exec echo a", &[]),
    ("set -eo pipefail; false | cat; echo no", &[]),
    ("set -x; : '|'", &[]),
    ("set -v\nfalse | cat", &[]),
    ("trap 'echo step' DEBUG; : '|'", &[]),
    ("trap 'echo error' ERR; true | false", &[0, 1]),
    ("ulimit -f 0; false | cat", &[]),
    ("true | echo a \\", &[]),
    ("true | echo a \\\n", &[]),
    ("true | cat <<E\nopen", &[]),
    ("echo a |", &[]),
    ("echo a | cat &&", &[]),
    ("echo a | echo 'open", &[]),
    ("if true; then echo a | cat", &[]),
];

fn stages_are_reported_and_the_command_cannot_tell() {
    for &(script, stages) in CASES {
        let mut bash = Command::new("/bin/bash");
        let plain = bash.arg0("bash").args(["-c", "exec 2>&1; eval \"$S\""]).env("S", script).output().unwrap();
        for read_only in [false, true] {
            let mut run = Run::with(script, |spec| spec.confinement = read_only.then(Confinement::default));
            let outcome = run.finish();
            assert_eq!(run.text, String::from_utf8_lossy(&plain.stdout), "{script}");
            assert_eq!(outcome.exit, Exit::Code(plain.status.code().unwrap()), "{script}");
            assert_eq!(outcome.stages, stages, "{script}");
        }
    }
}
