//! Asks git which files a query would show. They may be in the index, a commit or a stash, and gone from the disk.

use super::git::{ENVIRONMENT, OVERRIDES};
use super::git_config::uses_filter;
use super::git_index::{attribute_files, repository_root};
use super::{Doubt, Judge, Outcome};
use crate::environment::Environment;
use crate::limits::Subject;
use crate::programs::Shown;
use crate::refusal::excerpt;
use crate::secrets::may_hold_secrets;
use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(3);
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
/// What one run of git costs from the check's budget.
const STEPS: usize = 4000;

/// The installed git, in a repository whose config has been checked.
struct Git<'a> {
    program: &'a Path,
    directory: &'a Path,
    /// The command's variables, which can change what git shows.
    environment: &'a Environment,
}

impl Git<'_> {
    /// The exit code and output, unless it could not be run to its end.
    fn run(&self, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Option<(i32, Vec<u8>)> {
        let mut command = Command::new(self.program);
        command.args(OVERRIDES.split_ascii_whitespace()).args(["-c", "diff.relative=false"]).args(arguments);
        command.env_clear().envs(self.environment.iter());
        command.envs(ENVIRONMENT.split_ascii_whitespace().filter_map(|setting| setting.split_once('=')));
        command.current_dir(dunce::simplified(self.directory));
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let (stdout, (sender, receiver)) = (child.stdout.take(), std::sync::mpsc::channel());
        let reader = std::thread::Builder::new().spawn(move || {
            let mut output = Vec::new();
            let size = stdout?.take(MAX_OUTPUT_BYTES).read_to_end(&mut output).ok()?;
            sender.send((u64::try_from(size).ok()? < MAX_OUTPUT_BYTES).then_some(output)?).ok()
        });
        let output = reader.ok().and_then(|_| receiver.recv_timeout(TIMEOUT).ok());
        if output.is_none() {
            let _ = child.kill();
        }
        Some((child.wait().ok()?.code()?, output?))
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

impl crate::Policy {
    /// The files below `directory` that git tracks though an ignore rule matches them, and so does not ignore.
    pub fn tracked_despite_ignore_rules(&self, directory: &Path) -> Vec<PathBuf> {
        let program = self.path.find("git", directory).filter(|program| !self.workspace.contains(program));
        let Some(program) = program.filter(|_| repository_root(directory).is_some()) else { return Vec::new() };
        let git = Git { program: &program, directory, environment: self.workspace.environment() };
        let (_, names) =
            git.run(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]).unwrap_or_default();
        String::from_utf8_lossy(&names)
            .split_terminator('\0')
            .map(|name| dunce::simplified(directory).join(name))
            .collect()
    }
}

impl Judge<'_> {
    /// Judges the files whose contents a query in `directory` shows.
    pub(super) fn shown_by_git(&mut self, directory: &Path, shown: &Shown) -> Outcome<Doubt> {
        if let Some(doubt) = self.origin("git")? {
            return Ok(Some(doubt));
        }
        let directory = directory.canonicalize().unwrap_or_default();
        let Some(root) = repository_root(&directory) else { return Ok(None) };
        let Some(program) = self.path.find("git", &directory) else { return self.unknown_to_git() };
        let git = Git { program: &program, directory: &directory, environment: self.environment };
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
                self.read_rules(Subject::Path(&path), &excerpt(name), false)?;
                if may_hold_secrets(&[path], false, self.workspace) {
                    return Ok(Some(format!("Git may show `{}`, which may hold secrets.", excerpt(name))));
                }
            }
        }
        Ok(None)
    }

    /// Whether git may pass a file of the repository around `directory` through a filter.
    pub(super) fn may_run_filter(&mut self, directory: &Path) -> Outcome<bool> {
        let directory = directory.canonicalize().unwrap_or_default();
        let Some(root) = repository_root(&directory) else { return Ok(false) };
        let mut nested = attribute_files(root);
        if nested.is_none() && self.origin("git")?.is_none() {
            self.spend(STEPS)?;
            let listed = self.path.find("git", root).and_then(|program| {
                Git { program: &program, directory: root, environment: self.environment }.run(&[
                    "ls-files",
                    "-z",
                    "--",
                    "*/.gitattributes",
                ])
            });
            nested = listed.filter(|(code, _)| *code == 0).map(|(_, names)| {
                String::from_utf8_lossy(&names).split_terminator('\0').map(|name| root.join(name)).collect()
            });
        }
        Ok(nested.is_none_or(|nested| uses_filter(root, self.workspace.home(), nested)))
    }

    fn unknown_to_git(&mut self) -> Outcome<Doubt> {
        self.read_unknown(super::files::Access::CONTENT)?;
        Ok(Some("Which files git would show could not be checked.".into()))
    }
}
