//! Each link's clicks of all time, in a few large pages so that a compaction writes few rows.

use super::counts::{self, Changes};
use super::host::{Row, run};
use super::state::Store;
use crate::clicks::block::Block;
use crate::limits::clicks::TOTALS_PAGE_LINKS;
use crate::model::ids::LinkId;
use crate::ports::Fault;

impl Store {
    /// In the order asked.
    pub(super) fn totals(&self, links: &[LinkId]) -> Result<Vec<i64>, Fault> {
        let mut found = Changes::default();
        for row in self.inbox()? {
            found.add_block(&Block::open(row.bytes(0))?);
        }
        let mut asked = Changes::default();
        links.iter().for_each(|link| asked.add(*link, 0));
        self.each_page(&asked.sorted(), &mut |page, asked| {
            let entries = counts::entries(page.bytes(1))?;
            for (link, _) in asked {
                let index = entries.binary_search_by_key(link, counts::link).ok();
                found.add(
                    *link,
                    index.and_then(|index| entries.get(index)).map_or(0, counts::count),
                );
            }
            Ok(())
        })?;
        let found = found.sorted();
        let total = |link| found.get(found.partition_point(|(other, _)| *other < link));
        Ok(links.iter().map(|link| total(*link).map_or(0, |(_, count)| *count)).collect())
    }

    pub(super) fn change_totals(&self, changes: Changes) -> Result<(), Fault> {
        self.each_page(&changes.sorted(), &mut |page, changes| {
            let entries = counts::changed(counts::entries(page.bytes(1))?, changes);
            let pages = entries.len().div_ceil(TOTALS_PAGE_LINKS).max(1);
            let mut parts = entries.chunks(entries.len().div_ceil(pages).max(1));
            let write = |first_link: LinkId, part| {
                let sql = "REPLACE INTO totals VALUES (?1, ?2)";
                run!(self, sql, first_link, counts::encoded(part).as_slice()).map(drop)
            };
            write(LinkId(page.number(0) as u64), parts.next().unwrap_or_default())?;
            parts.try_for_each(|part| {
                write(part.first().map(counts::link).unwrap_or_default(), part)
            })
        })
    }

    /// Shows `visit` each page that the sorted links belong in, with those links.
    fn each_page(&self, mut links: &[(LinkId, i64)], visit: Visit<'_>) -> Result<(), Fault> {
        while let Some((last, _)) = links.last() {
            let sql = "SELECT first_link, counts FROM totals WHERE first_link <= ?1
                       ORDER BY first_link DESC LIMIT 1";
            let page = run!(self, sql, *last)?.pop().unwrap_or_default();
            let start = links.partition_point(|(link, _)| link.0 < page.number(0) as u64);
            visit(&page, links.split_off(start.min(links.len() - 1)..).unwrap_or_default())?;
        }
        Ok(())
    }
}

type Visit<'a> = &'a mut dyn FnMut(&Row, &[(LinkId, i64)]) -> Result<(), Fault>;
