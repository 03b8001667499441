//! JPEG XL, as a bare codestream or in its container. The frames of an animation are one more axis.

use half::f16;
use jxl_oxide::frame::Encoding;
use jxl_oxide::image::{BitDepth, ImageMetadata};
use jxl_oxide::{AllocTracker, ExtraChannelType, JxlImage};

use super::{Chunk, Format, undecodable, unsupported};
use crate::imagecodecs::settings::{flag, ignore};
use crate::{CodecError, Output, Setup, Stage};

/// What the decoder may allocate: this much for each sample of the chunk, and then some.
const BYTES_PER_SAMPLE: usize = 256;
const MORE_BYTES: usize = 32 << 20;

#[derive(Debug)]
struct JpegXl {
    /// The one frame to decode.
    index: Option<usize>,
    is_planar: bool,
    keeps_orientation: bool,
}

pub(crate) fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
    ignore(setup, &["bitspersample", "decodingspeed", "distance", "effort", "gamma", "hasalpha"]);
    ignore(setup, &["level", "lossless", "numthreads", "perceptualheuristics", "photometric"]);
    ignore(setup, &["primaries", "transfer", "usecontainer", "whitepoint"]);
    let format = JpegXl {
        index: setup.integer("index", 0..=i32::MAX as usize)?,
        is_planar: flag(setup, "planar")? == Some(true),
        keeps_orientation: flag(setup, "keeporientation")? == Some(true),
    };
    super::stage(setup, format)
}

impl Format for JpegXl {
    const NAME: &'static str = "JPEG XL";

    fn decode(
        &self,
        stream: &[u8],
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let memory = (chunk.len / chunk.width).saturating_mul(BYTES_PER_SAMPLE);
        let tracker = AllocTracker::with_limit(memory.saturating_add(MORE_BYTES));
        let image = JxlImage::builder().alloc_tracker(tracker).read(stream).map_err(undecodable)?;
        if !image.is_loading_done() {
            return Err(undecodable("it is cut short"));
        }
        let metadata = &image.image_header().metadata;
        self.check_supported(metadata)?;
        let frames = match self.index {
            Some(index) => index..index + 1,
            None => 0..image.num_loaded_keyframes(),
        };
        let (channels, has_planes) = channels(metadata);
        let (count, colors) = (channels.len(), if metadata.grayscale() { 1 } else { 3 });
        let [n, height, width, c] =
            [frames.len(), image.height() as usize, image.width() as usize, count]
                .map(|it| it as u64);
        let (planar, interleaved) = ([n, c, height, width], [n, height, width, c]);
        // The shape tells how the channels were given to the encoder, unless it allows both ways.
        let is_planar = chunk.has_shape(&planar)
            && (!chunk.has_shape(&interleaved) || has_planes || self.is_planar);
        let (has_type, name) = match metadata.bit_depth {
            BitDepth::IntegerSample { bits_per_sample: bits @ ..=16 } => {
                (!chunk.is_float() && bits.div_ceil(8) as usize <= chunk.width, "integer")
            }
            BitDepth::FloatSample { bits_per_sample: 16, exp_bits: 5 } => {
                (chunk.is_float() && chunk.width == 2, "float16")
            }
            BitDepth::FloatSample { bits_per_sample: 32, exp_bits: 8 } => {
                (chunk.is_float() && chunk.width == 4, "float32")
            }
            depth => return Err(unsupported(format_args!("JPEG XL with {depth:?}"))),
        };
        chunk.check(if is_planar { &planar } else { &interleaved }, has_type, name)?;

        chunk.append(output, |samples| {
            let frame_len = samples.len() / frames.len();
            for (index, samples) in frames.zip(samples.chunks_exact_mut(frame_len)) {
                let header = image.frame_header(index);
                let header =
                    header.ok_or_else(|| undecodable(format!("it has no frame {index}")))?;
                let is_modular = header.encoding == Encoding::Modular && !metadata.xyb_encoded;
                let planes = image.render_frame(index).map_err(undecodable)?.image_planar();
                // A grey image may be rendered in three equal colours.
                let extras = planes.len() - metadata.ec_info.len();
                for (place, &channel) in channels.iter().enumerate() {
                    let is_extra = channel >= colors;
                    let plane =
                        planes[if is_extra { channel - colors + extras } else { channel }].buf();
                    if plane.len() as u64 != height * width {
                        return Err(undecodable("a channel does not fill it"));
                    }
                    let values =
                        plane.iter().map(to_sample(metadata.bit_depth, is_modular || is_extra));
                    chunk.store_channel(samples, (place, count), is_planar, values);
                }
            }
            Ok(())
        })
    }
}

impl JpegXl {
    fn check_supported(&self, metadata: &ImageMetadata) -> Result<(), CodecError> {
        let has_spots =
            metadata.ec_info.iter().any(|it| matches!(it.ty, ExtraChannelType::SpotColour { .. }));
        if has_spots {
            Err(unsupported("JPEG XL with spot colours"))
        } else if metadata.xyb_encoded && metadata.colour_encoding.want_icc() {
            Err(unsupported("lossy JPEG XL with an ICC profile"))
        } else if self.keeps_orientation && metadata.orientation != 1 {
            Err(unsupported("keeporientation, on an image that is turned or mirrored,"))
        } else {
            Ok(())
        }
    }
}

/// The channels that imagecodecs gives, colours being numbered first, and whether as planes.
fn channels(metadata: &ImageMetadata) -> (Vec<usize>, bool) {
    let (colors, extras) = (if metadata.grayscale() { 1 } else { 3 }, &metadata.ec_info);
    match extras.iter().position(|channel| channel.is_alpha()) {
        Some(alpha) => ((0..colors).chain([colors + alpha]).collect(), false),
        None if colors == 1 => ((0..=extras.len()).collect(), true),
        None => ((0..colors).collect(), false),
    }
}

/// From the decoder's floats to the bits of a sample. `is_modular` says that they were stored as bits.
fn to_sample(depth: BitDepth, is_modular: bool) -> impl Fn(&f32) -> u32 {
    move |&value| match depth {
        BitDepth::IntegerSample { bits_per_sample } => {
            (value.clamp(0.0, 1.0) * ((1 << bits_per_sample) - 1) as f32 + 0.5) as u32
        }
        BitDepth::FloatSample { bits_per_sample: 16, .. } if is_modular => {
            // The decoder only moves the exponent, even of zeros, subnormals and infinities.
            let (sign, magnitude) = (value.to_bits() >> 31, value.abs().to_bits() >> 13);
            sign << 15 | magnitude.saturating_sub((127 - 15) << 10).min(0x7FFF)
        }
        BitDepth::FloatSample { bits_per_sample: 16, .. } => f16::from_f32(value).to_bits().into(),
        BitDepth::FloatSample { .. } => value.to_bits(),
    }
}
