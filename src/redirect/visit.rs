//! A request for a short link. Each fact is copied from the runtime once, and only if it is used.

use std::cell::OnceCell;

use crate::http::{Locale, Method, Request, Sender};
use crate::model::agent::Agent;
use crate::model::host::{UrlParts, client_network};
use crate::model::secret::digest;
use crate::model::text::cut;
use crate::model::time::Timestamp;
use crate::model::visitor::Visitor;

pub struct Visit<'a> {
    pub request: &'a dyn Request,
    pub method: Method,
    pub url: UrlParts<'a>,
    pub now: Timestamp,
    sender: OnceCell<Sender<'a>>,
    locale: OnceCell<Locale<'a>>,
    pub(super) agent: OnceCell<Agent>,
    pub(super) referrer_host: OnceCell<String>,
}

/// The host in a `Referer`, which may be an app's, as in `android-app://com.example/`.
pub fn host_of_referrer(referrer: &str) -> String {
    let rest = cut(referrer, b':').1.and_then(|rest| rest.strip_prefix("//")).unwrap_or_default();
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit(['@']).next().unwrap_or_default();
    let host = match host.split_inclusive([']']).next() {
        Some(address) if host.starts_with('[') => address,
        _ => cut(host, b':').0,
    };
    host.trim_end_matches('.').to_ascii_lowercase()
}

/// Whether a browser is loading the link on the chance that it will be clicked.
pub fn is_prefetch(sender: &Sender<'_>) -> bool {
    !sender.purpose.is_empty() && sender.purpose.contains("pre")
}

impl<'a> Visit<'a> {
    pub fn new(request: &'a dyn Request, url: UrlParts<'a>, now: Timestamp) -> Self {
        Self {
            request,
            method: request.method(),
            url,
            now,
            sender: OnceCell::new(),
            locale: OnceCell::new(),
            agent: OnceCell::new(),
            referrer_host: OnceCell::new(),
        }
    }

    pub fn sender(&self) -> &Sender<'a> {
        self.sender.get_or_init(|| self.request.sender())
    }

    fn locale(&self) -> &Locale<'a> {
        self.locale.get_or_init(|| self.request.locale())
    }

    pub fn client(&self) -> String {
        client_network(self.sender().address)
    }

    /// After a form, the `Referer` is the form's own page. The form carries the real one.
    pub fn came_from(&self, referrer_host: &str) {
        self.referrer_host.get_or_init(|| host_of_referrer(&format!("://{referrer_host}")));
    }
}

impl Visitor for Visit<'_> {
    fn country(&self) -> &str {
        self.sender().country
    }

    fn region(&self) -> &str {
        self.locale().region
    }

    fn continent(&self) -> &str {
        self.locale().continent
    }

    fn agent(&self) -> Agent {
        *self.agent.get_or_init(|| Agent::classify(self.sender().user_agent))
    }

    fn accept_language(&self) -> &str {
        self.locale().accept_language
    }

    fn referrer_host(&self) -> &str {
        self.referrer_host.get_or_init(|| host_of_referrer(self.sender().referrer))
    }

    fn query(&self) -> &str {
        self.url.query.unwrap_or_default()
    }

    fn draw(&self, link: u64) -> u64 {
        draw(link, self.sender().address, self.sender().user_agent)
    }
}

/// The same on every isolate and in every release, so a visitor keeps a variant without a cookie.
pub fn draw(link: u64, address: &str, user_agent: &str) -> u64 {
    let hash =
        digest(&[&link.to_le_bytes(), client_network(address).as_bytes(), user_agent.as_bytes()]);
    hash.first_chunk().copied().map_or(0, u64::from_le_bytes)
}
