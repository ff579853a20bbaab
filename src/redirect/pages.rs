//! The pages that visitors see. They share one design, run no script and load nothing.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::http::Response;
use crate::model::record::Card;
use crate::projection::read::Unsure;

const STYLE: &str = include_str!("pages.css");

/// There is no `form-action`: browsers apply it to the redirect that follows the form as well.
static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = STANDARD.encode(Sha256::digest(STYLE));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; base-uri 'none'; frame-ancestors 'none'"
    )
});

fn card_tags(card: &Card) -> Markup {
    html! {
        meta property="og:type" content="website";
        @if let Some(title) = &card.title { meta property="og:title" content=(title); }
        @if let Some(description) = &card.description { meta property="og:description" content=(description); }
        @if let Some(image) = &card.image_url { meta property="og:image" content=(image.as_str()); }
        meta name="twitter:card" content=(if card.image_url.is_some() { "summary_large_image" } else { "summary" });
    }
}

fn page(status: u16, heading: &str, text: &str, card: Option<&Card>, action: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="robots" content="noindex";
                title { (heading) }
                @if let Some(card) = card { (card_tags(card)) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { h1 { (heading) } p { (text) } (action) } }
        }
    };
    Response::bytes(status, "text/html; charset=utf-8", page.into_string())
        .with("content-security-policy", POLICY.as_str())
        .with("referrer-policy", "strict-origin-when-cross-origin")
}

fn notice(status: u16, heading: &str, text: &str) -> Response {
    page(status, heading, text, None, html! {})
}

pub fn not_found() -> Response {
    notice(
        404,
        "This link does not exist",
        "Check the address for a typing mistake, or ask whoever gave it to you.",
    )
}

pub fn gone() -> Response {
    notice(410, "This link is no longer available", "It has been switched off or removed.")
}

pub fn expired() -> Response {
    notice(410, "This link has expired", "Ask whoever gave it to you for a new one.")
}

pub fn unavailable() -> Response {
    notice(
        503,
        "This link cannot be opened just now",
        "The fault is on our side. Try again in a moment.",
    )
    .with("retry-after", "1")
}

pub fn method_not_allowed(allowed: &'static str) -> Response {
    notice(405, "This link cannot be used that way", "Open it in a browser instead.")
        .with("allow", allowed)
}

pub fn unsure(unsure: &Unsure) -> Response {
    match unsure {
        Unsure::Unavailable => unavailable(),
        Unsure::Throttled { retry_after_seconds } => {
            notice(429, "Too many requests", "Wait a few seconds, then try again.")
                .with("retry-after", retry_after_seconds.to_string())
        }
    }
}

/// For preview bots. A person taken for one still has a way on.
pub fn card(card: &Card, location: &str) -> Response {
    let heading = card.title.as_ref().map_or("Shared link".into(), ToString::to_string);
    let text = card.description.as_ref().map(ToString::to_string).unwrap_or_default();
    page(200, &heading, &text, Some(card), html! { a.button href=(location) { "Continue" } })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    Confirm,
    Password,
    WrongPassword,
    TooManyGuesses { retry_after_seconds: u32 },
}

/// The form has no `action`, so it posts to the address that was visited, with its path and query.
pub fn prompt(prompt: Prompt, card: Option<&Card>, referrer_host: &str) -> Response {
    let (status, error) = match prompt {
        Prompt::Confirm | Prompt::Password => (200, None),
        Prompt::WrongPassword => (403, Some("That password is not right. Try again.")),
        Prompt::TooManyGuesses { .. } => {
            (429, Some("Too many tries. Wait a minute, then try again."))
        }
    };
    let (heading, text) = match prompt {
        Prompt::Confirm => (
            "Open this link?",
            "It can be opened only a limited number of times. Continuing uses one of them.",
        ),
        _ => ("This link is protected", "Enter its password to continue."),
    };
    let form = html! {
        form method="post" {
            input type="hidden" name="from" value=(referrer_host);
            @if prompt != Prompt::Confirm {
                label for="password" { "Password" }
                input #password type="password" name="password" required autofocus autocomplete="off"
                    aria-invalid=[error.map(|_| "true")] aria-describedby=[error.map(|_| "error")];
                @if let Some(error) = error { p #error role="alert" { (error) } }
            }
            button.button { "Continue" }
        }
    };
    let response = page(status, heading, text, card, form);
    match prompt {
        Prompt::TooManyGuesses { retry_after_seconds } => {
            response.with("retry-after", retry_after_seconds.to_string())
        }
        _ => response,
    }
}
