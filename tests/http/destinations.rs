//! What a destination may be, and that it comes back byte for byte.

use serde_json::{Value, json};

use crate::harness::{Instance, Options, corpus};
use crate::owner::{Owner, URL, at_once, text};

#[test]
fn destinations_come_back_unmangled_even_after_saving_the_edit_form() {
    let owner = Owner::shared();
    let long = format!("{URL}{}", "a".repeat(5000));
    let longest = format!("{URL}{}", "a".repeat(8192 - URL.len()));
    for url in [
        "https://example.com/o/a%2Fb.png",
        "https://example.com/c%2B%2B.txt?q=a+b",
        "https://example.com/?flag#top",
        "https://example.com/#/join?m=a%2Bb%40example.com",
        "mailto:team@example.com?subject=Hi%20all",
        "tel:+15555550100",
        "sms:+15555550100?body=hi",
        &long,
        &longest,
    ] {
        let link = owner.create(json!({ "url": url }));
        owner.visit(&link).assert_redirect(url);
        let saved = owner.edit(
            &link,
            json!({ "url": link["url"], "slug": link["slug"], "domain": null, "title": "Saved" }),
        );
        owner.through(&owner.site.fresh_isolate()).visit(&saved).assert_redirect(url);
    }
}

#[test]
fn an_international_destination_is_sent_in_ascii() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "url": " https://bücher.example/文档?q=ü\u{a0}\n" }));
    owner.visit(&link).assert_redirect("https://xn--bcher-kva.example/%E6%96%87%E6%A1%A3?q=%C3%BC");
}

#[test]
fn a_line_break_in_a_destination_cannot_start_a_header() {
    let owner = Owner::shared();
    let answer =
        owner.visit(&owner.create(json!({ "url": "https://example.com/a\r\nSet-Cookie: x=1" })));
    assert_eq!(
        answer.assert_redirect("https://example.com/aSet-Cookie:%20x=1").header("Set-Cookie"),
        None
    );
}

#[test]
fn unsafe_or_broken_destinations_are_refused_with_their_cause() {
    let owner = Owner::shared();
    for (url, cause) in [
        ("javascript:void(0)", "javascript:"),
        ("Java\tScript:alert(1)", "javascript:"),
        ("data:text/html,x", "data:"),
        ("file:///etc/hosts", "file:"),
        ("blob:https://example.com/1", "blob:"),
        ("zoommtg://join", "APP_SCHEMES"),
        ("example.com/page", "must start with a scheme"),
        ("example.com:8080/page", "must start with a scheme"),
        ("", "must start with a scheme"),
        ("https://", "empty host"),
        ("mailto:", "an address after mailto:"),
        ("tel:?#a", "an address after tel:"),
        ("https://user:secret@example.com/", "user name or password"),
        (&format!("{URL}{}", "a".repeat(8193 - URL.len())), "8192"),
        (&format!("{URL}{}", "ü".repeat(2000)), "8192"),
    ] {
        owner
            .try_create(json!({ "url": url }))
            .assert_problem(422, "invalid")
            .assert_field("url")
            .assert_says(cause);
    }
}

#[test]
fn the_operator_can_allow_app_schemes_but_never_one_that_runs_code() {
    let site = Instance::shared()
        .fresh_isolate_with(Options::default().var("APP_SCHEMES", "zoommtg://, javascript"));
    let owner = Owner::on(&site);
    let link = owner.create(json!({ "url": "zoommtg://join?id=1" }));
    owner.to("GET", &link, "?ref=x").send().assert_redirect("zoommtg://join?id=1");
    owner.try_create(json!({ "url": "javascript:void(0)" })).assert_problem(422, "invalid");
}

