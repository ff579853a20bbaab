//! What still gets through once KV takes no more writes for the day.

use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::{Fault, Instance, Operations, Options, unique_ip};
use crate::owner::{Owner, URL, text};

const DOCS: &str = "https://example.com/docs";
const NEW: &str = "https://example.com/new";
/// How often one invocation tries a delete.
const ROUNDS: u32 = 3;

fn cap(site: &Instance) {
    site.fail(Fault::kv_write_cap());
}

fn cron_after_its_pause(site: &Instance) -> Operations {
    site.sql("UPDATE projection SET capped_until = 0", json!([]));
    site.cron()
}

fn pass_midnight(site: &Instance) {
    site.heal();
    cron_after_its_pause(site);
}

fn take_down(site: &Instance, link: &Value) {
    let takedown = json!({ "url": link["short_url"] });
    site.post("/v1/admin/takedowns").admin().json(takedown).send().assert_status(200).settle();
}

#[test]
fn an_edit_and_a_takedown_show_at_the_cap_and_are_written_afterwards() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let (edited, abusive) = (owner.create(json!({})), owner.create(json!({ "slug": "a/b" })));
    cap(&site);
    owner.edit(&edited, json!({ "url": NEW }));
    take_down(&site, &abusive);
    assert_eq!(site.kv_keys("link:"), [""; 0]);
    owner.through(&site.fresh_isolate()).visit(&edited).assert_redirect(NEW);
    owner.through(&site.fresh_isolate()).visit(&abusive).assert_status(410);

    pass_midnight(&site);
    assert_eq!(site.kv_get(&format!("link:{}", text(&edited["slug"]))).unwrap().value, NEW);
    assert_eq!(site.kv_get("link:a/b").unwrap().metadata["s"], "blocked");
}

#[test]
fn an_edit_below_a_forwarding_link_keeps_its_entry_and_is_not_forwarded() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    owner.create(json!({ "slug": "a", "url": DOCS, "forward_path": true }));
    let below = owner.create(json!({ "slug": "a/faq" }));
    cap(&site);
    owner.edit(&below, json!({ "url": NEW }));
    owner.through(&site.fresh_isolate()).visit(&below).assert_redirect(URL);
    assert_eq!(site.kv_keys("link:"), ["link:a", "link:a/faq"]);
}

#[test]
fn a_new_link_and_a_takedown_below_a_forwarding_link_are_not_forwarded() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    for slug in ["a", "b"] {
        owner.create(json!({ "slug": slug, "url": DOCS, "forward_path": true }));
    }
    let abusive = owner.create(json!({ "slug": "a/bad" }));
    site.sql("UPDATE records SET dirty_at = NULL, lane = 2", json!([]));
    cap(&site);
    take_down(&site, &abusive);
    owner.create(json!({ "slug": "b/new", "url": NEW }));
    let check = || {
        let elsewhere = site.fresh_isolate();
        // The forwarding links are busy, and so in the isolate's cache.
        for path in ["/a/more", "/b/more"] {
            elsewhere.get(path).send().assert_redirect(&format!("{DOCS}/more"));
        }
        elsewhere.get("/a/bad").send().assert_status(410);
        elsewhere.get("/b/new").send().assert_redirect(NEW);
    };
    check();
    pass_midnight(&site);
    site.assert_kv_equals_d1();
    check();
}

#[test]
fn a_forwarding_link_that_could_not_be_withdrawn_is_withdrawn_by_the_next_cron_run() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    owner.create(json!({ "slug": "a", "url": DOCS, "forward_path": true }));
    cap(&site);
    site.fail(Fault::kv_deletes().times(ROUNDS));
    owner.create(json!({ "slug": "a/new", "url": NEW }));
    assert_eq!(site.cron().kv_deletes, 1);
    site.fresh_isolate().get("/a/new").send().assert_redirect(NEW);
}

#[test]
fn a_withdrawn_forwarding_link_is_not_deleted_again_and_comes_back_after_the_slugs_below_it() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let forwarder = owner.create(json!({ "slug": "a", "url": URL, "forward_path": true }));
    cap(&site);
    owner.edit(&forwarder, json!({ "url": DOCS }));
    owner.bulk(json!({ "create": [{ "slug": "a/1", "url": NEW }, { "slug": "a/2", "url": NEW }] }));
    assert_eq!(site.kv_keys("link:"), [""; 0]);
    for _ in 0..2 {
        assert_eq!(cron_after_its_pause(&site).kv_deletes, 0);
    }

    site.heal();
    site.fail(Fault::kv_write_cap().skip(2));
    cron_after_its_pause(&site);
    assert_eq!(site.kv_keys("link:"), ["link:a/1", "link:a/2"]);
}

#[test]
fn a_suspension_stops_the_slugs_below_a_forwarding_link() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    owner.create(json!({ "slug": "a", "url": DOCS, "forward_path": true }));
    owner.create(json!({ "slug": "a/bad" }));
    cap(&site);
    owner.set(json!({ "status": "suspended" }));
    site.fresh_isolate().get("/a/bad").send().assert_status(410);
}

