//! Reads a file of settings. A cloned repository can make one a link to a pipe or a device, which would never end.

use std::io;
use std::path::Path;

/// Hosts keep more than settings in some of theirs.
const MAX_HOST_FILE_MIB: u64 = 16;

pub(crate) fn bytes_of(path: &Path, max_mib: u64) -> io::Result<Vec<u8>> {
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

/// The text of a file of a host's.
///
/// # Errors
/// When it is missing, is no regular file, is over 16 MiB or is not UTF-8.
pub fn read_settings(path: &Path) -> io::Result<String> {
    String::from_utf8(host_bytes(path)?).map_err(|_| io::Error::other("the text is not UTF-8"))
}

pub(crate) fn host_bytes(path: &Path) -> io::Result<Vec<u8>> {
    bytes_of(path, MAX_HOST_FILE_MIB)
}
