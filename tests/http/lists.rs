//! `GET /v1/links` and `/v1/tags`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Instance, Options, unique};
use crate::owner::{Owner, URL, encoded, path_of, text};

fn titles(owner: &Owner, query: &str) -> Vec<String> {
    owner
        .list(&format!("/v1/links?{query}"))
        .iter()
        .map(|link| text(&link["title"]).to_owned())
        .collect()
}

fn tag_counts(owner: &Owner) -> String {
    let tags: Vec<String> = owner
        .list("/v1/tags?limit=2")
        .iter()
        .map(|tag| format!("{}={}", text(&tag["name"]), tag["link_count"]))
        .collect();
    tags.join(" ")
}

#[test]
fn links_made_in_one_instant_page_without_gaps_or_repeats() {
    let owner = Owner::shared();
    let made = owner.bulk(json!({ "create": vec![json!({ "url": URL }); 250] }));
    let (mut sizes, mut ids, mut cursor) = (Vec::new(), Vec::new(), json!(""));
    while let Some(after) = cursor.as_str() {
        let page = owner.get(&format!("/v1/links?limit=100&cursor={after}"));
        sizes.push(page["data"].as_array().unwrap().len());
        ids.extend(page["data"].as_array().unwrap().iter().map(|link| link["id"].clone()));
        cursor = page["next_cursor"].clone();
        owner.create(json!({}));
    }
    assert_eq!(sizes, [100, 100, 50]);
    assert_eq!(
        ids,
        made.iter().rev().map(|result| result["link"]["id"].clone()).collect::<Vec<_>>()
    );
}

#[test]
fn search_is_literal_and_ignores_case_in_any_script() {
    let owner = Owner::shared();
    let long = format!("{URL}{}", "Long-path/".repeat(18));
    let made: Vec<Value> = [
        ("100% off", URL),
        ("a_b", URL),
        ("ÜBER Straße", "https://bücher.example/文档"),
        ("it's", &long),
    ]
    .map(|(title, url)| {
        owner.create(json!({ "title": title, "url": url, "slug": unique("Found") }))
    })
    .into();
    for (q, found) in [
        ("0% o", vec!["100% off"]),
        ("_", vec!["a_b"]),
        ("über strasse", vec!["ÜBER Straße"]),
        ("https://bücher.example/文档", vec!["ÜBER Straße"]),
        ("'", vec!["it's"]),
        (&long, vec!["it's"]),
        (text(&made[1]["short_url"]), vec!["a_b"]),
        ("' OR 1=1 --", vec![]),
    ] {
        assert_eq!(titles(&owner, &format!("q={}", encoded(q))), found, "{q}");
    }
}

#[test]
fn a_pasted_short_url_with_capitals_is_found_on_either_kind_of_domain() {
    let owner = Owner::shared();
    for case_sensitive in [false, true] {
        let host = owner.domain(json!({ "case_sensitive": case_sensitive }));
        let link = owner.create(json!({ "title": host, "domain": host, "slug": "Menü" }));
        assert_eq!(titles(&owner, &format!("q={}", encoded(text(&link["short_url"])))), [host]);
    }
}

#[test]
fn filters_combine() {
    let (owner, alias) = (Owner::shared(), unique("Alias"));
    let host = owner.domain(json!({}));
    owner.create(json!({ "title": "active", "tags": ["x"], "aliases": [alias] }));
    owner.create(json!({ "title": "hosted", "domain": host, "slug": alias }));
    owner.create(json!({ "title": "disabled", "tags": ["x", "y"], "status": "disabled" }));
    owner.create(json!({ "title": "expired", "expires_at": "2020-01-01T00:00:00Z" }));
    owner.create(json!({ "title": "scheduled", "starts_at": "2090-01-01T00:00:00Z" }));
    owner.delete(&owner.create(json!({ "title": "deleted", "tags": ["x"] })));
    for status in ["disabled", "expired", "scheduled", "deleted"] {
        assert_eq!(titles(&owner, &format!("status={status}")), [status]);
    }
    assert_eq!(titles(&owner, "status=active&limit=1"), ["hosted", "active"]);
    assert_eq!(titles(&owner, "tag=x&limit=1"), ["disabled", "active"]);
    assert_eq!(titles(&owner, "tag=x&status=deleted"), ["deleted"]);
    assert_eq!(titles(&owner, "tag=x&q=DISA"), ["disabled"]);
    assert_eq!(titles(&owner, &format!("domain={host}")), ["hosted"]);
    assert_eq!(titles(&owner, &format!("slug={}", alias.to_uppercase())), ["hosted", "active"]);
    assert_eq!(titles(&owner, &format!("slug={alias}&tag=x")), ["active"]);
    assert!(titles(&Owner::shared(), &format!("slug={alias}")).is_empty());
}

#[test]
fn a_bad_query_is_refused_by_name() {
    let owner = Owner::shared();
    for (query, field) in [
        ("limit=0", "limit"),
        ("limit=1001", "limit"),
        ("limit=x", "limit"),
        ("status=old", "status"),
        ("cursor=x", "cursor"),
        ("sort=x", "sort"),
        ("q=a&q=b", "q"),
    ] {
        owner
            .request("GET", &format!("/v1/links?{query}"))
            .send()
            .assert_problem(422, "invalid")
            .assert_field(field);
    }
}

