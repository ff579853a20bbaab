//! One link, and one domain.

use serde_json::{Value, json};

use super::{assert_states, each, of_bytes, of_chars, on_plan, url_of};
use crate::harness::{Instance, unique};
use crate::owner::{Owner, URL, encoded, path_of, text};

/// A link whose `field` has this size.
fn link_with(field: &str, size: usize) -> Value {
    let rule = |url| json!({ "when": { "os": ["ios"] }, "url": url });
    match field {
        "slug" => json!({ "slug": of_bytes(size) }),
        // The ligature has two bytes, and four once folded.
        "folded slug" => json!({ "slug": "և".repeat(size / 4) + &"a".repeat(size % 4) }),
        "url" => json!({ "url": url_of(size) }),
        "fallback_url" => json!({ "fallback_url": url_of(size) }),
        "rule's url" => json!({ "rules": [rule(url_of(size))] }),
        "variant's url" => json!({ "variants": [{ "url": url_of(size), "weight": 1 }] }),
        "card's image" => json!({ "card": { "image_url": url_of(size) } }),
        "aliases" => {
            json!({ "aliases": each(size, |n| format!("{n:02}{}", of_bytes(126)).into()) })
        }
        "variants" => json!({ "variants": vec![json!({ "url": URL, "weight": 10_000 }); size] }),
        "weight" => json!({ "variants": [{ "url": URL, "weight": size }] }),
        "tags" => json!({ "tags": each(size, |n| format!("{n:02}{}", of_chars(62)).into()) }),
        "tag" => json!({ "tags": [of_chars(size)] }),
        "rules" => json!({ "rules": vec![rule(URL.to_owned()); size] }),
        "title" => json!({ "title": of_chars(size) }),
        "card's title" => json!({ "card": { "title": of_chars(size) } }),
        "card's description" => json!({ "card": { "description": of_chars(size) } }),
        "max_clicks" => json!({ "max_clicks": size }),
        _ => panic!("{field}"),
    }
}

const FIELDS: [(&str, usize); 17] = [
    ("slug", 128),
    ("folded slug", 192),
    ("url", 8192),
    ("fallback_url", 8192),
    ("rule's url", 8192),
    ("variant's url", 8192),
    ("card's image", 8192),
    ("aliases", 20),
    ("variants", 20),
    ("weight", 10_000),
    ("tags", 50),
    ("tag", 64),
    ("rules", 250),
    ("title", 500),
    ("card's title", 500),
    ("card's description", 1000),
    ("max_clicks", 4_294_967_295),
];

/// The tenant's links, without what an import changes.
fn portable(owner: &Owner) -> Vec<Value> {
    let mut links = owner.list("/v1/links");
    for link in &mut links {
        for field in ["id", "version", "propagating", "short_url", "domain"] {
            link[field] = Value::Null;
        }
    }
    links
}

/// In either format, the owner's links come out and go into another tenant as they are.
#[track_caller]
fn assert_they_move(owner: &Owner) {
    for format in ["csv", "ndjson"] {
        let (file, other) =
            (owner.file_at(&format!("/v1/export?format={format}")), Owner::shared());
        let job = other.import(&format!("domain={}", other.domain(json!({}))), file);
        assert_eq!(job["problems"], json!([]), "{format}");
        assert!(portable(&other) == portable(owner), "{format}");
    }
}

#[test]
fn a_field_at_its_limit_is_followed_listed_exported_and_imported() {
    let owner = Owner::shared();
    let host = owner.domain(json!({}));
    let elsewhere = owner.site.fresh_isolate();
    for (field, limit) in FIELDS {
        let mut link = link_with(field, limit);
        link["domain"] = host.as_str().into();
        let link = owner.create(link);
        let location = text(link["variants"].get(0).map_or(&link["url"], |first| &first["url"]));
        owner.through(&elsewhere).visit(&link).assert_redirect(location).settle();
        for alias in link["aliases"].as_array().unwrap() {
            let path = format!("/{}", encoded(text(alias)));
            elsewhere.get(&path).host(&host).send().assert_redirect(URL);
        }
    }
    elsewhere.settle();
    assert_eq!(owner.list("/v1/links").len(), FIELDS.len());
    assert_they_move(&owner);
}

#[test]
fn a_field_past_its_limit_is_refused_with_the_limit_and_changes_nothing() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    for (field, limit) in FIELDS.into_iter().chain([("password", 256)]) {
        let past = match field {
            "password" => json!({ "password": of_bytes(limit + 1) }),
            _ => link_with(field, limit + 1),
        };
        assert_states(&owner.try_create(past.clone()), 422, limit);
        assert_states(&owner.try_edit(&link, past), 422, limit);
    }
    assert_eq!(owner.list("/v1/links"), [link]);
}

#[test]
fn the_longest_password_opens_its_link_and_a_longer_one_does_not() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "password": of_bytes(256) }));
    for (bytes, status) in [(256, 303), (257, 403)] {
        let form = format!("password={}", encoded(&of_bytes(bytes)));
        let request = owner.to("POST", &link, "").body("application/x-www-form-urlencoded", form);
        request.send().assert_status(status);
    }
}

