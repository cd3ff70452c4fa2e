//! What the session asks of the inbox. What an agent is told is tested in `tests/inbox`.

use super::*;
use crate::Cause;
use crate::batch::Snapshot;
use std::time::Duration;
use tailcue_stream::{Finding, Options, Reason, State, Stream, Tally};

struct Rig {
    inbox: Inbox,
    streams: Vec<Stream>,
    now: Instant,
}

fn task(n: u64) -> Task {
    Task { task_id: TaskId(n), description: format!("job {n}"), ..Task::default() }
}

fn only(n: u64) -> Scope {
    Scope::Task(TaskId(n))
}

impl Rig {
    /// One monitor for each agent.
    fn new(agents: &[&str]) -> Self {
        let mut rig = Rig { inbox: Inbox::default(), streams: Vec::new(), now: Instant::now() };
        for (n, agent) in (0..).zip(agents) {
            rig.inbox.open(&task(n), Agent::from(*agent), Wake::Auto, rig.now);
            rig.streams.push(Stream::new(Options::default(), rig.now));
        }
        rig
    }

    /// Posts a line with exactly these reasons, and returns what `post` does.
    fn say(&mut self, n: u64, line: &str, reasons: &[Reason]) -> bool {
        self.say_with(n, line, reasons, Snapshot::default())
    }

    fn say_with(&mut self, n: u64, line: &str, reasons: &[Reason], snapshot: Snapshot) -> bool {
        let stream = &mut self.streams[n as usize];
        stream.feed(line.as_bytes(), self.now);
        stream.flush_for_delivery(true, self.now);
        let findings = reasons.iter().map(|reason| Finding::News(*reason, 1..=1)).collect();
        self.inbox.post(TaskId(n), Batch { findings, snapshot, ..Batch::take(stream, self.now) }, self.now)
    }

    fn end(&mut self, n: u64, cause: Cause) {
        let mut task = task(n);
        task.end(cause, 0);
        self.inbox.end(&task, self.now);
    }

    fn lend(&mut self, scope: &Scope, max_chars: usize) -> Option<Delivery> {
        let draft = self.inbox.draft(scope, self.now)?;
        Some(self.inbox.lend(draft.render(Layout { max_chars, ..Layout::XML }), self.now))
    }

    fn take(&mut self, scope: &Scope) -> String {
        let Some(delivery) = self.lend(scope, DELIVERY_CHARS) else { return String::new() };
        self.inbox.confirm(delivery.id);
        delivery.text
    }

    fn is_due(&self, n: u64) -> bool {
        self.inbox.is_due(TaskId(n), &Scope::All, self.now) == Some(true)
    }
}

#[test]
fn a_post_says_whether_a_wait_must_look_again() {
    let mut rig = Rig::new(&[""]);
    assert!(rig.say(0, "one\n", &[]), "a summary is due where nothing was");
    assert!(!rig.say(0, "two\n", &[]));
    assert!(!rig.is_due(0));
    assert!(rig.say(0, "three\n", &[Reason::NewFailure]));
    assert!(rig.is_due(0));
    assert!(!rig.say(0, "four\n", &[Reason::NewFailure]));
    let opened = Snapshot { has_opened_port: true, ..Snapshot::default() };
    assert!(rig.say_with(0, "five\n", &[], opened.clone()), "its start is over");
    assert!(!rig.say_with(0, "six\n", &[], opened));
}

#[test]
fn a_start_is_over_once_it_is_ready_fails_asks_or_ends() {
    let ready = |awaits_port| Snapshot { has_matched_ready: true, awaits_port, ..Snapshot::default() };
    for (reason, snapshot, is_over) in [
        (Reason::FirstOutput, Snapshot::default(), false),
        (Reason::Ready, ready(false), true),
        (Reason::Ready, ready(true), false),
        (Reason::Failing, Snapshot::default(), true),
        (Reason::Waiting, Snapshot::default(), true),
    ] {
        let mut rig = Rig::new(&[""]);
        rig.say_with(0, "line\n", &[reason], snapshot);
        assert_eq!(rig.inbox.start_up(&only(0)).is_some(), is_over, "{reason:?}");
        rig.end(0, Cause::Exit(0));
        assert!(rig.inbox.start_up(&only(0)).is_some());
    }
}

