//! What one line shows by itself: whether it reads as a failure, its template, its tag, and what a known tool means by it.

mod cues;
mod keywords;
mod level;
mod menu;
mod prefix;
mod prompt;
mod shape;
mod signs;
mod source;
mod tag;
mod template;
mod wording;

pub(crate) use cues::Cue;
pub(crate) use keywords::Keywords;
pub(crate) use level::{LEVEL_KEYS, Level};
pub(crate) use menu::menu_length;
pub(crate) use prefix::{after_prefix, after_timestamp, split_prefix, without_spelled_colours};
pub(crate) use prompt::is_prompt;
pub(crate) use shape::{has_measure, is_stroke};
pub use signs::unmatched_rows;
pub(crate) use signs::{Sign, Signs};
pub(crate) use tag::{Tag, is_bare_tag, message, untimed};
pub(crate) use template::{Template, counts, gist, hash_text, tokens};

use serde::{Deserialize, Serialize};
use wording::Wording;

/// How bad a line's wording is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Severity {
    #[default]
    None,
    Warning,
    /// Words that often explain a failure but do not announce one.
    Problem,
    Failure,
    Fatal,
}

/// How sure it is that a line reports a failure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Evidence {
    /// It has no failure word, or only mentions one in prose.
    #[default]
    Weak,
    /// Its wording is strong, but its logger gave it a level below error.
    Overruled,
    /// It has an error's level, a failing mark or status, or a failure word that is a verdict or a label.
    Strong,
}

/// What one line shows by itself.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Features {
    pub(crate) severity: Severity,
    pub(crate) evidence: Evidence,
    /// It starts with its failure word, or has an error's level.
    pub(crate) labelled: bool,
    /// Its failure word is in capitals.
    pub(crate) in_capitals: bool,
    /// It looks like quoted source code.
    pub(crate) code: bool,
    /// It says that a process ended with a failing status.
    pub(crate) exit: bool,
    /// There is nothing behind its prefix, or it is filler.
    pub(crate) blank: bool,
    /// The level that its logger gave it.
    pub(crate) level: Option<Level>,
    /// It is a stack frame in a library or a runtime.
    pub(crate) library: bool,
    /// It is only a line drawn across the page.
    pub(crate) rule: bool,
    /// It is a progress bar, and nothing more.
    pub(crate) bar: bool,
    /// It is the source of a shell script, echoed.
    pub(crate) script: bool,
    /// The `+` or `-` that it starts with, as a side of a diff does.
    pub(crate) diff: Option<u8>,
    /// It names a file and a line.
    pub(crate) location: bool,
    /// It is indented, as the body of a message or a stack trace is.
    pub(crate) indented: bool,
    /// It points into source text, or heads a report.
    pub(crate) pointer: bool,
    /// It reports a test that passed or began, so its words are only a name.
    pub(crate) passing: bool,
    /// Equal for lines with the same first word and as many words, such as the entries of a list.
    pub(crate) outline: u32,
}

impl Features {
    pub(crate) fn of(line: &str) -> Self {
        let line = without_spelled_colours(line);
        let body = after_prefix(&line);
        let text = body.trim();
        let passing = shape::is_passing(text);
        let location = shape::has_location(text);
        let library = source::is_library_frame(text, location);
        let script = source::is_script(text);
        // The words of a test's name or of quoted code report nothing.
        let is_quote = passing || library || script || (location && text.starts_with("at "));
        let level = if is_quote { None } else { level::declared(text) };
        let wording = if is_quote { Wording::default() } else { Wording::of(text) };
        let (severity, evidence) =
            if is_quote { (Severity::None, Evidence::Weak) } else { judge(body, level, wording) };
        let has_label = wording.leads || level >= Some(Level::Error) || body.starts_with("E   ");
        Features {
            severity,
            evidence,
            labelled: evidence == Evidence::Strong && has_label,
            in_capitals: wording.in_capitals,
            code: shape::is_code(text),
            exit: wording.exit,
            blank: text.is_empty() || is_filler(&line),
            level,
            library,
            rule: shape::is_rule(text),
            bar: severity == Severity::None && shape::is_bar(text),
            script,
            diff: shape::diff_side(text),
            location,
            indented: shape::is_indented(body),
            pointer: shape::is_pointer(text),
            passing,
            outline: shape::outline(text),
        }
    }

    /// Whether it has the form of a line within a report or a trace, as against a log's own entry.
    pub(crate) fn is_in_body(&self) -> bool {
        self.indented || self.location || self.pointer || self.diff.is_some()
    }

    /// Whether it reads as a failure, on any evidence.
    pub(crate) fn is_failure(&self) -> bool {
        self.severity >= Severity::Failure
    }

    /// Whether it is a failure with strong evidence.
    pub(crate) fn reports_failure(&self) -> bool {
        self.evidence == Evidence::Strong
    }
}

/// Whether a line says nothing: a runner's tag alone, or Node's two lines about the `NO_COLOR` that tailcue itself sets.
pub(crate) fn is_filler(line: &str) -> bool {
    let before_remark = line
        .strip_suffix("'NO_COLOR' env is ignored due to the 'FORCE_COLOR' env being set.")
        .and_then(|start| start.split("(node:").next());
    before_remark.is_some_and(|start| start.trim().is_empty() || is_bare_tag(start))
        || line.ends_with(" --trace-warnings ...` to show where the warning was created)")
        || is_bare_tag(line)
}

