//! The bounds of counting clicks and of answering questions about them.

use super::{ByPlan, DAY, KIB, MIB, MINUTE, SECOND};

/// How much of a `User-Agent` is read. The longest that browsers send are about 400 bytes.
pub const USER_AGENT_BYTES: usize = 512;
/// How much of one word in it is read.
pub const USER_AGENT_WORD_BYTES: usize = 40;
/// How much is kept of a city, a referrer's host or a `utm_source`. Visitors choose the last two.
pub const TEXT_BYTES: usize = 100;

/// Between two batches of one tenant from one isolate, which is how late a click can show.
pub const BATCH_INTERVAL_MILLIS: i64 = SECOND;
/// Lets the response leave before the work of sending a batch begins.
pub const HEAD_START_MILLIS: i64 = 5;
/// Requests that are kept to be read together. Four times as many measure no faster.
pub const UNREAD_VISITS: usize = 32;
/// A batch of this size leaves at once: about 6,000 clicks.
pub const BATCH_BYTES: usize = 128 * KIB;
/// What an isolate holds for all tenants while their stores are down. It has 128 MB in all.
pub const BUFFER_BYTES: usize = 8 * MIB;
/// What a batch takes in memory besides its clicks.
pub const BATCH_OVERHEAD_BYTES: usize = KIB;
/// `waitUntil` ends 30 s after the response.
pub const DELIVERY_MILLIS: i64 = 25 * SECOND;
pub const FIRST_RETRY_MILLIS: i64 = 200;
pub const LONGEST_RETRY_MILLIS: i64 = 4 * SECOND;
/// A sender this late has vanished. Should it return, the store knows the batch again.
pub const TAKEOVER_MILLIS: i64 = 2 * SECOND;
/// The wait for a store to take a batch, give a slot or give totals. Links work without it.
pub const QUICK_CALL_MILLIS: i64 = 5 * SECOND;
/// The wait for anything else: a Durable Object has 30 s of CPU for a request.
pub const SLOW_CALL_MILLIS: i64 = 35 * SECOND;
/// How long a sender may be silent, in a call or between two, before its batch goes to another.
pub const LEASE_MILLIS: i64 = QUICK_CALL_MILLIS + TAKEOVER_MILLIS;
/// Each may be retried a dozen times, within the 1,000 subrequests of one invocation.
pub const TAKEOVERS_PER_VISIT: usize = 16;
/// A store refuses an older ticket, and so can forget the tickets that it has seen.
pub const TICKET_MILLIS: i64 = 10 * MINUTE;
/// Twice that, in case the object moves to a machine whose clock is behind.
pub const RECEIPT_MILLIS: i64 = 2 * TICKET_MILLIS;
/// Tries at a call that someone is waiting for, such as for a capped link's slot.
pub const CALL_SENDS: u32 = 3;
pub const CALL_RESEND_MILLIS: i64 = 50;

/// A row or a dictionary entry is numbered in 16 bits.
pub const BLOCK_CLICKS: usize = 32 * 1024;
/// A Durable Object's row holds 2 MB, and a segment's also has its expired counts.
pub const BLOCK_BYTES: usize = MIB + 256 * KIB;
/// The inbox is compacted at either size. A compaction writes about ten rows of its own.
pub const INBOX_BATCHES: i64 = 1000;
pub const INBOX_BYTES: i64 = 640 * KIB as i64;
/// Or sooner when it is read, so that a live view does not spend Free's 5 million rows a day.
pub const INBOX_BATCHES_WHEN_READ: i64 = 250;
/// 512 KB. Larger pages mean fewer rows written by each compaction.
pub const TOTALS_PAGE_LINKS: usize = 32 * 1024;
/// Segments rewritten in one call or alarm, which holds up the tenant's other calls meanwhile.
pub const SEGMENTS_PER_STEP: i64 = 16;
/// After a failed night's work.
pub const CHORES_RETRY_MILLIS: i64 = 10 * MINUTE;

pub const DEFAULT_RANGE_MILLIS: i64 = 30 * DAY;
/// Unless asked otherwise, a range up to this is shown by the hour, and up to the next by the day.
pub const HOURLY_RANGE_MILLIS: i64 = 3 * DAY;
pub const DAILY_RANGE_MILLIS: i64 = 400 * DAY;
/// A year by the hour, or a century by the month, for each of which `Intl` is asked the offset.
pub const SERIES_BUCKETS: usize = 9000;
pub const DEFAULT_TOP_VALUES: usize = 10;
pub const MAX_TOP_VALUES: usize = 250;
/// The memory of one top list: about 150,000 links or 100,000 referrers. Past it, rare values go.
pub const TALLY_BYTES: usize = 6 * MIB;
/// Visitors of one day that are told apart one by one, in 16 MB. Past it, a sample of them is.
pub const EXACT_VISITORS: usize = 1024 * 1024;
/// The links of a tag that is asked about. Each is a row read in D1.
pub const TAG_LINKS: ByPlan<usize> = ByPlan { free: 20_000, paid: 200_000 };
/// About a megabyte of CSV.
pub const EXPORT_PAGE_CLICKS: usize = 8192;
/// Clicks of one millisecond that a cursor can step over, each of which is held in memory.
pub const SIMULTANEOUS_CLICKS: usize = 2 * BLOCK_CLICKS;
/// A full block and its expired counts in base64, or as many clicks written out.
pub const BACKUP_LINE_BYTES: usize = 4 * MIB;
/// A segment spans at most 49 days, so a line of clicks can cover 60 years. Each is held in memory
/// and then written as a row.
pub const BACKUP_LINE_SEGMENTS: usize = 500;
pub const BACKUP_LINE_CAPS: i64 = 10_000;
