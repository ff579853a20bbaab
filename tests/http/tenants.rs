//! What the operator can do about tenants: quotas, suspension and takedowns.

use serde_json::{Value, json};

use crate::harness::{Instance, Options, unique};
use crate::owner::{Owner, URL, at_once, count_status, encoded, path_of, text};

#[test]
fn tenants_are_created_listed_and_acted_as() {
    let site = Instance::shared();
    let made = site
        .post("/v1/tenants")
        .admin()
        .json(json!({ "name": "Sales", "link_quota": 5 }))
        .send()
        .assert_status(201)
        .json();
    assert_eq!(
        (&made["status"], &made["link_quota"], &made["link_count"]),
        (&json!("active"), &json!(5), &json!(0))
    );
    let operator = Owner { site, id: "default".into(), key: crate::harness::ADMIN_TOKEN.into() };
    let tenants = operator.list("/v1/tenants?limit=7");
    assert!(tenants.iter().any(|tenant| tenant["id"] == "default") && tenants.contains(&made));
    assert!(tenants.is_sorted_by_key(|tenant| text(&tenant["name"]).to_ascii_lowercase()));
    site.get("/v1/links")
        .admin()
        .header("X-Tenant", "nobody")
        .send()
        .assert_problem(404, "not_found");
    site.post("/v1/tenants")
        .admin()
        .json(json!({ "name": " " }))
        .send()
        .assert_problem(422, "invalid")
        .assert_field("name");
}

#[test]
fn tenants_are_found_by_the_start_of_their_names() {
    let site = Instance::shared();
    let start = unique("team");
    for rest in ["a", "B: x", "B: x", "b: Y", "c"] {
        let name = format!("{start} {rest}");
        site.post("/v1/tenants").admin().json(json!({ "name": name })).send().assert_status(201);
    }
    let operator = Owner { site, id: "default".into(), key: crate::harness::ADMIN_TOKEN.into() };
    let prefix = encoded(&format!("{} b", start.to_uppercase()));
    let found = operator.list(&format!("/v1/tenants?limit=1&prefix={prefix}"));
    let rests: Vec<_> =
        found.iter().map(|tenant| &text(&tenant["name"])[start.len() + 1..]).collect();
    assert_eq!(rests, ["B: x", "B: x", "b: Y"]);
    assert_ne!(found[0]["id"], found[1]["id"]);
}

#[test]
fn a_quota_holds_under_races() {
    let owner = Owner::shared();
    owner.set(json!({ "link_quota": 10 }));
    let answers = at_once(40, |_| owner.try_create(json!({})));
    assert_eq!((count_status(&answers, 201), count_status(&answers, 403)), (10, 30));

    owner.set(json!({ "link_quota": 35 }));
    let results =
        at_once(4, |_| owner.bulk(json!({ "create": vec![json!({ "url": URL }); 10] }))).concat();
    assert_eq!(
        results.iter().filter(|result| result["error"]["code"] == "quota_exceeded").count(),
        15
    );
    assert_eq!(owner.list("/v1/links").len(), 35);
}

#[test]
fn a_tenant_over_its_quota_can_edit_and_delete_but_not_create_or_restore() {
    let owner = Owner::shared();
    let links = [owner.create(json!({})), owner.create(json!({}))];
    owner.set(json!({ "link_quota": 1 }));
    owner.edit(&links[0], json!({ "title": "Still mine" }));
    owner.delete(&links[0]);
    owner.try_create(json!({})).assert_problem(403, "quota_exceeded");
    let restore = owner.request("POST", &format!("{}/restore", path_of(&links[0])));
    restore.clone().send().assert_problem(403, "quota_exceeded");
    assert_eq!(owner.set(json!({ "name": "Renamed" }))["link_quota"], 1);
    owner.set(json!({ "link_quota": null }));
    restore.send().assert_status(200);
}

