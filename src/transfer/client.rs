//! Whose work an import or export is, and where they reached the API.

use serde::{Deserialize, Serialize};

use crate::accounts::caller::Actor;
use crate::model::ids::TenantId;

#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    pub tenant: TenantId,
    pub actor: Actor,
    pub origin: String,
}
