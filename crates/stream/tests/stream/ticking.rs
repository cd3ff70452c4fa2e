use crate::rig::Rig;
use tailcue_stream::Options;

#[test]
fn a_table_whose_times_tick_is_news_only_when_a_state_changes() {
    let mut rig = Rig::new(Options { changes_only: true, ..Options::default() });
    let table = |state: &str, age: &str| format!("{:1$}  STATE\n{age}  {state}\n", "AGE", age.len());
    for age in ["9s", "57s", "1m20s"] {
        rig.write(table("pending", age)).wait(3000);
    }
    let shown = |rig: &Rig| rig.texts().join("\n");
    assert_eq!(shown(&rig).matches("pending").count(), 1);
    rig.write(table("fail", "1m23s")).wait(3000).write(table("fail", "1m26s")).wait(3000);
    assert!(shown(&rig).ends_with("1m23s  fail"), "{}", shown(&rig));
}
