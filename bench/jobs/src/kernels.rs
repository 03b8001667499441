//! Single kernels, on one thread.

use serde_json::{Value, json};
use zarrkit::Limits;
use zarrkit::codecs::{
    ChunkSpec, ElementsRef, Pipeline, Registry, Scratch, Source, Window, byte_array,
};
use zarrkit::fill::FillValue;
use zarrkit::json::Report;

use crate::bare::decode;
use crate::{Result, best_of};

const BYTES: usize = 512 << 10;

/// Prints the rate at which each kernel decodes a chunk that fits in the cache.
pub(crate) fn rates() -> Result {
    let bytes = |order| json!({"name": "bytes", "configuration": {"endian": order}});
    let (little, big) = (bytes("little"), bytes("big"));
    let turn = json!({"name": "transpose", "configuration": {"order": [1, 0]}});
    let shuffle = json!({"name": "numcodecs.shuffle", "configuration": {"elementsize": 4}});
    let bit_shuffle = json!({"name": "blosc", "configuration": {
        "cname": "lz4", "clevel": 5, "shuffle": "bitshuffle", "typesize": 4, "blocksize": 0,
    }});
    for (title, data_type, codecs) in [
        ("Plain copy", "uint32", json!([little])),
        ("Byte swap, 2 bytes", "uint16", json!([big])),
        ("Byte swap, 8 bytes", "uint64", json!([big])),
        ("Transpose, 1 byte", "uint8", json!([turn, little])),
        ("Transpose, 4 bytes", "uint32", json!([turn, little])),
        ("Transpose and swap, 4 bytes", "uint32", json!([turn, big])),
        ("Byte shuffle, 4 bytes", "uint32", json!([little, shuffle])),
        ("Bit shuffle, 4 bytes, with LZ4 on long runs", "uint32", json!([little, bit_shuffle])),
        ("CRC-32C and a copy", "uint32", json!([little, {"name": "crc32c"}])),
    ] {
        println!("{title}\t{:.1}", BYTES as f64 / seconds(data_type, codecs)? / 1e9);
    }
    Ok(())
}

fn seconds(data_type: &str, codecs: Value) -> Result<f64> {
    let fill = FillValue::zero(&data_type.parse()?);
    let chunk = ChunkSpec::new(&[512, (BYTES / 512 / fill.bytes().len()) as u64], fill);
    let (registry, limits, report) =
        (Registry::default(), Limits::default(), &mut Report::default());
    let pipeline = Pipeline::from_v3(&codecs.into(), chunk.clone(), &registry, &limits, report)?;

    let (mut memory, scratch) = (vec![1; BYTES], &mut Scratch::default());
    let elements = ElementsRef::from_bytes(&memory, chunk.data_type())?;
    let source = Source::new(Window::all(chunk.shape())?, elements)?;
    let stored = pipeline.encode(None, &source, scratch, |bytes| bytes.map(<[u8]>::to_vec))?;
    let stored = stored.ok_or("the chunk was taken for the fill value")?;
    best_of(200, || decode(&pipeline, &stored, &mut memory, scratch))
}

/// Prints the seconds to pack bytes and strings, and to unpack them.
pub(crate) fn byte_arrays(packed: &[u8], count: usize) -> Result {
    let strings: Vec<String> =
        byte_array::unpack_utf8(packed, count)?.into_iter().map(Into::into).collect();
    let items: Vec<Vec<u8>> = strings.iter().map(|string| string.clone().into()).collect();
    if byte_array::pack(&strings)? != packed {
        return Err("the strings are packed differently".into());
    }
    for seconds in [
        best_of(50, || Ok(byte_array::pack(&items)?)),
        best_of(50, || Ok(byte_array::pack(&strings)?)),
        best_of(50, || Ok(byte_array::unpack(packed, count)?)),
        best_of(50, || Ok(byte_array::unpack_utf8(packed, count)?)),
    ] {
        println!("{}", seconds?);
    }
    Ok(())
}
