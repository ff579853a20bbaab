//! Retention, erasing, backup and load.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use serde_json::json;

use super::*;
use crate::clicks::query::{Clicks, Page};
use crate::clicks::samples::{plain_click, random_click};
use crate::clicks::store::Loaded;

/// Forty clicks a day for sixty days, in many segments.
fn two_months(retention: Option<&'static str>) -> Rig {
    let (rig, rng) = (Rig::new(1), &mut fastrand::Rng::with_seed(1));
    rig.object.retention.set(retention);
    for day in 0..60 {
        rig.pass(DAY);
        rig.send(&(0..40).map(|_| random_click(rng, rig.now())).collect::<Vec<_>>());
        if day % 3 == 0 {
            backup(&rig);
        }
    }
    rig
}

fn backup(rig: &Rig) -> Vec<String> {
    String::from_utf8(rig.body(Call::Backup, &[])).unwrap().lines().map(str::to_owned).collect()
}

fn load(rig: &Rig, lines: &[String]) -> u64 {
    lines.iter().map(|line| rig.call::<Loaded>(Call::Load, line.as_bytes()).unwrap().clicks).sum()
}

fn contents(rig: &Rig) -> (Vec<u8>, Vec<u64>, u64) {
    let [slots] = rig.call(Call::SlotsTaken(vec![link(3)]), &[]).unwrap();
    (rig.body(Call::Export(Selection::everything()), &[]), rig.totals(0..20), slots)
}

fn erase(rig: &Rig, index: u64) {
    let mut next = Some(0);
    while let Some(from) = next {
        next = rig.call(Call::Erase { link: link(index), from }, &[]).unwrap();
    }
}

#[test]
fn retention_deletes_old_clicks_and_keeps_the_totals() {
    let (kept, pruned) = (two_months(None), two_months(Some("10")));
    let stats = pruned.stats();
    assert_eq!(stats.clicks + stats.bot_clicks, 11 * 40);
    assert_eq!(pruned.totals(0..20), kept.totals(0..20));

    kept.object.retention.set(Some("10"));
    kept.pass(DAY);
    let stats = kept.stats();
    assert_eq!(stats.clicks + stats.bot_clicks, 10 * 40, "a new setting applies the next night");
}

#[test]
fn a_retention_setting_that_cannot_be_read_deletes_nothing() {
    for setting in ["0", "30 days", "-1"] {
        let rig = two_months(Some(setting));
        assert_eq!(rig.stats().clicks + rig.stats().bot_clicks, 60 * 40);
        assert!(rig.object.events.take().contains(&"bad_setting"));
    }
}

#[test]
fn erasing_a_link_takes_all_of_its_clicks_and_no_others() {
    let rig = two_months(Some("30"));
    let (before, lines) = (contents(&rig), backup(&rig));
    erase(&rig, 3);
    load(&rig, &lines);

    let (csv, totals, _) = contents(&rig);
    let erased = link(3).to_string();
    let others = str::from_utf8(&before.0).unwrap().lines().filter(|row| !row.contains(&erased));
    assert!(str::from_utf8(&csv).unwrap().lines().eq(others));
    assert!(before.1[3] > 0);
    assert_eq!(totals, [&before.1[..3], &[0], &before.1[4..]].concat());
}

#[test]
fn a_backup_restores_everything_and_loading_it_again_adds_nothing() {
    let source = two_months(Some("30"));
    let older = backup(&source);
    source.send(&[random_click(&mut fastrand::Rng::with_seed(2), source.now())]);
    let slot = Call::TakeSlot { link: link(3), max_clicks: 5, visit: source.ticket() };
    source.call::<bool>(slot, &[]).unwrap();
    let newer = backup(&source);

    let target = Rig::new(2);
    assert_eq!([&older, &newer, &newer].map(|lines| load(&target, lines)), [31 * 40, 1, 0]);
    assert_eq!(load(&source, &newer), 0);
    assert_eq!(contents(&target), contents(&source));
}

#[test]
fn a_damaged_segment_is_refused_or_leaves_the_figures_consistent() {
    let rng = &mut fastrand::Rng::with_seed(3);
    let clicks: Vec<_> = (0..30).map(|n| random_click(rng, NOON.plus(n))).collect();
    let (block, mut refused) = (block_of(&clicks), 0);
    for _ in 0..300 {
        let (rig, mut block) = (Rig::new(0), block.clone());
        let at = rng.usize(..block.len());
        block[at] = rng.u8(..);
        let line = json!({ "segment": { "id": 1, "block": BASE64.encode(block), "expired": "" } });
        refused += u32::from(rig.call::<Loaded>(Call::Load, line.to_string().as_bytes()).is_err());
        let selection = Selection { bots: false, ..Selection::everything() };
        let page = Call::Latest(Page { selection, after: None, limit: 99 });
        let listed = rig.call::<Clicks>(page, &[]).unwrap().clicks;
        let links: BTreeSet<_> = listed.iter().map(|click| click.link_id).collect();
        let totals: Vec<usize> = rig.call(Call::Totals(Vec::from_iter(links)), &[]).unwrap();
        assert_eq!(totals.iter().sum::<usize>(), listed.len());
    }
    assert!(refused > 0);
}

#[test]
fn a_line_of_clicks_strewn_over_centuries_is_refused() {
    let rig = Rig::new(0);
    let clicks: Vec<_> = (0..2000).map(|n| plain_click(NOON.plus(n * 50 * DAY), 0)).collect();
    let line = json!({ "clicks": clicks }).to_string();
    assert!(rig.call::<Loaded>(Call::Load, line.as_bytes()).is_err());
    assert_eq!(rig.rows("segments"), 0);
}
