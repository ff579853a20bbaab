//! One request to one route.

use crate::accounts::caller::Caller;
use crate::http::Request;
use crate::isolate::App;
use crate::isolate::settings::Settings;
use crate::links::write::Writer;
use crate::model::host::UrlParts;
use crate::model::ids::TenantId;
use crate::problem::{Code, Problem};

pub struct Call<'a> {
    pub app: &'a App,
    pub settings: &'a Settings,
    pub request: &'a dyn Request,
    pub url: UrlParts<'a>,
    /// The segment of the path that stands for the route's `{name}`, as it was sent.
    pub path_parameter: &'a str,
    /// `None` on a public route.
    pub caller: Option<Caller>,
}

impl Call<'_> {
    pub fn caller(&self) -> Result<&Caller, Problem> {
        self.caller.as_ref().ok_or_else(|| Problem::new(Code::Unauthorized, "This needs a key."))
    }

    pub fn tenant(&self) -> Result<&TenantId, Problem> {
        Ok(&self.caller()?.tenant.id)
    }

    pub fn writer(&self) -> Result<Writer<'_>, Problem> {
        let caller = self.caller()?;
        Ok(Writer {
            app: self.app,
            settings: self.settings,
            tenant: &caller.tenant,
            actor: caller.actor(),
        })
    }
}
