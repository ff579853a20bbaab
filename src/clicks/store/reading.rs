//! Showing a question the blocks that bear on it, one segment in memory at a time.

use super::host::run;
use super::state::{Pieces, Store};
use crate::clicks::block::Block;
use crate::clicks::click::Click;
use crate::clicks::query::{
    Clicks, Latest, Page, Scan, Selection, Stats, StatsQuery, bucket_starts,
};
use crate::limits::clicks::{EXPORT_PAGE_CLICKS, SERIES_BUCKETS, SIMULTANEOUS_CLICKS};
use crate::model::csv;
use crate::ports::Fault;
use crate::problem::Problem;

impl Store {
    pub(super) fn stats(&self, query: &StatsQuery) -> Result<Stats, Problem> {
        let Selection { from, to, .. } = query.selection;
        let zone = self.host.zone(&query.tz).ok_or_else(|| {
            Problem::invalid("tz", "must be an IANA time zone such as Europe/Berlin")
        })?;
        let starts = bucket_starts(&zone, query.interval, from, to).ok_or_else(|| {
            let cause = format!("cuts this range into more than {SERIES_BUCKETS} parts");
            Problem::invalid("interval", cause)
        })?;
        let mut scan = Scan::new(query, starts);
        self.oldest_first(&query.selection, &mut |block| scan.add(block))?;
        if scan.start_recount() {
            self.oldest_first(&query.selection, &mut |block| scan.recount(block))?;
        }
        Ok(scan.finish())
    }

    fn oldest_first(
        &self,
        range: &Selection,
        show: &mut dyn FnMut(&Block<'_>),
    ) -> Result<(), Fault> {
        let inbox = self.inbox()?;
        // The inbox is in the order of its tickets, which only nearly is that of its clicks.
        let mut batches = Vec::new();
        for (index, row) in inbox.iter().enumerate() {
            batches.push((Block::open(row.bytes(0))?.time(0), index));
        }
        batches.sort_unstable();
        let mut batches = batches.into_iter().peekable();
        let sql = "SELECT id, first FROM segments WHERE last >= ?1 AND first < ?2 ORDER BY +first";
        let segments = run!(self, sql, range.from, range.to)?;
        for segment in segments.iter().map(Some).chain([None]) {
            let until = segment.map_or(i64::MAX, |segment| segment.number(1));
            while let Some((_, index)) = batches.next_if(|(first, _)| first.millis() < until) {
                show(&Block::open(inbox.get(index).map_or(&[], |row| row.bytes(0)))?);
            }
            if let Some(segment) = segment {
                show(&Block::open(self.segment(segment.number(0))?.block())?);
            }
        }
        Ok(())
    }

    pub(super) fn latest(&self, page: &Page) -> Result<Clicks, Fault> {
        let mut latest = Latest::new(page);
        for row in self.inbox()?.iter().rev() {
            latest.add(&Block::open(row.bytes(0))?);
        }
        // A segment's times are 32-bit offsets, so none that ends later begins in the range.
        let mut before = [latest.selection.to.plus(1 << 32).millis(), 0, 0];
        loop {
            let sql = "SELECT last, first, id FROM segments
                       WHERE (last, first, id) < (?1, ?2, ?3) AND last >= ?4 AND first < ?5
                       ORDER BY last DESC, first DESC, id DESC LIMIT 1";
            let ([last, first, id], Selection { from, to, .. }) = (before, &latest.selection);
            let Some(row) = run!(self, sql, last, first, id, *from, *to)?.pop() else {
                return Ok(latest.finish());
            };
            before = [row.number(0), row.number(1), row.number(2)];
            latest.add(&Block::open(self.segment(row.number(2))?.block())?);
        }
    }
}

const CSV_HEADER: &str =
    "time,link_id,visitor,bot,country,city,device,os,browser,referrer,utm_source,qr,variant\r\n";

pub(super) fn csv_pages(selection: Selection) -> Pieces {
    let mut page = Page { selection, after: None, limit: EXPORT_PAGE_CLICKS };
    let mut done = false;
    Box::new(move |store| {
        if done {
            return Ok(None);
        }
        let mut out = String::from(if page.after.is_none() { CSV_HEADER } else { "" });
        let Clicks { clicks, next } = store.latest(&page)?;
        if next.is_some_and(|next| next.seen > SIMULTANEOUS_CLICKS) {
            return Err(Fault::Other("too many clicks share one millisecond to be listed".into()));
        }
        clicks.iter().for_each(|click| push_csv(&mut out, click));
        (page.after, done) = (next, next.is_none());
        Ok(Some(out.into_bytes()))
    })
}

fn push_csv(out: &mut String, click: &Click) {
    let flag = |set| if set { "true" } else { "false" };
    let cells = [
        &click.time.to_string(),
        &click.link_id.to_string(),
        &click.visitor.to_string(),
        flag(click.bot),
        &click.country,
        &click.city,
        click.device.as_str(),
        click.os.as_str(),
        click.browser.as_str(),
        &click.referrer,
        &click.utm_source,
        flag(click.qr),
        &click.variant.map(|number| number.to_string()).unwrap_or_default(),
    ];
    csv::push_row(out, &cells);
}
