//! Reads a chunk whose reference is to a bucket, from a local copy of that bucket.

use std::fs;
use std::sync::Arc;

use zarr_json::Limits;
use zarr_references::JsonReferences;
use zarr_store::{Follow, ReferencedFiles, Store, VirtualStore};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("references.json");
    fs::write(folder.path().join("rain.nc"), "a header, a chunk, and more")?;
    fs::write(&path, r#"{"version": 1, "refs": {"rain/0": ["s3://archive/rain.nc", 10, 7]}}"#)?;

    let follow = Follow::default().with_place("s3://archive/", &folder.path().to_string_lossy())?;
    let files = Arc::new(ReferencedFiles::at_path(&path, &follow)?);
    let references = pollster::block_on(JsonReferences::open(&files, &Limits::default()))?;
    let store = VirtualStore::new(Arc::new(references.ok_or("these are no references")?), files);

    assert_eq!(store.get("rain/0")?.ok_or("the key is absent")?, "a chunk");
    Ok(())
}
