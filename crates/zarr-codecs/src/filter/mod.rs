//! Codecs that change values or rearrange them, to help a compressor.

use crate::registry::Table;

pub(crate) const V3: Table = &[];
pub(crate) const V2: Table = &[];
