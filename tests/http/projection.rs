//! KV heals on real workerd. What local KV cannot do, such as being stale, is in `src/simulation`.

use serde_json::{Value, json};

use crate::harness::{Fault, Instance, Operations, Options};
use crate::owner::{Owner, URL, path_of, text};

const NEW: &str = "https://example.com/new";

/// Moves every stamp an hour back, as if that long had passed since the last write.
fn age(site: &Instance) {
    site.sql("UPDATE records SET dirty_at = dirty_at - 3600000", json!([]));
}

fn health(site: &Instance) -> Value {
    site.get("/v1/admin/projection").admin().send().assert_status(200).json()
}

fn run(site: &Instance, what: &str) -> Value {
    site.post(&format!("/v1/admin/projection/{what}")).admin().send().assert_status(200).json()
}

fn links(count: usize) -> Value {
    json!({ "create": vec![json!({ "url": URL }); count] })
}

#[test]
fn an_edit_whose_kv_write_failed_says_so_until_the_cron_has_repaired_and_seen_it() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    let propagating = || owner.get(&path_of(&link))["propagating"].clone();
    site.fail(Fault::kv_writes());
    owner.edit(&link, json!({ "url": NEW }));
    site.heal();
    owner.through(&site.fresh_isolate()).visit(&link).assert_redirect(URL);
    age(&site);
    let backlog = health(&site);
    assert_eq!((&backlog["backlog"], &backlog["edits"]), (&json!(1), &json!(1)));
    assert!(backlog["oldest_age_seconds"].as_u64().unwrap() >= 3600);

    site.cron();
    owner.through(&site.fresh_isolate()).visit(&link).assert_redirect(NEW);
    site.cron();
    assert_eq!(propagating(), true, "a late writer could still land");
    age(&site);
    site.cron();
    assert_eq!((propagating(), &health(&site)["backlog"]), (json!(false), &json!(0)));
    assert_eq!(
        Operations { d1_rows_read: 0, ..site.cron() },
        Operations { d1_calls: 1, ..Operations::default() }
    );
}

#[test]
fn a_throttled_write_is_retried_with_the_newest_row() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    site.fail(Fault::kv_writes().message("KV PUT failed: 429 Too Many Requests").times(1));
    let first = owner.try_edit(&link, json!({ "url": "https://example.com/overtaken" }));
    owner.edit(&link, json!({ "url": NEW }));
    assert_eq!(first.operations().kv_writes, 2);
    assert_eq!(site.kv_get(&format!("link:{}", text(&link["slug"]))).unwrap().value, NEW);
}

#[test]
fn an_edit_during_a_slow_write_ends_on_the_newer_version() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    site.fail(Fault::kv_writes().only_slow(1500).times(1));
    let link = owner.try_create(json!({})).json();
    owner.edit(&link, json!({ "url": NEW }));
    site.settle();
    site.cron();
    owner.through(&site.fresh_isolate()).visit(&link).assert_redirect(NEW);
}

#[test]
fn the_sweep_heals_a_wiped_key_a_corrupt_value_and_a_stray() {
    let site = Instance::start(Options::default());
    Owner::on(&site).bulk(links(230));
    age(&site);
    let settling = site.cron();
    assert!(settling.kv_keys_read <= 100 * settling.kv_reads && settling.kv_writes == 0);

    let keys = site.kv_keys("link:");
    site.kv_delete(&keys[0]);
    // Its metadata is untouched, so a list would not show this.
    site.kv_put(&keys[229], "https://example.org/wrong", site.kv_get(&keys[229]).unwrap().metadata);
    site.kv_put("link:stray", URL, json!({ "t": "default", "s": "active" }));
    site.kv_put("someone-elses", "kept", Value::Null);
    site.sql(
        "UPDATE projection SET sweep = json_set(sweep, '$.finished_at', '2020-01-01T00:00:00Z')",
        json!([]),
    );
    assert_eq!(site.cron().kv_writes, 2);
    site.assert_kv_equals_d1();
    site.get("/stray").send().assert_status(404);
    assert!(site.kv_get("someone-elses").is_some());
}

