//! `Idempotency-Key`: a create that is sent again gets its first answer, and makes nothing new.

use serde::Deserialize;

use super::find;
use super::intent::{Action, Intent, Outcome, Written};
use super::write::Writer;
use crate::isolate::settings::Settings;
use crate::limits::Plan;
use crate::limits::api::{EXPIRED_ROWS, IDEMPOTENCY_KEY_BYTES, IDEMPOTENCY_MILLIS};
use crate::model::Map;
use crate::model::ids::LinkId;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Param, Statement, sql};
use crate::problem::{Code, Problem};

pub struct IdempotencyKey {
    key: String,
    /// Of the request. It is signed, since the request may hold a password.
    fingerprint: String,
}

pub struct Answer {
    pub outcomes: Vec<Outcome>,
    pub replayed: bool,
}

/// What is kept of an outcome.
type Kept = Result<LinkId, Problem>;

impl IdempotencyKey {
    pub fn new(settings: &Settings, key: String, request: &str) -> Result<Self, Problem> {
        if !(1..=IDEMPOTENCY_KEY_BYTES).contains(&key.len()) {
            return Err(Problem::invalid(
                "Idempotency-Key",
                format!("must be 1 to {IDEMPOTENCY_KEY_BYTES} bytes"),
            ));
        }
        Ok(Self { key, fingerprint: settings.admin_token.sign(request.as_bytes()) })
    }

    /// The first answer, with its links as they are now.
    async fn replay(&self, writer: &Writer<'_>) -> Result<Option<Answer>, Problem> {
        #[derive(Deserialize)]
        struct Row {
            fingerprint: String,
            outcomes: String,
        }
        let tenant = &writer.tenant.id;
        let text =
            "SELECT fingerprint, outcomes FROM idempotency_keys WHERE tenant = ?1 AND key = ?2";
        let select = sql!(text, tenant.as_str(), self.key.as_str());
        let Some(row) = writer.app.platform.query(select).await?.first::<Row>()? else {
            return Ok(None);
        };
        if row.fingerprint != self.fingerprint {
            return Err(Problem::of_field(
                Code::IdempotencyMismatch,
                "Idempotency-Key",
                "was used for a different request",
            ));
        }
        let kept: Vec<Kept> = serde_json::from_str(&row.outcomes).map_err(Fault::from)?;
        let ids: Vec<LinkId> = kept.iter().flatten().copied().collect();
        let mut links: Map<_, _> = find::many(writer.app, tenant, &ids)
            .await?
            .into_iter()
            .map(|link| (link.id, link))
            .collect();
        let outcome = |kept: Kept| {
            let link = links.remove(&kept?).ok_or_else(|| Problem::not_found("link"))?;
            Ok(Written { link, action: Some(Action::Create) })
        };
        Ok(Some(Answer { outcomes: kept.into_iter().map(outcome).collect(), replayed: true }))
    }

    /// A request that made nothing is not kept, so it can be mended and sent under the same key.
    fn keep(&self, writer: &Writer<'_>, outcomes: &[Outcome]) -> Vec<Statement> {
        let kept: Vec<Kept> = outcomes
            .iter()
            .map(|outcome| outcome.as_ref().map(|written| written.link.id).map_err(Clone::clone))
            .collect();
        let insert = sql!(
            "INSERT INTO idempotency_keys VALUES (?1, ?2, ?3, ?4, ?5)",
            writer.tenant.id.as_str(),
            self.key.as_str(),
            self.fingerprint.as_str(),
            Param::json(&kept),
            writer.app.now().plus(IDEMPOTENCY_MILLIS),
        );
        if kept.iter().any(Result::is_ok) { vec![insert] } else { Vec::new() }
    }
}

pub async fn write(
    writer: &Writer<'_>,
    intents: Vec<Result<Intent, Problem>>,
    key: Option<IdempotencyKey>,
) -> Result<Answer, Problem> {
    let fresh = |outcomes| Answer { outcomes, replayed: false };
    let Some(key) = key else { return writer.write(intents, &|_| Vec::new()).await.map(fresh) };
    if let Some(answer) = key.replay(writer).await? {
        return Ok(answer);
    }
    let written = writer.write(intents, &|outcomes| key.keep(writer, outcomes)).await;
    // A twin sent at the same moment may have won the key, or the slugs.
    let lost = match &written {
        Ok(outcomes) => outcomes.iter().all(Result::is_err),
        Err(problem) => problem.code == Code::Conflict,
    };
    if lost && let Some(answer) = key.replay(writer).await? {
        return Ok(answer);
    }
    written.map(fresh)
}

pub fn remove_expired(plan: Plan, now: Timestamp) -> Statement {
    let text = "DELETE FROM idempotency_keys WHERE (tenant, key) IN
                (SELECT tenant, key FROM idempotency_keys WHERE expires_at <= ?1 LIMIT ?2)";
    sql!(text, now, EXPIRED_ROWS.on(plan))
}
