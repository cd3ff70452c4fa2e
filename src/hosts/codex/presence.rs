//! Whether a UI still shows a thread of the daemon, which keeps threads going after their UI has left.
//!
//! Codex does not report a thread's subscribers. But the UI in which the user typed is one of those that ran at the
//! time, so it is there while all of them are and none has started another thread. After such a sign of leaving, only
//! Codex knows: it unloads a thread that has rested with no subscriber, so one that outlasts the delay has one.
//!
//! Times are seconds since 1970, as Codex and the process table give them.

use super::frontend::is_daemon_ui;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// Allows for times in whole seconds, and for the unloading itself.
const MARGIN: u64 = 3;

/// A running UI.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ui {
    pid: Pid,
    started: u64,
}

/// What the daemon says of its threads.
pub struct Threads {
    pub last_active: u64,
    /// When each other main thread was created.
    pub others_created: Vec<u64>,
}

pub struct Presence {
    unload_delay: u64,
    /// When the thread was last known to have a UI, and the UIs that ran then.
    confirmed: u64,
    uis: Vec<Ui>,
    /// The latest sign that it may have none.
    doubted: Option<u64>,
    /// The UIs that have run at each sign of the user, of which one is the thread's, and when the last sign was.
    candidates: Vec<Ui>,
    last_sign: u64,
}

pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs())
}

/// The UIs that may be clients of the daemon.
pub fn running_uis() -> Vec<Ui> {
    let (mut system, nothing) = (System::new(), ProcessRefreshKind::nothing().without_tasks());
    system.refresh_processes_specifics(ProcessesToUpdate::All, false, nothing);
    let named: Vec<Pid> = system.processes_by_name("codex".as_ref()).map(|process| process.pid()).collect();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&named), false, nothing.with_cmd(UpdateKind::Always));
    let uis = system.processes().values().filter(|process| is_daemon_ui(process.cmd()));
    uis.map(|process| Ui { pid: process.pid(), started: process.start_time() }).collect()
}

impl Presence {
    pub fn new(unload_delay: u64, uis: Vec<Ui>, now: u64) -> Self {
        Presence { unload_delay, confirmed: now, candidates: uis.clone(), uis, doubted: None, last_sign: now }
    }

    /// The user has shown that they are there.
    pub fn confirm(&mut self, uis: Vec<Ui>, now: u64) {
        self.candidates.retain(|candidate| uis.contains(candidate));
        if self.candidates.is_empty() {
            self.candidates.clone_from(&uis);
        }
        self.last_sign = now;
        self.clear_doubt(uis, now);
    }

    fn clear_doubt(&mut self, uis: Vec<Ui>, now: u64) {
        self.confirmed = now;
        self.uis = uis;
        self.doubted = None;
    }

    /// For a thread that has been unloaded: whether its UI went on to another thread, and did not quit.
    pub fn has_ui_stayed(&self, uis: &[Ui], others_created: &[u64]) -> bool {
        let gone = self.candidates.iter().filter(|candidate| !uis.contains(candidate)).count();
        let new_threads = others_created.iter().filter(|created| **created >= self.last_sign).count();
        let is_new = |ui: &&Ui| ui.started + 1 >= self.last_sign && !self.candidates.contains(ui);
        gone == 0 || (gone < self.candidates.len() && new_threads > uis.iter().filter(is_new).count())
    }

    /// Notes when a UI goes, so that the delay can run out before there is any news.
    pub fn observe(&mut self, uis: &[Ui], now: u64) {
        let is_running = |known: &Ui| uis.iter().any(|ui| ui.pid == known.pid);
        // If no UI is left, keep the old list. An empty one would mean that the UI is not a local process.
        if !self.uis.iter().all(is_running) {
            self.doubted = Some(now);
            if !uis.is_empty() {
                self.uis = uis.to_vec();
            }
        }
    }

