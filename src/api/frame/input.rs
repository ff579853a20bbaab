//! What a handler takes from a request. Each kind also says how it appears in OpenAPI.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::call::Call;
#[cfg(test)]
use super::operation::Operation;
use crate::http::BodyError;
use crate::limits::Plan;
use crate::limits::api::{BODY_BYTES, DEFAULT_PAGE_ITEMS, MAX_PAGE_ITEMS, PAGE_ITEMS};
use crate::model::text::Invalid;
use crate::problem::{Code, Problem};

pub trait Input: Sized {
    /// Whether `read` checks the query. A route that takes none refuses any.
    const TAKES_QUERY: bool = false;

    async fn read(call: &Call<'_>) -> Result<Self, Problem>;
    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>);
}

impl Input for () {
    async fn read(_: &Call<'_>) -> Result<Self, Problem> {
        Ok(())
    }

    #[cfg(test)]
    fn describe(_: &mut Operation<'_>) {}
}

macro_rules! tuple_input {
    ($($part:ident),*) => {
        impl<$($part: Input),*> Input for ($($part,)*) {
            const TAKES_QUERY: bool = $($part::TAKES_QUERY)||*;

            async fn read(call: &Call<'_>) -> Result<Self, Problem> {
                Ok(($($part::read(call).await?,)*))
            }

            #[cfg(test)]
            fn describe(operation: &mut Operation<'_>) {
                $($part::describe(operation);)*
            }
        }
    };
}
tuple_input!(A, B);
tuple_input!(A, B, C);

/// The route's `{parameter}`. What cannot be parsed names nothing, and so is a 404.
pub struct Path<T>(pub T);

impl<T: FromStr + JsonSchema> Input for Path<T> {
    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        let text = percent_decode_str(call.path_parameter).decode_utf8().ok();
        text.and_then(|text| text.parse().ok()).map(Self).ok_or_else(|| Problem::not_found("item"))
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.path_parameter::<T>();
    }
}

/// Words serde's complaint about the value at `path` as a problem that names the field.
fn refusal(path: &serde_path_to_error::Path, message: &str) -> Problem {
    let within = path.to_string();
    let within = within.trim_matches('.');
    let named = |prefix: &str| {
        message.strip_prefix(prefix).and_then(|rest| rest.split_once('`')).map(|(name, _)| name)
    };
    let join =
        |name: &str| if within.is_empty() { name.to_owned() } else { format!("{within}.{name}") };
    let clip = |text: &str| text.chars().take(100).collect::<String>();
    if let Some(name) = named("missing field `") {
        Problem::invalid(&join(name), "is required")
    } else if let Some(name) = named("duplicate field `") {
        Problem::invalid(&join(name), "is given twice")
    } else if named("unknown field `").is_some() {
        Problem::invalid(&clip(within), "is not a known field")
    } else if let Some((_, expected)) = message.rsplit_once(", expected ") {
        // The first half quotes the value, which may be a password.
        let expected = match expected {
            "u32" if message.contains("integer `") && !message.contains("`-") => {
                "at most 4294967295"
            }
            "u16" | "u32" | "u64" | "usize" if message.contains("floating point") => {
                "a whole number, with no decimal point or exponent"
            }
            "u16" | "u32" | "u64" | "usize" => "a whole number that is not negative or too large",
            "a sequence" => "an array",
            other if other.starts_with("struct ") => "an object",
            other => other,
        };
        Problem::invalid(within, format!("must be {}", expected.replace('`', "")))
    } else if message.starts_with("must ") || message.starts_with("is ") {
        Problem::invalid(within, message)
    } else {
        Problem::invalid(within, format!("is not valid: {}", clip(message)))
    }
}

