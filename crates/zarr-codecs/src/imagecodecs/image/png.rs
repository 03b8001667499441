//! PNG. Palettes, transparent colours and samples of under 8 bits are expanded, as in imagecodecs.

use std::borrow::Cow;
use std::io::Cursor;

use png::{BitDepth, ColorType, DeflateCompression, Transformations};

use super::{Chunk, Format, METADATA_BYTES, undecodable};
use crate::imagecodecs::settings::{hint, ignore};
use crate::{CodecError, Output, Setup, Stage};

#[derive(Debug)]
struct Png {
    level: u8,
}

pub(crate) fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
    ignore(setup, &["filter", "matrix", "primaries", "strategy", "transfer"]);
    let level = hint(setup, "level", -1..=9).and_then(|level| level.try_into().ok());
    super::stage(setup, Png { level: level.unwrap_or(6) })
}

impl Format for Png {
    const NAME: &'static str = "PNG";

    fn decode(
        &self,
        stream: &[u8],
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let bytes = chunk.len.saturating_add(METADATA_BYTES as usize);
        let mut decoder = png::Decoder::new_with_limits(Cursor::new(stream), png::Limits { bytes });
        decoder.set_transformations(Transformations::EXPAND);
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let mut reader = decoder.read_info().map_err(undecodable)?;
        let ((width, height), (color, depth)) = (reader.info().size(), reader.output_color_type());
        chunk
            .check_integers(&[height.into(), width.into(), color.samples() as u64], depth as u8)?;
        chunk.append(output, |samples| {
            let frame = reader.next_frame(samples).map_err(undecodable)?;
            if frame.buffer_size() != samples.len() {
                return Err(undecodable("its first frame does not fill it"));
            }
            if chunk.width == 2 {
                swap_bytes(samples);
            }
            reader.finish().map_err(undecodable)
        })
    }

    fn encode(
        &self,
        samples: &[u8],
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let (height, width, color) = layout(chunk)?;
        let mut samples = Cow::from(samples);
        let mut encoder = png::Encoder::new(output, width, height);
        encoder.set_color(color);
        if chunk.width == 2 {
            encoder.set_depth(BitDepth::Sixteen);
            if !chunk.is_big_endian {
                swap_bytes(samples.to_mut());
            }
        }
        encoder.set_deflate_compression(match self.level {
            0 => DeflateCompression::NoCompression,
            level => DeflateCompression::Level(level),
        });
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(&samples)?;
            writer.finish()
        });
        written.map_err(CodecError::too_large)
    }

    fn check_encodes(&self, chunk: &Chunk) -> Result<(), CodecError> {
        layout(chunk).map(drop)
    }
}

fn layout(chunk: &Chunk) -> Result<(u32, u32, ColorType), CodecError> {
    use ColorType::{Grayscale, GrayscaleAlpha, Rgb, Rgba};
    match chunk.as_image() {
        Some((height, width, channels @ 1..=4)) if chunk.width <= 2 && !chunk.is_float() => {
            Ok((height, width, [Grayscale, GrayscaleAlpha, Rgb, Rgba][channels as usize - 1]))
        }
        _ => Err(chunk.refuse_encoding(Png::NAME)),
    }
}

/// PNG is big-endian.
fn swap_bytes(samples: &mut [u8]) {
    samples.as_chunks_mut::<2>().0.iter_mut().for_each(|sample| sample.reverse());
}
