//! Bounds on a link and on the work of writing and finding links.

use super::{ByPlan, KIB, MIB};

pub const SLUG_BYTES: usize = 128;
/// Folding case can lengthen a slug. With the longest host this stays inside KV's 512-byte key.
pub const FOLDED_SLUG_BYTES: usize = 192;
/// 31^7 is 27 billion, so a collision is rare even at millions of links.
pub const GENERATED_SLUG_CHARS: usize = 7;
/// Each alias is a KV write at every edit.
pub const ALIASES: usize = 20;
/// Half of the 16 KB that Cloudflare allows a URL, which leaves room for forwarding.
pub const DESTINATION_BYTES: usize = 8192;
pub const HOST_BYTES: usize = 253;
pub const TITLE_CHARS: usize = 500;
pub const DESCRIPTION_CHARS: usize = 1000;
pub const TAGS: usize = 50;
pub const TAG_CHARS: usize = 64;
/// One for every country.
pub const RULES: usize = 250;
pub const VARIANTS: usize = 20;
/// A click has one byte for its variant. Numbers are used again after this many.
pub const VARIANT_NUMBERS: u8 = 255;
pub const MAX_WEIGHT: u32 = 10_000;
/// A link as stored JSON. It bounds what a page of links or a bulk edit holds in memory.
pub const LINK_BYTES: usize = 32 * KIB;
/// Each of a domain's two app files. They ride in its record, which every visit to it reads.
pub const APP_FILE_BYTES: usize = 32 * KIB;

pub const PASSWORD_BYTES: usize = 256;
/// About 3 ms, inside Free's 10 ms of CPU. Each hash stores its own count.
pub const PASSWORD_ROUNDS: u32 = 20_000;
/// Production refuses more.
pub const MAX_PASSWORD_ROUNDS: u32 = 100_000;
/// Passwords that one request may hash, for the same CPU limit.
pub const PASSWORDS_PER_WRITE: ByPlan<usize> = ByPlan { free: 2, paid: 500 };

/// Short links in a row that a visitor may be sent through. A cycle always exceeds it.
pub const CHAIN_HOPS: usize = 8;
/// Short links that one hop of a chain may fan out to, by rules and variants.
pub const CHAIN_WIDTH: usize = 512;

/// D1 round trips of one write, races included. Free allows an invocation 50.
pub const WRITE_ROUND_TRIPS: ByPlan<u32> = ByPlan { free: 36, paid: 120 };
/// The longest pause after losing a race to another write.
pub const RACE_PAUSE_MILLIS: i64 = 640;
/// The links that one query returns, and the links and records that one batch carries. Each is
/// copied several times in an isolate of 128 MB. A full bulk request of the longest destinations fits.
pub const READ_BYTES: usize = 5 * MIB;
pub const WRITE_BYTES: usize = 2 * READ_BYTES;
/// The links in a page of the API. On Free, links that are all rules take 1 ms of CPU for 40 KB.
pub const PAGE_BYTES: ByPlan<usize> = ByPlan { free: 192 * KIB, paid: READ_BYTES };
/// The versions in a page of history, each of which is read twice.
pub const HISTORY_PAGE_BYTES: ByPlan<usize> = ByPlan { free: 2 * LINK_BYTES, paid: READ_BYTES };
/// Pages of the lists whose items can be as large as a link, or three times that.
pub const HISTORY_PAGE_ITEMS: usize = 100;
pub const DOMAIN_PAGE_ITEMS: usize = 100;

/// Links that one page of a list examines. D1 bills every row scanned.
pub const SEARCH_WINDOW: ByPlan<usize> = ByPlan { free: 5000, paid: 15_000 };
/// Links that one request retags: five written rows each, and a batch has 30 s.
pub const RETAG_LINKS: ByPlan<usize> = ByPlan { free: 2000, paid: 50_000 };
/// Links whose records a suspension changes and writes to KV in its own request.
pub const RESTAMP_LINKS_AT_ONCE: ByPlan<usize> = ByPlan { free: 100, paid: 800 };
/// Links whose records each cron run then changes. The reconciler writes those to KV.
pub const RESTAMP_LINKS_PER_RUN: ByPlan<usize> = ByPlan { free: 500, paid: 20_000 };

pub const DEFAULT_QR_PIXELS: u32 = 512;
/// 17 cm at 300 dpi. For larger prints there is SVG.
pub const MAX_QR_PIXELS: u32 = 2048;
/// How much brighter than the code, out of 255, its background must be for scanners to read it.
pub const QR_CONTRAST: u32 = 80;
