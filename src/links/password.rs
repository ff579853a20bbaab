//! Hashes and checks link passwords.

use crate::limits::links::PASSWORD_ROUNDS;
use crate::model::secret::{Password, PasswordHash};
use crate::ports::{Fault, Platform, random};

async fn derive(
    platform: &dyn Platform,
    password: &Password,
    rounds: u32,
    salt: &[u8],
) -> Result<PasswordHash, Fault> {
    Ok(PasswordHash::new(rounds, salt, &platform.pbkdf2(password.reveal(), salt, rounds).await?))
}

pub async fn hash(platform: &dyn Platform, password: &Password) -> Result<PasswordHash, Fault> {
    derive(platform, password, PASSWORD_ROUNDS, &random::<16>(platform)?).await
}

pub async fn verify(
    platform: &dyn Platform,
    guess: &Password,
    stored: &PasswordHash,
) -> Result<bool, Fault> {
    let (rounds, salt) = stored.recipe().ok_or_else(Fault::malformed)?;
    Ok(derive(platform, guess, rounds, &salt).await?.matches(stored))
}
