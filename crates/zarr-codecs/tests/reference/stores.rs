//! Every store whose codecs the reference has. `zarr-meta` and `zarr-store` find its chunks.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use vector_harness::{bytes, items, text};
use zarr_codecs::reference::{Chain, Element, Error};
use zarr_dtype::Types;
use zarr_fill::FillValue;
use zarr_json::{Json, Limits, Report};
use zarr_meta::{ArrayMetadata, Codecs, Format, NodeDocument, NodePath};
use zarr_store::{FileStore, Store, ZipStore};

use crate::{CODECS, bind, codec, combinations, fill_element, flat_index, join, lowered, split};

struct Array {
    metadata: ArrayMetadata,
    path: NodePath,
    codecs: Value,
    fill: FillValue,
}

impl Array {
    /// `None` for a v2 array that v3 cannot express.
    fn open(store: &dyn Store, format: Format, path: &str) -> Option<Self> {
        let (path, limits) = (NodePath::new(path).unwrap(), Limits::default());
        let (get, report) = (|key: &str| store.get(key).unwrap(), &mut Report::default());
        let node = NodeDocument::from_stored(format, &path, get, &limits, report).unwrap().unwrap();
        let metadata = node.array(&Types::default(), &limits, report).unwrap();
        let codecs = match metadata.codecs() {
            Codecs::V3(codecs) => codecs.to_value(),
            Codecs::V2(v2) => {
                let order =
                    v2.is_fortran_order().then(|| (0..metadata.shape().len()).rev().collect());
                let chain: Vec<_> = v2.chain().iter().map(Json::to_value).collect();
                let codecs = lowered(v2.stored_type(), order, &chain)?;
                v2.chunks_per_shard().map_or(codecs.clone(), |counts| {
                    let shard = metadata.grid().regular_shape().unwrap();
                    let shape: Vec<_> =
                        shard.iter().zip(counts).map(|(it, count)| it / count).collect();
                    let index = [codec("bytes", json!({"endian": "little"}))];
                    let settings =
                        json!({"chunk_shape": shape, "codecs": codecs, "index_codecs": index});
                    json!([codec("sharding_indexed", settings)])
                })
            }
            other => panic!("{other:?}"),
        };
        let fill = metadata.fill_value().cloned().unwrap_or(FillValue::zero(metadata.data_type()));
        Some(Self { metadata, path, codecs, fill })
    }

