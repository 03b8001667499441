//! v2's `dtype`. Sizes are NumPy's.

use serde_json::{Value, json};
use zarr_dtype::{ByteOrder, DataType, Field, Kind, StoredType, TimeScale, TimeUnit};
use zarr_json::{Extension, Json, Limits, Report, Result};

use crate::{accepted, refusal};

fn try_read(dtype: &Value, report: &mut Report) -> Result<StoredType> {
    StoredType::from_v2(&dtype.into(), &Limits::default(), report)
}

#[track_caller]
pub(crate) fn clean(dtype: &Value) -> StoredType {
    let (stored, notes) = accepted(|report| try_read(dtype, report));
    assert_eq!(notes, [""; 0], "{dtype}");
    assert_eq!(stored.to_v2().unwrap(), *dtype);
    stored
}

#[test]
fn type_strings_read_in_both_orders() {
    let ten_seconds = TimeScale::new(TimeUnit::Second, 10).unwrap();
    for (code, data_type, size) in [
        ("i2", DataType::INT16, 2),
        ("i4", DataType::INT32, 4),
        ("i8", DataType::INT64, 8),
        ("u2", DataType::UINT16, 2),
        ("u4", DataType::UINT32, 4),
        ("u8", DataType::UINT64, 8),
        ("f2", DataType::FLOAT16, 2),
        ("f4", DataType::FLOAT32, 4),
        ("f8", DataType::FLOAT64, 8),
        ("c8", DataType::COMPLEX64, 8),
        ("c16", DataType::COMPLEX128, 16),
        ("U12", DataType::fixed_utf32(12).unwrap(), 48),
        ("M8[10s]", DataType::datetime(ten_seconds), 8),
        ("m8[M]", DataType::timedelta(TimeUnit::Month), 8),
        ("M8[m]", DataType::datetime(TimeUnit::Minute), 8),
    ] {
        for (mark, order) in [('<', ByteOrder::Little), ('>', ByteOrder::Big)] {
            let stored = clean(&json!(format!("{mark}{code}")));
            assert_eq!(stored, StoredType::new(data_type.clone(), order));
            assert_eq!((stored.size(), stored.uniform_order()), (Some(size), Some(order)));
        }
    }
    for (text, data_type) in [
        ("|b1", DataType::BOOL),
        ("|i1", DataType::INT8),
        ("|u1", DataType::UINT8),
        ("|S12", DataType::fixed_bytes(12).unwrap()),
        ("|V6", DataType::raw(6).unwrap()),
        ("|O", DataType::OBJECT),
    ] {
        assert_eq!(clean(&json!(text)), StoredType::new(data_type, ByteOrder::Big));
    }
}

#[test]
fn every_time_unit_reads() {
    for unit in "Y M W D h m s ms us ns ps fs as generic".split(' ') {
        let stored = clean(&json!(format!("<m8[2147483647{unit}]")));
        let Kind::TimeDelta(scale) = stored.data_type().kind() else { panic!("{stored:?}") };
        assert_eq!((scale.factor(), scale.unit().symbol()), (2_147_483_647, unit));
    }
    let (micro, _) = accepted(|report| try_read(&json!("<M8[5μs]"), report));
    assert_eq!(micro, clean(&json!("<M8[5us]")));
}

#[test]
fn records_keep_shapes_orders_and_padding() {
    let stored = clean(&json!([
        ["flag", "|u1"],
        ["", "|V3"],
        ["z", ">f4", [2, 2]],
        ["bar", [["baz", "<i2"], ["", "|V2"]], [3]],
        ["none", "<f8", [0]],
        ["", "|V4"]
    ]));
    let Kind::Struct(fields) = stored.data_type().kind() else { panic!("{stored:?}") };
    let layout: Vec<_> = fields.iter().map(|f| (f.name(), f.offset(), f.size())).collect();
    assert_eq!(layout, [("flag", 0, 1), ("z", 1, 16), ("bar", 17, 6), ("none", 23, 0)]);
    assert_eq!((stored.size(), stored.data_type().size()), (Some(36), Some(23)));
    assert_eq!(stored.uniform_order(), None);

    assert_eq!(clean(&json!([["a", "<i2"], ["b", ">i2"]])).uniform_order(), None);
    assert_eq!(clean(&json!([["a", "|u1"], ["b", ">i2"]])).uniform_order(), Some(ByteOrder::Big));
}

#[test]
fn deviating_forms_read_as_their_clean_forms() {
    for (dtype, conforming, code) in [
        (json!("<u1"), json!("|u1"), "dtype-byte-order-irrelevant"),
        (json!(">S1"), json!("|S1"), "dtype-byte-order-irrelevant"),
        (json!("b1"), json!("|b1"), "dtype-byte-order-irrelevant"),
        (json!("float32"), json!("<f4"), "dtype-name-in-v2"),
        (json!("<M8"), json!("<M8[generic]"), "dtype-time-unit-missing"),
        (json!([["a", "<f4", 3]]), json!([["a", "<f4", [3]]]), "dtype-field-form"),
        (json!([[["Title", "a"], "<f4"]]), json!([["a", "<f4"]]), "dtype-field-form"),
        (
            json!([["a", ["|S3", {"h5py_encoding": "ascii"}]]]),
            json!([["a", "|S3"]]),
            "dtype-field-form",
        ),
    ] {
        let (stored, notes) = accepted(|report| try_read(&dtype, report));
        assert_eq!(stored.to_v2().unwrap(), conforming);
        assert_eq!((stored, notes), (clean(&conforming), vec![code]));
    }
}

