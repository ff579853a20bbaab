//! Reads times as people and their spreadsheets spell them, and refuses to guess.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::text::Invalid;
use crate::model::time::{DAY, HOUR, MINUTE, SECOND, Timestamp};
use crate::transfer::spelling::clipped;

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// Spreadsheets count days from the end of 1899.
const SERIAL_OF_1970: f64 = 25_569.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum DateOrder {
    Dmy,
    Mdy,
}

/// What a file leaves unsaid about its times.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Habits {
    pub order: Option<DateOrder>,
    pub offset_millis: Option<i64>,
}

#[derive(Debug, PartialEq)]
pub struct Time {
    pub at: Timestamp,
    /// It had no offset, and none was given.
    pub assumes_utc: bool,
}

/// `+02:00`, `-0500` or `+2`. A query turns an unescaped plus into a space.
pub fn offset_millis(text: &str) -> Option<i64> {
    let text = text.trim();
    let (sign, digits) =
        text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |rest| (-1, rest));
    let (hours, minutes) = digits
        .split_once(':')
        .or_else(|| digits.split_at_checked(2).filter(|_| digits.len() == 4))
        .unwrap_or((digits, "0"));
    let (hours, minutes) = (number(hours)?, number(minutes)?);
    (hours <= 14 && minutes < 60).then(|| sign * (hours * HOUR + minutes * MINUTE))
}

