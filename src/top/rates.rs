//! Each running monitor's lines per second, as a small graph.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};
use tailcue::{Task, TaskId};

pub const GRAPH_COLUMNS: usize = 8;
const STEP: Duration = Duration::from_secs(1);
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Default)]
pub struct Rates {
    /// The line count at each of the last steps.
    counts: HashMap<TaskId, VecDeque<u64>>,
    sampled: Option<Instant>,
}

impl Rates {
    pub fn sample(&mut self, tasks: &[Task], now: Instant) {
        if self.sampled.is_some_and(|sampled| now - sampled < STEP) {
            return;
        }
        self.sampled = Some(now);
        let mut earlier = std::mem::take(&mut self.counts);
        for task in tasks.iter().filter(|task| task.ending.is_none()) {
            let mut counts = earlier.remove(&task.task_id).unwrap_or_default();
            if counts.len() > GRAPH_COLUMNS {
                counts.pop_front();
            }
            counts.push_back(task.tally.lines);
            self.counts.insert(task.task_id, counts);
        }
    }

    /// One bar a second, newest last. Each step up is four times the rate, so monitors can be compared.
    pub fn graph(&self, id: TaskId) -> String {
        let Some(counts) = self.counts.get(&id) else { return String::new() };
        let bar = |(before, after): (&u64, &u64)| {
            let level = after.saturating_sub(*before).checked_ilog2().map_or(0, |log| 1 + log as usize / 2);
            BARS[level.min(BARS.len() - 1)]
        };
        format!("{:>GRAPH_COLUMNS$}", counts.iter().zip(counts.iter().skip(1)).map(bar).collect::<String>())
    }
}
