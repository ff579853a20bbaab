//! Other tools' exports, and how columns find their fields.

use serde_json::{Value, json};

use super::{Mover, assert_has, assert_noted, counts, sample};
use crate::harness::unique;
use crate::owner::Owner;

fn moved_in(name: &str, layout: &str, created: u64) -> (Mover<'static>, Value) {
    let mover = Mover::new();
    let job = mover.import("", sample(name));
    assert_eq!((counts(&job), &job["layout"]), ([created, 0, 0, 0], &json!(layout)), "{job:#}");
    let again = mover.import("on_conflict=update", sample(name));
    assert_eq!(counts(&again), [0, 0, created, 0], "{again:#}");
    (mover, job)
}

#[test]
fn both_of_a_bitly_links_slugs_work() {
    let (mover, job) = moved_in("bitly.csv", "bitly", 2);
    let launch = json!({ "aliases": ["3xAbC9"], "title": "Launch", "clicks": 120, "created_at": "2025-03-04T10:15:00Z" });
    assert_has(&mover.owner.link("launch"), launch);
    mover.visit("launch").assert_redirect("https://example.com/launch");
    mover.visit("3xAbC9").assert_redirect("https://example.com/launch");
    mover.visit("4yDeF1").assert_redirect("https://example.com/docs");
    assert_noted(&job, "read as UTC");
}

#[test]
fn dub_brings_tags_and_deep_slugs_and_its_other_columns_are_listed() {
    let (mover, job) = moved_in("dub.csv", "dub", 2);
    assert_has(
        &mover.owner.link("pricing"),
        json!({ "tags": ["web", "sales"], "clicks": 41, "updated_at": "2025-06-02T09:30:00Z" }),
    );
    mover.visit("docs/start").assert_redirect("https://example.com/docs#start");
    assert_eq!(
        job["ignored_columns"],
        json!(["Leads", "Conversions", "Revenue", "Link ID", "Archived"])
    );
}

#[test]
fn shlink_goes_to_the_domain_that_its_rows_name() {
    let owner = Owner::shared();
    let host = owner.domain(json!({ "case_sensitive": true }));
    let file = String::from_utf8(sample("shlink.csv")).unwrap().replace("t.example", &host);
    let job = owner.import("", file.replace("news|", "news, old|"));
    assert_eq!((counts(&job), &job["layout"]), ([2, 0, 0, 0], &json!("shlink")));
    assert_has(
        &owner.link("aB3dE"),
        json!({ "domain": host, "tags": ["news, old", "2026"], "clicks": 12 }),
    );
    assert_has(
        &owner.link("Ab3De"),
        json!({ "title": null, "created_at": "2026-01-03T02:04:05Z" }),
    );
}

#[test]
fn a_row_for_a_host_that_the_tenant_lacks_goes_to_the_default_domain_and_says_so() {
    let (owner, slug) = (Owner::shared(), unique("moved"));
    let job = owner.import("", format!("Link,Long URL\nbit.ly/{slug},https://example.com/\n"));
    assert_has(&owner.link(&slug), json!({ "domain": null }));
    assert_noted(&job, "bit.ly is not one of the tenant's domains");
}

#[test]
fn sink_brings_rules_and_expiry() {
    let (mover, _) = moved_in("sink.json", "sink", 2);
    let rules = json!([
        { "when": { "os": ["ios"] }, "url": "https://example.com/ios" },
        { "when": { "os": ["android"] }, "url": "https://example.com/android" },
        { "when": { "country": ["DE"] }, "url": "https://example.com/de" },
    ]);
    assert_has(
        &mover.owner.link("get"),
        json!({ "rules": rules, "title": "Store link", "tags": ["app"], "created_at": "2026-01-01T00:00:00Z" }),
    );
    assert_has(&mover.owner.link("offer"), json!({ "expires_at": "2032-01-01T00:00:00Z" }));
}

#[test]
fn yourls_gives_the_same_link_as_csv_and_as_json() {
    for name in ["yourls.csv", "yourls.json"] {
        let (mover, _) = moved_in(name, "yourls", 1);
        let link = json!({ "url": "https://example.com/old", "title": "An old page", "clicks": 308, "created_at": "2019-11-20T17:45:12Z" });
        assert_has(&mover.owner.link("1z"), link);
    }
}

