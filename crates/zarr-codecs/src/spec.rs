//! What passes between two codecs: an array or a string of bytes.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#determination-of-encoded-representations>

use std::fmt;

use zarr_buffer::{ChunkSpec, element_count};
use zarr_dtype::StoredType;

use crate::{CodecError, Dims};

/// What the metadata says of the length of a string of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Size {
    /// The length is this, whatever the values.
    Exact(u64),
    /// The length depends on the values, and is no more than this.
    AtMost(u64),
}

impl Size {
    /// The greatest length allowed.
    pub fn max(self) -> u64 {
        let (Self::Exact(bytes) | Self::AtMost(bytes)) = self;
        bytes
    }

    /// The length, if it is fixed.
    pub fn exact(self) -> Option<u64> {
        match self {
            Self::Exact(bytes) => Some(bytes),
            Self::AtMost(_) => None,
        }
    }

    /// The size after a codec whose output length is a rising function of its input length.
    #[must_use]
    pub fn map(self, change: impl FnOnce(u64) -> u64) -> Self {
        match self {
            Self::Exact(bytes) => Self::Exact(change(bytes)),
            Self::AtMost(bytes) => Self::AtMost(change(bytes)),
        }
    }

    pub(crate) fn check(self, length: u64) -> Result<(), CodecError> {
        if length > self.max() || self.exact().is_some_and(|exact| exact != length) {
            return Err(CodecError::damaged(format_args!("expected {self}, found {length}")));
        }
        Ok(())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(bytes) => write!(f, "{bytes} bytes"),
            Self::AtMost(bytes) => write!(f, "at most {bytes} bytes"),
        }
    }
}

/// A chunk as a string of bytes.
///
/// In v2, codecs hand each other NumPy arrays, and some take their item size or shape from them.
/// So a string of bytes remembers the items that it holds, until a codec scrambles them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ByteSpec {
    size: Size,
    items: Option<(StoredType, Dims)>,
}

impl ByteSpec {
    /// Bytes with no structure.
    pub fn opaque(size: Size) -> Self {
        Self { size, items: None }
    }

    /// Fixed-size items, in C order.
    pub fn items(item: StoredType, shape: &[u64]) -> Self {
        let bytes = element_count(shape).saturating_mul(item.size().unwrap_or(0) as u64);
        Self { size: Size::Exact(bytes), items: Some((item, shape.into())) }
    }

    /// The length.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The type of the items, if the bytes still are items.
    pub fn item(&self) -> Option<&StoredType> {
        self.items.as_ref().map(|(item, _)| item)
    }

    /// The size of an item; 1 for bytes with no structure.
    pub fn item_size(&self) -> usize {
        self.item().and_then(StoredType::size).unwrap_or(1)
    }

    /// The shape of the items, slowest axis first, if the bytes still are items.
    pub fn shape(&self) -> Option<&[u64]> {
        self.items.as_ref().map(|(_, shape)| &shape[..])
    }
}

/// Either of the two.
#[derive(Clone, Debug)]
pub(crate) enum Representation {
    Array(ChunkSpec),
    Bytes(ByteSpec),
}