    /// Calls `visit` for each chunk with its key, its chain, and the place in the array of each of
    /// its elements, which is `None` past the edge.
    fn for_each_chunk(
        &self,
        mut visit: impl FnMut(String, Chain, Vec<Option<usize>>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (grid, shape) = (self.metadata.grid(), self.metadata.shape());
        for cell in combinations(grid.cell_counts().iter().map(|&count| 0..count)) {
            let mut key = self.metadata.format().chunk_prefix(&self.path);
            self.metadata.write_chunk_key(&cell, &mut key);
            let chunk_shape = grid.chunk_shape(&cell);
            let chain = bind(&self.codecs, &chunk_shape, &self.fill)?;
            let extents = (0..cell.len()).map(|axis| {
                let start = grid.extent(axis, cell[axis]).start;
                start..start + chunk_shape[axis]
            });
            let is_inside =
                |at: &Vec<u64>| at.iter().zip(shape).all(|(index, length)| index < length);
            let places = combinations(extents).into_iter();
            visit(
                key,
                chain,
                places.map(|at| is_inside(&at).then(|| flat_index(&at, shape))).collect(),
            )?;
        }
        Ok(())
    }

    /// The canonical bytes of the whole array.
    fn read(&self, get: impl Fn(&str) -> Option<Vec<u8>>) -> Result<Vec<u8>, Error> {
        let mut array = BTreeMap::new();
        self.for_each_chunk(|key, chain, places| {
            let missing = || Ok(vec![fill_element(&self.fill); places.len()]);
            let chunk = get(&key).map_or_else(missing, |stored| chain.decode(stored))?;
            array.extend(places.iter().zip(chunk).filter_map(|(at, it)| Some(((*at)?, it))));
            Ok(())
        })?;
        Ok(join(&Vec::from_iter(array.into_values()), self.fill.data_type()))
    }

    /// The chunks, by key, of the array whose element at each place is `element(place)`.
    fn write(
        &self,
        element: impl Fn(usize) -> Element,
    ) -> Result<BTreeMap<String, Vec<u8>>, Error> {
        let mut chunks = BTreeMap::new();
        self.for_each_chunk(|key, chain, places| {
            let chunk =
                places.iter().map(|at| at.map_or_else(|| fill_element(&self.fill), &element));
            chunks.insert(key, chain.encode(chunk.collect())?);
            Ok(())
        })?;
        Ok(chunks)
    }

    fn assert_as_expected(&self, found: &[u8], expected: &Value) {
        assert_eq!(Sha256::digest(found)[..], bytes(&expected["sha256"]), "the elements read");
        let input = expected.get("input_hex").map_or(found.to_vec(), bytes);
        let input = split(&input, self.fill.data_type());
        let chunks = self.write(|at| input[at].clone()).unwrap();
        assert_eq!(
            self.read(|key| chunks.get(key).cloned()).unwrap(),
            found,
            "the elements written"
        );
        for element in expected.get("unwritable").map(items).unwrap_or_default() {
            assert!(self.write(|_| bytes(element)).is_err(), "{element} was written");
        }
    }
}

/// Runs one case, and says what kind it is. `None` if it is not about the reference's codecs.
fn run(folder: &Path, format: Format) -> Option<&'static str> {
    let case: Value = serde_json::from_slice(&fs::read(folder.join("case.json")).unwrap()).unwrap();
    let mut codecs =
        items(&case["features"]).iter().filter_map(|it| text(it).strip_prefix("codec:"));
    let rule = case["rule"].as_str().unwrap_or_default();
    let is_codec_rule = zarr_codecs::rules::ALL.iter().any(|it| it.code() == rule);
    let is_other_fault =
        case.get("refuse").is_some() && (!is_codec_rule || case["fault"] == "unsafe");
    if !codecs.all(|name| CODECS.contains(&name)) || is_other_fault {
        return None;
    }
    let store: Box<dyn Store> = match folder.join("store.zip") {
        zip if zip.exists() => Box::new(ZipStore::new(zip).unwrap()),
        _ => Box::new(FileStore::new(folder.join("store")).unwrap()),
    };
    let read = |array: &Array| array.read(|key| store.get(key).unwrap().map(Vec::from));

    if case.get("refuse").is_some() {
        let Some(array) = Array::open(&*store, format, text(&case["node"])) else {
            return Some("outside v3");
        };
        assert!(read(&array).is_err(), "it was read");
        let shape = array.metadata.grid().chunk_shape(&vec![0; array.metadata.shape().len()]);
        let binds = bind(&array.codecs, &shape, &array.fill).is_ok();
        assert_eq!(binds, case["fault"] == "chunk", "whether the metadata is taken");
        return Some(if binds { "damaged, and refused" } else { "invalid, and refused" });
    }
    if case["rule"] == "chunk-keys-nested" {
        return Some("deviating in its keys");
    }
    let mut kind = None;
    for (path, expected) in case["arrays"].as_object().unwrap() {
        let Some(array) = Array::open(&*store, format, path) else { return Some("outside v3") };
        match read(&array) {
            Ok(found) => array.assert_as_expected(&found, expected),
            // The reference takes only conforming settings.
            Err(_) if case.get("deviates").is_some() && is_codec_rule => {
                return Some("deviating in a codec, and refused");
            }
            Err(error) => panic!("{path:?}: {error}"),
        }
        kind = Some("read and written");
    }
    kind
}

#[test]
fn the_reference_passes_its_share_of_the_stores() {
    let stores = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/stores");
    let children = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let (mut counts, mut failures) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (name, format) in [("v2", Format::V2), ("v3", Format::V3), ("draft", Format::Draft)] {
        for folder in children(stores.join(name)).flat_map(children) {
            match std::panic::catch_unwind(|| run(&folder, format)) {
                Ok(Some(kind)) => *counts.entry(kind).or_default() += 1,
                Ok(None) => {}
                Err(_) => failures.push(folder),
            }
        }
    }
    println!("stores: {counts:?}");
    assert!(failures.is_empty(), "{failures:#?}");
    for kind in ["read and written", "damaged, and refused", "invalid, and refused"] {
        assert!(counts.contains_key(kind), "no store was {kind}");
    }
}
