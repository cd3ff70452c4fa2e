//! Draws `top`. Colour only repeats what a word or a mark already says.

use super::app::{App, Mode};
use super::pane::Pane;
use super::rates::GRAPH_COLUMNS;
use crate::table::Cells;
use crate::visible::visible;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Cell, Paragraph, Row, Table, Wrap};
use std::sync::LazyLock;
use tailcue::{Status, Task};

const KEYS: &[(&str, &str)] =
    &[("↑↓", "select"), ("PgUp PgDn ←→", "scroll"), ("End", "follow"), ("/", "search"), ("s", "stop"), ("q", "quit")];
const SEARCH_KEYS: &[(&str, &str)] = &[
    ("n", "older"),
    ("N", "newer"),
    ("PgUp PgDn", "scroll"),
    ("End", "follow"),
    ("/", "search"),
    ("s", "stop"),
    ("q", "quit"),
];

const EMPTY: &str = "No monitors yet.

They appear here when an agent starts one.
To connect an agent:  tailcue install HOST
To try one yourself:  tailcue run 'tail -f app.log'";

static COLOURED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()));

fn coloured(colour: Color) -> Style {
    if *COLOURED { Style::new().fg(colour) } else { Style::new() }
}

pub fn draw(frame: &mut Frame, app: &mut App) {
    let list_rows = app.tasks.len().min(usize::from(frame.area().height / 3).max(1));
    let [list, output, footer] =
        Layout::vertical([Length(list_rows as u16 + 1), Fill(1), Length(1)]).areas(frame.area());
    match app.selected() {
        Some(selected) => {
            draw_list(frame, list, app, selected, list_rows);
            if let Some(pane) = &mut app.pane {
                draw_output(frame, output, pane, &app.tasks[selected], (selected, app.tasks.len()));
            }
        }
        None => {
            let place = output.centered(Length(52), Length(6));
            frame.render_widget(Paragraph::new(EMPTY).wrap(Wrap { trim: false }), place);
        }
    }
    frame.render_widget(footer_line(app), footer);
}

fn draw_list(frame: &mut Frame, area: Rect, app: &App, selected: usize, rows: usize) {
    let number = |text: String| Cell::from(Line::from(text).right_aligned());
    let first = (selected + 1).saturating_sub(rows);
    let body = app.tasks.iter().enumerate().skip(first).take(rows).map(|(at, task)| {
        let cells = Cells::of(task);
        let colour = match task.status() {
            Status::Running => Color::Cyan,
            Status::Completed => Color::Green,
            Status::Failed => Color::Red,
            Status::Cancelled => Color::Yellow,
        };
        let row = Row::new([
            Cell::from(task.task_id.to_string().split_off("mon_".len())),
            Cell::from(cells.status).style(coloured(colour)),
            number(cells.age),
            number(cells.events),
            number(cells.omitted),
            app.rates.graph(task.task_id).into(),
            number(cells.memory),
            cells.ports.into(),
            cells.host.into(),
            cells.project.into(),
            cells.description.into(),
        ]);
        if at == selected { row.reversed() } else { row }
    });
    // A narrow terminal gives these four to the description; the pane's title has them.
    let optional = |columns| Length(if area.width >= 120 { columns } else { 0 });
    let widths = [
        Length(6),
        Length(9),
        Length(4),
        Length(6),
        Length(7),
        Length(GRAPH_COLUMNS as u16),
        optional(6),
        optional(10),
        optional(12),
        optional(14),
        Fill(1),
    ];
    let [age, events, omitted, memory] = ["AGE", "EVENTS", "OMITTED", "MEMORY"].map(|heading| number(heading.into()));
    let headings = [
        "ID".into(),
        "STATUS".into(),
        age,
        events,
        omitted,
        "RATE".into(),
        memory,
        "PORTS".into(),
        "HOST".into(),
        "PROJECT".into(),
        "DESCRIPTION".into(),
    ];
    frame.render_widget(Table::new(body, widths).header(Row::new(headings).bold()), area);
}

fn draw_output(frame: &mut Frame, area: Rect, pane: &mut Pane, task: &Task, (at, of): (usize, usize)) {
    let cells = Cells::of(task);
    let state = match (task.ending, pane.bottom) {
        (_, Some(_)) => "scrolled back".into(),
        (Some(ending), None) => ending.cause.to_string(),
        (None, None) => {
            let ports = task.ports_in_words().map(|ports| format!("port {ports}"));
            let words: Vec<String> = ["live".into()].into_iter().chain(ports).chain(task.memory_in_words()).collect();
            words.join(" · ")
        }
    };
    let block = Block::new()
        .borders(Borders::TOP)
        .title(Line::from(" > given to the agent ").right_aligned())
        .title(format!("─ {}/{of} · {} in {} · {state} ", at + 1, cells.host, cells.project));
    let [command, inner] = Layout::vertical([Length(1), Fill(1)]).areas(block.inner(area));
    frame.render_widget(block, area);
    frame.render_widget(Line::from(format!("$ {}", visible(&task.command).replace("\n    ", " "))).dim(), command);
    pane.resize(inner.height.into());
    if pane.lines.is_empty() {
        return frame.render_widget(pane.problem.as_deref().unwrap_or("No output.").dim(), inner);
    }

    let digits = pane.lines.iter().map(|line| line.number.max(1).ilog10() as usize + 1).max().unwrap_or(1);
    let [margin, text] = Layout::horizontal([Length(digits as u16 + 3), Fill(1)]).areas(inner);
    let (numbers, lines): (Vec<Line>, Vec<Line>) = (pane.lines.iter())
        .map(|line| {
            let given = !line.is_gap && pane.given.contains(&line.number);
            let mark = Span::styled(if given { "> " } else { "  " }, coloured(Color::Green).bold());
            let style = match Some(line.number) == pane.found {
                true => Style::new().reversed(),
                false if given => Style::new().bold(),
                false => Style::new(),
            };
            (
                Line::from(vec![mark, format!("{:>digits$}", line.number).dim()]),
                Line::styled(line.text.replace('\t', "    "), style),
            )
        })
        .unzip();
    frame.render_widget(Paragraph::new(numbers), margin);
    frame.render_widget(Paragraph::new(lines).scroll((0, pane.shift)), text);
}

fn footer_line(app: &App) -> Line<'_> {
    let keys = match (&app.mode, &app.message) {
        (Mode::Typing(text), _) => return format!("Search: {text}_  (Enter finds, Esc cancels)").into(),
        (Mode::ConfirmingStop(task), _) => {
            return Line::styled(
                format!("Stop this monitor? y/N  {}", Cells::of(task).description),
                coloured(Color::Yellow).bold(),
            );
        }
        (_, Some(message)) => return message.as_str().into(),
        _ if app.tasks.is_empty() => &KEYS[KEYS.len() - 1..],
        _ if app.pane.as_ref().is_some_and(|pane| pane.found.is_some()) => SEARCH_KEYS,
        _ => KEYS,
    };
    keys.iter().flat_map(|(key, action)| [key.bold(), format!(" {action}  ").dim()]).collect()
}
