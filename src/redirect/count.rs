//! Turns a visit that was sent on its way into a click.

use super::visit::{Visit, host_of_referrer, is_prefetch};
use crate::clicks::{self, Click, visitor_hash};
use crate::http::{Method, Sender};
use crate::isolate::App;
use crate::model::agent::Agent;
use crate::model::forwarding::QR_MARK;
use crate::model::ids::LinkId;
use crate::model::record::{Record, flag};
use crate::model::time::Timestamp;
use crate::model::visitor::Visitor;

pub fn count(app: &App, visit: &Visit<'_>, record: &Record, variant: Option<usize>) {
    if record.has(flag::UNTRACKED) || matches!(visit.method, Method::Head | Method::Options) {
        return;
    }
    let (buffer, tenant) = (&app.isolate.clicks, &record.metadata.tenant);
    let variant = variant.and_then(|index| record.variant_number(index));
    let arrival = Arrival::of(visit, record.link(), variant);
    let is_gathering = buffer.borrow().is_gathering(tenant, visit.now);
    match is_gathering.then(|| visit.request.keep()).flatten() {
        Some(request) => {
            let read = move |take: &dyn Fn(&Click<&str>)| arrival.click(&request.sender(), take);
            clicks::count_soon(&app.platform, buffer, tenant, Box::new(read));
        }
        None => arrival.click(visit.sender(), &|click| {
            clicks::count(&app.platform, buffer, tenant, click);
        }),
    }
}

/// What is known of a click before its sender has been read.
pub struct Arrival {
    time: Timestamp,
    link_id: LinkId,
    variant: Option<u8>,
    query: Box<str>,
    agent: Option<Agent>,
    referrer_host: Option<String>,
}

impl Arrival {
    pub fn of(visit: &Visit<'_>, link_id: LinkId, variant: Option<u8>) -> Self {
        Self {
            time: visit.now,
            link_id,
            variant,
            query: visit.query().into(),
            agent: visit.agent.get().copied(),
            referrer_host: visit.referrer_host.get().cloned(),
        }
    }

    /// Lends the click, unless it is a prefetch.
    pub fn click(self, sender: &Sender<'_>, take: &dyn Fn(&Click<&str>)) {
        if is_prefetch(sender) {
            return;
        }
        let query = self.query.as_bytes();
        let source = form_urlencoded::parse(query).find(|(name, _)| name == "utm_source");
        let agent = self.agent.unwrap_or_else(|| Agent::classify(sender.user_agent));
        let visitor = [sender.address.as_bytes(), sender.user_agent.as_bytes()];
        take(&Click {
            time: self.time,
            link_id: self.link_id,
            bot: agent.bot,
            country: sender.country,
            city: sender.city,
            device: agent.device,
            os: agent.os,
            browser: agent.browser,
            referrer: &self.referrer_host.unwrap_or_else(|| host_of_referrer(sender.referrer)),
            utm_source: &source.unwrap_or_default().1,
            qr: query.split(|byte| *byte == b'&').any(|pair| pair == QR_MARK.as_bytes()),
            variant: self.variant,
            // The store hashes this again under the day's salt, and keeps only that.
            visitor: visitor_hash(&[0; 16], &visitor),
        });
    }
}
