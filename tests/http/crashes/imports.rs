//! Imports that are killed at each stage, and must end with each row once.

use std::time::{SystemTime, UNIX_EPOCH};

use chrono::DateTime;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Fault, eventually_some, unique};
use crate::owner::{Owner, text};

/// With these destinations a slice is some thirty rows, so a file has three.
const ROWS: usize = 80;
const PADDING_BYTES: usize = 8000;
/// Every tenth row is refused.
const BAD_ROWS: usize = ROWS / 10;
const JOB: &str = "INTO imports";
const SLICE: &str = "UPDATE imports SET tally";

#[derive(Clone, Copy, Debug)]
pub enum Stage {
    /// The file is stored, and has no job yet.
    Uploaded,
    /// It has one, of which its sender has not heard.
    Registered,
    BetweenSlices,
    /// A slice is in D1, and the object has not heard so.
    SliceLanded,
    /// So many milliseconds after the first slice set out for D1.
    InSlice(u32),
    /// Its job is done, and some of its links are in KV.
    Filling,
}

impl Stage {
    pub fn all(random: &mut Rng) -> [Self; 7] {
        let [early, late] = [1..8, 8..20].map(|millis| Self::InSlice(random.u32(millis)));
        [
            Self::Uploaded,
            Self::Registered,
            Self::BetweenSlices,
            Self::SliceLanded,
            early,
            late,
            Self::Filling,
        ]
    }

    fn faults(self, batch: &str) -> Vec<Fault> {
        let slice = Fault::d1().matching(SLICE);
        match self {
            Self::Uploaded => vec![Fault::d1().matching(JOB).fatal()],
            Self::Registered => vec![Fault::d1().matching(JOB).after_landing().fatal()],
            Self::BetweenSlices => vec![slice.skip(2).fatal()],
            Self::SliceLanded => vec![slice.skip(1).after_landing().fatal()],
            // However late the kill comes, the import has not ended.
            Self::InSlice(millis) => vec![slice.clone().fatal_in(millis), slice.skip(1).hanging()],
            Self::Filling => vec![Fault::kv_writes().matching(batch).skip(20).fatal()],
        }
    }
}

pub struct Importer {
    host: String,
    /// One for each file. It tags the file's links, and is in its slugs.
    batches: Vec<String>,
    is_answered: bool,
}

fn is_bad(row: usize) -> bool {
    row % 10 == 9
}

/// Half of the rows have no slug, so nothing but the import's own care keeps them from doubling.
fn file(batch: &str) -> String {
    let padding = "x".repeat(PADDING_BYTES);
    let line = |row: usize| {
        let slug = if row.is_multiple_of(2) { format!("{batch}-{row}") } else { String::new() };
        let scheme = if is_bad(row) { "javascript" } else { "https" };
        format!("{slug},{scheme}://example.com/{batch}/{row}#{padding},{row},{batch}\n")
    };
    format!("slug,url,title,tags\n{}", (0..ROWS).map(line).collect::<String>())
}

impl Importer {
    pub fn new(owner: &Owner) -> Self {
        Self { host: owner.domain(json!({})), batches: Vec::new(), is_answered: false }
    }

    /// Sends the latest file, and says whether that was acknowledged.
    fn send(&self, owner: &Owner) -> bool {
        let request = owner.request("POST", &format!("/v1/imports?domain={}", self.host));
        let answer = request.body("text/csv", file(self.batches.last().unwrap())).try_send();
        answer.inspect(|answer| _ = answer.assert_status(202)).is_ok()
    }

    pub fn import_fatally(&mut self, owner: &Owner, stage: Stage) {
        let batch = unique("batch");
        stage.faults(&batch).into_iter().for_each(|fault| owner.site.fail(fault));
        self.batches.push(batch);
        self.is_answered = self.send(owner);
    }

    /// Sees the latest file in, as its sender would. Says whether its job ended only after the kill.
    pub fn finish(&self, owner: &Owner, killed_at: SystemTime) -> bool {
        let batch = self.batches.last().unwrap();
        if !self.is_answered {
            assert!(self.send(owner));
            // A job whose upload was cut short stands still, until the cron wakes it a minute later.
            owner.site.sql("UPDATE imports SET updated_at = 1 WHERE status = 'running'", json!([]));
            owner.site.cron();
        }
        let jobs = eventually_some("the import ends", || {
            let jobs = owner.list("/v1/imports");
            jobs.iter().all(|job| job["status"] != "running").then_some(jobs)
        });
        let failed = format!("/v1/imports/{}/failed-rows", text(&jobs[0]["id"]));
        assert_eq!(owner.download(&failed).matches("javascript://").count(), BAD_ROWS);

        let links = owner.list(&format!("/v1/links?limit=1000&tag={batch}"));
        let mut rows: Vec<usize> =
            links.iter().map(|link| text(&link["title"]).parse().unwrap()).collect();
        rows.sort_unstable();
        assert_eq!(rows, (0..ROWS).filter(|row| !is_bad(*row)).collect::<Vec<_>>());

        let ended_at = DateTime::parse_from_rfc3339(text(&jobs[0]["updated_at"])).unwrap();
        ended_at.timestamp_millis() as u128
            > killed_at.duration_since(UNIX_EPOCH).unwrap().as_millis()
    }

    /// The jobs' figures and the counters agree with the files.
    pub fn audit(&self, owner: &Owner) {
        let links = self.batches.len() * (ROWS - BAD_ROWS);
        let count = |job: &Value, name: &str| job[name].as_u64().unwrap() as usize;
        let jobs = owner.list("/v1/imports");
        for job in &jobs {
            let figures = [count(job, "created") + count(job, "unchanged"), count(job, "failed")];
            assert_eq!((text(&job["status"]), figures), ("done", [ROWS - BAD_ROWS, BAD_ROWS]));
        }
        assert_eq!(jobs.iter().map(|job| count(job, "created")).sum::<usize>(), links);
        assert_eq!(owner.get("/v1/session")["tenant"]["link_count"], links);
        assert_eq!(owner.list("/v1/domains")[0]["link_count"], links);
        let tagged: Vec<_> =
            owner.list("/v1/tags").iter().map(|tag| count(tag, "link_count")).collect();
        assert_eq!(tagged, vec![ROWS - BAD_ROWS; self.batches.len()]);
    }
}
