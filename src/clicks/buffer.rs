//! The clicks that an isolate has yet to deliver. It decides who sends what, and sends nothing.

use std::rc::Rc;

use super::block::Builder;
use super::click::{Click, Stored};
use super::protocol::{Call, Ticket};
use crate::limits::clicks::{
    BATCH_BYTES, BATCH_INTERVAL_MILLIS, BATCH_OVERHEAD_BYTES, BUFFER_BYTES, LEASE_MILLIS,
    TAKEOVER_MILLIS, TAKEOVERS_PER_VISIT,
};
use crate::model::Map;
use crate::model::ids::TenantId;
use crate::model::time::Timestamp;

/// What a visit must do after it has been answered.
#[derive(Debug, PartialEq)]
pub enum Errand {
    /// Wait, and then seal and send the batch that this visit opened.
    Close {
        tenant: TenantId,
        ticket: Ticket,
        wait_millis: i64,
    },
    Send(Parcel),
    /// Wait, and then log how many clicks found no room.
    Report,
}

/// A sealed batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Parcel {
    pub tenant: TenantId,
    pub ticket: Ticket,
    pub clicks: usize,
    pub message: Rc<[u8]>,
    pub sealed_at: Timestamp,
}

/// A visit whose request has yet to be read. It lends its click, if it turns out to be one.
pub type Unread = Box<dyn FnOnce(&dyn Fn(&Click<&str>))>;

struct Open {
    ticket: Ticket,
    clicks: Builder,
}

#[derive(Default)]
struct Lane {
    open: Option<Open>,
    next_send: Timestamp,
}

#[derive(Default)]
pub struct Buffer {
    lanes: Map<TenantId, Lane>,
    /// Each with the time by which its sender must show that it is alive.
    parcels: Map<Ticket, (Parcel, Timestamp)>,
    pub(super) unread: Vec<(TenantId, Unread)>,
    bytes: usize,
    overflowed: usize,
    next_sweep: Timestamp,
}

impl Buffer {
    /// Whether the tenant has an open batch with a sender who will come back for it.
    pub fn is_gathering(&self, tenant: &TenantId, now: Timestamp) -> bool {
        self.lanes.get(tenant).is_some_and(|lane| lane.open.is_some() && now < lane.next_send)
    }

    /// Most clicks join an open batch, and give no errand. `nonce` is asked only for a new one.
    pub fn add(
        &mut self,
        tenant: &TenantId,
        click: &Stored<'_>,
        nonce: &dyn Fn() -> i64,
    ) -> Vec<Errand> {
        let (now, mut errands) = (click.time, Vec::new());
        if now >= self.next_sweep {
            self.sweep(now, &mut errands);
        }
        if self.bytes >= BUFFER_BYTES {
            self.overflowed += 1;
            if self.overflowed == 1 {
                errands.push(Errand::Report);
            }
            return errands;
        }
        if let Some(Lane { open: Some(open), next_send }) = self.lanes.get_mut(tenant) {
            let before = open.clicks.bytes();
            let has_sender = now < next_send.plus(TAKEOVER_MILLIS);
            if has_sender && before < BATCH_BYTES && open.clicks.push(click) {
                self.bytes += open.clicks.bytes() - before;
                return errands;
            }
            errands.extend(self.seal(tenant, now).map(Errand::Send));
        }

        let mut open =
            Open { ticket: Ticket { at: now, nonce: nonce() }, clicks: Builder::default() };
        let _taken = open.clicks.push(click);
        self.bytes += BATCH_OVERHEAD_BYTES + open.clicks.bytes();
        let lane = self.lanes.entry(tenant.clone()).or_default();
        let wait_millis = (lane.next_send.millis() - now.millis()).min(BATCH_INTERVAL_MILLIS);
        let ticket = lane.open.insert(open).ticket;
        if wait_millis > 0 {
            errands.push(Errand::Close { tenant: tenant.clone(), ticket, wait_millis });
        } else {
            errands.extend(self.seal(tenant, now).map(Errand::Send));
        }
        errands
    }

    /// The batch, unless another visit has sealed it.
    pub fn close(&mut self, tenant: &TenantId, ticket: Ticket, now: Timestamp) -> Option<Parcel> {
        self.lanes.get(tenant)?.open.as_ref().filter(|open| open.ticket == ticket)?;
        self.seal(tenant, now)
    }

    fn seal(&mut self, tenant: &TenantId, now: Timestamp) -> Option<Parcel> {
        let lane = self.lanes.get_mut(tenant)?;
        let Open { ticket, clicks } = lane.open.take()?;
        lane.next_send = now.plus(BATCH_INTERVAL_MILLIS);
        self.bytes -= clicks.bytes();
        let (clicks, message) = (clicks.clicks(), Call::Ingest(ticket).message(&clicks.finish()));
        self.bytes += message.len();
        let parcel = Parcel {
            tenant: tenant.clone(),
            ticket,
            clicks,
            message: message.into(),
            sealed_at: now,
        };
        self.parcels.insert(ticket, (parcel.clone(), now.plus(LEASE_MILLIS)));
        Some(parcel)
    }

    /// Notes that the parcel's sender is alive, and says whether it still has to be sent.
    pub fn renew(&mut self, ticket: Ticket, now: Timestamp) -> bool {
        self.parcels.get_mut(&ticket).map(|(_, lease)| *lease = now.plus(LEASE_MILLIS)).is_some()
    }

    /// Says whether the parcel was still here.
    pub fn remove(&mut self, ticket: Ticket) -> bool {
        let removed = self.parcels.remove(&ticket);
        removed
            .map(|(parcel, _)| self.bytes -= BATCH_OVERHEAD_BYTES + parcel.message.len())
            .is_some()
    }

