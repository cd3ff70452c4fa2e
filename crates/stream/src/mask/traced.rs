//! Secrets that a script has set under `set -x`. Its trace shows them again wherever they are used, with no name.

use super::{labels, names, values};
use std::collections::VecDeque;
use std::ops::Range;

/// Each costs a search of every line that is masked.
const MAX_VALUES: usize = 16;

#[derive(Clone, Default)]
pub(super) struct Traced {
    values: VecDeque<String>,
}

impl Traced {
    /// Takes the next line, and says where it has a value that was set.
    pub(super) fn find(&mut self, line: &str) -> Vec<Range<usize>> {
        if let Some(value) = secret_set_by(line).filter(|value| self.values.iter().all(|known| known != value)) {
            self.values.push_front(value.to_owned());
            self.values.truncate(MAX_VALUES);
        }
        self.values.iter().flat_map(|value| super::places_of(value, line)).collect()
    }
}

/// The value in `+ API_TOKEN=X` or `++ export 'API_TOKEN=X'`.
fn secret_set_by(line: &str) -> Option<&str> {
    let command = line.strip_prefix('+')?.trim_start_matches('+').strip_prefix(' ')?;
    let setting = ["export ", "local "].iter().find_map(|word| command.strip_prefix(word)).unwrap_or(command);
    let (name, rest) = unquoted(setting).split_once('=')?;
    let kind = names::kind_of(name).filter(|_| !name.contains(' '))?;
    let value = unquoted(rest);
    values::is_secret_anywhere(kind, value).then_some(value)
}

fn unquoted(text: &str) -> &str {
    labels::quoted(text).map_or(text, |within| &text[within])
}
