//! Keeps blocking work off the caller's executor, whichever that is.

use futures_channel::oneshot;

/// Runs `work` on a thread of its own. If the future is dropped, so is the result.
pub(super) async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, String> {
    let (sender, result) = oneshot::channel();
    let run = move || {
        if !sender.is_canceled() {
            let _ = sender.send(work());
        }
    };
    std::thread::Builder::new().name("tool".into()).spawn(run).map_err(|error| format!("tailcue failed: {error}"))?;
    result.await.map_err(|_| "tailcue failed: the call panicked.".into())
}
