//! One schedule: a storm of requests and faults, and then a calm in which KV must converge.

use std::rc::Rc;

use super::audit::{check_receipts, check_tables};
use super::damage::{FOREIGN_KEY, harm_kv, restore_d1};
use super::invocation::Invocation;
use super::kv::{EXTRA_PAGES, STALENESS_MILLIS};
use super::visitor::visit_key;
use super::workload::{OTHER_TENANT, Workload};
use super::world::{Broken, Meter, Weather, World};
use crate::limits::Plan;
use crate::limits::projection::{
    RECONCILE_KEYS, SWEEP_KEYS, SWEEP_LIST_KEYS, SWEEP_REST_MILLIS, WRITES_PER_RUN,
};
use crate::limits::redirect::OWN_WRITE_MILLIS;
use crate::model::time::{DAY, HOUR, MINUTE, SECOND};
use crate::ports::sql;

/// 15 March 2031, at midnight.
const MIDNIGHT: i64 = 22_353 * DAY;

fn roll_weather(world: &World) -> Weather {
    let rate = |most: u32| world.pick(&[0, most / 8, most / 3, most]);
    Weather {
        kv_read_fails: rate(150),
        kv_write_fails: rate(700),
        kv_write_is_late: rate(800),
        d1_fails: rate(200),
        d1_is_slow: rate(150),
        replica_answers: world.pick(&[0, 800]),
        task_is_dropped: rate(60),
    }
}

/// Starts at any hour or just before midnight, and on Free often with little of the day left.
fn set_out(world: &World) {
    let before_midnight = world.within(0..=world.pick(&[4 * MINUTE, 20 * HOUR]));
    world.executor.run_until(MIDNIGHT - before_midnight);
    let tenant =
        sql!("INSERT INTO tenants (id, name, created_at) VALUES (?1, ?1, 0)", OTHER_TENANT);
    world.d1.commit(world, &[tenant], 0).unwrap();
    if world.plan == Plan::Paid {
        return;
    }
    let meters = [
        (Meter::SpareWrites, 300, 8),
        (Meter::KvWrites, 150, 20),
        (Meter::KvReads, 30, 60),
        (Meter::RowsWritten, 30, 150),
    ];
    for (meter, per_thousand, most_left) in meters {
        if world.chance(per_thousand) {
            world.draw(meter, meter.cap() - world.below(most_left));
        }
    }
    let text = "UPDATE projection SET spare_day = ?1, spare_writes = ?2";
    let spent = sql!(text, world.now() / DAY, world.used_today(Meter::SpareWrites));
    world.d1.commit(world, &[spent], 0).unwrap();
}

fn start_cron(world: &Rc<World>) -> Rc<Invocation> {
    let invocation = Invocation::on(world, world.any_machine());
    invocation.clone().scheduled();
    invocation
}

fn storm(world: &Rc<World>, workload: &Rc<Workload>) {
    let first_bookmark = world.d1.bookmark();
    if world.chance(500) {
        workload.add_domain();
    }
    if world.chance(8) {
        for _ in 0..if world.plan == Plan::Free { world.within(1..=6) } else { 2 } {
            workload.create_a_full_bulk();
        }
    }
    world.executor.run_out();
    world.weather.set(roll_weather(world));
    let suffers_damage = world.chance(200);
    let pauses = [0, 30, 300, 2 * SECOND, 30, 15 * SECOND, 300, 70 * SECOND, 100 * SECOND];
    let pauses = &pauses[..world.pick(&[4, 6, 8, 9])];
    let mut next_cron = world.now() + world.within(0..=MINUTE);
    for _ in 0..world.within(10..=60) {
        let longest = world.pick(pauses);
        let until = world.now() + world.within(0..=longest);
        while next_cron <= until {
            world.executor.run_until(next_cron);
            start_cron(world);
            let overlaps = world.chance(250);
            next_cron += if overlaps { world.within(0..=200) } else { MINUTE };
            if overlaps {
                world.count("crons overlap");
            }
        }
        world.executor.run_until(until);
        match world.below(100) {
            0..=54 => workload.step(),
            55..=57 => check_tables(world),
            58 => {
                let (index, fresh) =
                    (world.below(world.machines.borrow().len()), world.fresh_machine());
                world.machines.borrow_mut()[index] = fresh;
            }
            59..=64 if suffers_damage => harm_kv(world),
            65..=66 if suffers_damage => {
                restore_d1(world, first_bookmark);
                workload.receipts.take();
                workload.rebuild();
            }
            67 => Invocation::on(world, world.any_machine()).fill_kv(),
            _ => workload.visit_a_slug(),
        }
    }
    world.executor.run_out();
    world.weather.set(Weather::default());
}

/// What is left to do, or `None` once KV equals D1 and D1 knows it.
fn work_left(world: &World) -> Option<String> {
    let (ledger, kv) = (world.ledger.borrow(), world.kv.borrow());
    let is_unsettled = |key: &String| {
        let version = ledger.latest(key);
        version.is_some_and(|version| version.is_dirty)
            || kv.latest(key) != version.and_then(|version| version.entry.as_ref())
    };
    let in_kv = kv.keys_as_of(world.now());
    let mut keys = ledger.keys.keys().chain(&in_kv).filter(|key| *key != FOREIGN_KEY);
    let restamping = "SELECT id FROM tenants WHERE restamp_below IS NOT NULL";
    keys.find(|key| is_unsettled(key))
        .cloned()
        .or_else(|| world.d1.select(restamping, |row| row.get(0)).pop())
}

