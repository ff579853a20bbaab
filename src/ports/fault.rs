//! Why a port failed.

/// Why storage did not do as asked. The text is the platform's own, for the log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A constraint refused the batch, and none of it was applied.
    #[error("{0}")]
    Conflict(String),
    /// Worth another try, but a write may have been applied all the same.
    #[error("{0}")]
    Transient(String),
    /// Too much at once: D1's queue, or a KV key written twice in a second.
    #[error("{0}")]
    Overloaded(String),
    /// The plan's allowance for the day is spent.
    #[error("{0}")]
    DailyCap(String),
    /// The database has reached its largest size.
    #[error("{0}")]
    Full(String),
    #[error("{0}")]
    Other(String),
}

impl Fault {
    pub fn malformed() -> Self {
        Self::Other("stored data is malformed".into())
    }

    /// Sorts an error of D1, KV or a Durable Object by its message, which is all that they give.
    pub fn from_message(message: String) -> Self {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if says(&["constraint failed"]) {
            Self::Conflict(message)
        } else if says(&["free tier", "limit exceeded for the day"]) {
            Self::DailyCap(message)
        } else if says(&["Exceeded maximum DB size", "SQLITE_FULL"]) {
            Self::Full(message)
        } else if says(&["D1 DB is overloaded", "429 Too Many Requests"]) {
            Self::Overloaded(message)
        } else if says(&[
            "Network connection lost",
            "reset because its code was updated",
            "storage caused object to be reset",
            "Replica disconnected from primary",
            "transient issue on remote node",
        ]) {
            Self::Transient(message)
        } else {
            Self::Other(message)
        }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        // The error's own text may quote stored data, which must stay out of the log.
        Self::Other(format!("stored data is malformed at column {}", error.column()))
    }
}
