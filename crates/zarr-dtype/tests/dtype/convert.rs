//! The planned conversion against a plain walk over the `dtype`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use zarr_dtype::StoredType;
use zarr_json::Limits;

use crate::accepted;

/// A type, its size, and the size of the units that its byte order applies to.
const LEAVES: [(&str, usize, usize); 12] = [
    ("|b1", 1, 1),
    ("|u1", 1, 1),
    ("int4", 1, 1),
    ("|S3", 3, 1),
    ("<i2", 2, 2),
    (">i2", 2, 2),
    (">f4", 4, 4),
    ("<f8", 8, 8),
    (">c8", 8, 4),
    (">U3", 12, 4),
    (">M8[s]", 8, 8),
    ("|V2", 2, 1),
];

/// Takes one element off `stored`. Appends its memory form, and the stored form that gives back.
fn walk(dtype: &Value, stored: &mut &[u8], memory: &mut Vec<u8>, rewritten: &mut Vec<u8>) {
    let Some(text) = dtype.as_str() else {
        for field in dtype.as_array().unwrap() {
            for _ in 0..field[2][0].as_u64().unwrap() {
                if field[0] == "" {
                    *stored = &stored[2..];
                    rewritten.extend([0, 0]);
                } else {
                    walk(&field[1], stored, memory, rewritten);
                }
            }
        }
        return;
    };
    let (_, size, unit) = LEAVES.into_iter().find(|leaf| leaf.0 == text).unwrap();
    for unit in stored.split_off(..size).unwrap().chunks(unit) {
        let mut unit = match text {
            "|b1" => vec![unit[0].min(1)],
            "int4" => vec![unit[0] % 16],
            _ => unit.to_vec(),
        };
        rewritten.extend(&unit);
        if text.starts_with('>') != cfg!(target_endian = "big") {
            unit.reverse();
        }
        memory.extend(unit);
    }
}

fn dtypes() -> impl Strategy<Value = Value> {
    let leaf = (0..LEAVES.len()).prop_map(|at| json!(LEAVES[at].0));
    leaf.prop_recursive(3, 12, 4, |inner| {
        let field = (inner, 0..4_usize, any::<bool>());
        prop::collection::vec(field, 1..5).prop_map(|fields| {
            let mut entries = Vec::new();
            for (at, (dtype, count, padded)) in fields.into_iter().enumerate() {
                // The first field is never empty, so that the record has a size.
                let count = count.max(usize::from(at == 0));
                entries.push(json!([format!("f{at}"), dtype, [count]]));
                if padded {
                    entries.insert(entries.len() - at % 2, json!(["", "|V2", [1]]));
                }
            }
            entries.into()
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn conversion_matches_a_plain_walk(dtype in dtypes(), bytes in 0..20_000_usize) {
        let json = (&dtype).into();
        let (stored, _) = accepted(|report| StoredType::from_v2(&json, &Limits::default(), report));
        let size = stored.size().unwrap();
        let input: Vec<u8> = (0..bytes / size * size).map(|at| (at * at % 251) as u8).collect();

        let (mut rest, mut memory, mut rewritten) = (input.as_slice(), Vec::new(), Vec::new());
        while !rest.is_empty() {
            walk(&dtype, &mut rest, &mut memory, &mut rewritten);
        }

        let mut found = vec![0xaa; memory.len()];
        stored.to_memory(&input, &mut found);
        prop_assert_eq!(&found, &memory);
        let mut found = vec![0xaa; input.len()];
        stored.to_stored(&memory, &mut found);
        prop_assert_eq!(found, rewritten);
    }
}
