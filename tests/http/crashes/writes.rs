//! Clients that write links of their own, send again what got no answer, and so know exactly what
//! there must be.

use std::collections::{BTreeMap, BTreeSet};
use std::thread::sleep;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Answer, Fault, Request, unique};
use crate::owner::{Owner, path_of, text};

const BULK_ITEMS: usize = 4;
const PAUSE: Duration = Duration::from_millis(20);
/// A bystander's writes between two kills, so that a slow machine does not pile up more to audit.
const MOST_WRITES: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// With an `Idempotency-Key` and no slug.
    KeyedCreate,
    /// With a slug and no key.
    Create,
    BulkCreate,
    BulkEdit,
    Edit,
    Rename,
    Delete,
}
use Kind::{BulkCreate, BulkEdit, Create, Delete, Edit, KeyedCreate, Rename};

impl Kind {
    pub const ALL: [Self; 7] = [KeyedCreate, Create, BulkCreate, BulkEdit, Edit, Rename, Delete];
}

struct Write {
    kind: Kind,
    key: String,
    /// The links that it changes, by their place in the writer's list. Creates have none.
    targets: Vec<usize>,
    /// The fields that it sets on each link.
    items: Vec<Value>,
}

pub struct Writer {
    random: Rng,
    /// What each link must be. Only ids and generated slugs are taken from answers.
    links: Vec<Value>,
    unanswered: Option<Write>,
}

impl Writer {
    pub fn new(owner: &Owner, random: Rng) -> Self {
        let mut writer = Self { random, links: Vec::new(), unanswered: None };
        (0..3).for_each(|_| assert!(writer.write(owner, BulkCreate)));
        writer
    }

    fn plan(&mut self, kind: Kind) -> Write {
        let count = if matches!(kind, BulkCreate | BulkEdit) { BULK_ITEMS } else { 1 };
        let changed = if matches!(kind, KeyedCreate | Create | BulkCreate) { 0 } else { count };
        let live = (0..self.links.len()).filter(|link| self.links[*link]["status"] == "active");
        let targets = self.random.choose_multiple(live, changed);
        let mut item = || {
            let url = format!("https://example.com/{}", unique("page"));
            let tags = ["a", "b"].map(|family| format!("{family}{}", self.random.u8(..3)));
            match kind {
                Create => json!({ "url": url, "tags": tags, "slug": unique("made") }),
                Rename => json!({ "slug": unique("renamed") }),
                Delete => json!({ "status": "deleted" }),
                _ => json!({ "url": url, "tags": tags }),
            }
        };
        Write { kind, key: unique("key"), targets, items: (0..count).map(|_| item()).collect() }
    }

    fn request(&self, owner: &Owner, write: &Write) -> Request {
        let Write { kind, key, targets, items } = write;
        let post = |path, body| owner.request("POST", path).json(body);
        let change = |method| {
            let link = &self.links[targets[0]];
            owner
                .request(method, &path_of(link))
                .header("If-Match", format!("\"{}\"", link["version"]))
        };
        let update = |(target, item): (&usize, &Value)| {
            let link = &self.links[*target];
            merged(item.clone(), &json!({ "id": link["id"], "version": link["version"] }))
        };
        match kind {
            Create => post("/v1/links", items[0].clone()),
            KeyedCreate => post("/v1/links", items[0].clone()).header("Idempotency-Key", key),
            BulkCreate => {
                post("/v1/links/bulk", json!({ "create": items })).header("Idempotency-Key", key)
            }
            BulkEdit => {
                let updates: Vec<_> = targets.iter().zip(items).map(update).collect();
                post("/v1/links/bulk", json!({ "update": updates }))
            }
            Edit | Rename => change("PATCH").json(items[0].clone()),
            Delete => change("DELETE"),
        }
    }

    /// Enters the write in the list, and says whether an earlier sending had already made it.
    fn enter(&mut self, owner: &Owner, write: &Write, answer: &Answer) -> bool {
        let results = match (write.kind, answer.status) {
            (BulkCreate | BulkEdit, 200) => answer.json()["results"].as_array().unwrap().clone(),
            (Create, 409) => {
                let found =
                    owner.list(&format!("/v1/links?slug={}", text(&write.items[0]["slug"])));
                vec![json!({ "status": 409, "link": found[0] })]
            }
            (_, 201) => vec![json!({ "status": 201, "link": answer.json() })],
            (_, status) => vec![json!({ "status": status })],
        };
        let status = results[0]["status"].as_u64().unwrap();
        assert!(matches!(status, 200 | 201 | 204 | 409 | 412), "{answer:?}");
        assert!(results.iter().all(|result| result["status"] == status), "in part: {answer:?}");

        for (index, item) in write.items.iter().enumerate() {
            let Some(link) = write.targets.get(index).map(|target| &mut self.links[*target]) else {
                let made = &results[index]["link"];
                let new = json!({ "id": made["id"], "slug": made["slug"], "aliases": [], "status": "active", "version": 1 });
                self.links.push(merged(new, item));
                continue;
            };
            let slug = link["slug"].clone();
            link["aliases"].as_array_mut().unwrap().extend((write.kind == Rename).then_some(slug));
            link["version"] = (link["version"].as_u64().unwrap() + 1).into();
            *link = merged(link.take(), item);
        }
        status >= 400 || answer.header("Idempotent-Replayed").is_some()
    }

