//! Turns a visit that was sent on its way into a click.

use super::visit::Visit;
use crate::clicks::{self, Click, visitor_hash};
use crate::http::Method;
use crate::isolate::App;
use crate::model::forwarding::QR_MARK;
use crate::model::host::UrlParts;
use crate::model::ids::LinkId;
use crate::model::record::{Record, flag};
use crate::model::visitor::Visitor;

pub fn count(app: &App, visit: &Visit<'_>, record: &Record, variant: Option<usize>) {
    if record.has(flag::UNTRACKED) || matches!(visit.method, Method::Head | Method::Options) {
        return;
    }
    let (buffer, tenant, link, now) =
        (&app.isolate.clicks, &record.metadata.tenant, record.link(), visit.now);
    // A link with extras has often read the request already.
    let can_wait = record.extras.is_none() && buffer.borrow().is_gathering(tenant, now);
    match can_wait.then(|| visit.request.keep()).flatten() {
        Some(request) => {
            let read = move |take: &dyn Fn(&Click<&str>)| {
                let url = UrlParts::of(request.url()).unwrap_or_default();
                with_click(&Visit::new(&*request, url, now), link, variant, take);
            };
            clicks::count_soon(&app.platform, buffer, tenant, Box::new(read));
        }
        None => with_click(visit, link, variant, &|click| {
            clicks::count(&app.platform, buffer, tenant, click)
        }),
    }
}

/// Lends the visit's click, unless it is a prefetch.
pub fn with_click(
    visit: &Visit<'_>,
    link_id: LinkId,
    variant: Option<usize>,
    take: &dyn Fn(&Click<&str>),
) {
    if visit.is_prefetch() {
        return;
    }
    let source =
        form_urlencoded::parse(visit.query().as_bytes()).find(|(name, _)| name == "utm_source");
    let (agent, city) = (visit.agent(), visit.request.cf("city").unwrap_or_default());
    let click = Click {
        time: visit.now,
        link_id,
        bot: agent.bot,
        country: visit.country(),
        city: &city,
        device: agent.device,
        os: agent.os,
        browser: agent.browser,
        referrer: visit.referrer_host(),
        utm_source: &source.unwrap_or_default().1,
        qr: visit.query().split('&').any(|pair| pair == QR_MARK),
        variant: variant.and_then(|index| index.try_into().ok()),
        // The store hashes this again under the day's salt, and keeps only that.
        visitor: visitor_hash(
            &[0; 16],
            &[visit.address().as_bytes(), visit.user_agent().as_bytes()],
        ),
    };
    take(&click);
}
