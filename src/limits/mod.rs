//! Every bound, with its reason.

pub mod api;
pub mod clicks;
pub mod links;
pub mod projection;
pub mod redirect;
pub mod transfer;

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;
/// Spans of time are in milliseconds.
pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// The Cloudflare plan that the Worker runs on. It sets sizes and budgets, and nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Plan {
    Free,
    Paid,
}

/// A bound that depends on the plan.
pub struct ByPlan<T> {
    pub free: T,
    pub paid: T,
}

impl<T: Copy> ByPlan<T> {
    pub const fn on(&self, plan: Plan) -> T {
        match plan {
            Plan::Free => self.free,
            Plan::Paid => self.paid,
        }
    }
}
