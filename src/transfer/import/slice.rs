//! Runs one slice: writes its rows, and commits the job's progress in the same batch.

use super::existing::Existing;
use super::failures;
use super::job::{Job, obstacle};
use super::options::OnConflict;
use super::place::Place;
use super::row::{Row, Verdict};
use super::wanted::Wanted;
use crate::accounts::tenants::Tenant;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::transfer::{ROWS_PER_LINK, ROWS_PER_SLUG, ROWS_PER_TAG};
use crate::links::intent::{Action, Edit, Intent, Outcome, Written};
use crate::links::password;
use crate::links::write::Writer;
use crate::model::Set;
use crate::model::patch::Patch;
use crate::ports::{Fault, Param, Statement, sql};
use crate::problem::Problem;
use crate::projection::records::Fill;

type Intents = Vec<Result<Intent, Problem>>;

/// What is to become of a row.
enum Course {
    Leave,
    Refuse(Problem),
    /// The next outcome of the write is this row's. With a fingerprint, it has no slug.
    Write(Option<String>),
}

struct Slice<'a> {
    app: &'a App,
    job: &'a Job,
    existing: Existing,
    /// Each row with its notes.
    courses: Vec<(&'a Row, Course, Vec<String>)>,
}

fn rows_for(outcomes: &[Outcome]) -> usize {
    let written = outcomes.iter().flatten().filter(|written| written.action.is_some());
    let docs = written.map(|written| &written.link.doc);
    let tags: Set<&str> = docs.clone().flat_map(|doc| &doc.tags).map(|tag| tag.as_str()).collect();
    let own = docs.map(|doc| ROWS_PER_LINK + ROWS_PER_SLUG * doc.slugs().count() + doc.tags.len());
    own.sum::<usize>() + ROWS_PER_TAG * tags.len()
}

impl Slice<'_> {
    /// `None` leaves the row's link as it is.
    async fn intent(
        &self,
        row: &Row,
        place: &Place,
        notes: &mut Vec<String>,
    ) -> Result<Result<Option<Intent>, Problem>, Fault> {
        let setup = &self.job.setup;
        let wanted = self
            .existing
            .of(place)
            .and_then(|link| Ok((link, Wanted { row, setup, notes }.fields(place, link)?)));
        let (link, mut fields) = match wanted {
            Ok((Some(link), fields)) => (link, fields),
            Ok((None, fields)) => return Ok(Ok(Some(Intent::Create(fields)))),
            Err(problem) => return Ok(Err(problem)),
        };
        if setup.on_conflict == OnConflict::Skip {
            let differs = "The link exists with another destination, and was left as it is. on_conflict=update changes it.";
            let lacks =
                "The link exists without one of the row's slugs. on_conflict=update adds it.";
            let keys = link.doc.keys();
            notes.clear();
            notes.extend((link.doc.url != place.url).then(|| differs.to_owned()));
            notes.extend(
                place
                    .slugs
                    .iter()
                    .any(|slug| !keys.contains(&place.key_of(slug)))
                    .then(|| lacks.to_owned()),
            );
            return Ok(Ok(None));
        }
        // A new hash of the same password would count as a change at every run.
        if let (Some(given), Some(stored)) = (fields.patch.password.value(), &link.password)
            && password::verify(&*self.app.platform, given, stored).await?
        {
            fields.patch.password = Patch::Keep;
        }
        Ok(Ok(Some(Intent::edit(link.id, Edit::Update(fields)))))
    }

    /// The statements that record these outcomes.
    fn progress(&self, outcomes: &[Outcome]) -> Vec<Statement> {
        const ADVANCE: &str = concat!(
            "UPDATE imports SET tally = ?4, paused_until = NULL, updated_at = ?2,
               status = iif(?3 + 1 = ?5, 'done', status),
               next_slice = iif(status = 'running' AND next_slice = ?3 AND ",
            obstacle!(),
            " IS NULL, ?3 + 1, NULL) WHERE id = ?1"
        );
        let (Job { id, setup, .. }, now) = (self.job, self.app.now());
        let (mut tally, mut csv, mut imported) =
            (self.job.tally.clone(), String::new(), Vec::new());
        let rows_written = rows_for(outcomes);
        let mut outcomes = outcomes.iter();
        for (row, course, notes) in &self.courses {
            let written = match course {
                Course::Leave => Ok(None),
                Course::Refuse(problem) => Err(problem),
                Course::Write(_) => outcomes.next().map(Result::as_ref).transpose(),
            };
            match written {
                Ok(Some(Written { link, action: Some(Action::Create) })) => {
                    tally.created += 1;
                    if let Course::Write(Some(print)) = course {
                        imported.push((
                            print,
                            link.id.0,
                            self.existing.by_fingerprint.get(print).map(|id| id.0),
                        ));
                    }
                }
                Ok(Some(Written { action: Some(_), .. })) => tally.updated += 1,
                Ok(_) => tally.unchanged += 1,
                Err(problem) => {
                    tally.fail(row.line, problem);
                    failures::push(&mut csv, setup, row, problem);
                    continue;
                }
            }
            notes.iter().for_each(|note| tally.note(note, Some(row.line)));
        }

        let advance =
            sql!(ADVANCE, id.as_str(), now, self.job.next_slice, Param::json(&tally), setup.slices);
        let mut statements = vec![advance];
        if !csv.is_empty() {
            statements.push(failures::insert(id, self.job.next_slice, csv));
        }
        if !setup.dry_run {
            let spend =
                "UPDATE import_budget SET rows_written = iif(day < ?1, 0, rows_written) + ?2,
                                                  day = max(day, ?1)";
            statements.push(sql!(spend, now.day(), rows_written));
            // If another import has made a link for one of these meanwhile, NULL undoes the batch.
            let remember = "INSERT INTO imported_urls SELECT ?1, value ->> 0, value ->> 1 FROM json_each(?2) WHERE true
                            ON CONFLICT DO UPDATE SET number = iif(number IN (SELECT value ->> 2 FROM json_each(?2)), excluded.number, NULL)";
            statements.push(sql!(remember, setup.client.tenant.as_str(), Param::json(&imported)));
        }
        statements
    }
}

