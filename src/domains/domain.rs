//! A domain's settings, and their form as a record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::accounts::tenants::Tenant;
use crate::limits::links::APP_FILE_BYTES;
use crate::model::destination::{Destination, Policy};
use crate::model::host::Host;
use crate::model::patch::{Patch, patch_with_required};
use crate::model::record::{Extras, Metadata, Record, flag};
use crate::model::time::Timestamp;
use crate::problem::{InField, Problem};

type Json = Box<RawValue>;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Domain {
    pub host: Host,
    pub case_sensitive: bool,
    pub root_url: Option<Destination>,
    pub not_found_url: Option<Destination>,
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub apple_app_site_association: Option<Json>,
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    pub assetlinks: Option<Json>,
    /// Links on it that are not deleted.
    pub link_count: i64,
    /// Whether KV has yet to be seen to hold these settings.
    pub propagating: bool,
    pub created_at: Timestamp,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DomainPatch {
    /// It cannot be changed.
    pub host: Option<Host>,
    /// Whether `Ab` and `aB` are different slugs. It is fixed while the domain has links.
    pub case_sensitive: Option<bool>,
    /// Where `/` leads.
    #[schemars(with = "Option<Destination>")]
    pub root_url: Patch<String>,
    /// Where unknown slugs lead.
    #[schemars(with = "Option<Destination>")]
    pub not_found_url: Patch<String>,
    /// The JSON object to serve as `/.well-known/apple-app-site-association`.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub apple_app_site_association: Patch<Json>,
    /// The JSON array to serve as `/.well-known/assetlinks.json`.
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    pub assetlinks: Patch<Json>,
}

patch_with_required!(NewDomain, DomainPatch, "host");

fn app_file(
    field: &str,
    file: &Patch<Json>,
    opener: char,
    shape: &str,
) -> Result<Patch<Json>, Problem> {
    file.try_map(|file| match file.get() {
        text if text.len() > APP_FILE_BYTES => {
            Err(Problem::invalid(field, format!("must be at most {APP_FILE_BYTES} bytes")))
        }
        text if !text.starts_with(opener) => {
            Err(Problem::invalid(field, format!("must be a JSON {shape}")))
        }
        _ => Ok(file.clone()),
    })
}

impl Domain {
    pub(super) fn from_record(host: Host, record: &Record, created_at: Timestamp) -> Self {
        let extras = record.extras.as_deref().cloned().unwrap_or_default();
        let json = |file: Option<String>| RawValue::from_string(file?).ok();
        Self {
            host,
            case_sensitive: record.has(flag::CASE_SENSITIVE),
            root_url: record.url.clone(),
            not_found_url: extras.fallback_url,
            apple_app_site_association: json(extras.apple_app_file),
            assetlinks: json(extras.android_app_file),
            link_count: 0,
            propagating: true,
            created_at,
        }
    }

    pub(super) fn record(&self, tenant: &Tenant) -> Record {
        let text = |file: &Option<Json>| file.as_ref().map(|file| file.get().to_owned());
        let flags = if self.case_sensitive { flag::CASE_SENSITIVE } else { 0 };
        let extras = Extras {
            fallback_url: self.not_found_url.clone(),
            apple_app_file: text(&self.apple_app_site_association),
            android_app_file: text(&self.assetlinks),
            ..Extras::default()
        };
        let metadata = Metadata { tenant: tenant.id.clone(), flags, ..Metadata::default() };
        Record::live(metadata, self.root_url.clone(), extras, tenant.is_suspended())
    }

    pub(super) fn apply(&mut self, patch: &DomainPatch, policy: &Policy) -> Result<(), Problem> {
        if patch.host.as_ref().is_some_and(|host| *host != self.host) {
            return Err(Problem::invalid("host", "cannot be changed"));
        }
        self.case_sensitive = patch.case_sensitive.unwrap_or(self.case_sensitive);
        let url = |field, url: &Patch<String>| url.try_map(|url| policy.parse(url).in_field(field));
        url("root_url", &patch.root_url)?.apply(&mut self.root_url);
        url("not_found_url", &patch.not_found_url)?.apply(&mut self.not_found_url);
        app_file("apple_app_site_association", &patch.apple_app_site_association, '{', "object")?
            .apply(&mut self.apple_app_site_association);
        app_file("assetlinks", &patch.assetlinks, '[', "array")?.apply(&mut self.assetlinks);
        Ok(())
    }
}
