//! Every kind of link, on a cold cache, while each store throws or hangs, and once it is back.

use serde_json::{Value, json};

use crate::harness::{Answer, Fault, Instance, eventually, unique};
use crate::owner::{Owner, URL, at_once, text};

const OTHER: &str = "https://example.com/other";
const PASSWORD: &str = "sesame";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Store {
    Kv,
    D1,
    Clicks,
    Transfers,
}
use Store::{Clicks, D1, Kv, Transfers};

const OUTAGES: [&[Store]; 5] = [&[Kv], &[D1], &[Clicks], &[Transfers], &[Kv, D1]];

/// What a visit cannot do without.
#[derive(Clone, Copy)]
enum Needs {
    KvOrD1,
    /// KV has no entry, and its misses prove nothing.
    D1Itself,
    /// A record, and the store that keeps the cap.
    ASlot,
}
use Needs::{ASlot, D1Itself, KvOrD1};

impl Needs {
    fn are_met(self, down: &[Store]) -> bool {
        let is_up = |store| !down.contains(&store);
        match self {
            KvOrD1 => is_up(Kv) || is_up(D1),
            D1Itself => is_up(D1),
            ASlot => KvOrD1.are_met(down) && is_up(Clicks),
        }
    }
}

/// A status, and the `Location` that goes with it.
type Outcome = (u16, Option<&'static str>);

/// A name, the link as it is visited, what the visit needs, and what it then gets.
type Case = (&'static str, Value, Needs, Outcome);

fn cases(owner: &Owner) -> Vec<Case> {
    let make = |link| owner.create(link);
    let with = |mut link: Value, tail: &str| {
        link["short_url"] = format!("{}{tail}", text(&link["short_url"])).into();
        link
    };
    let rules = make(json!({ "rules": [{ "when": { "os": ["windows"] }, "url": OTHER }] }));
    let split =
        make(json!({ "variants": [{ "url": URL, "weight": 0 }, { "url": OTHER, "weight": 1 }] }));
    let used_up = make(json!({ "max_clicks": 2, "track": false }));
    assert_eq!([(); 2].map(|()| owner.visit(&used_up).status), [302; 2]);
    let alias = make(json!({}));
    owner.edit(&alias, json!({ "slug": unique("renamed"), "url": OTHER }));
    let deleted = make(json!({}));
    owner.delete(&deleted);
    let new = make(json!({}));
    owner.site.kv_delete(&format!("link:{}", text(&new["slug"])));
    let mut unregistered = make(json!({}));
    unregistered["domain"] = format!("{}.example", unique("unregistered")).into();
    let hosted = json!({ "domain": owner.domain(json!({})) });

    let (found, gone, unknown) = ((302, Some(URL)), (410, None), (404, None));
    vec![
        ("plain", make(json!({})), KvOrD1, found),
        ("rules", rules, KvOrD1, (302, Some(OTHER))),
        ("split", split, KvOrD1, (302, Some(OTHER))),
        ("password", make(json!({ "password": PASSWORD })), KvOrD1, (303, Some(URL))),
        // Two visits of each are answered, so a slot that a refused one took would be missed.
        ("capped", make(json!({ "max_clicks": 2 })), ASlot, found),
        ("used up", used_up, ASlot, gone),
        ("alias", alias, KvOrD1, (302, Some(OTHER))),
        (
            "forwarded",
            with(make(json!({ "forward_path": true })), "/other"),
            KvOrD1,
            (302, Some(OTHER)),
        ),
        ("custom domain", make(hosted.clone()), KvOrD1, found),
        ("expired", make(json!({ "expires_at": "2020-01-01T00:00:00Z" })), KvOrD1, gone),
        ("deleted", deleted, KvOrD1, gone),
        ("not yet in KV", new, D1Itself, found),
        ("unknown", with(make(json!({})), "-unknown"), D1Itself, unknown),
        ("unknown on a custom domain", with(make(hosted), "-unknown"), D1Itself, unknown),
        // It may have been registered a moment ago, and then has other links.
        ("on an unregistered host", unregistered, D1Itself, found),
    ]
}

fn visit(owner: &Owner, link: &Value) -> Answer {
    if link["has_password"] == false {
        return owner.visit(link);
    }
    let form = format!("password={PASSWORD}");
    owner.to("POST", link, "").body("application/x-www-form-urlencoded", form).send()
}

fn fail(site: &Instance, store: Store, manner: fn(Fault) -> Fault) {
    let faults = match store {
        Kv => vec![Fault::kv_reads(), Fault::kv_writes()],
        D1 => vec![Fault::d1()],
        Clicks => vec![Fault::durable_object()],
        Transfers => vec![Fault::transfers()],
    };
    faults.into_iter().for_each(|fault| site.fail(manner(fault)));
}

/// Each visit has an isolate of its own, so that none is helped by what another has cached.
fn visit_through_an_outage(owner: &Owner, case: &Case, down: &[Store], manner: fn(Fault) -> Fault) {
    let (name, link, needs, outcome) = case;
    let site = owner.site.fresh_isolate();
    let visitor = owner.through(&site);
    let expect = |outcome: Outcome, when: &str| {
        let answer = visit(&visitor, link);
        let got = (answer.status, answer.header("Location"));
        assert_eq!(got, outcome, "{name}, {when} an outage of {down:?}: {answer:?}");
        assert_eq!(answer.header("Cache-Control"), Some("private, no-store"));
        assert_eq!(answer.header("Retry-After").is_some(), answer.status == 503);
    };

    down.iter().for_each(|store| fail(&site, *store, manner));
    let is_served = needs.are_met(down);
    expect(if is_served { *outcome } else { (503, None) }, "during");
    site.heal();
    for _ in usize::from(is_served)..2 {
        expect(*outcome, "after");
    }
    site.settle();
}

fn visit_through_each_outage(manner: fn(Fault) -> Fault) {
    at_once(OUTAGES.len(), |outage| {
        let owner = Owner::shared();
        let cases = cases(&owner);
        at_once(cases.len(), |case| {
            visit_through_an_outage(&owner, &cases[case], OUTAGES[outage], manner);
        });
        let redirected = cases.iter().filter(|(.., (_, location))| location.is_some()).count();
        assert_eq!(owner.stats("")["clicks"], 2 * redirected, "{:?}", OUTAGES[outage]);
    });
}

#[test]
fn while_a_store_throws_visits_that_can_do_without_it_are_served_and_counted_and_others_get_503() {
    visit_through_each_outage(|fault| fault);
}

#[test]
fn a_store_that_hangs_is_to_a_visitor_as_one_that_throws() {
    visit_through_each_outage(Fault::hanging);
}

#[test]
fn without_d1_a_write_is_refused_and_without_kv_it_is_kept() {
    let site = Instance::shared().fresh_isolate();
    let (owner, link) = (Owner::on(&site), json!({ "slug": unique("kept") }));
    site.fail(Fault::d1());
    owner.try_create(link.clone()).assert_problem(503, "unavailable");
    site.heal();
    fail(&site, Kv, |fault| fault);
    let link = owner.create(link);
    owner.through(&site.fresh_isolate()).visit(&link).assert_redirect(URL);
}

#[test]
fn without_their_object_imports_and_exports_get_503_and_can_be_sent_again() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let import = || owner.request("POST", "/v1/imports").body("text/csv", OTHER).send();
    let export = || owner.request("GET", "/v1/export").send();
    site.fail(Fault::transfers());
    import().assert_problem(503, "unavailable");
    export().assert_problem(503, "unavailable");
    owner.create(json!({}));
    assert_eq!(owner.list("/v1/imports").len(), 0);

    site.heal();
    site.fail(Fault::transfers().after_landing().times(1));
    import().assert_problem(503, "unavailable");
    import().assert_status(202);
    eventually("both jobs end", || {
        owner.list("/v1/imports").iter().all(|job| job["status"] == "done")
    });
    assert_eq!(export().assert_status(200).text().matches(OTHER).count(), 1);
}
