//! Holds D1's tables to each other, and to what the clients were told.

use super::world::{Broken, World};
use crate::links::link::Link;
use crate::model::Map;
use crate::model::ids::{LinkId, TenantId};
use crate::model::record::{Record, Standing};

/// What a client learned of one create or update. Each sets a title that no other has.
#[derive(Clone, Debug, PartialEq)]
pub enum Receipt {
    Made(LinkId),
    Refused,
}

/// What each must find nothing of.
const RECOUNTS: &[(&str, &str)] = &[
    (
        "a tenant's count",
        "SELECT id FROM tenants WHERE link_count <>
           (SELECT count(*) FROM links WHERE tenant = id AND state <> 'deleted')",
    ),
    (
        "a domain's count",
        "SELECT host FROM domains WHERE link_count <>
           (SELECT count(*) FROM links WHERE domain = host AND state <> 'deleted')",
    ),
    (
        "a link on a domain that its tenant does not hold",
        "SELECT domain FROM links WHERE domain IS NOT NULL AND state <> 'deleted'
         AND NOT EXISTS (SELECT 1 FROM domains WHERE host = domain AND domains.tenant = links.tenant)",
    ),
    (
        "a domain's record",
        "SELECT key FROM records LEFT JOIN domains ON key = 'domain:' || host
         LEFT JOIN tenants ON id = tenant WHERE key > 'domain:' AND key < 'domain;'
         AND (metadata ->> 't' <> tenant OR restamp_below IS NULL AND metadata ->> 's' <>
              CASE suspended WHEN 0 THEN 'active' WHEN 1 THEN 'suspended' ELSE 'deleted' END)",
    ),
    (
        "the links of a tag",
        "SELECT tag FROM (SELECT tenant, value AS tag, number, 1 AS side FROM links, json_each(doc, '$.tags')
                          UNION ALL SELECT tenant, tag, number, -1 FROM link_tags)
         GROUP BY tenant, tag, number HAVING sum(side) <> 0",
    ),
    (
        "a tag's count",
        "SELECT tag FROM (SELECT tenant, tag, 1 AS links FROM link_tags JOIN links USING (tenant, number)
                          WHERE state <> 'deleted' UNION ALL SELECT tenant, tag, -link_count FROM tags)
         GROUP BY tenant, tag HAVING sum(links) <> 0 OR count(*) = 1",
    ),
    (
        "a link's history",
        "SELECT keys FROM links WHERE version - 1 <> (SELECT count(*) FROM link_history AS old
           WHERE old.tenant = links.tenant AND old.number = links.number)",
    ),
    ("a record's revision", "SELECT key FROM records WHERE revision <> metadata ->> 'r'"),
];

fn recount(world: &World) {
    for (what, text) in RECOUNTS {
        for name in world.d1.select(text, |row| row.get::<_, String>(0)) {
            world.report(Broken::Miscount, format!("{what} is wrong: {name}"));
        }
    }
}

/// Each link's keys hold what the link makes, and no other key leads anywhere.
fn compare_records(world: &World) {
    let ledger = world.ledger.borrow();
    let mut expected: Map<String, Vec<Record>> = Map::default();
    let text =
        "SELECT tenant, number, doc, password_hash, suspended, number < coalesce(restamp_below, 0)
                FROM links JOIN tenants ON id = tenant";
    world.d1.select(text, |row| {
        let tenant: TenantId = row.get::<_, String>(0)?.parse().unwrap();
        let link = Link {
            id: LinkId(row.get(1)?),
            version: 0,
            doc: serde_json::from_str(&row.get::<_, String>(2)?).unwrap(),
            password: serde_json::from_value(row.get::<_, Option<String>>(3)?.into()).unwrap(),
            propagating: false,
        };
        let (suspended, awaits_restamp): (bool, bool) = (row.get(4)?, row.get(5)?);
        let mut records = vec![link.record(&tenant, suspended)];
        records.extend(awaits_restamp.then(|| link.record(&tenant, !suspended)));
        for key in link.doc.keys() {
            let holder = ledger.record(key.as_str()).map(|it| (&it.metadata.tenant, it.link()));
            if holder == Some((&tenant, link.id)) {
                expected.insert(key.as_str().to_owned(), records.clone());
            } else if !link.doc.deleted {
                world.report(Broken::WrongRecord, format!("{} has lost {key:?}", link.id));
            }
        }
        Ok(())
    });
    for key in ledger.keys.keys().filter(|key| key.starts_with("link")) {
        let Some(mut record) = ledger.record(key).cloned() else { continue };
        record.metadata.revision = 0;
        let is_tombstone = record.metadata.standing == Standing::Deleted && record.url.is_none();
        if !expected.get(key).map_or(is_tombstone, |records| records.contains(&record)) {
            let detail = format!("{key} holds {record:?}, not {:?}", expected.get(key));
            world.report(Broken::WrongRecord, detail);
        }
    }
}

pub fn check_tables(world: &World) {
    recount(world);
    compare_records(world);
}

/// No write is in D1 twice, each that was acknowledged is there, and none that was refused.
pub fn check_receipts(world: &World, receipts: &[(String, Receipt)]) {
    let mut made: Map<String, LinkId> = Map::default();
    let text = "SELECT doc ->> 'title', number FROM
                  (SELECT number, change, doc FROM links UNION ALL SELECT number, change, doc FROM link_history)
                WHERE change ->> 'action' IN ('create', 'update')";
    for (title, number) in world.d1.select(text, |row| Ok((row.get::<_, String>(0)?, row.get(1)?)))
    {
        if made.insert(title.clone(), LinkId(number)).is_some() {
            world.report(Broken::LostOrDoubledWrite, format!("{title} is in D1 twice"));
        }
    }
    for (title, receipt) in receipts {
        let found = made.get(title).copied().map_or(Receipt::Refused, Receipt::Made);
        if found != *receipt {
            let detail = format!("{title} was answered {receipt:?}, and D1 has {found:?}");
            world.report(Broken::LostOrDoubledWrite, detail);
        }
    }
}

/// Whether some version of the link, from `version` on, was in one of `states`.
pub fn has_been(
    world: &World,
    id: LinkId,
    version: u64,
    is_so: fn(&serde_json::Value) -> bool,
) -> bool {
    let text = "SELECT number, version, doc FROM links UNION ALL SELECT number, version, doc FROM link_history";
    let matches = world.d1.select(text, |row| {
        Ok(row.get::<_, u64>(0)? == id.0
            && row.get::<_, u64>(1)? >= version
            && is_so(&row.get::<_, String>(2)?.parse().unwrap()))
    });
    matches.contains(&true)
}
