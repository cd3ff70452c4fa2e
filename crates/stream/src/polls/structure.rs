//! What a line of a poll's result is about, where it does not say so itself: `"status": "down"` is about some service.

/// The fields that name a record.
const NAMES: [&str; 8] = ["name", "id", "key", "title", "service", "host", "unit", "container"];

/// For each line, the line that it is about: the name of its record, or else the heading that it is indented under.
pub(super) fn subjects(lines: &[&str]) -> Vec<Option<usize>> {
    let parents = parents(lines);
    let mut subjects = parents.clone();
    for record in records(lines, &parents) {
        let is_name =
            |at: &&usize| field(lines[**at]).is_some_and(|key| NAMES.iter().any(|name| name.eq_ignore_ascii_case(key)));
        // An item of a list has no heading of its own, so its first line stands in for a name.
        let is_item = lines[record[0]].trim_start().starts_with("- ")
            || parents[record[0]].is_some_and(|at| lines[at].trim() == "{");
        let is_whole_result = parents[record[0]] == Some(0) && lines[0] == "{";
        let name = match record.iter().find(is_name) {
            Some(&name) => name,
            None if is_item => record[0],
            None => continue,
        };
        // A name that has lines under it would be about itself.
        if is_whole_result || parents.get(name + 1) == Some(&Some(name)) {
            continue;
        }
        for &at in record.iter().filter(|&&at| at != name) {
            subjects[at] = Some(name);
        }
    }
    subjects
}

/// The name before the colon or the equals sign.
fn field(line: &str) -> Option<&str> {
    let (key, _) = line.trim_start().trim_start_matches("- ").split_once([':', '='])?;
    Some(key.trim().trim_matches('"'))
}

/// For each line, the nearest one above it that is indented less.
fn parents(lines: &[&str]) -> Vec<Option<usize>> {
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut parents = Vec::with_capacity(lines.len());
    for (at, line) in lines.iter().enumerate() {
        let depth = line.len() - line.trim_start().trim_start_matches("- ").len();
        while open.last().is_some_and(|&(_, outer)| outer >= depth) {
            open.pop();
        }
        parents.push(open.last().map(|&(parent, _)| parent));
        // The rows of a table may be aligned to the right, and head nothing.
        if line.trim_end().ends_with(['{', '[', ':'])
            || !line.trim().contains("  ") && line.split_whitespace().count() == 1
        {
            open.push((at, depth));
        }
    }
    parents
}

/// The fields under one parent, split where a list's next item begins or a field comes again.
fn records(lines: &[&str], parents: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut fields: Vec<usize> = (0..lines.len()).filter(|&at| field(lines[at]).is_some()).collect();
    fields.sort_by_key(|&at| parents[at]);
    let mut records: Vec<Vec<usize>> = Vec::new();
    for at in fields {
        let goes_on = |record: &&mut Vec<usize>| {
            let first = record[0];
            parents[first] == parents[at]
                && field(lines[first]) != field(lines[at])
                && !lines[at].trim_start().starts_with("- ")
        };
        match records.last_mut().filter(goes_on) {
            Some(record) => record.push(at),
            None => records.push(vec![at]),
        }
    }
    records
}
