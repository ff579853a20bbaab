//! Whose links a host serves.

use std::rc::Rc;

use super::host::{Host, is_built_in, is_domain_name};
use super::record::Record;

pub enum Site {
    Default,
    Registered(Rc<Record>),
    /// A host that is routed to this Worker and that nobody holds.
    Nowhere,
}

fn is_always_default(default_host: Option<&Host>, host: &str) -> bool {
    is_built_in(host) || default_host.is_some_and(|default| default.as_str() == host)
}

impl Site {
    /// Whether [`Site::of`] has to be given the host's record, if it has one.
    pub fn needs_record(default_host: Option<&Host>, host: &str) -> bool {
        !is_always_default(default_host, host) && is_domain_name(host)
    }

    pub fn of(default_host: Option<&Host>, host: &str, record: Option<Rc<Record>>) -> Self {
        match record {
            // Its printed links must not come to lead to the default domain's of the same slugs.
            Some(domain) if domain.is_deleted() => Self::Nowhere,
            Some(domain) => Self::Registered(domain),
            None if default_host.is_none() || is_always_default(default_host, host) => {
                Self::Default
            }
            None => Self::Nowhere,
        }
    }
}
