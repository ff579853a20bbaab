//! The records that this isolate read or wrote a moment ago.

use std::rc::Rc;

use crate::limits::redirect::{
    CACHE_BYTES, CACHE_ENTRY_BYTES, CACHE_MILLIS, KV_MISSES_BYTES, MISS_CACHE_MILLIS,
    OWN_WRITE_MILLIS, OWN_WRITES_BYTES,
};
use crate::model::Map;
use crate::model::key::Key;
use crate::model::record::Record;
use crate::model::time::Timestamp;

/// A record, or the knowledge that there is none.
pub type Known = Option<Rc<Record>>;

/// Where a record was learnt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Kv,
    /// From D1 or by writing it, so KV may lack it.
    Elsewhere,
}

struct Slot {
    until: Timestamp,
    known: Known,
    source: Source,
    bytes: usize,
}

/// Entries that expire, within `BYTES`. When the young half is full the old half is dropped, which
/// needs no bookkeeping on a hit. A popular entry expires, and so turns young again, long before.
#[derive(Default)]
struct Shelf<const BYTES: usize> {
    young: Map<Key, Slot>,
    old: Map<Key, Slot>,
    young_bytes: usize,
}

impl<const BYTES: usize> Shelf<BYTES> {
    fn get(&self, key: &Key, now: Timestamp) -> Option<&Slot> {
        self.young.get(key).or_else(|| self.old.get(key)).filter(|slot| now < slot.until)
    }

    fn put(&mut self, key: &Key, known: Known, source: Source, until: Timestamp) {
        let bytes =
            CACHE_ENTRY_BYTES + key.as_str().len() + known.as_deref().map_or(0, Record::heap_bytes);
        if self.young_bytes + bytes > BYTES / 2 {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += bytes;
        if let Some(old) = self.young.insert(key.clone(), Slot { until, known, source, bytes }) {
            self.young_bytes -= old.bytes;
        }
    }
}

#[derive(Default)]
pub struct RecordCache {
    seen: Shelf<CACHE_BYTES>,
    /// Apart from `seen`, so that a flood of visits cannot push these out.
    written: Shelf<OWN_WRITES_BYTES>,
    /// Keys that KV lacked and D1 was not asked for. They may exist all the same.
    not_in_kv: Shelf<KV_MISSES_BYTES>,
}

impl RecordCache {
    pub fn get(&self, key: &Key, now: Timestamp) -> Option<Known> {
        self.seen.get(key, now).map(|slot| slot.known.clone())
    }

    pub fn is_from_kv(&self, key: &Key, now: Timestamp) -> bool {
        self.seen.get(key, now).is_some_and(|slot| slot.source == Source::Kv)
    }

    pub fn own_write(&self, key: &Key, now: Timestamp) -> Known {
        self.written.get(key, now)?.known.clone()
    }

    /// Keeps what a read that began at `asked` found, unless this isolate wrote something newer.
    /// Returns whichever stands.
    pub fn learn(&mut self, key: &Key, found: Known, source: Source, asked: Timestamp) -> Known {
        let revision = |known: &Known| known.as_ref().map(|record| record.metadata.revision);
        let own = self.own_write(key, asked);
        let known = if revision(&own) > revision(&found) { own } else { found };
        let life = if known.is_some() { CACHE_MILLIS } else { MISS_CACHE_MILLIS };
        self.seen.put(key, known.clone(), source, asked.plus(life));
        known
    }

    pub fn is_not_in_kv(&self, key: &Key, now: Timestamp) -> bool {
        self.not_in_kv.get(key, now).is_some()
    }

    /// A miss that came from here is not renewed, or steady visits would keep it for good.
    pub fn note_not_in_kv(&mut self, key: &Key, asked: Timestamp) {
        if !self.is_not_in_kv(key, asked) {
            self.not_in_kv.put(key, None, Source::Kv, asked.plus(MISS_CACHE_MILLIS));
        }
    }

    pub fn wrote(&mut self, key: &Key, record: Rc<Record>, now: Timestamp) {
        let newest = self.learn(key, Some(record), Source::Elsewhere, now);
        self.written.put(key, newest, Source::Elsewhere, now.plus(OWN_WRITE_MILLIS));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Timestamp = Timestamp::from_millis(0);

    fn record(revision: i64) -> Rc<Record> {
        let value = format!("https://example.com/{}", "a".repeat(1000));
        Rc::new(
            Record::decode(&value, &format!(r#"{{"t":"a","s":"active","r":{revision}}}"#)).unwrap(),
        )
    }

    #[test]
    fn an_own_write_outranks_older_reads_for_two_minutes_even_in_a_flood() {
        let (mut cache, key) = (RecordCache::default(), Key::link(None, "a"));
        cache.wrote(&key, record(5), START);
        cache.wrote(&key, record(4), START);
        for index in 0..30_000 {
            cache.learn(&Key::link(None, &index.to_string()), Some(record(1)), Source::Kv, START);
        }
        assert!((cache.seen.young.len() + cache.seen.old.len()) * 1200 < CACHE_BYTES);

        let late = START.plus(OWN_WRITE_MILLIS - 1);
        assert_eq!(cache.learn(&key, Some(record(3)), Source::Kv, late), Some(record(5)));
        assert_eq!(cache.learn(&key, None, Source::Kv, late), Some(record(5)));
        assert_eq!(cache.learn(&key, Some(record(6)), Source::Kv, late), Some(record(6)));
        assert_eq!(cache.learn(&key, Some(record(3)), Source::Kv, late.plus(1)), Some(record(3)));
    }

    #[test]
    fn a_hit_lasts_ten_seconds_and_a_miss_one() {
        let (mut cache, hit, miss) =
            (RecordCache::default(), Key::link(None, "a"), Key::link(None, "b"));
        cache.learn(&hit, Some(record(1)), Source::Kv, START);
        cache.learn(&miss, None, Source::Kv, START);
        assert_eq!(cache.get(&miss, START.plus(999)), Some(None));
        assert_eq!(cache.get(&miss, START.plus(1000)), None);
        assert_eq!(cache.get(&hit, START.plus(9999)), Some(Some(record(1))));
        assert_eq!(cache.get(&hit, START.plus(10_000)), None);
    }
}
