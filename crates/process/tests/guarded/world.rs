//! What a command sees, and what refuses to start.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use tailcue_process::{Activity, Confinement, SpawnError, Spec, spawn};

use crate::owner;
use crate::support::{Run, eventually, output_of, status, works};

trials![
    stdout_and_stderr_keep_their_order,
    a_pty_is_raw_and_a_pipe_is_no_terminal,
    ps_is_not_cut_to_the_window,
    a_progress_bar_has_a_usual_width,
    there_is_no_controlling_terminal,
    stdin_is_closed_unless_kept,
    the_environment_is_inherited_and_cleaned,
    a_confined_command_sees_the_real_tmpdir_and_can_spill,
    programs_that_need_terminfo_work,
    ignored_signals_are_not_inherited,
    no_descriptor_leaks_into_the_command,
    the_script_is_in_no_argv,
    paths_need_not_be_utf8,
    a_wrapper_may_clear_the_environment_and_change_folder,
    a_long_script_runs_and_keeps_its_line_numbers,
    refusals_name_their_cause,
    descriptors_are_released_and_their_lack_is_named,
    a_removed_binary_still_gives_a_guardian,
];

fn stdout_and_stderr_keep_their_order() {
    let expected: String = (1..=500).map(|n| format!("out {n}\nerr {n}\n")).collect();
    for tty in [false, true] {
        assert_eq!(output_of("for n in {1..500}; do echo out $n; echo err $n >&2; done", tty), expected);
    }
}

fn a_pty_is_raw_and_a_pipe_is_no_terminal() {
    let script = "for fd in 0 1 2; do [ -t $fd ] && echo $fd; done; stty size <&2 2>/dev/null";
    assert_eq!(output_of(script, true), "1\n2\n50 120\n");
    assert_eq!(output_of(script, false), "");
}

fn ps_is_not_cut_to_the_window() {
    if !works("ps aux") {
        return;
    }
    let argument = "x".repeat(300);
    for lister in ["ps aux", "bash list.sh"] {
        // The last `:` keeps the shell with the long argument alive while the list is made.
        let mut run = Run::with(&format!("bash -c '{lister}; :' {argument}"), |spec| {
            fs::write(spec.directory.join("list.sh"), "ps aux\n").unwrap();
            spec.tty = true;
        });
        run.finish();
        assert!(run.text.contains(&format!("{lister}; : {argument}")), "{}", run.text);
    }
}

fn a_progress_bar_has_a_usual_width() {
    // The system's packages are not seen by another Python that comes first on PATH.
    if !works("/usr/bin/python3 -c 'import tqdm'") {
        return;
    }
    let output = output_of("/usr/bin/python3 -c 'import tqdm; list(tqdm.trange(3))'", true);
    let widest = output.split(['\r', '\n']).map(|frame| frame.chars().count()).max().unwrap();
    assert!((100..=120).contains(&widest), "{output}");
}

fn there_is_no_controlling_terminal() {
    for tty in [false, true] {
        let script = "echo a >/dev/stderr; (: </dev/tty) 2>/dev/null || echo none";
        assert_eq!(output_of(script, tty), "a\nnone\n");
    }
}

fn stdin_is_closed_unless_kept() {
    assert_eq!(output_of("cat; echo end", true), "end\n");
    let mut run = Run::with("echo start; read line; echo end", |spec| spec.keep_stdin = true);
    run.read_until("start\n");
    eventually("bash waits for input", || status(run.child.id(), "State").starts_with('S'));
    assert_eq!(run.child.next(&mut [0; 8], Some(std::time::Duration::from_millis(50))), Activity::Quiet);
    assert!(run.stop().stopped);
}

fn the_environment_is_inherited_and_cleaned() {
    let folder = tempfile::tempdir().unwrap();
    let startup = folder.path().join("startup");
    fs::write(&startup, "echo injected").unwrap();
    let output = owner::relay("env", folder.path())
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs([("BASH_ENV", &startup)])
        .env("ENV", "staging")
        .envs([("KEPT", "1"), ("PAGER", "less"), ("SHELL", "/bin/false"), ("PWD", "/")])
        .envs([("SHELLOPTS", "xtrace"), ("BASHOPTS", "extglob"), ("CDPATH", "/"), ("GLOBIGNORE", "*")])
        .envs([("QWEN_CODE_MESSAGING_TOKEN", "1"), ("CLAUDE_CODE_MESSAGING_SOCKET", "1")])
        .env("BASH_FUNC_env%%", "() { echo injected; }")
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let varies = |line: &&str| ["PATH=", "SHLVL=", "_="].iter().any(|name| line.starts_with(name));
    let mut lines: Vec<_> = text.lines().filter(|line| !varies(line)).collect();
    lines.sort_unstable();
    let expected = format!(
        "AWS_PAGER=cat ENV=staging GH_PAGER=cat GIT_PAGER=cat KEPT=1 MANPAGER=cat NO_COLOR=1 PAGER=cat PLAYWRIGHT_FORCE_TTY=0 PWD={} \
         PYTHONUNBUFFERED=1 SHELL=/bin/false SYSTEMD_PAGER=cat TERM=screen",
        folder.path().display()
    );
    assert_eq!(lines.join(" "), expected);
}

