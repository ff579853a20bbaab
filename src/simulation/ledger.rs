//! Every state that each key has had in D1, and what must hold of them at each commit.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::invocation::DEFAULT_HOST;
use super::world::{Broken, Meter, SKEW_MILLIS, World};
use crate::isolate::cache::Known;
use crate::model::forwarding::forward;
use crate::model::host::UrlParts;
use crate::model::record::Record;
use crate::model::time::DAY;
use crate::model::{Map, Set};
use crate::ports::Entry;

/// One state of a key. Only a restore of D1 takes a key back to no entry.
pub struct Version {
    pub entry: Option<Entry>,
    pub record: Known,
    pub committed_at: i64,
    /// The invocation that committed it.
    by: u64,
    /// The isolate that acknowledged it, and when.
    pub acknowledged: Option<(u64, i64)>,
    /// When it was first marked clean.
    pub settled_at: Option<i64>,
    pub is_dirty: bool,
    /// Whether visitors get another answer until KV holds it: it replaces an entry, or it lies below
    /// a link that forwards paths. A domain's record, which every visit to it needs, counts too.
    pub is_edit: bool,
}

#[derive(Default)]
pub struct Ledger {
    pub keys: BTreeMap<String, Vec<Version>>,
    /// What was put into KV from outside.
    pub planted: Map<String, Vec<Known>>,
    /// Whether KV may hold what no write of ours explains.
    pub is_damaged: bool,
    /// When D1 was restored.
    pub restored_at: Option<i64>,
    link_counts: Map<String, i64>,
}

/// The key of a path on a registered domain, or with `None` on the default one.
pub fn key_of(domain: Option<&str>, path: &str) -> String {
    domain.map_or_else(|| format!("link:{path}"), |host| format!("link@{host}:{path}"))
}

impl Ledger {
    pub fn latest(&self, key: &str) -> Option<&Version> {
        self.keys.get(key)?.last()
    }

    pub fn record(&self, key: &str) -> Option<&Record> {
        self.latest(key)?.record.as_deref()
    }

    /// Takes note of what a commit changed.
    pub fn observe(&mut self, world: &World, by: u64) {
        let version = |entry: Option<Entry>| Version {
            record: entry.as_ref().map(|e| Rc::new(Record::decode(&e.value, &e.metadata).unwrap())),
            is_dirty: entry.is_some(),
            entry,
            committed_at: world.now(),
            by,
            acknowledged: None,
            settled_at: None,
            is_edit: false,
        };
        let (mut changed, mut settled) = (Vec::new(), Vec::new());
        let text = "SELECT key, replace(value, char(9), char(10)), metadata, dirty_at IS NOT NULL
                    FROM records";
        let rows = world.d1.select(text, |row| {
            let [key, value, metadata] =
                [0, 1, 2].map(|at| row.get_ref_unwrap(at).as_str().unwrap());
            let known = self.latest(key).and_then(|version| version.entry.as_ref());
            if known.is_none_or(|known| known.value != value || known.metadata != metadata) {
                world.trace(format_args!("D1 {key} = {value:?} {metadata} by #{by}"));
                let entry = Entry { value: value.into(), metadata: metadata.into() };
                self.keys.entry(key.into()).or_default().push(version(Some(entry)));
                changed.push(key.to_owned());
            }
            let latest = self.keys.get_mut(key).unwrap().last_mut().unwrap();
            if std::mem::replace(&mut latest.is_dirty, row.get(3)?) && !latest.is_dirty {
                latest.settled_at.get_or_insert(world.now());
                settled.push(key.to_owned());
            }
            Ok(())
        });
        if self.restored_at == Some(world.now()) && rows.len() < self.keys.len() {
            let kept = world.d1.select("SELECT key FROM records", |row| row.get(0));
            for (_, versions) in self.keys.iter_mut().filter(|(key, _)| !kept.contains(*key)) {
                versions.push(Version { settled_at: Some(world.now()), ..version(None) });
            }
        }
        settled.iter().for_each(|key| self.check_clean(world, key));
        changed.iter().for_each(|key| self.check_succession(world, key));
        if !changed.is_empty() {
            self.note_edits(world.now());
            self.check_for_cycles(world);
        }
        self.check_quotas(world);
    }

    fn note_edits(&mut self, now: i64) {
        let is_edit = |key: &&String| {
            // A link that stops forwarding in this very commit still does so in KV.
            let above = key.split_once('/').and_then(|(first, _)| self.keys.get(first));
            let above = above.map_or(&[][..], Vec::as_slice);
            let before = above.iter().rposition(|version| version.committed_at < now).unwrap_or(0);
            self.keys[*key].len() > 1
                || key.starts_with("domain:")
                || above[before..].iter().flat_map(|it| &it.record).any(|it| it.takes_tail())
        };
        for key in self.keys.keys().filter(is_edit).cloned().collect::<Vec<_>>() {
            self.keys.get_mut(&key).unwrap().last_mut().unwrap().is_edit = true;
        }
    }

