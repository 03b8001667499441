//! One filter in both dialects: on a string of bytes in v2, and on the array in v3.

use serde_json::{Map, Value, json};
use zarr_dtype::{ByteOrder, Conversion, DataType, StoredType};
use zarr_fill::FillValue;
use zarr_json::Result;

use super::numpy;
use crate::filter::math::{Elementwise, Format, Formula};
use crate::{ArrayToArray, ByteSpec, BytesToBytes, ChunkSpec, CodecError, Dialect, Output};
use crate::{Scratch, Setup, Size, Stage, rules};

/// A codec on a flat run of items in memory form. Most make one item from each.
pub(super) trait Filter: ArrayToArray {
    /// How many items encoding makes from `count`.
    fn encoded_count(&self, count: u64) -> u64 {
        count
    }

    /// How many items decoding makes from the `count` in `encoded`.
    fn decoded_count(&self, _encoded: &[u8], count: u64) -> u64 {
        count
    }
}

impl Filter for Elementwise {}

/// A filter's item types, and its other settings in conforming form.
pub(super) struct FilterSettings {
    pub(super) id: &'static str,
    pub(super) decoded: StoredType,
    pub(super) encoded: StoredType,
    /// The settings that hold those two types, if any do.
    pub(super) type_names: Option<[&'static str; 2]>,
    pub(super) settings: Value,
    /// Whether zarr-python can read the filter under its v3 name.
    pub(super) is_in_v3: bool,
}

impl FilterSettings {
    /// Reads the usual `dtype`, which defaults to the input's type, and `astype`, which defaults
    /// to that.
    pub(super) fn read(setup: &mut Setup<'_>, id: &'static str) -> Result<Self> {
        Self::read_named(setup, id, ["dtype", "astype"])
    }

