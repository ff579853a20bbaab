//! An import's row in D1, and the import as its sender sees it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::columns::Column;
use super::dates::Habits;
use super::field::Field;
use super::layout::Layout;
use super::options::OnConflict;
use super::place::Domains;
use super::tally::Tally;
use crate::isolate::App;
use crate::limits::transfer::RUNNING_IMPORTS;
use crate::model::host::Host;
use crate::model::ids::TenantId;
use crate::model::page::Page;
use crate::model::text::name_of;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Param, Rows, Statement, sql};
use crate::problem::{Code, Problem};
use crate::transfer::client::Client;
use crate::transfer::order::Order;

/// Why a row of `imports` may write no more at the time `?2`, or NULL.
macro_rules! obstacle {
    () => {
        "CASE WHEN (SELECT suspended FROM tenants WHERE tenants.id = imports.tenant)
                THEN 'The operator has suspended this tenant.'
              WHEN key_id IS NOT NULL AND NOT EXISTS (
                SELECT 1 FROM api_keys WHERE api_keys.tenant = imports.tenant AND api_keys.id = key_id
                AND coalesce(expires_at > ?2, true))
                THEN 'The key that started the import was revoked, or has expired.' END"
    };
}
pub(super) use obstacle;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ImportStatus")]
pub enum Status {
    Running,
    Done,
    Failed,
    Cancelled,
}

/// All that the slices need to know of the file and of who sent it.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub client: Client,
    pub dry_run: bool,
    pub on_conflict: OnConflict,
    pub layout: Layout,
    pub columns: Vec<Column>,
    /// Those that any row has a cell for, in order.
    pub fields: Vec<Field>,
    pub domains: Domains,
    pub dates: Habits,
    pub total: u32,
    pub slices: u32,
}

impl Setup {
    pub fn holds(&self, field: Field) -> bool {
        self.columns.iter().any(|column| column.field == Some(field))
    }
}

pub struct Job {
    pub id: String,
    pub status: Status,
    pub next_slice: u32,
    pub setup: Setup,
    pub tally: Tally,
    pub error: Option<String>,
    pub paused_until: Option<Timestamp>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
pub struct Import {
    id: String,
    /// `done` may include rows that failed. `failed` is for the job as a whole: see `error`.
    status: Status,
    dry_run: bool,
    on_conflict: OnConflict,
    domain: Option<Host>,
    layout: Layout,
    /// In the order of the file.
    columns: Vec<Column>,
    ignored_columns: Vec<String>,
    /// Rows in the file. Progress is `created + updated + unchanged + failed` out of this.
    total: u32,
    #[serde(flatten)]
    tally: Tally,
    error: Option<String>,
    /// Set while the job waits for the next day's allowance.
    paused_until: Option<Timestamp>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl Job {
    pub fn view(self) -> Import {
        let Setup { dry_run, on_conflict, layout, columns, domains, total, .. } = self.setup;
        let ignored = columns.iter().filter(|column| column.field.is_none());
        Import {
            id: self.id,
            status: self.status,
            dry_run,
            on_conflict,
            domain: domains.chosen,
            layout,
            ignored_columns: ignored.map(|column| column.name.clone()).collect(),
            columns,
            total,
            tally: self.tally,
            error: self.error,
            paused_until: self.paused_until,
            created_at: self.created_at,
            updated_at: self.updated_at,
        }
    }

    pub fn from_rows(rows: &Rows) -> Result<Vec<Self>, Fault> {
        #[derive(Deserialize)]
        struct Row {
            id: String,
            status: Status,
            next_slice: u32,
            setup: String,
            tally: String,
            error: Option<String>,
            paused_until: Option<i64>,
            created_at: i64,
            updated_at: i64,
        }
        let job = |row: Row| {
            Ok(Self {
                id: row.id,
                status: row.status,
                next_slice: row.next_slice,
                setup: serde_json::from_str(&row.setup)?,
                tally: serde_json::from_str(&row.tally)?,
                error: row.error,
                paused_until: row.paused_until.map(Timestamp::from_millis),
                created_at: Timestamp::from_millis(row.created_at),
                updated_at: Timestamp::from_millis(row.updated_at),
            })
        };
        rows.all()?.into_iter().map(job).collect()
    }

    pub(super) fn insert(&self) -> Statement {
        let Client { tenant, actor, .. } = &self.setup.client;
        sql!(
            "INSERT OR IGNORE INTO imports VALUES (?1, ?2, ?3, 0, ?4, ?5, ?6, ?7, NULL, ?8, ?8)",
            self.id.as_str(),
            tenant.as_str(),
            name_of(&self.status),
            actor.key_id.clone(),
            Param::json(&self.setup),
            Param::json(&self.tally),
            self.error.clone(),
            self.created_at,
        )
    }
}

/// Ends the job, unless it has ended.
pub(super) fn end(id: &str, status: Status, error: Option<&str>, now: Timestamp) -> Statement {
    let text = "UPDATE imports SET status = ?2, error = ?3, paused_until = NULL, updated_at = ?4
                WHERE id = ?1 AND status = 'running'";
    sql!(text, id, name_of(&status), error, now)
}

pub async fn get(app: &App, tenant: &TenantId, id: &str) -> Result<Job, Problem> {
    let select = sql!("SELECT * FROM imports WHERE id = ?1 AND tenant = ?2", id, tenant.as_str());
    Job::from_rows(&app.platform.query(select).await?)?
        .pop()
        .ok_or_else(|| Problem::not_found("import"))
}

pub async fn list(
    app: &App,
    tenant: &TenantId,
    before: &str,
    limit: usize,
) -> Result<Page<Import>, Fault> {
    let text = "SELECT * FROM imports WHERE tenant = ?1 AND id < iif(?2 = '', '~', ?2) ORDER BY id DESC LIMIT ?3";
    let jobs =
        Job::from_rows(&app.platform.query(sql!(text, tenant.as_str(), before, limit + 1)).await?)?;
    Ok(Page::of(jobs.into_iter().map(Job::view).collect(), limit, |import| import.id.clone()))
}

/// No slice commits once this has returned. The links that are in stay.
pub async fn cancel(app: &App, tenant: &TenantId, id: &str) -> Result<Job, Problem> {
    let job = get(app, tenant, id).await?;
    if job.status != Status::Running {
        return Ok(job);
    }
    app.send(&[end(id, Status::Cancelled, None, app.now())]).await.result?;
    wake(app, job.id).await;
    get(app, tenant, id).await
}

pub(super) async fn require_room(app: &App, tenant: &TenantId) -> Result<(), Problem> {
    let text = "SELECT 1 AS found FROM imports WHERE status = 'running' AND +tenant = ?1 LIMIT 1 OFFSET ?2 - 1";
    if app.platform.query(sql!(text, tenant.as_str(), RUNNING_IMPORTS)).await?.is_empty() {
        return Ok(());
    }
    let detail =
        format!("{RUNNING_IMPORTS} imports are running already. Wait for one, or cancel it.");
    Err(Problem::new(Code::RateLimited, detail).retry_after(10))
}

/// A failure only delays what the object's own alarm, or the next cron run, will do.
pub(super) async fn wake(app: &App, id: String) {
    if let Err(problem) = (Order::Wake { id }).send(app, None).await {
        app.platform.log("import_not_woken", &problem.into_fault().to_string());
    }
}
