use serde_json::json;

use super::*;

fn packbits(settings: Value, data_type: DataType, count: u64) -> Result<Pipeline> {
    v3(json!([{"name": "packbits", "configuration": settings}]), data_type, &[count])
}

#[test]
fn packbits_packs_lowest_first_and_counts_its_padding() {
    let bits = each([1u8, 0, 1, 1, 0, 0, 0, 0, 0, 1]);
    for (words, stored) in
        [(["first_byte", "start_byte"], [6, 13, 2]), (["last_byte", "end_byte"], [13, 2, 6])]
    {
        for word in words {
            let pipeline = packbits(json!({"padding_encoding": word}), DataType::BOOL, 10).unwrap();
            both_ways(&pipeline, &bits, &stored);
            survives_damage(&pipeline, &stored);
            refused(decode(&pipeline, &[5, 5, 5]), "expected 6 padding bits");
            assert_eq!(pipeline.to_v3().unwrap()[0]["configuration"]["padding_encoding"], words[0]);
        }
    }
}

#[test]
fn packbits_extends_only_signed_integers() {
    for settings in [json!({"first_bit": 2, "last_bit": 5}), json!({"start_bit": 2, "end_bit": 5})]
    {
        let of = |data_type| packbits(settings.clone(), data_type, 3).unwrap();
        both_ways(&of(DataType::INT16), &each([-4i16, 28, -32]), &[0x7f, 8]);
        both_ways(&of(DataType::UINT16), &each([60u16, 28, 32]), &[0x7f, 8]);
    }
    both_ways(
        &packbits(json!({"last_bit": 1}), DataType::INT4, 2).unwrap(),
        &each([15u8, 1]),
        &[7],
    );
    let upper_halves = packbits(json!({"first_bit": 16}), DataType::COMPLEX64, 1).unwrap();
    both_ways(&upper_halves, &each([[1f32, -2.0]]), &[0x80, 0x3f, 0, 0xc0]);
    refused(packbits(json!({"last_bit": 8}), DataType::UINT8, 1), "last_bit < 8");
    refused(packbits(json!({"first_bit": 1, "start_bit": 2}), DataType::UINT8, 1), "other name");
}

#[test]
fn packbits_agrees_with_a_list_of_bits() {
    for (first, last) in
        (0..64).step_by(7).flat_map(|first| (first..64).map(move |last| (first, last)))
    {
        let mask = u64::MAX >> (63 - last) >> first << first;
        let values = (1..=11u64)
            .map(|it| it.wrapping_mul(0x9e37_79b9_7f4a_7c15) & mask | 1 << first & (it << first));
        let bits: Vec<_> = values
            .clone()
            .flat_map(|it| (first..=last).map(move |bit| (it >> bit) as u8 & 1))
            .collect();
        let stored: Vec<_> =
            bits.chunks(8).map(|it| it.iter().rfold(0, |byte, bit| byte << 1 | bit)).collect();
        let pipeline =
            packbits(json!({"first_bit": first, "last_bit": last}), DataType::UINT64, 11).unwrap();
        both_ways(&pipeline, &each(values), &stored);
    }
}

fn n5(order: [u8; 2], endian: &str) -> Result<Pipeline> {
    let codecs = json!([{"name": "n5_default", "configuration": {"codecs": [
        {"name": "transpose", "configuration": {"order": order}},
        {"name": "bytes", "configuration": {"endian": endian}},
    ]}}]);
    let fill = FillValue::new(DataType::UINT16, &9u16.to_ne_bytes())?;
    bind(codecs, ChunkSpec::new(&[2, 3], fill), &Registry::default())
}

#[test]
fn n5_blocks_are_padded_or_cut_to_the_chunk() {
    let block = |shape: [u32; 2], values: &[u16]| -> Vec<u8> {
        let header = [0, 0, 0, 2].into_iter().chain(shape.into_iter().flat_map(u32::to_be_bytes));
        header.chain(values.iter().flat_map(|it| it.to_be_bytes())).collect()
    };
    let pipeline = n5([1, 0], "big").unwrap();
    let whole = block([2, 3], &[1, 4, 2, 5, 3, 6]);
    both_ways(&pipeline, &each(1..=6u16), &whole);
    survives_damage(&pipeline, &whole);
    assert_eq!(decode(&pipeline, &block([1, 2], &[1, 2])).unwrap(), each([1u16, 2, 9, 9, 9, 9]));
    assert_eq!(
        decode(&pipeline, &block([3, 2], &[1, 4, 7, 2, 5, 8])).unwrap(),
        each([1u16, 2, 9, 4, 5, 9])
    );
    refused(decode(&pipeline, &block([u32::MAX, 7], &[1])), "cannot have a shape");
    refused(decode(&pipeline, &[&[0, 1], &whole[2..]].concat()), "mode is 1");
    refused(n5([0, 1], "big"), "transpose");
    refused(n5([1, 0], "little"), "big");
}

fn conditional(codecs: Value) -> Value {
    json!({"name": "conditional", "configuration": {"codecs": codecs}})
}

#[test]
fn conditional_follows_each_chunks_mask() {
    let adler32 = json!({"name": "numcodecs.adler32", "configuration": {}});
    let codecs = json!([{"name": "bytes"}, conditional(json!([adler32, {"name": "crc32c"}]))]);
    let (digits, chunk) =
        (each(*b"123456789"), ChunkSpec::new(&[9], FillValue::zero(&DataType::UINT8)));
    let choosing = |wanted| {
        let registry =
            Registry::default().with_conditional(move |position, _, _| wanted >> position & 1 == 1);
        bind(codecs.clone(), chunk.clone(), &registry).unwrap()
    };
    let plain = bind(codecs.clone(), chunk.clone(), &Registry::default()).unwrap();
    both_ways(&plain, &digits, b"\x00123456789");
    both_ways(&choosing(1), &digits, b"\x01\xde\x01\x1e\x09123456789");
    both_ways(&choosing(2), &digits, b"\x02123456789\x83\x92\x06\xe3");
    let both = encode(&choosing(3), &digits).unwrap();
    assert!(both.starts_with(b"\x03\xde\x01\x1e\x09123456789"));
    assert_eq!(decode(&plain, &both).unwrap(), digits);
    survives_damage(&plain, &both);
    refused(decode(&plain, b"\x04123456789"), "bit 2");
}

#[test]
fn conditional_checks_what_it_nests() {
    let after_bytes = |codec| v3(json!([{"name": "bytes"}, codec]), DataType::UINT8, &[1]);
    let nested = |levels| {
        (0..levels).fold(json!({"name": "crc32c"}), |inner, _| conditional(json!([inner])))
    };
    after_bytes(nested(16)).unwrap();
    refused(after_bytes(nested(17)), "limit of 16");
    refused(after_bytes(conditional(json!([{"name": "bytes"}]))), "takes an array");
    refused(
        after_bytes(
            json!({"name": "conditional", "configuration": {"codecs": [], "header_bits": 4}}),
        ),
        "multiple of 8",
    );
}
