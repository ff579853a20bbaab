//! Decides which field each column holds, and makes rows of records.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::field::{Field, plain};
use super::layout::{CLOUDFLARE_COLUMNS, Layout};
use super::row::{Row, Verdict};
use crate::limits::transfer::COLUMN_NAME_CHARS;
use crate::model::csv::looks_like_formula;
use crate::model::text::name_of;
use crate::problem::{Code, Problem};
use crate::transfer::read::{Outline, Record, is_url};
use crate::transfer::spelling::{clipped, flag, is_blank};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ImportColumn")]
pub struct Column {
    /// Its number, from 1, where the file gives it no name.
    pub name: String,
    /// Null if the column is ignored.
    pub field: Option<Field>,
}

/// The option `mapping`.
#[derive(Default)]
pub struct Mapping(Vec<(String, Option<Field>)>);

impl Mapping {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let pair = |pair: &str| {
            let refusal =
                |cause| Problem::invalid("mapping", format!("has {:?}, {cause}", clipped(pair)));
            let (column, field) =
                pair.rsplit_once(':').ok_or_else(|| refusal("which is not column:field"))?;
            let field = match (plain(field).as_str(), Field::named(field)) {
                ("ignore", _) => None,
                (_, Some((field, _))) => Some(field),
                _ => {
                    return Err(refusal(
                        "whose field is not one such as url, slug, title or ignore",
                    ));
                }
            };
            Ok((column.trim().to_owned(), field))
        };
        let pairs = text.split(',').filter(|pair| !pair.trim().is_empty());
        let pairs: Vec<_> = pairs.map(pair).collect::<Result<_, _>>()?;
        let fields = || pairs.iter().filter_map(|pair| pair.1).filter(|field| !field.is_warning());
        match fields().find(|field| fields().filter(|other| other == field).count() > 1) {
            Some(field) => {
                Err(Problem::invalid("mapping", format!("has two columns for {}", name_of(&field))))
            }
            None => Ok(Self(pairs)),
        }
    }

    fn of(&self, index: usize, name: &str) -> Option<Option<Field>> {
        self.0.iter().find(|(column, _)| is_meant(column, index, name)).map(|pair| pair.1)
    }
}

fn is_meant(column: &str, index: usize, name: &str) -> bool {
    column.parse() == Ok(index + 1) || column.to_lowercase() == name.to_lowercase()
}

/// A hash that another tool made, which is no password that anyone knows.
fn is_foreign_hash(cell: &str) -> bool {
    cell.starts_with('$') && cell.matches('$').count() >= 3
}

pub struct Columns {
    pub layout: Layout,
    pub list: Vec<Column>,
    mapping: Mapping,
    is_json: bool,
    has_header: bool,
}

impl Columns {
    pub fn new(outline: &Outline, head: &[Record], mapping: Mapping) -> Self {
        let (layout, has_header) = (Layout::of(outline, head), !outline.names.is_empty());
        let mut columns =
            Self { layout, list: Vec::new(), mapping, is_json: outline.is_json, has_header };
        let names = match layout {
            Layout::Cloudflare => CLOUDFLARE_COLUMNS.map(String::from).to_vec(),
            _ if has_header => outline.names.clone(),
            _ => {
                vec![String::new(); head.iter().map(|record| record.cells.len()).max().unwrap_or(0)]
            }
        };
        columns.extend(&names);
        columns.find_urls(head);
        columns
    }

    pub fn holds(&self, field: Field) -> bool {
        self.list.iter().any(|column| column.field == Some(field))
    }

    /// Maps the names that are new. JSON may bring more with any record.
    pub fn extend(&mut self, names: &[String]) {
        let mut claims = Vec::new();
        for (index, name) in names.iter().enumerate().skip(self.list.len()) {
            let given = self.mapping.of(index, name);
            let claim = match given.or_else(|| self.layout.meaning(name)) {
                Some(field) => field.map(|field| (field, 0)),
                None => Field::named(name).map(|(field, rank)| (field, rank + 1)),
            };
            claims.extend(claim.map(|(field, rank)| (given.is_none(), rank, index, field)));
            let name = match name.is_empty() {
                true => (index + 1).to_string(),
                false => name.chars().take(COLUMN_NAME_CHARS).collect(),
            };
            self.list.push(Column { name, field: None });
        }
        claims.sort_unstable();
        for (is_guess, _, index, mut field) in claims {
            let name = names.get(index).map(|name| plain(name)).unwrap_or_default();
            // Beside a destination, a plain "link" or "URL" is the short one.
            let names_slug = |field| self.holds(field) || self.is_given(field);
            let is_second = self.list.iter().any(|column| {
                column.field == Some(Field::Url) && !matches!(&*plain(&column.name), "url" | "link")
            });
            if is_guess && is_second && matches!(&*name, "url" | "link") && !names_slug(Field::Slug)
            {
                field = Field::ShortUrl;
            }
            let is_free =
                field.is_warning() || !(self.holds(field) || is_guess && self.is_given(field));
            if let Some(column) = self.list.get_mut(index).filter(|_| is_free) {
                column.field = Some(field);
            }
        }
    }

