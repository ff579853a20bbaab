//! What becomes of each row: made, left, changed or reported.

use serde_json::{Value, json};

use super::{Mover, assert_has, assert_noted, counts, numbered};
use crate::harness::{eventually, unique};
use crate::owner::{Owner, text};

fn details(job: &Value) -> Vec<(u64, &str)> {
    let problems = job["problems"].as_array().unwrap().iter();
    problems.map(|problem| (problem["line"].as_u64().unwrap(), text(&problem["detail"]))).collect()
}

#[test]
fn the_same_thousand_rows_twice_make_a_thousand_links() {
    let list: String = (0..1000).map(|index| format!("https://example.com/{index}\n")).collect();
    for file in [numbered("s", 1000), list] {
        let mover = Mover::new();
        assert_eq!(counts(&mover.import("", &file)), [1000, 0, 0, 0]);
        assert_eq!(counts(&mover.import("", &file)), [0, 0, 1000, 0]);
        assert_eq!(mover.owner.links().len(), 1000);
    }
}

#[test]
fn one_bad_row_in_two_thousand_is_reported_and_can_be_mended_and_sent_again() {
    let mover = Mover::new();
    let file = numbered("s", 2000).replace("https://example.com/1234\n", "example.com/1234\n");
    let job = mover.import("", &file);
    assert_eq!(counts(&job), [1999, 0, 0, 1]);
    assert_eq!(details(&job), [(1236, "url must start with a scheme, such as https://")]);

    let failed = mover.owner.failed_rows(&job);
    let expected = format!(
        "\u{feff}import_line,import_problem,slug,url,domain\r\n\
         1236,\"url must start with a scheme, such as https://\",s1234,example.com/1234,{}\r\n",
        mover.host
    );
    assert_eq!(failed, expected);
    assert_eq!(
        counts(&mover.import("", failed.replace(",example", ",https://example"))),
        [1, 0, 0, 0]
    );
    mover.visit("s1234").assert_redirect("https://example.com/1234");
}

#[test]
fn rows_with_no_slug_are_known_again_after_the_file_is_mended_and_reordered() {
    let mover = Mover::new();
    let first = "url,title\nhttps://example.com/a,A\nexample.com/b,B\nhttps://example.com/c,C\n";
    assert_eq!(counts(&mover.import("", first)), [2, 0, 0, 1]);
    let [c, a] = &mover.owner.links()[..] else { panic!() };
    mover.owner.delete(c);
    let second =
        "url,title\nhttps://example.com/c,C\nhttps://example.com/b,B\nHTTPS://EXAMPLE.COM/a,New\n";
    assert_eq!(counts(&mover.import("on_conflict=update", second)), [2, 1, 0, 0]);
    assert_has(&mover.owner.link(text(&a["slug"])), json!({ "title": "New" }));
    assert_eq!(counts(&mover.import("", second)), [0, 0, 3, 0]);
}

#[test]
fn two_imports_of_one_list_at_once_make_each_link_once() {
    let mover = Mover::new();
    let list: String = (0..2000).map(|index| format!("https://example.com/{index}\n")).collect();
    let jobs = crate::owner::at_once(2, |_| mover.import("", &list));
    assert_eq!(counts(&jobs[0])[0] + counts(&jobs[1])[0], 2000);
    assert_eq!(mover.owner.links().len(), 2000);
}

#[test]
fn slugs_that_differ_in_case_need_a_case_sensitive_domain() {
    let file = "slug,url\n3xAbC,https://example.com/1\n3xabc,https://example.com/2\n";
    let mover = Mover::new();
    let job = mover.import("", file);
    assert!(
        matches!(details(&job)[..], [(3, cause)] if cause.contains("line 2") && cause.contains("case_sensitive")),
        "{job:#}"
    );
    // Sent alone, the second must not be taken for a change to the first.
    let again = mover.import("on_conflict=update", mover.owner.failed_rows(&job));
    assert!(details(&again)[0].1.contains("case_sensitive"));
    mover.visit("3xAbC").assert_redirect("https://example.com/1");

    let exact = Mover { host: mover.owner.domain(json!({ "case_sensitive": true })), ..mover };
    assert_eq!(counts(&exact.import("", file)), [2, 0, 0, 0]);
    exact.visit("3xAbC").assert_redirect("https://example.com/1");
    exact.visit("3xabc").assert_redirect("https://example.com/2");
}

#[test]
fn imported_clicks_add_to_the_total_and_not_to_the_series() {
    let mover = Mover::new();
    mover.import("", "slug,url,clicks\na,https://example.com/,12\n");
    mover.visit("a").assert_status(302).settle();
    eventually("the click is counted", || mover.owner.link("a")["clicks"] == 13);
    let stats =
        mover.owner.get(&format!("/v1/stats?link_id={}", text(&mover.owner.link("a")["id"])));
    let bars =
        stats["series"].as_array().unwrap().iter().map(|bar| bar["clicks"].as_u64().unwrap());
    assert_eq!(bars.sum::<u64>(), 1);
}

#[test]
fn a_conflict_is_skipped_unless_updates_are_asked_for_and_an_update_keeps_what_the_row_omits() {
    let mover = Mover::new();
    let link = json!({ "slug": "Menu", "aliases": ["food"], "domain": mover.host, "title": "Ours", "tags": ["t"] });
    mover.owner.create(link);
    let file = "slug,url,title\nfood,https://example.com/new,\n";
    let skipped = mover.import("", file);
    assert_eq!(counts(&skipped), [0, 0, 1, 0]);
    assert_noted(&skipped, "another destination");
    mover.visit("menu").assert_redirect("https://example.com/");

    assert_eq!(counts(&mover.import("on_conflict=update", file)), [0, 1, 0, 0]);
    assert_has(
        &mover.owner.link("menu"),
        json!({ "slug": "Menu", "aliases": ["food"], "title": "Ours", "tags": ["t"] }),
    );
    let key = format!("link@{}:menu", mover.host);
    eventually("KV has the edit", || {
        mover.owner.site.kv_get(&key).unwrap().value == "https://example.com/new"
    });
}

