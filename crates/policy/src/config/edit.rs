//! Adds to the user's config file, keeping its comments and layout.

use super::file::{ConfigError, File};
use super::{ProjectFiles, absolute_variable};
use crate::Question;
use crate::links::MAX_LINKS;
use crate::rules::{Rule, RuleError, check_effect};
use etcetera::BaseStrategy;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value, value};
use toml_writer::{ToTomlValue, TomlStringBuilder};

/// The user's own config file. The caller must have the user's yes for each change.
#[derive(Debug)]
pub struct UserConfig(PathBuf);

impl UserConfig {
    /// Finds the file, which need not exist yet.
    ///
    /// # Errors
    /// When there is no home folder.
    pub fn locate() -> Result<Self, ConfigError> {
        let missing = || ConfigError::new(Path::new("config.toml"), None, "there is no home folder to keep it in");
        Self::path().map(UserConfig).ok_or_else(missing)
    }

    /// Where the file is.
    pub fn location(&self) -> &Path {
        &self.0
    }

    pub(super) fn path() -> Option<PathBuf> {
        let platform = || Some(etcetera::choose_base_strategy().ok()?.config_dir());
        Some(absolute_variable("XDG_CONFIG_HOME").or_else(platform)?.join("tailcue").join("config.toml"))
    }

    /// Checks that `rule` is one that can allow a command.
    ///
    /// # Errors
    /// With what is wrong with it.
    pub fn check_rule(rule: &str) -> Result<(), RuleError> {
        let parsed = Rule::parse(rule, Path::new("/"), None)?;
        check_effect(rule, true)?;
        match parsed {
            Some(rule) if rule.command().is_some() => Ok(()),
            _ => Err(RuleError::NotMonitor(rule.into())),
        }
    }

    /// Adds an allow rule, unless it is there already.
    ///
    /// # Errors
    /// When the file does not parse or cannot be written. It is then unchanged.
    pub fn allow(&self, rule: &str) -> Result<(), ConfigError> {
        self.edit(|document| {
            let permissions = document.entry("permissions").or_insert(toml_edit::table()).as_table_like_mut()?;
            let rules = permissions.entry("allow").or_insert(value(Array::new())).as_array_mut()?;
            if rules.iter().all(|known| known.as_str() != Some(rule)) {
                append(rules, rule);
            }
            Some(())
        })
    }

