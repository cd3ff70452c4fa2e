//! The selected monitor's output. Only the lines on screen are held; the rest is read from the log.

use std::collections::HashSet;
use std::io;
use tailcue::{Store, TaskId};
use tailcue_session::{Log, LogLine};
use tailcue_stream::Pattern;

pub struct Pane {
    log: Log,
    pub id: TaskId,
    pub lines: Vec<LogLine<'static>>,
    /// The lines that the agent was given.
    pub given: HashSet<u64>,
    /// The last line on screen. `None` follows the end.
    pub bottom: Option<u64>,
    /// The line that a search found.
    pub found: Option<u64>,
    /// How many columns are scrolled out to the left.
    pub shift: u16,
    pub problem: Option<String>,
    height: usize,
    revision: Option<u128>,
}

impl Pane {
    pub fn new(store: &Store, id: TaskId) -> Self {
        Pane {
            log: Log::of(store, id),
            id,
            lines: Vec::new(),
            given: HashSet::new(),
            bottom: None,
            found: None,
            shift: 0,
            problem: None,
            height: 0,
            revision: None,
        }
    }

    pub fn height(&self) -> usize {
        self.height
    }

    pub fn resize(&mut self, height: usize) {
        if std::mem::replace(&mut self.height, height) != height {
            self.revision = None;
            self.refresh();
        }
    }

    /// Reads the log again if it has changed, and says whether it had.
    pub fn refresh(&mut self) -> bool {
        let now = Some(self.log.revision());
        let changed = std::mem::replace(&mut self.revision, now) != now;
        if changed {
            self.given = self.log.given_lines();
            self.show(self.bottom);
        }
        changed
    }

    pub fn scroll_up(&mut self, by: usize) {
        let above = self.last(self.bottom, None, self.height + by);
        if above.len() > self.height {
            self.show(above.get(self.height.saturating_sub(1)).map(|line| line.number));
        }
    }

    pub fn scroll_down(&mut self, by: usize) {
        if let Some(bottom) = self.bottom {
            self.show(self.nth_from(bottom + 1, None, by));
        }
    }

    pub fn scroll_to_start(&mut self) {
        self.show(self.nth_from(1, None, self.height));
    }

    /// Moves to the nearest match before or after the last one found, and says whether there was one.
    pub fn search(&mut self, pattern: &Pattern, older: bool) -> bool {
        let grep = Some(pattern.clone());
        let hit = match (older, self.found) {
            (true, found) => {
                let before = self.last(found.map(|line| line - 1), grep, usize::from(found != Some(1)));
                before.first().map(|line| line.number)
            }
            (false, found) => self.nth_from(found.map_or(1, |line| line + 1), grep, 1),
        };
        if let Some(line) = hit {
            self.found = hit;
            let centred = self.nth_from(line, None, self.height.div_ceil(2));
            // Near the start, go on until the screen is full. Near the end, follow it.
            let full_screen = self.nth_from(1, None, self.height);
            self.show(centred.zip(full_screen).map(|(centred, full_screen)| centred.max(full_screen)));
        }
        hit.is_some()
    }

    pub fn show(&mut self, bottom: Option<u64>) {
        self.bottom = bottom;
        self.lines = self.last(bottom, None, self.height);
    }

    fn last(&mut self, up_to: Option<u64>, grep: Option<Pattern>, count: usize) -> Vec<LogLine<'static>> {
        let read = self.log.matching(grep).last_lines(1..=up_to.unwrap_or(u64::MAX), count);
        self.problem = read.as_ref().err().map(|error| format!("The log cannot be read: {error}"));
        read.unwrap_or_default()
    }

    /// The number of the `count`th line from `first` on, if there are that many.
    fn nth_from(&self, first: u64, grep: Option<Pattern>, mut count: usize) -> Option<u64> {
        let reader = self.log.matching(grep).reader(first..=u64::MAX).ok()?;
        let mut nth = None;
        let _ = reader.read_all(|line| {
            if line.is_gap {
                return Ok(());
            }
            count = count.saturating_sub(1);
            nth = (count == 0).then_some(line.number);
            // An error is how a reader says that it has seen enough.
            nth.map_or(Ok(()), |_| Err(io::Error::from(io::ErrorKind::Interrupted)))
        });
        nth
    }
}
