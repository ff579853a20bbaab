//! Rules, splits, and the dry run that explains them.

use serde_json::{Value, json};

use crate::harness::{Request, unique_ip};
use crate::owner::{Owner, URL, path_of, text};

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.1 Mobile/15E148 Safari/604.1";
const RULED: &str = "https://example.com/0";

/// A link whose rule `n` leads to `https://example.com/n`.
fn ruled(owner: &Owner, conditions: &[Value]) -> Value {
    let rules: Vec<Value> = conditions
        .iter()
        .enumerate()
        .map(|(index, when)| json!({ "when": when, "url": format!("{URL}{index}") }))
        .collect();
    owner.create(json!({ "rules": rules, "forward_query": false }))
}

fn split(weights: &[u32]) -> Value {
    json!({ "variants": weights.iter().enumerate().map(|(index, weight)| json!({ "url": format!("{URL}{index}"), "weight": weight })).collect::<Vec<_>>() })
}

#[test]
fn each_condition_picks_its_visitors_and_no_others() {
    type Dress = fn(Request) -> Request;
    let owner = Owner::shared();
    let cases: [(Value, Dress, Dress); 7] = [
        (
            json!({ "country": ["at", "DE"] }),
            |visit| visit.cf(json!({ "country": "AT" })),
            |visit| visit.cf(json!({ "country": "FR" })),
        ),
        (
            json!({ "region": ["US-WA"] }),
            |visit| visit.cf(json!({ "country": "US", "regionCode": "WA" })),
            |visit| visit.cf(json!({ "country": "AU", "regionCode": "WA" })),
        ),
        (
            json!({ "continent": ["EU"] }),
            |visit| visit.cf(json!({ "continent": "EU" })),
            |visit| visit.cf(json!({ "continent": null })),
        ),
        (
            json!({ "device": ["mobile"] }),
            |visit| visit.user_agent(IPHONE),
            |visit| visit.without_header("User-Agent"),
        ),
        (
            json!({ "os": ["ios"], "country": ["DE"] }),
            |visit| visit.user_agent(IPHONE).cf(json!({ "country": "DE" })),
            |visit| visit.user_agent(IPHONE),
        ),
        (
            json!({ "language": ["pt"] }),
            |visit| visit.header("Accept-Language", "PT-br"),
            |visit| visit.header("Accept-Language", b"pt;q=0, pts, \xff"),
        ),
        (
            json!({ "referrer": ["news.example"] }),
            |visit| visit.header("Referer", "https://m.News.example:8443/a"),
            |visit| visit.header("Referer", "https://fakenews.example/news.example"),
        ),
    ];
    for (when, matching, other) in cases {
        let link = ruled(&owner, &[when]);
        matching(owner.to("GET", &link, "")).send().assert_redirect(RULED);
        other(owner.to("GET", &link, "")).send().assert_redirect(URL);
        owner.visit(&link).assert_redirect(URL);
    }
    let link = ruled(&owner, &[json!({ "query": ["from=the mail", "beta"] })]);
    for (query, location) in [("?from=the+mail", RULED), ("?x=1&beta=2", RULED), ("?from=the", URL)]
    {
        owner.to("GET", &link, query).send().assert_redirect(location);
    }
    let (past, future) = ("2020-01-01T00:00:00Z", "2090-01-01T00:00:00Z");
    let link = ruled(
        &owner,
        &[
            json!({ "until": past }),
            json!({ "from": future }),
            json!({ "from": past, "until": future }),
        ],
    );
    owner.visit(&link).assert_redirect("https://example.com/2");
}

#[test]
fn rules_go_in_order_but_among_languages_the_visitors_order_decides() {
    let owner = Owner::shared();
    let link = ruled(
        &owner,
        &[
            json!({ "country": ["CH"] }),
            json!({ "language": ["en"] }),
            json!({ "language": ["de"] }),
            json!({ "device": ["desktop"] }),
        ],
    );
    for (country, languages, rule) in [
        ("CH", "de", 0),
        ("AT", "de-AT, en;q=0.8", 2),
        ("AT", "de;q=0.5, en", 1),
        ("AT", "fr, de;q=0.9, en;q=0.8", 2),
        ("AT", "fr", 3),
    ] {
        let visit = owner
            .to("GET", &link, "")
            .cf(json!({ "country": country }))
            .header("Accept-Language", languages);
        visit.send().assert_redirect(&format!("{URL}{rule}"));
    }
    let site = owner.site.fresh_isolate();
    let operations = owner.through(&site).visit(&link).operations();
    assert_eq!((operations.kv_reads, operations.d1_calls), (1, 0));
}

