//! Cuts an uploaded file into records as it arrives, holding little more than one at a time.

mod json;
mod shape;
mod table;
mod text;

use crate::limits::transfer::{BATCH_CELLS, COLUMNS, READ_BYTES, RECORD_BYTES};
use crate::problem::{Code, Problem};
pub use shape::{Delimiter, is_url};
pub use text::{Text, check_size};

#[derive(Debug, Default, PartialEq)]
pub struct Record {
    /// Where it starts, from 1.
    pub line: u32,
    /// In the order of the columns. There may be fewer or more.
    pub cells: Vec<String>,
    /// Why it could not be read.
    pub flaw: Option<String>,
}

/// What is known of the file as a whole.
#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    pub is_json: bool,
    /// Empty where the file has no header. In JSON, later records may add more.
    pub names: Vec<String>,
    /// It opens as LinkForge's NDJSON does.
    pub is_own_ndjson: bool,
    /// It says that it is one part of a longer list.
    pub is_partial: bool,
}

/// The text that has not been read yet.
struct Cursor<'a> {
    rest: &'a str,
    line: u32,
    /// Whether the file ends with `rest`.
    is_last: bool,
}

impl<'a> Cursor<'a> {
    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        let following = |at: usize| self.rest.as_bytes().get(at + 1);
        let ends_line =
            |(at, byte)| byte == b'\n' || byte == b'\r' && following(at) != Some(&b'\n');
        self.line += taken.bytes().enumerate().filter(|pair| ends_line(*pair)).count() as u32;
        self.rest = rest;
        taken
    }

    /// Passes over such characters, and says whether anything follows. The last is kept until
    /// more has come, since it may be half of a CRLF.
    fn skip(&mut self, is_skipped: impl Fn(char) -> bool) -> bool {
        let after = self.rest.trim_start_matches(is_skipped).len();
        let kept = usize::from(after == 0 && self.rest.ends_with('\r'));
        self.take(self.rest.len() - after - kept);
        after > 0
    }
}

/// The file cannot be imported at all.
pub fn unreadable(detail: impl Into<String>) -> Problem {
    Problem::new(Code::Invalid, detail)
}

fn too_wide(line: u32) -> Problem {
    unreadable(format!("Line {line} has more than {COLUMNS} columns. Remove the unused ones."))
}

fn too_long(line: u32) -> Problem {
    unreadable(format!(
        "The row on line {line} is longer than {RECORD_BYTES} bytes. Is a closing quote missing?"
    ))
}

enum Syntax {
    Table(Box<table::Table>),
    Json(json::Json),
}

pub struct Reader {
    pub outline: Outline,
    delimiter: Option<Delimiter>,
    syntax: Option<Syntax>,
    pending: String,
    line: u32,
    has_all_text: bool,
}

impl Reader {
    pub fn new(delimiter: Option<Delimiter>) -> Self {
        Self {
            outline: Outline::default(),
            delimiter,
            syntax: None,
            pending: String::new(),
            line: 1,
            has_all_text: false,
        }
    }

    /// Whether to `push` before asking for a batch.
    pub fn wants_text(&self) -> bool {
        self.pending.len() < READ_BYTES && !self.has_all_text
    }

    pub fn push(&mut self, text: &str, is_last: bool) {
        self.pending.push_str(text);
        self.has_all_text = is_last;
    }

    /// The next records that the text completes, and whether they are the file's last. The first
    /// batch settles the syntax.
    pub fn batch(&mut self) -> Result<(Vec<Record>, bool), Problem> {
        let mut cursor =
            Cursor { rest: &self.pending, line: self.line, is_last: self.has_all_text };
        let syntax = match &mut self.syntax {
            Some(syntax) => syntax,
            unknown => unknown.insert(match json::Json::begin(&cursor, &mut self.outline) {
                Some(json) => Syntax::Json(json),
                None => {
                    Syntax::Table(shape::begin(&mut cursor, self.delimiter, &mut self.outline)?)
                }
            }),
        };
        let (mut records, mut cells) = (Vec::new(), 0);
        while cells < BATCH_CELLS
            && let Some(record) = match syntax {
                Syntax::Table(table) => table.next(&mut cursor)?,
                Syntax::Json(json) => json.next(&mut cursor, &mut self.outline)?,
            }
        {
            cells += 1 + record.cells.len();
            records.push(record);
        }
        let is_drained = cells < BATCH_CELLS;
        if is_drained && cursor.rest.len() > RECORD_BYTES {
            return Err(too_long(cursor.line));
        }
        (self.pending, self.line) = (cursor.rest.to_owned(), cursor.line);
        Ok((records, is_drained && self.has_all_text))
    }
}

#[cfg(test)]
mod tests;
