//! Notices the end of the client's input.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::Notify;

/// A reader that signals when it ends or fails.
pub struct Watched<R> {
    reader: R,
    ended: Arc<Notify>,
}

impl<R> Watched<R> {
    pub fn new(reader: R, ended: Arc<Notify>) -> Self {
        Watched { reader, ended }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Watched<R> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let room = buf.remaining();
        let result = ready!(Pin::new(&mut self.reader).poll_read(cx, buf));
        if room > 0 && buf.remaining() == room {
            self.ended.notify_one();
        }
        Poll::Ready(result)
    }
}