    pub(super) fn read_named(
        setup: &mut Setup<'_>,
        id: &'static str,
        names: [&'static str; 2],
    ) -> Result<Self> {
        let (decoded, encoded) = zarr_json::all((dtype(setup, names[0]), dtype(setup, names[1])))?;
        let decoded = decoded.map_or_else(|| input_type(setup), Ok)?;
        let encoded = encoded.unwrap_or_else(|| decoded.clone());
        Ok(Self { type_names: Some(names), ..Self::new(id, decoded, encoded) })
    }

    pub(super) fn new(id: &'static str, decoded: StoredType, encoded: StoredType) -> Self {
        Self { id, decoded, encoded, type_names: None, settings: json!({}), is_in_v3: true }
    }

    /// The decoded and encoded types, as `classify` sees them. It refuses a type with `None`.
    pub(super) fn formats(
        &self,
        setup: &Setup<'_>,
        classify: impl Fn(&DataType) -> Option<Format>,
    ) -> Result<(Format, Format)> {
        let format = |stored: &StoredType| {
            classify(stored.data_type()).ok_or_else(|| setup.refuse_type(stored.data_type()))
        };
        Ok((format(&self.decoded)?, format(&self.encoded)?))
    }

    /// Binds `filter` to the input, as the dialect has it.
    pub(super) fn stage(self, setup: &Setup<'_>, filter: impl Filter) -> Result<Stage> {
        let (v2, v3) = (self.to_v2()?, self.to_v3()?);
        if setup.dialect() != Dialect::V2 {
            let encoded = self.encoded_chunk(setup, &filter)?;
            return Ok(Stage::array_to_array(filter, encoded).spelled_v2(v2).spelled_v3(v3));
        }
        let input = setup.bytes()?;
        let encoded = self.encoded_bytes(setup, &input, &filter)?;
        let is_in_v3 = self.is_in_v3 && input.item() == Some(&self.decoded);
        let (decoded_item, encoded_item) = (self.decoded, self.encoded);
        let stage = Stage::bytes_to_bytes(OnBytes { filter, decoded_item, encoded_item }, encoded);
        Ok(if is_in_v3 { stage.spelled_v3_before_bytes(v3) } else { stage }.spelled_v2(v2))
    }

    pub(super) fn to_v2(&self) -> Result<Value> {
        let mut settings = self.settings_with(StoredType::to_v2)?;
        settings.insert("id".to_owned(), self.id.into());
        Ok(settings.into())
    }

    /// In v3 the byte order is the `bytes` codec's alone.
    fn to_v3(&self) -> Result<Value> {
        let settings = self.settings_with(|stored| match stored.uniform_order() {
            Some(ByteOrder::Big) => little(stored.data_type()).to_v2(),
            _ => stored.to_v2(),
        })?;
        Ok(json!({"name": format!("numcodecs.{}", self.id), "configuration": settings}))
    }

    fn settings_with(
        &self,
        spell: impl Fn(&StoredType) -> Result<Value>,
    ) -> Result<Map<String, Value>> {
        let mut settings = self.settings.as_object().cloned().unwrap_or_default();
        for (name, stored) in self.type_names.iter().flatten().zip([&self.decoded, &self.encoded]) {
            settings.insert((*name).to_owned(), spell(stored)?);
        }
        Ok(settings)
    }

    fn encoded_chunk(&self, setup: &Setup<'_>, filter: &impl Filter) -> Result<ChunkSpec> {
        let chunk = setup.array()?;
        let (given, decoded) = (chunk.data_type(), self.decoded.data_type());
        if given.size() != decoded.size() {
            let problem = format_args!("is set up for elements of {decoded}, but is given {given}");
            return Err(setup.refuse(&rules::CODEC_DATA_TYPE, problem));
        }
        let count = filter.encoded_count(chunk.element_count());
        let shape = if count == chunk.element_count() { chunk.shape() } else { &[count] };
        Ok(ChunkSpec::new(shape, carried_fill(chunk.fill_value(), self.encoded.data_type())))
    }

    fn encoded_bytes(
        &self,
        setup: &Setup<'_>,
        input: &ByteSpec,
        filter: &impl Filter,
    ) -> Result<ByteSpec> {
        let (from, to) = (width(&self.decoded), width(&self.encoded));
        let count = filter.encoded_count(input.size().max() / from);
        let (size, limit) = (count.saturating_mul(to), setup.limits().chunk_bytes());
        match input.size() {
            Size::AtMost(most) => Ok(ByteSpec::opaque(Size::AtMost(size.min(limit.max(most))))),
            Size::Exact(bytes) if !bytes.is_multiple_of(from) => {
                let item = self.decoded.data_type();
                let problem = format_args!("cannot split {bytes} bytes into items of {item}");
                Err(setup.refuse(&rules::CODEC_DATA_TYPE, problem))
            }
            // These keep the shape of their input, where the others flatten it.
            Size::Exact(_) => Ok(match (self.id, input.shape()) {
                ("astype" | "bitround" | "quantize", Some(shape))
                    if input.item_size() as u64 == from =>
                {
                    ByteSpec::items(self.encoded.clone(), shape)
                }
                _ => ByteSpec::items(self.encoded.clone(), &[count]),
            }),
        }
    }
}

pub(super) fn little(data_type: &DataType) -> StoredType {
    StoredType::new(data_type.clone(), ByteOrder::Little)
}

/// The type of the items that NumPy would be handed here.
pub(super) fn input_type(setup: &Setup<'_>) -> Result<StoredType> {
    if setup.dialect() == Dialect::V2 {
        return Ok(setup.bytes()?.item().cloned().unwrap_or_else(|| little(&DataType::UINT8)));
    }
    Ok(little(setup.array()?.data_type()))
}

/// A setting that is passed to `numpy.dtype`, which takes names such as `float32` and `u1` too.
pub(super) fn dtype(setup: &mut Setup<'_>, name: &str) -> Result<Option<StoredType>> {
    let Some(json) = setup.setting(name) else { return Ok(None) };
    let limits = *setup.limits();
    match json.as_str().filter(|text| !text.starts_with(['<', '>', '|'])).map(str::parse) {
        Some(Ok(stored)) => Ok(Some(stored)),
        _ => StoredType::from_v2(&json, &limits, setup.report()).map(Some),
    }
}

/// zarr-python does not filter the fill value. A later sharding codec sees the same number, in the
/// new type.
fn carried_fill(fill: &FillValue, data_type: &DataType) -> FillValue {
    let cast = || {
        let (from, to) = (Format::of(fill.data_type())?, Format::of(data_type)?);
        let mut bytes = vec![0; to.size()];
        numpy::cast_to_read(Formula::of(from), to).apply(fill.bytes(), &mut bytes).ok()?;
        FillValue::new(data_type.clone(), &bytes).ok()
    };
    if fill.data_type() == data_type {
        return fill.clone();
    }
    cast().unwrap_or_else(|| FillValue::zero(data_type))
}

pub(super) fn width(item: &StoredType) -> u64 {
    item.size().unwrap_or(1).max(1) as u64
}

/// A filter on stored items.
#[derive(Debug)]
struct OnBytes<F> {
    filter: F,
    decoded_item: StoredType,
    encoded_item: StoredType,
}

impl<F: Filter> BytesToBytes for OnBytes<F> {
    fn encode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let count = whole_items(input, &self.decoded_item).map_err(CodecError::unrepresentable)?;
        let count = self.filter.encoded_count(count);
        read_items(input, &self.decoded_item, scratch, |items, scratch| {
            write_items(output, &self.encoded_item, count, scratch, |encoded, scratch| {
                self.filter.encode(items, encoded, scratch)
            })
        })
    }

