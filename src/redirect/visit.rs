//! A request for a short link. Each fact is copied from the runtime once, and only if it is used.

use std::cell::OnceCell;

use crate::http::{Method, Request};
use crate::model::agent::Agent;
use crate::model::host::{UrlParts, client_network};
use crate::model::secret::digest;
use crate::model::time::Timestamp;
use crate::model::visitor::Visitor;

pub struct Visit<'a> {
    pub request: &'a dyn Request,
    pub method: Method,
    pub url: UrlParts<'a>,
    pub now: Timestamp,
    address: OnceCell<String>,
    user_agent: OnceCell<String>,
    agent: OnceCell<Agent>,
    country: OnceCell<String>,
    region: OnceCell<String>,
    continent: OnceCell<String>,
    accept_language: OnceCell<String>,
    referrer_host: OnceCell<String>,
}

/// The host in a `Referer`, which may be an app's, as in `android-app://com.example/`.
pub fn host_of_referrer(referrer: &str) -> String {
    let rest = referrer.split_once("://").map_or("", |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = if host.starts_with('[') {
        host.split_inclusive(']').next()
    } else {
        host.split(':').next()
    };
    host.unwrap_or_default().trim_end_matches('.').to_ascii_lowercase()
}

impl<'a> Visit<'a> {
    pub fn new(request: &'a dyn Request, url: UrlParts<'a>, now: Timestamp) -> Self {
        Self {
            request,
            method: request.method(),
            url,
            now,
            address: OnceCell::new(),
            user_agent: OnceCell::new(),
            agent: OnceCell::new(),
            country: OnceCell::new(),
            region: OnceCell::new(),
            continent: OnceCell::new(),
            accept_language: OnceCell::new(),
            referrer_host: OnceCell::new(),
        }
    }

    fn header<'b>(&self, cell: &'b OnceCell<String>, name: &'static str) -> &'b str {
        cell.get_or_init(|| self.request.header(name).unwrap_or_default())
    }

    fn cf<'b>(&self, cell: &'b OnceCell<String>, name: &'static str) -> &'b str {
        cell.get_or_init(|| self.request.cf(name).unwrap_or_default())
    }

    pub fn address(&self) -> &str {
        self.address.get_or_init(|| self.request.client_address())
    }

    pub fn client(&self) -> String {
        client_network(self.address())
    }

    pub fn user_agent(&self) -> &str {
        self.header(&self.user_agent, "user-agent")
    }

    /// Whether a browser is loading the link on the chance that it will be clicked.
    pub fn is_prefetch(&self) -> bool {
        let says_so =
            |name| self.request.header(name).is_some_and(|purpose| purpose.contains("pre"));
        ["sec-purpose", "purpose"].into_iter().any(says_so)
    }

    /// After a form, the `Referer` is the form's own page. The form carries the real one.
    pub fn came_from(&self, referrer_host: &str) {
        self.referrer_host.get_or_init(|| host_of_referrer(&format!("://{referrer_host}")));
    }
}

impl Visitor for Visit<'_> {
    fn country(&self) -> &str {
        self.cf(&self.country, "country")
    }

    fn region(&self) -> &str {
        self.cf(&self.region, "regionCode")
    }

    fn continent(&self) -> &str {
        self.cf(&self.continent, "continent")
    }

    fn agent(&self) -> Agent {
        *self.agent.get_or_init(|| Agent::classify(self.user_agent()))
    }

    fn accept_language(&self) -> &str {
        self.header(&self.accept_language, "accept-language")
    }

    fn referrer_host(&self) -> &str {
        self.referrer_host
            .get_or_init(|| host_of_referrer(&self.request.header("referer").unwrap_or_default()))
    }

    fn query(&self) -> &str {
        self.url.query.unwrap_or_default()
    }

    fn draw(&self, link: u64) -> u64 {
        draw(link, self.address(), self.user_agent())
    }
}

/// The same on every isolate and in every release, so a visitor keeps a variant without a cookie.
pub fn draw(link: u64, address: &str, user_agent: &str) -> u64 {
    let hash =
        digest(&[&link.to_le_bytes(), client_network(address).as_bytes(), user_agent.as_bytes()]);
    hash.first_chunk().copied().map_or(0, u64::from_le_bytes)
}
