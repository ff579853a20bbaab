//! The operator's vars and secret.

use crate::limits::Plan;
use crate::limits::api::MIN_ADMIN_TOKEN_CHARS;
use crate::model::destination::Policy;
use crate::model::host::{Host, UrlParts, is_built_in, is_loopback};
use crate::model::secret::Token;
use crate::model::slug::Slug;
use crate::model::text::Invalid;
use crate::ports::Vars;
use crate::problem::{Code, Problem};

fn read(vars: &dyn Vars, name: &'static str) -> Option<String> {
    vars.var(name).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn misconfigured(name: &str, cause: impl std::fmt::Display) -> Problem {
    Problem::new(Code::NotConfigured, format!("The setting {name} {cause}."))
}

fn list<T>(
    vars: &dyn Vars,
    name: &'static str,
    parse: fn(&str) -> Result<T, Invalid>,
) -> Result<Vec<T>, Problem> {
    let text = read(vars, name).unwrap_or_default();
    let items = text.split([',', ' ', '\n', '\r']).filter(|item| !item.is_empty());
    items
        .map(|item| {
            parse(item).map_err(|cause| misconfigured(name, format!("has {item:?}, which {cause}")))
        })
        .collect()
}

pub fn plan(vars: &dyn Vars) -> Result<Plan, Problem> {
    match read(vars, "PLAN").map(|plan| plan.to_ascii_lowercase()).as_deref() {
        None | Some("free") => Ok(Plan::Free),
        Some("paid") => Ok(Plan::Paid),
        Some(_) => Err(misconfigured("PLAN", "must be \"free\" or \"paid\"")),
    }
}

pub fn default_host(vars: &dyn Vars) -> Result<Option<Host>, Problem> {
    let host = read(vars, "DEFAULT_HOST").map(|host| host.parse::<Host>());
    host.transpose().map_err(|cause| misconfigured("DEFAULT_HOST", cause))
}

/// All that the API needs. A visit reads none of it but `DEFAULT_HOST`.
pub struct Settings {
    pub admin_token: Token,
    pub plan: Plan,
    pub policy: Policy,
    pub default_host: Option<Host>,
    /// Where the API was reached, such as `https://go.example.com`.
    pub origin: String,
}

impl Settings {
    pub fn read(vars: &dyn Vars, origin: &str) -> Result<Self, Problem> {
        let admin_token = read(vars, "ADMIN_TOKEN").ok_or_else(|| {
            misconfigured(
                "ADMIN_TOKEN",
                "is not set, so the API is closed. Set it with `wrangler secret put ADMIN_TOKEN`",
            )
        })?;
        if admin_token.chars().count() < MIN_ADMIN_TOKEN_CHARS {
            let cause =
                format!("has fewer than {MIN_ADMIN_TOKEN_CHARS} characters, so the API is closed");
            return Err(misconfigured("ADMIN_TOKEN", cause));
        }
        let host = |item: &str| item.trim_start_matches("*.").parse();
        let scheme = |item: &str| Ok(item.trim_end_matches([':', '/']).to_ascii_lowercase());
        Ok(Self {
            admin_token: Token::new(admin_token),
            plan: plan(vars)?,
            policy: Policy {
                app_schemes: list(vars, "APP_SCHEMES", scheme)?,
                allowed_hosts: list(vars, "ALLOWED_HOSTS", host)?,
                blocked_hosts: list(vars, "BLOCKED_HOSTS", host)?,
            },
            default_host: default_host(vars)?,
            origin: origin.to_owned(),
        })
    }

    /// What the short URLs of a domain start with. `None` is the default domain.
    pub fn origin_of(&self, domain: Option<&Host>) -> String {
        domain
            .or(self.default_host.as_ref())
            .map_or_else(|| self.origin.clone(), |host| format!("https://{host}"))
    }

    pub fn short_url(&self, domain: Option<&Host>, slug: &Slug) -> String {
        format!("{}/{}", self.origin_of(domain), slug.encoded())
    }

    /// Whether a URL is known to be on this instance's default domain.
    pub fn is_default_domain(&self, url: &UrlParts<'_>) -> bool {
        let own = UrlParts::of(&self.origin).unwrap_or_default();
        let same_place = url.port == own.port
            && (url.host == own.host || is_loopback(url.host) && is_loopback(own.host));
        match &self.default_host {
            Some(host) => host.as_str() == url.host || same_place && is_built_in(url.host),
            None => same_place,
        }
    }

    /// Whether `host` is the name of the default domain, whatever the port.
    pub fn is_default_host(&self, host: &Host) -> bool {
        let port = UrlParts::of(&self.origin).unwrap_or_default().port;
        self.is_default_domain(&UrlParts { host: host.as_str(), port, ..UrlParts::default() })
    }
}