#[test]
fn a_monitor_is_forgotten_only_once_its_ending_has_arrived() {
    let mut rig = Rig::new(&["chat"]);
    rig.say(0, "ERROR one\n", &[Reason::NewFailure]);
    assert!(rig.inbox.has_running(&Scope::All) && rig.inbox.next_ending(&Scope::All).is_none());
    let events = rig.lend(&Scope::All, DELIVERY_CHARS).unwrap();
    rig.end(0, Cause::Exit(1));
    assert!(!rig.inbox.has_running(&Scope::All) && rig.inbox.next_ending(&Scope::All).is_some());
    let draft = rig.inbox.draft(&Scope::All, rig.now).unwrap();
    rig.inbox.confirm(events.id);
    assert!(!rig.inbox.take_back(events.id, rig.now));
    let ending = rig.inbox.lend(draft.render(Layout::XML), rig.now);
    assert!(rig.inbox.take_back(ending.id, rig.now));
    assert_eq!(rig.inbox.agent_of(TaskId(0)), Some(&"chat".into()));
    assert!(rig.take(&Scope::All).contains("Exit code 1"));
    assert_eq!(rig.inbox.agent_of(TaskId(0)), None);
}

#[test]
fn each_agent_is_woken_for_its_own_monitors_until_they_are_handed_over() {
    let mut rig = Rig::new(&["parent", "child", "other"]);
    rig.say(1, "ERROR of the child\n", &[Reason::NewFailure]);
    let woken = |rig: &Rig| rig.inbox.wakes().map(|(agent, _)| agent.to_string()).collect::<Vec<_>>();
    assert_eq!(woken(&rig), ["child"]);
    assert_eq!(rig.take(&Scope::Agent("parent".into())), "");
    assert_eq!(rig.inbox.is_due(TaskId(1), &Scope::Agent("parent".into()), rig.now), None);
    rig.inbox.hand_over(&"child".into(), &"parent".into());
    assert_eq!(woken(&rig), ["parent"]);
    assert_eq!(rig.inbox.agent_of(TaskId(2)), Some(&"other".into()));
}

#[test]
fn a_wait_for_one_monitor_is_interrupted_only_by_failure_or_a_hang() {
    let scope = Scope::TaskFirst(TaskId(0), Agent::MAIN);
    for (reason, interrupts) in [(Reason::NewMessage, false), (Reason::NewFailure, true), (Reason::BrokenWatch, true)] {
        let mut rig = Rig::new(&["", ""]);
        rig.say(1, "line\n", &[reason]);
        assert_eq!(rig.inbox.next_wake(&scope).is_some(), interrupts, "{reason:?}");
    }
    for (code, interrupts) in [(0, false), (1, true)] {
        let mut rig = Rig::new(&["", ""]);
        rig.end(1, Cause::Exit(code));
        assert_eq!(rig.inbox.next_wake(&scope).is_some(), interrupts);
    }
}

#[test]
fn a_changed_wake_holds_for_the_next_news() {
    let mut rig = Rig::new(&[""]);
    rig.inbox.set_wake(TaskId(0), Wake::End);
    rig.say(0, "ERROR one\n", &[Reason::NewFailure]);
    assert!(!rig.is_due(0));
}

#[test]
fn what_has_no_room_stays_due_and_is_no_repeat() {
    let mut rig = Rig::new(&["", ""]);
    rig.say(0, &format!("ERROR {}\n", "long ".repeat(100)), &[Reason::NewFailure]);
    rig.say_with(1, "", &[Reason::Ready], Snapshot { state: Some(State::Ready), ..Snapshot::default() });
    let rendered = rig.inbox.draft(&Scope::All, rig.now).unwrap().render(Layout { max_chars: 700, ..Layout::XML });
    assert!(rendered.has_leftovers());
    let first = rig.inbox.lend(rendered, rig.now);
    rig.inbox.confirm(first.id);
    assert!(first.text.contains("job 0") && !first.text.contains("job 1"), "{}", first.text);
    rig.say_with(1, "", &[], Snapshot { state: Some(State::Ready), ..Snapshot::default() });
    assert!(rig.is_due(1) && !rig.is_due(0));
    let rendered = rig.inbox.draft(&Scope::All, rig.now).unwrap().render(Layout::XML);
    assert!(!rendered.has_leftovers());
    let second = rig.inbox.lend(rendered, rig.now).text;
    assert!(second.contains("now ready") && !second.contains("repeat"), "{second}");
}