/// The cron runs within which KV converges, on a day with allowance left.
///
/// A slice of records takes one run to be written and three to settle, and one more goes to a
/// suspension's next slice or a stale read. Outside damage adds a pass of the sweep: the one that
/// the operator asks for, or else the one under way, the rest, and the next.
fn runs_allowed(world: &World, is_rebuilt: bool) -> usize {
    let (ledger, plan) = (world.ledger.borrow(), world.plan);
    let slices = |size: usize| ledger.keys.len().div_ceil(size).max(1);
    let reconciling = 1 + 4 * slices(RECONCILE_KEYS.on(plan).min(WRITES_PER_RUN.on(plan)));
    let pass = slices(SWEEP_KEYS.on(plan)) + slices(SWEEP_LIST_KEYS.on(plan)) + EXTRA_PAGES;
    match (ledger.is_damaged, is_rebuilt) {
        (false, _) => reconciling,
        (true, true) => reconciling + pass,
        (true, false) => reconciling + 2 * pass + (SWEEP_REST_MILLIS / MINUTE) as usize,
    }
}

fn is_capped(world: &World) -> bool {
    [Meter::KvReads, Meter::KvWrites, Meter::RowsWritten].into_iter().any(|it| world.is_spent(it))
}

fn has_no_spare_writes(world: &World) -> bool {
    let text = "SELECT spare_day, spare_writes FROM projection";
    let (day, spent): (i64, usize) = world.d1.select(text, |row| row.try_into())[0];
    day >= world.now() / DAY && spent >= Meter::SpareWrites.cap()
}

/// Edits do not wait for the spare budget.
fn settle_edits(world: &Rc<World>) {
    let open_edit = || {
        let ledger = world.ledger.borrow();
        let is_open = |key: &&String| ledger.has_open_edit(key) && !ledger.is_damaged;
        ledger.keys.keys().find(is_open).filter(|_| !is_capped(world)).cloned()
    };
    let (day, mut runs) = (world.now() / DAY, 0);
    while let Some(key) = open_edit().filter(|_| world.now() / DAY == day) {
        if runs == runs_allowed(world, false) {
            return world.report(Broken::NoConvergence, format!("{key} waits for the budget"));
        }
        start_cron(world);
        world.executor.run_until(world.now() + MINUTE);
        runs += 1;
    }
}

/// Runs the cron each minute until nothing is left.
fn converge(world: &Rc<World>, workload: &Rc<Workload>) {
    let executor = &world.executor;
    let is_rebuilt = world.ledger.borrow().is_damaged && world.chance(700);
    let (mut runs, mut days) = (0, 0);
    while let Some(left) = work_left(world) {
        if (is_capped(world) || has_no_spare_writes(world)) && days < 4 {
            let midnight = (world.now() / DAY + 1) * DAY;
            settle_edits(world);
            world.count("waited for midnight");
            executor.run_until(midnight + 5 * SECOND);
            (runs, days) = (0, days + 1);
            continue;
        }
        if runs == 0 && is_rebuilt {
            executor.run_until(world.now() + STALENESS_MILLIS);
            workload.rebuild();
            executor.run_out();
        }
        if runs == runs_allowed(world, is_rebuilt) {
            world.report(Broken::NoConvergence, format!("{left} is unsettled after {runs} runs"));
            break;
        }
        let next = world.now() + MINUTE;
        start_cron(world);
        if runs < 4 {
            workload.visit_a_slug();
        }
        executor.run_until(next);
        runs += 1;
    }
    executor.run_out();
    let is_small = world.ledger.borrow().keys.len() <= RECONCILE_KEYS.free;
    let kind = match (is_small, world.ledger.borrow().is_damaged, is_rebuilt) {
        (false, ..) => "most runs to converge: over 50 records",
        (true, false, _) => "most runs to converge",
        (true, true, true) => "most runs to converge: damaged and rebuilt",
        (true, true, false) => "most runs to converge: damaged",
    };
    world.tally.borrow_mut().insert(kind, runs as u64);
}

/// With the stores equal and the caches run out, every visit gets the last state.
fn visit_every_link(world: &Rc<World>) {
    world.executor.run_until(world.now() + OWN_WRITE_MILLIS);
    let mut ledger = world.ledger.borrow_mut();
    ledger.is_damaged = false;
    let mut keys: Vec<_> = ledger.keys.keys().take(20).cloned().collect();
    keys.extend(ledger.planted.drain().map(|(key, _)| key));
    drop(ledger);
    keys.iter().for_each(|key| visit_key(world, world.any_machine(), key));
    world.executor.run_out();
}

fn check_idle_cron(world: &Rc<World>) {
    let text =
        "SELECT sweep ->> 'phase' = 'resting' AND unixepoch(sweep ->> 'finished_at') IS NOT NULL,
                       unixepoch(sweep ->> 'finished_at') * 1000 FROM projection";
    let (is_resting, since): (Option<bool>, Option<i64>) =
        world.d1.select(text, |row| row.try_into())[0];
    let is_idle = is_resting == Some(true)
        && since.is_some_and(|since| world.now() + MINUTE < since + SWEEP_REST_MILLIS);
    if is_idle && work_left(world).is_none() && !world.is_spent(Meter::RowsWritten) {
        world.count("idle cron");
        let run = start_cron(world);
        world.executor.run_out();
        let cost = (run.queries.get(), run.kv_operations.get());
        if cost != (1, 0) {
            world.report(Broken::Budget, format!("an idle cron made {cost:?} calls to D1 and KV"));
        }
    }
}

/// Plays the schedule. What it broke is left in the world.
pub fn play(world: &Rc<World>) {
    world.d1.restore(0);
    let workload = Workload::new(world);
    set_out(world);
    storm(world, &workload);
    check_tables(world);
    converge(world, &workload);
    check_tables(world);
    check_receipts(world, &workload.receipts.borrow());
    visit_every_link(world);
    check_idle_cron(world);
}
