//! The `pcodec` codec: numbers, compressed without loss, in Pcodec's standalone format.
//!
//! <https://numcodecs.readthedocs.io/en/stable/compression/pcodec.html>

use zarr_json::Result;

use crate::{Setup, Stage, rules};

pub(super) fn build(setup: &mut Setup<'_>) -> Result<Stage> {
    let deltas = ["auto", "no_op", "none", "try_consecutive", "try_lookback"];
    let (level, mode, delta, _, order, page) = zarr_json::all((
        setup.integer("level", 0..=12),
        setup.choice("mode_spec", &["auto", "classic"].map(|word| (word, word))),
        setup.choice("delta_spec", &deltas.map(|word| (word, word))),
        setup.choice("paging_spec", &[("equal_pages_up_to", ())]),
        setup.integer("delta_encoding_order", 0..=7),
        setup.integer("equal_pages_up_to", 1..=usize::MAX),
    ))?;
    let settings = Settings {
        level: level.unwrap_or(8),
        mode: mode.unwrap_or("auto"),
        delta: delta.unwrap_or("auto"),
        order,
        page: page.unwrap_or(1 << 18),
    };
    if order.is_some() && !matches!(settings.delta, "auto" | "try_consecutive") {
        let problem =
            format_args!("takes no delta_encoding_order with the delta_spec {}", settings.delta);
        return Err(setup.refuse(&rules::SETTING_INVALID, problem));
    }
    #[cfg(feature = "pcodec")]
    return stream::stage(setup, &settings);
    #[cfg(not(feature = "pcodec"))]
    Err(setup.refuse_without_feature("pcodec"))
}

/// These affect only encoding: a stream describes itself.
#[cfg_attr(not(feature = "pcodec"), expect(dead_code))]
struct Settings {
    level: usize,
    mode: &'static str,
    delta: &'static str,
    order: Option<usize>,
    page: usize,
}

#[cfg(feature = "pcodec")]
mod stream {
    use bytemuck::Pod;
    use pco::data_types::Number;
    use pco::standalone::{DecompressorItem, FileDecompressor, simple_compress};
    use pco::{ChunkConfig, DeltaSpec, ModeSpec, PagingSpec};
    use serde_json::json;
    use zarr_dtype::{DataType, Kind};
    use zarr_json::Result;

    use super::Settings;
    use crate::serialize::numbers;
    use crate::{ArrayToBytes, CodecError, Elements, ElementsRef, Output, Scratch, Setup, Stage};

    /// The most numbers that the format allows in one page.
    const MAX_PAGE: usize = 1 << 24;

    /// More than any page spends on describing itself, beyond the size of its numbers.
    const PAGE_OVERHEAD: u64 = 4096;

    type Compress = fn(&[u8], &ChunkConfig, &mut Scratch) -> Result<Vec<u8>, CodecError>;
    type Decompress = fn(&[u8], &mut [u8]) -> Result<(), CodecError>;

    static TYPES: [(DataType, Compress, Decompress); 9] = [
        (DataType::INT16, compress::<i16>, decompress::<i16>),
        (DataType::INT32, compress::<i32>, decompress::<i32>),
        (DataType::INT64, compress::<i64>, decompress::<i64>),
        (DataType::UINT16, compress::<u16>, decompress::<u16>),
        (DataType::UINT32, compress::<u32>, decompress::<u32>),
        (DataType::UINT64, compress::<u64>, decompress::<u64>),
        (DataType::FLOAT16, compress::<half::f16>, decompress::<half::f16>),
        (DataType::FLOAT32, compress::<f32>, decompress::<f32>),
        (DataType::FLOAT64, compress::<f64>, decompress::<f64>),
    ];

