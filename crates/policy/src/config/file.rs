//! Reads and parses one config file.

use super::schema::{Contents, QwenSettings};
use crate::Workspace;
use crate::regular_file::read_if_present;
use crate::rules::{Rule, RuleError, check_effect};
use std::fmt;
use std::path::{Path, PathBuf};

const MAX_FILE_MIB: u64 = 1;

/// A config file that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

impl ConfigError {
    pub(super) fn new(path: &Path, line: Option<usize>, cause: impl ToString) -> Self {
        ConfigError { path: path.into(), line, cause: cause.to_string().trim_end_matches(['.', '\n']).into() }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        write!(f, "{}{line}: {}. Correct that file first.", self.path.display(), self.cause)
    }
}

pub(super) struct File {
    pub path: PathBuf,
    pub text: String,
    pub had_bom: bool,
}

impl File {
    /// The files that exist among `paths`.
    pub fn read_all(paths: impl IntoIterator<Item = PathBuf>) -> Result<Vec<File>, ConfigError> {
        paths.into_iter().filter_map(|path| File::read(path).transpose()).collect()
    }

    pub fn read(path: PathBuf) -> Result<Option<File>, ConfigError> {
        let bytes = read_if_present(&path, MAX_FILE_MIB).map_err(|error| ConfigError::new(&path, None, error))?;
        let Some(bytes) = bytes else { return Ok(None) };
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let file = File { path, text: text.into(), had_bom: encoding_rs::Encoding::for_bom(&bytes).is_some() };
        if malformed {
            return Err(file.error_at(file.text.find(char::REPLACEMENT_CHARACTER), "the text is not UTF-8"));
        }
        Ok(Some(file))
    }

    pub fn parse(&self) -> Result<Contents, ConfigError> {
        if self.is_qwens() {
            return jsonc_parser::parse_to_serde_value::<Option<QwenSettings>>(&self.text, &Default::default())
                .map(|settings| settings.unwrap_or_default().into())
                .map_err(|error| ConfigError::new(&self.path, Some(error.line_display()), error.kind()));
        }
        // A command that spans lines must read the same whichever line ends the file was saved with.
        let unix = File { path: self.path.clone(), text: self.text.replace("\r\n", "\n"), had_bom: self.had_bom };
        // The message alone, with no excerpt: the file may be a link to something secret.
        toml_edit::de::from_str(&unix.text)
            .map_err(|error| unix.error_at(error.span().map(|span| span.start), error.message()))
    }

    fn is_qwens(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "json")
    }

    /// Our rules among `texts`, which are the list called `list`. Those for other tools are passed over.
    pub fn rules(&self, list: &str, texts: &[String], workspace: &Workspace) -> Result<Vec<Rule>, ConfigError> {
        let mut rules = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let located = |cause: RuleError| self.error_at(self.rule_offset(list, index, text), cause);
            rules.extend(Rule::parse(text, workspace.root(), workspace.home()).map_err(located)?);
            // What counts as a mistake in Qwen Code's settings is for Qwen Code to say.
            if !self.is_qwens() {
                check_effect(text, list == "allow").map_err(located)?;
            }
        }
        Ok(rules)
    }

    /// Where a rule stands. Its text alone could also be in a comment or in another rule.
    fn rule_offset(&self, list: &str, index: usize, text: &str) -> Option<usize> {
        if self.is_qwens() {
            return self.text.find(&format!("{text:?}")).or_else(|| self.text.find(text));
        }
        let document = toml_edit::Document::parse(self.text.as_str()).ok()?;
        Some(document.get("permissions")?.get(list)?.as_array()?.get(index)?.span()?.start)
    }

    fn error_at(&self, offset: Option<usize>, cause: impl ToString) -> ConfigError {
        let line = offset.map(|offset| 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count());
        ConfigError::new(&self.path, line, cause)
    }
}
