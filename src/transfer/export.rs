//! Streams a tenant's links a page at a time, in a form that shows where it ends.

use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::client::Client;
use super::marks::{CLOSING_KEY, END_MARK, MARK_COLUMN, OPENING_KEY, PART_NOTICE, VERSION};
use super::spelling::list_cell;
use crate::clicks::ClickStore;
use crate::http::Body;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::Plan;
use crate::limits::links::READ_BYTES;
use crate::limits::transfer::{
    EXPORT_BYTES, EXPORT_PAGE_LINKS, EXPORT_PAGES, EXPORT_SLUGS, FILE_ROWS,
};
use crate::links::link::Status;
use crate::links::list::{self, Filter};
use crate::links::view::{Counted, LinkView};
use crate::model::csv::push_row;
use crate::model::host::Host;
use crate::model::ids::{LinkId, TenantId};
use crate::model::label::Tag;
use crate::model::secret::PasswordHash;
use crate::model::slug::Slug;
use crate::model::text::name_of;
use crate::ports::Fault;
use crate::problem::{Code, Problem};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Format {
    #[default]
    Csv,
    Ndjson,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExportQuery {
    pub format: Format,
    /// As in the list of links.
    q: Option<String>,
    tag: Option<Tag>,
    /// By default, every status but `deleted`.
    status: Option<Status>,
    domain: Option<Host>,
    slug: Option<Slug>,
    /// The most links in this part. No part is larger than an import takes. With neither this nor
    /// `cursor`, an export that would be only a part fails.
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    /// Where to go on: the cursor that ended the part before, or the `id` of the last whole row.
    cursor: Option<LinkId>,
}

impl ExportQuery {
    fn must_be_whole(&self) -> bool {
        self.limit.is_none() && self.cursor.is_none()
    }

    /// Refuses what is sure to be only a part, of a tenant with so many links.
    pub fn check_fits(&self, links: usize, plan: Plan) -> Result<(), Problem> {
        let most = (FILE_ROWS as usize).min(EXPORT_PAGES.on(plan) as usize * EXPORT_PAGE_LINKS);
        let is_all =
            matches!(self, Self { q: None, tag: None, status: None, domain: None, slug: None, .. });
        if self.must_be_whole() && is_all && links > most {
            let detail = format!(
                "One file holds {most} links, and there are {links}. Export them in parts, starting with limit={most}."
            );
            return Err(Problem::new(Code::TooLarge, detail));
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct Exported {
    #[serde(flatten)]
    link: LinkView,
    #[serde(skip_serializing_if = "Option::is_none")]
    password_hash: Option<PasswordHash>,
}

fn optional(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn json(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).ok();
    json.filter(|json| json != "[]" && json != "null").unwrap_or_default()
}

type Column = (&'static str, fn(&Exported) -> String);

const COLUMNS: &[Column] = &[
    ("short_url", |row| row.link.short_url.clone()),
    ("url", |row| row.link.url.as_str().to_owned()),
    ("title", |row| optional(&row.link.title)),
    ("tags", |row| list_cell(&row.link.tags.iter().map(Tag::as_str).collect::<Vec<_>>())),
    ("clicks", |row| optional(&row.link.clicks)),
    ("status", |row| name_of(&row.link.status)),
    ("created_at", |row| row.link.created_at.to_string()),
    ("updated_at", |row| row.link.updated_at.to_string()),
    ("domain", |row| optional(&row.link.domain)),
    ("slug", |row| row.link.slug.to_string()),
    ("aliases", |row| list_cell(&row.link.aliases.iter().map(Slug::as_str).collect::<Vec<_>>())),
    ("redirect_status", |row| row.link.redirect_status.code().to_string()),
    ("starts_at", |row| optional(&row.link.starts_at)),
    ("expires_at", |row| optional(&row.link.expires_at)),
    ("fallback_url", |row| row.link.fallback_url.iter().map(|url| url.as_str()).collect()),
    ("max_clicks", |row| optional(&row.link.max_clicks)),
    ("used_clicks", |row| optional(&row.link.used_clicks)),
    ("forward_query", |row| row.link.forward_query.to_string()),
    ("forward_path", |row| row.link.forward_path.to_string()),
    ("track", |row| row.link.track.to_string()),
    ("rules", |row| json(&row.link.rules)),
    ("variants", |row| json(&row.link.variants)),
    ("card", |row| json(&row.link.card)),
    ("has_password", |row| row.link.has_password.to_string()),
    ("password_hash", |row| optional(&row.password_hash)),
    ("id", |row| row.link.id.to_string()),
];

struct Export {
    app: App,
    settings: Settings,
    tenant: TenantId,
    filter: Filter,
    format: Format,
    with_hashes: bool,
    cursor: Option<LinkId>,
    links_left: usize,
    pages_left: u32,
    written: usize,
    bytes: usize,
    slugs: usize,
    /// The latest link waits until it is known whether it is the last.
    held: Option<Exported>,
}

impl Export {
    fn opening(&self) -> String {
        if self.format == Format::Ndjson {
            return format!(
                "{{\"{OPENING_KEY}\":{VERSION},\"exported_at\":\"{}\"}}\n",
                self.app.now()
            );
        }
        // Without the mark, Excel reads the file in the computer's own code page.
        let mut out = String::from('\u{feff}');
        push_row(
            &mut out,
            &COLUMNS.iter().map(|column| column.0).chain([MARK_COLUMN]).collect::<Vec<_>>(),
        );
        out
    }

    /// Writes the link that is held, and holds `next`.
    fn advance(&mut self, next: Option<Exported>, mark: &str, out: &mut String) {
        let Some(row) = std::mem::replace(&mut self.held, next) else { return };
        self.written += 1;
        if self.format == Format::Ndjson {
            return out.extend([&json(&row), "\n"]);
        }
        let cells: Vec<String> = COLUMNS.iter().map(|column| column.1(&row)).collect();
        push_row(out, &cells.iter().map(String::as_str).chain([mark]).collect::<Vec<_>>());
    }

    fn close(&mut self, out: &mut String) {
        self.pages_left = 0;
        self.advance(None, if self.cursor.is_none() { END_MARK } else { "more" }, out);
        match (self.format, self.cursor) {
            (Format::Csv, None) => {}
            (Format::Csv, Some(cursor)) => push_row(out, &[&format!("{PART_NOTICE}{cursor}")]),
            (Format::Ndjson, cursor) => {
                let cursor = cursor.map_or("null".to_owned(), |cursor| format!("\"{cursor}\""));
                *out +=
                    &format!("{{\"{CLOSING_KEY}\":{},\"next_cursor\":{cursor}}}\n", self.written);
            }
        }
    }

    async fn page(&mut self, mut out: String) -> Result<Vec<u8>, Problem> {
        let Self { app, settings, tenant, filter, .. } = &*self;
        let limit = self.links_left.min(EXPORT_PAGE_LINKS);
        let page =
            list::list(app, settings, tenant, filter, self.cursor, limit, READ_BYTES).await?;
        // An export with no click totals would lose them unnoticed, so it fails instead.
        let store = ClickStore::of(&*app.platform, tenant);
        let mut counts = Counted::of_each(store, &page.data).await?.into_iter();
        let now = app.now();
        self.cursor = page.next_cursor.and_then(|cursor| cursor.parse().ok());
        self.links_left -= page.data.len();
        self.pages_left -= 1;
        for mut link in page.data {
            self.slugs += link.doc.slugs().count();
            let password_hash = link.password.take().filter(|_| self.with_hashes);
            let link = LinkView::new(link, counts.next(), &self.settings, now);
            self.advance(Some(Exported { link, password_hash }), "more", &mut out);
        }
        self.bytes += out.len();
        let is_full =
            self.links_left == 0 || self.bytes > EXPORT_BYTES || self.slugs > EXPORT_SLUGS;
        if self.cursor.is_none() || is_full || self.pages_left == 0 {
            self.close(&mut out);
        }
        Ok(out.into_bytes())
    }
}

pub async fn stream(
    app: &App,
    client: Client,
    query: ExportQuery,
    with_hashes: bool,
) -> Result<Body, Problem> {
    let must_be_whole = query.must_be_whole();
    let ExportQuery { format, q, tag, status, domain, slug, limit, cursor } = query;
    if limit == Some(0) {
        return Err(Problem::invalid("limit", "must be at least 1"));
    }
    let mut export = Export {
        app: app.clone(),
        settings: Settings::read(&*app.platform, &client.origin)?,
        tenant: client.tenant,
        filter: Filter { q, tag, status, domain, slug },
        format,
        with_hashes,
        cursor,
        links_left: limit.unwrap_or(u32::MAX).min(FILE_ROWS) as usize,
        pages_left: EXPORT_PAGES.on(app.plan()),
        written: 0,
        bytes: 0,
        slugs: 0,
        held: None,
    };
    // A fault in the first page can still be answered as a problem.
    let first = export.page(export.opening()).await?;
    let rest = stream::try_unfold(export, move |mut export| async move {
        if export.pages_left == 0 {
            // A backup script that looks only at the status must not take a part for the whole.
            let is_short = must_be_whole && export.cursor.is_some();
            return if is_short {
                Err(Fault::Other("the export needs more parts".into()))
            } else {
                Ok(None)
            };
        }
        let page = export.page(String::new()).await;
        page.map(|page| Some((page, export))).map_err(|problem| Fault::Other(problem.detail))
    });
    Ok(Body::Stream(stream::iter([Ok(first)]).chain(rest).boxed_local()))
}
