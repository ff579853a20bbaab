//! Visits that each have a `utm_source` of their own, so that every stored click can be told apart.

use std::collections::BTreeSet;
use std::io;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Answer, unique};
use crate::owner::{Owner, URL, text};

const LINKS: usize = 3;
const PAUSE: Duration = Duration::from_millis(20);
/// Between two kills.
const MOST_VISITS: usize = 100;

pub struct Visitors {
    links: Vec<Value>,
    sent: BTreeSet<String>,
    /// Those that the store has acknowledged or shown. The others may have died with their isolate.
    stored: BTreeSet<String>,
}

impl Visitors {
    pub fn new(owner: &Owner) -> Self {
        let links = (0..LINKS).map(|_| owner.create(json!({}))).collect();
        Self { links, sent: BTreeSet::new(), stored: BTreeSet::new() }
    }

    fn visit(&mut self, owner: &Owner) -> io::Result<(String, Answer)> {
        let (source, link) = (unique("visit"), &self.links[self.sent.len() % LINKS]);
        let query = format!("?utm_source={source}");
        self.sent.insert(source.clone());
        let answer = owner.to("GET", link, &query).try_send()?;
        answer.assert_redirect(&format!("{URL}{query}"));
        Ok((source, answer))
    }

    /// Leaves a few batches in the inbox: an isolate sends its first click at once.
    pub fn deliver_some(&mut self, owner: &Owner) {
        for _ in 0..LINKS {
            let isolate = owner.site.fresh_isolate();
            let (source, answer) = self.visit(&owner.through(&isolate)).unwrap();
            answer.settle();
            self.stored.insert(source);
        }
    }

    pub fn visit_until_cut_off(&mut self, owner: &Owner) {
        (0..MOST_VISITS).take_while(|_| self.visit(owner).is_ok()).for_each(|_| sleep(PAUSE));
    }

    /// The single clicks, each link's total, the figures and their series all agree.
    pub fn audit(&mut self, owner: &Owner) {
        let clicks = owner.list("/v1/clicks?limit=1000");
        let found: BTreeSet<_> =
            clicks.iter().map(|click| text(&click["utm_source"]).to_owned()).collect();
        assert_eq!(found.len(), clicks.len(), "a click is there twice");
        assert!(self.stored.is_subset(&found), "lost: {:?}", &self.stored - &found);
        assert!(found.is_subset(&self.sent));
        self.stored = found;

        for link in &self.links {
            let own = clicks.iter().filter(|click| click["link_id"] == link["id"]).count();
            assert_eq!(owner.clicks_of(link), own);
        }
        let stats = owner.stats("");
        let series = stats["series"].as_array().unwrap().iter();
        assert_eq!(stats["clicks"], clicks.len());
        assert_eq!(
            series.map(|day| day["clicks"].as_u64().unwrap()).sum::<u64>(),
            clicks.len() as u64
        );
    }
}