    /// Whether a turn may start now in the thread, which is loaded and idle.
    pub fn allows_wake(&mut self, uis: Vec<Ui>, threads: &Threads, now: u64) -> bool {
        self.observe(&uis, now);
        // Each new UI brings a thread. One more comes from `/clear` or the like, which leaves a thread behind.
        let new_threads = threads.others_created.iter().copied().filter(|created| *created > self.confirmed);
        let new_uis = uis.iter().filter(|ui| ui.started + 1 >= self.confirmed && !self.uis.contains(ui)).count();
        if new_threads.clone().count() > new_uis {
            self.doubted = self.doubted.max(new_threads.max());
        }
        if let Some(doubted) = self.doubted {
            if now < doubted.max(threads.last_active) + self.unload_delay + MARGIN {
                return false;
            }
            self.clear_doubt(uis, now);
        }
        // A UI that is not a local process leaves no sign, so each wake must give Codex time to unload the thread.
        self.doubted = self.uis.is_empty().then_some(now);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ui(started: u64) -> Ui {
        Ui { pid: Pid::from_u32(started as u32), started }
    }

    fn wakes(presence: &mut Presence, uis: &[Ui], others_created: &[u64], now: u64) -> bool {
        presence.allows_wake(uis.to_vec(), &Threads { last_active: 100, others_created: others_created.to_vec() }, now)
    }

    #[test]
    fn wakes_are_prompt_until_the_user_quits_and_then_never_come() {
        let presence = &mut Presence::new(60, vec![ui(1)], 100);
        assert!((101..110).all(|now| wakes(presence, &[ui(1)], &[], now)));
        assert!(wakes(presence, &[ui(1), ui(110)], &[111], 112), "a second terminal is no sign of leaving");
        assert!((113..999).all(|now| !wakes(presence, &[], &[], now)));
    }

    #[test]
    fn when_one_of_two_quits_the_thread_must_outlast_the_delay_or_get_a_prompt() {
        let mut presences = [(); 2].map(|()| Presence::new(60, vec![ui(1), ui(2)], 100));
        for presence in &mut presences {
            presence.observe(&[ui(1)], 200);
        }
        let [waited, prompted] = &mut presences;
        assert!(!wakes(waited, &[ui(1)], &[], 262));
        assert!((263..270).all(|now| wakes(waited, &[ui(1)], &[], now)));
        prompted.confirm(vec![ui(1)], 201);
        assert!(wakes(prompted, &[ui(1)], &[], 202));
    }

    #[test]
    fn a_new_thread_with_no_new_ui_holds_wakes() {
        let presence = &mut Presence::new(60, vec![ui(1)], 100);
        assert!(wakes(presence, &[ui(1)], &[50], 101));
        assert!((120..183).all(|now| !wakes(presence, &[ui(1)], &[50, 120], now)));
    }

    #[test]
    fn monitors_are_kept_after_clear_and_not_after_quit() {
        let alone = Presence::new(60, vec![ui(1)], 100);
        assert!(alone.has_ui_stayed(&[ui(1)], &[120]));
        assert!(!alone.has_ui_stayed(&[], &[120]) && !alone.has_ui_stayed(&[ui(130)], &[131]));
        let one_of_two = Presence::new(60, vec![ui(1), ui(2)], 100);
        assert!(one_of_two.has_ui_stayed(&[ui(2)], &[120]), "the other may have quit, and this one cleared");
        assert!(!one_of_two.has_ui_stayed(&[ui(2)], &[3]) && !one_of_two.has_ui_stayed(&[ui(2), ui(130)], &[3, 131]));
    }

    #[test]
    fn a_ui_that_cannot_be_seen_gets_spaced_wakes() {
        let presence = &mut Presence::new(60, Vec::new(), 100);
        assert_eq!((101..240).filter(|now| wakes(presence, &[], &[], *now)).collect::<Vec<_>>(), [101, 164, 227]);
    }
}
