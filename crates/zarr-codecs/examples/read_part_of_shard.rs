//! Encodes a shard, and decodes one element from only the bytes that it needs.

use zarr_codecs::dtype::DataType;
use zarr_codecs::fill::FillValue;
use zarr_codecs::json::{Json, Limits, Report};
use zarr_codecs::{
    ChunkSpec, Coalescing, CodecErrorKind, ElementsRef, Pipeline, Registry, Scratch,
};
use zarr_codecs::{Source, Target, Window, byte_array};

const CODECS: &[u8] = br#"[{"name": "sharding_indexed", "configuration": {
    "chunk_shape": [2, 2],
    "codecs": [{"name": "bytes"}, {"name": "gzip", "configuration": {"level": 1}}],
    "index_codecs": [{"name": "bytes", "configuration": {"endian": "little"}}, {"name": "crc32c"}]
}}]"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (limits, report) = (Limits::default(), &mut Report::default());
    let codecs = Json::parse("zarr.json", CODECS, &limits, report)?;
    let (shape, uint8, scratch) = ([4, 4], DataType::UINT8, &mut Scratch::default());
    let chunk = ChunkSpec::new(&shape, FillValue::zero(&uint8));
    let pipeline = Pipeline::from_v3(&codecs, chunk, &Registry::default(), &limits, report)?;

    let values: Vec<u8> = (1..=16).collect();
    let source = Source::new(Window::all(&shape)?, ElementsRef::from_bytes(&values, &uint8)?)?;
    let shard = pipeline.encode(None, &source, scratch, |bytes| bytes.unwrap().to_vec())?;

    let (mut element, mut fetched) = ([0], 0);
    let target = Target::from_bytes(Window::points(&shape, [[2, 3]])?, &mut element, &uint8)?;
    let mut requests = pipeline.plan(shard.len() as u64, target, Coalescing::new(0, 1 << 20))?;
    while let Some(request) = requests.pop() {
        let bytes = &shard[request.range().start as usize..request.range().end as usize];
        fetched += bytes.len();
        requests.extend(request.answer(bytes, scratch)?);
    }
    drop(requests);
    assert!(element == [12] && fetched < shard.len());

    let mut all = [0; 16];
    let target = Target::from_bytes(Window::all(&shape)?, &mut all, &uint8)?;
    let error = pipeline.decode(&shard[..shard.len() - 1], target, scratch).unwrap_err();
    assert_eq!(error.kind(), CodecErrorKind::Damaged);

    assert_eq!(byte_array::pack(["hi", ""])?, b"\x02\0\0\0hi\0\0\0\0");
    assert_eq!(byte_array::unpack_utf8(b"\x02\0\0\0hi", 1)?, ["hi"]);
    Ok(())
}
