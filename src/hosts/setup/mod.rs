//! Connecting a host. A host describes the [`Step`]s; this module prints them, carries them out,
//! and keeps a receipt from which `uninstall` undoes them.

mod attributes;
mod binary;
mod commands;
pub mod json_edit;
mod receipt;
mod step;
mod target;
mod version;
mod version1;

pub use step::Step;
pub use target::Target;

use super::Host;
use attributes::Attributes;
use receipt::{Owner, Receipt};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::error::Error;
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
pub fn install(host: Host, target: &Target, dry_run: bool, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    if !dry_run && target.host_program().is_none() {
        return Err(format!("{} is not on PATH. Install the host first.", host.name()).into());
    }
    let mut receipt = Receipt::load(target)?;
    // Whatever is in the way is found before anything is changed.
    if let Some(conflict) = foreign_plugin(host, target) {
        return Err(conflict.into());
    }
    let mut steps: Vec<Step> = target.copy_binary().into_iter().chain(host.integration().install(target)).collect();
    for step in &mut steps {
        step.result()?;
        let Step::Write { path, text } = step else { continue };
        match receipt.owner(target, path, Some(text)) {
            Owner::Nobody | Owner::Us => {}
            Owner::Edited => *step = Step::note(format!("{} To renew it, delete it and repeat.", kept(path))),
            Owner::User => return Err(format!("{} is not tailcue's file. Move it away first.", path.display()).into()),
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
    // Files that needed no change are ours too, and the texts that were replaced are not any more.
    steps.iter().filter(|step| matches!(step, Step::Write { .. })).try_for_each(|step| receipt.record(step))?;
    apply(target, &receipt.to_step(target)?)
}

/// Undoes [`install`], except for what the user has changed since.
pub fn uninstall(host: Host, target: &Target, dry_run: bool, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let receipt = Receipt::load(target)?;
    let mut steps = match foreign_plugin(host, target) {
        Some(conflict) => vec![Step::note(conflict)],
        None => host.integration().uninstall(target),
    };
    let is_stranded = |step: &mut Step| matches!(step, Step::Run { .. }) && target.host_program().is_none();
    let is_complete = steps.extract_if(.., is_stranded).count() == 0;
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
        match receipt.owner(target, &path, text.as_deref()) {
            Owner::Us => steps.push(Step::Remove { path }),
            Owner::Edited => {
                steps.push(Step::note(kept(&path)));
                left.files.insert(path.clone(), receipt.files.get(&path).cloned().unwrap_or_default());
            }
            Owner::Nobody | Owner::User => {}
        }
    }
    if !is_complete {
        steps.push(Step::note(format!("{} still lists tailcue. Repeat this when it is on PATH.", host.name())));
    }
    if is_complete && left.files.is_empty() && !has_other_hosts(target)? {
        steps.push(Step::Remove { path: target.binary.copy.clone() });
    }
    // The receipt changes last, so that an uninstall that is cut short can be repeated.
    steps.push(match is_complete && left.files.is_empty() {
        true => Step::Remove { path: Receipt::path(target) },
        false => left.to_step(target)?,
    });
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
fn has_other_hosts(target: &Target) -> Result<bool, Box<dyn Error>> {
    let others = <Host as clap::ValueEnum>::value_variants().iter().filter(|host| **host != target.host);
    let others: Vec<Target> = others.map(|&host| Target::of(host)).collect::<Result<_, _>>()?;
    Ok(others.iter().any(|other| Receipt::path(other).exists()))
}

fn kept(path: &Path) -> String {
    format!("Kept {}, which you edited.", path.display())
}

/// What to say if the host has a plugin by our name that no install of ours gave it.
fn foreign_plugin(host: Host, target: &Target) -> Option<String> {
    let is_ours = target.folder.exists() || Receipt::path(target).exists();
    let removal = host.integration().uninstall(target).into_iter().filter(|step| matches!(step, Step::Run { .. }));
    let removal: Vec<String> = removal.map(|step| step.to_string()).collect();
    (!is_ours && !removal.is_empty()).then(|| {
        let (name, removal) = (host.name(), removal.join(", and "));
        format!("{name} has a plugin named tailcue that was not installed from here. To remove it, {removal}")
    })
}

fn apply(target: &Target, step: &Step) -> Result<(), Box<dyn Error>> {
    let settings = target.host.integration().settings_file(target).map(Attributes::of);
    let applied = step.apply().map_err(|error| format!("could not {step}: {error}"));
    let restored = settings.map_or(Ok(()), Attributes::restore);
    Ok(applied.and(restored.map_err(|error| format!("could not restore the settings file's link or mode: {error}")))?)
}

/// What works with this host. `None` if neither the host nor our files are there.
pub fn diagnose(host: Host, target: &Target) -> Option<Vec<Check>> {
    let name = host.name();
    let files: Vec<Step> =
        host.integration().install(target).into_iter().filter(|step| matches!(step, Step::Write { .. })).collect();
    let connected = files.iter().any(|file| matches!(file, Step::Write { path, .. } if path.exists()));
    let install = format!("run: tailcue install {name}");
    match (target.host_program(), connected) {
        (None, false) => None,
        (None, true) => Some(vec![Check::new(
            false,
            format!("{name} is on PATH"),
            format!("install it, or run: tailcue uninstall {name}"),
        )]),
        (Some(_), false) => Some(vec![Check::new(false, "tailcue is connected", install).optional()]),
        (Some(program), true) => {
            let is_current = files.iter().chain(&target.copy_binary()).all(Step::is_done);
            let current = Check::new(is_current, "its files are current and name this binary", install);
            Some(
                std::iter::once(current)
                    .chain(version::check(&name, &program, host.integration().oldest_version()))
                    .chain(host.integration().diagnose(target))
                    .collect(),
            )
        }
    }
}

fn perform(
    steps: &[Step],
    dry_run: bool,
    out: &mut impl Write,
    mut take: impl FnMut(&Step) -> Result<(), Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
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
    steps.iter().filter(|step| matches!(step, Step::Note { .. })).try_for_each(|note| writeln!(out, "{note}"))?;
    Ok(())
}
