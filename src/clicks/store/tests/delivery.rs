//! Batches and slots count once, whatever goes wrong on the way.

use super::*;
use crate::clicks::samples::{plain_click, random_click};
use crate::limits::clicks::{INBOX_BATCHES, RECEIPT_MILLIS, TICKET_MILLIS, TOTALS_PAGE_LINKS};
use crate::model::time::HOUR;

#[test]
fn repeats_disorder_failures_and_evictions_count_each_click_once() {
    for seed in 0..4 {
        let (mut rig, rng) = (Rig::new(seed), &mut fastrand::Rng::with_seed(seed));
        rig.pass(11 * HOUR + 55 * MINUTE);
        let (mut unconfirmed, mut expected) = (Vec::new(), vec![0; 20]);
        let mut repeats: Vec<(Ticket, Vec<u8>)> = Vec::new();
        for _ in 0..1500 {
            rig.pass(rng.i64(0..4000));
            let clicks: Vec<_> = (0..rng.u8(1..6)).map(|_| random_click(rng, rig.now())).collect();
            for click in clicks.iter().filter(|click| !click.bot) {
                expected[(0..20).position(|index| link(index) == click.link_id).unwrap()] += 1;
            }
            unconfirmed.push((rig.ticket(), block_of(&clicks)));
            repeats.push(unconfirmed.last().unwrap().clone());
            rng.shuffle(&mut unconfirmed);
            let repeat = &repeats[repeats.len().saturating_sub(rng.usize(1..900))];

            rig.object.fail_after.set((rng.u8(..4) == 0).then(|| rng.u32(..12)));
            match rng.u8(..40) {
                0 => rig.evict(),
                1 => drop(rig.store.compact()),
                _ => {}
            }
            drop(rig.call::<()>(Call::Ingest(repeat.0), &repeat.1));
            unconfirmed.retain(|(ticket, block)| {
                rng.bool() || rig.call::<()>(Call::Ingest(*ticket), block).is_err()
            });
        }
        rig.object.fail_after.take();
        for (ticket, block) in unconfirmed {
            rig.call::<()>(Call::Ingest(ticket), &block).unwrap();
        }
        assert_eq!(rig.totals(0..20), expected, "seed {seed}");
        assert_eq!(rig.stats().clicks, expected.iter().sum::<u64>(), "seed {seed}");
    }
}

#[test]
fn a_batch_too_old_to_be_recognised_is_refused() {
    let rig = Rig::new(0);
    let (ticket, block) = (rig.ticket(), block_of(&[plain_click(NOON, 0)]));
    rig.pass(TICKET_MILLIS + 1);
    assert!(rig.call::<()>(Call::Ingest(ticket), &block).is_err());
    assert_eq!(rig.stats().clicks, 0);
}

#[test]
fn the_inbox_stays_bounded_though_the_object_is_evicted_after_every_batch() {
    let mut rig = Rig::new(0);
    for _ in 0..INBOX_BATCHES + 10 {
        rig.pass(MINUTE / 4);
        rig.send(&[plain_click(rig.now(), 0)]);
        rig.evict();
    }
    assert_eq!((rig.rows("inbox"), rig.totals(0..1)), (10, vec![INBOX_BATCHES as u64 + 10]));
}

#[test]
fn yesterdays_salt_is_deleted_and_a_visitor_cannot_be_followed_across_days() {
    let rig = Rig::new(0);
    let visit = || rig.send(&[Click { visitor: 7, ..plain_click(rig.now(), 0) }]);
    visit();
    visit();
    rig.pass(12 * HOUR + RECEIPT_MILLIS);
    assert_eq!((rig.rows("salts"), rig.rows("inbox"), rig.rows("receipts")), (0, 0, 0));
    visit();
    let csv = String::from_utf8(rig.body(Call::Export(Selection::everything()), &[])).unwrap();
    let visitors: Vec<_> = csv.lines().skip(1).map(|row| row.split(',').nth(2).unwrap()).collect();
    assert!(visitors[0] != visitors[1] && visitors[1] == visitors[2] && !visitors.contains(&"7"));
    assert_eq!((rig.stats().clicks, rig.stats().visitors), (3, 2));
}

#[test]
fn a_failed_night_is_logged_and_tried_again() {
    let rig = Rig::new(0);
    rig.send(&[plain_click(NOON, 0)]);
    rig.object.fail_after.set(Some(0));
    rig.pass(13 * HOUR);
    assert_eq!((rig.object.events.take(), rig.rows("salts")), (vec!["click_chores_failed"], 0));
}

#[test]
fn totals_stay_right_as_their_pages_split() {
    let (rig, links) = (Rig::new(0), 2 * TOTALS_PAGE_LINKS as u64 + 5);
    let mut indexes: Vec<u64> = (0..links).chain((0..links).step_by(7)).collect();
    fastrand::Rng::with_seed(0).shuffle(&mut indexes);
    let click = plain_click(NOON, 0);
    for batch in indexes.chunks(5000) {
        let of_link = |index: &u64| Click { link_id: link(*index), ..click.clone() };
        rig.send(&batch.iter().map(of_link).collect::<Vec<_>>());
    }
    let expected = (0..links).map(|index| 1 + u64::from(index % 7 == 0)).chain([0]);
    assert_eq!(rig.totals(0..links + 1), expected.collect::<Vec<_>>());
    assert!((2..=4).contains(&rig.rows("totals")));
}

#[test]
fn a_visit_that_asks_again_keeps_its_one_slot() {
    let mut rig = Rig::new(0);
    let visits = [rig.ticket(), rig.ticket(), rig.ticket()];
    let mut take = |index: usize, max_clicks| {
        rig.evict();
        let call = Call::TakeSlot { link: link(0), max_clicks, visit: visits[index] };
        rig.call::<bool>(call, &[]).unwrap()
    };
    assert_eq!(
        [0, 0, 1, 2, 1, 2].map(|visit| take(visit, 2)),
        [true, true, true, false, true, false]
    );
    assert!(take(2, 3), "a raised cap has room");
    rig.pass(DAY);
    assert_eq!((rig.rows("slots"), rig.call(Call::SlotsTaken(vec![link(0)]), &[])), (0, Ok([3])));
}
