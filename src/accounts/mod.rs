//! Tenants, their keys, sign-ins, and who is making a request.

pub mod caller;
pub mod keys;
pub mod sign_ins;
pub mod tenants;

use crate::isolate::App;
use crate::ports::Fault;

/// A public id that sorts by age.
pub fn new_id(app: &App, prefix: &str) -> Result<String, Fault> {
    Ok(format!("{prefix}_{:011x}{:010x}", app.now().millis(), app.random()? >> 24))
}