#[test]
fn a_suspended_tenants_links_stop_and_come_back_as_they_were() {
    let (owner, bystander) = (Owner::shared(), Owner::shared());
    let host = owner.domain(json!({ "root_url": URL }));
    let fallen_back = json!({ "expires_at": "2020-01-01T00:00:00Z", "fallback_url": URL });
    let links = [
        json!({}),
        json!({ "domain": host }),
        fallen_back,
        json!({ "password": "sesame" }),
        json!({ "status": "disabled" }),
    ];
    let (links, other) = (links.map(|link| owner.create(link)), bystander.create(json!({})));
    let statuses = |site: &Instance| {
        let root = site.get("/").host(&host).send().status;
        (links.each_ref().map(|link| owner.through(site).visit(link).status), root)
    };
    let before = statuses(owner.site);
    assert_eq!(before, ([302, 302, 302, 200, 410], 302));

    assert_eq!(owner.set(json!({ "status": "suspended" }))["propagating"], false);
    assert_eq!([statuses(owner.site), statuses(&owner.site.fresh_isolate())], [([410; 5], 410); 2]);
    owner.request("GET", "/v1/links").send().assert_problem(403, "tenant_suspended");
    let made_meanwhile = owner
        .as_operator("POST", "/v1/links")
        .json(json!({ "url": URL }))
        .send()
        .assert_status(201)
        .json();
    owner.visit(&made_meanwhile).assert_status(410);
    bystander.visit(&other).assert_redirect(URL);

    owner.set(json!({ "status": "active" }));
    assert_eq!([statuses(owner.site), statuses(&owner.site.fresh_isolate())], [before; 2]);
    owner.visit(&made_meanwhile).assert_redirect(URL);
}

#[test]
fn the_cron_carries_a_suspension_through_a_large_tenant() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let oldest =
        owner.bulk(json!({ "create": vec![json!({ "url": URL }); 250] }))[0]["link"].clone();
    let free = site.fresh_isolate_with(Options::default().var("PLAN", "free"));
    assert_eq!(owner.through(&free).set(json!({ "status": "suspended" }))["propagating"], true);
    site.cron();
    site.cron();
    assert_eq!(owner.set(json!({}))["propagating"], false);
    owner.through(&site.fresh_isolate()).visit(&oldest).assert_status(410);
}

#[test]
fn a_suspension_takes_on_only_as_many_records_as_a_request_can_hold() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let link = |index: usize| {
        let aliases: Vec<_> = (0..20).map(|alias| format!("a{index}-{alias}")).collect();
        json!({ "url": format!("{URL}{}", "a".repeat(8000)), "aliases": aliases })
    };
    let made = owner.bulk(json!({ "create": (0..35).map(link).collect::<Vec<_>>() }));
    let before = site.operations().kv_writes;
    owner.set(json!({ "status": "suspended" }));
    assert_eq!(site.operations().kv_writes - before, 5 * 1024 * 1024 / 8020);
    assert_eq!(site.cron().kv_writes, 35 * 21 - 5 * 1024 * 1024 / 8020);
    owner.through(&site.fresh_isolate()).visit(&made[0]["link"]).assert_status(410);
}

#[test]
fn a_link_that_was_taken_down_cannot_be_brought_back_by_its_tenant() {
    let (owner, alias) = (Owner::shared(), unique("alias"));
    let link = owner.create(json!({ "aliases": [alias], "fallback_url": URL }));
    let reported = format!("{}/{}?utm=x", owner.site.origin(), alias.to_uppercase());
    let operator = |method: &str, path: &str| {
        owner
            .site
            .request(method, &format!("/v1/admin/{path}?url={}", encoded(&reported)))
            .admin()
            .send()
    };
    let found = operator("GET", "links").assert_status(200).json();
    assert_eq!((&found["link"]["id"], text(&found["tenant"]["id"])), (&link["id"], &*owner.id));

    let takedown = json!({ "url": reported, "reason": "Phishing" });
    owner
        .site
        .post("/v1/admin/takedowns")
        .admin()
        .json(takedown)
        .send()
        .assert_status(200)
        .settle();
    let seen = owner.get(&path_of(&link));
    assert_eq!(
        (&seen["status"], &seen["takedown"]["reason"]),
        (&json!("blocked"), &json!("Phishing"))
    );
    owner.try_edit(&link, json!({ "status": "active" })).assert_problem(403, "taken_down");
    owner
        .post(&format!("{}/revert", path_of(&link)), json!({ "version": 1 }))
        .assert_problem(403, "taken_down");
    assert_eq!(
        owner.bulk(json!({ "update": [{ "id": link["id"], "aliases": [] }] }))[0]["status"],
        403
    );
    owner.delete(&link);
    let restore = owner.request("POST", &format!("{}/restore", path_of(&link)));
    restore.clone().send().assert_problem(403, "taken_down");
    for slug in [&link["slug"], &Value::from(alias)] {
        owner.try_create(json!({ "slug": slug })).assert_problem(409, "slug_taken");
    }
    owner.set(json!({ "status": "suspended" }));
    owner.set(json!({ "status": "active" }));
    owner.through(&owner.site.fresh_isolate()).visit(&link).assert_status(410);

    operator("DELETE", "takedowns").assert_status(200);
    restore.send().assert_status(200);
    owner.visit(&link).assert_redirect(URL);
}

