//! A chunk's stored bytes, and the list of stored chunks.

use pollster::block_on;
use zarrkit::store::{Bytes, Result};
use zarrkit::{Array, AsyncArray, DataType, ErrorKind, Location, MemoryStore, Store};

use super::{in_each_store, layouts, stored};

fn cells_and_sizes(array: &Array) -> Vec<(Vec<u64>, u64)> {
    let chunks = array.stored_chunks().map(|chunk| chunk.unwrap());
    let mut chunks: Vec<_> = chunks.map(|chunk| (chunk.cell().to_vec(), chunk.size())).collect();
    chunks.sort();
    chunks
}

#[test]
fn chunks_move_between_arrays_as_bytes() {
    for builder in layouts(25) {
        let from = builder.clone().create(Location::new(MemoryStore::new())).unwrap();
        let values: Vec<i32> =
            (0..25).map(|at| if (10..20).contains(&at) { 0 } else { at }).collect();
        from.write(.., &values).unwrap();
        let bytes = |cell| from.read_encoded_chunk(&[cell]).unwrap().unwrap();
        assert_eq!(from.read_encoded_chunk(&[1]).unwrap(), None);
        in_each_store(|open| {
            let to = builder.clone().create(open()).unwrap();
            to.write_encoded_chunk(&[0], bytes(0)).unwrap();
            let later = AsyncArray::from(to.clone());
            block_on(later.write_encoded_chunk(&[2], bytes(2))).unwrap();

            let refusal =
                |cell: &[u64], bytes| to.write_encoded_chunk(cell, bytes).unwrap_err().kind();
            assert_eq!(refusal(&[0], bytes(0).slice(..bytes(0).len() - 1)), ErrorKind::Damaged);
            assert_eq!(refusal(&[0], Bytes::new()), ErrorKind::Damaged);
            assert_eq!(refusal(&[3], bytes(0)), ErrorKind::Usage);
            assert_eq!(refusal(&[0, 0], bytes(0)), ErrorKind::Usage);

            assert_eq!(stored(open()), values);
            let expected = [0, 2].map(|cell| (vec![cell], bytes(cell).len() as u64));
            assert_eq!(cells_and_sizes(&to), expected);
            assert_eq!(block_on(later.stored_chunks()).unwrap().len(), 2);
            assert_eq!(block_on(later.read_encoded_chunk(&[2])).unwrap(), Some(bytes(2)));
        });
    }
}

#[test]
fn stored_bytes_never_undo_an_append_nor_go_to_another_array() {
    super::with_each_array(|array, open| {
        let bytes = array.read_encoded_chunk(&[0]).unwrap().unwrap();
        let write = || array.write_encoded_chunk(&[0], bytes.clone()).unwrap_err().kind();
        Array::open(open()).unwrap().append(0, [4]).unwrap();
        assert_eq!(write(), ErrorKind::Changed);
        assert_eq!(stored(open()), [1, 2, 3, 4]);

        let other = Array::builder(&[3], DataType::UINT8).format(array.node().format());
        let other = other.overwrite(true).create(open()).unwrap();
        assert_eq!(write(), ErrorKind::Changed);
        assert_eq!(array.read_encoded_chunk(&[0]).unwrap_err().kind(), ErrorKind::Changed);
        assert_eq!(array.stored_chunks().last().unwrap().unwrap_err().kind(), ErrorKind::Changed);
        assert_eq!(cells_and_sizes(&other), []);
    });
}

#[test]
fn the_list_has_only_chunks_inside_the_shape_whether_or_not_the_store_lists() {
    #[derive(Debug)]
    struct Unlisted(MemoryStore);
    impl Store for Unlisted {
        fn get(&self, key: &str) -> Result<Option<Bytes>> {
            self.0.get(key)
        }
    }
    let store = MemoryStore::new();
    let builder = |length| Array::builder(&[length], DataType::UINT8).chunks(&[1]);
    let listed = builder(3000).create(Location::new(store.clone())).unwrap();
    for (key, value) in [("c/5", "a"), ("c/2999", "bc"), ("c/3000", "d"), ("c/notes", "e")] {
        store.insert(key, value).unwrap();
    }
    let unlisted = Array::open(Location::new(Unlisted(store))).unwrap();
    for array in [listed, unlisted] {
        assert_eq!(cells_and_sizes(&array), [(vec![5], 1), (vec![2999], 2)]);
    }

    let store = MemoryStore::new();
    let vast = builder(1 << 40).create(Location::new(store.clone())).unwrap();
    assert_eq!(cells_and_sizes(&vast), []);
    let vast = Array::open(Location::new(Unlisted(store))).unwrap();
    let kinds: Vec<_> = vast.stored_chunks().map(|it| it.unwrap_err().kind()).collect();
    assert_eq!(kinds, [ErrorKind::TooLarge]);
}
