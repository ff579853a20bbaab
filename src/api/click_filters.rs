//! The query parameters that say which clicks a question is about.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::frame::input::parse_query;
#[cfg(test)]
use super::frame::operation::Operation;
use super::frame::{Call, Input};
use crate::clicks::query::Selection;
use crate::clicks::{Dimension, clipped};
use crate::limits::clicks::TAG_LINKS;
use crate::links::{find, tags};
use crate::model::agent::{Browser, Device, Os};
use crate::model::condition::Country;
use crate::model::ids::LinkId;
use crate::model::label::Tag;
use crate::model::time::Timestamp;
use crate::problem::{InField, Problem};

#[derive(Deserialize, JsonSchema)]
pub struct Filters {
    #[serde(alias = "link")]
    link_id: Option<LinkId>,
    /// The links that have this tag now.
    tag: Option<Tag>,
    /// The start of the range. For figures it is 30 days before `to` by default.
    pub from: Option<Timestamp>,
    /// The end of the range, which is not included. For figures it is now by default.
    pub to: Option<Timestamp>,
    /// Such as `DE`. Here and below, an empty value picks the clicks that have none.
    #[schemars(pattern("^([A-Za-z][A-Za-z0-9])?$"))]
    country: Option<String>,
    city: Option<String>,
    device: Option<Device>,
    os: Option<Os>,
    browser: Option<Browser>,
    /// A host, such as `news.example`.
    referrer: Option<String>,
    utm_source: Option<String>,
    qr: Option<bool>,
    /// A variant's number: its index in the link's `variants`, unless `variant_numbers` has another.
    #[schemars(pattern("^([1-9]?[0-9]|1[0-9][0-9]|2[0-4][0-9]|25[0-5])?$"))]
    variant: Option<String>,
}

const NAMES: &str =
    "link_id link tag from to country city device os browser referrer utm_source qr variant";

/// The filters, and a route's own parameters. Serde cannot flatten a query and refuse unknown names.
pub struct Filtered<T>(pub Filters, pub T);

impl<T: DeserializeOwned + JsonSchema> Input for Filtered<T> {
    const TAKES_QUERY: bool = true;

    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        let query = call.url.query.unwrap_or_default();
        let is_filter =
            |pair: &str| NAMES.split(' ').any(|name| pair.split('=').next() == Some(name));
        let own: Vec<&str> = query.split('&').filter(|pair| !is_filter(pair)).collect();
        Ok(Self(parse_query(query)?, parse_query(&own.join("&"))?))
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<Filters>();
        operation.query::<T>();
    }
}

impl Filters {
    pub async fn selection(self, call: &Call<'_>, bots: bool) -> Result<Selection, Problem> {
        let everything = Selection::everything();
        let (from, to) = (self.from.unwrap_or(everything.from), self.to.unwrap_or(everything.to));
        if from >= to {
            return Err(Problem::invalid("from", "must be before to"));
        }
        let values = self.values()?;
        Ok(Selection { from, to, links: self.links(call).await?, values, bots })
    }

    /// Each in the spelling in which it is stored.
    fn values(&self) -> Result<Vec<(Dimension, String)>, Problem> {
        if let Some(code) = self.country.as_ref().filter(|code| !code.is_empty()) {
            code.parse::<Country>().in_field("country")?;
        }
        if let Some(index) = self.variant.as_ref().filter(|index| !index.is_empty())
            && !index.parse().is_ok_and(|number: u8| number.to_string() == *index)
        {
            return Err(Problem::invalid("variant", "must be the number of a variant"));
        }
        let country = self.country.as_deref().map(str::to_ascii_uppercase);
        let referrer = self.referrer.as_deref().map(str::to_ascii_lowercase);
        let values = [
            (Dimension::Country, country.as_deref()),
            (Dimension::City, self.city.as_deref()),
            (Dimension::Device, self.device.map(Device::as_str)),
            (Dimension::Os, self.os.map(Os::as_str)),
            (Dimension::Browser, self.browser.map(Browser::as_str)),
            (Dimension::Referrer, referrer.as_deref()),
            (Dimension::UtmSource, self.utm_source.as_deref()),
            (Dimension::Qr, self.qr.map(|qr| if qr { "true" } else { "false" })),
            (Dimension::Variant, self.variant.as_deref()),
        ];
        let given = |(by, value): (Dimension, Option<&str>)| Some((by, clipped(value?).to_owned()));
        Ok(values.into_iter().filter_map(given).collect())
    }

    async fn links(&self, call: &Call<'_>) -> Result<Option<Vec<u64>>, Problem> {
        let tenant = call.tenant()?;
        if let Some(id) = self.link_id {
            let link = find::one(call.app, tenant, id).await?;
            let has_tag = self.tag.as_ref().is_none_or(|tag| link.doc.tags.contains(tag));
            return Ok(Some(Vec::from_iter(has_tag.then_some(id.0))));
        }
        let Some(tag) = &self.tag else { return Ok(None) };
        let most = TAG_LINKS.on(call.settings.plan);
        match tags::link_numbers(call.app, tenant, tag, most + 1).await? {
            numbers if numbers.len() <= most => Ok(Some(numbers)),
            _ => Err(Problem::invalid("tag", format!("must be on at most {most} links"))),
        }
    }
}
