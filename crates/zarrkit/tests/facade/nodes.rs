//! Creating, finding, changing and removing nodes, and what that leaves in the store.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use zarrkit::{Array, Compressor, DataType, ErrorKind, Format, Group, Location, MemoryStore};
use zarrkit::{Config, Node, Store, UseConsolidated};

use crate::elements::assert_refused;

pub(crate) fn empty_store() -> (Arc<MemoryStore>, Location) {
    let store = Arc::new(MemoryStore::new());
    (store.clone(), Location::new(store))
}

pub(crate) fn keys(store: &dyn Store) -> Vec<String> {
    let mut keys: Vec<_> = store.walk("").map(|entry| entry.unwrap().key().to_owned()).collect();
    keys.sort();
    keys
}

fn document(store: &dyn Store, key: &str) -> Value {
    serde_json::from_slice(&store.get(key).unwrap().unwrap()).unwrap()
}

fn paths(nodes: Vec<Node>) -> Vec<String> {
    nodes.iter().map(|node| node.path().to_string()).collect()
}

#[test]
fn each_format_has_its_own_keys_and_is_detected() {
    let draft = ["data/root/a/b/c1", "meta/root.group.json", "meta/root/a.group.json"];
    for (format, expected) in [
        (Format::V3, &["a/b/c/1", "a/b/zarr.json", "a/zarr.json", "zarr.json"][..]),
        (Format::V2, &[".zgroup", "a/.zgroup", "a/b/.zarray", "a/b/1"]),
        (Format::Draft, &[&draft[..], &["meta/root/a/b.array.json", "zarr.json"]].concat()),
    ] {
        let (store, root) = empty_store();
        let builder = Array::builder(&[4], DataType::UINT8).chunks(&[2]).format(format);
        builder.create(root.at("a/b")).unwrap().write(2.., &[5_u8, 6][..]).unwrap();
        assert_eq!(keys(&store), expected);

        let group = Group::open(&root).unwrap();
        assert_eq!(group.node().format(), format);
        assert_eq!(paths(group.children().unwrap()), ["/a"]);
        assert_eq!(paths(group.descendants().unwrap()), ["/a", "/a/b"]);
        assert_eq!(group.array("a/b").unwrap().read::<Vec<u8>>(..).unwrap(), [0, 0, 5, 6]);

        group.remove("a").unwrap();
        assert!(group.descendants().unwrap().is_empty());
        assert!(keys(&store).iter().all(|key| !key.contains("a/b")), "{:?}", keys(&store));
    }
}

#[test]
fn a_node_is_replaced_only_on_request_and_leaves_no_chunks() {
    let (_, root) = empty_store();
    let builder = Array::builder(&[2], DataType::UINT8);
    builder.clone().create(root.at("x")).unwrap().write(.., &[1_u8, 2][..]).unwrap();

    assert_eq!(builder.clone().create(root.at("x")).unwrap_err().kind(), ErrorKind::AlreadyExists);
    assert_eq!(builder.clone().create(root.at("x/y")).unwrap_err().kind(), ErrorKind::WrongKind);
    assert_eq!(Group::open(root.at("x")).unwrap_err().kind(), ErrorKind::WrongKind);
    assert_eq!(Array::open(root.at("y")).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(Array::open(root.at("x")).unwrap().read::<Vec<u8>>(..).unwrap(), [1, 2]);

    let replaced = builder.overwrite(true).create(root.at("x")).unwrap();
    assert_eq!(replaced.read::<Vec<u8>>(..).unwrap(), [0, 0]);
}

#[test]
fn attributes_go_through_serde() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Calibration {
        unit: String,
        serial: u64,
    }
    for format in [Format::V2, Format::V3, Format::Draft] {
        let (_, root) = empty_store();
        let first = Calibration { unit: "µm".into(), serial: u64::MAX };
        let mut group = Group::builder().format(format).attributes(&first).create(&root).unwrap();
        assert_eq!(Group::open(&root).unwrap().attributes::<Calibration>().unwrap(), first);

        group.update_attributes(json!({"unit": "nm"})).unwrap();
        let stored: Value = Group::open(&root).unwrap().attributes().unwrap();
        assert_eq!(stored, json!({"unit": "nm", "serial": u64::MAX}));

        group.set_attributes(json!({"serial": 1})).unwrap();
        assert_refused(Group::open(&root).unwrap().attributes::<Calibration>(), &["unit"]);
        assert!(group.set_attributes([1, 2]).is_err());
    }
}

