//! How a check's answer names a monitor, an edit and a time.

use super::edits::Edit;
use crate::task::label;
use crate::{Frame, Task};
use std::time::Instant;

pub(super) fn name(task: &Task) -> String {
    format!("\"{}\"", Frame::Xml.escape(&task.description))
}

pub(super) fn changed(edit: &Edit) -> String {
    let path = Some(label(&edit.path.to_string_lossy())).filter(|path| !path.is_empty());
    format!("{} changed {}", Frame::Xml.escape(path.as_deref().unwrap_or("the project's folder")), ago(edit.at))
}

pub(super) fn ago(at: Instant) -> String {
    format!("{} ago", crate::notes::age(at.elapsed()))
}