impl<'a> Slice<'a> {
    /// Decides each row's course, and gives the intents of those that are to be written.
    async fn prepare(
        app: &'a App,
        settings: &Settings,
        job: &'a Job,
        rows: &'a [Row],
    ) -> Result<(Self, Intents), Fault> {
        let place = |row: &Row| match &row.verdict {
            Some(Verdict::Repeat) => Ok(None),
            Some(Verdict::Refused(problem)) => Err(problem.clone()),
            None => Place::of(row, &job.setup.domains, settings).map(Some),
        };
        let places: Vec<_> = rows.iter().map(place).collect();
        let named: Vec<&Place> = places.iter().flatten().flatten().collect();
        let existing = Existing::find(app, &job.setup.client.tenant, &named).await?;

        let mut slice = Slice { app, job, existing, courses: Vec::new() };
        let mut intents = Vec::new();
        for (row, place) in rows.iter().zip(places) {
            let mut notes = row.notes.clone();
            let course = match place {
                Ok(Some(place)) => match slice.intent(row, &place, &mut notes).await? {
                    Ok(Some(intent)) => {
                        intents.push(Ok(intent));
                        Course::Write(place.fingerprint())
                    }
                    Ok(None) => Course::Leave,
                    Err(problem) => Course::Refuse(problem),
                },
                Ok(None) => {
                    notes = vec!["The row repeats an earlier one.".to_owned()];
                    Course::Leave
                }
                Err(problem) => Course::Refuse(problem),
            };
            slice.courses.push((row, course, notes));
        }
        Ok((slice, intents))
    }
}

pub async fn run(app: &App, job: &Job, tenant: &Tenant, rows: &[Row]) -> Result<(), Problem> {
    let settings = &Settings::read(&*app.platform, &job.setup.client.origin)?;
    let (slice, intents) = Slice::prepare(app, settings, job, rows).await?;
    let writer = Writer { app, settings, tenant, actor: job.setup.client.actor.clone() };
    writer.write_with(Fill::Later, intents, &|outcomes| slice.progress(outcomes)).await.map(drop)
}

/// A dry run's slice. Earlier slices wrote nothing, so what they would have used of the quota is
/// added, and those of their rows that could be part of a loop (`chained`) are planned again.
pub async fn rehearse(
    app: &App,
    job: &Job,
    mut tenant: Tenant,
    chained: &[Row],
    rows: &[Row],
) -> Result<(), Problem> {
    let settings = &Settings::read(&*app.platform, &job.setup.client.origin)?;
    let outcomes_of = async |tenant: &Tenant, intents| {
        Writer { app, settings, tenant, actor: job.setup.client.actor.clone() }
            .rehearse(intents)
            .await
    };
    let mut earlier = Vec::new();
    if !chained.is_empty() {
        let alone =
            outcomes_of(&tenant, Slice::prepare(app, settings, job, chained).await?.1).await?;
        let made = alone.iter().flatten().filter(|written| written.action == Some(Action::Create));
        tenant.link_count -= (made.count() as i64).min(job.tally.created.into());
        earlier = Slice::prepare(app, settings, job, chained).await?.1;
    }
    tenant.link_count += i64::from(job.tally.created);
    let (slice, intents) = Slice::prepare(app, settings, job, rows).await?;
    let replayed = earlier.len();
    let outcomes = outcomes_of(&tenant, earlier.into_iter().chain(intents).collect()).await?;
    Ok(app
        .send(&slice.progress(outcomes.get(replayed..).unwrap_or_default()))
        .await
        .result
        .map(drop)?)
}
