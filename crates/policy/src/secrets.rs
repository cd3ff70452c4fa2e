//! Recognises paths that may hold secrets, by their place and their names.

use crate::Workspace;
use crate::secret_names::{is_harmless, is_key_folder, is_log, is_or_copies, is_secret_file, is_secret_folder};
use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

const SYSTEM_FILES: &[&str] = &["shadow", "gshadow", "master.passwd", "environment"];
const SYSTEM_FOLDERS: &[&str] = &["wireguard", "kubernetes", "rancher", "NetworkManager"];

/// Files about a process that show neither its environment nor its memory, and lead nowhere else.
const PROCESS_FILES: &[&str] = &["status", "stat", "statm", "io", "limits", "comm", "cmdline", "net", "wchan"];
const DEVICES: &[&str] = &["null", "zero", "random", "urandom", "shm"];

/// Files that are secret only inside a tool's own folder. A remote's URL in git's config can hold a token.
const TOOL_FILES: &[(&str, &str)] =
    &[(".git", "config"), (".hg", "hgrc"), (".docker", "config.json"), (".bundle", "config"), (".m2", "settings.xml")];

/// The only places in a home's dot-folders that are read unasked. Other tools' logs there hold tokens.
const HIDDEN_LOGS: &[&str] = &[".pm2/logs", ".pm2/pm2.log"];

/// Where macOS and Windows keep what other systems keep in dot-folders.
const APPLICATION_FOLDERS: &[&str] = &["Library", "AppData"];

/// Whether the file with these spellings, the real one last, may hold a secret.
pub(crate) fn may_hold_secrets(spellings: &[PathBuf], names_only: bool, workspace: &Workspace) -> bool {
    spellings.iter().any(|spelling| looks_secret(spelling, names_only, workspace))
        || !names_only && spellings.last().is_some_and(|real| is_personal(real, workspace))
}

/// Whether the absolute `path` may hold a secret, going by this spelling of it alone.
fn looks_secret(path: &Path, names_only: bool, workspace: &Workspace) -> bool {
    let folder = workspace.folders().iter().filter(|folder| path.starts_with(folder)).max();
    let in_dot_folder = homes(path, workspace).any(|(home, below)| {
        // A project that itself lives in a dot-folder is still the project.
        below.as_os_str().as_encoded_bytes().starts_with(b".")
            && !HIDDEN_LOGS.iter().any(|logs| below.starts_with(logs) && !below.iter().any(|name| name == ".."))
            && folder.is_none_or(|folder| home.starts_with(folder))
    });
    let own_part = folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
    in_dot_folder || is_system_secret(path, names_only) || !names_only && has_secret_name(own_part)
}

/// Each home folder, of any user, that `path` lies in, with the rest of the path.
fn homes<'a>(path: &'a Path, workspace: &'a Workspace) -> impl Iterator<Item = (&'a Path, &'a Path)> {
    let others = path.ancestors().filter(|folder| {
        let mut names = folder.components().filter_map(|component| match component {
            Component::Normal(name) => Some(name.to_str().unwrap_or_default()),
            _ => None,
        });
        matches!(
            [(); 5].map(|()| names.next()),
            [Some("root"), None, ..]
                | [Some("home" | "Users"), Some(_), None, ..]
                | [Some("var" | "usr" | "export"), Some("home"), Some(_), None, _]
                | [Some("private"), Some("var"), Some("root"), None, _]
                | [Some("mnt"), Some(_), Some("Users"), Some(_), None]
        )
    });
    workspace.home().into_iter().chain(others).filter_map(move |home| Some((home, path.strip_prefix(home).ok()?)))
}

/// Whether a path with no symlinks is someone's own file: in a home folder, and not a log or part of the workspace.
fn is_personal(path: &Path, workspace: &Workspace) -> bool {
    // A service account may have the root of the file system for a home.
    homes(path, workspace).filter(|(home, _)| home.parent().is_some()).any(|(home, below)| {
        let is_applications = APPLICATION_FOLDERS.iter().any(|folder| below.starts_with(folder));
        let mut folders = workspace.folders().iter().filter(|folder| path.starts_with(folder));
        let in_workspace = folders.any(|folder| !is_applications || !home.starts_with(folder));
        let is_temporary = || {
            let temporary = std::env::temp_dir().canonicalize();
            temporary.is_ok_and(|temporary| path.starts_with(&temporary) && !home.starts_with(&temporary))
        };
        let is_log_folder = |name: &std::ffi::OsStr| ["log", "logs"].iter().any(|log| name.eq_ignore_ascii_case(log));
        let is_a_log =
            || below.file_name().is_some_and(|name| is_log(&name.to_string_lossy())) || below.iter().any(is_log_folder);
        !in_workspace && !is_a_log() && !is_temporary()
    })
}

fn has_secret_name(path: &Path) -> bool {
    let names: Vec<Cow<'_, str>> = path.iter().map(|name| name.to_string_lossy()).collect();
    let Some((file, folders)) = names.split_last() else { return false };
    let is_tool_file = |(tool, own): &(&str, &str)| {
        folders.iter().any(|folder| folder.eq_ignore_ascii_case(tool)) && is_or_copies(&file.to_lowercase(), own)
    };
    is_secret_file(file)
        || TOOL_FILES.iter().any(is_tool_file)
        || folders.iter().any(|folder| is_key_folder(folder) || is_secret_folder(folder) && !is_harmless(file))
}

fn is_system_secret(path: &Path, names_only: bool) -> bool {
    let path = path.strip_prefix("/private").or_else(|_| path.strip_prefix("/")).unwrap_or(path);
    let names: Vec<&str> = path.iter().map(|name| name.to_str().unwrap_or_default()).collect();
    let is_process = |name: &str| name.ends_with("self") || !name.starts_with(|c: char| c.is_ascii_alphabetic());
    match names.as_slice() {
        ["proc", ..] if path.components().any(|component| component == Component::ParentDir) => true,
        ["proc", _, _, _, ..] | ["proc", _, "root" | "cwd"] if names_only => true,
        _ if names_only => false,
        ["proc", "kcore" | "kmsg"] | ["etc", "ssl", "private", ..] => true,
        ["proc", process, file, ..] => is_process(process) && !PROCESS_FILES.contains(file),
        // Raw disks and terminals, and bash maps `/dev/tcp` to the network.
        ["dev", device, ..] => !DEVICES.contains(device),
        ["etc", file] | ["var", "backups", file] => SYSTEM_FILES.iter().any(|own| is_or_copies(file, own)),
        ["etc", folder, ..] => SYSTEM_FOLDERS.contains(folder),
        _ => false,
    }
}