#[test]
fn paths_below_a_forwarding_link_that_kv_lacks_are_forwarded_in_a_flood_and_without_d1() {
    let site = Instance::start(Options::default());
    cap(&site);
    Owner::on(&site).create(json!({ "slug": "a", "url": DOCS, "forward_path": true }));
    let (elsewhere, crawler, began) = (site.fresh_isolate(), unique_ip(), Instant::now());
    for page in 0..300 {
        let answer = elsewhere.get(&format!("/a/{page}")).ip(&crawler).send();
        answer.assert_redirect(&format!("{DOCS}/{page}"));
    }
    // A window of ten seconds allows 100 queries, and one for the link itself.
    let windows = 1 + began.elapsed().as_secs() / 10;
    assert!(elsewhere.operations().d1_calls <= 101 * windows);
    elsewhere.get("/unknown").ip(&crawler).send().assert_status(404);

    let elsewhere = site.fresh_isolate();
    elsewhere.get("/a").send().assert_redirect(DOCS);
    elsewhere.fail(Fault::d1());
    elsewhere.get("/a/more").send().assert_redirect(&format!("{DOCS}/more"));
}

#[test]
fn a_takedown_shows_though_d1_takes_no_write_after_it() {
    let site = Instance::start(Options::default());
    let abusive = Owner::on(&site).create(json!({}));
    cap(&site);
    site.fail(Fault::d1().matching("UPDATE records SET dirty_at"));
    take_down(&site, &abusive);
    assert_eq!(site.kv_keys("link:"), [""; 0]);
}

#[test]
fn a_delete_that_fails_once_is_tried_again_at_once() {
    let site = Instance::start(Options::default());
    let abusive = Owner::on(&site).create(json!({}));
    cap(&site);
    site.fail(Fault::kv_deletes().times(1));
    take_down(&site, &abusive);
    assert_eq!(site.kv_keys("link:"), [""; 0]);
}

#[test]
fn edits_that_were_withdrawn_do_not_keep_the_cron_from_a_takedown() {
    let site = Instance::start(Options::default().var("PLAN", "free"));
    let owner = Owner::on(&site);
    let links: Vec<_> = (0..51).map(|_| owner.create(json!({}))).collect();
    cap(&site);
    links[..50].iter().for_each(|link| owner.delete(link));
    site.fail(Fault::kv_deletes().times(ROUNDS));
    take_down(&site, &links[50]);
    site.cron();
    assert_eq!(site.kv_keys("link:"), [""; 0]);
}

#[test]
fn bulk_deletes_show_within_the_days_budget_and_a_takedown_past_it() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let links = ["docs/a", "b", "c", "d"].map(|slug| owner.create(json!({ "slug": slug })));
    let spend = "UPDATE projection SET withdrawn = 798, withdrawn_day = unixepoch() / 86400";
    site.sql(spend, json!([]));
    cap(&site);
    owner.bulk(json!({ "delete": [links[0]["id"], links[1]["id"]] }));
    owner.delete(&links[2]);
    take_down(&site, &links[3]);
    assert_eq!(site.kv_keys("link:"), ["link:c"]);
    owner.through(&site.fresh_isolate()).visit(&links[0]).assert_status(410);
}

#[test]
fn a_domain_keeps_its_entry() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let host = owner.domain(json!({}));
    cap(&site);
    let edit = owner.request("PATCH", &format!("/v1/domains/{host}"));
    edit.json(json!({ "root_url": NEW })).send().assert_status(200).settle();
    assert_eq!(site.kv_keys("domain:").len(), 1);
}

#[test]
fn a_takedown_whose_delete_fails_shows_after_the_next_cron_run() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let abusive = owner.create(json!({}));
    cap(&site);
    owner.create(json!({}));
    site.fail(Fault::kv_deletes().times(ROUNDS));
    take_down(&site, &abusive);
    assert_eq!(site.kv_keys("link:").len(), 1);
    site.cron();
    owner.through(&site.fresh_isolate()).visit(&abusive).assert_status(410);
}

/// A takedown and 80 edits that KV has failed to take. The takedown's key sorts after the others.
fn takedown_behind_a_backlog(site: &Instance) -> Value {
    let owner = Owner::on(site);
    let abusive = owner.create(json!({ "slug": "z" }));
    let links: Vec<_> = (0..80).map(|n| json!({ "slug": format!("a{n}"), "url": URL })).collect();
    let made = owner.bulk(json!({ "create": links }));
    site.fail(Fault::kv_writes());
    let edits: Vec<_> =
        made.iter().map(|made| json!({ "id": made["link"]["id"], "url": NEW })).collect();
    owner.bulk(json!({ "update": edits }));
    take_down(site, &abusive);
    site.heal();
    abusive
}

#[test]
fn a_takedown_whose_writer_failed_goes_before_a_backlog_of_bulk_edits() {
    let site = Instance::start(Options::default().var("PLAN", "free"));
    let abusive = takedown_behind_a_backlog(&site);
    cap(&site);
    assert_eq!(site.cron().kv_deletes, 1);
    Owner::on(&site.fresh_isolate()).visit(&abusive).assert_status(410);
}

#[test]
fn the_days_last_write_goes_to_a_takedown_and_not_to_a_bulk_edit() {
    let site = Instance::start(Options::default().var("PLAN", "free"));
    takedown_behind_a_backlog(&site);
    site.fail(Fault::kv_write_cap().skip(1));
    assert_eq!(site.cron().kv_deletes, 0);
    assert_eq!(site.kv_get("link:z").unwrap().metadata["s"], "blocked");
}
