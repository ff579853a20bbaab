//! What one request may carry, and what one page gives.

use serde_json::{Value, json};

use super::{add_copies, assert_states, each, of_bytes, of_chars, on_plan, padded, tenant_of};
use crate::harness::{Answer, Instance, Options};
use crate::owner::{Owner, URL};

#[test]
fn a_body_is_taken_up_to_its_limit() {
    let link = json!({ "url": URL, "title": of_chars(500) });
    let bulk = json!({ "create": [link] });
    for (plan, path, body, limit, status) in [
        ("free", "/v1/links", &link, 256 << 10, 201),
        ("paid", "/v1/links", &link, 256 << 10, 201),
        ("free", "/v1/links/bulk", &bulk, 1 << 20, 200),
        ("paid", "/v1/links/bulk", &bulk, 5 << 20, 200),
    ] {
        let site = Instance::shared().fresh_isolate_with(on_plan(plan));
        let owner = Owner::on(&site);
        let send = |bytes| {
            let body = padded(&body.to_string(), bytes);
            owner.request("POST", path).body("application/json", body).send()
        };
        send(limit).assert_status(status).settle();
        assert_states(&send(limit + 1), 413, limit);
        assert_eq!(owner.list("/v1/links").len(), 1);
    }
}

#[test]
fn names_reasons_and_keys_are_taken_up_to_their_limits() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "tags": ["a"] }));
    let send = |method, path, body| owner.as_operator(method, path).json(body).send();
    let keyed = |size| {
        let request = owner.request("POST", "/v1/links").header("Idempotency-Key", of_bytes(size));
        request.json(json!({ "url": URL })).send()
    };
    let key = |size| json!({ "name": of_chars(size), "scopes": ["admin"] });
    let takedown = |size| json!({ "url": link["short_url"], "reason": of_chars(size) });
    let cases: [(usize, &dyn Fn(usize) -> Answer); 6] = [
        (100, &|size| send("POST", "/v1/tenants", json!({ "name": of_chars(size) }))),
        (100, &|size| send("POST", "/v1/keys", key(size))),
        (64, &|size| send("PATCH", "/v1/tags/a", json!({ "name": of_chars(size) }))),
        (1000, &|size| send("POST", "/v1/admin/takedowns", takedown(size))),
        (255, &keyed),
        (4_294_967_295, &|size| {
            send("POST", "/v1/tenants", json!({ "name": "a", "link_quota": size }))
        }),
    ];
    for (limit, send) in cases {
        assert_states(&send(limit + 1), 422, limit);
        let answer = send(limit);
        assert!(matches!(answer.status, 200 | 201), "{answer:?}");
    }
    assert_eq!(keyed(255).header("Idempotent-Replayed"), Some("true"));
}

#[test]
fn the_admin_token_needs_32_characters() {
    for (token, status) in [("a".repeat(32), 200), ("a".repeat(31), 503), ("ü".repeat(31), 503)] {
        let site =
            Instance::shared().fresh_isolate_with(Options::default().var("ADMIN_TOKEN", token));
        site.get("/v1/health").send().assert_status(status);
    }
}

fn length(page: &Value) -> (usize, bool) {
    (page["data"].as_array().unwrap().len(), page["next_cursor"].is_string())
}

#[test]
fn a_page_holds_up_to_its_limit_and_then_has_a_cursor() {
    for (plan, most) in [("free", 200), ("paid", 1000)] {
        let site = Instance::shared().fresh_isolate_with(on_plan(plan));
        let owner = tenant_of(&site, most);
        assert_eq!(length(&owner.get("/v1/links?limit=1000")), (most, false));
        add_copies(&owner, 1);
        assert_eq!(length(&owner.get("/v1/links?limit=1000")), (most, true));
        assert_eq!(length(&owner.get("/v1/links")), (100, true));
        assert_states(&owner.request("GET", "/v1/links?limit=1001").send(), 422, 1000);
    }
}

