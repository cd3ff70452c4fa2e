//! Permission rules: `Monitor(command)` and `Read(path)`.

mod command;
mod error;
mod loose;
mod mistakes;
mod path;

pub(crate) use command::{CommandPattern, Parts};
pub use error::RuleError;
pub(crate) use loose::Argument;
pub(crate) use mistakes::check_effect;
pub(crate) use path::{PathPattern, path_tokens};

use std::path::Path;

const MONITOR_NAMES: &[&str] = &["Monitor", "monitor", "MonitorTool"];
const READ_NAMES: &[&str] = &["Read", "ReadFile", "ReadFileTool", "read_file"];

/// One entry of an `allow`, `ask` or `deny` list.
#[derive(Debug, Clone)]
pub(crate) struct Rule {
    /// The rule as written.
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
    pub(crate) fn parse(text: &str, anchor: &Path, home: Option<&Path>) -> Result<Option<Self>, RuleError> {
        let text = text.trim();
        let (tool, rest) = text.split_once('(').unwrap_or((text, ")"));
        let tool = tool.trim_end();
        if !MONITOR_NAMES.contains(&tool) && !READ_NAMES.contains(&tool) {
            return Ok(None);
        }
        let inside = rest.strip_suffix(')').ok_or_else(|| RuleError::Unclosed(text.into()))?.trim();
        if inside.is_empty() && tool != text {
            return Err(RuleError::Empty { rule: text.into(), tool: tool.into() });
        }
        let target = if MONITOR_NAMES.contains(&tool) {
            Target::Command(CommandPattern::new(inside))
        } else {
            Target::Path(PathPattern::new(inside, anchor, home).map_err(|cause| RuleError::Path(text.into(), cause))?)
        };
        Ok(Some(Self { text: text.to_owned(), target }))
    }

    pub(crate) fn command(&self) -> Option<&CommandPattern> {
        if let Target::Command(pattern) = &self.target { Some(pattern) } else { None }
    }
}
