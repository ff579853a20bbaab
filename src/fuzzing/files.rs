//! The streaming readers of CSV and JSON. The oracles are `serde_json` and the writer of exports.

use serde_json::{Value, json};

use super::{Target, lines, texts};
use crate::limits::MIB;
use crate::limits::transfer::COLUMNS;
use crate::model::csv::{looks_like_formula, push_row};
use crate::problem::Problem;
use crate::transfer::{Delimiter, Outline, Reader, Record};

/// Each delimiter that is tried has a buffer for the longest cell.
pub const READER_BYTES: usize = MIB;
pub const FILE_WORDS: &str = "{ } [ ] \" \"\" , ; | : \\ \\\" \\u00e9 \\ud800 \n \r\n \u{1a} ' = - . e null \
    url password \"links\": \"data\":[ \"total\":9, https://e.example/";

pub fn files() -> Vec<Vec<u8>> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples")).unwrap();
    let mut files: Vec<_> =
        folder.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    files.sort();
    files.extend(texts(&[
        "url,title,password\r\nhttps://e.example/, \"a\r\n\"\"b\"\"\",secret\r\n\r\nhttps://e.example/b\r\n",
        "{\"linkforge_export\":1}\n{\"url\":\"https://e.example/\",\"password\":\"secret\",\
         \"rules\":[{\"when\":{\"os\":[\"ios\"]},\"url\":\"https://e.example/i\"}]}\n\
         {\"linkforge_export_links\":1,\"next_cursor\":null}\n",
        "[{\"url\": \"é\"},\r\n {\r\n  \"clicks\": -1.5e+3,\r\n  \"tags\": [\"\\u00e9\", true]\r\n }]",
    ]));
    files
}

/// Reads after every piece, where an upload would gather many first.
pub fn read<'a>(
    delimiter: Option<Delimiter>,
    pieces: impl IntoIterator<Item = &'a str>,
) -> Result<(Outline, Vec<Record>), Problem> {
    let (mut reader, mut records) = (Reader::new(delimiter), Vec::new());
    let mut pieces = pieces.into_iter().peekable();
    loop {
        let piece = pieces.next().unwrap_or_default();
        reader.push(piece, pieces.peek().is_none());
        let (batch, is_last) = reader.batch()?;
        records.extend(batch);
        if is_last {
            return Ok((reader.outline, records));
        }
    }
}

fn characters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}

pub const PIECES: Target = Target {
    check: pieces,
    samples: files,
    words: FILE_WORDS,
    fixed_bytes: READER_BYTES,
    inputs: 150,
};

fn pieces(input: &[u8]) -> bool {
    let [text] = lines(input);
    // The first piece settles the syntax, so both readings have the same.
    let (head, rest) = text.split_at(text.floor_char_boundary(text.len() / 4));
    let whole = read(None, [head, rest]);
    assert_eq!(read(None, [head].into_iter().chain(characters(rest)).chain([""])), whole);
    let Ok((outline, records)) = whole else { return false };
    let text = text.replace("\r\n", "\n");
    let file_lines: Vec<_> = text.split(['\n', '\r']).collect();
    assert!(outline.names.len() <= COLUMNS && records.is_sorted_by_key(|record| record.line));
    for record in &records {
        let line = file_lines[record.line as usize - 1].trim_start_matches('\u{feff}');
        assert!(record.cells.len() <= COLUMNS && !line.is_empty(), "{record:?}");
    }
    !records.is_empty()
}

#[test]
fn a_file_reads_the_same_wherever_it_is_cut() {
    PIECES.run();
}

/// The members of an object, without its braces.
pub const OBJECTS: Target = Target {
    check: objects,
    samples: || {
        texts(&[
            r#""url": "https://e.example/", "title": "a \"b\" \u00e9\ud83c\udf35\n", "slug": null"#,
            "\"clicks\": -1.5e+3,\n\"tags\": [\"a]\", {\"b}\": []}],\n\"track\": false, \"geo\": {}",
        ])
    },
    words: FILE_WORDS,
    fixed_bytes: READER_BYTES,
    inputs: 600,
};

fn objects(input: &[u8]) -> bool {
    let [members] = lines(input);
    let text = format!("{{{members}}}");
    let Ok(Value::Object(object)) = serde_json::from_str(&text) else { return false };
    if object.len() >= COLUMNS || object.keys().any(|name| name.starts_with("linkforge_export")) {
        return false;
    }
    for (head, rest) in [
        ("[{}", format!(",{text}]")),
        ("{\"data\": [{}", format!(",\n{text}], \"total\": 2}}")),
        ("{\"links\": {\"link_1\": {}", format!(", \"link_2\": {text}}}}}")),
        ("{}\n", text.replace(['\r', '\n'], " ")),
    ] {
        let (outline, records) = read(None, [head].into_iter().chain(characters(&rest))).unwrap();
        assert!(outline.names.iter().eq(object.keys()) && !outline.is_partial);
        assert_eq!((records.len(), &records[1].flaw), (2, &None));
        assert_eq!(records[1].cells.len(), object.len());
        for (cell, value) in records[1].cells.iter().zip(object.values()) {
            match value {
                Value::String(text) => assert_eq!(cell, text),
                _ if cell.is_empty() => {
                    assert!([json!(null), json!([]), json!({})].contains(value))
                }
                _ => assert_eq!(&serde_json::from_str::<Value>(cell).unwrap(), value),
            }
        }
    }
    true
}

#[test]
fn an_object_has_the_same_cells_in_every_kind_of_list() {
    OBJECTS.run();
}

/// Three cells, with a line for each.
pub const CELLS: Target = Target {
    check: cells,
    samples: || texts(&["plain\n=1+1\na,\"b\"\r\nc", " \"a\"\n'-1\n\tx;y|z", "\n\n'tis"]),
    words: FILE_WORDS,
    fixed_bytes: READER_BYTES,
    inputs: 600,
};

fn cells(input: &[u8]) -> bool {
    let [a, b, c] = lines(input);
    let (row, mut file) = (["https://e.example/", &a, &b, &c], String::new());
    for row in [["url", "a", "b", "c"], row, row] {
        push_row(&mut file, &row);
    }
    let (_, records) = read(None, [&*file]).unwrap();
    assert_eq!(records.len(), 2);
    for record in records {
        assert!(
            record.cells.iter().all(|cell| cell.starts_with('\'') || !looks_like_formula(cell))
        );
        let unguarded = record.cells.iter().map(|cell| {
            cell.strip_prefix('\'').filter(|_| looks_like_formula(cell)).unwrap_or(cell)
        });
        assert_eq!(unguarded.collect::<Vec<_>>(), row);
    }
    true
}

#[test]
fn any_cell_is_read_back_as_it_was_written() {
    CELLS.run();
}
