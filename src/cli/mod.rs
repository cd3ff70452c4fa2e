//! The command line: one file per verb.

mod allow;
mod check;
mod completions;
mod consent;
mod doctor;
mod hook;
mod install;
mod logs;
mod mcp;
mod monitor_flags;
mod relay;
mod run;
mod run_output;
mod stop;
mod tasks;
mod top;
mod trust;

use clap::{Args, Parser, Subcommand, ValueEnum};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use tailcue::{Overflow, Session, SessionBuilder};

/// `run` passes its command's status on, so its own failures need one that commands do not use.
const RUN_REFUSED: u8 = 125;

type Outcome = Result<ExitCode, Box<dyn std::error::Error>>;

/// Runs a long-lived shell command for a coding agent, and tells the agent when something happens.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

const EXAMPLES: &str = "\
Examples:
  tailcue install claude              connect an agent host
  tailcue run 'cargo test'            see a command as an agent would
  tailcue top                         watch what your agents are watching
  tailcue logs 3fa2 --grep panic      search one monitor's output
  tailcue check 'npm run dev'         would an agent have to ask?";

#[derive(Subcommand)]
enum Verb {
    Run(Box<run::Run>),
    Mcp(mcp::Mcp),
    Keeper(mcp::Keeper),
    Tasks(tasks::Tasks),
    Top(top::Top),
    Logs(logs::Logs),
    Stop(stop::Stop),
    Check(check::Check),
    Allow(allow::Allow),
    Trust(trust::Trust),
    Install(install::Install),
    Uninstall(install::Uninstall),
    Doctor(doctor::Doctor),
    Hook(hook::Hook),
    Relay(relay::Relay),
    Completions(completions::Completions),
}

/// The flags of every verb that owns monitors.
#[derive(Args)]
struct SessionFlags {
    /// A folder that commands may run in; the first is the project root [default: the working directory]
    #[arg(long, value_name = "DIR")]
    workspace: Vec<PathBuf>,
    /// What becomes of lines over the rate [default: digest]
    #[arg(long)]
    overflow: Option<OverflowFlag>,
}

#[derive(Clone, Copy, ValueEnum)]
enum OverflowFlag {
    /// The next event is a digest of them
    Digest,
    /// They are only counted
    Drop,
}

impl SessionFlags {
    fn builder(self, host: &str) -> SessionBuilder {
        let builder = self.workspace.into_iter().fold(Session::builder().host(host), SessionBuilder::workspace);
        match self.overflow {
            Some(OverflowFlag::Digest) => builder.overflow(Overflow::Digest),
            Some(OverflowFlag::Drop) => builder.overflow(Overflow::Drop),
            None => builder,
        }
    }
}

pub fn main() -> ExitCode {
    let is_run = std::env::args_os().nth(1).is_some_and(|verb| verb == "run");
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if is_run && error.use_stderr() => {
            let _ = error.print();
            return RUN_REFUSED.into();
        }
        Err(error) => error.exit(),
    };
    let outcome = match cli.verb {
        Verb::Run(verb) => verb.main(),
        Verb::Mcp(verb) => verb.main(),
        Verb::Keeper(verb) => verb.main(),
        Verb::Tasks(verb) => verb.main(),
        Verb::Top(verb) => verb.main(),
        Verb::Install(verb) => verb.main(),
        Verb::Uninstall(verb) => verb.main(),
        Verb::Doctor(verb) => verb.main(),
        Verb::Hook(verb) => verb.main(),
        Verb::Relay(verb) => verb.main(),
        Verb::Logs(verb) => verb.main(),
        Verb::Stop(verb) => verb.main(),
        Verb::Completions(verb) => verb.main(),
        Verb::Check(verb) => verb.main(),
        Verb::Allow(verb) => verb.main(),
        Verb::Trust(verb) => verb.main(),
    };
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` has seen enough.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        warn(&error.to_string());
        if is_run { RUN_REFUSED.into() } else { ExitCode::FAILURE }
    })
}

/// A message may quote a command or a path, so escape sequences are stripped from it.
fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "tailcue: {}", anstream::adapter::strip_str(message));
}
