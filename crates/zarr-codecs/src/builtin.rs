//! The registry of every built-in codec.

use crate::{Registry, checksum, compress, conditional, filter, imagecodecs, layout, serialize};

impl Default for Registry {
    fn default() -> Self {
        Self::from_tables(
            &[
                layout::V2,
                checksum::V2,
                compress::V2,
                filter::V2,
                serialize::V2,
                imagecodecs::CODECS,
            ],
            &[
                layout::V3,
                checksum::V3,
                compress::V3,
                filter::V3,
                serialize::V3,
                conditional::V3,
                imagecodecs::CODECS,
            ],
        )
    }
}
