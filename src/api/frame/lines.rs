//! A body of any length, of which one line is held at a time.

use super::call::Call;
use super::input::Input;
#[cfg(test)]
use super::operation::Operation;
use crate::limits::clicks::BACKUP_LINE_BYTES;
use crate::problem::{Code, Problem};

#[derive(Default)]
pub struct Lines {
    unread: Vec<u8>,
    /// Of the line that was last asked for.
    pub number: usize,
}

impl Input for Lines {
    async fn read(_: &Call<'_>) -> Result<Self, Problem> {
        Ok(Self::default())
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.file_body(false);
    }
}

impl Lines {
    pub async fn next(&mut self, call: &Call<'_>) -> Result<Option<Vec<u8>>, Problem> {
        self.number += 1;
        let mut searched = 0;
        loop {
            let end = self.unread.iter().skip(searched).position(|byte| *byte == b'\n');
            searched = end.map_or(self.unread.len(), |end| searched + end + 1);
            if searched - usize::from(end.is_some()) > BACKUP_LINE_BYTES {
                let detail = format!("A line must be at most {BACKUP_LINE_BYTES} bytes.");
                return Err(Problem::new(Code::TooLarge, detail));
            }
            let cut_off = |_| Problem::new(Code::Malformed, "The body was cut off.");
            if end.is_none()
                && let Some(chunk) = call.request.chunk().await.map_err(cut_off)?
            {
                self.unread.extend(chunk);
                continue;
            }
            return Ok((searched > 0).then(|| self.unread.drain(..searched).collect()));
        }
    }
}
