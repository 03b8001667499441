//! Length-prefixed byte arrays, byte for byte against fastparquet and numcodecs.

use serde::Deserialize;
use serde_json::json;
use zarr_codecs::{Elements, Scratch, Source, Target, Window, byte_array};
use zarr_dtype::DataType;
use zarr_fill::FillValue;

use crate::harness::v3;

#[derive(Deserialize)]
struct Row {
    items: Vec<Vec<u8>>,
    fastparquet: Vec<u8>,
    fastparquet_text: Vec<String>,
    codec: String,
    numcodecs: Vec<u8>,
}

fn rows() -> Vec<Row> {
    let rows: Vec<Row> = serde_json::from_str(include_str!("byte_arrays.json")).unwrap();
    assert_eq!(rows.len(), 6);
    rows
}

#[test]
fn items_are_packed_and_unpacked_as_by_fastparquet() {
    for Row { items, fastparquet: packed, fastparquet_text: text, codec, .. } in rows() {
        let count = items.len();
        assert_eq!(byte_array::pack(&items).unwrap(), packed);
        assert_eq!(byte_array::unpack(&packed, count).unwrap(), items);
        assert_eq!(byte_array::unpack_utf8_dropping_invalid(&packed, count).unwrap(), text);
        match byte_array::unpack_utf8(&packed, count) {
            Ok(strict) => assert_eq!(strict, text),
            Err(_) => assert_eq!(codec, "vlen-bytes"),
        }
        assert_eq!(byte_array::unpack_utf8(&packed, count).is_ok(), codec == "vlen-utf8");
    }
}

#[test]
fn every_length_is_checked() {
    for Row { items, fastparquet: packed, .. } in rows() {
        for cut in (0..packed.len()).map(|length| &packed[..length]) {
            assert!(byte_array::unpack(cut, items.len()).is_err());
            assert!(byte_array::unpack_utf8_dropping_invalid(cut, items.len()).is_err());
        }
        assert!(byte_array::unpack(&packed, usize::MAX).is_err());
    }
    assert!(byte_array::unpack(b"\xff\xff\xff\xffshort", 1).is_err());
}

#[test]
fn a_character_cannot_borrow_bytes_from_the_next_length() {
    // The first item ends in half a character, which the length 0xA9 would complete.
    let packed = byte_array::pack([&b"\xc3"[..], &[b'a'; 0xA9]]).unwrap();
    assert!(byte_array::unpack_utf8(&packed, 2).unwrap_err().to_string().contains("element 0"));
}

#[test]
fn chunks_are_those_of_numcodecs() {
    for Row { items, codec, numcodecs, .. } in rows().into_iter().skip(2) {
        let data_type = if codec == "vlen-utf8" { DataType::STRING } else { DataType::BYTES };
        let shape = [items.len() as u64];
        let pipeline = v3(FillValue::zero(&data_type), &shape, json!([{"name": codec}])).unwrap();
        let (window, scratch) = (Window::all(&shape).unwrap(), &mut Scratch::default());

        let mut elements = Elements::zeroed(&data_type, shape[0]).unwrap();
        let target = Target::new(window.clone(), &mut elements).unwrap();
        pipeline.decode(&numcodecs, target, scratch).unwrap();
        assert_eq!(Vec::from_iter(elements.view().iter()), items);

        let source = Source::new(window, elements.view()).unwrap();
        let stored = pipeline.encode(None, &source, scratch, |bytes| bytes.unwrap().to_vec());
        assert_eq!(stored.unwrap(), numcodecs);
    }
}
