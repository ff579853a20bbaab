//! Every way in which a request to the API can fail.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::text::Invalid;
use crate::ports::Fault;

/// The kind of problem. Codes are stable; the wording of `detail` is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ProblemCode")]
pub enum Code {
    Malformed,
    Unauthorized,
    Forbidden,
    QuotaExceeded,
    TenantSuspended,
    TakenDown,
    NotFound,
    MethodNotAllowed,
    SlugTaken,
    Conflict,
    VersionMismatch,
    TooLarge,
    Invalid,
    Cycle,
    IdempotencyMismatch,
    RateLimited,
    NotConfigured,
    Unavailable,
    DailyCap,
    StorageFull,
}

impl Code {
    pub fn status(self) -> u16 {
        match self {
            Self::Malformed => 400,
            Self::Unauthorized => 401,
            Self::Forbidden | Self::QuotaExceeded | Self::TenantSuspended | Self::TakenDown => 403,
            Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::SlugTaken | Self::Conflict => 409,
            Self::VersionMismatch => 412,
            Self::TooLarge => 413,
            Self::Invalid | Self::Cycle | Self::IdempotencyMismatch => 422,
            Self::RateLimited => 429,
            Self::NotConfigured | Self::Unavailable | Self::DailyCap | Self::StorageFull => 503,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub code: Code,
    pub detail: String,
    pub field: Option<String>,
    pub retry_after_seconds: Option<u32>,
    /// The platform's own words, for the log alone.
    #[serde(skip)]
    pub cause: Option<Box<Fault>>,
}

impl Problem {
    /// For callers that log a failure and tell nobody else.
    pub fn into_fault(self) -> Fault {
        self.cause.map_or(Fault::Other(self.detail), |fault| *fault)
    }

    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, detail: detail.into(), field: None, retry_after_seconds: None, cause: None }
    }

    /// A problem with one field. `cause` is worded to follow the field's name.
    pub fn of_field(code: Code, field: &str, cause: impl Display) -> Self {
        Self { field: Some(field.to_owned()), ..Self::new(code, format!("{field} {cause}")) }
    }

    pub fn invalid(field: &str, cause: impl Display) -> Self {
        Self::of_field(Code::Invalid, field, cause)
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(Code::NotFound, format!("There is no such {what}."))
    }

    pub fn retry_after(self, seconds: u32) -> Self {
        Self { retry_after_seconds: Some(seconds), ..self }
    }
}

/// Names the field that a refused value came from.
pub trait InField<T> {
    fn in_field(self, field: &str) -> Result<T, Problem>;
}

impl<T> InField<T> for Result<T, Invalid> {
    fn in_field(self, field: &str) -> Result<T, Problem> {
        self.map_err(|cause| Problem::invalid(field, cause))
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        let problem = match &fault {
            Fault::Conflict(_) => Self::new(Code::Conflict, "Another request changed this at the same moment. Try again."),
            Fault::Overloaded(_) => Self::new(Code::Unavailable, "Storage is overloaded. Try again shortly.").retry_after(5),
            Fault::DailyCap(_) => Self::new(
                Code::DailyCap,
                "The Cloudflare plan's storage allowance for today is spent. It resets at 00:00 UTC.",
            )
            .retry_after(3600),
            Fault::Full(_) => Self::new(Code::StorageFull, "The database has reached the largest size that its Cloudflare plan allows."),
            Fault::Other(message) if message.contains("no such table") => {
                Self::new(Code::NotConfigured, "The database lacks a table: apply the migrations.")
            }
            Fault::Transient(_) | Fault::Other(_) => Self::new(
                Code::Unavailable,
                "Storage failed. A write may or may not have been applied: try again.",
            )
            .retry_after(1),
        };
        Self { cause: Some(Box::new(fault)), ..problem }
    }
}
