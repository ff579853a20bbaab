//! Moving links in and out.
//!
//! The work is done in a Durable Object, which has 30 s of CPU on every plan, and an alarm. A Worker
//! sends it an `order` and passes the bytes through. For an import, `read` cuts the file into
//! records, and `import` stores them in slices and commits one at each alarm.

pub mod client;
pub mod export;
pub mod import;
mod marks;
pub mod object;
pub mod order;
mod read;
mod spelling;

use crate::http::{Body, Request};
use crate::isolate::App;
use crate::ports::Fault;
use crate::problem::Problem;
use import::{failures, runner, upload};
use object::Object;
use order::Order;
pub use read::check_size;
#[cfg(test)]
pub use read::{Delimiter, Outline, Reader, Record};

/// What a transfer object does with an order.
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
            object.put(runner::JOB, &id).await?;
            Ok(object.set_alarm(app.now()).await.map(|()| Body::Bytes(Vec::new()))?)
        }
        Order::FailedRows { id, tenant } => failures::download(app, &tenant, id).await,
        Order::Export { client, query, with_hashes } => {
            export::stream(app, client, query, with_hashes).await
        }
    }
}
