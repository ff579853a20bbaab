//! Runs the hot path once while the isolate starts, so that V8 has compiled it before the first visit.
//! Cloudflare often starts an isolate during the visitor's TLS handshake, which hides part of this.

use std::rc::Rc;

use futures_util::FutureExt;

use super::count::Arrival;
use super::visit::Visit;
use crate::clicks;
use crate::http::{Request, Response};
use crate::isolate::App;
use crate::isolate::cache::Source;
use crate::model::host::UrlParts;
use crate::model::key::Key;
use crate::model::record::Record;
use crate::ports::Platform;

pub const URL: &str = "https://localhost/rehearsal";
/// Untracked, so that answering it sends no click.
const METADATA: &str = r#"{"t":"default","s":"active","n":1,"r":1,"f":8}"#;

/// `request` is for [`URL`]. The isolate is a throw-away one, and no storage is called.
pub fn rehearse(platform: Rc<dyn Platform>, request: &dyn Request) -> Option<Response> {
    let app = App { platform, isolate: Rc::default() };
    let record = Rc::new(Record::decode("https://example.com/", METADATA)?);
    let url = UrlParts::of(request.url())?;
    app.isolate.cache.borrow_mut().learn(
        &Key::link(None, url.path),
        Some(record.clone()),
        Source::Kv,
        app.now(),
    );
    let visit = Visit::new(request, url, app.now());
    Arrival::of(&visit, record.link(), None).click(visit.sender(), &clicks::rehearse);
    super::answer(&app, request, url).now_or_never()
}
