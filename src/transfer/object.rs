//! What a transfer object needs from its runtime.

use async_trait::async_trait;

use crate::model::time::Timestamp;
use crate::ports::Fault;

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
