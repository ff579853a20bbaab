//! Clicks for tests.

use fastrand::Rng;

use super::block::Builder;
use super::click::Click;
use crate::model::agent::{Browser, Device, Os};
use crate::model::ids::LinkId;
use crate::model::time::{DAY, HOUR, Timestamp};

/// On 5 March 2031.
pub const NOON: Timestamp = Timestamp::from_millis(22_343 * DAY + 12 * HOUR);

pub fn link(index: u64) -> LinkId {
    LinkId((1 << 52) + index * 4099)
}

pub fn plain_click(time: Timestamp, link_index: u64) -> Click {
    let click = serde_json::json!({ "time": time, "link_id": link(link_index) });
    serde_json::from_value(click).unwrap()
}

pub fn random_click(rng: &mut Rng, time: Timestamp) -> Click {
    let mut pick = |values: &[&str]| values[rng.usize(..values.len())].to_owned();
    Click {
        time,
        country: pick(&["", "DE", "US", "US", "NP"]),
        city: pick(&["", "Paris", "München", "東京"]),
        referrer: pick(&["", "", "a.example", "b.example"]),
        utm_source: pick(&["", "mail", "=1+1", "a,b"]),
        link_id: link(rng.u64(..20)),
        bot: rng.u8(..8) == 0,
        device: Device::from_code(rng.u8(..4)),
        os: Os::from_code(rng.u8(..5)),
        browser: Browser::from_code(rng.u8(..6)),
        qr: rng.bool(),
        variant: rng.u8(..3).checked_sub(1),
        visitor: rng.u64(1..400),
    }
}

pub fn block_of(clicks: &[Click]) -> Vec<u8> {
    let mut block = Builder::default();
    assert!(clicks.iter().all(|click| click.stored(|click| block.push(click))));
    block.finish()
}
