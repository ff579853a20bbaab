//! All that one schedule holds: its dice, its stores, its isolates and what went wrong.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::rc::Rc;

use super::d1::Database;
use super::executor::Executor;
use super::kv::Namespace;
use super::ledger::Ledger;
use crate::isolate::Isolate;
use crate::limits::Plan;
use crate::model::time::{DAY, SECOND};

pub const LOCATIONS: usize = 3;
/// How far an isolate's clock may be from the true time, either way.
pub const SKEW_MILLIS: i64 = 2 * SECOND;

/// How often each fault strikes, in parts per thousand. Stale reads, short list pages and the 429
/// are not here, since they never stop.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weather {
    pub kv_read_fails: u32,
    pub kv_write_fails: u32,
    pub kv_write_is_late: u32,
    pub d1_fails: u32,
    pub d1_is_slow: u32,
    pub replica_answers: u32,
    pub task_is_dropped: u32,
}

/// The Free plan's daily allowances that the Worker can run into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meter {
    KvReads,
    KvWrites,
    KvDeletes,
    KvLists,
    RowsWritten,
    /// Those of the KV writes that carry no edit. This bound is the product's own.
    SpareWrites,
}

impl Meter {
    pub fn cap(self) -> usize {
        match self {
            Self::KvReads | Self::RowsWritten => 100_000,
            Self::KvWrites | Self::KvDeletes | Self::KvLists => 1000,
            Self::SpareWrites => Self::KvWrites.cap() / 2,
        }
    }
}

/// The promise that a schedule broke.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Broken {
    WrongAnswer,
    Drift,
    LostOrDoubledWrite,
    Miscount,
    WrongRecord,
    Cycle,
    Tenancy,
    Budget,
    PlatformLimit,
    NoConvergence,
}

/// An isolate, where it runs, and how wrong its clock is.
pub struct Machine {
    pub id: u64,
    pub isolate: Rc<Isolate>,
    pub location: usize,
    pub skew: i64,
}

/// What happened in a schedule and how often, to show that the faults and actions all occur.
pub type Tally = BTreeMap<&'static str, u64>;

pub struct World {
    pub executor: Rc<Executor>,
    pub plan: Plan,
    pub has_default_host: bool,
    /// Has the platform mark a record clean as its write lands, as a careless writer would.
    pub writers_mark_clean: bool,
    pub weather: Cell<Weather>,
    pub kv: RefCell<Namespace>,
    pub d1: Rc<Database>,
    pub ledger: RefCell<Ledger>,
    pub machines: RefCell<Vec<Rc<Machine>>>,
    pub breach: RefCell<Option<(Broken, String)>>,
    pub tally: RefCell<Tally>,
    pub is_traced: bool,
    dice: RefCell<fastrand::Rng>,
    meters: RefCell<BTreeMap<(Meter, i64), usize>>,
    serial: Cell<u64>,
}

impl World {
    pub fn new(seed: u64, d1: Rc<Database>) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        let world = Self {
            executor: Rc::default(),
            plan: if dice.bool() { Plan::Free } else { Plan::Paid },
            has_default_host: dice.bool(),
            writers_mark_clean: false,
            weather: Cell::default(),
            kv: RefCell::default(),
            d1,
            ledger: RefCell::default(),
            machines: RefCell::default(),
            breach: RefCell::default(),
            tally: RefCell::default(),
            is_traced: false,
            dice: RefCell::new(dice),
            meters: RefCell::default(),
            serial: Cell::default(),
        };
        let isolates = world.pick(&[1, 2, 4, 6]);
        world.machines.replace((0..isolates).map(|_| world.fresh_machine()).collect());
        world
    }

    pub fn fresh_machine(&self) -> Rc<Machine> {
        Rc::new(Machine {
            id: self.serial(),
            isolate: Rc::default(),
            location: self.below(LOCATIONS),
            skew: self.within(-SKEW_MILLIS..=SKEW_MILLIS),
        })
    }

    pub fn any_machine(&self) -> Rc<Machine> {
        self.pick(&self.machines.borrow())
    }

    pub fn now(&self) -> i64 {
        self.executor.now()
    }

    /// A number that nothing else in this schedule has.
    pub fn serial(&self) -> u64 {
        self.serial.replace(self.serial.get() + 1) + 1
    }

    pub fn chance(&self, per_thousand: u32) -> bool {
        self.dice.borrow_mut().u32(..1000) < per_thousand
    }

    pub fn within(&self, range: RangeInclusive<i64>) -> i64 {
        self.dice.borrow_mut().i64(range)
    }

    pub fn below(&self, end: usize) -> usize {
        self.dice.borrow_mut().u32(..end as u32) as usize
    }

    pub fn pick<T: Clone>(&self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Up to `most`, and often exactly that, since faults hide at the bounds.
    pub fn up_to(&self, most: i64) -> i64 {
        if self.chance(250) { most } else { self.within(0..=most) }
    }

    pub fn fill(&self, bytes: &mut [u8]) {
        self.dice.borrow_mut().fill(bytes);
    }

    pub fn used_today(&self, meter: Meter) -> usize {
        self.meters.borrow().get(&(meter, self.now() / DAY)).copied().unwrap_or(0)
    }

    pub fn is_spent(&self, meter: Meter) -> bool {
        self.plan == Plan::Free && self.used_today(meter) >= meter.cap()
    }

    /// Says whether there was any allowance left to draw on.
    pub fn draw(&self, meter: Meter, amount: usize) -> bool {
        let was_spent = self.is_spent(meter);
        *self.meters.borrow_mut().entry((meter, self.now() / DAY)).or_default() += amount;
        !was_spent
    }

    pub fn count(&self, event: &'static str) {
        *self.tally.borrow_mut().entry(event).or_default() += 1;
        self.trace(format_args!("({event})"));
    }

    pub fn trace(&self, line: fmt::Arguments<'_>) {
        if self.is_traced {
            eprintln!("{} {line}", self.now());
        }
    }

    /// Keeps the first breach, which the later ones may only follow from.
    pub fn report(&self, broken: Broken, detail: String) {
        self.trace(format_args!("BROKEN {broken:?}: {detail}"));
        self.breach.borrow_mut().get_or_insert((broken, format!("at {}: {detail}", self.now())));
    }
}
