//! Zip archives.

use zarrkit::Store;
use zarrkit::store::{MemoryBlob, ZipStore};

use crate::{CHUNK_BYTES, accepted};

/// Every key that is listed has a value of the listed size, which is the same when read in part.
pub(super) fn check(archive: &[u8]) -> Option<()> {
    let blob = Box::new(MemoryBlob::new("input", archive.to_vec()));
    let store = accepted(ZipStore::from_blob(blob))?.with_inflate_limit(CHUNK_BYTES as u64);
    for entry in store.walk("") {
        let entry = accepted(entry)?;
        let Some(value) = accepted(store.get(entry.key())) else { continue };
        let value = value.expect("a listed key is there");
        assert_eq!(entry.size(), Some(value.len() as u64));
        let mut end = vec![0; value.len() / 2];
        let start = value.len() - end.len();
        store.open(entry.key()).unwrap().unwrap().read_at(start as u64, &mut end).unwrap();
        assert_eq!(end, value[start..]);
    }
    Some(())
}