    /// Allows exactly this command, in its folder, in the project at `root`.
    ///
    /// # Errors
    /// As for [`UserConfig::allow`].
    pub fn allow_always(&self, root: &Path, question: &Question) -> Result<(), ConfigError> {
        let mut fields = vec![
            ("project", Value::from(self.text_of(root)?)),
            ("directory", self.text_of(question.directory())?.into()),
            ("command", question.command().into()),
        ];
        if question.repeats() {
            fields.push(("repeats", true.into()));
        }
        self.edit(|document| {
            match document.entry("always").or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
                Item::ArrayOfTables(entries) => entries.push(Table::from_iter(fields)),
                inline => inline.as_array_mut()?.push(InlineTable::from_iter(fields)),
            }
            Some(())
        })
    }

    /// Trusts a project's files as they were when they were loaded.
    ///
    /// # Errors
    /// As for [`UserConfig::allow`].
    pub fn trust(&self, project: &ProjectFiles) -> Result<(), ConfigError> {
        let root = self.text_of(&project.root)?;
        self.edit(|document| {
            let trusted = document.entry("trusted").or_insert(toml_edit::table()).as_table_like_mut()?;
            trusted.insert(root, value(&project.fingerprint));
            Some(())
        })
    }

    fn text_of<'a>(&self, path: &'a Path) -> Result<&'a str, ConfigError> {
        path.to_str()
            .ok_or_else(|| ConfigError::new(&self.0, None, "it cannot hold a folder whose name is not Unicode"))
    }

    fn edit(&self, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Result<(), ConfigError> {
        let fail = |cause: &dyn std::fmt::Display| ConfigError::new(&self.0, None, cause);
        // Two servers may save an answer at once.
        let _lock = self.lock().map_err(|error| fail(&error))?;
        let file = File::read(self.0.clone())?;
        // A file that would not load is left for the user to correct.
        if let Some(file) = &file {
            file.parse()?;
        }
        let (old, had_bom) = file.map(|file| (file.text, file.had_bom)).unwrap_or_default();
        let mut document: DocumentMut = old.replace("\r\n", "\n").parse().map_err(|error| fail(&error))?;
        // A new table goes before the comments at the end of a file, which would then seem to be its own.
        let closing_comments =
            if document.is_empty() { std::mem::take(&mut document).to_string() } else { String::new() };
        change(&mut document).ok_or_else(|| fail(&"a value has the wrong type"))?;
        OneLineStrings.visit_document_mut(&mut document);
        let gap = if closing_comments.is_empty() || closing_comments.ends_with('\n') { "" } else { "\n" };
        let mut new = format!("{}{closing_comments}{gap}{document}", if had_bom { "\u{feff}" } else { "" });
        if old.contains("\r\n") {
            new = new.replace('\n', "\r\n");
        }
        replace_file(&self.0, &new).map_err(|error| fail(&error))
    }

    fn lock(&self) -> io::Result<fs::File> {
        fs::create_dir_all(self.0.with_file_name(""))?;
        let lock = fs::File::create(self.0.with_file_name(".lock"))?;
        lock.lock()?;
        Ok(lock)
    }
}

/// Spells the line breaks in strings as escapes, so that no change to the file's line ends can alter a command.
struct OneLineStrings;

impl VisitMut for OneLineStrings {
    fn visit_value_mut(&mut self, node: &mut Value) {
        let broken = node.as_str().filter(|text| text.contains(['\n', '\r']));
        match broken.and_then(|text| TomlStringBuilder::new(text).as_basic().to_toml_value().parse::<Value>().ok()) {
            Some(mut escaped) => {
                *escaped.decor_mut() = node.decor().clone();
                *node = escaped;
            }
            None => visit_mut::visit_value_mut(self, node),
        }
    }
}

/// In a list with one rule a line, the new rule gets a line too, after any comment on the last.
fn append(rules: &mut Array, rule: &str) {
    let text = |raw: Option<&toml_edit::RawString>| raw.and_then(|raw| raw.as_str()).unwrap_or_default().to_owned();
    let last = rules.len().checked_sub(1).and_then(|at| rules.get_mut(at));
    let (prefix, suffix) = last.map_or_else(Default::default, |last| {
        let around = (text(last.decor().prefix()), text(last.decor().suffix()));
        last.decor_mut().set_suffix("");
        around
    });
    let closing = suffix + &text(Some(rules.trailing()));
    match (prefix.rsplit_once('\n'), closing.rsplit_once('\n')) {
        (indent, Some((comments, before_bracket))) => {
            let indent = indent.map_or("  ", |(_, indent)| indent);
            rules.push_formatted(Value::from(rule).decorated(format!("{comments}\n{indent}"), ""));
            rules.set_trailing(format!("\n{before_bracket}"));
            rules.set_trailing_comma(true);
        }
        _ => {
            rules.push(rule);
            rules.set_trailing(closing);
        }
    }
}

/// Replaces a file's text in one step, through any symlink, keeping its permissions. Missing folders are made.
///
/// # Errors
/// When it cannot be written. The old text is then still there.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    let target = follow_links(path)?;
    fs::create_dir_all(target.with_file_name(""))?;
    let mut draft = tempfile::NamedTempFile::new_in(target.with_file_name(""))?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = target.metadata() {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}

/// Where a chain of symlinks ends. Unlike `canonicalize`, this works when no file is there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.with_file_name("").join(path.read_link()?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}
