//! Moving out, and in again.

use serde_json::{Value, json};

use super::{Mover, assert_has, assert_noted, counts, numbered};
use crate::owner::{Owner, text};

fn lines(ndjson: &str) -> Vec<Value> {
    ndjson.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_formula_is_text_in_csv_and_itself_in_json_and_after_importing_either() {
    let from = Mover::new();
    from.owner
        .create(json!({ "slug": "-a", "domain": from.host, "title": "=1+1", "tags": ["Café"] }));
    let csv = from.owner.file_at("/v1/export?format=csv");
    assert!(
        csv.starts_with("\u{feff}short_url,url,title,") && csv.contains(",'=1+1,Café,"),
        "{csv}"
    );
    let ndjson = from.owner.file_at("/v1/export?format=ndjson");
    assert_eq!(lines(&ndjson)[1]["title"], "=1+1");
    for file in [csv, ndjson] {
        let to = Mover::new();
        let job = to.import("", file);
        assert_has(&job, json!({ "layout": "linkforge", "notes": [] }));
        assert_has(&to.owner.link("-a"), json!({ "title": "=1+1" }));
    }
}

#[test]
fn an_export_takes_the_lists_filters_and_holds_only_the_tenants_links() {
    let mover = Mover::new();
    mover.import("", "slug,url,tags,status\na,https://example.com/a,x,\nb,https://example.com/b,,disabled\nc,https://example.com/c,x,\n");
    mover.owner.delete(&mover.owner.link("c"));
    for filter in [
        "",
        "tag=x",
        "status=disabled",
        "status=deleted",
        "q=com/b",
        "slug=A",
        "domain=other.example",
    ] {
        let exported = lines(&mover.owner.file_at(&format!("/v1/export?format=ndjson&{filter}")));
        assert_eq!(
            exported[1..exported.len() - 1],
            mover.owner.list(&format!("/v1/links?{filter}")),
            "{filter}"
        );
    }
    let nothing = Owner::shared().file_at("/v1/export");
    assert_eq!(counts(&mover.import("", nothing)), [0; 4]);
    mover
        .owner
        .request("GET", "/v1/export?format=xlsx")
        .send()
        .assert_status(422)
        .assert_field("format");
}

#[test]
fn password_hashes_leave_only_with_an_admin_key_and_without_them_a_link_arrives_disabled() {
    let from = Mover::new();
    from.owner.create(json!({ "slug": "a", "domain": from.host, "password": "hunter2" }));
    for path in ["/v1/export?format=csv", "/v1/export?format=ndjson"] {
        assert!(from.owner.file_at(path).contains("pbkdf2-sha256$"));
        let file = from.owner.with_scopes(&["links:read", "links:write"]).file_at(path);
        assert!(!file.contains("pbkdf2"));
        let to = Mover::new();
        assert_noted(&to.import("", &file), "had a password");
        to.visit("a").assert_status(410);
        // Where the link still has its password, the same file changes nothing.
        assert_eq!(counts(&from.import("on_conflict=update", &file)), [0, 0, 1, 0]);
    }
}

#[test]
fn an_export_in_parts_says_so_and_the_parts_make_the_whole() {
    let from = Mover::new();
    from.import("", numbered("s", 1200));
    let first = lines(&from.owner.file_at("/v1/export?format=ndjson&limit=1100"));
    let cursor = text(&first[1101]["next_cursor"]);
    assert_eq!(
        (&first[1101]["linkforge_export_links"], text(&first[1100]["id"])),
        (&json!(1100), cursor)
    );
    let rest = lines(&from.owner.file_at(&format!("/v1/export?format=ndjson&cursor={cursor}")));
    assert_eq!(rest[101], json!({ "linkforge_export_links": 100, "next_cursor": null }));
    assert_eq!((text(&first[1100]["slug"]), text(&rest[1]["slug"])), ("s100", "s99"));

    let csv = from.owner.file_at("/v1/export?limit=2");
    assert!(
        csv.lines().last().unwrap().starts_with("INCOMPLETE") && !csv.contains(",end"),
        "{csv}"
    );
    let job = Mover::new().import("", csv);
    assert_eq!(counts(&job), [2, 0, 0, 0]);
    assert_noted(&job, "only a part");
}
