//! Host names, and the parts of a URL that can be had without parsing it.

use std::net::IpAddr;
use std::str::FromStr;

use super::text::{Invalid, cut, string_type};
use crate::limits::links::HOST_BYTES;

/// A domain name in lower-case ASCII, with no port and no final dot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Host(String);

string_type!(Host, "a host name", {
    "maxLength": HOST_BYTES, "examples": ["go.example.com"],
    "pattern": r"^(([A-Za-z0-9_-]|[^\x00-\xa0])+\.)*[0-9]*([A-Za-z_-]|[^\x00-\xa0])([A-Za-z0-9_-]|[^\x00-\xa0])*\.?$"
});

impl FromStr for Host {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let text = text.trim().trim_end_matches('.');
        let too_long = || Invalid::new(format!("must be at most {HOST_BYTES} bytes once encoded"));
        if text.len() > 4 * HOST_BYTES {
            return Err(too_long());
        }
        match url::Host::parse(text) {
            Ok(url::Host::Domain(name)) if is_domain_name(&name) => Ok(Self(name)),
            Ok(url::Host::Domain(name)) if name.len() > HOST_BYTES => Err(too_long()),
            _ => Err(Invalid::new(
                "must be a host name such as go.example.com, with no scheme, port or path",
            )),
        }
    }
}

pub fn is_domain_name(name: &str) -> bool {
    let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
    name.len() <= HOST_BYTES
        && name.split('.').all(|label| !label.is_empty() && label.bytes().all(allowed))
}

pub fn is_loopback(host: &str) -> bool {
    matches!(host, "127.0.0.1" | "localhost" | "[::1]")
}

/// Hosts that serve the default domain on every instance.
pub fn is_built_in(host: &str) -> bool {
    is_loopback(host) || host.ends_with(".workers.dev")
}

/// Whether `host` is `parent` or one of its subdomains.
pub fn is_within(host: &str, parent: &str) -> bool {
    host.strip_suffix(parent).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Who counts as one client. An IPv6 subscriber has a whole /64 and moves about in it.
pub fn client_network(address: &str) -> String {
    match address.parse().map(|address: IpAddr| address.to_canonical()) {
        Ok(IpAddr::V6(address)) => format!("{:x}", address.to_bits() >> 64),
        _ => address.chars().take(45).collect(),
    }
}

/// An `http` or `https` URL in its serialised form, cut at its delimiters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UrlParts<'a> {
    /// Scheme, host and port.
    pub origin: &'a str,
    pub host: &'a str,
    pub port: &'a str,
    /// Without the leading slash.
    pub path: &'a str,
    pub query: Option<&'a str>,
    pub fragment: Option<&'a str>,
}

impl<'a> UrlParts<'a> {
    pub fn of(url: &'a str) -> Option<Self> {
        let rest = url.strip_prefix("https://").or_else(|| url.strip_prefix("http://"))?;
        let scheme_length = url.len() - rest.len();
        let (rest, fragment) = cut(rest, b'#');
        let (rest, query) = cut(rest, b'?');
        let (authority, path) = cut(rest, b'/');
        let (host, port) = match authority.bytes().rposition(|byte| matches!(byte, b':' | b']')) {
            Some(colon) if !authority.ends_with(']') => {
                (authority.get(..colon)?, authority.get(colon + 1..)?)
            }
            _ => (authority, ""),
        };
        let origin = url.get(..scheme_length + authority.len())?;
        let host = host.trim_end_matches('.');
        Some(Self { origin, host, port, path: path.unwrap_or_default(), query, fragment })
    }
}
