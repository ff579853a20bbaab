//! What has come of an import's rows so far.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits::transfer::{NOTE_LINES, NOTES, SHOWN_PROBLEMS};
use crate::problem::{Code, Problem};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub created: u32,
    pub updated: u32,
    /// Rows whose link was there already, and was left as it is.
    pub unchanged: u32,
    pub failed: u32,
    /// The first 100 failed rows. All of them are in `failed-rows`.
    pub problems: Vec<RowProblem>,
    /// What could not be carried over as it was.
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ImportProblem")]
pub struct RowProblem {
    /// The line of the file on which the row starts.
    pub line: u32,
    pub code: Code,
    pub field: Option<String>,
    pub detail: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ImportNote")]
pub struct Note {
    pub detail: String,
    /// How many rows it is about. Zero if it is about the whole file.
    pub rows: u32,
    /// The first ten of them.
    pub lines: Vec<u32>,
}

impl Tally {
    pub fn fail(&mut self, line: u32, problem: &Problem) {
        self.failed += 1;
        if self.problems.len() < SHOWN_PROBLEMS {
            let Problem { code, field, detail, .. } = problem.clone();
            self.problems.push(RowProblem { line, code, field, detail });
        }
    }

    pub fn note(&mut self, detail: &str, line: Option<u32>) {
        // Only notes that name a host come in many kinds, and they must not crowd out the rest.
        let has_room = self.notes.len() < NOTES || detail.starts_with(char::is_uppercase);
        if has_room && !self.notes.iter().any(|note| note.detail == detail) {
            self.notes.push(Note { detail: detail.to_owned(), rows: 0, lines: Vec::new() });
        }
        if let (Some(note), Some(line)) =
            (self.notes.iter_mut().find(|note| note.detail == detail), line)
        {
            note.rows += 1;
            note.lines.extend((note.lines.len() < NOTE_LINES).then_some(line));
        }
    }
}
