//! Finds a table's delimiter and header from its first rows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cursor::Cursor;
use super::record::{Outline, Record, too_wide, unreadable};
use super::table::Table;
use crate::limits::transfer::{COLUMNS, HEAD_ROWS};
use crate::problem::Problem;
use crate::transfer::import::field::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
#[repr(u8)]
pub enum Delimiter {
    Comma = b',',
    Semicolon = b';',
    Tab = b'\t',
    Pipe = b'|',
    // No text with a NUL gets this far.
    None = 0,
}

pub fn is_url(cell: &str) -> bool {
    let start = cell.trim_start().as_bytes();
    let begins = |scheme: &&str| {
        start.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme.as_bytes()))
    };
    ["https://", "http://", "mailto:", "tel:", "sms:"].iter().any(begins)
}

fn filled(record: &Record) -> impl Iterator<Item = &str> {
    record.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
}

/// A row with a mistyped or unusual URL has to be reported, and not dropped as a title or header.
fn may_be_link(record: &Record) -> bool {
    filled(record)
        .any(|cell| !cell.contains(' ') && !cell.ends_with(['.', ':']) && cell.contains(['.', ':']))
}

/// The first rows as one delimiter would have them.
struct Reading {
    delimiter: Delimiter,
    rows: Vec<Record>,
    /// The first row that has a URL.
    first_link: Option<usize>,
    header: Option<usize>,
    /// How many of the header's names are known.
    known: usize,
}

impl Reading {
    fn new(cursor: &Cursor<'_>, delimiter: Delimiter) -> Self {
        let (mut table, mut cursor) = (Table::new(delimiter as u8), Cursor { ..*cursor });
        let rows = std::iter::from_fn(|| table.next(&mut cursor).ok().flatten());
        let rows: Vec<Record> = rows.take(HEAD_ROWS).collect();
        let first_link = rows.iter().position(|row| filled(row).any(is_url));
        let above = || rows.iter().enumerate().take(first_link.unwrap_or(HEAD_ROWS));
        let known = |row| filled(row).filter(|name| Field::named(name).is_some()).count();
        let best = above().map(|(index, row)| (known(row), index)).max().filter(|best| best.0 > 0);
        // Names in another language: a row above the links that is as wide as they are.
        let widths = rows.iter().skip(first_link.unwrap_or(0)).map(|row| filled(row).count());
        let width = widths.max().unwrap_or(0);
        let foreign = || {
            let mut fitting =
                above().filter(|(_, row)| filled(row).count() >= width && !may_be_link(row));
            if first_link.is_some() { fitting.next_back() } else { fitting.next() }
        };
        let header = best.map(|(_, index)| index).or_else(|| foreign().map(|(index, _)| index));
        Self { delimiter, first_link, header, known: best.map_or(0, |best| best.0), rows }
    }

    /// Whether the delimiter is the file's own, and not only a character in its URLs.
    fn splits(&self) -> bool {
        if let Some(header) = self.header.and_then(|index| self.rows.get(index)) {
            return header.cells.len() > 1;
        }
        let links = self.rows.get(self.first_link.unwrap_or_default()..).unwrap_or_default();
        let has_more_than_a_url = |row: &Record| {
            filled(row).skip(1).any(|cell| is_url(cell) || cell.contains(' '))
                || row.cells.iter().skip(1).any(|cell| cell.starts_with(' ') || cell.is_empty())
        };
        links.iter().any(|row| row.cells.len() > 1 && self.delimiter == Delimiter::Tab)
            || links
                .iter()
                .any(|row| filled(row).skip(1).any(is_url) && !filled(row).take(1).any(is_url))
            || links.iter().all(|row| row.cells.len() > 1)
                && (links.len() > 1 || links.iter().any(has_more_than_a_url))
    }
}

/// `curl -d` drops line breaks, which would make one link of a whole list.
fn has_lost_its_lines(cursor: &Cursor<'_>) -> bool {
    let is_run_on = |(at, _): (usize, &str)| {
        let (before, after) = cursor.rest.split_at_checked(at).unwrap_or_default();
        is_url(after) && before.contains("://") && before.ends_with(char::is_alphanumeric)
    };
    !cursor.rest.contains(['\r', '\n'])
        && cursor.rest.match_indices("http").take(HEAD_ROWS).any(is_run_on)
}

/// Moves the cursor past any title and the header.
pub(super) fn begin(
    cursor: &mut Cursor<'_>,
    given: Option<Delimiter>,
    outline: &mut Outline,
) -> Result<Box<Table>, Problem> {
    use Delimiter::{Comma, Pipe, Semicolon, Tab};
    if has_lost_its_lines(cursor) {
        return Err(unreadable(
            "The file has no line breaks. With curl, use --data-binary and not -d.",
        ));
    }
    let guess = || {
        let readings =
            [Pipe, Comma, Semicolon, Tab].map(|delimiter| Reading::new(cursor, delimiter));
        let best = readings.into_iter().filter(Reading::splits).max_by_key(|reading| {
            let links = reading.rows.iter().filter(|row| filled(row).any(is_url)).count();
            (reading.known, links, reading.rows.iter().filter(|row| row.cells.len() > 1).count())
        });
        // A comma in the title does not make a table of the list below it.
        let whole = Reading::new(cursor, Delimiter::None);
        best.filter(|best| best.known >= whole.known).unwrap_or(whole)
    };
    let reading = given.map_or_else(guess, |delimiter| Reading::new(cursor, delimiter));
    // No delimiter can read a header that is too wide, and its rows would pass for a list of URLs.
    let is_wide = |cell: &str| cell.matches([',', ';', '\t', '|']).count() >= COLUMNS;
    let mut above = reading.rows.iter().take(reading.first_link.unwrap_or(1));
    if (given, reading.delimiter) == (None, Delimiter::None)
        && let Some(header) = above.find(|row| filled(row).any(is_wide))
    {
        return Err(too_wide(header.line));
    }
    let mut table = Table::new(reading.delimiter as u8);
    // With no header, a narrower row above the first link is a title, and any other a bad row.
    let titles = reading.rows.iter().take(reading.first_link.unwrap_or_default());
    let titles = titles.take_while(|row| filled(row).count() == 1 && !may_be_link(row)).count();
    for _ in 0..reading.header.map_or(titles, |header| header + 1) {
        let row = table.next(cursor)?.filter(|_| reading.header.is_some());
        outline.names =
            row.unwrap_or_default().cells.iter().map(|name| name.trim().to_owned()).collect();
    }
    Ok(table)
}
