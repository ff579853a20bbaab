//! Requests and responses, free of the runtime's types.

use std::any::Any;
use std::borrow::Cow;
use std::rc::Rc;

use async_trait::async_trait;
use futures_util::stream::LocalBoxStream;

use crate::ports::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Head,
    Post,
    Put,
    Patch,
    Delete,
    Options,
    Other,
}

impl Method {
    pub fn parse(name: &str) -> Self {
        let known = [
            Self::Get,
            Self::Head,
            Self::Post,
            Self::Put,
            Self::Patch,
            Self::Delete,
            Self::Options,
        ];
        known.into_iter().find(|method| method.name() == name).unwrap_or(Self::Other)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Head => "HEAD",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
            Self::Options => "OPTIONS",
            Self::Other => "",
        }
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::Get | Self::Head)
    }
}

#[derive(Debug)]
pub enum BodyError {
    TooLarge,
    Broken,
}

/// What a click is made of. Whatever the request does not say is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sender<'a> {
    pub address: &'a str,
    pub user_agent: &'a str,
    pub referrer: &'a str,
    /// `Sec-Purpose`, and the `Purpose` of older browsers.
    pub purpose: &'a str,
    pub country: &'a str,
    pub city: &'a str,
}

/// What only rules ask about a sender.
#[derive(Clone, Copy, Debug, Default)]
pub struct Locale<'a> {
    pub region: &'a str,
    pub continent: &'a str,
    pub accept_language: &'a str,
}

/// A request that can still say who sent it after it has been answered.
pub trait Sent {
    fn sender(&self) -> Sender<'_>;
}

/// Nothing is copied from the runtime until it is asked for.
#[async_trait(?Send)]
pub trait Request: Sent {
    fn method(&self) -> Method;
    fn url(&self) -> &str;
    /// `name` is in lower case.
    fn header(&self, name: &'static str) -> Option<String>;
    fn locale(&self) -> Locale<'_>;
    /// The body's next piece, or `None` at its end.
    async fn chunk(&self) -> Result<Option<Vec<u8>>, BodyError>;

    /// The unread body as a stream of the runtime's own, to pass on at no cost in CPU time.
    fn stream(&self) -> Option<Box<dyn Any>> {
        None
    }

    /// For reading later, if the runtime allows that.
    fn keep(&self) -> Option<Rc<dyn Sent>> {
        None
    }

    /// The whole body. Reading stops as soon as it is known to be too long.
    async fn body(&self, max_bytes: usize) -> Result<Vec<u8>, BodyError> {
        let declared = self.header("content-length").and_then(|length| length.parse::<u64>().ok());
        if declared.is_some_and(|length| length > max_bytes as u64) {
            return Err(BodyError::TooLarge);
        }
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if body.len() + chunk.len() > max_bytes {
                return Err(BodyError::TooLarge);
            }
            body.extend(chunk);
            // Hearing of the end would take another turn of the event loop.
            if declared == Some(body.len() as u64) {
                break;
            }
        }
        Ok(body)
    }
}

pub enum Body {
    Empty,
    Bytes(Vec<u8>),
    /// An error aborts the response, so that the client cannot take it for a whole one.
    Stream(LocalBoxStream<'static, Result<Vec<u8>, Fault>>),
    /// One of the runtime's own streams, which passes through at no cost in CPU time.
    Relayed(Box<dyn Any>),
}

pub const NO_STORE: &str = "private, no-store";

pub struct Response {
    pub status: u16,
    /// A field of its own, so that no response can lack it.
    pub cache_control: &'static str,
    /// A field of its own, so that a redirect allocates nothing.
    pub location: Option<Rc<str>>,
    pub headers: Vec<(&'static str, Cow<'static, str>)>,
    pub body: Body,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self {
            status,
            cache_control: NO_STORE,
            location: None,
            headers: Vec::new(),
            body: Body::Empty,
        }
    }

    pub fn redirect(status: u16, location: Rc<str>) -> Self {
        Self { location: Some(location), ..Self::empty(status) }
    }

    pub fn new(status: u16, content_type: &'static str, body: Body) -> Self {
        Self { body, ..Self::empty(status) }
            .with("content-type", content_type)
            .with("x-content-type-options", "nosniff")
    }

    pub fn bytes(status: u16, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self::new(status, content_type, Body::Bytes(body.into()))
    }

    pub fn with(mut self, name: &'static str, value: impl Into<Cow<'static, str>>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn cached(self, cache_control: &'static str) -> Self {
        Self { cache_control, ..self }
    }
}
