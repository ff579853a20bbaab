//! `/v1/links`: one link at a time, and lists of them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::frame::input::{Limit, Paging, cursor};
#[cfg(test)]
use super::frame::operation::Operation;
use super::frame::output::Headed;
use super::frame::{Access, Call, Created, Input, Json, NoContent, Path, Query, Route, route};
use super::keyed::{Keyed, replay_header};
use crate::accounts::keys::Scope;
use crate::clicks::ClickStore;
use crate::limits::links::{HISTORY_PAGE_ITEMS, PAGE_BYTES};
use crate::links::find;
use crate::links::history::{self, HistoryEntry};
use crate::links::idempotency;
use crate::links::input::{LinkPatch, NewLink};
use crate::links::intent::{Edit, Fields, Intent};
use crate::links::link::{Link, Status};
use crate::links::list::{self, Filter};
use crate::links::view::{Counted, LinkView};
use crate::model::host::Host;
use crate::model::ids::{LinkId, TenantId};
use crate::model::label::Tag;
use crate::model::page::Page;
use crate::model::slug::Slug;
use crate::ports::Fault;
use crate::problem::Problem;

const READ: Access = Access::Scope(Scope::LinksRead);
const WRITE: Access = Access::Scope(Scope::LinksWrite);

pub const ROUTES: &[Route] = &[
    route!(Post "/v1/links", Access::Scope(Scope::LinksCreate), create_link, "Create a link"),
    route!(Get "/v1/links", READ, list_links, "List links, newest first"),
    route!(Get "/v1/links/{id}", READ, get_link, "Get a link"),
    route!(Patch "/v1/links/{id}", WRITE, update_link, "Change a link"),
    route!(Delete "/v1/links/{id}", WRITE, delete_link, "Delete a link
        It answers 410 and can be restored. Its slugs stay with its tenant, who may use them again."),
    route!(Post "/v1/links/{id}/restore", WRITE, restore_link, "Restore a deleted link"),
    route!(Get "/v1/links/{id}/history", READ, list_link_history, "List a link's versions, newest first"),
    route!(Post "/v1/links/{id}/revert", WRITE, revert_link, "Go back to an earlier version
        This makes a new version. The password stays as it is now, and every slug keeps working."),
];

/// The links as their owner sees them, with their clicks.
pub(super) async fn views(call: &Call<'_>, tenant: &TenantId, links: Vec<Link>) -> Vec<LinkView> {
    let (platform, now) = (&*call.app.platform, call.app.now());
    let counts = Counted::of_each(ClickStore::of(platform, tenant), &links).await;
    let counts = counts.inspect_err(|fault| platform.log("totals_failed", &fault.to_string()));
    let mut counts = counts.into_iter().flatten();
    links.into_iter().map(|link| LinkView::new(link, counts.next(), call.settings, now)).collect()
}

pub(super) async fn view(
    call: &Call<'_>,
    tenant: &TenantId,
    link: Link,
) -> Result<LinkView, Problem> {
    Ok(views(call, tenant, vec![link]).await.pop().ok_or_else(Fault::malformed)?)
}

type Versioned = Headed<Json<LinkView>>;

fn etag(version: u32) -> (&'static str, String) {
    ("etag", format!("\"{version}\""))
}

async fn versioned(call: &Call<'_>, link: Link) -> Result<Versioned, Problem> {
    let headers = vec![etag(link.version)];
    Ok(Headed(Json(view(call, call.tenant()?, link).await?), headers))
}

/// The link in the path, and the version that `If-Match` expects it to have.
struct Target {
    id: LinkId,
    if_version: Option<u32>,
}

impl Input for Target {
    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        let Path(id) = Path::read(call).await?;
        // Cloudflare weakens an ETag when it compresses the answer.
        let version = |tag: String| tag.trim_start_matches("W/").trim_matches('"').parse().ok();
        let refusal = || Problem::invalid("If-Match", "must be a link's version, such as \"3\"");
        let header = call.request.header("if-match").filter(|tag| tag != "*");
        Ok(Self { id, if_version: header.map(|tag| version(tag).ok_or_else(refusal)).transpose()? })
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        Path::<LinkId>::describe(operation);
        operation.header(
            "If-Match",
            "The `version` that you saw. Any other gives 412.",
            // The runtime drops an empty one.
            r#"^(\*|(W/)?"*[0-9]{1,9}"*)?$"#,
        );
        operation.failures(&[412, 413]);
    }
}

impl Target {
    async fn apply(self, call: &Call<'_>, edit: Edit) -> Result<Link, Problem> {
        let intent = Intent::Edit { id: self.id, if_version: self.if_version, edit };
        Ok(call.writer()?.write_one(intent).await?.link)
    }
}

async fn create_link(
    call: &Call<'_>,
    Keyed(NewLink(new), key): Keyed<NewLink>,
) -> Result<Headed<Created<LinkView>>, Problem> {
    let mut answer =
        idempotency::write(&call.writer()?, vec![Ok(Intent::Create(Fields::of(new)))], key).await?;
    let link = answer.outcomes.pop().ok_or_else(Fault::malformed)??.link;
    let mut headers = replay_header(answer.replayed);
    headers.extend([etag(link.version), ("location", format!("/v1/links/{}", link.id))]);
    let view = match answer.replayed {
        true => view(call, call.tenant()?, link).await?,
        false => LinkView::new(link, Some(Counted::default()), call.settings, call.app.now()),
    };
    Ok(Headed(Created(view), headers))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct LinkQuery {
    /// Text to find in slugs, titles and destinations, in any letter case, or a whole short URL.
    q: Option<String>,
    tag: Option<Tag>,
    /// By default, every status but `deleted`.
    status: Option<Status>,
    domain: Option<Host>,
    /// A slug or alias, exactly.
    slug: Option<Slug>,
    limit: Limit,
    /// The `next_cursor` of the page before.
    cursor: String,
}

async fn list_links(
    call: &Call<'_>,
    Query(query): Query<LinkQuery>,
) -> Result<Json<Page<LinkView>>, Problem> {
    let LinkQuery { q, tag, status, domain, slug, limit, cursor: before } = query;
    let (tenant, filter) = (call.tenant()?, Filter { q, tag, status, domain, slug });
    let page = list::list(
        call.app,
        call.settings,
        tenant,
        &filter,
        cursor(&before)?,
        limit.on(call.settings.plan),
        PAGE_BYTES.on(call.settings.plan),
    )
    .await?;
    Ok(Json(Page { data: views(call, tenant, page.data).await, next_cursor: page.next_cursor }))
}

async fn get_link(call: &Call<'_>, Path(id): Path<LinkId>) -> Result<Versioned, Problem> {
    versioned(call, find::one(call.app, call.tenant()?, id).await?).await
}

async fn update_link(
    call: &Call<'_>,
    (target, Json(patch)): (Target, Json<LinkPatch>),
) -> Result<Versioned, Problem> {
    versioned(call, target.apply(call, Edit::Update(Fields::of(patch))).await?).await
}

async fn delete_link(call: &Call<'_>, target: Target) -> Result<NoContent, Problem> {
    target.apply(call, Edit::Delete).await.map(|_| NoContent)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Restore {
    /// Another slug, for when the link's own has gone to another link.
    slug: Option<Slug>,
}

async fn restore_link(
    call: &Call<'_>,
    (target, body): (Target, Option<Json<Restore>>),
) -> Result<Versioned, Problem> {
    let slug = body.and_then(|Json(body)| body.slug);
    versioned(call, target.apply(call, Edit::Restore(slug)).await?).await
}

async fn list_link_history(
    call: &Call<'_>,
    (Path(id), Query(page)): (Path<LinkId>, Query<Paging>),
) -> Result<Json<Page<HistoryEntry>>, Problem> {
    let (before, limit) =
        (cursor(&page.cursor)?, page.limit.on(call.settings.plan).min(HISTORY_PAGE_ITEMS));
    history::list(call.app, call.settings, call.tenant()?, id, before, limit).await.map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Revert {
    #[schemars(range(min = 1))]
    version: u32,
}

async fn revert_link(
    call: &Call<'_>,
    (target, Json(to)): (Target, Json<Revert>),
) -> Result<Versioned, Problem> {
    let earlier = history::doc_at(call.app, call.tenant()?, target.id, to.version).await?;
    versioned(call, target.apply(call, Edit::Revert(Box::new(earlier))).await?).await
}
