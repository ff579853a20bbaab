//! Turns a row into the fields that the links' writer takes from any client.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::dates;
use super::failures::WITHHELD;
use super::field::Field;
use super::job::Setup;
use super::layout::Layout;
use super::place::Place;
use super::row::Row;
use crate::limits::links::TITLE_CHARS;
use crate::links::input::{LinkPatch, Switch};
use crate::links::intent::{Fields, Past};
use crate::links::link::Link;
use crate::model::agent::Os;
use crate::model::label::{Tag, Title};
use crate::model::patch::Patch;
use crate::model::record::RedirectStatus;
use crate::model::rule::{Rule, When};
use crate::model::secret::Password;
use crate::model::text::Invalid;
use crate::model::time::Timestamp;
use crate::problem::Problem;
use crate::transfer::spelling::{clipped, count, flag, list};

enum Standing {
    Open,
    Closed,
    Banned,
    Expired,
    Redirect(RedirectStatus),
}

fn redirect_status(cell: &str) -> Result<RedirectStatus, Invalid> {
    RedirectStatus::try_from(u16::try_from(count(cell)?).unwrap_or_default())
}

fn standing(cell: &str) -> Result<Standing, Invalid> {
    Ok(match (cell.to_lowercase().as_str(), flag(cell)) {
        // Archived and hidden links go on redirecting where they come from.
        ("active" | "enabled" | "live" | "scheduled" | "archived" | "hidden", _)
        | (_, Ok(true)) => Standing::Open,
        ("disabled" | "inactive" | "paused" | "deactivated" | "draft", _) | (_, Ok(false)) => {
            Standing::Closed
        }
        ("blocked" | "banned" | "suspended" | "deleted", _) => Standing::Banned,
        ("expired", _) => Standing::Expired,
        _ => Standing::Redirect(redirect_status(cell).map_err(|_| {
            Invalid::new(format!("must be active or disabled, and is {:?}", clipped(cell)))
        })?),
    })
}

fn json<T: DeserializeOwned>(cell: &str) -> Result<T, Invalid> {
    let refusal = |error: serde_json::Error| {
        format!("must be JSON as the API takes it: {}", clipped(&error.to_string()))
    };
    serde_json::from_str(cell).map_err(|error| Invalid::new(refusal(error)))
}

fn secret(cell: &str) -> Result<&str, Invalid> {
    let refusal = || Invalid::new("was left out of the failed rows: copy it from the first file");
    Some(cell).filter(|cell| *cell != WITHHELD).ok_or_else(refusal)
}

/// One row on its way to becoming, or changing, a link.
pub struct Wanted<'a> {
    pub row: &'a Row,
    pub setup: &'a Setup,
    /// What the sender should know if the row is written.
    pub notes: &'a mut Vec<String>,
}

