//! What a handler answers with. Each kind also says how it appears in OpenAPI.

use schemars::JsonSchema;
use serde::Serialize;

use super::input::Json;
#[cfg(test)]
use super::operation::Operation;
use crate::http::{Body, Response};
use crate::ports::Fault;
use crate::problem::{Code, Problem};

pub trait Output {
    fn respond(self) -> Result<Response, Problem>;
    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>);
}

pub fn json(status: u16, value: &impl Serialize) -> Result<Response, Problem> {
    Ok(Response::bytes(status, "application/json", serde_json::to_vec(value).map_err(Fault::from)?))
}

pub const CSV: &str = "text/csv; charset=utf-8";
pub const NDJSON: &str = "application/x-ndjson";

pub fn download(content_type: &'static str, name: &str, body: Body) -> Response {
    Response::new(200, content_type, body)
        .with("content-disposition", format!("attachment; filename=\"{name}\""))
}

impl<T: Serialize + JsonSchema> Output for Json<T> {
    fn respond(self) -> Result<Response, Problem> {
        json(200, &self.0)
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.json_answer::<T>(200);
    }
}

pub struct Created<T>(pub T);

impl<T: Serialize + JsonSchema> Output for Created<T> {
    fn respond(self) -> Result<Response, Problem> {
        json(201, &self.0)
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.json_answer::<T>(201);
    }
}

pub struct NoContent;

impl Output for NoContent {
    fn respond(self) -> Result<Response, Problem> {
        Ok(Response::empty(204))
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.answer(204, &[]);
    }
}

/// An answer with more headers.
pub struct Headed<O>(pub O, pub Vec<(&'static str, String)>);

impl<O: Output> Output for Headed<O> {
    fn respond(self) -> Result<Response, Problem> {
        Ok(self
            .1
            .into_iter()
            .fold(self.0.respond()?, |response, (name, value)| response.with(name, value)))
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        O::describe(operation);
    }
}

/// An error, as RFC 9457 lays it out.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub struct ProblemDocument {
    pub title: &'static str,
    pub status: u16,
    pub code: Code,
    pub detail: String,
    /// The field at fault, such as `rules[0].url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

impl From<Problem> for ProblemDocument {
    fn from(Problem { code, detail, field, .. }: Problem) -> Self {
        let title = match code.status() {
            400 => "Bad Request",
            401 => "Unauthorized",
            403 => "Forbidden",
            404 => "Not Found",
            405 => "Method Not Allowed",
            409 => "Conflict",
            412 => "Precondition Failed",
            413 => "Content Too Large",
            422 => "Unprocessable Content",
            429 => "Too Many Requests",
            _ => "Service Unavailable",
        };
        Self { title, status: code.status(), code, detail, field }
    }
}

pub fn problem_response(problem: Problem) -> Response {
    let (code, retry_after) = (problem.code, problem.retry_after_seconds);
    let body = serde_json::to_vec(&ProblemDocument::from(problem)).unwrap_or_default();
    let response = Response::bytes(code.status(), "application/problem+json", body);
    match retry_after {
        Some(seconds) => response.with("retry-after", seconds.to_string()),
        None if code == Code::Unauthorized => response.with("www-authenticate", "Bearer"),
        None => response,
    }
}
