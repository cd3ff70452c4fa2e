//! A server's trace of hooks, routes, pushes and errors, kept in the state folder for when a wake goes missing.
//!
//! It holds names and numbers, never a command or its output.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tailcue::Store;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// At this size the trace replaces the one before it.
const MAX_BYTES: u64 = 512 << 10;

pub fn path(store: &Store) -> PathBuf {
    store.root().join("trace.log")
}

pub fn start(store: &Store) {
    let path = path(store);
    let file = tracing_subscriber::fmt::layer()
        .with_target(false)
        .log_internal_errors(false)
        .with_writer(move || Entry(path.clone()));
    // The MCP library traces whole messages, which hold output.
    let ours = Targets::new().with_target("tailcue", LevelFilter::DEBUG);
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(file.with_filter(ours)));
}

/// Appends each line by itself, since all of a user's servers share the file and any may replace it.
struct Entry(PathBuf);

impl Write for Entry {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        append(&self.0, &[format!("{} ", std::process::id()).as_bytes(), line].concat()).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn append(path: &Path, line: &[u8]) -> io::Result<()> {
    let mut file = tailcue_process::private_file().append(true).open(path)?;
    file.write_all(line)?;
    if file.metadata()?.len() >= MAX_BYTES {
        std::fs::rename(path, path.with_extension("old.log"))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_trace_is_bounded() {
        let folder = tempfile::tempdir().unwrap();
        (0..2000).for_each(|_| super::append(&folder.path().join("trace.log"), &[b'x'; 1000]).unwrap());
        let sizes = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len());
        assert!((super::MAX_BYTES..=2 * super::MAX_BYTES + 1000).contains(&sizes.sum()));
    }
}
