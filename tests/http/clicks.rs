//! `/v1/clicks`, erasing a link's clicks, and `/v1/admin/clicks`.

use serde_json::json;

use crate::figures::at;
use crate::harness::{Instance, Options};
use crate::owner::{Owner, path_of, text};

const HEADER: &str =
    "time,link_id,visitor,bot,country,city,device,os,browser,referrer,utm_source,qr,variant\r\n";

#[test]
fn pages_list_clicks_of_one_instant_once_each_and_newest_first() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    let click = |n: u32| json!({ "time": format!("2031-01-0{}T00:00:00Z", 1 + n / 20), "city": format!("{n:02}") });
    owner.load(&link, (0..50).map(click));
    let cities: Vec<u32> = owner
        .list("/v1/clicks?limit=7")
        .iter()
        .map(|it| text(&it["city"]).parse().unwrap())
        .collect();
    assert_eq!(cities, Vec::from_iter((0..50).rev()));
    owner.request("GET", "/v1/clicks?cursor=x").send().assert_status(422).assert_field("cursor");
}

#[test]
fn an_export_keeps_what_visitors_wrote_from_running_in_a_spreadsheet() {
    let owner = Owner::shared();
    assert_eq!(owner.download("/v1/clicks/export"), HEADER);
    let link = owner.create(json!({}));
    owner.to("GET", &link, "?utm_source=%3DSUM(1,2)").send().settle();

    let answer = owner.request("GET", "/v1/clicks/export").send();
    assert_eq!(answer.header("Content-Type"), Some("text/csv; charset=utf-8"));
    let click = owner.list("/v1/clicks").remove(0);
    let (time, id, visitor) = (text(&click["time"]), text(&link["id"]), &click["visitor"]);
    let row =
        format!("{time},{id},{visitor},false,,,desktop,windows,chrome,,\"'=SUM(1,2)\",false,");
    assert_eq!(answer.text(), format!("{HEADER}{row}\r\n"));
}

#[test]
fn a_long_export_is_streamed_whole_and_can_be_filtered() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    let click = |n: u32| json!({ "time": format!("2031-01-01T00:00:00.{:03}Z", n / 20), "qr": n.is_multiple_of(4) });
    owner.load(&link, (0..20_000).map(click));
    let csv = owner.download("/v1/clicks/export");
    assert_eq!(csv.lines().collect::<std::collections::BTreeSet<_>>().len(), 20_001);
    assert_eq!(owner.download("/v1/clicks/export?qr=true").lines().count(), 5001);
}

#[test]
fn erasing_takes_one_links_clicks_and_leaves_its_cap_used() {
    let owner = Owner::shared();
    let (link, other) = (owner.create(json!({ "max_clicks": 2 })), owner.create(json!({})));
    owner.load(&link, (2000..2020).map(|year| at(&format!("{year}-01-01T00:00:00Z"))));
    for link in [&link, &link, &other] {
        owner.visit(link).settle();
    }
    let path = path_of(&link) + "/clicks";
    Owner::shared().request("DELETE", &path).send().assert_status(404);
    owner.with_scopes(&["stats:read"]).request("DELETE", &path).send().assert_status(403);
    assert_eq!(owner.clicks_of(&link), 22);

    owner.request("DELETE", &path).send().assert_status(204);
    assert_eq!([owner.clicks_of(&link), owner.clicks_of(&other)], [0, 1]);
    assert_eq!(owner.list("/v1/clicks").len(), 1);
    owner.visit(&link).assert_status(410);
}

#[test]
fn a_route_that_takes_no_query_refuses_one_and_so_erases_nothing() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    owner.visit(&link).settle();
    let refused = owner.request("DELETE", &(path_of(&link) + "/clicks?to=2020-01-01T00:00:00Z"));
    refused.send().assert_problem(422, "invalid").assert_field("to");
    assert_eq!(owner.clicks_of(&link), 1);
    owner.site.get("/v1/health?nonce=1").send().assert_status(200);
}

#[test]
fn a_backup_loads_into_another_store_without_loss_and_only_once() {
    let (source, target) = (Owner::shared(), Owner::shared());
    let link = source.create(json!({}));
    source.load(&link, ["2020-01-01T00:00:00Z", "2021-01-01T00:00:00Z"].map(at));
    source.to("GET", &link, "?utm_source=mail").send().settle();
    source.to("GET", &link, "").user_agent("curl/8").send().settle();
    let backup = source.download("/v1/admin/clicks");

    for (owner, added) in [(&target, 4), (&target, 0), (&source, 0)] {
        assert_eq!(owner.try_load(backup.as_str()).json(), json!({ "clicks": added }));
    }
    let everything = "/v1/clicks/export?bots=true";
    assert_eq!(target.download(everything), source.download(everything));
    for method in ["GET", "POST"] {
        source.request(method, "/v1/admin/clicks").send().assert_problem(403, "forbidden");
    }
}

#[test]
fn a_bad_line_is_refused_by_its_number() {
    let owner = Owner::shared();
    let good =
        json!({ "clicks": [{ "time": "2020-01-01T00:00:00Z", "link_id": "lnk_00000000000001" }] });
    let damaged = json!({ "segment": { "id": 1, "block": "AQID", "expired": "" } });
    let answer = owner.try_load(format!("{good}\n\n{damaged}\n"));
    answer.assert_problem(422, "invalid").assert_says("Line 3").assert_says("damaged");
    owner.try_load("clicks,1").assert_problem(422, "invalid");
    owner.try_load(vec![b' '; 5 << 20]).assert_problem(413, "too_large");
    assert_eq!(owner.list("/v1/clicks")[0]["short_url"], json!(null));
}

#[test]
fn clicks_and_figures_can_be_read_however_large_their_links_are() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let long = format!("https://example.com/{}", "a".repeat(8000));
    let large = json!({ "url": long, "variants": vec![json!({ "url": long, "weight": 1 }); 3] });
    let made = [(); 2].map(|()| owner.bulk(json!({ "create": vec![&large; 90] }))).concat();
    let click = |made| json!({ "time": "2020-01-01T00:00:00Z", "link_id": made });
    let clicks: Vec<_> = made.iter().map(|result| click(&result["link"]["id"])).collect();
    owner.try_load(json!({ "clicks": clicks }).to_string()).assert_status(200);

    let listed = owner.get("/v1/clicks?limit=200");
    let ranked = owner.stats("from=2020-01-01T00:00:00Z&limit=200");
    for items in [&listed["data"], &ranked["top"]["link"]] {
        let named = items.as_array().unwrap().iter().filter(|item| item["short_url"].is_string());
        assert_eq!(named.count(), 180);
    }
}
