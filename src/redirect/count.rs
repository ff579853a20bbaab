//! Turns a visit that was sent on its way into a click.

use super::visit::Visit;
use crate::clicks::{self, Click, visitor_hash};
use crate::http::Method;
use crate::isolate::App;
use crate::model::forwarding::QR_MARK;
use crate::model::record::{Record, flag};
use crate::model::visitor::Visitor;

pub fn count(app: &App, visit: &Visit<'_>, record: &Record, variant: Option<usize>) {
    let is_untracked = record.has(flag::UNTRACKED);
    if is_untracked || matches!(visit.method, Method::Head | Method::Options) || visit.is_prefetch()
    {
        return;
    }
    let tenant = &record.metadata.tenant;
    with_click(visit, record, variant, &|click| {
        clicks::count(&app.platform, &app.isolate.clicks, tenant, click)
    });
}

pub fn with_click(
    visit: &Visit<'_>,
    record: &Record,
    variant: Option<usize>,
    take: &dyn Fn(&Click<&str>),
) {
    let source =
        form_urlencoded::parse(visit.query().as_bytes()).find(|(name, _)| name == "utm_source");
    let (agent, city) = (visit.agent(), visit.request.cf("city").unwrap_or_default());
    let click = Click {
        time: visit.now,
        link_id: record.link(),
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
