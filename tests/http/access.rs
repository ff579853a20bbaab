//! Walks every route of the served OpenAPI document as callers who must get nothing from it.

use serde_json::{Value, json};

use crate::harness::{Instance, Options};
use crate::owner::{Owner, URL, encoded, text};

const SCOPES: [&str; 4] = ["links:read", "links:create", "links:write", "stats:read"];
const SECRET: &str = "victims-own";

/// What a tenant has, by the resource whose path parameter names it.
fn belongings(owner: &Owner) -> Value {
    let link =
        owner.create(json!({ "url": format!("{URL}{SECRET}"), "slug": SECRET, "tags": [SECRET] }));
    owner.visit(&link).settle();
    let key = owner.post("/v1/keys", json!({ "name": SECRET, "scopes": ["admin"] })).json();
    let file = format!("url,title\n{SECRET},{SECRET}\n");
    let import = owner.request("POST", "/v1/imports").body("text/csv", file).send().json();
    json!({
        "imports": import["id"],
        "links": link["id"],
        "tags": SECRET,
        "keys": key["id"],
        "domains": owner.domain(json!({ "root_url": link["url"] })),
        "tenants": owner.id,
    })
}

/// A valid body, so that only access can be the reason for a refusal.
fn body_for(operation: &str) -> Value {
    match operation {
        "revert_link" => json!({ "version": 1 }),
        "rename_tag" => json!({ "name": "taken-over" }),
        "update_link" => json!({ "title": "Taken over" }),
        _ => json!({}),
    }
}

#[test]
fn no_route_serves_a_caller_with_no_key_too_small_a_scope_or_another_tenants_key() {
    let site = Instance::start(Options::default());
    let (victim, stranger) = (Owner::on(&site), Owner::on(&site));
    let ids = belongings(&victim);
    let holdings = || {
        let mut links = victim.list("/v1/links");
        links[0]["clicks"] = Value::Null;
        (
            links,
            victim.list("/v1/tags"),
            victim.list("/v1/domains"),
            victim.list("/v1/keys").iter().any(|key| key["name"] == SECRET),
        )
    };
    let before = holdings();
    let document = site.get("/v1/openapi.json").send().assert_status(200).json();
    let mut walked = 0;

    for (template, operations) in document["paths"].as_object().unwrap() {
        let path = match template.split_once('{') {
            Some((start, rest)) => {
                let id = ids[template.split('/').nth(2).unwrap()].as_str();
                let id = id.unwrap_or_else(|| panic!("the victim needs something for {template}"));
                format!("{start}{}{}", encoded(id), rest.split_once('}').unwrap().1)
            }
            None => template.clone(),
        };
        for (method, operation) in operations.as_object().unwrap() {
            let request = site.request(&method.to_uppercase(), &path);
            let request = if method == "get" {
                request
            } else {
                request.json(body_for(text(&operation["operationId"])))
            };
            let as_key = |key: &str| request.clone().key(key).send();
            let needs = text(&operation["x-access"]);
            walked += 1;
            if needs == "public" {
                assert!(["/v1/health", "/v1/openapi.json"].contains(&&*path));
                continue;
            }
            request
                .clone()
                .ip(&crate::harness::unique_ip())
                .send()
                .assert_problem(401, "unauthorized");
            request
                .clone()
                .ip(&crate::harness::unique_ip())
                .key(&format!("lf_{}", "A".repeat(43)))
                .send()
                .assert_problem(401, "unauthorized");

            let includes =
                |scope: &str| scope == needs || (scope, needs) == ("links:write", "links:create");
            let too_small: Vec<&str> = match needs {
                "operator" => vec!["admin"],
                _ => SCOPES.into_iter().filter(|scope| !includes(scope)).collect(),
            };
            if needs != "any" {
                as_key(&victim.with_scopes(&too_small).key).assert_problem(403, "forbidden");
            }

            let answer = as_key(&stranger.key);
            if needs == "operator" {
                answer.assert_problem(403, "forbidden");
            } else if template.contains('{') {
                answer.assert_problem(404, "not_found");
            }
            let shown = String::from_utf8_lossy(&answer.body);
            assert!(
                answer.status < 500
                    && !shown.contains(SECRET)
                    && !shown.contains(text(&ids["links"])),
                "{answer:?}"
            );
            request
                .key(&stranger.key)
                .header("X-Tenant", &victim.id)
                .send()
                .assert_problem(403, "forbidden");
        }
    }
    assert!(walked > 35);
    assert_eq!(holdings(), before);
}
