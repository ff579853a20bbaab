//! Keeps rare work out of the functions that every redirect runs. A fresh isolate compiles each
//! function whole when it is first called, so whatever is inlined there delays its first visitor.

use futures_util::future::LocalBoxFuture;

/// The future behind a pointer: its code is not inlined, and its state does not enlarge the caller's.
#[inline(never)]
pub fn apart<'a, T>(future: impl Future<Output = T> + 'a) -> LocalBoxFuture<'a, T> {
    Box::pin(future)
}
