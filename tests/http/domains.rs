//! Custom domains.

use serde_json::json;

use crate::harness::{Instance, Options, unique};
use crate::owner::{Owner, URL, at_once, path_of};

const HOSTED: &str = "https://example.com/hosted";

#[test]
fn a_domain_has_slugs_of_its_own_at_one_kv_read_each() {
    let (owner, slug) = (Owner::shared(), unique("a"));
    let host = owner.domain(json!({}));
    let default = owner.create(json!({ "slug": slug }));
    owner.site.get(&format!("/{slug}")).host(&host).send().assert_status(404);
    let hosted =
        owner.create(json!({ "slug": slug, "domain": host.to_uppercase(), "url": HOSTED }));
    let second = owner.create(json!({ "domain": host }));
    assert_eq!(hosted["short_url"], format!("https://{host}/{slug}"));
    assert_eq!(owner.site.kv_get(&format!("link@{host}:{slug}")).unwrap().value, HOSTED);

    let site = owner.site.fresh_isolate();
    let owner = owner.through(&site);
    assert_eq!(owner.visit(&hosted).assert_redirect(HOSTED).operations().kv_reads, 2);
    let operations = owner.visit(&second).assert_redirect(URL).operations();
    assert_eq!((operations.kv_reads, operations.d1_calls), (1, 0));
    owner.visit(&default).assert_redirect(URL);
    owner
        .to("GET", &hosted, "")
        .host(&format!("{}.:443", host.to_uppercase()))
        .send()
        .assert_redirect(HOSTED);
    owner
        .try_edit(&default, json!({ "domain": host }))
        .assert_problem(422, "invalid")
        .assert_field("domain");
}

#[test]
fn a_host_belongs_to_one_tenant() {
    let (owner, stranger) = (Owner::shared(), Owner::shared());
    let host = owner.domain(json!({}));
    stranger
        .try_create(json!({ "domain": host }))
        .assert_problem(422, "invalid")
        .assert_field("domain");
    let register = |host: &str| {
        stranger.as_operator("POST", "/v1/domains").json(json!({ "host": host })).send()
    };
    register(&host).assert_problem(409, "conflict");
    for host in [
        "localhost",
        "a.workers.dev",
        "192.0.2.1",
        "https://t.example",
        "t.example:8080",
        "*.example",
        "",
    ] {
        register(host).assert_problem(422, "invalid").assert_field("host");
    }
    let own = stranger
        .as_operator("POST", "/v1/domains")
        .host("api.example")
        .json(json!({ "host": "api.example" }));
    own.send().assert_problem(422, "invalid").assert_says("default domain");
}

#[test]
fn an_unregistered_host_is_the_default_domain_until_default_host_is_set() {
    let owner = Owner::shared();
    let (link, host) = (owner.create(json!({})), owner.domain(json!({})));
    owner.to("GET", &link, "").host("other.example").send().assert_redirect(URL);
    // There the API would give short URLs that do not work.
    owner.request("GET", "/v1/links").host(&host).send().assert_problem(404, "not_found");

    let site =
        Instance::shared().fresh_isolate_with(Options::default().var("DEFAULT_HOST", "S.example"));
    let owner = owner.through(&site);
    assert_eq!(
        owner
            .to("GET", &link, "")
            .host("s.example")
            .send()
            .assert_redirect(URL)
            .operations()
            .kv_reads,
        1
    );
    owner.to("GET", &link, "").host("x.y.workers.dev").send().assert_redirect(URL);
    owner.to("GET", &link, "").host("other.example").send().assert_status(404);
    owner
        .request("GET", &path_of(&link))
        .host(&host)
        .send()
        .assert_says("\"short_url\":\"https://s.example/");
    assert_eq!(owner.create(json!({ "domain": "s.example" }))["domain"], json!(null));
}

#[test]
fn a_domain_may_be_case_sensitive_which_is_fixed_while_it_has_links() {
    let owner = Owner::shared();
    let host = owner.domain(json!({ "case_sensitive": true }));
    let links = ["3xAbC", "3xabc"].map(|slug| {
        owner.create(json!({ "domain": host, "slug": slug, "url": format!("{URL}{slug}") }))
    });
    owner.visit(&links[0]).assert_redirect("https://example.com/3xAbC");
    owner.visit(&links[1]).assert_redirect("https://example.com/3xabc");
    owner.site.get("/3XABC").host(&host).send().assert_status(404);

    let fold = owner
        .request("PATCH", &format!("/v1/domains/{host}"))
        .json(json!({ "case_sensitive": false }));
    fold.clone().send().assert_problem(409, "conflict").assert_says("2 links");
    links.iter().for_each(|link| owner.delete(link));
    fold.send().assert_status(200);
    let restore =
        |index: usize| owner.request("POST", &format!("{}/restore", path_of(&links[index]))).send();
    restore(0).assert_status(200);
    restore(1).assert_problem(409, "slug_taken");
    owner.site.get("/3XABC").host(&host).send().assert_redirect("https://example.com/3xAbC");
}

