//! The codecs that store a chunk as an image, without its axes of length 1.

#[cfg(feature = "jpeg")]
pub(super) mod jpeg;
#[cfg(feature = "jpeg2000")]
pub(super) mod jpeg2000;
#[cfg(feature = "jpegxl")]
pub(super) mod jpegxl;
#[cfg(feature = "png")]
pub(super) mod png;
#[cfg(feature = "webp")]
pub(super) mod webp;

use std::fmt::{Debug, Display};

use zarr_dtype::{ByteOrder, DataType, Kind};
use zarr_json::Result;

use super::items::{self, without_ones};
use super::settings;
use crate::{ByteSpec, BytesToBytes, CodecError, Output, Scratch, Setup, Size, Stage, rules};

/// Room for colour profiles and the like, which may be far larger than a small image.
const METADATA_BYTES: u64 = 16 << 20;

trait Format: Debug + Send + Sync + 'static {
    const NAME: &'static str;

    /// Appends the samples of an image, once its header [fits](Chunk::check) `chunk`.
    fn decode(
        &self,
        stream: &[u8],
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError>;

    fn encode(&self, _: &[u8], chunk: &Chunk, _: &mut Output<'_>) -> Result<(), CodecError> {
        self.check_encodes(chunk)
    }

    fn check_encodes(&self, _: &Chunk) -> Result<(), CodecError> {
        Err(CodecError::read_only(Self::NAME))
    }
}

/// What the metadata says that an image holds.
#[derive(Debug)]
struct Chunk {
    shape: Vec<u64>,
    data_type: DataType,
    /// The size of a sample.
    width: usize,
    /// The size of all.
    len: usize,
    /// Whether the v2 `dtype` is. An image holds the same numbers either way.
    is_big_endian: bool,
}

impl Chunk {
    fn is_float(&self) -> bool {
        matches!(self.data_type.kind(), Kind::Float(_))
    }

    fn has_shape(&self, shape: &[u64]) -> bool {
        without_ones(shape).eq(without_ones(&self.shape))
    }

    /// Checks the `shape` that an image claims. `has_type` says whether its `samples` suit.
    fn check(
        &self,
        shape: &[u64],
        has_type: bool,
        samples: impl Display,
    ) -> Result<(), CodecError> {
        if self.has_shape(shape) && has_type {
            return Ok(());
        }
        Err(CodecError::damaged(format_args!(
            "the image has the shape {shape:?} and {samples} samples, but a chunk has {:?} and {}",
            self.shape, self.data_type
        )))
    }

    /// As [`check`](Self::check), for integers that take as many bytes as the chunk's.
    fn check_integers(&self, shape: &[u64], bits: u8) -> Result<(), CodecError> {
        let has_type = !self.is_float() && usize::from(bits.div_ceil(8)) == self.width;
        self.check(shape, has_type, format_args!("{bits}-bit"))
    }

    /// The height, width and channels of the image that imagecodecs would make of it.
    fn as_image(&self) -> Option<(u32, u32, u32)> {
        let lengths: Option<Vec<u32>> =
            without_ones(&self.shape).map(|length| length.try_into().ok()).collect();
        match lengths?[..] {
            [] => Some((1, 1, 1)),
            [height] if self.shape.last() == Some(&1) => Some((height, 1, 1)),
            [width] => Some((1, width, 1)),
            [height, width] => Some((height, width, 1)),
            [height, width, channels] => Some((height, width, channels)),
            _ => None,
        }
    }

    fn refuse_encoding(&self, name: &str) -> CodecError {
        CodecError::unsupported(format_args!(
            "a chunk of {:?} elements of {} cannot be written as {name}",
            self.shape, self.data_type
        ))
    }

    /// Appends the little-endian samples that `decode` writes.
    fn append(
        &self,
        output: &mut Output<'_>,
        decode: impl FnOnce(&mut [u8]) -> Result<(), CodecError>,
    ) -> Result<(), CodecError> {
        let samples = output.spare(self.len)?;
        decode(samples)?;
        if self.is_big_endian {
            samples.chunks_exact_mut(self.width).for_each(<[u8]>::reverse);
        }
        output.advance(self.len);
        Ok(())
    }

    /// Stores the low bytes of `values` as one of `count` channels, which are planes or interleaved.
    fn store_channel(
        &self,
        samples: &mut [u8],
        (channel, count): (usize, usize),
        is_planar: bool,
        values: impl Iterator<Item = u32>,
    ) {
        fn store<const N: usize>(to: &mut [u8], step: usize, values: impl Iterator<Item = u32>) {
            for (sample, value) in to.as_chunks_mut::<N>().0.iter_mut().step_by(step).zip(values) {
                sample.copy_from_slice(&value.to_le_bytes()[..N]);
            }
        }
        let (to, step) = match is_planar {
            true => {
                let len = samples.len() / count;
                (&mut samples[channel * len..][..len], 1)
            }
            false => (&mut samples[channel * self.width..], count),
        };
        match self.width {
            1 => store::<1>(to, step, values),
            2 => store::<2>(to, step, values),
            _ => store::<4>(to, step, values),
        }
    }
}

/// The error for a stream that a decoder refuses. Its words may quote the stream.
fn undecodable(error: impl Display) -> CodecError {
    let words = error.to_string().replace(char::is_control, " ");
    CodecError::damaged(format_args!("the image cannot be decoded: {}", words.trim()))
}

fn unsupported(what: impl Display) -> CodecError {
    CodecError::unsupported(format_args!("{what} is unsupported"))
}

fn stage(setup: &mut Setup<'_>, format: impl Format) -> Result<Stage> {
    settings::ignore(setup, &["squeeze"]);
    let input = items::input(setup)?;
    let (Some(item), Some(shape)) = (input.item(), input.shape()) else {
        let problem = "takes numbers, but an earlier one of the codecs has turned them into bytes";
        return Err(setup.refuse(&rules::CODEC_ORDER, problem));
    };
    let (data_type, width) = (item.data_type().clone(), input.item_size());
    let is_sample = match data_type.kind() {
        Kind::Int(format) => matches!(format.bits(), 8 | 16 | 32),
        _ => [DataType::FLOAT16, DataType::FLOAT32].contains(&data_type),
    };
    if !is_sample {
        return Err(setup.refuse_type(&data_type));
    }
    items::check_order(setup, shape)?;
    let is_big_endian = width > 1 && item.uniform_order() == Some(ByteOrder::Big);
    let size = input.size().max();
    let len = usize::try_from(size).unwrap_or(usize::MAX);
    let chunk = Chunk { shape: shape.to_vec(), data_type, width, len, is_big_endian };
    let image = Image { format, chunk };
    let most = size.saturating_mul(4).saturating_add(METADATA_BYTES);
    let stage = items::serializer(setup, image, ByteSpec::opaque(Size::AtMost(most)), true);
    Ok(stage.spelled_v2(settings::to_v2(setup)))
}

#[derive(Debug)]
struct Image<F> {
    format: F,
    chunk: Chunk,
}

impl<F: Format> BytesToBytes for Image<F> {
    fn encode(
        &self,
        input: &[u8],
        out: &mut Output<'_>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.format.encode(input, &self.chunk, out)
    }

    fn decode(
        &self,
        input: &[u8],
        out: &mut Output<'_>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        CodecError::catch(|| self.format.decode(input, &self.chunk, out))
    }

    fn check_encodes(&self) -> Result<(), CodecError> {
        self.format.check_encodes(&self.chunk)
    }
}