    /// Says whether it was answered.
    fn write(&mut self, owner: &Owner, kind: Kind) -> bool {
        let write = self.plan(kind);
        match self.request(owner, &write).try_send() {
            Ok(answer) => assert!(!self.enter(owner, &write, &answer), "{answer:?}"),
            Err(_) => self.unanswered = Some(write),
        }
        self.unanswered.is_none()
    }

    pub fn write_any(&mut self, owner: &Owner) -> bool {
        let kind = self.random.choice(Kind::ALL).unwrap();
        self.write(owner, kind)
    }

    pub fn write_until_cut_off(&mut self, owner: &Owner) {
        (0..MOST_WRITES).take_while(|_| self.write_any(owner)).for_each(|_| sleep(PAUSE));
    }

    pub fn write_fatally(&mut self, owner: &Owner, kind: Kind) {
        // An isolate of its own, so that no other write sets the fault off.
        let isolate = owner.site.fresh_isolate();
        isolate.fail(Fault::d1().matching("INTO records").after_landing().fatal());
        assert!(!self.write(&owner.through(&isolate), kind), "the write outran its kill");
    }

    /// Says whether there was a write that had landed and got no answer.
    pub fn resend(&mut self, owner: &Owner) -> bool {
        self.unanswered.take().is_some_and(|write| {
            let answer = self.request(owner, &write).send();
            self.enter(owner, &write, &answer)
        })
    }
}

fn merged(mut link: Value, fields: &Value) -> Value {
    link.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    link
}

fn links(writers: &[Writer]) -> impl Iterator<Item = &Value> {
    writers.iter().flat_map(|writer| &writer.links)
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(text)
}

/// The tenant has these links and no others, and its counters and history agree with them.
pub fn audit(owner: &Owner, writers: &[Writer]) {
    let summary = |link: &Value| {
        let sets = ["aliases", "tags"].map(|name| texts(&link[name]).collect::<BTreeSet<_>>());
        json!([link["id"], link["slug"], link["url"], link["status"], link["version"], sets])
            .to_string()
    };
    let stored =
        ["", "&status=deleted"].map(|only| owner.list(&format!("/v1/links?limit=1000{only}")));
    let stored: BTreeSet<_> = stored.iter().flatten().map(summary).collect();
    let wanted: BTreeSet<_> = links(writers).map(summary).collect();
    let (missing, extra) = (&wanted - &stored, &stored - &wanted);
    assert!(missing.is_empty() && extra.is_empty(), "missing {missing:#?}, extra {extra:#?}");

    let live: Vec<_> = links(writers).filter(|link| link["status"] == "active").collect();
    assert_eq!(owner.get("/v1/session")["tenant"]["link_count"], live.len());
    for tag in owner.list("/v1/tags") {
        let name = text(&tag["name"]);
        let tagged = live.iter().filter(|link| texts(&link["tags"]).any(|tag| tag == name)).count();
        assert_eq!(tag["link_count"], tagged, "{name}");
        assert_eq!(owner.list(&format!("/v1/links?limit=1000&tag={name}")).len(), tagged, "{name}");
    }

    let history = "SELECT count(*) AS replaced FROM link_history WHERE tenant = ?1";
    let edits: u64 = links(writers).map(|link| link["version"].as_u64().unwrap() - 1).sum();
    assert_eq!(owner.site.sql(history, json!([owner.id]))[0]["replaced"], edits);
}

/// Every slug and alias leads where its link does.
pub fn audit_visits(owner: &Owner, writers: &[Writer]) {
    let slugs = links(writers).flat_map(|link| {
        texts(&link["aliases"]).chain([text(&link["slug"])]).map(move |slug| (slug, link))
    });
    for (slug, link) in slugs.collect::<BTreeMap<_, _>>() {
        let answer = owner.site.head(&format!("/{slug}")).send();
        match text(&link["status"]) {
            "active" => answer.assert_redirect(text(&link["url"])),
            _ => answer.assert_status(410),
        };
    }
}
