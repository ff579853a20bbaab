use super::*;

const WEBKIT: &str = "AppleWebKit/537.36 (KHTML, like Gecko)";

fn browser_on(platform: &str, products: &str) -> Agent {
    Agent::classify(&format!("Mozilla/5.0 ({platform}) {WEBKIT} {products}"))
}

#[test]
fn common_browsers_are_people_with_their_device_system_and_name() {
    let iphone = "iPhone; CPU iPhone OS 17_5 like Mac OS X";
    let windows = "Windows NT 10.0; Win64; x64";
    for (platform, products, expected) in [
        (windows, "Chrome/126.0 Safari/537.36", "desktop windows chrome"),
        (windows, "Chrome/126.0 Safari/537.36 Edg/126.0", "desktop windows edge"),
        ("Macintosh; Intel Mac OS X 10_15_7", "Version/17.4 Safari/605", "desktop macos safari"),
        ("X11; CrOS x86_64 14541.0.0", "Chrome/126.0 Safari/537.36", "desktop chromeos chrome"),
        ("X11; Linux x86_64", "Chrome/126.0 Safari/537.36 OPR/111.0", "desktop linux opera"),
        (iphone, "Version/17.5 Mobile/15E148 Safari/604.1", "mobile ios safari"),
        (iphone, "FxiOS/127.0 Mobile/15E148 Safari/605.1.15", "mobile ios firefox"),
        (iphone, "Mobile/21F79 Instagram 330.0.3 (iPhone14,3)", "mobile ios instagram"),
        (iphone, "Mobile/15E148", "mobile ios webview"),
        ("iPad; CPU OS 16_6 like Mac OS X", "CriOS/126 Mobile/15E148", "tablet ios chrome"),
        ("Linux; Android 10; K", "Chrome/126.0 Mobile Safari/537.36", "mobile android chrome"),
        ("Linux; Android 9; CUBOT X19", "Chrome/99.0 Mobile Safari/537", "mobile android chrome"),
        ("Linux; Android 14; SM-X710", "SamsungBrowser/25 Chrome/121", "tablet android samsung"),
        ("SMART-TV; Linux; Tizen 6.0", "Version/6.0 TV Safari/537.36", "tv linux other"),
        ("PlayStation; PlayStation 5/2.26", "Version/13.0 Safari/605", "console other other"),
    ] {
        let agent = browser_on(platform, products);
        let names = [agent.device.as_str(), agent.os.as_str(), agent.browser.as_str()];
        assert_eq!((names.join(" ").as_str(), agent.bot), (expected, false), "{products}");
    }
}

#[test]
fn bots_that_draw_cards_are_told_from_other_bots() {
    for (text, preview) in [
        ("facebookexternalhit/1.1", true),
        ("Twitterbot/1.0", true),
        ("WhatsApp/2.0", true),
        ("Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)", true),
        ("Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)", true),
        ("Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)", false),
        ("curl/8.5.0", false),
        ("", false),
    ] {
        let agent = Agent::classify(text);
        assert_eq!((agent.bot, agent.preview), (true, preview), "{text}");
    }
}

#[test]
fn a_person_inside_a_chat_app_gets_no_card() {
    let agent = browser_on("Linux; Android 14; Pixel 8", "Chrome/126.0 Mobile Telegram-Android/11");
    assert!(!agent.bot && !agent.preview);
}

#[test]
fn at_least_95_percent_of_each_public_sample_is_right() {
    let Ok(corpus) = std::env::var("LINKFORGE_CORPUS") else {
        return eprintln!("skipped: LINKFORGE_CORPUS is not set");
    };
    for (file, bot) in [("agents-people.txt", false), ("agents-bots.txt", true)] {
        let text = std::fs::read_to_string(format!("{corpus}/{file}")).unwrap();
        let total = text.lines().count();
        let wrong: Vec<_> = text.lines().filter(|line| Agent::classify(line).bot != bot).collect();
        let right = total - wrong.len();
        eprintln!("{file}: {right} of {total}");
        assert!(right * 100 >= total * 95, "{file}: {wrong:#?}");
    }
}
