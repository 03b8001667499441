use serde_json::json;

use super::*;

fn objects(id: &str, order: char) -> Pipeline {
    v2(json!([{"id": id}]), "|O", order, &[2, 3]).unwrap()
}

fn letters() -> Vec<Vec<u8>> {
    (b'a'..=b'f').map(|letter| vec![b'"', letter, b'"']).collect()
}

#[test]
fn json2_and_msgpack2_match_numcodecs() {
    let values = [
        "\"é🧬\\n\"",
        "null",
        "NaN",
        "-300",
        "[1.5,[true]]",
        r#"{"a":18446744073709551615,"b":-Infinity}"#,
    ]
    .map(Vec::from);
    let json = br#"[["\u00e9\ud83e\uddec\n",null,NaN],[-300,[1.5,[true]],{"a":18446744073709551615,"b":-Infinity}],"|O",[2,3]]"#;
    let msgpack = hex(
        "9493a7c3a9f09fa7ac0ac0cb7ff800000000000093d1fed492cb3ff800000000000091c382a161cfffffffffffffffffa162cbfff0000000000000a27c4f920203",
    );
    for (id, stored) in [("json2", &json[..]), ("msgpack2", &msgpack)] {
        both_ways(&objects(id, 'C'), &values, stored);
        survives_damage(&objects(id, 'C'), stored);
    }
}

#[test]
fn f_order_objects_read_as_they_were_written() {
    let (rows, json) = (br#"[["a","b","c"],["d","e","f"],"|O",[2,3]]"#, objects("json2", 'F'));
    assert_eq!(decode(&json, rows).unwrap(), letters());
    assert_eq!(
        decode(&objects("msgpack2", 'F'), &hex("9493a161a162a16393a164a165a166a27c4f920203"))
            .unwrap(),
        letters()
    );
    both_ways(&json, &letters(), br#"["a","d","b","e","c","f","|O",[6]]"#);
}

#[test]
fn later_filters_see_an_object_codecs_bytes() {
    let pipeline = v2(json!([{"id": "json2"}, {"id": "crc32"}]), "|O", 'C', &[2, 3]).unwrap();
    let stored = [&hex("1d84e864"), &br#"[["a","b","c"],["d","e","f"],"|O",[2,3]]"#[..]].concat();
    both_ways(&pipeline, &letters(), &stored);
}

#[test]
fn lists_that_are_not_the_chunk_are_refused() {
    let (json, msgpack) = (objects("json2", 'C'), objects("msgpack2", 'C'));
    refused(decode(&json, br#"[[1,2],[3,4],[5,6],"|O",[3,2]]"#), "expected the shape [2, 3]");
    refused(decode(&json, br#"[[1,2,3],[4,5],"|O",[2,3]]"#), "do not have the shape");
    refused(decode(&json, br#"[[1,2,3],[4,5,6],7,"|O",[2,3]]"#), "do not have the shape");
    refused(decode(&json, br#"[[1,2,3],[4,5,6],"<i4",[2,3]]"#), "<i4");
    refused(decode(&json, &[b'['; 100_000]), "recursion limit");
    refused(decode(&msgpack, &[0x91; 100_000]), "nested past the limit");
    refused(decode(&msgpack, &hex("ddffffffff")), "cut short");
    refused(decode(&msgpack, &hex("91c40100")), "byte string");
    assert!(encode(&json, &vec![b"1,2".to_vec(); 6]).is_err());
    refused(
        decode(&v2(json!([{"id": "json2"}]), "<i4", 'C', &[1]).unwrap(), br#"[1.5,"<i4",[1]]"#),
        "1.5",
    );
}

#[test]
fn plain_types_match_numcodecs() {
    let floats = [0.5f32, f32::NEG_INFINITY].map(|it| it.to_ne_bytes().to_vec());
    let text =
        [['é', 'a'], ['\0', '\0']].map(|it| it.map(|it| u32::from(it).to_ne_bytes()).concat());
    for (id, dtype, values, stored) in [
        ("json2", ">f4", &floats, br#"[0.5,-Infinity,">f4",[2]]"#.to_vec()),
        ("json2", "|b1", &[vec![1], vec![0]], br#"[true,false,"|b1",[2]]"#.to_vec()),
        ("msgpack2", "<U2", &text, hex("94a3c3a961a0a33c55329102")),
        ("vlen-utf8", ">U2", &text, hex("0200000003000000c3a96100000000")),
        ("vlen-bytes", "|S2", &[vec![0, 1], vec![1, 0]], hex("020000000200000000010100000001")),
    ] {
        let pipeline = v2(json!([{"id": id}]), dtype, 'C', &[2]).unwrap();
        both_ways(&pipeline, values, &stored);
        survives_damage(&pipeline, &stored);
    }
}

#[test]
fn msgpack2_keeps_the_sign_and_payload_of_a_nan_as_numcodecs_does() {
    let wide =
        [0xfff8_0000_0000_0000_u64, 0x7ff8_0000_0000_07a2].map(|it| it.to_ne_bytes().to_vec());
    let single = [0xffc0_0000_u32, 0x7fc0_07a2].map(|it| it.to_ne_bytes().to_vec());
    let half = [0xfe00_u16, 0x7e05].map(|it| it.to_ne_bytes().to_vec());
    for (dtype, values, stored) in [
        ("<f8", wide, "94cbfff8000000000000cb7ff80000000007a2a33c66389102"),
        ("<f4", single, "94cbfff8000000000000cb7ff800f440000000a33c66349102"),
        ("<f2", half, "94cbfff8000000000000cb7ff8140000000000a33c66329102"),
    ] {
        let pipeline = v2(json!([{"id": "msgpack2"}]), dtype, 'C', &[2]).unwrap();
        both_ways(&pipeline, &values, &hex(stored));
    }
}

#[test]
fn vlen_array_matches_numcodecs() {
    let pipeline = v2(json!([{"id": "vlen-array", "dtype": ">i2"}]), "|O", 'F', &[2, 2]).unwrap();
    let lists =
        [&[1i16, 258][..], &[], &[3], &[-1]].map(|list| bytemuck::cast_slice(list).to_vec());
    let stored = hex("0400000004000000000101020200000000030000000002000000ffff");
    both_ways(&pipeline, &lists, &stored);
    survives_damage(&pipeline, &stored);
    refused(
        decode(&pipeline, &hex("040000000100000007000000000000000000000000")),
        "element 0 has 1 bytes",
    );
}

#[test]
fn pickle_binds_but_is_never_run() {
    let codec = json!({"id": "pickle", "protocol": 5});
    for dtype in ["|O", "<i4"] {
        let pipeline = v2(json!([codec]), dtype, 'C', &[1]).unwrap();
        assert_eq!(pipeline.to_v2().unwrap(), std::slice::from_ref(&codec));
        refused(decode(&pipeline, b"\x80\x05N."), "can run any code");
        refused(encode(&pipeline, &each([1i32])), "can run any code");
    }
}
