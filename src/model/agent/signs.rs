//! The words of a `User-Agent` header, and what each one is a sign of.

use super::stems::Stems;
use crate::limits::clicks::{USER_AGENT_BYTES, USER_AGENT_WORD_BYTES};

#[derive(Clone, Copy)]
pub enum Sign {
    /// A word for what programs do, or the name of an HTTP library or a test tool.
    Automated,
    /// What polite crawlers leave and browsers never do: an address, or a name in `bot`.
    Contact,
    Compatible,
    Preview,
    MozillaFirst,
    /// A rendering engine.
    Engine,
    /// A browser that does not introduce itself in the usual way: textual, old or embedded.
    Niche,
    /// The network stack of a phone, television or console.
    AppOnDevice,
    Mobile,
    Tablet,
    Tv,
    Console,
    Windows,
    Android,
    Ios,
    Chromeos,
    Mac,
    Linux,
    Chrome,
    Safari,
    Firefox,
    Edge,
    Opera,
    Samsung,
    Ie,
    Yandex,
    Duckduckgo,
    Uc,
    Facebook,
    Instagram,
    Tiktok,
    Snapchat,
    Linkedin,
    Wechat,
    GoogleApp,
    Webview,
}

#[derive(Clone, Copy)]
pub struct Signs(u64);

macro_rules! signs {
    ($($sign:ident),*) => { 0 $(| 1 << Sign::$sign as u32)* };
}

impl Signs {
    pub fn read(user_agent: &str) -> Self {
        let text = user_agent.as_bytes();
        let text = text.get(..USER_AGENT_BYTES).unwrap_or(text);
        let mut lower = [0; USER_AGENT_WORD_BYTES];
        let (mut found, mut at) = (0, 0);
        while at < text.len() {
            let start = at;
            while let Some(letter @ b'a'..=b'z') = text.get(at).map(|byte| byte | 0x20) {
                if let Some(slot) = lower.get_mut(at - start) {
                    *slot = letter;
                }
                at += 1;
            }
            if at > start {
                let word = lower.get(..at - start).unwrap_or(&lower);
                found |= of_word(word, start == 0).unwrap_or_else(|| {
                    let (before, after) = (text.get(..start), text.get(at..));
                    of_rare_word(word, before.unwrap_or_default(), after.unwrap_or_default())
                });
            }
            at += 1;
        }
        Self(found)
    }

    pub fn has(self, sign: Sign) -> bool {
        self.0 >> sign as u32 & 1 == 1
    }

    pub fn first<T: Copy>(self, ranked: &[(Sign, T)]) -> Option<T> {
        ranked.iter().find(|(sign, _)| self.has(*sign)).map(|(_, value)| *value)
    }
}

