//! Streams, an inbox, and an agent that takes a delivery whenever a wake is due.

use std::time::{Duration, Instant};
use tailcue_session::{Activity, Cause, Ending, Inbox, Layout, Scope, Status, Task, TaskId};
use tailcue_stream::{Options, Stream};

pub struct Agent {
    /// Each delivery, and its time in milliseconds from the start.
    pub wakes: Vec<(u64, String)>,
    pub away: bool,
    pub layout: Layout,
    monitors: Vec<(Task, Stream)>,
    inbox: Inbox,
    start: Instant,
    now: Instant,
}

impl Agent {
    pub fn watching(count: usize, options: Options) -> Self {
        let now = Instant::now();
        let mut inbox = Inbox::default();
        let monitors: Vec<_> = (0..count).map(|n| (task(n), Stream::new(options.clone(), now))).collect();
        monitors.iter().for_each(|(task, _)| inbox.open(task, String::new(), now));
        Agent { wakes: Vec::new(), away: false, layout: Layout::default(), monitors, inbox, start: now, now }
    }

    pub fn new() -> Self {
        Agent::watching(1, Options::default())
    }

    pub fn write(&mut self, monitor: usize, text: &str) -> &mut Self {
        self.monitors[monitor].1.feed(text.as_bytes(), self.now);
        self.post(monitor, true);
        self
    }

    pub fn say(&mut self, line: &str) -> &mut Self {
        self.write(0, &format!("{line}\n"))
    }

    pub fn end(&mut self, monitor: usize, cause: Cause) -> &mut Self {
        self.monitors[monitor].1.finish(cause.status() == Status::Failed, self.now);
        self.post(monitor, false);
        let (task, stream) = &mut self.monitors[monitor];
        (task.tally, task.ending) = (stream.tally(), Some(Ending { cause, swept: 0, at_ms: 0 }));
        self.inbox.end(task, self.now);
        self
    }

    pub fn wait(&mut self, ms: u64) -> &mut Self {
        let end = self.now + Duration::from_millis(ms);
        loop {
            let wake = self.inbox.next_wake(&Scope::All).filter(|_| !self.away);
            let ticks = self.monitors.iter().filter(|m| m.0.ending.is_none()).filter_map(|m| m.1.deadline());
            let Some(next) = ticks.chain(wake).min().filter(|next| *next <= end) else { break };
            self.now = self.now.max(next);
            let woken = wake.is_some_and(|wake| wake <= self.now);
            for monitor in 0..self.monitors.len() {
                self.monitors[monitor].1.tick(self.now);
                if woken {
                    self.monitors[monitor].1.hurry(self.now);
                }
                self.post(monitor, false);
            }
            if woken {
                let delivery = self.inbox.take(&Scope::All, self.layout, self.now).expect("a wake with nothing to say");
                self.wakes.push((self.ms(), delivery.text));
            }
        }
        self.now = end;
        self
    }

    pub fn ms(&self) -> u64 {
        (self.now - self.start).as_millis() as u64
    }

    pub fn times(&self) -> Vec<u64> {
        self.wakes.iter().map(|wake| wake.0).collect()
    }

    pub fn all(&self) -> String {
        self.wakes.iter().map(|wake| wake.1.as_str()).collect()
    }

    /// How long after `since` the agent first heard `text`.
    #[track_caller]
    pub fn delay(&self, text: &str, since: u64) -> u64 {
        let wake = self.wakes.iter().find(|wake| wake.0 >= since && wake.1.contains(text));
        wake.unwrap_or_else(|| panic!("no {text:?} in {}", self.all())).0 - since
    }

    fn post(&mut self, monitor: usize, had_output: bool) {
        let (task, stream) = &mut self.monitors[monitor];
        let activity = Activity { had_output, pending_digest: stream.pending_digest() };
        self.inbox.post(task.task_id, std::iter::from_fn(|| stream.poll()), activity, self.now);
    }
}

fn task(n: usize) -> Task {
    Task {
        task_id: TaskId::parse(&format!("mon_{n:016x}")).unwrap(),
        command: "true".into(),
        description: format!("service {n}"),
        directory: "/".into(),
        project: "/".into(),
        host: "test".into(),
        owner_pid: 0,
        owner: String::new(),
        max_events: None,
        idle_timeout_ms: None,
        started_ms: 0,
        tally: Default::default(),
        ending: None,
    }
}

/// A request log's line, varied as real ones are. The same `n` gives the same line.
pub fn request(n: u64) -> String {
    let random = |salt: u64| {
        (n * 31 + salt).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33
    };
    let pick = |salt, from: &[&'static str]| from[random(salt) as usize % from.len()];
    format!(
        "2026-03-01T10:{:02}:{:02}.{:03}Z INFO req={:08x} {} /api/{}/{} {} {}ms user={}",
        n / 3000,
        n / 50 % 60,
        n % 50 * 20,
        random(1),
        pick(2, &["GET", "GET", "GET", "POST", "PUT", "DELETE"]),
        pick(3, &["users", "orders", "items", "cart", "search", "sessions", "invoices", "reports"]),
        random(4) % 9999,
        pick(5, &["200", "200", "200", "200", "200", "200", "200", "201", "204", "304", "404"]),
        random(6) % 700,
        pick(7, &["amber", "birch", "cedar", "dune", "elm", "fern", "gorse", "heath", "iris", "juniper"]),
    )
}
