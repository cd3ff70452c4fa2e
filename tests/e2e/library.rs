//! The library as an agent's author uses it.

use crate::support::{World, assert_has, eventually, signal, task_id};
use serde_json::json;
use std::time::Duration;
use tailcue::tools::{CallError, Caller, Tools, definitions};
use tailcue::{
    Launch, Layout, LogQuery, MonitorArgs, Prepared, Question, Session, SessionBuilder, SessionPolicy, Store, Update,
    Woken,
};

fn builder(world: &World) -> SessionBuilder {
    let builder = Session::builder().workspace(&world.project).store(Store::at(&world.state));
    builder.policy(SessionPolicy::default()).guardian(env!("CARGO_BIN_EXE_tailcue"))
}

fn launch(session: &Session, command: &str) -> Launch {
    session.prepare(MonitorArgs::new(command)).unwrap().approved_by_user()
}

struct Unattended;

impl Caller for Unattended {
    fn call_timeout(&self) -> Option<Duration> {
        Some(Duration::from_millis(100))
    }
}

#[test]
fn a_given_policy_takes_the_place_of_the_config_files() {
    let world = World::new();
    world.append(".tailcue.toml", "not toml");
    let (allow, deny) = (vec!["Monitor(touch *)".into()], vec!["Monitor(date)".into()]);
    let session = builder(&world).policy(SessionPolicy { allow, deny, ..Default::default() }).build().unwrap();
    assert!(matches!(session.prepare(MonitorArgs::new("touch a")), Ok(Prepared::Ready(_))));
    assert!(matches!(session.prepare(MonitorArgs::new("mkdir a")), Ok(Prepared::NeedsApproval(_))));
    assert!(session.prepare(MonitorArgs::new("date")).is_err());
    for rule in ["Monitor(rm", "Moniter(rm *)"] {
        let policy = SessionPolicy { deny: vec![rule.into()], ..Default::default() };
        assert_has(&builder(&world).policy(policy).build().err().unwrap().to_string(), &[rule]);
    }
}

#[test]
fn a_given_environment_reaches_the_command_and_the_masker() {
    let world = World::new();
    let tools = Tools::new(builder(&world).environment([("A_TOKEN", "Session-9f3k2")]).build().unwrap());
    let session = tools.session();
    let command = "echo \"<$A_TOKEN|$B_TOKEN|$CARGO_PKG_NAME|$CDPATH|$PAGER>\"";
    let own = vec![("B_TOKEN".into(), "Launch-7h1x8".into()), ("CDPATH".into(), "/".into())];
    for (launch, logged, secret) in [
        (launch(session, command), "<Session-9f3k2||||cat>", "9f3k2"),
        (launch(session, command).with_environment(own).unwrap(), "<|Launch-7h1x8|||cat>", "7h1x8"),
    ] {
        let monitor = session.start(launch).unwrap().monitor;
        assert_eq!(monitor.receiver().only_endings().wait(None), Woken::Due);
        let query = LogQuery { grep: Some("cat".into()), shows_secrets: true, ..Default::default() };
        assert_eq!(monitor.last_lines(&query, 1).unwrap()[0].text, logged);
        let events = monitor.receiver().lease(Layout::XML).unwrap().confirm();
        let page = tools.call("task_output", json!({"task_id": monitor.id()}), &Unattended).unwrap().confirm();
        let line = monitor.last_lines(&LogQuery::default(), 1).unwrap()[0].to_string();
        assert!([events, page, line].iter().all(|text| text.contains("[masked]") && !text.contains(secret)));
    }
}

#[test]
fn a_command_is_judged_under_the_given_environment() {
    let world = World::new();
    for (variable, is_ready) in [("OTHER", true), ("GIT_DIR", false)] {
        let session =
            builder(&world).environment([("PATH", "/usr/bin:/bin"), (variable, "elsewhere")]).build().unwrap();
        assert_eq!(matches!(session.prepare(MonitorArgs::new("git branch")), Ok(Prepared::Ready(_))), is_ready);
    }
}

#[test]
fn a_read_only_command_keeps_its_environment_until_the_user_confirms() {
    let world = World::new();
    let session = builder(&world).environment([("PATH", "/usr/bin:/bin"), ("USER", "judged")]).build().unwrap();
    let read_only = || launch(&session, "echo $USER");
    let replace = |launch: Launch| launch.with_environment(vec![("USER".into(), "replaced".into())]);
    assert_has(&replace(read_only()).unwrap_err().to_string(), &["the user must confirm"]);
    for (launch, logged) in [(read_only(), "judged"), (replace(read_only().confirmed_by_user()).unwrap(), "replaced")] {
        let monitor = session.start(launch).unwrap().monitor;
        assert_eq!(monitor.receiver().only_endings().wait(None), Woken::Due);
        assert_eq!(monitor.last_lines(&LogQuery::default(), 1).unwrap()[0].text, logged);
    }
}

