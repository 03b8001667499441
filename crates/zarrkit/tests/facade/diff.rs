//! Comparisons, against a plain loop over the elements.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use zarrkit::{
    Array, DataType, DiffScope, Differ, Difference, Element, ErrorKind, Format, Location,
    MemoryStore, Value, ValueDifferences,
};

fn memory() -> Location {
    Location::new(MemoryStore::new())
}

fn holding<T: Element>(values: &[T]) -> Location {
    let (store, builder) =
        (memory(), Array::builder(&[values.len() as u64], T::data_type().unwrap()));
    builder.create(&store).unwrap().write(.., values).unwrap();
    store
}

fn values(comparison: Differ) -> ValueDifferences {
    match comparison.scope(DiffScope::Values).run().unwrap().pop() {
        None => ValueDifferences::default(),
        Some((_, Difference::Values(values))) => values,
        Some(other) => panic!("{other:?}"),
    }
}

fn indices(found: &ValueDifferences) -> Vec<Vec<u64>> {
    found.first().iter().map(|it| it.index().to_vec()).collect()
}

fn pointers(comparison: Differ) -> Vec<String> {
    let pointer = |(_, difference)| match difference {
        Difference::Metadata(item) => item.pointer().to_owned(),
        other => panic!("{other:?}"),
    };
    comparison.run().unwrap().into_iter().map(pointer).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// Chunks of 1 by 1 make the tiles small enough for there to be several.
    #[test]
    fn any_two_layouts_give_what_a_loop_does(
        chunks in (1_u64..30, 1_u64..30),
        fills in [0_i32..2, 0_i32..2],
        changes in prop::collection::vec((0..2_usize, 0..1200_usize, -9_i32..9), 0..12),
        tolerance in 0_i32..3,
    ) {
        let mut sides = fills.map(|fill| vec![fill; 1200]);
        changes.into_iter().for_each(|(side, position, value)| sides[side][position] = value);
        let stores = [memory(), memory()];
        for (side, chunks) in [[1, 1], chunks.into()].iter().enumerate() {
            let builder = Array::builder(&[30, 40], DataType::INT32).fill_value(fills[side]);
            builder.chunks(chunks).create(&stores[side]).unwrap().write(.., &sides[side]).unwrap();
        }
        let found = values(Differ::new(&stores[0], &stores[1]).tolerance(tolerance.into()));

        let errors = (0..1200).map(|at| (vec![at as u64 / 40, at as u64 % 40], (sides[0][at] - sides[1][at]).abs()));
        let differing: Vec<_> = errors.filter(|(_, error)| *error > tolerance).collect();
        prop_assert_eq!(found.count(), differing.len() as u128);
        prop_assert_eq!(indices(&found), differing.iter().take(5).map(|it| it.0.clone()).collect::<Vec<_>>());
        let largest = differing.iter().rev().max_by_key(|(_, error)| *error);
        prop_assert_eq!(
            found.largest().map(|it| (it.index(), it.distance().unwrap())),
            largest.map(|(index, error)| (&index[..], Value::from(*error)))
        );
    }
}

#[test]
fn integers_of_64_bits_are_compared_exactly() {
    let found = values(Differ::new(holding(&[u64::MAX, 7]), holding(&[u64::MAX - 1, 7])));
    assert_eq!((found.count(), found.largest().unwrap().distance()), (1, Some(Value::Int(1))));

    let found = values(Differ::new(holding(&[u64::MAX]), holding(&[i64::MIN])));
    assert_eq!(found.largest().unwrap().distance(), Some(Value::Int((3 << 63) - 1)));

    let odd = holding(&[(1_i64 << 53) + 1, 1 << 53]);
    let found = values(Differ::new(odd, holding(&[2_f64.powi(53); 2])));
    assert_eq!(indices(&found), [[0]]);
}

#[test]
fn nan_equals_nan_and_no_tolerance_reaches_it_or_infinity() {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    let left = holding(&[nan, -nan, 0.0, infinity, nan, 1.0, -infinity, 100.0]);
    let right = holding(&[nan, nan, -0.0, infinity, 1.0, infinity, infinity, 101.0]);
    let comparison = Differ::new(left, right);
    assert_eq!(indices(&values(comparison.clone())), [[4], [5], [6], [7]]);
    assert_eq!(indices(&values(comparison.clone().relative_tolerance(0.01))), [[4], [5], [6]]);
    assert_eq!(comparison.tolerance(-1.0).run().unwrap_err().kind(), ErrorKind::Usage);
}

#[test]
fn records_are_compared_member_by_member() {
    let left = holding(&[(1_u8, f64::NAN), (2, 0.5), (3, 1.0)]);
    let right = holding(&[(1_u8, -f64::NAN), (2, 0.75), (7, 1.0)]);
    let found = values(Differ::new(left, right).tolerance(0.25));
    assert_eq!(indices(&found), [[2]]);
    assert_eq!(found.largest().unwrap().distance(), Some(Value::Int(4)));
}

#[test]
fn sparse_arrays_take_only_as_long_as_their_stored_chunks() {
    let sparse = |fill: u8, last: u8| {
        let (store, builder) = (memory(), Array::builder(&[1_000_000; 2], DataType::UINT8));
        let array = builder.chunks(&[1, 1]).fill_value(fill).create(&store).unwrap();
        array.write((-1, -1), [last]).unwrap();
        store
    };
    assert_eq!(indices(&values(Differ::new(sparse(0, 5), sparse(0, 6)))), [[999_999; 2]]);
    let found = values(Differ::new(sparse(0, 5), sparse(1, 5)).examples(2));
    assert_eq!((found.count(), indices(&found)), (999_999_999_999, vec![vec![0, 0], vec![0, 1]]));
}

#[test]
fn a_change_of_format_is_no_difference_in_metadata() {
    let array = |format, attributes| {
        let (store, builder) = (memory(), Array::builder(&[2], DataType::INT16).format(format));
        builder
            .fill_value(-9)
            .attributes(attributes)
            .dimension_names(["x"])
            .create(&store)
            .unwrap();
        store
    };
    let old = array(Format::V2, json!({"scale": 1.0, "id": u64::MAX}));
    let new = array(Format::V3, json!({"id": u64::MAX, "scale": 1, "_FillValue": -9}));
    assert_eq!(pointers(Differ::new(&old, &new)), [""; 0]);
    assert!(
        pointers(Differ::new(&old, new).scope(DiffScope::Layout)).contains(&"/zarr_format".into())
    );

    let other = array(Format::V3, json!({"id": u64::MAX - 1, "scale": 1, "_FillValue": 0}));
    assert_eq!(pointers(Differ::new(old, other)), ["/attributes/_FillValue", "/attributes/id"]);
}
