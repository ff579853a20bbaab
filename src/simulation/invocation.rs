//! One request or cron run: the platform as it sees it, and the ways in which it can end early.

use std::any::Any;
use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use super::executor::Lease;
use super::world::{Broken, Machine, World};
use crate::http::{Body, BodyError, Locale, Method, Request, Response, Sender, Sent};
use crate::isolate::App;
use crate::limits::Plan;
use crate::model::ids::TenantId;
use crate::model::secret::digest;
use crate::model::time::{SECOND, Timestamp};
use crate::ports::{
    Background, ClickStores, Clock, Entropy, Fault, Kdf, Limiter, Log, RateLimit, Vars,
};
use crate::projection::fill;
use crate::{cron, front};

pub const DEFAULT_HOST: &str = "go.example.com";
const ADMIN_TOKEN: &str = "the-operator-token-of-the-simulation";
const WAIT_UNTIL_MILLIS: i64 = 30 * SECOND;

/// Faults are sorted by their text, as the real adapters sort them.
pub fn fault(message: &str) -> Fault {
    Fault::from_message(message.to_owned())
}

pub struct Invocation {
    pub id: u64,
    pub world: Rc<World>,
    pub machine: Rc<Machine>,
    pub began_at: i64,
    pub kv_operations: Cell<usize>,
    pub queries: Cell<usize>,
    /// The D1 session's bookmark.
    pub session: Cell<Option<usize>>,
    pub met_d1_fault: Cell<bool>,
    lease: Lease,
}

impl Invocation {
    pub fn on(world: &Rc<World>, machine: Rc<Machine>) -> Rc<Self> {
        Rc::new(Self {
            id: world.serial(),
            world: world.clone(),
            machine,
            began_at: world.now(),
            kv_operations: Cell::default(),
            queries: Cell::default(),
            session: Cell::default(),
            met_d1_fault: Cell::default(),
            lease: Lease::open(),
        })
    }

    fn app(self: &Rc<Self>) -> App {
        App { platform: self.clone(), isolate: self.machine.isolate.clone() }
    }

    /// `then` is never called if the invocation is dropped before it answers.
    pub fn fetch(self: Rc<Self>, call: Call, then: impl FnOnce(&Self, Response) + 'static) {
        let (executor, lease) = (self.world.executor.clone(), self.lease.clone());
        let task = async move {
            let (world, id) = (&self.world, self.id);
            world.trace(format_args!("#{id} on {}: {call}", self.machine.id));
            let response = front::answer(&self.app(), &call).await;
            let Response { status, location, .. } = &response;
            world.trace(format_args!("#{id}: {status} {location:?} {:.300}", text_of(&response)));
            self.lease.end_by(world.now() + WAIT_UNTIL_MILLIS);
            then(&self, response);
        };
        executor.spawn(lease, Box::pin(task));
    }

    pub fn scheduled(self: Rc<Self>) {
        let (executor, lease) = (self.world.executor.clone(), self.lease.clone());
        let task = async move {
            self.world.trace(format_args!("#{}: cron", self.id));
            let run = cron::run(&self.app(), false).await;
            self.world.trace(format_args!("#{}: {run:?}", self.id));
            self.lease.end_by(self.world.now() + WAIT_UNTIL_MILLIS);
        };
        executor.spawn(lease, Box::pin(task));
    }

    /// What an import does once its rows are in D1.
    pub fn fill_kv(self: Rc<Self>) {
        let (executor, lease) = (self.world.executor.clone(), self.lease.clone());
        let task = async move {
            let goes_on = fill::next(&self.app()).await;
            self.world.trace(format_args!("#{} filled KV: {goes_on:?}", self.id));
        };
        executor.spawn(lease, Box::pin(task));
    }

    /// Every await of the product ends here, so any of them can be its last.
    pub fn wait(&self, millis: i64) -> LocalBoxFuture<'static, ()> {
        let world = &self.world;
        if world.chance(world.weather.get().task_is_dropped) {
            world.count("task dropped");
            self.lease.end_by(world.now());
        }
        world.executor.sleep(millis)
    }

    pub fn require(&self, holds: bool, limit: &str) {
        if !holds {
            self.world.report(Broken::PlatformLimit, format!("#{} went past {limit}", self.id));
        }
    }
}

impl Clock for Invocation {
    fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.world.now() + self.machine.skew)
    }

    fn sleep(&self, millis: i64) -> LocalBoxFuture<'static, ()> {
        self.wait(millis)
    }
}

impl Entropy for Invocation {
    fn fill(&self, bytes: &mut [u8]) -> Result<(), Fault> {
        self.world.fill(bytes);
        Ok(())
    }
}

