//! Folders and pipes that only this user can open. Files inherit from their folder.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::Storage::FileSystem::CreateDirectoryW;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{checked, owned, wide};

pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    options
}

pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    std::fs::create_dir_all(path.with_file_name(""))?;
    // SAFETY: the name ends in NUL, and the attributes are valid for the call.
    match for_this_user(|attributes| checked(unsafe { CreateDirectoryW(wide(path).as_ptr(), attributes) })) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        result => result,
    }
}

/// Calls `create` with attributes that give this user everything and anyone else nothing.
pub(super) fn for_this_user<T>(create: impl FnOnce(*const SECURITY_ATTRIBUTES) -> io::Result<T>) -> io::Result<T> {
    let rules = wide(format!("D:P(A;OICI;FA;;;{})", user_id()?));
    let mut attributes = SECURITY_ATTRIBUTES { nLength: size_of::<SECURITY_ATTRIBUTES>() as u32, ..Default::default() };
    // SAFETY: the text ends in NUL. The descriptor that the call allocates is freed once, after its last use.
    unsafe {
        let descriptor = &raw mut attributes.lpSecurityDescriptor;
        checked(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rules.as_ptr(),
            SDDL_REVISION_1,
            descriptor,
            null_mut(),
        ))?;
        let created = create(&raw const attributes);
        LocalFree(attributes.lpSecurityDescriptor);
        created
    }
}

/// Such as `S-1-5-21-…`.
fn user_id() -> io::Result<String> {
    let (mut token, mut text, mut length) = (null_mut(), null_mut(), 0);
    // Aligned for the structure, with room for the longest id after it.
    let mut user = [0usize; 32];
    // SAFETY: each pointer is to a local of the size given. The structure is read only after the call
    // has filled it, and the text, which ends in NUL, is freed once it has been copied.
    unsafe {
        checked(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let (token, size) = (owned(token)?, size_of_val(&user) as u32);
        checked(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            user.as_mut_ptr().cast(),
            size,
            &raw mut length,
        ))?;
        checked(ConvertSidToStringSidW((*user.as_ptr().cast::<TOKEN_USER>()).User.Sid, &raw mut text))?;
        let units: Vec<u16> = (0..).map(|at| *text.add(at)).take_while(|&unit| unit != 0).collect();
        LocalFree(text.cast());
        Ok(String::from_utf16_lossy(&units))
    }
}
