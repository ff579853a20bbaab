//! `GET /v1/stats`.

use serde_json::{Value, json};

use crate::figures::{at, top};
use crate::owner::{Owner, text};

/// The series as `start clicks`.
fn series(stats: &Value) -> Vec<String> {
    let buckets = stats["series"].as_array().unwrap();
    let sum: u64 = buckets.iter().map(|bucket| bucket["clicks"].as_u64().unwrap()).sum();
    assert_eq!(stats["clicks"], sum);
    buckets
        .iter()
        .map(|bucket| format!("{} {}", text(&bucket["start"]), bucket["clicks"]))
        .collect()
}

#[test]
fn days_and_hours_are_those_of_the_zone() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    owner.load(&link, ["2031-03-05T03:30:00Z", "2031-03-10T03:59:59.999Z"].map(at));
    let ask = |range: &str| series(&owner.stats(&format!("tz=America/New_York&{range}")));

    let days = ask("interval=day&from=2031-03-04T05:00:00Z&to=2031-03-06T05:00:00Z");
    assert_eq!(days, ["2031-03-04T05:00:00Z 1", "2031-03-05T05:00:00Z 0"]);
    let short_day = "from=2031-03-09T00:00:00-05:00&to=2031-03-10T00:00:00-04:00";
    assert_eq!(ask(&format!("interval=day&{short_day}")), ["2031-03-09T05:00:00Z 1"]);
    assert_eq!(ask(&format!("interval=hour&{short_day}")).len(), 23);
    let long_day = "from=2031-11-02T00:00:00-04:00&to=2031-11-03T00:00:00-05:00";
    assert_eq!(ask(&format!("interval=hour&{long_day}")).len(), 25);
}

#[test]
fn odd_offsets_and_a_skipped_day_are_followed() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    owner.load(&link, ["2031-01-31T18:14:59Z", "2031-01-31T18:15:00Z"].map(at));
    let range = "from=2031-01-31T18:00:00Z&to=2031-01-31T19:00:00Z&tz=Asia/Kathmandu";
    let hours = series(&owner.stats(range));
    assert_eq!(hours, ["2031-01-31T17:15:00Z 1", "2031-01-31T18:15:00Z 1"]);
    let months = series(&owner.stats(&format!("{range}&interval=month")));
    assert_eq!(months, ["2030-12-31T18:15:00Z 1", "2031-01-31T18:15:00Z 1"]);

    // Samoa had no 30 December 2011.
    let range = "from=2011-12-29T12:00:00Z&to=2011-12-31T12:00:00Z&tz=Pacific/Apia&interval=day";
    let days = ["2011-12-29T10:00:00Z 0", "2011-12-30T10:00:00Z 0", "2011-12-31T10:00:00Z 0"];
    assert_eq!(series(&owner.stats(range)), days);
}

#[test]
fn a_range_that_begins_inside_a_bucket_counts_only_its_own_clicks() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    owner.load(
        &link,
        ["2031-05-01T11:20:00Z", "2031-05-02T11:20:00Z", "2031-05-02T12:20:00Z"].map(at),
    );
    let stats = owner.stats("from=2031-05-01T12:20:00Z&to=2031-05-02T12:20:00Z&interval=day");
    assert_eq!(series(&stats), ["2031-05-01T00:00:00Z 0", "2031-05-02T00:00:00Z 1"]);
}

#[test]
fn by_default_the_last_30_days_are_shown_by_the_day() {
    let stats = Owner::shared().stats("");
    assert_eq!(
        (series(&stats).len(), &stats["interval"], &stats["clicks"]),
        (31, &json!("day"), &json!(0))
    );
}

#[test]
fn filters_combine_and_every_top_value_is_one() {
    let owner = Owner::shared();
    let (tagged, other) = (owner.create(json!({ "tags": ["spring"] })), owner.create(json!({})));
    let time = "2031-05-01T10:00:00Z";
    let phone = json!({ "time": time, "country": "DE", "city": "Köln", "device": "mobile", "os": "ios", "browser": "safari", "referrer": "a.example", "utm_source": "mail", "qr": true, "variant": 1, "visitor": 5 });
    let desktop = json!({ "time": time, "country": "FR", "device": "desktop" });
    owner.load(&tagged, [phone.clone(), phone.clone(), desktop]);
    owner.load(&other, [phone]);
    let ask = |filters: &str| owner.stats(&format!("to=2031-05-02T00:00:00Z&{filters}"));

    let all = ask("");
    assert_eq!([&all["clicks"], &all["visitors"]], [4, 2]);
    assert_eq!([top(&all, "country"), top(&all, "referrer")], ["DE 3, FR 1", "a.example 3,  1"]);
    let leader = json!({ "value": tagged["id"], "clicks": 3, "short_url": tagged["short_url"] });
    assert_eq!(ask("limit=1")["top"]["link"], json!([leader]));
    for (dimension, shares) in all["top"].as_object().unwrap() {
        for share in shares.as_array().unwrap() {
            let filter = format!("{dimension}={}", crate::owner::encoded(text(&share["value"])));
            assert_eq!(ask(&filter)["clicks"], share["clicks"], "{filter}");
        }
    }
    let other = text(&other["id"]);
    for (filters, clicks) in [
        ("tag=spring", 3),
        ("tag=spring&country=de&referrer=A.example", 2),
        ("country=FR&device=mobile", 0),
        ("tag=unused", 0),
        (&format!("link_id={other}"), 1),
        (&format!("link_id={other}&tag=spring"), 0),
    ] {
        assert_eq!(ask(filters)["clicks"], clicks, "{filters}");
    }
}

#[test]
fn a_bad_question_is_refused_by_the_name_of_its_parameter() {
    let owner = Owner::shared();
    for (query, field) in [
        ("tz=Mars/Olympus", "tz"),
        ("interval=week", "interval"),
        ("interval=hour&from=2001-01-01T00:00:00Z", "interval"),
        ("from=0001-01-01T00:00:00Z&to=9999-01-01T00:00:00Z&tz=Europe/Paris", "interval"),
        ("from=yesterday", "from"),
        ("from=2031-01-02T00:00:00Z&to=2031-01-01T00:00:00Z", "from"),
        ("device=toaster", "device"),
        ("country=Germany", "country"),
        ("variant=first", "variant"),
        ("limit=0", "limit"),
        ("colour=red", "colour"),
    ] {
        let answer = owner.request("GET", &format!("/v1/stats?{query}")).send();
        answer.assert_problem(422, "invalid").assert_field(field);
    }
}

#[test]
fn figures_need_their_scope_and_are_the_tenants_own() {
    let (owner, stranger) = (Owner::shared(), Owner::shared());
    let link = owner.create(json!({}));
    owner.visit(&link).settle();
    assert_eq!(owner.with_scopes(&["stats:read"]).stats("")["clicks"], 1);
    assert_eq!(stranger.stats("")["clicks"], 0);
    let reader = owner.with_scopes(&["links:read"]);
    for path in ["/v1/stats", "/v1/clicks", "/v1/clicks/export"] {
        reader.request("GET", path).send().assert_problem(403, "forbidden");
        let path = format!("{path}?link_id={}", text(&link["id"]));
        stranger.request("GET", &path).send().assert_problem(404, "not_found");
    }
}
