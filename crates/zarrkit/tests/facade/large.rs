//! The shortcuts that large chunks and whole chunks take.

use std::fs;
use std::sync::{Arc, Mutex};

use zarrkit::{Array, Block, Compressor, Copier, DataType, Element, Error, ErrorKind, Index};
use zarrkit::{FileStore, Format, Location, MemoryStore, Store};

#[test]
fn blocks_hold_the_values_of_their_extents_in_whole_absent_and_edge_chunks() {
    let name =
        |index: u64| if (4..8).contains(&index) { "?".into() } else { "é".repeat(index as _) };
    let builder = Array::builder(&[14], DataType::STRING).chunks(&[4]).fill_value("?");
    let array = builder.create(Location::new(MemoryStore::new())).unwrap();
    array.write(.., (0..14).map(name).collect::<Vec<String>>()).unwrap();

    let seen = Mutex::new(0);
    let visit = |block: Block<'_>| {
        let expected: Vec<String> = block.extent()[0].clone().map(name).collect();
        assert!(block.elements().iter().eq(expected.iter().map(String::as_bytes)));
        assert_eq!(block.elements().byte_count(), expected.concat().len() as u64);
        *seen.lock().unwrap() += expected.len();
        Ok::<_, Error>(())
    };
    array.for_each_block(visit).unwrap();
    assert_eq!(seen.into_inner().unwrap(), 14);
}

#[cfg(feature = "zstd")]
#[test]
fn the_slabs_of_a_large_compressed_chunk_have_their_extents_in_the_array() {
    const ROW: u64 = 1 << 16;
    let builder = Array::builder(&[256, ROW], DataType::UINT8).chunks(&[128, ROW]);
    let array = builder.compressor(Compressor::zstd(1).without_checksum());
    let array = array.create(Location::new(MemoryStore::new())).unwrap();
    let rows: Vec<Vec<u8>> = (0..=255).map(|row| vec![row; ROW as usize]).collect();
    array.write(.., rows.concat()).unwrap();

    let starts = Mutex::new(Vec::new());
    let visit = |block: Block<'_>| {
        let span = &block.extent()[0];
        assert!(block.elements().bytes() == rows[span.start as usize..span.end as usize].concat());
        starts.lock().unwrap().push(span.start);
        Ok::<_, Error>(())
    };
    array.for_each_block(visit).unwrap();
    let mut starts = starts.into_inner().unwrap();
    starts.sort();
    assert_eq!(starts, (0..256).step_by(4).collect::<Vec<_>>());
}

#[test]
fn a_column_is_gathered_from_many_bands_in_either_direction() {
    let record = |index: u32| (index as u8, [index as u16; 15], index);
    let data_type = <(u8, [u16; 15], u32)>::data_type().unwrap();
    let builder = Array::builder(&[9000, 10], data_type).format(Format::V2).chunks(&[700, 4]);
    let array = builder.create(Location::new(MemoryStore::new())).unwrap();
    array.write(.., (0..90_000).map(record).collect::<Vec<_>>()).unwrap();

    assert!(array.read_field::<u32>(.., &["f2"]).unwrap().into_iter().eq(0..90_000));
    let falling = (Index::from(..).step(-2), 1..9);
    let rows = (0..9000).rev().step_by(2);
    let expected = rows.flat_map(|row| (1..9).map(move |column| record(10 * row + column).1));
    assert!(array.read_field::<[u16; 15]>(falling, &["f1"]).unwrap().into_iter().eq(expected));
    assert!(array.read_field::<u8>(5..5, &["f0"]).unwrap().is_empty());
}

#[test]
fn large_uncompressed_chunks_are_still_checked_when_they_are_encoded_again() {
    const LENGTH: usize = 1 << 20;
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let builder = Array::builder(&[3 * LENGTH as u64], DataType::UINT8).chunks(&[LENGTH as u64]);
    builder.compressor(Compressor::NONE).create(path("source")).unwrap();
    let counting: Vec<u8> = (0..LENGTH).map(|index| (index % 251) as u8).collect();
    let late = [vec![0; LENGTH - 1], vec![1]].concat();
    fs::create_dir(path("source/c")).unwrap();
    for (key, bytes) in [("0", &counting), ("1", &vec![0; LENGTH]), ("2", &late)] {
        fs::write(path("source/c").join(key), bytes).unwrap();
    }

    let copy = |name| Copier::new(path("source")).reencode(true).copy_to(path(name));
    copy("sound").unwrap();
    let stored = ["0", "1", "2"].map(|key| fs::read(path("sound/c").join(key)).ok());
    assert!(stored == [Some(counting.clone()), None, Some(late)]);

    fs::write(path("source/c/0"), [&counting[..], &[0]].concat()).unwrap();
    let error = copy("long").unwrap_err();
    assert_eq!((error.kind(), error.key()), (ErrorKind::Damaged, Some("c/0")));
}

#[test]
fn rows_land_in_their_places_in_a_buffer_larger_than_any_cache() {
    const ROW: usize = 1 << 16;
    let builder = Array::builder(&[1025, ROW as u64], DataType::UINT8).chunks(&[16, 1000]);
    let array = builder.compressor(Compressor::NONE).create(Location::new(MemoryStore::new()));
    let (array, written) = (array.unwrap(), (0..20 * ROW).map(|at| (at % 251) as u8));
    let written: Vec<u8> = written.collect();
    array.write(1005.., &written).unwrap();
    let all: Vec<u8> = array.read(..).unwrap();
    assert!(all == [vec![0; 1005 * ROW], written].concat());
}

#[test]
fn large_uncompressed_chunks_are_stored_row_by_row_in_any_local_store() {
    const ROWS: usize = 16 << 10;
    let values: Vec<u8> = (0..ROWS * 1024).map(|at| (at % 251) as u8).collect();
    let right_half: Vec<u8> = values.chunks(1024).flat_map(|row| &row[512..]).copied().collect();
    let folder = tempfile::tempdir().unwrap();
    let stores: [Arc<dyn Store>; _] = [
        Arc::new(MemoryStore::new()),
        Arc::new(FileStore::create(folder.path().join("a")).unwrap()),
        #[cfg(feature = "zip")]
        Arc::new(zarrkit::store::ZipStore::create(folder.path().join("a.zip")).unwrap()),
    ];
    for store in stores {
        let builder = Array::builder(&[ROWS as u64, 1024], DataType::UINT8);
        let builder = builder.chunks(&[ROWS as u64, 512]).compressor(Compressor::NONE);
        builder.create(Location::new(store.clone())).unwrap().write(.., &values[..]).unwrap();
        assert!(store.get("c/0/1").unwrap().unwrap() == right_half);
    }
}
