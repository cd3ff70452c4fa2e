//! Recognises paths that may hold secrets.

use crate::Workspace;
use std::path::{Component, Path};

const NAME_STARTS: &[&str] = &[".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"];
const NAME_ENDS: &[&str] =
    &[".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfstate", ".tfvars"];
const NAME_PARTS: &[&str] = &["credential", "secret"];
/// With these endings a name such as `secrets.rs` is about secrets and holds none.
const HARMLESS_ENDS: &[&str] = &["rs", "go", "c", "h", "cpp", "java", "js", "ts", "tsx", "md", "html", "log"];
const SYSTEM_FILES: &[&str] = &["shadow", "shadow-", "gshadow", "gshadow-", "master.passwd", "environment"];

/// Hidden names that a glob is tried against even when no such file exists yet.
pub(crate) const HIDDEN_NAMES: &[&str] =
    &[".env", ".env.local", ".ssh", ".gnupg", ".aws", ".kube", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"];

/// Files about a process that show neither its environment nor its memory, and lead nowhere else.
const PROCESS_FILES: &[&str] = &["status", "stat", "statm", "io", "limits", "comm", "cmdline", "net", "wchan"];
const DEVICES: &[&str] = &["null", "zero", "random", "urandom", "shm"];

/// Whether the absolute `path` may hold a secret, going by this spelling of it alone.
pub(crate) fn looks_secret(path: &Path, names_only: bool, workspace: &Workspace) -> bool {
    let folder = workspace.folders().iter().filter(|folder| path.starts_with(folder)).max();
    let in_home_dot_folder = workspace.home().is_some_and(|home| {
        let first = path.strip_prefix(home).ok().and_then(|rest| rest.iter().next());
        // A project that itself lives in a dot-folder is still the project.
        first.is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            && folder.is_none_or(|folder| home.starts_with(folder))
    });
    let own_part = folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
    in_home_dot_folder
        || is_system_secret(path, names_only)
        || !names_only && own_part.iter().any(|name| is_secret_name(&name.to_string_lossy()))
}

fn is_system_secret(path: &Path, names_only: bool) -> bool {
    let names: Vec<&str> = path.iter().skip(1).map(|name| name.to_str().unwrap_or_default()).collect();
    let is_process = |name: &str| name.ends_with("self") || !name.starts_with(|c: char| c.is_ascii_alphabetic());
    match names.as_slice() {
        ["proc", ..] if path.components().any(|component| component == Component::ParentDir) => true,
        ["proc", _, _, _, ..] | ["proc", _, "root" | "cwd"] if names_only => true,
        _ if names_only => false,
        ["proc", "kcore" | "kmsg"] => true,
        ["proc", process, file, ..] => is_process(process) && !PROCESS_FILES.contains(file),
        // Raw disks and terminals, and bash maps `/dev/tcp` to the network.
        ["dev", device, ..] => !DEVICES.contains(device),
        ["etc", file] | ["private", "etc", file] => SYSTEM_FILES.contains(file),
        _ => false,
    }
}

pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_harmless = name.rsplit_once('.').is_some_and(|(_, end)| HARMLESS_ENDS.contains(&end));
    HIDDEN_NAMES.contains(&name.as_str())
        || NAME_STARTS.iter().any(|start| name.starts_with(start))
        || NAME_ENDS.iter().any(|end| name.ends_with(end))
        || !is_harmless && NAME_PARTS.iter().any(|part| name.contains(part))
}
