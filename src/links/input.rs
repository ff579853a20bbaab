//! The fields that an owner can set, and how they are laid over a link.

use schemars::JsonSchema;
use serde::Deserialize;

use super::link::Doc;
use crate::limits::links::{ALIASES, RULES, TAGS, VARIANTS};
use crate::model::Set;
use crate::model::destination::{Destination, Policy};
use crate::model::host::Host;
use crate::model::label::{Tag, Title};
use crate::model::patch::{Patch, patch_with_required};
use crate::model::record::{Card, RedirectStatus};
use crate::model::rule::Rule;
use crate::model::secret::Password;
use crate::model::slug::Slug;
use crate::model::split::Variant;
use crate::model::time::Timestamp;
use crate::problem::{InField, Problem};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "LinkSwitch")]
pub enum Switch {
    Active,
    Disabled,
}

/// An absent field stays as it is. Null clears a field, or brings back its default.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LinkPatch {
    /// The destination, with its scheme. Up to 8,192 bytes once encoded.
    #[schemars(with = "Destination")]
    pub url: Patch<String>,
    /// Generated if a new link has none. A change keeps the old slug as an alias. It cannot be cleared.
    pub slug: Patch<Slug>,
    /// More slugs for the same link. One that is taken off the list answers 410.
    #[schemars(length(max = ALIASES))]
    pub aliases: Patch<Vec<Slug>>,
    /// One of the tenant's domains, or null for the default one. It cannot be changed.
    pub domain: Patch<Host>,
    pub title: Patch<Title>,
    #[schemars(length(max = TAGS))]
    pub tags: Patch<Vec<Tag>>,
    pub status: Patch<Switch>,
    /// 302 by default. 301 and 308 are only for links whose answer cannot vary.
    pub redirect_status: Patch<RedirectStatus>,
    pub starts_at: Patch<Timestamp>,
    pub expires_at: Patch<Timestamp>,
    /// Where visitors go once the link has expired or is used up.
    #[schemars(with = "Option<Destination>")]
    pub fallback_url: Patch<String>,
    /// Whether the visit's query is added to the destination. True by default.
    pub forward_query: Patch<bool>,
    /// Whether `/slug/more` leads to the destination with `/more` added.
    pub forward_path: Patch<bool>,
    /// Tried in order, before `variants` and `url`.
    #[schemars(with = "Option<Vec<Rule>>", length(max = RULES))]
    pub rules: Patch<Vec<Rule<String>>>,
    /// A split that takes the place of `url`.
    #[schemars(with = "Option<Vec<Variant>>", length(max = VARIANTS))]
    pub variants: Patch<Vec<Variant<String>>>,
    pub password: Patch<Password>,
    /// 1 makes a one-time link.
    #[schemars(range(min = 1))]
    pub max_clicks: Patch<u32>,
    #[schemars(with = "Option<Card>")]
    pub card: Patch<Card<String>>,
    /// Whether clicks are recorded. True by default.
    pub track: Patch<bool>,
}

patch_with_required!(NewLink, LinkPatch, "url");

fn at_most<T>(field: &str, items: &Patch<Vec<T>>, max: usize) -> Result<(), Problem> {
    match items.value() {
        Some(items) if items.len() > max => {
            Err(Problem::invalid(field, format!("must have at most {max} items")))
        }
        _ => Ok(()),
    }
}

fn inverted(flag: &Patch<bool>, field: &mut bool) {
    if !flag.is_keep() {
        *field = flag.value() == Some(&false);
    }
}

/// Gives a link another slug. The old one becomes an alias, since it may be printed somewhere.
pub(super) fn rename(doc: &mut Doc, slug: Slug) {
    let old = std::mem::replace(&mut doc.slug, slug);
    doc.aliases.push(old);
}

impl LinkPatch {
    /// Sets all but the slug, domain and password, which differ between a create and an edit.
    pub(super) fn apply(&self, doc: &mut Doc, policy: &Policy) -> Result<(), Problem> {
        at_most("aliases", &self.aliases, ALIASES)?;
        at_most("tags", &self.tags, TAGS)?;
        at_most("rules", &self.rules, RULES)?;
        at_most("variants", &self.variants, VARIANTS)?;
        let url = |field: &str, text: &String| -> Result<Destination, Problem> {
            policy.parse(text).in_field(field)
        };
        match &self.url {
            Patch::Keep => {}
            Patch::Clear => return Err(Problem::invalid("url", "is required")),
            Patch::Set(text) => doc.url = url("url", text)?,
        }
        self.fallback_url.try_map(|text| url("fallback_url", text))?.apply(&mut doc.fallback_url);
        let rule = |(index, rule): (usize, &Rule<String>)| {
            url(&format!("rules[{index}].url"), &rule.url)
                .map(|url| Rule { when: rule.when.clone(), url })
        };
        let rules = self.rules.try_map(|rules| rules.iter().enumerate().map(rule).collect())?;
        rules.apply_or(&mut doc.rules, Vec::new());
        let variant = |(index, variant): (usize, &Variant<String>)| {
            url(&format!("variants[{index}].url"), &variant.url)
                .map(|url| Variant { url, weight: variant.weight })
        };
        let variants =
            self.variants.try_map(|variants| variants.iter().enumerate().map(variant).collect())?;
        let before = doc.variants.clone();
        variants.apply_or(&mut doc.variants, Vec::new());
        doc.numbering = doc.numbering.after_edit(&before, &doc.variants);
        let card = |Card { title, description, image_url }: &Card<String>| {
            let image_url = image_url.as_ref().map(|text| url("card.image_url", text)).transpose();
            image_url.map(|image_url| Card {
                title: title.clone(),
                description: description.clone(),
                image_url,
            })
        };
        self.card.try_map(card)?.apply(&mut doc.card);

        self.aliases.apply_or(&mut doc.aliases, Vec::new());
        self.title.apply(&mut doc.title);
        self.tags.apply_or(&mut doc.tags, Vec::new());
        let mut seen = Set::default();
        doc.tags.retain(|tag| seen.insert(tag.to_string()));
        if !self.status.is_keep() {
            doc.disabled = self.status.value() == Some(&Switch::Disabled);
        }
        self.redirect_status.apply_or(&mut doc.redirect_status, RedirectStatus::default());
        self.starts_at.apply(&mut doc.starts_at);
        self.expires_at.apply(&mut doc.expires_at);
        inverted(&self.forward_query, &mut doc.drops_query);
        self.forward_path.apply_or(&mut doc.forward_path, false);
        self.max_clicks.apply(&mut doc.max_clicks);
        inverted(&self.track, &mut doc.untracked);
        Ok(())
    }
}