#[test]
fn an_edit_keeps_members_that_it_does_not_know() {
    let (store, root) = empty_store();
    Array::builder(&[2], DataType::UINT8).create(&root).unwrap();
    let mut expected = document(&store, "zarr.json");
    expected["provenance"] = json!({"must_understand": false, "by": "a microscope"});
    store.insert("zarr.json", expected.to_string()).unwrap();

    let mut array = Array::open(&root).unwrap();
    array.resize(&[5]).unwrap();
    array.set_attributes(json!({"a": 1})).unwrap();
    (expected["shape"], expected["attributes"]) = (json!([5]), json!({"a": 1}));
    assert_eq!(document(&store, "zarr.json"), expected);
}

#[test]
fn consolidated_metadata_follows_each_change() {
    let (store, root) = empty_store();
    let group = Group::builder().format(Format::V2).create(&root).unwrap();
    let nodes = json!({"zarr_consolidated_format": 1, "metadata": {".zgroup": {"zarr_format": 2}}});
    store.insert(".zmetadata", nodes.to_string()).unwrap();

    let mut array = Array::builder(&[2], DataType::UINT8).create(group.at("x")).unwrap();
    array.resize(&[9]).unwrap();
    assert_eq!(document(&store, ".zmetadata")["metadata"]["x/.zarray"]["shape"], json!([9]));
    group.remove("x").unwrap();
    assert_eq!(document(&store, ".zmetadata"), nodes);
}

#[test]
fn appending_grows_one_axis() {
    let (_, root) = empty_store();
    let builder = Array::builder(&[0, 2], DataType::INT16).chunks(&[2, 2]);
    let mut array = builder.create(&root).unwrap();
    array.append(0, &[1_i16, 2, 3, 4, 5, 6][..]).unwrap();
    array.append(1, &[7_i16, 8, 9][..]).unwrap();
    assert_refused(array.append(0, &[1_i16, 2][..]), &["2 elements", "[1, 3]"]);
    assert_refused(array.append(2, &[1_i16][..]), &["axis 2"]);

    let stored = Array::open(&root).unwrap();
    assert_eq!(stored.shape(), [3, 3]);
    assert_eq!(stored.read::<Vec<i16>>(..).unwrap(), [1, 2, 7, 3, 4, 8, 5, 6, 9]);
}

#[test]
fn chunks_of_only_the_fill_value_are_not_stored() {
    let builder = Array::builder(&[4], DataType::FLOAT32).chunks(&[2]).compressor(Compressor::NONE);
    let chunks_after = |builder: zarrkit::ArrayBuilder, values: [f32; 4]| {
        let (store, root) = empty_store();
        let array = builder.create(root).unwrap();
        array.write(.., &[1_f32; 4][..]).unwrap();
        array.write(..3, &values[..3]).unwrap();
        array.write(3.., &values[3..]).unwrap();
        keys(&store).into_iter().filter(|key| !key.contains('z')).collect::<Vec<_>>()
    };
    let nan = f32::NAN;
    assert_eq!(chunks_after(builder.clone().fill_value(nan), [nan, 1.0, nan, nan]), ["c/0"]);
    // Values are compared by their bits.
    assert_eq!(chunks_after(builder.clone(), [0.0, 0.0, 0.0, -0.0]), ["c/1"]);
    assert!(chunks_after(builder.clone().shards(&[4]), [0.0; 4]).is_empty());
    // Without a fill value, other readers may take a missing chunk for anything.
    let without_fill = builder.format(Format::V2).fill_value(Value::Null);
    assert_eq!(chunks_after(without_fill, [0.0; 4]), ["0", "1"]);
}

#[test]
fn a_huge_sparse_array_costs_what_is_touched() {
    let (store, root) = empty_store();
    let builder = Array::builder(&[1_000_000; 3], DataType::UINT8).chunks(&[100; 3]);
    let mut array = builder.create(root).unwrap();
    array.write((-1, -1, -1), &[9_u8][..]).unwrap();
    assert_eq!(array.read::<Vec<u8>>((-1, -1, 999_998..)).unwrap(), [0, 9]);
    assert_eq!(array.read::<Vec<u8>>(..).unwrap_err().kind(), ErrorKind::TooLarge);
    array.resize(&[1_000_000, 1_000_000, 5]).unwrap();
    assert_eq!(keys(&store), ["zarr.json"]);
}

