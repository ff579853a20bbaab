//! Where a link leads, and the one validator that every URL field passes.

use std::rc::Rc;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use url::{ParseError, Url};

use super::host::{Host, UrlParts, is_within};
use super::text::Invalid;
use crate::limits::links::DESTINATION_BYTES;

const STANDARD_SCHEMES: [&str; 5] = ["http", "https", "mailto", "tel", "sms"];
/// These run code or read files in the visitor's browser, so no setting allows them.
const FORBIDDEN_SCHEMES: [&str; 7] =
    ["javascript", "vbscript", "data", "file", "blob", "filesystem", "view-source"];

/// A URL in the ASCII form that the WHATWG rules give, sent byte for byte.
///
/// `Deserialize` is for what this Worker stored. Input is a `String` until [`Policy::parse`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[schemars(inline, description = "", extend(
    "maxLength" = DESTINATION_BYTES,
    "pattern" = r"^\s*[A-Za-z][A-Za-z0-9+.-]*:",
    "examples" = ["https://example.com/sale"]
))]
pub struct Destination(#[serde(deserialize_with = "stored")] Rc<str>);

fn fits_a_header(url: &str) -> bool {
    url.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn stored<'de, D: Deserializer<'de>>(input: D) -> Result<Rc<str>, D::Error> {
    let url = Some(Rc::<str>::deserialize(input)?).filter(|url| fits_a_header(url));
    url.ok_or_else(|| D::Error::custom("a stored URL is damaged"))
}

impl Destination {
    /// Takes a stored URL back, if it can stand in a header.
    pub fn from_stored(url: &str) -> Option<Self> {
        fits_a_header(url).then(|| Self(url.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn shared(&self) -> Rc<str> {
        self.0.clone()
    }
}

/// What the operator lets links lead to.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub app_schemes: Vec<String>,
    /// If any are listed, web destinations must be on one of them or a subdomain.
    pub allowed_hosts: Vec<Host>,
    pub blocked_hosts: Vec<Host>,
}

fn no_scheme() -> Invalid {
    Invalid::new("must start with a scheme, such as https://")
}

impl Policy {
    pub fn parse(&self, text: &str) -> Result<Destination, Invalid> {
        let too_long =
            || Invalid::new(format!("must be at most {DESTINATION_BYTES} bytes once encoded"));
        let text = text.trim();
        if text.len() > DESTINATION_BYTES {
            return Err(too_long());
        }
        let url = Url::parse(text).map_err(|error| match error {
            ParseError::RelativeUrlWithoutBase => no_scheme(),
            error => Invalid::new(format!("is not a valid URL: {error}")),
        })?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(Invalid::new("must not contain a user name or password"));
        }
        // An app's bare scheme opens the app, and `mailto:?subject=Hi` starts a message.
        let is_bare = url.path().is_empty() && url.query().is_none_or(str::is_empty);
        if is_bare && STANDARD_SCHEMES.contains(&url.scheme()) {
            return Err(Invalid::new(format!("must have an address after {}:", url.scheme())));
        }
        if url.as_str().len() > DESTINATION_BYTES {
            return Err(too_long());
        }
        let destination = Destination::from_stored(url.as_str())
            .ok_or(Invalid::new("has a character that cannot be sent"))?;
        self.check(&destination)?;
        Ok(destination)
    }

    /// Whether today's lists allow a destination.
    pub fn check(&self, destination: &Destination) -> Result<(), Invalid> {
        let scheme = destination.0.split(':').next().unwrap_or_default();
        if FORBIDDEN_SCHEMES.contains(&scheme) {
            return Err(Invalid::new(format!("must not use the scheme {scheme}:")));
        }
        if !STANDARD_SCHEMES.contains(&scheme) && !self.app_schemes.iter().any(|app| app == scheme)
        {
            // In `example.com:8080/a` the parser takes the host for a scheme.
            if scheme.contains('.') || scheme == "localhost" {
                return Err(no_scheme());
            }
            return Err(Invalid::new(format!(
                "has the scheme {scheme}:, which is not http, https, mailto, tel, sms or one in APP_SCHEMES"
            )));
        }
        let Some(UrlParts { host, .. }) = UrlParts::of(&destination.0) else { return Ok(()) };
        let listed = |hosts: &[Host]| hosts.iter().any(|parent| is_within(host, parent.as_str()));
        if listed(&self.blocked_hosts) {
            Err(Invalid::new(format!("leads to {host}, which the operator has blocked")))
        } else if !self.allowed_hosts.is_empty() && !listed(&self.allowed_hosts) {
            Err(Invalid::new(format!("leads to {host}, which is not among the allowed hosts")))
        } else {
            Ok(())
        }
    }
}
