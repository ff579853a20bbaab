//! Judges a write's intents one by one against what is known of D1. It does no I/O.

use std::rc::Rc;

use super::draft;
use super::intent::{Action, Edit, Fields, Intent, Outcome, Written};
use super::link::{Link, Status};
use super::store::too_large;
use super::validate::validate;
use crate::accounts::tenants::Tenant;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::api::SQL_PARAM_BYTES;
use crate::limits::links::WRITE_BYTES;
use crate::model::ids::LinkId;
use crate::model::key::Key;
use crate::model::record::{Record, Standing, flag};
use crate::model::slug::Slug;
use crate::model::time::Timestamp;
use crate::model::{Map, Set};
use crate::problem::{Code, InField, Problem};
use crate::projection::records::Staged;
use crate::routing::chain;
use crate::routing::survey::Survey;

/// What has been read for a write. The batch's guards hold the plan to it.
pub struct Facts {
    pub tenant: Tenant,
    pub links: Map<LinkId, Link>,
    pub survey: Survey,
}

#[derive(Default)]
pub struct Plan {
    pub made_at: Timestamp,
    pub outcomes: Vec<Outcome>,
    pub records: Vec<Staged>,
    /// The change in the tenant's count of links.
    pub added: i64,
    /// Whether an intent was refused here, and so perhaps on a wrong guess.
    pub has_refusals: bool,
    /// Roughly what the links and records take.
    bytes: usize,
}

pub struct Planner<'a> {
    pub app: &'a App,
    pub settings: &'a Settings,
    pub facts: &'a mut Facts,
    pub now: Timestamp,
    pub generated_slug_chars: usize,
}

