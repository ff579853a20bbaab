//! Bounds and deadlines of the projection from D1 to KV.

use super::{ByPlan, HOUR, SECOND};

/// No KV write starts later than this after its record was stamped dirty.
pub const WRITER_DEADLINE_MILLIS: i64 = 25 * SECOND;
/// A record is clean once KV shows it this long after the stamp: the writer's deadline, 35 s for
/// its last write to land, 60 s of KV staleness, and 30 s by which a stamp can precede its commit.
pub const SETTLE_MILLIS: i64 = WRITER_DEADLINE_MILLIS + (35 + 60 + 30) * SECOND;

/// KV takes one write a second to a key.
pub const REWRITE_PAUSE_MILLIS: i64 = 1100;
/// Rounds of writes by one request. What is left goes to the reconciler.
pub const WRITE_ROUNDS: usize = 3;
/// A Worker has six connections open at a time.
pub const CONCURRENT_WRITES: usize = 6;
/// KV writes and deletes of one invocation. It may make 1,000 operations, reads included.
pub const WRITES_PER_INVOCATION: usize = 800;
/// The same for a cron run, which on Free has 10 ms of CPU.
pub const WRITES_PER_RUN: ByPlan<usize> = ByPlan { free: 50, paid: WRITES_PER_INVOCATION };
/// New keys written between two pauses. A write takes far longer than the pause, except in local
/// KV, which runs on the Worker's own thread and would otherwise hold every request up.
pub const FILL_GROUP: usize = 2 * CONCURRENT_WRITES;
pub const FILL_PAUSE_MILLIS: i64 = 40;
/// A larger write leaves its new links to the cron. On Free, 100 KV writes take half of the 10 ms.
pub const FILLS_PER_REQUEST: ByPlan<usize> = ByPlan { free: 50, paid: WRITES_PER_INVOCATION };
/// New links that one isolate is writing to KV. Further ones work through D1 and wait for the cron.
pub const PENDING_FILLS: usize = 2000;
/// KV writes a day for anything but edits. Free has 1,000, and half are kept for edits.
pub const SPARE_WRITES: ByPlan<Option<usize>> = ByPlan { free: Some(500), paid: None };

/// Entries deleted in a day in place of writing them. The rest of Free's 1,000 are for takedowns.
pub const DAILY_WITHDRAWALS: usize = 800;
/// How long runs pause after KV refuses a write for the day, unless midnight comes first.
pub const CAP_PAUSE_MILLIS: i64 = HOUR;

/// The most that KV reads in one operation.
pub const BULK_READ_KEYS: usize = 100;
/// The wait for it, which is over before the next run begins.
pub const BULK_READ_MILLIS: i64 = 30 * SECOND;
/// Dirty records that one run compares with KV.
pub const RECONCILE_KEYS: ByPlan<usize> = ByPlan { free: 50, paid: 5000 };

/// Records that one run of the sweep compares with KV.
pub const SWEEP_KEYS: ByPlan<usize> = ByPlan { free: 50, paid: 2000 };
/// Keys that one run lists in search of strays.
pub const SWEEP_LIST_KEYS: ByPlan<usize> = ByPlan { free: 250, paid: 1000 };
/// The sweep's KV reads a day: 5% of Free's, 15% of what Paid includes.
pub const SWEEP_DAILY_READS: ByPlan<usize> = ByPlan { free: 5000, paid: 50_000 };
/// A list costs as much as ten reads on Paid, and Free has a hundredth as many.
pub const READS_PER_LIST: ByPlan<usize> = ByPlan { free: 100, paid: 10 };
/// The pause between passes, so that a small instance is mostly idle.
pub const SWEEP_REST_MILLIS: i64 = HOUR;