    /// How many clicks found no room since this was last asked.
    pub fn take_overflow(&mut self) -> usize {
        std::mem::take(&mut self.overflowed)
    }

    /// Hands this visit the batches whose senders have vanished, whichever tenant they are for.
    fn sweep(&mut self, now: Timestamp, errands: &mut Vec<Errand>) {
        self.lanes.retain(|_, lane| lane.open.is_some() || now < lane.next_send);
        let abandoned = self.parcels.values_mut().filter(|(_, lease)| now >= *lease);
        for (parcel, lease) in abandoned.take(TAKEOVERS_PER_VISIT) {
            *lease = now.plus(LEASE_MILLIS);
            errands.push(Errand::Send(parcel.clone()));
        }
        let room = TAKEOVERS_PER_VISIT - errands.len();
        let late =
            self.lanes.iter().filter(|(_, lane)| now >= lane.next_send.plus(TAKEOVER_MILLIS));
        let late: Vec<TenantId> = late.map(|(tenant, _)| tenant.clone()).take(room).collect();
        errands.extend(late.iter().filter_map(|tenant| self.seal(tenant, now)).map(Errand::Send));
        if errands.len() < TAKEOVERS_PER_VISIT {
            self.next_sweep = now.plus(BATCH_INTERVAL_MILLIS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clicks::block::Block;
    use crate::clicks::samples::{NOON, plain_click};

    fn tenant(number: usize) -> TenantId {
        format!("t{number}").parse().unwrap()
    }

    fn add(buffer: &mut Buffer, number: usize, millis: i64) -> Vec<Errand> {
        let nonce = || fastrand::i64(1..1 << 52);
        plain_click(NOON.plus(millis), 1).stored(|click| buffer.add(&tenant(number), click, &nonce))
    }

    /// Delivers what is to be sent now, and gives the number of clicks in each batch.
    fn deliver(buffer: &mut Buffer, errands: Vec<Errand>) -> Vec<usize> {
        let parcels = errands.into_iter().filter_map(|errand| match errand {
            Errand::Send(parcel) if buffer.remove(parcel.ticket) => Some(parcel),
            _ => None,
        });
        let size = |parcel: Parcel| {
            Block::open(Call::read(&parcel.message).unwrap().1).unwrap().rows().len()
        };
        parcels.map(size).collect()
    }

    #[test]
    fn the_first_click_leaves_at_once_and_the_next_ones_share_a_batch_a_second_later() {
        let buffer = &mut Buffer::default();
        let first = add(buffer, 0, 0);
        assert_eq!(deliver(buffer, first), [1]);
        let [Errand::Close { ticket, wait_millis: 700, .. }] = add(buffer, 0, 300)[..] else {
            panic!("the second click should open a batch");
        };
        assert_eq!(add(buffer, 0, 400), []);
        let parcel = buffer.close(&tenant(0), ticket, NOON.plus(1000)).unwrap();
        assert_eq!(deliver(buffer, vec![Errand::Send(parcel)]), [2]);
        assert_eq!(buffer.bytes, 0);
    }

    #[test]
    fn a_full_batch_leaves_early_and_its_opener_sends_nothing() {
        let buffer = &mut Buffer::default();
        add(buffer, 0, 0);
        let [Errand::Close { ticket, .. }] = add(buffer, 0, 1)[..] else { panic!() };
        let errands: Vec<_> = (0..7000).flat_map(|_| add(buffer, 0, 2)).collect();
        assert!(matches!(deliver(buffer, errands)[..], [6000..7000]));
        assert_eq!(buffer.close(&tenant(0), ticket, NOON.plus(1000)), None);
    }

    #[test]
    fn batches_whose_senders_vanished_are_taken_over_by_visits_to_any_tenant() {
        let buffer = &mut Buffer::default();
        for number in 0..300 {
            for millis in 0..3 {
                add(buffer, number, millis);
            }
        }
        let mut delivered = 0;
        for visit in 0..60 {
            let errands = add(buffer, 1000 + visit, LEASE_MILLIS);
            assert!(errands.len() <= TAKEOVERS_PER_VISIT + 1);
            delivered += deliver(buffer, errands).iter().sum::<usize>();
        }
        assert_eq!((delivered, buffer.bytes), (3 * 300 + 60, 0));
        add(buffer, 0, 2 * LEASE_MILLIS);
        assert_eq!(buffer.lanes.len(), 1);
    }

    #[test]
    fn a_sender_that_is_still_retrying_keeps_its_batch() {
        let buffer = &mut Buffer::default();
        let [Errand::Send(parcel)] = &add(buffer, 0, 0)[..] else { panic!() };
        assert!(buffer.renew(parcel.ticket, NOON.plus(LEASE_MILLIS - 1)));
        assert_eq!(add(buffer, 1, LEASE_MILLIS).len(), 1);
    }

    #[test]
    fn past_its_bound_the_buffer_counts_what_it_drops() {
        let buffer = &mut Buffer::default();
        let errands: Vec<_> = (0..10_000).flat_map(|number| add(buffer, number, 0)).collect();
        assert!(buffer.bytes < BUFFER_BYTES + 2 * BATCH_OVERHEAD_BYTES);
        assert_eq!(errands.iter().filter(|errand| **errand == Errand::Report).count(), 1);
        assert_eq!(deliver(buffer, errands).len() + buffer.take_overflow(), 10_000);
        assert_eq!(buffer.bytes, 0);
    }
}