/// Creates a link of exactly 32 KiB, having seen that one byte more is refused.
fn largest_link(owner: &Owner) -> Value {
    let variants = vec![json!({ "url": url_of(8000), "weight": 1 }); 4];
    let sized = |bytes| json!({ "url": url_of(bytes), "variants": variants, "tags": ["a"] });
    let refusal = owner.try_create(sized(1000)).assert_status(413).json();
    let taken: usize = text(&refusal["detail"]).split(' ').nth(3).unwrap().parse().unwrap();
    let room = 1000 + 32_768 - taken;
    assert_states(&owner.try_create(sized(room + 1)), 413, 32_768);
    owner.create(sized(room))
}

#[test]
fn the_largest_link_can_be_switched_off_and_moved_with_its_clicks() {
    let owner = Owner::shared();
    let link = largest_link(&owner);
    owner.visit(&link).assert_status(302).settle();
    assert_states(&owner.try_edit(&link, json!({ "title": "a" })), 413, 32_768);
    owner.edit(&link, json!({ "status": "disabled" }));
    assert_they_move(&owner);
}

#[test]
fn a_link_that_a_tags_new_name_took_past_the_limit_can_be_changed_but_not_grow() {
    let owner = Owner::shared();
    let link = largest_link(&owner);
    let rename = owner.request("PATCH", "/v1/tags/a").json(json!({ "name": of_chars(64) }));
    rename.send().assert_status(200);
    owner.edit(&link, json!({ "status": "disabled" }));
    owner.delete(&link);
    owner.request("POST", &format!("{}/restore", path_of(&link))).send().assert_status(200);
    assert_states(&owner.try_edit(&link, json!({ "title": "a" })), 413, 32_768);
}

#[test]
fn eight_short_links_can_stand_in_a_row_even_on_free_and_each_on_its_own_domain() {
    let site = Instance::shared().fresh_isolate_with(on_plan("free"));
    let owner = Owner::on(&site);
    let mut next = json!(URL);
    for _ in 0..8 {
        let link = owner.create(json!({ "url": next, "domain": owner.domain(json!({})) }));
        owner.visit(&link).assert_redirect(text(&next));
        next = link["short_url"].clone();
    }
    assert_states(&owner.try_create(json!({ "url": next })), 422, 8);
}

#[test]
fn a_destination_can_branch_to_512_places() {
    let owner = Owner::shared();
    let fork = |urls: Vec<Value>| {
        let rule = |url| json!({ "when": { "os": ["ios"] }, "url": url });
        let link = json!({ "url": urls[0], "rules": Vec::from_iter(urls[1..].iter().map(rule)) });
        owner.create(link)["short_url"].clone()
    };
    let leaves = |count| fork((0..count).map(|_| json!(URL.to_owned() + &unique(""))).collect());
    let (first, second) = (leaves(250), leaves(250));
    let to = |last| json!({ "url": fork(vec![first.clone(), second.clone(), leaves(last)]) });
    owner.create(to(12));
    assert_states(&owner.try_create(to(13)), 422, 512);
}

#[test]
fn a_path_of_2_kib_is_forwarded_even_to_the_longest_destination() {
    let (owner, slug) = (Owner::shared(), unique("deep"));
    let link = owner.create(json!({ "slug": slug, "url": url_of(8192), "forward_path": true }));
    let tail = |bytes: usize| format!("/{}", "a".repeat(bytes - slug.len() - 1));
    let location = text(&link["url"]).to_owned() + &tail(2048);
    owner.to("GET", &link, &tail(2048)).send().assert_redirect(&location);
    owner.to("GET", &link, &tail(2049)).send().assert_status(404);
}

#[test]
fn the_longest_host_holds_the_longest_slug_and_the_largest_app_files() {
    let owner = Owner::shared();
    let host = |bytes: usize| format!("{}{}", "a.".repeat(100), "b".repeat(bytes - 200));
    let register = |host| owner.as_operator("POST", "/v1/domains").json(json!({ "host": host }));
    assert_states(&register(host(254)).send(), 422, 253);
    register(host(253)).send().assert_status(201).settle();
    let host = host(253);
    let link = owner.create(json!({ "domain": host, "slug": "և".repeat(48) }));
    assert!(owner.site.kv_keys(&format!("link@{host}:")).len() == 1);
    owner.through(&owner.site.fresh_isolate()).visit(&link).assert_redirect(URL);
    owner.request("GET", &format!("{}/qr", path_of(&link))).send().assert_status(200);

    let object = |bytes: usize| json!({ "a": of_bytes(bytes - 8) });
    let array = |bytes: usize| json!([of_bytes(bytes - 4)]);
    for (field, name, [most, past]) in [
        ("apple_app_site_association", "apple-app-site-association", [32_768, 32_769].map(object)),
        ("assetlinks", "assetlinks.json", [32_768, 32_769].map(array)),
    ] {
        let change = owner.request("PATCH", &format!("/v1/domains/{host}"));
        change.clone().json(json!({ field: most })).send().assert_status(200).settle();
        assert_states(&change.json(json!({ field: past })).send(), 422, 32_768);
        let elsewhere = owner.site.fresh_isolate();
        let served = elsewhere.get(&format!("/.well-known/{name}")).host(&host).send();
        assert_eq!((served.body.len(), served.json()), (32_768, most));
    }
}
