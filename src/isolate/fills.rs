//! How many KV writes of new links this isolate has yet to make. Past a bound it takes on no more,
//! so that a run of bulk creates neither fills its memory nor holds up its other requests.

use std::cell::Cell;

use crate::limits::projection::PENDING_FILLS;
use crate::model::time::Timestamp;

#[derive(Default)]
pub struct PendingFills {
    count: Cell<usize>,
    /// By then every writer has ended, even one that was cut off and never said so.
    deadline: Cell<Timestamp>,
}

impl PendingFills {
    pub fn is_full(&self, now: Timestamp) -> bool {
        if now > self.deadline.get() {
            self.count.set(0);
        }
        self.count.get() >= PENDING_FILLS
    }

    pub fn begin(&self, count: usize, deadline: Timestamp) {
        if count > 0 {
            self.count.set(self.count.get() + count);
            self.deadline.set(self.deadline.get().max(deadline));
        }
    }

    pub fn end(&self, count: usize) {
        self.count.set(self.count.get().saturating_sub(count));
    }
}
