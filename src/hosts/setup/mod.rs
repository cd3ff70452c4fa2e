//! Connecting a host. A host describes the [`Step`]s; this module prints them, carries them out,
//! and keeps a receipt from which `uninstall` undoes them.

mod json_edit;
mod site;
mod step;

pub use site::Site;
pub use step::Step;

use super::Host;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::error::Error;
use std::io::Write;
use std::path::PathBuf;

/// One thing that `doctor` looked at.
pub struct Finding {
    /// What holds when all is well.
    pub claim: String,
    /// What to do, if it does not hold.
    pub remedy: Option<String>,
    /// The user may well have chosen to go without it.
    pub optional: bool,
}

impl Finding {
    pub fn check(holds: bool, claim: impl Into<String>, remedy: impl Into<String>) -> Self {
        Finding { claim: claim.into(), remedy: (!holds).then(|| remedy.into()), optional: false }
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

/// What undoes the changes made outside our own folder, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Receipt {
    v: u32,
    undo: Vec<Step>,
}

impl Receipt {
    fn path(site: &Site) -> PathBuf {
        site.folder.with_extension("receipt.json")
    }

    fn load(site: &Site) -> Result<Self, Box<dyn Error>> {
        let path = Receipt::path(site);
        match std::fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| format!("{}: {error}", path.display()).into()),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(Receipt { v: 1, undo: Vec::new() }),
            Err(error) => Err(format!("{}: {error}", path.display()).into()),
        }
    }
}

/// Carries out what is not done yet, and says what it did.
pub fn install(host: Host, site: &Site, dry_run: bool, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    if !dry_run && site.host_program().is_none() {
        return Err(format!("{} is not on PATH. Install the host first.", host.name()).into());
    }
    let mut receipt = Receipt::load(site)?;
    let steps = host.integration().install(site);
    // A settings file that does not parse is found before anything is changed.
    let undo: Vec<Option<Step>> = steps.iter().map(Step::inverse).collect::<Result<_, _>>()?;
    perform(&steps, dry_run, out, |done| {
        // The first install knows what was there before us; a later one would only see our own work.
        let Some(undo) = undo[done].clone().filter(|undo| !undo.is_within(&site.folder)) else { return Ok(()) };
        if !receipt.undo.iter().any(|known| known.has_same_target(&undo)) {
            receipt.undo.push(undo);
        }
        Step::json_file(Receipt::path(site), &serde_json::to_value(&receipt)?).apply()
    })
}

/// Undoes [`install`].
pub fn uninstall(host: Host, site: &Site, dry_run: bool, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let mut steps = if site.host_program().is_some() { host.integration().uninstall(site) } else { Vec::new() };
    steps.extend(Receipt::load(site)?.undo.into_iter().rev());
    steps.extend([site.folder.clone(), Receipt::path(site)].map(|path| Step::Remove { path }));
    perform(&steps, dry_run, out, |_| Ok(()))
}

/// What works with this host. `None` if neither the host nor our files are there.
pub fn examine(host: Host, site: &Site) -> Option<Vec<Finding>> {
    let name = host.name();
    let files: Vec<Step> =
        host.integration().install(site).into_iter().filter(|step| matches!(step, Step::Write { .. })).collect();
    let connected = files.iter().any(|file| matches!(file, Step::Write { path, .. } if path.exists()));
    let install = format!("run: tailcue install {name}");
    match (site.host_program(), connected) {
        (None, false) => None,
        (None, true) => Some(vec![Finding::check(
            false,
            format!("{name} is on PATH"),
            format!("install it, or run: tailcue uninstall {name}"),
        )]),
        (Some(_), false) => {
            Some(vec![Finding { optional: true, ..Finding::check(false, "tailcue is connected", install) }])
        }
        (Some(_), true) => {
            let current =
                Finding::check(files.iter().all(Step::is_done), "its files are current and name this binary", install);
            Some(std::iter::once(current).chain(host.integration().examine(site)).collect())
        }
    }
}

fn perform(
    steps: &[Step],
    dry_run: bool,
    out: &mut impl Write,
    mut before: impl FnMut(usize) -> Result<(), Box<dyn Error>>,
) -> Result<(), Box<dyn Error>> {
    let mut changes = 0;
    for (at, step) in steps.iter().enumerate().filter(|(_, step)| !matches!(step, Step::Tell { .. })) {
        if step.is_done() {
            continue;
        }
        changes += 1;
        writeln!(out, "{}{step}", if dry_run { "would " } else { "" })?;
        if !dry_run {
            before(at)?;
            step.apply().map_err(|error| format!("could not {step}: {error}"))?;
        }
    }
    if changes == 0 {
        writeln!(out, "Nothing to change.")?;
    }
    steps.iter().filter(|step| matches!(step, Step::Tell { .. })).try_for_each(|note| writeln!(out, "{note}"))?;
    Ok(())
}
