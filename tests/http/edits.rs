//! Changing, renaming, deleting and restoring a link, and its history.

use serde_json::{Value, json};

use crate::harness::unique;
use crate::owner::{Owner, URL, at_once, count_status, path_of, text};

const NEW: &str = "https://example.com/new";

fn without_stamps(mut link: Value) -> Value {
    link.as_object_mut()
        .unwrap()
        .retain(|name, _| !["version", "updated_at", "clicks"].contains(&name.as_str()));
    link
}

#[test]
fn a_patch_changes_the_fields_that_it_names_and_no_others() {
    let owner = Owner::shared();
    let mut link = owner.create(json!({
        "title": "T", "tags": ["a"], "expires_at": "2090-01-01T00:00:00Z", "forward_query": false,
        "password": "sesame", "rules": [{ "when": { "country": ["DE"] }, "url": URL }],
    }));
    for (patch, field, value) in [
        (json!({ "expires_at": null }), "expires_at", Value::Null),
        (json!({ "url": NEW }), "url", json!(NEW)),
        (json!({ "forward_query": null }), "forward_query", json!(true)),
        (json!({ "tags": [" b", "b", "a"] }), "tags", json!(["b", "a"])),
        (json!({ "password": null }), "has_password", json!(false)),
    ] {
        let edited = owner.edit(&link, patch);
        assert_eq!(edited["version"], link["version"].as_u64().unwrap() + 1);
        link[field] = value;
        assert_eq!(without_stamps(edited), without_stamps(link.clone()));
        link = owner.get(&path_of(&link));
    }
    owner
        .try_edit(&link, json!({ "url": null }))
        .assert_problem(422, "invalid")
        .assert_field("url");
    owner
        .try_edit(&link, json!({ "slug": null }))
        .assert_problem(422, "invalid")
        .assert_field("slug");
}

#[test]
fn only_what_a_visitor_would_notice_costs_a_kv_write() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    let same = owner.try_edit(&link, json!({ "url": URL, "slug": link["slug"] }));
    assert_eq!((&same.json()["version"], same.operations().d1_rows_written), (&json!(1), 0));
    assert_eq!(
        owner.try_edit(&link, json!({ "title": "T", "tags": ["a"] })).operations().kv_writes,
        0
    );
    let operations = owner.try_edit(&link, json!({ "url": NEW })).operations();
    assert_eq!((operations.kv_writes, operations.d1_calls), (1, 3));
}

#[test]
fn if_match_lets_one_of_many_concurrent_edits_through() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    let patch = |tag: &str, title: String| {
        owner
            .request("PATCH", &path_of(&link))
            .header("If-Match", tag)
            .json(json!({ "title": title }))
            .send()
    };
    let answers = at_once(10, |index| patch("\"1\"", index.to_string()));
    assert_eq!((count_status(&answers, 200), count_status(&answers, 412)), (1, 9));
    assert_eq!(patch("W/\"2\"", "weak".into()).assert_status(200).header("ETag"), Some("\"3\""));
    patch("3", "bare".into()).assert_status(200);
    patch("soon", "x".into()).assert_problem(422, "invalid").assert_field("If-Match");
    owner
        .request("DELETE", &path_of(&link))
        .header("If-Match", "1")
        .send()
        .assert_problem(412, "version_mismatch");
}

#[test]
fn concurrent_edits_without_if_match_all_land_in_some_order() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    at_once(20, |index| owner.edit(&link, json!({ "url": format!("{URL}{index}") })));
    let last = owner.get(&path_of(&link));
    assert_eq!(last["version"], 21);
    assert_eq!(owner.list(&format!("{}/history?limit=8", path_of(&link))).len(), 21);
    owner.visit(&link).assert_redirect(text(&last["url"]));
}

#[test]
fn a_rename_keeps_the_old_slug_working_through_later_edits() {
    let (owner, new_slug) = (Owner::shared(), unique("renamed"));
    let old = owner.create(json!({}));
    // An edit form sends the aliases that it was opened with.
    let new = owner.edit(&old, json!({ "slug": new_slug, "aliases": [] }));
    assert_eq!(new["aliases"], json!([old["slug"]]));
    owner.edit(&new, json!({ "url": NEW }));
    let elsewhere = owner.site.fresh_isolate();
    for link in [&old, &new] {
        owner.through(&elsewhere).visit(link).assert_redirect(NEW);
    }
    owner.try_create(json!({ "slug": old["slug"] })).assert_problem(409, "slug_taken");

    assert_eq!(
        owner.edit(&new, json!({ "slug": new_slug.to_uppercase() }))["aliases"],
        json!([old["slug"]])
    );
    assert_eq!(
        owner.edit(&new, json!({ "slug": old["slug"] }))["aliases"],
        json!([new_slug.to_uppercase()])
    );
    owner.edit(&new, json!({ "aliases": null }));
    owner.visit(&new).assert_status(410);
    owner.visit(&old).assert_redirect(NEW);
}

