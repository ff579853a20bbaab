//! Rules, and which of them a visitor gets.

use std::cell::LazyCell;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::agent::{Device, Os};
use super::condition::{Continent, Country, Language, QueryTest, Region};
use super::destination::Destination;
use super::host::{Host, is_within};
use super::time::Timestamp;
use super::visitor::{Visitor, preferred_languages};

/// Sends the visitors that `when` describes to `url`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule<Url = Destination> {
    pub when: When,
    pub url: Url,
}

/// Every condition that is given must hold. A list holds if any of its values does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("minProperties" = 1))]
pub struct When {
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "not_empty")]
    #[schemars(length(min = 1))]
    pub country: Vec<Country>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "not_empty")]
    #[schemars(length(min = 1))]
    pub region: Vec<Region>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "not_empty")]
    #[schemars(length(min = 1))]
    pub continent: Vec<Continent>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "not_empty")]
    #[schemars(length(min = 1))]
    pub device: Vec<Device>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "not_empty")]
    #[schemars(length(min = 1))]
    pub os: Vec<Os>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "not_empty")]
    #[schemars(length(min = 1))]
    pub language: Vec<Language>,
    /// Hosts, each with its subdomains.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "not_empty")]
    #[schemars(length(min = 1))]
    pub referrer: Vec<Host>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "not_empty")]
    #[schemars(length(min = 1))]
    pub query: Vec<QueryTest>,
    /// The first instant at which the rule holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Timestamp>,
    /// The first instant at which it no longer does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
}

/// An empty list could mean nobody as well as everybody.
fn not_empty<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Vec<T>, D::Error> {
    let values = Some(Vec::deserialize(input)?).filter(|values| !values.is_empty());
    values.ok_or_else(|| D::Error::custom("must have at least one value, or be left out"))
}

fn allows<T>(values: &[T], holds: impl FnMut(&T) -> bool) -> bool {
    values.is_empty() || values.iter().any(holds)
}

impl When {
    /// The first condition that fails, leaving language aside.
    fn unmet(&self, visitor: &dyn Visitor, now: Timestamp) -> Option<&'static str> {
        let in_region = |region: &Region| {
            region.as_str().split_once('-') == Some((visitor.country(), visitor.region()))
        };
        Some(if self.from.is_some_and(|from| now < from) {
            "from"
        } else if self.until.is_some_and(|until| now >= until) {
            "until"
        } else if !allows(&self.country, |country| country.as_str() == visitor.country()) {
            "country"
        } else if !allows(&self.region, in_region) {
            "region"
        } else if !allows(&self.continent, |continent| continent.as_str() == visitor.continent()) {
            "continent"
        } else if !allows(&self.device, |device| *device == visitor.agent().device) {
            "device"
        } else if !allows(&self.os, |os| *os == visitor.agent().os) {
            "os"
        } else if !allows(&self.referrer, |host| is_within(visitor.referrer_host(), host.as_str()))
        {
            "referrer"
        } else if !allows(&self.query, |test| test.holds(visitor.query())) {
            "query"
        } else {
            return None;
        })
    }

    /// How far down the visitor's languages the first that this rule covers stands.
    fn language_rank(&self, preferred: &[&str]) -> Option<usize> {
        preferred.iter().position(|tag| self.language.iter().any(|language| language.covers(tag)))
    }

    /// The name of a condition that keeps this rule from the visitor, if any does.
    pub fn obstacle(&self, visitor: &dyn Visitor, now: Timestamp) -> Option<&'static str> {
        let rank = self.language_rank(&preferred_languages(visitor.accept_language()));
        self.unmet(visitor, now)
            .or((!self.language.is_empty() && rank.is_none()).then_some("language"))
    }
}

/// The first rule that holds. If it asks for a language, it yields to any other language rule
/// that holds for a language which the visitor prefers.
pub fn choose_rule<'a>(
    rules: &'a [Rule],
    visitor: &dyn Visitor,
    now: Timestamp,
) -> Option<(usize, &'a Rule)> {
    let preferred = LazyCell::new(|| preferred_languages(visitor.accept_language()));
    let mut best: Option<(usize, (usize, &Rule))> = None;
    for (index, rule) in rules.iter().enumerate() {
        let by_language = !rule.when.language.is_empty();
        if (best.is_some() && !by_language) || rule.when.unmet(visitor, now).is_some() {
            continue;
        }
        match if by_language { rule.when.language_rank(&preferred) } else { Some(0) } {
            Some(0) => return Some((index, rule)),
            Some(rank) if best.is_none_or(|(best, _)| rank < best) => {
                best = Some((rank, (index, rule)))
            }
            _ => {}
        }
    }
    best.map(|(_, chosen)| chosen)
}
