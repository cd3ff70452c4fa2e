//! Which kind of Codex process started this server.

use crate::hosts::lineage::{flag_uses, flag_values};
use std::ffi::OsString;
use std::path::Path;

/// Subcommands that run for long and show no thread.
const SERVICES: [&str; 4] = ["sandbox", "queue", "mcp-server", "exec-server"];

/// Flags whose value could be mistaken for a subcommand.
const TAKE_A_NAME: [&str; 9] = ["-p", "--profile", "-m", "--model", "-C", "--cd", "--add-dir", "-i", "--image"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frontend {
    /// The app-server that terminals share. Its threads outlive their UI.
    Daemon,
    /// A UI that runs its own threads, or an editor's private app-server.
    Private,
    /// `codex exec` or `codex review`.
    Headless,
}

impl Frontend {
    pub fn of(arguments: &[String]) -> Self {
        let words = arguments.iter().zip(arguments.iter().skip(1));
        let mut words = words.filter(|(before, _)| !TAKE_A_NAME.contains(&before.as_str())).map(|(_, word)| &**word);
        match words.find(|word| matches!(*word, "exec" | "e" | "review" | "app-server" | "resume" | "fork")) {
            Some("exec" | "e" | "review") => Frontend::Headless,
            Some("app-server") if flag_values(arguments, &["--listen"]).contains(&"unix://") => Frontend::Daemon,
            _ => Frontend::Private,
        }
    }
}

/// Whether a process with this command line may be a UI of the daemon, or the proxy that stands for one.
pub fn is_daemon_ui(command: &[OsString]) -> bool {
    let words: Vec<String> = command.iter().map(|word| word.to_string_lossy().into()).collect();
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    command.first().is_some_and(|program| Path::new(program).file_stem().is_some_and(|name| name == "codex"))
        && Frontend::of(&words) == Frontend::Private
        && !words.get(1).is_some_and(|word| SERVICES.contains(&word.as_str()))
        && flag_uses(&words, &["--no-daemon"]).is_empty()
        && (!has("app-server") || has("proxy"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_may_show_a_thread_of_the_daemon_is_its_ui() {
        let is_ui = |line: &str| is_daemon_ui(&line.split(' ').map(Into::into).collect::<Vec<_>>());
        assert!(["/bin/codex", "codex resume --last", "codex app-server proxy"].into_iter().all(is_ui));
        let others =
            ["codex app-server daemon x", "codex sandbox -- x", "codex exec x", "codex --no-daemon", "codex-x"];
        assert!(!others.into_iter().any(is_ui));
    }

    #[test]
    fn the_subcommand_decides() {
        for (line, frontend) in [
            ("codex app-server --listen unix:// --managed-daemon", Frontend::Daemon),
            ("codex app-server", Frontend::Private),
            ("codex --no-daemon -p review", Frontend::Private),
            ("codex resume review", Frontend::Private),
            ("codex -m x exec resume --last", Frontend::Headless),
            ("codex e app-server", Frontend::Headless),
        ] {
            assert_eq!(Frontend::of(&shlex::split(line).unwrap()), frontend, "{line}");
        }
    }
}
