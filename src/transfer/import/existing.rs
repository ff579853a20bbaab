//! Finds the links that a slice's rows already have.

use serde::Deserialize;

use super::place::Place;
use super::repeats::CASE_REMEDY;
use crate::isolate::App;
use crate::links::find;
use crate::links::link::Link;
use crate::model::Map;
use crate::model::ids::{LinkId, TenantId};
use crate::model::key::Key;
use crate::ports::{Fault, Param, sql};
use crate::problem::{Code, Problem};

/// The tenant's links that the rows name.
#[derive(Default)]
pub struct Existing {
    links: Map<LinkId, Link>,
    by_key: Map<Key, LinkId>,
    /// These may have been deleted since.
    pub by_fingerprint: Map<String, LinkId>,
}

impl Existing {
    pub async fn find(app: &App, tenant: &TenantId, places: &[&Place]) -> Result<Self, Fault> {
        #[derive(Deserialize)]
        struct Imported {
            fingerprint: String,
            number: u64,
        }
        let mut existing = Self::default();
        let fingerprints: Vec<String> =
            places.iter().filter_map(|place| place.fingerprint()).collect();
        if !fingerprints.is_empty() {
            let text = "SELECT fingerprint, number FROM imported_urls
                        WHERE tenant = ?1 AND fingerprint IN (SELECT value FROM json_each(?2))";
            let rows =
                app.platform.query(sql!(text, tenant.as_str(), Param::json(&fingerprints))).await?;
            let rows = rows.all::<Imported>()?.into_iter();
            existing.by_fingerprint.extend(rows.map(|row| (row.fingerprint, LinkId(row.number))));
        }
        let keys: Vec<Key> = places
            .iter()
            .flat_map(|place| place.slugs.iter().map(|slug| place.key_of(slug)))
            .collect();
        let ids: Vec<LinkId> = existing.by_fingerprint.values().copied().collect();
        for link in find::by_keys(app, tenant, &keys, &ids).await? {
            if !link.doc.deleted {
                existing.by_key.extend(link.doc.keys().into_iter().map(|key| (key, link.id)));
                existing.links.insert(link.id, link);
            }
        }
        Ok(existing)
    }

    /// The row's own link. One that only shares a key with it is some other row's.
    pub fn of(&self, place: &Place) -> Result<Option<&Link>, Problem> {
        let link = |id: Option<&LinkId>| self.links.get(id?);
        let holder = |slug| Some((slug, link(self.by_key.get(&place.key_of(slug)))?));
        let Some((index, (slug, link))) =
            place.slugs.iter().enumerate().find_map(|(index, slug)| Some((index, holder(slug)?)))
        else {
            return Ok(place.fingerprint().and_then(|print| link(self.by_fingerprint.get(&print))));
        };
        let is_spelled_alike = link.doc.slugs().any(|own| own == slug);
        match (link.doc.url == place.url, is_spelled_alike) {
            (true, _) => Ok(Some(link)),
            (false, true) => Ok((index == 0).then_some(link)),
            (false, false) => {
                let cause =
                    format!("{:?} differs from that of another link {CASE_REMEDY}", slug.as_str());
                Err(Problem::of_field(Code::SlugTaken, "slug", cause))
            }
        }
    }
}