#[test]
fn a_domain_has_its_own_root_not_found_page_and_app_files() {
    let owner = Owner::shared();
    let (apple, android) =
        (json!({ "applinks": { "details": [] } }), json!([{ "relation": ["x"] }]));
    let host = owner.domain(json!({ "root_url": HOSTED, "not_found_url": URL, "apple_app_site_association": apple, "assetlinks": android }));
    let site = owner.site.fresh_isolate();
    let get = |path: &str| site.get(path).host(&host).send();
    get("/?a=1").assert_redirect("https://example.com/hosted?a=1");
    get("/unknown").assert_redirect(URL);
    for (path, file) in [
        ("/.well-known/apple-app-site-association", &apple),
        ("/apple-app-site-association", &apple),
        ("/.well-known/assetlinks.json", &android),
    ] {
        assert_eq!(
            (&get(path).json(), get(path).header("Content-Type")),
            (file, Some("application/json"))
        );
        site.get(path).send().assert_status(404);
    }

    let patch = |body| {
        owner.through(&site).request("PATCH", &format!("/v1/domains/{host}")).json(body).send()
    };
    patch(json!({ "assetlinks": "[]" })).assert_problem(422, "invalid").assert_says("JSON array");
    let changed =
        patch(json!({ "not_found_url": null, "assetlinks": null })).assert_status(200).json();
    assert_eq!(
        (&changed["root_url"], &changed["apple_app_site_association"]),
        (&json!(HOSTED), &apple)
    );
    get("/unknown").assert_status(404);
    get("/.well-known/assetlinks.json").assert_status(404);
    assert_eq!(owner.list("/v1/domains"), [changed]);
}

#[test]
fn a_domain_that_changes_hands_carries_nothing_over() {
    let (first, second) = (Owner::shared(), Owner::shared());
    let host = first.domain(json!({}));
    let old = first.create(json!({ "domain": host, "slug": "a" }));
    let remove = first.as_operator("DELETE", &format!("/v1/domains/{host}"));
    remove.clone().send().assert_problem(409, "conflict");
    first.delete(&old);
    remove.send().assert_status(204).settle();
    assert_eq!(first.site.kv_get(&format!("domain:{host}")).unwrap().metadata["s"], "deleted");

    second
        .as_operator("POST", "/v1/domains")
        .json(json!({ "host": host }))
        .send()
        .assert_status(201);
    second.visit(&old).assert_status(404);
    let new = second.create(json!({ "domain": host, "slug": "a", "url": HOSTED }));
    first
        .request("POST", &format!("{}/restore", path_of(&old)))
        .send()
        .assert_problem(422, "invalid")
        .assert_field("domain");
    first.set(json!({ "status": "suspended" }));
    second.visit(&new).assert_redirect(HOSTED);
}

#[test]
fn a_removed_domains_links_do_not_fall_to_the_default_domain() {
    let (owner, other) = (Owner::shared(), Owner::shared());
    let (host, theirs) = (owner.domain(json!({})), other.create(json!({})));
    let printed = owner.create(json!({ "domain": host, "slug": theirs["slug"], "url": HOSTED }));
    owner.delete(&printed);
    owner.as_operator("DELETE", &format!("/v1/domains/{host}")).send().assert_status(204).settle();
    owner.through(&owner.site.fresh_isolate()).visit(&printed).assert_status(404);
    let reported = json!({ "url": printed["short_url"] });
    owner.site.post("/v1/admin/takedowns").admin().json(reported).send().assert_status(404);
    other.visit(&theirs).assert_redirect(URL);
}

#[test]
fn a_domain_is_never_removed_from_under_a_new_link() {
    let owner = Owner::shared();
    for _ in 0..5 {
        let host = owner.domain(json!({}));
        let statuses = at_once(2, |index| match index {
            0 => owner.try_create(json!({ "domain": host })).status,
            _ => owner.as_operator("DELETE", &format!("/v1/domains/{host}")).send().status,
        });
        assert!(statuses == [201, 409] || statuses == [422, 204], "{statuses:?}");
    }
}
