//! The filters, each of which makes as many bytes as it is given.

mod bits;
mod predictors;

use std::fmt::Debug;

use zarr_dtype::{ByteOrder, DataType, Kind, StoredType};
use zarr_json::Result;

use self::bits::{BitOrder, BitShuffle};
use self::predictors::{Bytes, Differences, Operation};
use super::items::{self, little};
use super::settings::{self, flag, unsupported};
use crate::{ArrayToArray, ByteSpec, BytesToBytes, CodecError, Output, Scratch, Setup};
use crate::{Stage, rules};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Direction {
    Encode,
    Decode,
}

trait Filter: Debug + Send + Sync + 'static {
    /// The number of bytes that the input is a multiple of.
    fn unit(&self) -> usize;

    /// Overwrites `output`, which is as long as `input`.
    fn apply(&self, direction: Direction, input: &[u8], output: &mut [u8]);
}

pub(super) fn bitorder(setup: &mut Setup<'_>) -> Result<Stage> {
    let input = items::input(setup)?;
    // Reversing bits would make values that narrow types and booleans do not have.
    let is_in_v3 = input.item().is_some_and(|item| is_number(item.data_type()));
    match setup.array() {
        Ok(chunk) if !is_in_v3 => Err(setup.refuse_type(chunk.data_type())),
        _ => Ok(array_to_array(setup, BitOrder, input, is_in_v3)),
    }
}

pub(super) fn bitshuffle(setup: &mut Setup<'_>) -> Result<Stage> {
    let input = items::input(setup)?;
    let usual = if setup.array().is_ok() { input.item_size().max(1) } else { 1 };
    let width = setup.integer("itemsize", 1..=1 << 20)?.unwrap_or(usual);
    let count = match setup.integer("blocksize", 0..=i32::MAX as usize)? {
        None | Some(0) => (8192 / width / 8 * 8).max(128),
        Some(count) if count.is_multiple_of(8) => count,
        Some(_) => {
            return Err(setup.refuse(&rules::SETTING_INVALID, "needs a blocksize that 8 divides"));
        }
    };
    let is_in_v3 = width == input.item_size() && input.item().is_some_and(is_little);
    let filter = Whole(BitShuffle { width, block_len: count.saturating_mul(width) });
    Ok(items::serializer(setup, filter, ByteSpec::opaque(input.size()), is_in_v3))
}

pub(super) fn delta(setup: &mut Setup<'_>) -> Result<Stage> {
    if setup.integer("dist", 1..=u32::MAX)?.is_some_and(|dist| dist != 1) {
        return Err(unsupported(setup, "a dist other than 1, as it is in imagecodecs"));
    }
    differences(setup, Operation::Subtract)
}

pub(super) fn xor(setup: &mut Setup<'_>) -> Result<Stage> {
    differences(setup, Operation::Xor)
}

fn differences(setup: &mut Setup<'_>, operation: Operation) -> Result<Stage> {
    let lines = Lines::read(setup)?;
    let order = if setup.array().is_ok() { ByteOrder::NATIVE } else { lines.order };
    let Lines { width, line_len, step, .. } = lines;
    let filter = Differences { operation, width, order, line_len, step };
    Ok(array_to_array(setup, filter, lines.input, lines.is_the_input))
}

pub(super) fn floatpred(setup: &mut Setup<'_>) -> Result<Stage> {
    shuffle_bytes(setup, true, true)
}

pub(super) fn byteshuffle(setup: &mut Setup<'_>) -> Result<Stage> {
    let (delta, reorder) = (flag(setup, "delta")?, flag(setup, "reorder")?);
    shuffle_bytes(setup, delta == Some(true), reorder == Some(true))
}

/// `reorders` puts the most significant byte first, whatever the order of the items.
fn shuffle_bytes(setup: &mut Setup<'_>, has_delta: bool, reorders: bool) -> Result<Stage> {
    let (lines, dist) = (Lines::read(setup)?, setup.integer("dist", 1..=4_usize)?.unwrap_or(1));
    let Lines { width, line_len, step, order, .. } = lines;
    let distance = has_delta.then_some((step / width).saturating_mul(dist));
    let reverses = reorders && order == ByteOrder::Little;
    let filter = Whole(Bytes { width, line_len, reverses, distance });
    let is_in_v3 = lines.is_the_input && (reorders || order == ByteOrder::Little);
    Ok(items::serializer(setup, filter, ByteSpec::opaque(lines.input.size()), is_in_v3))
}

fn is_little(item: &StoredType) -> bool {
    *item == little(item.data_type())
}

fn is_number(data_type: &DataType) -> bool {
    let bits = match data_type.kind() {
        Kind::Int(format) => format.bits(),
        Kind::Float(format) => format.bits(),
        _ => 0,
    };
    matches!(bits, 8 | 16 | 32 | 64)
}

/// An array of numbers, as lines that each span one axis and all later ones. Lengths are in bytes.
struct Lines {
    input: ByteSpec,
    /// Whether the settings describe the same array as the input does.
    is_the_input: bool,
    width: usize,
    order: ByteOrder,
    line_len: usize,
    /// From an item to the next along the axis.
    step: usize,
}

