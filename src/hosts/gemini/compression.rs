//! Notices an automatic compression, for which Gemini CLI has no hook, by the summary in the next request.

use serde_json::Value;
use std::hash::{DefaultHasher, Hash, Hasher};

/// In a hook's input: a hash of the summary that the conversation starts with, or null.
const SUMMARY: &str = "tailcue_summary";
/// What Gemini CLI has the model answer to a summary.
const ACKNOWLEDGEMENT: &str = "Got it. Thanks for the additional context!";

/// The hook's part: puts that hash in the place of the whole request.
pub fn shrink(input: &mut Value) {
    let request = input["llm_request"].take();
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    if let Some(at) = messages.iter().rposition(|message| message["content"] == ACKNOWLEDGEMENT) {
        // Two summaries may be alike, so the first message that was kept after the summary is hashed too.
        let mut hasher = DefaultHasher::new();
        for message in messages.iter().take(at + 2) {
            message.to_string().hash(&mut hasher);
        }
        input[SUMMARY] = hasher.finish().into();
    }
}

#[derive(Default)]
pub struct Compressions {
    summary: Option<u64>,
    /// The user has typed `/compress`, which has a hook of its own.
    pub is_announced: bool,
}

impl Compressions {
    /// Whether this request is the first after a compression that no other hook has told of.
    pub fn is_new(&mut self, input: &Value) -> bool {
        let summary = input[SUMMARY].as_u64();
        let is_announced = std::mem::take(&mut self.is_announced);
        let before = std::mem::replace(&mut self.summary, summary);
        summary.is_some() && summary != before && !is_announced
    }
}
