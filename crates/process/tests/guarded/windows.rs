//! Consoles and sandboxes. This binary runs again as each of the programs that a test needs.

use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Command, exit};
use std::time::Duration;

use tailcue_process::{Activity, Exit, Shell, Spec, spawn, terminal_shows_ui};
use windows_sys::Win32::System::Console::{ENABLE_LINE_INPUT, GetConsoleOutputCP, SetConsoleMode};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

trials![
    a_server_on_a_hidden_console_sees_its_hosts_ui,
    a_command_has_a_utf8_console,
    a_sandbox_changes_neither_the_script_nor_its_folder,
];

const ROLE: &str = "--role";

/// Plays a role and never returns, if this process was started for one.
pub fn entry() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [ROLE, "host", mode] => {
            let console = std::fs::File::options().read(true).write(true).open("CONIN$").unwrap();
            let mode = if mode == "ui" { 0 } else { ENABLE_LINE_INPUT };
            #[allow(unsafe_code)]
            // SAFETY: the handle is open.
            let is_set = unsafe { SetConsoleMode(console.as_raw_handle(), mode) };
            assert_ne!(is_set, 0);
            exit(on_a_new_console(&["server", &std::process::id().to_string()]));
        }
        [ROLE, "server", host] => exit(terminal_shows_ui(host.parse().ok()).into()),
        [ROLE, "code-page"] => {
            #[allow(unsafe_code)]
            // SAFETY: the call takes nothing.
            let page = unsafe { GetConsoleOutputCP() };
            println!("{page}");
            exit(0);
        }
        [ROLE, "sandbox", program, ref arguments @ ..] => {
            let kept = std::env::vars().filter(|(name, _)| !name.contains("CUE"));
            let mut command = Command::new(program);
            command.args(arguments).env_clear().envs(kept).current_dir(std::env::temp_dir());
            exit(command.status().unwrap().code().unwrap());
        }
        _ => {}
    }
}

fn on_a_new_console(role: &[&str]) -> i32 {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg(ROLE).args(role).creation_flags(CREATE_NO_WINDOW).output().unwrap().status.code().unwrap()
}

fn run(spec: &Spec) -> (String, Exit) {
    let (mut child, _stopper) = spawn(spec).unwrap();
    let (mut buf, mut text) = ([0; 256], String::new());
    loop {
        match child.next(&mut buf, Some(Duration::from_secs(30))) {
            Activity::Output(count) => text.push_str(&String::from_utf8_lossy(&buf[..count])),
            Activity::Quiet => panic!("`{}` is stuck after {text:?}", spec.script),
            Activity::Ended(outcome) => return (text, outcome.exit),
        }
    }
}

fn a_server_on_a_hidden_console_sees_its_hosts_ui() {
    assert_eq!(["ui", "headless"].map(|mode| on_a_new_console(&["host", mode])), [1, 0]);
}

fn a_command_has_a_utf8_console() {
    let script = format!("\"{}\" {ROLE} code-page", std::env::current_exe().unwrap().display());
    assert_eq!(run(&Spec::new(script, std::env::temp_dir())), ("65001\n".into(), Exit::Code(0)));
}

fn a_sandbox_changes_neither_the_script_nor_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a file"), "inside").unwrap();
    let wrapper = vec![std::env::current_exe().unwrap().into(), ROLE.into(), "sandbox".into()];
    let spec = Spec::new(r#"type "a file"&& echo "x & y\"&& exit 3"#, folder.path());
    let (text, exit) = run(&Spec { shell: Shell::Cmd, wrapper, ..spec });
    assert_eq!((text.trim_end(), exit), (r#"inside"x & y\""#, Exit::Code(3)));
}
