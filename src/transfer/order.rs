//! What a Worker asks of a transfer object.

use serde::{Deserialize, Serialize};

use super::client::Client;
use super::export::ExportQuery;
use super::import::options::Options;
use crate::accounts::new_id;
use crate::http::{Body, Request};
use crate::isolate::App;
use crate::model::ids::TenantId;
use crate::ports::Fault;
use crate::problem::Problem;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// The file is the body.
    Import {
        id: String,
        client: Client,
        options: Options,
    },
    /// Has the import look at its job now.
    Wake {
        id: String,
    },
    FailedRows {
        id: String,
        tenant: TenantId,
    },
    Export {
        client: Client,
        query: ExportQuery,
        with_hashes: bool,
    },
}

impl Order {
    /// An import has an object of its own, and any other order goes to a new one.
    pub async fn send(&self, app: &App, upload: Option<&dyn Request>) -> Result<Body, Problem> {
        let name = match self {
            Self::Import { id, .. } | Self::Wake { id } => id.clone(),
            Self::FailedRows { .. } | Self::Export { .. } => new_id(app, "read")?,
        };
        let order = serde_json::to_string(self).map_err(Fault::from)?;
        match app.platform.order_transfer(&name, &order, upload.and_then(Request::stream)).await? {
            Ok(answer) => Ok(Body::Relayed(answer)),
            Err(refusal) => Err(serde_json::from_str(&refusal).map_err(Fault::from)?),
        }
    }
}
