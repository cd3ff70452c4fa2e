//! `tailcue doctor`

use super::Outcome;
use crate::hosts::Host;
use crate::hosts::setup::{self, Finding, Site};
use clap::ValueEnum;
use std::io::Write;
use tailcue::{MonitorArgs, Session, SessionOptions, Update};

/// Say what works, here and in each host, and how to mend what does not
#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if something is broken. A host that is not connected is not broken.")]
pub struct Doctor {
    /// Only this host
    host: Option<Host>,
}

impl Doctor {
    pub fn main(self) -> Outcome {
        let trouble = try_a_monitor().err().map(|error| error.to_string());
        let own =
            Finding::check(trouble.is_none(), "a monitor starts, is logged and ends", trouble.unwrap_or_default());
        let mut sections = vec![("tailcue".to_owned(), Some(vec![own]))];
        for &host in Host::value_variants().iter().filter(|host| self.host.is_none_or(|only| only == **host)) {
            sections.push((host.name(), setup::examine(host, &Site::of(host)?)));
        }
        let mut out = std::io::stdout();
        let mut broken = false;
        for (name, findings) in sections {
            writeln!(out, "{name}{}", if findings.is_none() { ": not on PATH" } else { "" })?;
            for Finding { claim, remedy, optional } in findings.unwrap_or_default() {
                broken |= remedy.is_some() && !optional;
                match remedy {
                    None => writeln!(out, "  yes  {claim}")?,
                    Some(remedy) => writeln!(out, "  NO   {claim}\n       {remedy}")?,
                }
            }
        }
        Ok(u8::from(broken).into())
    }
}

/// Meets a bad config file, a missing bash and an unwritable state folder as an agent would.
fn try_a_monitor() -> Result<(), Box<dyn std::error::Error>> {
    let session = Session::new(SessionOptions { host: "doctor".into(), ..Default::default() })?;
    let (_, updates) = session.watch(session.prepare(MonitorArgs::new("true"))?.approved_by_user())?;
    updates.into_iter().try_for_each(|update| match update {
        Update::Notice(trouble) => Err(trouble.into()),
        Update::Ended(task) if task.status() != tailcue::Status::Completed => Err("`true` failed under bash".into()),
        Update::Event(_) | Update::Ended(_) => Ok(()),
    })
}
