//! How many lookups that find nothing may reach D1, so that a flood of junk cannot overload it.

use crate::limits::redirect::{
    FRUITLESS_PER_CLIENT, FRUITLESS_PER_ISOLATE, FRUITLESS_WINDOW_MILLIS,
};
use crate::model::Map;
use crate::model::time::Timestamp;

#[derive(Default)]
pub struct FruitlessBudget {
    window_ends: Timestamp,
    /// Lookups that found nothing or are still under way.
    spent: u32,
    /// At most one entry for each unit of `spent`.
    by_client: Map<String, u32>,
}

impl FruitlessBudget {
    /// Takes a lookup from the budget, or says in how many seconds there will be one.
    pub fn admit(&mut self, client: &str, now: Timestamp) -> Result<(), u32> {
        if now >= self.window_ends {
            *self = Self { window_ends: now.plus(FRUITLESS_WINDOW_MILLIS), ..Self::default() };
        }
        let by_client = self.by_client.get(client).copied().unwrap_or(0);
        if self.spent >= FRUITLESS_PER_ISOLATE || by_client >= FRUITLESS_PER_CLIENT {
            return Err(((self.window_ends.millis() - now.millis()) as u32).div_ceil(1000));
        }
        self.spent += 1;
        Ok(())
    }

    /// The lookup found a record, or D1 failed: neither is the client's doing.
    pub fn refund(&mut self) {
        self.spent = self.spent.saturating_sub(1);
    }

    pub fn charge(&mut self, client: String) {
        *self.by_client.entry(client).or_default() += 1;
    }
}
