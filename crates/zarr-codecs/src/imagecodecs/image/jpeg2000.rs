//! JPEG 2000, as a bare codestream or in the boxes of JP2 (ITU-T T.800, annexes A and I).
//!
//! The decoder gives unsigned components and knows nothing of the chunk, so signs, sizes and
//! colours are read here.

use hayro_jpeg2000::{DecodeSettings, DecoderContext, Image};

use super::{Chunk, Format, undecodable, unsupported};
use crate::imagecodecs::settings::{self, flag, ignore};
use crate::{CodecError, Output, Setup, Stage};

const CODESTREAM: &[u8] = b"\xFF\x4F\xFF\x51";
/// The decoder computes in `f32`, which is exact to 24 bits, and the transforms add up to five.
const MAX_BITS: u8 = 19;

#[derive(Debug)]
struct Jpeg2000 {
    is_planar: bool,
}

pub(crate) fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
    ignore(setup, &["bitspersample", "codecformat", "colorspace", "extrasample", "level", "mct"]);
    ignore(setup, &["numthreads", "resolutions", "reversible", "tile", "verbose"]);
    if setup.integer("skipres", 0..=u32::MAX)? > Some(0) {
        return Err(settings::unsupported(setup, "skipres"));
    }
    let is_planar = flag(setup, "planar")? == Some(true);
    super::stage(setup, Jpeg2000 { is_planar })
}

impl Format for Jpeg2000 {
    const NAME: &'static str = "JPEG 2000";

    fn decode(
        &self,
        stream: &[u8],
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let (codestream, is_sycc) = unbox(stream)?;
        let header = Header::parse(codestream).ok_or_else(not_jpeg2000)?;
        let (bits, is_signed, is_subsampled) = header.samples()?;
        let (height, width, count) = (header.height, header.width, header.components.len());
        let shape = match self.is_planar {
            true => [count as u64, height, width],
            false => [height, width, count as u64],
        };
        let has_type = !chunk.is_float() && usize::from(bits.div_ceil(8)) <= chunk.width;
        chunk.check(&shape, has_type, format_args!("{bits}-bit"))?;

        let settings = DecodeSettings { strict: true, ..DecodeSettings::default() };
        let image = Image::from_codestream(codestream, 1, &settings).map_err(undecodable)?;
        let mut context = DecoderContext::default();
        let decoded = image.decode(&mut context).map_err(undecodable)?;
        let planes: Vec<_> = decoded.components().iter().map(|it| it.samples()).collect();
        if planes.len() != count || planes.iter().any(|it| it.len() as u64 != height * width) {
            return Err(undecodable("its components do not fill it"));
        }

        let (half, most) = (1 << (bits - 1), (1 << bits) - 1);
        let shift = if is_signed { half } else { 0 };
        let values = |channel: usize| {
            let round = move |it: &f32| (it.round_ties_even() as i32).clamp(0, most) - shift;
            planes[channel].iter().map(round)
        };
        chunk.append(output, |samples| {
            for channel in 0..count {
                let place = (channel, count);
                if (is_sycc || is_subsampled) && count >= 3 && channel < 3 {
                    let pixels = values(0).zip(values(1)).zip(values(2));
                    let rgb = pixels.map(|((y, cb), cr)| {
                        (y + from_chroma(channel, cb - half, cr - half)).clamp(0, most) as u32
                    });
                    chunk.store_channel(samples, place, self.is_planar, rgb);
                } else {
                    let values = values(channel).map(i32::cast_unsigned);
                    chunk.store_channel(samples, place, self.is_planar, values);
                }
            }
            Ok(())
        })
    }
}

/// What red, green or blue has more than the luma, cut to a whole number as by OpenJPEG.
fn from_chroma(channel: usize, cb: i32, cr: i32) -> i32 {
    let (cb, cr) = (f64::from(cb), f64::from(cr));
    [1.402 * cr, -(0.344 * cb + 0.714 * cr), 1.772 * cb][channel] as i32
}

fn not_jpeg2000() -> CodecError {
    undecodable("it is cut short, or is not JPEG 2000")
}

