//! Blocks of clicks, the lines of a backup, and cursors.

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use serde_json::json;

use super::{LITTLE_MEMORY, Target, lines, texts};
use crate::clicks::query::{Clicks, Page, Position, Selection};
use crate::clicks::samples::{NOON, block_of, random_click};
use crate::clicks::store::Loaded;
use crate::clicks::store::tests::Rig;
use crate::clicks::{Block, Builder, Call, Click};
use crate::limits::MIB;
use crate::model::ids::LinkId;
use crate::problem::Code;

const BINARY_WORDS: &str = "\0 \0\0 \x01 \x01\0 \x07 \x7f\x7f \0\0\0\0\0\0\0\0";

/// Two in each millisecond.
fn clicks(count: i64) -> Vec<Click> {
    let rng = &mut fastrand::Rng::with_seed(1);
    (0..count).map(|index| random_click(rng, NOON.plus(index / 2))).collect()
}

fn blocks() -> Vec<Vec<u8>> {
    [0, 1, 2, 9].map(|count| block_of(&clicks(count))).into()
}

pub const BLOCKS: Target = Target {
    check: block,
    samples: blocks,
    words: BINARY_WORDS,
    fixed_bytes: LITTLE_MEMORY,
    inputs: 3000,
};

fn block(input: &[u8]) -> bool {
    let Ok(block) = Block::open(input) else { return false };
    assert!(Block::open(&input[..input.len() - 1]).is_err());
    assert!(Block::open(&[input, b"\0"].concat()).is_err());
    let people = Selection::everything().rows(&block).people();
    let counted: u32 = people.counts_by_link().map(|(_, count)| count).sum();
    assert!(counted as usize <= people.numbers.len());

    let mut stored: Vec<_> = block.clicks().collect();
    let mut builder = Builder::default();
    assert!(stored.iter().all(|click| builder.push(click)));
    let rebuilt = builder.finish();
    let mut again: Vec<_> = Block::open(&rebuilt).unwrap().clicks().collect();
    assert!(rebuilt.len() <= input.len() + 5 && again.is_sorted_by_key(|click| click.time));
    for clicks in [&mut stored, &mut again] {
        clicks.sort_by_key(|click| (click.time, click.visitor, click.values));
    }
    assert_eq!(again, stored);
    true
}

#[test]
fn a_block_that_opens_can_be_read_and_built_again() {
    BLOCKS.run();
}

/// A line of a backup, or else a segment's bare block, since damage to base64 is seldom subtle.
pub const BACKUPS: Target = Target {
    check: backup,
    samples: || {
        let expired = BASE64.encode([&[1][..], &7u64.to_le_bytes(), &3u64.to_le_bytes()].concat());
        let lines = [
            json!({ "segment": { "id": 5, "block": "", "expired": expired } }),
            json!({ "clicks": clicks(2) }),
            json!({ "caps": [[LinkId(7), 3]] }),
        ];
        lines.iter().map(|line| line.to_string().into()).chain(blocks()).collect()
    },
    words: "\0 \x01 \x07 0 9 f A / - \" , null",
    fixed_bytes: MIB,
    inputs: 300,
};

fn load(rig: &Rig, line: &[u8]) -> Option<u64> {
    let loaded = rig.call::<Loaded>(Call::Load, line);
    assert!(loaded.as_ref().err().is_none_or(|problem| problem.code == Code::Invalid));
    Some(loaded.ok()?.clicks)
}

fn list(rig: &Rig, after: Option<Position>, limit: usize) -> Clicks {
    rig.call(Call::Latest(Page { selection: Selection::everything(), after, limit }), &[]).unwrap()
}

fn backup(input: &[u8]) -> bool {
    let segment = json!({ "segment": { "id": 1, "block": BASE64.encode(input), "expired": "" } });
    let line = if input.starts_with(b"{") { input.to_vec() } else { segment.to_string().into() };
    let rig = Rig::new(0);
    let Some(loaded) = load(&rig, &line) else {
        assert!(rig.body(Call::Backup, &[]).is_empty(), "a refused line left something behind");
        return false;
    };
    assert_eq!(load(&rig, &line), Some(0));
    let listed = list(&rig, None, input.len()).clicks;
    assert_eq!(listed.len() as u64, loaded);
    let stats = rig.stats();
    let in_range = listed.iter().filter(|click| (stats.from..stats.to).contains(&click.time));
    assert_eq!(stats.clicks + stats.bot_clicks, in_range.count() as u64);
    let links = listed.iter().map(|click| click.link_id).collect();
    let totals: Vec<usize> = rig.call(Call::Totals(links), &[]).unwrap();
    for (click, total) in listed.iter().zip(totals) {
        let own =
            listed.iter().filter(|other| other.link_id == click.link_id && !other.bot).count();
        // A line of JSON may bring expired counts too.
        assert!(total == own || total > own && input.starts_with(b"{"));
    }
    let (saved, copy) = (rig.body(Call::Backup, &[]), Rig::new(1));
    for line in saved.split_inclusive(|byte| *byte == b'\n') {
        load(&copy, line).unwrap();
    }
    assert_eq!(list(&copy, None, input.len()).clicks, listed);
    assert_eq!(copy.body(Call::Backup, &[]).len(), saved.len());
    true
}

#[test]
fn a_line_of_a_backup_is_refused_whole_or_loads_once_with_consistent_figures() {
    BACKUPS.run();
}

pub const CURSORS: Target = Target {
    check: cursor,
    samples: || texts(&[&format!("{}_1", NOON.millis() + 2), "0_0", "lnk_0a1b2c3d4e5f60"]),
    words: "_ - + 0 1 9 f F 65536 lnk_",
    fixed_bytes: MIB,
    inputs: 1000,
};

fn cursor(input: &[u8]) -> bool {
    let [text] = lines(input);
    if let Ok(link) = text.parse::<LinkId>() {
        assert_eq!((link.to_string(), link.0 as f64 as u64), (text, link.0));
        return true;
    }
    let Ok(position) = text.parse::<Position>() else { return false };
    assert_eq!(position.to_string().parse(), Ok(position));
    let (rig, mut expected) = (Rig::new(0), clicks(9));
    let segment = json!({ "id": 1, "block": BASE64.encode(block_of(&expected)), "expired": "" });
    load(&rig, json!({ "segment": segment }).to_string().as_bytes()).unwrap();
    let time: i64 = text.split('_').next().unwrap().parse().unwrap();
    expected.retain(|click| click.time.millis() <= time);
    expected.sort_by(|a, b| b.cmp(a));
    // Clicks may have been erased since the cursor was given, and no older one stands in for them.
    let at_that_time = expected.iter().filter(|click| click.time.millis() == time).count();
    expected.drain(..position.seen.min(at_that_time));

    let (mut listed, mut after) = (Vec::new(), Some(position));
    while after.is_some() {
        let page = list(&rig, after, 3);
        listed.extend(page.clicks);
        after = page.next;
    }
    assert_eq!(listed, expected);
    true
}

#[test]
fn any_cursor_is_refused_or_leads_through_every_older_click_once() {
    CURSORS.run();
}