#[test]
fn programs_are_looked_up_in_the_given_path() {
    let world = World::new();
    std::fs::copy("/bin/cat", world.project.join("seq")).unwrap();
    let session = builder(&world).environment([("PATH", &world.project)]).build().unwrap();
    assert!(matches!(session.prepare(MonitorArgs::new("seq 3")), Ok(Prepared::NeedsApproval(_))));
}

#[test]
fn tools_are_called_by_name_and_ask_the_user() {
    let world = World::new();
    let tools = Tools::new(builder(&world).build().unwrap());
    assert!(definitions().all(|tool| tools.call(tool.name, json!({"nope": 1}), &Unattended).unwrap().is_error));
    assert!(matches!(tools.call("nope", json!({}), &Unattended), Err(CallError::UnknownTool(_))));
    let start = |caller: &dyn Caller| tools.call("monitor", json!({"command": "touch a; sleep 600"}), caller).unwrap();
    assert_has(&start(&Unattended).confirm(), &["was not asked"]);
    assert_has(&start(&|_: &Question| false).confirm(), &["did not approve"]);
    assert!(tools.session().tasks().is_empty());
    let id = task_id(&start(&|question: &Question| question.command().starts_with("touch")).confirm());

    let waited = tools.call("task_wait", json!({"timeout_ms": 600_000}), &Unattended).unwrap();
    assert_has(&waited.confirm(), &["No events in 95ms. Still running.\n", &id]);
    let stopped = tools.call("task_stop", json!({"task_id": id}), &Unattended).unwrap();
    assert_has(&stopped.text, &["Its processes are gone."]);
}

#[test]
fn a_caller_can_put_each_command_in_a_sandbox() {
    struct Sandboxing;
    impl Caller for Sandboxing {
        fn before_start(&self, launch: Launch) -> Launch {
            launch.inside(vec!["env".into(), "PLACE=inside".into()])
        }
    }
    let world = World::new();
    let policy = SessionPolicy { allow: vec!["Monitor".into()], ..Default::default() };
    let tools = Tools::new(builder(&world).policy(policy).build().unwrap());
    let reply = tools.call("monitor", json!({"command": "echo ran $PLACE", "ready": "ran"}), &Sandboxing).unwrap();
    assert_has(&reply.confirm(), &["ran inside"]);
}

#[test]
fn a_watcher_that_falls_behind_loses_nothing_and_holds_up_no_stop() {
    let world = World::new();
    let session = builder(&world).build().unwrap();
    // A run's verdict is an event whatever the throttle says.
    let args = MonitorArgs { on_change: vec!["*.txt".into()], ..MonitorArgs::new("cat n.txt; exit 1") };
    world.append("n.txt", "0\n");
    let (started, updates) = session.watch(session.prepare(args).unwrap().approved_by_user()).unwrap();
    let events = || started.monitor.task().unwrap().tally.events;
    let mut edits = 0;
    eventually("the watcher is behind", || {
        edits += 1;
        std::fs::write(world.project.join("n.txt"), format!("edit {edits}\n")).unwrap();
        std::thread::sleep(Duration::from_millis(100));
        events() > 64
    });
    let task = started.monitor.stop().unwrap();
    let numbers =
        updates.iter().filter_map(|update| if let Update::Event(event) = update { Some(event.seq) } else { None });
    assert!(numbers.eq(1..=task.tally.events));
}

#[test]
fn a_suspended_session_with_a_full_backlog_is_skipped() {
    let world = World::new();
    let mut client = world.server();
    let id = task_id(&client.monitor("sleep 600"));
    let socket = std::fs::read_dir(world.state.join("sockets")).unwrap().next().unwrap().unwrap().path();
    let make_old =
        |path| assert!(world.command("touch").args(["-t", "200001010000"]).arg(path).status().unwrap().success());
    make_old(&socket);
    signal("STOP", client.server.id());
    while tailcue_process::Connection::open(&socket).is_ok() {}
    // This one refuses though its process lives, as a full one does on macOS.
    let refusing = socket.with_file_name(format!("{}-0", client.server.id()));
    drop(tailcue_process::Listener::bind(&refusing).unwrap());
    make_old(&refusing);

    let tasks = world.tasks();
    let owners = tailcue_session::Owner::all(&Store::at(&world.state));
    let hooks_fail = owners.iter().all(|owner| owner.ask_as_hook(&json!({})).is_err());
    signal("CONT", client.server.id());
    assert_eq!(tasks[0]["task_id"], id);
    assert!(hooks_fail && socket.exists() && refusing.exists());
}
