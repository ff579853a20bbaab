//! Visits a short URL, and holds the answer to the states that its keys may be in.

use std::rc::Rc;

use super::invocation::{Call, DEFAULT_HOST, Invocation, text_of};
use super::ledger::{Ledger, key_of};
use super::world::{Broken, Machine, World};
use crate::http::Response;
use crate::isolate::cache::Known;
use crate::model::forwarding::forward;
use crate::model::record::{Record, Standing};
use crate::model::time::{MINUTE, SECOND};

/// A status, and the `Location` if there is one.
type Answer = (u16, Option<Rc<str>>);

struct Judge<'a> {
    ledger: &'a Ledger,
    visit: &'a Invocation,
}

impl Judge<'_> {
    /// The states of `key` that the visit may meet, and whether it must have got one from KV or
    /// from its own isolate. None is older than one that had settled, or that this isolate had
    /// just acknowledged, and a key that is over a second old is never absent.
    fn states(&self, key: &str) -> (Vec<Known>, bool) {
        let (ledger, began_at) = (self.ledger, self.visit.began_at);
        let versions = ledger.keys.get(key).map_or(&[][..], Vec::as_slice);
        let binding = versions.iter().rposition(|version| {
            let is_own = version.acknowledged.is_some_and(|(machine, at)| {
                machine == self.visit.machine.id
                    && at <= began_at
                    && began_at < version.committed_at + 2 * MINUTE
            });
            !ledger.is_damaged && (is_own || version.settled_at.is_some_and(|at| at < began_at))
        });
        let mut states: Vec<Known> =
            versions[binding.unwrap_or(0)..].iter().map(|version| version.record.clone()).collect();
        let is_new = versions.first().is_none_or(|first| began_at <= first.committed_at + SECOND);
        states.extend((is_new && binding.is_none()).then_some(None));
        states.extend(ledger.planted.get(key).into_iter().flatten().cloned());
        (states, binding.is_some())
    }

    fn follow(&self, record: &Record, tail: &str) -> Answer {
        let clock = self.visit.began_at + self.visit.machine.skew;
        let is_expired = record.metadata.expires_at_millis.is_some_and(|expiry| clock >= expiry);
        match record.metadata.standing {
            Standing::Active if !is_expired => {
                (302, record.url.as_ref().map(|url| forward(url, tail, "")))
            }
            Standing::Gated if !is_expired => (200, None),
            _ => (410, None),
        }
    }

    fn on_domain(&self, domain: Option<(&str, &Record)>, path: &str) -> Vec<Answer> {
        let states = |path| {
            let (mut states, is_binding) = self.states(&key_of(domain.map(|(host, _)| host), path));
            for state in &mut states {
                state.take_if(|record| domain.is_some_and(|(_, it)| !record.belongs_on(it)));
            }
            (states, is_binding)
        };
        let (whole, is_binding) = states(path);
        let mut answers: Vec<_> = whole.iter().flatten().map(|it| self.follow(it, "")).collect();
        let mut may_find_none = whole.contains(&None);
        if let Some((first, tail)) = path.split_once('/') {
            let (mut forwarders, _) = states(first);
            for state in &mut forwarders {
                state.take_if(|record| !record.takes_tail());
            }
            // A new slug below a forwarding link shows as an edit does.
            if may_find_none || !is_binding {
                answers.extend(forwarders.iter().flatten().map(|it| self.follow(it, tail)));
            }
            may_find_none &= forwarders.contains(&None);
        }
        if may_find_none {
            let fallback = domain.and_then(|(_, domain)| domain.fallback_url());
            answers.push(fallback.map_or((404, None), |url| (302, Some(url.shared()))));
        }
        answers
    }

    fn answers(&self, host: &str, path: &str) -> Vec<Answer> {
        let on_host = |domain: Known| match domain {
            Some(domain) if domain.is_deleted() => vec![(404, None)],
            Some(domain) if domain.metadata.standing != Standing::Active => vec![(410, None)],
            Some(domain) => self.on_domain(Some((host, &domain)), path),
            None if host != DEFAULT_HOST && self.visit.world.has_default_host => vec![(404, None)],
            None => self.on_domain(None, path),
        };
        self.states(&format!("domain:{host}")).0.into_iter().flat_map(on_host).collect()
    }
}

fn judge(visit: &Invocation, host: &str, path: &str, response: &Response) {
    let world = &visit.world;
    let answer = (response.status, response.location.clone());
    let allowed = Judge { ledger: &world.ledger.borrow(), visit }.answers(host, path);
    world.count(match response.status {
        200 => "visit: asked for a password",
        302 => "visit: redirected",
        404 => "visit: not found",
        410 => "visit: gone",
        _ => "visit: unavailable",
    });
    if !(allowed.contains(&answer) || response.status == 503 && visit.met_d1_fault.get()) {
        let detail = format!("#{} of {host}/{path} got {answer:?}, not {allowed:?}", visit.id);
        world.report(Broken::WrongAnswer, detail);
    }
    if text_of(response).contains("elsewhere.example") {
        world.report(Broken::Tenancy, format!("the page of {host}/{path} shows a destination"));
    }
}

pub fn visit(world: &Rc<World>, machine: Rc<Machine>, host: &str, path: &str) {
    let (call, host, path) = (Call::visit(host, path), host.to_owned(), path.to_owned());
    Invocation::on(world, machine)
        .fetch(call, move |visit, response| judge(visit, &host, &path, &response));
}

/// Visits the short URL that a link's key stands for.
pub fn visit_key(world: &Rc<World>, machine: Rc<Machine>, key: &str) {
    match key.split_once(':') {
        Some(("link", path)) => visit(world, machine, DEFAULT_HOST, path),
        Some((prefix, path)) if prefix.starts_with("link@") => {
            visit(world, machine, prefix.trim_start_matches("link@"), path);
        }
        _ => {}
    }
}
