//! The log, list and watch verbs of docker, on the daemon that is already configured.
//!
//! podman is left out: with no daemon, even its queries write locks and its database.

use super::compose::is_local;
use super::options::ParsedArgs;
use super::reason::{Check, require};
use super::table::Flags::{self, Checked, Path, Switch, Value};
use super::table::Operands::{self, CheckedVerbs, Custom, Nothing, Text, Verbs};
use super::table::{Program, program};
use super::usage::Usage;

#[rustfmt::skip]
const LOGS: Program = program("logs", &[
    Switch("-f -t --follow --timestamps --no-color --no-log-prefix"),
    Value("-n --tail --since --until --index"),
], Text);

#[rustfmt::skip]
const LIST: &[Flags] = &[
    Switch("-a -l -q -s --all --digests --latest --no-trunc --quiet --services --size"),
    Value("-f -n --filter --format --last --status"),
];

const PS: Program = program("ps", LIST, Text);
const LS: Program = program("ls list", LIST, Text);
const IMAGES: Program = program("images", LIST, Text);
const EVENTS: Program = program("events", &[Switch("--json"), Value("-f --filter --format --since --until")], Text);
const STATS: Program = program("stats", &[Switch("-a --all --no-stream --no-trunc"), Value("--format")], Text);
const TOP: Program = program("top", &[], Custom(top));
const PORT_OR_WAIT: Program = program("port wait", &[], Text);
const INSPECT: Program = program("inspect", &[Checked("-f --format", state_only), Value("--type")], Custom(inspect));

const COMPOSE_FLAGS: &[Flags] = &[Path("-f --file"), Value("-p --project-name --profile --ansi")];
const COMPOSE_VERBS: Operands = CheckedVerbs(note_project, &[LOGS, PS, LS, IMAGES, EVENTS, STATS, TOP]);

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program("docker", &[], Verbs(&[
        LOGS, PS, IMAGES, EVENTS, STATS, TOP, PORT_OR_WAIT, INSPECT,
        program("container", &[], Verbs(&[LOGS, PS, LS, STATS, TOP, PORT_OR_WAIT, INSPECT])),
        program("image network volume", &[], Verbs(&[LS])),
        program("service", &[], Verbs(&[LOGS, PS, LS])),
        program("system", &[], Verbs(&[EVENTS, program("df", &[Switch("-v --verbose"), Value("--format")], Nothing)])),
        program("compose", COMPOSE_FLAGS, COMPOSE_VERBS),
    ])),
    program("docker-compose", COMPOSE_FLAGS, COMPOSE_VERBS),
];

const SHOWS_ENVIRONMENT: &str = "shows the container's environment unless its `--format` is of `.State` alone";

fn note_project(call: &ParsedArgs, usage: &mut Usage) -> Check {
    let files = usage.compose_files.insert(Vec::new());
    for file in call.values("-f --file") {
        let file = file.spelled_out("a file")?;
        require(is_local(file), "may fetch its compose file")?;
        files.push(file.into());
    }
    Ok(())
}

fn top(call: &ParsedArgs, _: &mut Usage) -> Check {
    let one_name = call.operands.len() <= 1 && call.operands.iter().all(|name| name.is_one_word());
    require(one_name, "passes further operands to `ps`, which can show the environment")
}

fn inspect(call: &ParsedArgs, _: &mut Usage) -> Check {
    require(call.has("-f --format"), SHOWS_ENVIRONMENT)
}

/// Each action of the template is one field of the state, such as `{{json .State.Health}}`.
fn state_only(template: &str) -> Check {
    let is_state = |text: &str| {
        let Some((action, _)) = text.split_once("}}") else { return false };
        let field = action.trim().trim_start_matches("json ");
        let plain = field.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
        plain && (field.starts_with(".State.") || matches!(field, ".State" | ".Name" | ".RestartCount"))
    };
    require(template.contains("{{") && template.split("{{").skip(1).all(is_state), SHOWS_ENVIRONMENT)
}
