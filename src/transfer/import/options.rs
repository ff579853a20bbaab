//! What the sender of a file can say about it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dates::DateOrder;
use crate::model::host::Host;
use crate::transfer::read::Delimiter;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnConflict {
    #[default]
    Skip,
    Update,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Report what would happen, and write no link.
    pub dry_run: bool,
    /// Put every link on this domain. Otherwise a link goes to the domain that its row names if
    /// that is one of the tenant's, and else to the default domain.
    pub domain: Option<Host>,
    /// What becomes of a link that the tenant already has under a row's slug.
    pub on_conflict: OnConflict,
    /// Pairs of `column:field` between commas, such as `Ziel:url,3:slug,Notes:ignore`. A column is
    /// a name, or a number from 1, and a field is an `ImportField`. Other columns go by their names.
    pub mapping: String,
    /// How to read a date such as 01/02/2031, where no other date in the file settles it.
    pub date_order: Option<DateOrder>,
    /// The offset of times that have none, such as `-05:00`. By default they are in UTC.
    #[schemars(pattern(
        r"^[+-]?(0?[0-9]|1[0-4])(:[0-5]?[0-9])?$|^[+-]?(0[0-9]|1[0-4])[0-5][0-9]$"
    ))]
    pub utc_offset: Option<String>,
    /// For a file that is not UTF-8 and has no byte-order mark, such as `windows-1252`.
    pub encoding: Option<String>,
    /// Found from the file unless it is given. `none` takes each line whole.
    pub delimiter: Option<Delimiter>,
}
