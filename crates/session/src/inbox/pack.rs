//! Fits several monitors' pending events into one delivery.

use super::content::{Content, Rank, Rendered};
use super::frame::Layout;

/// The least room worth giving a monitor: its frame and a line or two.
const LEAST_SHARE: usize = 480;

/// Renders a prefix of `contents`, which are in order of rank, in `room` characters.
pub(super) fn pack(contents: &[Content], layout: Layout, room: usize) -> Vec<Rendered> {
    // Each element is preceded by a newline.
    let size = |rendered: &Rendered| rendered.chars + 1;
    let reports: Vec<_> = contents.iter().map(|content| (content, content.full_report())).collect();
    let whole: Vec<Rendered> = reports.iter().map(|(content, full)| content.render_whole(full, layout.frame)).collect();
    if whole.iter().map(size).sum::<usize>() <= room {
        return whole;
    }
    let needs: Vec<usize> =
        reports.iter().map(|(content, full)| size(&content.render_within(full, layout.frame, usize::MAX))).collect();
    let failures = contents.iter().take_while(|content| content.rank() <= Rank::FailedEnding).count();

    // Failures share most of the room first. Then as many others as fit get a little, and what
    // is left goes round again in the same order.
    let mut shares = Vec::new();
    let mut left = room;
    for (at, &need) in needs.iter().enumerate() {
        let least = if at < failures { (room * 6 / 10 / failures).max(2 * LEAST_SHARE) } else { LEAST_SHARE };
        let share = need.min(least).min(room);
        let Some(rest) = left.checked_sub(share) else { break };
        shares.push(share);
        left = rest;
    }
    let first = failures.min(shares.len());
    let (failing, others) = shares.split_at_mut(first);
    top_up(failing, &needs, &mut left);
    top_up(others, &needs[first..], &mut left);

    // A frame can be larger than its share; then later monitors wait, but the first always goes.
    let mut used = 0;
    let rendered = reports
        .iter()
        .zip(shares)
        .map(|((content, full), share)| content.render_within(full, layout.frame, share.saturating_sub(1)));
    rendered
        .take_while(|rendered| {
            let is_first = used == 0;
            used += size(rendered);
            is_first || used <= room
        })
        .collect()
}

/// Spreads `left` evenly over `shares`, none beyond its need.
fn top_up(shares: &mut [usize], needs: &[usize], left: &mut usize) {
    let mut order: Vec<usize> = (0..shares.len()).collect();
    order.sort_by_key(|&at| needs[at] - shares[at]);
    for (done, &at) in order.iter().enumerate() {
        let extra = (needs[at] - shares[at]).min(*left / (order.len() - done));
        shares[at] += extra;
        *left -= extra;
    }
}