#[test]
fn another_tenants_slug_is_reported_and_never_changed_or_replaced() {
    let (slug, theirs, ours) = (unique("theirs"), Owner::shared(), Owner::shared());
    let link = theirs.create(json!({ "slug": slug }));
    let job =
        ours.import("on_conflict=update", format!("slug,url\n{slug},https://example.com/ours\n"));
    assert_eq!(job["problems"][0]["code"], "slug_taken");
    assert_eq!((ours.links().len(), &theirs.link(&slug)["url"]), (0, &link["url"]));
}

#[test]
fn a_dry_run_writes_nothing_and_reports_just_what_the_real_run_then_does() {
    let mover = Mover::new();
    let host = &mover.host;
    mover.owner.create(json!({ "slug": "s1", "domain": host }));
    mover.owner.create(json!({ "slug": "s2", "domain": host, "url": "https://example.com/2" }));
    mover.owner.set(json!({ "link_quota": 1700 }));
    let late = format!(
        "s5,https://example.com/5\ns6,https://example.com/other\nv1,https://example.com/\nx,javascript:0\n\
         back,https://{host}/there\ns1600,"
    );
    let file = numbered("s", 1800)
        .replace("s1600,", &late)
        .replace("s9,https://example.com/9", &format!("there,https://{host}/back"));

    let trial = mover.import("dry_run=true&on_conflict=update", &file);
    assert_eq!(mover.owner.links().len(), 2);
    let real = mover.import("on_conflict=update", &file);
    assert_eq!(counts(&real), [1698, 1, 2, 104]);
    assert_eq!(real["problems"][3]["code"], "cycle");
    assert_eq!(counts(&trial), counts(&real));
    assert_eq!((&trial["problems"], &trial["notes"]), (&real["problems"], &real["notes"]));
    assert_eq!(mover.owner.failed_rows(&trial), mover.owner.failed_rows(&real));
    assert_eq!(mover.owner.failed_rows(&real).lines().count(), 105);
}

#[test]
fn a_password_is_hashed_and_is_in_no_report_and_its_absence_there_opens_nothing() {
    let mover = Mover::new();
    let file = "slug,url,password\na,https://example.com/,hunter2\nb,example.com,hunter3\nc,https://example.com/x,y,hunter4\n";
    let job = mover.import("", file);
    assert_eq!(counts(&job), [1, 0, 0, 2]);
    assert_eq!(counts(&mover.import("on_conflict=update", file)), [0, 0, 1, 2]);
    let form = mover.owner.site.post("/a").host(&mover.host);
    form.body("application/x-www-form-urlencoded", "password=hunter2").send().assert_status(303);

    let stored =
        "SELECT setup, tally, csv FROM imports JOIN import_failures ON import = id WHERE id = ?1";
    let stored = json!(mover.owner.site.sql(stored, json!([job["id"]]))).to_string();
    assert!(stored.contains("example.com") && !stored.contains("hunter"), "{stored}");
    let mended = mover.owner.failed_rows(&job).replace(",example.com", ",https://example.com");
    let again = mover.import("", mended);
    assert_eq!(counts(&again), [0, 0, 0, 2]);
    assert!(details(&again)[0].1.contains("copy it from the first file"));
}

#[test]
fn a_row_with_a_stray_delimiter_fails_again_until_it_is_mended() {
    let mover = Mover::new();
    let job = mover.import("", "slug,url\nmap,https://example.com/@52.5,13.4\n");
    assert!(details(&job)[0].1.contains("more cells"));
    assert_eq!(counts(&mover.import("", mover.owner.failed_rows(&job))), [0, 0, 0, 1]);
}

#[test]
fn a_date_that_could_be_two_days_needs_the_file_or_the_sender_to_settle_it() {
    let file = "slug,url,expires\na,https://example.com/,01/02/2031\n";
    let job = Mover::new().import("", file);
    assert!(
        matches!(details(&job)[..], [(2, cause)] if cause.contains("01/02/2031") && cause.contains("date_order=dmy"))
    );
    for (query, more, expiry) in [
        ("date_order=mdy", "", "2031-01-02T00:00:00Z"),
        ("", "b,https://example.com/,13/02/2031", "2031-02-01T00:00:00Z"),
        ("date_order=dmy&utc_offset=+02:00", "", "2031-01-31T22:00:00Z"),
    ] {
        let mover = Mover::new();
        mover.import(query, [file, more].concat());
        assert_has(&mover.owner.link("a"), json!({ "expires_at": expiry }));
    }
}

#[test]
fn failed_rows_keep_the_domain_and_the_zone_that_the_import_was_given() {
    let mover = Mover::new();
    let job = mover
        .import("date_order=dmy&utc_offset=-05:00", "slug,url,expires\na,oops,01/02/2041 10:00\n");
    let mended = mover.owner.failed_rows(&job).replace("oops", "https://example.com/");
    assert_eq!(counts(&mover.owner.import("", mended)), [1, 0, 0, 0]);
    let expected = json!({ "domain": mover.host, "expires_at": "2041-02-01T15:00:00Z" });
    assert_has(&mover.owner.link("a"), expected);
}