/// Parses a JSON object.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Problem> {
    let malformed = |error: &serde_json::Error| {
        Problem::new(Code::Malformed, format!("The body is not valid JSON: {error}."))
    };
    // Checked whole and first, so that broken JSON is never reported as a bad field.
    serde_json::from_str::<serde::de::IgnoredAny>(json).map_err(|error| malformed(&error))?;
    if !json.trim_start().starts_with('{') {
        return Err(Problem::new(Code::Malformed, "Expected a JSON object."));
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(
        |error| {
            let message = error.inner().to_string();
            refusal(
                error.path(),
                message.rsplit_once(" at line ").map_or(&message, |(message, _)| message),
            )
        },
    )
}

pub async fn body_bytes(call: &Call<'_>, max_bytes: usize) -> Result<Vec<u8>, Problem> {
    call.request.body(max_bytes).await.map_err(|error| match error {
        BodyError::TooLarge => {
            Problem::new(Code::TooLarge, format!("The body must be at most {max_bytes} bytes."))
        }
        BodyError::Broken => Problem::new(Code::Malformed, "The body was cut off."),
    })
}

/// The body as text, whatever its `Content-Type`: `curl -d` sends a form's.
pub async fn body_text(call: &Call<'_>, max_bytes: usize) -> Result<String, Problem> {
    let text = String::from_utf8(body_bytes(call, max_bytes).await?);
    let text = text.map_err(|_| Problem::new(Code::Malformed, "The body is not UTF-8."))?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

pub struct Json<T>(pub T);

impl<T: DeserializeOwned + JsonSchema> Input for Json<T> {
    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        parse(&body_text(call, BODY_BYTES).await?).map(Self)
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.json_body::<T>(true);
    }
}

impl<T: DeserializeOwned + JsonSchema> Input for Option<Json<T>> {
    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        let text = body_text(call, BODY_BYTES).await?;
        (!text.is_empty()).then(|| parse(&text).map(Json)).transpose()
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.json_body::<T>(false);
    }
}

pub fn parse_query<T: DeserializeOwned>(query: &str) -> Result<T, Problem> {
    let pairs = form_urlencoded::parse(query.as_bytes());
    serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
        .map_err(|error| refusal(error.path(), &error.inner().to_string()))
}

/// Ignoring a parameter could widen what was asked, as with a range on a route that erases.
pub(super) fn refuse_query(call: &Call<'_>) -> Result<(), Problem> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Nothing {}
    parse_query(call.url.query.unwrap_or_default()).map(|Nothing {}| ())
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned + JsonSchema> Input for Query<T> {
    const TAKES_QUERY: bool = true;

    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        parse_query(call.url.query.unwrap_or_default()).map(Self)
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.query::<T>();
    }
}

/// The most items in a page.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
#[schemars(inline, extend("minimum" = 1, "maximum" = MAX_PAGE_ITEMS, "default" = DEFAULT_PAGE_ITEMS))]
pub struct Limit(u32);

impl Default for Limit {
    fn default() -> Self {
        Self(DEFAULT_PAGE_ITEMS as u32)
    }
}

impl TryFrom<u32> for Limit {
    type Error = Invalid;

    fn try_from(limit: u32) -> Result<Self, Invalid> {
        let refusal = || Invalid::new(format!("must be from 1 to {MAX_PAGE_ITEMS}"));
        (1..=MAX_PAGE_ITEMS).contains(&(limit as usize)).then_some(Self(limit)).ok_or_else(refusal)
    }
}

impl Limit {
    pub fn on(self, plan: Plan) -> usize {
        PAGE_ITEMS.on(plan).min(self.0 as usize)
    }
}

/// The query of a list that has no filters.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Paging {
    pub limit: Limit,
    /// The `next_cursor` of the page before.
    pub cursor: String,
}

/// The query of a list that is in the order of its names.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ByName {
    /// Only names that begin with this. The letters A to Z match in either case.
    pub prefix: String,
    pub limit: Limit,
    /// The `next_cursor` of the page before.
    pub cursor: String,
}

/// Reads a cursor that holds a `T`. An empty one is the start.
pub fn cursor<T: FromStr>(text: &str) -> Result<Option<T>, Problem> {
    let parse =
        || text.parse().map_err(|_| Problem::invalid("cursor", "is not one that this list gave"));
    (!text.is_empty()).then(parse).transpose()
}
