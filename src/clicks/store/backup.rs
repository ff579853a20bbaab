//! A tenant's whole history as lines of JSON, out and in. Each line stands alone, and loading one
//! that the store already has changes nothing.

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::counts::{self, Changes};
use super::host::run;
use super::segments::{TAIL, rebuilt};
use super::state::{Pieces, Store};
use crate::clicks::block::{Block, Builder};
use crate::clicks::click::{Click, Stored, link_of, visitor_hash};
use crate::clicks::protocol::id_from;
use crate::clicks::query::Selection;
use crate::limits::clicks::{BACKUP_LINE_CAPS, BACKUP_LINE_SEGMENTS, BLOCK_CLICKS};
use crate::model::ids::LinkId;
use crate::ports::Fault;
use crate::problem::{Code, Problem};

/// What JavaScript carries exactly, and so the bound of every id and count.
const EXACT: i64 = 1 << 53;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Line {
    /// The blobs are in base64.
    Segment { id: i64, block: String, expired: String },
    /// The slots taken of each capped link.
    Caps(Vec<(LinkId, i64)>),
    /// History from elsewhere, written out.
    #[serde(skip_serializing)]
    Clicks(Vec<Click>),
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Loaded {
    /// Clicks that the store did not have, those of bots included.
    pub clicks: u64,
}

impl Store {
    /// Holds every click that had arrived when it began.
    pub(super) fn backup_lines(&self) -> Result<Pieces, Fault> {
        self.compact()?;
        self.seal_tail()?;
        let (mut last_id, mut last_link) = (TAIL, -1);
        Ok(Box::new(move |store| {
            let sql = "SELECT id, block, expired FROM segments WHERE id > ?1 ORDER BY id LIMIT 1";
            let line = if let Some(row) = run!(store, sql, last_id)?.pop() {
                last_id = row.number(0);
                let (block, expired) = (BASE64.encode(row.bytes(1)), BASE64.encode(row.bytes(2)));
                Line::Segment { id: last_id, block, expired }
            } else {
                let sql = "SELECT link, taken FROM caps WHERE link > ?1 ORDER BY link LIMIT ?2";
                let caps = run!(store, sql, last_link, BACKUP_LINE_CAPS)?;
                let Some(last) = caps.last() else { return Ok(None) };
                last_link = last.number(0);
                let cap = |row: &super::Row| (LinkId(row.number(0) as u64), row.number(1));
                Line::Caps(caps.iter().map(cap).collect())
            };
            let mut line = serde_json::to_vec(&line)?;
            line.push(b'\n');
            Ok(Some(line))
        }))
    }

    pub(super) fn load(&self, text: &[u8]) -> Result<Loaded, Problem> {
        let refused = |cause: String| Problem::new(Code::Invalid, cause);
        let line = serde_json::from_slice(text).map_err(|error| refused(error.to_string()))?;
        let mut loaded = Loaded::default();
        let segments = match line {
            Line::Segment { id, block, expired } => {
                let damaged = "the segment is damaged, or was written by a later release";
                vec![Checked::decode(id, &block, &expired).ok_or_else(|| refused(damaged.into()))?]
            }
            Line::Clicks(clicks) => {
                Checked::gather(text, clicks).map_err(|cause| refused(cause.into()))?
            }
            Line::Caps(caps) => {
                let sql = "INSERT INTO caps VALUES (?1, ?2) ON CONFLICT
                           DO UPDATE SET taken = excluded.taken WHERE taken < excluded.taken";
                for (link, taken) in caps {
                    run!(self, sql, link, taken.clamp(0, EXACT - 1))?;
                }
                Vec::new()
            }
        };
        for segment in segments {
            let sql = "SELECT 1 FROM segments WHERE id = ?1";
            if run!(self, sql, segment.id)?.is_empty() {
                loaded.clicks += segment.clicks.clicks() as u64;
                self.adopt(segment)?;
            }
        }
        Ok(loaded)
    }

    fn adopt(&self, mut segment: Checked) -> Result<(), Fault> {
        self.host.atomically(&mut || {
            let mut totals = Changes::default();
            for entry in &segment.expired {
                totals.add(counts::link(entry), counts::count(entry));
            }
            self.write_segment(segment.id, std::mem::take(&mut segment.clicks), &segment.expired)?;
            if let block @ [_, ..] = self.segment(segment.id)?.block() {
                totals.add_block(&Block::open(block)?);
            }
            self.change_totals(totals)
        })
    }
}

/// A segment from outside, built anew so that it keeps every rule of the format.
struct Checked {
    id: i64,
    clicks: Builder,
    expired: Vec<counts::Entry>,
}

impl Checked {
    fn decode(id: i64, block: &str, expired: &str) -> Option<Self> {
        let (block, expired) = (BASE64.decode(block).ok()?, BASE64.decode(expired).ok()?);
        let rebuilt = rebuilt(&block, &is_possible).ok()?;
        let expired = counts::entries(&expired).ok()?;
        let is_sound = (1..EXACT).contains(&id)
            && rebuilt.dropped.sorted().is_empty()
            && expired.len() <= BLOCK_CLICKS - rebuilt.kept.clicks()
            && expired.is_sorted_by(|a, b| counts::link(a) < counts::link(b))
            && expired.iter().all(|entry| {
                is_exact(counts::link(entry))
                    && (1..=BLOCK_CLICKS as i64).contains(&counts::count(entry))
            });
        is_sound.then(|| Self { id, clicks: rebuilt.kept, expired: expired.to_vec() })
    }

    /// The ids come from the line's text, which is how a second load of it is known.
    fn gather(text: &[u8], mut clicks: Vec<Click>) -> Result<Vec<Self>, &'static str> {
        let first_id =
            id_from(Sha256::digest(text.trim_ascii()).first_chunk().copied().unwrap_or_default());
        let mut segments: Vec<Self> = Vec::new();
        clicks.sort_unstable();
        for (index, mut click) in clicks.into_iter().enumerate() {
            if !click.stored(is_possible) {
                return Err("a click is from before 1970, or its link_id is too large");
            }
            // Without a number, each click is a visitor of its own.
            let who =
                if click.visitor == 0 { (first_id as u64, index) } else { (click.visitor, 0) };
            click.visitor = visitor_hash(&[0; 16], &[&who.0.to_le_bytes(), &who.1.to_le_bytes()]);
            while !segments.last_mut().is_some_and(|last| click.stored(|it| last.clicks.push(it))) {
                if segments.len() == BACKUP_LINE_SEGMENTS {
                    return Err("the clicks are spread over more than 60 years: check their times");
                }
                let id = first_id + segments.len() as i64;
                segments.push(Self { id, clicks: Builder::default(), expired: Vec::new() });
            }
        }
        Ok(segments)
    }
}

fn is_exact(link: LinkId) -> bool {
    link.0 < EXACT as u64
}

fn is_possible(click: &Stored<'_>) -> bool {
    let ([link, ..], Selection { from, to, .. }) = (click.values, Selection::everything());
    link.len() == 7 && is_exact(link_of(link)) && (from..to).contains(&click.time)
}
