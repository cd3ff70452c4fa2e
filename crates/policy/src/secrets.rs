//! Recognises paths that may hold secrets.

use crate::Workspace;
use std::path::Path;

const NAME_STARTS: &[&str] = &[".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_", "shadow", "gshadow"];
const NAME_ENDS: &[&str] =
    &[".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".tfstate", ".tfvars"];
const NAME_PARTS: &[&str] = &["credential", "secret"];
const NAMES: &[&str] = &[".ssh", ".gnupg", ".aws", ".kube", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd"];

/// Whether reading the absolute `path` may show a secret, by its own name or through symlinks.
pub(crate) fn may_hold_secret(path: &Path, workspace: &Workspace) -> bool {
    if path == Path::new("/dev/null") {
        return false;
    }
    // A file that does not exist yet is judged by where its folder leads.
    let real = path
        .ancestors()
        .find_map(|ancestor| Some(ancestor.canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?)));
    std::iter::once(path).chain(real.as_deref()).any(|path| looks_secret(path, workspace))
}

fn looks_secret(path: &Path, workspace: &Workspace) -> bool {
    // These hold processes' environments and raw disks, and bash maps `/dev/tcp` to the network.
    if path.starts_with("/proc") || path.starts_with("/dev") && !workspace.contains(path) {
        return true;
    }
    let folder = workspace.folders().iter().find(|folder| path.starts_with(folder));
    let in_home_dot_folder = workspace.home().is_some_and(|home| {
        let first = path.strip_prefix(home).ok().and_then(|rest| rest.iter().next());
        // A project that itself lives in a dot-folder is still the project.
        first.is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            && folder.is_none_or(|folder| home.starts_with(folder))
    });
    let own_part = folder.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
    in_home_dot_folder || own_part.iter().any(|name| is_secret_name(&name.to_string_lossy().to_lowercase()))
}

fn is_secret_name(name: &str) -> bool {
    NAMES.contains(&name)
        || NAME_STARTS.iter().any(|start| name.starts_with(start))
        || NAME_ENDS.iter().any(|end| name.ends_with(end))
        || NAME_PARTS.iter().any(|part| name.contains(part))
}
