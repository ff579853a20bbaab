//! The one way in which links are written: read what is needed, plan, commit, and plan again if
//! another write got in between. The number of queries does not grow with the number of links.

use super::commit::{self, Batch};
use super::intent::{Intent, Outcome, Written};
use super::plan::{Facts, Plan, Planner};
use super::{password, store};
use crate::accounts::caller::Actor;
use crate::accounts::tenants::Tenant;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::links::{
    GENERATED_SLUG_CHARS, PASSWORDS_PER_WRITE, RACE_PAUSE_MILLIS, WRITE_ROUND_TRIPS,
};
use crate::limits::projection::FILLS_PER_REQUEST;
use crate::model::ids::LinkId;
use crate::model::patch::Patch;
use crate::model::secret::encode;
use crate::model::time::Timestamp;
use crate::ports::{Fault, Statement, random};
use crate::problem::{Code, Problem};
use crate::projection::records::{self, Fill, Pace, Staged};
use crate::projection::writer::{publish, publish_rows};
use crate::routing::survey::{Survey, is_stale};

/// Makes, from the outcomes, statements that commit with the links or not at all. They go first
/// in the batch, and may be sent twice. If one breaks a constraint of its own table, the write
/// ends with [`Code::Conflict`].
pub type Rider<'a> = &'a dyn Fn(&[Outcome]) -> Vec<Statement>;

pub struct Writer<'a> {
    pub app: &'a App,
    pub settings: &'a Settings,
    pub tenant: &'a Tenant,
    pub actor: Actor,
}

/// The state of one write across its attempts.
struct Attempts<'a> {
    writer: &'a Writer<'a>,
    facts: Facts,
    targets: Vec<LinkId>,
    round_trips: u32,
    races_lost: u32,
}

impl Writer<'_> {
    pub async fn write_one(&self, intent: Intent) -> Result<Written, Problem> {
        let outcome = self.write(vec![Ok(intent)], &|_| Vec::new()).await?.pop();
        outcome.unwrap_or_else(|| Err(Fault::malformed().into()))
    }

    /// Gives an outcome for each intent, in order. One that is refused does not hold back the rest.
    pub async fn write(
        &self,
        intents: Vec<Result<Intent, Problem>>,
        rider: Rider<'_>,
    ) -> Result<Vec<Outcome>, Problem> {
        let is_busy = self.app.isolate.fills.is_full(self.app.now())
            || intents.len() > FILLS_PER_REQUEST.on(self.settings.plan);
        self.write_with(if is_busy { Fill::Later } else { Fill::Now }, intents, rider).await
    }

    /// The outcomes that [`Writer::write`] would give. Nothing is written.
    pub async fn rehearse(
        &self,
        mut intents: Vec<Result<Intent, Problem>>,
    ) -> Result<Vec<Outcome>, Problem> {
        self.hash_passwords(&mut intents).await?;
        Ok(Attempts::begin(self, &intents).await?.plan(&intents, false).await?.outcomes)
    }

    pub async fn write_with(
        &self,
        fill: Fill,
        mut intents: Vec<Result<Intent, Problem>>,
        rider: Rider<'_>,
    ) -> Result<Vec<Outcome>, Problem> {
        self.hash_passwords(&mut intents).await?;
        let write_id = encode(&random::<9>(&*self.app.platform)?);
        let mut attempts = Attempts::begin(self, &intents).await?;
        loop {
            let mut plan = attempts.plan(&intents, attempts.races_lost == 0).await?;
            let now = plan.made_at;
            let stamp = (write_id.as_str(), &self.actor, now);
            let batch = commit::batch(
                rider(&plan.outcomes),
                &mut plan,
                &attempts.facts,
                stamp,
                Pace::of(intents.len(), fill, self.settings.plan),
            );
            if batch.statements.is_empty() || attempts.commit(batch, plan.records, now).await? {
                return Ok(plan.outcomes);
            }
            attempts.start_over().await?;
        }
    }

    async fn hash_passwords(&self, intents: &mut [Result<Intent, Problem>]) -> Result<(), Fault> {
        let max = PASSWORDS_PER_WRITE.on(self.settings.plan);
        let mut hashed = 0;
        for intent in intents {
            let Some(fields) = intent.as_mut().ok().and_then(Intent::fields_mut) else { continue };
            match &fields.patch.password {
                Patch::Keep => {}
                Patch::Clear => fields.password_hash = Patch::Clear,
                Patch::Set(_) if hashed == max => {
                    let cause = format!("is one too many: a request can set {max} on this plan");
                    *intent = Err(Problem::of_field(Code::TooLarge, "password", cause));
                }
                Patch::Set(text) => {
                    fields.password_hash =
                        Patch::Set(password::hash(&*self.app.platform, text).await?);
                    hashed += 1;
                }
            }
        }
        Ok(())
    }
}

