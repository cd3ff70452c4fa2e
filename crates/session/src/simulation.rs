//! Streams, an inbox and an idle agent on a simulated clock, for tests and for scoring recorded output.

use crate::batch::Batch;
use crate::inbox::Inbox;
use crate::{Agent, Cause, Layout, LeaseId, Scope, Status, Task, TaskId, Wake};
use std::time::{Duration, Instant};
use tailcue_stream::{Options, State, Stream};

/// An agent that takes a delivery whenever a wake is due. Time passes only in [`Simulation::wait`].
pub struct Simulation {
    /// Each delivery, and its time in milliseconds from the start.
    pub wakes: Vec<(u64, String)>,
    /// While this is set, the agent takes nothing.
    pub away: bool,
    /// The shape of its deliveries.
    pub layout: Layout,
    /// The ports that each monitor's command listens on, whenever that is looked at.
    pub ports: Vec<u16>,
    monitors: Vec<(Task, Stream)>,
    inbox: Inbox,
    start: Instant,
    now: Instant,
}

impl Simulation {
    /// An agent with `count` monitors, which the other methods number from 0.
    pub fn new(count: u64, options: &Options, wake: Wake) -> Self {
        let now = Instant::now();
        let mut inbox = Inbox::default();
        let monitors: Vec<_> = (0..count).map(|n| (task(n), Stream::new(options.clone(), now))).collect();
        for (task, _) in &monitors {
            inbox.open(task, Agent::MAIN, wake, now);
        }
        Simulation {
            wakes: Vec::new(),
            away: false,
            layout: Layout::default(),
            ports: Vec::new(),
            monitors,
            inbox,
            start: now,
            now,
        }
    }

    /// A monitor's command writes `text`.
    pub fn write(&mut self, monitor: usize, text: &str) -> &mut Self {
        let (task, stream) = &mut self.monitors[monitor];
        stream.feed(text.as_bytes(), self.now);
        self.inbox.post(task.task_id, Batch::take(stream, self.now), self.now);
        self
    }

    /// A run of a monitor's command ends, under `every_ms`.
    pub fn end_poll(&mut self, monitor: usize, exit_code: i32) -> &mut Self {
        let (task, stream) = &mut self.monitors[monitor];
        stream.end_poll(exit_code, self.now);
        self.inbox.post(task.task_id, Batch::take(stream, self.now), self.now);
        self
    }

    /// The agent types into a monitor.
    pub fn type_text(&mut self, monitor: usize, text: &str) -> &mut Self {
        self.monitors[monitor].1.expect_reply(text);
        self
    }

    /// A monitor ends.
    pub fn end(&mut self, monitor: usize, cause: Cause) -> &mut Self {
        let (task, stream) = &mut self.monitors[monitor];
        stream.finish(cause.status() == Status::Failed, self.now);
        self.inbox.post(task.task_id, Batch::take(stream, self.now), self.now);
        task.tally = stream.tally();
        task.end(cause, 0);
        self.inbox.end(task, self.now);
        self
    }

    /// Lets this many milliseconds pass.
    pub fn wait(&mut self, ms: u64) -> &mut Self {
        let end = self.now + Duration::from_millis(ms);
        while let Some(next) = self.next_deadline().filter(|next| *next <= end) {
            self.now = self.now.max(next);
            self.tick();
            if self.next_wake().is_some_and(|wake| wake <= self.now) {
                self.take();
            }
        }
        self.now = end;
        self
    }

    /// The agent takes what is pending, whether or not a wake is due.
    pub fn take(&mut self) -> &mut Self {
        if let Some((lease, text)) = self.lend(self.layout) {
            self.inbox.confirm(lease);
            self.wakes.push((self.ms(), text));
        }
        self
    }

    /// What is pending goes out on a route, which must then [settle](Simulation::settle) it.
    pub fn lend(&mut self, layout: Layout) -> Option<(LeaseId, String)> {
        for (task, stream) in self.monitors.iter_mut().filter(|(task, _)| task.ending.is_none()) {
            stream.flush_for_delivery(
                self.inbox.is_due(task.task_id, &Scope::All, self.now).unwrap_or_default(),
                self.now,
            );
            self.inbox.post(task.task_id, Batch::take(stream, self.now), self.now);
        }
        let draft = self.inbox.draft(&Scope::All, self.now)?;
        let delivery = self.inbox.lend(draft.render(layout), self.now);
        Some((delivery.id, delivery.text))
    }

    /// Confirms a delivery, or takes it back.
    pub fn settle(&mut self, lease: LeaseId, arrived: bool) {
        if arrived {
            self.inbox.confirm(lease);
        } else {
            self.inbox.take_back(lease, self.now);
        }
    }

    /// A monitor's state, whether or not the agent has been told.
    pub fn state(&self, monitor: usize) -> Option<State> {
        self.monitors[monitor].1.state()
    }

    /// Whether something is worth a wake now.
    pub fn is_due(&self) -> bool {
        self.inbox.next_wake(&Scope::All).is_some_and(|wake| wake <= self.now)
    }

    /// The simulated time.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// Milliseconds since the start.
    pub fn ms(&self) -> u64 {
        (self.now - self.start).as_millis() as u64
    }

    fn next_wake(&self) -> Option<Instant> {
        self.inbox.next_wake(&Scope::All).filter(|_| !self.away)
    }

    fn next_deadline(&self) -> Option<Instant> {
        let running = self.monitors.iter().filter(|(task, _)| task.ending.is_none());
        running
            .flat_map(|(_, stream)| [stream.deadline(), stream.next_port_check()])
            .flatten()
            .chain(self.next_wake())
            .min()
    }

    fn tick(&mut self) {
        for (task, stream) in self.monitors.iter_mut().filter(|(task, _)| task.ending.is_none()) {
            if stream.next_port_check().is_some_and(|at| at <= self.now) {
                stream.set_ports(&self.ports, self.now);
            }
            stream.tick(self.now);
            self.inbox.post(task.task_id, Batch::take(stream, self.now), self.now);
        }
    }
}

fn task(n: u64) -> Task {
    Task { task_id: TaskId(n), description: format!("job {n}"), ..Task::default() }
}
