//! The policy of a session: the user's config files, or settings that the embedding program gives.

use crate::{LogLimits, StartError};
use std::time::Duration;
use tailcue_policy::{Config, LogSettings, OverflowSetting, Permissions, Policy, ReadLimits, RuleError, Workspace};
use tailcue_process::{Spec, Sweep};
use tailcue_stream::Overflow;

/// How monitors run, whatever their arguments. The default is what an empty config file gives.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// What becomes of lines over the rate.
    pub overflow: Overflow,
    /// Which processes end with a command.
    pub sweep: Sweep,
    /// Whether the default limits are lifted, for a start that does not say. `None` leaves it to the command.
    pub persistent: Option<bool>,
    /// How long SIGKILL waits for a process that is handling SIGTERM.
    pub stop_grace: Duration,
    /// How much output is kept.
    pub logs: LogLimits,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            overflow: Overflow::Digest,
            sweep: Sweep::default(),
            persistent: None,
            stop_grace: Spec::DEFAULT_STOP_GRACE,
            logs: LogLimits::of(LogSettings::default()),
        }
    }
}

/// Rules and settings that take the place of every config file.
///
/// With none, read-only commands run and all others need approval.
#[derive(Clone, Debug, Default)]
pub struct SessionPolicy {
    /// Rules for what runs unasked, written as in a config file: `Monitor(cargo test *)`.
    pub allow: Vec<String>,
    /// Rules for what always needs approval.
    pub ask: Vec<String>,
    /// Rules for what is refused.
    pub deny: Vec<String>,
    /// Further limits on what commands read.
    pub limits: ReadLimits,
    /// How monitors run.
    pub settings: Settings,
}

/// Where a session's policy comes from.
pub(crate) enum PolicySource {
    /// They are read anew for each start, so an edit takes effect at once.
    ConfigFiles,
    Given(Box<Permissions>, ReadLimits, Settings),
}

impl PolicySource {
    pub(crate) fn given(policy: SessionPolicy, workspace: &Workspace) -> Result<Self, StartError> {
        let [allow, ask, deny] = [&policy.allow, &policy.ask, &policy.deny]
            .map(|rules| rules.iter().map(String::as_str).collect::<Vec<_>>());
        let bad_rule = |error: RuleError| StartError::BadRule(error.to_string());
        let permissions = Permissions::from_rules(workspace, &allow, &ask, &deny).map_err(bad_rule)?;
        for (rules, allows) in [(allow, true), (ask, false), (deny, false)] {
            rules.iter().try_for_each(|rule| Permissions::check_rule(rule, allows)).map_err(bad_rule)?;
        }
        Ok(PolicySource::Given(Box::new(permissions), policy.limits, policy.settings))
    }

    pub(crate) fn load(&self, workspace: &Workspace) -> Result<(Policy, Settings), StartError> {
        if let PolicySource::Given(permissions, limits, settings) = self {
            let policy = Policy::new(workspace.clone(), Permissions::clone(permissions));
            return Ok((policy.with_limits(limits.clone()), *settings));
        }
        let config = Config::load(workspace).map_err(StartError::refused)?;
        let settings = Settings {
            overflow: match config.overflow {
                OverflowSetting::Digest => Overflow::Digest,
                OverflowSetting::Drop => Overflow::Drop,
            },
            sweep: config.sweep,
            persistent: config.persistent,
            stop_grace: config.stop_grace,
            logs: LogLimits::of(config.logs),
        };
        Ok((config.into_policy(), settings))
    }
}
