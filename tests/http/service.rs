//! Health, the settings, and what every route of the API has in common.

use serde_json::json;

use crate::harness::{Instance, Options};
use crate::owner::{Owner, URL};

#[test]
fn health_needs_no_key() {
    assert_eq!(
        Instance::shared().get("/v1/health").send().assert_status(200).json()["status"],
        "ok"
    );
}

#[test]
fn with_no_admin_token_or_a_short_one_the_api_is_closed_and_links_still_work() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    for (options, token) in [
        (Options::default().without("ADMIN_TOKEN"), ""),
        (Options::default().var("ADMIN_TOKEN", "short"), "short"),
    ] {
        let site = owner.site.fresh_isolate_with(options);
        for request in [
            site.post("/v1/links").key(token),
            site.get("/v1/links").key(&owner.key),
            site.get("/v1/health"),
        ] {
            request.send().assert_problem(503, "not_configured").assert_says("ADMIN_TOKEN");
        }
        owner.through(&site).visit(&link).assert_redirect(URL);
    }
}

#[test]
fn health_names_what_is_missing_or_mistyped() {
    for (options, name) in [
        (Options::default().without("LINKS"), "LINKS"),
        (Options::default().without("DB"), "DB"),
        (Options::default().var("PLAN", "pro"), "PLAN"),
        (Options::default().var("DEFAULT_HOST", "https://go.example"), "DEFAULT_HOST"),
        (Options::default().var("CLICK_RETENTION_DAYS", "90d"), "CLICK_RETENTION_DAYS"),
        (Options::default().var("BLOCKED_HOSTS", "a.example, b.example/x"), "b.example/x"),
    ] {
        let site = Instance::shared().fresh_isolate_with(options);
        site.get("/v1/health").send().assert_problem(503, "not_configured").assert_says(name);
    }
    let bare = Instance::start(Options::default().unmigrated());
    bare.get("/v1/health")
        .send()
        .assert_problem(503, "not_configured")
        .assert_says("0001_links.sql");
    bare.get("/v1/links")
        .admin()
        .send()
        .assert_problem(503, "not_configured")
        .assert_says("migrations");
    bare.get("/menu").send().assert_status(503);
}

#[test]
fn unknown_routes_and_methods_get_problem_documents() {
    let site = Instance::shared();
    for path in [
        "/v1",
        "/v1/",
        "/v1/nothing",
        "/v1/links/x",
        "/v1/links/%ff",
        "/v1/links/lnk_ffffffffffffff",
    ] {
        site.get(path).admin().send().assert_problem(404, "not_found");
    }
    let answer = site.request("PUT", "/v1/links").admin().send();
    assert_eq!(answer.assert_problem(405, "method_not_allowed").header("Allow"), Some("POST, GET"));
    assert_eq!(answer.header("Cache-Control"), Some("private, no-store"));
}

#[test]
fn any_page_may_use_a_bearer_key_but_never_the_cookie() {
    let site = Instance::shared();
    let preflight =
        site.request("OPTIONS", "/v1/links").header("Origin", "https://app.example").send();
    assert!(
        preflight
            .assert_status(204)
            .header("Access-Control-Allow-Headers")
            .unwrap()
            .contains("authorization")
    );
    for answer in
        [preflight, site.get("/v1/links").send(), site.get("/v1/links?limit=1").admin().send()]
    {
        assert_eq!(answer.header("Access-Control-Allow-Origin"), Some("*"));
        assert_eq!(answer.header("Access-Control-Allow-Credentials"), None);
    }
}

#[test]
fn links_survive_a_kill_and_restart() {
    let mut site = Instance::start(Options::default());
    site.post("/v1/links")
        .admin()
        .json(json!({ "url": URL, "slug": "kept" }))
        .send()
        .assert_status(201);
    site.restart();
    site.get("/kept").send().assert_redirect(URL);
}
