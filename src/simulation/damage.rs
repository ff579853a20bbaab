//! What can happen to the stores from outside the Worker.

use std::rc::Rc;

use super::world::World;
use crate::model::record::Record;
use crate::ports::Entry;

/// Something else's key in the same namespace, which must be left alone.
pub const FOREIGN_KEY: &str = "settings";

fn plant(world: &World, key: &str, value: &str, metadata: &str) {
    let entry = Entry { value: value.into(), metadata: metadata.into() };
    world.kv.borrow_mut().set(key, Some(entry), world.now());
    if let Some(record) = Record::decode(value, metadata) {
        let mut ledger = world.ledger.borrow_mut();
        ledger.planted.entry(key.into()).or_default().push(Some(Rc::new(record)));
    }
}

pub fn harm_kv(world: &World) {
    const METADATA: &str = r#"{"t":"default","s":"active","n":1,"r":1}"#;
    const URL: &str = "https://planted.example/";
    world.ledger.borrow_mut().is_damaged = true;
    let keys = world.kv.borrow().keys_as_of(world.now());
    let links: Vec<_> = keys.iter().filter(|key| key.starts_with("link")).collect();
    match world.below(3) {
        0 => {
            world.count("damage: KV wiped");
            keys.iter().for_each(|key| world.kv.borrow_mut().set(key, None, world.now()));
        }
        1 if !links.is_empty() => {
            world.count("damage: entry corrupted");
            let key = world.pick(&links);
            let own = world.kv.borrow().latest(key).unwrap().metadata.clone();
            plant(world, key, URL, world.pick(&["null", "{}", METADATA, &own]));
        }
        _ => {
            world.count("damage: stray planted");
            plant(
                world,
                world.pick(&["link:a", "link:b/x", "link:zz", FOREIGN_KEY]),
                URL,
                METADATA,
            );
        }
    }
}

/// Takes D1 back to any commit from the bookmark `earliest` on. KV stays as it is.
pub fn restore_d1(world: &World, earliest: usize) {
    world.count("damage: D1 restored");
    world.d1.restore(world.within(earliest as i64..=world.d1.bookmark() as i64) as usize);
    let mut ledger = world.ledger.borrow_mut();
    (ledger.is_damaged, ledger.restored_at) = (true, Some(world.now()));
    ledger.observe(world, 0);
}
