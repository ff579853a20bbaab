//! Destinations that lead back through this instance's own links.

use serde_json::json;

use crate::harness::{Instance, Options, unique};
use crate::owner::{Owner, URL, at_once, count_status};

fn own(slug: &str) -> String {
    format!("{}/{slug}", Instance::shared().origin())
}

#[test]
fn a_link_cannot_lead_to_itself_by_any_spelling_or_field() {
    let (owner, slug) = (Owner::shared(), unique("self"));
    let on_localhost = own(&slug).replace("127.0.0.1", "localhost");
    for url in [own(&slug), own(&format!("{}/?a=1#b", slug.to_uppercase())), on_localhost] {
        owner
            .try_create(json!({ "slug": slug, "url": url }))
            .assert_problem(422, "cycle")
            .assert_field("url");
    }
    owner
        .try_create(json!({ "aliases": [slug], "fallback_url": own(&slug) }))
        .assert_problem(422, "cycle")
        .assert_field("fallback_url");
    let rules = json!([{ "when": { "os": ["ios"] }, "url": own(&slug) }]);
    owner
        .try_create(json!({ "slug": slug, "rules": rules }))
        .assert_problem(422, "cycle")
        .assert_field("rules[0].url");
    owner
        .try_create(json!({ "slug": slug, "url": own(&format!("{slug}/x")), "forward_path": true }))
        .assert_problem(422, "cycle");
    owner.create(json!({ "slug": slug, "url": format!("http://127.0.0.1:1/{slug}") }));
}

#[test]
fn a_chain_that_leads_out_is_allowed_and_cannot_be_closed_later() {
    let (owner, other) = (Owner::shared(), Owner::shared());
    let (old, new) = (unique("old"), unique("new"));
    let out = other.create(json!({ "slug": new }));
    let chained = owner.create(json!({ "slug": old, "url": own(&new) }));
    other.try_edit(&out, json!({ "url": own(&old) })).assert_problem(422, "cycle");

    owner.edit(&chained, json!({ "status": "disabled" }));
    other.edit(&out, json!({ "url": own(&old) }));
    owner.try_edit(&chained, json!({ "status": "active" })).assert_problem(422, "cycle");
}

#[test]
fn two_halves_of_a_cycle_cannot_both_get_in() {
    let owner = Owner::shared();
    let half = |slugs: &[String; 2], index: usize| json!({ "slug": slugs[index], "url": own(&slugs[1 - index]) });
    for _ in 0..5 {
        let slugs = [unique("a"), unique("b")];
        let answers = at_once(2, |index| owner.try_create(half(&slugs, index)));
        assert_eq!((count_status(&answers, 201), count_status(&answers, 422)), (1, 1));
    }
    let slugs = [unique("a"), unique("b")];
    let results = owner.bulk(json!({ "create": [half(&slugs, 0), half(&slugs, 1)] }));
    assert_eq!(
        (&results[0]["status"], &results[1]["error"]["code"]),
        (&json!(201), &json!("cycle"))
    );
}

#[test]
fn cycles_are_found_across_domains_and_through_their_own_destinations() {
    let site =
        Instance::shared().fresh_isolate_with(Options::default().var("DEFAULT_HOST", "s.example"));
    let (owner, slug) = (Owner::on(&site), unique("hop"));
    let host = owner.domain(json!({ "root_url": format!("https://s.example/{slug}") }));
    owner
        .create(json!({ "domain": host, "slug": "a", "url": format!("https://s.example/{slug}") }));
    for url in [format!("https://{host}/a"), format!("https://{host}/")] {
        owner.try_create(json!({ "slug": slug, "url": url })).assert_problem(422, "cycle");
    }
    let set = |url: &str| {
        owner
            .request("PATCH", &format!("/v1/domains/{host}"))
            .json(json!({ "not_found_url": url }))
            .send()
    };
    set(&format!("https://{host}/missing"))
        .assert_problem(422, "cycle")
        .assert_field("not_found_url");
    set(URL).assert_status(200);
}

#[test]
fn forwarded_paths_cannot_close_a_cycle() {
    let (owner, slug) = (Owner::shared(), unique("docs"));
    owner.create(json!({ "url": own(&format!("{slug}/x")), "slug": format!("{slug}-old/x") }));
    owner
        .try_create(
            json!({ "slug": slug, "url": own(&format!("{slug}-old")), "forward_path": true }),
        )
        .assert_problem(422, "cycle")
        .assert_field("url");

    let host = owner.domain(json!({}));
    let help =
        owner.create(json!({ "domain": host, "slug": "help", "url": URL, "forward_path": true }));
    let not_found = json!({ "not_found_url": format!("https://{host}/help/missing") });
    owner
        .request("PATCH", &format!("/v1/domains/{host}"))
        .json(not_found)
        .send()
        .assert_status(200);
    owner.try_edit(&help, json!({ "forward_path": false })).assert_problem(422, "cycle");
}