impl Wanted<'_> {
    fn note(&mut self, note: &str) {
        if !self.notes.iter().any(|known| known == note) {
            self.notes.push(note.to_owned());
        }
    }

    /// Our own export has every field, so there an empty cell clears. Elsewhere it only says nothing.
    fn patch<T>(&self, field: Field, value: Option<T>) -> Patch<T> {
        let clears = self.setup.layout == Layout::Linkforge && self.setup.holds(field);
        value.map_or(if clears { Patch::Clear } else { Patch::Keep }, Patch::Set)
    }

    fn read<T>(
        &self,
        field: Field,
        parse: impl FnOnce(&str) -> Result<T, Invalid>,
    ) -> Result<Patch<T>, Problem> {
        Ok(self.patch(field, self.row.read(field, parse)?))
    }

    fn time(&mut self, field: Field) -> Result<Option<Timestamp>, Problem> {
        let time = self.row.read(field, |cell| dates::parse(cell, self.setup.dates))?.flatten();
        if time.as_ref().is_some_and(|time| time.assumes_utc) {
            self.note("Times with no offset were read as UTC, and a bare date as its first moment. utc_offset gives another zone.");
        }
        Ok(time.map(|time| time.at))
    }

    /// Other tools take a page's title as it comes, and a printed link matters more than its end.
    fn title(&mut self) -> Result<Patch<Title>, Problem> {
        let has_title = self.row.get(Field::Title).is_some();
        if has_title && self.row.get(Field::Comment).is_some() {
            self.note("The comment was left out, since the link has a title.");
        }
        let field = if has_title { Field::Title } else { Field::Comment };
        if self.row.get(field).is_some_and(|text| text.chars().nth(TITLE_CHARS).is_some()) {
            self.note(&format!("The title was cut to {TITLE_CHARS} characters."));
        }
        let title = self
            .row
            .read(field, |text| text.chars().take(TITLE_CHARS).collect::<String>().parse())?;
        Ok(self.patch(Field::Title, title))
    }

    fn rules(&self) -> Result<Patch<Vec<Rule<String>>>, Problem> {
        let mut rules: Vec<Rule<String>> = self.row.read(Field::Rules, json)?.unwrap_or_default();
        for (field, os) in [(Field::IosUrl, Os::Ios), (Field::AndroidUrl, Os::Android)] {
            let rule = |url: &str| Rule {
                when: When { os: vec![os], ..When::default() },
                url: url.to_owned(),
            };
            rules.extend(self.row.get(field).map(rule));
        }
        let by_country = |cell: &str| {
            let rule = |(country, url): (String, String)| {
                Ok(Rule { when: When { country: vec![country.parse()?], ..When::default() }, url })
            };
            json::<BTreeMap<String, String>>(cell)?.into_iter().map(rule).collect()
        };
        rules.extend(self.row.read::<Vec<_>>(Field::CountryUrls, by_country)?.unwrap_or_default());
        Ok(self.patch(Field::Rules, Some(rules).filter(|rules| !rules.is_empty())))
    }

    /// Sets the status. What was closed to the public where it comes from is closed here.
    fn close(&mut self, fields: &mut Fields, existing: Option<&Link>) -> Result<(), Problem> {
        let has_password = fields.patch.password.value().is_some()
            || fields.password_hash.value().is_some()
            || existing.is_some_and(|link| link.password.is_some());
        let standing = self.row.read(Field::Status, standing)?;
        let patch = &mut fields.patch;
        let reason = if self.row.get(Field::Banned).is_some()
            || matches!(standing, Some(Standing::Banned))
        {
            Some("The link was banned, blocked or deleted at its source, so it is disabled.")
        } else if self.row.get(Field::HasPassword).is_some() && !has_password {
            Some(
                "The link had a password that is not in the file, so it is disabled. Set one, then enable it.",
            )
        } else if matches!(standing, Some(Standing::Expired)) && patch.expires_at.value().is_none()
        {
            Some("The link had expired at a time that is not in the file, so it is disabled.")
        } else {
            None
        };
        match standing {
            Some(Standing::Open | Standing::Expired) => patch.status = Patch::Set(Switch::Active),
            Some(Standing::Closed) => patch.status = Patch::Set(Switch::Disabled),
            Some(Standing::Redirect(status)) => patch.redirect_status = Patch::Set(status),
            Some(Standing::Banned) | None => {}
        }
        if let Some(reason) = reason {
            patch.status = Patch::Set(Switch::Disabled);
            self.note(reason);
        }
        Ok(())
    }

    /// An import never changes a link's slug, and takes away no alias and no password.
    pub fn fields(
        mut self,
        place: &Place,
        existing: Option<&Link>,
    ) -> Result<Box<Fields>, Problem> {
        let row = self.row;
        let text = |cell: &str| Ok(cell.to_owned());
        let tags = |cell: &str| list(cell)?.iter().map(|tag| tag.parse::<Tag>()).collect();
        let cap = |cell: &str| Ok(u32::try_from(count(cell)?).unwrap_or(u32::MAX));
        let (starts_at, expires_at) = (self.time(Field::StartsAt)?, self.time(Field::ExpiresAt)?);
        let mut aliases = existing.map(|link| link.doc.aliases.clone()).unwrap_or_default();
        aliases.extend(place.slugs.iter().cloned());
        aliases.drain(..usize::from(existing.is_none()).min(aliases.len()));

        let mut fields = Fields::of(LinkPatch {
            url: Patch::Set(place.url.as_str().to_owned()),
            slug: place
                .slugs
                .first()
                .filter(|_| existing.is_none())
                .cloned()
                .map_or(Patch::Keep, Patch::Set),
            aliases: Patch::Set(aliases),
            domain: place.domain.clone().into(),
            title: self.title()?,
            tags: self.read(Field::Tags, tags)?,
            status: Patch::Keep,
            redirect_status: self.read(Field::RedirectStatus, redirect_status)?,
            starts_at: self.patch(Field::StartsAt, starts_at),
            expires_at: self.patch(Field::ExpiresAt, expires_at),
            fallback_url: self.read(Field::FallbackUrl, text)?,
            forward_query: self.read(Field::ForwardQuery, flag)?,
            forward_path: self.read(Field::ForwardPath, flag)?,
            rules: self.rules()?,
            variants: self.read(Field::Variants, json)?,
            password: row
                .read(Field::Password, |cell| Password::try_from(secret(cell)?.to_owned()))?
                .map_or(Patch::Keep, Patch::Set),
            max_clicks: self.read(Field::MaxClicks, cap)?,
            card: self.read(Field::Card, json)?,
            track: self.read(Field::Track, flag)?,
        });
        fields.password_hash = row
            .read(Field::PasswordHash, |cell| secret(cell)?.parse())?
            .map_or(Patch::Keep, Patch::Set);
        // Our own totals include the clicks that this instance may have counted itself.
        let takes_clicks = existing.is_none() || self.setup.layout.is_foreign();
        // Where the file does not say how much of a cap is gone, every click has counted against it.
        let used = row.read(Field::UsedClicks, cap)?.or(row.read(Field::Clicks, cap)?);
        fields.past = Past {
            used_clicks: used.filter(|_| fields.patch.max_clicks.value().is_some()).unwrap_or(0),
            created_at: self.time(Field::CreatedAt)?,
            updated_at: self.time(Field::UpdatedAt)?,
            clicks: row.read(Field::Clicks, count)?.filter(|_| takes_clicks),
        };
        self.close(&mut fields, existing)?;
        if let Some(host) = &place.left {
            self.note(&format!(
                "{host} is not one of the tenant's domains, so the link is on the default domain."
            ));
        }
        Ok(fields)
    }
}
