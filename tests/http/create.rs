//! `POST /v1/links` and `GET /v1/links/{id}`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Fault, Instance, unique};
use crate::owner::{Owner, URL, at_once, count_status, path_of, text};

#[test]
fn a_created_link_is_read_back_and_followed() {
    let (site, slug) = (Instance::shared(), unique("Spring"));
    let body = json!({ "url": "https://example.com/sale", "slug": slug, "title": "Sale", "expires_at": "2090-05-31T02:00:00+02:00" });
    let answer = site.post("/v1/links").admin().json(body).send();
    let link = answer.assert_status(201).json();

    let expected = json!({
        "id": link["id"], "slug": slug, "aliases": [], "domain": null,
        "short_url": format!("{}/{slug}", site.origin()), "url": "https://example.com/sale",
        "title": "Sale", "tags": [], "status": "active", "takedown": null, "redirect_status": 302,
        "starts_at": null, "expires_at": "2090-05-31T00:00:00Z", "fallback_url": null,
        "forward_query": true, "forward_path": false, "rules": [], "variants": [],
        "has_password": false, "max_clicks": null, "used_clicks": null, "card": null, "track": true, "clicks": 0,
        "version": 1, "propagating": true, "created_at": link["created_at"], "updated_at": link["created_at"],
    });
    assert_eq!(link, expected);
    assert_eq!(answer.header("Location"), Some(&*path_of(&link)));
    assert!(answer.header("X-D1-Bookmark").is_some());
    let mut read = site.get(&path_of(&link)).admin().send().assert_status(200).json();
    read["clicks"] = 0.into();
    assert_eq!(read, expected);
    site.get(&format!("/{slug}")).send().assert_redirect("https://example.com/sale");
}

#[test]
fn a_create_is_one_batch_after_the_key_check_and_one_kv_write_of_a_plain_string() {
    let (owner, slug) = (Owner::shared(), unique("Plain"));
    owner.create(json!({}));
    let answer = owner.try_create(json!({ "slug": slug, "expires_at": "2090-01-01T00:00:00Z" }));
    let operations = answer.assert_status(201).operations();
    assert_eq!((operations.d1_calls, operations.kv_writes, operations.kv_reads), (2, 1, 0));

    let entry = owner.site.kv_get(&format!("link:{}", slug.to_lowercase())).unwrap();
    assert_eq!(entry.value, URL);
    let metadata = &entry.metadata;
    assert_eq!((text(&metadata["t"]), text(&metadata["s"])), (&*owner.id, "active"));
    assert_eq!(metadata["e"], 3_786_912_000_000_i64);
}

#[test]
fn bad_input_is_refused_by_field_and_cause_and_stores_nothing() {
    let owner = Owner::shared();
    owner.get("/v1/links");
    for (body, field, cause) in [
        (json!({}), "url", "is required"),
        (json!({ "url": null }), "url", "is required"),
        (json!({ "url": 7 }), "url", "must be a string"),
        (json!({ "url": URL, "colour": "red" }), "colour", "is not a known field"),
        (json!({ "url": URL, "expires_at": 1_956_528_000_000_i64 }), "expires_at", "RFC 3339"),
        (json!({ "url": URL, "expires_at": "2031-05-31" }), "expires_at", "RFC 3339"),
        (json!({ "url": URL, "expires_at": "9999-12-31T23:59:59-10:00" }), "expires_at", "9999"),
        (json!({ "url": URL, "max_clicks": 2.0 }), "max_clicks", "no decimal point"),
        (json!({ "url": URL, "title": "x".repeat(501) }), "title", "at most 500"),
        (json!({ "url": URL, "title": "a\u{0}b" }), "title", "control characters"),
        (json!({ "url": URL, "tags": ["a", " "] }), "tags[1]", "must not be empty"),
        (json!({ "url": URL, "tags": "a" }), "tags", "must be an array"),
        (json!({ "url": URL, "redirect_status": 303 }), "redirect_status", "301, 302, 307 or 308"),
        (json!({ "url": URL, "status": "expired" }), "status", "active or disabled"),
        (json!({ "url": URL, "max_clicks": -1 }), "max_clicks", "whole number"),
    ] {
        let answer = owner.post("/v1/links", body);
        answer.assert_problem(422, "invalid").assert_field(field).assert_says(cause);
        assert_eq!(answer.operations().kv_writes, 0);
    }
    assert_eq!(owner.list("/v1/links"), [] as [Value; 0]);
    assert_eq!(owner.get("/v1/session")["tenant"]["link_count"], 0);
}

#[test]
fn a_body_that_is_no_json_object_is_malformed() {
    let owner = Owner::shared();
    let deep = format!("{{\"rules\":{}", "[".repeat(100_000));
    for body in [
        &b""[..],
        b"{",
        b"[]",
        b"null",
        b"url=https://example.com",
        b"{\"url\":\"\xff\"}",
        b"{\"url\":7} x",
        deep.as_bytes(),
    ] {
        owner
            .request("POST", "/v1/links")
            .body("application/json", body)
            .send()
            .assert_problem(400, "malformed");
    }
    let huge = json!({ "url": URL, "title": "x".repeat(256 * 1024) });
    owner.post("/v1/links", huge).assert_problem(413, "too_large").assert_says("262144");
}

