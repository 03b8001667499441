//! The codecs of a copied array: as like the source's as the format and the values allow.

use serde_json::{Value, json};
use zarr_array::create::checksum::{codec_id, has_checksum, is_checksum, set_zstd_checksum};
use zarr_array::{Array, Compressor, Error, Format, Result};
use zarr_codecs::{Pipeline, V2Chain};
use zarr_dtype::{ByteOrder, Kind, StoredType};
use zarr_json::{Json, Report};
use zarr_meta::{ArrayMetadataBuilder, Codecs};

use super::layout::Layout;
use crate::convert::to_v2::V2Encoding;

const SHARDING: &str = "sharding_indexed";
const COMPRESSORS: [&str; 7] = ["blosc", "bz2", "gzip", "lz4", "lzma", "zlib", "zstd"];
/// Compressors that take numbers, and so stand in the place of `bytes` in version 3.
const NUMBER_COMPRESSORS: [&str; 3] = ["pcodec", "zfp", "zfpy"];
/// The codecs of imagecodecs, without their prefix, that compress any bytes and can be written.
const IMAGECODECS_COMPRESSORS: &str = "blosc blosc2 bz2 deflate gzip isal lz4 lz4f lz4h5 lzma lzw packbits snappy zlib zlibng zopfli zstd";
/// Its other compressors, which take images or are only read.
const IMAGECODECS_FORMATS: &str = "brotli jpeg jpeg2k jpegxl ljpeg lzf png spng webp";

fn is_imagecodec(names: &str, codec: &Value) -> bool {
    let name = codec_id(codec).strip_prefix("imagecodecs_");
    names.split(' ').any(|listed| Some(listed) == name)
}

fn compresses_bytes(codec: &Value) -> bool {
    is_among(&COMPRESSORS, codec) || is_imagecodec(IMAGECODECS_COMPRESSORS, codec)
}

fn is_among(ids: &[&str], codec: &Value) -> bool {
    ids.contains(&codec_id(codec))
}

fn is_compressor(codec: &Value) -> bool {
    compresses_bytes(codec)
        || is_among(&NUMBER_COMPRESSORS, codec)
        || is_imagecodec(IMAGECODECS_FORMATS, codec)
}

/// The codecs of an array's innermost chunks.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Encoding {
    V2(V2Encoding),
    V3(Vec<Value>),
}

impl Encoding {
    pub(super) fn of(array: &Array) -> Result<Self> {
        Ok(match array.metadata().codecs() {
            Codecs::V2(codecs) => Self::V2(V2Encoding {
                stored: codecs.stored_type().clone(),
                is_fortran_order: codecs.is_fortran_order(),
                chain: unsharded(array.first_pipeline()).to_v2()?,
            }),
            _ => Self::V3(flatten(&array.first_pipeline().to_v3()?)),
        })
    }

    /// Little-endian elements in C order, through `codecs` in their version 2 form.
    pub(super) fn plain(array: &Array, codecs: Vec<Value>) -> Result<Self> {
        let stored = match array.metadata().codecs() {
            // A type that NumPy lacks can be written in version 2 only as it was read.
            Codecs::V2(old) if old.stored_type().uniform_order() == Some(ByteOrder::Little) => {
                old.stored_type().clone()
            }
            _ => StoredType::new(array.data_type().clone(), ByteOrder::Little),
        };
        let chain = stored.object_codec()?.into_iter().chain(codecs).collect();
        Ok(Self::V2(V2Encoding { stored, is_fortran_order: false, chain }))
    }

    pub(super) fn codecs(&self) -> &[Value] {
        match self {
            Self::V2(V2Encoding { chain: codecs, .. }) | Self::V3(codecs) => codecs,
        }
    }

    fn codecs_mut(&mut self) -> &mut Vec<Value> {
        match self {
            Self::V2(V2Encoding { chain: codecs, .. }) | Self::V3(codecs) => codecs,
        }
    }

    /// Whether the metadata says that chunks have a checksum.
    pub(super) fn has_checksum(&self) -> bool {
        self.codecs().iter().any(has_checksum)
    }

    /// This with zstd's checksum, if the source `has_checksum`, stated as `format` has it.
    pub(super) fn stating_checksum(mut self, format: Format, has_checksum: bool) -> Self {
        let is_on = match (&self, format) {
            (_, Format::V3) if has_checksum && !self.has_checksum() => true,
            // There its frames have one anyway, and tensorstore refuses the setting.
            (Self::V3(_), Format::V2) => false,
            _ => return self,
        };
        self.codecs_mut().iter_mut().for_each(|codec| set_zstd_checksum(codec, is_on));
        self
    }

