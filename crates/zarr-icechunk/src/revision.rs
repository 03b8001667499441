//! Naming one version of a repository.

use std::fmt;

use crate::id::ObjectId;

/// Which version of a repository to read. The default is the branch `main`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Revision {
    /// The latest commit of the branch with this name.
    Branch(String),
    /// The commit that has the tag with this name.
    Tag(String),
    /// The snapshot with this id.
    Snapshot(ObjectId),
}

impl Default for Revision {
    fn default() -> Self {
        Self::Branch("main".into())
    }
}

/// As in `the branch "main"`.
impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Branch(name) => write!(f, "the branch {name:?}"),
            Self::Tag(name) => write!(f, "the tag {name:?}"),
            Self::Snapshot(id) => write!(f, "the snapshot {id}"),
        }
    }
}