fn number(digits: &str) -> Option<i64> {
    digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

fn place_in(names: &str, word: &str) -> Option<usize> {
    names.split(' ').position(|name| word.len() >= 3 && name.starts_with(word))
}

/// Takes the time of day and its offset off the end of a text in lower case.
fn split_clock(text: &str) -> Option<(&str, i64, Option<i64>)> {
    let Some((before, after)) = text.split_once(':') else { return Some((text, 0, None)) };
    let date = before.trim_end_matches(|character: char| character.is_ascii_digit());
    let mut hours = number(before.get(date.len()..)?).filter(|hours| *hours < 24)?;
    let rest = after.trim_start_matches(|character: char| {
        character.is_ascii_digit() || ":.,".contains(character)
    });
    let clock = after.get(..after.len() - rest.len())?;
    let (minutes, seconds) = clock.split_once(':').unwrap_or((clock, "0"));
    let (seconds, fraction) = seconds.split_once(['.', ',']).unwrap_or((seconds, "0"));
    let [minutes, seconds] = [minutes, seconds].map(|part| number(part).filter(|part| *part < 60));
    let millis = number(format!("{fraction}00").get(..3)?)?;

    let mut zone = rest.split('(').next()?.trim();
    for (half, added) in [("am", 0), ("pm", 12), ("a.m.", 0), ("p.m.", 12)] {
        if let Some(rest) = zone.strip_prefix(half).filter(|_| (1..=12).contains(&hours)) {
            (zone, hours) = (rest.trim(), hours % 12 + added);
        }
    }
    let numeric =
        zone.trim_start_matches("utc").trim_start_matches("gmt").trim_end_matches("utc").trim();
    let offset = match (zone, numeric) {
        ("", _) => None,
        ("z", _) | (_, "") => Some(0),
        _ => Some(offset_millis(numeric).filter(|_| numeric.starts_with(['+', '-']))?),
    };
    let time = hours * HOUR + minutes? * MINUTE + seconds? * SECOND + millis;
    let date =
        date.strip_suffix('t').filter(|date| date.ends_with(char::is_numeric)).unwrap_or(date);
    Some((date, time, offset))
}

/// Days since 1970, read with the day first and with the month first. Often they are the same.
fn days(date: &str) -> Option<[Option<i64>; 2]> {
    let (mut numbers, mut named_month) = (Vec::new(), None);
    for word in date.split(|character: char| !character.is_alphanumeric()) {
        let digits =
            ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
        if let Some(value) = number(digits) {
            numbers.push((u32::try_from(value).ok()?, digits.len()));
        } else if let Some(month) = place_in(MONTHS, word).filter(|_| named_month.is_none()) {
            named_month = Some(month as u32 + 1);
        } else if !matches!(word, "" | "at" | "of") {
            place_in(WEEKDAYS, word)?;
        }
    }
    let day = |(year, digits): (u32, usize), month, day| {
        let year = if digits == 2 { year + if year < 70 { 2000 } else { 1900 } } else { year };
        let date = NaiveDate::from_ymd_opt(year as i32, month, day)?;
        Some(date.and_hms_opt(0, 0, 0)?.and_utc().timestamp_millis() / DAY)
    };
    Some(match (named_month, numbers.as_slice()) {
        (Some(month), &[year @ (_, 4), (of_month, _)] | &[(of_month, _), year @ (_, 2 | 4)]) => {
            [day(year, month, of_month); 2]
        }
        (None, &[year @ (_, 4), (month, _), (of_month, _)]) => [day(year, month, of_month); 2],
        (None, &[(packed, 8)]) => [day((packed / 10_000, 4), packed / 100 % 100, packed % 100); 2],
        // 24-01-02 may have its year at either end.
        (None, &[_, _, (_, 2)]) if date.contains('-') => return None,
        // Only countries that put the day first write dots.
        (None, &[(first, _), (second, _), year @ (_, 2 | 4)]) if date.contains('.') => {
            [day(year, second, first); 2]
        }
        (None, &[(first, _), (second, _), year @ (_, 2 | 4)]) => {
            [day(year, second, first), day(year, first, second)]
        }
        _ => return None,
    })
}

/// The order that this cell proves its file to have.
pub fn order_shown(cell: &str) -> Option<DateOrder> {
    if cell.as_bytes().get(..4).is_some_and(|year| year.iter().all(u8::is_ascii_digit)) {
        return None;
    }
    match days(split_clock(&cell.to_lowercase())?.0)? {
        [Some(_), None] => Some(DateOrder::Dmy),
        [None, Some(_)] => Some(DateOrder::Mdy),
        _ => None,
    }
}

/// `None` for the zeros that databases write in place of no time.
pub fn parse(cell: &str, habits: Habits) -> Result<Option<Time>, Invalid> {
    let exact = |at| Ok(Some(Time { at, assumes_utc: false }));
    let local = |millis: i64, offset: Option<i64>| {
        let offset = offset.or(habits.offset_millis);
        let at = Timestamp::from_millis(millis - offset.unwrap_or(0));
        // What is stored has to be read back, which bounds the year.
        at.to_string().parse().map(|at| Some(Time { at, assumes_utc: offset.is_none() }))
    };
    // An exponent would take the number out of the range that its first digits are in.
    let whole =
        cell.split(['.', ',']).next().and_then(number).filter(|_| !cell.contains(['e', 'E']));
    match (cell.parse(), cell.replace(',', ".").parse::<f64>(), whole) {
        (Ok(at), ..) => return exact(at),
        _ if cell == "0" || cell.starts_with("0000-00-00") => return Ok(None),
        (_, Ok(serial), Some(20_000..80_000)) => {
            return local(((serial - SERIAL_OF_1970) * 86_400.0).round() as i64 * SECOND, None);
        }
        (_, Ok(seconds), Some(100_000_000..100_000_000_000)) => {
            return exact(Timestamp::from_millis((seconds * 1e3).round() as i64));
        }
        (_, Ok(_), Some(millis @ 100_000_000_000..10_000_000_000_000)) => {
            return exact(Timestamp::from_millis(millis));
        }
        _ => {}
    }
    let refusal = |cause: &str| Invalid::new(format!("is {:?}, {cause}", clipped(cell)));
    let unknown = || {
        refusal(
            "which is not a known form of date: write it as 2031-05-31 or 2031-05-31T09:00:00+02:00",
        )
    };
    let text = cell.to_lowercase();
    let (date, time, offset) = split_clock(&text).ok_or_else(unknown)?;
    let day = match (days(date).ok_or_else(unknown)?, habits.order) {
        ([day, _], Some(DateOrder::Dmy)) | ([_, day], Some(DateOrder::Mdy)) => day,
        ([Some(one), Some(other)], None) if one != other => {
            return Err(refusal(
                "which may have the day or the month first: send date_order=dmy or date_order=mdy",
            ));
        }
        ([one, other], None) => one.or(other),
    };
    local(day.ok_or_else(|| refusal("which is no day of the calendar"))? * DAY + time, offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str) -> Result<String, Invalid> {
        parse(cell, Habits::default()).map(|time| time.unwrap().at.to_string())
    }

    #[test]
    fn spellings_of_one_instant_agree() {
        for cell in [
            "2031-05-31 18:00:00",
            "2031-05-31T18:00",
            "2031/5/31 6:00 PM",
            "2031-05-31 20:00:00 +0200",
            "2031-05-31 18:00:00.000000+00",
            "2031-05-31 18:00:00 UTC",
            "31.05.2031 18:00",
            "31/05/2031 18:00",
            "5/31/31 18:00",
            "May 31st, 2031 at 6:00\u{202f}pm",
            "31-May-31 18:00",
            "Sat, 31 May 2031 18:00:00 GMT",
            "Sat May 31 2031 13:00:00 GMT-0500 (Central Daylight Time)",
            "1938016800",
            "1938016800000",
            "47999.75",
        ] {
            assert_eq!(read(cell).as_deref(), Ok("2031-05-31T18:00:00Z"), "{cell}");
        }
    }

    #[test]
    fn only_a_year_of_two_digits_is_given_a_century() {
        assert_eq!(read("0001-01-01 00:00:00").as_deref(), Ok("0001-01-01T00:00:00Z"));
    }

    #[test]
    fn what_could_mean_two_instants_or_none_is_refused() {
        for cell in [
            "01/02/2031",
            "24-01-02",
            "2031-02-30",
            "2031-05-31 18:00 EST",
            "2031-05-31 25:00",
            "May 2031",
            "2031",
            "1.93802E+09",
            "9999-12-31 23:00 -05:00",
            "47999.1e300",
            "1938016800.0e9",
            "2031-05-31 18:9223372036854775807",
            "2031-05-31 18:00 +9223372036854775807",
            "soon",
            "é:é",
        ] {
            assert!(read(cell).is_err(), "{cell}");
        }
    }
}
