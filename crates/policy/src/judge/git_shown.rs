//! Asks git which files a query would show. They may be in the index, a commit or a stash, and gone from the disk.

use super::files::Access;
use super::findings::{Doubt, Outcome};
use super::repository;
use super::state::Judge;
use crate::Workspace;
use crate::limits::Subject;
use crate::programs::Shown;
use crate::refusal::excerpt;
use crate::secrets::may_hold_secrets;
use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use tailcue_process::Environment;
use tailcue_shell::SearchPath;

/// Variables and options that keep git from taking locks and from running what a repository names.
pub(super) const ENVIRONMENT: &str = "GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none ";

pub(super) const OVERRIDES: &str = " --no-pager -c core.fsmonitor= -c core.hooksPath=/dev/null -c safe.bareRepository=explicit \
    -c diff.autoRefreshIndex=false -c diff.submodule=short -c status.submoduleSummary=false -c submodule.recurse=false \
    -c log.showSignature=false -c log.diffMerges=separate -c gpg.program=/dev/null -c gpg.x509.program=/dev/null \
    -c gpg.ssh.program=/dev/null";

const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// What one run of git costs from the check's budget.
const STEPS: usize = 4000;

/// The installed git, in a repository whose config has been checked.
struct Git<'a> {
    program: PathBuf,
    directory: &'a Path,
    /// The command's variables, which can change what git shows.
    environment: &'a Environment,
}

impl Git<'_> {
    /// The exit code and output, unless it could not be run to its end.
    fn run(&self, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Option<(i32, Vec<u8>)> {
        let mut command = Command::new(&self.program);
        command.args(OVERRIDES.split_ascii_whitespace()).args(["-c", "diff.relative=false"]).args(arguments);
        command.env_clear().envs(self.environment.variables());
        command.envs(ENVIRONMENT.split_ascii_whitespace().filter_map(|setting| setting.split_once('=')));
        command.current_dir(dunce::simplified(self.directory));
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let stdout = child.stdout.take();
        let (sender, receiver) = std::sync::mpsc::channel();
        let reader = std::thread::Builder::new().spawn(move || {
            let mut output = Vec::new();
            let size = stdout?.take(MAX_OUTPUT_BYTES).read_to_end(&mut output).ok()?;
            if size as u64 >= MAX_OUTPUT_BYTES {
                return None;
            }
            sender.send(output).ok()
        });
        let output = reader.ok().and_then(|_| receiver.recv_timeout(TIMEOUT).ok());
        if output.is_none() {
            let _ = child.kill();
        }
        Some((child.wait().ok()?.code()?, output?))
    }

    /// The paths that a listing with `-z` prints, each joined to the folder that it ran in.
    fn list(&self, arguments: &[&str]) -> Option<Vec<PathBuf>> {
        let (0, names) = self.run(arguments)? else { return None };
        Some(String::from_utf8_lossy(&names).split_terminator('\0').map(|name| self.directory.join(name)).collect())
    }

    /// Whether `name` is no commit but a blob or tree, which does not tell which path it came from.
    fn is_bare_object(&self, name: &str) -> bool {
        self.run(&["cat-file", "-t", &format!("{name}^{{}}")])
            .is_none_or(|(code, kind)| code == 0 && kind != b"commit\n")
    }

    fn has_no_commit(&self) -> bool {
        self.run(&["rev-parse", "-q", "--verify", "HEAD"]).is_some_and(|(code, _)| code != 0)
    }
}

pub(crate) fn tracked_despite_ignore_rules(
    directory: &Path,
    workspace: &Workspace,
    path: &SearchPath,
) -> Option<Vec<PathBuf>> {
    repository::root(directory)?;
    let program = path.find("git", directory).filter(|program| !workspace.contains(program))?;
    let git = Git { program, directory: dunce::simplified(directory), environment: workspace.environment() };
    git.list(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])
}

impl Judge<'_> {
    /// Judges the files whose contents a query in `directory` shows.
    pub(super) fn shown_by_git(&mut self, directory: &Path, shown: &Shown) -> Outcome<Doubt> {
        if let Some(doubt) = self.origin("git")? {
            return Ok(Some(doubt));
        }
        let Some(root) = repository::root(directory) else { return Ok(None) };
        let directory = directory.canonicalize().unwrap_or_default();
        let Some(program) = self.path.find("git", &directory) else { return self.unknown_to_git() };
        let git = Git { program, directory: &directory, environment: self.environment };
        for object in &shown.objects {
            self.spend(STEPS)?;
            if git.is_bare_object(object) {
                return self.unknown_to_git();
            }
        }
        for arguments in &shown.listings {
            self.spend(STEPS)?;
            let output = match git.run(arguments) {
                Some((0, output)) => output,
                // Before the first commit, the query fails in the same way.
                Some((128 | 129, output)) if output.is_empty() && shown.objects.is_empty() && git.has_no_commit() => {
                    continue;
                }
                _ => return self.unknown_to_git(),
            };
            let output = String::from_utf8_lossy(&output);
            let names: BTreeSet<&str> = output.split('\0').map(|name| name.trim_start_matches('\n')).collect();
            for name in names.into_iter().filter(|name| !name.is_empty()) {
                let path = root.join(name);
                self.limit_path(Subject::Path(&path), &excerpt(name), false)?;
                if may_hold_secrets(&[path], false, self.workspace) {
                    return Ok(Some(format!("Git may show `{}`, which may hold secrets.", excerpt(name))));
                }
            }
        }
        Ok(None)
    }

    /// Whether git may pass a file of the repository around `directory` through a filter.
    pub(super) fn may_run_filter(&mut self, directory: &Path) -> Outcome<bool> {
        let Some(root) = repository::root(directory) else { return Ok(false) };
        let mut nested = repository::attribute_files(&root);
        if nested.is_none()
            && self.origin("git")?.is_none()
            && let Some(program) = self.path.find("git", &root)
        {
            self.spend(STEPS)?;
            let git = Git { program, directory: &root, environment: self.environment };
            nested = git.list(&["ls-files", "-z", "--", "*/.gitattributes"]);
        }
        Ok(nested.is_none_or(|nested| repository::uses_filter(&root, self.workspace.home(), nested)))
    }

    fn unknown_to_git(&mut self) -> Outcome<Doubt> {
        self.read_unknown(Access::CONTENT)?;
        Ok(Some("Which files git would show could not be checked.".into()))
    }
}
