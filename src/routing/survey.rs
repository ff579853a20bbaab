//! The records that a write relies on, and the guard that holds it to them.
//!
//! A record that has not been read is taken to be absent. Most are, so most writes need no read at
//! all: the guard undoes the batch if a guess was wrong, or if a record changed after it was read.

use std::rc::Rc;

use serde::Deserialize;

use crate::isolate::App;
use crate::isolate::cache::Known;
use crate::model::ids::TenantId;
use crate::model::key::Key;
use crate::model::record::Record;
use crate::model::{Map, Set};
use crate::ports::{Fault, Param, Rows, Statement, sql};
use crate::projection::records::{self, Row};

/// The tenant of any record at or below the first segment `segment.value`. They all have the same.
macro_rules! segment_owner {
    () => {
        "coalesce(
           (SELECT metadata ->> 't' FROM records WHERE records.key = segment.value),
           (SELECT metadata ->> 't' FROM records
            WHERE records.key > segment.value || '/' AND records.key < segment.value || '0' LIMIT 1))"
    };
}

#[derive(Default)]
pub struct Survey {
    records: Map<Key, Known>,
    owners: Map<Key, Option<TenantId>>,
    /// Asked about, and answered with a guess.
    unread_records: Set<Key>,
    unread_owners: Set<Key>,
    /// The revision of each record that the plan in hand relies on.
    relied: Map<Key, Option<i64>>,
    claimed_segments: Set<Key>,
    /// What the plan in hand will write.
    planned: Map<Key, Rc<Record>>,
}

/// Whether a batch failed on a guard, and so is worth planning again.
pub fn is_stale(fault: &Fault) -> bool {
    matches!(fault, Fault::Conflict(message) if message.contains("read_is_stale"))
}

impl Survey {
    pub fn begin_plan(&mut self) {
        self.relied.clear();
        self.claimed_segments.clear();
        self.planned.clear();
    }

    /// The record under `key` once the plan so far is applied.
    pub fn record(&mut self, key: &Key) -> Known {
        if let Some(planned) = self.planned.get(key) {
            return Some(planned.clone());
        }
        let known = self.records.get(key).cloned().unwrap_or_else(|| {
            self.unread_records.insert(key.clone());
            None
        });
        self.relied.insert(key.clone(), known.as_ref().map(|record| record.metadata.revision));
        known
    }

    /// The record of a registered domain.
    pub fn domain(&mut self, host: &str) -> Known {
        self.record(&Key::domain(host)).filter(|record| !record.is_deleted())
    }

    /// Whether the first segment of `key` is free for `tenant`, who then claims it.
    pub fn claim_segment(&mut self, key: &Key, tenant: &TenantId) -> bool {
        let segment = key.first_segment();
        match self.owners.get(&segment) {
            Some(Some(owner)) => return owner == tenant,
            Some(None) => {}
            None => drop(self.unread_owners.insert(segment.clone())),
        }
        self.claimed_segments.insert(segment);
        true
    }

    /// Claims a random key without ever reading it. If it is taken, the next plan draws another.
    pub fn claim_unseen(&mut self, key: &Key) -> bool {
        self.claimed_segments.insert(key.clone());
        !self.planned.contains_key(key) && self.relied.insert(key.clone(), None).is_none()
    }

    /// Puts a record into the plan, or with `None` takes it out. Returns what was planned before.
    pub fn plan(&mut self, key: &Key, record: Known) -> Known {
        match record {
            Some(record) => self.planned.insert(key.clone(), record),
            None => self.planned.remove(key),
        }
    }

    /// What the keys that the plan relies on take in a statement, each with its revision.
    pub fn key_bytes(&self) -> usize {
        self.relied.keys().map(|key| key.as_str().len() + 20).sum()
    }

    pub fn has_guessed(&self) -> bool {
        !self.unread_records.is_empty() || !self.unread_owners.is_empty()
    }

    /// After a failed guard, everything is read again.
    pub fn distrust(&mut self) {
        self.unread_records.extend(self.records.drain().map(|(key, _)| key));
        self.unread_owners.extend(self.owners.drain().map(|(key, _)| key));
    }

    /// Statements that read what was guessed. Their rows go to [`Survey::absorb`].
    pub fn reads(&self) -> [Statement; 2] {
        let owners = concat!(
            "SELECT segment.value AS key, ",
            segment_owner!(),
            " AS tenant FROM json_each(?1) AS segment"
        );
        [records::select(&self.unread_records), sql!(owners, Param::json(&self.unread_owners))]
    }

    pub fn absorb(&mut self, rows: &mut impl Iterator<Item = Rows>) -> Result<(), Fault> {
        #[derive(Deserialize)]
        struct Owner {
            key: Key,
            tenant: Option<TenantId>,
        }
        self.records.extend(self.unread_records.drain().map(|key| (key, None)));
        for row in rows.next().unwrap_or_default().all::<Row>()? {
            let record = row.record()?;
            self.records.insert(row.key, Some(record));
        }
        self.unread_owners.clear();
        let owners = rows.next().unwrap_or_default().all::<Owner>()?;
        self.owners.extend(owners.into_iter().map(|owner| (owner.key, owner.tenant)));
        Ok(())
    }

    /// Runs `plan` again, reading what it had to guess, until it guesses nothing.
    pub async fn settle<T>(
        &mut self,
        app: &App,
        mut plan: impl FnMut(&mut Self) -> T,
    ) -> Result<T, Fault> {
        loop {
            self.begin_plan();
            let outcome = plan(self);
            if !self.has_guessed() {
                return Ok(outcome);
            }
            self.absorb(&mut app.platform.batch(&self.reads()).await?.into_iter())?;
        }
    }

    /// Raises unless all that the plan relies on is still so.
    pub fn guard(&self, tenant: &TenantId) -> Option<Statement> {
        let text = concat!(
            "INSERT INTO guards SELECT 0 WHERE
             EXISTS (SELECT 1 FROM json_each(?1) AS seen WHERE seen.value IS NOT
                       (SELECT revision FROM records WHERE records.key = seen.key))
             OR EXISTS (SELECT 1 FROM json_each(?2) AS segment WHERE ?3 <> ",
            segment_owner!(),
            ")"
        );
        let (relied, segments) = (Param::json(&self.relied), Param::json(&self.claimed_segments));
        (!self.relied.is_empty()).then(|| sql!(text, relied, segments, tenant.as_str()))
    }
}
