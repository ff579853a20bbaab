//! Puts a described visitor through the same decision as a real one, and gives the reasons.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::decide::{Phase, choose, location, phase};
use super::gate::is_used_up;
use super::visit::{draw, host_of_referrer};
use crate::isolate::App;
use crate::model::agent::{Agent, Device, Os};
use crate::model::condition::{Continent, Country, Region};
use crate::model::record::Record;
use crate::model::slug::SlugPath;
use crate::model::time::Timestamp;
use crate::model::visitor::Visitor;
use crate::problem::Problem;

/// What is left out is unknown, and matches no rule that asks for it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DescribedVisit {
    country: Option<Country>,
    /// It implies the country.
    region: Option<Region>,
    continent: Option<Continent>,
    /// It implies `device` and `os`.
    user_agent: String,
    device: Option<Device>,
    os: Option<Os>,
    /// A language, or a whole `Accept-Language` header.
    language: String,
    /// A host or a URL.
    referrer: String,
    /// The query of the visit, such as `ref=mail&n=1`.
    query: String,
    /// What follows the slug, for a link that forwards paths.
    path: String,
    /// With `user_agent` it picks the variant. It is not stored.
    ip: String,
    /// Now by default.
    at: Option<Timestamp>,
}

struct Described<'a> {
    visit: &'a DescribedVisit,
    referrer_host: String,
}

impl Described<'_> {
    fn country_and_region(&self) -> (&str, &str) {
        self.visit
            .region
            .as_ref()
            .and_then(|region| region.as_str().split_once('-'))
            .unwrap_or_default()
    }
}

impl Visitor for Described<'_> {
    fn country(&self) -> &str {
        self.visit.country.as_ref().map_or(self.country_and_region().0, Country::as_str)
    }

    fn region(&self) -> &str {
        self.country_and_region().1
    }

    fn continent(&self) -> &str {
        self.visit.continent.as_ref().map_or("", Continent::as_str)
    }

    fn agent(&self) -> Agent {
        let agent = Agent::classify(&self.visit.user_agent);
        Agent {
            device: self.visit.device.unwrap_or(agent.device),
            os: self.visit.os.unwrap_or(agent.os),
            ..agent
        }
    }

    fn accept_language(&self) -> &str {
        &self.visit.language
    }

    fn referrer_host(&self) -> &str {
        &self.referrer_host
    }

    fn query(&self) -> &str {
        self.visit.query.trim_start_matches('?')
    }

    fn draw(&self, link: u64) -> u64 {
        draw(link, &self.visit.ip, &self.visit.user_agent)
    }
}

/// The part of the link that decides: a `rule`, a `variant`, its own `url`, or its being closed.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Reason {
    Rule,
    Variant,
    Url,
    NotStarted,
    Expired,
    UsedUp,
    Gone,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "DryRun")]
pub struct Explanation {
    /// Where the visitor ends up, with whatever is forwarded. Null if nowhere.
    url: Option<String>,
    reason: Reason,
    /// The index of the rule that decides.
    rule: Option<usize>,
    /// The index of the variant that decides.
    variant: Option<usize>,
    /// Whether a password is asked for first.
    needs_password: bool,
    /// For each rule, a condition that this visitor does not meet, or null if all hold.
    unmet: Vec<Option<&'static str>>,
}

pub async fn explain(
    app: &App,
    record: &Record,
    visit: &DescribedVisit,
) -> Result<Explanation, Problem> {
    let referrer = if visit.referrer.contains("://") {
        visit.referrer.clone()
    } else {
        format!("://{}", visit.referrer)
    };
    let visitor = &Described { visit, referrer_host: host_of_referrer(&referrer) };
    let now = visit.at.unwrap_or(app.now());
    let tail = visit.path.trim_start_matches('/');
    let is_forwarded = record.takes_tail()
        && SlugPath::parse(&format!("slug/{tail}"))
            .is_some_and(|path| path.forward(false).is_some());
    if !tail.is_empty() && !is_forwarded {
        return Err(Problem::invalid("path", "is not one that this link forwards"));
    }

    let (mut rule, mut variant) = (None, None);
    let (reason, url) = match phase(record, now) {
        Phase::NotStarted => (Reason::NotStarted, None),
        Phase::Gone => (Reason::Gone, None),
        Phase::Expired => (Reason::Expired, record.fallback_url()),
        Phase::Open if is_used_up(app, record).await? => (Reason::UsedUp, record.fallback_url()),
        Phase::Open => {
            let choice = choose(record, visitor, now);
            (rule, variant) =
                choice.as_ref().map_or((None, None), |choice| (choice.rule, choice.variant));
            let reason = rule.map(|_| Reason::Rule).or(variant.map(|_| Reason::Variant));
            (reason.unwrap_or(Reason::Url), choice.map(|choice| choice.url))
        }
    };
    let extras = record.extras.as_deref();
    Ok(Explanation {
        url: url.map(|url| location(record, url, tail, visitor).to_string()),
        reason,
        rule,
        variant,
        needs_password: matches!(reason, Reason::Rule | Reason::Variant | Reason::Url)
            && extras.is_some_and(|extras| extras.password.is_some()),
        unmet: extras
            .iter()
            .flat_map(|extras| &extras.rules)
            .map(|rule| rule.when.obstacle(visitor, now))
            .collect(),
    })
}
