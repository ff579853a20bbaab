//! Passwords, click caps and social cards, alone and together.

use serde_json::{Value, json};

use crate::harness::{Answer, Fault, Instance, Options, Request, unique_ip};
use crate::owner::{Owner, URL, at_once, count_status, path_of, text};

const HIDDEN: &str = "https://hidden.example/";
const PASSWORD: &str = "sésame & 1+1";

fn submit(request: Request, password: &str) -> Answer {
    let form =
        form_urlencoded::Serializer::new(String::new()).append_pair("password", password).finish();
    request.body("application/x-www-form-urlencoded", form).send()
}

#[track_caller]
fn assert_hidden(answer: &Answer) -> &Answer {
    let all = format!("{:?} {}", answer.headers, answer.text());
    assert!(!all.contains("hidden.example") && !all.contains("pbkdf2"), "{answer:?}");
    assert_eq!(answer.header("Cache-Control"), Some("private, no-store"));
    answer
}

/// Visits that are not a person's click.
fn lookers(owner: &Owner, link: &Value) -> Vec<Request> {
    let get = || owner.to("GET", link, "");
    let mut lookers = vec![owner.to("HEAD", link, ""), get().without_header("User-Agent")];
    lookers.extend(
        ["Twitterbot/1.0", "facebookexternalhit/1.1", "WhatsApp/2.0", "curl/8.5.0"]
            .map(|agent| get().user_agent(agent)),
    );
    lookers.extend(
        [("Sec-Purpose", "prefetch;prerender"), ("Purpose", "prefetch")]
            .map(|(name, value)| get().header(name, value)),
    );
    lookers
}

#[test]
fn only_the_right_password_shows_the_destination() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "url": HIDDEN, "password": PASSWORD, "domain": owner.domain(json!({})), "redirect_status": 307 }));
    for request in lookers(&owner, &link).into_iter().chain([owner.to("GET", &link, "?password=x")])
    {
        assert_hidden(&request.send()).assert_status(200);
    }
    for method in ["PUT", "DELETE", "OPTIONS", "PATCH"] {
        assert_hidden(&owner.to(method, &link, "").send()).assert_status(405);
    }
    // With no action, the form posts to the domain, path and query that were visited.
    owner
        .visit(&link)
        .assert_says("<form method=\"post\">")
        .assert_says("<label for=\"password\">");
    for wrong in ["", "sesame", &"x".repeat(5000)] {
        assert_hidden(&submit(owner.to("POST", &link, ""), wrong))
            .assert_status(403)
            .assert_says("role=\"alert\"");
    }
    submit(owner.to("POST", &link, ""), PASSWORD).assert_redirect_with(303, HIDDEN);
    submit(owner.to("POST", &link, ""), "se\u{301}same & 1+1").assert_redirect_with(303, HIDDEN);
}

#[test]
fn guesses_are_limited_for_each_client_and_even_a_right_one_waits() {
    let site = Instance::start(Options::default().rate_limit("PASSWORD_GUESSES", 3));
    let owner = Owner::on(&site);
    let link = owner.create(json!({ "url": HIDDEN, "password": PASSWORD }));
    let mut addresses = (1..).map(|host| format!("2001:db8::{host}"));
    let mut guess =
        |password| submit(owner.to("POST", &link, "").ip(&addresses.next().unwrap()), password);
    // The limiter's window may end between two requests, which gives the client a fresh count.
    let held = (0..20)
        .map(|_| (guess("wrong"), guess(PASSWORD)))
        .find(|(wrong, right)| wrong.status == 429 && right.status != 303)
        .map(|(_, right)| right)
        .unwrap();
    assert_eq!(assert_hidden(&held).assert_status(429).header("Retry-After"), Some("60"));
    submit(owner.to("POST", &link, "").ip(&unique_ip()), PASSWORD).assert_status(303);
}

#[test]
fn a_password_and_its_hash_are_in_no_answer_history_or_log() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "password": PASSWORD }));
    let edited = owner.edit(&link, json!({ "password": "second-secret" }));
    let refused =
        owner.try_edit(&link, json!({ "password": 987_654_321 })).assert_status(422).json();
    let history = owner.get(&format!("{}/history", path_of(&link)));
    let archived =
        owner.site.sql("SELECT * FROM link_history WHERE tenant = ?1", json!([owner.id]));
    let shown = json!([
        link,
        edited,
        refused,
        history,
        archived,
        owner.list("/v1/links"),
        owner.site.logs()
    ])
    .to_string();
    assert!(
        ["pbkdf2", "sésame", "second-secret", "987654321"]
            .iter()
            .all(|secret| !shown.contains(secret))
    );
    let entry = owner.site.kv_get(&format!("link:{}", text(&link["slug"]))).unwrap();
    assert!(entry.metadata["s"] == "gated" && entry.value.contains("pbkdf2-sha256$20000$"));
}

#[test]
fn a_form_that_was_open_when_its_password_was_removed_still_leads_on() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "password": PASSWORD, "redirect_status": 307 }));
    owner.edit(&link, json!({ "password": null }));
    // A 307 would post the password on to the destination.
    submit(owner.to("POST", &link, "").header("Origin", owner.site.origin()), PASSWORD)
        .assert_redirect_with(303, URL);
}

#[test]
fn a_referrer_rule_sees_through_the_form() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "password": "a", "rules": [{ "when": { "referrer": ["news.example"] }, "url": HIDDEN }] }));
    owner
        .to("GET", &link, "")
        .header("Referer", "https://news.example/a")
        .send()
        .assert_says("name=\"from\" value=\"news.example\"");
    let form = owner.to("POST", &link, "").header("Referer", owner.site.origin());
    form.body("application/x-www-form-urlencoded", "from=news.example&password=a")
        .send()
        .assert_redirect_with(303, HIDDEN);
    assert!(
        !owner
            .to("GET", &link, "")
            .header("Referer", "https://\"><b>/")
            .send()
            .text()
            .contains("<b>")
    );
}