#[test]
fn json_is_taken_as_curl_and_windows_send_it() {
    let body = format!("\u{feff}{}\r\n", json!({ "url": URL }));
    Owner::shared()
        .request("POST", "/v1/links")
        .body("application/x-www-form-urlencoded", body)
        .send()
        .assert_status(201);
}

#[test]
fn fifty_creates_at_once_get_fifty_slugs_without_look_alikes() {
    let owner = Owner::shared();
    let links = at_once(50, |_| owner.create(json!({})));
    let slugs: BTreeSet<&str> = links.iter().map(|link| text(&link["slug"])).collect();
    assert_eq!(slugs.len(), 50);
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() && !"01ilo".contains(character);
    assert!(
        slugs.iter().all(|slug| slug.len() == 7
            && slug.chars().all(is_plain)
            && *slug == slug.to_lowercase())
    );
    assert_eq!(owner.get("/v1/session")["tenant"]["link_count"], 50);
}

#[test]
fn of_many_creates_with_one_slug_one_wins_and_the_rest_leave_nothing() {
    let (owner, slug) = (Owner::shared(), unique("race"));
    let answers = at_once(10, |index| {
        owner.try_create(json!({ "slug": slug, "url": format!("{URL}{index}") }))
    });
    assert_eq!((count_status(&answers, 201), count_status(&answers, 409)), (1, 9));
    let links = owner.list("/v1/links");
    assert_eq!((links.len(), &owner.get("/v1/session")["tenant"]["link_count"]), (1, &json!(1)));
    owner.visit(&links[0]).assert_redirect(text(&links[0]["url"]));
}

#[test]
fn a_batch_that_lands_and_reports_failure_makes_one_link() {
    for (message, times) in
        [("Network connection lost", 1), ("Network connection lost", 3), ("internal error", 1)]
    {
        let site = Instance::shared().fresh_isolate();
        let owner = Owner::on(&site);
        site.fail(Fault::d1().matching("INTO links").message(message).after_landing().times(times));
        let link = owner.create(json!({}));
        assert_eq!(owner.list("/v1/links").len(), 1);
        assert_eq!(site.kv_get(&format!("link:{}", text(&link["slug"]))).unwrap().value, URL);
    }
}

#[test]
fn faults_of_d1_are_named_and_only_passing_ones_are_tried_again() {
    for (message, code, sends) in [
        ("Network connection lost", "unavailable", 3),
        ("D1 DB is overloaded. Too many requests queued.", "unavailable", 1),
        ("Your account has exceeded D1's free tier daily row write limit.", "daily_cap", 1),
        ("Exceeded maximum DB size", "storage_full", 1),
    ] {
        let site = Instance::shared().fresh_isolate();
        let owner = Owner::on(&site);
        owner.request("GET", "/v1/links").send().settle();
        site.fail(Fault::d1().matching("INTO links").message(message));
        let answer = owner.try_create(json!({}));
        answer.assert_problem(503, code);
        // The key check, the sends and, where a send may have landed, a look for it.
        assert_eq!(answer.operations().d1_calls, 1 + sends + u64::from(sends > 1), "{message}");
        assert!(owner.list("/v1/links").is_empty());
        let id = answer.header("X-Request-Id").unwrap();
        assert!(site.logs().iter().any(|line| line.contains(id) && line.contains(message)));
    }
}

#[test]
fn an_idempotency_key_makes_one_link_however_often_it_is_sent() {
    let (owner, stranger) = (Owner::shared(), Owner::shared());
    let send = |owner: &Owner, key: &str, body: Value| {
        owner.request("POST", "/v1/links").header("Idempotency-Key", key).json(body).send()
    };
    for (key, body) in
        [("a", json!({ "url": URL })), ("b", json!({ "url": URL, "slug": unique("once") }))]
    {
        let answers = at_once(8, |_| send(&owner, key, body.clone()));
        let ids: BTreeSet<String> = answers
            .iter()
            .map(|answer| answer.assert_status(201).json()["id"].to_string())
            .collect();
        assert_eq!(ids.len(), 1);
        assert_eq!(
            answers.iter().filter(|answer| answer.header("Idempotent-Replayed").is_some()).count(),
            7
        );
    }
    assert_eq!(owner.list("/v1/links").len(), 2);

    send(&owner, "a", json!({ "url": "https://example.org/" }))
        .assert_problem(422, "idempotency_mismatch");
    assert_eq!(
        send(&stranger, "a", json!({ "url": URL }))
            .assert_status(201)
            .header("Idempotent-Replayed"),
        None
    );
    send(&owner, "mended", json!({ "url": "nonsense" })).assert_status(422);
    send(&owner, "mended", json!({ "url": URL })).assert_status(201);
}
