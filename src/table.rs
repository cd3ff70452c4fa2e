//! A monitor as a row of a table, for `tasks` and `top`.

use crate::visible::visible;
use tailcue::Task;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The cells that both tables show. Text from a record is made safe for a terminal.
pub struct Cells {
    /// A running monitor's state stands in for "running".
    pub status: String,
    pub age: String,
    pub events: String,
    pub omitted: String,
    pub memory: String,
    pub ports: String,
    pub host: String,
    pub project: String,
    /// With the state of each part after it.
    pub description: String,
}

impl Cells {
    pub fn of(task: &Task) -> Self {
        let project = task.project.file_name().unwrap_or(task.project.as_os_str());
        let one_line = |text: String| text.replace("\n    ", "");
        let parts = task.parts_in_words().map(|parts| format!(" ({parts})")).unwrap_or_default();
        Cells {
            status: task.state.map_or_else(|| task.status().to_string(), |state| state.to_string()),
            age: age(task.age_ms() / 1000),
            events: count(task.tally.events),
            omitted: count(task.tally.omitted),
            memory: task.memory_in_words().unwrap_or_else(|| "-".into()),
            ports: fit(&task.ports_in_words().unwrap_or_else(|| "-".into()), 20),
            host: fit(&one_line(visible(&task.host)), 16),
            project: fit(&one_line(visible(project)), 24),
            description: one_line(visible(&(task.description.clone() + &parts))),
        }
    }
}

fn age(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3600 => format!("{}m", seconds / 60),
        3600..86400 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86400),
    }
}

/// At most five characters, up to ten trillion.
fn count(n: u64) -> String {
    match n {
        0..100_000 => n.to_string(),
        100_000..10_000_000 => format!("{}k", n / 1000),
        10_000_000..10_000_000_000 => format!("{}M", n / 1_000_000),
        _ => format!("{}G", n / 1_000_000_000),
    }
}

/// `text` in at most `columns` terminal columns.
fn fit(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
