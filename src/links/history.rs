//! Who changed what in a link, and when.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::intent::Action;
use super::link::{Doc, Link};
use super::store::Change;
use super::view::LinkView;
use crate::accounts::caller::Actor;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::links::HISTORY_PAGE_BYTES;
use crate::model::ids::{LinkId, TenantId};
use crate::model::page::Page;
use crate::model::split::Numbering;
use crate::model::time::Timestamp;
use crate::ports::{Fault, sql};
use crate::problem::Problem;

/// Fields of a link's view that follow from others, or change with every version.
const DERIVED: [&str; 7] =
    ["id", "short_url", "clicks", "version", "propagating", "created_at", "updated_at"];

#[derive(Debug, Serialize, JsonSchema)]
pub struct HistoryEntry {
    pub version: u32,
    pub action: Action,
    pub actor: Actor,
    pub at: Timestamp,
    /// For a create, the fields that were not left at their defaults.
    pub changes: Vec<FieldChange>,
}

/// A replaced password shows as the field `password`, with null for both values.
#[derive(Debug, Serialize, JsonSchema)]
pub struct FieldChange {
    pub field: String,
    pub from: Value,
    pub to: Value,
}

struct Version {
    number: u32,
    change: Change,
    doc: Doc,
}

/// Up to `limit` versions below `before`, newest first. They end with the one that fills a page.
async fn versions(
    app: &App,
    tenant: &TenantId,
    id: LinkId,
    before: u64,
    limit: usize,
) -> Result<Vec<Version>, Fault> {
    #[derive(Deserialize)]
    struct Row {
        version: u32,
        change: String,
        doc: String,
    }
    let text = "
        SELECT version, change, doc FROM (
          SELECT *, sum(octet_length(doc)) OVER (ORDER BY version DESC) - octet_length(doc) AS above FROM (
            SELECT version, change, doc FROM links WHERE tenant = ?1 AND number = ?2 AND version < ?3
            UNION ALL
            SELECT version, change, doc FROM link_history WHERE tenant = ?1 AND number = ?2 AND version < ?3
            ORDER BY version DESC LIMIT ?4))
        WHERE above < ?5 ORDER BY version DESC";
    let select =
        sql!(text, tenant.as_str(), id.0, before, limit, HISTORY_PAGE_BYTES.on(app.plan()));
    let rows: Vec<Row> = app.platform.query(select).await?.all()?;
    let version = |row: Row| {
        Ok(Version {
            number: row.version,
            change: serde_json::from_str(&row.change)?,
            doc: serde_json::from_str(&row.doc)?,
        })
    };
    rows.into_iter().map(version).collect()
}

fn changes(
    before: Option<&Doc>,
    after: &Version,
    settings: &Settings,
) -> Result<Vec<FieldChange>, Fault> {
    // Both are seen at the time of the change, so that time passing is not shown as someone's act.
    let fields = |doc: &Doc| -> Result<serde_json::Map<String, Value>, Fault> {
        let link = Link {
            id: LinkId::default(),
            version: 0,
            // The numbers follow from the variants, and are nobody's act.
            doc: Doc { numbering: Numbering::default(), ..doc.clone() },
            password: None,
            propagating: false,
        };
        Ok(serde_json::from_str(&serde_json::to_string(&LinkView::new(
            link,
            None,
            settings,
            after.change.at,
        ))?)?)
    };
    let old = fields(before.unwrap_or(&Doc::new(after.doc.slug.clone(), after.change.at)))?;
    let mut changes = Vec::new();
    for ((field, to), (_, from)) in fields(&after.doc)?.into_iter().zip(old) {
        let is_first = before.is_none() && matches!(field.as_str(), "slug" | "url");
        if is_first || (from != to && !DERIVED.contains(&field.as_str())) {
            changes.push(FieldChange {
                field,
                from: if is_first { Value::Null } else { from },
                to,
            });
        }
    }
    let passwords = (before.and_then(|doc| doc.password_version), after.doc.password_version);
    if matches!(passwords, (Some(old), Some(new)) if old != new) {
        changes.push(FieldChange { field: "password".into(), from: Value::Null, to: Value::Null });
    }
    Ok(changes)
}

pub async fn list(
    app: &App,
    settings: &Settings,
    tenant: &TenantId,
    id: LinkId,
    before: Option<u32>,
    limit: usize,
) -> Result<Page<HistoryEntry>, Problem> {
    let versions =
        versions(app, tenant, id, before.map_or(LinkId::END.0, u64::from), limit + 1).await?;
    if versions.is_empty() {
        super::find::one(app, tenant, id).await?;
    }
    // An entry needs the version before it, unless it is the first.
    let is_cut = versions.last().is_some_and(|oldest| oldest.number > 1);
    let limit = limit.min(versions.len() - usize::from(is_cut));
    let mut entries = Vec::new();
    for (index, version) in versions.iter().enumerate().take(limit) {
        let Change { action, actor, at, .. } = &version.change;
        let changes =
            changes(versions.get(index + 1).map(|earlier| &earlier.doc), version, settings)?;
        entries.push(HistoryEntry {
            version: version.number,
            action: *action,
            actor: actor.clone(),
            at: *at,
            changes,
        });
    }
    let next_cursor =
        entries.last().filter(|_| versions.len() > limit).map(|entry| entry.version.to_string());
    Ok(Page { data: entries, next_cursor })
}

/// The link as it was at `version`.
pub async fn doc_at(
    app: &App,
    tenant: &TenantId,
    id: LinkId,
    version: u32,
) -> Result<Doc, Problem> {
    match versions(app, tenant, id, u64::from(version) + 1, 1).await?.pop() {
        Some(found) if found.number == version => Ok(found.doc),
        _ => {
            let link = super::find::one(app, tenant, id).await?;
            Err(Problem::invalid("version", format!("must be between 1 and {}", link.version)))
        }
    }
}
