//! The bounds of counting clicks and of answering questions about them.

/// How much of a `User-Agent` is read. The longest that browsers send are about 400 bytes.
pub const USER_AGENT_BYTES: usize = 512;
/// How much of one word in it is read.
pub const USER_AGENT_WORD_BYTES: usize = 40;
