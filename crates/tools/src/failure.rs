//! Why a tool did nothing.

use serde_json::Value;

/// Why a tool did nothing. Any error becomes a refusal with its message.
#[derive(Debug)]
pub enum Failure {
    /// The message is for the model.
    Refused(String),
    /// The approver has to find something out, and the call will then be made again. The model is told nothing.
    Deferred(Value),
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Failure::Refused(error.to_string())
    }
}
