//! Landlock, as a second layer under commands that were judged read-only.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
    path_beneath_rules,
};

use crate::os::unix::WireConfinement;

/// The first version that covers truncation and TCP. An older kernel enforces the part that it knows.
const VERSION: ABI = ABI::V4;

/// With more entries than this in the folders above it, hiding a folder would delay the start.
const MAX_NEIGHBOURS: usize = 4096;

/// Devices that hold no data, and those that `nvidia-smi` must open for writing to ask anything.
fn is_harmless_device(name: &str) -> bool {
    matches!(name, "null" | "zero" | "full") || name.starts_with("nvidia")
}

/// Confines the calling thread and what it starts. They can write only to `scratch`, stdout and
/// harmless devices, and to plain files in `tmpdir`. On a kernel without Landlock it does nothing.
pub(in crate::os) fn confine(
    confinement: &WireConfinement,
    scratch: Option<&Path>,
    tmpdir: Option<&Path>,
) -> io::Result<()> {
    let devices = std::fs::read_dir("/dev").into_iter().flatten().flatten();
    let devices = devices.filter(|entry| entry.file_name().to_str().is_some_and(is_harmless_device));
    let writes = AccessFs::from_write(VERSION);
    // Without a scratch folder nothing is hidden, since bash could not read its here-documents back.
    let neighbours = match &confinement.hidden {
        Some(hidden) if scratch.is_some() => neighbours(Path::new(hidden)),
        _ => None,
    };
    let restrict = || -> Result<_, RulesetError> {
        let mut handled = Ruleset::default().handle_access(writes)?;
        if confinement.denies_tcp {
            handled = handled.handle_access(AccessNet::from_all(VERSION))?;
        }
        if neighbours.is_some() {
            handled = handled.handle_access(AccessFs::ReadFile)?;
        }
        let mut rules = handled.create()?;
        if let Some(neighbours) = &neighbours {
            let open = neighbours.iter().map(PathBuf::as_path).chain(confinement.readable.iter().map(Path::new));
            rules = rules.add_rules(path_beneath_rules(open.chain(scratch).chain(tmpdir), AccessFs::ReadFile))?;
        }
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

/// Landlock can only grant, so a folder is hidden by granting all that lies beside it and beside each
/// folder above it. `None` if those cannot all be listed.
fn neighbours(hidden: &Path) -> Option<Vec<PathBuf>> {
    let mut found = Vec::new();
    for (inner, parent) in hidden.ancestors().zip(hidden.ancestors().skip(1)) {
        for entry in parent.read_dir().ok()? {
            let entry = entry.ok()?;
            // A rule for a link would open what it leads to, which may be the hidden folder.
            if entry.path() != inner && !entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                found.push(entry.path());
            }
            if found.len() > MAX_NEIGHBOURS {
                return None;
            }
        }
    }
    Some(found)
}
