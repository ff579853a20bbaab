//! What the Worker answered, and assertions that show the whole answer when they fail.

use std::fmt;

use serde_json::{Value, json};

use super::Operations;
use super::host::call;

pub struct Answer {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub(super) asked: String,
    pub(super) origin: String,
    pub(super) trace: u32,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        let found = self.headers.iter().find(|(found, _)| found.eq_ignore_ascii_case(name));
        found.map(|(_, value)| &**value)
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        let Ok(value) = serde_json::from_slice(&self.body) else { panic!("not JSON: {self:?}") };
        value
    }

    /// What this request asked of storage, once its background work has ended.
    pub fn operations(&self) -> Operations {
        let args = json!({ "trace": self.trace });
        call(&self.origin, "__probe/operations", args)
    }

    /// Waits for what this request left running in `waitUntil`.
    pub fn settle(&self) -> &Self {
        self.operations();
        self
    }

    #[track_caller]
    pub fn assert_status(&self, status: u16) -> &Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }

    /// A 302 to exactly `location`.
    #[track_caller]
    pub fn assert_redirect(&self, location: &str) -> &Self {
        self.assert_redirect_with(302, location)
    }

    #[track_caller]
    pub fn assert_redirect_with(&self, status: u16, location: &str) -> &Self {
        assert_eq!((self.status, self.header("Location")), (status, Some(location)), "{self:?}");
        self
    }

    /// A problem document with this status and `code`.
    #[track_caller]
    pub fn assert_problem(&self, status: u16, code: &str) -> &Self {
        self.assert_status(status);
        assert_eq!(self.header("Content-Type"), Some("application/problem+json"), "{self:?}");
        assert_eq!(self.json()["code"], code, "{self:?}");
        self
    }

    /// The problem names this field.
    #[track_caller]
    pub fn assert_field(&self, field: &str) -> &Self {
        assert_eq!(self.json()["field"], field, "{self:?}");
        self
    }

    #[track_caller]
    pub fn assert_says(&self, text: &str) -> &Self {
        assert!(self.text().contains(text), "no {text:?} in {self:?}");
        self
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let body = String::from_utf8_lossy(&self.body);
        write!(out, "{} gave {} {:?} {body:.2000}", self.asked, self.status, self.headers)
    }
}
