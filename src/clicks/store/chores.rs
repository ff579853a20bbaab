//! The night's work: deleting yesterday's salt, compacting, and applying the retention setting.

use super::host::run;
use super::state::Store;
use crate::limits::clicks::{CHORES_RETRY_MILLIS, RECEIPT_MILLIS};
use crate::model::time::{DAY, Timestamp};
use crate::ports::Fault;

/// Reads the var `CLICK_RETENTION_DAYS`. `None` keeps clicks for good.
pub fn retention_days(setting: Option<String>) -> Result<Option<u16>, &'static str> {
    let advice = "The setting CLICK_RETENTION_DAYS must be from 1 to 65535. All clicks are kept.";
    let parse = |text: &str| text.parse().ok().filter(|days| *days > 0).ok_or(advice);
    setting.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(parse).transpose()
}

impl Store {
    /// The alarm. Cloudflare drops one after six failures, so a failure sets a new one instead.
    pub async fn wake(&self) -> Result<(), Fault> {
        let next = match self.chores() {
            Ok(unfinished) => self.next_chores(unfinished),
            Err(fault) => {
                self.host.log("click_chores_failed", &fault.to_string());
                self.host.now().plus(CHORES_RETRY_MILLIS)
            }
        };
        self.set_alarm(next).await
    }

    /// Says whether there is more to do.
    fn chores(&self) -> Result<bool, Fault> {
        self.create_tables()?;
        let horizon = self.host.now().plus(-RECEIPT_MILLIS);
        run!(self, "DELETE FROM salts WHERE day < ?1", horizon.day())?;
        run!(self, "DELETE FROM slots WHERE at < ?1", horizon)?;
        self.forget_receipts(horizon)?;
        self.compact()?;
        self.retention_cutoff().map_or(Ok(false), |cutoff| self.expire(cutoff))
    }

    /// At once, or as soon after midnight as no batch of the day before can arrive.
    pub(super) fn next_chores(&self, at_once: bool) -> Timestamp {
        let now = self.host.now();
        if at_once { now } else { now.plus(-RECEIPT_MILLIS).next_midnight().plus(RECEIPT_MILLIS) }
    }

    /// A setting that cannot be read deletes nothing.
    pub(super) fn retention_cutoff(&self) -> Option<Timestamp> {
        let days = retention_days(self.host.retention()).unwrap_or_else(|advice| {
            self.host.log("bad_setting", advice);
            None
        })?;
        Some(Timestamp::from_millis((self.host.now().day() - i64::from(days)) * DAY))
    }

    /// Setting an alarm is a written row, so one that is soon enough is left alone.
    pub(super) async fn wake_by(&self, time: Timestamp) -> Result<(), Fault> {
        if self.alarm.get().is_none_or(|alarm| alarm <= self.host.now()) {
            self.alarm.set(self.host.alarm().await?);
        }
        match self.alarm.get() {
            Some(alarm) if alarm <= time => Ok(()),
            _ => self.set_alarm(time).await,
        }
    }

    async fn set_alarm(&self, time: Timestamp) -> Result<(), Fault> {
        self.alarm.take();
        self.host.set_alarm(time).await?;
        self.alarm.set(Some(time));
        Ok(())
    }
}
