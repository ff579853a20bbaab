//! Which visits become clicks, and what is kept of them.

use serde_json::{Value, json};

use crate::figures::top;
use crate::harness::{Instance, Options, unique_ip};
use crate::owner::{Owner, URL, at_once, count_status, text};

const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 \
                      (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1";

#[test]
fn a_click_holds_the_facts_of_its_visit() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "variants": [{ "url": URL, "weight": 1 }, { "url": "https://b.example/", "weight": 1 }] }));
    let answer = owner
        .to("GET", &link, "?utm_source=spring%20mail&qr=1")
        .user_agent(IPHONE)
        .header("Referer", "https://News.Example:8443/story?id=7")
        .cf(json!({ "country": "DE", "city": "Köln" }))
        .send();
    let variant = u8::from(answer.settle().header("Location").unwrap().contains("b.example"));

    let click = owner.list("/v1/clicks").remove(0);
    let expected = json!({
        "time": click["time"], "visitor": click["visitor"], "link_id": link["id"],
        "short_url": link["short_url"], "bot": false, "country": "DE", "city": "Köln",
        "device": "mobile", "os": "ios", "browser": "safari", "referrer": "news.example",
        "utm_source": "spring mail", "qr": true, "variant": variant,
    });
    assert_eq!(click, expected);
    assert_eq!(owner.clicks_of(&link), 1);
}

#[test]
fn bots_are_counted_apart_and_heads_and_prefetches_not_at_all() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    for visit in [
        owner.to("GET", &link, "").user_agent("WhatsApp/2.0"),
        owner.to("GET", &link, "").header("Sec-Purpose", "prefetch"),
        owner.to("HEAD", &link, ""),
        owner.to("GET", &link, ""),
    ] {
        visit.send().assert_redirect(URL).settle();
    }
    let stats = owner.stats("");
    assert_eq!([&stats["clicks"], &stats["bot_clicks"], &owner.clicks_of(&link)], [1, 1, 1]);
    assert_eq!(top(&stats, "browser"), "chrome 1");
    assert_eq!((owner.list("/v1/clicks").len(), owner.list("/v1/clicks?bots=true").len()), (1, 2));
}

#[test]
fn an_untracked_link_and_a_refused_visit_record_nothing() {
    let owner = Owner::shared();
    let (untracked, deleted) = (owner.create(json!({ "track": false })), owner.create(json!({})));
    owner.delete(&deleted);
    assert_eq!(owner.visit(&untracked).assert_redirect(URL).operations().object_calls, 0);
    assert_eq!(owner.visit(&deleted).assert_status(410).operations().object_calls, 0);
    assert_eq!(owner.list("/v1/clicks?bots=true"), [] as [Value; 0]);
}

#[test]
fn a_burst_is_counted_exactly_in_a_few_calls_and_its_visitors_are_told_apart() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    let addresses: Vec<_> = (0..10).map(|_| unique_ip()).collect();
    let started = std::time::Instant::now();
    at_once(20, |thread| {
        for _ in 0..10 {
            owner.to("GET", &link, "").ip(&addresses[thread % 10]).send().assert_redirect(URL);
        }
    });
    assert!(site.operations().object_calls <= 2 + started.elapsed().as_secs());
    let stats = owner.stats("");
    assert_eq!([&stats["clicks"], &stats["visitors"], &owner.clicks_of(&link)], [200, 10, 200]);
}

#[test]
fn a_visitor_is_the_same_on_every_isolate() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    for _ in 0..2 {
        owner.through(&Instance::shared().fresh_isolate()).visit(&link).settle();
    }
    assert_eq!([&owner.stats("")["clicks"], &owner.stats("")["visitors"]], [2, 1]);
}

#[test]
fn the_same_slug_on_two_domains_is_counted_apart() {
    let owner = Owner::shared();
    let on = |domain| owner.create(json!({ "domain": domain, "slug": "a" }));
    let links = [on(owner.domain(json!({}))), on(owner.domain(json!({})))];
    owner.visit(&links[1]).settle();
    assert_eq!(links.map(|link| owner.clicks_of(&link)), [0, 1]);
}

#[test]
fn a_page_of_links_gets_its_totals_in_one_call() {
    let owner = Owner::shared();
    owner.bulk(json!({ "create": vec![json!({ "url": URL }); 30] }));
    let links = owner.list("/v1/links");
    for index in [3, 3, 29] {
        owner.visit(&links[index]).settle();
    }

    let answer = owner.request("GET", "/v1/links").send();
    assert_eq!(answer.operations().object_calls, 1);
    for (index, link) in answer.json()["data"].as_array().unwrap().iter().enumerate() {
        assert_eq!(link["clicks"], [3, 3, 29].iter().filter(|visited| **visited == index).count());
    }
}

#[test]
fn hundreds_of_tenants_in_one_isolate_each_get_their_own_clicks() {
    let site = Instance::start(Options::default());
    let owners: Vec<_> = (0..200).map(|_| Owner::on(&site)).collect();
    let links: Vec<_> = owners.iter().map(|owner| owner.create(json!({}))).collect();
    for round in 0..3 {
        let visited = owners.iter().zip(&links).enumerate().filter(|(index, _)| index % 3 >= round);
        visited.for_each(|(_, (owner, link))| _ = owner.visit(link).assert_redirect(URL));
    }
    site.settle();
    for (index, (owner, link)) in owners.iter().zip(&links).enumerate() {
        assert_eq!(
            top(&owner.stats(""), "link"),
            format!("{} {}", text(&link["id"]), index % 3 + 1)
        );
    }
}

#[test]
fn a_cap_is_exact_across_isolates_and_only_those_let_through_are_counted() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "max_clicks": 3 }));
    let isolates = [(); 4].map(|()| Instance::shared().fresh_isolate());
    let answers = at_once(20, |thread| owner.through(&isolates[thread % 4]).visit(&link));
    assert_eq!((count_status(&answers, 302), count_status(&answers, 410)), (3, 17));
    isolates.iter().for_each(Instance::settle);
    assert_eq!(owner.clicks_of(&link), 3);
}