fn a_confined_command_sees_the_real_tmpdir_and_can_spill() {
    let spill = "wc -l <<<\"$(seq 100000)\"; wc -l <<E\n$(seq 100000)\nE\nseq 100000 | sort -S 64K | tac | wc -l";
    let tmpdir = tempfile::tempdir().unwrap();
    fs::write(tmpdir.path().join("done"), "").unwrap();
    for (look, seen) in [("", ""), ("ls \"$TMPDIR\";", "done\n")] {
        let mut owner = owner::command("relay-read-only");
        let output = owner.args([&format!("{look}{spill}"), "/"]).env("TMPDIR", tmpdir.path()).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), format!("{seen}100000\n100000\n100000\n"));
        assert_eq!(fs::read_dir(tmpdir.path()).unwrap().count(), 1);
    }
}

fn programs_that_need_terminfo_work() {
    if works("command -v tput clear") {
        let script =
            "set -e; clear; for name in bold el civis smcup sgr0 'setaf 1' 'cup 0 0'; do tput $name; done; echo fine";
        assert!(output_of(script, true).ends_with("fine\n"));
    }
}

fn ignored_signals_are_not_inherited() {
    let output = Command::new("bash")
        .args(["-c", "trap '' INT QUIT HUP TERM USR1; exec \"$@\"", "bash"])
        .arg(std::env::current_exe().unwrap())
        .args(owner::relay("exec grep -E '^Sig(Blk|Ign)' /proc/self/status", "/".as_ref()).get_args())
        .process_group(0)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(text, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
}

fn no_descriptor_leaks_into_the_command() {
    let script = "ls /proc/self/fd | cat";
    let plain = Command::new("bash").args(["-c", script]).output().unwrap().stdout;
    for tty in [false, true] {
        assert_eq!(output_of(script, tty).as_bytes(), plain);
    }
}

fn a_wrapper_may_clear_the_environment_and_change_folder() {
    let folder = tempfile::tempdir().unwrap();
    let directory = folder.path().canonicalize().unwrap().join("it's $here");
    fs::create_dir(&directory).unwrap();
    let padding = "é".repeat(40_000);
    let script = format!("pwd; [ -p /dev/stdin ] && echo pipe; read -t 0 || echo silent # {padding}\necho end $LINENO");
    for (keep_stdin, stdin) in [(false, ""), (true, "pipe\nsilent\n")] {
        let mut run = Run::with(&script, |spec| {
            spec.wrapper = ["/bin/sh", "-c", "cd / && exec env -i \"$@\"", "sh"].map(Into::into).into();
            (spec.directory, spec.keep_stdin) = (directory.clone(), keep_stdin);
        });
        run.read_until(&format!("{}\n{stdin}end 2\n", directory.display()));
    }
}

fn paths_need_not_be_utf8() {
    let mut run = Run::with("cat file", |spec| {
        spec.directory.push(std::ffi::OsStr::from_bytes(b"caf\xe9"));
        fs::create_dir(&spec.directory).unwrap();
        fs::write(spec.directory.join("file"), "found\n").unwrap();
        let hidden = Some(spec.directory.clone());
        spec.confinement = Some(Confinement { denies_tcp: false, hidden, readable: vec![spec.directory.join("file")] });
    });
    run.read_until("found\n");
}

fn the_script_is_in_no_argv() {
    let mut run = Run::with("echo needle; read line", |spec| spec.keep_stdin = true);
    run.read_until("needle");
    for process in [run.child.id(), run.child.root_id()] {
        let argv = fs::read_to_string(format!("/proc/{process}/cmdline")).unwrap();
        assert!(!argv.contains("needle") && !argv.contains("tailcue"), "{argv:?}");
    }
    assert_eq!(status(run.child.root_id(), "Name"), "cue-guardian");
}

fn a_long_script_runs_and_keeps_its_line_numbers() {
    let script = format!("echo $LINENO $# ${{CUE_SCRIPT-unset}}\n# {}\necho $LINENO", "x".repeat(120 * 1024));
    assert_eq!(output_of(&script, false), "1 0 unset\n3\n");
}

fn refusals_name_their_cause() {
    let refusal = |spec: Spec| spawn(&spec).unwrap_err();
    let folder = tempfile::tempdir().unwrap();
    for path in [folder.path().join("missing"), std::env::current_exe().unwrap()] {
        let error = refusal(Spec::new("true", &path));
        assert!(matches!(error, SpawnError::Directory { .. }), "{error}");
        assert!(error.to_string().contains(path.to_str().unwrap()));
    }
    assert!(matches!(refusal(Spec::new("a\0b", "/")), SpawnError::NulByte));
    assert!(matches!(refusal(Spec::new("#".repeat(4 << 20), "/")), SpawnError::TooLong));
    for program in [folder.path().join("missing"), "true".into()] {
        let error = refusal(Spec { guardian: Some(program), ..Spec::new("true", "/") });
        assert!(matches!(error, SpawnError::Guardian { .. }), "{error}");
    }
}

fn descriptors_are_released_and_their_lack_is_named() {
    assert!(owner::command("no-descriptors").status().unwrap().success());
}

fn a_removed_binary_still_gives_a_guardian() {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new("bash")
        .args(["-c", "cp \"$0\" copy; exec 9<copy; rm copy; exec /proc/self/fd/9 \"$@\""])
        .arg(std::env::current_exe().unwrap())
        .args(owner::relay("echo alive", folder.path()).get_args())
        .current_dir(folder.path())
        .output()
        .unwrap();
    assert_eq!(output.stdout, b"alive\n", "{output:?}");
}
