//! What one run of the cron has done, and may still do.

use schemars::JsonSchema;
use serde::Serialize;

use crate::isolate::App;
use crate::limits::projection::WRITES_PER_RUN;

/// What one run did.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "ProjectionRun")]
pub struct Run {
    /// Records compared with KV.
    pub compared: usize,
    /// Records marked clean.
    pub settled: usize,
    /// Entries written to KV.
    pub written: usize,
    /// Writes and deletes that failed or ran out of time. A later run takes them up.
    pub failed: usize,
    /// Clean records that the sweep found missing or wrong in KV.
    pub drifted: usize,
    /// Keys removed from KV because D1 has no record of them.
    pub strays: usize,
}

impl Run {
    /// KV writes and deletes that this run may still make.
    pub(super) fn writes_left(&self, app: &App) -> usize {
        WRITES_PER_RUN.on(app.plan()).saturating_sub(self.written + self.failed + self.strays)
    }
}
