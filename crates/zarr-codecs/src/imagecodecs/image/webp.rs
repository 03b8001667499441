//! WebP. The frames of an animation are one more axis. What is written is always lossless.

use std::io::Cursor;

use image_webp::{ColorType, WebPDecoder, WebPEncoder};

use super::{Chunk, Format, METADATA_BYTES, undecodable};
use crate::imagecodecs::settings::{flag, ignore};
use crate::{CodecError, Output, Setup, Stage, zeroed_vec};

const MAX_SIDE: u32 = 16_383;

#[derive(Debug)]
struct WebP {
    /// The one frame to decode. A negative number counts from the end.
    index: Option<i32>,
}

pub(crate) fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
    ignore(setup, &["delay", "level", "lossless", "method", "numthreads"]);
    // The chunk's shape says as much.
    flag(setup, "hasalpha")?;
    let index = setup.integer("index", i32::MIN..=i32::MAX)?;
    super::stage(setup, WebP { index })
}

impl Format for WebP {
    const NAME: &'static str = "WebP";

    fn decode(
        &self,
        stream: &[u8],
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let stated =
            stream.get(4..).and_then(<[u8]>::first_chunk).map(|it| u32::from_le_bytes(*it));
        if stated.is_none_or(|len| u64::from(len) + 8 > stream.len() as u64) {
            return Err(undecodable("it is cut short, or is not WebP"));
        }
        let mut decoder = WebPDecoder::new(Cursor::new(stream)).map_err(undecodable)?;
        decoder.set_memory_limit(METADATA_BYTES as usize);
        let (width, height) = decoder.dimensions();
        check_lossy_frames(&stream[12..], (width, height))?;
        let stored_frames = i64::from(decoder.num_frames().max(1));
        let (skipped, frames) = match self.index.map(i64::from) {
            None => (0, stored_frames),
            Some(index) if (-stored_frames..stored_frames).contains(&index) => {
                (index.rem_euclid(stored_frames), 1)
            }
            Some(index) => return Err(undecodable(format_args!("it has no frame {index}"))),
        };
        // libwebp leaves out an alpha channel that is all opaque, so the chunk decides.
        let shape = |channels| [frames as u64, height.into(), width.into(), channels];
        let channels = if chunk.has_shape(&shape(4)) { 4 } else { 3 };
        chunk.check_integers(&shape(channels as u64), 8)?;

        let pixels = width as usize * height as usize;
        let stored_channels = if decoder.has_alpha() { 4 } else { 3 };
        if decoder.is_animated() {
            // libwebp takes the file's own colour as a mere hint.
            decoder.set_background_color([0; 4]).map_err(undecodable)?;
        }
        let mut read = |frame: &mut [u8]| match decoder.is_animated() {
            true => decoder.read_frame(frame).map(drop).map_err(undecodable),
            false => decoder.read_image(frame).map_err(undecodable),
        };
        chunk.append(output, |samples| {
            let mut frames = samples.chunks_exact_mut(pixels * channels);
            if skipped == 0 && channels == stored_channels {
                return frames.try_for_each(read);
            }
            let mut stored = zeroed_vec(pixels * stored_channels)?;
            (0..skipped).try_for_each(|_| read(&mut stored))?;
            frames.try_for_each(|frame| {
                read(&mut stored)?;
                frame.fill(u8::MAX);
                let (pixels, common) = (frame.chunks_mut(channels), channels.min(stored_channels));
                for (to, from) in pixels.zip(stored.chunks(stored_channels)) {
                    to[..common].copy_from_slice(&from[..common]);
                }
                Ok(())
            })
        })
    }

    fn encode(
        &self,
        samples: &[u8],
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let (height, width, color) = self.layout(chunk)?;
        WebPEncoder::new(output)
            .encode(samples, width, height, color)
            .map_err(CodecError::too_large)
    }

    fn check_encodes(&self, chunk: &Chunk) -> Result<(), CodecError> {
        self.layout(chunk).map(drop)
    }
}

impl WebP {
    fn layout(&self, chunk: &Chunk) -> Result<(u32, u32, ColorType), CodecError> {
        let image = match chunk.as_image() {
            Some((width, channels, 1)) => Some((1, width, channels)),
            image => image,
        };
        match image.filter(|_| chunk.width == 1 && matches!(self.index, None | Some(0 | -1))) {
            Some((height @ ..=MAX_SIDE, width @ ..=MAX_SIDE, channels @ (3 | 4))) => {
                Ok((height, width, if channels == 3 { ColorType::Rgb8 } else { ColorType::Rgba8 }))
            }
            _ => Err(chunk.refuse_encoding(Self::NAME)),
        }
    }
}

/// A lossy frame has a size of its own, which the decoder allocates before it looks at the canvas.
///
/// <https://www.rfc-editor.org/rfc/rfc9649#name-riff-file-format>
fn check_lossy_frames(mut chunks: &[u8], (width, height): (u32, u32)) -> Result<(), CodecError> {
    let mut follows_alpha = false;
    while let Some((&[a, b, c, d, len @ ..], rest)) = chunks.split_first_chunk::<8>() {
        let name = &[a, b, c, d];
        // In a frame of an animation, the decoder takes whatever follows the alpha to be lossy.
        if let (true, Some(&[_, _, _, 0x9D, 0x01, 0x2A, w0, w1, h0, h1])) =
            (name == b"VP8 " || follows_alpha, rest.first_chunk())
        {
            let side = |bytes| u32::from(u16::from_le_bytes(bytes) & 0x3FFF);
            if side([w0, w1]) > width || side([h0, h1]) > height {
                return Err(undecodable("a frame is larger than the canvas"));
            }
        }
        follows_alpha = name == b"ALPH";
        // A frame's own chunks follow its header.
        let len = if name == b"ANMF" { 16 } else { u32::from_le_bytes(len) as usize };
        chunks = rest.get(len.saturating_add(len % 2)..).unwrap_or_default();
    }
    Ok(())
}
