//! Integer and float formats.

use zarr_dtype::{FloatFormat, IntFormat, Rounding};

#[test]
fn wide_floats_agree_with_the_language() {
    let (single, double, even) =
        (FloatFormat::FLOAT32, FloatFormat::FLOAT64, Rounding::NearestEven);
    for bits in (0..100_000_u64).map(|at| at.wrapping_mul(0x9e37_79b9_7f4a_7c15)) {
        let wide = f64::from_bits(bits);
        if wide.is_finite() {
            assert_eq!(double.decode(bits).to_bits(), bits);
            assert_eq!(double.encode(wide, even), Ok(bits));
            let narrow = Some(wide as f32).filter(|narrow| narrow.is_finite());
            assert_eq!(
                single.encode(wide, even).ok(),
                narrow.map(|n| n.to_bits().into()),
                "{wide}"
            );
        }
        let integer = (i128::from(bits.cast_signed()) * 0x1234_5678_9abc_def1) >> (bits % 120);
        assert_eq!(single.encode_integer(integer, even), Ok((integer as f32).to_bits().into()));
        assert_eq!(double.encode_integer(integer, even), Ok((integer as f64).to_bits()));
    }
    // Through f64 this would land on a tie, and round down.
    let just_above_a_tie = (1 << 100) + (1 << 76) + 1;
    let rounded = single.decode(single.encode_integer(just_above_a_tie, even).unwrap());
    assert_eq!(rounded, ((1_u128 << 100) + (1 << 77)) as f64);
}

#[test]
fn integers_are_twos_complement() {
    for (format, min, max) in [
        (IntFormat::INT2, -2, 1),
        (IntFormat::UINT4, 0, 15),
        (IntFormat::INT64, i64::MIN.into(), i64::MAX.into()),
        (IntFormat::UINT64, 0, u64::MAX.into()),
    ] {
        assert_eq!((format.min(), format.max()), (min, max));
        assert_eq!((format.encode(min - 1), format.encode(max + 1)), (None, None));
        assert_eq!(format.decode(format.wrap(max + 1)), min);
    }
    assert_eq!(IntFormat::INT4.encode(-1), Some(0x0f));
    assert_eq!(IntFormat::INT4.decode(0x5e), -2);
}
