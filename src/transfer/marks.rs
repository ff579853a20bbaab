//! What an export writes, and an import looks for, to tell whether a file is whole.

/// The first line of NDJSON gives the version under this key.
pub const OPENING_KEY: &str = "linkforge_export";
pub const VERSION: u32 = 1;
/// The last line gives the number of links under this one.
pub const CLOSING_KEY: &str = "linkforge_export_links";
/// The last column of CSV, which says `more` in every row but the last of the whole export.
pub const MARK_COLUMN: &str = "linkforge_export";
pub const END_MARK: &str = "end";
/// Starts the row after the last link of a CSV that is only a part.
pub const PART_NOTICE: &str = "INCOMPLETE: there are more links. Export them with cursor=";
