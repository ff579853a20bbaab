//! Moving out, and in again.

use serde_json::{Value, json};

use super::{Mover, assert_has, assert_noted, counts, numbered};
use crate::harness::{Fault, Instance, Options, eventually};
use crate::owner::{Owner, text};

fn lines(ndjson: &str) -> Vec<Value> {
    ndjson.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_formula_is_text_in_csv_and_itself_in_json_and_after_importing_either() {
    let from = Mover::new();
    from.owner
        .create(json!({ "slug": "-a", "domain": from.host, "title": "=1+1", "tags": ["Café"] }));
    let csv = from.owner.file_at("/v1/export?format=csv");
    assert!(
        csv.starts_with("\u{feff}short_url,url,title,") && csv.contains(",'=1+1,Café,"),
        "{csv}"
    );
    let ndjson = from.owner.file_at("/v1/export?format=ndjson");
    assert_eq!(lines(&ndjson)[1]["title"], "=1+1");
    for file in [csv, ndjson] {
        let to = Mover::new();
        let job = to.import("", file);
        assert_has(&job, json!({ "layout": "linkforge", "notes": [] }));
        assert_has(&to.owner.link("-a"), json!({ "title": "=1+1" }));
    }
}

#[test]
fn an_export_takes_the_lists_filters_and_holds_only_the_tenants_links() {
    let mover = Mover::new();
    mover.import("", "slug,url,tags,status\na,https://example.com/a,x,\nb,https://example.com/b,,disabled\nc,https://example.com/c,x,\n");
    mover.owner.delete(&mover.owner.link("c"));
    for filter in [
        "",
        "tag=x",
        "status=disabled",
        "status=deleted",
        "q=com/b",
        "slug=A",
        "domain=other.example",
    ] {
        let exported = lines(&mover.owner.file_at(&format!("/v1/export?format=ndjson&{filter}")));
        assert_eq!(
            exported[1..exported.len() - 1],
            mover.owner.list(&format!("/v1/links?{filter}")),
            "{filter}"
        );
    }
    let nothing = Owner::shared().file_at("/v1/export");
    assert_eq!(counts(&mover.import("", nothing)), [0; 4]);
    mover
        .owner
        .request("GET", "/v1/export?format=xlsx")
        .send()
        .assert_status(422)
        .assert_field("format");
}

#[test]
fn password_hashes_leave_only_with_an_admin_key_and_without_them_a_link_arrives_disabled() {
    let from = Mover::new();
    from.owner.create(json!({ "slug": "a", "domain": from.host, "password": "hunter2" }));
    for path in ["/v1/export?format=csv", "/v1/export?format=ndjson"] {
        assert!(from.owner.file_at(path).contains("pbkdf2-sha256$"));
        let file = from.owner.with_scopes(&["links:read", "links:write"]).file_at(path);
        assert!(!file.contains("pbkdf2"));
        let to = Mover::new();
        assert_noted(&to.import("", &file), "had a password");
        to.visit("a").assert_status(410);
        // Where the link still has its password, the same file changes nothing.
        assert_eq!(counts(&from.import("on_conflict=update", &file)), [0, 0, 1, 0]);
    }
}

#[test]
fn an_export_in_parts_says_so_and_the_parts_make_the_whole() {
    let from = Mover::new();
    from.import("", numbered("s", 1200));
    let first = lines(&from.owner.file_at("/v1/export?format=ndjson&limit=1100"));
    let cursor = text(&first[1101]["next_cursor"]);
    assert_eq!(
        (&first[1101]["linkforge_export_links"], text(&first[1100]["id"])),
        (&json!(1100), cursor)
    );
    let rest = lines(&from.owner.file_at(&format!("/v1/export?format=ndjson&cursor={cursor}")));
    assert_eq!(rest[101], json!({ "linkforge_export_links": 100, "next_cursor": null }));
    assert_eq!((text(&first[1100]["slug"]), text(&rest[1]["slug"])), ("s100", "s99"));

    let csv = from.owner.file_at("/v1/export?limit=2");
    assert!(
        csv.lines().last().unwrap().starts_with("INCOMPLETE") && !csv.contains(",end"),
        "{csv}"
    );
    let job = Mover::new().import("", csv);
    assert_eq!(counts(&job), [2, 0, 0, 0]);
    assert_noted(&job, "only a part");
}

#[test]
fn an_export_that_is_cut_off_anywhere_cannot_pass_for_a_whole_one() {
    let (from, to) = (Mover::new(), Mover::new());
    from.import("", "slug,url,password\na,https://example.com/a,x\nb,https://example.com/b,y\n");
    for path in ["/v1/export?format=csv", "/v1/export?format=ndjson"] {
        let file = from.owner.file_at(path);
        let line_ends = file.match_indices('\n').map(|(at, _)| at + 1);
        for cut in
            (1..file.len()).step_by(41).chain(line_ends).filter(|cut| *cut < file.trim_end().len())
        {
            let answer = to.send("", &file.as_bytes()[..cut]);
            if answer.status == 202 {
                let job = to.owner.ended(&answer.json());
                let is_flagged =
                    job["notes"].to_string().contains("only a part") || job["failed"] != 0;
                assert!(is_flagged || job["total"] == 0, "cut at {cut}: {job:#}");
            } else {
                answer.assert_status(422);
            }
        }
    }
    assert!(to.owner.links().iter().all(|link| link["has_password"] == true));
}

#[test]
fn a_fault_in_mid_export_breaks_the_connection() {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    owner.import("", numbered("s", 1001));
    site.fail(Fault::d1().matching("WITH page").skip(1));
    let export = std::panic::AssertUnwindSafe(|| owner.request("GET", "/v1/export").send());
    assert!(std::panic::catch_unwind(export).is_err(), "the answer ended as a whole one does");
    owner.request("GET", "/v1/export").send().assert_problem(503, "unavailable");
}

#[test]
fn a_cap_goes_on_where_it_stood() {
    let from = Mover::new();
    from.owner.create(json!({ "slug": "a", "domain": from.host, "max_clicks": 3, "track": false }));
    from.visit("a").assert_status(302);
    from.visit("a").assert_status(302);
    let (to, further) = (Mover::new(), Mover::new());
    to.import("", from.owner.file_at("/v1/export"));
    assert_eq!([to.visit("a").status, to.visit("a").status], [302, 410]);
    further.import("", to.owner.file_at("/v1/export?format=ndjson"));
    further.visit("a").assert_status(410);

    further.import("", "slug,url,visits,max visits\nb,https://example.com/,2,2\n");
    further.visit("b").assert_status(410);
}

fn random_text(random: &mut fastrand::Rng) -> String {
    let pieces = [
        "a", "Ü", "지", "🌵", " ", ",", ";", "|", "\"", "'", "=", "-", "@", "[", "\\", "null",
        "http://x", "\n", "\r\n", "\t",
    ];
    (0..random.usize(1..6)).map(|_| *random.choice(&pieces).unwrap()).collect()
}

fn random_link(random: &mut fastrand::Rng, index: usize, host: &str) -> Value {
    let mut url = || {
        let tails = ["", "a%2Fb.png", "?q=a+b,c;d#top", "@52.5,13.4", "文档?q=\"ü\"", "'=1"];
        format!("https://example.com/{}", random.choice(&tails).unwrap())
    };
    let urls = [url(), url(), url(), url()];
    let stem =
        *random.choice(&["a", "Menu", "-", "지도", "🌵", "setup.", "docs/", "00", "null"]).unwrap();
    let optional = json!({
        "slug": format!("{stem}{index}"),
        "aliases": [format!("also-{index}"), format!("-{index}x")],
        "domain": host,
        "title": random_text(random),
        "tags": [format!("t{}", random_text(random).replace(['\n', '\r', '\t'], "")), random.choice(&["[x]", "=1", "-", "null"])],
        "status": "disabled",
        "redirect_status": random.choice(&[301, 307, 308]),
        "starts_at": random.choice(&["2020-01-01T00:00:00.001Z", "2090-01-01T00:00:00+02:00"]),
        "expires_at": random.choice(&["2021-01-01T00:00:00Z", "2091-01-01T00:00:00.5Z"]),
        "fallback_url": urls[1],
        "forward_query": false,
        "forward_path": true,
        "rules": [{ "when": { "country": ["DE"], "query": ["a=1,\"2\""] }, "url": urls[2] }, { "when": { "os": ["windows"] }, "url": urls[3] }],
        "variants": [{ "url": urls[2], "weight": 0 }, { "url": urls[3], "weight": 5 }],
        "password": "hunter2",
        "max_clicks": random.u32(1..9),
        "card": { "title": random_text(random), "description": null, "image_url": urls[1] },
        "track": false,
    });
    let mut link = json!({ "url": urls[0] });
    for (name, value) in optional.as_object().unwrap() {
        if random.usize(..if name == "slug" { 1 } else { 4 }) == 0 {
            link[name] = value.clone();
        }
    }
    link
}

/// What a link is, and what its visitors get, leaving aside what is particular to an instance.
fn essence(owner: &Owner<'_>, link: &Value) -> Value {
    let visit = match link["has_password"] == true {
        true => owner
            .to("POST", link, "?n=1")
            .body("application/x-www-form-urlencoded", "password=hunter2"),
        false => owner.to("GET", link, "?n=1"),
    };
    let answer = visit.send();
    let mut link = link.clone();
    link["answer"] = json!([answer.status, answer.header("Location")]);
    link.as_object_mut()
        .unwrap()
        .retain(|name, _| !["id", "short_url", "version", "propagating"].contains(&&**name));
    link
}

#[test]
fn random_links_come_out_and_go_into_an_empty_instance_with_the_same_fields_order_and_redirects() {
    const HOST: &str = "go.example";
    fn settled(site: &Instance) -> Owner<'_> {
        let owner = Owner::on(site);
        let domain = json!({ "host": HOST, "case_sensitive": true });
        owner.as_operator("POST", "/v1/domains").json(domain).send().assert_status(201).settle();
        owner
    }
    let mut random = fastrand::Rng::with_seed(6);
    let site = Instance::start(Options::default());
    let from = settled(&site);
    from.bulk(json!({ "create": (0..150).map(|index| random_link(&mut random, index, HOST)).collect::<Vec<_>>() }));
    let counted = from.create(json!({ "slug": "counted" }));
    from.visit(&counted).assert_status(302);
    eventually("the click is counted", || from.link("counted")["clicks"] == 1);

    let links = from.links();
    assert!(links.len() > 100);
    let files =
        ["csv", "ndjson"].map(|format| from.file_at(&format!("/v1/export?format={format}")));
    for file in &files {
        assert_eq!(counts(&from.import("on_conflict=update", file)), [0, 0, links.len() as u64, 0]);
    }
    let expected: Vec<Value> = links.iter().map(|link| essence(&from, link)).collect();
    for file in &files {
        let site = Instance::start(Options::default());
        let to = settled(&site);
        let job = to.import("", file);
        assert_eq!(counts(&job), [links.len() as u64, 0, 0, 0], "{job:#}");
        for (link, expected) in to.links().iter().zip(&expected) {
            assert_eq!(&essence(&to, link), expected);
        }
    }
}
