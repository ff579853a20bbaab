//! Records of JSON: one object to a line, or a list that may be wrapped in objects.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::cursor::Cursor;
use super::record::{Outline, Record, too_long, too_wide, unreadable};
use crate::limits::transfer::{COLUMNS, JSON_DEPTH, RECORD_BYTES};
use crate::problem::Problem;
use crate::transfer::marks::{CLOSING_KEY, OPENING_KEY, VERSION};

/// Members of a wrapping object that hold the links, or another wrapper.
const LISTS: [&str; 6] = ["links", "data", "shortUrls", "items", "results", "urls"];

type Members<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Wrapper,
    List,
    /// An object with a link in each member, as YOURLS writes.
    KeyedList,
}

#[derive(Default)]
pub struct Json {
    by_line: bool,
    within: Vec<Within>,
    records: u64,
    /// How many links the file says that there are.
    total: u64,
    /// Records before the part of our own export that has not been closed yet.
    open_part: Option<u64>,
}

fn cell(value: &RawValue) -> String {
    match value.get() {
        "null" | "[]" | "{}" => String::new(),
        json => serde_json::from_str(json).unwrap_or_else(|_| json.to_owned()),
    }
}

fn broken(line: u32) -> Problem {
    unreadable(format!("The JSON is broken or cut off at line {line}. Export the file again."))
}

fn cut_off() -> Problem {
    unreadable(
        "The export is incomplete: it lacks its last line, or links that this line counts. \
         Export it again, or delete its first line to import what it has.",
    )
}

/// A number that is cut after its sign, point or `e` counts as invalid, and not as unfinished.
fn is_at_end(error: &serde_json::Error, text: &str) -> bool {
    let mut lines = text.split('\n').skip(error.line().saturating_sub(1));
    error.is_eof()
        || lines.next().is_none_or(|line| error.column() >= line.len()) && lines.next().is_none()
}

/// The value that `text` starts with, and what follows it. `None` until more has come.
fn value<'a>(text: &'a str, cursor: &Cursor<'_>) -> Result<Option<(&'a str, &'a str)>, Problem> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    match (values.next(), text.get(values.byte_offset()..).unwrap_or_default()) {
        (Some(Ok(value)), rest) if !rest.trim_start().is_empty() => Ok(Some((value.get(), rest))),
        (Some(Err(error)), _) if !is_at_end(&error, text) => {
            Err(broken(cursor.line + error.line().saturating_sub(1) as u32))
        }
        _ => Ok(None),
    }
}

impl Json {
    /// `None` if the text is not JSON.
    pub(super) fn begin(cursor: &Cursor<'_>, outline: &mut Outline) -> Option<Self> {
        let text = cursor.rest.trim_start();
        let inner = text.strip_prefix(['{', '['])?.trim_start();
        outline.is_json = inner.starts_with(['"', '{', '}', ']']);
        let first = serde_json::from_str::<Members<'_>>(text.lines().next()?);
        let wraps = |(name, value): (&String, &&RawValue)| {
            LISTS.contains(&name.as_str()) && value.get().starts_with(['[', '{'])
        };
        let by_line = first.is_ok_and(|members| !members.iter().any(wraps));
        outline.is_json.then(|| Self { by_line, ..Self::default() })
    }

    /// The next record, if the text holds all of it.
    pub(super) fn next(
        &mut self,
        cursor: &mut Cursor<'_>,
        outline: &mut Outline,
    ) -> Result<Option<Record>, Problem> {
        while cursor.skip(|character| character.is_whitespace() || ",\u{feff}".contains(character))
        {
            let step = if self.by_line { Self::line(cursor) } else { self.step(cursor, outline)? };
            let Some((link, bytes)) = step else { break };
            let line = cursor.line;
            cursor.take(bytes);
            if let Some(json) = link
                && let Some(record) = self.record(json, line, outline)?
            {
                return Ok(Some(record));
            }
        }
        if !cursor.is_last {
            return Ok(None);
        } else if self.open_part.is_some() {
            return Err(cut_off());
        } else if !self.within.is_empty() {
            return Err(broken(cursor.line));
        }
        outline.is_partial |= self.total > self.records;
        Ok(None)
    }

