//! Slugs and visited paths, destinations, and what is spliced into them. The oracle is `url`.

use icu_normalizer::DecomposingNormalizerBorrowed;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::{LITTLE_MEMORY, Target, lines, texts};
use crate::limits::links::{DESTINATION_BYTES, FOLDED_SLUG_BYTES, SLUG_BYTES};
use crate::model::destination::{Destination, Policy};
use crate::model::forwarding::{QR_MARK, forward};
use crate::model::host::{Host, UrlParts};
use crate::model::slug::{Slug, SlugPath};

const URL_WORDS: &str = "/ // \\ . .. /../ %2e %2E%2e %2f %5c %25 %00 %09 %c3 % ; ? # & = + @ : :80 \
    [::1] 0x7f.1 。 xn-- ref r%65f qr=1 \" < ' http: https:// javascript: mailto: blocked.example";

pub const SLUGS: Target = Target {
    check: slug,
    samples: || {
        texts(&[
            "spring-sale",
            "Docs/Intro.v2",
            "caf%C3%A9",
            "Straße",
            "ΟΔΟΣ",
            "❤️🇩🇪",
            "नमस्ते",
            "지도",
        ])
    },
    words: "/ . .. - _ ~ % %25 %2F %2e %CC%81 v1 app ς ı ﬃ ᾳ ŉ ǰ \u{200c} \u{200d} \u{fe0e} ‼ 〰 ) !",
    fixed_bytes: LITTLE_MEMORY,
    inputs: 3000,
};

fn slug(input: &[u8]) -> bool {
    let [text] = lines(input);
    let key = |path: &str, exact| Some(SlugPath::parse(path)?.whole(exact)?.into_owned());
    for key in [false, true].into_iter().filter_map(|exact| key(&text, exact)) {
        assert!(key.len() <= FOLDED_SLUG_BYTES && !key.contains(['@', ':', '%']), "{key}");
    }
    let Some(slug) = text.parse::<Slug>().ok().filter(|slug| slug.check_unreserved().is_ok())
    else {
        return false;
    };
    assert!(slug.as_str().len() <= SLUG_BYTES);
    assert_eq!(slug.as_str().parse().as_ref(), Ok(&slug));
    let decomposed = DecomposingNormalizerBorrowed::new_nfd().normalize(slug.as_str());
    for typed in [&slug.encoded().to_string(), &format!("{slug}/)."), &*decomposed] {
        let sent = Url::parse(&format!("https://s.example/{typed}")).unwrap();
        let path = UrlParts::of(sent.as_str()).unwrap().path;
        for exact in [false, true] {
            assert_eq!(key(path, exact).as_deref(), Some(&*slug.canonical(exact)), "{typed}");
        }
    }
    for typed in [slug.as_str().to_lowercase(), slug.as_str().to_ascii_uppercase()] {
        assert_eq!(key(&typed, false).as_deref(), Some(&*slug.canonical(false)), "{typed}");
    }
    true
}

#[test]
fn a_slug_is_reached_however_a_browser_spells_it() {
    SLUGS.run();
}

pub const DESTINATIONS: Target = Target {
    check: destination,
    samples: || {
        texts(&[
            "https://example.com/a/b?c=d#e",
            "http://bücher.example:8080/ü?ü",
            "https://a.blocked.example./",
            "http://[2001:db8::1]:81/",
            "mailto:a@example.com?subject=Hi there",
            "app://open/x",
        ])
    },
    words: URL_WORDS,
    fixed_bytes: LITTLE_MEMORY,
    inputs: 3000,
};

fn destination(input: &[u8]) -> bool {
    let [text] = lines(input);
    if let Ok(host) = text.parse::<Host>() {
        assert_eq!(host.as_str().parse().as_ref(), Ok(&host));
    }
    let blocked_hosts = vec!["blocked.example".parse().unwrap()];
    let policy = Policy { app_schemes: vec!["app".into()], blocked_hosts, ..Policy::default() };
    let Ok(destination) = policy.parse(&text) else { return false };
    let stored = destination.as_str();
    assert!(stored.len() <= DESTINATION_BYTES);
    // An export is imported again, and a browser parses the header.
    assert_eq!(policy.parse(stored).as_ref(), Ok(&destination));
    let url = Url::parse(stored).unwrap();
    let Some(parts) = UrlParts::of(stored) else {
        assert!(["mailto", "tel", "sms", "app"].contains(&url.scheme()));
        return true;
    };
    let expected = UrlParts {
        origin: &url[..Position::BeforePath],
        host: url.host_str().unwrap().trim_end_matches('.'),
        port: &url[Position::BeforePort..Position::AfterPort],
        path: url.path().strip_prefix('/').unwrap(),
        query: url.query(),
        fragment: url.fragment(),
    };
    assert_eq!(parts, expected);
    assert!(!format!(".{}", parts.host).ends_with(".blocked.example"));
    true
}

#[test]
fn an_accepted_destination_is_stable_and_is_cut_where_a_browser_cuts_it() {
    DESTINATIONS.run();
}

/// A destination, a visited path and its query.
pub const FORWARDING: Target = Target {
    check: forwarding,
    samples: || {
        texts(&[
            "https://e.example/base?ref=own#top\na/b/c\nref=x&utm_source=y",
            "https://e.example\na//b.example/%2e/x\nqr=1&q=a+b&&c",
            "http://e.example:81/d/?a&\na/é;v=1\na=1&b=%23",
        ])
    },
    words: URL_WORDS,
    fixed_bytes: LITTLE_MEMORY,
    inputs: 3000,
};

fn forwarding(input: &[u8]) -> bool {
    let [own, path, query] = lines(input);
    let (Ok(destination), Some(path)) = (Policy::default().parse(&own), SlugPath::parse(&path))
    else {
        return false;
    };
    let tail = path.forward(false).map_or("", |(_, tail)| tail);
    let location = forward(&destination, tail, &query);
    assert!(Destination::from_stored(&location).is_some(), "{location}");
    let (own, url) = (Url::parse(destination.as_str()).unwrap(), Url::parse(&location).unwrap());
    if !own.scheme().starts_with("http") {
        assert_eq!(&*location, destination.as_str());
        return true;
    }
    assert_eq!((url.origin(), url.fragment()), (own.origin(), own.fragment()));
    let added = url.path().strip_prefix(own.path()).unwrap();
    assert!(added.is_empty() || own.path().ends_with('/') || added.starts_with('/'), "{location}");
    let decoded = percent_decode_str(added).decode_utf8_lossy();
    assert!(!decoded.split(['/', '\\']).any(|segment| segment == ".."), "{location}");

    let sent = query.split('&').filter(|pair| *pair != QR_MARK);
    let sent = sent.flat_map(|pair| form_urlencoded::parse(pair.as_bytes()));
    let new = sent.filter(|(name, _)| own.query_pairs().all(|(taken, _)| taken != *name));
    assert!(url.query_pairs().eq(own.query_pairs().chain(new)), "{location}");
    true
}

#[test]
fn forwarding_only_adds_to_the_destination() {
    FORWARDING.run();
}
