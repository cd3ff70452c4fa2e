//! Reads a file of settings. A cloned repository can make one a link to a pipe or a device, which would never end.

use std::io::{self, ErrorKind};
use std::path::Path;

/// Hosts keep more than settings in some of theirs.
pub(crate) const MAX_HOST_FILE_MIB: u64 = 16;

/// The bytes of a regular file. `None` if there is none at `path`.
pub(crate) fn read_if_present(path: &Path, max_mib: u64) -> io::Result<Option<Vec<u8>>> {
    match read(path, max_mib) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// The text of a file of at most 1 MiB, which is empty if the file is missing. `None` if it cannot be read.
pub(crate) fn small_file(path: &Path) -> Option<String> {
    let bytes = read_if_present(path, 1).ok()?.unwrap_or_default();
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

fn read(path: &Path, max_mib: u64) -> io::Result<Vec<u8>> {
    match path.metadata()? {
        // Sandboxes hide a file in this way.
        found if !found.is_file() && path.canonicalize().is_ok_and(|real| real == Path::new("/dev/null")) => {
            Ok(Vec::new())
        }
        found if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        found if found.len() > max_mib << 20 => Err(io::Error::other(format!("it is over the limit of {max_mib} MiB"))),
        // Files in /proc claim to be empty, and some of them block.
        found if found.len() == 0 => Ok(Vec::new()),
        _ => std::fs::read(path),
    }
}

/// The text of one of a host's files.
///
/// # Errors
/// When it is missing, is no regular file, is over 16 MiB or is not UTF-8.
pub fn read_settings(path: &Path) -> io::Result<String> {
    String::from_utf8(read(path, MAX_HOST_FILE_MIB)?).map_err(|_| io::Error::other("the text is not UTF-8"))
}