#[test]
fn a_takedown_finds_links_on_registered_domains_and_none_on_foreign_hosts() {
    let site =
        Instance::shared().fresh_isolate_with(Options::default().var("DEFAULT_HOST", "s.example"));
    let owner = Owner::on(&site);
    let (host, slug) = (owner.domain(json!({})), unique("same"));
    let (default, hosted) = (
        owner.create(json!({ "slug": slug })),
        owner.create(json!({ "slug": slug, "domain": host })),
    );
    let take_down =
        |url: String| site.post("/v1/admin/takedowns").admin().json(json!({ "url": url })).send();
    take_down(format!("https://elsewhere.example/{slug}")).assert_problem(404, "not_found");
    take_down(format!("{host}/{slug}")).assert_status(200);
    owner.visit(&hosted).assert_status(410);
    owner.visit(&default).assert_redirect(URL);
}

#[test]
fn a_takedown_is_not_escaped_by_changing_the_domains_case_rule() {
    let owner = Owner::shared();
    let host = owner.domain(json!({}));
    let link = owner.create(json!({ "slug": "Prize", "domain": host }));
    let takedown = json!({ "url": link["short_url"] });
    owner.as_operator("POST", "/v1/admin/takedowns").json(takedown).send().assert_status(200);
    owner.delete(&link);
    let change = owner.request("PATCH", &format!("/v1/domains/{host}"));
    change.json(json!({ "case_sensitive": true })).send().assert_problem(403, "taken_down");
    owner.visit(&link).assert_status(410);
}

#[test]
fn one_tenants_rate_limit_holds_back_no_other_and_no_visit() {
    let site = Instance::start(
        Options::default().rate_limit("API_CALLS", 5).rate_limit("FAILED_SIGN_INS", 3),
    );
    let (busy, calm) = (Owner::on(&site), Owner::on(&site));
    let link = busy.create(json!({}));
    for (request, seconds) in
        [(busy.request("GET", "/v1/tags"), "10"), (site.get("/v1/tags").key("wrong"), "60")]
    {
        let throttled =
            (0..50).map(|_| request.clone().send()).find(|answer| answer.status == 429).unwrap();
        assert_eq!(
            throttled.assert_problem(429, "rate_limited").header("Retry-After"),
            Some(seconds)
        );
    }
    calm.get("/v1/tags");
    busy.visit(&link).assert_redirect(URL);
    busy.as_operator("GET", "/v1/tags").send().assert_status(200);
}

#[test]
fn a_takedown_of_a_forwarded_path_cannot_be_undone_by_a_link_of_its_own() {
    let (owner, slug) = (Owner::shared(), unique("forwarder"));
    let link = owner.create(json!({ "slug": slug, "forward_path": true }));
    let reported = json!({ "url": format!("{}/login", text(&link["short_url"])) });
    owner.site.post("/v1/admin/takedowns").admin().json(reported).send().assert_status(200);
    let again = owner.try_create(json!({ "slug": format!("{slug}/login") }));
    again.assert_problem(409, "slug_taken").assert_says("taken down");
    owner.to("GET", &link, "/login").send().assert_status(410);
}
