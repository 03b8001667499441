//! Where files have no modes, a document takes its permissions from the folder that it is in.

use super::Site;
use crate::Result;

/// The access that documents allow, which here is that of their folder.
#[derive(Debug)]
pub struct Privacy;

impl Privacy {
    /// That of a node.
    pub fn of(_: &Site) -> Self {
        Self
    }

    /// That of some keys.
    pub fn of_keys(_: &Site, _: impl Iterator<Item = String>) -> Self {
        Self
    }

    /// Gives it to a document, which has it already.
    pub fn pass_to(&self, _: &Site, _: &str) -> Result<()> {
        Ok(())
    }
}