    fn line<'a>(cursor: &Cursor<'a>) -> Option<(Option<&'a str>, usize)> {
        let end = cursor.rest.find(['\n', '\r']).or(cursor.is_last.then_some(cursor.rest.len()))?;
        Some((cursor.rest.get(..end), end))
    }

    /// Reads one bracket, member or link, and gives its length.
    fn step<'a>(
        &mut self,
        cursor: &Cursor<'a>,
        outline: &mut Outline,
    ) -> Result<Option<(Option<&'a str>, usize)>, Problem> {
        let (mut text, within) = (cursor.rest, self.within.last().copied());
        let upto = |rest: &str| cursor.rest.len() - rest.len();
        let mut name = "";
        if within.is_some()
            && text.starts_with(if within == Some(Within::List) { ']' } else { '}' })
        {
            self.within.pop();
            return Ok(Some((None, 1)));
        } else if matches!(within, Some(Within::Wrapper | Within::KeyedList)) {
            let Some((key, rest)) = value(text, cursor)? else { return Ok(None) };
            name = key.trim_matches('"');
            text = rest
                .trim_start()
                .strip_prefix(':')
                .ok_or_else(|| broken(cursor.line))?
                .trim_start();
        }
        let opens = within.is_none_or(|within| within == Within::Wrapper && LISTS.contains(&name));
        if opens && text.starts_with(['[', '{']) && self.within.len() < JSON_DEPTH {
            self.within.push(match (text.starts_with('['), name) {
                (true, _) => Within::List,
                (false, "links") => Within::KeyedList,
                (false, _) => Within::Wrapper,
            });
            return Ok(Some((None, upto(text) + 1)));
        }
        let within = within.ok_or_else(|| broken(cursor.line))?;
        let Some((json, rest)) = value(text, cursor)? else { return Ok(None) };
        if within == Within::Wrapper {
            outline.is_partial |= (name, json) == ("list_complete", "false")
                || name == "next_cursor" && json != "null";
            if name == "total" {
                self.total = json.parse().unwrap_or_default();
            }
        }
        Ok(Some(((within != Within::Wrapper).then_some(json), upto(rest))))
    }

    fn record(
        &mut self,
        json: &str,
        line: u32,
        outline: &mut Outline,
    ) -> Result<Option<Record>, Problem> {
        if json.len() > RECORD_BYTES {
            return Err(too_long(line));
        }
        let bare_url =
            || serde_json::from_str(json).map(|url| Members::from([("url".into(), url)]));
        let members = if json.starts_with('"') { bare_url() } else { serde_json::from_str(json) };
        let mut record = Record { line, ..Record::default() };
        let members: Members<'_> = members.unwrap_or_else(|_| {
            record.flaw = Some("The row is not a whole JSON object.".into());
            Members::new()
        });
        if self.is_frame(&members, outline)? {
            return Ok(None);
        }
        for (name, value) in members {
            let known = outline.names.iter().position(|known| *known == name);
            let column = known.unwrap_or(outline.names.len());
            if column == COLUMNS {
                return Err(too_wide(line));
            }
            outline.names.extend(known.is_none().then_some(name));
            record.cells.resize(outline.names.len(), String::new());
            if let Some(slot) = record.cells.get_mut(column) {
                *slot = cell(value);
            }
        }
        self.records += 1;
        Ok(Some(record))
    }

    /// Whether this is the first or last line of our own export, and not a link.
    fn is_frame(&mut self, members: &Members<'_>, outline: &mut Outline) -> Result<bool, Problem> {
        let member = |name: &str| members.get(name).map(|value| value.get());
        if let Some(version) = member(OPENING_KEY) {
            if version.parse() != Ok(VERSION) {
                return Err(unreadable(
                    "A later LinkForge made this export. Upgrade this one first.",
                ));
            } else if self.open_part.replace(self.records).is_some() {
                return Err(cut_off());
            }
            outline.is_own_ndjson = true;
        } else if let Some(count) = member(CLOSING_KEY) {
            let read = self.open_part.take().map(|start| self.records - start);
            if read.is_some_and(|read| count.parse().is_ok_and(|count: u64| read < count)) {
                return Err(cut_off());
            }
            outline.is_partial = member("next_cursor") != Some("null");
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}