#[test]
fn the_operators_host_lists_apply_to_every_url_field() {
    let lists = Options::default()
        .var("ALLOWED_HOSTS", "example.com, bücher.example")
        .var("BLOCKED_HOSTS", "*.bad.example.com");
    let site = Instance::shared().fresh_isolate_with(lists);
    let owner = Owner::on(&site);
    for url in
        ["https://a.example.com/", "https://xn--bcher-kva.example/", "mailto:team@example.org"]
    {
        owner.create(json!({ "url": url }));
    }
    let host = owner.domain(json!({}));
    for (url, cause) in [
        ("https://BAD.example.com./", "blocked"),
        ("https://a.b%61d.example.com:8443/", "blocked"),
        ("https://notexample.com/", "not among"),
        ("https://example.com.example.org/", "not among"),
        ("https://example.org/example.com", "not among"),
    ] {
        for (link, field) in [
            (json!({ "url": url }), "url"),
            (json!({ "fallback_url": url }), "fallback_url"),
            (json!({ "rules": [{ "when": { "os": ["ios"] }, "url": url }] }), "rules[0].url"),
            (
                json!({ "variants": [{ "url": URL, "weight": 1 }, { "url": url, "weight": 1 }] }),
                "variants[1].url",
            ),
            (json!({ "card": { "image_url": url } }), "card.image_url"),
        ] {
            owner
                .try_create(link)
                .assert_problem(422, "invalid")
                .assert_field(field)
                .assert_says(cause);
        }
        for field in ["root_url", "not_found_url"] {
            let answer = owner
                .request("PATCH", &format!("/v1/domains/{host}"))
                .json(json!({ field: url }))
                .send();
            answer.assert_problem(422, "invalid").assert_field(field);
        }
    }
}

#[test]
fn a_link_to_a_host_that_was_blocked_later_can_be_switched_off_but_not_on() {
    let owner = Owner::shared();
    let link = owner.create(json!({}));
    let site =
        owner.site.fresh_isolate_with(Options::default().var("BLOCKED_HOSTS", "example.com"));
    let owner = owner.through(&site);
    owner.edit(&link, json!({ "status": "disabled" }));
    owner
        .try_edit(&link, json!({ "status": "active" }))
        .assert_problem(422, "invalid")
        .assert_says("blocked");
}

/// Posts each URL and, if it is taken, follows the link. Gives the `Location`, or `None` for a 422.
fn round_trips(urls: &[&str]) -> Vec<Option<String>> {
    let site = Instance::start(Options::default());
    let owner = Owner::on(&site);
    let round_trip = |url: &&str| {
        let answer = owner.try_create(json!({ "url": url }));
        if answer.status == 422 {
            return None;
        }
        let link = answer.assert_status(201).json();
        owner.visit(&link).assert_redirect(text(&link["url"]));
        Some(text(&link["url"]).to_owned())
    };
    let parts: Vec<&[&str]> = urls.chunks(urls.len().div_ceil(4)).collect();
    at_once(parts.len(), |index| parts[index].iter().map(round_trip).collect::<Vec<_>>()).concat()
}

#[test]
fn real_destinations_come_back_as_a_browser_would_parse_them() {
    let Some(path) = corpus("urls.txt") else { return };
    // The expected forms come from Node's parser, which shares no code with the Worker's.
    let script = "for (const line of fs.readFileSync(process.argv[1], 'utf8').trimEnd().split('\\n')) console.log(new URL(line).href)";
    let parsed =
        std::process::Command::new("node").args(["-e", script]).arg(&path).output().unwrap();
    assert!(parsed.status.success(), "{}", String::from_utf8_lossy(&parsed.stderr));
    let (expected, urls) =
        (String::from_utf8(parsed.stdout).unwrap(), std::fs::read_to_string(path).unwrap());
    let urls: Vec<&str> = urls.lines().collect();
    assert_eq!(urls.len(), expected.lines().count());
    for (location, expected) in round_trips(&urls).iter().zip(expected.lines()) {
        assert_eq!(location.as_deref(), Some(expected));
    }
}

#[test]
fn web_platform_cases_are_stored_in_their_right_form_or_refused() {
    let Some(path) = corpus("wpt-urltestdata.json") else { return };
    let cases: Vec<Value> = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let cases: Vec<&Value> =
        cases.iter().filter(|case| case.is_object() && case["base"].is_null()).collect();
    let inputs: Vec<&str> = cases.iter().map(|case| text(&case["input"])).collect();
    let mut wrong = Vec::new();
    for (case, location) in cases.iter().zip(round_trips(&inputs)) {
        let is_allowed = ["http:", "https:", "mailto:"]
            .contains(&case["protocol"].as_str().unwrap_or_default())
            && case["username"] == ""
            && case["password"] == "";
        if location.as_deref() != case["href"].as_str().filter(|_| is_allowed) {
            wrong.push(format!("{} gave {location:?}, not {}", case["input"], case["href"]));
        }
    }
    assert_eq!(wrong, [] as [String; 0]);
}
