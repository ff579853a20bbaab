//! A tenant's store, as a Worker sees it.

use serde::de::DeserializeOwned;

use super::protocol::{Call, Ticket};
use super::query::{Clicks, Page, Selection, Stats, StatsQuery};
use super::store::Loaded;
use crate::http::Body;
use crate::limits::clicks::{CALL_RESEND_MILLIS, CALL_SENDS, QUICK_CALL_MILLIS};
use crate::model::ids::{LinkId, TenantId};
use crate::ports::{Fault, Platform};
use crate::problem::Problem;

#[derive(Clone, Copy)]
pub struct ClickStore<'a> {
    platform: &'a dyn Platform,
    tenant: &'a TenantId,
}

impl<'a> ClickStore<'a> {
    pub fn of(platform: &'a dyn Platform, tenant: &'a TenantId) -> Self {
        Self { platform, tenant }
    }

    pub async fn stats(self, query: StatsQuery) -> Result<Stats, Problem> {
        self.call(Call::Stats(query), &[]).await
    }

    pub async fn latest(self, page: Page) -> Result<Clicks, Problem> {
        self.call(Call::Latest(page), &[]).await
    }

    pub async fn export(self, selection: Selection) -> Result<Body, Problem> {
        self.relay(Call::Export(selection)).await
    }

    /// Each link's clicks by people, ever, in the order asked.
    pub async fn totals(self, links: Vec<LinkId>) -> Result<Vec<u64>, Fault> {
        self.call(Call::Totals(links), &[]).await.map_err(Problem::into_fault)
    }

    /// Whether this visit may have one of the link's `max_clicks`. It takes at most one.
    pub async fn take_slot(self, link: LinkId, max_clicks: u64) -> Result<bool, Fault> {
        let visit = Ticket::new(self.platform, self.platform.now())?;
        self.call(Call::TakeSlot { link, max_clicks, visit }, &[])
            .await
            .map_err(Problem::into_fault)
    }

    pub async fn slots_taken(self, links: Vec<LinkId>) -> Result<Vec<u64>, Fault> {
        self.call(Call::SlotsTaken(links), &[]).await.map_err(Problem::into_fault)
    }

    pub async fn erase(self, link: LinkId) -> Result<(), Problem> {
        let mut next = Some(0);
        while let Some(from) = next {
            next = self.call(Call::Erase { link, from }, &[]).await?;
        }
        Ok(())
    }

    pub async fn backup(self) -> Result<Body, Problem> {
        self.relay(Call::Backup).await
    }

    pub async fn load(self, line: &[u8]) -> Result<Loaded, Problem> {
        self.call(Call::Load, line).await
    }

    async fn relay(self, call: Call) -> Result<Body, Problem> {
        Ok(Body::Relayed(self.platform.relay_from_store(self.tenant, &call.message(&[])).await?))
    }

    async fn call<T: DeserializeOwned>(self, call: Call, payload: &[u8]) -> Result<T, Problem> {
        read(&self.ask(&call.message(payload), call.patience_millis()).await?)
    }

    /// Every call is safe to repeat, and a deploy or a move resets an object in mid-call.
    async fn ask(self, message: &[u8], patience_millis: i64) -> Result<Vec<u8>, Fault> {
        let mut sends = 1;
        loop {
            match self.platform.ask_store(self.tenant, message, patience_millis).await {
                Err(Fault::Transient(_)) if sends < CALL_SENDS => {
                    self.platform.sleep(CALL_RESEND_MILLIS * i64::from(sends)).await;
                    sends += 1;
                }
                outcome => return outcome,
            }
        }
    }

    /// One attempt, for a caller with retries of its own.
    pub(super) async fn send<T: DeserializeOwned>(self, message: &[u8]) -> Result<T, Problem> {
        read(&self.platform.ask_store(self.tenant, message, QUICK_CALL_MILLIS).await?)
    }
}

fn read<T: DeserializeOwned>(reply: &[u8]) -> Result<T, Problem> {
    let reply: Reply<'_> = serde_json::from_slice(reply).map_err(Fault::from)?;
    Ok(serde_json::from_str(reply?.get()).map_err(Fault::from)?)
}

/// The value stays text at first, so that the wasm holds one reader of this shape.
type Reply<'a> = Result<&'a serde_json::value::RawValue, Problem>;
