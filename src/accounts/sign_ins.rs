//! Sign-ins: the cookie that a browser holds in place of a key.

use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::limits::Plan;
use crate::limits::api::{EXPIRED_ROWS, SIGN_IN_MILLIS};
use crate::model::secret::{Token, encode};
use crate::model::time::Timestamp;
use crate::ports::{Fault, Statement, random, sql};

/// Signed with `ADMIN_TOKEN`, so that changing it ends every sign-in.
pub(super) fn hash(settings: &Settings, cookie: &Token) -> String {
    settings.admin_token.sign(cookie.reveal().as_bytes())
}

pub async fn begin(app: &App, settings: &Settings, key_hash: &str) -> Result<Token, Fault> {
    let cookie = Token::new(encode(&random::<32>(&*app.platform)?));
    let insert = sql!(
        "INSERT INTO sign_ins (hash, key_hash, expires_at) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
        hash(settings, &cookie),
        key_hash,
        app.now().plus(SIGN_IN_MILLIS),
    );
    app.send(&[insert]).await.result.map(|_| cookie)
}

pub async fn end(app: &App, settings: &Settings, cookie: &Token) -> Result<(), Fault> {
    app.send(&[sql!("DELETE FROM sign_ins WHERE hash = ?1", hash(settings, cookie))])
        .await
        .result
        .map(drop)
}

/// Ends every sign-in made with this key, or with `ADMIN_TOKEN` if the hash is empty.
pub async fn end_all(app: &App, key_hash: &str) -> Result<(), Fault> {
    app.send(&[sql!("DELETE FROM sign_ins WHERE key_hash = ?1", key_hash)]).await.result.map(drop)
}

pub fn remove_expired(plan: Plan, now: Timestamp) -> Statement {
    let text = "DELETE FROM sign_ins WHERE hash IN (SELECT hash FROM sign_ins WHERE expires_at <= ?1 LIMIT ?2)";
    sql!(text, now, EXPIRED_ROWS.on(plan))
}
