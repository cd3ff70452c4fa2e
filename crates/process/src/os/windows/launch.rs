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
use super::shell::{GIT_BASH, shell, system_program};
use super::{checked, owned, wide};
use crate::environment::{self, SCRIPT_VARIABLE};
use crate::os::windows_shell::{in_utf8_console, may_leave_job};
use crate::{SpawnError, Spec};

/// The limits of an environment variable and of `cmd`'s command line, less room for our own words.
const LONGEST_SCRIPT: usize = 32_000;
const LONGEST_CMD_LINE: usize = 8000;

pub(crate) fn spawn(spec: &Spec) -> Result<(Child, Stopper), SpawnError> {
    if spec.script.contains('\0') {
        return Err(SpawnError::NulByte);
    } else if spec.script.encode_utf16().count() > if GIT_BASH.is_some() { LONGEST_SCRIPT } else { LONGEST_CMD_LINE } {
        return Err(SpawnError::TooLong);
    }
    let is_folder =
        |found: std::fs::Metadata| if found.is_dir() { Ok(()) } else { Err(ErrorKind::NotADirectory.into()) };
    let bad_directory = |cause| SpawnError::Directory { path: spec.directory.clone(), cause };
    spec.directory.metadata().and_then(is_folder).map_err(bad_directory)?;
    start(spec).map_err(SpawnError::System)
}

fn start(spec: &Spec) -> io::Result<(Child, Stopper)> {
    let (output, output_end) = io::pipe()?;
    let (input_end, input) = io::pipe()?;
    let input = super::keyboard::without_blocking(input)?;
    let stdio = [input_end.as_raw_handle(), output_end.as_raw_handle()];
    // Where a job cannot be had, as under some debuggers and sandboxes, `taskkill` stands in.
    let in_job = Job::new(may_leave_job(shell(), spec.sweep))
        .and_then(|job| Ok((create_process(spec, stdio, Some(&job))?, Some(job))));
    let ((process, id), job) = in_job.or_else(|_| create_process(spec, stdio, None).map(|process| (process, None)))?;
    Child::start(
        Running { process, id, job },
        output,
        (spec.keep_stdin || spec.interactive).then_some(input),
        spec.interactive,
    )
}

fn script(spec: &Spec) -> String {
    in_utf8_console(shell(), &system_program("chcp.com"), &spec.script)
}

fn command_line(spec: &Spec) -> Vec<u16> {
    let shell = GIT_BASH.clone().unwrap_or_else(|| system_program("cmd.exe"));
    let words = spec.wrapper.iter().map(OsString::as_os_str).chain([shell.as_os_str()]).map(quoted);
    let arguments = match *GIT_BASH {
        Some(_) => format!("--noprofile --norc -c {}", quoted(environment::eval_script().as_ref())),
        // With /s, cmd takes all between the outer quotes as it stands.
        None => format!("/d /s /c \"{}\"", script(spec)),
    };
    wide(words.chain([arguments]).collect::<Vec<_>>().join(" "))
}

/// One argument, by the C runtime's rules: backslashes count only before a quote.
fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let pieces = word.split('"').map(|piece| [piece, &piece[piece.trim_end_matches('\\').len()..]].concat());
    format!("\"{}\"", pieces.collect::<Vec<_>>().join("\\\""))
}

/// Sorted by name without regard to case, as the system wants it.
fn environment_block(spec: &Spec) -> Vec<u16> {
    let script =
        GIT_BASH.is_some().then(|| (SCRIPT_VARIABLE.into(), environment::carried_script(script(spec).as_ref())));
    // On a pipe Python goes by the system's code page, not the console's. The user's own setting comes later and wins.
    let python = [("PYTHONIOENCODING".into(), "utf-8".into())];
    let variables = python.into_iter().chain(spec.environment.for_script(&spec.directory)).chain(script);
    let by_name: BTreeMap<OsString, (OsString, OsString)> =
        variables.map(|pair| (pair.0.to_ascii_uppercase(), pair)).collect();
    let entries = by_name.into_values().flat_map(|(name, value)| wide([name, value].join(OsStr::new("="))));
    entries.chain([0]).collect()
}

fn create_process(spec: &Spec, stdio: [HANDLE; 2], job: Option<&Job>) -> io::Result<(OwnedHandle, u32)> {
    let (mut line, block, directory) = (command_line(spec), environment_block(spec), wide(Path::new(&spec.directory)));
    let jobs: Vec<HANDLE> = job.iter().map(|job| job.handle()).collect();
    // Listing the handles keeps one monitor from inheriting another's pipe.
    let attributes = [(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &stdio[..]), (PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs[..])];
    let mut info = STARTUPINFOEXW::default();
    info.StartupInfo.cb = size_of_val(&info) as u32;
    info.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    [info.StartupInfo.hStdInput, info.StartupInfo.hStdOutput, info.StartupInfo.hStdError] =
        [stdio[0], stdio[1], stdio[1]];
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT;
    let mut created = PROCESS_INFORMATION::default();

    // SAFETY: the list's memory has the size that the first call asks for and a pointer's alignment.
    // It, the arrays that it points to and the three texts all outlive `CreateProcessW`, and each
    // text ends in NUL. The two handles that come back are new.
    unsafe {
        stdio
            .iter()
            .try_for_each(|&handle| checked(SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)))?;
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

#[cfg(test)]
mod tests {
    #[test]
    fn quoting_doubles_only_the_backslashes_before_a_quote() {
        assert_eq!(super::quoted(r#"a\b "c\" d\"#.as_ref()), r#""a\b \"c\\\" d\\""#);
    }
}
