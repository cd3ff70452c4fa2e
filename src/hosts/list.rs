//! The list of hosts. Each has one line here, and a module of its own.

use super::Integration;

/// Makes [`Host`] from lines that give a host's title and the type that implements [`Integration`] for it.
macro_rules! hosts {
    ($($title:literal => $module:ident::$name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
        pub enum Host {
            $(#[value(help = $title)] $name,)*
        }

        impl Host {
            pub fn integration(self) -> &'static dyn Integration {
                match self {
                    $(Host::$name => &super::$module::$name,)*
                }
            }
        }
    };
}

hosts! {
    "Qwen Code" => qwen::Qwen,
    "Codex" => codex::Codex,
    "Claude Code" => claude::Claude,
    "OpenCode" => opencode::Opencode,
    "Gemini CLI" => gemini::Gemini,
    "pi" => pi::Pi,
    "Copilot CLI" => copilot::Copilot,
}

impl Host {
    /// Its name on the command line, which is also that of its program.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// The host that introduces itself to an MCP server by this name.
    pub fn of_client(name: &str) -> Option<Host> {
        <Host as clap::ValueEnum>::value_variants().iter().copied().find(|host| host.integration().is_client(name))
    }
}
