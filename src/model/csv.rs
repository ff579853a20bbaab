//! Writing CSV that a spreadsheet opens as text.

/// Whether a spreadsheet would run the text. Apostrophes before it are looked through, so that a
/// reader can undo the guard: it drops one leading apostrophe from any cell for which this holds.
pub fn looks_like_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Appends one line as RFC 4180 has it.
pub fn push_row(out: &mut String, cells: &[&str]) {
    for (index, cell) in cells.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        // In much of Europe a spreadsheet splits at semicolons, which would begin a new cell.
        let quoted = cell.bytes().any(|byte| b"\",;\t\r\n".contains(&byte));
        let guard = if looks_like_formula(cell) { "'" } else { "" };
        if quoted {
            out.extend(["\"", guard, &cell.replace('"', "\"\""), "\""]);
        } else {
            out.extend([guard, cell]);
        }
    }
    out.push_str("\r\n");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_separators_are_quoted() {
        let mut out = String::new();
        push_row(&mut out, &["a", "", "=1+1", " @x", "'-1", "'tis", "a,\"b\"", "x;=1", "\tx"]);
        assert_eq!(out, "a,,'=1+1,' @x,''-1,'tis,\"a,\"\"b\"\"\",\"x;=1\",\"'\tx\"\r\n");
    }
}
