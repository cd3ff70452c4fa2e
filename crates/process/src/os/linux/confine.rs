//! Denies writes with Landlock, as a second layer under commands that were judged read-only.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use landlock::{
    ABI, AccessFs, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, path_beneath_rules,
};

/// The first version that covers truncation. An older kernel enforces the part that it knows.
const VERSION: ABI = ABI::V3;

/// Devices that hold no data, and those that `nvidia-smi` must open for writing to ask anything.
fn is_harmless_device(name: &str) -> bool {
    matches!(name, "null" | "zero" | "full") || name.starts_with("nvidia")
}

/// Lets the calling thread, and what it starts, write only to `scratch`, stdout and harmless devices,
/// and to plain files in `tmpdir`.
/// On a kernel without Landlock it does nothing.
pub(in crate::os) fn deny_writes(scratch: Option<&Path>, tmpdir: Option<&Path>) -> io::Result<()> {
    let devices = std::fs::read_dir("/dev").into_iter().flatten().flatten();
    let devices = devices.filter(|entry| entry.file_name().to_str().is_some_and(is_harmless_device));
    let writes = AccessFs::from_write(VERSION);
    let restrict = || -> Result<_, RulesetError> {
        let mut rules = Ruleset::default().handle_access(writes)?.create()?;
        rules = rules.add_rules(path_beneath_rules(devices.map(|entry| entry.path()), writes))?;
        rules = rules.add_rules(path_beneath_rules(scratch, writes))?;
        let plain_files = AccessFs::MakeReg | AccessFs::WriteFile | AccessFs::Truncate | AccessFs::RemoveFile;
        rules = rules.add_rules(path_beneath_rules(tmpdir, plain_files))?;
        // `>/dev/stderr` opens the terminal anew. Landlock does not govern pipes.
        if rustix::termios::isatty(io::stdout()) {
            rules = rules.add_rule(PathBeneath::new(io::stdout().as_fd(), AccessFs::WriteFile | AccessFs::Truncate))?;
        }
        rules.restrict_self()
    };
    restrict().map(drop).map_err(io::Error::other)
}
