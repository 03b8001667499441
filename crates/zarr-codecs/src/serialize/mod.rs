//! Codecs that turn elements into bytes in ways of their own.

use crate::registry::Table;

pub(crate) const V3: Table = &[];
pub(crate) const V2: Table = &[];
