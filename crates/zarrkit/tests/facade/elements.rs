//! Rust values against the canonical bytes of every kind of data type.

use std::collections::BTreeMap;
use std::fmt::Debug;

use half::{bf16, f16};
use zarrkit::dtype::{FloatFormat, Rounding};
use zarrkit::{Array, Data, DataType, Element, FloatValue, Format, Location, MemoryStore, Value};

pub(crate) fn create(shape: &[u64], data_type: DataType, format: Format) -> Array {
    let builder = Array::builder(shape, data_type).chunks(&vec![2; shape.len()]).format(format);
    builder.create(Location::new(MemoryStore::new())).unwrap()
}

/// An array of one axis, in the format that has the type.
fn vector(length: usize, data_type: &str) -> Array {
    let is_object = data_type == "json" || data_type.starts_with("list");
    let format = if is_object { Format::V2 } else { Format::V3 };
    create(&[length as u64], data_type.parse().unwrap(), format)
}

pub(crate) fn canonical(array: &Array) -> Vec<u8> {
    let mut bytes = Vec::new();
    array.read::<Data>(..).unwrap().write_canonical(&mut bytes).unwrap();
    bytes
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(result: zarrkit::Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

fn one_value(data_type: &str, bytes: &[u8]) -> Value {
    let data = Data::from_canonical(data_type.parse().unwrap(), &[1], bytes).unwrap();
    data.value(0).unwrap()
}

/// The values are stored as `bytes`, and come back by every way of reading, also through `Value`.
#[track_caller]
fn check<T: Element + Clone + Debug + PartialEq>(data_type: &str, values: &[T], bytes: &[u8]) {
    let array = vector(values.len(), data_type);
    array.write(.., values).unwrap();
    assert_eq!(canonical(&array), bytes);
    assert_eq!(array.read::<Vec<T>>(..).unwrap(), values);
    assert_eq!(array.read::<Data>(..).unwrap().to_vec::<T>().unwrap(), values);

    let mut buffer: Vec<T> = values.iter().rev().cloned().collect();
    array.read_into(.., &mut buffer).unwrap();
    assert_eq!(buffer, values);

    let copy = vector(values.len(), data_type);
    copy.write(.., array.read::<Vec<Value>>(..).unwrap()).unwrap();
    assert_eq!(canonical(&copy), bytes);
}

#[test]
fn numbers_are_their_own_bytes() {
    macro_rules! check_numbers {
        ($($name:literal $number:ty),+) => {$(
            let values = [<$number>::MIN, <$number>::default(), <$number>::MAX];
            check($name, &values, values.map(<$number>::to_le_bytes).as_flattened());
            assert_eq!(<$number>::data_type().unwrap().to_string(), $name);
        )+};
    }
    check_numbers!("int8" i8, "int16" i16, "int32" i32, "int64" i64, "uint8" u8, "uint16" u16);
    check_numbers!("uint32" u32, "uint64" u64, "float16" f16, "bfloat16" bf16, "float32" f32);
    check_numbers!("float64" f64);
    check("bool", &[true, true, false], &[1, 1, 0]);
    check("M8[ms]", &[-1, i64::MIN], [[0xff; 8], i64::MIN.to_le_bytes()].as_flattened());
    check("m8[10s]", &[3_i64], &3_i64.to_le_bytes());
}

#[test]
fn narrow_numbers_are_widened_and_checked() {
    check("int4", &[-8_i8, -1, 7], &[8, 15, 7]);
    check("int2", &[-2_i8, 1], &[2, 1]);
    check("uint4", &[15_u8, 2], &[15, 2]);
    check("float4_e2m1fn", &[-6.0_f32, 0.5, 1.5], &[0b1111, 0b0001, 0b0011]);
    check("float8_e5m2", &[f32::INFINITY, 1.0], &[0x7c, 0x3c]);

    assert_refused(vector(2, "int4").write(.., [7_i8, 8]), &["element 1 is 8", "-8 to 7"]);
    assert_refused(vector(1, "uint2").write(.., [4_u8]), &["uint2 holds 0 to 3"]);
    assert_refused(vector(1, "uint4").read::<Vec<i8>>(..), &["uint4", "i8"]);

    let small = vector(2, "float4_e2m1fn");
    small.write(.., [2.5_f32, 3.5]).unwrap();
    assert_refused(small.write(.., [1.0_f32, 7.0]), &["7.0", "above"]);
    assert_refused(small.write(.., [f32::NAN, 1.0]), &["no NaN"]);
    assert_eq!(small.read::<Vec<f32>>(..).unwrap(), [2.0, 4.0]);
}

#[cfg(feature = "num-complex-0-4")]
#[test]
fn complex_numbers_follow_their_parts() {
    use num_complex::Complex;
    check("complex64", &[Complex::new(1.0_f32, -2.0)], &[0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0]);
    check("complex_float16", &[Complex::new(f16::ONE, f16::ZERO)], &[0, 0x3c, 0, 0]);
    check("complex_float8_e5m2", &[Complex::new(1.0_f32, -2.0)], &[0x3c, 0xc0]);
    assert_eq!(Complex::<f64>::data_type().unwrap(), DataType::COMPLEX128);
    let wrong = vector(1, "complex128").read::<Vec<Complex<f32>>>(..);
    assert_refused(wrong, &["complex128", "Complex<f32>"]);
}

#[test]
fn strings_bytes_and_lists() {
    let words = ["é", "", "a\0b"].map(String::from);
    check("string", &words, b"\x02\0\0\0\xc3\xa9\0\0\0\0\x03\0\0\0a\0b");
    check("U3", &words, [0xe9, 0, 0, 0, 0, 0, 97, 0, 98].map(u32::to_le_bytes).as_flattened());
    let blobs = [vec![0_u8, 255], vec![]];
    check("bytes", &blobs, b"\x02\0\0\0\0\xff\0\0\0\0");
    check("S3", &blobs, b"\0\xff\0\0\0\0");
    check("r16", &[vec![1_u8, 0]], &[1, 0]);
    check("r24", &[[1_u8, 2, 0], [4, 5, 6]], &[1, 2, 0, 4, 5, 6]);
    check("S2", &[*b"a\0"], b"a\0");
    check("list[int16]", &[vec![1_i16, -2], vec![]], b"\x04\0\0\0\x01\0\xfe\xff\0\0\0\0");

    assert_eq!(<[u8; 3]>::data_type().unwrap().to_string(), "r24");
    assert_eq!(Vec::<u8>::data_type().unwrap(), DataType::BYTES);
    assert_eq!(Vec::<f32>::data_type().unwrap().to_string(), "list[float32]");
    assert_refused(Value::data_type(), &["Value fits many data types"]);
}

#[test]
fn borrowed_strings_and_bytes_can_be_written() {
    let (text, bytes) = (vector(2, "U2"), vector(2, "bytes"));
    text.write(.., vec!["ab", "c"]).unwrap();
    bytes.write(.., [&b"ab"[..], &b"c"[..]]).unwrap();
    assert_eq!(text.read::<Vec<String>>(..).unwrap(), ["ab", "c"]);
    assert_eq!(bytes.read::<Vec<Vec<u8>>>(..).unwrap(), [&b"ab"[..], b"c"]);
}

#[test]
fn json_objects_are_strings_only_if_they_say_so() {
    let array = vector(2, "json");
    array.write(.., ["a\"b", "1"]).unwrap();
    assert_eq!(array.read::<Vec<String>>(..).unwrap(), ["a\"b", "1"]);

    let mixed = [Value::from("1"), Value::Json("[1,null]".into())];
    array.write(.., &mixed).unwrap();
    assert_eq!(array.read::<Vec<Value>>(..).unwrap(), mixed);
    assert_refused(array.read::<Vec<String>>(..), &["element 1", "[1,null]", "String"]);
    assert_refused(array.write(.., vec![Value::Json("[1".into()); 2]), &["is not JSON"]);
}

#[test]
fn a_string_that_is_too_long_changes_nothing() {
    let array = vector(3, "U2");
    array.write(.., ["a", "𝄞𝄞", "c"]).unwrap();
    assert_refused(array.write(.., ["x", "y", "xyz"]), &["element 2 has 3 code points", "holds 2"]);
    assert_eq!(array.read::<Vec<String>>(..).unwrap(), ["a", "𝄞𝄞", "c"]);
    assert_refused(vector(1, "S2").write(.., [b"abc".to_vec()]), &["3 bytes", "holds 2"]);
    assert_refused(vector(1, "r16").write(.., [b"a".to_vec()]), &["length of 1", "of 2"]);
}

#[test]
fn a_code_point_that_is_no_character_is_an_error() {
    let data = Data::from_canonical("U1".parse().unwrap(), &[1], &[0, 0xd8, 0, 0]).unwrap();
    assert_refused(data.to_vec::<String>(), &["U+D800"]);
    assert_refused(data.value(0), &["U+D800"]);
    assert_refused(data.value(1), &["no element 1"]);
}

#[test]
fn the_wrong_type_or_count_is_an_error_that_gives_both() {
    let array = vector(3, "float32");
    assert_refused(array.read::<Vec<i32>>(..), &["float32", "i32"]);
    assert_refused(array.read::<Vec<Vec<String>>>(..), &["float32", "fit Vec<String>"]);
    assert_refused(array.read::<Vec<[u8; 4]>>(..), &["float32", "[u8; 4]"]);
    assert_refused(array.write(.., [0.0_f64; 3]), &["float32", "f64"]);
    assert_refused(array.read_into(.., &mut [0_u32; 3]), &["float32", "u32"]);
    assert_refused(array.write(.., [0.0_f32; 2]), &["3 elements", "has 2"]);
    assert_refused(array.read_into(.., &mut [0.0_f32; 4]), &["3 elements", "has 4"]);
    assert_refused(vector(1, "r24").read::<Vec<[u8; 2]>>(..), &["r24", "[u8; 2]"]);
}

#[test]
fn reading_into_a_used_buffer_overwrites_it_where_chunks_are_missing() {
    let array = vector(4, "int32");
    array.write(0..1, [5_i32]).unwrap();
    let mut buffer = [9; 4];
    array.read_into(.., &mut buffer).unwrap();
    assert_eq!(buffer, [5, 0, 0, 0]);
}

#[test]
fn scalar_and_empty_arrays() {
    let scalar = create(&[], DataType::UINT16, Format::V3);
    scalar.write(.., [7_u16]).unwrap();
    assert_eq!(scalar.read::<Vec<u16>>(..).unwrap(), [7]);
    check::<f64>("float64", &[], &[]);
    check::<[u8; 3]>("r24", &[], &[]);
    check::<String>("string", &[], &[]);
}

#[test]
fn a_value_is_written_only_where_it_is_held_exactly() {
    let (half, byte) = (vector(1, "float16"), vector(1, "uint8"));
    half.write(.., [Value::from(0.5)]).unwrap();
    assert_eq!(canonical(&half), [0, 0x38]);
    assert_refused(half.write(.., [Value::from(0.1)]), &["0.1", "float16"]);
    assert_refused(byte.write(.., [Value::from(-1)]), &["-1", "0 to 255"]);
    assert_refused(byte.write(.., [Value::from("1")]), &["the string \"1\"", "uint8"]);
    let seconds = one_value("M8[s]", &[0; 8]);
    assert_refused(vector(1, "M8[ms]").write(.., [seconds]), &["time[s]", "[ms]"]);
}

#[test]
fn values_as_text_and_as_json() {
    let duration = |unit, count: i64| one_value(&format!("m8[{unit}]"), &count.to_le_bytes());
    let complex = |re: f32, im: f32| Value::Complex(re.into(), im.into());
    let record =
        Value::Record(vec![("a b".into(), true.into()), ("c".into(), Value::from_iter([1, 2]))]);
    for (value, text, json) in [
        (u64::MAX.into(), "18446744073709551615", "18446744073709551615"),
        (0.1_f32.into(), "0.1", "0.1"),
        (f64::from(0.1_f32).into(), "0.10000000149011612", "0.10000000149011612"),
        (1e300.into(), "1e300", "1e300"),
        (f16::NEG_ZERO.into(), "-0.0", "-0.0"),
        (f32::NEG_INFINITY.into(), "-Infinity", "\"-Infinity\""),
        (complex(1.0, -0.0), "1.0-0.0j", "[1.0,-0.0]"),
        (complex(1.0, -f32::NAN), "1.0+NaNj", "[1.0,\"NaN\"]"),
        ("é\"\n\x1b\u{9b}".into(), r#""é\"\n\u001b\u009b""#, r#""é\"\n\u001b\u009b""#),
        (Value::Bytes(b"a\xff".to_vec()), r#"b"a\xff""#, "\"Yf8=\""),
        (Value::Json("[\n\"\u{202e}\"]".into()), r#"[ "\u202e"]"#, r#"[ "\u202e"]"#),
        (duration("ms", -1500), "-PT1.500S", "\"-PT1.500S\""),
        (duration("3M", 2), "P6M", "\"P6M\""),
        (duration("m", 2), "PT2M", "\"PT2M\""),
        (duration("as", 1), "PT0.000000000000000001S", "\"PT0.000000000000000001S\""),
        (duration("D", i64::MIN), "NaT", "\"NaT\""),
        (record, r#"{"a b": true, c: [1, 2]}"#, r#"{"a b":true,"c":[1,2]}"#),
    ] {
        assert_eq!((value.to_string().as_str(), value.json().to_string().as_str()), (text, json));
        serde_json::from_str::<serde_json::Value>(json).unwrap();
    }
    assert_eq!(format!("{:>5}", Value::from(1.5)), "  1.5");
    assert_eq!(format!("{:#}", Value::from(f32::from_bits(0x7fc0_0001))), "NaN(0x7fc00001)");
}

#[test]
fn times_read_as_in_numpy() {
    let numpy = include_str!("../fixtures/records/times.json");
    let numpy: BTreeMap<String, Vec<(i64, String)>> = serde_json::from_str(numpy).unwrap();
    assert_eq!(numpy.len(), 15);
    let text = |unit: &str, count: i64| {
        one_value(&format!("M8[{unit}]"), &count.to_le_bytes()).to_string()
    };
    for (unit, samples) in numpy {
        for (count, expected) in samples {
            assert_eq!(text(&unit, count), expected, "{count} in {unit}");
        }
    }
    // NumPy leaves ISO 8601 outside four-digit years.
    assert_eq!([text("Y", -1971), text("Y", 8030)], ["-0001", "+10000"]);
    // 400 years are 20,871 weeks.
    let far = format!("+{}-01-01", 1970 + 400 * i128::from(i64::MAX));
    assert_eq!(text("20871W", i64::MAX), far);
}

#[test]
fn small_floats_have_numpys_digits_and_read_back() {
    let numpy = include_str!("../fixtures/records/halves.json");
    let numpy: Vec<(u16, String)> = serde_json::from_str(numpy).unwrap();
    assert!(numpy.len() > 100);
    for (bits, digits) in numpy {
        let text = Value::from(f16::from_bits(bits)).to_string();
        assert_eq!(text.parse::<f64>(), digits.parse(), "{bits:#x}");
    }
    use FloatFormat as F;
    for format in
        [F::BFLOAT16, F::FLOAT8_E4M3FNUZ, F::FLOAT8_E8M0FNU, F::FLOAT6_E3M2FN, F::FLOAT4_E2M1FN]
    {
        for bits in (0..1 << format.bits()).filter(|&bits| !format.decode(bits).is_nan()) {
            let text = FloatValue::from_bits(bits, format).to_string();
            assert_eq!(format.encode(text.parse().unwrap(), Rounding::NearestEven), Ok(bits));
        }
    }
}

#[cfg(feature = "ndarray-0-17")]
#[test]
fn ndarrays_of_any_dimension_type_and_memory_order() {
    use ndarray::{Array0, Array1, Array2, ArrayD, ShapeBuilder, array, s};

    let expected = array![[1_u8, 2, 3], [4, 5, 6]];
    let fortran = Array2::from_shape_vec((2, 3).f(), vec![1_u8, 4, 2, 5, 3, 6]).unwrap();
    let wide = array![[4_u8, 0, 5, 0, 6], [1, 0, 2, 0, 3]];
    for view in [expected.view(), fortran.view(), wide.slice(s![..;-1, ..;2])] {
        let array = create(&[2, 3], DataType::UINT8, Format::V3);
        array.write(.., view).unwrap();
        assert_eq!(canonical(&array), [1, 2, 3, 4, 5, 6]);
        assert_eq!(array.read::<Array2<u8>>(..).unwrap(), expected);
        assert_eq!(array.read::<ArrayD<u8>>([0..2, 1..2]).unwrap(), array![[2], [5]].into_dyn());
        assert_refused(array.read::<Array1<u8>>(..), &["[2, 3]", "rank 1"]);
        assert_refused(array.write(.., view.t()), &["[2, 3]", "[3, 2]"]);
    }

    let words = array![["a", "b"], ["c", "d"]].reversed_axes();
    let array = create(&[2, 2], DataType::STRING, Format::V3);
    array.write(.., &words).unwrap();
    assert_eq!(array.read::<Vec<String>>(..).unwrap(), ["a", "c", "b", "d"]);
    assert_eq!(
        array.read::<Data>(..).unwrap().to_ndarray::<String, ndarray::Ix2>().unwrap(),
        words
    );
    assert!(!create(&[], DataType::BOOL, Format::V3).read::<Array0<bool>>(..).unwrap()[()]);
}
