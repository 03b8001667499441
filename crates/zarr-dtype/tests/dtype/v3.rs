//! v3's `data_type`, and types as text.

use serde_json::{Value, json};
use zarr_dtype::{DataType, Field, FloatFormat, TimeUnit, Types};
use zarr_json::Limits;

use crate::{accepted, refusal};

fn configured(name: &str, configuration: Value) -> Value {
    json!({"name": name, "configuration": configuration})
}

fn record(fields: Value) -> Value {
    configured("struct", json!({"fields": fields}))
}

#[test]
fn types_of_v2_alone_are_not_written() {
    let sub_array = DataType::structure([Field::new("m", DataType::INT8).with_shape([1])]).unwrap();
    let list = DataType::list(DataType::INT8).unwrap();
    for data_type in [sub_array, list, DataType::JSON, DataType::OBJECT] {
        assert_eq!(refusal(data_type.to_v3()), ["dtype-inexpressible"]);
    }
}

#[test]
fn the_callers_types_reach_into_records() {
    let types = Types::default().with("example.half", |_| Ok(DataType::FLOAT16));
    let json = record(json!([{"name": "a", "data_type": "example.half"}])).into();
    let (found, _) =
        accepted(|report| DataType::from_v3(&json, &types, &Limits::default(), report));
    assert_eq!(found, DataType::structure([Field::new("a", DataType::FLOAT16)]).unwrap());
}

#[test]
fn text_names_a_type() {
    let texts = [
        (" float32 ", DataType::FLOAT32),
        (">f4", DataType::FLOAT32),
        ("u1", DataType::UINT8),
        ("complex_float16", DataType::complex(FloatFormat::FLOAT16)),
        ("r16", DataType::raw(2).unwrap()),
        ("V2", DataType::raw(2).unwrap()),
        ("S3", DataType::fixed_bytes(3).unwrap()),
        ("U3", DataType::fixed_utf32(3).unwrap()),
        ("datetime64[ns]", DataType::datetime(TimeUnit::Nanosecond)),
        ("list[m8[D]]", DataType::list(DataType::timedelta(TimeUnit::Day)).unwrap()),
    ];
    for (text, data_type) in &texts {
        assert_eq!(&text.parse::<DataType>().unwrap(), data_type);
    }
    for data_type in DataType::named().chain(texts.map(|(_, data_type)| data_type)) {
        assert_eq!(data_type.to_string().parse::<DataType>().unwrap(), data_type);
    }
    assert_eq!(refusal("flaot32".parse::<DataType>()), ["dtype-unknown"]);
    assert_eq!(refusal("U999999999".parse::<DataType>()), ["limit-exceeded"]);
}

#[test]
fn a_field_name_cannot_control_a_terminal() {
    let data_type = DataType::structure([Field::new("\x1b[2J", DataType::BOOL)]).unwrap();
    assert_eq!(data_type.to_string(), r"struct{\u{1b}[2J: bool}");
}
