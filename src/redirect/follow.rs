//! Answers a visit to a link whose record is in hand.

use super::count::count;
use super::decide::{Phase, choose, location, phase};
use super::gate::{self, Passage};
use super::pages;
use super::visit::Visit;
use crate::cold::apart;
use crate::http::{Method, Response};
use crate::isolate::App;
use crate::limits::redirect::PERMANENT_CACHE_CONTROL;
use crate::model::record::Record;
use crate::model::visitor::Visitor;

/// After a form, only this status keeps the browser from posting it on to the destination.
const SEE_OTHER: u16 = 303;

/// The link has expired or is used up.
fn over(visit: &Visit<'_>, record: &Record, tail: &str) -> Response {
    let status = if visit.method.only_reads() { 302 } else { SEE_OTHER };
    let fallback = record.fallback_url().map(|url| location(record, url, tail, visit));
    fallback.map_or_else(pages::expired, |location| Response::redirect(status, location))
}

/// `None` if the visitor is to be told that there is no such link.
pub async fn follow(app: &App, visit: &Visit<'_>, record: &Record, tail: &str) -> Option<Response> {
    match phase(record, visit.now) {
        Phase::NotStarted => return None,
        Phase::Gone => return Some(pages::gone()),
        Phase::Expired => return Some(over(visit, record, tail)),
        Phase::Open => {}
    }
    // Nothing above this line may read a destination other than the fallback.
    let extras = record.extras.as_deref();
    let is_guarded = extras.is_some_and(gate::is_guarded);
    if let Some(extras) = extras.filter(|_| is_guarded) {
        match apart(gate::pass(app, visit, record, extras)).await {
            Passage::Granted => {}
            Passage::UsedUp => return Some(over(visit, record, tail)),
            Passage::Withheld(response) => return Some(response),
        }
    }

    let own_status = record.metadata.redirect_status;
    let status = match visit.method {
        Method::Get | Method::Head => own_status.code(),
        _ if is_guarded => SEE_OTHER,
        // A form that was opened before its password or cap was taken off.
        Method::Post if gate::is_own_form(visit) => SEE_OTHER,
        _ if own_status.keeps_method() => own_status.code(),
        _ => return Some(pages::method_not_allowed("GET, HEAD")),
    };
    let Some(choice) = choose(record, visit, visit.now) else { return Some(pages::unavailable()) };
    let location = location(record, choice.url, tail, visit);
    count(app, visit, record, choice.variant);

    let card = extras.and_then(|extras| extras.card.as_ref());
    Some(match card.filter(|_| visit.method.only_reads() && visit.agent().preview) {
        Some(card) => pages::card(card, &location),
        None if own_status.is_permanent() => {
            Response::redirect(status, location).cached(PERMANENT_CACHE_CONTROL)
        }
        None => Response::redirect(status, location),
    })
}
