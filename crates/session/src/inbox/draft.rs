//! A delivery in the making. It owns its contents, so it is rendered with no lock held.

use super::content::Content;
use super::frame::{self, Frame, Layout, PREAMBLE};
use super::pack::pack;

/// What was pending for each monitor, the longest unserved first.
pub(crate) struct Draft(pub(super) Vec<Content>);

pub(crate) struct RenderedDraft {
    pub(super) text: String,
    /// The contents in the text, each with the numbers of its lines there.
    pub(super) sent: Vec<(Content, Vec<u64>)>,
    /// Those for which there was no room.
    pub(super) leftovers: Vec<Content>,
}

impl Draft {
    pub(crate) fn render(self, layout: Layout) -> RenderedDraft {
        let Draft(mut contents) = self;
        contents.sort_by_cached_key(Content::rank);
        // The head can only get shorter if some monitors are left out.
        let room = layout.max_chars.saturating_sub(head(&contents, layout.frame).chars().count());
        let elements = pack(&contents, layout, room);
        let leftovers = contents.split_off(elements.len());
        let mut text = head(&contents, layout.frame);
        let mut sent = Vec::new();
        for (content, rendered) in contents.into_iter().zip(elements) {
            text.extend(["\n", &rendered.text]);
            sent.push((content, rendered.lines));
        }
        RenderedDraft { text, sent, leftovers }
    }
}

impl RenderedDraft {
    pub(crate) fn has_leftovers(&self) -> bool {
        !self.leftovers.is_empty()
    }
}

/// What a delivery says before its notifications.
fn head(contents: &[Content], frame: Frame) -> String {
    let news: Vec<_> = contents.iter().map(|content| (&content.task, content.news())).collect();
    let is_repeat = contents.iter().any(|content| content.pending.is_repeat);
    format!("{}\n{PREAMBLE}", frame::headline(&news, is_repeat, frame))
}
