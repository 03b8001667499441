//! `pack_zip FOLDER`: fills a store in the folder, and packs it into a zip file beside it.

use std::path::PathBuf;

use zarr_store::{Change, ErrorKind, FileStore, Result, Store, ZipStore};

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("a folder"));
    let files = FileStore::create(folder.join("files"))?;
    files.put("zarr.json", &[b"{}"])?;
    files.put("a/c/0", &[b"head", b"tail"])?;
    files.update("a/c/0", &mut |old| Change::Put(old.unwrap_or_default().to_ascii_uppercase()))?;
    assert_eq!(files.get("a/c/1")?, None);
    assert_eq!(files.get("../outside").unwrap_err().kind(), ErrorKind::InvalidKey);

    let zip = ZipStore::replace(folder.join("files.zip"))?;
    for entry in files.walk("") {
        let entry = entry?;
        zip.put(entry.key(), &[&files.get(entry.key())?.unwrap()])?;
    }
    zip.flush()?;

    let zip = ZipStore::new(folder.join("files.zip"))?;
    assert_eq!(zip.list("")?.folders().collect::<Vec<_>>(), ["a"]);
    let mut tail = [0; 4];
    zip.open("a/c/0")?.unwrap().read_at(4, &mut tail)?;
    assert_eq!(&tail, b"TAIL");
    Ok(())
}