/// Every word of a common browser is here, so that those never reach the search for stems.
fn of_word(word: &[u8], is_first: bool) -> Option<u64> {
    Some(match word {
        b"mozilla" if is_first => signs!(MozillaFirst),
        b"applewebkit" | b"gecko" | b"khtml" | b"presto" => signs!(Engine),
        b"compatible" => signs!(Compatible),
        [_] | b"like" | b"version" | b"nt" | b"os" | b"cpu" | b"intel" | b"rv" | b"build" => 0,
        // A maker of phones.
        b"cubot" => 0,

        b"windows" | b"win" => signs!(Windows),
        b"android" => signs!(Android),
        b"iphone" | b"ipod" => signs!(Ios, Mobile),
        b"ipad" => signs!(Ios, Tablet),
        b"ios" => signs!(Ios),
        b"cros" => signs!(Chromeos),
        b"macintosh" | b"mac" => signs!(Mac),
        b"linux" | b"ubuntu" => signs!(Linux),
        b"mobile" | b"mobi" | b"iemobile" | b"phone" => signs!(Mobile),
        b"tablet" | b"kindle" | b"silk" | b"playbook" => signs!(Tablet),
        b"tv" | b"smarttv" | b"googletv" | b"hbbtv" | b"crkey" | b"bravia" => signs!(Tv),
        b"roku" | b"appletv" => signs!(Tv, AppOnDevice),
        b"playstation" | b"xbox" | b"nintendo" => signs!(Console, AppOnDevice),
        b"cfnetwork" | b"dalvik" | b"sonos" | b"outlook" => signs!(AppOnDevice),
        // Office follows a clicked link itself, and hands the browser only where it led.
        b"msoffice" => signs!(Niche),
        b"midp" | b"blackberry" | b"symbian" | b"symbianos" => signs!(Mobile, Niche),
        b"lynx" | b"elinks" | b"links" | b"dillo" | b"netsurf" if is_first => signs!(Niche),

        b"chrome" | b"crios" | b"chromium" => signs!(Chrome),
        b"safari" => signs!(Safari),
        b"firefox" | b"fxios" => signs!(Firefox),
        b"edg" | b"edge" | b"edga" | b"edgios" => signs!(Edge),
        b"opera" => signs!(Opera, Niche),
        b"opr" | b"opt" | b"opios" | b"opx" => signs!(Opera),
        b"samsungbrowser" => signs!(Samsung),
        b"msie" | b"trident" => signs!(Ie),
        b"yabrowser" | b"yasearchbrowser" => signs!(Yandex),
        b"duckduckgo" | b"ddg" => signs!(Duckduckgo),
        b"ucbrowser" | b"ucweb" => signs!(Uc, Niche),
        b"fban" | b"fbav" => signs!(Facebook, AppOnDevice),
        b"instagram" => signs!(Instagram),
        b"bytedancewebview" | b"musical" | b"tiktok" => signs!(Tiktok),
        b"snapchat" => signs!(Snapchat),
        b"linkedinapp" => signs!(Linkedin),
        b"micromessenger" => signs!(Wechat),
        b"gsa" | b"googleapp" => signs!(GoogleApp, AppOnDevice),
        b"wv" | b"webview" => signs!(Webview),
        _ => return None,
    })
}

/// Parts of words that say what a program does.
static TRADES: Stems = Stems::new(
    "bot crawl spider scrap fetch scan check monitor probe index archiv harvest \
    extract pars valid verif inspect audit analy survey research preview render headless phantomjs \
    agent proxy http curl wget perl python ruby php feed rss uptime synthetic lighthouse selenium \
    playwright puppeteer cypress webdriver pingdom metrix insight capture screenshot thumb favicon \
    optimiz observ security download google slurp nagios seo devtools daemon status externalhit",
);

/// Parts of the names of the programs that draw link cards.
static CARD_DRAWERS: Stems = Stems::new(
    "facebookexternalhit facebot twitterbot slack whatsapp telegram discord \
    linkedin pinterest reddit mastodon pleroma misskey akkoma bluesky cardyb embedly iframely \
    vkshare viber kakaotalk mattermost synapse onebox preview unfurl opengraph",
);

/// Parts of the names of rare browsers, and of the systems and handsets that only people use.
static NICHES: Stems = Stems::new(
    "browse navigator netscape mosaic konqueror netfront openwave obigo teleca icab omniweb \
    amiga morphos beos haiku tizen webos kaios palm nokia ericsson player thunderbird",
);

fn of_rare_word(word: &[u8], before: &[u8], after: &[u8]) -> u64 {
    let ends_a_host = matches!(before, [.., b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', b'.'])
        && matches!(word, b"com" | b"org" | b"net" | b"io" | b"ai" | b"info" | b"co" | b"dev")
        && !after.starts_with(b".");
    let mail_host = before.ends_with(b"@") && after.starts_with(b".");
    // The engine's comment is fixed text, into which only bots insert their names.
    let in_engine_comment = before.ends_with(b"like Gecko; ") || before.ends_with(b"like Gecko ");
    // Android names the phone's maker and its apps' packages, and one of the makers is Google.
    let names_a_maker = word == b"google" && !before.is_empty() && !after.starts_with(b"-");

    // Letters between digits are part of a model or build number, and can spell anything.
    let in_a_number = before.last().is_some_and(u8::is_ascii_digit) && word.len() < 6;

    let mut found = 0;
    if ends_a_host || mail_host || word == b"www" || word.ends_with(b"bot") {
        found |= signs!(Contact);
    }
    if in_engine_comment || (TRADES.is_in(word) && !names_a_maker && !in_a_number) {
        found |= signs!(Automated);
    }
    if NICHES.is_in(word) {
        found |= signs!(Niche);
    }
    if CARD_DRAWERS.is_in(word) {
        found |= signs!(Preview);
    }
    found
}
