//! `vlen-utf8` and `vlen-bytes` on strings of a fixed length, as zarr-python 3.0 wrote by default.
//!
//! A chunk holds each string without its padding, and in UTF-8 if it is text.

use serde_json::json;
use zarr_dtype::{DataType, Kind};
use zarr_fill::FillValue;
use zarr_json::Result;

use super::items::Items;
use crate::pipeline::Vlen;
use crate::{ArrayToBytes, ChunkSpec, CodecError, Dialect, Elements, ElementsRef};
use crate::{Output, Scratch, Setup, Stage, rules};

/// `takes` is the type that the codec `name` is meant for.
pub(crate) fn stage(setup: &mut Setup<'_>, name: &str, takes: &DataType) -> Result<Stage> {
    let items = Items::of(setup)?;
    let data_type = items.chunk.data_type().clone();
    let fits = matches!(
        (data_type.kind(), takes.kind()),
        (Kind::FixedUtf32(_), Kind::String) | (Kind::FixedBytes(_) | Kind::Raw(_), Kind::Bytes)
    );
    let Some(size) = data_type.size().filter(|_| fits) else {
        return Err(setup.refuse_type(&data_type));
    };
    let message = format!("the codec {name} is for {takes}, and is given {data_type}");
    setup.deviate(&setup.json().clone(), &rules::VLEN_FIXED_LENGTH, message);
    let strings = ChunkSpec::new(items.chunk.shape(), FillValue::zero(takes));
    let codec = FixedStrings { vlen: Vlen::new(&strings), strings, data_type, size };
    let stage = items.stage(codec, setup.limits().chunk_bytes());
    // It is given no spelling in the other format, where it would deviate too.
    Ok(if setup.dialect() == Dialect::V2 { stage.spelled_v2(json!({"id": name})) } else { stage })
}

/// The text of a fixed-length Unicode string in memory form.
pub(super) fn text_of(element: &[u8]) -> Result<String, CodecError> {
    let units = element.as_chunks().0.iter().map(|unit| char::from_u32(u32::from_ne_bytes(*unit)));
    let mut text: String = (units.collect::<Option<_>>())
        .ok_or_else(|| CodecError::unrepresentable("an element is not valid Unicode"))?;
    text.truncate(text.trim_end_matches('\0').len());
    Ok(text)
}

#[derive(Debug)]
struct FixedStrings {
    vlen: Vlen,
    /// The chunk as it is stored.
    strings: ChunkSpec,
    data_type: DataType,
    size: usize,
}

impl ArrayToBytes for FixedStrings {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.with_no_elements(&self.strings, |strings, _| {
            for element in chunk.iter() {
                let length = element.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
                match self.data_type.kind() {
                    Kind::FixedUtf32(_) => strings.push(text_of(element)?.as_bytes())?,
                    Kind::FixedBytes(_) => strings.push(&element[..length])?,
                    _ => strings.push(element)?,
                }
            }
            self.vlen.pack(strings.view(), output)
        })
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        scratch.with_no_elements(&self.strings, |strings, scratch| {
            self.vlen.decode(input, strings, scratch)?;
            let (slots, mut units) = (chunk.bytes_mut().chunks_exact_mut(self.size), Vec::new());
            for (index, (mut string, slot)) in strings.view().iter().zip(slots).enumerate() {
                if let Kind::FixedUtf32(_) = self.data_type.kind() {
                    let text = str::from_utf8(string).map_err(CodecError::damaged)?;
                    units.clear();
                    units.extend(text.chars().flat_map(|it| u32::from(it).to_ne_bytes()));
                    string = &units;
                }
                let (start, padding) =
                    slot.split_at_mut_checked(string.len()).ok_or_else(|| {
                        CodecError::damaged(format!(
                            "element {index} is too long for {}",
                            self.data_type
                        ))
                    })?;
                start.copy_from_slice(string);
                padding.fill(0);
            }
            Ok(())
        })
    }
}
