//! Booleans, integers, times, floats and complex numbers.

use zarr_dtype::{DataType, FloatFormat, Kind};
use zarr_fill::FillValue;
use zarr_json::{Json, Report};

use crate::Format::{V2, V3};
use crate::{codes, memory, parse, stored};

const SPELLING: &[&str] = &["fill-spelling"];

#[test]
fn conforming_numbers_are_kept_in_both_formats() {
    for format in [V2, V3] {
        format.keeps("bool", "true", "01");
        format.keeps("int8", "-128", "80");
        format.keeps("int4", "-1", "0f");
        format.keeps(">i2", "258", "0201");
        format.keeps("int64", "-9223372036854775808", "0000000000000080");
        format.keeps("uint64", "18446744073709551615", "ffffffffffffffff");
        format.keeps("float16", "65504.0", "ff7b");
        format.keeps("float32", r#""NaN""#, "0000c07f");
        format.keeps("float32", r#""-Infinity""#, "000080ff");
        format.keeps("float32", "-0.0", "00000080");
        format.keeps("float64", "5e-324", "0100000000000000");
        format.keeps("float64", "1.7976931348623157e308", "ffffffffffffef7f");
        format.keeps("float4_e2m1fn", "-1.0", "0a");
        format.keeps("complex64", r#"["NaN", -1.5]"#, "0000c07f0000c0bf");
        format.reads("float32", "0.1", "cdcccc3d", &[], "0.10000000149011612");
        format.reads("float32", "3.4028235e38", "ffff7f7f", &[], "3.4028234663852886e38");
        format.reads("float32", "1e-99999999999999999999", "00000000", &[], "0.0");
        format.reads("float32", "Infinity", "0000807f", &[], r#""Infinity""#);
        format.reads("M8[s]", r#""NaT""#, "0000000000000080", &[], "-9223372036854775808");
    }
}

#[test]
fn lossless_spellings_are_deviations() {
    for format in [V2, V3] {
        format.reads("bool", "0", "00", SPELLING, "false");
        format.reads("bool", r#""true""#, "01", SPELLING, "true");
        format.reads("uint8", "9.0", "09", SPELLING, "9");
        format.reads("uint8", "1200e-2", "0c", SPELLING, "12");
        format.reads("uint8", "0.012E+3", "0c", SPELLING, "12");
        format.reads("uint8", "-0.0", "00", SPELLING, "0");
        format.reads("uint8", r#""12""#, "0c", SPELLING, "12");
        format.reads("uint8", "true", "01", SPELLING, "1");
        let max = "18446744073709551615";
        format.reads("uint64", "18446744073709551615.0", "ffffffffffffffff", SPELLING, max);
        format.reads("float16", r#""1.5""#, "003e", SPELLING, "1.5");
        format.reads("float16", r#""nan""#, "007e", SPELLING, r#""NaN""#);
        format.reads("float16", r#""+Infinity""#, "007c", SPELLING, r#""Infinity""#);
        format.reads("complex64", "1.5", "0000c03f00000000", SPELLING, "[1.5, 0.0]");
    }
    V2.reads("float16", r#""0x3e00""#, "003e", SPELLING, "1.5");
    V3.reads("int16", "null", "0000", &["fill-null"], "0");
}

#[test]
fn what_a_type_cannot_hold_is_refused() {
    for format in [V2, V3] {
        format.refuses("bool", &["2", r#""yes""#, "[]", "0.5"], "fill-wrong-form");
        let outside = ["256", "-1", "1e40", "-1e99999999999999999999"];
        format.refuses("uint8", &outside, "fill-out-of-range");
        format.refuses("uint64", &["18446744073709551616"], "fill-out-of-range");
        format.refuses("uint64", &[&format!("\"{}\"", "9".repeat(5000))], "fill-out-of-range");
        format.refuses("int2", &["2", "-3"], "fill-out-of-range");
        let fractions = ["98.5", "1e-1", "1.00000000000000000001", "1e-99999999999999999999"];
        format.refuses("int32", &fractions, "fill-fraction");
        format.refuses(
            "int32",
            &[r#""NaN""#, "NaN", r#""""#, r#""0x1""#, "[1]"],
            "fill-wrong-form",
        );
        format.refuses(
            "float32",
            &[r#""missing""#, r#""0x""#, r#""0x+fc00000""#],
            "fill-wrong-form",
        );
        format.refuses("float32", &["1e39", "-1e999"], "fill-out-of-range");
        format.refuses("float16", &["65520"], "fill-out-of-range");
        format.refuses(
            "float64",
            &[r#""0x7fc00000""#, r#""0x00000000000000000""#],
            "fill-hex-width",
        );
        format.refuses("float4_e2m1fn", &[r#""0x10""#], "fill-hex-width");
        format.refuses("float4_e2m1fn", &[r#""NaN""#, r#""Infinity""#], "fill-out-of-range");
        format.refuses("complex64", &["[1]", "[1, 2, 3]", "[1, null]", "{}"], "fill-wrong-form");
    }
}

#[test]
fn a_nan_payload_survives_v3_and_is_an_error_in_v2() {
    V3.keeps("float32", r#""0x7fc00001""#, "0100c07f");
    V3.keeps("complex_float16", r#"[1.0, "0xfe00"]"#, "003c00fe");
    V3.reads("float8_e8m0fnu", r#""0xFF""#, "ff", &[], r#""NaN""#);
    let fill = FillValue::new(DataType::FLOAT32, &0x7fc0_0001_u32.to_ne_bytes()).unwrap();
    let error = fill.to_v2(&stored("<f4")).unwrap_err();
    assert_eq!(codes(error.diagnostics()), ["fill-not-expressible"]);
}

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
fn text_one_f64_away_from_a_midpoint_stays_on_its_side() {
    // The nearest f64 is 2049 + 2^-41, and the text lies between that and the midpoint 2049.
    assert_eq!(read_float("2049.0000000000003", FloatFormat::FLOAT16), Some(2050.0));
    assert_eq!(read_float("2050.9999999999997", FloatFormat::FLOAT16), Some(2050.0));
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

#[test]
fn null_is_no_fill_value_in_v2_and_no_scalar() {
    let report = &mut Report::default();
    assert_eq!(FillValue::from_v2(&parse("null"), &stored("<i2"), report).unwrap(), None);
    let error = FillValue::from_scalar(&parse("null"), &DataType::INT16, report).unwrap_err();
    assert_eq!(codes(error.diagnostics()), ["fill-wrong-form"]);
}

#[test]
fn integers_are_sign_extended() {
    let fill = FillValue::new(DataType::INT4, &memory(&DataType::INT4, "0e")).unwrap();
    assert_eq!((fill.as_integer(), fill.as_float()), (Some(-2), None));
}
