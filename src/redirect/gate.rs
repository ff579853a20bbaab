//! The one gate before a link with a password or a cap. It never sees a destination.

use super::pages::{self, Prompt};
use super::visit::{Visit, is_prefetch};
use crate::clicks::ClickStore;
use crate::http::{Method, Response};
use crate::isolate::App;
use crate::limits::api::GUESSES_PERIOD_SECONDS;
use crate::limits::redirect::FORM_BYTES;
use crate::links::password;
use crate::model::record::{Extras, Record};
use crate::model::secret::{Password, PasswordHash};
use crate::model::visitor::Visitor;
use crate::ports::{Fault, RateLimit};

pub enum Passage {
    Granted,
    UsedUp,
    Withheld(Response),
}

pub fn is_guarded(extras: &Extras) -> bool {
    extras.password.is_some() || extras.max_clicks.is_some()
}

pub fn is_own_form(visit: &Visit<'_>) -> bool {
    visit.request.header("origin").is_some_and(|origin| origin == visit.url.origin)
}

pub async fn pass(app: &App, visit: &Visit<'_>, record: &Record, extras: &Extras) -> Passage {
    let passage = match visit.method {
        Method::Get | Method::Head => arrive(app, visit, record, extras).await,
        Method::Post => submit(app, visit, record, extras).await,
        _ => Ok(Passage::Withheld(pages::method_not_allowed("GET, HEAD, POST"))),
    };
    passage.unwrap_or_else(|fault| {
        app.platform.log("gate_failed", &fault.to_string());
        Passage::Withheld(pages::unavailable())
    })
}

fn prompt(visit: &Visit<'_>, extras: &Extras, prompt: Prompt) -> Passage {
    Passage::Withheld(pages::prompt(prompt, extras.card.as_ref(), visit.referrer_host()))
}

async fn arrive(
    app: &App,
    visit: &Visit<'_>,
    record: &Record,
    extras: &Extras,
) -> Result<Passage, Fault> {
    // Mail scanners look like browsers, so a one-time link asks everyone to press a button.
    let must_confirm = extras.max_clicks == Some(1)
        || visit.method == Method::Head
        || visit.agent().bot
        || is_prefetch(visit.sender());
    if extras.password.is_none() && !must_confirm {
        return take_slot(app, record, extras).await;
    }
    if is_used_up(app, record).await? {
        return Ok(Passage::UsedUp);
    }
    Ok(prompt(
        visit,
        extras,
        if extras.password.is_some() { Prompt::Password } else { Prompt::Confirm },
    ))
}

async fn submit(
    app: &App,
    visit: &Visit<'_>,
    record: &Record,
    extras: &Extras,
) -> Result<Passage, Fault> {
    let body = visit.request.body(FORM_BYTES).await.unwrap_or_default();
    let field = |wanted: &str| {
        form_urlencoded::parse(&body).find(|(name, _)| name == wanted).map(|(_, value)| value)
    };
    if let Some(host) = field("from") {
        visit.came_from(&host);
    }
    if let Some(hash) = &extras.password {
        let guess = field("password").and_then(|text| Password::try_from(text.into_owned()).ok());
        if let Some(refusal) = check_password(app, visit, record, guess, hash).await? {
            return Ok(prompt(visit, extras, refusal));
        }
    }
    take_slot(app, record, extras).await
}

async fn check_password(
    app: &App,
    visit: &Visit<'_>,
    record: &Record,
    guess: Option<Password>,
    hash: &PasswordHash,
) -> Result<Option<Prompt>, Fault> {
    let Some(guess) = guess else { return Ok(Some(Prompt::WrongPassword)) };
    // Counted before the check, or a right guess would get through however many came before it.
    let guesser = format!("{}:{}:{}", record.metadata.tenant, record.link(), visit.client());
    if !app.platform.admit(RateLimit::PasswordGuesses, &guesser).await? {
        return Ok(Some(Prompt::TooManyGuesses { retry_after_seconds: GUESSES_PERIOD_SECONDS }));
    }
    Ok((!password::verify(&*app.platform, &guess, hash).await?).then_some(Prompt::WrongPassword))
}

async fn take_slot(app: &App, record: &Record, extras: &Extras) -> Result<Passage, Fault> {
    let Some(slots) = extras.slots() else { return Ok(Passage::Granted) };
    let store = ClickStore::of(&*app.platform, &record.metadata.tenant);
    let has_slot = store.take_slot(record.link(), slots).await?;
    Ok(if has_slot { Passage::Granted } else { Passage::UsedUp })
}

pub async fn is_used_up(app: &App, record: &Record) -> Result<bool, Fault> {
    let Some(slots) = record.extras.as_deref().and_then(Extras::slots) else { return Ok(false) };
    let store = ClickStore::of(&*app.platform, &record.metadata.tenant);
    let taken = store.slots_taken(vec![record.link()]).await?;
    Ok(*taken.first().ok_or_else(Fault::malformed)? >= slots)
}
