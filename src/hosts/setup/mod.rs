//! Connecting a host. A host describes the [`Step`]s; this module prints them, carries them out,
//! and keeps a receipt from which `uninstall` undoes them.

mod attributes;
mod binary;
mod commands;
mod error;
pub mod json_edit;
mod receipt;
mod step;
mod target;
mod version;
mod version1;

pub use error::SetupError;
pub use step::Step;
pub use target::Target;

use super::Host;
use attributes::Attributes;
use receipt::{FileOrigin, Receipt};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

/// One thing that `doctor` looked at.
pub struct Check {
    /// What holds when all is well.
    pub claim: String,
    /// What to do, if it does not hold.
    pub fix: Option<String>,
    /// The user may well have chosen to go without it.
    pub optional: bool,
}

impl Check {
    pub fn new(holds: bool, claim: impl Into<String>, fix: impl Into<String>) -> Self {
        Check { claim: claim.into(), fix: (!holds).then(|| fix.into()), optional: false }
    }

    pub fn optional(self) -> Self {
        Check { optional: true, ..self }
    }
}

/// A list of one hook that runs `command`, in the layout that most hosts share.
pub fn command_hook(command: &str, matcher: Option<&str>, timeout: u32) -> Value {
    let mut entry = json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
    if let Some(matcher) = matcher {
        entry["matcher"] = matcher.into();
    }
    json!([entry])
}

/// Carries out what is not done yet, and says what it did.
pub fn install(target: &Target, dry_run: bool, out: &mut impl Write) -> Result<(), SetupError> {
    let host = target.host;
    if !dry_run && target.host_program().is_none() {
        return Err(SetupError::HostMissing(host.name()));
    }
    let mut receipt = Receipt::load(target)?;
    // Whatever is in the way is found before anything is changed.
    if let Some(conflict) = foreign_plugin(target) {
        return Err(conflict);
    }
    let mut steps: Vec<Step> = target.copy_binary().into_iter().chain(host.integration().install(target)).collect();
    for step in &mut steps {
        step.new_content()?;
        let Step::Write { path, text } = step else { continue };
        match receipt.origin(target, path, Some(text)) {
            FileOrigin::Missing | FileOrigin::Ours => {}
            FileOrigin::Edited => *step = Step::note(format!("{} To renew it, delete it and repeat.", kept(path))),
            FileOrigin::Foreign => return Err(SetupError::ForeignFile(path.clone())),
        }
    }
    if let Some(path) = host.integration().settings_file(target) {
        receipt.record_if_missing(&path);
    }
    perform(&steps, dry_run, out, |step| {
        // Saved first, so that an install that is cut short can be undone.
        receipt.record(step)?;
        apply(target, &receipt.to_step(target)?)?;
        apply(target, step)
    })?;
    if dry_run {
        return Ok(());
    }
    // Record the files that needed no change too, and forget the digests of the texts that were replaced.
    for step in steps.iter().filter(|step| matches!(step, Step::Write { .. })) {
        receipt.record(step)?;
    }
    apply(target, &receipt.to_step(target)?)
}

/// Undoes [`install`], except for what the user has changed since.
pub fn uninstall(target: &Target, dry_run: bool, out: &mut impl Write) -> Result<(), SetupError> {
    let host = target.host;
    let receipt = Receipt::load(target)?;
    let mut steps = match foreign_plugin(target) {
        Some(conflict) => vec![Step::note(conflict.to_string())],
        None => host.integration().uninstall(target),
    };
    let is_complete = target.host_program().is_some() || !steps.iter().any(Step::is_command);
    if !is_complete {
        steps.retain(|step| !step.is_command());
    }
    steps.extend(receipt.undo_settings()?);

    let mut files: BTreeMap<_, _> = receipt.files.keys().map(|path| (path.clone(), None)).collect();
    for step in host.integration().install(target) {
        if let Step::Write { path, text } = step {
            files.insert(path, Some(text));
        }
    }
    // Edited files stay on record, so that a later install does not put a second copy beside them.
    let mut left = Receipt::default();
    for (path, text) in files {
        match receipt.origin(target, &path, text.as_deref()) {
            FileOrigin::Ours => steps.push(Step::Remove { path }),
            FileOrigin::Edited => {
                steps.push(Step::note(kept(&path)));
                left.files.insert(path.clone(), receipt.files.get(&path).cloned().unwrap_or_default());
            }
            FileOrigin::Missing | FileOrigin::Foreign => {}
        }
    }
    if !is_complete {
        steps.push(Step::note(format!("{} still lists tailcue. Repeat this when it is on PATH.", host.name())));
    }
    let is_all_gone = is_complete && left.files.is_empty();
    if is_all_gone && !has_other_hosts(target)? {
        steps.push(Step::Remove { path: target.binary.copy.clone() });
    }
    // The receipt changes last, so that an uninstall that is cut short can be repeated.
    steps.push(if is_all_gone { Step::Remove { path: Receipt::path(target) } } else { left.to_step(target)? });
    perform(&steps, dry_run, out, |step| apply(target, step))?;
    for path in receipt.created.iter().filter(|path| !dry_run && holds_nothing(path)) {
        writeln!(out, "remove {}", path.display())?;
        std::fs::remove_file(path)?;
    }
    Ok(())
}

