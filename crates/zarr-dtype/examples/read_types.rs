//! Reads types as NumPy and version 3 spell them, and converts their bytes.

use zarr_dtype::json::{Json, Limits, Report};
use zarr_dtype::{
    ByteOrder, DataType, Field, FloatFormat, Kind, Rounding, StoredType, TimeUnit, Types,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stored: StoredType = ">u2".parse()?;
    assert_eq!(stored, StoredType::new(DataType::UINT16, ByteOrder::Big));
    let mut memory = [0; 2];
    stored.to_memory(&[1, 2], &mut memory);
    assert_eq!(u16::from_ne_bytes(memory), 0x0102);

    let (limits, mut report) = (Limits::default(), Report::default());
    let text =
        br#"{"name": "numpy.datetime64", "configuration": {"unit": "s", "scale_factor": 1}}"#;
    let json = Json::parse("zarr.json", text, &limits, &mut report)?;
    let time = DataType::from_v3(&json, &Types::default(), &limits, &mut report)?;
    assert!(matches!(time.kind(), Kind::DateTime(scale) if scale.unit() == TimeUnit::Second));
    assert_eq!(StoredType::new(time.clone(), ByteOrder::Little).to_v2()?, "<M8[s]");

    let record = DataType::structure([Field::new("at", time), Field::new("ok", DataType::BOOL)])?;
    assert_eq!((record.size(), record.field("ok").map(Field::offset)), (Some(9), Some(8)));

    assert_eq!(FloatFormat::BFLOAT16.encode(1.5, Rounding::NearestEven)?, 0x3fc0);
    Ok(())
}
