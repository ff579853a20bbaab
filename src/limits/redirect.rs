//! Bounds on a visit and on what an isolate remembers between visits.

use super::{KIB, MIB, MINUTE, SECOND};

/// The longest that the isolate cache can delay an edit made elsewhere.
pub const CACHE_MILLIS: i64 = 10 * SECOND;
/// The longest that it can delay a new link.
pub const MISS_CACHE_MILLIS: i64 = SECOND;
/// Longer than KV can go on serving the value that a write replaced.
pub const OWN_WRITE_MILLIS: i64 = 2 * MINUTE;
/// About 40,000 ordinary links, in an isolate of 128 MB.
pub const CACHE_BYTES: usize = 12 * MIB;
pub const OWN_WRITES_BYTES: usize = 4 * MIB;
/// A second of forwarded paths, each of which would otherwise be a KV read at every visit.
pub const KV_MISSES_BYTES: usize = MIB;
/// What an entry takes beside its text: the record, the table's slot, the allocator's headers.
pub const CACHE_ENTRY_BYTES: usize = 200;
/// Redirects that are kept ready-made, to save building one at each visit: about 6 MB at most.
pub const KEPT_REDIRECTS: usize = 4096;
pub const KEPT_LOCATION_BYTES: usize = 512;
/// The least that KV allows.
pub const KV_CACHE_TTL_SECONDS: u32 = 30;

/// How long a visit waits for KV before it asks D1. A cold read takes some tenths of a second.
pub const KV_READ_MILLIS: i64 = 3 * SECOND;
/// How long it waits for D1 before it gives 503. Its query can be queued behind an import's batch.
pub const READ_THROUGH_MILLIS: i64 = 10 * SECOND;

/// Lookups in D1 that find nothing are counted over this window.
pub const FRUITLESS_WINDOW_MILLIS: i64 = 10 * SECOND;
/// Far more than a person mistypes, or an office behind one address.
pub const FRUITLESS_PER_CLIENT: u32 = 100;
/// A tenth of what one D1 database can answer.
pub const FRUITLESS_PER_ISOLATE: u32 = 1000;

/// A longer path is junk: neither a slug nor a path worth forwarding.
pub const PATH_BYTES: usize = 2 * KIB;
/// How long a browser may keep a 301 or 308, and so miss an edit.
pub const PERMANENT_CACHE_CONTROL: &str = "private, max-age=60";
/// The password form with its longest password, percent-encoded.
pub const FORM_BYTES: usize = 4 * KIB;
/// Languages read from `Accept-Language`.
pub const LANGUAGES: usize = 16;
