//! Every vector whose codecs the reference has.

use serde_json::Value;
use vector_harness::{bytes, items, lengths, stored_type};
use zarr_codecs::reference::Error;
use zarr_fill::FillValue;
use zarr_json::Report;

use crate::{CODECS, bind, join, lowered, split};

fn is_covered(codecs: &Value) -> bool {
    items(codecs).iter().all(|codec| {
        let nested = ["codecs", "index_codecs"].map(|name| codec["configuration"].get(name));
        CODECS.iter().any(|name| codec == name || codec["name"] == *name)
            && nested.into_iter().flatten().all(is_covered)
    })
}

/// Checks each answer that the vector has, or gives the reference's refusal.
fn run(codecs: &Value, given: &Value, expect: &Value) -> Result<(), Error> {
    let report = &mut Report::default();
    let data_type = &stored_type(given, report).unwrap().data_type().clone();
    let fill = given.get("fill_value").map_or(FillValue::zero(data_type), |fill| {
        FillValue::from_scalar(&fill.into(), data_type, report).unwrap()
    });
    let chain = bind(codecs, &lengths(&given["shape"]), &fill)?;
    let decoded = given.get("decode").map(|it| chain.decode(bytes(it))).transpose()?;
    let encoded =
        given.get("encode").map(|it| chain.encode(split(&bytes(it), data_type))).transpose()?;
    if let Some(expected) = expect.get("decoded") {
        assert_eq!(join(&decoded.unwrap(), data_type), bytes(expected), "{given}");
    }
    match (expect.get("encoded"), encoded) {
        (Some(expected), encoded) => assert_eq!(encoded.unwrap(), bytes(expected), "{given}"),
        // The encoder has a choice, so its bytes need only decode to the same.
        (None, Some(encoded)) if expect.is_object() => {
            assert_eq!(
                join(&chain.decode(encoded)?, data_type),
                bytes(&expect["decoded"]),
                "{given}"
            );
        }
        _ => {}
    }
    Ok(())
}

#[test]
fn the_reference_passes_its_share_of_the_vectors() {
    let (mut answered, mut refused) = (0, 0);
    for vector in vector_harness::cases() {
        let given = &vector["given"];
        if given.get("encode").or(given.get("decode")).is_none() {
            continue;
        }
        let codecs = match given.get("dtype") {
            None => Some(given["codecs"].clone()).filter(is_covered),
            Some(_) => {
                let stored = stored_type(given, &mut Report::default()).unwrap();
                lowered(&stored, None, items(&given["codecs"]))
            }
        };
        let Some(codecs) = codecs else { continue };
        match (run(&codecs, given, &vector["expect"]), vector.get("refuse")) {
            (Ok(()), None) => answered += 1,
            (Err(_), Some(_)) => refused += 1,
            (outcome, _) => panic!("{vector} gave {outcome:?}"),
        }
    }
    println!("vectors: {answered} answered, {refused} refused");
    assert!(answered > 0 && refused > 0);
}
