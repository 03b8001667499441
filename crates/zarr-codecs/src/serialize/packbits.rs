//! The `packbits` codec: some bits of each number, run together, lowest first.
//!
//! <https://github.com/zarr-developers/zarr-extensions/tree/main/codecs/packbits>
//!
//! The specification's prose and its schema name the settings differently. Both are read, and the
//! prose's names are written. The v2 filter of this name is another format: it packs highest first.

use serde_json::json;
use zarr_dtype::{ByteOrder, Kind};
use zarr_json::Result;

use crate::{ArrayToBytes, ByteSpec, CodecError, Elements, ElementsRef, Output};
use crate::{Scratch, Setup, Size, Stage, rules};

/// Where the count of padding bits is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Padding {
    None,
    FirstByte,
    LastByte,
}

/// In the order of [`Padding`], and then as the schema has them.
const PADDINGS: [(&str, Padding); 5] = [
    ("none", Padding::None),
    ("first_byte", Padding::FirstByte),
    ("last_byte", Padding::LastByte),
    ("start_byte", Padding::FirstByte),
    ("end_byte", Padding::LastByte),
];

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let (padding, first, last, chunk) = zarr_json::all((
        setup.choice("padding_encoding", &PADDINGS),
        bit(setup, "first_bit", "start_bit"),
        bit(setup, "last_bit", "end_bit"),
        setup.array(),
    ))?;
    let (components, bits, is_signed) = match chunk.data_type().kind() {
        Kind::Bool => (1, 1, false),
        Kind::Int(format) => (1, format.bits(), format.is_signed()),
        Kind::Float(format) => (1, format.bits(), false),
        Kind::Complex(format) => (2, format.bits(), false),
        _ => return Err(setup.refuse_type(chunk.data_type())),
    };
    let (first, last) = (first.unwrap_or(0), last.unwrap_or(bits - 1));
    if first > last || last >= bits {
        let problem = format_args!(
            "needs first_bit <= last_bit < {bits} for {}, but they are {first} and {last}",
            chunk.data_type()
        );
        return Err(setup.refuse(&rules::SETTING_INVALID, problem));
    }
    let (padding, kept) = (padding.unwrap_or(Padding::None), last - first + 1);
    let total = chunk.element_count().saturating_mul(components * u64::from(kept));
    let codec = PackBits { padding, bits, is_signed, first, kept, total };
    let encoded = ByteSpec::opaque(Size::Exact(codec.size()));
    Ok(Stage::array_to_bytes(codec, encoded).spelled_v3(json!({
        "name": "packbits",
        "configuration": {
            "padding_encoding": PADDINGS[padding as usize].0,
            "first_bit": first,
            "last_bit": last,
        },
    })))
}

/// A bit's position, under either of its names.
fn bit(setup: &mut Setup<'_>, name: &str, alias: &str) -> Result<Option<u32>> {
    match zarr_json::all((setup.integer(name, 0..=63), setup.integer(alias, 0..=63)))? {
        (Some(one), Some(other)) if one != other => {
            let problem = format_args!("has {name} {one} but {alias} {other}, its other name");
            Err(setup.refuse(&rules::SETTING_INVALID, problem))
        }
        (one, other) => Ok(one.or(other)),
    }
}

#[derive(Debug)]
struct PackBits {
    padding: Padding,
    /// The width of one component: a number, or one part of a complex number.
    bits: u32,
    is_signed: bool,
    /// The lowest bit that is kept, and how many are.
    first: u32,
    kept: u32,
    /// The bits of the whole chunk.
    total: u64,
}

impl PackBits {
    fn size(&self) -> u64 {
        self.total.div_ceil(8) + u64::from(self.padding != Padding::None)
    }

    fn padding_bits(&self) -> u8 {
        (self.total.wrapping_neg() % 8) as u8
    }

    fn pack<const WIDTH: usize>(&self, memory: &[u8], packed: &mut [u8]) {
        let (mut pending, mut count, mut written) = (0u128, 0, 0);
        for component in memory.as_chunks::<WIDTH>().0 {
            pending |= u128::from((load(*component) >> self.first) & low_bits(self.kept)) << count;
            count += self.kept;
            if count >= 64 {
                packed[written..][..8].copy_from_slice(&(pending as u64).to_le_bytes());
                (pending, count, written) = (pending >> 64, count - 64, written + 8);
            }
        }
        packed[written..].copy_from_slice(&pending.to_le_bytes()[..count.div_ceil(8) as usize]);
    }

    fn unpack<const WIDTH: usize>(&self, packed: &[u8], memory: &mut [u8]) {
        let (whole, rest) = packed.as_chunks::<8>();
        let mut words = whole.iter().map(|word| u64::from_le_bytes(*word));
        let last = rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let (mut pending, mut count) = (0u128, 0);
        for component in memory.as_chunks_mut::<WIDTH>().0 {
            if count < self.kept {
                pending |= u128::from(words.next().unwrap_or(last)) << count;
                count += 64;
            }
            // With the kept bits at the top, a shift down extends them by sign or by zeros.
            let (top, down) = ((pending as u64) << (64 - self.kept), 64 - self.kept - self.first);
            let value = if self.is_signed { (top as i64 >> down) as u64 } else { top >> down };
            *component = store(value & low_bits(self.bits));
            (pending, count) = (pending >> self.kept, count - self.kept);
        }
    }
}

fn low_bits(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}

/// The bits of a number in native byte order.
pub(super) fn load<const WIDTH: usize>(mut bytes: [u8; WIDTH]) -> u64 {
    if ByteOrder::NATIVE == ByteOrder::Big {
        bytes.reverse();
    }
    let mut word = [0; 8];
    word[..WIDTH].copy_from_slice(&bytes);
    u64::from_le_bytes(word)
}

/// The inverse of [`load`].
pub(super) fn store<const WIDTH: usize>(bits: u64) -> [u8; WIDTH] {
    let mut bytes = std::array::from_fn(|index| bits.to_le_bytes()[index]);
    if ByteOrder::NATIVE == ByteOrder::Big {
        bytes.reverse();
    }
    bytes
}

impl ArrayToBytes for PackBits {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        if self.padding == Padding::FirstByte {
            output.extend(&[self.padding_bits()])?;
        }
        let length = self.total.div_ceil(8) as usize;
        let (memory, packed) = (chunk.bytes(), output.spare(length)?);
        match self.bits {
            ..=8 => self.pack::<1>(memory, packed),
            16 => self.pack::<2>(memory, packed),
            32 => self.pack::<4>(memory, packed),
            _ => self.pack::<8>(memory, packed),
        }
        output.advance(length);
        if self.padding == Padding::LastByte {
            output.extend(&[self.padding_bits()])?;
        }
        Ok(())
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        Size::Exact(self.size()).check(input.len() as u64)?;
        let expected = self.padding_bits();
        let (found, packed) = match (self.padding, input) {
            (Padding::FirstByte, [found, packed @ ..])
            | (Padding::LastByte, [packed @ .., found]) => (*found, packed),
            _ => (expected, input),
        };
        if found != expected {
            let problem = format_args!("expected {expected} padding bits, found {found}");
            return Err(CodecError::damaged(problem));
        }
        match self.bits {
            ..=8 => self.unpack::<1>(packed, chunk.bytes_mut()),
            16 => self.unpack::<2>(packed, chunk.bytes_mut()),
            32 => self.unpack::<4>(packed, chunk.bytes_mut()),
            _ => self.unpack::<8>(packed, chunk.bytes_mut()),
        }
        Ok(())
    }
}
