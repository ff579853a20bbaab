//! What every route is made of. A route's handler, its access and its entry in the OpenAPI
//! document all come from one `route!`, and the entry is drawn from the handler's own types.

pub mod access;
mod call;
pub mod input;
pub mod lines;
#[cfg(test)]
pub mod operation;
pub mod output;

use futures_util::future::LocalBoxFuture;

use crate::http::{Method, Response};
use crate::problem::Problem;
pub use access::Access;
pub use call::Call;
pub use input::{Input, Json, Path, Query};
pub use output::{Created, NoContent, Output};

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub access: Access,
    pub run: for<'a> fn(&'a Call<'a>) -> LocalBoxFuture<'a, Result<Response, Problem>>,
    /// Only the test that writes the document has this, so none of it is in the Worker.
    #[cfg(test)]
    pub describe: fn(&mut operation::Operation<'_>),
}

impl Route {
    /// If the route's path fits, the segment in the place of its parameter, or else "".
    pub fn fit<'a>(&self, path: &'a str) -> Option<&'a str> {
        let mut segments = path.split('/');
        let mut parameter = "";
        for pattern in self.path.split('/').skip(1) {
            match segments.next()? {
                segment if pattern.starts_with('{') && !segment.is_empty() => parameter = segment,
                segment if segment == pattern => {}
                _ => return None,
            }
        }
        segments.next().is_none().then_some(parameter)
    }
}

pub async fn run<I: Input, O: Output>(
    call: &Call<'_>,
    handler: impl AsyncFn(&Call<'_>, I) -> Result<O, Problem>,
) -> Result<Response, Problem> {
    // Monitors add a parameter to a public route to get past caches.
    if !I::TAKES_QUERY && call.caller.is_some() {
        input::refuse_query(call)?;
    }
    handler(call, I::read(call).await?).await?.respond()
}

#[cfg(test)]
pub fn describe<I: Input, O: Output>(
    operation: &mut operation::Operation<'_>,
    _: impl AsyncFn(&Call<'_>, I) -> Result<O, Problem>,
) {
    I::describe(operation);
    O::describe(operation);
}

/// `route!(Get "/v1/things/{id}", access, handler, "Summary")`. The handler's name is the
/// operation's id, and what follows a newline in the summary is its description.
macro_rules! route {
    ($method:ident $path:literal, $access:expr, $handler:ident, $summary:literal) => {
        $crate::api::frame::Route {
            method: $crate::http::Method::$method,
            path: $path,
            access: $access,
            run: |call| Box::pin($crate::api::frame::run(call, $handler)),
            #[cfg(test)]
            describe: |operation| {
                operation.name(stringify!($handler), $summary);
                $crate::api::frame::describe(operation, $handler);
            },
        }
    };
}
pub(crate) use route;
