//! Runs tasks one at a time in virtual time, so that a seed replays a run.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::future::{LocalBoxFuture, poll_fn};

/// When the tasks of one invocation are dropped. It can be brought forward at any time.
#[derive(Clone)]
pub struct Lease(Rc<Cell<i64>>);

impl Lease {
    pub fn open() -> Self {
        Self(Rc::new(Cell::new(i64::MAX)))
    }

    pub fn end_by(&self, time: i64) {
        self.0.set(self.0.get().min(time));
    }
}

struct Task {
    future: RefCell<Option<LocalBoxFuture<'static, ()>>>,
    lease: Lease,
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

enum Event {
    Resume(Rc<Task>, Option<Waker>),
    Call(Box<dyn FnOnce()>),
}

#[derive(Default)]
pub struct Executor {
    now: Cell<i64>,
    /// By time, and then in the order of their making.
    events: RefCell<BTreeMap<(i64, u64), Event>>,
    made: Cell<u64>,
    running: RefCell<Option<Rc<Task>>>,
    woken: Arc<Woken>,
}

impl Executor {
    pub fn now(&self) -> i64 {
        self.now.get()
    }

    fn push(&self, time: i64, event: Event) {
        self.made.set(self.made.get() + 1);
        self.events.borrow_mut().insert((time.max(self.now()), self.made.get()), event);
    }

    /// Something that happens whether or not anyone still waits for it.
    pub fn after(&self, millis: i64, call: impl FnOnce() + 'static) {
        self.push(self.now() + millis, Event::Call(Box::new(call)));
    }

    pub fn spawn(&self, lease: Lease, future: LocalBoxFuture<'static, ()>) {
        let task = Task { future: RefCell::new(Some(future)), lease };
        self.push(self.now(), Event::Resume(Rc::new(task), None));
    }

    pub fn sleep(self: &Rc<Self>, millis: i64) -> LocalBoxFuture<'static, ()> {
        let (executor, until, mut is_set) = (self.clone(), self.now() + millis, false);
        Box::pin(poll_fn(move |context| {
            if !is_set {
                is_set = true;
                let task = executor.running.borrow().clone().unwrap();
                executor.push(until, Event::Resume(task, Some(context.waker().clone())));
            } else if executor.now() >= until {
                return Poll::Ready(());
            }
            Poll::Pending
        }))
    }

    fn resume(&self, task: &Rc<Task>) {
        let mut future = task.future.borrow_mut();
        if self.now() >= task.lease.0.get() {
            *future = None;
        }
        self.running.replace(Some(task.clone()));
        let waker = Waker::from(self.woken.clone());
        while let Some(pending) = future.as_mut() {
            self.woken.0.store(false, Ordering::Relaxed);
            if pending.as_mut().poll(&mut Context::from_waker(&waker)).is_ready() {
                *future = None;
            } else if !self.woken.0.load(Ordering::Relaxed) {
                break;
            }
        }
        self.running.take();
    }

    /// Runs everything that is due by `time`, and leaves the clock there.
    pub fn run_until(&self, time: i64) {
        while self.events.borrow().first_key_value().is_some_and(|((due, _), _)| *due <= time) {
            self.step();
        }
        self.now.set(time.max(self.now()));
    }

    pub fn run_out(&self) {
        while self.step() {}
    }

    fn step(&self) -> bool {
        let Some(((time, _), event)) = self.events.borrow_mut().pop_first() else { return false };
        self.now.set(time);
        match event {
            Event::Call(call) => call(),
            Event::Resume(task, waker) => {
                waker.into_iter().for_each(Waker::wake);
                self.resume(&task);
            }
        }
        true
    }
}