#[test]
fn what_comes_while_a_draft_is_rendered_is_in_the_next_delivery() {
    let mut rig = Rig::new(&[""]);
    rig.say(0, "ERROR one\n", &[Reason::NewFailure]);
    let draft = rig.inbox.draft(&Scope::All, rig.now).unwrap();
    rig.say(0, "FATAL two\n", &[Reason::Fatal]);
    let first = rig.inbox.lend(draft.render(Layout::XML), rig.now);
    assert!(first.text.contains("ERROR one") && !first.text.contains("FATAL two"));
    assert!(rig.is_due(0));
    let second = rig.take(&Scope::All);
    assert!(second.contains("FATAL two") && !second.contains("ERROR one"));
}

#[test]
fn late_news_says_its_age_and_whether_it_came_before_an_edit() {
    for (waited_ms, edit_ms, sentence) in [
        (1000, None, "failure.</summary>"),
        (3000, None, "It came 3.0s ago.<"),
        (3000, Some(0), "It came 3.0s ago.<"),
        (500, Some(100), "It came 0.5s ago, before your last edit.<"),
    ] {
        let mut rig = Rig::new(&[""]);
        rig.say(0, "ERROR one\n", &[Reason::NewFailure]);
        rig.inbox.last_edit = edit_ms.map(|ms| rig.now + Duration::from_millis(ms));
        rig.now += Duration::from_millis(waited_ms);
        let text = rig.take(&Scope::All);
        assert!(text.contains(sentence), "{text}");
    }
}

#[test]
fn only_endings_that_nobody_holds_count_against_one_agents_room() {
    let mut agents = vec!["full"; MAX_UNHEARD + 1];
    agents.push("other");
    let mut rig = Rig::new(&agents);
    rig.say(0, "ERROR one\n", &[Reason::NewFailure]);
    let _held = rig.lend(&only(0), DELIVERY_CHARS);
    for n in 0..agents.len() as u64 {
        rig.end(n, Cause::Exit(0));
    }
    assert_eq!(rig.inbox.queues.len(), agents.len());
}

fn in_state(state: Option<State>) -> Snapshot {
    Snapshot { state, ..Snapshot::default() }
}

#[test]
fn a_summary_gives_no_reason_that_the_state_has_made_untrue() {
    for (reason, state_then, state_now) in [
        (Reason::Failing, Some(State::Failing), Some(State::Passing)),
        (Reason::Passing, Some(State::Passing), None),
        (Reason::StateUnknown, None, Some(State::Passing)),
        (Reason::PartChanged, None, Some(State::Passing)),
        (Reason::Waiting, Some(State::Waiting), None),
        (Reason::Resumed, None, None),
    ] {
        let mut rig = Rig::new(&["", ""]);
        rig.say_with(0, "one\n", &[reason], in_state(state_then));
        rig.say_with(0, "two\n", &[], in_state(state_now));
        assert!(!rig.take(&only(0)).contains(&reason.to_string()), "{reason:?}");
        rig.say_with(1, "one\n", &[reason], in_state(state_then));
        assert_eq!(rig.take(&only(1)).contains(&reason.to_string()), reason != Reason::Resumed, "{reason:?}");
    }
}

