//! `/v1/session`: who the caller is, and the cookie that a browser holds in place of a key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::frame::access::{cookie, cookie_name};
use super::frame::output::Headed;
use super::frame::{Access, Call, Created, Json, NoContent, Query, Route, route};
use crate::accounts::keys::{ApiKey, Scope};
use crate::accounts::sign_ins;
use crate::accounts::tenants::Tenant;
use crate::limits::Plan;
use crate::limits::api::{BULK_ITEMS, SIGN_IN_MILLIS};
use crate::model::time::SECOND;
use crate::problem::{Code, Problem};

pub const ROUTES: &[Route] = &[
    route!(Post "/v1/session", Access::AnyKey, sign_in, "Trade the bearer key for a cookie
        The cookie lasts 14 days, and ends with its key or with a change of `ADMIN_TOKEN`."),
    route!(Get "/v1/session", Access::AnyKey, get_session, "See who the caller is"),
    route!(Delete "/v1/session", Access::AnyKey, sign_out, "Sign out"),
];

#[derive(Serialize, JsonSchema)]
struct Session {
    tenant: Tenant,
    operator: bool,
    /// Null for the operator.
    key: Option<ApiKey>,
    /// Every scope that the caller has, including those that another includes.
    scopes: Vec<Scope>,
    plan: Plan,
    /// The most items in one bulk request.
    bulk_items: usize,
    /// What short URLs on the default domain start with.
    default_origin: String,
}

fn session(call: &Call<'_>) -> Result<Session, Problem> {
    let caller = call.caller()?;
    Ok(Session {
        tenant: caller.tenant.clone(),
        operator: caller.is_operator(),
        key: caller.key.clone(),
        scopes: Scope::ALL.into_iter().filter(|scope| caller.may(*scope)).collect(),
        plan: call.settings.plan,
        bulk_items: BULK_ITEMS.on(call.settings.plan),
        default_origin: call.settings.origin_of(None),
    })
}

fn set_cookie(call: &Call<'_>, value: &str, seconds: i64) -> Vec<(&'static str, String)> {
    let name = cookie_name(call.settings);
    let secure = if name.starts_with("__Host-") { "; Secure" } else { "" };
    vec![(
        "set-cookie",
        format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"),
    )]
}

async fn sign_in(call: &Call<'_>, (): ()) -> Result<Headed<Created<Session>>, Problem> {
    // A cookie that could renew itself would never expire.
    if call.request.header("authorization").is_none() {
        return Err(Problem::new(Code::Unauthorized, "Signing in needs a key or ADMIN_TOKEN."));
    }
    let cookie = sign_ins::begin(call.app, call.settings, &call.caller()?.key_hash).await?;
    Ok(Headed(Created(session(call)?), set_cookie(call, cookie.reveal(), SIGN_IN_MILLIS / SECOND)))
}

async fn get_session(call: &Call<'_>, (): ()) -> Result<Json<Session>, Problem> {
    session(call).map(Json)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct SignOut {
    /// End every sign-in that was made with the same key.
    everywhere: bool,
}

async fn sign_out(
    call: &Call<'_>,
    Query(query): Query<SignOut>,
) -> Result<Headed<NoContent>, Problem> {
    if query.everywhere {
        sign_ins::end_all(call.app, &call.caller()?.key_hash).await?;
    } else if let Some(cookie) = cookie(call.request, call.settings) {
        sign_ins::end(call.app, call.settings, &cookie).await?;
    }
    Ok(Headed(NoContent, set_cookie(call, "", 0)))
}
