//! Reads and writes domains. Each write changes the domain's record in the same batch.

use std::rc::Rc;

use serde::Deserialize;

use super::{Domain, DomainPatch, NewDomain};
use crate::accounts::tenants::Tenant;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::model::Map;
use crate::model::host::{Host, is_built_in};
use crate::model::ids::TenantId;
use crate::model::key::Key;
use crate::model::page::Page;
use crate::model::record::{Record, Standing};
use crate::model::time::Timestamp;
use crate::ports::{Fault, Statement, sql};
use crate::problem::{Code, Problem};
use crate::projection::records::{self, Fill, Pace, Staged};
use crate::projection::writer::publish;
use crate::routing::chain;
use crate::routing::survey::Survey;

macro_rules! select_domains {
    ($rest:literal) => {
        concat!(
            "SELECT host, link_count, created_at, dirty_at, metadata, value
             FROM domains JOIN records ON key = 'domain:' || host WHERE tenant = ?1 ",
            $rest
        )
    };
}

#[derive(Deserialize)]
struct DomainRow {
    host: Host,
    link_count: i64,
    created_at: i64,
    dirty_at: Option<i64>,
    metadata: String,
    #[serde(deserialize_with = "records::from_column")]
    value: String,
}

async fn select(app: &App, statement: Statement) -> Result<Vec<Domain>, Fault> {
    let domain = |row: DomainRow| {
        let record = Record::decode(&row.value, &row.metadata).ok_or_else(Fault::malformed)?;
        let domain = Domain::from_record(row.host, &record, Timestamp::from_millis(row.created_at));
        Ok(Domain { link_count: row.link_count, propagating: row.dirty_at.is_some(), ..domain })
    };
    app.platform.query(statement).await?.all()?.into_iter().map(domain).collect()
}

pub async fn get(app: &App, tenant: &TenantId, host: &Host) -> Result<Domain, Problem> {
    let statement = sql!(select_domains!("AND host = ?2"), tenant.as_str(), host.as_str());
    select(app, statement).await?.pop().ok_or_else(|| Problem::not_found("domain"))
}

pub async fn list(
    app: &App,
    tenant: &TenantId,
    after: &str,
    limit: usize,
) -> Result<Page<Domain>, Problem> {
    let statement = sql!(
        select_domains!("AND host > ?2 ORDER BY host LIMIT ?3"),
        tenant.as_str(),
        after,
        limit + 1
    );
    Ok(Page::of(select(app, statement).await?, limit, |domain| domain.host.to_string()))
}

/// Each of the tenant's hosts, with whether it is case-sensitive.
pub async fn case_rules(app: &App, tenant: &TenantId) -> Result<Map<String, bool>, Fault> {
    let domains = select(app, sql!(select_domains!(""), tenant.as_str())).await?;
    Ok(domains.into_iter().map(|domain| (domain.host.to_string(), domain.case_sensitive)).collect())
}

/// One change to a domain, held by guards to the record that it started from.
struct Change<'a> {
    app: &'a App,
    tenant: &'a Tenant,
    key: Key,
    before: Option<Rc<Record>>,
    survey: Survey,
}

impl<'a> Change<'a> {
    async fn begin(app: &'a App, tenant: &'a Tenant, host: &Host) -> Result<Self, Fault> {
        let (mut survey, key) = (Survey::default(), Key::domain(host.as_str()));
        let before = survey.settle(app, |survey| survey.record(&key)).await?;
        Ok(Self { app, tenant, key, before, survey })
    }

    async fn commit_domain(
        mut self,
        settings: &Settings,
        domain: &Domain,
        also: Option<Statement>,
    ) -> Result<(), Problem> {
        let record = Rc::new(domain.record(self.tenant));
        let check = |survey: &mut Survey| {
            survey.record(&self.key);
            survey.plan(&self.key, Some(record.clone()));
            let urls = [("root_url", &domain.root_url), ("not_found_url", &domain.not_found_url)];
            urls.into_iter().try_for_each(|(field, url)| {
                url.iter().try_for_each(|url| chain::check(survey, settings, field, url))
            })
        };
        self.survey.settle(self.app, check).await??;
        self.commit(Rc::unwrap_or_clone(record), also.into_iter().collect()).await
    }

