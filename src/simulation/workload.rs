//! What clients and the operator do. They share a few slugs, tags and one host, so that they race.

use std::cell::RefCell;
use std::rc::Rc;

use serde_json::{Value, json};

use super::audit::{Receipt, has_been};
use super::invocation::{Call, DEFAULT_HOST, Invocation, text_of};
use super::visitor::visit;
use super::world::{Broken, World};
use crate::http::Method::{self, Delete, Get, Patch, Post};
use crate::limits::api::BULK_ITEMS;
use crate::model::Map;
use crate::model::ids::LinkId;
use crate::model::time::{MINUTE, SECOND, Timestamp};

pub const OTHER_TENANT: &str = "acme";
const HOST: &str = "one.example.com";
const SLUGS: &[&str] = &["a", "a/x", "b", "b/x", "c", "d"];
const TAGS: &[&str] = &["red", "green", "blue"];

/// A link as a client last saw it.
#[derive(Clone)]
struct Seen {
    tenant: &'static str,
    id: String,
    version: u64,
    short_url: String,
}

/// What a success must have left in some version of a link.
type Mark = fn(&Value) -> bool;

/// A request, and what its answer is to be held to.
#[derive(Clone)]
struct Act {
    name: &'static str,
    tenant: &'static str,
    call: Call,
    /// Of its items, in order.
    titles: Vec<String>,
    /// Whether it is sent more than once, so that one refusal says nothing.
    is_repeated: bool,
    mark: Option<(Seen, Mark)>,
}

pub struct Workload {
    world: Rc<World>,
    /// This schedule's share of `SLUGS`.
    slugs: &'static [&'static str],
    /// How strongly this schedule leans to each choice. Rare races need one kind of step to abound.
    leanings: RefCell<Map<&'static str, u32>>,
    links: RefCell<Vec<Seen>>,
    pub receipts: RefCell<Vec<(String, Receipt)>>,
}

fn act(name: &'static str, tenant: &'static str, method: Method, path: &str, body: Value) -> Act {
    let items = body.get("create").or(body.get("update")).and_then(Value::as_array);
    let items = items.map_or(std::slice::from_ref(&body), Vec::as_slice);
    let titles = items.iter().filter_map(|item| Some(item["title"].as_str()?.to_owned())).collect();
    let call = Call::api(tenant, method, path, &body);
    Act { name, tenant, call, titles, is_repeated: false, mark: None }
}

impl Workload {
    pub fn new(world: &Rc<World>) -> Rc<Self> {
        // Cycles by way of forwarded paths need several choices to meet.
        let tangled = world.chance(100).then_some([("chain", 4), ("forward_path", 4), ("url", 2)]);
        Rc::new(Self {
            world: world.clone(),
            slugs: &SLUGS[..world.pick(&[2, 4, SLUGS.len()])],
            leanings: RefCell::new(tangled.into_iter().flatten().collect()),
            links: RefCell::default(),
            receipts: RefCell::default(),
        })
    }

    fn leaning(&self, choice: &'static str) -> u32 {
        let roll = || self.world.pick(&[0, 1, 1, 1, 3]);
        *self.leanings.borrow_mut().entry(choice).or_insert_with(roll)
    }

    fn sometimes(&self, choice: &'static str, per_thousand: u32) -> bool {
        self.world.chance(per_thousand * self.leaning(choice))
    }