    /// The encoding of an array that holds the elements of `copy` on their way.
    pub(super) fn intermediate(copy: &Array) -> Result<Self> {
        /// About as fast as not compressing, yet it spares the disk an array that is mostly alike.
        const FAST_ZSTD: i32 = -4;
        let usual = Compressor::usual(Format::V3).to_chain(Format::V3, &[], false)?;
        let has_zstd = usual.iter().any(|codec| codec_id(codec) == "zstd");
        let fast = if has_zstd { Compressor::zstd(FAST_ZSTD) } else { Compressor::NONE };
        Self::plain(copy, fast.to_chain(copy.node().format(), &[], true)?)
    }

    /// The codecs that are not there only to compress bytes.
    pub(super) fn filters(&self) -> impl Iterator<Item = &Value> {
        self.codecs().iter().filter(|codec| !compresses_bytes(codec))
    }

    /// The plain encoding of `array`, with just this one's compressor and checksums.
    pub(super) fn without_filters(&self, array: &Array, format: Format) -> Result<Self> {
        let mut codecs = match self {
            Self::V2(encoding) => encoding.chain.clone(),
            Self::V3(codecs) => V2Encoding::like(codecs, array.data_type()).chain,
        };
        let had_compressor = codecs.iter().any(is_compressor);
        codecs.retain(|codec| compresses_bytes(codec) || is_checksum(codec));
        if had_compressor && !codecs.iter().any(is_compressor) {
            let usual = Compressor::usual(format).to_chain(format, &codecs, false)?;
            codecs.splice(..0, usual);
        }
        Self::plain(array, codecs)
    }

    /// This with `new` in place of its compressors, for chunks of `array` of this shape in `format`.
    /// `had_checksum` says whether the source's chunks have one.
    pub(super) fn recompressed(
        mut self,
        new: &Compressor,
        array: &Array,
        shape: &[u64],
        format: Format,
        had_checksum: bool,
    ) -> Result<Self> {
        // Few readers of version 2 have a checksum codec, so one gets there only if it must.
        if new.refuses_checksum() || matches!((&self, format), (Self::V3(_), Format::V2)) {
            self.codecs_mut().retain(|codec| !is_checksum(codec));
        }
        let (old, mut kept): (Vec<_>, Vec<_>) =
            self.codecs().iter().cloned().partition(is_compressor);
        let keeps_setting = old.iter().any(|it| it["checksum"] == true) && !new.refuses_checksum();
        let mut new = new.to_chain(format, &kept, had_checksum)?;
        match self {
            Self::V2(encoding) => {
                // Other writers of version 2 store zstd's checksum only if the metadata asks for it.
                for codec in new.iter_mut().filter(|it| keeps_setting && it["checksum"].is_null()) {
                    set_zstd_checksum(codec, true);
                }
                let place = encoding.chain.iter().position(is_compressor).unwrap_or(kept.len());
                kept.splice(place..place, new);
                Ok(Self::V2(V2Encoding { chain: kept, ..encoding }))
            }
            Self::V3(_) => {
                if old.iter().chain(&new).any(|codec| is_among(&NUMBER_COMPRESSORS, codec)) {
                    return Err(Error::usage("a compressor of numbers has no place of its own"));
                }
                let new = Self::plain(array, new)?.into_v3(array, shape)?.split_off(1);
                let place = kept.len() - kept.iter().rev().take_while(|it| is_checksum(it)).count();
                kept.splice(place..place, new);
                Ok(Self::V3(kept))
            }
        }
    }

    /// The codecs that may change a value, even one that has been through them before.
    pub(super) fn lossy_codecs(&self, array: &Array) -> Vec<&str> {
        let is_lossy = |codec: &&Value| {
            let settings = codec.get("configuration").unwrap_or(codec);
            match codec_id(codec) {
                "astype" | "bitround" | "cast_value" | "categorize" | "fixedscaleoffset"
                | "quantize" | "scale_offset" | "zfpy" => true,
                "zfp" => settings["mode"] != "reversible",
                // A float's differences are rounded, and a narrower type may not hold a new chunk's.
                "delta" => {
                    !matches!(array.data_type().kind(), Kind::Int(_))
                        || settings["astype"] != settings["dtype"]
                }
                "packbits" => match array.data_type().kind() {
                    Kind::Int(format) => drops_bits(settings, format.bits().into()),
                    Kind::Float(format) | Kind::Complex(format) => {
                        drops_bits(settings, format.bits().into())
                    }
                    _ => false,
                },
                _ => false,
            }
        };
        self.codecs().iter().filter(is_lossy).map(codec_id).collect()
    }

