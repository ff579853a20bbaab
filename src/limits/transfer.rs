//! Bounds on imports and exports.

use super::links::LINK_BYTES;
use super::projection::WRITES_PER_INVOCATION;
use super::{ByPlan, DAY, HOUR, KIB, MIB, MINUTE, SECOND};

/// The largest request that Cloudflare passes on, unless the zone is on a business plan.
pub const FILE_BYTES: usize = 100_000_000;
/// An upload keeps about 50 bytes in memory for each, to find repeats.
pub const FILE_ROWS: u32 = 250_000;
/// Slugs and aliases together, for the same reason.
pub const FILE_SLUGS: usize = 2 * FILE_ROWS as usize;
/// The largest link with all its quotes doubled, and room for columns that are ignored.
pub const RECORD_BYTES: usize = 4 * LINK_BYTES;
/// Text that is gathered before it is read. It holds at least one whole record.
pub const READ_BYTES: usize = 2 * RECORD_BYTES;
/// Cells that are read at once. A record of JSON has one for every name that came before it, so
/// three bytes of text can take 2,400 of memory.
pub const BATCH_CELLS: usize = 64 * 1024;
/// Far more than any shortener exports.
pub const COLUMNS: usize = 200;
pub const COLUMN_NAME_CHARS: usize = 100;
/// Rows in which the header is looked for, and from which the layout is told.
pub const HEAD_ROWS: usize = 50;
/// Objects that may wrap a JSON list of links.
pub const JSON_DEPTH: usize = 8;

/// As many edits as one invocation can write to KV. On Free, as many as a bulk request has.
pub const SLICE_ROWS: ByPlan<usize> = ByPlan { free: 100, paid: WRITES_PER_INVOCATION };
/// A slice is one stored value, and its failed rows another. Either may take 2 MB.
pub const SLICE_BYTES: usize = 256 * KIB;
/// Rows that imports write in a day: 8,000 plain links. The other half of Free's 100,000 is kept
/// for everything else.
pub const DAILY_ROWS: ByPlan<Option<usize>> = ByPlan { free: Some(48_000), paid: None };
/// What a link costs of those, besides a row for each tag. A slug's rows include settling it in KV.
pub const ROWS_PER_LINK: usize = 2;
pub const ROWS_PER_SLUG: usize = 4;
/// For each tag that a slice names: its counter, and its place among the names.
pub const ROWS_PER_TAG: usize = 2;
/// A tenant's imports that run at once. Each holds its file in storage.
pub const RUNNING_IMPORTS: u32 = 5;

/// What an upload has stored is removed if it has not become a job by then.
pub const UPLOAD_MILLIS: i64 = HOUR;
/// The pause after a failed slice. It doubles up to the longest.
pub const RETRY_MILLIS: i64 = SECOND / 4;
pub const LONGEST_RETRY_MILLIS: i64 = MINUTE;
/// Failures in a row that end a job: about an hour's worth.
pub const SLICE_ATTEMPTS: u32 = 68;
/// The cron wakes a job that has stood still for this long, in case its alarm was lost.
pub const STALL_MILLIS: i64 = MINUTE;
/// Jobs that one cron run wakes, and ended jobs that it removes.
pub const JOBS_PER_RUN: usize = 5;
/// How long an ended job and its failed rows can be read.
pub const KEPT_MILLIS: i64 = 7 * DAY;

/// Failed rows that a job itself shows. All of them are in its CSV.
pub const SHOWN_PROBLEMS: usize = 100;
/// Kinds of note on a job, and the lines that each names.
pub const NOTES: usize = 40;
pub const NOTE_LINES: usize = 10;
pub const SAMPLE_ROWS: usize = 5;
/// How much of a cell a sample or a message quotes.
pub const QUOTED_CHARS: usize = 200;
/// Jobs in a page, which on Free has 10 ms of CPU.
pub const PAGE_IMPORTS: usize = 20;
/// Failed rows that one query reads. Free's 50 queries then cover the largest file.
pub const FAILURE_PAGE_BYTES: usize = 4 * MIB;

pub const EXPORT_PAGE_LINKS: usize = 1000;
/// A part of an export ends where one more page could make it too large to import. CSV and JSON
/// make a page's text up to three times as long as it is stored.
pub const EXPORT_BYTES: usize = FILE_BYTES - 4 * super::links::READ_BYTES;
pub const EXPORT_SLUGS: usize = FILE_SLUGS - EXPORT_PAGE_LINKS * (1 + super::links::ALIASES);
/// Pages of one export request. An invocation has 50 D1 queries on Free, and 30 s of CPU.
pub const EXPORT_PAGES: ByPlan<u32> = ByPlan { free: 45, paid: 400 };
