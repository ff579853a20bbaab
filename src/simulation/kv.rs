//! Production KV: throttled writes that land late or not at all, and reads that are stale.

use std::collections::BTreeMap;
use std::rc::Rc;

use async_trait::async_trait;

use super::invocation::{Invocation, fault};
use super::world::{Broken, LOCATIONS, Meter, World};
use crate::limits::MIB;
use crate::model::Map;
use crate::model::time::SECOND;
use crate::ports::{Entry, Fault, KeyPage, Kv, sql};

/// The longest that a write takes to land.
const LANDING_MILLIS: i64 = 35 * SECOND;
/// A location fills its cache from a tier that is up to this far behind, and keeps it as long again.
const LAG_MILLIS: i64 = 30 * SECOND;
pub const STALENESS_MILLIS: i64 = 2 * LAG_MILLIS;
/// A list takes at most this many pages more than it has to.
pub const EXTRA_PAGES: usize = 3;

#[derive(Default)]
pub struct Namespace {
    /// Each write of each key, with when it landed.
    landed: BTreeMap<String, Vec<(i64, Option<Entry>)>>,
    accepted_at: Map<String, i64>,
    caches: [Map<String, (i64, Option<Entry>)>; LOCATIONS],
}

impl Namespace {
    fn as_of(&self, key: &str, time: i64) -> Option<&Entry> {
        self.landed.get(key)?.iter().rfind(|(at, _)| *at <= time)?.1.as_ref()
    }

    pub fn latest(&self, key: &str) -> Option<&Entry> {
        self.as_of(key, i64::MAX)
    }

    pub fn keys_as_of(&self, time: i64) -> Vec<String> {
        self.landed.keys().filter(|key| self.as_of(key, time).is_some()).cloned().collect()
    }

    pub fn set(&mut self, key: &str, entry: Option<Entry>, now: i64) {
        self.landed.entry(key.to_owned()).or_default().push((now, entry));
    }
}

fn read(world: &World, location: usize, key: &str) -> Option<Entry> {
    let (mut kv, now) = (world.kv.borrow_mut(), world.now());
    let found = match kv.caches[location].get(key).filter(|(until, _)| now < *until) {
        Some((_, cached)) => cached.clone(),
        None => {
            let lag = if world.chance(400) { world.up_to(LAG_MILLIS) } else { 0 };
            let found = kv.as_of(key, now - lag).cloned();
            kv.caches[location].insert(key.to_owned(), (now + LAG_MILLIS, found.clone()));
            found
        }
    };
    if found.as_ref() != kv.latest(key) {
        world.count(if found.is_some() { "kv: stale value" } else { "kv: stale miss" });
    }
    found
}

fn land(world: &Rc<World>, key: &str, entry: Option<Entry>) {
    world.trace(format_args!("KV {key} = {entry:?}"));
    world.kv.borrow_mut().set(key, entry.clone(), world.now());
    world.ledger.borrow().check_clean(world, key);
    if let Some(entry) = entry.filter(|_| world.writers_mark_clean) {
        let text = "UPDATE records SET dirty_at = NULL WHERE key = ?1 AND revision = ?2 ->> 'r'";
        world.d1.commit(world, &[sql!(text, key, entry.metadata)], 0).unwrap();
    }
}

impl Invocation {
    fn begin_kv(&self, keys: &[&str]) {
        self.kv_operations.set(self.kv_operations.get() + 1);
        self.require(self.kv_operations.get() <= 1000, "1,000 KV operations");
        self.require(keys.iter().all(|key| (1..=512).contains(&key.len())), "a key's 512 bytes");
    }

    fn read_fault(&self, meter: Meter, amount: usize) -> Result<(), Fault> {
        if !self.world.draw(meter, amount) {
            self.world.count("kv: daily cap on reads");
            return Err(fault("KV get() limit exceeded for the day."));
        }
        if self.world.chance(self.world.weather.get().kv_read_fails) {
            self.world.count("kv: read fails");
            return Err(fault("KV GET failed: 500 Internal Server Error"));
        }
        Ok(())
    }

