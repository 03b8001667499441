//! `conformance/interop/meaning.py` holds the figures to xarray's. These are what it cannot judge.

use std::ops::ControlFlow;

use serde_json::json;
use zarrkit::{Array, ArrayBuilder, DataType, ErrorKind, Format, Location, MemoryStore};
use zarrkit::{Statistics, Summarizer, Value, Writable};

fn summarize(array: &Array) -> Statistics {
    Summarizer::new(array.node().location()).run().unwrap().remove(0).1.unwrap()
}

fn create(builder: ArrayBuilder) -> Array {
    builder.create(Location::new(MemoryStore::new())).unwrap()
}

fn of(builder: ArrayBuilder, values: impl Writable) -> Statistics {
    let array = create(builder);
    array.write(.., values).unwrap();
    summarize(&array)
}

#[test]
fn a_mean_neither_cancels_nor_overflows() {
    let mean = |values: Vec<f64>| {
        let builder = Array::builder(&[values.len() as u64], DataType::FLOAT64).chunks(&[100]);
        of(builder, values).mean().unwrap().as_f64().unwrap()
    };
    assert_eq!(mean([1e17, 3.0, -1e17].repeat(1000)), 1.0);
    assert_eq!(mean(vec![f64::MAX, f64::MAX, f64::NAN, 0.0, 0.0]), f64::MAX / 2.0);
    assert_eq!(mean(vec![1.0, f64::INFINITY]), f64::INFINITY);
    assert!(mean(vec![f64::NEG_INFINITY, f64::INFINITY]).is_nan());
}

#[test]
fn wide_integers_stay_exact() {
    let found = of(Array::builder(&[2], DataType::UINT64), [u64::MAX, u64::MAX - 1]);
    assert_eq!(found.min(), Some(&Value::from(u64::MAX - 1)));
    assert_eq!(found.max(), Some(&Value::from(u64::MAX)));
}

#[test]
fn a_large_array_is_read_in_parts_that_add_up() {
    let builder = Array::builder(&[600, 512], DataType::UINT8).chunks(&[256, 512]);
    let values: Vec<u8> = (0..=255).cycle().take(600 * 512).collect();
    let found = of(builder.attributes(json!({"missing_value": [0, 1]})), values);
    assert_eq!((found.count(), found.missing()), (254 * 1200, 2 * 1200));
    assert_eq!((found.min(), found.mean()), (Some(&2_u8.into()), Some(&128.5.into())));
}

#[test]
fn a_sparse_array_takes_only_as_long_as_its_stored_chunks() {
    let builder = Array::builder(&[1 << 40], DataType::INT16).chunks(&[4]).fill_value(2);
    let array = create(builder);
    array.write(8..10, [-3_i16, 7]).unwrap();
    let found = summarize(&array);
    assert_eq!((found.count(), found.mean()), (1 << 40, Some(&2.0.into())));
    assert_eq!((found.min(), found.max()), (Some(&(-3).into()), Some(&7.into())));
}

#[test]
fn only_a_variables_fill_value_is_masked() {
    let builder = || Array::builder(&[2], DataType::UINT8).format(Format::V2).fill_value(0);
    assert_eq!(of(builder(), [0_u8, 4]).missing(), 0);
    assert_eq!(of(builder().dimension_names(["x"]), [0_u8, 4]).missing(), 1);
}

#[test]
fn times_have_a_range_and_strings_only_a_count() {
    let times = of(Array::builder(&[3], "M8[D]".parse::<DataType>().unwrap()), [0, i64::MIN, 4]);
    assert_eq!((times.missing(), times.mean().unwrap().to_string()), (1, "1970-01-03".into()));
    let strings = of(Array::builder(&[2], DataType::STRING), ["a", ""]);
    assert_eq!((strings.count(), strings.min()), (2, None));
}

#[test]
fn a_fault_is_its_arrays_alone_and_cancelling_stops_all() {
    let root = Location::new(MemoryStore::new());
    let builder = || Array::builder(&[2], DataType::UINT8);
    builder().attributes(json!({"scale_factor": "big"})).create(root.at("bad")).unwrap();
    builder().create(root.at("good")).unwrap();
    let found = Summarizer::new(&root).run().unwrap();
    assert!(found[0].1.as_ref().unwrap_err().to_string().contains("scale_factor"));
    assert_eq!(found[1].1.as_ref().unwrap().count(), 2);

    let stop = |at: zarrkit::Progress| match at.done() {
        0 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let cancelled = Summarizer::new(root).on_progress(stop).run();
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
}