    /// Whether `compressor` may change the values of `array`.
    pub(super) fn is_lossy(compressor: &Compressor, array: &Array) -> bool {
        let chain = compressor.to_chain(Format::V2, &[], false).unwrap_or_default();
        !Self::V3(chain).lossy_codecs(array).is_empty()
    }

    pub(super) fn into_v3(self, array: &Array, shape: &[u64]) -> Result<Vec<Value>> {
        let V2Encoding { stored, is_fortran_order, chain } = match self {
            Self::V2(encoding) => encoding,
            Self::V3(codecs) => return Ok(codecs),
        };
        let (config, report) = (array.config(), &mut Report::default());
        let chain: Vec<Json> = chain.into_iter().map(Json::from).collect();
        let chain = V2Chain::new(&stored, Some(array.fill_value()), &chain)
            .with_fortran_order(is_fortran_order);
        Ok(Pipeline::from_v2(&chain, shape, config.codecs(), config.limits(), report)?.to_v3()?)
    }

    /// Gives these codecs to a copy of `source` in `format`.
    pub(super) fn apply(
        self,
        builder: ArrayMetadataBuilder,
        format: Format,
        source: &Array,
        layout: &Layout,
    ) -> Result<ArrayMetadataBuilder> {
        if format == Format::V3 {
            let codecs = self.into_v3(source, &layout.chunks)?;
            return Ok(builder.codecs(match layout.shards {
                Some(_) => vec![sharding_like(source, &layout.chunks, codecs)],
                None => codecs,
            }));
        }
        let V2Encoding { stored, is_fortran_order, mut chain } = match self {
            Self::V2(encoding) => encoding,
            Self::V3(codecs) => V2Encoding::like(&codecs, source.data_type()),
        };
        // A checksum after a compressor can only be last by taking the compressor's place.
        let has_compressor = chain.iter().any(is_compressor);
        let compressor = chain.pop_if(|_| has_compressor);
        let builder = builder.stored_type(stored).fortran_order(is_fortran_order);
        Ok(builder.filters(chain).compressor(compressor))
    }
}

fn drops_bits(settings: &Value, bits: u64) -> bool {
    settings["first_bit"] != 0 || settings["last_bit"] != bits - 1
}

/// The pipeline of a shard's inner chunks, or else `pipeline` itself.
pub(super) fn unsharded(pipeline: &Pipeline) -> &Pipeline {
    pipeline.shards().map_or(pipeline, |shards| shards.inner())
}

/// `codecs`, with each sharding codec replaced by those within it.
fn flatten(codecs: &[Value]) -> Vec<Value> {
    let within = |codec: &Value| match codec["configuration"]["codecs"].as_array() {
        Some(inner) if codec_id(codec) == SHARDING => flatten(inner),
        _ => vec![codec.clone()],
    };
    codecs.iter().flat_map(within).collect()
}

/// A sharding codec whose index is like that of `source`, if it has one.
fn sharding_like(source: &Array, chunks: &[u64], codecs: Vec<Value>) -> Value {
    let old = source.first_pipeline().to_v3().unwrap_or_default();
    let Some(mut codec) = old.into_iter().find(|codec| codec_id(codec) == SHARDING) else {
        return zarr_array::create::sharding(chunks, codecs);
    };
    codec["configuration"]["chunk_shape"] = json!(chunks);
    codec["configuration"]["codecs"] = codecs.into();
    codec
}

/// The version 3 codecs of `pipeline`, but for zstd's checksum, of which each frame tells for itself.
pub(super) fn stream_format(pipeline: &Pipeline) -> Option<Vec<Value>> {
    fn forget_checksum(codec: &mut Value) {
        set_zstd_checksum(codec, false);
        let inner = codec.pointer_mut("/configuration/codecs").and_then(Value::as_array_mut);
        inner.into_iter().flatten().for_each(forget_checksum);
    }
    let mut codecs = pipeline.to_v3().ok()?;
    codecs.iter_mut().for_each(forget_checksum);
    Some(codecs)
}
