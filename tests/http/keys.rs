//! Keys, and the cookie that a browser trades one for.

use serde_json::json;

use crate::harness::{ADMIN_TOKEN, Instance, Options, Request};
use crate::owner::{Owner, URL, in_seconds, text};

#[test]
fn a_key_is_shown_once_stored_hashed_and_fails_as_soon_as_it_is_revoked() {
    let owner = Owner::shared();
    let made = owner
        .post("/v1/keys", json!({ "name": "CI", "scopes": ["links:read"] }))
        .assert_status(201)
        .json();
    let key = text(&made["key"]);
    let elsewhere = owner.site.fresh_isolate();
    let used = elsewhere.get("/v1/links").key(key);
    assert_eq!(made["last_used_on"], json!(null));
    assert_eq!(used.clone().send().assert_status(200).operations().d1_rows_written, 1);
    assert_eq!(used.clone().send().assert_status(200).operations().d1_rows_written, 0);

    let listed = owner
        .list("/v1/keys?limit=1")
        .into_iter()
        .find(|listed| listed["id"] == made["id"])
        .unwrap();
    assert_eq!(text(&listed["last_used_on"]).len(), 10);
    let stored = owner.site.sql("SELECT * FROM api_keys WHERE tenant = ?1", json!([owner.id]));
    assert!(!json!([listed, stored]).to_string().contains(&key[7..]));

    owner.request("DELETE", &format!("/v1/keys/{}", text(&made["id"]))).send().assert_status(204);
    assert_eq!(
        used.send().assert_problem(401, "unauthorized").header("WWW-Authenticate"),
        Some("Bearer")
    );
}

#[test]
fn a_key_expires() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let (expiry, wait) = in_seconds(5);
    let new = json!({ "name": "Brief", "scopes": ["admin"], "expires_at": expiry });
    let request =
        owner.site.get("/v1/links").key(text(&owner.post("/v1/keys", new.clone()).json()["key"]));
    request.clone().send().assert_status(200);
    wait();
    request.send().assert_problem(401, "unauthorized").assert_says("expired");
    owner.post("/v1/keys", new).assert_problem(422, "invalid").assert_field("expires_at");
}

#[test]
fn a_key_that_can_only_create_cannot_change_links_in_bulk_or_act_as_another_tenant() {
    let creator = Owner::shared().with_scopes(&["links:create"]);
    let link = creator.bulk(json!({ "create": [{ "url": URL }] }))[0]["link"].clone();
    for body in [json!({ "update": [{ "id": link["id"] }] }), json!({ "delete": [link["id"]] })] {
        creator
            .post("/v1/links/bulk", body)
            .assert_problem(403, "forbidden")
            .assert_says("links:write");
    }
    creator
        .request("POST", "/v1/links")
        .header("X-Tenant", "default")
        .json(json!({ "url": URL }))
        .send()
        .assert_problem(403, "forbidden");
    creator.with_scopes(&["links:write"]).create(json!({}));
}

fn sign_in(site: &Instance, key: &str) -> String {
    let answer = site.post("/v1/session").key(key).send();
    answer.assert_status(201).header("Set-Cookie").unwrap().split(';').next().unwrap().to_owned()
}

fn by_cookie(site: &Instance, method: &str, path: &str, cookie: &str) -> Request {
    site.request(method, path)
        .header("Cookie", format!("other=1; {cookie}"))
        .header("Origin", site.origin())
}

#[test]
fn a_cookie_is_locked_down_and_writes_only_from_its_own_origin() {
    let owner = Owner::shared();
    let secure = owner.request("POST", "/v1/session").https().send();
    let attributes = secure.header("Set-Cookie").unwrap();
    assert!(
        attributes.starts_with("__Host-")
            && attributes.ends_with("; Path=/; Max-Age=1209600; HttpOnly; SameSite=Strict; Secure")
    );

    let cookie = sign_in(owner.site, &owner.key);
    let create = by_cookie(owner.site, "POST", "/v1/links", &cookie).json(json!({ "url": URL }));
    create.clone().header("Origin", "http://127.0.0.1:1").send().assert_problem(403, "forbidden");
    create.clone().without_header("Origin").send().assert_problem(403, "forbidden");
    create.send().assert_status(201);
    assert_eq!(owner.list("/v1/links").len(), 1);
    by_cookie(owner.site, "POST", "/v1/session", &cookie)
        .send()
        .assert_problem(401, "unauthorized");
}

#[test]
fn a_sign_in_ends_by_signing_out_by_age_or_with_its_key() {
    let owner = Owner::shared();
    let status = |cookie: &str| by_cookie(owner.site, "GET", "/v1/session", cookie).send().status;
    let [first, second, third] = [(); 3].map(|()| sign_in(owner.site, &owner.key));
    by_cookie(owner.site, "DELETE", "/v1/session", &first).send().assert_status(204);
    assert_eq!([status(&first), status(&second)], [401, 200]);
    by_cookie(owner.site, "DELETE", "/v1/session?everywhere=true", &second)
        .send()
        .assert_status(204);
    assert_eq!([status(&second), status(&third)], [401, 401]);

    let old = sign_in(owner.site, &owner.key);
    owner.site.sql("UPDATE sign_ins SET expires_at = 1 WHERE key_hash IN (SELECT hash FROM api_keys WHERE tenant = ?1)", json!([owner.id]));
    let last = sign_in(owner.site, &owner.key);
    assert_eq!([status(&old), status(&last)], [401, 200]);
    let key = owner.get("/v1/session")["key"]["id"].clone();
    owner.request("DELETE", &format!("/v1/keys/{}", text(&key))).send().assert_status(204);
    assert_eq!(status(&last), 401);
}

#[test]
fn changing_the_admin_token_ends_the_operators_sign_ins() {
    let site = Instance::shared();
    let cookie = sign_in(site, ADMIN_TOKEN);
    assert_eq!(by_cookie(site, "GET", "/v1/session", &cookie).send().json()["operator"], true);
    let changed = site.fresh_isolate_with(Options::default().var("ADMIN_TOKEN", "x".repeat(32)));
    by_cookie(&changed, "GET", "/v1/tenants", &cookie).send().assert_problem(401, "unauthorized");
}
