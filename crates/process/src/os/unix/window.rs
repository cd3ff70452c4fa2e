//! How wide a command's pseudo-terminal is.
//!
//! Progress bars and rules fill the window, so it should have a usual width. A few programs cut
//! their lines to it instead, and only a command that names one of those gets a wide window.
//! `COLUMNS` cannot tell the two apart: `ps` obeys it, but so do pytest and many others.

use crate::Spec;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// The stream crate assumes this width unless it is told another.
pub(super) const USUAL: u16 = 120;
const WIDE: u16 = 500;

/// Programs that cut what does not fit the window.
const CUTTERS: &str = "ps pstree pgrep top w iotop systemctl journalctl loginctl machinectl networkctl \
    coredumpctl systemd-cgls systemd-cgtop lsblk findmnt lslocks lsns docker docker-compose podman gh";

/// Bounds on the search through the shell scripts that a command names.
const MAX_SCRIPTS: usize = 8;
const MAX_SCRIPT_BYTES: u64 = 64 * 1024;

/// The width of the command's window, if it needs a wide one.
/// Any mention counts, so that `ssh host ps` and `xargs ps` do. A needless wide window loses nothing.
pub(crate) fn wide_window(spec: &Spec) -> Option<u16> {
    let mut scripts = words(&spec.script).filter_map(|word| shell_script(&spec.directory.join(word))).take(MAX_SCRIPTS);
    let has_window = spec.tty || spec.interactive;
    (has_window && (names_cutter(&spec.script) || scripts.any(|text| names_cutter(&text)))).then_some(WIDE)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ";|&()<>`'\"".contains(c)).filter(|word| !word.is_empty())
}

fn names_cutter(text: &str) -> bool {
    let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut names = code.flat_map(words).filter_map(|word| word.rsplit('/').next());
    names.any(|name| CUTTERS.split(' ').any(|cutter| cutter == name))
}

/// The start of the file, if it is a shell script.
fn shell_script(path: &Path) -> Option<String> {
    // Opening a named pipe would block, and reading a log would be wasted.
    if !(path.extension().is_none_or(|extension| extension == "sh" || extension == "bash") && path.is_file()) {
        return None;
    }
    let has_extension = path.extension().is_some();
    if !has_extension && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_err() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_SCRIPT_BYTES).read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let interpreter = text.lines().next()?.strip_prefix("#!").unwrap_or_default();
    (has_extension || words(interpreter).any(|word| word.ends_with("sh"))).then(|| text.into_owned())
}
