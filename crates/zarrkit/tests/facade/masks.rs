//! Masks across formats, where `conformance/interop/meaning.py` has no reader to ask.

use serde_json::json;
use zarrkit::{Array, Copier, DataType, Differ, ErrorKind, Format, Group, Location, MemoryStore};
use zarrkit::{Migrator, Store};

#[test]
fn a_vast_sparse_array_whose_gaps_would_be_masked_is_refused() {
    let (from, to) = (Location::new(MemoryStore::new()), MemoryStore::new());
    let builder = Array::builder(&[1 << 30], DataType::INT16).chunks(&[2]).fill_value(5);
    builder.dimension_names(["x"]).create(from.at("a")).unwrap();
    let error =
        Copier::new(from).format(Format::V2).copy_to(Location::new(to.clone())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    assert_eq!(to.walk("").count(), 0);
}

#[test]
fn one_fill_value_is_a_difference_if_only_one_format_masks_it() {
    let [old, new] = [Format::V2, Format::V3].map(|format| {
        let store = Location::new(MemoryStore::new());
        let builder = Array::builder(&[2], DataType::INT16).format(format).fill_value(0);
        builder.dimension_names(["x"]).create(store.at("a")).unwrap();
        store
    });
    let [(path, difference)] = &Differ::new(&old, &new).run().unwrap()[..] else { panic!() };
    let expected =
        json!({"path": "a", "kind": "metadata", "pointer": "/attributes/_FillValue", "left": 0});
    assert_eq!(difference.to_json(path).to_value(), expected);
    assert!(Differ::new(old, new).ignore_attributes(["_FillValue"]).run().unwrap().is_empty());
}

#[test]
fn old_anndata_categories_are_not_to_be_renamed() {
    let root = Location::new(MemoryStore::new());
    Group::builder().format(Format::V2).create(root.at("obs/__categories")).unwrap();
    let message = Migrator::new(root).plan().unwrap_err().to_string();
    assert!(message.contains("write_zarr") && !message.contains("rename"), "{message}");
}
