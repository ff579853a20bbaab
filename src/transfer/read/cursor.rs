//! The text that has not been read yet, and the line that it starts on.

pub struct Cursor<'a> {
    pub rest: &'a str,
    pub line: u32,
    /// Whether the file ends with `rest`.
    pub is_last: bool,
}

impl<'a> Cursor<'a> {
    pub fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        let following = |at: usize| self.rest.as_bytes().get(at + 1);
        let ends_line =
            |(at, byte)| byte == b'\n' || byte == b'\r' && following(at) != Some(&b'\n');
        self.line += taken.bytes().enumerate().filter(|pair| ends_line(*pair)).count() as u32;
        self.rest = rest;
        taken
    }

    /// Passes over such characters, and says whether anything follows. The last is kept until
    /// more has come, since it may be half of a CRLF.
    pub fn skip(&mut self, is_skipped: impl Fn(char) -> bool) -> bool {
        let after = self.rest.trim_start_matches(is_skipped).len();
        let kept = usize::from(after == 0 && self.rest.ends_with('\r'));
        self.take(self.rest.len() - after - kept);
        after > 0
    }
}
