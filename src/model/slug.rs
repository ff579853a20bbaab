//! A slug, and how a visited path is read as one.

use std::borrow::Cow;
use std::str::FromStr;

use icu_properties::props::{
    EmojiComponent, ExtendedPictographic, GeneralCategory, GeneralCategoryGroup,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};

use super::text::{Invalid, composed, cut, folded, string_type};
use crate::limits::links::{FOLDED_SLUG_BYTES, SLUG_BYTES};
use crate::limits::redirect::PATH_BYTES;

/// A slug as its owner spelled it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slug(String);

string_type!(Slug, "a slug", {
    "description": "Up to 128 bytes of letters, digits, emoji, `-`, `_`, `.`, `~` and inner `/`.",
    "maxLength": SLUG_BYTES, "examples": ["spring-sale"],
    "pattern": r"^([A-Za-z0-9_~-]|[^\x00-\xa8])(\.*(/\.*)?([A-Za-z0-9_~-]|[^\x00-\xa8]))*$"
});

/// First segments that belong to the service, by what answers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reserved {
    Api,
    Dashboard,
    Robots,
    AppleAppFile,
    /// Asked for by browsers or Cloudflare, and not by people.
    Unused,
}

impl Reserved {
    pub fn of(first_segment: &str) -> Option<Self> {
        match first_segment {
            "v1" => Some(Self::Api),
            "app" => Some(Self::Dashboard),
            "robots.txt" => Some(Self::Robots),
            "apple-app-site-association" => Some(Self::AppleAppFile),
            "cdn-cgi" | "favicon.ico" => Some(Self::Unused),
            "apple-touch-icon.png" | "apple-touch-icon-precomposed.png" => Some(Self::Unused),
            _ => None,
        }
    }
}

pub fn first_segment(path: &str) -> &str {
    cut(path, b'/').0
}

fn is_reserved(slug: &str) -> bool {
    Reserved::of(&folded(first_segment(slug))).is_some()
}

fn in_group(character: char, group: GeneralCategoryGroup) -> bool {
    group.contains(CodePointMapData::<GeneralCategory>::new().get(character))
}

fn is_slug_char(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric()
            || matches!(character, '-' | '_' | '.' | '~' | '/');
    }
    let words = GeneralCategoryGroup::Letter
        .union(GeneralCategoryGroup::Mark)
        .union(GeneralCategoryGroup::Number);
    in_group(character, words)
        || CodePointSetData::new::<ExtendedPictographic>().contains(character)
        || CodePointSetData::new::<EmojiComponent>().contains(character)
        // Persian and Indic words are spelled with the zero-width non-joiner.
        || character == '\u{200c}'
}

/// What a sentence or a careless selection leaves on the end of a link.
fn is_trailing_noise(character: char) -> bool {
    matches!(character, '.' | '/' | '>' | '`')
        || !is_slug_char(character)
            && (character.is_whitespace() || in_group(character, GeneralCategoryGroup::Punctuation))
}

#[derive(Debug, thiserror::Error)]
enum Flaw {
    #[error("must not be empty")]
    Empty,
    #[error("must not contain {0:?}: use letters, digits, emoji, and - _ . ~ /")]
    Character(char),
    #[error("must not start or end in . or /")]
    Edge,
    #[error("must not have an empty, . or .. part between slashes")]
    Segment,
}

fn check_shape(slug: &str) -> Result<(), Flaw> {
    if slug.is_empty() {
        Err(Flaw::Empty)
    } else if let Some(character) = slug.chars().find(|character| !is_slug_char(*character)) {
        Err(Flaw::Character(character))
    } else if slug.starts_with(['.', '/']) || slug.ends_with(['.', '/']) {
        Err(Flaw::Edge)
    } else if slug
        .as_bytes()
        .split(|byte| *byte == b'/')
        .any(|part| matches!(part, b"" | b"." | b".."))
    {
        Err(Flaw::Segment)
    } else {
        Ok(())
    }
}

/// The form in which slugs are compared, for a write and for a visit alike.
fn canonical(slug: &str, case_sensitive: bool) -> Cow<'_, str> {
    let slug = if case_sensitive { composed(slug) } else { folded(slug) };
    if slug.is_ascii() {
        return slug;
    }
    // Keyboards differ in whether they put a presentation selector after an emoji.
    Cow::Owned(slug.replace(['\u{fe0e}', '\u{fe0f}'], ""))
}

impl FromStr for Slug {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let too_long = || Invalid::new(format!("must be at most {SLUG_BYTES} bytes"));
        if text.len() > PATH_BYTES {
            return Err(too_long());
        }
        let decoded = percent_decode_str(text).decode_utf8().unwrap_or(Cow::Borrowed(text));
        let slug = composed(&decoded);
        let key = canonical(&slug, false);
        if slug.len() > SLUG_BYTES {
            return Err(too_long());
        }
        if key.len() > FOLDED_SLUG_BYTES {
            let cause = format!("must be at most {FOLDED_SLUG_BYTES} bytes with its case folded");
            return Err(Invalid::new(cause));
        }
        check_shape(&slug).and(check_shape(&key)).map_err(|flaw| Invalid::new(flaw.to_string()))?;
        Ok(Self(slug.into_owned()))
    }
}

impl Slug {
    /// Lower-case letters and digits without look-alikes, drawn from `random`.
    pub fn generate(mut random: u64, length: usize) -> Self {
        const ALPHABET: &[u8] = b"23456789abcdefghjkmnpqrstuvwxyz";
        let base = ALPHABET.len() as u64;
        let draw = |_| {
            let digit = ALPHABET.get((random % base) as usize).copied();
            random /= base;
            digit.map(char::from)
        };
        Self((0..length).filter_map(draw).collect())
    }

