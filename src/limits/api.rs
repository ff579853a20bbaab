//! Bounds on requests to the API and on who makes them.

use super::{ByPlan, DAY, KIB, MIB};

/// Room for the largest link or domain, however its JSON is spaced and escaped.
pub const BODY_BYTES: usize = 256 * KIB;
/// A full bulk request of the longest destinations.
pub const BULK_BODY_BYTES: ByPlan<usize> = ByPlan { free: MIB, paid: 5 * MIB };
/// Free allows 10 ms of CPU a request.
pub const BULK_ITEMS: ByPlan<usize> = ByPlan { free: 100, paid: 500 };

pub const DEFAULT_PAGE_ITEMS: usize = 100;
pub const MAX_PAGE_ITEMS: usize = 1000;
/// What a page really holds. On Free a larger `limit` gets a shorter page and a cursor.
pub const PAGE_ITEMS: ByPlan<usize> = ByPlan { free: 200, paid: MAX_PAGE_ITEMS };

/// Long enough that it cannot be guessed, whatever the rate.
pub const MIN_ADMIN_TOKEN_CHARS: usize = 32;
pub const SIGN_IN_MILLIS: i64 = 14 * DAY;
pub const NAME_CHARS: usize = 100;

pub const IDEMPOTENCY_KEY_BYTES: usize = 255;
/// Longer than any client keeps retrying.
pub const IDEMPOTENCY_MILLIS: i64 = DAY;
/// Expired rows that one cron run removes from a table.
pub const EXPIRED_ROWS: ByPlan<usize> = ByPlan { free: 200, paid: 20_000 };

/// The periods of the `[[ratelimits]]` in wrangler.toml, which the bindings do not report.
pub const API_CALLS_PERIOD_SECONDS: u32 = 10;
pub const GUESSES_PERIOD_SECONDS: u32 = 60;

/// Sends of one batch while D1 reports a passing fault.
pub const D1_SENDS: u32 = 3;
pub const D1_RESEND_MILLIS: i64 = 50;
/// D1 takes 2 MB in one value, so longer lists are spread over several statements.
pub const SQL_PARAM_BYTES: usize = MIB;
