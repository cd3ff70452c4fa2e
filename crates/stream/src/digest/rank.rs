//! Which lines of a burst matter most.

use crate::Row;
use crate::row::cut;
use crate::signs::Severity;
use std::collections::HashMap;

/// What a digest's header takes.
const HEADER_CHARS: usize = 50;
/// What a line's number and its share of the gap marks take.
const ROW_OVERHEAD: usize = 8;
/// Under pressure a line keeps this much.
const SHORT_LINE_CHARS: usize = 300;

/// How much each row is worth showing.
pub(super) fn scores(rows: &[Row]) -> Vec<f32> {
    let end = rows.last().map_or(0, Row::next_index);
    let mut earlier: HashMap<u64, f32> = HashMap::new();
    let own: Vec<f32> = rows
        .iter()
        .map(|row| {
            let before = earlier.entry(row.template).or_default();
            *before += 1.0;
            let wording = match row.signs.severity {
                Severity::Fatal => 12.0,
                Severity::Failure => 8.0,
                Severity::Trouble => 3.0,
                Severity::Warning => 1.0,
                Severity::None => 0.0,
            };
            let location = if row.signs.location { 2.0 } else { 0.0 };
            let news = if row.news { 8.0 } else { 0.0 };
            (wording + location + news) / before.sqrt()
        })
        .collect();
    (0..rows.len())
        .map(|at| {
            let row = &rows[at];
            let near = (at.saturating_sub(8)..rows.len().min(at + 4)).map(|other| {
                let fade: f32 = if other < at && row.signs.indented { 0.85 } else { 0.7 };
                own[other] * fade.powf(row.index.abs_diff(rows[other].index) as f32)
            });
            let from_end = (end - row.next_index()) as f32;
            near.fold(0.0, f32::max) * (1.0 + 100.0 / (100.0 + from_end))
                + 1.0 / row.frequency as f32
                + 12.0 / (1.0 + from_end / 3.0)
        })
        .collect()
}

/// The rows to show in about `budget` characters, in order.
pub(super) fn select(rows: &[Row], budget: usize) -> Vec<Row> {
    let cost = |row: &Row, limit: usize| row.text.chars().count().min(limit) + ROW_OVERHEAD;
    let mut room = budget.saturating_sub(HEADER_CHARS);
    let wanted = worth_showing(rows);
    let mut order: Vec<usize> = (0..rows.len()).filter(|&at| wanted[at]).collect();
    if order.iter().map(|&at| cost(&rows[at], usize::MAX)).sum::<usize>() <= room {
        return order.into_iter().map(|at| rows[at].clone()).collect();
    }
    let limit = SHORT_LINE_CHARS.min(room / 2);
    let scores = scores(rows);
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order.retain(|&at| room.checked_sub(cost(&rows[at], limit)).map(|left| room = left).is_some());
    order.sort_unstable();
    order.into_iter().map(|at| Row { text: cut(&rows[at].text, limit), ..rows[at].clone() }).collect()
}

/// In output that mostly goes on as before, only what is new, the surroundings of a failure
/// and the last line are worth any words. Otherwise every line is.
fn worth_showing(rows: &[Row]) -> Vec<bool> {
    let familiar = rows.iter().filter(|row| row.familiar).count();
    if rows.len() <= 2 || familiar * 2 <= rows.len() {
        return vec![true; rows.len()];
    }
    let mut wanted: Vec<bool> = rows.iter().map(|row| !row.familiar || row.signs.is_failure()).collect();
    for (at, _) in rows.iter().enumerate().filter(|(_, row)| !row.familiar && row.signs.is_failure()) {
        wanted[at.saturating_sub(1)..rows.len().min(at + 2)].fill(true);
    }
    wanted[rows.len() - 1] = true;
    wanted
}
