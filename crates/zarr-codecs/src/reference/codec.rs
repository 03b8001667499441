//! What a codec is, and what it works on.

use serde_json::{Map, Value};
use zarr_dtype::DataType;

/// One element: its little-endian bytes, or the payload of a string. An array is these in C order.
pub type Element = Vec<u8>;

/// Why metadata, a chunk or an element is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) &'static str);

pub(super) type Result<T> = std::result::Result<T, Error>;

pub(super) fn require(condition: bool, otherwise: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error(otherwise)) }
}

// [v3.codecs.definition]
pub(super) trait Codec<Decoded, Encoded>: std::fmt::Debug + Send + Sync {
    fn encode(&self, decoded: Decoded) -> Result<Encoded>;
    fn decode(&self, encoded: Encoded) -> Result<Decoded>;
}

/// A codec's `configuration`. The codec removes each member that it knows.
pub(super) type Settings = Map<String, Value>;

/// What a codec knows of the array that it is given, before it sees any element.
#[derive(Clone, Debug)]
pub struct Representation {
    pub(super) shape: Vec<usize>,
    pub(super) data_type: DataType,
    pub(super) fill: Element,
}

impl Representation {
    /// An array of this shape, type and fill value. It may have up to 2<sup>24</sup> elements.
    pub fn new(shape: &[usize], data_type: DataType, fill: Element) -> Result<Self> {
        let count = shape.iter().fold(1, |count, &length| length.max(1).saturating_mul(count));
        require(count <= 1 << 24, "the chunk is too large for the reference")?;
        require(
            data_type.size().is_none_or(|it| it == fill.len()),
            "the fill value's size is wrong",
        )?;
        Ok(Self { shape: shape.to_vec(), data_type, fill })
    }

    pub(super) fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

/// Every position in an array of this shape, in C order.
pub(super) fn positions(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(move |mut rest: usize| {
        let mut position = vec![0; shape.len()];
        for axis in (0..shape.len()).rev() {
            (position[axis], rest) = (rest % shape[axis], rest / shape[axis]);
        }
        position
    })
}

/// How many elements come before `position`, in C order.
pub(super) fn flat_index(position: &[usize], shape: &[usize]) -> usize {
    position.iter().zip(shape).fold(0, |flat, (index, length)| flat * length + index)
}

/// A setting that is a list of whole numbers.
pub(super) fn integers(setting: Option<Value>) -> Option<Vec<usize>> {
    serde_json::from_value(setting?).ok()
}
