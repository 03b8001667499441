//! JPEG (ITU-T T.81), with the settings by which tifffile describes the tiles of a TIFF file.
//!
//! A stream does not always say what its colours are, and the settings overrule it. So the decoder
//! gives only the components, which are enlarged and converted here as libjpeg-turbo does it.

mod color;
mod lossless;
mod markers;
mod upsample;

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use self::color::{Conversion, Space};
use self::markers::{END, Frame, Process, START};
use self::upsample::Plane;
use super::{Chunk, Format, undecodable, unsupported};
use crate::imagecodecs::settings::{flag, ignore};
use crate::{CodecError, Output, Setup, Stage, zeroed_vec};

#[derive(Debug)]
struct Jpeg {
    /// A stream of tables only, which the chunks share.
    tables: Option<Vec<u8>>,
    /// All that goes before a chunk, which is then only entropy-coded data.
    header: Option<Vec<u8>>,
    stored: Option<Space>,
    wanted: Option<Space>,
    interpolates: bool,
}

pub(crate) fn build(setup: &mut Setup<'_>) -> zarr_json::Result<Stage> {
    ignore(setup, &["bitspersample", "iccprofile", "level", "lossless", "optimize", "predictor"]);
    ignore(setup, &["smoothing", "subsampling"]);
    let format = Jpeg {
        tables: base64(setup, "tables")?.filter(|tables| !tables.is_empty()),
        header: base64(setup, "header")?,
        stored: Space::read(setup, "colorspace_jpeg")?,
        wanted: Space::read(setup, "colorspace_data")?,
        interpolates: flag(setup, "fancyupsampling")?.unwrap_or(true),
    };
    super::stage(setup, format)
}

fn base64(setup: &mut Setup<'_>, name: &str) -> zarr_json::Result<Option<Vec<u8>>> {
    let Some(json) = setup.setting(name) else { return Ok(None) };
    let bytes = json.as_str().and_then(|text| STANDARD.decode(text).ok());
    bytes.map(Some).ok_or_else(|| setup.refuse_setting(&json, "base64"))
}

impl Format for Jpeg {
    const NAME: &'static str = "JPEG";

    fn decode(
        &self,
        stream: &[u8],
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let stream = self.complete(stream).ok_or_else(markers::not_jpeg)?;
        let frame = Frame::find(&stream)?;
        match (frame.process, frame.bits) {
            (Process::Lossless, _) if self.wanted.is_some_and(Space::is_rearranged) => {
                Err(unsupported("lossless JPEG with its channels in another order"))
            }
            (Process::Lossless, bits) => {
                chunk.check_integers(&frame.shape(frame.components.len()), bits)?;
                chunk.append(output, |samples| lossless::decode(&stream, &frame, samples))
            }
            (Process::Dct, 8) => self.decode_dct(&stream, &frame, chunk, output),
            (Process::Dct, bits) => Err(unsupported(format_args!("lossy JPEG of {bits} bits"))),
        }
    }
}

impl Jpeg {
    /// A chunk with what the settings hold for it.
    fn complete<'a>(&self, chunk: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        let stream = match &self.header {
            Some(header) => [header, chunk, END].concat().into(),
            None => Cow::from(chunk),
        };
        let Some(tables) = &self.tables else { return Some(stream) };
        let tables = tables.strip_suffix(END).unwrap_or(tables);
        Some([tables, stream.strip_prefix(START)?].concat().into())
    }

    fn decode_dct(
        &self,
        stream: &[u8],
        frame: &Frame<'_>,
        chunk: &Chunk,
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let (width, height, count) = (frame.width, frame.height, frame.components.len());
        let options = DecoderOptions::default().set_strict_mode(true);
        let options = options.set_max_width(width).set_max_height(height);
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(stream), options);
        decoder.decode_headers().map_err(undecodable)?;
        let stored = self.stored.or(match decoder.input_colorspace() {
            Some(ColorSpace::Luma) => Some(Space::Gray),
            Some(ColorSpace::RGB) => Some(Space::RGB),
            Some(ColorSpace::YCbCr) if count == 3 => Some(Space::YCbCr),
            Some(ColorSpace::CMYK) => Some(Space::Cmyk),
            Some(ColorSpace::YCCK) => Some(Space::Ycck),
            _ => None,
        });
        let conversion = Conversion::new(count, stored, self.wanted.or(self.stored))?;
        chunk.check_integers(&frame.shape(conversion.channels()), 8)?;

        let mut raw = decoder.raw_output();
        let layout = raw.layout().ok_or_else(markers::not_jpeg)?;
        let layout = layout.get(..count).ok_or_else(markers::not_jpeg)?;
        let buffers: Result<Vec<Vec<u8>>, _> =
            layout.iter().map(|plane| zeroed_vec(plane.byte_size)).collect();
        let mut buffers = buffers?;
        let mut borrowed: Vec<_> = buffers.iter_mut().map(Vec::as_mut_slice).collect();
        raw.decode_into_planes(&mut borrowed).map_err(undecodable)?;

        let planes =
            (layout.iter().zip(&buffers).zip(frame.enlargements()?)).map(|((it, samples), by)| {
                Plane { samples, stride: it.stride, size: [it.width, it.height], by }
            });
        let mut rows: Vec<_> = planes.map(|plane| (plane, Vec::new())).collect();
        chunk.append(output, |samples| {
            for (y, pixels) in samples.chunks_exact_mut(width * conversion.channels()).enumerate() {
                let mut components = [&[][..]; 4];
                for (component, (plane, row)) in components.iter_mut().zip(&mut rows) {
                    *component = &plane.row(y, self.interpolates, row)[..width];
                }
                conversion.apply(components, pixels);
            }
            Ok(())
        })
    }
}
