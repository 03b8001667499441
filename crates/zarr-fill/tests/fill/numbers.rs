//! Properties that hold for every number.

use zarr_dtype::{DataType, FloatFormat, Kind};
use zarr_fill::FillValue;
use zarr_json::{Json, Report};

use crate::parse;

fn read_float(text: &str, format: FloatFormat) -> Option<f64> {
    let fill =
        FillValue::from_scalar(&parse(text), &DataType::float(format), &mut Report::default());
    fill.ok()?.as_float()
}

/// The exact text of a midpoint, and of numbers to either side that are too near for `f64` to tell.
fn around(midpoint: f64) -> [String; 3] {
    let exact = format!("{midpoint:.200}");
    let last = exact.rfind(|c| !matches!(c, '0' | '.')).unwrap();
    let lowered = (exact.as_bytes()[last] - 1) as char;
    let below = format!("{}{lowered}{}", &exact[..last], exact[last + 1..].replace('0', "9"));
    let zero_led = below.starts_with('0') && !below.starts_with("0.");
    [below[usize::from(zero_led)..].to_owned(), exact.clone(), format!("{exact}1")]
}

#[test]
fn decimal_text_is_rounded_once() {
    for data_type in DataType::named() {
        let Kind::Float(format) = data_type.kind() else { continue };
        if format == FloatFormat::FLOAT64 || format.mantissa_bits() == 0 {
            continue;
        }
        for bits in (0..format.max_finite()).step_by((format.max_finite() as usize / 500) | 1) {
            let (lesser, greater) = (format.decode(bits), format.decode(bits + 1));
            let even = if bits % 2 == 0 { lesser } else { greater };
            let texts = around((lesser + greater) / 2.0);
            for (text, expected) in texts.iter().zip([lesser, even, greater]) {
                assert_eq!(read_float(text, format), Some(expected), "{data_type} {text}");
                assert_eq!(read_float(&format!("-{text}"), format), Some(-expected));
            }
        }
    }
    assert_eq!(read_float("65519.99999999999999999999", FloatFormat::FLOAT16), Some(65504.0));
}

#[test]
fn every_value_of_one_byte_reads_back() {
    for data_type in DataType::named().filter(|data_type| data_type.size() == Some(1)) {
        let bits = match data_type.kind() {
            Kind::Int(format) => format.bits(),
            Kind::Float(format) => format.bits(),
            _ => 1,
        };
        for byte in 0..=u8::MAX {
            let fill = FillValue::new(data_type.clone(), &[byte]);
            assert_eq!(fill.is_ok(), u32::from(byte) >> bits == 0, "{data_type} {byte}");
            let Ok(fill) = fill else { continue };
            let (json, mut report) = (Json::from(fill.to_v3().unwrap()), Report::default());
            assert_eq!(FillValue::from_scalar(&json, &data_type, &mut report).unwrap(), fill);
            assert!(report.is_empty());
        }
    }
}