#[test]
fn bulk_redirects_keep_their_status_and_their_handling_of_queries_and_paths() {
    let (mover, _) = moved_in("cloudflare-bulk.csv", "cloudflare", 2);
    mover.visit("blog?a=1").assert_redirect_with(301, "https://example.com/blog?a=1");
    mover.visit("jobs?a=1").assert_redirect_with(301, "https://example.com/careers");
    let job = mover.import("", "t.example/docs/,https://example.com/d,302,FALSE,TRUE,TRUE,TRUE\n");
    mover.visit("docs/x").assert_redirect("https://example.com/d/x");
    assert_noted(&job, "Subdomains");
}

#[test]
fn typed_tables_and_bare_lists_go_in() {
    let (mover, _) = moved_in("plain.csv", "table", 3);
    assert_has(
        &mover.owner.link("spring"),
        json!({ "tags": ["promo", "2031"], "expires_at": "2031-05-31T00:00:00Z" }),
    );
    let (mover, _) = moved_in("excel-de.csv", "table", 2);
    assert_has(&mover.owner.link("fruehling"), json!({ "title": "Frühling" }));
    mover.visit("karte").assert_redirect("https://example.com/@52.5,13.4");
    let (mover, _) = moved_in("urls-only.txt", "list", 3);
    assert_eq!(mover.owner.links()[1]["url"], "https://example.com/two?a=1,2");
}

#[test]
fn a_link_that_was_protected_or_banned_never_arrives_public() {
    let (mover, job) = moved_in("kutt.json", "kutt", 2);
    mover.visit("open").assert_redirect("https://example.com/open");
    mover.visit("secret").assert_status(410);
    assert_noted(&job, "had a password");

    let url = "https://example.com/";
    let sink = json!({ "links": [{ "id": "a", "slug": "a", "url": url, "createdAt": 1767225600, "updatedAt": 1767225600, "password": "f00d" }] });
    for file in [
        sink.to_string(),
        json!([{ "address": "a", "target": url, "banned": true, "password": false }]).to_string(),
        format!("slug,url,password\na,{url},$2b$12$abcdefghijklmnopqrstuv"),
        format!("slug,url,Password\na,{url},Yes"),
        format!("slug,url,banned,disabled\na,{url},no,since May"),
        format!("slug,url,status\na,{url},Blocked"),
        format!("slug,url,status\na,{url},Expired"),
        format!("slug,url,status,has_password\na,{url},active,true"),
    ] {
        let mover = Mover::new();
        assert_noted(&mover.import("", &file), "so it is disabled");
        assert_has(&mover.owner.link("a"), json!({ "status": "disabled" }));
    }
}

#[test]
fn a_mapping_names_columns_by_name_or_number_and_a_dry_run_shows_what_needs_one() {
    let mover = Mover::new();
    let file = "Kurz;Ziel;Name;Passwort\nhut;https://example.com/hut;Ada;hunter2\n";
    mover
        .send("", file)
        .assert_problem(422, "invalid")
        .assert_field("mapping")
        .assert_says("Kurz, Ziel");
    let trial = mover.send("dry_run=true", file).assert_status(202).json();
    assert_has(
        &trial,
        json!({ "status": "failed", "sample": [["hut", "https://example.com/hut", "Ada", "•••"]] }),
    );
    assert_eq!(trial["columns"][1], json!({ "name": "Ziel", "field": null }));

    for wrong in ["Zeil:url", "Ziel:ulr", "Ziel", "1:url,2:url"] {
        mover.send(&format!("mapping={wrong}"), file).assert_status(422).assert_field("mapping");
    }
    let job = mover.import("mapping=1:slug,ziel:url,Name:ignore", file);
    assert_eq!(job["ignored_columns"], json!(["Name"]));
    assert_has(&mover.owner.link("hut"), json!({ "title": null, "has_password": true }));
}

#[test]
fn slugs_in_a_table_with_no_header_are_not_dropped_unasked() {
    let (mover, file) = (Mover::new(), "a,https://example.com/a\nb,https://example.com/b\n");
    mover.send("", file).assert_status(422).assert_says("mapping=");
    assert_eq!(counts(&mover.import("mapping=1:slug,2:url", file)), [2, 0, 0, 0]);
    mover.visit("a").assert_redirect("https://example.com/a");
}
