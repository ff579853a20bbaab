//! The KV record: a line of metadata, and then the value.

use super::{LITTLE_MEMORY, Target, lines, texts};
use crate::model::destination::Destination;
use crate::model::record::{Record, Standing};
use crate::model::split::choose_variant;

const SAMPLES: &[&str] = &[
    r#"{"t":"default","s":"active","n":42,"r":1938016800000}
https://example.com/a?b#c"#,
    r#"{"t":"acme","s":"gated","e":1938016800000,"n":7,"r":1,"f":5,"c":307}
https://example.com/
{"password":"pbkdf2-sha256$20000$c2FsdA$aGFzaA","max_clicks":5,"starts_at":"2031-05-31T18:00:00Z"}"#,
    r#"{"t":"acme","s":"active","n":7}
https://example.com/
{"rules":[{"when":{"region":["US-CA"],"language":["pt-BR"],"referrer":["a.example"]},"url":"https://example.com/rule"}]}"#,
    r#"{"t":"acme","s":"active","n":7}
https://example.com/
{"variants":[{"url":"https://example.com/one","weight":3},{"url":"https://example.com/two","weight":0}],"fallback_url":"https://example.com/over"}"#,
    r#"{"t":"acme","s":"deleted","n":7}"#,
];

pub const RECORDS: Target = Target {
    check: record,
    samples: || texts(SAMPLES),
    words: r#"{ } [ ] " , : null \n \r \u0000 \ud800 gated later 9 "f":1, "card":{"title":"a"},"#,
    fixed_bytes: LITTLE_MEMORY,
    inputs: 3000,
};

fn record(input: &[u8]) -> bool {
    let [metadata, value] = lines(input);
    let Some(record) = Record::decode(&value, &metadata) else { return false };
    let (value, metadata) = (record.encode_value(), record.encode_metadata());
    assert_eq!(Record::decode(&value, &metadata).as_ref(), Some(&record));
    assert!(metadata.len() <= 1024, "KV would refuse {metadata}");
    for url in record.destinations() {
        assert!(Destination::from_stored(url.as_str()).is_some(), "{url:?} cannot be a header");
    }
    match record.metadata.standing {
        Standing::Gated => assert!(record.extras.is_some()),
        Standing::Unknown => assert_eq!(record.destinations().count(), 0),
        _ => {}
    }
    let variants = record.extras.map(|extras| extras.variants).unwrap_or_default();
    for draw in [0, u64::MAX / 3, u64::MAX] {
        let weight = choose_variant(&variants, draw).map_or(0, |(_, variant)| variant.weight);
        assert_eq!(weight > 0, variants.iter().any(|variant| variant.weight > 0));
    }
    true
}

#[test]
fn a_record_that_decodes_is_safe_to_follow_and_is_written_back_the_same() {
    RECORDS.run();
}