#[test]
fn a_search_examines_a_bounded_window_and_its_cursor_reaches_the_rest() {
    let site = Instance::start(Options::default().var("PLAN", "free"));
    let owner = Owner::on(&site);
    owner.create(json!({ "title": "needle" }));
    let copy = "WITH RECURSIVE copy(step) AS (SELECT 1 UNION ALL SELECT step + 1 FROM copy WHERE step < 12000)
                INSERT INTO links SELECT tenant, number + step, version, state, domain, starts_at, expires_at,
                  iif(step IN (7000, 7001), search, 'hay'), keys, change, password_hash, doc FROM links, copy";
    site.sql(copy, json!([]));
    let first = owner.request("GET", "/v1/links?q=absent").send();
    assert!(first.json()["next_cursor"].is_string());
    assert!(first.operations().d1_rows_read < 10_100, "{:?}", first.operations());
    // Two of the three stand on either side of the first window's edge.
    assert_eq!(titles(&owner, "q=needle").len(), 3);
    assert!(owner.request("GET", "/v1/links?limit=10").send().operations().d1_rows_read < 100);
}

#[test]
fn tags_are_counted_renamed_merged_and_deleted() {
    let (owner, stranger) = (Owner::shared(), Owner::shared());
    stranger.create(json!({ "tags": ["a"] }));
    let both = owner.create(json!({ "tags": ["a", "z", "b/ü"] }));
    let one = owner.create(json!({ "tags": ["z", "a"] }));
    let deleted = owner.create(json!({ "tags": ["a", "gone"] }));
    owner.delete(&deleted);
    assert_eq!(tag_counts(&owner), "a=2 b/ü=1 z=2");

    let renamed = owner.request("PATCH", "/v1/tags/a").json(json!({ "name": "b/ü" })).send();
    assert_eq!(renamed.assert_status(200).json(), json!({ "updated": 3, "done": true }));
    assert_eq!(renamed.operations().kv_writes, 0);
    assert_eq!(tag_counts(&owner), "b/ü=2 z=2");
    assert_eq!(owner.get(&path_of(&both))["tags"], json!(["z", "b/ü"]));
    let entry = &owner.get(&format!("{}/history", path_of(&one)))["data"][0];
    assert_eq!(
        entry["changes"],
        json!([{ "field": "tags", "from": ["z", "a"], "to": ["z", "b/ü"] }])
    );
    assert_eq!((&entry["action"], &entry["version"]), (&json!("retag"), &json!(2)));

    owner.request("POST", &format!("{}/restore", path_of(&deleted))).send().assert_status(200);
    assert_eq!(tag_counts(&owner), "b/ü=3 gone=1 z=2");
    owner.request("DELETE", &format!("/v1/tags/{}", encoded("b/ü"))).send().assert_status(200);
    owner.edit(&one, json!({ "tags": null }));
    assert_eq!(tag_counts(&owner), "gone=1 z=1");
    let left: BTreeSet<String> =
        owner.list("/v1/links").iter().map(|link| link["tags"].to_string()).collect();
    assert_eq!(left, ["[]", "[\"gone\"]", "[\"z\"]"].map(String::from).into());
    owner.request("DELETE", "/v1/tags/a").send().assert_problem(404, "not_found");
    assert_eq!(tag_counts(&stranger), "a=1");
}

#[test]
fn tags_are_found_by_their_start_in_either_case() {
    let owner = Owner::shared();
    owner
        .create(json!({ "tags": ["promo", "Promo", "PRO🌵", "pro", "prp", "apron", "p%", "été"] }));
    Owner::shared().create(json!({ "tags": ["prose"] }));
    let found = |prefix: &str| -> Vec<String> {
        let tags = owner.list(&format!("/v1/tags?limit=1&prefix={}", encoded(prefix)));
        tags.iter().map(|tag| text(&tag["name"]).to_owned()).collect()
    };
    assert_eq!(found("pRo"), ["pro", "Promo", "promo", "PRO🌵"]);
    assert_eq!(found("p%"), ["p%"]);
    assert_eq!(found("e\u{301}"), ["été"]);
    assert_eq!(found("").len(), 8);
}

#[test]
fn a_link_tells_how_much_of_its_cap_is_used() {
    let owner = Owner::shared();
    let links =
        [json!(2), Value::Null, json!(5)].map(|cap| owner.create(json!({ "max_clicks": cap })));
    assert_eq!(links[0]["used_clicks"], 0);
    for link in [&links[0], &links[0], &links[1], &links[2]] {
        owner.visit(link).assert_status(302);
    }
    owner.visit(&links[0]).assert_status(410);
    let used: Vec<Value> =
        owner.list("/v1/links?limit=9").iter().map(|link| link["used_clicks"].clone()).collect();
    assert_eq!(used, [json!(1), Value::Null, json!(2)]);
    assert_eq!(owner.get(&path_of(&links[0]))["status"], "active");
}
