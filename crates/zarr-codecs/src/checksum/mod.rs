//! Checksums.

use crate::registry::Table;

pub(crate) const V3: Table = &[];
pub(crate) const V2: Table = &[];
