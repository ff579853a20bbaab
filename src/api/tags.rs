//! `/v1/tags`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::frame::input::ByName;
use super::frame::{Access, Call, Json, Path, Query, Route, route};
use crate::accounts::keys::Scope;
use crate::links::tags::{self, Retagged, TagCount};
use crate::model::label::Tag;
use crate::model::page::Page;
use crate::problem::Problem;

pub const ROUTES: &[Route] = &[
    route!(Get "/v1/tags", Access::Scope(Scope::LinksRead), list_tags, "List tags with their counts"),
    route!(Patch "/v1/tags/{tag}", Access::Scope(Scope::LinksWrite), rename_tag, "Rename a tag
        Renaming it to a tag that exists merges the two."),
    route!(Delete "/v1/tags/{tag}", Access::Scope(Scope::LinksWrite), delete_tag, "Take a tag off its links"),
];

async fn list_tags(
    call: &Call<'_>,
    Query(page): Query<ByName>,
) -> Result<Json<Page<TagCount>>, Problem> {
    tags::list(
        call.app,
        call.tenant()?,
        &page.prefix,
        &page.cursor,
        page.limit.on(call.settings.plan),
    )
    .await
    .map(Json)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TagRename {
    name: Tag,
}

async fn rename_tag(
    call: &Call<'_>,
    (Path(tag), Json(to)): (Path<Tag>, Json<TagRename>),
) -> Result<Json<Retagged>, Problem> {
    tags::retag(call.app, call.tenant()?, call.caller()?.actor(), &tag, Some(&to.name))
        .await
        .map(Json)
}

async fn delete_tag(call: &Call<'_>, Path(tag): Path<Tag>) -> Result<Json<Retagged>, Problem> {
    tags::retag(call.app, call.tenant()?, call.caller()?.actor(), &tag, None).await.map(Json)
}