    /// Apart from parsing, so that a stored link still opens if a later release reserves more.
    pub fn check_unreserved(&self) -> Result<(), Invalid> {
        let key = self.canonical(false);
        if is_reserved(&key) {
            return Err(Invalid::new(format!(
                "is reserved: the service uses /{}",
                first_segment(&key)
            )));
        }
        Ok(())
    }

    pub fn canonical(&self, case_sensitive: bool) -> Cow<'_, str> {
        canonical(&self.0, case_sensitive)
    }

    /// The slug as it stands in a URL.
    pub fn encoded(&self) -> impl std::fmt::Display {
        utf8_percent_encode(&self.0, &AsciiSet::EMPTY)
    }
}

/// What a visited path may name.
#[derive(Debug, PartialEq, Eq)]
pub struct SlugPath<'a> {
    /// The whole path as a slug.
    whole: Option<Cow<'a, str>>,
    /// Its first segment as a slug, and the rest as it was sent, for a link that forwards paths.
    forward: Option<(Cow<'a, str>, &'a str)>,
}

impl<'a> SlugPath<'a> {
    /// Reads a path that has no leading slash. `None` if no link can answer it.
    pub fn parse(path: &'a str) -> Option<Self> {
        // Most paths are their slug as they stand.
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
        if (1..=SLUG_BYTES).contains(&path.len()) && path.bytes().all(is_plain) {
            let whole = Some(Cow::Borrowed(path));
            return Reserved::of(path).is_none().then_some(Self { whole, forward: None });
        }
        if path.len() > PATH_BYTES {
            return None;
        }
        let whole = visited_slug(path, is_trailing_noise);
        let (first, tail) = cut(path, b'/');
        let forward = tail
            .filter(|_| whole.as_ref().is_none_or(|whole| whole.contains('/')))
            .filter(|tail| stays_below(tail))
            .and_then(|tail| Some((visited_slug(first, |_| false)?, tail)));
        (whole.is_some() || forward.is_some()).then_some(Self { whole, forward })
    }

    pub fn whole(&self, case_sensitive: bool) -> Option<Cow<'_, str>> {
        bounded(self.whole.as_ref()?, case_sensitive)
    }

    pub fn forward(&self, case_sensitive: bool) -> Option<(Cow<'_, str>, &'a str)> {
        let (first, tail) = self.forward.as_ref()?;
        Some((bounded(first, case_sensitive)?, tail))
    }
}

fn bounded(slug: &str, case_sensitive: bool) -> Option<Cow<'_, str>> {
    Some(canonical(slug, case_sensitive)).filter(|key| key.len() <= FOLDED_SLUG_BYTES)
}

fn visited_slug(raw: &str, is_noise: fn(char) -> bool) -> Option<Cow<'_, str>> {
    let slug = match percent_decode_str(raw).decode_utf8().ok()? {
        Cow::Borrowed(text) => Cow::Borrowed(text.trim_end_matches(is_noise)),
        Cow::Owned(text) => Cow::Owned(text.trim_end_matches(is_noise).to_owned()),
    };
    let fits = slug.len() <= SLUG_BYTES || !slug.is_ascii();
    (fits && check_shape(&slug).is_ok() && !is_reserved(&slug)).then_some(slug)
}

/// Whether a forwarded path stays below the destination's, even on a server that decodes it first
/// or that ignores a segment's `;` parameters.
fn stays_below(tail: &str) -> bool {
    let decoded = percent_decode_str(tail).decode_utf8_lossy();
    let decoded = decoded.replace(['\t', '\n', '\r'], "");
    !decoded.split(['/', '\\']).any(|segment| segment.split(';').next() == Some(".."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visited(path: &str) -> Option<String> {
        Some(SlugPath::parse(path)?.whole(false)?.into_owned())
    }

    #[test]
    fn spellings_of_one_word_share_a_key() {
        for (written, typed) in [
            ("Café", "CAFE%CC%81"),
            ("Straße", "STRASSE"),
            ("ΟΔΟΣ", "οδος"),
            ("❤️", "%E2%9D%A4"),
            ("caf%C3%A9", "café"),
            ("नमस्ते", "नमस्ते।"),
            ("menu", "menu)."),
        ] {
            let slug: Slug = written.parse().unwrap();
            assert_eq!(visited(typed).as_deref(), Some(&*slug.canonical(false)), "{written}");
        }
    }

    #[test]
    fn a_path_is_decoded_only_once() {
        assert_eq!(visited("%2561"), None);
    }

    #[test]
    fn every_accepted_slug_is_reached_by_its_own_short_url() {
        let pieces: Vec<char> =
            "aZ9-_.~/%2eEßİıΣς\u{301}\u{345}\u{fe0f}\u{200d}🌵🇩‼〰지ﬃΐ ?#".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..30_000 {
            let length = if random.bool() { random.usize(1..6) } else { random.usize(1..70) };
            let text: String = (0..length).map(|_| *random.choice(&pieces).unwrap()).collect();
            let _ = SlugPath::parse(&text);
            let Ok(slug) = text.parse::<Slug>() else { continue };
            accepted += 1;
            assert_eq!(slug.as_str().parse::<Slug>().as_ref(), Ok(&slug));
            let path = slug.encoded().to_string();
            for case_sensitive in [false, true] {
                let path = SlugPath::parse(&path).unwrap();
                assert_eq!(path.whole(case_sensitive), Some(slug.canonical(case_sensitive)));
            }
        }
        assert!(accepted > 3000);
    }

    #[test]
    fn a_forwarded_path_cannot_climb() {
        for path in ["a/../b", "a/%2e%2E/b", "a/..%2fb", "a/x\\..\\b", "a/..;/b", "a/.%09./b"] {
            assert!(SlugPath::parse(path).is_none(), "{path}");
        }
    }
}