/// The codestream, and whether its boxes say that it holds luma and chroma.
fn unbox(mut stream: &[u8]) -> Result<(&[u8], bool), CodecError> {
    if stream.starts_with(CODESTREAM) {
        return Ok((stream, false));
    }
    let mut is_sycc = None;
    loop {
        match next_box(&mut stream).ok_or_else(not_jpeg2000)? {
            (b"jp2c", codestream) => return Ok((codestream, is_sycc == Some(true))),
            (b"jp2h", mut header) => {
                while let Some((name, body)) = next_box(&mut header) {
                    check_colors(name, body)?;
                    if name == b"colr" {
                        is_sycc.get_or_insert(matches!(body, [1, _, _, 0, 0, 0, 18, ..]));
                    }
                }
            }
            _ => {}
        }
    }
}

/// Refuses the boxes by which imagecodecs would change the components.
fn check_colors(name: &[u8; 4], body: &[u8]) -> Result<(), CodecError> {
    let is_moved = |&[c0, c1, t0, t1, a0, a1]: &[u8; 6]| {
        let [channel, kind, color] = [[c0, c1], [t0, t1], [a0, a1]].map(u16::from_be_bytes);
        kind == 0 && !matches!(color, 0 | u16::MAX) && color - 1 != channel
    };
    match (name, body) {
        (b"pclr", _) => Err(unsupported("JPEG 2000 with a palette")),
        (b"colr", [2, ..] | [1, _, _, 0, 0, 0, 14, ..]) => {
            Err(unsupported("JPEG 2000 with an ICC profile or in CIELab"))
        }
        (b"cdef", [_, _, channels @ ..]) if channels.as_chunks().0.iter().any(is_moved) => {
            Err(unsupported("JPEG 2000 with its colours in another order"))
        }
        _ => Ok(()),
    }
}

fn next_box<'a>(stream: &mut &'a [u8]) -> Option<(&'a [u8; 4], &'a [u8])> {
    let (len, rest) = stream.split_first_chunk()?;
    let (name, mut rest) = rest.split_first_chunk()?;
    let len = match u32::from_be_bytes(*len) {
        0 => rest.len() as u64,
        1 => u64::from_be_bytes(*rest.split_off(..8)?.first_chunk()?).checked_sub(16)?,
        len => u64::from(len).checked_sub(8)?,
    };
    let body = rest.split_off(..usize::try_from(len).ok()?)?;
    *stream = rest;
    Some((name, body))
}

/// The SIZ marker, which opens a codestream.
struct Header<'a> {
    capabilities: u16,
    width: u64,
    height: u64,
    /// For each: its sign and its bits less one, then its steps across and down.
    components: &'a [[u8; 3]],
}

impl<'a> Header<'a> {
    fn parse(codestream: &'a [u8]) -> Option<Self> {
        let (fixed, rest) = codestream.strip_prefix(CODESTREAM)?.split_first_chunk::<38>()?;
        let word = |index: usize| u64::from(u32::from_be_bytes(fixed.as_chunks().0[index]));
        let count = u16::from_be_bytes([fixed[36], fixed[37]]);
        Some(Self {
            capabilities: word(0) as u16,
            width: word(1).checked_sub(word(3))?,
            height: word(2).checked_sub(word(4))?,
            components: rest.as_chunks().0.get(..count.into()).filter(|it| !it.is_empty())?,
        })
    }

    /// The bits of a sample, whether it has a sign, and whether there are fewer of the chroma.
    fn samples(&self) -> Result<(u8, bool, bool), CodecError> {
        const HIGH_THROUGHPUT: u16 = 1 << 14;
        let depth = self.components[0][0];
        let is_subsampled = match *self.components {
            [[_, 1, 1], cb @ [other, 2, 1 | 2], cr] if cb == cr && other == depth => true,
            _ if self.components.iter().all(|it| *it == [depth, 1, 1]) => false,
            _ => return Err(unsupported("JPEG 2000 whose components differ in size or depth")),
        };
        match (depth & 0x7F) + 1 {
            _ if self.capabilities & HIGH_THROUGHPUT != 0 => {
                Err(unsupported("high-throughput JPEG 2000"))
            }
            bits @ ..=MAX_BITS => Ok((bits, depth & 0x80 != 0, is_subsampled)),
            bits => Err(unsupported(format_args!("JPEG 2000 of {bits} bits, over {MAX_BITS},"))),
        }
    }
}
