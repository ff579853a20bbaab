//! Splices a visit's path and query into a destination, leaving its own bytes as they are.

use std::borrow::Cow;
use std::rc::Rc;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::destination::Destination;
use super::host::UrlParts;

/// The pair that QR codes add to a short URL. It is counted, and never forwarded.
pub const QR_MARK: &str = "qr=1";

/// What a browser would have encoded, had the request come from one.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>');
const UNSAFE_IN_PATH: &AsciiSet = &UNSAFE.add(b'\\').add(b'?');

fn name_of(pair: &str) -> Cow<'_, str> {
    form_urlencoded::parse(pair.as_bytes()).next().unwrap_or_default().0
}

/// The destination with `tail` added to its path and the pairs of `query` after its own.
pub fn forward(destination: &Destination, tail: &str, query: &str) -> Rc<str> {
    if tail.is_empty() && matches!(query, "" | QR_MARK) {
        return destination.shared();
    }
    let Some(own) = UrlParts::of(destination.as_str()) else { return destination.shared() };
    let mut url = String::with_capacity(destination.as_str().len() + tail.len() + query.len() + 2);
    url.extend([own.origin, "/", own.path]);
    if !tail.is_empty() && !url.ends_with('/') {
        url.push('/');
    }
    url.extend(utf8_percent_encode(tail, UNSAFE_IN_PATH));

    let own_query = own.query.unwrap_or_default();
    let mut own_names: Vec<_> =
        own_query.split('&').filter(|pair| !pair.is_empty()).map(name_of).collect();
    own_names.sort_unstable();
    let mut separator = "?";
    if own.query.is_some() {
        url.extend(["?", own_query]);
        separator = if own_query.is_empty() || own_query.ends_with('&') { "" } else { "&" };
    }
    for pair in query.split('&').filter(|pair| !pair.is_empty() && *pair != QR_MARK) {
        if own_names.binary_search(&name_of(pair)).is_err() {
            url.push_str(separator);
            url.extend(utf8_percent_encode(pair, UNSAFE));
            separator = "&";
        }
    }
    if let Some(fragment) = own.fragment {
        url.extend(["#", fragment]);
    }
    url.into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::destination::Policy;
    use crate::model::slug::SlugPath;

    #[test]
    fn no_path_or_query_moves_a_visitor_off_the_destination() {
        let pieces = [
            "/", "\\", ".", "..", "%2e", "%2f", "?", "#", "&", "=", "ref", "r%65f", "@", "é", "\t",
            " ", "x",
        ];
        let destination = Policy::default().parse("https://example.com/base?ref=own#top").unwrap();
        let mut random = fastrand::Rng::with_seed(2);
        let mut text =
            || (0..random.usize(..8)).map(|_| *random.choice(&pieces).unwrap()).collect::<String>();
        for _ in 0..20_000 {
            let (path, query) = (format!("a/{}", text()), text());
            let Some(path) = SlugPath::parse(&path) else { continue };
            let tail = path.forward(false).map_or("", |(_, tail)| tail);
            let location = forward(&destination, tail, &query);
            assert!(Destination::from_stored(&location).is_some(), "{location}");
            let url = url::Url::parse(&location).unwrap();
            assert_eq!((url.host_str(), url.fragment()), (Some("example.com"), Some("top")));
            assert_eq!(url.path().split('/').nth(1), Some("base"), "{location}");
            let refs: Vec<_> = url.query_pairs().filter(|(name, _)| name == "ref").collect();
            assert_eq!(refs, [("ref".into(), "own".into())], "{location}");
        }
    }
}
