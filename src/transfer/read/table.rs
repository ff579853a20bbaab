//! Records of delimited text.

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::cursor::Cursor;
use super::record::{Record, too_long, too_wide, unreadable};
use crate::limits::transfer::{COLUMNS, RECORD_BYTES};
use crate::problem::Problem;

pub struct Table {
    parser: csv_core::Reader,
    delimiter: u8,
    cell: Vec<u8>,
}

impl Table {
    pub fn new(delimiter: u8) -> Box<Self> {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Box::new(Self { parser, delimiter, cell: vec![0; RECORD_BYTES] })
    }

    /// The next record that is not empty, if the text holds all of it.
    pub(super) fn next(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Record>, Problem> {
        while cursor.skip(|character| matches!(character, '\r' | '\n' | '\u{1a}' | '\u{feff}')) {
            let line = cursor.line;
            let Some((cells, bytes)) = self.cells(cursor)? else { break };
            cursor.take(bytes);
            if cells.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(Some(Record { line, cells, flaw: None }));
            }
        }
        Ok(None)
    }

    /// The cells of the record at the cursor, and its length.
    fn cells(&mut self, cursor: &Cursor<'_>) -> Result<Option<(Vec<String>, usize)>, Problem> {
        let input = cursor.rest.as_bytes();
        let (mut cells, mut at) = (Vec::new(), 0);
        self.parser.reset();
        loop {
            let mut rest = input.get(at..).unwrap_or_default();
            // People type a space after the delimiter, and still mean the quotes that follow.
            let spaces = rest.iter().take_while(|byte| **byte == b' ').count();
            if let Some(quoted @ [b'"', ..]) = rest.get(spaces..) {
                (rest, at) = (quoted, at + spaces);
            }
            let (result, read, written) = self.parser.read_field(rest, &mut self.cell);
            at += read;
            let raw = rest.get(..read).unwrap_or_default();
            // A last carriage return may be half of a CRLF.
            if at == input.len() && !cursor.is_last {
                return Ok(None);
            } else if at > RECORD_BYTES || result == ReadFieldResult::OutputFull {
                return Err(too_long(cursor.line));
            } else if self.has_stray_quote(raw) {
                return Err(unreadable(format!(
                    "A quote on line {} is not closed, so the rows after it cannot be told apart. \
                     Close it, or write it twice inside a quoted cell.",
                    cursor.line
                )));
            }
            let cell = String::from_utf8_lossy(self.cell.get(..written).unwrap_or_default());
            if cells.len() < COLUMNS {
                cells.push(cell.into_owned());
            } else if !cell.trim().is_empty() {
                return Err(too_wide(cursor.line));
            }
            if result != (ReadFieldResult::Field { record_end: false }) {
                return Ok(Some((cells, at)));
            }
        }
    }

    /// The parser forgives a quote that is never closed, or is closed by another row's, and would
    /// take the rows in between for one cell.
    fn has_stray_quote(&self, raw: &[u8]) -> bool {
        let Some(inner) = raw.strip_prefix(b"\"") else { return false };
        let inner = inner.strip_suffix(&[self.delimiter]).unwrap_or(inner).trim_ascii_end();
        let quotes = inner.iter().filter(|byte| **byte == b'"').count();
        let is_closed = inner.ends_with(b"\"") && quotes % 2 == 1;
        !is_closed && (quotes == 0 || inner.iter().any(|byte| b"\r\n".contains(byte)))
    }
}
