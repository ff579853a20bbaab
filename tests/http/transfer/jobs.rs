//! An import as a job: its progress, its limits, and what stops it or must not.

use serde_json::{Value, json};

use super::{counts, job_path, numbered};
use crate::harness::{Fault, Instance, Options, eventually, eventually_some};
use crate::owner::{Owner, text};

const COMMIT: &str = "INTO links";
/// On the Free plan a slice is 100 rows.
const ROWS: usize = 250;

fn free_site() -> Instance {
    Instance::start(Options::default().var("PLAN", "free"))
}

/// Starts an import whose second slice fails until the site is healed.
fn stuck_after_a_slice(owner: &Owner<'_>, prefix: &str, fault: Fault) -> Value {
    owner.site.heal();
    owner.site.fail(fault.matching(COMMIT).skip(1));
    let job = owner.send_file("", numbered(prefix, ROWS)).assert_status(202).json();
    assert_eq!((&job["status"], &job["total"]), (&json!("running"), &json!(ROWS)));
    eventually("a slice is in", || owner.get(&job_path(&job))["created"] == 100);
    job
}

fn await_files_gone(site: &Instance) {
    eventually("no file is stored", || !site.transfers().hold_files);
}

#[test]
fn links_work_as_their_slice_commits_and_the_job_goes_on_after_a_restart() {
    let mut site = free_site();
    let owner = Owner::on(&site);
    let job = stuck_after_a_slice(&owner, "s", Fault::d1());
    site.get("/s99").send().assert_redirect("https://example.com/99");
    site.get("/s100").send().assert_status(404);

    let Owner { id, key, .. } = owner;
    site.restart();
    let owner = Owner { site: &site, id, key };
    assert_eq!(counts(&owner.ended(&job)), [250, 0, 0, 0]);
    eventually("KV holds every link", || site.kv_keys("link:s").len() == ROWS);
    await_files_gone(&site);
}

#[test]
fn a_slice_that_landed_and_reported_failure_is_counted_once() {
    let site = free_site();
    let owner = Owner::on(&site);
    site.fail(
        Fault::d1().matching(COMMIT).message("Network connection lost").after_landing().times(1),
    );
    site.fail(Fault::d1().matching(COMMIT).after_landing().times(1));
    let list: String = (0..ROWS).map(|index| format!("https://example.com/{index}\n")).collect();
    assert_eq!(counts(&owner.import("", list)), [250, 0, 0, 0]);
    assert_eq!(owner.links().len(), ROWS);
}

#[test]
fn a_cancel_a_revoked_key_and_a_suspension_each_stop_the_job_and_remove_its_file() {
    let site = free_site();
    for (prefix, status, cause) in
        [("c", "cancelled", ""), ("r", "failed", "revoked"), ("s", "failed", "suspended")]
    {
        let owner = Owner::on(&site);
        // The slice is on its way to D1 when the job is stopped.
        let job = stuck_after_a_slice(&owner, prefix, Fault::d1().held());
        assert!(site.transfers().hold_files);
        let key = format!("/v1/keys/{}", text(&owner.list("/v1/keys")[0]["id"]));
        match prefix {
            "c" => drop(
                owner
                    .request("POST", &(job_path(&job) + "/cancel"))
                    .send()
                    .assert_says("cancelled"),
            ),
            "r" => drop(owner.as_operator("DELETE", &key).send().assert_status(204)),
            _ => drop(owner.set(json!({ "status": "suspended" }))),
        }
        site.heal();
        await_files_gone(&site);
        let job = owner.as_operator("GET", &job_path(&job)).send().json();
        assert_eq!((text(&job["status"]), &job["created"]), (status, &json!(100)), "{job:#}");
        assert!(job["error"].as_str().unwrap_or_default().contains(cause));
        site.get(&format!("/{prefix}100")).send().assert_status(404);
    }
}

