//! `tailcue doctor`

use super::Outcome;
use crate::hosts::Host;
use crate::hosts::setup::{self, Check, Target};
use crate::visible::visible;
use clap::ValueEnum;
use std::io::Write;
use tailcue::{MonitorArgs, Session, Store, Update};
use tailcue_session::Owner;

/// Say what works, here and in each host, and how to fix what does not
#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if something is broken. A host that is not connected is not broken.")]
pub struct Doctor {
    /// Only this host
    host: Option<Host>,
}

impl Doctor {
    pub fn main(self) -> Outcome {
        let problem = try_a_monitor().err().map(|error| error.to_string());
        let own = Check::new(problem.is_none(), "a monitor starts, is logged and ends", problem.unwrap_or_default());
        let mut sections = vec![("tailcue".to_owned(), Some(vec![own]))];
        for &host in Host::value_variants().iter().filter(|host| self.host.is_none_or(|only| only == **host)) {
            sections.push((host.name(), setup::diagnose(&Target::of(host)?)));
        }
        let mut out = std::io::stdout();
        let mut broken = false;
        for (name, checks) in sections {
            writeln!(out, "{name}{}", if checks.is_none() { ": not on PATH" } else { "" })?;
            for Check { claim, fix, optional } in checks.unwrap_or_default() {
                broken |= fix.is_some() && !optional;
                match fix {
                    None => writeln!(out, "  yes  {claim}")?,
                    Some(fix) => writeln!(out, "  NO   {claim}\n       {fix}")?,
                }
            }
        }
        report_servers(&mut out, self.host)?;
        Ok(u8::from(broken).into())
    }
}

/// Asks each running server what it has seen of its host.
fn report_servers(out: &mut impl Write, host: Option<Host>) -> std::io::Result<()> {
    let store = Store::from_env();
    let answers = Owner::all(&store).into_iter().filter_map(|owner| owner.diagnose().ok());
    let is_wanted = |lines: &Vec<String>| {
        lines.first().is_some_and(|heading| host.is_none_or(|host| heading.starts_with(&host.name())))
    };
    let servers: Vec<Vec<String>> = answers.filter(is_wanted).collect();
    if servers.is_empty() {
        writeln!(out, "No connected host is running.")?;
    }
    for lines in servers {
        writeln!(out, "running: {}", lines.iter().map(visible).collect::<Vec<_>>().join("\n       "))?;
    }
    writeln!(out, "The trace of hooks and wakes is {}", visible(crate::trace::path(&store)))
}

/// Fails as an agent's monitor would on a bad config file, a missing bash or an unwritable state folder.
fn try_a_monitor() -> Result<(), Box<dyn std::error::Error>> {
    let session = Session::builder().host("doctor").build()?;
    let (_, updates) = session.watch(session.prepare(MonitorArgs::new("true"))?.approved_by_user())?;
    for update in updates {
        match update {
            Update::Notice(problem) => return Err(problem.into()),
            Update::Ended(task) if task.status() != tailcue::Status::Completed => {
                return Err("`true` failed under bash".into());
            }
            Update::Event(_) | Update::Ended(_) => {}
        }
    }
    Ok(())
}
