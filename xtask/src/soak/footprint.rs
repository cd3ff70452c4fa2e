//! What a process holds, and whether that has grown.

use crate::proc;
use anyhow::{Result, ensure};
use std::time::Duration;

/// What the allocator may keep of memory that has been freed.
const MEMORY_SLACK_KB: u64 = 2048;

#[derive(Debug, Clone, Copy)]
pub struct Footprint {
    heap_kb: u64,
    pub descriptors: usize,
    pub children: usize,
}

impl Footprint {
    pub fn of(pid: u32) -> Result<Self> {
        // A monitor's thread closes its files just after it has posted the ending.
        std::thread::sleep(Duration::from_millis(200));
        Ok(Footprint {
            heap_kb: proc::status(pid, "RssAnon")?,
            descriptors: proc::descriptors(pid)?,
            children: proc::children(pid).len(),
        })
    }
}

pub fn compare(what: &str, warm: Footprint, last: Footprint) -> Result<()> {
    println!("{what}: {warm:?} once warm, {last:?} after");
    // A running monitor may be between two log segments, or pruning.
    let descriptors_grew = last.descriptors > warm.descriptors + last.children;
    ensure!(
        last.heap_kb <= warm.heap_kb + MEMORY_SLACK_KB && !descriptors_grew && last.children <= warm.children,
        "something grew"
    );
    Ok(())
}