#[test]
fn a_rename_past_the_most_aliases_is_refused_and_drops_none() {
    let owner = Owner::shared();
    let aliases: Vec<String> = (0..20).map(|_| unique("alias")).collect();
    let link = owner.create(json!({ "aliases": aliases }));
    owner
        .try_edit(&link, json!({ "slug": unique("more") }))
        .assert_problem(422, "invalid")
        .assert_field("aliases");
    owner.site.get(&format!("/{}", aliases[0])).send().assert_redirect(URL);
}

#[test]
fn a_disabled_or_deleted_link_is_gone_until_it_is_brought_back() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    owner.edit(&link, json!({ "status": "disabled" }));
    owner.visit(&link).assert_status(410);
    owner.edit(&link, json!({ "status": "active" }));
    owner.visit(&link).assert_redirect(URL);

    owner.delete(&link);
    owner.delete(&link);
    owner.through(&owner.site.fresh_isolate()).visit(&link).assert_status(410);
    assert_eq!(owner.site.kv_get(&format!("link:{}", text(&link["slug"]))).unwrap().value, "");
    assert_eq!(
        (owner.list("/v1/links").len(), &owner.get(&path_of(&link))["status"]),
        (0, &json!("deleted"))
    );
    owner.try_edit(&link, json!({ "title": "T" })).assert_problem(409, "conflict");
    owner.request("POST", &format!("{}/restore", path_of(&link))).send().assert_status(200);
    owner.visit(&link).assert_redirect(URL);
}

#[test]
fn a_restore_never_takes_a_slug_from_the_link_that_has_it_now() {
    let (owner, alias) = (Owner::shared(), unique("alias"));
    let first = owner.create(json!({ "aliases": [alias] }));
    owner.delete(&first);
    let second = owner.create(json!({ "slug": first["slug"], "url": NEW }));
    let restore = format!("{}/restore", path_of(&first));
    owner.request("POST", &restore).send().assert_problem(409, "slug_taken");

    let restored =
        owner.post(&restore, json!({ "slug": unique("back") })).assert_status(200).json();
    assert_eq!(restored["aliases"], json!([alias]));
    owner.visit(&restored).assert_redirect(URL);
    owner.delete(&restored);
    owner.visit(&second).assert_redirect(NEW);
}

#[test]
fn history_says_who_changed_what_and_leads_back() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "title": "First" }));
    let renamed = owner
        .as_operator("PATCH", &path_of(&link))
        .json(json!({ "url": NEW, "slug": unique("later"), "password": "one" }))
        .send()
        .json();
    owner.edit(&link, json!({ "password": "two" }));
    let revert = format!("{}/revert", path_of(&link));
    let reverted = owner.post(&revert, json!({ "version": 1 })).assert_status(200).json();
    assert_eq!((&reverted["url"], &reverted["slug"]), (&link["url"], &link["slug"]));
    assert_eq!(
        (&reverted["aliases"], &reverted["has_password"]),
        (&json!([renamed["slug"]]), &json!(true))
    );
    owner
        .post(&revert, json!({ "version": 9 }))
        .assert_problem(422, "invalid")
        .assert_field("version");

    let history = owner.list(&format!("{}/history?limit=3", path_of(&link)));
    let summary = |entry: &Value| {
        let fields: Vec<&str> = entry["changes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|change| text(&change["field"]))
            .collect();
        format!(
            "{} {} by {}: {}",
            entry["version"],
            text(&entry["action"]),
            text(&entry["actor"]["name"]),
            fields.join(" ")
        )
    };
    let expected = [
        "4 revert by test: aliases slug url",
        "3 update by test: password",
        "2 update by Operator: aliases has_password slug url",
        "1 create by test: slug title url",
    ];
    assert_eq!(history.iter().map(summary).collect::<Vec<_>>(), expected);
    assert_eq!(history[2]["changes"][3], json!({ "field": "url", "from": URL, "to": NEW }));
    assert_eq!(history[2]["at"], renamed["updated_at"]);
}
