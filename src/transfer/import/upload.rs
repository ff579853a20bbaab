//! Reads a whole file into stored slices, and only then makes it a job. A file that is cut off or
//! unreadable therefore imports nothing.

use schemars::JsonSchema;
use serde::Serialize;

use super::columns::{Columns, Mapping};
use super::dates;
use super::intake::Intake;
use super::job::{self, Import, Job, Status};
use super::layout::Layout;
use super::options::Options;
use super::place::Domains;
use super::runner::JOB;
use crate::http::Request;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::transfer::{HEAD_ROWS, UPLOAD_MILLIS};
use crate::problem::Problem;
use crate::transfer::client::Client;
use crate::transfer::object::Object;
use crate::transfer::read::{Reader, Text, unreadable};

/// An import as it starts.
#[derive(Serialize, JsonSchema)]
pub struct StartedImport {
    #[serde(flatten)]
    import: Import,
    /// The first rows, with a cell for each of `columns`. They are not stored, so only this
    /// answer has them.
    sample: Vec<Vec<String>>,
}

async fn domains_of(
    app: &App,
    settings: &Settings,
    client: &Client,
    options: &Options,
) -> Result<Domains, Problem> {
    let own = crate::domains::case_rules(app, &client.tenant).await?;
    match &options.domain {
        Some(host) if !own.contains_key(host.as_str()) && !settings.is_default_host(host) => {
            Err(Problem::invalid("domain", format!("{host} is not one of this tenant's domains")))
        }
        chosen => Ok(Domains { own, chosen: chosen.clone(), is_strict: false }),
    }
}

async fn read(
    app: &App,
    object: &dyn Object,
    request: &dyn Request,
    id: String,
    client: Client,
    options: Options,
) -> Result<StartedImport, Problem> {
    let settings = &Settings::read(&*app.platform, &client.origin)?;
    let mapping = Mapping::parse(&options.mapping)?;
    let offset = |text: &String| {
        dates::offset_millis(text)
            .ok_or_else(|| Problem::invalid("utc_offset", "must be such as -05:00"))
    };
    let offset_millis = options.utc_offset.as_ref().map(offset).transpose()?;
    job::require_room(app, &client.tenant).await?;
    let domains = domains_of(app, settings, &client, &options).await?;

    let mut text = Text::open(request, object, options.encoding.as_deref()).await?;
    let mut reader = Reader::new(options.delimiter);
    let (mut records, mut is_last) = (Vec::new(), false);
    let mut read_more = async |reader: &mut Reader| {
        while reader.wants_text() {
            let (piece, is_last) = text.next().await?;
            reader.push(&piece, is_last);
        }
        reader.batch()
    };
    while records.is_empty() && !is_last {
        (records, is_last) = read_more(&mut reader).await?;
    }
    let columns =
        Columns::new(&reader.outline, records.get(..HEAD_ROWS).unwrap_or(&records), mapping);
    let mut intake = Intake::new(object, settings, &options, columns, domains);
    loop {
        intake.columns.extend(&reader.outline.names);
        for record in records {
            intake.take(record).await?;
        }
        if is_last {
            break;
        }
        (records, is_last) = read_more(&mut reader).await?;
    }
    let (tally, sample) = (intake.notes(&reader.outline), intake.sample());
    let (status, error) = match (intake.total, intake.columns.check()) {
        (0, _) if intake.columns.layout == Layout::Linkforge => (Status::Done, None),
        (0, _) => {
            return Err(unreadable(
                "The file has no links. With curl, send it as --data-binary @links.csv.",
            ));
        }
        (_, Ok(())) => (Status::Running, None),
        // A dry run still shows the columns, so that its sender can map them.
        (_, Err(problem)) if options.dry_run => (Status::Failed, Some(problem.detail)),
        (_, Err(problem)) => return Err(problem),
    };
    let (setup, now) = (intake.finish(client, offset_millis).await?, app.now());
    let job = Job {
        id,
        status,
        next_slice: 0,
        setup,
        tally,
        error,
        paused_until: None,
        created_at: now,
        updated_at: now,
    };
    app.send(&[job.insert()]).await.result?;
    Ok(StartedImport { import: job.view(), sample })
}

pub async fn start(
    app: &App,
    object: &dyn Object,
    request: &dyn Request,
    id: String,
    client: Client,
    options: Options,
) -> Result<StartedImport, Problem> {
    // However this ends, an alarm follows, and removes the rows unless they have a running job.
    object.set_alarm(app.now().plus(UPLOAD_MILLIS)).await?;
    object.put(JOB, &id).await?;
    let started = read(app, object, request, id, client, options).await;
    object.set_alarm(app.now()).await?;
    started
}
