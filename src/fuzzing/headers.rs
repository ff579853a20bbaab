//! What is read from a request: user agent, languages, referrer, `utm_source` and cookies.

use async_trait::async_trait;
use url::Url;

use super::layouts::settings;
use super::{LITTLE_MEMORY, Target, lines, texts};
use crate::clicks::samples::{NOON, link};
use crate::clicks::{Click, clipped};
use crate::http::{self, BodyError, Locale, Method, Request, Sender};
use crate::limits::clicks::USER_AGENT_BYTES;
use crate::limits::redirect::LANGUAGES;
use crate::model::agent::Agent;
use crate::model::host::UrlParts;
use crate::model::visitor::preferred_languages;
use crate::redirect::Arrival;
use crate::redirect::visit::Visit;

/// A URL, and the name and value of the only header.
struct Sent<'a>(&'a str, &'static str, &'a str);

impl http::Sent for Sent<'_> {
    fn sender(&self) -> Sender<'_> {
        Sender { referrer: if self.1 == "referer" { self.2 } else { "" }, ..Sender::default() }
    }
}

#[async_trait(?Send)]
impl Request for Sent<'_> {
    fn method(&self) -> Method {
        Method::Get
    }

    fn url(&self) -> &str {
        self.0
    }

    fn header(&self, name: &'static str) -> Option<String> {
        (name == self.1).then(|| self.2.to_owned())
    }

    fn locale(&self) -> Locale<'_> {
        Locale::default()
    }

    async fn chunk(&self) -> Result<Option<Vec<u8>>, BodyError> {
        Ok(None)
    }
}

pub const AGENTS: Target = Target {
    check: agent,
    samples: || {
        texts(&[
            "Mozilla/5.0 (Windows NT 10.0) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/126.0 Edg/126",
            "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605 Mobile/15E148",
            "Mozilla/5.0 (Linux; Android 9; CUBOT X19; wv) Chrome/99.0 Mobile Safari/537",
            "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
            "curl/8.5.0",
        ])
    },
    words: "( ) ; / . @ - bot com google compatible Tablet TV MSIE whatsapp aaaaaaaaaaaaaaaaaaaaaaaa",
    fixed_bytes: LITTLE_MEMORY,
    inputs: 1000,
};

fn agent(input: &[u8]) -> bool {
    let [text] = lines(input);
    let memory = allocation_counter::measure(|| _ = Agent::classify(&text));
    assert_eq!(memory.count_total, 0);
    let agent = Agent::classify(&text);
    assert!(agent.bot || !agent.preview);
    let shouted = Agent::classify(&text.to_ascii_uppercase());
    assert_eq!((shouted.device, shouted.os), (agent.device, agent.os));
    // A crawler cannot hide behind what stands before its name, unless that fills what is read.
    let signed = format!("{text} Examplebot/1.0");
    if signed.len() <= USER_AGENT_BYTES {
        assert!(Agent::classify(&signed).bot);
    } else if text.len() >= USER_AGENT_BYTES {
        assert_eq!(Agent::classify(&signed), agent);
    }
    !agent.bot
}

#[test]
fn a_user_agent_is_classified_from_a_bounded_start_without_allocating() {
    AGENTS.run();
}

pub const LANGUAGE_LISTS: Target = Target {
    check: languages,
    samples: || {
        texts(&["de-DE,de;q=0.9,en;q=0.8,*;q=0.1", "da;q=0.571, en-GB ,fr;q=0, it; Q=0.572"])
    },
    words: ", ; ;q= ;q=0 ;q=1.000 ;q=0.001 . 5 - * en nan inf",
    fixed_bytes: LITTLE_MEMORY,
    inputs: 3000,
};

/// An item's tag and its weight in thousandths, if it follows RFC 9110.
fn weighted(item: &str) -> Option<(&str, u32)> {
    let (tag, weight) = item.split_once(';').unwrap_or((item, "q=1"));
    let weight = weight.trim().to_ascii_lowercase();
    let number = weight.strip_prefix("q=")?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let is_plain = matches!(whole, "0" | "1") && fraction.len() <= 3 && fraction.is_ascii();
    let weight = format!("{whole}{fraction:0<3}").parse().ok()?;
    (is_plain && weight <= 1000).then_some((tag.trim(), weight))
}

