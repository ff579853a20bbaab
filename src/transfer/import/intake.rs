//! Stores a file's rows in slices as they pass, and learns from them what no one slice can know.

use super::columns::Columns;
use super::dates::{self, DateOrder, Habits};
use super::field::Field;
use super::job::Setup;
use super::layout::Layout;
use super::options::Options;
use super::place::{Domains, Place};
use super::repeats::Repeats;
use super::row::Row;
use super::runner::CHAINED;
use super::tally::Tally;
use crate::isolate::settings::Settings;
use crate::limits::Plan;
use crate::limits::links::PASSWORDS_PER_WRITE;
use crate::limits::transfer::{FILE_ROWS, FILE_SLUGS, SAMPLE_ROWS, SLICE_BYTES, SLICE_ROWS};
use crate::model::Set;
use crate::model::host::UrlParts;
use crate::ports::Fault;
use crate::problem::{Code, Problem};
use crate::transfer::client::Client;
use crate::transfer::marks::{END_MARK, MARK_COLUMN, PART_NOTICE};
use crate::transfer::object::Object;
use crate::transfer::read::{Outline, Record};

/// Rows as lines of JSON, up to what one invocation can write.
#[derive(Default)]
struct Batch {
    text: String,
    rows: usize,
    passwords: usize,
}

impl Batch {
    fn push(&mut self, row: &Row) -> Result<(), Fault> {
        self.text.extend([&serde_json::to_string(row)?, "\n"]);
        self.rows += 1;
        self.passwords += usize::from(row.get(Field::Password).is_some());
        Ok(())
    }

    fn is_full(&self, plan: Plan) -> bool {
        self.rows == SLICE_ROWS.on(plan)
            || self.passwords == PASSWORDS_PER_WRITE.on(plan)
            || self.text.len() >= SLICE_BYTES
    }
}

/// What the rows so far have shown.
#[derive(Default)]
struct Seen {
    domains: Set<String>,
    fields: Vec<Field>,
    orders: Vec<DateOrder>,
    repeats: Repeats,
    first_records: Vec<Record>,
    end_mark: bool,
    /// Rows that lead to this instance's own links, for a dry run.
    chained: Batch,
}

pub struct Intake<'a> {
    pub columns: Columns,
    pub total: u32,
    object: &'a dyn Object,
    settings: &'a Settings,
    options: &'a Options,
    domains: Domains,
    seen: Seen,
    slice: Batch,
    slices: u32,
}

impl<'a> Intake<'a> {
    pub fn new(
        object: &'a dyn Object,
        settings: &'a Settings,
        options: &'a Options,
        columns: Columns,
        domains: Domains,
    ) -> Self {
        let domains = Domains { is_strict: columns.layout == Layout::Linkforge, ..domains };
        let seen = Seen { fields: vec![Field::Url], ..Seen::default() };
        Self {
            columns,
            total: 0,
            object,
            settings,
            options,
            domains,
            seen,
            slice: Batch::default(),
            slices: 0,
        }
    }

    async fn store_slice(&mut self) -> Result<(), Fault> {
        if self.slice.rows > 0 {
            self.object
                .put(&self.slices.to_string(), &std::mem::take(&mut self.slice).text)
                .await?;
            self.slices += 1;
        }
        Ok(())
    }

    fn leads_here(&self, row: &Row) -> bool {
        let cells = row
            .cells
            .iter()
            .filter(|(field, _)| !matches!(field, Field::ShortUrl | Field::CustomUrl));
        let mut urls = cells.flat_map(|(_, cell)| cell.split('"')).filter_map(UrlParts::of);
        urls.any(|url| {
            self.settings.is_default_domain(&url) || self.domains.own.contains_key(url.host)
        })
    }

    pub async fn take(&mut self, record: Record) -> Result<(), Problem> {
        let is_notice = record.cells.first().is_some_and(|cell| cell.starts_with(PART_NOTICE));
        if is_notice || self.columns.is_header(&record) {
            return Ok(());
        }
        self.total += 1;
        let (mut row, plan) = (self.columns.row(&record), self.settings.plan);
        // A row with no place is refused again, and reported, when its slice runs.
        if let Ok(place) = Place::of(&row, &self.domains, self.settings) {
            row.verdict = self.seen.repeats.judge(&row, &place);
            self.seen.domains.extend(place.domain.map(|host| host.to_string()));
        }
        if self.total > FILE_ROWS || self.seen.repeats.len() > FILE_SLUGS {
            let detail = format!(
                "The file must have at most {FILE_ROWS} links and {FILE_SLUGS} slugs. Send it in parts."
            );
            return Err(Problem::new(Code::TooLarge, detail));
        }
        let may_chain =
            self.options.dry_run && row.verdict.is_none() && !self.seen.chained.is_full(plan);
        if may_chain && self.leads_here(&row) {
            // Its password makes no difference to a loop, and would count against a slice's.
            let cells =
                row.cells.iter().filter(|cell| cell.0 != Field::Password).cloned().collect();
            self.seen.chained.push(&Row { line: row.line, cells, ..Row::default() })?;
        }

        let seen = &mut self.seen;
        for (field, cell) in &row.cells {
            seen.fields.extend((!seen.fields.contains(field)).then_some(*field));
            let order = field.is_time().then(|| dates::order_shown(cell)).flatten();
            seen.orders.extend(order.filter(|order| !seen.orders.contains(order)));
        }
        let mut cells = self.columns.list.iter().zip(&record.cells);
        seen.end_mark |=
            cells.any(|(column, cell)| cell.trim() == END_MARK && column.name == MARK_COLUMN);
        seen.first_records.extend((seen.first_records.len() < SAMPLE_ROWS).then_some(record));

        self.slice.push(&row)?;
        if self.slice.is_full(plan) {
            self.store_slice().await?;
        }
        Ok(())
    }

    pub fn sample(&self) -> Vec<Vec<String>> {
        self.seen.first_records.iter().map(|record| self.columns.sample(record)).collect()
    }

    /// What there is to say about the whole file.
    pub fn notes(&self, outline: &Outline) -> Tally {
        let mut tally = Tally::default();
        let is_own_csv = self.columns.layout == Layout::Linkforge && !outline.is_json;
        if outline.is_partial || is_own_csv && self.total > 0 && !self.seen.end_mark {
            tally.note(
                "The file is only a part of a longer export. Import the other parts too.",
                None,
            );
        }
        if self.seen.chained.is_full(self.settings.plan) {
            tally.note(
                "So many rows lead to other short links that a dry run may miss a loop among them.",
                None,
            );
        }
        tally
    }

    pub async fn finish(
        mut self,
        client: Client,
        offset_millis: Option<i64>,
    ) -> Result<Setup, Fault> {
        self.store_slice().await?;
        let Self { options, mut domains, mut seen, .. } = self;
        self.object.put(CHAINED, &seen.chained.text).await?;
        domains.own.retain(|host, _| seen.domains.contains(host));
        seen.fields.sort_unstable();
        // A file whose dates show both orders has settled nothing.
        let shown = seen.orders.first().copied().filter(|_| seen.orders.len() == 1);
        Ok(Setup {
            client,
            dry_run: options.dry_run,
            on_conflict: options.on_conflict,
            layout: self.columns.layout,
            columns: self.columns.list,
            fields: seen.fields,
            domains,
            dates: Habits { order: options.date_order.or(shown), offset_millis },
            total: self.total,
            slices: self.slices,
        })
    }
}
