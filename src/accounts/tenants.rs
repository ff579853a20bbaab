//! Tenants: who owns links, how many they may have, and whether they are suspended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::isolate::App;
use crate::model::ids::{LinkId, TenantId};
use crate::model::label::Name;
use crate::model::page::Page;
use crate::model::patch::Patch;
use crate::model::time::Timestamp;
use crate::ports::{Rows, Statement, sql};
use crate::problem::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TenantStatus {
    Active,
    Suspended,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(from = "TenantRow")]
pub struct Tenant {
    pub id: TenantId,
    pub name: String,
    pub status: TenantStatus,
    /// Null for no limit.
    pub link_quota: Option<u32>,
    /// Links that are not deleted.
    pub link_count: i64,
    /// Whether a change of status has yet to reach all of the tenant's records.
    pub propagating: bool,
    pub created_at: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
struct TenantRow {
    id: TenantId,
    name: String,
    suspended: u8,
    link_quota: Option<u32>,
    link_count: i64,
    restamp_below: Option<i64>,
    created_at: i64,
}

impl From<TenantRow> for Tenant {
    fn from(row: TenantRow) -> Self {
        Self {
            id: row.id,
            name: row.name,
            status: if row.suspended == 0 { TenantStatus::Active } else { TenantStatus::Suspended },
            link_quota: row.link_quota,
            link_count: row.link_count,
            propagating: row.restamp_below.is_some(),
            created_at: Timestamp::from_millis(row.created_at),
        }
    }
}

impl Tenant {
    pub fn is_suspended(&self) -> bool {
        self.status == TenantStatus::Suspended
    }

    pub fn select(id: &TenantId) -> Statement {
        sql!("SELECT * FROM tenants WHERE id = ?1", id.as_str())
    }

    pub fn from_rows(rows: &Rows) -> Result<Self, Problem> {
        rows.first()?.ok_or_else(|| Problem::not_found("tenant"))
    }

    /// Raises unless the tenant's status is as it was read and its quota has room for `added` links.
    pub fn guard(&self, added: i64) -> Statement {
        let text = "INSERT INTO guards SELECT 0 FROM tenants
                    WHERE id = ?1 AND (suspended <> ?2 OR (?3 > 0 AND link_count + ?3 > link_quota))";
        sql!(text, self.id.as_str(), self.is_suspended(), added)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTenant {
    pub name: Name,
    /// The most links that the tenant may have. Null for no limit.
    pub link_quota: Option<u32>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TenantPatch {
    pub name: Option<Name>,
    /// A quota below the present count keeps the links and refuses new ones.
    pub link_quota: Patch<u32>,
    /// A suspended tenant's links answer 410 and its keys 403.
    pub status: Option<TenantStatus>,
}

pub async fn get(app: &App, id: &TenantId) -> Result<Tenant, Problem> {
    Tenant::from_rows(&app.platform.query(Tenant::select(id)).await?)
}

/// The tenants whose names begin with `prefix`, read as one range of an index. Names repeat, so a
/// cursor holds the id too.
pub async fn list(
    app: &App,
    prefix: &str,
    after: &str,
    limit: usize,
) -> Result<Page<Tenant>, Problem> {
    let text = "SELECT * FROM tenants
                WHERE name COLLATE NOCASE BETWEEN max(?1 COLLATE NOCASE, ?2) AND ?1 || char(0x10FFFF)
                  AND (+name COLLATE NOCASE, id) > (?2, ?3)
                ORDER BY name COLLATE NOCASE, id LIMIT ?4";
    let (id, name) = after.split_once(':').unwrap_or_default();
    let tenants: Vec<Tenant> =
        app.platform.query(sql!(text, prefix, name, id, limit + 1)).await?.all()?;
    Ok(Page::of(tenants, limit, |tenant| format!("{}:{}", tenant.id, tenant.name)))
}

pub async fn create(app: &App, new: NewTenant) -> Result<Tenant, Problem> {
    let text = "INSERT INTO tenants (id, name, link_quota, created_at) VALUES (?1, ?2, ?3, ?4)
                ON CONFLICT DO UPDATE SET id = id RETURNING *";
    let insert =
        sql!(text, super::new_id(app, "ten")?, new.name.to_string(), new.link_quota, app.now());
    Tenant::from_rows(&app.send_for_rows(&[insert]).await?)
}

/// A change of status sets the cursor from which `links::restamp` carries it to the records.
pub async fn update(app: &App, id: &TenantId, patch: TenantPatch) -> Result<Tenant, Problem> {
    let update = sql!(
        "UPDATE tenants SET name = coalesce(?2, name), link_quota = iif(?3, link_quota, ?4),
           restamp_below = iif(?5 <> suspended, ?6, restamp_below), suspended = coalesce(?5, suspended)
         WHERE id = ?1 RETURNING *",
        id.as_str(),
        patch.name.map(|name| name.to_string()),
        patch.link_quota.is_keep(),
        patch.link_quota.value().copied(),
        patch.status.map(|status| status == TenantStatus::Suspended),
        LinkId::END.0,
    );
    Tenant::from_rows(&app.send_for_rows(&[update]).await?)
}
