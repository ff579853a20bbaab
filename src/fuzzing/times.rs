//! Times, as the API takes them and as files spell them.

use chrono::{DateTime, FixedOffset};

use super::{LITTLE_MEMORY, Target, lines, texts};
use crate::model::time::{DAY, HOUR, SECOND, Timestamp};
use crate::transfer::import::{DateOrder, Habits, offset_millis, order_shown, parse_date};

pub const TIMES: Target = Target {
    check: time,
    samples: || {
        texts(&[
            "2031-05-31T18:00:00.123+02:00",
            "0001-01-01T00:00:00Z",
            "0001-01-01 00:00:00",
            "9999-12-31 23:59:59 -0500",
            "31.05.2031 18:00",
            "5/6/31 6:00 PM",
            "Sat May 31st 2031 13:00:00 GMT-0500 (Central Daylight Time)",
            "1938016800.5",
            "1938016800000",
            "47999.75",
            "-05:00",
        ])
    },
    words: "- / . , : + T Z e9 e 0 00 12 13 29 31 59 60 99 am p.m. utc feb of th",
    fixed_bytes: LITTLE_MEMORY,
    inputs: 3000,
};

fn read(cell: &str, order: Option<DateOrder>) -> Option<Timestamp> {
    Some(parse_date(cell, Habits { order, offset_millis: None }).ok()??.at)
}

fn time(input: &[u8]) -> bool {
    spellings_agree(input.iter().fold(0, |seed, byte| seed.rotate_left(7) ^ u64::from(*byte)));
    let [cell] = lines(input);
    assert!(offset_millis(&cell).is_none_or(|offset| offset.abs() < 15 * HOUR));
    let [any, dmy, mdy] =
        [None, Some(DateOrder::Dmy), Some(DateOrder::Mdy)].map(|order| read(&cell, order));
    for time in [any, dmy, mdy].into_iter().flatten() {
        assert_eq!(time.to_string().parse(), Ok(time), "it could not be read back from storage");
    }
    assert!(cell.parse().ok().is_none_or(|exact: Timestamp| any == Some(exact)));
    match order_shown(&cell) {
        Some(DateOrder::Dmy) => assert_eq!((any, mdy), (dmy, None)),
        Some(DateOrder::Mdy) => assert_eq!((any, dmy), (mdy, None)),
        None => {}
    }
    assert!(any.is_none() || dmy.is_none() || mdy.is_none() || dmy == mdy, "it guessed");
    any.is_some()
}

/// What `chrono` writes is read as the instant that it was written from.
fn spellings_agree(seed: u64) {
    let rng = &mut fastrand::Rng::with_seed(seed);
    let (format, years) = *rng
        .choice(
            &[
                ("%Y-%m-%d %H:%M:%S%.3f%:z", 2..9999),
                ("%Y/%-m/%-d %-I:%M:%S%.6f %p %z", 2..9999),
                ("%d.%m.%Y %H:%M:%S,%3f %:z", 2..9999),
                ("%a, %-d %B %Y %H:%M:%S%.3f GMT%z", 2..9999),
                ("%b %-d, %y %H:%M:%S%.3f %z", 1972..2068),
                ("%s%.3f", 1974..5000),
                ("%s%3f", 1974..2280),
            ]
            .map(|(format, years)| (format, [years.start, years.end])),
        )
        .unwrap();
    // Each doubling of the year is as likely, so that the first century comes up.
    let last_year = (years[1] >> rng.u8(..10)).max(years[0] + 1);
    let [first, last] = [years[0], last_year].map(|year: i64| (year - 1970) * 31_556_952 * SECOND);
    let millis = rng.i64(first + DAY..last - DAY);
    let zone = FixedOffset::east_opt(rng.i32(-48..=56) * 900).unwrap();
    let cell = DateTime::from_timestamp_millis(millis).unwrap().with_timezone(&zone);
    let cell = cell.format(format).to_string();
    assert_eq!(read(&cell, None), Some(Timestamp::from_millis(millis)), "{cell}");
}

#[test]
fn a_time_is_read_exactly_or_refused() {
    TIMES.run();
}
