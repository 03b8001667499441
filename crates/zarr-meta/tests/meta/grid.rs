use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use zarr_meta::Format::V3;

use crate::*;

fn rectilinear(shape: Value, chunk_shapes: Value) -> Value {
    let configuration = json!({"kind": "inline", "chunk_shapes": chunk_shapes});
    json!({"shape": shape, "chunk_grid": {"name": "rectilinear", "configuration": configuration}})
}

fn regular(shape: Value, chunk_shape: Value) -> Value {
    json!({"shape": shape, "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk_shape}}})
}

#[test]
fn the_specifications_examples_hold() {
    let (array, _) = array(V3, regular(json!([10, 200, 3000]), json!([5, 20, 400]))).unwrap();
    let grid = array.grid();
    assert_eq!(grid.cell_counts(), [2, 10, 8]);
    assert_eq!([grid.locate(0, 7), grid.locate(1, 150), grid.locate(2, 900)], [1, 7, 2]);
    assert_eq!(grid.extent(2, 7), 2800..3200);

    let shapes = json!([4, [1, 2, 3], [[4, 2]], [[1, 3], 3], [4, 4, 4]]);
    let (array, _) = crate::array(V3, rectilinear(json!(vec![6; 5]), shapes)).unwrap();
    assert_eq!(array.grid().cell_counts(), [2, 3, 2, 4, 2]);
    assert_eq!(array.grid().chunk_shape(&[1, 1, 1, 3, 1]), [4, 2, 4, 3, 4]);
}

#[test]
fn huge_grids_neither_expand_nor_overflow() {
    let shapes = json!([[3, [2, 10_000_000_000u64], [u64::MAX, u64::MAX], 5]]);
    let (long, _) = array(V3, rectilinear(json!([20_000_000_003u64]), shapes)).unwrap();
    assert_eq!(
        (long.grid().cell_counts(), long.grid().edge_lengths(0)),
        (&[10_000_000_001][..], vec![2, 3])
    );
    assert_eq!(long.grid().extent(0, 10_000_000_000), 20_000_000_001..20_000_000_003);

    let (vast, _) = array(V3, regular(json!([u64::MAX, u64::MAX, 1]), json!([1, 1, 1]))).unwrap();
    assert_eq!((vast.element_count(), vast.grid().chunk_count()), (None, None));
    assert_eq!(vast.with_shape(&[u64::MAX, u64::MAX, 0]).unwrap().element_count(), Some(0));
    assert_eq!(refusal(V3, regular(json!([u64::MAX]), json!([2]))), ["grid-overflow"]);
}

#[test]
fn bad_edges_are_refused() {
    for (shapes, code) in [
        (json!([[4, 5]]), "rectilinear-too-short"),
        (json!([[]]), "rectilinear-too-short"),
        (json!([[10, 0]]), "chunk-length"),
        (json!([[[10, 0]]]), "chunk-length"),
        (json!([0]), "chunk-length"),
        (json!([[[5, 2, 1]]]), "rectilinear-run"),
        (json!([5, 5]), "chunk-rank"),
    ] {
        assert_eq!(refusal(V3, rectilinear(json!([10]), shapes)), [code]);
    }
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