#[test]
fn a_type_that_numpy_lacks_is_written_only_if_it_was_read() {
    let (stored, notes) = accepted(|report| try_read(&json!("bfloat16"), report));
    let fresh = StoredType::new(DataType::BFLOAT16, ByteOrder::Little);
    assert_eq!((&stored, notes), (&fresh, vec!["dtype-name-in-v2"]));
    assert_eq!(stored.to_v2().unwrap(), "bfloat16");
    assert_eq!(refusal(fresh.to_v2()), ["dtype-not-expressible"]);
}

#[test]
fn bad_types_are_refused() {
    let nested = |depth| (0..depth).fold(json!("|u1"), |inner, _| json!([["a", inner]]));
    assert_eq!(clean(&nested(16)).size(), Some(1));
    for (code, dtypes) in [
        (
            "dtype-type-string",
            json!(["", "<", "<i3", "<é4", "|S", "|S+1", "<M4", "<M8[s", "(2,)<f4"]),
        ),
        ("dtype-byte-order-missing", json!(["f4", "|i2", "=U3"])),
        ("dtype-time-unit", json!(["<M8[]", "<M8[0s]", "<M8[2147483648s]", "<m8[days]"])),
        ("dtype-unsupported-size", json!(["|S0", "<U0", "<f16", [["a", "<f4", [0]]]])),
        ("dtype-struct-fields", json!([[], [["", "|V4"]], [["a", "|u1"], ["a", "|u1"]]])),
        ("dtype-structured", json!([[["a"]], ["<f4"], [["a", "|u1", [1], 0]]])),
        ("wrong-type", json!([4, null, [[1, "|u1"]]])),
        (
            "limit-exceeded",
            json!([
                "|S67108865",
                "<U99999999999999999999999",
                [["a", "<f8", [u32::MAX, u32::MAX, u32::MAX]]],
                [["a", "|u1"], ["b", "|u1", [0, u32::MAX, u32::MAX]]],
                [["a", "|u1"], ["", "|V8", [u32::MAX, u32::MAX, u32::MAX]], ["b", "|u1"]],
                [["a", [["b", "|S9999"], ["c", ">i2"]], [99999]]],
                [["a", "|u1", vec![1; 65]]],
                nested(17)
            ]),
        ),
    ] {
        for dtype in dtypes.as_array().unwrap() {
            assert_eq!(refusal(try_read(dtype, &mut Report::default())), [code], "{dtype}");
        }
    }
}

#[test]
fn every_bad_field_is_reported_where_it_stands() {
    let dtype = json!([["a", "<x4"], ["b", "<f4"], ["c", "i4"]]);
    let error = try_read(&dtype, &mut Report::default()).unwrap_err();
    let pointers: Vec<_> = error.diagnostics().iter().map(|found| found.pointer()).collect();
    assert_eq!(pointers, [Some("/0/1"), Some("/2/1")]);
}

#[test]
fn the_object_codec_says_what_objects_are() {
    let refine = |dtype: &str, codec: &Value| {
        let codec = Extension::from_v2(&codec.into()).unwrap();
        clean(&json!(dtype)).with_object_codec(&codec, &Limits::default(), &mut Report::default())
    };
    for (id, data_type) in [
        ("vlen-utf8", DataType::STRING),
        ("categorize", DataType::STRING),
        ("vlen-bytes", DataType::BYTES),
        ("json2", DataType::JSON),
        ("msgpack2", DataType::JSON),
        ("pickle", DataType::OBJECT),
    ] {
        let stored = refine("|O", &json!({"id": id})).unwrap();
        assert_eq!((stored.data_type(), stored.to_v2().unwrap()), (&data_type, json!("|O")));
    }
    let codec = json!({"id": "vlen-array", "dtype": ">i4"});
    let list = refine("|O", &codec).unwrap();
    assert_eq!(list.data_type().kind(), Kind::List(&DataType::INT32));
    assert_eq!(list.object_codec().unwrap(), Some(codec));
    assert_eq!(refine("<U3", &json!({"id": "categorize"})).unwrap(), clean(&json!("<U3")));
    let of_objects = refine("|O", &json!({"id": "vlen-array", "dtype": "|O"}));
    assert_eq!(refusal(of_objects), ["dtype-unsupported-size"]);
}

#[test]
fn a_record_with_objects_has_no_size() {
    let stored = clean(&json!([["id", "<i4"], ["inner", [["what", "|O"]]]]));
    assert!(stored.data_type().has_objects());
    assert_eq!(stored.size(), None);
    let text_field = DataType::structure([Field::new("a", DataType::STRING)]);
    assert_eq!(refusal(text_field), ["dtype-struct-fields"]);
}

#[test]
fn a_sub_array_type_gives_its_element_and_shape() {
    let pair = json!([["a", "|u1"], ["b", "|u1"]]);
    for (dtype, element, shape) in [
        (json!([">f4", [2, 3]]), json!(">f4"), vec![2, 3]),
        (json!("(2, 3)>f4"), json!(">f4"), vec![2, 3]),
        (json!("(2,)|u1"), json!("|u1"), vec![2]),
        (json!("3<i2"), json!("<i2"), vec![3]),
        (json!("<i2"), json!("<i2"), vec![]),
        (json!([pair, [4]]), pair.clone(), vec![4]),
        (pair.clone(), pair.clone(), vec![]),
    ] {
        let json = Json::from(dtype);
        let found = accepted(|r| StoredType::from_v2_with_shape(&json, &Limits::default(), r));
        assert_eq!(found, ((clean(&element), shape), vec![]));
    }
}
