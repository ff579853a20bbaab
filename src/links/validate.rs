//! The rules that hold between a link's fields.

use super::link::{Doc, Status};
use crate::limits::links::{ALIASES, LINK_BYTES, MAX_WEIGHT};
use crate::model::destination::Policy;
use crate::model::host::UrlParts;
use crate::model::record::is_default;
use crate::model::split::Numbering;
use crate::model::time::Timestamp;
use crate::problem::{Code, InField, Problem};

fn require(holds: bool, field: &str, cause: &str) -> Result<(), Problem> {
    holds.then_some(()).ok_or_else(|| Problem::invalid(field, cause))
}

/// A field that makes the link's answer differ between visits, if it has one.
fn source_of_variety(doc: &Doc) -> Option<&'static str> {
    let sources = [
        (!doc.rules.is_empty(), "rules"),
        (!doc.variants.is_empty(), "variants"),
        (doc.password_version.is_some(), "a password"),
        (doc.max_clicks.is_some(), "max_clicks"),
        (doc.starts_at.is_some(), "starts_at"),
        (doc.expires_at.is_some(), "expires_at"),
    ];
    sources.into_iter().find(|(present, _)| *present).map(|(_, name)| name)
}

/// The stored length of what the owner wrote. Its state, domain, dates and counts are left out, so
/// that the largest link can still be switched off, and imported anywhere with its clicks.
fn written_bytes(doc: &Doc) -> usize {
    let written = Doc {
        created_at: Timestamp::default(),
        updated_at: Timestamp::default(),
        domain: None,
        case_sensitive: false,
        disabled: false,
        deleted: false,
        takedown: None,
        password_version: None,
        imported_clicks: 0,
        used_clicks: 0,
        numbering: Numbering::default(),
        ..doc.clone()
    };
    serde_json::to_string(&written).map_or(0, |text| text.len())
}

/// Renaming a tag can take a link past the limit. It may then be changed as long as it does not grow.
fn check_size(doc: &Doc, before: Option<&Doc>) -> Result<(), Problem> {
    let bytes = written_bytes(doc);
    if bytes <= LINK_BYTES || before.is_some_and(|before| bytes <= written_bytes(before)) {
        return Ok(());
    }
    let detail = format!(
        "The link takes {bytes} bytes, and the most is {LINK_BYTES}. Use fewer or shorter rules."
    );
    Err(Problem::new(Code::TooLarge, detail))
}

/// `bytes` is the length of the link as stored JSON.
pub fn validate(
    doc: &Doc,
    before: Option<&Doc>,
    policy: &Policy,
    bytes: usize,
) -> Result<(), Problem> {
    if doc.aliases.len() > ALIASES {
        let cause =
            format!("must have at most {ALIASES} items, and a rename adds one: remove some first");
        return Err(Problem::invalid("aliases", cause));
    }
    if let (true, Some(source)) = (doc.redirect_status.is_permanent(), source_of_variety(doc)) {
        let cause =
            format!("must be 302 or 307 on a link with {source}, since browsers keep a 301 or 308");
        return Err(Problem::invalid("redirect_status", cause));
    }
    let in_order = |start, end| !matches!((start, end), (Some(start), Some(end)) if start >= end);
    require(in_order(doc.starts_at, doc.expires_at), "expires_at", "must be after starts_at")?;
    require(doc.max_clicks != Some(0), "max_clicks", "must be at least 1, or null for no cap")?;
    let forwardable = !doc.forward_path || !doc.slug.as_str().contains('/');
    require(forwardable, "forward_path", "needs a slug without a /")?;

    for (index, rule) in doc.rules.iter().enumerate() {
        let field = format!("rules[{index}].when");
        require(!is_default(&rule.when), &field, "must have at least one condition")?;
        require(
            in_order(rule.when.from, rule.when.until),
            &(field + ".until"),
            "must be after from",
        )?;
    }
    if let Some(index) = doc.variants.iter().position(|variant| variant.weight > MAX_WEIGHT) {
        return Err(Problem::invalid(
            &format!("variants[{index}].weight"),
            format!("must be at most {MAX_WEIGHT}"),
        ));
    }
    let has_weight =
        doc.variants.is_empty() || doc.variants.iter().any(|variant| variant.weight > 0);
    require(has_weight, "variants", "must have a weight above 0 among them")?;

    let mut urls = doc.destinations();
    if let Some(card) = &doc.card {
        let has_content =
            card.title.is_some() || card.description.is_some() || card.image_url.is_some();
        require(has_content, "card", "must have a title, description or image_url, or be null")?;
        if let Some(image) = &card.image_url {
            require(
                UrlParts::of(image.as_str()).is_some(),
                "card.image_url",
                "must be an http or https URL",
            )?;
            urls.push(("card.image_url".to_owned(), image));
        }
    }
    // The lists may have changed since the URLs were set. Switching a link off is always allowed.
    if doc.state() == Status::Active {
        urls.iter().try_for_each(|(field, url)| policy.check(url).in_field(field))?;
    }

    if bytes > LINK_BYTES { check_size(doc, before) } else { Ok(()) }
}
