//! Secrets: they print redacted and compare in constant time.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::text::{Invalid, composed, string_type};
use crate::limits::links::{MAX_PASSWORD_ROUNDS, PASSWORD_BYTES};

pub fn encode(bytes: &[u8]) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}

/// SHA-256 of the parts, each with its length, so that no two lists run together alike.
pub fn digest(parts: &[&[u8]]) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

/// The operator's token, an API key or a cookie's value.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }

    /// What D1 holds in its place. Tokens are random, so one round is enough.
    pub fn hash(&self) -> String {
        encode(&Sha256::digest(&self.0))
    }

    /// A fingerprint of `data` that cannot be made or checked without this token.
    pub fn sign(&self, data: &[u8]) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes());
        // HMAC takes a key of any length.
        mac.map(|mac| encode(&mac.chain_update(data).finalize().into_bytes())).unwrap_or_default()
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("[redacted]")
    }
}

/// A link's password as it was typed.
#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, description = "", extend("minLength" = 1, "maxLength" = PASSWORD_BYTES))]
pub struct Password(#[schemars(with = "String")] Token);

impl TryFrom<String> for Password {
    type Error = Invalid;

    fn try_from(text: String) -> Result<Self, Invalid> {
        let text = composed(&text);
        if !(1..=PASSWORD_BYTES).contains(&text.len()) {
            return Err(Invalid::new(format!(
                "must be 1 to {PASSWORD_BYTES} bytes, or null for none"
            )));
        }
        Ok(Self(Token::new(text)))
    }
}

impl Password {
    pub fn reveal(&self) -> &str {
        self.0.reveal()
    }
}

/// `pbkdf2-sha256${rounds}${salt}${hash}`.
#[derive(Clone, PartialEq, Eq)]
pub struct PasswordHash(String);

string_type!(PasswordHash, "a password hash", {});

impl PasswordHash {
    pub fn new(rounds: u32, salt: &[u8], hash: &[u8]) -> Self {
        Self(format!("pbkdf2-sha256${rounds}${}${}", encode(salt), encode(hash)))
    }

    /// The count of rounds and the salt.
    pub fn recipe(&self) -> Option<(u32, Vec<u8>)> {
        let (rounds, rest) = self.0.strip_prefix("pbkdf2-sha256$")?.split_once('$')?;
        let rounds =
            rounds.parse().ok().filter(|count| (1..=MAX_PASSWORD_ROUNDS).contains(count))?;
        Some((rounds, URL_SAFE_NO_PAD.decode(rest.split_once('$')?.0).ok()?))
    }

    pub fn matches(&self, other: &Self) -> bool {
        self.0.as_bytes().ct_eq(other.0.as_bytes()).into()
    }
}

impl FromStr for PasswordHash {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Some(Self(text.to_owned()))
            .filter(|hash| text.len() <= PASSWORD_BYTES && hash.recipe().is_some())
            .ok_or(Invalid::new("is not a password hash made by LinkForge"))
    }
}

impl fmt::Debug for PasswordHash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("[redacted]")
    }
}
