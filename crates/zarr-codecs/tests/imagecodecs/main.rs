//! Chunks that imagecodecs wrote, in every form that is read. `make_chunks.py` describes them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zarr_codecs::dtype::{ByteOrder, DataType, Kind, StoredType};
use zarr_codecs::fill::FillValue;
use zarr_codecs::json::{Json, Limits, Report};
use zarr_codecs::{ChunkSpec, CodecError, CodecErrorKind, Elements, ElementsRef, Pipeline};
use zarr_codecs::{Registry, Scratch, Source, Target, V2Chain};

const READ_ONLY: [&str; 6] = ["brotli", "jpeg", "jpeg2k", "jpegxl", "ljpeg", "lzf"];

fn chunks() -> impl Iterator<Item = Value> {
    include_str!("chunks.jsonl").lines().map(|line| serde_json::from_str(line).unwrap())
}

fn readable() -> impl Iterator<Item = (Value, Pipeline)> {
    let readable = chunks().filter(|chunk| chunk.get("unsupported").is_none());
    readable.map(|chunk| {
        let pipeline = bind(&chunk).unwrap_or_else(|error| panic!("{}: {error}", chunk["about"]));
        (chunk, pipeline)
    })
}

fn bytes(base64: &Value) -> Vec<u8> {
    STANDARD.decode(base64.as_str().unwrap()).unwrap()
}

fn bind(chunk: &Value) -> zarr_codecs::json::Result<Pipeline> {
    let (registry, limits) = (&Registry::default(), &Limits::default());
    let shape: Vec<u64> = serde_json::from_value(chunk["shape"].clone()).unwrap();
    let (codecs, report) = (Json::from(chunk["codecs"].clone()), &mut Report::default());
    let Some(dtype) = chunk["dtype"].as_str() else {
        let fill = FillValue::zero(&chunk["data_type"].as_str().unwrap().parse().unwrap());
        return Pipeline::from_v3(&codecs, ChunkSpec::new(&shape, fill), registry, limits, report);
    };
    let (stored, codecs): (StoredType, _) = (dtype.parse().unwrap(), codecs.items()?);
    let chain = V2Chain::new(&stored, None, &codecs).with_fortran_order(chunk["order"] == "F");
    Pipeline::from_v2(&chain, &shape, registry, limits, report)
}

fn decode(pipeline: &Pipeline, stored: &[u8]) -> Result<Vec<u8>, CodecError> {
    let spec = pipeline.chunk();
    Scratch::default().with_elements(spec, |elements: &mut Elements, scratch| {
        elements.bytes_mut().fill(0xAA);
        pipeline.decode(stored, Target::whole(elements, spec)?, scratch)?;
        Ok(elements.view().bytes().to_vec())
    })
}

fn encode(pipeline: &Pipeline, memory: &[u8]) -> Result<Option<Vec<u8>>, CodecError> {
    let spec = pipeline.chunk();
    let source = Source::whole(ElementsRef::from_bytes(memory, spec.data_type())?, spec)?;
    pipeline.encode_always(None, &source, &mut Scratch::default(), |it| it.map(<[u8]>::to_vec))
}

fn numbers<'a>(little: &'a [u8], data_type: &'a DataType) -> impl Iterator<Item = f64> + 'a {
    little.chunks(data_type.size().unwrap()).map(|element| {
        let bits = element.iter().rfold(0, |bits, byte| bits << 8 | u64::from(*byte));
        match data_type.kind() {
            Kind::Int(format) => format.decode(bits) as f64,
            Kind::Float(format) => format.decode(bits),
            _ => unreachable!("every chunk holds numbers"),
        }
    })
}

/// Checks that `pipeline` decodes `stored` to the answer in `chunk`.
fn check(chunk: &Value, pipeline: &Pipeline, stored: &[u8]) -> Result<(), String> {
    let memory = decode(pipeline, stored).map_err(|error| error.to_string())?;
    let (data_type, mut found) = (pipeline.chunk().data_type(), memory.clone());
    StoredType::new(data_type.clone(), ByteOrder::Little).to_stored(&memory, &mut found);
    let Some(tolerance) = chunk["tolerance"].as_f64() else {
        let is_same = chunk["sha256"] == format!("{:x}", Sha256::digest(found));
        return if is_same { Ok(()) } else { Err("wrong values".into()) };
    };
    let expected = bytes(&chunk["decoded"]);
    assert_eq!(found.len(), expected.len());
    let pairs = numbers(&found, data_type).zip(numbers(&expected, data_type));
    let most = pairs.map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap();
    if most <= tolerance { Ok(()) } else { Err(format!("off by {most}")) }
}

