//! Permission rules: `Monitor(command)` and `Read(path)`.

mod command;
mod loose;
mod mistakes;
mod path;

pub(crate) use command::{CommandPattern, Parts};
pub(crate) use loose::Argument;
pub(crate) use mistakes::check_effect;
pub(crate) use path::{PathPattern, path_tokens};

use crate::Permissions;
use crate::limits::Effect;
use std::path::{Path, PathBuf};

const MONITOR_NAMES: &[&str] = &["Monitor", "monitor", "MonitorTool"];
const READ_NAMES: &[&str] = &["Read", "ReadFile", "ReadFileTool", "read_file"];

/// One entry of an `allow`, `ask` or `deny` list.
#[derive(Debug, Clone)]
pub(crate) struct Rule {
    pub text: String,
    pub target: Target,
}

#[derive(Debug, Clone)]
pub(crate) enum Target {
    Command(CommandPattern),
    Path(PathPattern),
}

impl Rule {
    /// Reads a rule. `None` if it is for another tool. Relative paths start at `anchor`.
    pub(crate) fn parse(text: &str, anchor: &Path, home: Option<&Path>) -> Result<Option<Self>, String> {
        let text = text.trim();
        let (tool, rest) = text.split_once('(').unwrap_or((text, ")"));
        let tool = tool.trim_end();
        if !MONITOR_NAMES.contains(&tool) && !READ_NAMES.contains(&tool) {
            return Ok(None);
        }
        let inside = rest.strip_suffix(')').ok_or_else(|| format!("the rule `{text}` must end with `)`"))?.trim();
        if inside.is_empty() && tool != text {
            return Err(format!("the rule `{text}` is empty; write `{tool}` alone to match everything"));
        }
        let target = if MONITOR_NAMES.contains(&tool) {
            Target::Command(CommandPattern::new(inside))
        } else {
            Target::Path(PathPattern::new(inside, anchor, home).map_err(|cause| format!("the rule `{text}` {cause}"))?)
        };
        Ok(Some(Self { text: text.to_owned(), target }))
    }

    /// The rule as written.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn command(&self) -> Option<&CommandPattern> {
        if let Target::Command(pattern) = &self.target { Some(pattern) } else { None }
    }
}

impl Permissions {
    /// Permissions made of these rules alone, with paths taken from the workspace's root and home.
    ///
    /// # Errors
    /// When a `Monitor` or `Read` rule is malformed.
    pub fn from_rules(
        workspace: &crate::Workspace,
        allow: &[&str],
        ask: &[&str],
        deny: &[&str],
    ) -> Result<Self, String> {
        let parse = |texts: &[&str]| -> Result<Vec<Rule>, String> {
            texts.iter().filter_map(|text| Rule::parse(text, workspace.root(), workspace.home()).transpose()).collect()
        };
        let mut permissions = Self { allow: parse(allow)?, ..Self::default() };
        permissions.limits.add_rules(Effect::Ask, parse(ask)?);
        permissions.limits.add_rules(Effect::Deny, parse(deny)?);
        Ok(permissions)
    }

    /// Checks that a rule would have an effect, as is done for those of a config file.
    ///
    /// # Errors
    /// When it is misspelt or could match nothing.
    pub fn check_rule(text: &str, allows: bool) -> Result<(), String> {
        mistakes::check_effect(text, allows)
    }

    /// Makes command substitution a question instead of a refusal.
    #[must_use]
    pub fn asking_about_substitution(self) -> Self {
        Self { substitution_asks: true, ..self }
    }

    /// Adds a command that the user answered "always" to in `directory`.
    #[must_use]
    pub fn with_always(mut self, command: &str, directory: impl Into<PathBuf>) -> Self {
        self.always.push(crate::permissions::Saved {
            command: command.to_owned(),
            directory: directory.into(),
            repeats: false,
        });
        self
    }
}