#[test]
fn a_stall_wakes_nobody_once_it_is_over_and_survives_a_lost_delivery() {
    let stall = |rig: &mut Rig| {
        let findings = vec![Finding::Stalled(Duration::from_secs(60))];
        let snapshot = in_state(Some(State::Stalled));
        rig.inbox.post(TaskId(0), Batch { events: Vec::new(), findings, warnings: Vec::new(), snapshot }, rig.now);
    };
    let mut rig = Rig::new(&[""]);
    stall(&mut rig);
    rig.say(0, "going on\n", &[]);
    assert!(!rig.is_due(0));
    stall(&mut rig);
    let lost = rig.lend(&Scope::All, DELIVERY_CHARS).unwrap();
    rig.inbox.take_back(lost.id, rig.now);
    assert!(rig.take(&Scope::All).contains("no output for 60 s"));
}

#[test]
fn a_delivery_starts_with_new_failures_then_failed_endings_then_known_failures() {
    let mut rig = Rig::new(&["", "", "", "", ""]);
    rig.say(0, "hello\n", &[Reason::NewMessage]);
    rig.end(1, Cause::Exit(0));
    rig.say(2, "ERROR again\n", &[]);
    rig.end(3, Cause::Exit(1));
    rig.say(4, "ERROR new\n", &[Reason::NewFailure]);
    let delivery = rig.lend(&Scope::All, DELIVERY_CHARS).unwrap();
    assert_eq!(delivery.lines.iter().map(|(id, _)| id.0).collect::<Vec<_>>(), [4, 3, 2, 1, 0]);
    assert!(delivery.text.lines().next().unwrap().ends_with("; and 2 more."), "{}", delivery.text);
}

#[test]
fn a_full_delivery_keeps_to_its_size_and_uses_it_for_the_failure() {
    let lines = |word: &str| -> String {
        let name = |n: u8| char::from(b'a' + n).to_string().repeat(6);
        (0..25).map(|n| format!("{word} <{0}> {0} {0} has gone to {0} and {0}\n", name(n))).collect()
    };
    for max_chars in (2000..5000).step_by(250) {
        let mut rig = Rig::new(&["", "", "", ""]);
        for n in 0..3 {
            rig.say(n, &lines("item"), &[Reason::Picked]);
        }
        rig.say(3, &lines("ERROR"), &[Reason::NewFailure]);
        let delivery = rig.lend(&Scope::All, max_chars).unwrap();
        let chars = delivery.text.chars().count();
        assert!(chars <= max_chars && chars > max_chars * 3 / 4, "{chars} of {max_chars}");
        let shown: Vec<usize> = delivery.lines.iter().map(|(_, lines)| lines.len()).collect();
        assert!(delivery.lines[0].0 == TaskId(3) && shown[0] >= 5 && shown.len() >= 2, "{shown:?} in {max_chars}");
        assert!(delivery.text.contains("&lt;aaaaaa&gt;") && !delivery.text.contains("<aaaaaa"));
    }
}

#[test]
fn what_had_no_room_is_forgotten_once_it_has_arrived() {
    let mut rig = Rig::new(&["", ""]);
    rig.end(0, Cause::Stopped);
    rig.end(1, Cause::StoppedByUser);
    let first = rig.lend(&Scope::All, 0).unwrap();
    rig.inbox.confirm(first.id);
    assert!(first.text.contains("was stopped: ") && rig.take(&Scope::All).contains("was stopped by the user"));
    assert!(rig.inbox.queues.is_empty());
}

#[test]
fn a_repeat_is_marked_and_counts_its_lines_once() {
    let mut rig = Rig::new(&[""]);
    rig.say(0, "ERROR one\n", &[Reason::NewFailure]);
    let lost = rig.lend(&Scope::All, DELIVERY_CHARS).unwrap();
    assert!(lost.text.contains("emitted event #1."));
    rig.inbox.take_back(lost.id, rig.now);
    let mut ended = Task { tally: Tally { lines: 5, shown: 1, omitted: 4, ..Tally::default() }, ..task(0) };
    ended.end(Cause::Exit(1), 0);
    rig.inbox.end(&ended, rig.now);
    let repeat = rig.take(&Scope::All);
    assert!(repeat.contains("Possible repeat") && repeat.contains("5 lines, 4 omitted"), "{repeat}");
}

