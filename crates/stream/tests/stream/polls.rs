use crate::rig::{Rig, pattern};
use std::time::Duration;
use tailcue_stream::{Close, Options};

#[test]
fn a_table_whose_times_tick_is_news_only_when_a_state_changes() {
    let mut rig = Rig::new(Options { changes_only: true, ..Options::default() });
    let table = |state: &str, age: &str| format!("{:1$}  STATE\n{age}  {state}\n", "AGE", age.len());
    for age in ["56s", "59s", "1m2s"] {
        rig.write(table("pending", age)).wait(3000);
    }
    let shown = |rig: &Rig| rig.texts().join("\n");
    assert_eq!(shown(&rig).matches("pending").count(), 1);
    rig.write(table("fail", "1m5s")).wait(3000).write(table("fail", "1m8s")).wait(3000);
    assert!(shown(&rig).ends_with("1m5s  fail"), "{}", shown(&rig));
}

fn poll(options: Options) -> Rig {
    Rig::new(Options { every: Some(Duration::from_secs(2)), ..options })
}

/// The events of the second of two runs.
fn change(first: &str, second: &str) -> Vec<String> {
    let mut rig = poll(Options::default());
    rig.write(format!("{first}\n")).end_poll(0).wait(2000).flush_for_delivery(true).wait(9000).events.clear();
    rig.write(format!("{second}\n")).end_poll(0).wait(2000);
    rig.events.iter().flat_map(|event| event.rows()).map(|row| row.text().to_owned()).collect()
}

#[test]
fn a_value_that_looks_like_a_time_can_change() {
    assert_eq!(change("web  250m  80Mi", "web  950m  80Mi"), ["~ web  950m  80Mi"]);
    assert_eq!(change("web  Up 3 hours", "web  Up 2 seconds"), ["~ web  Up 2 seconds"]);
    assert_eq!(change(" M a", "M  a"), ["+ M  a", "-  M a"]);
    assert_eq!(change("web  Up 3 seconds", "web  Up 14 seconds"), [""; 0]);
    assert_eq!(change("..  [100%]\n2 passed in 0.31s", "..  [100%]\n2 passed in 0.08s"), [""; 0]);
}

#[test]
fn a_duration_that_creeps_up_is_compared_with_the_one_that_was_told() {
    let by_pause = Rig::new(Options { changes_only: true, ..Options::default() });
    for (mut rig, is_run_again) in [(poll(Options::default()), true), (by_pause, false)] {
        for milliseconds in [20, 30, 45, 70, 100, 150] {
            rig.write(format!("p99 {milliseconds}ms\n"));
            if is_run_again {
                rig.end_poll(0);
            }
            rig.wait(2000);
        }
        let told = rig.texts().join("\n");
        assert!(told.contains("70ms") && !told.contains("30ms") && !told.contains("150ms"), "{told}");
    }
}

#[test]
fn curls_progress_meter_is_no_change() {
    let meter =
        |speed| format!("100    15  100    15    0     0  {speed:5}      0 --:--:-- --:--:-- --:--:-- {speed:5}\nok");
    assert_eq!(change(&meter(9310), &meter(15000)), [""; 0]);
}

#[test]
fn two_services_that_swap_their_states_are_a_change() {
    let list = |api, db| {
        let item = |name, state| format!("  {{\n    \"state\": \"{state}\",\n    \"name\": \"{name}\"\n  }}");
        format!("[\n{},\n{}\n]", item("api", api), item("db", db))
    };
    let expected =
        [r#"~     "state": "down","#, r#"      "name": "api""#, r#"~     "state": "up","#, r#"      "name": "db""#];
    assert_eq!(change(&list("up", "down"), &list("down", "up")), expected);

    let yaml = |api, db| format!("api:\n  state: {api}\ndb:\n  state: {db}");
    assert_eq!(
        change(&yaml("up", "down"), &yaml("down", "up")),
        ["  api:", "~   state: down", "  db:", "~   state: up"]
    );
    let units = |api, db| format!("Id=api\nState={api}\n\nId=db\nState={db}");
    assert_eq!(change(&units("up", "down"), &units("down", "up"))[..2], ["  Id=api", "+ State=down"]);
    assert_eq!(change("api\nup\ndb\ndown", "api\ndown\ndb\nup"), ["  api", "~ down", "  db", "~ up"]);
}

#[test]
fn rows_and_records_that_only_trade_places_are_no_change() {
    assert_eq!(change("api  up\ndb   down", "db   down\napi  up"), [""; 0]);
    let (api, db) = ("- name: api\n  state: up", "- name: db\n  state: down");
    assert_eq!(change(&format!("{api}\n{db}"), &format!("{db}\n{api}")), [""; 0]);
}

#[test]
fn a_pause_within_a_run_is_no_change() {
    let mut rig = poll(Options::default());
    for split in [3, 6, 0] {
        let (first, second) = "state: up\n".split_at(split);
        rig.write(first).wait(800).write(second).end_poll(0).wait(2000);
    }
    assert_eq!(rig.texts(), ["state: up"]);
}

#[test]
fn the_line_that_matches_ready_is_told_once() {
    for results in [["up\n", "up\n", "up\n"], ["\n", "up\n", "up\n"]] {
        let mut rig = poll(Options { ready: pattern("up"), ..Options::default() });
        for result in results {
            rig.write(result).end_poll(0).wait(2000);
        }
        assert_eq!(rig.texts().iter().filter(|text| text.contains("up")).count(), 1, "{:?}", rig.texts());
    }
}

#[test]
fn the_run_that_matches_until_is_told_to_its_end() {
    let done = "status: completed\nconclusion: failure\n";
    for first in ["status: queued\nconclusion: none\n", done] {
        let mut rig = poll(Options { until: pattern("completed"), ..Options::default() });
        rig.write(first).end_poll(0).wait(2000).write(done).end_poll(0);
        assert_eq!(rig.stream.closed(), Some(Close::Until));
        let text = rig.finish(false).texts().join("\n");
        assert!(text.contains("status: completed") && text.ends_with("conclusion: failure"), "{text}");
    }
    let mut hung = poll(Options { until: pattern("completed"), ..Options::default() });
    assert_eq!(hung.write(done).wait(6000).stream.closed(), Some(Close::Until));
}