    fn tenant(&self) -> &'static str {
        if self.sometimes("tenant", 180) { OTHER_TENANT } else { "default" }
    }

    fn host(&self) -> &'static str {
        if self.sometimes("host", 250) { HOST } else { DEFAULT_HOST }
    }

    fn destination(&self) -> String {
        match self.sometimes("chain", 250) {
            true => format!("https://{}/{}", self.host(), self.world.pick(self.slugs)),
            false => format!("https://elsewhere.example/{}", self.world.serial()),
        }
    }

    fn some(&self, items: &[&'static str]) -> Vec<&'static str> {
        (0..self.world.below(3)).map(|_| self.world.pick(items)).collect()
    }

    /// A title, and each other field by chance.
    fn fields(&self) -> Value {
        let world = &self.world;
        let mut fields = json!({ "title": format!("write {}", world.serial()) });
        let mut set = |name: &'static str, per_thousand, value: &dyn Fn() -> Value| {
            if self.sometimes(name, per_thousand) {
                fields[name] = value();
            }
        };
        let expiry = || Timestamp::from_millis(world.now() + world.within(SECOND..=3 * MINUTE));
        set("url", 450, &|| self.destination().into());
        set("slug", 150, &|| world.pick(self.slugs).into());
        set("aliases", 150, &|| self.some(self.slugs).into());
        set("tags", 350, &|| self.some(TAGS).into());
        set("status", 150, &|| world.pick(&["active", "disabled"]).into());
        set("forward_path", 250, &|| world.chance(600).into());
        set("password", 60, &|| world.chance(600).then_some("open sesame").into());
        set("expires_at", 60, &|| world.chance(700).then(|| expiry().to_string()).into());
        fields
    }

    fn new_link(&self) -> Value {
        let mut fields = self.fields();
        fields["url"] = self.destination().into();
        if self.world.chance(700) {
            fields["slug"] = self.world.pick(self.slugs).into();
        }
        if self.host() == HOST {
            fields["domain"] = HOST.into();
        }
        fields
    }

    fn create(self: &Rc<Self>, mut act: Act) -> Act {
        if self.sometimes("idempotency", 300) {
            act.call = act.call.with("idempotency-key", &self.world.serial().to_string());
            act.is_repeated = true;
            let (workload, twin) =
                (self.clone(), Act { name: "api: create sent again", ..act.clone() });
            let delay = self.world.within(0..=self.world.pick(&[50, 20 * SECOND]));
            self.world.executor.after(delay, move || workload.send(twin));
        }
        act
    }

    fn change_link(&self, link: Seen) -> Act {
        let (world, tenant) = (&self.world, link.tenant);
        let path = format!("links/{}", link.id);
        let marked = |act, mark: Mark| Act { mark: Some((link.clone(), mark)), ..act };
        match world.below(20) {
            0..=7 => act("api: update", tenant, Patch, &path, self.fields()),
            8 => {
                let act = act("api: update if unchanged", tenant, Patch, &path, self.fields());
                Act { call: act.call.with("if-match", &link.version.to_string()), ..act }
            }
            9..=11 => marked(act("api: delete", tenant, Delete, &path, Value::Null), |doc| {
                doc["deleted"] == true
            }),
            12..=13 => {
                let body = json!({ "slug": world.chance(300).then(|| world.pick(self.slugs)) });
                let act = act("api: restore", tenant, Post, &format!("{path}/restore"), body);
                marked(act, |doc| doc["deleted"] != true)
            }
            14 => {
                let body = json!({ "version": world.within(1..=link.version as i64) });
                act("api: revert", tenant, Post, &format!("{path}/revert"), body)
            }
            15 => {
                let body = json!({ "url": link.short_url });
                act("api: take down", tenant, Post, "admin/takedowns", body)
            }
            16 => {
                let path = format!("admin/takedowns?url={}", link.short_url);
                act("api: reinstate", tenant, Delete, &path, Value::Null)
            }
            17 => {
                let other = if tenant == OTHER_TENANT { "default" } else { OTHER_TENANT };
                let method = world.pick(&[Get, Patch, Delete]);
                act(TRESPASS, other, method, &path, self.fields())
            }
            _ => {
                let links = self.links.borrow();
                let ids = (0..3).map(|_| world.pick(&links).id);
                if world.chance(400) {
                    let body = json!({ "delete": ids.collect::<Vec<_>>() });
                    return act("api: bulk delete", tenant, Post, "links/bulk", body);
                }
                let item = |id: String| {
                    let mut fields = self.fields();
                    fields["id"] = id.into();
                    fields
                };
                let body = json!({ "update": ids.map(item).collect::<Vec<_>>() });
                act("api: bulk update", tenant, Post, "links/bulk", body)
            }
        }
    }

    fn administer(&self) -> Act {
        let (world, tenant) = (&self.world, self.tenant());
        let (of_tenant, of_host) = (format!("tenants/{tenant}"), format!("domains/{HOST}"));
        let of_tag = format!("tags/{}", world.pick(TAGS));
        let fallback = world.chance(500).then(|| self.destination());
        match world.below(14) {
            0..=2 => {
                let status = world.pick(&["active", "suspended"]);
                act(
                    "api: suspend or resume",
                    tenant,
                    Patch,
                    &of_tenant,
                    json!({ "status": status }),
                )
            }
            3 => {
                let body = json!({ "link_quota": world.chance(800).then(|| world.below(6)) });
                act("api: set a quota", tenant, Patch, &of_tenant, body)
            }
            4..=5 => {
                let body = json!({ "host": HOST, "not_found_url": fallback });
                act("api: add a domain", tenant, Post, "domains", body)
            }
            6 => {
                let body =
                    json!({ "not_found_url": fallback, "case_sensitive": world.chance(300) });
                act("api: change a domain", tenant, Patch, &of_host, body)
            }
            7 => act("api: remove a domain", tenant, Delete, &of_host, Value::Null),
            8..=9 => act(
                "api: rename a tag",
                tenant,
                Patch,
                &of_tag,
                json!({ "name": world.pick(TAGS) }),
            ),
            10 => act("api: delete a tag", tenant, Delete, &of_tag, Value::Null),
            11 => act("api: run a slice", tenant, Post, "admin/projection/run", Value::Null),
            _ => {
                let history =
                    self.links.borrow().last().map(|it| format!("links/{}/history", it.id));
                let path = world.pick(&[
                    "links",
                    "links?tag=red",
                    "links?q=write&status=active",
                    "links?slug=a",
                    "links?domain=one.example.com",
                    "tags",
                    "domains",
                    "tenants",
                    "keys",
                    history.as_deref().unwrap_or("links"),
                ]);
                act("api: read", tenant, Get, path, Value::Null)
            }
        }
    }

    /// Sends one request to the API.
    pub fn step(self: &Rc<Self>) {
        let (world, tenant) = (&self.world, self.tenant());
        let known = self.links.borrow().len();
        let act = match world.below(10) {
            _ if self.sometimes("administer", 180) => self.administer(),
            0..=7 if known > 0 => {
                // The newest is favoured, so that its changes overlap.
                let index = if world.chance(400) { known - 1 } else { world.below(known) };
                let link = self.links.borrow()[index].clone();
                self.change_link(link)
            }
            _ if world.chance(200) => {
                let body = json!({ "create": (0..3).map(|_| self.new_link()).collect::<Vec<_>>() });
                self.create(act("api: bulk create", tenant, Post, "links/bulk", body))
            }
            _ => self.create(act("api: create", tenant, Post, "links", self.new_link())),
        };
        self.send(act);
    }

    pub fn add_domain(self: &Rc<Self>) {
        self.send(act(
            "api: add a domain",
            self.tenant(),
            Post,
            "domains",
            json!({ "host": HOST }),
        ));
    }

    pub fn create_a_full_bulk(self: &Rc<Self>) {
        let item = |_| {
            let serial = self.world.serial();
            json!({ "url": format!("https://elsewhere.example/{serial}"), "title": format!("write {serial}") })
        };
        let items: Vec<_> = (0..BULK_ITEMS.on(self.world.plan)).map(item).collect();
        self.send(act("api: full bulk", "default", Post, "links/bulk", json!({ "create": items })));
    }

    pub fn rebuild(self: &Rc<Self>) {
        self.send(act("api: rebuild", "default", Post, "admin/projection/rebuild", Value::Null));
    }

    pub fn visit_a_slug(&self) {
        visit(&self.world, self.world.any_machine(), self.host(), self.world.pick(self.slugs));
    }

    fn send(self: &Rc<Self>, act: Act) {
        let workload = self.clone();
        Invocation::on(&self.world, self.world.any_machine()).fetch(
            act.call.clone(),
            move |call, response| {
                let body = text_of(&response).parse().unwrap_or_default();
                workload.hear(&act, call, response.status, &body);
            },
        );
    }

    fn hear(&self, act: &Act, call: &Invocation, status: u16, body: &Value) {
        let world = &self.world;
        if act.name == TRESPASS && !matches!(status, 404 | 503) {
            world.report(Broken::Tenancy, format!("#{} got {status} for another's link", call.id));
        }
        if status < 300 || act.name == TRESPASS {
            world.count(act.name);
        }
        // A restore may have undone any write that was under way.
        if world.ledger.borrow().restored_at.is_some_and(|at| call.began_at <= at) {
            return;
        }
        if status < 300 && !matches!(act.name, "api: run a slice" | "api: rebuild") {
            world.ledger.borrow_mut().acknowledge(call.id, call.machine.id, world.now());
        }
        if let Some((link, mark)) = act.mark.as_ref().filter(|_| status < 300)
            && world.ledger.borrow().restored_at.is_none()
            && !has_been(world, link.id.parse().unwrap(), link.version, *mark)
        {
            world.report(Broken::LostOrDoubledWrite, format!("#{} left no trace", call.id));
        }
        let outcomes: Vec<(u64, &Value)> = match body["results"].as_array() {
            Some(results) => {
                results.iter().map(|it| (it["status"].as_u64().unwrap(), &it["link"])).collect()
            }
            None => vec![(status.into(), body); act.titles.len()],
        };
        for (index, (title, (status, link))) in act.titles.iter().zip(outcomes).enumerate() {
            let receipt = match status {
                ..300 => Receipt::Made(link["id"].as_str().unwrap().parse::<LinkId>().unwrap()),
                400..500 if !act.is_repeated => Receipt::Refused,
                _ => continue,
            };
            if receipt != Receipt::Refused && index < 3 {
                self.remember(act.tenant, link, call);
            }
            self.receipts.borrow_mut().push((title.clone(), receipt));
        }
    }

    /// Keeps the link for later changes, and visits it at once, and elsewhere after a second.
    fn remember(&self, tenant: &'static str, link: &Value, call: &Invocation) {
        let text = |name: &str| link[name].as_str().unwrap().to_owned();
        let version = link["version"].as_u64().unwrap();
        let seen = Seen { tenant, id: text("id"), version, short_url: text("short_url") };
        self.links.borrow_mut().retain(|other| other.id != seen.id);
        self.links.borrow_mut().push(seen);
        let (host, slug) =
            (link["domain"].as_str().unwrap_or(DEFAULT_HOST).to_owned(), text("slug"));
        visit(&self.world, call.machine.clone(), &host, &slug);
        if !slug.contains('/') && self.sometimes("tail", 300) {
            visit(&self.world, call.machine.clone(), &host, &format!("{slug}/x"));
        }
        let world = self.world.clone();
        self.world
            .executor
            .after(SECOND + 1, move || visit(&world, world.any_machine(), &host, &slug));
    }
}

const TRESPASS: &str = "api: reach for another tenant's link";
