//! Writing a store from a description, with the builders that users have.

use std::path::Path;

use serde_json::json;
use zarr_conformance::protocol::{self, Create, DescribedArray, DescribedKind, DescribedNode};
use zarrkit::meta::{ChunkKeyEncoding, Separator};
use zarrkit::{
    Array, ArrayBuilder, ByteOrder, Compressor, Format, Group, Location, Result, Shuffle,
};

pub(crate) fn create(store: &Path, request: &Create) -> Result<()> {
    let format = if request.format == "v2" { Format::V2 } else { Format::V3 };
    for DescribedNode { node, attributes, kind } in &request.nodes {
        let location = Location::from(store).at(node);
        let DescribedKind::Array(described) = kind else {
            Group::builder().format(format).attributes(attributes).create(location)?;
            continue;
        };
        let array = builder(described, format)?.attributes(attributes).create(location)?;
        for part in &described.parts {
            crate::write_box(&array, &part.start, &part.shape, &part.bytes)?;
        }
    }
    Ok(())
}

fn builder(array: &DescribedArray, format: Format) -> Result<ArrayBuilder> {
    let separator = if array.separator == '/' { Separator::Slash } else { Separator::Dot };
    let mut builder = Array::builder(&array.shape, array.data_type.parse()?)
        .format(format)
        .chunks(&array.chunks)
        .fill_value(array.fill_value.clone())
        .fortran_order(array.order == "F")
        .byte_order(if array.endian == "big" { ByteOrder::Big } else { ByteOrder::Little })
        .key_encoding(match format {
            Format::V2 => ChunkKeyEncoding::V2(separator),
            _ => ChunkKeyEncoding::Default(separator),
        });
    if let Some(shards) = &array.shards {
        builder = builder.shards(shards);
    }
    if let Some(names) = &array.dimension_names {
        builder = builder.dimension_names(names);
    }
    let compressor =
        array.compressor.as_ref().map_or(Compressor::NONE, compressor).without_checksum();
    Ok(if array.checksum {
        // zarrkit would choose zstd's own checksum, so the compressor goes among the filters.
        let filters = compressor.to_chain(format, &[], false)?;
        builder.filters(filters).compressor(Compressor::numcodecs(json!({"id": "crc32c"})))
    } else {
        builder.compressor(compressor)
    })
}

fn compressor(described: &protocol::Compressor) -> Compressor {
    match *described {
        protocol::Compressor::Gzip { level } => Compressor::gzip(level.into()),
        protocol::Compressor::Zlib { level } => {
            Compressor::numcodecs(json!({"id": "zlib", "level": level}))
        }
        protocol::Compressor::Zstd { level } => Compressor::zstd(level.into()),
        protocol::Compressor::Blosc { level, ref cname, ref shuffle } => {
            let shuffle = match shuffle.as_str() {
                "shuffle" => Shuffle::Byte,
                "bitshuffle" => Shuffle::Bit,
                _ => Shuffle::None,
            };
            Compressor::blosc(cname, level.into(), shuffle)
        }
    }
}
