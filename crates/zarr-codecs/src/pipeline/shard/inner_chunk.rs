//! The bytes of an inner chunk, while its shard is being put together.

use std::ops::Deref;

use crate::CodecError;
use zarr_buffer::copy_of;

/// As many bytes as fit in the room that a slice takes here anyway.
const SHORT: usize = 22;

pub(crate) enum InnerChunk<'a> {
    /// It is as the old shard has it.
    Kept(&'a [u8]),
    /// An allocation would cost more than the chunk.
    Short {
        len: u8,
        bytes: [u8; SHORT],
    },
    Long(Box<[u8]>),
}

impl InnerChunk<'_> {
    pub(super) fn copy_of(chunk: &[u8]) -> Result<Self, CodecError> {
        let mut bytes = [0; SHORT];
        let Some(start) = bytes.get_mut(..chunk.len()) else {
            return Ok(Self::Long(copy_of(chunk)?.into()));
        };
        start.copy_from_slice(chunk);
        Ok(Self::Short { len: chunk.len() as u8, bytes })
    }
}

impl Deref for InnerChunk<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Kept(bytes) => bytes,
            Self::Short { len, bytes } => &bytes[..usize::from(*len)],
            Self::Long(bytes) => bytes,
        }
    }
}
