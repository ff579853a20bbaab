//! Rates, and work in the background.

use serde_json::json;

use super::on_plan;
use crate::harness::{Fault, Instance, Options, Request, unique, unique_ip};
use crate::owner::{Owner, URL};

/// Exactly `limit` requests are answered before the first 429. A window that ends midway allows
/// more, so the count is then made again.
#[track_caller]
fn assert_allows(limit: usize, mut count_allowed: impl FnMut() -> usize) {
    let count = (0..4).map(|_| count_allowed()).find(|count| *count <= limit);
    assert_eq!(count, Some(limit));
}

fn allowed_from_one_address(limit: usize, request: impl Fn() -> Request) -> usize {
    let address = unique_ip();
    (0..=limit).take_while(|_| request().ip(&address).send().status != 429).count()
}

#[test]
fn an_address_gets_60_wrong_keys_20_guesses_and_100_unknown_slugs() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let link = owner.create(json!({ "password": "sesame" }));
    let cases: [(usize, &dyn Fn() -> Request); 3] = [
        (60, &|| site.get("/v1/links").key("wrong")),
        (20, &|| owner.to("POST", &link, "").body("text/plain", "password=wrong")),
        (100, &|| site.get(&format!("/{}", unique("unknown")))),
    ];
    for (limit, request) in cases {
        assert_allows(limit, || allowed_from_one_address(limit, request));
    }
}

#[test]
fn a_suspension_and_a_cron_run_each_write_up_to_their_plans_share_of_kv() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    site.fail(Fault::kv_writes());
    for count in [500, 301] {
        owner.bulk(json!({ "create": vec![json!({ "url": URL }); count] }));
    }
    site.heal();
    for (plan, by_cron) in [("free", 50), ("paid", 800)] {
        site.kv_keys("link:").iter().for_each(|key| site.kv_delete(key));
        site.sql("UPDATE records SET dirty_at = 1", json!([]));
        assert_eq!(site.fresh_isolate_with(on_plan(plan)).cron().kv_writes, by_cron, "{plan}");
    }
    for (plan, at_once) in [("free", 100), ("paid", 800)] {
        let isolate = site.fresh_isolate_with(on_plan(plan));
        owner.through(&isolate).set(json!({ "status": "suspended" }));
        assert_eq!(isolate.operations().kv_writes, at_once, "{plan}");
        owner.set(json!({ "status": "active" }));
    }
}

#[test]
fn the_sweep_stops_at_its_days_reads() {
    let site = Instance::start(Options::default());
    Owner::on(&site).create(json!({}));
    site.cron();
    site.sql("UPDATE records SET dirty_at = NULL", json!([]));
    let spend = "UPDATE projection SET sweep = json_set(sweep, '$.phase', 'resting',
        '$.reads', CAST(?1 AS INTEGER), '$.finished_at', NULL)";
    for (plan, most) in [("free", 5000), ("paid", 50_000)] {
        for (spent, read) in [(most, 0), (most - 1, 1)] {
            site.sql(spend, json!([spent]));
            let run = site.fresh_isolate_with(on_plan(plan)).cron();
            assert_eq!(run.kv_keys_read, read, "{plan}, after {spent}");
        }
    }
}
