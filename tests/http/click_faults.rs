//! Counting while the store fails, is evicted or is restarted.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::figures::at;
use crate::harness::{Fault, Instance, Options, eventually};
use crate::owner::{Owner, URL, at_once, path_of};

#[test]
fn a_batch_that_landed_and_reported_failure_is_counted_once() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    site.fail(Fault::durable_object().after_landing().times(3));
    assert_eq!(owner.visit(&link).assert_redirect(URL).operations().object_calls, 4);
    assert_eq!(owner.clicks_of(&link), 1);
}

#[test]
fn a_batch_that_is_sent_again_after_its_compaction_is_counted_once() {
    let (owner, site) = (Owner::shared(), Instance::shared().fresh_isolate());
    let link = owner.create(json!({}));
    site.fail(Fault::durable_object().after_landing());
    owner.through(&site).visit(&link).assert_redirect(URL);
    eventually("the batch to land", || owner.clicks_of(&link) == 1);
    // A backup compacts the inbox.
    owner.download("/v1/admin/clicks");
    site.heal();
    site.settle();
    assert_eq!([&owner.clicks_of(&link), &owner.stats("")["clicks"]], [1, 1]);
}

#[test]
fn while_the_store_is_down_links_work_and_their_clicks_arrive_later() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    site.fail(Fault::durable_object());
    at_once(5, |_| _ = owner.visit(&link).assert_redirect(URL));
    assert_eq!(owner.clicks_of(&link), Value::Null);
    let edit = owner.try_edit(&link, json!({ "title": "Still here" }));
    assert_eq!(edit.assert_status(200).json()["clicks"], Value::Null);
    owner.request("GET", "/v1/stats").send().assert_problem(503, "unavailable");

    site.heal();
    site.settle();
    assert_eq!(owner.clicks_of(&link), 5);
}

#[test]
fn a_store_that_hangs_holds_up_no_redirect_and_a_late_batch_counts_once() {
    let site = Instance::start(Options::default());
    let (owner, elsewhere) = (Owner::on(&site), site.fresh_isolate());
    let link = owner.create(json!({}));
    site.fail(Fault::durable_object().only_slow(6000).times(1));
    owner.visit(&link).assert_redirect(URL);
    // From another isolate, or this look could be the call that hangs.
    let reader = owner.through(&elsewhere);
    assert_eq!(reader.clicks_of(&link), 0, "the visitor was answered before the store was");
    owner.visit(&link).settle();
    assert_eq!(reader.clicks_of(&link), 1, "a later batch overtakes");
    site.settle();
    assert_eq!(owner.clicks_of(&link), 2);
}

#[test]
fn clicks_whose_senders_vanished_are_delivered_once_by_a_later_visit() {
    let (owner, site) = (Owner::shared(), Instance::shared().fresh_isolate());
    let (link, later) = (owner.create(json!({})), owner.create(json!({})));
    site.fail(Fault::background());
    site.fail(Fault::durable_object().hanging());
    // One batch is on its way when its sender goes, and the next is still gathering.
    at_once(5, |_| _ = owner.through(&site).visit(&link).assert_redirect(URL));
    // A sender's lease.
    sleep(Duration::from_secs(7));
    site.heal();
    assert_eq!(owner.clicks_of(&link), 0);
    owner.through(&site).visit(&later).settle();
    assert_eq!([&owner.clicks_of(&link), &owner.stats("")["clicks"]], [5, 6]);
}

#[test]
fn clicks_that_a_store_refuses_for_25_seconds_are_logged_as_a_count() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    site.fail(Fault::durable_object());
    owner.to("GET", &link, "").ip("203.0.113.77").send().assert_redirect(URL).settle();
    let is_report = |line: &String| line.contains(&format!("1 clicks of tenant {}", owner.id));
    eventually("the log", || site.logs().iter().any(is_report));
    assert!(!site.logs().concat().contains("203.0.113.77"));
}

#[test]
fn a_spent_daily_allowance_is_named_and_not_retried() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    let refusal = "Exceeded allowed volume of requests in Durable Objects free tier.";
    site.fail(Fault::durable_object().message(refusal));
    assert_eq!(owner.visit(&link).assert_redirect(URL).operations().object_calls, 1);
    owner.request("GET", "/v1/stats").send().assert_problem(503, "daily_cap");
}

#[test]
fn a_slot_whose_answer_was_lost_is_not_taken_twice_and_no_store_means_503() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({ "max_clicks": 2, "track": false }));
    site.fail(Fault::durable_object().after_landing().times(2));
    owner.visit(&link).assert_redirect(URL);
    site.fail(Fault::durable_object());
    assert_eq!(owner.visit(&link).assert_status(503).header("Location"), None);
    site.heal();
    assert_eq!([(); 2].map(|()| owner.visit(&link).status), [302, 410]);
}

#[test]
fn clicks_and_caps_outlast_evictions_and_a_restart() {
    let mut site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let (link, capped) = (owner.create(json!({})), owner.create(json!({ "max_clicks": 2 })));
    owner.visit(&capped).settle();
    for _ in 0..4 {
        at_once(10, |_| _ = owner.visit(&link).assert_redirect(URL));
        // Wakes the object, while the second batch is still in the isolate.
        owner.stats("");
        site.evict_object(&owner.id);
    }
    site.settle();

    let (id, key) = (owner.id, owner.key);
    site.restart();
    let owner = Owner { site: &site, id, key };
    assert_eq!([(); 2].map(|()| owner.visit(&capped).settle().status), [302, 410]);
    assert_eq!([&owner.clicks_of(&link), &owner.stats("")["clicks"]], [40, 42]);
}

#[test]
fn the_alarm_applies_the_retention_setting_and_totals_stay() {
    let site = Instance::start(Options::default().var("CLICK_RETENTION_DAYS", "30"));
    let owner = Owner::on(&site);
    let link = owner.create(json!({}));
    owner.visit(&link).settle();
    // Each year is a segment, and there are more than one alarm deals with.
    owner.load(&link, (2000..2020).map(|year| at(&format!("{year}-01-01T00:00:00Z"))));
    eventually("old clicks to go", || owner.list("/v1/clicks").len() == 1);
    assert_eq!(owner.get(&path_of(&link))["clicks"], 21);
}

#[test]
fn a_retention_setting_without_quotes_is_applied_too() {
    let site = Instance::start(Options::default().var("CLICK_RETENTION_DAYS", 30));
    let owner = Owner::on(&site);
    owner.load(&owner.create(json!({})), [at("2000-01-01T00:00:00Z")]);
    eventually("the old click to go", || owner.list("/v1/clicks").is_empty());
}
