//! What the kernel can deny a read-only command without changing what the command does.
//!
//! The check has already allowed the command, so every doubt here ends in confining less.

use crate::Workspace;
use crate::links::spellings;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use tailcue_process::{Confinement, Environment};
use tailcue_shell::{Analysis, SearchPath, is_builtin, listed};

/// Programs that ask a server, or look up host names, which may take TCP. Docker depends on its settings.
const ONLINE: &str = "kubectl gh hostname netstat who w";

/// Programs that are of no use without a socket, be it a local one.
const CLIENTS: &str = "kubectl gh docker docker-compose systemctl";

/// Programs that start no other from the `PATH`, and open only system files and the paths that they
/// are given. `jq` also loads `~/.jq`, which stays readable.
const SELF_CONTAINED: &str = "bash sh dash env timeout stdbuf nice ionice true false sleep echo printf test [ pwd yes \
    kill tail head cat tac cut tr sort uniq wc nl paste fold expand unexpand rev comm cmp od seq basename dirname \
    md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum grep sed awk gawk mawk jq ls stat du df find \
    realpath readlink inotifywait date uptime free vmstat nproc uname whoami id ps pgrep pidof ss";

/// A program from anywhere else may be a script or a shim, or have its libraries in the home folder.
const PROGRAM_FOLDERS: &[&str] = &["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/nix/store"];

/// Folders that are never deleted and recreated while a command runs, which would void Landlock's rule for them.
const LASTING_FOLDERS: &[&str] =
    &["/dev", "/etc", "/media", "/mnt", "/opt", "/proc", "/run", "/srv", "/sys", "/tmp", "/usr", "/var"];

/// Variables that name code or data which any program may load.
const LOADER_VARIABLES: &str = "LD_LIBRARY_PATH LD_PRELOAD LD_AUDIT LOCPATH LOCALE_ARCHIVE GCONV_PATH NLSPATH TZDIR";

/// Variables that can send docker or podman to another host.
const DAEMON_VARIABLES: &str =
    "DOCKER_HOST DOCKER_CONTEXT DOCKER_TLS DOCKER_TLS_VERIFY CONTAINER_HOST CONTAINER_CONNECTION";

/// Name services that read files or ask a local daemon.
const LOCAL_SERVICES: &str = "files compat db systemd sss winbind altfiles usrfiles extrausers cache mymachines";

/// What the check knows of a command's needs. The system is looked at only when the command starts.
#[derive(Debug)]
pub(crate) struct Needs {
    /// Each program and wrapper by name, with its file if it has one.
    programs: Vec<(String, Option<PathBuf>)>,
    /// It may set `TZ`, which can name a file.
    sets_zone: bool,
    home: Option<PathBuf>,
    folders: Vec<PathBuf>,
    environment: Environment,
}

impl Needs {
    /// `added` is the program that the launch script runs besides those in the command.
    pub(crate) fn new(
        analysis: &Analysis,
        added: Option<&str>,
        directory: &Path,
        workspace: &Workspace,
        path: &SearchPath,
    ) -> Self {
        let mut words: Vec<String> = added.into_iter().map(String::from).collect();
        for call in analysis.all().into_iter().flat_map(Analysis::calls) {
            let wrappers = call.wrappers.iter().filter_map(|wrapper| call.command.words.get(wrapper.words.start));
            words.extend(wrappers.chain(call.program()).map(|word| word.literal().unwrap_or_default()));
        }
        words.sort();
        words.dedup();
        let program = |word: &String| (word.rsplit('/').next().unwrap_or(word).into(), path.find(word, directory));
        Self {
            programs: words.iter().map(program).collect(),
            sets_zone: analysis.source().contains("TZ="),
            home: workspace.home().map(Path::to_owned),
            folders: workspace.folders().to_vec(),
            environment: workspace.environment().clone(),
        }
    }

    /// `reads` are the paths that the command names, if all of them are known.
    pub(crate) fn confinement(&self, reads: Option<&[PathBuf]>) -> Confinement {
        let hidden = self.home.clone().filter(|home| reads.is_some_and(|reads| self.can_hide(home, reads)));
        let readable = self.folders.iter().cloned().chain(hidden.iter().map(|home| home.join(".jq"))).collect();
        Confinement { denies_tcp: !self.is_online(), hidden, readable }
    }

    pub(crate) fn connects(&self) -> bool {
        self.programs.iter().any(|(name, _)| listed(CLIENTS, name))
    }

