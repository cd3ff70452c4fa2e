//! The log, list and watch verbs of kubectl, on the clusters that are already configured.

use super::options::ParsedArgs;
use super::reason::{Check, require, unlisted};
use super::table::Flags::{self, Checked, Optional, Shared, Switch, Value};
use super::table::Operands::{Custom, Text, Verbs};
use super::table::{Program, program};
use super::usage::Usage;
use tailcue_shell::listed;

const CLUSTER: &[Flags] = &[Value("-n --namespace --context --request-timeout")];

#[rustfmt::skip]
const SELECT: &[Flags] = &[
    Shared(CLUSTER),
    Switch("-A -w"),
    Optional("--all-namespaces --no-headers --watch"),
    Value("-l --selector --field-selector"),
    Checked("-o --output", output),
];

#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program("kubectl", CLUSTER, Verbs(&[
        program("logs", &[
            Shared(CLUSTER),
            Switch("-f -p"),
            Optional("--all-containers --all-pods --follow --ignore-errors --prefix --previous --timestamps"),
            Value("-c -l --container --selector --since --since-time --tail --limit-bytes --max-log-requests
                   --pod-running-timeout"),
        ], Text),
        program("get", &[
            Shared(SELECT),
            Optional("--ignore-not-found --output-watch-events --show-kind --show-labels --watch-only"),
            Value("-L --label-columns --sort-by"),
        ], Custom(no_secrets)),
        program("describe", &[Shared(SELECT), Optional("--show-events")], Custom(no_secrets)),
        program("wait", &[Shared(SELECT), Optional("--all"), Value("--for --timeout")], Custom(no_secrets)),
        program("events", &[Shared(SELECT), Value("--for --types")], Text),
        program("top", &[Shared(SELECT), Optional("--containers --sum"), Value("--sort-by")], Text),
        program("rollout", CLUSTER, Verbs(&[
            program("status history", &[Shared(SELECT), Value("--revision --timeout")], Custom(no_secrets)),
        ])),
    ])),
];

/// The formats that name no template file.
fn output(format: &str) -> Check {
    let kind = format.split_once('=').map_or(format, |(kind, _)| kind);
    require(listed("wide name json yaml jsonpath jsonpath-as-json custom-columns", kind), unlisted(format))
}

/// A kind may be written as in `pods,Secrets`, `secret/name` or `secrets.v1`.
fn no_secrets(call: &ParsedArgs, _: &mut Usage) -> Check {
    for operand in &call.operands {
        for resource in operand.spelled_out("a resource")?.to_lowercase().split(',') {
            let kind = resource.split(['/', '.']).next().unwrap_or(resource).trim();
            require(!listed("secret secrets cm configmap configmaps", kind), "may show the cluster's secrets")?;
        }
    }
    Ok(())
}
