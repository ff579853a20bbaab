//! What a slug may be, and who may have it.

use serde_json::json;

use crate::harness::{Instance, Options, unique};
use crate::owner::{Owner, URL, at_once, count_status, encoded};

#[test]
fn case_and_trailing_punctuation_make_no_difference() {
    let (owner, slug) = (Owner::shared(), unique("Menu"));
    owner.create(json!({ "slug": slug }));
    let lower = slug.to_lowercase();
    let tails = ["/", ".", ").", ",", "!", "%22", "%E3%80%82", "%20", "/."]
        .map(|tail| format!("{lower}{tail}"));
    for path in tails.iter().chain([&slug.to_uppercase()]) {
        owner.site.get(&format!("/{path}")).send().assert_redirect(URL);
    }
    owner
        .try_create(json!({ "slug": lower }))
        .assert_problem(409, "slug_taken")
        .assert_field("slug");
    assert_eq!(owner.list("/v1/links")[0]["slug"], slug);
}

#[test]
fn slugs_may_be_in_any_script_and_have_emoji_dots_and_slashes() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let longest = "a".repeat(128);
    for slug in [
        "지도",
        "🌵",
        "👩‍👩‍👧",
        "🇩🇪",
        "setup.sh",
        "docs/v2",
        "a_b",
        "apps",
        "v10",
        "index.html",
        "~me",
        "हिन्दी",
        &longest,
    ] {
        let url = format!("{URL}{}", encoded(slug));
        let link = owner.create(json!({ "slug": slug, "url": url }));
        assert_eq!(link["slug"], slug);
        owner.through(&site.fresh_isolate()).visit(&link).assert_redirect(&url);
    }
    site.get("/지도").send().assert_status(302);
    // The same word, decomposed as macOS writes it.
    site.get(&format!("/{}", encoded("\u{110c}\u{1175}\u{1103}\u{1169}")))
        .send()
        .assert_status(302);
}

#[test]
fn slugs_that_could_not_be_visited_are_refused_with_their_cause() {
    let owner = Owner::shared();
    for (slug, cause) in [
        ("a?b", "must not contain '?'"),
        ("a b", "must not contain ' '"),
        ("a\u{202e}b", "must not contain"),
        ("100%", "must not contain '%'"),
        ("t.example:a", "must not contain ':'"),
        ("", "must not be empty"),
        (".env", "start or end"),
        ("a/", "start or end"),
        ("a/../b", "between slashes"),
        ("a//b", "between slashes"),
        (&"a".repeat(129), "128 bytes"),
        ("v1", "reserved"),
        ("APP", "reserved"),
        ("v1/x", "reserved"),
        ("robots.txt", "reserved"),
        ("cdn-cgi/trace", "reserved"),
    ] {
        owner
            .try_create(json!({ "slug": slug }))
            .assert_problem(422, "invalid")
            .assert_field("slug")
            .assert_says(cause);
    }
}

#[test]
fn one_tenant_owns_each_first_segment_of_the_shared_domain() {
    let (owner, stranger) = (Owner::shared(), Owner::shared());
    let (parent, child) = (unique("docs"), unique("blog"));
    owner.create(json!({ "slug": parent }));
    owner.create(json!({ "slug": format!("{child}/one") }));
    for slug in [format!("{parent}/login"), child.clone(), format!("{child}/two")] {
        stranger.try_create(json!({ "slug": slug })).assert_problem(409, "slug_taken");
        owner.create(json!({ "slug": slug }));
    }
    stranger.create(json!({ "slug": format!("{parent}.new") }));

    let (segment, owners) = (unique("raced"), [owner, stranger]);
    let answers = at_once(8, |index| {
        owners[index % 2].try_create(json!({ "slug": format!("{segment}/{index}") }))
    });
    assert_eq!((count_status(&answers, 201), count_status(&answers, 409)), (4, 4));
}

#[test]
fn a_deleted_links_slug_stays_with_its_tenant() {
    let (owner, stranger, slug) = (Owner::shared(), Owner::shared(), unique("poster"));
    owner.delete(&owner.create(json!({ "slug": slug })));
    stranger.try_create(json!({ "slug": slug })).assert_problem(409, "slug_taken");
    let again = owner.create(json!({ "slug": slug, "url": "https://example.com/again" }));
    owner.visit(&again).assert_redirect("https://example.com/again");
}
