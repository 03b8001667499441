//! Codecs that change values or rearrange them, to help a compressor.

mod bitround;
mod cast_value;
mod math;
mod numcodecs;
mod reshape;
mod scale_offset;

use crate::bind::Table;

pub(crate) const V3: Table = &[
    ("bitround", bitround::build),
    ("cast_value", cast_value::build),
    ("reshape", reshape::build),
    ("scale_offset", scale_offset::build),
];

pub(crate) const V2: Table = &[
    ("astype", numcodecs::astype::build),
    ("base64", numcodecs::base64::build),
    ("bitround", numcodecs::bitround::build),
    ("categorize", numcodecs::categorize::build),
    ("delta", numcodecs::delta::build),
    ("fixedscaleoffset", numcodecs::fixedscaleoffset::build),
    ("packbits", numcodecs::packbits::build),
    ("quantize", numcodecs::quantize::build),
    ("shuffle", numcodecs::shuffle::build),
];