#[test]
fn previews_scanners_head_and_prefetch_use_up_no_click() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "url": HIDDEN, "max_clicks": 2 }));
    for request in lookers(&owner, &link) {
        assert_hidden(&request.send()).assert_status(200);
    }
    assert_eq!([(); 3].map(|()| owner.visit(&link).status), [302, 302, 410]);
    for request in lookers(&owner, &link) {
        assert_hidden(&request.send()).assert_status(410);
    }
    assert_eq!(
        owner.post(&format!("{}/dry-run", path_of(&link)), json!({})).json()["reason"],
        "used_up"
    );

    owner.edit(&link, json!({ "max_clicks": 3, "fallback_url": URL }));
    owner.visit(&link).assert_redirect(HIDDEN);
    owner.visit(&link).assert_redirect(URL);
}

#[test]
fn a_cap_is_exact_under_concurrency_across_isolates_and_aliases() {
    let (owner, alias) = (Owner::shared(), crate::harness::unique("alias"));
    let link = owner.create(json!({ "max_clicks": 3, "aliases": [alias], "track": false }));
    let elsewhere = owner.site.fresh_isolate();
    let answers = at_once(20, |index| {
        if index % 2 == 0 { owner.visit(&link) } else { elsewhere.get(&format!("/{alias}")).send() }
    });
    assert_eq!((count_status(&answers, 302), count_status(&answers, 410)), (3, 17));
}

#[test]
fn a_one_time_link_opens_only_by_its_button_and_only_once() {
    let owner = Owner::shared();
    let link = owner.create(json!({ "url": HIDDEN, "max_clicks": 1 }));
    for _ in 0..3 {
        assert_hidden(&owner.visit(&link)).assert_status(200).assert_says("<form method=\"post\">");
    }
    let answers = at_once(10, |_| submit(owner.to("POST", &link, ""), ""));
    assert_eq!((count_status(&answers, 303), count_status(&answers, 410)), (1, 9));
    assert_hidden(&owner.visit(&link)).assert_status(410);
}

#[test]
fn a_capped_link_stays_shut_while_its_counter_cannot_be_reached() {
    let site = Instance::shared().fresh_isolate();
    let owner = Owner::on(&site);
    let link = owner.create(json!({ "url": HIDDEN, "max_clicks": 2, "fallback_url": URL }));
    site.fail(Fault::durable_object());
    assert_hidden(&owner.visit(&link)).assert_status(503);
    site.heal();
    owner.visit(&link).assert_redirect(HIDDEN);
}

#[test]
fn a_card_is_shown_to_preview_bots_as_text_and_people_pass_it_by() {
    let owner = Owner::shared();
    let card = json!({ "title": "\"><script>x</script>", "description": "Fish & chips", "image_url": "https://example.com/a.png?b&c" });
    let link = owner.create(json!({ "card": card }));
    let preview = owner.to("GET", &link, "").user_agent("Slackbot-LinkExpanding 1.0").send();
    preview
        .assert_status(200)
        .assert_says("property=\"og:title\" content=\"&quot;&gt;&lt;script&gt;");
    preview
        .assert_says("content=\"Fish &amp; chips\"")
        .assert_says("content=\"https://example.com/a.png?b&amp;c\"");
    assert!(!preview.text().contains("<script>"));
    owner.visit(&link).assert_redirect(URL);
    owner.to("GET", &link, "").user_agent("curl/8.5.0").send().assert_redirect(URL);
    owner
        .try_create(json!({ "card": { "image_url": "mailto:a@example.com" } }))
        .assert_problem(422, "invalid")
        .assert_field("card.image_url");
}

#[test]
fn no_mix_of_gate_rule_split_and_card_leaks_a_destination_on_any_domain() {
    let owner = Owner::shared();
    let host = owner.domain(json!({}));
    for mix in 0..32 {
        let [password, cap, later, ruled, hosted] = [1, 2, 4, 8, 16].map(|bit| mix & bit != 0);
        if !(password || cap || later) {
            continue;
        }
        let link = owner.create(json!({
            "url": HIDDEN, "card": { "title": "Card" }, "forward_path": true,
            "password": password.then_some(PASSWORD), "max_clicks": cap.then_some(2),
            "starts_at": later.then_some("2090-01-01T00:00:00Z"), "domain": hosted.then_some(&host),
            "rules": ruled.then(|| json!([{ "when": { "os": ["windows"] }, "url": "https://hidden.example/rule" }])),
            "variants": [{ "url": "https://hidden.example/variant", "weight": 1 }],
        }));
        for request in lookers(&owner, &link)
            .into_iter()
            .chain([owner.to("PUT", &link, ""), owner.to("HEAD", &link, "/tail")])
        {
            assert_hidden(&request.send());
        }
        let preview = owner.to("GET", &link, "").user_agent("Twitterbot/1.0").send();
        assert_eq!(preview.text().contains("content=\"Card\""), !later);
        if password {
            assert_hidden(&submit(owner.to("POST", &link, ""), "wrong"));
        }
        let statuses = [(); 3].map(|()| {
            let answer = submit(owner.to("POST", &link, ""), PASSWORD);
            let way = if ruled {
                "https://hidden.example/rule"
            } else {
                "https://hidden.example/variant"
            };
            if answer.status == 303 {
                answer.assert_redirect_with(303, way)
            } else {
                assert_hidden(&answer)
            }
            .status
        });
        assert_eq!(
            statuses,
            if later { [404; 3] } else { [303, 303, if cap { 410 } else { 303 }] },
            "mix {mix}"
        );
    }
}
