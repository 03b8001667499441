//! Archives from Python's zipfile (see `tests/fixtures`), odd and damaged ones, and our own.

use std::fs;
use std::io::Write;

use rawzip::path::EntryPath;
use zarr_store::testing::{check_contents, sample};
use zarr_store::{Blob, Error, ErrorKind, MemoryBlob, Result, Store, ZipStore};

use crate::{assert_fails, files, keys};

const STORED: &[u8] = include_bytes!("../fixtures/stored.zip");
const DEFLATED: &[u8] = include_bytes!("../fixtures/deflated.zip");
const STREAMED: &[u8] = include_bytes!("../fixtures/streamed.zip");
const ZIP64: &[u8] = include_bytes!("../fixtures/zip64.zip");
/// Each with whether its feature is on.
const OTHER_METHODS: [(&[u8], bool); 3] = [
    (include_bytes!("../fixtures/bzip2.zip"), cfg!(feature = "bz2")),
    (include_bytes!("../fixtures/lzma.zip"), cfg!(feature = "lzma")),
    (include_bytes!("../fixtures/zstd.zip"), cfg!(feature = "zstd")),
];
const FROM_7ZIP: [(&[u8], bool); 3] = [
    (include_bytes!("../fixtures/7zip-deflate64.zip"), true),
    (include_bytes!("../fixtures/7zip-bzip2.zip"), cfg!(feature = "bz2")),
    (include_bytes!("../fixtures/7zip-lzma.zip"), cfg!(feature = "lzma")),
];
const CHUNK: &str = "größe/0";

// Offsets in a central directory record.
const FLAGS: usize = 8;
const METHOD: usize = 10;
const SIZE: usize = 24;
const MODE: usize = 40;
const HEADER_OFFSET: usize = 42;

