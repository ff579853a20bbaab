//! What the types that are parsed from text have in common.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

/// Why a value was refused, worded to follow the name of its field.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(Cow<'static, str>);

impl Invalid {
    pub fn new(cause: impl Into<Cow<'static, str>>) -> Self {
        Self(cause.into())
    }
}

/// The text before an ASCII delimiter, and after it if there is one. On the few bytes of a URL this
/// takes a fraction of the time of `split_once`, whose search is made for long texts.
pub fn cut(text: &str, delimiter: u8) -> (&str, Option<&str>) {
    let at = text.bytes().position(|byte| byte == delimiter).unwrap_or(text.len());
    (text.get(..at).unwrap_or(text), text.get(at + 1..))
}

/// The text in Unicode's composed form, so that what looks the same compares the same.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

/// The text with differences of case and composition removed.
pub fn folded(text: &str) -> Cow<'_, str> {
    if !text.is_ascii() {
        Cow::Owned(folded_unicode(text))
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    }
}

/// By way of upper case, so that ß meets ss and ς meets σ.
#[inline(never)]
fn folded_unicode(text: &str) -> String {
    let upper = composed(text).to_lowercase().to_uppercase();
    composed(&upper.chars().flat_map(char::to_lowercase).collect::<String>()).into_owned()
}

/// The name that a plain enum has in JSON.
pub fn name_of(variant: &impl serde::Serialize) -> String {
    serde_json::to_string(variant).unwrap_or_default().replace('"', "")
}

pub struct TextVisitor<T>(pub &'static str, pub PhantomData<T>);

impl<T: FromStr<Err = Invalid>> serde::de::Visitor<'_> for TextVisitor<T> {
    type Value = T;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0)
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// Makes a type with `FromStr` and `Display` a JSON string that cannot hold a bad value.
macro_rules! text_type {
    ($type:ident, $expected:expr, { $($schema:tt)* }) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let visitor = $crate::model::text::TextVisitor($expected, std::marker::PhantomData);
                input.deserialize_str(visitor)
            }
        }

        impl schemars::JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", $($schema)* })
            }
        }
    };
}
pub(crate) use text_type;

/// Gives a newtype round a string its `as_str` and `Display`, on top of `text_type!`.
macro_rules! string_type {
    ($type:ident, $expected:expr, $schema:tt) => {
        $crate::model::text::text_type!($type, $expected, $schema);

        impl $type {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(self.as_str())
            }
        }
    };
}
pub(crate) use string_type;