    fn is_online(&self) -> bool {
        let needs_tcp = |name: &str| match name {
            "docker" | "docker-compose" => {
                !self.home.as_deref().is_some_and(|home| is_docker_local(home, &self.environment))
            }
            "systemctl" => ["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"]
                .into_iter()
                .any(|name| is_remote_address(name, &self.environment)),
            _ => listed(ONLINE, name),
        };
        self.programs.iter().any(|(name, _)| needs_tcp(name))
            || !has_local_users(&std::fs::read_to_string("/etc/nsswitch.conf").unwrap_or_default())
            || Path::new("/var/yp/binding").exists()
    }

    fn can_hide(&self, home: &Path, reads: &[PathBuf]) -> bool {
        let is_installed = |file: &PathBuf| {
            let spellings = spellings(file);
            spellings.iter().all(|place| !place.starts_with(home))
                && spellings.last().is_some_and(|real| PROGRAM_FOLDERS.iter().any(|folder| real.starts_with(folder)))
        };
        let is_self_contained = |(name, file): &(String, Option<PathBuf>)| match file {
            Some(file) => listed(SELF_CONTAINED, name) && is_installed(file),
            None => is_builtin(name),
        };
        let stays_open = |path: &PathBuf| {
            spellings(path).last().is_some_and(|real| {
                self.folders.iter().any(|folder| real.starts_with(folder))
                    || LASTING_FOLDERS.iter().any(|folder| real.starts_with(folder) && !home.starts_with(folder))
            })
        };
        !self.sets_zone
            && !LASTING_FOLDERS.iter().any(|folder| Path::new(folder).starts_with(home))
            && !self.folders.iter().any(|folder| home.starts_with(folder))
            && self.programs.iter().all(is_self_contained)
            && reads.iter().all(stays_open)
            && !loads_from(home, &self.environment)
    }
}

/// Whether the loader or the C library is set up to look in `home`, or in a place that is not known.
fn loads_from(home: &Path, environment: &Environment) -> bool {
    let leads_home = |path: &Path| spellings(path).iter().any(|place| place.starts_with(home));
    let in_list = |list: OsString| {
        let list = list.to_string_lossy();
        list.split([':', ' ']).any(|entry| entry.starts_with("..") || leads_home(Path::new(entry)))
    };
    let in_file = |file| {
        let text = std::fs::read(file).unwrap_or_default();
        String::from_utf8_lossy(&text).contains(&*home.to_string_lossy())
    };
    LOADER_VARIABLES.split(' ').chain(["TZ"]).filter_map(|name| environment.get(name)).any(in_list)
        || ["/etc/ld.so.cache", "/etc/ld.so.preload"].into_iter().any(in_file)
}

/// Whether looking up a user, a group or a port, as `ls -l` and `ps` do, opens no connection.
fn has_local_users(nsswitch: &str) -> bool {
    let entries = nsswitch.lines().filter_map(|line| line.split('#').next()?.split_once(':'));
    let mut services = entries
        .filter(|(database, _)| listed("passwd group initgroups services protocols", database.trim()))
        .flat_map(|(_, services)| services.split_ascii_whitespace());
    services.all(|word| word.contains(['[', '=', ']']) || listed(LOCAL_SERVICES, word))
}

fn is_remote_address(variable: &str, environment: &Environment) -> bool {
    environment.get(variable).is_some_and(|it| !it.is_empty() && !it.as_encoded_bytes().starts_with(b"unix:"))
}

/// Whether docker, or podman under that name, uses a Unix socket. A context could name any host.
fn is_docker_local(home: &Path, environment: &Environment) -> bool {
    let folder = environment.get("DOCKER_CONFIG").map_or_else(|| home.join(".docker"), PathBuf::from);
    folder.is_absolute()
        && !DAEMON_VARIABLES.split(' ').any(|name| is_remote_address(name, environment))
        && !folder.join("contexts").exists()
        && !home.join(".config/containers").exists()
}

#[cfg(test)]
mod tests {
    use super::has_local_users;

    #[test]
    fn a_directory_server_keeps_the_network_open() {
        assert!(has_local_users("passwd: files systemd # ldap\ngroup: files [SUCCESS=merge] sss\nhosts: dns"));
        assert!(!has_local_users("passwd: files\ngroup:\tfiles ldap"));
    }
}