#[test]
fn rules_that_could_never_mean_what_was_meant_are_refused() {
    let owner = Owner::shared();
    for (when, field, cause) in [
        (json!({}), "rules[0].when", "at least one condition"),
        (json!({ "country": ["UK"] }), "rules[0].when.country[0]", "GB"),
        (json!({ "country": ["Germany"] }), "rules[0].when.country[0]", "two-letter"),
        (json!({ "country": [], "os": ["ios"] }), "rules[0].when.country", "at least one value"),
        (json!({ "region": ["CA"] }), "rules[0].when.region[0]", "US-CA"),
        (json!({ "os": ["iphone"] }), "rules[0].when.os[0]", "ios"),
        (json!({ "language": ["en_US"] }), "rules[0].when.language[0]", "pt-BR"),
        (json!({ "referrer": ["https://news.example"] }), "rules[0].when.referrer[0]", "no scheme"),
        (json!({ "country": ["49"] }), "rules[0].when.country[0]", "two-letter"),
        (json!({ "language": ["419"] }), "rules[0].when.language[0]", "pt-BR"),
        (json!({ "query": [""] }), "rules[0].when.query[0]", "ref=mail"),
        (json!({ "query": ["=mail"] }), "rules[0].when.query[0]", "ref=mail"),
        (json!({ "query": ["?ref=mail"] }), "rules[0].when.query[0]", "ref=mail"),
        (json!({ "city": ["Bern"] }), "rules[0].when.city", "not a known field"),
    ] {
        owner
            .try_create(json!({ "rules": [{ "when": when, "url": URL }] }))
            .assert_problem(422, "invalid")
            .assert_field(field)
            .assert_says(cause);
    }
    owner.try_create(split(&[0, 0])).assert_problem(422, "invalid").assert_field("variants");
    let heavy =
        vec![json!({ "when": { "os": ["ios"] }, "url": format!("{URL}{}", "a".repeat(8000)) }); 5];
    owner
        .try_create(json!({ "rules": heavy }))
        .assert_problem(413, "too_large")
        .assert_says("32768");
}

#[test]
fn a_split_follows_its_weights_and_is_steady_for_each_visitor() {
    let owner = Owner::shared();
    let link = owner.create(split(&[3, 0, 1]));
    let elsewhere = owner.site.fresh_isolate();
    let mut first = 0;
    for visitor in 0..400 {
        let ip = unique_ip();
        let answer = owner.to("GET", &link, "").ip(&ip).send();
        let location = answer.header("Location").unwrap();
        assert!(
            [RULED, "https://example.com/2"].contains(&location)
                && answer.header("Set-Cookie").is_none()
        );
        first += u32::from(location == RULED);
        if visitor < 20 {
            owner.through(&elsewhere).to("GET", &link, "").ip(&ip).send().assert_redirect(location);
            assert_eq!(
                owner
                    .post(
                        &format!("{}/dry-run", path_of(&link)),
                        json!({ "ip": ip, "user_agent": crate::harness::BROWSER })
                    )
                    .json()["url"],
                location
            );
        }
    }
    // Five standard deviations either side of 300.
    assert!((257..=343).contains(&first), "{first}");
}

#[test]
fn a_variant_keeps_its_figures_when_others_are_removed_added_or_brought_back() {
    let owner = Owner::shared();
    let link = owner.create(split(&[0, 1]));
    let count_a_visit = |url: &str| {
        owner.visit(&link).assert_redirect(url).settle();
        let stats = owner.get(&format!("/v1/stats?link_id={}", text(&link["id"])));
        let shares = stats["top"]["variant"].as_array().unwrap().iter();
        Value::from_iter(shares.map(|share| (text(&share["value"]), share["clicks"].clone())))
    };
    let (kept, new) = ("https://example.com/1", "https://example.com/new");
    assert_eq!(count_a_visit(kept), json!({ "1": 1 }));

    let edited = owner.edit(&link, json!({ "variants": [{ "url": kept, "weight": 1 }] }));
    assert_eq!(edited["variant_numbers"], json!([1]));
    assert_eq!(count_a_visit(kept), json!({ "1": 2 }));

    let variants = json!([{ "url": new, "weight": 1 }, { "url": kept, "weight": 0 }]);
    owner.edit(&link, json!({ "variants": variants }));
    assert_eq!(count_a_visit(new), json!({ "1": 2, "2": 1 }));
    let changes = &owner.get(&format!("{}/history", path_of(&link)))["data"][0]["changes"];
    assert_eq!((changes.as_array().unwrap().len(), &changes[0]["to"]), (1, &variants));

    let reverted = owner.post(&format!("{}/revert", path_of(&link)), json!({ "version": 1 }));
    assert_eq!(reverted.assert_status(200).json().get("variant_numbers"), None);
    assert_eq!(owner.edit(&link, split(&[0, 1, 1]))["variant_numbers"], json!([0, 1, 3]));
}

#[test]
fn a_dry_run_says_where_a_visitor_would_go_and_why() {
    let owner = Owner::shared();
    let link = ruled(
        &owner,
        &[
            json!({ "country": ["DE"], "os": ["android"] }),
            json!({ "language": ["fr"] }),
            json!({ "region": ["DE-BY"] }),
        ],
    );
    let dry_run = |visit: Value| {
        owner.post(&format!("{}/dry-run", path_of(&link)), visit).assert_status(200).json()
    };
    let expected = json!({ "url": "https://example.com/2", "reason": "rule", "rule": 2, "variant": null, "needs_password": false, "unmet": ["os", "language", null] });
    assert_eq!(dry_run(json!({ "region": "DE-BY", "user_agent": IPHONE })), expected);

    owner.edit(&link, json!({ "forward_query": true, "forward_path": true, "password": "sesame", "expires_at": "2090-01-01T00:00:00Z" }));
    let plain = dry_run(json!({ "query": "?a=1", "path": "/b" }));
    assert_eq!(
        (&plain["url"], &plain["reason"], &plain["needs_password"]),
        (&json!("https://example.com/b?a=1"), &json!("url"), &json!(true))
    );
    let late = dry_run(json!({ "at": "2090-01-01T00:00:00Z" }));
    assert_eq!((&late["url"], &late["reason"]), (&Value::Null, &json!("expired")));
}
