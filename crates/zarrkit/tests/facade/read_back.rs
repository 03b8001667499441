//! What `migrate` and `copy` write reads back with the same values, or else they refuse.

use std::path::Path;

use serde_json::{Value, json};
use zarrkit::{Array, Copier, Data, ErrorKind, Format, Location, MemoryStore, Migrator, Store};

fn canonical(location: &Location) -> Result<Vec<u8>, String> {
    let data = Array::open(location).and_then(|array| array.read::<Data>(..));
    let mut bytes = Vec::new();
    data.map_err(|error| error.to_string())?.write_canonical(&mut bytes).unwrap();
    Ok(bytes)
}

/// Whether the store could be migrated. If so, the arrays at `paths` have kept their values.
fn migrates(store: &MemoryStore, paths: &[&str], name: &str) -> bool {
    let root = Location::new(store.clone());
    let read = || paths.iter().map(|path| canonical(&root.at(path))).collect::<Vec<_>>();
    let before = read();
    match Migrator::new(&root).remove_v2(true).plan() {
        Ok(plan) => plan.run().unwrap(),
        Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Usage) => {
            return false;
        }
        Err(error) => panic!("{name}: {error}"),
    }
    assert_eq!(read(), before, "{name}");
    true
}

/// The suite's stores are copied in `copy::cases`.
#[test]
fn the_suites_stores_are_migrated() {
    let stores = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/stores/v2");
    let mut migrated = 0;
    for folder in walkdir::WalkDir::new(stores).min_depth(2).max_depth(2) {
        let folder = folder.unwrap().into_path();
        let case: Value =
            serde_json::from_slice(&std::fs::read(folder.join("case.json")).unwrap()).unwrap();
        let (root, store) = (folder.join("store"), MemoryStore::new());
        let Some(arrays) = case["arrays"].as_object().filter(|_| root.is_dir()) else { continue };
        for file in walkdir::WalkDir::new(&root).into_iter().map(|it| it.unwrap().into_path()) {
            let key = file.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            if file.is_file() {
                store.put(&key, &[&std::fs::read(&file).unwrap()]).unwrap();
            }
        }
        let paths: Vec<_> = arrays.keys().map(String::as_str).collect();
        migrated += usize::from(migrates(&store, &paths, &folder.to_string_lossy()));
    }
    assert!(migrated > 250, "{migrated}");
}

#[test]
fn each_filter_before_each_compressor_is_copied_and_migrated() {
    let filters = [
        json!([{"id": "bitround", "keepbits": 7}]),
        json!([{"id": "bitround", "keepbits": 23}]),
        json!([{"id": "bitround", "keepbits": 7}, {"id": "delta", "dtype": "<i4"}]),
        json!([{"id": "bitround", "keepbits": 7}, {"id": "shuffle", "elementsize": 0}]),
        json!([{"id": "delta", "dtype": "<f4"}]),
        json!([{"id": "delta", "dtype": "<i4"}]),
        json!([{"id": "quantize", "digits": 1, "dtype": "<f4"}]),
        json!([{"id": "astype", "decode_dtype": "<f4", "encode_dtype": "<f8"}]),
        json!([{"id": "fixedscaleoffset", "scale": 8, "offset": 1, "dtype": "<f4", "astype": "<i4"}]),
        json!([{"id": "json2"}]),
    ];
    let values: Vec<f32> = (0..24u8).map(|n| f32::from(n) * 1.37 + 1.0).collect();
    let mut migrated = 0;
    for (filters, order) in filters.iter().flat_map(|it| [(it, "C"), (it, "F")]) {
        for compressor in ["zlib", "blosc", "pcodec", "zfpy"] {
            let name = format!("{filters} {compressor} {order}");
            let document = json!({
                "zarr_format": 2, "shape": [4, 6], "chunks": [3, 4], "dtype": "<f4", "fill_value": 1,
                "order": order, "filters": filters, "compressor": {"id": compressor},
            });
            let store = MemoryStore::new();
            store.put(".zarray", &[document.to_string().as_bytes()]).unwrap();
            let root = Location::new(store.clone());
            let array = match Array::open(&root) {
                // A compressor of numbers cannot follow a filter that makes bytes.
                Err(error) if error.diagnostics()[0].rule().code() == "codec-order" => continue,
                array => array.unwrap(),
            };
            array.write(.., &values[..]).unwrap();
            let copy = Location::new(MemoryStore::new());
            Copier::new(&root).format(Format::V3).copy_to(&copy).unwrap();
            assert_eq!(canonical(&copy).unwrap(), canonical(&root).unwrap(), "{name}");
            migrated += usize::from(migrates(&store, &[""], &name));
        }
    }
    assert!(migrated > 50, "{migrated}");
}
