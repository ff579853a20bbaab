//! `/v1/links/bulk`: many links in one request, with a result for each.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::frame::input::parse;
use super::frame::output::{Headed, ProblemDocument};
use super::frame::{Access, Call, Input, Json, Route, route};
use super::keyed::{Keyed, replay_header};
use super::links::views;
use crate::accounts::keys::Scope;
use crate::limits::api::{BULK_BODY_BYTES, BULK_ITEMS};
use crate::links::idempotency;
use crate::links::input::LinkPatch;
use crate::links::intent::{Edit, Fields, Intent};
use crate::links::view::{Counted, LinkView};
use crate::model::ids::LinkId;
use crate::ports::Fault;
use crate::problem::{Code, Problem};

pub const ROUTES: &[Route] =
    &[route!(Post "/v1/links/bulk", Access::Scope(Scope::LinksCreate), bulk_links,
    "Create, change or delete many links
     Up to 500 items, or 100 on the Free plan. One that is refused does not hold back the rest.
     `update` and `delete` need the scope `links:write` as well.")];

/// Items stay unparsed until each has a result of its own to fail in.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Bulk {
    create: Option<Vec<Box<RawValue>>>,
    update: Option<Vec<Box<RawValue>>>,
    delete: Option<Vec<Box<RawValue>>>,
}

/// The body as a client sees it. Each form has a name, for generated clients to use.
#[cfg(test)]
#[expect(dead_code, reason = "only their schemas are used")]
mod described {
    use super::{BULK_ITEMS, JsonSchema, LinkId, LinkPatch};
    use crate::links::input::NewLink;

    #[derive(JsonSchema)]
    #[serde(untagged)]
    pub enum Bulk {
        Create(BulkCreate),
        Update(BulkUpdate),
        Delete(BulkDelete),
    }

    #[derive(JsonSchema)]
    #[serde(deny_unknown_fields)]
    pub struct BulkCreate {
        #[schemars(length(max = BULK_ITEMS.paid))]
        create: Vec<NewLink>,
    }

    #[derive(JsonSchema)]
    #[serde(deny_unknown_fields)]
    pub struct BulkUpdate {
        #[schemars(length(max = BULK_ITEMS.paid))]
        update: Vec<BulkPatch>,
    }

    #[derive(JsonSchema)]
    #[serde(deny_unknown_fields)]
    pub struct BulkDelete {
        #[schemars(length(max = BULK_ITEMS.paid))]
        delete: Vec<LinkId>,
    }

    /// A `LinkPatch`, and the link that it is for.
    #[derive(JsonSchema)]
    #[serde(deny_unknown_fields)]
    struct BulkPatch {
        id: LinkId,
        /// As `If-Match`.
        #[schemars(default, range(min = 1), extend("default" = null))]
        version: u32,
        #[serde(flatten)]
        patch: LinkPatch,
    }
}

impl Input for Keyed<Bulk> {
    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        Self::read_up_to(call, BULK_BODY_BYTES.on(call.settings.plan)).await
    }

    #[cfg(test)]
    fn describe(operation: &mut super::frame::operation::Operation<'_>) {
        super::keyed::describe_keyed::<described::Bulk>(operation);
    }
}

#[derive(Serialize, JsonSchema)]
struct BulkResults {
    /// In the order of the items.
    results: Vec<BulkResult>,
}

#[derive(Serialize, JsonSchema)]
struct BulkResult {
    /// What the item would have got as a request of its own.
    status: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    link: Option<LinkView>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ProblemDocument>,
}

fn link_id(json: &RawValue) -> Result<LinkId, Problem> {
    let text: String =
        serde_json::from_str(json.get()).map_err(|_| Problem::invalid("id", "must be a string"))?;
    text.parse().map_err(|_| Problem::not_found("link"))
}

fn create(item: &RawValue) -> Result<Intent, Problem> {
    Ok(Intent::Create(Fields::of(parse::<LinkPatch>(item.get())?)))
}

fn update(item: &RawValue) -> Result<Intent, Problem> {
    let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(item.get());
    let mut fields =
        fields.map_err(|_| Problem::new(Code::Malformed, "Expected a JSON object."))?;
    let id = link_id(fields.remove("id").ok_or_else(|| Problem::invalid("id", "is required"))?)?;
    let version = fields.remove("version").map(|version| version.get().parse()).transpose();
    let if_version = version.map_err(|_| Problem::invalid("version", "must be a whole number"))?;
    let patch = parse(&serde_json::to_string(&fields).map_err(Fault::from)?)?;
    Ok(Intent::Edit { id, if_version, edit: Edit::Update(Fields::of(patch)) })
}

fn delete(item: &RawValue) -> Result<Intent, Problem> {
    Ok(Intent::edit(link_id(item)?, Edit::Delete))
}

async fn bulk_links(
    call: &Call<'_>,
    Keyed(bulk, key): Keyed<Bulk>,
) -> Result<Headed<Json<BulkResults>>, Problem> {
    type Read = fn(&RawValue) -> Result<Intent, Problem>;
    let (items, read, field, success): (_, Read, _, u16) = match bulk {
        Bulk { create: Some(items), update: None, delete: None } => (items, create, "create", 201),
        Bulk { create: None, update: Some(items), delete: None } => (items, update, "update", 200),
        Bulk { create: None, update: None, delete: Some(items) } => (items, delete, "delete", 204),
        _ => {
            return Err(Problem::new(
                Code::Invalid,
                "Send exactly one of create, update and delete.",
            ));
        }
    };
    if success != 201 {
        call.caller()?.require(Scope::LinksWrite)?;
    }
    let max = BULK_ITEMS.on(call.settings.plan);
    if items.len() > max {
        return Err(Problem::of_field(
            Code::TooLarge,
            field,
            format!("must have at most {max} items"),
        ));
    }
    let intents = items.iter().map(|item| read(item)).collect();
    let answer =
        idempotency::write(&call.writer()?, intents, key.filter(|_| success == 201)).await?;

    let mut links = Vec::new();
    let errors: Vec<Option<Problem>> = answer
        .outcomes
        .into_iter()
        .map(|outcome| outcome.map(|written| links.push(written.link)).err())
        .collect();
    let now = call.app.now();
    let links = match success {
        204 => Vec::new(),
        201 if !answer.replayed => links
            .into_iter()
            .map(|link| LinkView::new(link, Some(Counted::default()), call.settings, now))
            .collect(),
        _ => views(call, call.tenant()?, links).await,
    };
    let mut links = links.into_iter();
    let result = |error: Option<Problem>| match error {
        Some(problem) => {
            BulkResult { status: problem.code.status(), link: None, error: Some(problem.into()) }
        }
        None => BulkResult { status: success, link: links.next(), error: None },
    };
    let results = errors.into_iter().map(result).collect();
    Ok(Headed(Json(BulkResults { results }), replay_header(answer.replayed)))
}
