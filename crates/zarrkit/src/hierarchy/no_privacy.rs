//! Where files have no modes, a document takes its permissions from the folder that it is in.

use super::Site;
use crate::Result;

#[derive(Debug)]
pub(crate) struct Privacy;

impl Privacy {
    pub(crate) fn of(_: &Site) -> Self {
        Self
    }

    pub(crate) fn of_keys(_: &Site, _: impl Iterator<Item = String>) -> Self {
        Self
    }

    pub(crate) fn pass_to(&self, _: &Site, _: &str) -> Result<()> {
        Ok(())
    }
}
