//! Files that are imported and exported.

use serde_json::{Value, json};

use super::{add_copies, assert_states, of_bytes, on_plan, tenant_of};
use crate::harness::Instance;
use crate::owner::{Owner, URL};

#[test]
fn a_row_has_up_to_128_kib_and_200_columns() {
    let long_csv = |bytes| format!("url,other\n{URL},{}\n", of_bytes(bytes - URL.len() - 2));
    let long_json =
        |bytes| json!({ "url": URL, "a": of_bytes(bytes - URL.len() - 17) }).to_string();
    let wide_csv = |columns: usize| {
        let names: String = (1..columns).map(|index| format!(",c{index}")).collect();
        format!("url{names}\n{URL}{}\n", ",a".repeat(columns - 1))
    };
    let wide_json = |columns| {
        let mut row: Value = (1..columns).map(|index| (format!("c{index}"), "a")).collect();
        row["url"] = URL.into();
        row.to_string()
    };
    let cases: [(usize, &dyn Fn(usize) -> String); 4] =
        [(128 << 10, &long_csv), (128 << 10, &long_json), (200, &wide_csv), (200, &wide_json)];
    for (limit, file) in cases {
        let owner = Owner::shared();
        assert_states(&owner.send_file("", file(limit + 1)), 422, limit);
        assert!(owner.list("/v1/imports").is_empty());
        assert_eq!(owner.import("", file(limit))["created"], 1);
    }
}

#[test]
fn a_job_shows_100_problems_and_its_file_has_them_all() {
    let owner = Owner::shared();
    let rows: String = (0..101).map(|index| format!("nonsense {index}\n")).collect();
    let job = owner.import("", format!("url\n{rows}"));
    assert_eq!((job["problems"].as_array().unwrap().len(), &job["failed"]), (100, &json!(101)));
    assert_eq!(owner.failed_rows(&job).lines().count(), 1 + 101);
}

#[test]
fn an_export_on_free_is_whole_up_to_45000_links() {
    let site = Instance::start(on_plan("free"));
    let owner = tenant_of(&site, 45_000);
    let closing = |query: &str| -> Value {
        let file = owner.file_at(&format!("/v1/export?format=ndjson{query}"));
        serde_json::from_str(file.lines().last().unwrap()).unwrap()
    };
    assert_eq!(closing(""), json!({ "linkforge_export_links": 45_000, "next_cursor": null }));
    add_copies(&owner, 1);
    super::assert_states(&owner.request("GET", "/v1/export").send(), 413, 45_000);
    assert!(owner.request("GET", "/v1/export?tag=many").try_send().is_err());
    let part = closing("&limit=250000");
    assert_eq!(part["linkforge_export_links"], 45_000);
    let rest = closing(&format!("&cursor={}", crate::owner::text(&part["next_cursor"])));
    assert_eq!(rest, json!({ "linkforge_export_links": 1, "next_cursor": null }));
}
