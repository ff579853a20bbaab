//! Where the hours, days and months of a time zone begin.

use chrono::{DateTime, Datelike, Months, NaiveTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits::clicks::{DAILY_RANGE_MILLIS, HOURLY_RANGE_MILLIS, SERIES_BUCKETS};
use crate::model::time::{DAY, HOUR, SECOND, Timestamp};

/// How many milliseconds a zone's clocks are ahead of UTC at an instant.
pub type Zone = Box<dyn Fn(Timestamp) -> i64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Interval {
    Hour,
    Day,
    Month,
}

impl Interval {
    pub fn suiting(from: Timestamp, to: Timestamp) -> Self {
        match to.millis() - from.millis() {
            ..=HOURLY_RANGE_MILLIS => Self::Hour,
            range if range <= DAILY_RANGE_MILLIS => Self::Day,
            _ => Self::Month,
        }
    }

    fn longest(self) -> i64 {
        match self {
            Self::Hour => HOUR,
            Self::Day => 2 * DAY,
            Self::Month => 32 * DAY,
        }
    }

    /// What the local clock reads when the next interval begins, given what it reads now.
    fn next(self, local: i64) -> Option<i64> {
        Some(match self {
            Self::Hour => (local.div_euclid(HOUR) + 1) * HOUR,
            Self::Day => (local.div_euclid(DAY) + 1) * DAY,
            Self::Month => {
                let first = DateTime::from_timestamp_millis(local)?.date_naive().with_day(1)?;
                let next = first.checked_add_months(Months::new(1))?;
                next.and_time(NaiveTime::MIN).and_utc().timestamp_millis()
            }
        })
    }
}

/// The start of each interval that overlaps `from..to`, or `None` if there are too many.
pub fn bucket_starts(
    zone: &Zone,
    interval: Interval,
    from: Timestamp,
    to: Timestamp,
) -> Option<Vec<Timestamp>> {
    let offset_at = |millis| zone(Timestamp::from_millis(millis));
    let mut at = from.millis().div_euclid(SECOND) * SECOND - interval.longest();
    let mut offset = offset_at(at);
    let mut starts = Vec::new();
    while at < to.millis() {
        if at <= from.millis() {
            starts.clear();
        }
        if starts.len() == SERIES_BUCKETS {
            return None;
        }
        starts.push(Timestamp::from_millis(at));

        let boundary = interval.next(at + offset)?;
        loop {
            let expected = boundary - offset;
            if offset_at(expected) == offset {
                at = expected;
                break;
            }
            at = first_change(at, expected, |millis| offset_at(millis) != offset);
            offset = offset_at(at);
            // An hour that the clocks repeat is a bucket of its own; a longer day is still one.
            if interval == Interval::Hour || at + offset >= boundary {
                break;
            }
        }
    }
    Some(starts)
}

/// The first second in `before..=after` by which the change has happened.
fn first_change(mut before: i64, mut after: i64, changed: impl Fn(i64) -> bool) -> i64 {
    while after - before > SECOND {
        let middle = before + ((after - before) / SECOND / 2).max(1) * SECOND;
        *(if changed(middle) { &mut after } else { &mut before }) = middle;
    }
    after
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The starts in a zone whose offset, in minutes, changes once.
    fn starts(interval: Interval, offsets: (i64, &str, i64), from: &str, to: &str) -> Vec<String> {
        let time = |text: &str| format!("2031-{text}:00Z").parse::<Timestamp>().unwrap();
        let (before, change, after) = (offsets.0, time(offsets.1), offsets.2);
        let zone: Zone = Box::new(move |at| 60_000 * if at < change { before } else { after });
        let starts = bucket_starts(&zone, interval, time(from), time(to)).unwrap();
        starts.iter().map(|start| start.to_string().get(5..16).unwrap().to_owned()).collect()
    }

    #[test]
    fn a_day_on_which_clocks_go_forward_has_23_hours() {
        let zone = (-300, "03-09T07:00", -240);
        let days = starts(Interval::Day, zone, "03-09T12:00", "03-11T04:00");
        assert_eq!(days, ["03-09T05:00", "03-10T04:00"]);
        assert_eq!(starts(Interval::Hour, zone, "03-09T05:00", "03-10T04:00").len(), 23);
    }

    #[test]
    fn a_repeated_hour_is_two_buckets_of_one_day() {
        let zone = (-240, "11-02T06:00", -300);
        let hours = starts(Interval::Hour, zone, "11-02T05:10", "11-02T07:10");
        assert_eq!(hours, ["11-02T05:00", "11-02T06:00", "11-02T07:00"]);
        let days = starts(Interval::Day, zone, "11-02T04:00", "11-03T06:00");
        assert_eq!(days, ["11-02T04:00", "11-03T05:00"]);
    }

    #[test]
    fn a_change_at_midnight_neither_adds_nor_loses_a_day() {
        let forward =
            starts(Interval::Day, (-240, "09-07T04:00", -180), "09-06T09:00", "09-08T09:00");
        assert_eq!(forward, ["09-06T04:00", "09-07T04:00", "09-08T03:00"]);
        let back = starts(Interval::Day, (-180, "04-06T03:00", -240), "04-05T09:00", "04-07T09:00");
        assert_eq!(back, ["04-05T03:00", "04-06T04:00", "04-07T04:00"]);
    }

    #[test]
    fn hours_follow_an_offset_of_45_minutes_and_a_change_of_30() {
        let nepal = starts(Interval::Hour, (345, "01-01T00:00", 345), "05-01T00:00", "05-01T01:00");
        assert_eq!(nepal, ["04-30T23:15", "05-01T00:15"]);
        let island =
            starts(Interval::Hour, (660, "04-05T15:00", 630), "04-05T14:00", "04-05T16:00");
        assert_eq!(island, ["04-05T14:00", "04-05T15:00", "04-05T15:30"]);
    }

    #[test]
    fn months_begin_at_local_midnight() {
        let months =
            starts(Interval::Month, (60, "03-30T01:00", 120), "02-10T00:00", "04-02T00:00");
        assert_eq!(months, ["01-31T23:00", "02-28T23:00", "03-31T22:00"]);
    }

    #[test]
    fn a_series_past_the_limit_is_refused() {
        let (zone, from): (Zone, _) = (Box::new(|_| 0), Timestamp::from_millis(0));
        let hours = |count| bucket_starts(&zone, Interval::Hour, from, from.plus(count * HOUR));
        assert_eq!(hours(SERIES_BUCKETS as i64).unwrap().len(), SERIES_BUCKETS);
        assert_eq!(hours(SERIES_BUCKETS as i64 + 1), None);
    }
}
