//! What a config file may hold. An unknown key is an error, since a misspelt `deny` must not pass unseen.

use serde::Deserialize;
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Contents {
    pub overflow: Option<OverflowSetting>,
    pub sweep: Option<tailcue_process::Sweep>,
    pub persistent: Option<bool>,
    pub stop_grace_ms: Option<u32>,
    pub workspace_folders: Vec<PathBuf>,
    pub skills_folders: Vec<PathBuf>,
    pub logs: Option<LogSettings>,
    pub permissions: RuleLists,
    pub always: Vec<Always>,
    /// For each project root, the fingerprint of its files when the user trusted them.
    pub trusted: BTreeMap<PathBuf, String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RuleLists {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    pub substitution: Substitution,
}

#[derive(Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Substitution {
    #[default]
    Deny,
    Ask,
}

/// A command that the user answered "always" to.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Always {
    pub project: PathBuf,
    pub directory: PathBuf,
    pub command: String,
    /// The question said that it would be run again and again.
    #[serde(default)]
    pub repeats: bool,
}

/// The `overflow` setting.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OverflowSetting {
    /// Lines over the rate are digested.
    #[default]
    Digest,
    /// They are only counted.
    Drop,
}

/// The `[logs]` table. What is left out has its default.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogSettings {
    /// The cap on one log, in MiB.
    pub max_mib: Option<NonZeroU32>,
    /// The cap on all logs, in MiB.
    pub total_mib: Option<NonZeroU32>,
    /// How many days a finished monitor is kept.
    pub keep_days: Option<NonZeroU32>,
}

/// Qwen Code's `settings.json`, of which only the rule lists concern us.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct QwenSettings {
    permissions: Option<QwenRules>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct QwenRules {
    allow: Option<Vec<String>>,
    ask: Option<Vec<String>>,
    deny: Option<Vec<String>>,
}

impl From<QwenSettings> for Contents {
    fn from(settings: QwenSettings) -> Self {
        let rules = settings.permissions.unwrap_or_default();
        let [allow, ask, deny] = [rules.allow, rules.ask, rules.deny].map(Option::unwrap_or_default);
        Contents { permissions: RuleLists { allow, ask, deny, ..Default::default() }, ..Default::default() }
    }
}

impl Contents {
    /// What these contents would change if a project's file were trusted.
    pub fn widenings(&self) -> Vec<String> {
        let rules = self.permissions.allow.iter().map(|rule| format!("allow {rule}"));
        let folders =
            self.workspace_folders.iter().map(|folder| format!("add the workspace folder {}", folder.display()));
        let overflow = self.overflow.map(|value| format!("set overflow to {value:?}").to_lowercase());
        let sweep = self.sweep.map(|value| format!("set sweep to {value:?}").to_lowercase());
        let persistent = self.persistent.map(|value| format!("set persistent to {value}"));
        let grace = self.stop_grace_ms.map(|ms| format!("set stop_grace_ms to {ms}"));
        rules.chain(folders).chain(overflow).chain(sweep).chain(persistent).chain(grace).collect()
    }
}
