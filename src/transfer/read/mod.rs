//! Cuts an uploaded file into records as it arrives, holding little more than one at a time.

mod cursor;
mod json;
mod record;
mod shape;
mod table;
mod text;

use crate::limits::transfer::{BATCH_CELLS, READ_BYTES, RECORD_BYTES};
use crate::problem::Problem;
use cursor::Cursor;
use record::too_long;
pub use record::{Outline, Record, unreadable};
pub use shape::{Delimiter, is_url};
pub use text::{Text, check_size};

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
