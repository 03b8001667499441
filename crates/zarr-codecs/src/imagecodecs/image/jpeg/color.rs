//! From a stream's components to the channels of a chunk, in libjpeg-turbo's arithmetic.

use crate::imagecodecs::image::unsupported;
use crate::imagecodecs::settings::{self, member};
use crate::{CodecError, Setup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Gray,
    /// Which of red, green, blue and an opaque alpha each channel is.
    Rgb(&'static [usize]),
    YCbCr,
    Cmyk,
    Ycck,
}

impl Space {
    pub(super) const RGB: Self = Self::Rgb(&[0, 1, 2]);

    pub(super) fn read(setup: &mut Setup<'_>, name: &str) -> zarr_json::Result<Option<Self>> {
        let Some(word) = member(setup, name) else { return Ok(None) };
        Ok(Some(match word.as_str() {
            "1" | "gray" | "grayscale" | "minisblack" | "miniswhite" => Self::Gray,
            "2" | "rgb" => Self::RGB,
            "3" | "ycbcr" => Self::YCbCr,
            "4" | "cmyk" | "separated" => Self::Cmyk,
            "5" | "ycck" => Self::Ycck,
            "bgr" => Self::Rgb(&[2, 1, 0]),
            "rgba" | "rgbx" => Self::Rgb(&[0, 1, 2, 3]),
            "bgra" | "bgrx" => Self::Rgb(&[2, 1, 0, 3]),
            "argb" | "xrgb" => Self::Rgb(&[3, 0, 1, 2]),
            "abgr" | "xbgr" => Self::Rgb(&[3, 2, 1, 0]),
            // tifffile passes on TIFF's other names, which mean nothing to imagecodecs.
            "0" | "unknown" | "cfa" | "cielab" | "icclab" | "itulab" | "linear_raw" => {
                return Ok(None);
            }
            _ => return Err(settings::unsupported(setup, format_args!("this {name}"))),
        }))
    }

    pub(super) fn is_rearranged(self) -> bool {
        matches!(self, Self::Rgb(_)) && self != Self::RGB
    }

    fn channels(self) -> usize {
        match self {
            Self::Gray => 1,
            Self::Rgb(order) => order.len(),
            Self::YCbCr => 3,
            Self::Cmyk | Self::Ycck => 4,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Conversion {
    /// The first so many components, as they are.
    Keep(usize),
    ToRgb {
        from: Space,
        order: &'static [usize],
    },
    RgbToGray,
    YcckToCmyk,
}

impl Conversion {
    /// For a stream of `count` components.
    pub(super) fn new(
        count: usize,
        stored: Option<Space>,
        wanted: Option<Space>,
    ) -> Result<Self, CodecError> {
        let Some(from) = stored else { return Ok(Self::Keep(count)) };
        let to = wanted.unwrap_or(match from {
            Space::YCbCr => Space::RGB,
            Space::Ycck => Space::Cmyk,
            same => same,
        });
        let conversion = match (from, to) {
            _ if from.channels() != count || from.is_rearranged() => None,
            _ if from == to => Some(Self::Keep(count)),
            (Space::YCbCr, Space::Gray) => Some(Self::Keep(1)),
            (Space::Rgb(_), Space::Gray) => Some(Self::RgbToGray),
            (Space::Ycck, Space::Cmyk) => Some(Self::YcckToCmyk),
            (Space::Gray | Space::Rgb(_) | Space::YCbCr, Space::Rgb(order)) => {
                Some(Self::ToRgb { from, order })
            }
            _ => None,
        };
        conversion.ok_or_else(|| {
            unsupported(format_args!("reading {count} JPEG components of {from:?} as {to:?}"))
        })
    }

    pub(super) fn channels(self) -> usize {
        match self {
            Self::Keep(count) => count,
            Self::ToRgb { order, .. } => order.len(),
            Self::RgbToGray => 1,
            Self::YcckToCmyk => 4,
        }
    }

    /// Makes a row of `pixels` from a row of each component.
    pub(super) fn apply(self, rows: [&[u8]; 4], pixels: &mut [u8]) {
        let triples = rows[0].iter().zip(rows[1]).zip(rows[2]).map(|((a, b), c)| [*a, *b, *c]);
        match self {
            Self::Keep(1) => pixels.copy_from_slice(rows[0]),
            Self::Keep(count) => {
                for (channel, row) in rows[..count].iter().enumerate() {
                    pixels[channel..]
                        .iter_mut()
                        .step_by(count)
                        .zip(*row)
                        .for_each(|(a, b)| *a = *b);
                }
            }
            Self::ToRgb { from: Space::YCbCr, order } => {
                arrange(triples.map(to_rgb), order, pixels)
            }
            Self::ToRgb { from: Space::Gray, order } => {
                arrange(rows[0].iter().map(|gray| [*gray; 3]), order, pixels);
            }
            Self::ToRgb { order, .. } => arrange(triples, order, pixels),
            Self::RgbToGray => {
                for (gray, rgb) in pixels.iter_mut().zip(triples) {
                    let [r, g, b] = rgb.map(i32::from);
                    *gray = unscale(19_595 * r + 38_470 * g + 7_471 * b) as u8;
                }
            }
            Self::YcckToCmyk => {
                for ((pixel, ycc), k) in
                    pixels.as_chunks_mut().0.iter_mut().zip(triples).zip(rows[3])
                {
                    let [c, m, y] = to_rgb(ycc).map(|color| u8::MAX - color);
                    *pixel = [c, m, y, *k];
                }
            }
        }
    }
}

fn arrange(colors: impl Iterator<Item = [u8; 3]>, order: &[usize], pixels: &mut [u8]) {
    if order == [0, 1, 2] {
        return pixels.as_chunks_mut().0.iter_mut().zip(colors).for_each(|(to, rgb)| *to = rgb);
    }
    for (pixel, [r, g, b]) in pixels.chunks_exact_mut(order.len()).zip(colors) {
        pixel.iter_mut().zip(order).for_each(|(to, &channel)| *to = [r, g, b, u8::MAX][channel]);
    }
}

/// JFIF's formulas, with their factors times 2^16.
fn to_rgb(ycc: [u8; 3]) -> [u8; 3] {
    let [y, cb, cr] = ycc.map(i32::from);
    let (cb, cr) = (cb - 128, cr - 128);
    [91_881 * cr, -22_554 * cb - 46_802 * cr, 116_130 * cb]
        .map(|chroma| (y + unscale(chroma)).clamp(0, 255) as u8)
}

fn unscale(value: i32) -> i32 {
    (value + (1 << 15)) >> 16
}
