//! Reading in pieces, and reading anything at all.

use super::*;

fn read(pieces: &[&str]) -> Result<Vec<(u32, Vec<String>)>, Problem> {
    let (mut reader, mut records) = (Reader::new(None), Vec::new());
    for piece in pieces {
        records.extend(reader.push(piece, false)?);
    }
    records.extend(reader.push("", true)?);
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
            "{\"n\": -1.5e3, \"title\": \"\\u00e9@\"},\r\n",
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
fn no_text_panics() {
    let pieces: Vec<&str> =
        "{ } [ ] \" , ; : \t \r \n \\ é \u{feff} 1 url \"links\" https://e.example/"
            .split(' ')
            .collect();
    let mut random = fastrand::Rng::with_seed(2);
    let text =
        |_| (0..random.usize(..16)).map(|_| *random.choice(&pieces).unwrap()).collect::<String>();
    let readable = (0..500).map(text).filter(|text| read(&[text]).is_ok()).count();
    assert!((50..500).contains(&readable), "{readable}");
}
