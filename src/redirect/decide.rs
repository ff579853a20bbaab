//! What a record means for a visitor at a time. Nothing here does I/O.

use std::rc::Rc;

use crate::model::destination::Destination;
use crate::model::forwarding::forward;
use crate::model::record::{Record, Standing, flag};
use crate::model::rule::choose_rule;
use crate::model::split::choose_variant;
use crate::model::time::Timestamp;
use crate::model::visitor::Visitor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Answered as an unknown slug is, so that an embargo shows nothing.
    NotStarted,
    Open,
    Expired,
    Gone,
}

pub fn phase(record: &Record, now: Timestamp) -> Phase {
    let starts_at = record.extras.as_ref().and_then(|extras| extras.starts_at);
    if !matches!(record.metadata.standing, Standing::Active | Standing::Gated) {
        Phase::Gone
    } else if record.metadata.expires_at_millis.is_some_and(|expiry| now.millis() >= expiry) {
        Phase::Expired
    } else if starts_at.is_some_and(|start| now < start) {
        Phase::NotStarted
    } else {
        Phase::Open
    }
}

/// Where an open link sends one visitor, and by which of its parts.
pub struct Choice<'a> {
    pub url: &'a Destination,
    pub rule: Option<usize>,
    pub variant: Option<usize>,
}

pub fn choose<'a>(record: &'a Record, visitor: &dyn Visitor, now: Timestamp) -> Option<Choice<'a>> {
    if let Some(extras) = &record.extras {
        if let Some((index, rule)) = choose_rule(&extras.rules, visitor, now) {
            return Some(Choice { url: &rule.url, rule: Some(index), variant: None });
        }
        if !extras.variants.is_empty()
            && let Some((index, variant)) =
                choose_variant(&extras.variants, visitor.draw(record.metadata.number))
        {
            return Some(Choice { url: &variant.url, rule: None, variant: Some(index) });
        }
    }
    Some(Choice { url: record.url.as_ref()?, rule: None, variant: None })
}

/// The `Location` for any way out of the link, with what the link forwards.
pub fn location(record: &Record, url: &Destination, tail: &str, visitor: &dyn Visitor) -> Rc<str> {
    forward(url, tail, if record.has(flag::DROPS_QUERY) { "" } else { visitor.query() })
}