    pub(super) fn stage(setup: &Setup<'_>, settings: &Settings) -> Result<Stage> {
        let &Settings { level, mode, delta, order, page } = settings;
        let config = ChunkConfig::default()
            .with_compression_level(level)
            .with_mode_spec(if mode == "classic" { ModeSpec::Classic } else { ModeSpec::Auto })
            .with_delta_spec(match (delta, order) {
                (_, Some(order)) => DeltaSpec::TryConsecutive(order),
                ("no_op" | "none", _) => DeltaSpec::NoOp,
                ("try_lookback", _) => DeltaSpec::TryLookback,
                _ => DeltaSpec::Auto,
            })
            .with_paging_spec(PagingSpec::EqualPagesUpTo(page.min(MAX_PAGE)));
        let spelling = json!({
            "level": level,
            "mode_spec": mode,
            "delta_spec": delta,
            "paging_spec": "equal_pages_up_to",
            "delta_encoding_order": order,
            "equal_pages_up_to": page,
        });
        numbers::stage(setup, ("pcodec", spelling), |chunk| {
            let number = match chunk.data_type().kind() {
                Kind::DateTime(_) | Kind::TimeDelta(_) => &DataType::INT64,
                _ => chunk.data_type(),
            };
            let Some(&(_, compress, decompress)) = TYPES.iter().find(|(it, ..)| it == number)
            else {
                return Err(setup.refuse_type(chunk.data_type()));
            };
            let pages = chunk.element_count().div_ceil(page.min(MAX_PAGE) as u64);
            let overhead = pages.saturating_add(1).saturating_mul(PAGE_OVERHEAD);
            let bound = chunk.memory_size().saturating_mul(2).saturating_add(overhead);
            Ok((Pcodec { config: config.clone(), compress, decompress }, bound))
        })
    }

    #[derive(Debug)]
    struct Pcodec {
        config: ChunkConfig,
        compress: Compress,
        decompress: Decompress,
    }

    impl ArrayToBytes for Pcodec {
        fn encode<'a>(
            &self,
            chunk: ElementsRef<'a>,
            output: &mut Output<'a>,
            scratch: &mut Scratch,
        ) -> Result<(), CodecError> {
            output.extend(&(self.compress)(chunk.bytes(), &self.config, scratch)?)
        }

        fn decode(
            &self,
            input: &[u8],
            chunk: &mut Elements,
            _: &mut Scratch,
        ) -> Result<(), CodecError> {
            (self.decompress)(input, chunk.bytes_mut())
        }
    }

    fn compress<T: Number + Pod>(
        memory: &[u8],
        config: &ChunkConfig,
        scratch: &mut Scratch,
    ) -> Result<Vec<u8>, CodecError> {
        let run = |numbers: &[T]| simple_compress(numbers, config).map_err(CodecError::unsupported);
        match bytemuck::try_cast_slice(memory) {
            Ok(numbers) => run(numbers),
            Err(_) => scratch.with_bytes(memory.len() as u64, |aligned, _| {
                aligned.copy_from_slice(memory);
                run(bytemuck::cast_slice(aligned))
            }),
        }
    }

    fn decompress<T: Number + Pod>(input: &[u8], memory: &mut [u8]) -> Result<(), CodecError> {
        let numbers: &mut [T] = bytemuck::cast_slice_mut(memory);
        let (expected, mut found) = (numbers.len(), 0);
        let (file, mut rest) = FileDecompressor::new(input).map_err(CodecError::damaged)?;
        loop {
            match file.chunk_decompressor::<T, _>(rest).map_err(CodecError::damaged)? {
                DecompressorItem::Chunk(mut page) => {
                    let start = found;
                    found += page.n();
                    let Some(place) = numbers.get_mut(start..found) else { break };
                    page.read(place).map_err(CodecError::damaged)?;
                    rest = page.into_src();
                }
                DecompressorItem::EndOfData([]) => break,
                DecompressorItem::EndOfData(_) => {
                    return Err(CodecError::damaged("more bytes follow the end of the stream"));
                }
            }
        }
        if found != expected {
            return Err(CodecError::damaged(format_args!(
                "expected {expected} numbers, found {found}"
            )));
        }
        Ok(())
    }
}
