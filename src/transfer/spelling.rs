//! How a cell spells a flag, a count or a list.

use crate::limits::transfer::QUOTED_CHARS;
use crate::model::text::Invalid;

const LIST_SEPARATORS: [char; 5] = [',', ';', '|', '\n', '\r'];

pub fn clipped(text: &str) -> String {
    text.chars().take(QUOTED_CHARS).collect()
}

/// What databases and spreadsheets write for no value. In a slug, title or tag it is only a word.
pub fn is_blank(cell: &str) -> bool {
    let blanks = ["", "-", "–", "—", "null", "\\n", "none", "n/a", "na", "#n/a", "nan", "never"];
    blanks.iter().any(|blank| cell.eq_ignore_ascii_case(blank))
}

pub fn flag(cell: &str) -> Result<bool, Invalid> {
    match cell.to_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" | "on" | "x" | "wahr" | "ja" | "vrai" | "oui" => Ok(true),
        "false" | "f" | "no" | "n" | "0" | "off" | "falsch" | "nein" | "faux" | "non" => Ok(false),
        _ => Err(Invalid::new(format!("must be true or false, and is {:?}", clipped(cell)))),
    }
}

/// A whole number. Since it is whole, three digits after any separator are thousands.
pub fn count(cell: &str) -> Result<u64, Invalid> {
    /// Half of what JavaScript carries exactly, which leaves room for the clicks to come.
    const MOST: u64 = 1 << 52;
    let whole = match cell.rsplit_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole,
        _ => cell,
    };
    let is_separator = |mark: char| ".,'’".contains(mark) || mark.is_whitespace();
    let groups: Vec<&str> = whole.split(is_separator).collect();
    let is_grouped = match groups.as_slice() {
        [first, rest @ ..] if !rest.is_empty() => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && rest.iter().all(|group| group.len() == 3)
        }
        _ => true,
    };
    let number = groups.concat().parse().ok().filter(|number| is_grouped && *number <= MOST);
    number
        .ok_or_else(|| Invalid::new(format!("must be a whole number, and is {:?}", clipped(cell))))
}

/// A JSON array of strings, or items between separators.
pub fn list(cell: &str) -> Result<Vec<String>, Invalid> {
    match serde_json::from_str(cell) {
        Ok(items) => Ok(items),
        Err(_) if cell.starts_with("[{") => Err(Invalid::new("must be a list of plain texts")),
        Err(_) => Ok(items(cell, &LIST_SEPARATORS).map(str::to_owned).collect()),
    }
}

pub fn items<'a>(cell: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    cell.split(separators).map(str::trim).filter(|item| !item.is_empty())
}

/// The plainest cell that [`list`] reads as these items.
pub fn list_cell(items: &[&str]) -> String {
    match items.iter().any(|item| item.starts_with('[') || item.contains(LIST_SEPARATORS)) {
        true => serde_json::to_string(items).unwrap_or_default(),
        false => items.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_may_be_grouped_but_not_a_fraction() {
        for cell in ["1234", "1,234", "1.234", "1 234", "1\u{202f}234", "1'234", "1,234.00"] {
            assert_eq!(count(cell), Ok(1234), "{cell}");
        }
        for cell in ["1.5", "12,34", "0.123", "-1", "1.2K", "1e3", ",123", "99999999999999999"] {
            assert!(count(cell).is_err(), "{cell}");
        }
    }

    #[test]
    fn any_list_is_read_back_from_its_cell() {
        for items in [&["a", "b c"][..], &["a,b", "c"], &["[x]"], &["a|b"], &["[{"], &[]] {
            assert_eq!(list(&list_cell(items)).unwrap(), items);
        }
    }
}
