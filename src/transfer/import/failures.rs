//! Failed rows as a CSV to mend and send again. Its columns are named after their fields, so it
//! needs no mapping or other option, whatever the first file was.

use std::borrow::Cow;

use futures_util::{StreamExt, stream};
use serde::Deserialize;

use super::dates;
use super::field::Field;
use super::job::{self, Setup};
use super::row::Row;
use crate::http::Body;
use crate::isolate::App;
use crate::limits::transfer::FAILURE_PAGE_BYTES;
use crate::model::csv::push_row;
use crate::model::ids::TenantId;
use crate::model::text::name_of;
use crate::ports::{Fault, Param, Statement, sql};
use crate::problem::Problem;

/// Stands for a password. An empty cell would let the link in without one.
pub const WITHHELD: &str = "[withheld]";

fn columns(setup: &Setup) -> Vec<Field> {
    let lacks_domain = setup.domains.chosen.is_some() && !setup.fields.contains(&Field::Domain);
    setup.fields.iter().copied().chain(lacks_domain.then_some(Field::Domain)).collect()
}

/// The cell with what the import's options and the rest of its file said about it.
fn cell<'a>(setup: &'a Setup, row: &'a Row, field: Field) -> Cow<'a, str> {
    match (row.get(field), &setup.domains.chosen) {
        (_, Some(chosen)) if field == Field::Domain => chosen.as_str().into(),
        (Some(_), _) if field.is_secret() => WITHHELD.into(),
        (Some(text), _) if field.is_time() => match dates::parse(text, setup.dates) {
            Ok(Some(time)) => time.at.to_string().into(),
            _ => text.into(),
        },
        (text, _) => text.unwrap_or_default().into(),
    }
}

pub fn push(csv: &mut String, setup: &Setup, row: &Row, problem: &Problem) {
    let mut cells = vec![row.line.to_string().into(), problem.detail.as_str().into()];
    cells.extend(columns(setup).into_iter().map(|field| cell(setup, row, field)));
    push_row(csv, &cells.iter().map(Cow::as_ref).collect::<Vec<_>>());
}

pub fn insert(id: &str, slice: u32, csv: String) -> Statement {
    sql!(
        "INSERT INTO import_failures VALUES (?1, ?2, ?3, ?4)",
        id,
        slice,
        csv.len(),
        Param::json(&csv)
    )
}

pub async fn download(app: &App, tenant: &TenantId, id: String) -> Result<Body, Problem> {
    #[derive(Deserialize)]
    struct Part {
        slice: i64,
        csv: String,
    }
    const PAGE: &str = "
        SELECT slice, csv FROM import_failures WHERE import = ?1 AND slice IN (
          SELECT slice FROM (SELECT slice, sum(bytes) OVER (ORDER BY slice) - bytes AS before
                            FROM import_failures WHERE import = ?1 AND slice > ?2)
          WHERE before < ?3) ORDER BY slice";
    let names: Vec<String> =
        columns(&job::get(app, tenant, &id).await?.setup).iter().map(name_of).collect();
    let names =
        ["import_line", "import_problem"].into_iter().chain(names.iter().map(String::as_str));
    let mut header = String::from('\u{feff}');
    push_row(&mut header, &names.collect::<Vec<_>>());

    let pages = stream::try_unfold((app.clone(), id, -1i64), async |(app, id, after)| {
        let select = sql!(PAGE, id.as_str(), after, FAILURE_PAGE_BYTES);
        let parts: Vec<Part> = app.platform.query(select).await?.all()?;
        let Some(last) = parts.last().map(|part| part.slice) else { return Ok(None) };
        let page = parts.iter().map(|part| serde_json::from_str::<String>(&part.csv));
        let page: String = page.collect::<Result<_, _>>().map_err(Fault::from)?;
        Ok(Some((page.into_bytes(), (app, id, last))))
    });
    Ok(Body::Stream(stream::iter([Ok(header.into_bytes())]).chain(pages).boxed_local()))
}