impl<'a> Attempts<'a> {
    async fn begin(
        writer: &'a Writer<'a>,
        intents: &[Result<Intent, Problem>],
    ) -> Result<Self, Problem> {
        let facts = Facts {
            tenant: writer.tenant.clone(),
            links: Default::default(),
            survey: Survey::default(),
        };
        let targets = intents.iter().flatten().filter_map(Intent::target).collect();
        let mut attempts = Self { writer, facts, targets, round_trips: 0, races_lost: 0 };
        if !attempts.targets.is_empty() {
            attempts.read(true).await?;
        }
        Ok(attempts)
    }

    fn count_round_trip(&mut self) -> Result<(), Problem> {
        self.round_trips += 1;
        if self.round_trips > WRITE_ROUND_TRIPS.on(self.writer.settings.plan) {
            let detail = "Too many other requests are changing the same links. Nothing was written: try again.";
            return Err(Problem::new(Code::Unavailable, detail).retry_after(1));
        }
        Ok(())
    }

    /// Reads the records that were guessed at and, if `everything`, the tenant and the links too.
    async fn read(&mut self, everything: bool) -> Result<(), Problem> {
        self.count_round_trip()?;
        let Facts { tenant, links, survey } = &mut self.facts;
        let mut statements = Vec::new();
        if everything {
            statements
                .extend([Tenant::select(&tenant.id), store::select(&tenant.id, &self.targets)]);
        }
        if survey.has_guessed() {
            statements.extend(survey.reads());
        }
        let mut rows = self.writer.app.platform.batch(&statements).await?.into_iter();
        if everything {
            *tenant = Tenant::from_rows(&rows.next().unwrap_or_default())?;
            *links = store::links_from(&rows.next().unwrap_or_default())?
                .into_iter()
                .map(|link| (link.id, link))
                .collect();
        }
        Ok(survey.absorb(&mut rows)?)
    }

    /// With `may_guess`, a plan that refuses nothing need not be read for: its guards check it.
    async fn plan(
        &mut self,
        intents: &[Result<Intent, Problem>],
        may_guess: bool,
    ) -> Result<Plan, Problem> {
        let Writer { app, settings, .. } = *self.writer;
        // Repeated failures may mean that generated slugs are getting scarce.
        let generated_slug_chars = GENERATED_SLUG_CHARS + (self.races_lost as usize / 4).min(3);
        loop {
            let planner = Planner {
                app,
                settings,
                facts: &mut self.facts,
                now: app.now(),
                generated_slug_chars,
            };
            let plan = planner.plan(intents)?;
            let is_guarded = plan.outcomes.iter().flatten().any(|written| written.action.is_some());
            if !self.facts.survey.has_guessed() || (may_guess && is_guarded && !plan.has_refusals) {
                return Ok(plan);
            }
            self.read(false).await?;
        }
    }

    /// Says whether the batch was applied. If not, what it relied on has changed.
    async fn commit(
        &mut self,
        batch: Batch,
        staged: Vec<Staged>,
        stamped: Timestamp,
    ) -> Result<bool, Problem> {
        self.count_round_trip()?;
        let app = self.writer.app;
        let sent = app.send(&batch.statements).await;
        self.round_trips += sent.sends - 1;
        let fault = match sent.result {
            Ok(rows) => {
                publish(app, staged, rows.get(batch.staged).unwrap_or_default(), stamped)?;
                return Ok(true);
            }
            Err(fault) => fault,
        };
        if let (true, Some(proof)) = (sent.in_doubt, batch.proof) {
            self.round_trips += 1;
            let reads = [proof, records::select(staged.iter().map(|staged| &staged.key))];
            let mut rows = app.platform.batch(&reads).await?.into_iter();
            if !rows.next().unwrap_or_default().is_empty() {
                publish_rows(app, rows.next().unwrap_or_default().all()?, stamped)?;
                return Ok(true);
            }
        }
        if is_stale(&fault) { Ok(false) } else { Err(fault.into()) }
    }

    async fn start_over(&mut self) -> Result<(), Problem> {
        let app = self.writer.app;
        // The first failure is most often a wrong guess, and not a race.
        if self.races_lost > 0 {
            let longest = RACE_PAUSE_MILLIS.min(10 << self.races_lost.min(10));
            app.platform.sleep((app.random()? % longest as u64) as i64).await;
        }
        self.races_lost += 1;
        self.facts.survey.distrust();
        self.read(true).await
    }
}
