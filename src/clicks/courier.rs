//! Takes batches from the buffer to their stores, after the visitor has been answered.

use std::cell::RefCell;
use std::rc::Rc;

use super::buffer::{Buffer, Errand, Parcel, Unread};
use super::click::Click;
use super::client::ClickStore;
use super::protocol::random_id;
use crate::limits::clicks::{
    BATCH_INTERVAL_MILLIS, DELIVERY_MILLIS, FIRST_RETRY_MILLIS, HEAD_START_MILLIS,
    LONGEST_RETRY_MILLIS, UNREAD_VISITS,
};
use crate::model::ids::TenantId;
use crate::ports::{Fault, Platform};
use crate::problem::{Code, Problem};

/// Counts the click. It neither fails nor waits.
pub fn count(
    platform: &Rc<dyn Platform>,
    buffer: &Rc<RefCell<Buffer>>,
    tenant: &TenantId,
    click: &Click<&str>,
) {
    catch_up(platform, buffer);
    add(platform, buffer, tenant, click);
}

/// Counts a visit of a tenant whose batch is gathering, at the latest when that batch closes. Reading
/// a few dozen requests in one go takes far less than reading each between two others' responses.
pub fn count_soon(
    platform: &Rc<dyn Platform>,
    buffer: &Rc<RefCell<Buffer>>,
    tenant: &TenantId,
    visit: Unread,
) {
    buffer.borrow_mut().unread.push((tenant.clone(), visit));
    if buffer.borrow().unread.len() >= UNREAD_VISITS {
        catch_up(platform, buffer);
    }
}

fn catch_up(platform: &Rc<dyn Platform>, buffer: &Rc<RefCell<Buffer>>) {
    let unread = std::mem::take(&mut buffer.borrow_mut().unread);
    for (tenant, read) in unread {
        read(&|click| add(platform, buffer, &tenant, click));
    }
}

fn add(
    platform: &Rc<dyn Platform>,
    buffer: &Rc<RefCell<Buffer>>,
    tenant: &TenantId,
    click: &Click<&str>,
) {
    let nonce = || random_id(&**platform).unwrap_or(click.visitor as i64);
    for errand in click.stored(|click| buffer.borrow_mut().add(tenant, click, &nonce)) {
        let courier = Courier { platform: Rc::clone(platform), buffer: Rc::clone(buffer) };
        platform.wait_until(Box::pin(courier.run(errand)));
    }
}

/// Does what [`count`] does before the response, to a buffer that is then thrown away.
pub fn rehearse(click: &Click<&str>) {
    std::hint::black_box(
        click.stored(|click| Buffer::default().add(&TenantId::default(), click, &|| 1)),
    );
}

struct Courier {
    platform: Rc<dyn Platform>,
    buffer: Rc<RefCell<Buffer>>,
}

impl Courier {
    async fn run(self, errand: Errand) {
        let parcel = match errand {
            Errand::Send(parcel) => {
                self.platform.sleep(HEAD_START_MILLIS).await;
                Some(parcel)
            }
            Errand::Close { tenant, ticket, wait_millis } => {
                self.platform.sleep(wait_millis).await;
                catch_up(&self.platform, &self.buffer);
                self.buffer.borrow_mut().close(&tenant, ticket, self.platform.now())
            }
            Errand::Report => {
                self.platform.sleep(BATCH_INTERVAL_MILLIS).await;
                None
            }
        };
        if let clicks @ 1.. = self.buffer.borrow_mut().take_overflow() {
            self.platform.log("clicks_lost", &format!("{clicks} clicks: the buffer was full"));
        }
        if let Some(parcel) = parcel {
            let outcome = self.deliver(&parcel).await;
            if let (true, Err(problem)) = (self.buffer.borrow_mut().remove(parcel.ticket), outcome)
            {
                let cause = problem.into_fault();
                let detail =
                    format!("{} clicks of tenant {}: {cause}", parcel.clicks, parcel.tenant);
                self.platform.log("clicks_lost", &detail);
            }
        }
    }

    async fn deliver(&self, parcel: &Parcel) -> Result<(), Problem> {
        let store = ClickStore::of(&*self.platform, &parcel.tenant);
        let mut pause = FIRST_RETRY_MILLIS;
        loop {
            let Err(problem) = store.send::<()>(&parcel.message).await else { return Ok(()) };
            let left = parcel.sealed_at.millis() + DELIVERY_MILLIS - self.platform.now().millis();
            // Retries cannot help with these, and would spend the day's requests as well.
            if left <= 0 || matches!(problem.code, Code::Conflict | Code::DailyCap) {
                return Err(problem);
            }
            if matches!(problem.cause.as_deref(), Some(Fault::Overloaded(_))) {
                pause = LONGEST_RETRY_MILLIS;
            }
            self.buffer.borrow_mut().renew(parcel.ticket, self.platform.now());
            // Isolates that failed together should not return together.
            let jitter = parcel.ticket.nonce % (pause / 2);
            self.platform.sleep(left.min(pause - jitter)).await;
            pause = LONGEST_RETRY_MILLIS.min(2 * pause);
            if !self.buffer.borrow_mut().renew(parcel.ticket, self.platform.now()) {
                return Ok(());
            }
        }
    }
}
