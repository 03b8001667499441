//! [Logical storage paths](https://zarr-specs.readthedocs.io/en/latest/v2/v2.0.html#logical-storage-paths).

use std::{fmt, str::FromStr};

use zarr_json::{Diagnostic, Error, Result, escape, quote};

use crate::rules;

/// The place of a node in its hierarchy: names joined by slashes, none empty, `.` or `..`.
///
/// It displays as `/a/b`, with control characters escaped. [`Format::check_path`](crate::Format::check_path)
/// has the further rules for the names of new nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodePath(String);

impl NodePath {
    /// The path of the root.
    pub const fn root() -> Self {
        Self(String::new())
    }

    /// Normalises a path as a person types it: a backslash counts as a slash, and leading, trailing
    /// and repeated slashes are dropped.
    pub fn new(path: &str) -> Result<Self> {
        Self::from_key(&path.replace('\\', "/"))
    }

    /// Like [`new`](Self::new) for part of a store key, in which a backslash is part of a name.
    pub fn from_key(path: &str) -> Result<Self> {
        let names: Vec<_> = path.split('/').filter(|name| !name.is_empty()).collect();
        if let Some(dots) = names.iter().find(|name| matches!(**name, "." | "..")) {
            let message = format!("the node path {} has the segment \"{dots}\"", quote(path));
            return Err(Diagnostic::new(&rules::PATH_SEGMENT, message).into());
        }
        Ok(Self(names.join("/")))
    }

    /// A bound for a range of sorted paths, which need not be a valid path itself.
    pub(crate) fn bound(text: String) -> Self {
        Self(text)
    }

    /// The path with no slash at either end; empty for the root.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is the root.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The last name; empty for the root.
    pub fn name(&self) -> &str {
        self.names().next_back().unwrap_or_default()
    }

    /// The names, from the root down.
    pub fn names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_terminator('/')
    }

    /// The group that holds this node.
    pub fn parent(&self) -> Option<Self> {
        let end = self.0.rfind('/').unwrap_or(0);
        (!self.is_root()).then(|| Self(self.0[..end].to_owned()))
    }

    /// Every group above this node, from the root down.
    pub fn ancestors(&self) -> Vec<Self> {
        let mut ancestors: Vec<_> = std::iter::successors(self.parent(), Self::parent).collect();
        ancestors.reverse();
        ancestors
    }

    /// The child with this name, as a listing gives it.
    pub fn child(&self, name: &str) -> Result<Self> {
        Ok(self.join(&Self::from_key(name)?))
    }

    /// The node at `relative` below this one.
    #[must_use]
    pub fn join(&self, relative: &Self) -> Self {
        if relative.is_root() { self.clone() } else { Self(self.key(&relative.0)) }
    }

    /// This path as seen from `base`, if it is `base` or lies below it.
    pub fn relative_to(&self, base: &Self) -> Option<Self> {
        if self == base {
            return Some(Self::root());
        }
        self.0.strip_prefix(&base.key("")).map(|rest| Self(rest.to_owned()))
    }

    /// The store key called `name` under this path.
    pub fn key(&self, name: &str) -> String {
        if self.is_root() { name.to_owned() } else { format!("{}/{name}", self.0) }
    }
}

impl fmt::Display for NodePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("/{}", escape(&self.0)))
    }
}

impl FromStr for NodePath {
    type Err = Error;

    fn from_str(path: &str) -> Result<Self> {
        Self::new(path)
    }
}