/// Whether a settings file is blank, or has only the empty tables that undoing an install leaves.
fn holds_nothing(path: &Path) -> bool {
    fn is_empty(value: &Value) -> bool {
        value.as_object().is_some_and(|table| table.values().all(is_empty))
            || value.as_array().is_some_and(Vec::is_empty)
    }
    let Ok(text) = tailcue_policy::read_settings(path) else { return false };
    !path.is_symlink() && (text.trim().is_empty() || serde_json::from_str(&text).is_ok_and(|value| is_empty(&value)))
}

/// Whether another host is connected, and so may run the copy of the binary.
fn has_other_hosts(target: &Target) -> Result<bool, SetupError> {
    let others = <Host as clap::ValueEnum>::value_variants().iter().filter(|host| **host != target.host);
    let others: Vec<Target> = others.map(|&host| Target::of(host)).collect::<Result<_, _>>()?;
    Ok(others.iter().any(|other| Receipt::path(other).exists()))
}

fn kept(path: &Path) -> String {
    format!("Kept {}, which you edited.", path.display())
}

/// The error to give if the host has a plugin by our name that no install of ours gave it.
fn foreign_plugin(target: &Target) -> Option<SetupError> {
    if target.folder.exists() || Receipt::path(target).exists() {
        return None;
    }
    let removal = target.host.integration().uninstall(target);
    let commands: Vec<String> = removal.iter().filter(|step| step.is_command()).map(Step::to_string).collect();
    (!commands.is_empty())
        .then(|| SetupError::ForeignPlugin { host: target.host.name(), removal: commands.join(", and ") })
}

/// Takes a step, and restores the link and the mode of the host's settings file even if the step fails.
fn apply(target: &Target, step: &Step) -> Result<(), SetupError> {
    let settings = target.host.integration().settings_file(target).map(Attributes::of);
    let applied = step.apply();
    let restored = settings.map_or(Ok(()), Attributes::restore);
    applied.map_err(|cause| SetupError::StepFailed { step: step.to_string(), cause: cause.into() })?;
    restored.map_err(SetupError::AttributesLost)
}

/// What works with this host. `None` if neither the host nor our files are there.
pub fn diagnose(target: &Target) -> Option<Vec<Check>> {
    let integration = target.host.integration();
    let name = target.host.name();
    let mut files = integration.install(target);
    files.retain(|step| matches!(step, Step::Write { .. }));
    let connected = files.iter().any(|file| matches!(file, Step::Write { path, .. } if path.exists()));
    let Some(program) = target.host_program() else {
        let fix = format!("install it, or run: tailcue uninstall {name}");
        return connected.then(|| vec![Check::new(false, format!("{name} is on PATH"), fix)]);
    };
    let install = format!("run: tailcue install {name}");
    if !connected {
        return Some(vec![Check::new(false, "tailcue is connected", install).optional()]);
    }
    let is_current = files.iter().chain(&target.copy_binary()).all(Step::is_done);
    let mut checks = vec![Check::new(is_current, "its files are current and name this binary", install)];
    checks.extend(version::check(&name, &program, integration.oldest_version()));
    checks.extend(integration.diagnose(target));
    Some(checks)
}

/// Prints each step that is not done yet and passes it to `take`. Prints the notes last.
fn perform(
    steps: &[Step],
    dry_run: bool,
    out: &mut impl Write,
    mut take: impl FnMut(&Step) -> Result<(), SetupError>,
) -> Result<(), SetupError> {
    let mut changes = 0;
    for step in steps.iter().filter(|step| !matches!(step, Step::Note { .. }) && !step.is_done()) {
        changes += 1;
        writeln!(out, "{}{step}", if dry_run { "would " } else { "" })?;
        if !dry_run {
            take(step)?;
        }
    }
    if changes == 0 {
        writeln!(out, "Nothing to change.")?;
    }
    for note in steps.iter().filter(|step| matches!(step, Step::Note { .. })) {
        writeln!(out, "{note}")?;
    }
    Ok(())
}
