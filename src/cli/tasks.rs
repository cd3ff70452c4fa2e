//! `tailcue tasks`

use super::Outcome;
use super::run_output::status_style;
use crate::table::Cells;
use anstyle::Style;
use serde_json::{Value, json};
use std::fmt::Write as _;
use std::io::Write;
use std::process::ExitCode;
use tailcue::{Store, Task};
use unicode_width::UnicodeWidthStr;

const HEADINGS: [&str; 10] =
    ["ID", "STATUS", "AGE", "EVENTS", "OMITTED", "MEMORY", "PORTS", "HOST", "PROJECT", "DESCRIPTION"];
const STATUS_COLUMN: usize = 1;
const NUMBER_COLUMNS: std::ops::Range<usize> = 2..6;

/// List every monitor of this user, running or finished
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tailcue tasks\n  tailcue tasks --running --json | jq -r '.[].task_id'")]
pub struct Tasks {
    /// Print an array of objects
    #[arg(long)]
    json: bool,
    /// Leave out the monitors that have ended
    #[arg(long)]
    running: bool,
}

impl Tasks {
    pub fn main(self) -> Outcome {
        let mut tasks = Store::from_env().all_tasks();
        tasks.retain(|task| !self.running || task.ending.is_none());
        let text = match &tasks[..] {
            _ if self.json => format!("{}\n", tasks.iter().map(object).collect::<Value>()),
            [] if self.running => "No monitor is running.\n".into(),
            [] => "No monitors yet. An agent starts one with its monitor tool, and you can with: tailcue run COMMAND\n"
                .into(),
            _ => table(&tasks),
        };
        anstream::stdout().write_all(text.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}

fn object(task: &Task) -> Value {
    json!({
        "task_id": task.task_id, "status": task.status().to_string(), "state": task.state,
        "parts": task.parts, "ports": task.ports, "memory_bytes": task.memory_bytes,
        "result": task.ending.map(|ending| ending.cause.to_string()),
        "notes": task.notes, "description": task.description, "command": task.command,
        "directory": task.directory.to_string_lossy(), "project": task.project.to_string_lossy(),
        "host": task.host, "owner_pid": task.owner_pid,
        "started_ms": task.started_ms, "ended_ms": task.ending.map(|ending| ending.at_ms),
        "events": task.tally.events, "lines": task.tally.lines,
        "omitted": task.tally.omitted, "filtered": task.tally.filtered,
    })
}

fn table(tasks: &[Task]) -> String {
    let row = |task: &Task| {
        let Cells { status, age, events, omitted, memory, ports, host, project, description } = Cells::of(task);
        (
            [task.task_id.to_string(), status, age, events, omitted, memory, ports, host, project, description],
            status_style(task.status()),
        )
    };
    let rows: Vec<_> =
        std::iter::once((HEADINGS.map(String::from), Style::new())).chain(tasks.iter().map(row)).collect();
    let widths: [usize; HEADINGS.len()] =
        std::array::from_fn(|column| rows.iter().map(|row| row.0[column].width()).max().unwrap_or(0));
    let mut text = String::new();
    for ([cells @ .., description], style) in &rows {
        for (column, cell) in cells.iter().enumerate() {
            let padding = " ".repeat(widths[column] - cell.width());
            let _ = match column {
                STATUS_COLUMN => write!(text, "{style}{cell}{style:#}{padding}  "),
                _ if NUMBER_COLUMNS.contains(&column) => write!(text, "{padding}{cell}  "),
                _ => write!(text, "{cell}{padding}  "),
            };
        }
        text.extend([description, "\n"]);
    }
    text
}
