//! The `categorize` filter: each string's place in a list of labels, counted from 1.
//!
//! <https://numcodecs.readthedocs.io/en/stable/filter/categorize.html>
//!
//! A string that is not listed is stored as 0, which reads as the empty string.

use std::collections::HashMap;

use serde_json::json;
use zarr_dtype::{DataType, Kind, Rounding, StoredType};
use zarr_json::Result;

use super::adapter::{Filter, FilterSettings, dtype, little, read_items, width, write_items};
use crate::filter::math::{Cast, Format, Number, OutOfRange, load, store};
use crate::{ArrayToArray, ArrayToBytes, ByteSpec, CodecError, Elements, ElementsRef, Output};
use crate::{Scratch, Setup, Stage, rules};

pub(crate) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let labels = setup.required("labels")?.items()?;
    let labels = zarr_json::collect_all(labels.iter().map(|label| label.string()))?;
    let mut description = FilterSettings::read(setup, "categorize")?;
    description.encoded = dtype(setup, "astype")?.unwrap_or_else(|| little(&DataType::UINT8));
    description.settings = json!({"labels": labels});
    description.is_in_v3 = false;
    let code = description.encoded.clone();

    match description.decoded.data_type().kind() {
        Kind::FixedUtf32(_) => {
            let utf32 =
                |text: &str| text.chars().flat_map(|c| u32::from(c).to_ne_bytes()).collect();
            let labels = Labels::new(setup, labels.into_iter().map(utf32).collect(), &code)?;
            let width = width(&description.decoded) as usize;
            description.stage(setup, FixedWidth { labels, width })
        }
        Kind::Object | Kind::String => {
            let chunk = setup.array()?;
            if *chunk.data_type() != DataType::STRING {
                return Err(setup.refuse_type(chunk.data_type()));
            }
            let labels = Labels::new(setup, labels.into_iter().map(Vec::from).collect(), &code)?;
            let encoded = ByteSpec::items(code.clone(), &[chunk.element_count()]);
            let limit = setup.limits().chunk_bytes();
            let codec = Objects { labels, code, size: encoded.size(), limit };
            Ok(Stage::array_to_bytes(codec, encoded).spelled_v2(description.to_v2()?))
        }
        _ => Err(setup.refuse_type(description.decoded.data_type())),
    }
}

/// The labels, in the elements' own encoding, and the bit patterns of their codes.
#[derive(Debug)]
struct Labels {
    texts: Vec<Vec<u8>>,
    codes: HashMap<Vec<u8>, u64>,
    format: Format,
}

impl Labels {
    fn new(setup: &Setup<'_>, texts: Vec<Vec<u8>>, code: &StoredType) -> Result<Self> {
        let format =
            Format::of(code.data_type()).ok_or_else(|| setup.refuse_type(code.data_type()))?;
        let cast = Cast::new(Format::FLOAT64, format, Rounding::NearestEven, OutOfRange::Error);
        // Of equal labels, the last counts.
        let codes = texts.iter().zip(1_u32..).map(|(text, place)| {
            let is_exact = |&bits: &u64| format.decode(bits).to_f64() == f64::from(place);
            Some((text.clone(), cast.convert(Number::Int(place.into())).filter(is_exact)?))
        });
        let codes = codes.collect::<Option<_>>().ok_or_else(|| {
            let problem = format_args!("has more labels than an astype of {format} can number");
            setup.refuse(&rules::SETTING_INVALID, problem)
        })?;
        Ok(Self { texts, codes, format })
    }

    fn encode<'a>(&self, texts: impl Iterator<Item = &'a [u8]>, output: &mut [u8]) {
        for (text, slot) in texts.zip(output.chunks_mut(self.format.size())) {
            store(self.codes.get(text).copied().unwrap_or(0), slot);
        }
    }

    fn decode(&self, codes: &[u8]) -> impl Iterator<Item = &[u8]> {
        codes.chunks(self.format.size()).map(|code| {
            let place = self.format.decode(load(code)).to_f64();
            let index = (place as usize).checked_sub(1).filter(|_| place.fract() == 0.0);
            index.and_then(|index| self.texts.get(index)).map_or(&[][..], Vec::as_slice)
        })
    }
}

/// On strings of `width` bytes, padded with zeros.
#[derive(Debug)]
struct FixedWidth {
    labels: Labels,
    width: usize,
}

impl Filter for FixedWidth {}

impl ArrayToArray for FixedWidth {
    fn encode(&self, input: &[u8], output: &mut [u8], _: &mut Scratch) -> Result<(), CodecError> {
        let texts = input.chunks(self.width).map(|padded| {
            let last = padded.iter().rposition(|&byte| byte != 0);
            &padded[..last.map_or(0, |last| (last + 1).next_multiple_of(4))]
        });
        self.labels.encode(texts, output);
        Ok(())
    }

    fn decode(&self, input: &[u8], output: &mut [u8], _: &mut Scratch) -> Result<(), CodecError> {
        for (text, slot) in self.labels.decode(input).zip(output.chunks_mut(self.width)) {
            let (start, padding) = slot.split_at_mut(text.len().min(self.width));
            start.copy_from_slice(&text[..start.len()]);
            padding.fill(0);
        }
        Ok(())
    }
}

/// As the object codec of an array of strings.
#[derive(Debug)]
struct Objects {
    labels: Labels,
    code: StoredType,
    size: crate::Size,
    /// The most bytes that a chunk's strings may have. One code can stand for a label of any length.
    limit: u64,
}

impl ArrayToBytes for Objects {
    fn encode<'a>(
        &self,
        chunk: ElementsRef<'a>,
        output: &mut Output<'a>,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        write_items(output, &self.code, chunk.len() as u64, scratch, |codes, _| {
            self.labels.encode(chunk.iter(), codes);
            Ok(())
        })
    }

    fn decode(
        &self,
        input: &[u8],
        chunk: &mut Elements,
        scratch: &mut Scratch,
    ) -> Result<(), CodecError> {
        self.size.check(input.len() as u64)?;
        read_items(input, &self.code, scratch, |codes, _| {
            let lengths = self.labels.decode(codes).map(|text| text.len() as u64);
            let (size, limit) = (lengths.fold(0, u64::saturating_add), self.limit);
            if size > limit {
                return Err(CodecError::too_large(format_args!(
                    "labels of {size} bytes in all are past the limit of {limit} bytes for one decoded chunk"
                )));
            }
            Ok(self.labels.decode(codes).try_for_each(|text| chunk.push(text))?)
        })
    }
}