#[test]
fn a_wiped_kv_is_rebuilt_and_links_work_meanwhile() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let made = owner.bulk(links(120));
    owner.delete(&made[1]["link"]);
    age(&site);
    site.cron();
    site.kv_keys("").iter().for_each(|key| site.kv_delete(key));
    let elsewhere = site.fresh_isolate();
    owner.through(&elsewhere).visit(&made[0]["link"]).assert_redirect(URL);
    owner.through(&elsewhere).visit(&made[1]["link"]).assert_status(410);

    let progress = run(&site, "rebuild");
    assert_eq!(
        (&progress["run"]["written"], &progress["projection"]["sweep"]["rebuilding"]),
        (&json!(120), &json!(false))
    );
    site.assert_kv_equals_d1();
}

#[test]
fn on_free_a_large_bulk_create_works_at_once_and_leaves_kv_to_the_cron() {
    let site = Instance::start(Options::default().var("PLAN", "free"));
    let owner = Owner::on(&site);
    let made = owner.bulk(links(51));
    owner.through(&site.fresh_isolate()).visit(&made[50]["link"]).assert_redirect(URL);
    assert_eq!((site.operations().kv_writes, &health(&site)["waiting"]), (0, &json!(51)));
    for _ in 0..4 {
        age(&site);
        site.cron();
    }
    site.assert_kv_equals_d1();
}

#[test]
fn on_free_new_links_spend_half_the_days_writes_and_a_delete_still_goes_out() {
    let site = Instance::start(Options::default().var("PLAN", "free"));
    let owner = Owner::on(&site);
    let made: Vec<Value> = (0..14).flat_map(|_| owner.bulk(links(50))).collect();
    for _ in 0..3 {
        age(&site);
        run(&site, "run");
    }
    assert_eq!(site.operations().kv_writes, 500);
    assert_eq!(
        (&health(&site)["waiting"], &health(&site)["spare_writes_left"]),
        (&json!(200), &json!(0))
    );
    owner.through(&site.fresh_isolate()).visit(&made[699]["link"]).assert_redirect(URL);
    owner.delete(&made[0]["link"]);
    owner.through(&site.fresh_isolate()).visit(&made[0]["link"]).assert_status(410);

    site.sql("UPDATE projection SET spare_day = spare_day - 1", json!([]));
    for _ in 0..20 {
        age(&site);
        site.cron();
    }
    site.assert_kv_equals_d1();
}

#[test]
fn at_kvs_daily_cap_the_cron_backs_off() {
    let site = Instance::start(Options::default());
    site.fail(Fault::kv_write_cap());
    Owner::on(&site).bulk(links(50));
    assert!(site.operations().kv_writes < 10);
    assert!(health(&site)["paused_until"].is_string());
    let paused = site.cron();
    assert_eq!((paused.d1_calls, paused.kv_reads, paused.kv_writes), (1, 0, 0));
    site.heal();
    run(&site, "run");
    site.assert_kv_equals_d1();
}

#[test]
fn an_isolate_that_is_behind_with_kv_leaves_new_links_to_the_cron_and_not_edits() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    // Each request writes six at a time, so this holds four of them up.
    site.fail(Fault::kv_writes().only_slow(20_000).times(24));
    let made = [(); 5].map(|()| owner.post("/v1/links/bulk", links(500)));
    assert_eq!(made[4].operations().kv_writes, 0);
    assert_eq!(health(&site)["waiting"], 500);
    let link = &made[4].json()["results"][0]["link"];
    owner.through(&site.fresh_isolate()).visit(link).assert_redirect(URL);
    assert_eq!(owner.try_edit(link, json!({ "url": NEW })).operations().kv_writes, 1);
}
