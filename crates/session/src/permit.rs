//! Lets a command repeat for as long as the policy would allow it unasked.

use std::path::PathBuf;
use tailcue_policy::{Approved, Policy, Refusal, Verdict};
use tailcue_process::Spec;

/// A read-only verdict depends on the files that the command would read, so it is judged again before each run.
#[derive(Clone, Debug)]
pub(crate) struct Permit {
    policy: Box<Policy>,
    command: String,
    directory: PathBuf,
}

/// Why a command may not run again.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Revoked {
    #[error("It would now need the user's approval. {0} Start it again to ask.")]
    WouldAsk(String),
    #[error(transparent)]
    Denied(Refusal),
}

impl Permit {
    pub(crate) fn new(policy: &Policy, approved: &Approved) -> Self {
        Permit {
            policy: Box::new(policy.clone()),
            command: approved.command().into(),
            directory: approved.directory().into(),
        }
    }

    /// Brings `spec` up to date for another run.
    pub(crate) fn renew(&self, spec: &mut Spec) -> Result<(), Revoked> {
        match self.policy.check(&self.command, Some(&self.directory)) {
            Verdict::Allow(approved) => {
                spec.script = approved.script().into();
                spec.confinement = approved.confinement();
                Ok(())
            }
            Verdict::Ask(question) => Err(Revoked::WouldAsk(question.reason().into())),
            Verdict::Deny(refusal) => Err(Revoked::Denied(refusal)),
        }
    }
}
