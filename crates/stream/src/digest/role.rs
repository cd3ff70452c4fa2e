//! Which lines of a burst are content, and which give way to it whatever room there is.

use crate::Row;
use crate::features::{Features, after_prefix};

/// What a line is to a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RowRole {
    Content,
    /// There is nothing behind its prefix.
    Blank,
    /// It is a stack frame in a library.
    Frame,
    /// It belongs to such a frame, as the quoted source or the function's name does.
    FramePart,
    /// It is part of an echoed script.
    Script,
    /// It is a progress bar that a later one has made out of date.
    OldBar,
}

/// The role of each row. News and the last line that says anything are always content.
pub(super) fn roles(rows: &[Row]) -> Vec<RowRole> {
    let mut roles: Vec<RowRole> = rows.iter().map(own_role).collect();
    for at in (0..rows.len()).filter(|&at| rows[at].features.library) {
        mark_parts(rows, at, &mut roles);
    }
    let bars: Vec<usize> = (0..rows.len()).filter(|&at| rows[at].features.bar).collect();
    for &at in bars.iter().rev().skip(1) {
        roles[at] = RowRole::OldBar;
    }
    let mut start = 0;
    while start < rows.len() {
        let is_frame = |role: &RowRole| matches!(role, RowRole::Frame | RowRole::FramePart);
        let frames = roles[start..].iter().take_while(|role| is_frame(role)).count();
        let script = roles[start..].iter().take_while(|role| **role == RowRole::Script).count();
        if frames + script == 1 {
            // One line reads better than a mark that stands for it.
            roles[start] = RowRole::Content;
        } else if let Some(origin) = origin(rows, start..start + frames) {
            roles[origin] = RowRole::Content;
        }
        start += (frames + script).max(1);
    }
    let last = roles.iter().rposition(|role| *role != RowRole::Blank).unwrap_or(rows.len().saturating_sub(1));
    for (at, role) in roles.iter_mut().enumerate() {
        if rows[at].news || at == last {
            *role = RowRole::Content;
        }
    }
    roles
}

fn own_role(row: &Row) -> RowRole {
    match row.features {
        Features { blank: true, .. } => RowRole::Blank,
        Features { library: true, .. } => RowRole::Frame,
        Features { script: true, .. } => RowRole::Script,
        _ => RowRole::Content,
    }
}

fn body(row: &Row) -> &str {
    after_prefix(&row.text)
}

fn depth(row: &Row) -> usize {
    body(row).bytes().take_while(u8::is_ascii_whitespace).count()
}

/// Python writes the innermost frame last, and quotes source under each frame.
fn is_python_frame(row: &Row) -> bool {
    body(row).trim_start().starts_with("File \"")
}

/// Marks the other lines of the library frame at `at`.
fn mark_parts(rows: &[Row], at: usize, roles: &mut [RowRole]) {
    let frame = &rows[at];
    if is_python_frame(frame) {
        let is_quote = |pair: &&[Row]| {
            pair[0].next_index() == pair[1].index && depth(&pair[1]) > depth(frame) && !pair[1].features.library
        };
        let quoted = rows[at..].windows(2).take_while(is_quote).count();
        roles[at + 1..=at + quoted].fill(RowRole::FramePart);
    } else if let Some(above) = at.checked_sub(1).filter(|&above| rows[above].next_index() == frame.index) {
        // Rust and Go write a function's name, and its place on a deeper line below.
        let name = body(&rows[above]).trim();
        let is_numbered = name.split_once(": ").is_some_and(|(number, _)| number.parse::<u16>().is_ok());
        let is_name = is_numbered || body(frame).starts_with("\t/");
        if is_name && depth(&rows[above]) < depth(frame) {
            roles[above] = RowRole::FramePart;
        }
    }
}

/// The frame in the run `frames` that raised the failure, if the run touches the failure's message.
/// It says which library objected.
fn origin(rows: &[Row], frames: std::ops::Range<usize>) -> Option<usize> {
    let last = frames.clone().rfind(|&at| rows[at].features.library)?;
    let (origin, message) =
        if is_python_frame(&rows[last]) { (last, frames.end) } else { (frames.start, frames.start.checked_sub(1)?) };
    let message = rows.get(message)?;
    (message.features.is_failure() && !is_python_frame(message)).then_some(origin)
}
