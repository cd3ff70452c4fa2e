//! Starts the shell, already inside its job. The standard library cannot name a job at creation,
//! and assigning one afterwards leaves a moment in which a child could escape.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CREATE_UNICODE_ENVIRONMENT, CreateProcessW,
    DeleteProcThreadAttributeList, EXTENDED_STARTUPINFO_PRESENT, InitializeProcThreadAttributeList,
    PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROC_THREAD_ATTRIBUTE_JOB_LIST, PROCESS_INFORMATION, STARTF_USESTDHANDLES,
    STARTUPINFOEXW, UpdateProcThreadAttribute,
};

use super::child::{Child, Running, Stopper};
use super::job::Job;
use super::shell::{Invocation, quoted};
use super::{checked, entry, owned, sandboxed, wide};
use crate::environment::SCRIPT_VARIABLE;
use crate::os::windows_shell::may_leave_job;
use crate::{SpawnError, Spec};

pub(crate) fn spawn(spec: &Spec) -> Result<(Child, Stopper), SpawnError> {
    let shell = Invocation::new(spec.shell, &spec.script)?;
    let is_folder =
        |found: std::fs::Metadata| if found.is_dir() { Ok(()) } else { Err(ErrorKind::NotADirectory.into()) };
    let bad_directory = |cause| SpawnError::Directory { path: spec.directory.clone(), cause };
    spec.directory.metadata().and_then(is_folder).map_err(bad_directory)?;
    let (line, script) = if spec.wrapper.is_empty() {
        (format!("{} {}", quoted(shell.program.as_os_str()), shell.arguments), shell.script)
    } else {
        let this = spec.guardian.clone().or_else(entry::own_executable).ok_or(SpawnError::NoGuardianEntry)?;
        let words = [spec.wrapper.clone(), sandboxed::words(&this, &spec.directory, shell)].concat();
        (words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "), None)
    };
    start(spec, &line, &environment_block(spec, script)).map_err(SpawnError::System)
}

fn start(spec: &Spec, line: &str, environment: &[u16]) -> io::Result<(Child, Stopper)> {
    let (output, output_end) = io::pipe()?;
    let (input_end, input) = io::pipe()?;
    let input = super::keyboard::without_blocking(input)?;
    let stdio = [input_end.as_raw_handle(), output_end.as_raw_handle()];
    let create = |job: Option<&Job>| create_process(line, environment, &spec.directory, stdio, job);
    // Where a job cannot be had, as under some debuggers and sandboxes, `taskkill` stands in.
    let in_job = Job::new(may_leave_job(spec.shell, spec.sweep)).and_then(|job| Ok((create(Some(&job))?, Some(job))));
    let ((process, id), job) = in_job.or_else(|_| create(None).map(|process| (process, None)))?;
    Child::start(
        Running { process, id, job },
        output,
        (spec.keep_stdin || spec.interactive).then_some(input),
        spec.interactive,
    )
}

/// Sorted by name without regard to case, as the system wants it.
fn environment_block(spec: &Spec, script: Option<OsString>) -> Vec<u16> {
    let script = script.map(|script| (SCRIPT_VARIABLE.into(), script));
    // On a pipe Python goes by the system's code page, not the console's. The user's own setting comes later and wins.
    let python = [("PYTHONIOENCODING".into(), "utf-8".into())];
    let variables = python.into_iter().chain(spec.environment.for_script(&spec.directory)).chain(script);
    let by_name: BTreeMap<OsString, (OsString, OsString)> =
        variables.map(|pair| (pair.0.to_ascii_uppercase(), pair)).collect();
    let entries = by_name.into_values().flat_map(|(name, value)| wide([name, value].join(OsStr::new("="))));
    entries.chain([0]).collect()
}

fn create_process(
    line: &str,
    block: &[u16],
    directory: &Path,
    stdio: [HANDLE; 2],
    job: Option<&Job>,
) -> io::Result<(OwnedHandle, u32)> {
    let (mut line, directory) = (wide(line), wide(directory));
    let jobs: Vec<HANDLE> = job.iter().map(|job| job.handle()).collect();
    // Listing the handles keeps one monitor from inheriting another's pipe.
    let attributes = [(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &stdio[..]), (PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs[..])];
    let mut info = STARTUPINFOEXW::default();
    info.StartupInfo.cb = size_of_val(&info) as u32;
    info.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    info.StartupInfo.hStdInput = stdio[0];
    info.StartupInfo.hStdOutput = stdio[1];
    info.StartupInfo.hStdError = stdio[1];
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    let mut created = PROCESS_INFORMATION::default();

    // SAFETY: the list's memory has the size that the first call asks for and a pointer's alignment.
    // It, the arrays that it points to and the three texts all outlive `CreateProcessW`, and each
    // text ends in NUL. The two handles that come back are new.
    unsafe {
        for handle in stdio {
            checked(SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))?;
        }
        let mut size = 0;
        InitializeProcThreadAttributeList(null_mut(), attributes.len() as u32, 0, &raw mut size);
        let mut memory = vec![0usize; size.div_ceil(size_of::<usize>())];
        let list = memory.as_mut_ptr().cast();
        checked(InitializeProcThreadAttributeList(list, attributes.len() as u32, 0, &raw mut size))?;
        info.lpAttributeList = list;
        let add = |&(name, handles): &(u32, &[HANDLE])| {
            checked(UpdateProcThreadAttribute(
                list,
                0,
                name as usize,
                handles.as_ptr().cast(),
                size_of_val(handles),
                null_mut(),
                null(),
            ))
        };
        let result = attributes.iter().filter(|(_, handles)| !handles.is_empty()).try_for_each(add).and_then(|()| {
            let (line, block, info) = (line.as_mut_ptr(), block.as_ptr().cast(), (&raw const info).cast());
            checked(CreateProcessW(
                null(),
                line,
                null(),
                null(),
                1,
                flags,
                block,
                directory.as_ptr(),
                info,
                &raw mut created,
            ))
        });
        DeleteProcThreadAttributeList(list);
        result?;
        drop(owned(created.hThread));
        Ok((owned(created.hProcess)?, created.dwProcessId))
    }
}
