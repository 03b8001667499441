//! The metadata files of Icechunk repositories.
//!
//! An input is the path of one file of the suite's repositories, a zero byte, and what takes that
//! file's place, with no compression.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};

use tempfile::TempDir;
use walkdir::WalkDir;
use zarrkit::store::VirtualStore;
use zarrkit::{Config, Follow, Location, Store};

use crate::{INPUT_BYTES, accepted, join, printable, split};

/// The last byte of a file's header says how the rest is compressed.
const HEADER_BYTES: usize = 39;
const MOST_KEYS: usize = 64;

/// A copy of the repositories, which one input at a time changes.
static COPY: LazyLock<Mutex<TempDir>> = LazyLock::new(|| {
    let copy = tempfile::tempdir().expect("there is room for a folder");
    for (name, bytes) in files() {
        let path = copy.path().join(name);
        fs::create_dir_all(path.with_file_name("")).expect("a folder can be made");
        fs::write(path, bytes).expect("a file can be written");
    }
    copy.into()
});

fn files() -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/virtual/icechunk");
    let entries = WalkDir::new(&root).sort_by_file_name().into_iter();
    entries.map(|entry| entry.expect("the suite is there")).filter_map(move |entry| {
        Some((entry.path().strip_prefix(&root).ok()?.into(), fs::read(entry.path()).ok()?))
    })
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seed = |(name, file): (PathBuf, Vec<u8>)| {
        let (header, compressed) = file.split_at_checked(HEADER_BYTES)?;
        let plain = zstd::decode_all(compressed).ok().filter(|it| it.len() < INPUT_BYTES)?;
        Some(join(name.display(), [&header[..HEADER_BYTES - 1], &[0], &plain].concat()))
    };
    files().filter_map(seed).collect()
}

pub(crate) fn check(input: &[u8]) -> Option<()> {
    let (name, file) = split(input);
    let name = str::from_utf8(name).ok().filter(|it| zarrkit::store::key::check(it).is_ok())?;
    // A few bytes of zstd may soundly hold more than a fuzzer may allocate.
    file.get(HEADER_BYTES - 1).is_none_or(|&compression| compression != 1).then_some(())?;
    let copy = COPY.lock().expect("no check has failed");
    let (path, case) = (copy.path().join(name), copy.path().join(name.split_once('/')?.0));
    let original = fs::read(&path).ok()?;
    fs::write(&path, file).expect("a file can be written");
    let outcome = read(&case);
    fs::write(&path, original).expect("a file can be written");
    outcome
}

fn read(case: &Path) -> Option<()> {
    let follow = Follow::default().with_place("s3://bucket/files/", case.join("files").to_str()?);
    let config = Config::default().with_follow(follow.expect("it is a path"));
    let site = accepted(Location::from(case.join("store")).with_config(config).open())?;
    let store = site.store().as_virtual()?;
    let faults = pollster::block_on(store.manifest().check("")).expect("faults are listed");
    faults.iter().for_each(printable);
    compare_listing_with_values(store).filter(|()| faults.is_empty())
}

fn compare_listing_with_values(store: &VirtualStore) -> Option<()> {
    for entry in store.walk("").take(MOST_KEYS) {
        let entry = accepted(entry)?;
        let (key, folder) = (entry.key(), entry.key().rsplit_once('/').unwrap_or_default().0);
        let value = accepted(store.get(key))?.unwrap_or_else(|| panic!("{key:?} is only listed"));
        assert_eq!(entry.size(), Some(value.len() as u64), "the size of {key:?}");
        assert!(accepted(store.list(folder))?.keys().any(|it| it == key), "{key:?} is not listed");
    }
    Some(())
}
