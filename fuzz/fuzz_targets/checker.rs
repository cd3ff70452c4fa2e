//! Feeds any text to the permission check. Nothing is run.
//!
//! `RUSTC_BOOTSTRAP=1 cargo fuzz run -s none checker`
#![no_main]

use std::sync::LazyLock;
use tailcue_policy::{Permissions, Policy, Verdict, Workspace};
use tailcue_shell::{Analysis, RedirectKind};

/// A policy with no rules, and one with deny rules alone.
static POLICIES: LazyLock<[Policy; 2]> = LazyLock::new(|| {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/fuzz_targets");
    let workspace = Workspace::new(vec![folder.into()]).expect("the crate's own folder");
    let strict =
        Permissions::from_rules(&workspace, &[], &[], &["Monitor(cat a*)", "Read(**/b)"]).expect("valid rules");
    [Permissions::default(), strict].map(|permissions| Policy::new(workspace.clone(), permissions))
});

libfuzzer_sys::fuzz_target!(|command: &str| {
    let [plain, strict] = POLICIES.each_ref().map(|policy| policy.check(command, None));
    let Verdict::Allow(approved) = plain else {
        return assert!(!matches!(strict, Verdict::Allow(_)), "a deny rule allowed more");
    };
    let script = Analysis::new(approved.script()).expect("the launch script parses");
    for text in script.all().into_iter().map(Analysis::script) {
        assert!(text.substitutions.is_empty() && text.background.is_empty() && text.functions.is_empty());
        for redirect in text.commands.iter().flat_map(|command| &command.redirects).chain(&text.compound_redirects) {
            assert!(redirect.kind != RedirectKind::Write || redirect.target.literal().as_deref() == Some("/dev/null"));
        }
    }
});
