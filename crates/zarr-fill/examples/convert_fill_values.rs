//! Carries fill values from one version to the other.

use zarr_fill::FillValue;
use zarr_fill::dtype::{ByteOrder, DataType, StoredType};
use zarr_fill::json::{Json, Limits, Report, Result};

fn parse(text: &str) -> Result<Json> {
    Json::parse("", text.as_bytes(), &Limits::default(), &mut Report::default())
}

fn main() -> Result<()> {
    let (stored, report): (StoredType, _) = (">u8".parse()?, &mut Report::default());
    let most = FillValue::from_v2(&parse("18446744073709551615")?, &stored, report)?.unwrap();
    assert_eq!(most.as_integer(), Some(u64::MAX.into()));
    assert_eq!(most.to_v3()?, u64::MAX);
    assert_eq!(FillValue::from_v2(&parse("null")?, &stored, report)?, None);

    let payload = parse(r#""0x7fc00001""#)?;
    let nan = FillValue::from_v3(&payload, &DataType::FLOAT32, ByteOrder::Little, report)?;
    assert_eq!(nan, FillValue::new(DataType::FLOAT32, &0x7fc0_0001_u32.to_ne_bytes())?);
    let error = nan.to_v2(&"<f4".parse()?).unwrap_err();
    assert_eq!(error.diagnostics()[0].rule().code(), "fill-inexpressible");
    Ok(())
}
