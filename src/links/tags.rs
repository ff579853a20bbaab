//! A tenant's tags: their counts, and renaming or deleting one on all of its links.
//!
//! Tags are in no record, so this is done in SQL alone and costs no KV write.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::intent::Action;
use super::store::{Change, archive};
use crate::accounts::caller::Actor;
use crate::isolate::App;
use crate::limits::links::RETAG_LINKS;
use crate::model::ids::TenantId;
use crate::model::label::Tag;
use crate::model::page::Page;
use crate::model::text::composed;
use crate::ports::{Param, sql};
use crate::problem::Problem;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Tag")]
pub struct TagCount {
    pub name: Tag,
    /// Links with the tag that are not deleted.
    pub link_count: i64,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Retagged {
    /// Links changed by this request, deleted ones included.
    pub updated: u64,
    /// False if the tag is on more links than one request can change: send it again.
    pub done: bool,
}

/// The tags that begin with `prefix`, read as one range of an index.
pub async fn list(
    app: &App,
    tenant: &TenantId,
    prefix: &str,
    after: &str,
    limit: usize,
) -> Result<Page<TagCount>, Problem> {
    let text = "SELECT tag AS name, link_count FROM tags WHERE tenant = ?1
                  AND tag COLLATE NOCASE BETWEEN max(?2 COLLATE NOCASE, ?3) AND ?2 || char(0x10FFFF)
                  AND (+tag COLLATE NOCASE, tag) > (?3, ?3)
                ORDER BY tag COLLATE NOCASE, tag LIMIT ?4";
    let select = sql!(text, tenant.as_str(), &*composed(prefix), after, limit + 1);
    let tags: Vec<TagCount> = app.platform.query(select).await?.all()?;
    Ok(Page::of(tags, limit, |tag| tag.name.to_string()))
}

/// The numbers of the first links with the tag, deleted ones included, in rising order.
pub async fn link_numbers(
    app: &App,
    tenant: &TenantId,
    tag: &Tag,
    limit: usize,
) -> Result<Vec<u64>, Problem> {
    #[derive(Deserialize)]
    struct Tagged {
        number: u64,
    }
    let text =
        "SELECT number FROM link_tags WHERE tenant = ?1 AND tag = ?2 ORDER BY number LIMIT ?3";
    let rows = app.platform.query(sql!(text, tenant.as_str(), tag.as_str(), limit)).await?;
    Ok(rows.all::<Tagged>()?.into_iter().map(|row| row.number).collect())
}

/// The links that this request changes: the first `?3` with the tag `?2`.
macro_rules! slice {
    () => {
        "SELECT number FROM link_tags WHERE tenant = ?1 AND tag = ?2 ORDER BY number LIMIT ?3"
    };
}

/// How many of them are not deleted, followed by any further condition.
macro_rules! count_live {
    ($also:literal) => {
        concat!(
            "(SELECT count(*) FROM links WHERE tenant = ?1 AND number IN (",
            slice!(),
            ") AND state <> 'deleted' ",
            $also,
            ")"
        )
    };
}

/// Replaces `from` by `to` on its links, or with `None` takes it off them. A link that has both
/// keeps one, so renaming to a tag that exists merges the two.
pub async fn retag(
    app: &App,
    tenant: &TenantId,
    actor: Actor,
    from: &Tag,
    to: Option<&Tag>,
) -> Result<Retagged, Problem> {
    const EXTENT: &str = concat!(
        "SELECT (SELECT count(*) FROM (", slice!(), ")) AS updated,
           EXISTS (SELECT 1 FROM link_tags WHERE tenant = ?1 AND tag = ?2 LIMIT 1 OFFSET ?3) AS more"
    );
    const COUNT_NEW: &str = concat!(
        "INSERT INTO tags SELECT ?1, ?4, ",
        count_live!(
            "AND NOT EXISTS (SELECT 1 FROM link_tags WHERE tenant = ?1 AND tag = ?4 AND number = links.number)"
        ),
        " WHERE ?4 IS NOT NULL ON CONFLICT DO UPDATE SET link_count = link_count + excluded.link_count"
    );
    const COUNT_OLD: &str = concat!(
        "UPDATE tags SET link_count = link_count - ",
        count_live!(""),
        " WHERE tenant = ?1 AND tag = ?2"
    );
    const EDIT: &str = concat!(
        "UPDATE links SET version = version + 1, change = ?5, doc = json_set(doc, '$.updated_at', ?5 ->> 'at', '$.tags',
           json((SELECT json_group_array(iif(value = ?2, ?4, value)) FROM json_each(doc, '$.tags')
                 WHERE iif(?4 IS NULL OR ?4 IN (SELECT value FROM json_each(doc, '$.tags')), value <> ?2, true))))
         WHERE tenant = ?1 AND number IN (", slice!(), ")"
    );
    const TAG: &str = concat!(
        "INSERT OR IGNORE INTO link_tags SELECT ?1, ?4, number FROM (",
        slice!(),
        ") WHERE ?4 IS NOT NULL"
    );
    const UNTAG: &str = concat!(
        "DELETE FROM link_tags WHERE tenant = ?1 AND tag = ?2 AND number IN (",
        slice!(),
        ")"
    );
    const DROP_EMPTY: &str =
        "DELETE FROM tags WHERE tenant = ?1 AND tag IN (?2, ?3) AND link_count = 0";

    if to == Some(from) {
        return Err(Problem::invalid("name", "is the tag's name already"));
    }
    let change = Change { write: String::new(), action: Action::Retag, actor, at: app.now() };
    let (tenant, from, to, size) =
        (tenant.as_str(), from.as_str(), to.map(Tag::as_str), RETAG_LINKS.on(app.plan()));
    let statements = [
        sql!(EXTENT, tenant, from, size),
        sql!(archive!(slice!()), tenant, from, size),
        sql!(COUNT_NEW, tenant, from, size, to),
        sql!(COUNT_OLD, tenant, from, size),
        sql!(EDIT, tenant, from, size, to, Param::json(&change)),
        sql!(TAG, tenant, from, size, to),
        sql!(UNTAG, tenant, from, size),
        sql!(DROP_EMPTY, tenant, from, to),
    ];
    #[derive(Default, Deserialize)]
    struct Extent {
        updated: u64,
        more: u8,
    }
    let sent = app.send(&statements).await;
    let extent: Extent =
        sent.result?.into_iter().next().unwrap_or_default().first()?.unwrap_or_default();
    if extent.updated == 0 && !sent.in_doubt {
        return Err(Problem::not_found("tag"));
    }
    Ok(Retagged { updated: extent.updated, done: extent.more == 0 })
}
