//! Tells whose export a file is, and takes that tool's habits out of its rows.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::field::{Field, plain};
use super::row::Row;
use crate::transfer::marks::MARK_COLUMN;
use crate::transfer::read::{Outline, Record, is_url};
use crate::transfer::spelling::{flag, items, list_cell};

/// `table` and `json` are any other file with named columns; `list` has only URLs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ImportLayout")]
pub enum Layout {
    Linkforge,
    Bitly,
    Dub,
    Shlink,
    Sink,
    Kutt,
    Yourls,
    Cloudflare,
    Table,
    Json,
    List,
}

/// Columns that, together, only one tool writes.
const SIGNATURES: &[(Layout, &[&str])] = &[
    (Layout::Bitly, &["bitlink"]),
    (Layout::Bitly, &["link", "customlink"]),
    (Layout::Dub, &["shortlink", "destinationurl"]),
    (Layout::Shlink, &["shortcode", "shorturl", "longurl", "visits"]),
    (Layout::Kutt, &["address", "target", "banned"]),
    (Layout::Yourls, &["url", "timestamp", "ip"]),
    (Layout::Yourls, &["keyword", "url"]),
];

/// Bulk Redirects files have no header.
pub const CLOUDFLARE_COLUMNS: [&str; 7] = [
    "source_url",
    "target_url",
    "status_code",
    "preserve_query_string",
    "include_subdomains",
    "subpath_matching",
    "preserve_path_suffix",
];

fn is_bulk_redirect(record: &Record) -> bool {
    let cell = |index: usize| record.cells.get(index).map_or("", |cell| cell.trim());
    let host = cell(0).rsplit("://").next().and_then(|rest| rest.split_once('/'));
    // Two whole URLs and nothing else could stand in either order.
    let has_status = matches!(cell(2), "301" | "302" | "307" | "308");
    host.is_some_and(|(host, _)| host.contains('.'))
        && is_url(cell(1))
        && (has_status || cell(2).is_empty() && !is_url(cell(0)))
}

impl Layout {
    pub fn of(outline: &Outline, head: &[Record]) -> Self {
        let names: Vec<String> = outline.names.iter().map(|name| plain(name)).collect();
        let has = |wanted: &[&str]| wanted.iter().all(|name| names.iter().any(|own| own == name));
        let is_single = |record: &Record| {
            record.cells.iter().filter(|cell| !cell.trim().is_empty()).count() == 1
        };
        if outline.is_own_ndjson || has(&[&plain(MARK_COLUMN)]) {
            Self::Linkforge
        } else if let Some((layout, _)) = SIGNATURES.iter().find(|(_, names)| has(names)) {
            *layout
        } else if outline.is_json {
            let is_sink = ["id", "slug", "url", "createdAt", "updatedAt"];
            let is_sink = is_sink.iter().all(|name| outline.names.iter().any(|own| own == name));
            if is_sink { Self::Sink } else { Self::Json }
        } else if names.is_empty() && head.iter().any(is_bulk_redirect) {
            Self::Cloudflare
        } else if names.len() <= 1 && head.iter().all(is_single) {
            Self::List
        } else {
            Self::Table
        }
    }

    /// Whether the click totals were counted elsewhere, and so may replace those of an earlier import.
    pub fn is_foreign(self) -> bool {
        !matches!(self, Self::Linkforge | Self::Table | Self::Json | Self::List)
    }

    /// What a name means in this layout, where that differs from the table of names.
    pub fn meaning(self, name: &str) -> Option<Option<Field>> {
        match (self, plain(name).as_str()) {
            // It would name the old instance's default domain.
            (Self::Linkforge, "shorturl") => Some(None),
            (Self::Bitly | Self::Kutt, "link") => Some(Some(Field::ShortUrl)),
            (Self::Sink | Self::Kutt, "password") => Some(Some(Field::HasPassword)),
            (Self::Cloudflare, "subpathmatching") => Some(Some(Field::ForwardPath)),
            _ => None,
        }
    }

    /// Rewrites a row as any other file would have it, so that it can be sent again as plain CSV.
    pub fn adapt(self, row: &mut Row, record: &Record) {
        match self {
            Self::Shlink | Self::Dub => {
                let separator = [if self == Self::Shlink { '|' } else { ',' }];
                if let Some(tags) = row.get(Field::Tags).filter(|tags| !tags.starts_with("[\"")) {
                    row.set(Field::Tags, list_cell(&items(tags, &separator).collect::<Vec<_>>()));
                }
            }
            Self::Cloudflare => {
                for (field, default) in
                    [(Field::RedirectStatus, "301"), (Field::ForwardQuery, "false")]
                {
                    if row.get(field).is_none() {
                        row.set(field, default.to_owned());
                    }
                }
                let given =
                    |index: usize| record.cells.get(index).and_then(|cell| flag(cell.trim()).ok());
                if given(4) == Some(true) {
                    row.notes.push("Subdomains of the source do not redirect.".into());
                }
                let is_deep = row.get(Field::ShortUrl).is_some_and(|source| {
                    source
                        .rsplit("://")
                        .take(1)
                        .any(|rest| rest.trim_end_matches('/').matches('/').count() > 1)
                });
                if given(5) == Some(true) && (given(6) == Some(false) || is_deep) {
                    row.set(Field::ForwardPath, "false".to_owned());
                    row.notes.push(
                        "Only the source itself redirects, and not the paths below it.".into(),
                    );
                }
            }
            _ => {}
        }
    }
}
