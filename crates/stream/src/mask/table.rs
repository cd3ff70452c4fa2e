//! Secrets in a table's column under their name, as psql and mysql print them.

use super::names::{self, SecretKind};
use super::values;
use std::ops::Range;

const BARS: [char; 3] = ['|', '│', '┃'];

/// The table that the last lines belong to, if one of its columns has a secret's name.
#[derive(Clone, Debug, Default)]
pub(super) struct Table {
    /// For each column, the kind of secret that its heading names. Empty outside such a table.
    columns: Vec<Option<SecretKind>>,
    /// A rule has followed the headings. Without one, they were just a line with a bar in it.
    has_rule: bool,
}

impl Table {
    /// Takes the next line, and says where its secrets are.
    pub(super) fn find(&mut self, line: &str) -> Vec<Range<usize>> {
        if !self.columns.is_empty() && is_rule(line) {
            self.has_rule = true;
            return Vec::new();
        }
        if !line.contains(BARS) {
            *self = Table::default();
            return Vec::new();
        }
        let cells = cells(line);
        if self.has_rule && cells.len() == self.columns.len() {
            let is_secret = |cell: &Range<usize>, kind| values::is_secret(kind, &line[cell.clone()]);
            let secrets = cells
                .into_iter()
                .zip(&self.columns)
                .filter(|(cell, kind)| kind.is_some_and(|kind| is_secret(cell, kind)));
            return secrets.map(|(cell, _)| cell).collect();
        }
        let heading =
            |cell: Range<usize>| Some(&line[cell]).filter(|name| !name.contains(' ')).and_then(names::kind_of);
        *self = Table { columns: cells.into_iter().map(heading).collect(), has_rule: false };
        if self.columns.iter().all(Option::is_none) {
            self.columns.clear();
        }
        Vec::new()
    }
}

/// Where the text between the bars is, without its padding.
fn cells(line: &str) -> Vec<Range<usize>> {
    let mut cells = Vec::new();
    let mut start = 0;
    for (end, bar) in line.match_indices(BARS).chain([(line.len(), "")]) {
        let text_start = end - line[start..end].trim_start().len();
        cells.push(text_start..text_start + line[start..end].trim().len());
        start = end + bar.len();
    }
    cells
}

fn is_rule(line: &str) -> bool {
    line.contains(['-', '─', '━', '═']) && !line.contains(char::is_alphanumeric)
}
