//! `GET /{slug}`: what it answers, and what it costs.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Fault, Instance, Operations, Options, eventually, unique, unique_ip};
use crate::owner::{Owner, URL, in_seconds, text};

fn key_of(link: &Value) -> String {
    format!("link:{}", text(&link["slug"]))
}

#[test]
fn an_uncached_hit_is_one_kv_read_and_a_cached_one_is_none() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "track": false }));
    let site = owner.site.fresh_isolate();
    let owner = owner.through(&site);
    let first = owner.visit(&link);
    assert_eq!(first.assert_redirect(URL).header("Cache-Control"), Some("private, no-store"));
    assert_eq!(
        first.operations(),
        Operations { kv_reads: 1, kv_keys_read: 1, ..Operations::default() }
    );
    assert_eq!(
        owner.to("HEAD", &link, "").send().assert_redirect(URL).operations(),
        Operations::default()
    );
}

#[test]
fn junk_is_answered_without_storage_on_any_host() {
    let long = format!("/{}", "a".repeat(3000));
    let long_tail = format!("/a/{}", "a".repeat(3000));
    for path in [
        "/robots.txt",
        "/favicon.ico",
        "/.env",
        "/.git/config",
        "/%ff",
        "/%00",
        "//",
        "/a%20b",
        &long,
        &long_tail,
    ] {
        for host in ["localhost", "t.example"] {
            let answer = Instance::shared().get(path).host(host).send();
            answer.assert_status(if path == "/robots.txt" { 200 } else { 404 });
            assert!(answer.header("Cache-Control").is_some());
            assert_eq!(answer.operations(), Operations::default(), "{path:.20}");
        }
    }
}

#[test]
fn an_unknown_slug_gets_a_small_page_that_loads_nothing() {
    let answer = Instance::shared().get(&format!("/{}", unique("unknown"))).send();
    answer.assert_status(404).assert_says("does not exist");
    assert_eq!(answer.header("Cache-Control"), Some("private, no-store"));
    assert!(answer.header("Content-Security-Policy").unwrap().starts_with("default-src 'none'"));
    assert!(answer.body.len() < 3000);
}

#[test]
fn a_new_link_works_elsewhere_within_a_second_though_its_kv_write_failed_and_a_miss_was_cached() {
    let (writer, reader) = (Instance::shared().fresh_isolate(), Instance::shared().fresh_isolate());
    let (owner, slug) = (Owner::on(&writer), unique("fresh"));
    reader.get(&format!("/{slug}")).send().assert_status(404);
    writer.fail(Fault::kv_writes());
    let link = owner.create(json!({ "slug": slug }));
    owner.visit(&link).assert_redirect(URL);

    sleep(Duration::from_secs(1));
    let operations = owner.through(&reader).visit(&link).assert_redirect(URL).operations();
    assert_eq!((operations.d1_calls, operations.kv_writes), (1, 0));
    assert_eq!(reader.kv_get(&key_of(&link)), None);
}

#[test]
fn a_damaged_record_is_read_from_d1_and_an_unknown_status_is_refused() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    let metadata = owner.site.kv_get(&key_of(&link)).unwrap().metadata;
    let with_status = |status: &str| {
        let mut metadata = metadata.clone();
        metadata["s"] = status.into();
        metadata
    };
    for (value, metadata, status) in [
        ("https://example.org/", Value::Null, 302),
        ("", metadata.clone(), 302),
        ("https://example.org/\rX: 1", metadata.clone(), 302),
        ("https://example.org/\n{", metadata.clone(), 302),
        ("https://example.org/", with_status("gated"), 302),
        ("https://example.org/", with_status("from_the_future"), 410),
    ] {
        owner.site.kv_put(&key_of(&link), value, metadata);
        let answer = owner.through(&owner.site.fresh_isolate()).visit(&link);
        assert_eq!(
            (answer.status, answer.header("Location")),
            (status, (status == 302).then_some(URL)),
            "{value:?}"
        );
    }
}

#[test]
fn a_flood_of_unknown_slugs_gets_429_while_known_links_and_other_clients_are_served() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    let site = owner.site.fresh_isolate();
    let probe = || site.get(&format!("/{}", unique("flood")));
    let throttled = (0..1000).map(|_| probe().send()).find(|answer| answer.status != 404).unwrap();
    assert!(
        (1..=10).contains(
            &throttled.assert_status(429).header("Retry-After").unwrap().parse().unwrap()
        )
    );
    assert_eq!(throttled.operations().d1_calls, 0);
    owner.through(&site).visit(&link).assert_redirect(URL);
    probe().ip(&unique_ip()).send().assert_status(404);
}

