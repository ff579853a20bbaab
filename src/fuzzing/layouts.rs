//! An import from its first byte to the fields of its links.

use super::files::{FILE_WORDS, READER_BYTES, files, read};
use super::{Target, lines};
use crate::isolate::settings::Settings;
use crate::limits::Plan;
use crate::limits::transfer::HEAD_ROWS;
use crate::links::input::Switch;
use crate::model::destination::Policy;
use crate::model::secret::Token;
use crate::transfer::import::field::Field;
use crate::transfer::import::job::Setup;
use crate::transfer::import::{Columns, Domains, Mapping, Place, Row, Wanted};

pub fn settings() -> Settings {
    Settings {
        admin_token: Token::new(""),
        plan: Plan::Free,
        policy: Policy::default(),
        default_host: None,
        origin: "https://s.example".into(),
    }
}

/// The option `mapping`, and then the file.
pub const LAYOUTS: Target = Target {
    check: layout,
    samples: || {
        let mut samples: Vec<_> = files().iter().map(|file| [b"\n", &file[..]].concat()).collect();
        samples.push(
            b"1:slug,Ziel:url,4:ignore\nKurz;Ziel;Kennwort;x\na;https://e.example/;secret;1".into(),
        );
        samples
    },
    words: FILE_WORDS,
    fixed_bytes: READER_BYTES,
    inputs: 300,
};

fn layout(input: &[u8]) -> bool {
    let [mapping, text] = lines(input);
    let (Ok(mapping), Ok((outline, records))) = (Mapping::parse(&mapping), read(None, [&*text]))
    else {
        return false;
    };
    let columns = Columns::new(&outline, &records[..records.len().min(HEAD_ROWS)], mapping);
    let mut held: Vec<_> = columns.list.iter().filter_map(|column| column.field).collect();
    held.retain(|field| !field.is_warning());
    held.sort_unstable();
    assert!(held.is_sorted_by(|a, b| a < b), "two columns hold one field");
    if columns.check().is_err() {
        return false;
    }
    let setup: Setup = serde_json::from_value(serde_json::json!({
        "client": { "tenant": "default", "actor": { "name": "" }, "origin": "" },
        "dry_run": false, "on_conflict": "skip", "layout": columns.layout, "columns": columns.list,
        "fields": held, "domains": Domains::default(), "dates": {}, "total": 0, "slices": 0,
    }))
    .unwrap();
    let mut links = 0;
    for record in records.iter().filter(|record| !columns.is_header(record)) {
        let row = columns.row(record);
        let row: Row = serde_json::from_str(&serde_json::to_string(&row).unwrap()).unwrap();
        assert!(row.cells.iter().all(|(_, cell)| !cell.is_empty()));
        let mut is_closed = false;
        for (index, shown) in columns.sample(record).iter().enumerate() {
            if columns.list[index].field.is_some_and(Field::is_secret) {
                assert!(["", "•••"].contains(&shown.as_str()));
            }
            is_closed |= columns.list[index].field == Some(Field::Password)
                && record.cells.get(index).is_some_and(|cell| cell.contains("secret"));
        }
        let Ok(place) = Place::of(&row, &setup.domains, &settings()) else { continue };
        assert!(row.verdict.is_none() && record.flaw.is_none());
        let wanted = Wanted { row: &row, setup: &setup, notes: &mut Vec::new() };
        let Ok(fields) = wanted.fields(&place, None) else { continue };
        let is_public = fields.patch.password.value().is_none()
            && fields.password_hash.value().is_none()
            && !matches!(fields.patch.status.value(), Some(Switch::Disabled));
        assert!(!(is_closed && is_public), "a link lost its password");
        links += 1;
    }
    links > 0
}

#[test]
fn whatever_the_layout_no_password_is_shown_or_lost() {
    LAYOUTS.run();
}
