//! Forwarding a visit's query and path.

use serde_json::json;

use crate::harness::{Fault, unique};
use crate::owner::{Owner, URL, text};

#[test]
fn query_pairs_are_spliced_in_raw_and_in_order_and_the_owners_keys_win() {
    let owner = Owner::shared();
    for (url, query, location) in [
        (
            "https://example.com/?ref=owner#buy",
            "?ref=blog&n=1",
            "https://example.com/?ref=owner&n=1#buy",
        ),
        ("https://example.com/?ref=owner", "?r%65f=blog", "https://example.com/?ref=owner"),
        (URL, "?t=1&t=2", "https://example.com/?t=1&t=2"),
        (URL, "?q=a+b%2Bc&flag&&e=", "https://example.com/?q=a+b%2Bc&flag&e="),
        ("https://example.com/?flag#/join?m=1", "?m=2", "https://example.com/?flag&m=2#/join?m=1"),
        ("https://example.com/a?", "?b=1", "https://example.com/a?b=1"),
        (URL, "?", URL),
        (URL, "?qr=1", URL),
        (URL, "?q=ü", "https://example.com/?q=%C3%BC"),
        ("mailto:team@example.com", "?bcc=x@example.org", "mailto:team@example.com"),
    ] {
        owner
            .to("GET", &owner.create(json!({ "url": url })), query)
            .send()
            .assert_redirect(location);
    }
    owner
        .to("GET", &owner.create(json!({ "forward_query": false })), "?fbclid=x")
        .send()
        .assert_redirect(URL);
}

#[test]
fn the_query_and_path_are_forwarded_on_every_way_out() {
    let owner = Owner::shared();
    let way = "https://example.com/way";
    for (mut link, method) in [
        (json!({ "rules": [{ "when": { "device": ["desktop"] }, "url": way }] }), "GET"),
        (json!({ "variants": [{ "url": way, "weight": 1 }] }), "GET"),
        (json!({ "expires_at": "2020-01-01T00:00:00Z", "fallback_url": way }), "GET"),
        (json!({ "url": way, "password": "sesame" }), "POST"),
        (json!({ "url": way, "max_clicks": 1 }), "POST"),
    ] {
        link["forward_path"] = true.into();
        let request = owner.to(method, &owner.create(link), "/a%2Fb/c.txt?gclid=1");
        let (request, status) = match method {
            "POST" => (request.body("application/x-www-form-urlencoded", "password=sesame"), 303),
            _ => (request, 302),
        };
        request.send().assert_redirect_with(status, "https://example.com/way/a%2Fb/c.txt?gclid=1");
    }
}

#[test]
fn a_forwarded_path_costs_two_kv_reads_and_yields_to_a_link_of_its_own() {
    let (owner, slug) = (Owner::shared(), unique("docs"));
    let link = owner.create(
        json!({ "slug": slug, "url": "https://example.com/docs/?v=1#top", "forward_path": true }),
    );
    owner.create(json!({ "slug": format!("{slug}/own"), "url": "https://example.com/own" }));
    let site = owner.site.fresh_isolate();
    let owner = owner.through(&site);
    let answer = owner.to("GET", &link, "/Guide/").send();
    let operations = answer.assert_redirect("https://example.com/docs/Guide/?v=1#top").operations();
    assert_eq!((operations.kv_reads, operations.d1_calls), (2, 0));
    owner.to("GET", &link, "/").send().assert_redirect("https://example.com/docs/?v=1#top");
    owner
        .to("GET", &link, "/a%20b(1)")
        .send()
        .assert_redirect("https://example.com/docs/a%20b(1)?v=1#top");

    // A failed read of the whole path is not taken for a miss.
    site.fail(Fault::kv_reads().matching("/own"));
    owner.to("GET", &link, "/own").send().assert_redirect("https://example.com/own");
    owner.delete(&link);
    owner.to("GET", &link, "/other").send().assert_status(410);
}

#[test]
fn a_forwarded_path_cannot_leave_the_destinations_host_or_path() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "url": "https://example.com/base", "forward_path": true }));
    for tail in ["/..%2fadmin", "/x/%2e%2e%2f%2e%2e%2fadmin", "/..%5cadmin", "/..;/admin"] {
        owner.to("GET", &link, tail).send().assert_status(404);
    }
    let bare = owner.create(json!({ "url": "https://example.com", "forward_path": true }));
    owner
        .to("GET", &bare, "/@example.org")
        .send()
        .assert_redirect("https://example.com/@example.org");
}

#[test]
fn only_a_one_segment_link_that_asks_for_it_forwards_paths() {
    let owner = Owner::shared();
    let plain = owner.create(json!({}));
    owner.to("GET", &plain, "/more").send().assert_status(404);
    let nested = json!({ "slug": format!("{}/a", text(&plain["slug"])), "forward_path": true });
    owner.try_create(nested).assert_problem(422, "invalid").assert_field("forward_path");
}