#[test]
fn a_refused_file_leaves_nothing_stored() {
    let site = free_site();
    let file = numbered("s", 9000) + "x,\"https://example.com/\n";
    Owner::on(&site).send_file("", file).assert_status(422).assert_says("line 9002");
    await_files_gone(&site);
    assert_eq!(site.sql("SELECT * FROM imports", json!([])).len(), 0);
}

#[test]
fn at_a_daily_cap_the_job_pauses_and_later_goes_on() {
    let site = free_site();
    let owner = Owner::on(&site);
    let resume = |job: &Value| {
        let paused = eventually_some("it pauses", || {
            Some(owner.get(&job_path(job))).filter(|job| !job["paused_until"].is_null())
        });
        assert_eq!((text(&paused["status"]), &paused["created"]), ("running", &json!(100)));
        assert!(text(&paused["paused_until"]).ends_with("T00:00:00Z"));
        // The next day.
        site.heal();
        site.sql("UPDATE import_budget SET day = day - 1", json!([]));
        site.sql(
            "UPDATE imports SET paused_until = 1, updated_at = 1 WHERE id = ?1",
            json!([job["id"]]),
        );
        site.cron();
        assert_eq!(counts(&owner.ended(job)), [250, 0, 0, 0]);
    };
    resume(&stuck_after_a_slice(
        &owner,
        "a",
        Fault::d1().message("exceeded D1's free tier daily row write limit"),
    ));

    // Imports leave half of the day's writes for everything else.
    site.sql("UPDATE import_budget SET rows_written = 47700", json!([]));
    resume(&owner.send_file("", numbered("b", ROWS)).json());
}

#[test]
fn on_free_an_alarm_keeps_to_one_invocations_limits_and_kv_gets_half_the_days_writes() {
    let site = free_site();
    let owner = Owner::on(&site);
    let locked = (0..5).map(|index| format!("p{index},https://example.com/,hunter2\n"));
    let file =
        numbered("s", 600).replace("slug,url", "slug,url,password") + &locked.collect::<String>();
    assert_eq!(counts(&owner.import("", file)), [605, 0, 0, 0]);
    eventually("KV has its share", || site.kv_keys("link:").len() == 500);
    assert_eq!(site.get("/v1/admin/projection").admin().send().json()["waiting"], 105);
    site.fresh_isolate().get("/s599").send().assert_redirect("https://example.com/599");
    let peak = site.transfers().peak;
    assert!((1..=10).contains(&peak.d1_calls) && peak.kv_writes <= 100, "{peak:?}");
}

#[test]
fn a_tenant_sees_only_its_own_jobs_for_a_week_and_runs_only_a_few_at_once() {
    let site = free_site();
    let (owner, other) = (Owner::on(&site), Owner::on(&site));
    let done = owner.import("", "url\nnot a url\n");
    for (method, tail) in [("GET", ""), ("GET", "/failed-rows"), ("POST", "/cancel")] {
        other.request(method, &(job_path(&done) + tail)).send().assert_problem(404, "not_found");
    }
    owner.with_scopes(&["links:read", "links:create"]).send_file("", "x").assert_status(403);
    assert_eq!(owner.request("POST", &(job_path(&done) + "/cancel")).send().json(), done);

    site.fail(Fault::d1().matching(COMMIT));
    let send = || owner.send_file("", "https://example.com/");
    let ids: Vec<Value> = (0..5).map(|_| send().assert_status(202).json()["id"].clone()).collect();
    send().assert_problem(429, "rate_limited");
    let listed = owner.list("/v1/imports?limit=4");
    assert!(listed.iter().map(|job| &job["id"]).eq(ids.iter().rev().chain([&done["id"]])));
    assert_eq!(other.list("/v1/imports").len(), 0);

    site.sql("UPDATE imports SET updated_at = 1 WHERE status = 'done'", json!([]));
    site.cron();
    owner.request("GET", &job_path(&done)).send().assert_status(404);
    assert_eq!(site.sql("SELECT * FROM import_failures", json!([])).len(), 0);
}
