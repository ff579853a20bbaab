//! What reading a file gives: its records and outline, or why it cannot be read.

use crate::limits::transfer::{COLUMNS, RECORD_BYTES};
use crate::problem::{Code, Problem};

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

/// The file cannot be imported at all.
pub fn unreadable(detail: impl Into<String>) -> Problem {
    Problem::new(Code::Invalid, detail)
}

pub fn too_wide(line: u32) -> Problem {
    unreadable(format!("Line {line} has more than {COLUMNS} columns. Remove the unused ones."))
}

pub fn too_long(line: u32) -> Problem {
    unreadable(format!(
        "The row on line {line} is longer than {RECORD_BYTES} bytes. Is a closing quote missing?"
    ))
}