fn for_each_readable(test: impl Fn(&Value, &Pipeline, &[u8]) -> Result<(), String>) {
    let outcomes = readable().map(|(chunk, pipeline)| {
        let outcome = test(&chunk, &pipeline, &bytes(&chunk["stored"]));
        outcome.map_err(|problem| format!("{}: {problem}", chunk["about"]))
    });
    let failures: Vec<_> = outcomes.filter_map(Result::err).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn uses(chunk: &Value, names: &[&str]) -> bool {
    let codecs = chunk["codecs"].to_string();
    names.iter().any(|name| codecs.contains(&format!("\"imagecodecs_{name}\"")))
}

#[test]
fn each_chunk_decodes_to_its_answer() {
    for_each_readable(check);
}

#[test]
fn every_codec_has_a_chunk() {
    let registry = Registry::default();
    let (chunks, names) = (Vec::from_iter(chunks()), registry.v2_ids());
    for name in names.filter_map(|id| id.strip_prefix("imagecodecs_")) {
        assert!(chunks.iter().any(|chunk| uses(chunk, &[name])), "{name}");
    }
}

#[test]
fn what_is_written_reads_back_and_the_rest_is_refused() {
    for_each_readable(|chunk, pipeline, stored| {
        let memory = decode(pipeline, stored).map_err(|error| error.to_string())?;
        let is_animated = uses(chunk, &["webp"])
            && (chunk["shape"][0] != 1 && chunk["shape"][3].is_u64()
                || chunk["codecs"][0]["index"].is_i64());
        match (encode(pipeline, &memory), uses(chunk, &READ_ONLY) || is_animated) {
            (Ok(Some(stored)), false) if decode(pipeline, &stored) == Ok(memory) => Ok(()),
            (Err(error), true) if error.kind() == CodecErrorKind::Unsupported => Ok(()),
            (outcome, _) => Err(format!("{:?}", outcome.map(drop))),
        }
    });
}

#[test]
fn the_v3_spelling_of_a_v2_chunk_reads_the_same_bytes() {
    for_each_readable(|chunk, pipeline, stored| {
        // These depend on an order or a size of items that their v3 codecs take from the array.
        let codecs = match pipeline.to_v3() {
            Err(_) if uses(chunk, &["bitshuffle", "byteshuffle"]) => return Ok(()),
            codecs => codecs.map_err(|error| error.to_string())?,
        };
        let data_type = pipeline.chunk().data_type().name();
        let v3 = json!({"data_type": data_type, "shape": chunk["shape"], "codecs": codecs});
        check(chunk, &bind(&v3).map_err(|error| error.to_string())?, stored)
    });
}

#[test]
fn a_chunk_that_is_cut_short_is_damaged() {
    for_each_readable(|chunk, pipeline, stored| {
        [0, 1, stored.len() / 2, stored.len() * 3 / 4].into_iter().try_for_each(|len| {
            match decode(pipeline, &stored[..len]) {
                Err(error) if error.kind() == CodecErrorKind::Damaged => Ok(()),
                // What is lost may hold no values.
                Ok(_) if check(chunk, pipeline, &stored[..len]).is_ok() => Ok(()),
                outcome => Err(format!("at {len} bytes: {:?}", outcome.map(drop))),
            }
        })
    });
}

#[test]
fn an_image_of_another_shape_is_damaged() {
    for_each_readable(|chunk, _, stored| {
        let mut turned = chunk.clone();
        let shape = turned["shape"].as_array_mut().unwrap();
        if shape.len() < 2 || (&shape[0], &shape[1]) != (&json!(11), &json!(13)) {
            return Ok(());
        }
        shape.swap(0, 1);
        match decode(&bind(&turned).unwrap(), stored) {
            Err(error) if error.to_string().contains("the image has the shape") => Ok(()),
            outcome => Err(format!("{:?}", outcome.map(drop))),
        }
    });
}

#[test]
fn what_is_not_decoded_is_called_unsupported() {
    for chunk in chunks() {
        let Some(words) = chunk["unsupported"].as_str() else { continue };
        let message = match bind(&chunk) {
            Ok(pipeline) => decode(&pipeline, &bytes(&chunk["stored"])).unwrap_err().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(message.contains(words) && message.contains("unsupported"), "{message}");
    }
}
