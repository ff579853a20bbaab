//! What lives from one request to the next, and the handle through which a request reaches it.
//!
//! Requests share plain data only: awaiting what another request completes fails in workerd, and
//! so no borrow of these cells is held across an await.

pub mod budget;
pub mod cache;
pub mod fills;
pub mod settings;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::clicks;
use crate::limits::Plan;
use crate::limits::api::{D1_RESEND_MILLIS, D1_SENDS};
use crate::model::ids::LinkId;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Platform, Rows, Statement, random};

#[derive(Default)]
pub struct Isolate {
    pub cache: RefCell<cache::RecordCache>,
    pub budget: RefCell<budget::FruitlessBudget>,
    /// For slugs below a forwarder that KV lacks. Apart, so that it cannot cause a 429.
    pub below_budget: RefCell<budget::FruitlessBudget>,
    pub clicks: Rc<RefCell<clicks::Buffer>>,
    pub fills: fills::PendingFills,
    last_link: Cell<LinkId>,
}

/// One invocation's platform, and the isolate that it runs in.
#[derive(Clone)]
pub struct App {
    pub platform: Rc<dyn Platform>,
    pub isolate: Rc<Isolate>,
}

/// How a batch ended, and whether a send that reported failure may have been applied.
pub struct Sent {
    pub result: Result<Vec<Rows>, Fault>,
    pub in_doubt: bool,
    pub sends: u32,
}

impl App {
    pub fn now(&self) -> Timestamp {
        self.platform.now()
    }

    pub fn plan(&self) -> Plan {
        settings::plan(&*self.platform).unwrap_or(Plan::Free)
    }

    pub fn random(&self) -> Result<u64, Fault> {
        random(&*self.platform).map(u64::from_le_bytes)
    }

    /// An id for a new link, above any that this isolate gave out before.
    pub fn next_link_id(&self, now: Timestamp, random: u64) -> LinkId {
        let id = LinkId::at(now, random).max(LinkId(self.isolate.last_link.get().0 + 1));
        self.isolate.last_link.set(id);
        id
    }

    /// Sends a batch, and again after a passing fault. It must be safe to apply twice.
    pub async fn send(&self, statements: &[Statement]) -> Sent {
        let mut sends = 1;
        loop {
            match self.platform.batch(statements).await {
                Err(Fault::Transient(_)) if sends < D1_SENDS => {
                    self.platform.sleep(D1_RESEND_MILLIS << sends).await;
                    sends += 1;
                }
                result => {
                    let unsure = matches!(result, Err(Fault::Transient(_) | Fault::Other(_)));
                    return Sent { result, in_doubt: sends > 1 || unsure, sends };
                }
            }
        }
    }

    /// As [`App::send`], for the rows of the last statement.
    pub async fn send_for_rows(&self, statements: &[Statement]) -> Result<Rows, Fault> {
        Ok(self.send(statements).await.result?.pop().unwrap_or_default())
    }
}
