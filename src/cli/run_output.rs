//! The three formats of `tailcue run`.

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use serde_json::{Value, json};
use std::io::{self, StdoutLock, Write};
use tailcue::{Frame, Status, Task, Update};
use tailcue_session::{Notification, PREAMBLE, hosting};
use tailcue_stream::{Body, Digest, Event, Reason, Row};

const FAILURE: Style = AnsiColor::Red.on_default();
const ASIDE: Style = Style::new().dimmed();

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// For a person
    Text,
    /// One object a line
    Json,
    /// <task-notification> elements, as a model reads them
    Xml,
}

pub struct Printer {
    format: Format,
    task: Task,
    /// Drops the colours unless stdout is a terminal that wants them.
    out: AutoStream<StdoutLock<'static>>,
}

impl Printer {
    pub fn new(format: Format, task: Task) -> Self {
        Printer { format, task, out: anstream::stdout().lock() }
    }

    pub fn started(&mut self) -> io::Result<()> {
        let Task { command, description, max_events, idle_timeout_ms, .. } = &self.task;
        let text = match self.format {
            Format::Text => return Ok(()),
            Format::Xml => PREAMBLE.into(),
            Format::Json => self.json(
                "started",
                json!({
                    "command": command, "description": description,
                    "max_events": max_events, "idle_timeout_ms": idle_timeout_ms,
                }),
            ),
        };
        self.print(text)
    }

    pub fn update(&mut self, update: &Update) -> io::Result<()> {
        let text = match self.format {
            Format::Text if !matches!(update, Update::Event(_)) => {
                // Stdout is for the command's lines, and a closed stderr is no reason to stop them.
                let _ = writeln!(anstream::stderr(), "{}", as_text(update));
                return Ok(());
            }
            Format::Text => as_text(update),
            Format::Json => self.as_json(update),
            Format::Xml => self.as_xml(update),
        };
        self.print(text)
    }

    fn print(&mut self, text: String) -> io::Result<()> {
        self.out.write_all((text + "\n").as_bytes())
    }

    fn as_json(&self, update: &Update) -> String {
        match update {
            Update::Event(event) => match hosting::source(event) {
                Event { seq, reason, state, body: Body::Line(row), .. } => self.json(
                    "line",
                    json!({"seq": seq, "line": row.line(), "text": row.text(), "reason": reason.map(reason_name), "state": state}),
                ),
                Event { seq, reason, state, body: Body::Digest(digest), .. } => self.json(
                    "digest",
                    json!({
                        "seq": seq, "first_line": digest.first_line(), "last_line": digest.last_line(),
                        "omitted": digest.omitted(), "text": digest.text(), "reason": reason.map(reason_name), "state": state,
                    }),
                ),
            },
            Update::Notice(text) => self.json("notice", json!({"text": text})),
            Update::Ended(task) => self.json(
                "ended",
                json!({
                    "status": task.status().to_string(), "result": task.ending.map(|ending| ending.cause.to_string()),
                    "events": task.tally.events, "lines": task.tally.lines, "omitted": task.tally.omitted,
                    "shown": task.tally.shown, "filtered": task.tally.filtered, "blank": task.tally.blank,
                    "swept": task.ending.map(|ending| ending.swept), "notes": task.notes,
                }),
            ),
        }
    }

    fn json(&self, kind: &str, fields: Value) -> String {
        let mut object = json!({"v": 1, "type": kind, "task_id": self.task.task_id});
        if let (Value::Object(object), Value::Object(fields)) = (&mut object, fields) {
            object.extend(fields);
        }
        // Some readers split lines at these too, and JSON does not require escaping them.
        object.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
    }

    fn as_xml(&self, update: &Update) -> String {
        let state = if let Update::Event(event) = update { event.state } else { None };
        let task = Task { state, ..self.task.clone() };
        let notification = match update {
            Update::Event(event) => {
                let reason = hosting::source(event).reason;
                Some(Notification::events(&task, event.seq, event.seq, event.text().into()).because(reason))
            }
            Update::Notice(text) => Some(Notification::notice(&self.task, text.clone())),
            Update::Ended(task) => task.ending.map(|ending| Notification::ending(task, ending.cause, "")),
        };
        notification.map(|notification| notification.render(Frame::Xml)).unwrap_or_default()
    }
}

fn as_text(update: &Update) -> String {
    match update {
        Update::Event(event) => match &hosting::source(event).body {
            Body::Line(row) => painted(row.text(), style_of(row)),
            Body::Digest(digest) => digest_text(digest),
        },
        Update::Notice(text) => painted(&format!("[tailcue: {text}]"), AnsiColor::Yellow.on_default()),
        Update::Ended(task) => {
            let result = task.ending.map(|ending| ending.cause.to_string()).unwrap_or_default();
            let mut details = task.counts();
            if task.tally.omitted + task.tally.filtered > 0 {
                details += &format!("; all of it: tailcue logs {}", task.task_id);
            }
            let verdict = painted(&format!("{}: {result}", task.status()), status_style(task.status()).bold());
            let notes: String = task.notes.iter().map(|note| format!("\n{note}")).collect();
            format!("{verdict} {}{notes}", painted(&format!("({details})"), ASIDE))
        }
    }
}

fn digest_text(digest: &Digest) -> String {
    let mut rows = digest.rows().iter();
    let lines = digest.text().split('\n').map(|line| {
        // Only a row starts with a digit: its line number.
        let row = line.split_once(' ').filter(|_| line.starts_with(|c: char| c.is_ascii_digit()));
        match row.and_then(|parts| Some((parts, rows.next()?))) {
            Some(((number, text), row)) => format!("{} {}", painted(number, ASIDE), painted(text, style_of(row))),
            None => painted(line, ASIDE),
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Running => AnsiColor::Cyan.on_default(),
        Status::Completed => AnsiColor::Green.on_default(),
        Status::Failed => FAILURE,
        Status::Cancelled => AnsiColor::Yellow.on_default(),
    }
}

fn style_of(row: &Row) -> Style {
    if row.looks_like_failure() { FAILURE } else { Style::new() }
}

fn painted(text: &str, style: Style) -> String {
    format!("{style}{text}{style:#}")
}

/// Which budget a new failure is charged to is nothing to a reader.
fn reason_name(reason: Reason) -> Value {
    json!(if reason == Reason::NewFailureWhileBusy { Reason::NewFailure } else { reason })
}