fn fixture_contents() -> Vec<(String, Vec<u8>)> {
    vec![
        (".zgroup".into(), br#"{"zarr_format":2}"#.into()),
        (CHUNK.into(), (0..=255).chain(0..=255).collect()),
        ("größe/empty".into(), vec![]),
    ]
}

fn open(archive: &[u8]) -> Result<ZipStore> {
    ZipStore::from_blob(Box::new(MemoryBlob::new("a.zip", archive.to_vec())))
}

/// Overwrites a field of the directory record for `CHUNK`.
fn patched(archive: &[u8], field: usize, bytes: &[u8]) -> Vec<u8> {
    let name = archive.windows(CHUNK.len()).rposition(|found| found == CHUNK.as_bytes()).unwrap();
    let mut archive = archive.to_vec();
    archive[name - 46 + field..][..bytes.len()].copy_from_slice(bytes);
    archive
}

/// An archive with exactly these names, each of which is also its entry's contents.
fn named(names: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for name in names.iter().map(AsRef::as_ref) {
        let (mut entry, _) = archive.new_file(EntryPath::verbatim(name)).start().unwrap();
        entry.write_all(name).unwrap();
        let summary = rawzip::DataDescriptorOutput::new(rawzip::crc32(name), name.len() as u64);
        entry.finish(summary).unwrap();
    }
    archive.finish().unwrap()
}

#[test]
fn reads_what_python_wrote() {
    for archive in [STORED, DEFLATED, STREAMED, ZIP64, &[b"#!/bin/sh\n", STORED].concat()] {
        let store = open(archive).unwrap();
        check_contents(&store, &fixture_contents());
        assert_eq!(store.archive().unwrap().duplicate_keys(), [".zgroup"]);
    }
}

fn readable(archives: [(&'static [u8], bool); 3]) -> impl Iterator<Item = &'static [u8]> {
    archives.into_iter().filter_map(|(archive, is_on)| is_on.then_some(archive))
}

#[test]
fn reads_other_methods_or_names_their_feature() {
    let bytes: Vec<u8> = (0..=255).collect();
    let far = vec![("far".into(), [&bytes[..], &[0; 40_000], &bytes, &vec![0; 1 << 20]].concat())];
    for (archives, contents, key) in
        [(OTHER_METHODS, fixture_contents(), CHUNK), (FROM_7ZIP, far, "far")]
    {
        for (archive, is_on) in archives {
            let store = open(archive).unwrap();
            match is_on {
                true => check_contents(&store, &contents),
                false => {
                    assert_fails(store.open(key), ErrorKind::Unsupported, key, "Cargo feature")
                }
            }
        }
    }
}

#[test]
fn no_method_gets_past_its_declared_size_or_the_limit() {
    for archive in readable(OTHER_METHODS) {
        for size in [511_u32, 513, 1 << 20, 1 << 31] {
            let store = open(&patched(archive, SIZE, &size.to_le_bytes())).unwrap();
            assert_fails(store.get(CHUNK), ErrorKind::Damaged, CHUNK, "damaged");
        }
    }
    for archive in readable(FROM_7ZIP) {
        let store = open(archive).unwrap().with_inflate_limit(1 << 20);
        assert_fails(store.open("far"), ErrorKind::TooLarge, "far", "past the limit");
    }
}

#[test]
fn a_rewritten_entry_keeps_what_its_method_needs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.zip");
    // The version needed, the flags for compression, and the method of the first entry.
    let header = |archive: &[u8]| (archive[4], archive[6] & 0b110, archive[8]);
    for (archive, _) in OTHER_METHODS.into_iter().chain(FROM_7ZIP) {
        fs::write(&path, archive).unwrap();
        let store = ZipStore::create(&path).unwrap();
        store.put("z", &[b"new"]).and_then(|()| store.flush()).unwrap();
        assert_eq!(header(&fs::read(&path).unwrap()), header(archive));
    }
}

#[test]
fn names_become_keys() {
    let cases: &[(&[&str], Option<&str>, &[&str])] = &[
        (&["s/", "s/.zgroup", "s/a/0"], Some("s/"), &[".zgroup", "a/0"]),
        (&["x/s/zarr.json", "x/s/c/0"], Some("x/s/"), &["c/0", "zarr.json"]),
        (&["s\\", "s\\.zarray", "s\\0\\1"], Some("s/"), &[".zarray", "0/1"]),
        (&[".DS_Store", "s/.zarray", "__MACOSX/s/._.zarray"], Some("s/"), &[".zarray"]),
        (&[".zgroup", "s/.zarray"], None, &[".zgroup", "s/.zarray"]),
        (&["zarr.json", "s/zarr.json"], None, &["s/zarr.json", "zarr.json"]),
        (&["s/.zarray", "s2/.zarray"], None, &["s/.zarray", "s2/.zarray"]),
        (&["c/0", "c/1"], None, &["c/0", "c/1"]),
        (&["./", "./.zgroup", "/a//0"], None, &[".zgroup", "a/0"]),
        (&["température", "12:30/0"], None, &["12:30/0", "température"]),
    ];
    for (names, top_folder, expected) in cases {
        let store = open(&named(names)).unwrap();
        assert_eq!(keys(&store), *expected);
        assert_eq!(store.archive().unwrap().top_folder(), *top_folder);
    }
    assert_eq!(keys(&open(&named(&[b"gr\x94\xe1e\x80\xfe"])).unwrap()), ["größeÇ■"]);
    for name in ["../a", "a/../../b", "..\\a", "a\0b"] {
        assert_fails(open(&named(&[name])), ErrorKind::Damaged, "", "is not a key");
    }
}

#[test]
fn a_name_has_at_most_512_levels() {
    let deepest = ["a"; 512].join("/");
    assert_eq!(keys(&open(&named(&[&deepest])).unwrap()), [&*deepest]);
    assert_fails(open(&named(&[deepest + "/a"])), ErrorKind::TooLarge, "", "512 levels");
}

#[test]
fn whole_reads_check_the_crc() {
    let mut archive = STORED.to_vec();
    let at = archive.windows(3).position(|found| found == [200, 201, 202]).unwrap();
    archive[at] ^= 1;
    let store = open(&archive).unwrap();
    assert_fails(store.get(CHUNK), ErrorKind::Damaged, CHUNK, "CRC");
    assert_fails(store.open(CHUNK), ErrorKind::Damaged, CHUNK, "CRC");
}

#[test]
fn pieces_of_a_large_entry_are_checked_in_any_order() {
    const THIRD: usize = 400_000;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.zip");
    let store = ZipStore::create(&path).unwrap();
    store.put(CHUNK, &[&[1; THIRD], &[2; THIRD], &[3; THIRD]]).unwrap();
    store.flush().unwrap();
    let sound = fs::read(path).unwrap();
    let mut damaged = sound.clone();
    damaged[THIRD] ^= 4;

    let read = |archive: &[u8], order: [usize; 3]| {
        let blob = open(archive)?.open(CHUNK)?.unwrap();
        order.iter().try_for_each(|third| blob.read_at((third * THIRD) as u64, &mut vec![0; THIRD]))
    };
    for order in [[0, 1, 2], [2, 1, 0], [0, 2, 1], [1, 2, 0]] {
        read(&sound, order).unwrap();
        assert_fails(read(&damaged, order), ErrorKind::Damaged, CHUNK, "CRC");
    }
}

#[test]
fn unreadable_entries_say_why() {
    let size = |archive, size: u32| patched(archive, SIZE, &size.to_le_bytes());
    let link = patched(STORED, MODE, &0o120_777_u16.to_le_bytes());
    for (archive, kind, words) in [
        (size(DEFLATED, 511), ErrorKind::Damaged, "does not inflate to 511"),
        (size(DEFLATED, 513), ErrorKind::Damaged, "does not inflate to 513"),
        (size(DEFLATED, 1 << 31), ErrorKind::Damaged, "cannot inflate to"),
        (size(STORED, 1 << 31), ErrorKind::Damaged, "512 bytes are stored"),
        (patched(STORED, FLAGS, &[1]), ErrorKind::Unsupported, "encrypted"),
        (patched(STORED, METHOD, &[98]), ErrorKind::Unsupported, "compression method"),
        (link.clone(), ErrorKind::NotAValue, "link"),
    ] {
        let store = open(&archive).unwrap();
        assert_fails(store.get(CHUNK), kind, CHUNK, words);
        assert_fails(store.open(CHUNK), kind, CHUNK, words);
    }
    assert_fails(open(&link).unwrap().get("größe/0/1"), ErrorKind::NotAValue, "größe/0/1", "link");
    let limited = |limit| open(DEFLATED).unwrap().with_inflate_limit(limit).get(CHUNK);
    assert_fails(limited(511), ErrorKind::TooLarge, CHUNK, "limit of 511");
    assert_eq!(limited(512).unwrap().unwrap().len(), 512);
    assert_fails(
        open(&patched(STORED, HEADER_OFFSET, &[0; 4])),
        ErrorKind::Damaged,
        "",
        "overlaps",
    );
}

#[test]
fn no_damage_gives_wrong_bytes() {
    for archive in [STORED, STREAMED, ZIP64].into_iter().chain(readable(OTHER_METHODS)) {
        for at in 0..archive.len() {
            assert!(open(&archive[..at]).is_err(), "cut at {at}");
            let mut archive = archive.to_vec();
            archive[at] ^= 0xFF;
            // Names have no checksum, so a damaged one may hide the key.
            if let Ok(Some(found)) = open(&archive).and_then(|store| store.get(CHUNK)) {
                assert_eq!(found, fixture_contents()[1].1, "byte {at} changed");
            }
        }
    }
}

#[test]
fn failures_of_the_blob_keep_their_kind() {
    /// Fails reads that start inside the data of `CHUNK`.
    struct Flaky(MemoryBlob);
    impl Blob for Flaky {
        fn size(&self) -> u64 {
            self.0.size()
        }
        fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
            match offset {
                70..200 => Err(Error::new(ErrorKind::Changed, "a.zip", "it was replaced")),
                _ => self.0.read_at(offset, into),
            }
        }
    }
    for archive in [STORED, DEFLATED] {
        let store = ZipStore::from_blob(Box::new(Flaky(MemoryBlob::new("", archive)))).unwrap();
        assert_fails(store.get(CHUNK), ErrorKind::Changed, CHUNK, "it was replaced");
    }
}

#[test]
fn edits_reach_the_file_only_on_flush() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    fs::write(&path, DEFLATED).unwrap();
    ZipStore::create(&path).unwrap().with_flush_on_drop(false).put("discarded", &[]).unwrap();
    let earlier_reader = ZipStore::new(&path).unwrap();

    let store = ZipStore::create(&path).unwrap();
    let mut expected = sample();
    expected.extend(["12:30/0", "été 12:30"].map(|key| (key.to_owned(), vec![7])));
    expected.iter().for_each(|(key, value)| store.put(key, &[value]).unwrap());
    store.delete("größe/empty").unwrap();
    expected.extend_from_slice(&fixture_contents()[..2]);
    assert!(fs::read(&path).unwrap() == DEFLATED);

    store.flush().unwrap();
    check_contents(&ZipStore::new(&path).unwrap(), &expected);
    check_contents(&earlier_reader, &fixture_contents());
    let written = rawzip::ZipArchive::from_slice(fs::read(&path).unwrap()).unwrap();
    assert_eq!(written.entries().count(), expected.len());
    // tensorstore needs each entry's sizes in its header.
    assert!(written.entries().all(|entry| !entry.unwrap().flags().has_data_descriptor()));
    assert_eq!(files(directory.path()), ["a.zip"]);
}

#[test]
fn dropping_a_store_keeps_what_was_written_and_nothing_else() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    ZipStore::create(&path).unwrap().put("first", &[b"1"]).unwrap();
    ZipStore::create(&path).unwrap().put("second", &[b"2"]).unwrap();
    drop(ZipStore::replace(&path).unwrap());
    assert_eq!(crate::keys(&ZipStore::new(&path).unwrap()), ["first", "second"]);
    assert_eq!(files(directory.path()), ["a.zip"]);
}