/// How bad a line is, and how sure that is. A declared level counts for more than the words after it.
fn judge(body: &str, level: Option<Level>, wording: Wording) -> (Severity, Evidence) {
    let worded = wording.severity;
    let at_low_level = if wording.is_strong { Evidence::Overruled } else { Evidence::Weak };
    match level {
        Some(Level::Fatal) => (Severity::Fatal, Evidence::Strong),
        Some(Level::Error) => (Severity::Failure, Evidence::Strong),
        _ if shape::is_failing(body) => (worded.max(Severity::Failure), Evidence::Strong),
        Some(Level::Warning) => (worded.clamp(Severity::Warning, Severity::Failure), at_low_level),
        Some(Level::Info | Level::Debug) => (worded.min(Severity::Failure), at_low_level),
        None if wording.is_strong => (worded, Evidence::Strong),
        None => (worded, Evidence::Weak),
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::Features;
    pub(crate) use super::level::tests::LINES as LEVELS;

    pub(crate) const FAILURES: &str = r#"TypeError: x
FAILED
3 failed
level=error msg=x
{"level":"error","msg":"x"}
{"error":"no route"}
build-error: x
error[E0308]: mismatched types
0 passed, 1 failed
Errors: 0 Failures: 2
ok=2 unreachable=0 failed=1
worker 0 failed
web exited with code 137
exit status 2
No tests found, exiting with code 1
Error: null pointer
error: 0 is not a port
GET /x 503
[500] GET /
[I 270104 13:49:09 web:2595] 500 GET / (127.0.0.1) 1.61ms
[GIN] 2026/03/01 - 10:00:01 | 502 |  120.5µs |  127.0.0.1 | POST     "/cart"
10.0.0.1 - - [01/Mar/2026:10:00:01 +0000] "GET /x HTTP/1.1" 502 17
{"path":"/x","status":500}
path=/x status=504
E   assert 1 == 2
npm ERR! code 1
export FAILED: no rows
not ok 3 - adds
  ✗ adds
 × adds 3ms
  ● cart › adds
test adds ... FAILED
test_adds...FAILED
state=BUILD_FAILED
java.lang.NullPointerException
thread 'main' panicked at src/main.rs:1:1:
CRITICAL disk
Segmentation fault (core dumped)
connection timed out
sh: jq: not found
Aborted: core dumped
out of memory
undefined reference to x
Traceback (most recent call last):
Syntaxfehler in Zeile 3
Verbindung fehlgeschlagen
连接失败
ビルドエラー
빌드 실패"#;

    pub(crate) const HARMLESS: &str = r#"0 errors
failed=0
{"error":null,"id":3}
{"error": "", "errors": []}
Found 0 errors. Watching for file changes.
0 Error(s)
# fail 0
Tests run: 4, Failures: 0, Errors: 0, Skipped: 0
Failed: 0 Passed: 3
test result: ok. 3 passed; 0 failed; 0 ignored
100% tests passed, 0 tests failed out of 3
finished without errors
No errors found
test error_handling ... ok
test parse::error ... ok
ok 3 - reports an error
  ✓ fails on bad input
--- PASS: TestError (0.00s)
[gw1] [ 47%] PASSED test_net.py::test_raises[401-Client Error]
test_net.py::test_raises[501-Server Error] PASSED [ 50%]
gcc -Werror -Wno-error=unused -c error.c
Compiling thiserror v2.0.1
Compiling quick-error v2.0.1
Compiling error-chain v0.12.4
use std::error::Error;
GET /errors/list 200
GET /x 200 503
copied /x/y 512 bytes
failover complete
web exited with code 0
exiting 3 workers
$ make || exit 1
2 xfailed
[gw3] [  7%] XFAIL tests/test_a.py::test_b
resized to 3 × 4
● web.service - Web
+ echo "ERROR: no key"
critical path: 3s
warning: unused variable: `error`
keine Fehler
fehlerfrei
0 个错误
没有错误
失败: 0
エラーなし
오류 없음"#;

    #[test]
    fn failures_are_told_from_lines_that_only_share_their_words() {
        let is_failure = |line: &&str| Features::of(line).is_failure();
        let missed = FAILURES.lines().filter(|line| !is_failure(line));
        let wrong: Vec<_> = missed.chain(HARMLESS.lines().filter(is_failure)).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }

    #[test]
    fn locations_are_found_in_their_usual_forms() {
        for line in ["a.c:3:1: x", "a.ts(2,7): x", "File \"a.py\", line 3", "in a.php on line 3", "A.java:[3,1]"] {
            assert!(Features::of(line).location, "{line}");
        }
        for line in ["12:30:05 up", "https://example.com:8080/", "db.example.com:5432 up", "pipeline 3"] {
            assert!(!Features::of(line).location, "{line}");
        }
    }

    #[test]
    fn library_frames_are_told_from_the_projects_own() {
        for line in [
            r#"  File "/v/lib/python3.12/site-packages/web/app.py", line 3, in run"#,
            "    at Layer.handle (/app/node_modules/router/layer.js:95:5)",
            "    at process.tick (node:internal/process/task_queues:95:5)",
            "\tat java.base/java.lang.Thread.run(Thread.java:833)",
            "   3: core::panicking::panic_fmt",
            "\t/usr/local/go/src/runtime/panic.go:770 +0x132",
            "\tfrom /usr/lib/ruby/3.1.0/timeout.rb:3:in `run'",
        ] {
            assert!(Features::of(line).library, "{line}");
        }
        for line in ["    at total (/app/cart.js:3:9)", "node_modules/a/b.d.ts:3:1: error: x", "java.io.IOException"] {
            assert!(!Features::of(line).library, "{line}");
        }
    }

    #[test]
    fn indentation_shows_through_a_timestamp() {
        for stamp in ["2026-03-01T10:00:01.5Z", "[10:00:01]", "2026-03-01 10:00:01,250"] {
            assert!(Features::of(&format!("{stamp}   at main")).indented, "{stamp}");
            assert!(!Features::of(&format!("{stamp} Started")).indented, "{stamp}");
        }
    }
}