#[test]
fn xarrays_unnamed_array_is_listed_despite_its_reserved_name() {
    const NAME: &str = "__xarray_dataarray_variable__";
    let (_, root) = empty_store();
    Array::builder(&[1], DataType::UINT8).format(Format::V2).create(root.at(NAME)).unwrap();
    zarrkit::Migrator::new(&root).plan().unwrap().run().unwrap();

    let group = Group::open(&root).unwrap();
    assert_eq!(group.node().format(), Format::V3);
    assert_eq!(paths(group.children().unwrap()), [format!("/{NAME}")]);
}

#[test]
fn concurrent_edits_of_attributes_all_take_effect() {
    for format in [Format::V2, Format::V3, Format::Draft] {
        let folder = tempfile::tempdir().unwrap();
        let root = Location::from(folder.path());
        Array::builder(&[1], DataType::UINT8).format(format).create(root.at("a")).unwrap();
        zarrkit::consolidate(&root).unwrap();
        std::thread::scope(|scope| {
            let mut array = Array::open(root.at("a")).unwrap();
            scope.spawn(move || (0..20).for_each(|_| array.append(0, [1_u8]).unwrap()));
            for (writer, path) in ["", "a", "", "a", "a"].into_iter().enumerate() {
                let mut node = Node::open(root.at(path)).unwrap();
                scope.spawn(move || {
                    for edit in 0..20 {
                        node.update_attributes(json!({format!("{writer} {edit}"): 0})).unwrap();
                    }
                });
            }
        });
        for consolidated in [UseConsolidated::Never, UseConsolidated::Always] {
            let root = root.clone().with_config(Config::default().with_consolidated(consolidated));
            let count = |path| Node::open(root.at(path))?.attributes::<Map<_, _>>();
            let counts = ["", "a"].map(|path| count(path).unwrap().len());
            assert_eq!(counts, [40, 60], "{format}, {consolidated:?}");
            assert_eq!(Array::open(root.at("a")).unwrap().shape(), [21]);
        }
    }
}

#[test]
fn a_level_that_a_compressor_lacks_is_refused() {
    let create = |compressor: &str| {
        let builder = Array::builder(&[1], DataType::UINT8).compressor(compressor.parse()?);
        builder.create(empty_store().1)
    };
    for text in ["zstd:23", "zstd:-131073", r#"{"id": "zstd", "level": "99"}"#, "lz4:0"] {
        assert_refused(create(text), &["must be from"]);
    }
    assert!(["gzip:10", "bz2:10", "lzma:10", "blosc:10"].iter().all(|text| create(text).is_err()));
    assert!(["zstd:22", "zstd:-131072", "lz4:1"].iter().all(|text| create(text).is_ok()));
}

#[test]
fn a_v2_array_for_xarray_has_no_fill_value_that_would_mask_its_zeros() {
    let fill_value = |builder: zarrkit::ArrayBuilder| {
        let (store, root) = empty_store();
        builder.format(Format::V2).create(root).unwrap();
        document(&*store, ".zarray")["fill_value"].clone()
    };
    let builder = Array::builder(&[1], DataType::UINT8);
    assert_eq!(fill_value(builder.clone()), 0);
    assert_eq!(fill_value(builder.clone().dimension_names(["x"])), Value::Null);
    assert_eq!(fill_value(builder.dimension_names(["x"]).fill_value(0)), 0);
}

#[test]
fn an_image_in_both_formats_keeps_the_attributes_that_each_version_of_ome_wants() {
    let (store, root) = empty_store();
    let ome = json!({"version": "0.5", "labels": ["cells"]});
    let new = json!({"zarr_format": 3, "node_type": "group", "attributes": {"ome": ome}});
    store.insert("zarr.json", new.to_string()).unwrap();
    store.insert(".zgroup", r#"{"zarr_format": 2}"#).unwrap();
    store.insert(".zattrs", r#"{"labels": ["cells"]}"#).unwrap();

    let mut group = Group::open(&root).unwrap();
    group.set_attributes(json!({"ome": ome, "title": "Liver"})).unwrap();
    assert_refused(group.set_attributes(json!({})), &["\"ome\"", "--remove-v2"]);
    assert_eq!(document(&*store, ".zattrs"), json!({"labels": ["cells"], "title": "Liver"}));
    assert_eq!(document(&*store, "zarr.json")["attributes"], json!({"ome": ome, "title": "Liver"}));
}
