//! What a transfer object does with an order, and what it needs from its runtime.

use async_trait::async_trait;

use super::export;
use super::import::{failures, upload};
use super::order::Order;
use crate::http::{Body, Request};
use crate::isolate::App;
use crate::model::time::Timestamp;
use crate::ports::Fault;
use crate::problem::Problem;

/// Takes the next bytes, and whether they are the last. `None` if they are not in its encoding.
pub type Decoder = Box<dyn Fn(&[u8], bool) -> Option<String>>;

#[async_trait(?Send)]
pub trait Object {
    async fn get(&self, key: &str) -> Result<Option<String>, Fault>;
    async fn put(&self, key: &str, value: &str) -> Result<(), Fault>;
    /// Removes all that is stored, the alarm included.
    async fn clear(&self) -> Result<(), Fault>;
    async fn set_alarm(&self, at: Timestamp) -> Result<(), Fault>;
    /// The runtime's own, whose tables would otherwise be in the wasm. It drops a byte-order mark.
    fn decoder(&self, encoding: &str) -> Option<Decoder>;
}

pub async fn answer(
    app: &App,
    object: &dyn Object,
    order: &str,
    request: &dyn Request,
) -> Result<Body, Problem> {
    match serde_json::from_str(order).map_err(Fault::from)? {
        Order::Import { id, client, options } => {
            let started = upload::start(app, object, request, id, client, options).await?;
            Ok(Body::Bytes(serde_json::to_vec(&started).map_err(Fault::from)?))
        }
        Order::Wake { id } => {
            // An object that has lost its storage must still find its job, to end it.
            object.put(super::import::runner::JOB, &id).await?;
            Ok(object.set_alarm(app.now()).await.map(|()| Body::Bytes(Vec::new()))?)
        }
        Order::FailedRows { id, tenant } => failures::download(app, &tenant, id).await,
        Order::Export { client, query, with_hashes } => {
            export::stream(app, client, query, with_hashes).await
        }
    }
}
