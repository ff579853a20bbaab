//! Short texts that people write: titles, names and tags.

use std::fmt;
use std::str::FromStr;

use super::text::{Invalid, composed, string_type, text_type};
use crate::limits::api::NAME_CHARS;
use crate::limits::links::{DESCRIPTION_CHARS, TAG_CHARS, TITLE_CHARS};

fn check(text: &str, max_chars: usize) -> Result<(), Invalid> {
    if text.chars().nth(max_chars).is_some() {
        return Err(Invalid::new(format!("must be at most {max_chars} characters")));
    }
    if text.chars().any(|character| character.is_control() && !"\t\r\n".contains(character)) {
        return Err(Invalid::new("must not contain control characters"));
    }
    Ok(())
}

fn check_name(text: &str, max_chars: usize) -> Result<(), Invalid> {
    if text.trim().is_empty() {
        return Err(Invalid::new("must not be empty"));
    }
    if text.contains(char::is_control) {
        return Err(Invalid::new("must be on one line, without control characters"));
    }
    check(text, max_chars)
}

/// `check` and `check_name` as patterns for the schemas.
const TEXT: &str = r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]*$";
const NAME: &str = r"^ *[^\x00-\x20\x7f-\x9f][^\x00-\x1f\x7f-\x9f]*$";

/// Defines a type for free text of bounded length, kept as it was written.
macro_rules! free_text {
    ($type:ident, $max_chars:expr, $check:ident, $pattern:ident) => {
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $type(String);

        text_type!($type, "a string", { "maxLength": $max_chars, "pattern": $pattern });

        impl FromStr for $type {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                $check(text, $max_chars).map(|()| Self(text.to_owned()))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(&self.0)
            }
        }
    };
}

free_text!(Title, TITLE_CHARS, check, TEXT);
free_text!(Description, DESCRIPTION_CHARS, check, TEXT);
free_text!(Name, NAME_CHARS, check_name, NAME);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag(String);

string_type!(Tag, "a tag", { "maxLength": TAG_CHARS, "pattern": NAME, "examples": ["promo"] });

impl FromStr for Tag {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let tag = composed(text.trim());
        check_name(&tag, TAG_CHARS)?;
        // A tag is a segment of `/v1/tags/{tag}`, where clients resolve dots away.
        if matches!(&*tag, "." | "..") {
            return Err(Invalid::new("must not be . or .."));
        }
        Ok(Self(tag.into_owned()))
    }
}
