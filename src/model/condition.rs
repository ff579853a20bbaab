//! The values that a rule can ask of a visitor, each in its canonical spelling.

use std::str::FromStr;

use super::text::{Invalid, string_type};

fn is_code(text: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// ISO 3166-1, as Cloudflare reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Country(String);

string_type!(Country, "a country code", { "pattern": "^[A-Za-z][A-Za-z0-9]$", "examples": ["DE"] });

impl FromStr for Country {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.to_ascii_uppercase() {
            code if code == "UK" => Err(Invalid::new("must be GB for the United Kingdom")),
            code if is_code(&code, 2..=2) && code.starts_with(char::is_alphabetic) => {
                Ok(Self(code))
            }
            _ => Err(Invalid::new("must be a two-letter country code such as DE")),
        }
    }
}

/// ISO 3166-2. It includes the country, since regions of different countries share codes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region(String);

string_type!(Region, "a region code", {
    "pattern": "^[A-Za-z][A-Za-z0-9]-[A-Za-z0-9]{1,3}$", "examples": ["US-CA"]
});

impl FromStr for Region {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.split_once('-')
            .filter(|(country, region)| {
                country.parse::<Country>().is_ok() && is_code(region, 1..=3)
            })
            .map(|_| Self(text.to_ascii_uppercase()))
            .ok_or(Invalid::new("must be a country and region code such as US-CA"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Continent(String);

const CONTINENTS: [&str; 7] = ["AF", "AN", "AS", "EU", "NA", "OC", "SA"];

string_type!(Continent, "a continent code", { "enum": CONTINENTS });

impl FromStr for Continent {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Some(Self(text.to_ascii_uppercase()))
            .filter(|code| CONTINENTS.contains(&code.as_str()))
            .ok_or_else(|| Invalid::new(format!("must be one of {}", CONTINENTS.join(", "))))
    }
}

/// A language tag. `pt` covers `pt-BR`; `pt-BR` covers only itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Language(String);

string_type!(Language, "a language tag", {
    "pattern": "^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,3}$", "examples": ["pt-BR"]
});

impl FromStr for Language {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let mut parts = text.split('-');
        let is_language = |code: &str| is_code(code, 2..=3) && !code.contains(char::is_numeric);
        let valid = parts.next().is_some_and(is_language)
            && parts.enumerate().all(|(index, part)| index < 3 && is_code(part, 1..=8));
        valid
            .then(|| Self(text.to_owned()))
            .ok_or(Invalid::new("must be a language tag such as de or pt-BR"))
    }
}

impl Language {
    pub fn covers(&self, tag: &str) -> bool {
        tag.split_at_checked(self.0.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(&self.0) && (rest.is_empty() || rest.starts_with('-'))
        })
    }
}

/// What a visit's query must have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QueryTest(String);

string_type!(QueryTest, "a string", {
    "description": "`name=value`, or `name` for any value. Neither is percent-encoded.",
    "pattern": "^[^=?]", "examples": ["ref=mail"]
});

impl FromStr for QueryTest {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let has_name = text.starts_with(|first| !matches!(first, '=' | '?'));
        has_name
            .then(|| Self(text.to_owned()))
            .ok_or(Invalid::new("must start with a parameter's name, as in ref=mail"))
    }
}

impl QueryTest {
    pub fn holds(&self, query: &str) -> bool {
        let (name, value) =
            self.0.split_once('=').map_or((&*self.0, None), |(name, value)| (name, Some(value)));
        form_urlencoded::parse(query.as_bytes())
            .any(|pair| pair.0 == name && value.is_none_or(|value| pair.1 == value))
    }
}
