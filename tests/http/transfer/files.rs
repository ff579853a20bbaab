//! Files as people save them, and files that cannot be read.

use serde_json::{Value, json};

use super::{Mover, assert_has, assert_noted, counts, sample};
use crate::harness::corpus;

fn plain() -> String {
    String::from_utf8(sample("plain.csv")).unwrap()
}

fn utf_16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(bytes).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}

#[test]
fn a_file_as_a_spreadsheet_or_a_person_saves_it_gives_the_clean_files_links() {
    let clean = plain();
    let with = |delimiter| {
        let parts = clean.split('"').enumerate();
        let parts = parts
            .map(|(index, part)| part.replace(',', if index % 2 == 0 { delimiter } else { "," }));
        parts.collect::<Vec<_>>().join("\"")
    };
    let mover = Mover::new();
    mover.import("", &clean);
    for (query, file) in [
        ("", with(";").into_bytes()),
        ("", format!("sep=;\r\n{}", with(";")).into()),
        ("", with(" , ").into()),
        ("", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into()),
        ("", clean.replace('\n', "\r").into()),
        ("", utf_16(&with("\t"), u16::to_le_bytes)),
        ("", utf_16(&clean, u16::to_be_bytes)),
        ("encoding=windows-1252", windows_1252(&clean)),
        ("", format!("Our links, 2031\n\n{}", clean.replace('\n', "\n,,,,\n\n")).into()),
        (
            "",
            clean
                .replace(
                    "slug,url,title,tags,expires_at",
                    "Short Code,LONG URL,Title,Tags,Expires (UTC)",
                )
                .into(),
        ),
        ("", clean.replace("2031-05-31T00:00:00Z", "31.05.2031").into()),
        ("", clean.replace("2031-05-31T00:00:00Z", "5/31/2031 12:00 AM").into()),
    ] {
        let job = mover.import(&format!("on_conflict=update&{query}"), &file);
        let read = (counts(&job), &job["ignored_columns"]);
        assert_eq!(read, ([0, 0, 3, 0], &json!([])), "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause_and_the_remedy() {
    let mover = Mover::new();
    for (file, cause, remedy) in [
        (windows_1252(&plain()), "not UTF-8", "encoding=windows-1252"),
        (utf_16("slug,url\n", u16::to_le_bytes)[2..].to_vec(), "not UTF-8", "CSV UTF-8"),
        (b"PK\x03\x04\x14\x00\x06\x00".to_vec(), "workbook", "CSV UTF-8"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".to_vec(), "workbook", "CSV UTF-8"),
        (Vec::new(), "no links", "--data-binary"),
        (b"https://example.com/ahttps://example.com/b".to_vec(), "no line breaks", "--data-binary"),
        (plain().replace("Spring sale", "\"Spring\nsale").into(), "quote on line 2", "Close it"),
        (sample("kutt.json")[..600].to_vec(), "cut off", "again"),
        (b"{\"linkforge_export\":2}\n".to_vec(), "later LinkForge", "Upgrade"),
    ] {
        mover.send("", file).assert_problem(422, "invalid").assert_says(cause).assert_says(remedy);
    }
    for option in ["encoding", "utc_offset", "delimiter", "date_order", "on_conflict", "dryrun"] {
        mover.send(&format!("{option}=x"), plain()).assert_status(422).assert_field(option);
    }
    mover
        .owner
        .send_file("domain=not-ours.example", plain())
        .assert_status(422)
        .assert_field("domain");
    assert_eq!(mover.owner.links().len(), 0);
}

#[test]
fn a_file_past_the_size_limit_is_refused_before_it_is_read() {
    let request = Mover::new().owner.request("POST", "/v1/imports").body("text/csv", "url\n");
    request
        .header("Content-Length", "100000001")
        .send()
        .assert_problem(413, "too_large")
        .assert_says("100000000");
}

#[test]
fn a_broken_line_of_ndjson_fails_alone_and_one_page_of_a_list_is_pointed_out() {
    let mover = Mover::new();
    let job = mover.import(
        "",
        "{\"url\":\"https://example.com/a\"}\n\n{\"url\":\n{\"url\":\"https://example.com/b\"}",
    );
    assert_eq!((counts(&job), &job["problems"][0]["line"]), ([2, 0, 0, 1], &json!(3)));
    let page =
        String::from_utf8(sample("kutt.json")).unwrap().replace("\"total\": 2", "\"total\": 30");
    assert_noted(&mover.import("", page), "only a part");
}

#[test]
fn csv_spectrum_is_read_cell_for_cell() {
    let Some(folder) = corpus("csv-spectrum") else { return };
    let mover = Mover::new();
    let mut files = 0;
    for entry in std::fs::read_dir(folder.join("csvs")).unwrap() {
        let path = entry.unwrap().path();
        let expected = folder.join("json").join(path.with_extension("json").file_name().unwrap());
        let expected: Value = serde_json::from_slice(&std::fs::read(expected).unwrap()).unwrap();
        let trial =
            mover.send("dry_run=true", std::fs::read(&path).unwrap()).assert_status(202).json();
        let names = trial["columns"]
            .as_array()
            .unwrap()
            .iter()
            .map(|column| crate::owner::text(&column["name"]));
        let cells = |row: &Value| names.clone().map(|name| row[name].clone()).collect::<Value>();
        assert_has(
            &trial,
            json!({ "sample": expected.as_array().unwrap().iter().map(cells).collect::<Value>() }),
        );
        files += 1;
    }
    assert!(files >= 8);
}