impl Vars for Invocation {
    fn var(&self, name: &'static str) -> Option<String> {
        match name {
            "ADMIN_TOKEN" => Some(ADMIN_TOKEN.into()),
            "PLAN" if self.world.plan == Plan::Paid => Some("paid".into()),
            "DEFAULT_HOST" if self.world.has_default_host => Some(DEFAULT_HOST.into()),
            _ => None,
        }
    }

    fn is_bound(&self, _: &'static str) -> bool {
        true
    }
}

impl Background for Invocation {
    fn wait_until(&self, task: LocalBoxFuture<'static, ()>) {
        self.world.executor.spawn(self.lease.clone(), task);
    }
}

impl Log for Invocation {
    fn log(&self, event: &'static str, detail: &str) {
        self.world.trace(format_args!("#{} logs {event}: {detail}", self.id));
    }

    fn request_id(&self) -> String {
        self.id.to_string()
    }
}

#[async_trait(?Send)]
impl Limiter for Invocation {
    async fn admit(&self, _: RateLimit, _: &str) -> Result<bool, Fault> {
        Ok(true)
    }
}

#[async_trait(?Send)]
impl Kdf for Invocation {
    async fn pbkdf2(&self, password: &str, salt: &[u8], _: u32) -> Result<Vec<u8>, Fault> {
        Ok(digest(&[password.as_bytes(), salt]).to_vec())
    }
}

/// Stores that take every batch and know no totals. Clicks have tests of their own.
#[async_trait(?Send)]
impl ClickStores for Invocation {
    async fn ask_store(&self, _: &TenantId, message: &[u8], _: i64) -> Result<Vec<u8>, Fault> {
        let is_batch = message.starts_with(br#"{"ingest""#);
        is_batch.then(|| br#"{"Ok":null}"#.to_vec()).ok_or(Fault::Other("not modelled".into()))
    }

    async fn relay_from_store(&self, _: &TenantId, _: &[u8]) -> Result<Box<dyn Any>, Fault> {
        Err(Fault::Other("not modelled".into()))
    }
}

#[async_trait(?Send)]
impl crate::ports::Transfers for Invocation {
    async fn order_transfer(
        &self,
        _: &str,
        _: &str,
        _: Option<Box<dyn Any>>,
    ) -> Result<Result<Box<dyn Any>, String>, Fault> {
        Err(Fault::Other("not modelled".into()))
    }
}

/// A request.
#[derive(Clone)]
pub struct Call {
    method: Method,
    url: String,
    headers: Vec<(&'static str, String)>,
    body: String,
    is_read: Cell<bool>,
}

impl Call {
    pub fn visit(host: &str, path: &str) -> Self {
        let url = format!("https://{host}/{path}");
        let (headers, body) = Default::default();
        Self { method: Method::Get, url, headers, body, is_read: Cell::new(false) }
    }

    /// The operator's, acting as `tenant`. A null body is none.
    pub fn api(tenant: &str, method: Method, path: &str, body: &Value) -> Self {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        Self { method, body, ..Self::visit(DEFAULT_HOST, &format!("v1/{path}")) }
            .with("x-tenant", tenant)
            .with("authorization", &format!("Bearer {ADMIN_TOKEN}"))
            .with("content-type", "application/json")
    }

    fn find(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| *other == name).map(|(_, value)| value.as_str())
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self.headers.push((name, value.to_owned()));
        self
    }
}

impl std::fmt::Display for Call {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let tenant = self.header("x-tenant").unwrap_or_default();
        write!(out, "{tenant} {} {} {:.400}", self.method.name(), self.url, self.body)
    }
}

impl Sent for Call {
    fn sender(&self) -> Sender<'_> {
        let header = |name| self.find(name).unwrap_or_default();
        let (address, user_agent) = (header("cf-connecting-ip"), header("user-agent"));
        Sender { address, user_agent, ..Sender::default() }
    }
}

#[async_trait(?Send)]
impl Request for Call {
    fn method(&self) -> Method {
        self.method
    }

    fn url(&self) -> &str {
        &self.url
    }

    fn header(&self, name: &'static str) -> Option<String> {
        self.find(name).map(str::to_owned)
    }

    fn locale(&self) -> Locale<'_> {
        Locale::default()
    }

    async fn chunk(&self) -> Result<Option<Vec<u8>>, BodyError> {
        Ok((!self.is_read.replace(true)).then(|| self.body.clone().into_bytes()))
    }
}

pub fn text_of(response: &Response) -> &str {
    match &response.body {
        Body::Bytes(bytes) => str::from_utf8(bytes).unwrap(),
        _ => "",
    }
}