    fn is_given(&self, field: Field) -> bool {
        self.mapping.0.iter().any(|pair| pair.1 == Some(field))
    }

    /// Takes the only column that has anything in it for the destinations. Beside others it may be
    /// that one of those holds the slugs, which must not be replaced unasked.
    fn find_urls(&mut self, head: &[Record]) {
        let cells = |index: usize| head.iter().filter_map(move |record| record.cells.get(index));
        let mut unknown = self.list.iter().enumerate().filter(|(index, column)| {
            column.field.is_none()
                && self.mapping.of(*index, &column.name).is_none()
                && cells(*index).any(|cell| !cell.trim().is_empty())
        });
        let only = unknown.next().filter(|_| unknown.next().is_none()).map(|(index, _)| index);
        let only =
            only.filter(|index| !self.holds(Field::Url) && cells(*index).any(|cell| is_url(cell)));
        if let Some(column) = only.and_then(|index| self.list.get_mut(index)) {
            column.field = Some(Field::Url);
        }
    }

    /// Whether the columns are fit to import, once all of them are known.
    pub fn check(&self) -> Result<(), Problem> {
        let names: Vec<&str> = self.list.iter().map(|column| column.name.as_str()).collect();
        let exists =
            |column| names.iter().enumerate().any(|(index, name)| is_meant(column, index, name));
        let listed = names.join(", ");
        if let Some((column, _)) = self.mapping.0.iter().find(|(column, _)| !exists(column)) {
            let cause =
                format!("names {:?}, and the file's columns are: {listed}", clipped(column));
            return Err(Problem::invalid("mapping", cause));
        } else if self.holds(Field::Url) {
            return Ok(());
        }
        let whole_lines =
            if self.has_header { "" } else { " If each line is one URL, send delimiter=none." };
        let detail = format!(
            "No column is known to hold the destinations. The columns are: {listed}. \
             Say what they hold, as in mapping=1:slug,2:url.{whole_lines}"
        );
        Err(Problem { field: Some("mapping".into()), ..Problem::new(Code::Invalid, detail) })
    }

    /// Files that were joined repeat their header.
    pub fn is_header(&self, record: &Record) -> bool {
        let is_name = |(column, cell): (&Column, &String)| {
            column.field.is_none() || column.name == cell.trim_start_matches('\u{feff}').trim()
        };
        !self.is_json
            && self.holds(Field::Url)
            && record.cells.len() == self.list.len()
            && self.list.iter().zip(&record.cells).all(is_name)
    }

    fn text<'a>(&self, field: Field, cell: &'a str) -> &'a str {
        let is_exact = field == Field::Title && self.layout == Layout::Linkforge;
        let is_space =
            |character: char| character.is_whitespace() || "\u{200b}\u{feff}".contains(character);
        let cell = if is_exact { cell } else { cell.trim_matches(is_space) };
        let unguarded =
            cell.strip_prefix('\'').filter(|_| !self.is_json && looks_like_formula(cell));
        unguarded.unwrap_or(cell)
    }

    pub fn row(&self, record: &Record) -> Row {
        let mut row = Row { line: record.line, ..Row::default() };
        for (column, cell) in self.list.iter().zip(&record.cells) {
            let Some(field) = column.field else { continue };
            let text = self.text(field, cell);
            let is_flag =
                ["true", "false", "yes", "no"].iter().any(|word| text.eq_ignore_ascii_case(word));
            if text.is_empty() || !field.is_free_text() && is_blank(text) {
                continue;
            } else if field.is_warning()
                || field == Field::Password && (is_flag || is_foreign_hash(text))
            {
                // Whatever is not a clear "no" counts, and a foreign hash is not kept.
                if flag(text) != Ok(false) {
                    let field = if field == Field::Banned { field } else { Field::HasPassword };
                    row.set(field, "true".to_owned());
                }
            } else {
                row.set(field, text.to_owned());
            }
        }
        self.layout.adapt(&mut row, record);

        let extra = record.cells.get(self.list.len()..).unwrap_or_default();
        if extra.iter().any(|cell| !cell.trim().is_empty()) {
            // With the cells out of place, any of them may be the password.
            if self.holds(Field::Password) {
                row.cells.clear();
            }
            let kept =
                if row.cells.is_empty() { "see the file".to_owned() } else { extra.join(",") };
            row.set(Field::ExtraCells, kept);
        }
        let is_cut = self.layout == Layout::Linkforge
            && !self.is_json
            && record.cells.len() < self.list.len();
        if let Some(flaw) = record.flaw.as_deref().or(is_cut.then_some("The row is cut off.")) {
            // What is left of it might pass for a whole row, with its password missing.
            row.cells.clear();
            row.verdict = Some(Verdict::Refused(Problem::new(Code::Malformed, flaw)));
        }
        row
    }

    /// A record as the sender is shown it.
    pub fn sample(&self, record: &Record) -> Vec<String> {
        let shown = |(index, column): (usize, &Column)| {
            let cell = record.cells.get(index).map_or("", |cell| cell.trim());
            let is_secret = column.field.is_some_and(Field::is_secret) && !cell.is_empty();
            if is_secret { "•••".to_owned() } else { clipped(cell) }
        };
        self.list.iter().enumerate().map(shown).collect()
    }
}
