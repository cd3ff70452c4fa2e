//! A panic in a monitor's thread. The subscriber that provokes it is global, so this test has a binary of its own.
#![cfg(unix)]
#![allow(clippy::unwrap_used)]

use std::time::Duration;
use tailcue::{Cause, Layout, MonitorArgs, Session, SessionPolicy, Status, Store, Update, Woken};
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

struct PanicInPump;

impl<S: tracing::Subscriber> Layer<S> for PanicInPump {
    fn on_event(&self, event: &tracing::Event<'_>, _: Context<'_, S>) {
        assert_ne!(event.metadata().target(), "tailcue_session::pump");
    }
}

#[test]
fn a_panic_ends_the_monitor_and_its_command() {
    let subscriber = tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(std::io::sink);
    tracing::subscriber::set_global_default(subscriber.finish().with(PanicInPump)).unwrap();
    let root = tempfile::tempdir().unwrap();
    let builder = Session::builder().workspace(root.path()).store(Store::at(root.path().join("state")));
    let session = builder.policy(SessionPolicy::default()).guardian(env!("CARGO_BIN_EXE_tailcue")).build().unwrap();
    let launch = |command| session.prepare(MonitorArgs::new(command)).unwrap().approved_by_user();

    let monitor = session.start(launch("echo $$ > pid; echo up; sleep 600")).unwrap().monitor;
    assert_eq!(monitor.receiver().wait(Some(Duration::from_secs(30))), Woken::Due);
    assert!(monitor.receiver().lease(Layout::XML).unwrap().confirm().contains("Internal error"));
    assert_eq!(session.store().task(monitor.id()).unwrap().status(), Status::Failed);
    let probe = std::process::Command::new("bash").args(["-c", "kill -0 $(<pid)"]).current_dir(root.path()).output();
    assert!(!probe.unwrap().status.success());

    let (_, updates) = session.watch(launch("echo up; sleep 600")).unwrap();
    let Some(Update::Ended(task)) = updates.iter().last() else { panic!("no ending") };
    assert_eq!(task.ending.unwrap().cause, Cause::InternalError);
}
