//! `POST /v1/links/bulk`.

use serde_json::{Value, json};

use crate::harness::{Instance, Options, unique};
use crate::owner::{Owner, URL, at_once, text};

fn statuses(results: &[Value]) -> Vec<u64> {
    results.iter().map(|result| result["status"].as_u64().unwrap()).collect()
}

fn plain(count: usize) -> Value {
    json!({ "create": vec![json!({ "url": URL, "tags": ["bulk"] }); count] })
}

#[test]
fn each_item_has_its_own_result_and_a_bad_one_holds_back_no_other() {
    let (owner, twice) = (Owner::shared(), unique("twice"));
    let taken = owner.create(json!({}));
    let results = owner.bulk(json!({ "create": [
        { "url": URL }, { "url": "nonsense" }, { "url": URL, "slug": taken["slug"] }, 7,
        { "url": URL, "slug": twice }, { "url": URL, "slug": twice.to_uppercase() }, { "url": URL, "colour": 1 },
    ] }));
    assert_eq!(statuses(&results), [201, 422, 409, 400, 201, 409, 422]);
    assert_eq!(
        (&results[4]["link"]["slug"], &results[6]["error"]["field"]),
        (&json!(twice), &json!("colour"))
    );
    let (first, second) = (&results[0]["link"], &results[4]["link"]);
    let foreign = Owner::shared().create(json!({}));

    let results = owner.bulk(json!({ "update": [
        { "id": first["id"], "url": "https://example.com/new" }, { "id": first["id"], "title": "Again" },
        { "id": second["id"], "version": 5, "title": "Stale" }, { "id": foreign["id"], "title": "Mine" },
        { "title": "No id" }, { "id": taken["id"], "version": 1, "slug": twice },
    ] }));
    assert_eq!(statuses(&results), [200, 422, 412, 404, 422, 409]);
    owner.visit(first).assert_redirect("https://example.com/new");

    assert_eq!(
        statuses(&owner.bulk(json!({ "delete": [first["id"], foreign["id"], "x", second["id"]] }))),
        [204, 404, 404, 204]
    );
    owner.visit(second).assert_status(410);
    owner.visit(&foreign).assert_redirect(URL);
    assert_eq!(owner.list("/v1/links").len(), 1);
}

#[test]
fn the_number_of_queries_does_not_grow_with_the_items() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    owner.create(json!({}));
    for count in [1, 500] {
        let send = |body: Value| {
            let answer = owner.post("/v1/links/bulk", body);
            let operations = answer.assert_status(200).operations();
            assert_eq!(operations.kv_writes, count as u64);
            (operations.d1_calls, answer.json())
        };
        let (creating, made) = send(plain(count));
        let ids: Vec<&Value> = made["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|result| &result["link"]["id"])
            .collect();
        let updates: Vec<Value> =
            ids.iter().map(|id| json!({ "id": id, "url": "https://example.org/" })).collect();
        assert_eq!(
            [creating, send(json!({ "update": updates })).0, send(json!({ "delete": ids })).0],
            [2, 3, 3]
        );
    }
}

#[test]
fn a_full_request_of_the_longest_destinations_goes_through() {
    let site = Instance::start(Options::default());
    let (owner, url) = (Owner::on(&site), format!("{URL}{}", "a".repeat(8192 - URL.len())));
    let results = owner.bulk(json!({ "create": vec![json!({ "url": url }); 500] }));
    assert_eq!(statuses(&results), [201; 500]);
    owner.through(&site.fresh_isolate()).visit(&results[499]["link"]).assert_redirect(&url);
}

#[test]
fn too_many_items_or_two_kinds_are_refused_whole() {
    let owner = Owner::shared();
    owner.post("/v1/links/bulk", plain(501)).assert_problem(413, "too_large").assert_says("500");
    for body in [json!({}), json!({ "create": [], "delete": [] })] {
        owner.post("/v1/links/bulk", body).assert_problem(422, "invalid");
    }
    let free = owner.site.fresh_isolate_with(Options::default().var("PLAN", "free"));
    owner
        .through(&free)
        .post("/v1/links/bulk", plain(101))
        .assert_problem(413, "too_large")
        .assert_says("100");
    assert!(owner.bulk(plain(0)).is_empty() && owner.list("/v1/links").is_empty());

    let guarded = json!({ "create": vec![json!({ "url": URL, "password": "sesame" }); 3] });
    assert_eq!(statuses(&owner.through(&free).bulk(guarded)), [201, 201, 413]);
}

#[test]
fn overlapping_requests_give_each_slug_to_one_of_them() {
    let (owner, prefix) = (Owner::shared(), unique("overlap"));
    let links = |start: usize| {
        (start..start + 40)
            .map(|index| json!({ "url": URL, "slug": format!("{prefix}.{index}") }))
            .collect::<Vec<_>>()
    };
    let results = at_once(4, |index| owner.bulk(json!({ "create": links(20 * index) }))).concat();
    let mut made: Vec<&str> = results
        .iter()
        .filter(|result| result["status"] == 201)
        .map(|result| text(&result["link"]["slug"]))
        .collect();
    made.sort_unstable();
    assert!(made.len() == 100 && made.is_sorted_by(|left, right| left < right));
    assert_eq!(owner.list("/v1/links").len(), 100);
}

#[test]
fn a_bulk_create_is_replayed_with_its_failures() {
    let owner = Owner::shared();
    let body = json!({ "create": [{ "url": URL }, { "url": "nonsense" }] });
    let answers = at_once(4, |_| {
        owner
            .request("POST", "/v1/links/bulk")
            .header("Idempotency-Key", "k")
            .json(body.clone())
            .send()
            .json()
    });
    let [link] = &owner.list("/v1/links")[..] else { panic!("not one link") };
    for answer in answers {
        assert_eq!(
            (&answer["results"][0]["link"]["id"], &answer["results"][1]["error"]["field"]),
            (&link["id"], &json!("url"))
        );
    }
}

#[test]
fn many_of_the_largest_links_come_in_shorter_pages_and_are_refused_in_one_edit() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let long = format!("{URL}{}", "a".repeat(8000));
    let large = json!({ "url": long, "variants": vec![json!({ "url": long, "weight": 1 }); 3] });
    let made = [(); 2].map(|()| owner.bulk(json!({ "create": vec![&large; 100] }))).concat();
    let ids: Vec<&Value> = made.iter().map(|result| &result["link"]["id"]).collect();

    let page = owner.get("/v1/links?limit=1000");
    assert!(page["data"].as_array().unwrap().len() < 200 && page["next_cursor"].is_string());
    assert_eq!(owner.list("/v1/links?limit=1000").len(), 200);
    owner.post("/v1/links/bulk", json!({ "delete": ids })).assert_problem(413, "too_large");

    let aliased = |id| json!({ "id": id, "aliases": ([(); 20].map(|()| unique("alias"))) });
    let update: Vec<Value> = ids.iter().take(30).map(aliased).collect();
    owner.post("/v1/links/bulk", json!({ "update": update })).assert_problem(413, "too_large");
    assert_eq!(statuses(&owner.bulk(json!({ "delete": ids[..100] }))), [204; 100]);
}
