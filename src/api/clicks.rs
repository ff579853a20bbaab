//! `/v1/clicks`: clicks one by one, and a tenant's history as a whole.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::click_filters::Filtered;
use super::frame::input::Limit;
use super::frame::lines::Lines;
#[cfg(test)]
use super::frame::operation::Operation;
use super::frame::output::{CSV, NDJSON, download};
use super::frame::{Access, Call, Json, NoContent, Output, Path, Route, route};
use crate::accounts::keys::Scope;
use crate::clicks::query::{self, Position};
use crate::clicks::store::Loaded;
use crate::clicks::{Click, ClickStore};
use crate::http::{Body, Response};
use crate::links::find;
use crate::model::Map;
use crate::model::ids::LinkId;
use crate::model::page::Page;
use crate::problem::{InField, Problem};

pub(super) const STATS: Access = Access::Scope(Scope::StatsRead);

pub const ROUTES: &[Route] = &[
    route!(Get "/v1/clicks", STATS, list_clicks, "List clicks, newest first"),
    route!(Get "/v1/clicks/export", STATS, export_clicks, "Export clicks as CSV, newest first"),
    route!(Delete "/v1/links/{id}/clicks", Access::Scope(Scope::LinksWrite), erase_clicks, "Erase a link's clicks
        This cannot be undone. A count that was imported with the link stays, and so does what its cap has used."),
    route!(Get "/v1/admin/clicks", Access::Operator, back_up_clicks, "Back up a tenant's click history
        Clicks, all-time totals and what caps have used, as lines of JSON."),
    route!(Post "/v1/admin/clicks", Access::Operator, load_clicks, "Load click history into a tenant
        Takes any lines of a backup, in any order. A line that the tenant already has changes nothing."),
];

pub(super) fn store<'a>(call: &'a Call<'_>) -> Result<ClickStore<'a>, Problem> {
    Ok(ClickStore::of(&*call.app.platform, call.tenant()?))
}

pub(super) async fn short_urls(
    call: &Call<'_>,
    ids: &[LinkId],
) -> Result<Map<LinkId, String>, Problem> {
    let mut urls = Map::default();
    if !ids.is_empty() {
        for link in find::addresses(call.app, call.tenant()?, ids).await? {
            let url = call.settings.short_url(link.domain.as_ref(), &link.slug);
            urls.insert(LinkId(link.number), url);
        }
    }
    Ok(urls)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Listing {
    /// Whether to list the clicks of bots too.
    bots: bool,
    limit: Limit,
    /// The `next_cursor` of the page before.
    cursor: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Click")]
struct ClickView {
    #[serde(flatten)]
    click: Click,
    /// Null if the tenant has no such link, as after D1 was restored to an earlier day.
    short_url: Option<String>,
}

async fn list_clicks(
    call: &Call<'_>,
    Filtered(filters, listing): Filtered<Listing>,
) -> Result<Json<Page<ClickView>>, Problem> {
    let after = (!listing.cursor.is_empty()).then(|| listing.cursor.parse::<Position>());
    let page = query::Page {
        after: after.transpose().in_field("cursor")?,
        selection: filters.selection(call, listing.bots).await?,
        limit: listing.limit.on(call.settings.plan),
    };
    let query::Clicks { clicks, next } = store(call)?.latest(page).await?;
    let urls = short_urls(call, &Vec::from_iter(clicks.iter().map(|click| click.link_id))).await?;
    let view = |click: Click| ClickView { short_url: urls.get(&click.link_id).cloned(), click };
    let data = clicks.into_iter().map(view).collect();
    Ok(Json(Page { data, next_cursor: next.map(|next| next.to_string()) }))
}

struct Download<const IS_CSV: bool>(Body);

impl<const IS_CSV: bool> Output for Download<IS_CSV> {
    fn respond(self) -> Result<Response, Problem> {
        let (media_type, name) =
            if IS_CSV { (CSV, "clicks.csv") } else { (NDJSON, "clicks.ndjson") };
        Ok(download(media_type, name, self.0))
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        operation.answer(200, &[if IS_CSV { "text/csv" } else { NDJSON }]);
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Exporting {
    /// Whether to export the clicks of bots too.
    bots: bool,
}

async fn export_clicks(
    call: &Call<'_>,
    Filtered(filters, Exporting { bots }): Filtered<Exporting>,
) -> Result<Download<true>, Problem> {
    store(call)?.export(filters.selection(call, bots).await?).await.map(Download)
}

async fn erase_clicks(call: &Call<'_>, Path(id): Path<LinkId>) -> Result<NoContent, Problem> {
    find::one(call.app, call.tenant()?, id).await?;
    store(call)?.erase(id).await.map(|()| NoContent)
}

async fn back_up_clicks(call: &Call<'_>, (): ()) -> Result<Download<false>, Problem> {
    store(call)?.backup().await.map(Download)
}

async fn load_clicks(call: &Call<'_>, mut lines: Lines) -> Result<Json<Loaded>, Problem> {
    let mut loaded = Loaded::default();
    let at_line = |number: usize, problem: Problem| Problem {
        detail: format!("Line {number}, with those before it loaded: {}", problem.detail),
        ..problem
    };
    while let Some(line) = lines.next(call).await.map_err(|it| at_line(lines.number, it))? {
        if !line.trim_ascii().is_empty() {
            let added = store(call)?.load(&line).await.map_err(|it| at_line(lines.number, it))?;
            loaded.clicks += added.clicks;
        }
    }
    Ok(Json(loaded))
}
