//! Turns a plan into one D1 batch: guards, links, history, tags, counters and records.

use std::ops::Range;

use super::intent::Written;
use super::link::Link;
use super::plan::{Facts, Plan};
use super::store::{self, Change, archive};
use crate::accounts::caller::Actor;
use crate::model::Map;
use crate::model::ids::TenantId;
use crate::model::label::Tag;
use crate::model::time::Timestamp;
use crate::ports::{Param, Statement, sql};
use crate::projection::records::{self, Pace};

pub struct Batch {
    pub statements: Vec<Statement>,
    /// Which of them return the records' stamps.
    pub staged: Range<usize>,
    /// A query that returns a row only if this batch was applied.
    pub proof: Option<Statement>,
}

fn tags_of(link: Option<&Link>) -> &[Tag] {
    link.map_or(&[], |link| &link.doc.tags)
}

/// What the changes do to the rows and counters that describe sets of links.
#[derive(Default)]
struct Tallies<'a> {
    tagged: Vec<(&'a Tag, u64)>,
    untagged: Vec<(&'a Tag, u64)>,
    tag_counts: Map<&'a str, i64>,
    domain_counts: Map<&'a str, i64>,
}

impl<'a> Tallies<'a> {
    fn add(&mut self, before: Option<&'a Link>, after: &'a Link) {
        let (old, new) = (tags_of(before), tags_of(Some(after)));
        self.tagged
            .extend(new.iter().filter(|tag| !old.contains(tag)).map(|tag| (tag, after.id.0)));
        self.untagged
            .extend(old.iter().filter(|tag| !new.contains(tag)).map(|tag| (tag, after.id.0)));
        for (link, step) in before.map(|link| (link, -1)).into_iter().chain([(after, 1)]) {
            if link.doc.deleted {
                continue;
            }
            for tag in &link.doc.tags {
                *self.tag_counts.entry(tag.as_str()).or_default() += step;
            }
            if let Some(host) = &link.doc.domain {
                *self.domain_counts.entry(host.as_str()).or_default() += step;
            }
        }
    }

    fn statements(self, tenant: &TenantId) -> Vec<Statement> {
        const TAG: &str =
            "INSERT INTO link_tags SELECT ?1, value ->> 0, value ->> 1 FROM json_each(?2)";
        const UNTAG: &str = "DELETE FROM link_tags WHERE tenant = ?1
                             AND (tag, number) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?2))";
        const COUNT_TAGS: &str = "INSERT INTO tags SELECT ?1, value ->> 0, value ->> 1 FROM json_each(?2) WHERE true
                                  ON CONFLICT DO UPDATE SET link_count = link_count + excluded.link_count";
        const DROP_TAGS: &str = "DELETE FROM tags WHERE tenant = ?1 AND link_count = 0
                                 AND tag IN (SELECT value ->> 0 FROM json_each(?2))";
        const COUNT_DOMAINS: &str = "UPDATE domains SET link_count = link_count + (step.value ->> 1)
                                     FROM json_each(?2) AS step WHERE host = step.value ->> 0 AND +tenant = ?1";
        let steps = |counts: &Map<&str, i64>, wanted: fn(i64) -> bool| {
            Param::json_chunks(counts.iter().filter(|(_, step)| wanted(**step)))
        };
        let lists = [
            (TAG, Param::json_chunks(&self.tagged)),
            (UNTAG, Param::json_chunks(&self.untagged)),
            (COUNT_TAGS, steps(&self.tag_counts, |step| step != 0)),
            (DROP_TAGS, steps(&self.tag_counts, |step| step < 0)),
            (COUNT_DOMAINS, steps(&self.domain_counts, |step| step != 0)),
        ];
        let statements = |(text, chunks): (&'static str, Vec<Param>)| {
            chunks.into_iter().map(move |rows| sql!(text, tenant.as_str(), rows))
        };
        lists.into_iter().flat_map(statements).collect()
    }
}

/// Raises unless each link is as it was read. A new link must not exist. The version alone would
/// not do, since after a restore of D1 its number can be reached a second time.
fn version_guard(facts: &Facts, links: &[(&Link, Change)]) -> Statement {
    let text = "INSERT INTO guards SELECT 0 FROM json_each(?2) AS link
                WHERE (link.value ->> 1, unixepoch(link.value ->> 2, 'subsec')) IS NOT
                  (SELECT version, unixepoch(doc ->> 'updated_at', 'subsec') FROM links
                   WHERE tenant = ?1 AND number = link.value ->> 0)";
    let as_read = |(link, _): &(&Link, Change)| {
        let before = facts.links.get(&link.id);
        (link.id.0, before.map(|link| link.version), before.map(|link| link.doc.updated_at))
    };
    sql!(
        text,
        facts.tenant.id.as_str(),
        Param::json(&links.iter().map(as_read).collect::<Vec<_>>())
    )
}

fn proof(tenant: &TenantId, link: &Link, write: &str) -> Statement {
    let text = "SELECT 1 AS landed WHERE ?4 = coalesce(
                  (SELECT change FROM links WHERE tenant = ?1 AND number = ?2 AND version = ?3),
                  (SELECT change FROM link_history WHERE tenant = ?1 AND number = ?2 AND version = ?3)
                ) ->> 'write'";
    sql!(text, tenant.as_str(), link.id.0, link.version, write)
}

/// `statements` go first in the batch.
pub fn batch(
    mut statements: Vec<Statement>,
    plan: &mut Plan,
    facts: &Facts,
    stamp: (&str, &Actor, Timestamp),
    pace: Pace,
) -> Batch {
    let (write, actor, now) = stamp;
    let tenant = &facts.tenant.id;
    let changed = plan.outcomes.iter().flatten().filter_map(|Written { link, action }| {
        Some((
            link,
            Change { write: write.to_owned(), action: (*action)?, actor: actor.clone(), at: now },
        ))
    });
    let links: Vec<(&Link, Change)> = changed.collect();
    let Some((first, _)) = links.first() else {
        return Batch { statements, staged: 0..0, proof: None };
    };
    let proof = Some(proof(tenant, first, write));

    statements.extend([facts.tenant.guard(plan.added), version_guard(facts, &links)]);
    statements.extend(facts.survey.guard(tenant));
    let replaced: Vec<u64> =
        links.iter().filter(|(link, _)| link.version > 1).map(|(link, _)| link.id.0).collect();
    if !replaced.is_empty() {
        statements.push(sql!(
            archive!("SELECT value FROM json_each(?2)"),
            tenant.as_str(),
            Param::json(&replaced)
        ));
    }
    statements.extend(store::upsert(tenant, &links));
    if plan.added != 0 {
        statements.push(sql!(
            "UPDATE tenants SET link_count = link_count + ?2 WHERE id = ?1",
            tenant.as_str(),
            plan.added
        ));
    }
    let mut tallies = Tallies::default();
    for (link, _) in &links {
        tallies.add(facts.links.get(&link.id), link);
    }
    statements.extend(tallies.statements(tenant));

    let first_staged = statements.len();
    statements.extend(records::stage(&mut plan.records, pace, now));
    Batch { staged: first_staged..statements.len(), statements, proof }
}
