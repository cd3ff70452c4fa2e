//! Which kind of Codex process started this server.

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
            Some("app-server") if words.any(|word| word.ends_with("unix://")) => Frontend::Daemon,
            _ => Frontend::Private,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
