//! Follows the files that Docker Compose would load, to see that it fetches none of them.
//!
//! Even `ps` loads the project, and an `include` or `extends` may name a git or OCI address with
//! variables in it. Where versions look in different places, all of those places are checked.

use crate::links::lexical;
use crate::refusal::excerpt;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tailcue_process::Environment;

const MAX_FILES: usize = 200;
const MAX_BYTES: u64 = 1024 * 1024;

const DEFAULT_NAMES: [&str; 4] = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

/// In an env file, these choose another daemon or change which files are loaded.
const STEERING: [&str; 5] =
    ["DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "COMPOSE_ENV_FILES", "COMPOSE_PATH_SEPARATOR"];

/// Why the user has to be asked.
#[derive(Debug, thiserror::Error)]
pub(super) enum ComposeError {
    /// The address is left out, since it may hold a password or come from `.env`.
    #[error("The compose project names a file that Compose may fetch from the network.")]
    Remote,
    #[error("The compose project has too many files to check.")]
    TooManyFiles,
    #[error("`{file}` sets `{name}`, which steers Compose.")]
    Steered { file: String, name: &'static str },
    #[error("What Compose would load through `{0}` cannot be checked.")]
    Unreadable(String),
}

type Checked<T = ()> = Result<T, ComposeError>;

#[derive(Deserialize)]
struct Document {
    include: Option<Vec<Include>>,
    services: Option<BTreeMap<String, Option<Service>>>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Include {
    Short(String),
    Long {
        path: Paths,
        project_directory: Option<String>,
        #[serde(rename = "env_file")]
        _env_file: Option<IgnoredAny>,
    },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Paths {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
struct Service {
    extends: Option<Extends>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Extends {
    Long {
        file: Option<String>,
        #[serde(rename = "service")]
        _service: IgnoredAny,
    },
    Short(#[expect(dead_code, reason = "a service in the same file leads to no other file")] String),
}

/// Whether Compose is sure to take `path` for a file, and not for an address or standard input.
pub(super) fn is_local(path: &str) -> bool {
    !path.contains([':', '@', '$']) && !["github.com/", "-", "~", "//", "\\\\"].iter().any(|it| path.starts_with(it))
}

/// Checks the project that Compose loads in `directory`, given these `-f` files.
pub(super) fn check(named: &[String], directory: &Path, environment: &Environment) -> Checked {
    let variable = |name| environment.get(name).unwrap_or_default().to_string_lossy().into_owned();
    let separator = variable("COMPOSE_PATH_SEPARATOR");
    let mut project = Project { folders: BTreeSet::from([directory.to_owned()]), separator, ..Project::default() };
    project.references.extend(named.iter().cloned());
    if named.is_empty() {
        project.references.extend(split_files(&variable("COMPOSE_FILE"), &project.separator));
        for file in default_files(directory) {
            project.load(&file)?;
        }
    }
    for file in variable("COMPOSE_ENV_FILES").split(',').filter(|file| !file.is_empty()) {
        project.load_settings(&directory.join(file), named.is_empty())?;
    }
    // A file can add folders and references, so repeat until nothing new is found.
    loop {
        let before = project.size();
        for folder in project.folders.clone() {
            project.load_settings(&folder.join(".env"), named.is_empty())?;
        }
        let mut missing = None;
        for reference in project.references.clone() {
            if !project.follow(&reference)? {
                missing = Some(reference);
            }
        }
        if project.size() == before {
            return missing.map_or(Ok(()), |reference| Err(unreadable(Path::new(&reference))));
        }
    }
}

/// What has been found so far. Each reference is tried in each folder.
#[derive(Default)]
struct Project {
    references: BTreeSet<String>,
    folders: BTreeSet<PathBuf>,
    loaded: BTreeSet<PathBuf>,
    /// What separates the files in `COMPOSE_FILE`. Empty for the usual one.
    separator: String,
}

impl Project {
    fn size(&self) -> usize {
        self.references.len() + self.folders.len() + self.loaded.len()
    }

    /// Loads each file that `reference` may stand for, and says whether there is one.
    fn follow(&mut self, reference: &str) -> Checked<bool> {
        let files: Vec<_> = self.places(reference)?.into_iter().filter(|file| file.exists()).collect();
        for file in &files {
            self.load(file)?;
        }
        Ok(!files.is_empty())
    }

    fn places(&self, reference: &str) -> Checked<Vec<PathBuf>> {
        if !is_local(reference) {
            return Err(ComposeError::Remote);
        } else if self.size() > 3 * MAX_FILES {
            return Err(ComposeError::TooManyFiles);
        }
        // Compose removes `..` from a path before it follows any link.
        Ok(self.folders.iter().map(|folder| lexical(&folder.join(reference))).collect())
    }

    fn load(&mut self, file: &Path) -> Checked {
        if !self.loaded.insert(file.to_owned()) {
            return Ok(());
        }
        self.folders.extend(file.parent().map(Path::to_owned));
        for document in read(file).and_then(|text| parse(&text)).ok_or_else(|| unreadable(file))? {
            for include in document.include.into_iter().flatten() {
                let (paths, folder) = match include {
                    Include::Short(path) => (vec![path], None),
                    Include::Long { path: Paths::One(path), project_directory, .. } => (vec![path], project_directory),
                    Include::Long { path: Paths::Many(paths), project_directory, .. } => (paths, project_directory),
                };
                self.references.extend(paths);
                if let Some(folder) = folder {
                    self.folders.extend(self.places(&folder)?.into_iter().filter(|place| place.is_dir()));
                }
            }
            for service in document.services.into_iter().flat_map(BTreeMap::into_values).flatten() {
                if let Some(Extends::Long { file, .. }) = service.extends {
                    self.references.extend(file);
                }
            }
        }
        Ok(())
    }

    /// Reads an env file for Compose's own settings. `may_choose`: no `-f` overrides its `COMPOSE_FILE`.
    fn load_settings(&mut self, file: &Path, may_choose: bool) -> Checked {
        if !file.exists() || file.is_dir() {
            return Ok(());
        }
        let text = read(file).ok_or_else(|| unreadable(file))?;
        for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#')) {
            if let Some(name) = STEERING.iter().find(|name| sets(line, name)) {
                return Err(ComposeError::Steered { file: shown(file), name });
            } else if may_choose && sets(line, "COMPOSE_FILE") {
                let value = line.trim_start_matches("export ").strip_prefix("COMPOSE_FILE=");
                let value = value.map(|value| value.trim_matches(['"', '\'']));
                let is_plain = |value: &&str| !value.contains(['"', '\'', '\\', '#', ' ']) && !value.contains("://");
                self.references
                    .extend(split_files(value.filter(is_plain).ok_or_else(|| unreadable(file))?, &self.separator));
            }
        }
        Ok(())
    }
}

/// A setting may follow a quoted value on the same line, so the name counts anywhere.
fn sets(line: &str, name: &str) -> bool {
    let is_whole = |before: &str| !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    line.match_indices(name).any(|(at, _)| {
        let (before, rest) = line.split_at(at);
        is_whole(before) && rest.trim_start_matches(name).trim_start().starts_with(['=', ':'])
    })
}

fn split_files(list: &str, separator: &str) -> Vec<String> {
    let usual = if cfg!(windows) { ";" } else { ":" };
    list.split(if separator.is_empty() { usual } else { separator })
        .filter(|file| !file.is_empty())
        .map(String::from)
        .collect()
}

/// The compose files and overrides of the nearest folder that has a compose file.
fn default_files(directory: &Path) -> Vec<PathBuf> {
    let has_one = |folder: &&Path| DEFAULT_NAMES.iter().any(|name| folder.join(name).exists());
    let Some(folder) = directory.ancestors().find(has_one) else { return Vec::new() };
    let names = DEFAULT_NAMES.iter().flat_map(|name| [(*name).to_owned(), name.replace('.', ".override.")]);
    names.map(|name| folder.join(name)).filter(|file| file.exists()).collect()
}

/// Only a plain file is opened, since a pipe could block the check.
fn read(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_BYTES)?;
    Some(std::fs::read_to_string(file).ok()?.trim_start_matches('\u{feff}').to_owned())
}

fn parse(text: &str) -> Option<Vec<Document>> {
    // Compose's parser ends a line, and so a comment, at these characters. It also decodes a key
    // that is tagged as binary, and a tag can be spelled in many ways.
    let may_hide_key = text.contains(['\u{85}', '\u{2028}', '\u{2029}', '\0'])
        || ["!!b", "!!%", "!!m", "!<", "%TAG"].iter().any(|tag| text.contains(tag));
    if may_hide_key { None } else { serde_saphyr::from_multiple(text).ok() }
}

fn shown(file: &Path) -> String {
    excerpt(&file.file_name().unwrap_or_default().to_string_lossy())
}

fn unreadable(file: &Path) -> ComposeError {
    ComposeError::Unreadable(shown(file))
}
