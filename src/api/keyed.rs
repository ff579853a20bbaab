//! Creates that are sent under an `Idempotency-Key`.

use super::frame::input::{body_text, parse};
#[cfg(test)]
use super::frame::operation::Operation;
use super::frame::{Call, Input};
use crate::limits::api::BODY_BYTES;
use crate::links::idempotency::IdempotencyKey;
use crate::links::input::NewLink;
use crate::problem::Problem;

/// A JSON body, with the `Idempotency-Key` that it was sent under.
pub(super) struct Keyed<T>(pub T, pub Option<IdempotencyKey>);

impl<T: serde::de::DeserializeOwned> Keyed<T> {
    pub async fn read_up_to(call: &Call<'_>, max_bytes: usize) -> Result<Self, Problem> {
        let text = body_text(call, max_bytes).await?;
        let key = call
            .request
            .header("idempotency-key")
            .map(|key| IdempotencyKey::new(call.settings, key, &text));
        Ok(Self(parse(&text)?, key.transpose()?))
    }
}

impl Input for Keyed<NewLink> {
    async fn read(call: &Call<'_>) -> Result<Self, Problem> {
        Self::read_up_to(call, BODY_BYTES).await
    }

    #[cfg(test)]
    fn describe(operation: &mut Operation<'_>) {
        describe_keyed::<NewLink>(operation);
    }
}

#[cfg(test)]
pub(super) fn describe_keyed<T: schemars::JsonSchema>(operation: &mut Operation<'_>) {
    operation.json_body::<T>(true);
    operation.header(
        "Idempotency-Key",
        "For a day, the same request under this key creates nothing more.",
        "^.{1,255}$",
    );
}

pub(super) fn replay_header(replayed: bool) -> Vec<(&'static str, String)> {
    Vec::from_iter(replayed.then(|| ("idempotent-replayed", "true".to_owned())))
}