#[test]
fn an_edit_shows_at_once_in_its_own_isolate_and_elsewhere_when_the_cache_lapses() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    let elsewhere = owner.site.fresh_isolate();
    owner.through(&elsewhere).visit(&link).assert_redirect(URL);
    owner.edit(&link, json!({ "url": "https://example.com/new" }));
    owner.visit(&link).assert_redirect("https://example.com/new");
    sleep(Duration::from_secs(10));
    owner.through(&elsewhere).visit(&link).assert_redirect("https://example.com/new");
}

#[test]
fn an_isolates_own_edit_outranks_what_kv_still_holds() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    site.fail(Fault::kv_writes());
    owner.delete(&link);
    eventually("the cache lapses", || {
        owner.visit(&link).assert_status(410).operations().kv_reads == 1
    });
    assert_eq!(site.kv_get(&key_of(&link)).unwrap().value, URL);
}

#[test]
fn expiry_is_exact_with_a_warm_cache_and_can_be_moved_on() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    let (expiry, wait) = in_seconds(5);
    owner.edit(&link, json!({ "expires_at": expiry }));
    owner.visit(&link).assert_redirect(URL).settle();
    wait();
    owner.visit(&link).assert_status(410).assert_says("expired");
    assert_eq!(owner.list("/v1/links?status=expired")[0]["status"], "expired");
    owner.edit(&link, json!({ "expires_at": "2090-01-01T00:00:00Z" }));
    owner.visit(&link).assert_redirect(URL).settle();
    assert_eq!(owner.clicks_of(&link), 2);
}

#[test]
fn before_its_start_a_link_is_unknown_and_after_its_end_it_falls_back() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let (start, wait) = in_seconds(5);
    let link =
        owner.create(json!({ "starts_at": start, "fallback_url": "https://example.com/over" }));
    assert_eq!(link["status"], "scheduled");
    assert_eq!(owner.visit(&link).assert_status(404).body, owner.site.get("/.env").send().body);
    assert_eq!(owner.site.kv_get(&key_of(&link)).unwrap().metadata["s"], "gated");
    wait();
    owner.visit(&link).assert_redirect(URL);
    owner.edit(&link, json!({ "starts_at": null, "expires_at": "2020-01-01T00:00:00Z" }));
    owner.to("GET", &link, "?a=1").send().assert_redirect("https://example.com/over?a=1");
    owner.edit(&link, json!({ "status": "disabled" }));
    owner.visit(&link).assert_status(410);
    let backwards =
        json!({ "starts_at": "2031-01-02T00:00:00Z", "expires_at": "2031-01-01T00:00:00Z" });
    owner.try_create(backwards).assert_problem(422, "invalid").assert_field("expires_at");
}

#[test]
fn each_status_has_its_caching_and_only_307_and_308_take_other_methods() {
    let owner = Owner::shared();
    for (status, caching, on_post) in [
        (301, "private, max-age=60", 405),
        (302, "private, no-store", 405),
        (307, "private, no-store", 307),
        (308, "private, max-age=60", 308),
    ] {
        let link = owner.create(json!({ "redirect_status": status }));
        assert_eq!(
            owner.visit(&link).assert_redirect_with(status, URL).header("Cache-Control"),
            Some(caching)
        );
        owner.to("POST", &link, "").json(json!({})).send().assert_status(on_post);
    }
}

#[test]
fn a_permanent_status_is_refused_where_the_answer_can_vary() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "redirect_status": 301 }));
    for patch in [
        json!({ "expires_at": "2090-01-01T00:00:00Z" }),
        json!({ "starts_at": "2090-01-01T00:00:00Z" }),
        json!({ "password": "open sesame" }),
        json!({ "max_clicks": 5 }),
        json!({ "rules": [{ "when": { "os": ["ios"] }, "url": URL }] }),
        json!({ "variants": [{ "url": URL, "weight": 1 }] }),
    ] {
        owner.try_edit(&link, patch).assert_problem(422, "invalid").assert_field("redirect_status");
    }
}
