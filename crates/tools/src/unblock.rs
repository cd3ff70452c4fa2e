//! Keeps blocking work off the caller's executor, whichever that is.

use futures_channel::oneshot;
use std::io;

/// Runs `work` on a thread of its own. If the future is dropped, so is the result. A panic is an error.
pub async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    let (sender, result) = oneshot::channel();
    let run = move || {
        if !sender.is_canceled() {
            let _ = sender.send(work());
        }
    };
    let failed = |cause: &dyn std::fmt::Display| io::Error::other(format!("tailcue failed: {cause}."));
    std::thread::Builder::new().name("tool".into()).spawn(run).map_err(|error| failed(&error))?;
    result.await.map_err(|_| failed(&"the call panicked"))
}
