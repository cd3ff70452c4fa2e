//! The process table.

use std::collections::HashMap;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};

/// Each process's id, with that of its parent.
fn parents() -> HashMap<u32, u32> {
    let mut parents = HashMap::new();
    let mut entry = PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the snapshot's handle is new, and the entry states its own size.
    unsafe {
        let Ok(snapshot) = super::owned(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0)) else { return parents };
        let mut found = Process32FirstW(snapshot.as_raw_handle(), &raw mut entry) != 0;
        while found {
            parents.insert(entry.th32ProcessID, entry.th32ParentProcessID);
            found = Process32NextW(snapshot.as_raw_handle(), &raw mut entry) != 0;
        }
    }
    parents
}

/// The processes of this machine at one moment.
#[derive(Debug)]
pub(crate) struct Table(HashMap<u32, u32>);

impl Table {
    pub(crate) fn now() -> Self {
        Table(parents())
    }

    /// The ids of the process `root` and of its descendants, as far as their parents are alive.
    pub(crate) fn descendants(&self, root: u32) -> Vec<u32> {
        let mut others = self.0.clone();
        others.remove(&root);
        let mut family = vec![root];
        let mut next = 0;
        while let Some(&id) = family.get(next) {
            family.extend(others.extract_if(|_, parent| *parent == id).map(|(child, _)| child));
            next += 1;
        }
        family
    }
}
