//! What an import's object does at each alarm: one slice while its job runs; then it forgets the
//! file, and writes the new links to KV a share at a time.
//!
//! D1 alone says where the job stands, so an alarm may come twice, or after a restart.

use serde::Deserialize;

use super::job::{self, Job, Status, obstacle};
use super::layout::Layout;
use super::row::Row;
use super::slice;
use crate::accounts::tenants::Tenant;
use crate::isolate::App;
use crate::limits::projection::CAP_PAUSE_MILLIS;
use crate::limits::transfer::{DAILY_ROWS, LONGEST_RETRY_MILLIS, RETRY_MILLIS, SLICE_ATTEMPTS};
use crate::model::time::Timestamp;
use crate::ports::{Fault, sql};
use crate::problem::{Code, Problem};
use crate::projection::fill;
use crate::transfer::object::Object;

/// Where an object keeps its job's id, until it has removed the file. Slices are under their numbers.
pub const JOB: &str = "job";
/// Where a dry run keeps the rows that lead to short links.
pub(super) const CHAINED: &str = "chained";
/// Attempts since a slice last succeeded. It is raised first, so that one which crashes counts too.
const ATTEMPTS: &str = "attempts";

enum Step {
    Advanced,
    Paused(Timestamp),
    Ended,
}

async fn step(app: &App, object: &dyn Object, id: &str, attempts: u32) -> Result<Step, Problem> {
    #[derive(Default, Deserialize)]
    struct Standing {
        obstacle: Option<String>,
        written_today: usize,
    }
    let now = app.now();
    let standing = concat!(
        "SELECT ",
        obstacle!(),
        " AS obstacle, (SELECT iif(day < ?3, 0, rows_written) FROM import_budget) AS written_today
          FROM imports WHERE id = ?1"
    );
    let reads = [
        sql!("SELECT * FROM imports WHERE id = ?1", id),
        sql!(standing, id, now, now.day()),
        sql!("SELECT * FROM tenants WHERE id = (SELECT tenant FROM imports WHERE id = ?1)", id),
    ];
    let mut rows = app.platform.batch(&reads).await?.into_iter();
    let mut next_rows = || rows.next().unwrap_or_default();
    let Some(job) = Job::from_rows(&next_rows())?.pop().filter(|job| job.status == Status::Running)
    else {
        return Ok(Step::Ended);
    };
    let standing: Standing = next_rows().first()?.unwrap_or_default();
    let tenant = Tenant::from_rows(&next_rows())?;

    let fail = async |error: &str| {
        let error =
            format!("{error} The links that are in stay, and the same file can be sent again.");
        app.send(&[job::end(id, Status::Failed, Some(&error), now)]).await.result?;
        Ok(Step::Ended)
    };
    if let Some(obstacle) = standing.obstacle {
        return fail(&obstacle).await;
    } else if attempts > SLICE_ATTEMPTS {
        return fail("Storage kept failing.").await;
    } else if !job.setup.dry_run
        && DAILY_ROWS.on(app.plan()).is_some_and(|most| standing.written_today >= most)
    {
        return Ok(Step::Paused(now.next_midnight()));
    }
    // Our own export has its newest link first. Taken from its end, the links keep their order.
    let is_backwards = job.setup.layout == Layout::Linkforge;
    let number = if is_backwards { job.setup.slices - 1 - job.next_slice } else { job.next_slice };
    let rows_of = |lines: &str| {
        let rows = lines.lines().map(serde_json::from_str).collect::<Result<Vec<Row>, _>>();
        rows.map(|rows| if is_backwards { rows.into_iter().rev().collect() } else { rows })
            .map_err(Fault::from)
    };
    let Some(text) = object.get(&number.to_string()).await? else {
        return fail("The stored file was lost.").await;
    };
    let rows = rows_of(&text)?;
    let outcome = if job.setup.dry_run {
        let mut chained = rows_of(&object.get(CHAINED).await?.unwrap_or_default())?;
        chained.retain(|row| {
            rows.first().is_some_and(|first| {
                if is_backwards { row.line > first.line } else { row.line < first.line }
            })
        });
        slice::rehearse(app, &job, tenant, &chained, &rows).await
    } else {
        slice::run(app, &job, &tenant, &rows).await
    };
    match outcome {
        Ok(()) if job.next_slice + 1 == job.setup.slices => Ok(Step::Ended),
        Ok(()) => Ok(Step::Advanced),
        Err(problem) if matches!(problem.code, Code::StorageFull | Code::NotConfigured) => {
            fail(&problem.detail).await
        }
        Err(problem) => Err(problem),
    }
}

/// Takes the job one step further, and says when to take the next.
async fn advance(app: &App, object: &dyn Object, id: &str) -> Result<Timestamp, Fault> {
    let attempts =
        object.get(ATTEMPTS).await?.and_then(|count| count.parse().ok()).unwrap_or(0u32) + 1;
    object.put(ATTEMPTS, &attempts.to_string()).await?;
    let step = step(app, object, id, attempts).await;
    let now = app.now();
    let until = match step {
        Ok(Step::Ended) => return object.clear().await.map(|()| now),
        Ok(Step::Advanced) => return object.put(ATTEMPTS, "0").await.map(|()| now),
        Ok(Step::Paused(until)) => until,
        Err(problem) if problem.code == Code::DailyCap => now.next_midnight(),
        Err(problem) => {
            app.platform.log("import_slice_failed", &problem.into_fault().to_string());
            return Ok(now.plus(LONGEST_RETRY_MILLIS.min(RETRY_MILLIS << (attempts - 1).min(20))));
        }
    };
    object.put(ATTEMPTS, "0").await?;
    // At D1's own cap this fails too, and the job only stands still.
    let pause = sql!(
        "UPDATE imports SET paused_until = ?2 WHERE id = ?1 AND status = 'running'",
        id,
        until
    );
    let _ = app.platform.query(pause).await;
    // It looks again now and then, in case the plan has changed or its key is gone.
    Ok(until.min(now.plus(CAP_PAUSE_MILLIS)))
}

/// Says when the next alarm is due, if one is.
pub async fn run(app: &App, object: &dyn Object) -> Result<Option<Timestamp>, Fault> {
    if let Some(id) = object.get(JOB).await? {
        return advance(app, object, &id).await.map(Some);
    }
    let filled = fill::next(app)
        .await
        .inspect_err(|fault| app.platform.log("kv_fill_failed", &fault.to_string()));
    if filled == Ok(true) {
        return Ok(Some(app.now()));
    }
    object.clear().await.map(|()| None)
}
