//! The conformance vectors for single codecs.

#![cfg(all(
    feature = "blosc",
    feature = "bz2",
    feature = "gzip",
    feature = "lzma",
    feature = "zlib"
))]

mod chunk;
#[path = "../compress/harness.rs"]
#[expect(dead_code, reason = "the tests of the compressors use the rest")]
mod streams;

use serde_json::{Value, json};
use vector_harness::{Vector, bytes, text};
use zarr_json::{Report, Result};

use self::chunk::Chunk;
use self::streams::Worker;

#[test]
fn codecs() {
    vector_harness::run(
        "codecs",
        &[
            ("layouts", layout),
            ("arithmetic", arithmetic),
            ("filters", filter),
            ("compressors", compressor),
            ("checksums", checksum),
        ],
    );
}

fn layout(vector: Vector<'_>, report: &mut Report) -> Result<Value> {
    Chunk::bind(vector.given, report)?.answer(vector.given)
}

/// A chunk of several blocks takes the fast kernels, which must agree on each element.
fn arithmetic(vector: Vector<'_>, report: &mut Report) -> Result<Value> {
    const COUNT: usize = 1300;
    let repeated = |object: &Value| {
        let mut object = object.clone();
        for name in ["encode", "decode", "encoded", "decoded"] {
            object.get_mut(name).into_iter().for_each(|hex| *hex = text(hex).repeat(COUNT).into());
        }
        object
    };
    let mut long = repeated(vector.given);
    long["shape"] = json!([COUNT]);
    let many = Chunk::bind(&long, &mut Report::default())?.answer(&long);
    let one = layout(vector, report);
    assert!(many.ok() == one.as_ref().ok().map(repeated), "a long chunk differs");
    one
}

fn filter(Vector { given, .. }: Vector<'_>, report: &mut Report) -> Result<Value> {
    let chunk = Chunk::bind(given, report)?;
    let (found, stored) = (chunk.answer(given)?, bytes(&given["decode"]));
    let respelled = chunk.respelled(given)?;
    assert_eq!(respelled.len() == 2, has_v3_form(given), "a form in v3");
    for chunk in respelled.iter().chain([&chunk]) {
        assert_eq!(chunk.answer(given)?, found);
        assert!(chunk.decode(&stored[1..]).is_err() && chunk.decode(&stored.repeat(2)).is_err());
    }
    Ok(found)
}

/// v3 lacks base64, categorize, quantize to another type, and filters that see items of another type.
fn has_v3_form(given: &Value) -> bool {
    let filter = &given["codecs"][0];
    let parse = |dtype: &Value| dtype.as_str()?.parse::<zarr_dtype::DataType>().ok();
    match text(&filter["id"]) {
        "base64" | "categorize" => false,
        "quantize" => filter["astype"] == filter["dtype"],
        _ => parse(&filter["dtype"]).is_none_or(|items| Some(items) == parse(&given["dtype"])),
    }
}

/// Reads the stream under both names of the codec, whether or not its length is known.
fn stream(Vector { given, expect }: Vector<'_>, worker: &mut Worker) -> (Vec<u8>, Vec<u8>) {
    let (codec, stored) = (&given["codecs"][0], bytes(&given["decode"]));
    let mut settings = codec.clone();
    let id = settings.as_object_mut().unwrap().remove("id").unwrap();
    let in_v3 = json!({"name": format!("numcodecs.{}", text(&id)), "configuration": settings});
    let data = bytes(&expect["decoded"]);
    [codec, &in_v3].into_iter().for_each(|codec| worker.assert_reads(codec, &stored, &data));
    (stored, data)
}

fn compressor(vector: Vector<'_>, _: &mut Report) -> Result<Value> {
    let (codec, mut worker) = (&vector.given["codecs"][0], Worker::default());
    let (theirs, data) = stream(vector, &mut worker);
    let ours = worker.encode(codec, &data);
    // On so few bytes, headers and one choice of match count for several per cent.
    assert!(ours.len() <= theirs.len() * 9 / 8, "{} bytes against {}", ours.len(), theirs.len());
    if codec["id"] == "lzma" && codec["format"].is_null() {
        assert_eq!(ours[..12], theirs[..12], "the stream header, which names the check");
    }
    // Whether a setting of numcodecs deviates is the stores' concern.
    layout(vector, &mut Report::default())
}

fn checksum(vector: Vector<'_>, report: &mut Report) -> Result<Value> {
    let (codec, mut worker) = (&vector.given["codecs"][0], Worker::default());
    let (stored, data) = stream(vector, &mut worker);
    for at in [0, stored.len() / 2, stored.len() - 1] {
        let mut changed = stored.clone();
        changed[at] ^= 0x10;
        worker.assert_refuses(codec, &changed, data.len(), "checksum");
    }
    (0..4).for_each(|len| worker.assert_refuses(codec, &stored[..len], 1, "checksum"));
    layout(vector, report)
}
