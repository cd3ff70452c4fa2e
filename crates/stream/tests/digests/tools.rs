//! Real output of failing tools, buried in their ordinary output.

use crate::{digest_of, lines, name};
use tailcue_stream::MAX_DIGEST_CHARS;

/// Checks that every line of `failure` that holds one of `marks` is shown whole, indentation included.
fn bury(failure: &str, ordinary: impl Fn(usize) -> String, marks: &[&str]) -> String {
    let (before, after) = (lines(200, &ordinary), lines(200, |n| ordinary(n + 200)));
    assert!(after.len() > MAX_DIGEST_CHARS);
    let digest = digest_of(&[&before, failure, &after].concat());
    for mark in marks {
        assert!(failure.contains(mark), "{mark} is not in the fixture");
        for (line, number) in failure.lines().zip(before.lines().count() + 1..).filter(|(line, _)| line.contains(mark))
        {
            assert!(digest.contains(&format!("\n{number}: {line}")), "{line:?} is not in\n{digest}");
        }
    }
    digest
}

#[test]
fn cargo_build() {
    let warning = |n| {
        let name = name(n);
        let carets = "^".repeat(name.len());
        format!(
            "warning: unused variable: `{name}`\n   --> src/util.rs:{n}:9\n    |\n{n:3} |     let {name} = 1;\n    |         {carets}\n"
        )
    };
    let marks = ["error[", "--> src/lib.rs", "^^^", "rate * 2", "let sum", "could not compile"];
    insta::assert_snapshot!(bury(include_str!("fixtures/cargo-build.txt"), warning, &marks));
}

#[test]
fn cargo_test() {
    let marks = ["FAILED", "panicked at", "assertion", "left: 95", "right: 90", "ParseIntError"];
    let passing = |n| format!("test errors::{} ... ok", name(n));
    insta::assert_snapshot!(bury(include_str!("fixtures/cargo-test.txt"), passing, &marks));
}

#[test]
fn pytest() {
    let marks = ["E   ", ">   ", "test_cart.py:", "FAILED"];
    let passing = |n| format!("test_shop.py::test_{} PASSED [{:3}%]", name(n), n / 4);
    insta::assert_snapshot!(bury(include_str!("fixtures/pytest.txt"), passing, &marks));
}

#[test]
fn tsc() {
    let listed = |n| format!("/app/src/{}.ts", name(n));
    insta::assert_snapshot!(bury(include_str!("fixtures/tsc.txt"), listed, &["error TS", "  Type"]));
}

#[test]
fn node_test() {
    let passing = |n| format!("# Subtest: {0}\nok {n} - {0}\n  ---\n  duration_ms: 0.{n}\n  ...", name(n));
    let marks = ["not ok", "cart.test.js:", "95 !== 90", "Cannot read", "TypeError", "# fail"];
    insta::assert_snapshot!(bury(include_str!("fixtures/node-test.txt"), passing, &marks));
}

#[test]
fn gcc() {
    let command = |n| format!("gcc -Wall -Werror -c {0}.c -o {0}.o", name(n));
    let marks = ["error:", "In function", "return", "^~"];
    insta::assert_snapshot!(bury(include_str!("fixtures/gcc.txt"), command, &marks));
}