#[test]
fn on_free_pages_of_large_links_and_versions_end_early_and_leave_nothing_out() {
    let site = Instance::shared().fresh_isolate_with(on_plan("free"));
    let owner = Owner::on(&site);
    let url = |number: usize| format!("https://example.com/{number:08000}");
    let made: Vec<_> = (0..30).map(|number| owner.create(json!({ "url": url(number) }))).collect();
    assert_eq!(length(&owner.get("/v1/links")), (24, true));
    assert_eq!(owner.list("/v1/links").len(), 30);

    (1..20).for_each(|number| drop(owner.edit(&made[0], json!({ "url": url(number) }))));
    let history = format!("{}/history", crate::owner::path_of(&made[0]));
    assert_eq!(length(&owner.get(&history)), (8, true));
    let entries = owner.list(&history);
    assert_eq!(entries.len(), 20);
    for (entry, number) in entries.iter().zip((1..20).rev()) {
        let change = json!([{ "field": "url", "from": url(number - 1), "to": url(number) }]);
        assert_eq!(entry["changes"], change);
    }
}

#[test]
fn a_page_of_history_domains_or_imports_is_shorter() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    for version in 2..=101 {
        owner.edit(&link, json!({ "title": version.to_string() }));
    }
    (0..101).for_each(|_| drop(owner.domain(json!({}))));
    (0..21).for_each(|_| drop(owner.import("dry_run=true", URL)));
    let history = format!("{}/history", crate::owner::path_of(&link));
    for (path, most) in [(&*history, 100), ("/v1/domains", 100), ("/v1/imports", 20)] {
        let path = format!("{path}?limit=1000");
        assert_eq!(length(&owner.get(&path)), (most, true), "{path}");
        assert_eq!(owner.list(&path).len(), most + 1, "{path}");
    }
}

#[test]
fn a_search_a_tags_rename_and_its_figures_each_cover_a_bounded_number_of_links() {
    for (plan, examined) in [("free", 5000), ("paid", 15_000)] {
        let site = Instance::start(on_plan(plan));
        let owner = tenant_of(&site, examined + 1);
        let mark = "UPDATE links SET search = 'needle' WHERE number IN
            (SELECT number FROM links ORDER BY number LIMIT 2)";
        site.sql(mark, json!([]));
        assert_eq!(length(&owner.get("/v1/links?q=needle")), (1, true));
        assert_eq!(owner.list("/v1/links?q=needle").len(), 2);
    }

    let site = Instance::start(on_plan("free"));
    for (links, done) in [(2000, true), (2001, false)] {
        let owner = tenant_of(&site, links);
        let renamed = owner.request("PATCH", "/v1/tags/many").json(json!({ "name": "a" })).send();
        assert_eq!(renamed.json(), json!({ "updated": 2000, "done": done }));
    }
    let owner = tenant_of(&site, 20_000);
    owner.stats("tag=many");
    add_copies(&owner, 1);
    assert_states(&owner.request("GET", "/v1/stats?tag=many").send(), 422, 20_000);
}

#[test]
fn a_bulk_edit_that_is_too_large_says_how_much_fits() {
    let site = Instance::start(Options::default());
    let owner = tenant_of(&site, 170);
    let pad = "UPDATE links SET doc = printf('%-*s', ?1, doc)";
    let ids = Vec::from_iter(owner.list("/v1/links").iter().map(|link| link["id"].clone()));
    let body = json!({ "update": each(170, |index| json!({ "id": ids[index] })) });
    // 5 MiB over 170 links.
    site.sql(pad, json!([30_840]));
    assert!(owner.bulk(body.clone()).iter().all(|result| result["status"] == 200));
    site.sql(pad, json!([30_841]));
    owner
        .post("/v1/links/bulk", body)
        .assert_status(413)
        .assert_says("5 MiB")
        .assert_says("10 MiB");
}
