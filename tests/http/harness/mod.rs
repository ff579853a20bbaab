//! Runs the built Worker on real workerd, and talks to it.
//!
//! | A test that needs | takes |
//! |---|---|
//! | only its own tenant | `Instance::shared()` |
//! | an empty cache, faults or other vars | `Instance::shared().fresh_isolate()`, in milliseconds |
//! | storage of its own, the cron or a restart | `Instance::start(options)`, a new workerd |

mod answer;
mod host;
mod instance;
mod probe;
mod request;
mod storage;
mod wire;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use answer::Answer;
pub use instance::{ADMIN_TOKEN, Instance, Options};
pub use probe::{Fault, Operations};
pub use request::{BROWSER, Request, unique, unique_ip};

const PATIENCE: Duration = Duration::from_secs(30);

/// Polls until `attempt` gives a value.
#[track_caller]
pub fn eventually_some<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "still waiting after {PATIENCE:?}: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Polls until `holds`.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    eventually_some(what, || holds().then_some(()));
}

/// The path of an outside test set, or `None` and a note that the test is skipped.
pub fn corpus(name: &str) -> Option<PathBuf> {
    use std::io::Write;

    let folder = std::env::var_os("LINKFORGE_CORPUS");
    if folder.is_none() {
        // Unlike `eprintln!`, this is shown for a test that passes.
        let _ = writeln!(std::io::stderr(), "skipped: {name} needs LINKFORGE_CORPUS");
    }
    folder.map(|folder| PathBuf::from(folder).join(name))
}
