//! What a store keeps in memory. The other files each add their methods to it.

use std::cell::Cell;
use std::rc::Rc;

use super::host::Host;
use crate::model::time::Timestamp;
use crate::ports::Fault;

/// It holds no clicks, since an evicted object's memory is not freed promptly.
pub struct Store {
    pub(super) host: Box<dyn Host>,
    pub(super) has_schema: Cell<bool>,
    pub(super) backlog: Cell<Option<Backlog>>,
    pub(super) alarm: Cell<Option<Timestamp>>,
}

impl Store {
    pub fn new(host: Box<dyn Host>) -> Rc<Self> {
        let (has_schema, backlog, alarm) = Default::default();
        Rc::new(Self { host, has_schema, backlog, alarm })
    }
}

/// The size of the inbox.
#[derive(Clone, Copy, Default)]
pub struct Backlog {
    pub(super) batches: i64,
    pub(super) bytes: i64,
}

/// Makes the next piece of a streamed answer.
pub type Pieces = Box<dyn FnMut(&Store) -> Result<Option<Vec<u8>>, Fault>>;
