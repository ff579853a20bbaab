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
mod plans;
mod schedule;
mod visitor;
mod workload;
mod world;

use std::iter::repeat_with;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use d1::Database;
use world::{Broken, Tally, World};

/// Enough for each run of the tests. CI asks for ten times as many.
const SCHEDULES: u64 = 200;
const THREADS: u64 = 2;
/// Of actions that succeed, faults that strike and answers that visitors get.
const KINDS_OF_EVENT: usize = 55;
const BREACHES: &str = "schedules that broke a promise";

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

/// Plays a schedule, and returns what happened in it and the first promise that it broke.
fn run(
    d1: &Rc<Database>,
    seed: u64,
    adjust: impl Fn(&mut World),
) -> (Tally, Option<(Broken, String)>) {
    let mut world = World::new(seed, d1.clone());
    adjust(&mut world);
    let world = Rc::new(world);
    catch_unwind(AssertUnwindSafe(|| schedule::play(&world)))
        .unwrap_or_else(|_| panic!("the schedule with LINKFORGE_SEED={seed} panicked"));
    (world.tally.take(), world.breach.take())
}

fn add(sum: &mut Tally, tally: Tally) {
    for (event, number) in tally {
        let sum = sum.entry(event).or_default();
        *sum = if event.starts_with("most ") { number.max(*sum) } else { *sum + number };
    }
}

#[test]
fn promises_hold_in_every_schedule() {
    let (first, count) = (setting("LINKFORGE_SEED", 0), setting("LINKFORGE_SCHEDULES", SCHEDULES));
    let (next, sum) = (AtomicU64::new(first), Mutex::new(Tally::new()));
    let work = || {
        let d1 = Rc::new(Database::new());
        for seed in repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|it| *it < first + count)
        {
            let (mut tally, breach) = run(&d1, seed, |world| world.is_traced = count == 1);
            if let Some((broken, detail)) = breach {
                println!("LINKFORGE_SEED={seed} LINKFORGE_SCHEDULES=1: {broken:?} {detail}");
                tally.insert(BREACHES, 1);
            }
            add(&mut sum.lock().unwrap(), tally);
        }
    };
    std::thread::scope(|scope| (0..THREADS).for_each(|_| drop(scope.spawn(work))));
    let sum = sum.into_inner().unwrap();
    println!("{count} schedules: {sum:#?}");
    assert_eq!(sum.get(BREACHES), None, "{BREACHES}");
    // A workload that the API had come to refuse would break no promise either.
    assert!(count < 2000 || sum.len() >= KINDS_OF_EVENT, "some faults or actions never occurred");
}

#[test]
fn a_seed_replays_its_schedule_whatever_ran_before() {
    let d1 = Rc::new(Database::new());
    let forwards: Vec<_> = (0..10).map(|seed| run(&d1, seed, |_| {})).collect();
    let backwards = (0..10).rev().map(|seed| run(&d1, seed, |_| {}));
    assert!(backwards.eq(forwards.into_iter().rev()));
}

#[test]
fn a_writer_that_marks_its_own_record_clean_is_caught() {
    let d1 = Rc::new(Database::new());
    let breach = |seed| run(&d1, seed, |world| world.writers_mark_clean = true).1;
    assert!((0..200).filter_map(breach).any(|(broken, _)| broken == Broken::Drift));
}
