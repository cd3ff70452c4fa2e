//! Reads the process table from `/proc`.

use std::fs::{self, File};
use std::io::Read;
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};
use rustix::process::Pid;

use crate::os::unix::{Process, SigtermAction};

/// Every visible process. One that exits during the scan may be left out.
pub(in crate::os) fn processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| read_process(parse_pid(entry.file_name().to_str()?)?)).collect()
}

/// The calling thread's children, far sooner than [`processes`] finds them. It is empty on a
/// kernel built without this list.
pub(in crate::os) fn own_children() -> Vec<Pid> {
    let list = fs::read_to_string("/proc/thread-self/children").unwrap_or_default();
    list.split_ascii_whitespace().filter_map(parse_pid).collect()
}

/// The variables that a process began with, each ended by a NUL.
pub(in crate::os) fn environment(pid: Pid) -> Vec<u8> {
    fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero())).unwrap_or_default()
}

/// What a process does on SIGTERM. One that is gone ignores it.
pub(in crate::os) fn sigterm_action(pid: Pid) -> SigtermAction {
    let read = || {
        let stat = read_stat(pid)?;
        let mut masks = stat.rsplit_once(')')?.1.split_ascii_whitespace().skip(30).map(str::parse);
        Some(SigtermAction::from_masks(masks.next()?.ok()?, masks.next()?.ok()?))
    };
    read().unwrap_or(SigtermAction::Ignore)
}

/// Whether `reader`'s stdin is a pipe that is `writer`'s stdout or stderr.
pub(in crate::os) fn reads_from(reader: &Process, writer: &Process) -> bool {
    let file = |process: &Process, fd| fs::read_link(format!("/proc/{}/fd/{fd}", process.pid.as_raw_nonzero())).ok();
    let pipe = file(reader, 0).filter(|file| file.to_string_lossy().starts_with("pipe:"));
    pipe.is_some() && (pipe == file(writer, 1) || pipe == file(writer, 2))
}

/// Opens the pipe that a process reads for writing, so that it sees no end of input until this is dropped.
pub(in crate::os) fn hold_input(pid: Pid) -> Option<OwnedFd> {
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    rustix::fs::open(format!("/proc/{}/fd/0", pid.as_raw_nonzero()), flags, Mode::empty()).ok()
}

fn read_process(pid: Pid) -> Option<Process> {
    parse_stat(pid, &read_stat(pid)?)
}

fn read_stat(pid: Pid) -> Option<String> {
    let mut stat = [0; 1024];
    let mut file = File::open(format!("/proc/{}/stat", pid.as_raw_nonzero())).ok()?;
    let length = file.read(&mut stat).ok()?;
    Some(String::from_utf8_lossy(stat.get(..length)?).into())
}

fn parse_stat(pid: Pid, stat: &str) -> Option<Process> {
    // The name may itself hold spaces and parentheses.
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
    let mut fields = fields.split_ascii_whitespace();
    let exited = matches!(fields.next()?, "Z" | "X");
    let parent = parse_pid(fields.next()?)?;
    let group = parse_pid(fields.next()?);
    let session = parse_pid(fields.next()?);
    let threads: u32 = fields.nth(13)?.parse().ok()?;
    // A process whose first thread has exited shows as a zombie while the others run.
    Some(Process { pid, parent, group, session, alive: !exited || threads > 1, name: name.into() })
}

fn parse_pid(text: &str) -> Option<Pid> {
    Pid::from_raw(text.parse().ok().filter(|&raw| raw > 0)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str, state: char, threads: u32) -> Process {
        let stat = format!("9 ({name}) {state} 7 8 6 0 -1 0 0 0 0 0 0 0 0 0 20 0 {threads} 0 55");
        parse_stat(Pid::from_raw(9).unwrap(), &stat).unwrap()
    }

    #[test]
    fn a_name_cannot_pose_as_fields() {
        let process = parse("a) Z 1 1 1 (", 'S', 1);
        assert_eq!(Some(process.parent), Pid::from_raw(7));
        assert_eq!((process.group, process.session), (Pid::from_raw(8), Pid::from_raw(6)));
        assert!(process.alive);
    }

    #[test]
    fn a_zombie_with_running_threads_is_alive() {
        assert!(!parse("a", 'Z', 1).alive);
        assert!(parse("a", 'Z', 2).alive);
    }
}
