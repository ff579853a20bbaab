//! API keys: random, stored hashed, shown once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::isolate::App;
use crate::model::ids::TenantId;
use crate::model::label::Name;
use crate::model::page::Page;
use crate::model::secret::{Token, encode};
use crate::model::time::{DAY, Timestamp};
use crate::ports::{Fault, Param, random, sql};
use crate::problem::Problem;

const PREFIX: &str = "lf_";
/// The prefix and 32 random bytes in base 64.
const LENGTH: usize = PREFIX.len() + 43;

/// `links:write` includes `links:create`. `admin` can make any key, and so includes the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Scope {
    #[serde(rename = "links:read")]
    LinksRead,
    #[serde(rename = "links:create")]
    LinksCreate,
    #[serde(rename = "links:write")]
    LinksWrite,
    #[serde(rename = "stats:read")]
    StatsRead,
    #[serde(rename = "admin")]
    Admin,
}

impl Scope {
    pub const ALL: [Self; 5] =
        [Self::LinksRead, Self::LinksCreate, Self::LinksWrite, Self::StatsRead, Self::Admin];

    pub fn includes(self, other: Self) -> bool {
        self == other
            || self == Self::Admin
            || (self, other) == (Self::LinksWrite, Self::LinksCreate)
    }
}

#[derive(Deserialize)]
pub(super) struct KeyRow {
    pub hash: String,
    id: String,
    name: String,
    hint: String,
    scopes: String,
    expires_at: Option<i64>,
    pub last_used_day: Option<i64>,
    created_at: i64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ApiKey {
    pub id: String,
    pub name: String,
    /// The key's first characters, to tell it by.
    pub hint: String,
    pub scopes: Vec<Scope>,
    pub expires_at: Option<Timestamp>,
    /// The UTC day of its last use.
    #[schemars(extend("format" = "date"))]
    pub last_used_on: Option<String>,
    pub created_at: Timestamp,
}

impl KeyRow {
    pub fn key(&self) -> Result<ApiKey, Fault> {
        let date = |day| Timestamp::from_millis(day * DAY).to_string().chars().take(10).collect();
        Ok(ApiKey {
            id: self.id.clone(),
            name: self.name.clone(),
            hint: self.hint.clone(),
            scopes: serde_json::from_str(&self.scopes)?,
            expires_at: self.expires_at.map(Timestamp::from_millis),
            last_used_on: self.last_used_day.map(date),
            created_at: Timestamp::from_millis(self.created_at),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub name: Name,
    #[schemars(length(min = 1))]
    pub scopes: Vec<Scope>,
    pub expires_at: Option<Timestamp>,
}

#[derive(Serialize, JsonSchema)]
pub struct IssuedKey {
    /// The key itself. It is not stored, and cannot be shown again.
    pub key: String,
    #[serde(flatten)]
    pub details: ApiKey,
}

/// Whether a token could be a key at all. Others are refused without a query.
pub(super) fn is_well_formed(token: &Token) -> bool {
    token.reveal().len() == LENGTH && token.reveal().starts_with(PREFIX)
}

pub async fn create(app: &App, tenant: &TenantId, new: NewKey) -> Result<IssuedKey, Problem> {
    let now = app.now();
    let scopes: Vec<Scope> =
        Scope::ALL.into_iter().filter(|scope| new.scopes.contains(scope)).collect();
    if scopes.is_empty() {
        return Err(Problem::invalid("scopes", "must name at least one scope"));
    }
    if new.expires_at.is_some_and(|expiry| expiry <= now) {
        return Err(Problem::invalid("expires_at", "must be in the future"));
    }
    let key = format!("{PREFIX}{}", encode(&random::<32>(&*app.platform)?));
    let details = ApiKey {
        id: super::new_id(app, "key")?,
        name: new.name.to_string(),
        hint: key.chars().take(PREFIX.len() + 4).collect(),
        scopes,
        expires_at: new.expires_at,
        last_used_on: None,
        created_at: now,
    };
    let insert = sql!(
        "INSERT INTO api_keys (hash, id, tenant, name, hint, scopes, expires_at, created_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO NOTHING",
        Token::new(key.as_str()).hash(),
        details.id.as_str(),
        tenant.as_str(),
        details.name.as_str(),
        details.hint.as_str(),
        Param::json(&details.scopes),
        details.expires_at,
        now,
    );
    app.send(&[insert]).await.result?;
    Ok(IssuedKey { key, details })
}

pub async fn list(
    app: &App,
    tenant: &TenantId,
    after: &str,
    limit: usize,
) -> Result<Page<ApiKey>, Problem> {
    let text = "SELECT * FROM api_keys WHERE tenant = ?1 AND id > ?2 ORDER BY id LIMIT ?3";
    let rows: Vec<KeyRow> =
        app.platform.query(sql!(text, tenant.as_str(), after, limit + 1)).await?.all()?;
    let keys: Vec<ApiKey> = rows.iter().map(KeyRow::key).collect::<Result<_, _>>()?;
    Ok(Page::of(keys, limit, |key| key.id.clone()))
}

/// Its sign-ins end with it, since each request finds them by way of the key.
pub async fn revoke(app: &App, tenant: &TenantId, id: &str) -> Result<(), Problem> {
    let text = "DELETE FROM api_keys WHERE tenant = ?1 AND id = ?2 RETURNING id";
    let sent = app.send(&[sql!(text, tenant.as_str(), id)]).await;
    if sent.result?.iter().all(|rows| rows.is_empty()) && !sent.in_doubt {
        return Err(Problem::not_found("key"));
    }
    Ok(())
}

/// Notes the first use of each day, after the response: one written row a day, not one a request.
pub(super) fn note_use(app: &App, row: &KeyRow) {
    let today = app.now().day();
    if row.last_used_day >= Some(today) {
        return;
    }
    let text = "UPDATE api_keys SET last_used_day = ?2 WHERE hash = ?1 AND coalesce(last_used_day, 0) < ?2";
    let (platform, update) = (app.platform.clone(), sql!(text, row.hash.as_str(), today));
    app.platform.wait_until(Box::pin(async move {
        if let Err(fault) = platform.query(update).await {
            platform.log("key_use_not_noted", &fault.to_string());
        }
    }));
}