impl Lines {
    fn read(setup: &mut Setup<'_>) -> Result<Self> {
        let input = items::input(setup)?;
        let (item, shape) = described(setup, &input)?;
        if !is_number(item.data_type()) {
            return Err(setup.refuse_type(item.data_type()));
        }
        items::check_order(setup, &shape)?;
        let described = ByteSpec::items(item.clone(), &shape);
        if described.size() != input.size() || input.size().max() == 0 {
            let (made, given) = (described.size(), input.size());
            let problem = format_args!("has a shape and dtype of {made}, but is given {given}");
            return Err(setup.refuse(&rules::SETTING_INVALID, problem));
        }
        let (rank, width) = (shape.len().max(1) as i64, described.item_size());
        let axis = setup.integer("axis", -rank..=rank - 1)?.unwrap_or(-1).rem_euclid(rank) as usize;
        let bytes_from = |axis: usize| {
            let lengths = shape.iter().skip(axis).map(|it| usize::try_from(*it));
            lengths.map(|it| it.unwrap_or(usize::MAX)).fold(width, usize::saturating_mul)
        };
        Ok(Self {
            is_the_input: described == input,
            input,
            width,
            order: item.uniform_order().unwrap_or(ByteOrder::Little),
            line_len: bytes_from(axis),
            step: bytes_from(axis + 1),
        })
    }
}

/// The array that the codec decodes to: the chunk in v3, and in v2 what the settings describe.
fn described(setup: &mut Setup<'_>, input: &ByteSpec) -> Result<(StoredType, Vec<u64>)> {
    let limits = *setup.limits();
    let item = setup.setting("dtype").map(|it| StoredType::from_v2(&it, &limits, setup.report()));
    let shape = setup.setting("shape").map(|json| {
        zarr_json::collect_all(json.items()?.iter().map(|length| length.integer::<u64>()))
    });
    let (item, shape): (_, Option<Vec<_>>) = (item.transpose()?, shape.transpose()?);
    if let Ok(chunk) = setup.array() {
        let own = little(chunk.data_type());
        if item.is_some_and(|item| item != own) {
            return Err(unsupported(setup, "a dtype that is not the array's"));
        }
        return Ok((own, shape.unwrap_or_else(|| chunk.shape().to_vec())));
    }
    let Some(len) = input.size().exact() else {
        return Err(unsupported(setup, "input whose length varies"));
    };
    // Without these settings imagecodecs encodes the array that it is given, but decodes one line
    // of bytes. Only where that comes to the same is it clear what the chunk holds.
    let is_one_line = input.shape().is_none_or(|shape| items::without_ones(shape).count() <= 1);
    match (item, shape) {
        (Some(item), Some(shape)) => Ok((item, shape)),
        (item, None) if is_one_line && (item.is_some() || input.item_size() == 1) => {
            let item = item.unwrap_or_else(|| little(&DataType::UINT8));
            let count = len / item.size().unwrap_or(1).max(1) as u64;
            Ok((item, vec![count]))
        }
        _ => Err(unsupported(setup, "no shape or no dtype, which imagecodecs does not read back")),
    }
}

/// The stage of a filter that v3 has as an array-to-array codec.
fn array_to_array(
    setup: &Setup<'_>,
    filter: impl Filter,
    input: ByteSpec,
    is_in_v3: bool,
) -> Stage {
    let v3 = settings::to_v3(setup);
    match setup.array() {
        Ok(chunk) => Stage::array_to_array(Whole(filter), chunk),
        Err(_) if is_in_v3 => {
            Stage::bytes_to_bytes(Whole(filter), input).spelled_v3_before_bytes(v3)
        }
        Err(_) => Stage::bytes_to_bytes(Whole(filter), input),
    }
}

/// A filter that is given a whole chunk.
#[derive(Debug)]
struct Whole<F>(F);

impl<F: Filter> Whole<F> {
    fn append(
        &self,
        direction: Direction,
        input: &[u8],
        output: &mut Output<'_>,
    ) -> Result<(), CodecError> {
        let (len, unit) = (input.len(), self.0.unit());
        if !len.is_multiple_of(unit) {
            let message = format!("{len} bytes are no multiple of the filter's {unit}");
            return Err(match direction {
                Direction::Encode => CodecError::unrepresentable(message),
                Direction::Decode => CodecError::damaged(message),
            });
        }
        self.0.apply(direction, input, output.spare(len)?);
        output.advance(len);
        Ok(())
    }
}

impl<F: Filter> BytesToBytes for Whole<F> {
    fn encode(
        &self,
        input: &[u8],
        out: &mut Output<'_>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.append(Direction::Encode, input, out)
    }

    fn decode(
        &self,
        input: &[u8],
        out: &mut Output<'_>,
        _: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.append(Direction::Decode, input, out)
    }
}

impl<F: Filter> ArrayToArray for Whole<F> {
    fn encode(&self, input: &[u8], out: &mut [u8], _: &mut Scratch) -> Result<(), CodecError> {
        self.append(Direction::Encode, input, &mut Output::fixed(out))
    }

    fn decode(&self, input: &[u8], out: &mut [u8], _: &mut Scratch) -> Result<(), CodecError> {
        self.append(Direction::Decode, input, &mut Output::fixed(out))
    }
}
