//! Who may use a route: reads the credential, identifies the caller and applies the rate limits.

use crate::accounts::caller::{Caller, Credential, identify};
use crate::accounts::keys::Scope;
use crate::http::Request;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::api::{API_CALLS_PERIOD_SECONDS, GUESSES_PERIOD_SECONDS};
use crate::model::host::client_network;
use crate::model::secret::Token;
use crate::ports::RateLimit;
use crate::problem::{Code, InField, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Public,
    AnyKey,
    Scope(Scope),
    Operator,
}

/// Browsers accept the `__Host-` prefix only over https.
pub fn cookie_name(settings: &Settings) -> &'static str {
    if settings.origin.starts_with("https:") { "__Host-linkforge" } else { "linkforge" }
}

pub fn cookie(request: &dyn Request, settings: &Settings) -> Option<Token> {
    let cookies = request.header("cookie")?;
    let mut pairs = cookies.split(';').filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|(name, _)| *name == cookie_name(settings)).map(|(_, value)| Token::new(value))
}

fn credential(request: &dyn Request, settings: &Settings) -> Result<Credential, Problem> {
    let unauthorized = || {
        Problem::new(Code::Unauthorized, "Send a key or ADMIN_TOKEN as `Authorization: Bearer …`.")
    };
    if let Some(header) = request.header("authorization") {
        let (_, token) = header
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(unauthorized)?;
        return Ok(Credential::Bearer(Token::new(token.trim())));
    }
    let cookie = cookie(request, settings).ok_or_else(unauthorized)?;
    // SameSite does not keep out a sibling subdomain, or another port.
    if !request.method().only_reads() && request.header("origin").as_ref() != Some(&settings.origin)
    {
        return Err(Problem::new(
            Code::Forbidden,
            "A write by cookie must come from this site's own pages.",
        ));
    }
    Ok(Credential::Cookie(cookie))
}

/// A limiter that fails must not take the API down with it.
async fn is_over(app: &App, limit: RateLimit, key: &str) -> bool {
    app.platform.admit(limit, key).await == Ok(false)
}

pub async fn admit(
    app: &App,
    settings: &Settings,
    request: &dyn Request,
    access: Access,
) -> Result<Option<Caller>, Problem> {
    if access == Access::Public {
        return Ok(None);
    }
    let credential = credential(request, settings)?;
    let act_as =
        request.header("x-tenant").map(|tenant| tenant.parse().in_field("X-Tenant")).transpose()?;
    let caller = match identify(app, settings, &credential, act_as).await {
        Err(problem) if problem.code == Code::Unauthorized => {
            let over =
                is_over(app, RateLimit::FailedSignIns, &client_network(request.sender().address))
                    .await;
            let throttled =
                || Problem::new(Code::RateLimited, "Too many wrong keys from this address.");
            return Err(if over {
                throttled().retry_after(GUESSES_PERIOD_SECONDS)
            } else {
                problem
            });
        }
        caller => caller?,
    };
    if access == Access::Operator && caller.is_operator() {
        return Ok(Some(caller));
    }
    // The operator has an allowance apart, so that a tenant cannot keep them out.
    let bucket =
        format!("{}{}", caller.tenant.id, if caller.is_operator() { ":operator" } else { "" });
    if is_over(app, RateLimit::ApiCalls, &bucket).await {
        let problem = Problem::new(Code::RateLimited, "The tenant is making too many requests.");
        return Err(problem.retry_after(API_CALLS_PERIOD_SECONDS));
    }
    match access {
        Access::Operator => {
            return Err(Problem::new(Code::Forbidden, "This needs the operator's ADMIN_TOKEN."));
        }
        Access::Scope(scope) => caller.require(scope)?,
        Access::Public | Access::AnyKey => {}
    }
    Ok(Some(caller))
}