#[test]
fn lesser_news_waits_for_its_turn() {
    let wait = |first: Reason, second: Reason| {
        let mut rig = Rig::new(&[""]);
        rig.say(0, "ERROR one\n", &[first]);
        rig.take(&Scope::All);
        rig.say(0, "ERROR two\n", &[second]);
        (rig.inbox.next_wake(&Scope::All).unwrap() - rig.now).as_secs()
    };
    assert_eq!(wait(Reason::NewMessage, Reason::PossibleFailure), 22);
    assert_eq!(wait(Reason::NewFailure, Reason::NewFailureWhileBusy), 4);
    assert_eq!(wait(Reason::NewMessage, Reason::NewFailureWhileBusy), 0);
}

#[test]
fn a_wake_that_was_free_costs_no_budget() {
    let mut rig = Rig::new(&[""]);
    for _ in 0..3 {
        rig.say(0, "FATAL one\n", &[Reason::Reply, Reason::Fatal]);
        rig.take(&Scope::All);
    }
    rig.say(0, "FATAL two\n", &[Reason::Fatal]);
    assert!(rig.is_due(0));
}

#[test]
fn one_monitor_gets_all_the_room_that_there_is() {
    let name = |n: u8| char::from(b'a' + n).to_string().repeat(30);
    let lines: String = (0..25).map(|n| format!("ERROR {0} has gone to {0} and {0}\n", name(n))).collect();
    let mut rig = Rig::new(&[""]);
    rig.say(0, &lines, &[Reason::NewFailure]);
    let chars = rig.lend(&Scope::All, 2000).unwrap().text.chars().count();
    assert!((1600..=2000).contains(&chars), "{chars}");
}

#[test]
fn a_warning_is_given_once_and_in_text_that_xml_allows() {
    let mut rig = Rig::new(&[""]);
    let snapshot = Snapshot {
        last_line: Some(crate::batch::LastLine { text: "older".into(), at: rig.now }),
        ..Snapshot::default()
    };
    let warnings = vec!["a\u{ffff} is gone".into(); 2];
    rig.inbox.post(TaskId(0), Batch { events: Vec::new(), findings: Vec::new(), warnings, snapshot }, rig.now);
    let text = rig.take(&Scope::All);
    assert!(text.contains("<result>[tailcue: a\u{fffd} is gone]</result>"), "{text}");
}

#[test]
fn a_repeat_stays_marked_when_newer_lines_join_it() {
    let mut rig = Rig::new(&[""]);
    rig.say(0, "ERROR one\n", &[Reason::NewFailure]);
    let lost = rig.lend(&Scope::All, DELIVERY_CHARS).unwrap();
    rig.say(0, "ERROR two\n", &[Reason::NewFailure]);
    rig.inbox.take_back(lost.id, rig.now);
    assert!(rig.take(&Scope::All).contains("Possible repeat"));
}

#[test]
fn under_wake_all_an_event_waits_for_the_rest_of_its_burst() {
    let mut rig = Rig::new(&[""]);
    rig.inbox.set_wake(TaskId(0), Wake::All);
    rig.say(0, "one\n", &[]);
    assert_eq!(rig.inbox.next_wake(&Scope::All), Some(rig.now + Duration::from_millis(30)));
}

#[test]
fn a_failure_that_had_no_room_is_shown_when_it_comes_again() {
    let kinds = ["disk is full", "no route to host", "bad index in table", "lock was lost", "quota exceeded today"];
    let mut rig = Rig::new(&[""]);
    rig.say(0, &kinds.map(|kind| format!("ERROR {kind}\n")).concat(), &[Reason::NewFailure]);
    let first = rig.lend(&Scope::All, 0).unwrap();
    rig.inbox.confirm(first.id);
    assert!(!first.text.contains("ERROR"), "{}", first.text);
    rig.now += Duration::from_secs(20);
    let traffic = "GET /health is fine\nGET /users is fine\n".repeat(20);
    rig.say(0, &[traffic.clone(), kinds.map(|kind| format!("ERROR {kind}\n")).concat(), traffic].concat(), &[]);
    let second = rig.take(&Scope::All);
    assert!(kinds.iter().all(|kind| second.contains(kind)), "{second}");
}