    fn decode<'a>(
        &self,
        input: &'a [u8],
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        let count = whole_items(input, &self.encoded_item).map_err(CodecError::damaged)?;
        let count = self.filter.decoded_count(input, count);
        read_items(input, &self.encoded_item, scratch, |items, scratch| {
            write_items(output, &self.decoded_item, count, scratch, |decoded, scratch| {
                self.filter.decode(items, decoded, scratch)
            })
        })
    }
}

fn whole_items(bytes: &[u8], item: &StoredType) -> Result<u64, String> {
    let length = bytes.len() as u64;
    if !length.is_multiple_of(width(item)) {
        return Err(format!("{length} bytes are not whole items of {}", item.data_type()));
    }
    Ok(length / width(item))
}

fn memory_size(item: &StoredType, count: u64) -> u64 {
    count.saturating_mul(item.data_type().size().unwrap_or(0) as u64)
}

/// Lends `work` the memory form of whole `stored` items.
pub(super) fn read_items(
    stored: &[u8],
    item: &StoredType,
    scratch: &mut Scratch,
    work: impl FnOnce(&[u8], &mut Scratch) -> Result<(), CodecError>,
) -> Result<(), CodecError> {
    if item.conversion() == Conversion::None {
        return work(stored, scratch);
    }
    scratch.with_bytes(memory_size(item, stored.len() as u64 / width(item)), |memory, scratch| {
        item.to_memory(stored, memory);
        work(memory, scratch)
    })
}

/// Appends `count` items, which `work` makes in memory form.
pub(super) fn write_items(
    output: &mut Output<'_>,
    item: &StoredType,
    count: u64,
    scratch: &mut Scratch,
    work: impl FnOnce(&mut [u8], &mut Scratch) -> Result<(), CodecError>,
) -> Result<(), CodecError> {
    let length = usize::try_from(count.saturating_mul(width(item))).unwrap_or(usize::MAX);
    let stored = output.spare(length)?;
    if item.conversion() == Conversion::None {
        work(stored, scratch)?;
    } else {
        scratch.with_bytes(memory_size(item, count), |memory, scratch| {
            work(memory, scratch).map(|()| item.to_stored(memory, stored))
        })?;
    }
    output.advance(length);
    Ok(())
}