#[test]
fn a_job_that_may_have_failed_leaves_the_old_archive_and_its_own_beside_it() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    ZipStore::replace(&path).unwrap().put("old", &[]).unwrap();
    ZipStore::replace(&path).unwrap().put("new", &[]).unwrap();
    let panicked = std::panic::catch_unwind(|| {
        let store = ZipStore::create(&path).unwrap();
        store.put("added", &[]).unwrap();
        panic!("the job fails");
    });
    assert!(panicked.is_err());
    let keys = |name: &str| crate::keys(&ZipStore::new(directory.path().join(name)).unwrap());
    assert_eq!(keys("a.zip"), ["old"]);
    assert_eq!(keys("a.zip.1.unflushed.zip"), ["new"]);
    assert_eq!(keys("a.zip.2.unflushed.zip"), ["added", "old"]);
}

#[test]
fn a_second_writer_is_refused_before_it_has_anything_to_lose() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    let [first, second] = [(); 2].map(|()| ZipStore::create(&path).unwrap());
    first.put("first", &[]).unwrap();
    assert_fails(second.put("second", &[]), ErrorKind::Changed, "second", "must flush");
    first.flush().unwrap();
    assert_fails(second.put("second", &[]), ErrorKind::Changed, "second", "open it again");
    assert_fails(second.flush(), ErrorKind::Changed, "", "open it again");
    first.put("third", &[]).unwrap();
    drop((first, second));
    assert_eq!(crate::keys(&ZipStore::new(&path).unwrap()), ["first", "third"]);
}

