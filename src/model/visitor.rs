//! What is known of whoever follows a link, really or in a dry run.

use super::agent::Agent;
use crate::limits::redirect::LANGUAGES;

/// Each fact is asked for only when it is needed, since a real one is copied from JavaScript.
/// An unknown fact is the empty string.
pub trait Visitor {
    fn country(&self) -> &str;
    /// The part after the country in an ISO 3166-2 code.
    fn region(&self) -> &str;
    fn continent(&self) -> &str;
    fn agent(&self) -> Agent;
    fn accept_language(&self) -> &str;
    fn referrer_host(&self) -> &str;
    fn query(&self) -> &str;
    /// A number that is the same on each of this visitor's visits to the link numbered `link`.
    fn draw(&self, link: u64) -> u64;
}

/// The tags of an `Accept-Language` header, most wanted first.
pub fn preferred_languages(header: &str) -> Vec<&str> {
    let mut ranked: Vec<(u32, &str)> = Vec::new();
    for item in header.split(',').take(LANGUAGES) {
        let (tag, weight) = item.split_once(';').unwrap_or((item, "q=1"));
        let weight = weight.trim().strip_prefix(['q', 'Q']).and_then(|rest| rest.strip_prefix('='));
        if let Some(weight @ 1..) = weight.and_then(thousandths) {
            let place = ranked.partition_point(|(other, _)| *other >= weight);
            ranked.insert(place, (weight, tag.trim()));
        }
    }
    ranked.into_iter().map(|(_, tag)| tag).collect()
}

fn thousandths(weight: &str) -> Option<u32> {
    weight.parse::<f64>().ok().map(|weight| (weight.clamp(0.0, 1.0) * 1000.0) as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn languages_are_ordered_by_weight_and_then_by_position() {
        let header = "da;q=0.5, en-GB ,fr;q=0, de;Q=0.5,it;q=nan,es; q=0.8,pt";
        assert_eq!(preferred_languages(header), ["en-GB", "pt", "es", "da", "de"]);
    }
}
