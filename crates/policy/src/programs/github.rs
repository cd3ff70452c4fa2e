//! The list, view and watch verbs of gh, on the host that is already configured.

use super::reason::{Check, require};
use super::scripts::jq;
use super::table::Flags::{self, Checked, Shared, Switch, Value};
use super::table::Operands::{self, Custom, Verbs};
use super::table::{Program, every_operand, program};

const REPOSITORY: &[Flags] = &[Checked("-R --repo", same_host)];
const QUERY: &[Flags] = &[Shared(REPOSITORY), Value("--json"), Checked("-q --jq", jq::check)];

/// A number or a name. A URL could name any host.
const NO_URL: Operands = Custom(|call, _| every_operand(call, |name| !name.contains(':') && !name.contains("//")));

#[rustfmt::skip]
const LIST: Program = program("list ls", &[
    Shared(QUERY),
    Switch("-d --draft"),
    Value("-a -A -B -H -l -L -m -s -S --assignee --author --base --head --label --limit --milestone --search --state"),
], NO_URL);

const VIEW: Program = program("view status", &[Shared(QUERY), Switch("-c --comments")], NO_URL);

// `-w` is `--web` everywhere but in `run list`.
#[rustfmt::skip]
pub(super) const PROGRAMS: &[Program] = &[
    program("gh", REPOSITORY, Verbs(&[
        program("run", REPOSITORY, Verbs(&[
            program("watch", &[Shared(REPOSITORY), Switch("--compact --exit-status"), Value("-i --interval")], NO_URL),
            program("list ls", &[
                Shared(QUERY),
                Switch("-a --all"),
                Value("-b -c -e -L -s -u -w --branch --commit --created --event --limit --status --user --workflow"),
            ], NO_URL),
            program("view", &[
                Shared(QUERY),
                Switch("-v --exit-status --log --log-failed --verbose"),
                Value("-a -j --attempt --job"),
            ], NO_URL),
        ])),
        program("pr", REPOSITORY, Verbs(&[
            program("checks", &[Shared(QUERY), Switch("--fail-fast --required --watch"), Value("-i --interval")], NO_URL),
            LIST,
            VIEW,
        ])),
        program("issue", REPOSITORY, Verbs(&[LIST, VIEW])),
        program("workflow release", REPOSITORY, Verbs(&[
            program("list ls", &[Shared(QUERY), Switch("-a --all"), Value("-L --limit")], NO_URL),
        ])),
    ])),
];

/// `OWNER/REPO`, and not `HOST/OWNER/REPO` or a URL.
fn same_host(repository: &str) -> Check {
    require(repository.matches('/').count() == 1 && !repository.contains([':', '@']), "may contact another host")
}
