//! Who is making a request. It is checked in D1 each time, so a revoked key fails at once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::keys::{self, ApiKey, KeyRow, Scope};
use super::sign_ins;
use super::tenants::{self, Tenant};
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::model::ids::TenantId;
use crate::model::secret::Token;
use crate::model::text::name_of;
use crate::ports::sql;
use crate::problem::{Code, Problem};

pub enum Credential {
    Bearer(Token),
    Cookie(Token),
}

/// The author of a change, as history keeps it after the key is gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Actor {
    /// Null for the operator.
    pub key_id: Option<String>,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Caller {
    /// The key's tenant, or the one that the operator acts as.
    pub tenant: Tenant,
    /// `None` for the operator.
    pub key: Option<ApiKey>,
    /// Empty for the operator.
    pub key_hash: String,
}

impl Caller {
    pub fn is_operator(&self) -> bool {
        self.key.is_none()
    }

    pub fn may(&self, needed: Scope) -> bool {
        self.key.as_ref().is_none_or(|key| key.scopes.iter().any(|scope| scope.includes(needed)))
    }

    pub fn require(&self, needed: Scope) -> Result<(), Problem> {
        let refusal = || {
            Problem::new(
                Code::Forbidden,
                format!("This needs a key with the scope {}.", name_of(&needed)),
            )
        };
        self.may(needed).then_some(()).ok_or_else(refusal)
    }

    pub fn actor(&self) -> Actor {
        match &self.key {
            Some(key) => Actor { key_id: Some(key.id.clone()), name: key.name.clone() },
            None => Actor { key_id: None, name: "Operator".into() },
        }
    }
}

fn unauthorized(detail: &str) -> Problem {
    Problem::new(Code::Unauthorized, detail)
}

/// The key's hash: `?1` itself, or with `?2` that of the live sign-in `?1`.
macro_rules! key_hash {
    () => {
        "iif(?2 IS NULL, ?1, (SELECT key_hash FROM sign_ins WHERE hash = ?1 AND expires_at > ?2))"
    };
}

/// One round trip, and the first of the request, so it goes to D1's primary.
pub async fn identify(
    app: &App,
    settings: &Settings,
    credential: &Credential,
    act_as: Option<TenantId>,
) -> Result<Caller, Problem> {
    let operator = |tenant| Caller { tenant, key: None, key_hash: String::new() };
    let operators_tenant = act_as.clone().unwrap_or_default();
    let now = app.now();
    let (hash, live_at, refusal) = match credential {
        Credential::Bearer(token) if token.matches(&settings.admin_token) => {
            return tenants::get(app, &operators_tenant).await.map(operator);
        }
        Credential::Bearer(token) if keys::is_well_formed(token) => {
            (token.hash(), None, "The key is unknown or was revoked.")
        }
        Credential::Bearer(_) => {
            return Err(unauthorized("The token is neither a key nor ADMIN_TOKEN."));
        }
        Credential::Cookie(cookie) => {
            (sign_ins::hash(settings, cookie), Some(now), "The sign-in has ended.")
        }
    };
    let key =
        sql!(concat!("SELECT * FROM api_keys WHERE hash = ", key_hash!()), hash.as_str(), live_at);
    let tenant = concat!(
        "SELECT tenants.* FROM (SELECT ",
        key_hash!(),
        " AS hash) AS held JOIN tenants
         ON id = iif(held.hash = '', ?3, (SELECT tenant FROM api_keys WHERE hash = held.hash))"
    );
    let tenant = sql!(tenant, hash, live_at, operators_tenant.as_str());
    let mut rows = app.platform.batch(&[key, tenant]).await?.into_iter();
    let row: Option<KeyRow> = rows.next().unwrap_or_default().first()?;
    let tenant: Tenant =
        rows.next().unwrap_or_default().first()?.ok_or_else(|| unauthorized(refusal))?;
    let Some(row) = row else { return Ok(operator(tenant)) };

    let key = row.key()?;
    if key.expires_at.is_some_and(|expiry| expiry <= now) {
        return Err(unauthorized("The key has expired."));
    }
    if act_as.is_some_and(|other| other != tenant.id) {
        return Err(Problem::new(Code::Forbidden, "Only the operator can act as another tenant."));
    }
    if tenant.is_suspended() {
        return Err(Problem::new(Code::TenantSuspended, "The operator has suspended this tenant."));
    }
    keys::note_use(app, &row);
    Ok(Caller { tenant, key: Some(key), key_hash: row.hash })
}