    /// Whether the key's last state is an edit that KV has yet to be seen to hold.
    pub fn has_open_edit(&self, key: &str) -> bool {
        self.latest(key).is_some_and(|version| version.is_edit && version.settled_at.is_none())
    }

    /// The invocation `by` has told its client that its writes are made.
    pub fn acknowledge(&mut self, by: u64, machine: u64, now: i64) {
        for version in self.keys.values_mut().flatten().filter(|version| version.by == by) {
            version.acknowledged = Some((machine, now));
        }
    }

    pub fn check_clean(&self, world: &World, key: &str) {
        let Some(version) = self.latest(key).filter(|version| !version.is_dirty) else { return };
        let kv = world.kv.borrow();
        if !self.is_damaged && kv.latest(key) != version.entry.as_ref() {
            let detail =
                format!("{key} is clean as {:?}, and KV has {:?}", version.entry, kv.latest(key));
            world.report(Broken::Drift, detail);
        }
    }

    /// Revisions rise, and on the shared domain a first segment stays with one tenant.
    fn check_succession(&self, world: &World, key: &str) {
        let Some(new) = self.record(key).filter(|_| self.restored_at.is_none()) else { return };
        let old = self.keys[key].iter().nth_back(1).and_then(|version| version.record.as_ref());
        if old.is_some_and(|old| old.metadata.revision >= new.metadata.revision) {
            world.report(Broken::WrongRecord, format!("the revision of {key} did not rise"));
        }
        let segment = key.split('/').next().unwrap();
        let mut neighbours = (self.keys.range(segment.to_owned()..format!("{segment}0")))
            .filter(|(other, _)| other.split('/').next() == Some(segment))
            .flat_map(|(_, versions)| versions.iter().flat_map(|version| &version.record));
        if key.starts_with("link:")
            && neighbours.any(|other| other.metadata.tenant != new.metadata.tenant)
        {
            world.report(Broken::Tenancy, format!("two tenants have held {segment}"));
        }
    }

    fn check_quotas(&mut self, world: &World) {
        let text = "SELECT id, link_count, coalesce(link_count > link_quota, 0) FROM tenants";
        world.d1.select(text, |row| {
            let (tenant, count): (String, i64) = (row.get(0)?, row.get(1)?);
            let before = self.link_counts.insert(tenant.clone(), count).unwrap_or(0);
            if count > before && row.get(2)? && self.restored_at != Some(world.now()) {
                world.report(Broken::Miscount, format!("{tenant} grew past its quota"));
            }
            Ok(())
        });
    }

    /// Where D1's records send a visitor of `url`, if it is ours and they send them anywhere.
    fn next_hop(&self, url: &str) -> Option<Rc<str>> {
        let url = UrlParts::of(url)?;
        let domain = match url.host {
            DEFAULT_HOST => None,
            host => Some(self.record(&format!("domain:{host}")).filter(|it| !it.is_deleted())?),
        };
        let find = |path| {
            let record = self.record(&key_of(domain.map(|_| url.host), path));
            record.filter(|record| domain.is_none_or(|domain| record.belongs_on(domain)))
        };
        let forwarded = || {
            let (first, tail) = url.path.split_once('/')?;
            Some((find(first).filter(|record| record.takes_tail())?, tail))
        };
        match find(url.path).map(|record| (record, "")).or_else(forwarded) {
            Some((record, tail)) => Some(forward(record.url.as_ref()?, tail, "")),
            None => Some(domain?.fallback_url()?.shared()),
        }
    }

    fn check_for_cycles(&self, world: &World) {
        let records = self.keys.values().filter_map(|versions| versions.last()?.record.as_ref());
        let mut urls: Set<_> =
            records.flat_map(|it| it.destinations()).map(|it| it.shared()).collect();
        // Far more than the workload's few slugs can make in a row without repeating.
        for _ in 0..64 {
            urls = urls.iter().filter_map(|url| self.next_hop(url)).collect();
            if urls.is_empty() {
                return;
            }
        }
        world.report(Broken::Cycle, format!("a visitor never gets out of {urls:?}"));
    }

    /// Counts a KV write that carries no edit against the half of the day's cap that those may use.
    pub fn meter_write(&self, world: &World, key: &str, began_at: i64) {
        // A restore rewinds the product's count, and at midnight it is open which day pays.
        let is_in_doubt = self.restored_at.is_some()
            || (began_at - SKEW_MILLIS) / DAY != (world.now() + SKEW_MILLIS) / DAY;
        if !self.has_open_edit(key) && !is_in_doubt && !world.draw(Meter::SpareWrites, 1) {
            world.report(Broken::Budget, format!("{key} was written with no spare write left"));
        }
    }
}
