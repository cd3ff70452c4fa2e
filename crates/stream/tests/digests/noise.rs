//! What gives way in a digest: prefixes, library frames, rules, echoed scripts and the lesser fields of JSON.

use crate::{digest_of, lines, name};

/// The digest of `output`, after five lines that use up the burst.
fn after_start(output: &str) -> String {
    digest_of(&(lines(5, |n| format!("starting {}", name(n))) + output))
}

fn traceback(function: &str, exception: &str) -> String {
    let library = lines(20, |n| {
        let file = format!("/venv/lib/python3.12/site-packages/web/{}.py", name(n));
        format!("  File \"{file}\", line {n}, in call\n    await self.app(scope)\n          ^^^^^^^^^^^^^^^")
    });
    let own = format!("  File \"/srv/app.py\", line 9, in {function}\n    return {function}(id)\n");
    format!("ERROR:    Exception in application\nTraceback (most recent call last):\n{library}{own}{exception}\n")
}

#[test]
fn a_traceback_is_the_projects_frames_and_the_exception() {
    insta::assert_snapshot!(after_start(&traceback("load", "KeyError: 20")));
}

#[test]
fn a_second_traceback_keeps_its_own_frame() {
    let digest = after_start(&(traceback("load", "KeyError: 20") + &traceback("ratio", "ZeroDivisionError: by zero")));
    for part in ["line 9, in load", "KeyError: 20", "line 9, in ratio", "ZeroDivisionError: by zero"] {
        assert!(digest.contains(part), "{part} is not in\n{digest}");
    }
    assert!(!digest.contains("site-packages") && digest.len() < 700, "{digest}");
}

#[test]
fn the_library_frame_that_raised_stays() {
    let library = lines(8, |n| format!("    at {0} (/app/node_modules/db/{0}.js:{n}:1)", name(n)));
    let digest = after_start(&format!("Error: no table\n{library}    at list (/app/cart.js:3:9)\n"));
    assert!(digest.contains(".js:1:1)\n... 7 library frames\n15:     at list"), "{digest}");
}

#[test]
fn a_shared_prefix_stands_once() {
    let plain = traceback("load", "KeyError: 20");
    for source in ["web-1  | ", "shop:serve: "] {
        let prefixed = lines(5, |n| n.to_string()) + &plain;
        let prefixed: String = prefixed.lines().map(|line| format!("2026-03-01T10:00:01Z {source}{line}\n")).collect();
        let note = format!("; at 2026-03-01T10:00:01Z; each after \"{}\"]\n", source.trim_end());
        assert_eq!(digest_of(&prefixed), after_start(&plain).replacen("]\n", &note, 1));
    }
}

#[test]
fn sources_that_differ_stay_on_their_lines() {
    let output = lines(12, |n| format!("{}-1  | 10:00:{n:02} {} is up", ["web", "job"][n % 2], name(n)));
    let digest = digest_of(&output);
    assert!(digest.contains("at 10:00:06]\n6: web-1  | index_user_user is up\n7: job-1  |"), "{digest}");
    let again = crate::report_of(&output.repeat(2), 2000);
    assert!(again.contains("\n6: web-1  | index_user_user is up\n7: job-1  |"), "{again}");
}

#[test]
fn a_line_with_only_a_time_is_blank() {
    let digest = after_start("10:00:01 one\n10:00:02 \n10:00:03 two\n10:00:04 three\n");
    assert!(digest.starts_with("[4 lines; at 10:00:01]") && digest.ends_with("\n6: one\n8: two\n9: three"), "{digest}");
}

#[test]
fn rules_shrink_and_underlines_do_not() {
    let (rule, underline) = ("⎯".repeat(240), format!("{}^^^", "~".repeat(20)));
    let digest = after_start(&format!("{rule} Failed Tests 1 {rule}\n{underline}\n"));
    assert!(digest.ends_with(&format!("\n6: ⎯⎯⎯⎯⎯⎯⎯⎯ Failed Tests 1 ⎯⎯⎯⎯⎯⎯⎯⎯\n7: {underline}")), "{digest}");
}

#[test]
fn an_echoed_script_gives_way() {
    let script = "set -eu\nif [ -z \"$KEY\" ]; then\n  echo \"ERROR: no key\"\nfi\n";
    let digest = after_start(&format!("building\n{script}upload: access denied\n"));
    assert!(digest.ends_with("\n... echoed script\n11: upload: access denied"), "{digest}");
}

#[test]
fn colour_codes_that_are_spelled_out_go() {
    assert!(after_start("^[[1;31mFAILED^[[0m adds\ndone\n").contains("\n6: FAILED adds\n"));
}

#[test]
fn a_json_failure_leads_with_its_level_message_and_first_frames() {
    let library = lines(9, |n| format!("    at next (/app/node_modules/router/index.js:{n}:1)")).replace('\n', "\\n");
    let error = format!(r#"{{"stack":"Error: declined\n{library}    at pay (/app/pay.js:3:9)","message":"declined"}}"#);
    let request = format!(r#"{{"headers":{{"cookie":"{}"}}}}"#, "c".repeat(900));
    let line = format!(r#"{{"level":50,"pid":7,"req":{request},"err":{error},"msg":"payment failed"}}"#);
    let digest = after_start(&(line + "\n" + &lines(300, |n| format!(r#"{{"level":30,"msg":"paid {n}"}}"#))));
    let start = r#"6: {"level":50,"msg":"payment failed","err":{"message":"declined","stack":"Error: declined\nat pay"#;
    assert!(digest.contains(start), "{digest}");
}

#[test]
fn a_failure_before_a_long_clean_up_is_explained() {
    let steps = |from| lines(200, move |n| format!("{} {} {}", name(n + from), name(n * 3), "done ".repeat(n % 7)));
    let digest =
        digest_of(&format!("{}run the formatter on cart.js\nlint exited with code 1\n{}", steps(0), steps(200)));
    assert!(digest.contains("run the formatter on cart.js"), "{digest}");
}
