//! A process in a host's place, for what tailcue reads from its host's command line.

use super::{Client, World, eventually};
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

/// Runs each line of `hooks` as a hook's input. The server and the hooks then have the same host.
const SERVE: &str = r#"mkfifo ~/hooks; exec 3<>~/hooks
while read -r input; do "$TAILCUE" hook "$HOST" <<<"$input" >~/partial; mv ~/partial ~/printed; done <&3 >/dev/null &
"$TAILCUE" mcp --host "$HOST"; kill $!"#;

pub struct StandIn<'a> {
    world: &'a World,
    pub client: Client,
}

impl World {
    /// Runs `script` under a parent that has these `flags`. That is perl, since a shell is never taken for the host.
    pub fn under_host(&self, flags: &[&str], script: &str) -> Command {
        let mut host = self.command("perl");
        host.args(["-e", r#"exit system("bash", "-c", $ENV{SCRIPT}) >> 8"#, "--"]).args(flags);
        host.env("SCRIPT", script).env("TAILCUE", env!("CARGO_BIN_EXE_tailcue"));
        host
    }
}

impl<'a> StandIn<'a> {
    /// A host that was started with `flags` and offers to show forms.
    pub fn start(world: &'a World, host: &str, flags: &[&str], revision: &str) -> Self {
        let mut command = world.under_host(flags, SERVE);
        command.env("HOST", host);
        StandIn { world, client: Client::start(command, revision, json!({"elicitation": {}})) }
    }

    /// What the hook prints.
    pub fn hook(&self, input: &Value) -> String {
        let printed = self.world.home.join("printed");
        self.world.append(self.world.home.join("hooks"), &format!("{input}\n"));
        eventually("the hook has ended", || printed.exists());
        let text = fs::read_to_string(&printed).unwrap();
        fs::remove_file(printed).unwrap();
        text
    }
}
