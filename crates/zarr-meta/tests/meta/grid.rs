use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use zarr_meta::Format::V3;

use crate::*;

fn rectilinear(shape: Value, chunk_shapes: Value) -> Value {
    let configuration = json!({"kind": "inline", "chunk_shapes": chunk_shapes});
    json!({"shape": shape, "chunk_grid": {"name": "rectilinear", "configuration": configuration}})
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn runs_behave_as_their_expansion(runs in prop::collection::vec((1..4u64, 1..4u64), 0..6), length in 0..60u64) {
        let mut edges: Vec<_> = runs.iter().flat_map(|&(edge, count)| vec![edge; count as usize]).collect();
        let covered: u64 = edges.iter().sum();
        let (array, _) = array(V3, rectilinear(json!([covered]), json!([runs]))).unwrap();
        let resized = array.with_shape(&[length]).unwrap();
        let (stored, _) = reopen(&resized);
        prop_assert_eq!(resized.grid(), stored.grid());

        while edges.iter().sum::<u64>() < length {
            edges.push(edges.last().copied().unwrap_or(length));
        }
        let (mut start, mut used) = (0, 0);
        for (cell, edge) in (0..).zip(edges) {
            prop_assert_eq!(stored.grid().extent(0, cell), start..start + edge);
            prop_assert!((start..start + edge).all(|index| stored.grid().locate(0, index) == cell));
            used += u64::from(start < length);
            start += edge;
        }
        prop_assert_eq!(stored.grid().cell_counts(), [used]);
    }
}
