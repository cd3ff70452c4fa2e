//! This binary as a separate owner, for tests that kill one or change process-wide state.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Resource, Rlimit, Signal, WaitOptions, setrlimit, wait};
use tailcue_process::{Activity, Confinement, Exit, SpawnError, Spec, Sweep, adopt_orphans, spawn};

use crate::support::{Run, signal};
use crate::sweeping::{DAEMON, TREE};

const ROLE: &str = "--role";

/// This binary playing `role`, in a process group of its own.
pub fn command(role: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([ROLE, role]).stdout(Stdio::piped()).process_group(0);
    command
}

/// An owner that runs `script` in `folder` and copies its output.
pub fn relay(script: &str, folder: &Path) -> Command {
    let mut command = command("relay");
    command.arg(script).arg(folder);
    command
}

pub fn read_line(owner: &mut Child) -> String {
    let mut line = String::new();
    BufReader::new(owner.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    line
}

/// Plays the role named in the arguments and exits, or returns if there is none.
pub fn entry() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [ROLE, "relay", script, folder] => copy_output(&Spec::new(script, folder)),
        [ROLE, "relay-tty", script, folder] => copy_output(&Spec { tty: true, ..Spec::new(script, folder) }),
        [ROLE, "relay-read-only", script, folder] => {
            copy_output(&Spec { confinement: Some(Confinement::default()), ..Spec::new(script, folder) })
        }
        [ROLE, "backstop"] => lose_a_guardian(),
        [ROLE, "no-descriptors"] => run_out_of_descriptors(),
        [ROLE, "hang-up"] => {
            // A background job or `nohup` leaves these ignored.
            for signal in [libc::SIGINT, libc::SIGHUP] {
                // SAFETY: the default action is always valid, and no handler has been set yet.
                #[allow(unsafe_code)]
                unsafe {
                    libc::signal(signal, libc::SIG_DFL)
                };
            }
            tailcue_process::on_termination(|signal| println!("{signal}")).unwrap();
            println!("ready");
            tailcue_process::wait_for_stdout_closed();
        }
        _ => return,
    }
    std::process::exit(0);
}

fn copy_output(spec: &Spec) {
    let (mut child, _) = spawn(spec).unwrap();
    let mut buf = [0; 4096];
    while let Activity::Output(n) = child.next(&mut buf, None) {
        std::io::stdout().write_all(&buf[..n]).unwrap();
    }
}

fn lose_a_guardian() {
    adopt_orphans();
    let mut own_child = Command::new("sleep").arg("60").spawn().unwrap();
    let mut runs = [Run::start(&format!("{TREE} wait")), Run::start(&format!("{TREE} wait"))];
    runs.iter_mut().for_each(|run| run.read_until("ready"));
    let mut sparing = Run::with(DAEMON, |spec| spec.sweep = Sweep::Group);
    sparing.finish();
    let [victim, bystander] = &mut runs;

    signal(victim.child.root_id(), Signal::KILL);
    let outcome = victim.finish();
    assert_eq!((outcome.exit, outcome.stopped), (Exit::Lost, false));
    assert!(outcome.swept >= 8, "{outcome:?}");
    assert_eq!(victim.processes(), [0_u32; 0]);

    assert!(bystander.processes().len() >= 8);
    assert_eq!(bystander.stop().exit, Exit::Signal(libc::SIGTERM));
    assert!(matches!(wait(WaitOptions::NOHANG), Ok(None)), "a zombie was left");
    assert_eq!(own_child.try_wait().unwrap(), None);
    own_child.kill().unwrap();
    own_child.wait().unwrap();
    let [daemon] = sparing.processes()[..] else { panic!("the spared daemon is gone") };
    signal(daemon, Signal::KILL);
}

fn run_out_of_descriptors() {
    let open = || std::fs::read_dir("/proc/self/fd").unwrap().count();
    let before = open();
    let Run { child, stopper, .. } = Run::start("sleep 60");
    drop(child);
    assert_eq!(open(), before, "the stopper keeps a descriptor");
    stopper.stop();

    for (limit, tty) in [(8, false), (6, true), (4, false), (4, true)] {
        setrlimit(Resource::Nofile, Rlimit { current: Some(limit), maximum: Some(limit) }).unwrap();
        let error = spawn(&Spec { tty, ..Spec::new("true", "/") }).unwrap_err();
        assert!(matches!(error, SpawnError::NoDescriptors(_)), "{error}");
    }
}