#[test]
fn written_keys_read_back_as_themselves() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    let store = ZipStore::create(&path).unwrap();
    store.put("lone/zarr.json", &[]).unwrap();
    for key in ["a\\b", "__MACOSX/a", &"a".repeat(65536), &["a"; 513].join("/")] {
        assert_fails(store.put(key, &[]), ErrorKind::InvalidKey, key, "zip archive");
    }
    store.flush().unwrap();
    assert_eq!(keys(&ZipStore::new(&path).unwrap()), ["lone/zarr.json"]);
}

#[test]
fn only_replace_overwrites_another_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    assert_fails(ZipStore::new(&path), ErrorKind::NotFound, "", "a.zip");
    fs::write(&path, "notes").unwrap();
    assert_fails(ZipStore::create(&path), ErrorKind::Damaged, "", "not a zip archive");
    assert_fails(ZipStore::replace(&directory), ErrorKind::NotAValue, "", "not a file");
    ZipStore::replace(&path).unwrap().flush().unwrap();
    check_contents(&ZipStore::new(&path).unwrap(), &[]);
}

#[test]
fn writes_during_a_flush_are_kept() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("a.zip");
    let store = ZipStore::create(&path).unwrap();
    let expected: Vec<_> = (0..100).map(|n| (format!("c/{n}"), vec![n; 1000])).collect();
    std::thread::scope(|scope| {
        scope.spawn(|| (0..5).for_each(|_| store.flush().unwrap()));
        expected.iter().for_each(|(key, value)| store.put(key, &[value]).unwrap());
    });
    store.flush().unwrap();
    check_contents(&ZipStore::new(&path).unwrap(), &expected);
}

#[test]
fn a_unicode_path_field_counts_unless_the_entry_was_renamed() {
    for (name_when_made, expected) in [("??", "温度"), ("other", "??")] {
        let crc = rawzip::crc32(name_when_made.as_bytes()).to_le_bytes();
        let field = [&[1], &crc[..], "温度".as_bytes()].concat();
        let id = rawzip::extra_fields::ExtraFieldId::INFO_ZIP_UNICODE_PATH;
        let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
        let header = archive.new_file("??").extra_field(id, &field, rawzip::Header::default());
        let (entry, _) = header.unwrap().start().unwrap();
        entry.finish(rawzip::DataDescriptorOutput::new(0, 0)).unwrap();
        assert_eq!(keys(&open(&archive.finish().unwrap()).unwrap()), [expected]);
    }
}
