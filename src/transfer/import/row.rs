//! A row as it is stored until its slice runs: the cells that are used, as they were written.

use serde::{Deserialize, Serialize};

use super::field::Field;
use crate::model::record::is_default;
use crate::model::text::{Invalid, name_of};
use crate::problem::Problem;

/// What is settled about a row before any link is looked at.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    /// An earlier row says just the same.
    Repeat,
    Refused(Problem),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Row {
    pub line: u32,
    /// None is empty.
    pub cells: Vec<(Field, String)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
}

impl Row {
    pub fn get(&self, field: Field) -> Option<&str> {
        self.cells.iter().find(|cell| cell.0 == field).map(|cell| cell.1.as_str())
    }

    pub fn set(&mut self, field: Field, text: String) {
        self.cells.retain(|cell| cell.0 != field);
        self.cells.extend((!text.is_empty()).then_some((field, text)));
    }

    /// The cell's value, if the row has the cell.
    pub fn read<T>(
        &self,
        field: Field,
        parse: impl FnOnce(&str) -> Result<T, Invalid>,
    ) -> Result<Option<T>, Problem> {
        self.get(field).map(parse).transpose().map_err(|cause| refusal(field, cause))
    }
}

pub fn refusal(field: Field, cause: Invalid) -> Problem {
    Problem::invalid(&name_of(&field), cause)
}
