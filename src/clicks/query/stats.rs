//! The figures of a dashboard, all from one pass over the clicks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::calendar::Interval;
use super::selection::{Rows, Selection};
use super::tally::Tally;
use super::visitors::DailyVisitors;
use crate::clicks::block::Block;
use crate::clicks::click::Dimension;
use crate::model::time::Timestamp;

#[derive(Debug, Serialize, Deserialize)]
pub struct StatsQuery {
    pub selection: Selection,
    pub interval: Interval,
    pub tz: String,
    pub top_values: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Stats {
    pub from: Timestamp,
    /// Not included.
    pub to: Timestamp,
    pub interval: Interval,
    /// Clicks by people. The series always adds up to this.
    pub clicks: u64,
    /// Each UTC day's distinct visitors, added up.
    pub visitors: u64,
    /// Counted here and nowhere else.
    pub bot_clicks: u64,
    /// Every interval that overlaps the range, in order, with or without clicks.
    pub series: Vec<Bucket>,
    pub top: Top,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Bucket {
    /// When the hour, day or month began. Clicks before `from` are left out of the first.
    pub start: Timestamp,
    pub clicks: u64,
}

/// The most frequent values of each dimension, most clicks first.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Top {
    pub link: Vec<Share>,
    pub country: Vec<Share>,
    pub city: Vec<Share>,
    pub device: Vec<Share>,
    pub os: Vec<Share>,
    pub browser: Vec<Share>,
    pub referrer: Vec<Share>,
    pub utm_source: Vec<Share>,
    pub qr: Vec<Share>,
    pub variant: Vec<Share>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Share {
    /// What to pass as this dimension's filter. Empty where the clicks have no such value.
    pub value: String,
    pub clicks: u64,
    /// In the list of links, the link's short URL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub short_url: Option<String>,
}

/// Those of one column stand together, so that the column is counted once.
const DIMENSIONS: [Dimension; 10] = [
    Dimension::Link,
    Dimension::Country,
    Dimension::City,
    Dimension::Referrer,
    Dimension::UtmSource,
    Dimension::Device,
    Dimension::Os,
    Dimension::Browser,
    Dimension::Qr,
    Dimension::Variant,
];

/// Is shown blocks in the order of their first clicks.
pub struct Scan<'a> {
    query: &'a StatsQuery,
    series: Vec<Bucket>,
    bot_clicks: u64,
    visitors: DailyVisitors,
    tallies: [(Dimension, Tally); DIMENSIONS.len()],
}

impl<'a> Scan<'a> {
    pub fn new(query: &'a StatsQuery, starts: Vec<Timestamp>) -> Self {
        Self {
            query,
            series: starts.into_iter().map(|start| Bucket { start, clicks: 0 }).collect(),
            bot_clicks: 0,
            visitors: DailyVisitors::default(),
            tallies: DIMENSIONS.map(|dimension| (dimension, Tally::default())),
        }
    }

    pub fn add(&mut self, block: &Block<'_>) {
        let rows = self.query.selection.rows(block);
        let with_bots = rows.numbers.len();
        let rows = rows.people();
        self.bot_clicks += (with_bots - rows.numbers.len()) as u64;
        if rows.numbers.is_empty() {
            return;
        }

        let bucket_after = |time| self.series.partition_point(|bucket| bucket.start <= time);
        let end_of = |time| self.series.get(bucket_after(time)).map(|next| next.start);
        let stretches = rows.stretches(|time| end_of(time).unwrap_or(self.query.selection.to));
        let counts: Vec<_> = stretches.map(|(at, rows)| (bucket_after(at), rows.len())).collect();
        for (after, clicks) in counts {
            if let Some(bucket) = self.series.get_mut(after.wrapping_sub(1)) {
                bucket.clicks += clicks as u64;
            }
        }

        self.visitors.close_days_before(block.time(0).day());
        for (time, rows) in rows.stretches(Timestamp::next_midnight) {
            self.visitors.add(time.day(), block, rows);
        }
        self.rank(&rows);
    }

    fn rank(&mut self, rows: &Rows<'_>) {
        for group in self.tallies.chunk_by_mut(|a, b| a.0.column() == b.0.column()) {
            let counts = group.first().map(|(by, _)| rows.counts(by.column())).unwrap_or_default();
            for (by, tally) in group {
                counts.iter().for_each(|(value, clicks)| tally.add(by.part(value), *clicks));
            }
        }
    }

    /// Whether a dimension had too many values, so that every block must be shown to `recount`.
    pub fn start_recount(&mut self) -> bool {
        let needed = self.tallies.iter().any(|(_, tally)| !tally.is_exact());
        if needed {
            self.tallies.iter_mut().for_each(|(_, tally)| tally.recount());
        }
        needed
    }

    pub fn recount(&mut self, block: &Block<'_>) {
        self.rank(&self.query.selection.rows(block).people());
    }

    pub fn finish(self) -> Stats {
        let top = |(by, tally): &(Dimension, Tally)| {
            let shares = tally.top(self.query.top_values).into_iter().map(|(clicks, part)| Share {
                value: by.text(part).into_owned(),
                clicks: clicks.into(),
                short_url: None,
            });
            shares.collect()
        };
        let [link, country, city, referrer, utm_source, device, os, browser, qr, variant] =
            self.tallies.each_ref().map(top);
        Stats {
            from: self.query.selection.from,
            to: self.query.selection.to,
            interval: self.query.interval,
            clicks: self.series.iter().map(|bucket| bucket.clicks).sum(),
            visitors: self.visitors.total(),
            bot_clicks: self.bot_clicks,
            series: self.series,
            top: Top {
                link,
                country,
                city,
                device,
                os,
                browser,
                referrer,
                utm_source,
                qr,
                variant,
            },
        }
    }
}