    /// Sets the write on its way, and says what its sender will hear and how soon.
    fn send_write(&self, key: &str, entry: Option<Entry>) -> (i64, Result<(), Fault>) {
        let (world, weather) = (&self.world, self.world.weather.get());
        let quick = world.within(5..=300);
        if !world.draw(if entry.is_some() { Meter::KvWrites } else { Meter::KvDeletes }, 1) {
            world.count("kv: daily cap on writes");
            return (quick, Err(fault("KV put() limit exceeded for the day.")));
        }
        let accepted_at = world.kv.borrow().accepted_at.get(key).copied();
        if accepted_at.is_some_and(|at| world.now() < at + SECOND) && world.chance(800) {
            world.count("kv: 429");
            return (quick, Err(fault("KV PUT failed: 429 Too Many Requests")));
        }
        let mut result = Ok(());
        if world.chance(weather.kv_write_fails) {
            result = Err(fault("KV PUT failed: 500 Internal Server Error"));
            if world.chance(600) {
                world.count("kv: write fails");
                return (quick, result);
            }
            world.count("kv: write lands and reports failure");
        }
        world.kv.borrow_mut().accepted_at.insert(key.to_owned(), world.now());
        let mut delay = quick;
        if world.chance(weather.kv_write_is_late) {
            world.count("kv: write lands late");
            delay = world.up_to(LANDING_MILLIS);
        }
        let (there, key) = (world.clone(), key.to_owned());
        world.executor.after(delay, move || land(&there, &key, entry));
        (if world.chance(500) { quick } else { delay }, result)
    }

    async fn write(&self, key: &str, entry: Option<Entry>) -> Result<(), Fault> {
        self.begin_kv(&[key]);
        let (delay, result) = self.send_write(key, entry);
        self.wait(delay).await;
        result
    }
}

#[async_trait(?Send)]
impl Kv for Invocation {
    async fn get(&self, key: &str) -> Result<Option<Entry>, Fault> {
        Ok(self.get_many(&[key]).await?.pop().flatten())
    }

    async fn get_many(&self, keys: &[&str]) -> Result<Vec<Option<Entry>>, Fault> {
        self.begin_kv(keys);
        self.require((1..=100).contains(&keys.len()), "a bulk read's 1 to 100 keys");
        let world = &self.world;
        let found = self
            .read_fault(Meter::KvReads, keys.len())
            .map(|()| keys.iter().map(|key| read(world, self.machine.location, key)).collect());
        let is_slow = world.chance(world.weather.get().kv_read_fails);
        self.wait(world.within(1..=if is_slow { 20 * SECOND } else { 80 })).await;
        found
    }

    async fn put(&self, key: &str, entry: &Entry) -> Result<(), Fault> {
        self.require(entry.metadata.len() <= 1024, "metadata's 1,024 bytes");
        self.require(entry.value.len() <= 25 * MIB, "a value's 25 MiB");
        self.world.ledger.borrow().meter_write(&self.world, key, self.began_at);
        self.write(key, Some(entry.clone())).await
    }

    async fn delete(&self, key: &str) -> Result<(), Fault> {
        if !["link:", "link@", "domain:"].iter().any(|prefix| key.starts_with(prefix)) {
            self.world.report(Broken::Drift, format!("{key} is not ours, and was deleted"));
        }
        self.write(key, None).await
    }

    /// A cursor is the number of pages cut short so far, and the last key listed.
    async fn list(&self, cursor: Option<&str>, limit: usize) -> Result<KeyPage, Fault> {
        self.begin_kv(&[]);
        self.require((1..=1000).contains(&limit), "a list's 1,000 keys");
        let world = &self.world;
        self.wait(world.within(5..=300)).await;
        self.read_fault(Meter::KvLists, 1)?;
        let (cuts, after) = cursor.unwrap_or("0 ").split_once(' ').unwrap();
        let mut cuts: usize = cuts.parse().unwrap();
        let mut keys = world.kv.borrow().keys_as_of(world.now() - world.up_to(STALENESS_MILLIS));
        keys.retain(|key| key.as_str() > after);
        let mut is_complete = keys.len() <= limit;
        keys.truncate(limit);
        if cuts < EXTRA_PAGES && world.chance(400) {
            keys.truncate(if world.chance(400) { 0 } else { world.below(keys.len() + 1) });
            world.count(if keys.is_empty() { "kv: empty page" } else { "kv: short page" });
            (cuts, is_complete) = (cuts + 1, false);
        }
        let last = keys.last().map_or(after, String::as_str);
        let cursor = (!is_complete).then(|| format!("{cuts} {last}"));
        Ok(KeyPage { keys, cursor })
    }
}