    /// Domains change seldom, so a lost race is reported and not tried again.
    async fn commit(self, record: Record, mut statements: Vec<Statement>) -> Result<(), Problem> {
        let now = self.app.now();
        statements.push(self.tenant.guard(0));
        statements.extend(self.survey.guard(&self.tenant.id));
        let first_staged = statements.len();
        // Every visit to the host needs this record, so it never waits for the spare budget.
        let mut staged = vec![Staged { key: self.key, record, is_new: false }];
        let pace = Pace::of(1, Fill::Now, self.app.plan());
        statements.extend(records::stage(&mut staged, pace, now));
        let rows = self.app.platform.batch(&statements).await?;
        Ok(publish(self.app, staged, rows.get(first_staged..).unwrap_or_default(), now)?)
    }
}

/// Refuses a change that would strand the domain's links, now and again in the batch.
fn require_no_links(domain: &Domain, act: &str) -> Result<Statement, Problem> {
    if domain.link_count > 0 {
        let detail = format!(
            "{} has {} links. Delete them before you {act}.",
            domain.host, domain.link_count
        );
        return Err(Problem::new(Code::Conflict, detail));
    }
    Ok(sql!(
        "INSERT INTO guards SELECT 0 FROM domains WHERE host = ?1 AND link_count > 0",
        domain.host.as_str()
    ))
}

/// Under the other case rule a slug has another key, which a takedown does not hold.
async fn require_no_takedowns(app: &App, tenant: &TenantId, host: &Host) -> Result<(), Problem> {
    let text = "SELECT 1 AS found FROM records
        WHERE key > 'link@' || ?2 || ':' AND key < 'link@' || ?2 || ';'
          AND metadata ->> 't' = ?1 AND metadata ->> 's' = 'blocked' LIMIT 1";
    if app.platform.query(sql!(text, tenant.as_str(), host.as_str())).await?.is_empty() {
        return Ok(());
    }
    let cause = "cannot be changed while a link on this domain is taken down";
    Err(Problem::of_field(Code::TakenDown, "case_sensitive", cause))
}

pub async fn register(
    app: &App,
    settings: &Settings,
    tenant: &Tenant,
    NewDomain(new): NewDomain,
) -> Result<Domain, Problem> {
    let host = new.host.clone().ok_or_else(|| Problem::invalid("host", "is required"))?;
    if is_built_in(host.as_str()) || settings.is_default_host(&host) {
        return Err(Problem::invalid(
            "host",
            "serves the default domain, whose links would stop working",
        ));
    }
    let mut domain = Domain::from_record(host, &Record::default(), app.now());
    domain.apply(&new, &settings.policy)?;
    let change = Change::begin(app, tenant, &domain.host).await?;
    if change.before.as_ref().is_some_and(|record| !record.is_deleted()) {
        return Err(Problem::of_field(Code::Conflict, "host", "is already registered"));
    }
    let text = "INSERT INTO domains (host, tenant, created_at) VALUES (?1, ?2, ?3)";
    let insert = sql!(text, domain.host.as_str(), tenant.id.as_str(), domain.created_at);
    change.commit_domain(settings, &domain, Some(insert)).await?;
    Ok(domain)
}

pub async fn update(
    app: &App,
    settings: &Settings,
    tenant: &Tenant,
    host: &Host,
    patch: DomainPatch,
) -> Result<Domain, Problem> {
    let change = Change::begin(app, tenant, host).await?;
    let mut domain = get(app, &tenant.id, host).await?;
    let changes_case = patch.case_sensitive.is_some_and(|wanted| wanted != domain.case_sensitive);
    let guard =
        changes_case.then(|| require_no_links(&domain, "change case_sensitive")).transpose()?;
    if changes_case {
        require_no_takedowns(app, &tenant.id, host).await?;
    }
    domain.apply(&patch, &settings.policy)?;
    change.commit_domain(settings, &domain, guard).await?;
    Ok(Domain { propagating: true, ..domain })
}

pub async fn remove(app: &App, tenant: &Tenant, host: &Host) -> Result<(), Problem> {
    let change = Change::begin(app, tenant, host).await?;
    let guard = require_no_links(&get(app, &tenant.id, host).await?, "remove it")?;
    let delete = sql!("DELETE FROM domains WHERE host = ?1", host.as_str());
    change.commit(Record::tombstone(&tenant.id, 0, Standing::Deleted), vec![guard, delete]).await
}
