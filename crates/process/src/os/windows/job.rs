//! A Job Object whose processes end with it.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::{
    CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectExtendedLimitInformation, QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};

use super::{checked, owned};

#[derive(Debug)]
pub(super) struct Job(OwnedHandle);

impl Job {
    /// With `may_leave`, a daemon that asks to leave the job may.
    pub fn new(may_leave: bool) -> io::Result<Self> {
        // SAFETY: both pointers may be null, and the handle is new.
        let job = Job(unsafe { owned(CreateJobObjectW(null(), null())) }?);
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        let breakaway = if may_leave { JOB_OBJECT_LIMIT_BREAKAWAY_OK } else { 0 };
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | breakaway;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the structure is the one that this class takes, and has this size.
        checked(unsafe { SetInformationJobObject(job.handle(), class, (&raw const limits).cast(), size) })?;
        Ok(job)
    }

    pub fn handle(&self) -> HANDLE {
        self.0.as_raw_handle()
    }

    /// How many of its processes are running.
    pub fn active(&self) -> u32 {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (class, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        // SAFETY: the structure is the one that this class fills, and has this size.
        unsafe { QueryInformationJobObject(self.handle(), class, (&raw mut counts).cast(), size, null_mut()) };
        counts.ActiveProcesses
    }

    pub fn terminate(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        checked(unsafe { TerminateJobObject(self.handle(), 1) })
    }
}
