//! Reading in pieces, and telling the shape of a file.

use super::*;
use crate::limits::transfer::COLUMNS;

fn read(pieces: &[&str]) -> Result<Vec<(u32, Vec<String>)>, Problem> {
    let (mut reader, mut records) = (Reader::new(None), Vec::new());
    let (mut pieces, mut is_last) = (pieces.iter(), false);
    while !is_last {
        while reader.wants_text() {
            let piece = pieces.next();
            reader.push(piece.unwrap_or(&""), piece.is_none());
        }
        let batch;
        (batch, is_last) = reader.batch()?;
        records.extend(batch);
    }
    Ok(records.into_iter().map(|record| (record.line, record.cells)).collect())
}

#[test]
fn where_a_file_is_cut_into_pieces_makes_no_difference() {
    let long = "x".repeat(RECORD_BYTES / 2);
    for (start, row, end) in [
        ("url,title\r\n", "https://e.example/, \"é\r\n\"\"@\"\"\"\r\n\r\n", ""),
        ("", "{\"url\":\"é\",\"title\":\"@\"}\r\n", ""),
        (
            "{\"data\": [\r\n",
            "{\r\n\"n\": -1.5e3, \"title\": \"\\u00e9@\"},\r\n",
            "{}], \"total\": 12, \"a\": null}",
        ),
    ] {
        let head = [start, &row.replace('@', &long).repeat(5)].concat();
        let tail = [row, row, end].concat();
        let whole = read(&[&[&*head, &tail].concat()]).unwrap();
        assert!(whole.len() >= 7 && whole[6].0 > whole[5].0);
        for (cut, _) in tail.char_indices().skip(row.len() - 2) {
            let (before, after) = tail.split_at(cut);
            assert!(read(&[&[&head, before].concat(), after]).as_ref() == Ok(&whole), "{before:?}");
        }
    }
}

#[test]
fn a_list_of_urls_is_not_split_at_the_commas_in_them() {
    let urls = ["https://e.example/@52.5,13.4", "https://e.example/a;b|c"];
    for start in ["", "url\n", "Links, 2031\nurl\n", "Our links\n"] {
        let records = read(&[start, &urls.join("\n")]).unwrap();
        assert_eq!(
            records.iter().flat_map(|record| &record.1).collect::<Vec<_>>(),
            urls,
            "{start}"
        );
    }
}

#[test]
fn a_bad_first_link_is_not_taken_for_a_header() {
    for text in ["e.example/a\nhttps://e.example/b", "a,app://a\nb,https://e.example/b"] {
        assert_eq!(read(&[text]).unwrap().len(), 2, "{text}");
    }
}

#[test]
fn an_open_quote_is_noticed_after_the_byte_order_mark_of_a_joined_file() {
    let text = "url\nhttps://e.example/a\n\u{feff}\"https://e.example/b\nhttps://e.example/c\n";
    assert!(read(&[text]).is_err_and(|problem| problem.detail.contains("quote on line 3")));
}

#[test]
fn many_short_records_after_a_wide_one_take_little_memory() {
    let names: Vec<_> = (1..COLUMNS).map(|number| format!("\"{number}\":0")).collect();
    let text = format!("[{{{}}}{}]", names.join(","), ",\"\"".repeat(10_000));
    let (mut reader, mut records, mut is_last) = (Reader::new(None), 0, false);
    reader.push(&text, true);
    let memory = allocation_counter::measure(|| {
        while !is_last {
            let batch;
            (batch, is_last) = reader.batch().unwrap();
            records += batch.len();
        }
    });
    assert_eq!(records, 10_001);
    assert!(memory.bytes_max < 4_000_000, "{memory:?}");
}
