//! What a caller can ask to be done to a link, and what came of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::input::LinkPatch;
use super::link::{Doc, Link, Takedown};
use crate::model::ids::LinkId;
use crate::model::patch::Patch;
use crate::model::secret::PasswordHash;
use crate::model::slug::Slug;
use crate::model::time::Timestamp;
use crate::problem::Problem;

/// Fields to set. The writer fills in `password_hash` where the patch has a password.
#[derive(Debug)]
pub struct Fields {
    pub patch: LinkPatch,
    pub password_hash: Patch<PasswordHash>,
    pub past: Past,
}

/// What an imported link brings from its earlier life. Only `clicks` applies to an edit.
#[derive(Debug, Default)]
pub struct Past {
    pub created_at: Option<Timestamp>,
    pub updated_at: Option<Timestamp>,
    pub clicks: Option<u64>,
    pub used_clicks: u32,
}

impl Fields {
    pub fn of(patch: LinkPatch) -> Box<Self> {
        Box::new(Self { patch, password_hash: Patch::Keep, past: Past::default() })
    }
}

#[derive(Debug)]
pub enum Intent {
    Create(Box<Fields>),
    Edit { id: LinkId, if_version: Option<u32>, edit: Edit },
}

#[derive(Debug)]
pub enum Edit {
    Update(Box<Fields>),
    Delete,
    /// Under another slug, if its own has gone to another link meanwhile.
    Restore(Option<Slug>),
    /// Back to an earlier version, keeping today's password and aliases.
    Revert(Box<Doc>),
    /// The operator's: `None` lifts a takedown.
    TakeDown(Option<Takedown>),
}

/// `retag` is the renaming or deleting of one of the link's tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "LinkAction")]
pub enum Action {
    Create,
    Update,
    Delete,
    Restore,
    Revert,
    Retag,
    TakeDown,
    Reinstate,
}

#[derive(Clone, Debug)]
pub struct Written {
    pub link: Link,
    /// `None` if the link was already as asked, and nothing was written.
    pub action: Option<Action>,
}

pub type Outcome = Result<Written, Problem>;

impl Intent {
    pub fn edit(id: LinkId, edit: Edit) -> Self {
        Self::Edit { id, if_version: None, edit }
    }

    pub(super) fn target(&self) -> Option<LinkId> {
        match self {
            Self::Create(_) => None,
            Self::Edit { id, .. } => Some(*id),
        }
    }

    pub(super) fn fields_mut(&mut self) -> Option<&mut Fields> {
        match self {
            Self::Create(fields) | Self::Edit { edit: Edit::Update(fields), .. } => Some(fields),
            Self::Edit { .. } => None,
        }
    }
}