impl Planner<'_> {
    pub fn plan(mut self, intents: &[Result<Intent, Problem>]) -> Result<Plan, Problem> {
        self.facts.survey.begin_plan();
        let mut plan = Plan { made_at: self.now, ..Plan::default() };
        let mut edited = Set::default();
        for intent in intents {
            let outcome = match intent {
                Err(problem) => Err(problem.clone()),
                Ok(Intent::Create(fields)) => self.create(fields, &mut plan),
                Ok(Intent::Edit { id, .. }) if !edited.insert(*id) => {
                    Err(Problem::invalid("id", "stands twice in this request"))
                }
                Ok(Intent::Edit { id, if_version, edit }) => {
                    self.edit(*id, *if_version, edit, &mut plan)
                }
            };
            plan.has_refusals |= intent.is_ok() && outcome.is_err();
            plan.outcomes.push(outcome);
            if plan.bytes > WRITE_BYTES {
                return Err(too_large());
            }
        }
        if self.facts.survey.key_bytes() > SQL_PARAM_BYTES { Err(too_large()) } else { Ok(plan) }
    }

    fn create(&mut self, fields: &Fields, plan: &mut Plan) -> Outcome {
        let random = self.app.random()?;
        let chosen = fields.patch.slug.value();
        let slug = chosen
            .cloned()
            .unwrap_or_else(|| Slug::generate(random >> 11, self.generated_slug_chars));
        let domain =
            fields.patch.domain.value().filter(|host| !self.settings.is_default_host(host));
        let id = self.app.next_link_id(self.now, random);
        let mut link =
            draft::created(fields, id, slug, domain.cloned(), &self.settings.policy, self.now)?;
        self.enter_domain(&mut link)?;
        if chosen.is_none() {
            while !self.facts.survey.claim_unseen(&link.doc.key_of(&link.doc.slug)) {
                link.doc.slug = Slug::generate(self.app.random()?, self.generated_slug_chars);
            }
        }
        self.place(None, link, Action::Create, chosen.is_none(), plan)
    }

    fn edit(
        &mut self,
        id: LinkId,
        if_version: Option<u32>,
        edit: &Edit,
        plan: &mut Plan,
    ) -> Outcome {
        let before =
            self.facts.links.get(&id).cloned().ok_or_else(|| Problem::not_found("link"))?;
        if if_version.is_some_and(|version| version != before.version) {
            let detail = format!("The link has changed: it is at version {}.", before.version);
            return Err(Problem::new(Code::VersionMismatch, detail));
        }
        let (mut link, action) = draft::edited(&before, edit, &self.settings.policy)?;
        if before.doc.deleted && !link.doc.deleted {
            self.enter_domain(&mut link)?;
        }
        self.place(Some(&before), link, action, false, plan)
    }

    /// A link may start to live on a domain only while its tenant holds that domain.
    fn enter_domain(&mut self, link: &mut Link) -> Result<(), Problem> {
        let Some(host) = &link.doc.domain else { return Ok(()) };
        let domain = self.facts.survey.domain(host.as_str());
        let domain = domain.filter(|domain| domain.metadata.tenant == self.facts.tenant.id);
        let domain = domain.ok_or_else(|| {
            Problem::invalid("domain", format!("{host} is not one of this tenant's domains"))
        })?;
        link.doc.case_sensitive = domain.has(flag::CASE_SENSITIVE);
        Ok(())
    }

    /// The keys that are still the link's. Once it is deleted, another link may take them.
    fn held_keys(&mut self, link: &Link) -> Vec<Key> {
        let mut keys = link.doc.keys();
        if link.doc.deleted {
            let (survey, tenant) = (&mut self.facts.survey, &self.facts.tenant.id);
            let is_own =
                |record: Rc<Record>| record.metadata.tenant == *tenant && record.link() == link.id;
            keys.retain(|key| survey.record(key).is_some_and(is_own));
        }
        keys
    }

    /// Takes a slug for the link. Says whether its key has no record yet.
    fn claim(&mut self, link: &Link, slug: &Slug, field: &str) -> Result<bool, Problem> {
        slug.check_unreserved().in_field(field)?;
        let (key, tenant) = (link.doc.key_of(slug), &self.facts.tenant.id);
        let taken = |cause| {
            Err(Problem::of_field(Code::SlugTaken, field, format!("{:?} {cause}", slug.as_str())))
        };
        let holder = self.facts.survey.record(&key);
        // The address that was reported may be any path that the link forwarded.
        let parent = self.facts.survey.record(&key.first_segment());
        let is_below_takedown = parent.is_some_and(|parent| {
            parent.metadata.standing == Standing::Blocked
                && parent.takes_tail()
                && parent.metadata.tenant == *tenant
        });
        let on_shared_domain = link.doc.domain.is_none();
        let is_free =
            holder.as_ref().is_none_or(|record| match record.metadata.tenant == *tenant {
                true => record.is_deleted() || record.link() == link.id,
                false => !on_shared_domain,
            });
        if on_shared_domain && !self.facts.survey.claim_segment(&key, tenant) && holder.is_none() {
            taken("starts with a segment that is taken")
        } else if is_free && is_below_takedown {
            taken("is below a link that the operator has taken down")
        } else if is_free {
            Ok(holder.is_none())
        } else if link.doc.case_sensitive {
            taken("is taken")
        } else {
            taken("is taken (letter case makes no difference on this domain)")
        }
    }

    /// The keys that the link needs and does not hold, each with whether it is new to `records`.
    fn claim_all(
        &mut self,
        link: &mut Link,
        held: &[Key],
        restoring: bool,
        generated: bool,
    ) -> Result<Vec<(Key, bool)>, Problem> {
        let mut claimed = Vec::new();
        let mut lost = Vec::new();
        for (index, slug) in link.doc.slugs().enumerate() {
            let key = link.doc.key_of(slug);
            if index == 0 && generated {
                claimed.push((key, true));
            } else if !held.contains(&key) {
                match self.claim(link, slug, if index == 0 { "slug" } else { "aliases" }) {
                    Ok(is_new) => claimed.push((key, is_new)),
                    // An alias that went to another link meanwhile is no reason to refuse a restore.
                    Err(_) if restoring && index > 0 => lost.push(slug.clone()),
                    Err(problem) => return Err(problem),
                }
            }
        }
        link.doc.aliases.retain(|alias| !lost.contains(alias));
        Ok(claimed)
    }

    /// Puts the records into the survey's plan, unless they would close a cycle.
    fn enter_records(
        &mut self,
        link: &Link,
        records: &[Staged],
        may_end_forwarding: bool,
    ) -> Result<(), Problem> {
        let survey = &mut self.facts.survey;
        let replaced: Vec<_> = records
            .iter()
            .map(|staged| survey.plan(&staged.key, Some(Rc::new(staged.record.clone()))))
            .collect();
        let mut checked = Ok(());
        if !records.is_empty() && link.doc.state() == Status::Active {
            checked = link.doc.destinations().into_iter().try_for_each(|(field, url)| {
                if link.doc.forward_path {
                    chain::check_forwarding(survey, self.settings, &field, url)?;
                }
                chain::check(survey, self.settings, &field, url)
            });
        }
        if let Some(host) = link.doc.domain.as_ref().filter(|_| may_end_forwarding) {
            checked =
                checked.and_then(|()| chain::check_not_found(survey, self.settings, host.as_str()));
        }
        if checked.is_err() {
            for (staged, earlier) in records.iter().zip(replaced) {
                survey.plan(&staged.key, earlier);
            }
        }
        checked
    }

    fn place(
        &mut self,
        before: Option<&Link>,
        mut link: Link,
        action: Action,
        generated: bool,
        plan: &mut Plan,
    ) -> Outcome {
        let mut keys = Set::from_iter([link.doc.key_of(&link.doc.slug)]);
        let aliases = std::mem::take(&mut link.doc.aliases);
        link.doc.aliases =
            aliases.into_iter().filter(|alias| keys.insert(link.doc.key_of(alias))).collect();
        if let Some(before) = before {
            if (&before.doc, &before.password) == (&link.doc, &link.password) {
                return Ok(Written { link: before.clone(), action: None });
            }
            link.doc.updated_at = self.now;
        }
        let bytes = serde_json::to_string(&link.doc).map_or(0, |text| text.len());
        if !matches!(action, Action::Delete | Action::TakeDown) {
            validate(&link.doc, before.map(|link| &link.doc), &self.settings.policy, bytes)?;
        }

        let was_live = before.is_some_and(|before| !before.doc.deleted);
        let added = i64::from(!link.doc.deleted) - i64::from(was_live);
        let held = before.map(|before| self.held_keys(before)).unwrap_or_default();
        let claimed = match link.doc.deleted {
            true => Vec::new(),
            false => self.claim_all(&mut link, &held, action == Action::Restore, generated)?,
        };
        let tenant = &self.facts.tenant;
        if let Some(quota) = tenant
            .link_quota
            .filter(|quota| added > 0 && tenant.link_count + plan.added >= i64::from(*quota))
        {
            return Err(Problem::new(
                Code::QuotaExceeded,
                format!("The tenant has reached its quota of {quota} links."),
            ));
        }

        // Only what changes is written: a new title or tag costs no KV write.
        let record = link.record(&tenant.id, tenant.is_suspended());
        let is_changed =
            before.is_none_or(|before| before.record(&tenant.id, tenant.is_suspended()) != record);
        let (kept, dropped): (Vec<Key>, Vec<Key>) =
            held.into_iter().partition(|key| keys.contains(key));
        let reuses_a_key = claimed.iter().any(|(_, is_new)| !is_new);
        let forwarded = before.is_some_and(|before| before.doc.forward_path);
        let rewritten =
            kept.into_iter().filter(|_| is_changed).map(|key| (key, false)).chain(claimed);
        let mut records: Vec<Staged> =
            rewritten.map(|(key, is_new)| Staged { key, record: record.clone(), is_new }).collect();
        let tombstone = |key| Staged {
            key,
            record: Record::tombstone(&tenant.id, link.id.0, Standing::Deleted),
            is_new: false,
        };
        records.extend(dropped.into_iter().map(tombstone));
        let may_end_forwarding =
            (forwarded || reuses_a_key) && records.iter().any(|staged| !staged.record.takes_tail());
        self.enter_records(&link, &records, may_end_forwarding)?;

        link.propagating |= !records.is_empty();
        plan.bytes += bytes * (1 + if record.url.is_some() { records.len() } else { 0 });
        plan.added += added;
        plan.records.extend(records);
        Ok(Written { link, action: Some(action) })
    }
}
