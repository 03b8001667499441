use serde_json::json;

use super::*;

const SHAPE: &[u64] = &[3, 5];
const ZFPY_LOSSLESS: &str = "7a667005470000200000008815300920000180442426148001c081702403a10226010420009108442102100840442000";

fn squares() -> impl Iterator<Item = i32> {
    (0..15).map(|it| it * it)
}

fn quarters() -> impl Iterator<Item = f64> {
    squares().map(|it| f64::from(it) / 4.0)
}

fn halves() -> Vec<Vec<u8>> {
    each(quarters().map(half::f16::from_f64))
}

fn zfp(settings: Value, data_type: DataType) -> Pipeline {
    v3(json!([{"name": "zfp", "configuration": settings}]), data_type, SHAPE).unwrap()
}

#[test]
fn zfpy_matches_numcodecs_in_both_formats() {
    let (stored, values) = (hex(ZFPY_LOSSLESS), each(quarters()));
    let pipeline = v2(json!([{"id": "zfpy"}]), "<f8", 'C', SHAPE).unwrap();
    both_ways(&pipeline, &values, &stored);
    survives_damage(&pipeline, &stored);
    assert_eq!(decode(&pipeline, &stored[..47]).unwrap(), values);
    let migrated = v3(pipeline.to_v3().unwrap().into(), DataType::FLOAT64, SHAPE).unwrap();
    both_ways(&migrated, &values, &stored);
    assert_eq!(migrated.to_v2().unwrap(), pipeline.to_v2().unwrap());
}

#[test]
fn lossy_zfpy_matches_numcodecs() {
    let pipeline =
        v2(json!([{"id": "zfpy", "mode": 3, "precision": 30}]), "<i4", 'C', SHAPE).unwrap();
    let stored =
        hex("7a667005440000200000d0810000000e8dd1084af14202000008a010012040252811000000000000");
    assert_eq!(encode(&pipeline, &each(squares())).unwrap(), stored);
    assert_eq!(
        decode(&pipeline, &stored).unwrap(),
        each([3i32, 3, 1, 1, 21, 26, 40, 52, 66, 79, 89, 117, 143, 171, 193])
    );
    refused(encode(&pipeline, &each([i32::MAX; 15])), "top two bits");
}

#[test]
fn a_zfpy_header_must_describe_the_chunk() {
    let of = |dtype, shape| v2(json!([{"id": "zfpy"}]), dtype, 'C', shape);
    refused(decode(&of("<f8", &[5, 3]).unwrap(), &hex(ZFPY_LOSSLESS)), "found [3, 5]");
    refused(decode(&of("<i8", SHAPE).unwrap(), &hex(ZFPY_LOSSLESS)), "of F64");
    refused(of(">f8", SHAPE), "big-endian");
    refused(of("<u4", SHAPE), "uint32");
    refused(of("<f8", &[1; 5]), "at most 4 dimensions");
}

#[test]
fn zfp_matches_the_c_library() {
    let reversible = |data_type| zfp(json!({"mode": "reversible"}), data_type);
    both_ways(
        &reversible(DataType::FLOAT64),
        &each(quarters()),
        &hex("15300920000180442426148001c081702403a1022601042000910844210210084044200000000000"),
    );
    both_ways(
        &reversible(DataType::FLOAT16),
        &halves(),
        &hex("15a600021000484462420118001c084732102a4c0104200091084421021008404420000000000000"),
    );
    both_ways(
        &reversible(DataType::UINT8),
        &each(squares().map(|it| it as u8)),
        &hex("e800850084442091000c0000e0031908689b1109021402000180040402000000"),
    );
    refused(encode(&reversible(DataType::UINT32), &each([u32::MAX; 15])), "highest bit");

    let accurate = zfp(json!({"mode": "fixed_accuracy", "tolerance": 0.5}), DataType::FLOAT64);
    let stored =
        hex("0b88436114025390906e045ec0154290188005248042048000952044002811014a00200000000000");
    assert_eq!(encode(&accurate, &each(quarters())).unwrap(), stored);
    survives_damage(&accurate, &stored);
    refused(encode(&accurate, &each([f64::NAN; 15])), "NaN");
}

#[test]
fn a_fixed_rate_may_be_budgeted_for_three_dimensions() {
    let at = |rate| zfp(json!({"mode": "fixed_rate", "rate": rate}), DataType::FLOAT32);
    let stored = hex("0b71288c42600a12d28dc00bb84208120b09a010012040250811004a44801200");
    assert_eq!(encode(&at(8), &each(quarters().map(|it| it as f32))).unwrap(), stored);
    for rate in [8, 2] {
        assert_eq!(decode(&at(rate), &stored).unwrap()[..2], each([15f32 / 128.0, 41.0 / 128.0]));
    }
}

#[test]
fn pcodec_reads_both_format_versions_and_writes_the_newer() {
    let pipeline = v2(json!([{"id": "pcodec"}]), "<i4", 'C', SHAPE).unwrap();
    let older = hex("70636f2102c30303030e0000100201000100004000000000800100000000");
    let newer = hex("70636f210300c3030401030e0000100201000100004000000000800100000000");
    assert_eq!(decode(&pipeline, &older).unwrap(), each(squares()));
    both_ways(&pipeline, &each(squares()), &newer);
    both_ways(
        &v3(pipeline.to_v3().unwrap().into(), DataType::INT32, SHAPE).unwrap(),
        &each(squares()),
        &newer,
    );
    survives_damage(&pipeline, &older);
    survives_damage(&pipeline, &newer);
    for (dtype, count, words) in
        [("<i4", 14, "found 15"), ("<i4", 16, "found 15"), ("<f4", 15, "type")]
    {
        refused(
            decode(&v2(json!([{"id": "pcodec"}]), dtype, 'C', &[count]).unwrap(), &newer),
            words,
        );
    }
}

#[test]
fn pcodec_reads_pages_in_f_order() {
    let pipeline =
        v2(json!([{"id": "pcodec", "equal_pages_up_to": 8}]), "<f2", 'F', SHAPE).unwrap();
    let stored = hex(
        "70636f2102c303030907000000100000007c000020239013800688847c02f040940906000000100000046e001000002e6408382019680400",
    );
    assert_eq!(decode(&pipeline, &stored).unwrap(), halves());
    survives_damage(&pipeline, &stored);
}
