//! Runs the real requests, SQL and cron against a strict model of production, since local KV is
//! never stale and never throttles.
//!
//! `LINKFORGE_SCHEDULES` sets how many schedules run, and `LINKFORGE_SEED` the first one's seed.
//! A single schedule prints each of its steps.

mod audit;
mod d1;
mod damage;
mod executor;
mod invocation;
mod kv;
mod ledger;
mod schedule;
mod visitor;
mod workload;
mod world;

use std::rc::Rc;

use d1::Database;
use world::{Broken, Tally, World};

const SCHEDULES: u64 = 200;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

#[test]
fn promises_hold_in_every_schedule() {
    let (first, count) = (setting("LINKFORGE_SEED", 0), setting("LINKFORGE_SCHEDULES", SCHEDULES));
    let d1 = Rc::new(Database::new());
    let (mut tally, mut breaches) = (Tally::new(), Vec::new());
    for seed in first..first + count {
        let mut world = World::new(seed, d1.clone());
        world.is_traced = count == 1;
        let world = Rc::new(world);
        schedule::play(&world);
        if let Some((broken, detail)) = world.breach.take() {
            breaches
                .push(format!("LINKFORGE_SEED={seed} LINKFORGE_SCHEDULES=1: {broken:?} {detail}"));
        }
        for (event, times) in world.tally.take() {
            *tally.entry(event).or_default() += times;
        }
    }
    println!("{tally:#?}");
    assert!(breaches.is_empty(), "{} broke a promise:\n{}", breaches.len(), breaches.join("\n"));
}

#[test]
fn a_writer_that_marks_its_own_record_clean_is_caught() {
    let d1 = Rc::new(Database::new());
    let drifts_for_good = |seed| {
        let mut world = World::new(seed, d1.clone());
        world.writers_mark_clean = true;
        let world = Rc::new(world);
        schedule::play(&world);
        matches!(world.breach.take(), Some((Broken::Drift, _)))
    };
    assert!((0..200).any(drifts_for_good));
}
