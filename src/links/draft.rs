//! What an intent makes of a link, before any other link is considered.

use super::input::rename;
use super::intent::{Action, Edit, Fields};
use super::link::{Doc, Link};
use crate::model::destination::Policy;
use crate::model::host::Host;
use crate::model::ids::LinkId;
use crate::model::patch::Patch;
use crate::model::slug::Slug;
use crate::model::time::Timestamp;
use crate::problem::{Code, Problem};

fn set_fields(link: &mut Link, fields: &Fields, policy: &Policy) -> Result<(), Problem> {
    fields.patch.apply(&mut link.doc, policy)?;
    link.doc.imported_clicks = fields.past.clicks.unwrap_or(link.doc.imported_clicks);
    let before = link.password.clone();
    fields.password_hash.apply(&mut link.password);
    if link.password != before {
        link.doc.password_version = link.password.as_ref().map(|_| link.version);
    }
    Ok(())
}

pub fn created(
    fields: &Fields,
    id: LinkId,
    slug: Slug,
    domain: Option<Host>,
    policy: &Policy,
    now: Timestamp,
) -> Result<Link, Problem> {
    if fields.patch.url.is_keep() {
        return Err(Problem::invalid("url", "is required"));
    }
    let updated_at = fields.past.updated_at.unwrap_or(now);
    let doc = Doc {
        domain,
        updated_at,
        used_clicks: fields.past.used_clicks,
        ..Doc::new(slug, fields.past.created_at.unwrap_or(now))
    };
    let mut link = Link { id, version: 1, doc, password: None, propagating: true };
    set_fields(&mut link, fields, policy)?;
    Ok(link)
}

fn update(link: &mut Link, fields: &Fields, policy: &Policy) -> Result<(), Problem> {
    let patch = &fields.patch;
    if !patch.domain.is_keep() && patch.domain.value() != link.doc.domain.as_ref() {
        return Err(Problem::invalid(
            "domain",
            "cannot be changed: create a link on the other domain",
        ));
    }
    set_fields(link, fields, policy)?;
    match &patch.slug {
        Patch::Keep => {}
        Patch::Clear => return Err(Problem::invalid("slug", "cannot be cleared")),
        Patch::Set(slug) => rename(&mut link.doc, slug.clone()),
    }
    Ok(())
}

fn revert(doc: &mut Doc, earlier: &Doc) {
    rename(doc, earlier.slug.clone());
    *doc = Doc {
        aliases: std::mem::take(&mut doc.aliases),
        case_sensitive: doc.case_sensitive,
        numbering: doc.numbering.after_revert(&doc.variants, &earlier.numbering, &earlier.variants),
        deleted: false,
        takedown: None,
        password_version: doc.password_version,
        imported_clicks: doc.imported_clicks,
        used_clicks: doc.used_clicks,
        updated_at: doc.updated_at,
        ..earlier.clone()
    };
}

/// The link's next version. Its `updated_at` is left for the planner, which sees if anything changed.
pub fn edited(before: &Link, edit: &Edit, policy: &Policy) -> Result<(Link, Action), Problem> {
    if before.doc.takedown.is_some() && !matches!(edit, Edit::Delete | Edit::TakeDown(_)) {
        return Err(Problem::new(Code::TakenDown, "The operator has taken this link down."));
    }
    if before.doc.deleted && matches!(edit, Edit::Update(_) | Edit::Revert(_)) {
        return Err(Problem::new(Code::Conflict, "The link is deleted. Restore it first."));
    }
    let mut link = Link { version: before.version + 1, ..before.clone() };
    let action = match edit {
        Edit::Update(fields) => update(&mut link, fields, policy).map(|()| Action::Update)?,
        Edit::Delete => {
            link.doc.deleted = true;
            Action::Delete
        }
        Edit::Restore(slug) => {
            if let (true, Some(slug)) = (link.doc.deleted, slug) {
                rename(&mut link.doc, slug.clone());
            }
            link.doc.deleted = false;
            Action::Restore
        }
        Edit::Revert(earlier) => {
            revert(&mut link.doc, earlier);
            Action::Revert
        }
        Edit::TakeDown(takedown) => {
            link.doc.takedown.clone_from(takedown);
            if takedown.is_some() { Action::TakeDown } else { Action::Reinstate }
        }
    };
    Ok((link, action))
}
