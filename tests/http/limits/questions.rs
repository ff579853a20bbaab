//! Questions about clicks, and loading them.

use serde_json::json;

use super::{assert_states, of_bytes, padded};
use crate::figures::at;
use crate::harness::{Instance, Options};
use crate::owner::{Owner, encoded};

fn range(hours: i64) -> String {
    let to = chrono::DateTime::from_timestamp(hours * 3600, 0).unwrap();
    format!("from=1970-01-01T00:00:00Z&to={}", encoded(&to.to_rfc3339()))
}

#[test]
fn a_series_has_up_to_9000_buckets_and_its_default_interval_follows_the_range() {
    let owner = Owner::shared();
    let series = &owner.stats(&format!("interval=hour&{}", range(9000)))["series"];
    assert_eq!(series.as_array().unwrap().len(), 9000);
    let past = owner.request("GET", &format!("/v1/stats?interval=hour&{}", range(9001)));
    assert_states(&past.send(), 422, 9000);
    for (hours, interval) in [(72, "hour"), (73, "day"), (9600, "day"), (9601, "month")] {
        assert_eq!(owner.stats(&range(hours))["interval"], interval);
    }
}

#[test]
fn retention_is_from_1_to_65535_days() {
    for (days, status) in [(0, 503), (1, 200), (65_535, 200), (65_536, 503)] {
        let options = Options::default().var("CLICK_RETENTION_DAYS", days);
        Instance::shared()
            .fresh_isolate_with(options)
            .get("/v1/health")
            .send()
            .assert_status(status);
    }
}

#[test]
fn a_top_list_has_up_to_250_values() {
    let owner = Owner::shared();
    let click = |city: usize| json!({ "time": "1970-01-01T00:00:00Z", "city": city.to_string() });
    owner.load(&owner.create(json!({})), (0..251).map(click));
    for (query, length) in [("", 10), ("limit=250", 250)] {
        let stats = owner.stats(&format!("{}&{query}", range(1)));
        assert_eq!(stats["top"]["city"].as_array().unwrap().len(), length);
    }
    assert_states(&owner.request("GET", "/v1/stats?limit=251").send(), 422, 250);
}

#[test]
fn text_is_cut_at_100_bytes_between_characters_and_its_filter_is_too() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    for (source, kept) in [(of_bytes(100), of_bytes(100)), (of_bytes(102), of_bytes(99))] {
        let query = format!("utm_source={}", encoded(&source));
        owner.to("GET", &link, &format!("?{query}")).send().settle();
        assert_eq!(
            owner.stats(&query)["top"]["utm_source"],
            json!([{ "value": kept, "clicks": 1 }])
        );
    }
}

#[test]
fn a_line_of_history_has_up_to_4_mib_with_or_without_a_line_break() {
    let owner = Owner::shared();
    let mut click = at("2020-01-01T00:00:00Z");
    click["link_id"] = owner.create(json!({}))["id"].clone();
    let line = |bytes| padded(&json!({ "clicks": [click] }).to_string(), bytes);
    assert_states(&owner.try_load(line((4 << 20) + 1) + "\n"), 413, 4 << 20);
    assert!(owner.list("/v1/clicks").is_empty());
    for ending in ["", "\n"] {
        owner.try_load(line(4 << 20) + ending).assert_status(200);
    }
    assert_eq!(owner.list("/v1/clicks").len(), 1);
}