fn languages(input: &[u8]) -> bool {
    let [header] = lines(input);
    let preferred = preferred_languages(&header);
    assert!(preferred.len() <= LANGUAGES);
    assert!(preferred.iter().all(|tag| !tag.contains([',', ';'])));
    let items = header.split(',').take(LANGUAGES).map(weighted);
    let Some(mut items) = items.collect::<Option<Vec<_>>>() else { return false };
    items.retain(|(_, weight)| *weight > 0);
    items.sort_by_key(|(_, weight)| 1000 - weight);
    assert_eq!(preferred, items.iter().map(|(tag, _)| *tag).collect::<Vec<_>>());
    true
}

#[test]
fn languages_are_ranked_as_the_standard_has_it() {
    LANGUAGE_LISTS.run();
}

/// A `Referer` and a query.
pub const SOURCES: Target = Target {
    check: source,
    samples: || {
        texts(&[
            "https://News.example./a?b=c://d\nutm_source=mail&x=1",
            "android-app://com.example.app/\nqr=1&utm%5Fsource=a+b%E6%9D%B1&utm_source=c",
            "http://user:pass@[2001:db8::1]:8080/\nutm_source",
        ])
    },
    words: ":// / ? # @ : . [ ] & = + % %ff %00 utm_source= 東京東京東京東京東京東京東京東京東京",
    fixed_bytes: LITTLE_MEMORY,
    inputs: 2000,
};

fn source(input: &[u8]) -> bool {
    let [referrer, query] = lines(input);
    let url = Url::parse(&format!("https://s.example/a?{query}")).unwrap();
    let source = url.query_pairs().find(|(name, _)| name == "utm_source").unwrap_or_default().1;
    let counted = |referrer: &str| {
        let (request, kept) = (Sent(url.as_str(), "referer", referrer), std::cell::Cell::new(None));
        let visit = Visit::new(&request, UrlParts::of(url.as_str()).unwrap(), NOON);
        Arrival::of(&visit, link(0), None)
            .click(visit.sender(), &|click| kept.set(Some(click.stored(|it| (*it).into()))));
        let click: Click = kept.take().unwrap();
        assert_eq!(click.utm_source, clipped(&source));
        click.referrer
    };
    // Whatever is sent, no path, query or password is kept.
    assert!(!counted(&referrer).contains(['/', '?', '#', '@']));
    let Some(sent) = Url::parse(&referrer).ok().filter(Url::has_host) else { return false };
    let host = sent.host_str().unwrap().trim_end_matches('.').to_ascii_lowercase();
    assert_eq!(counted(sent.as_str()), clipped(&host));
    true
}

#[test]
fn a_click_keeps_the_referrers_host_and_the_first_source() {
    SOURCES.run();
}

pub const COOKIES: Target = Target {
    check: cookie,
    samples: || texts(&["a=1; __Host-linkforge=token; b=\"x=y\"", "linkforge=x;__Host-linkforge="]),
    words: "; = \" , __Host- __host- linkforge __Host-linkforge=",
    fixed_bytes: LITTLE_MEMORY,
    inputs: 2000,
};

fn cookie(input: &[u8]) -> bool {
    let [header] = lines(input);
    let read = |header: &str| {
        let token = crate::api::cookie(&Sent("", "cookie", header), &settings());
        token.map(|token| token.reveal().to_owned())
    };
    let found = read(&header);
    if let Some(value) = &found {
        assert!(!value.contains(';') && header.contains(&format!("__Host-linkforge={value}")));
    }
    // No other cookie, however broken, hides this one.
    let expected = found.as_deref().unwrap_or("own");
    assert_eq!(read(&format!("{header}; __Host-linkforge=own")).as_deref(), Some(expected));
    assert_eq!(read(&format!("__Host-linkforge=own; {header}")).as_deref(), Some("own"));
    found.is_some()
}

#[test]
fn the_sign_in_cookie_is_found_among_any_others() {
    COOKIES.run();
}
