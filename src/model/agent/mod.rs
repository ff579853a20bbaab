//! What a `User-Agent` header says about a visitor: person or bot, device, system and browser.

mod signs;
mod stems;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use signs::{Sign, Signs};

/// An enum whose variants have a name in JSON and a number in stored clicks.
macro_rules! kinds {
    ($(#[$doc:meta])* $type:ident { $($variant:ident = $code:literal $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub enum $type {
            $(#[serde(rename = $name)] $variant = $code,)*
        }

        impl Default for $type {
            fn default() -> Self {
                Self::Other
            }
        }

        impl $type {
            /// A number from a later release reads as `Other`.
            pub fn from_code(code: u8) -> Self {
                match code {
                    $($code => Self::$variant,)*
                    _ => Self::Other,
                }
            }

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

// The numbers are stored: add to them, and never change one.
kinds!(
    /// A kind of device.
    Device {
        Other = 0 "other",
        Desktop = 1 "desktop",
        Mobile = 2 "mobile",
        Tablet = 3 "tablet",
        Tv = 4 "tv",
        Console = 5 "console",
    }
);

kinds!(
    /// An operating system. `ios` includes iPadOS.
    Os {
        Other = 0 "other",
        Ios = 1 "ios",
        Android = 2 "android",
        Windows = 3 "windows",
        Macos = 4 "macos",
        Linux = 5 "linux",
        Chromeos = 6 "chromeos",
    }
);

kinds!(
    /// A browser, or the app whose built-in browser opened the link.
    Browser {
        Other = 0 "other",
        Chrome = 1 "chrome",
        Safari = 2 "safari",
        Firefox = 3 "firefox",
        Edge = 4 "edge",
        Opera = 5 "opera",
        Samsung = 6 "samsung",
        Ie = 7 "ie",
        Yandex = 8 "yandex",
        Duckduckgo = 9 "duckduckgo",
        Uc = 10 "uc",
        Facebook = 11 "facebook",
        Instagram = 12 "instagram",
        Tiktok = 13 "tiktok",
        Snapchat = 14 "snapchat",
        Linkedin = 15 "linkedin",
        Wechat = 16 "wechat",
        Google = 17 "google",
        Webview = 18 "webview",
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agent {
    pub bot: bool,
    /// A bot that fetches a link to draw its card in a chat or a feed.
    pub preview: bool,
    pub device: Device,
    pub os: Os,
    pub browser: Browser,
}

impl Agent {
    /// One pass over the text, with no allocation. An empty header is a bot's.
    pub fn classify(user_agent: &str) -> Self {
        let signs = Signs::read(user_agent);
        let os = os(signs);
        let bot = is_bot(signs, os);
        Self {
            bot,
            preview: bot && signs.has(Sign::Preview),
            device: device(signs, os),
            os,
            browser: browser(signs, os),
        }
    }
}

fn is_bot(signs: Signs, os: Os) -> bool {
    // Browsers gave up "compatible" long ago; now it introduces a crawler's name.
    let poses = signs.has(Sign::Compatible) && !signs.has(Sign::Ie) && !signs.has(Sign::Niche);
    let on_a_computer = signs.has(Sign::MozillaFirst) && (os != Os::Other || signs.has(Sign::Ie));
    // Bots run on servers, so what says that it runs on a phone is an app in someone's hand.
    let on_a_phone = matches!(os, Os::Android | Os::Ios) || signs.has(Sign::Mobile);
    let personal = on_a_computer
        || on_a_phone
        || [Sign::Engine, Sign::Niche, Sign::AppOnDevice].iter().any(|sign| signs.has(*sign));
    // An app appends what it likes to its built-in browser's name: "checkout", "download".
    let automated = signs.has(Sign::Automated) && !signs.has(Sign::Webview);
    automated || signs.has(Sign::Contact) || poses || !personal
}

fn os(signs: Signs) -> Os {
    // Windows phones name Android and iPhone, iPhones name Mac OS X, and Android names Linux.
    const BY_RANK: &[(Sign, Os)] = &[
        (Sign::Windows, Os::Windows),
        (Sign::Android, Os::Android),
        (Sign::Ios, Os::Ios),
        (Sign::Chromeos, Os::Chromeos),
        (Sign::Mac, Os::Macos),
        (Sign::Linux, Os::Linux),
    ];
    signs.first(BY_RANK).unwrap_or(Os::Other)
}

fn device(signs: Signs, os: Os) -> Device {
    const BY_RANK: &[(Sign, Device)] = &[
        (Sign::Console, Device::Console),
        (Sign::Tv, Device::Tv),
        (Sign::Tablet, Device::Tablet),
        (Sign::Mobile, Device::Mobile),
    ];
    match (signs.first(BY_RANK), os) {
        // Desktop Windows announces its pen support as "Tablet PC".
        (Some(Device::Tablet), Os::Windows) => Device::Desktop,
        (Some(device), _) => device,
        // Android browsers mark a tablet by leaving "Mobile" out.
        (None, Os::Android) if signs.has(Sign::Engine) => Device::Tablet,
        (None, Os::Android | Os::Ios) => Device::Mobile,
        (None, Os::Other) => Device::Other,
        (None, _) => Device::Desktop,
    }
}

fn browser(signs: Signs, os: Os) -> Browser {
    // Each browser also names those that it descends from, so the most specific comes first.
    const BY_RANK: &[(Sign, Browser)] = &[
        (Sign::Instagram, Browser::Instagram),
        (Sign::Facebook, Browser::Facebook),
        (Sign::Tiktok, Browser::Tiktok),
        (Sign::Snapchat, Browser::Snapchat),
        (Sign::Linkedin, Browser::Linkedin),
        (Sign::Wechat, Browser::Wechat),
        (Sign::GoogleApp, Browser::Google),
        (Sign::Edge, Browser::Edge),
        (Sign::Opera, Browser::Opera),
        (Sign::Samsung, Browser::Samsung),
        (Sign::Yandex, Browser::Yandex),
        (Sign::Duckduckgo, Browser::Duckduckgo),
        (Sign::Uc, Browser::Uc),
        (Sign::Firefox, Browser::Firefox),
        (Sign::Webview, Browser::Webview),
        (Sign::Chrome, Browser::Chrome),
        (Sign::Ie, Browser::Ie),
    ];
    match (signs.first(BY_RANK), os) {
        (Some(browser), _) => browser,
        (None, Os::Ios | Os::Macos) if signs.has(Sign::Safari) => Browser::Safari,
        (None, Os::Ios) if signs.has(Sign::Engine) => Browser::Webview,
        (None, _) => Browser::Other,
    }
}
