//! Masks across formats, where `conformance/interop/meaning.py` has no reader to ask.

use serde_json::json;
use zarrkit::meta::{ChunkKeyEncoding, Separator};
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

/// A raster of 2 by 2 bytes with no CRS and dotted keys, as GDAL lays out its documents.
fn raster(format: Format, nodata: Option<u8>) -> Location {
    let store = MemoryStore::new();
    let builder = Array::builder(&[2, 2], DataType::UINT8).format(format).fill_value(json!(nodata));
    let builder = builder.key_encoding(ChunkKeyEncoding::V2(Separator::Dot));
    let array = builder.dimension_names(["Y", "X"]).create(Location::new(store.clone())).unwrap();
    array.write(.., [0_u8, 1, 2, 3]).unwrap();
    let document = array.node().document().json().to_value();
    let text = serde_json::to_string_pretty(&document).unwrap().replace("\": ", "\":");
    store.insert(&array.node().key(), text).unwrap();
    Location::new(store)
}

#[test]
fn a_raster_with_no_crs_is_still_gdals_after_an_edit() {
    let edits: [fn(&Location) -> Location; 4] = [
        |it| {
            zarrkit::change_attributes(it, [("title", Some(json!("A").into()))]).unwrap().location()
        },
        |it| Array::open(it).unwrap().resize(&[3, 2]).map(|()| it.clone()).unwrap(),
        |it| {
            let more = Location::new(MemoryStore::new());
            Copier::new(it).copy_to(&more).unwrap();
            Copier::new(more).append("Y").copy_to(it).map(|()| it.clone()).unwrap()
        },
        |it| {
            let copy = Location::new(MemoryStore::new());
            Copier::new(it).chunks("1,1".parse().unwrap()).copy_to(&copy).unwrap();
            Array::open(&copy).unwrap().append(0, [0_u8, 0]).map(|()| copy).unwrap()
        },
    ];
    for edit in edits {
        let copy = Location::new(MemoryStore::new());
        Copier::new(edit(&raster(Format::V3, Some(0)))).format(Format::V2).copy_to(&copy).unwrap();
        let document = Array::open(copy).unwrap().node().document().json().to_value();
        assert_eq!(document["fill_value"], 0);
        let refusal = Migrator::new(edit(&raster(Format::V2, None))).plan().unwrap_err();
        assert!(refusal.to_string().contains("GDAL would mask its zeros"), "{refusal}");
    }
}
