//! `/v1/imports` and `/v1/export`.

mod export;
mod files;
mod jobs;
mod layouts;
mod rows;

use serde_json::Value;

use crate::harness::{Answer, eventually_some};
use crate::owner::{Owner, text};

/// An owner with a domain of its own, so that files can have any slugs.
struct Mover<'a> {
    owner: Owner<'a>,
    host: String,
}

impl Mover<'static> {
    fn new() -> Self {
        let owner = Owner::shared();
        Self { host: owner.domain(serde_json::json!({})), owner }
    }
}

impl Mover<'_> {
    #[track_caller]
    fn send(&self, query: &str, file: impl AsRef<[u8]>) -> Answer {
        self.owner.send_file(&format!("domain={}&{query}", self.host), file)
    }

    #[track_caller]
    fn import(&self, query: &str, file: impl AsRef<[u8]>) -> Value {
        self.owner.import(&format!("domain={}&{query}", self.host), file)
    }

    #[track_caller]
    fn visit(&self, slug: &str) -> Answer {
        self.owner.site.get(&format!("/{slug}")).host(&self.host).send()
    }
}

fn job_path(job: &Value) -> String {
    format!("/v1/imports/{}", text(&job["id"]))
}

impl Owner<'_> {
    /// With the content type that `curl --data-binary` sends.
    #[track_caller]
    pub fn send_file(&self, query: &str, file: impl AsRef<[u8]>) -> Answer {
        let request = self.request("POST", &format!("/v1/imports?{query}"));
        request.body("application/x-www-form-urlencoded", file.as_ref()).send()
    }

    #[track_caller]
    fn ended(&self, job: &Value) -> Value {
        eventually_some("the import ends", || {
            Some(self.get(&job_path(job))).filter(|job| job["status"] != "running")
        })
    }

    #[track_caller]
    pub fn import(&self, query: &str, file: impl AsRef<[u8]>) -> Value {
        let job = self.ended(&self.send_file(query, file).assert_status(202).json());
        assert_eq!(job["status"], "done", "{job:#}");
        job
    }

    #[track_caller]
    pub fn file_at(&self, path: &str) -> String {
        self.request("GET", path).send().assert_status(200).text().to_owned()
    }

    #[track_caller]
    pub fn failed_rows(&self, job: &Value) -> String {
        self.file_at(&format!("{}/failed-rows", job_path(job)))
    }

    #[track_caller]
    fn link(&self, slug: &str) -> Value {
        let mut links = self.list(&format!("/v1/links?slug={slug}"));
        assert_eq!(links.len(), 1, "links with the slug {slug}");
        links.remove(0)
    }

    fn links(&self) -> Vec<Value> {
        self.list("/v1/links?limit=1000")
    }
}

/// Created, updated, unchanged and failed, which must add up to the total.
#[track_caller]
fn counts(job: &Value) -> [u64; 4] {
    let counts =
        ["created", "updated", "unchanged", "failed"].map(|name| job[name].as_u64().unwrap());
    assert_eq!(job["total"], counts.iter().sum::<u64>(), "{job:#}");
    counts
}

#[track_caller]
fn assert_noted(job: &Value, words: &str) {
    assert!(job["notes"].to_string().contains(words), "no note of {words:?} in {job:#}");
}

#[track_caller]
fn assert_has(link: &Value, fields: Value) {
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(&link[name], value, "{name} of {link:#}");
    }
}

/// A CSV of `count` links, whose slugs are `prefix` and a number.
fn numbered(prefix: &str, count: usize) -> String {
    let rows = (0..count).map(|index| format!("{prefix}{index},https://example.com/{index}\n"));
    std::iter::once("slug,url\n".to_owned()).chain(rows).collect()
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
