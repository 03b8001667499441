//! Several handles to one array, in every kind of store.

mod appends;
mod attributes;
mod consolidated;
mod encoded;
mod faulty;
mod handles;
mod history;
mod model;
mod replacements;
mod streams;

use zarrkit::{Array, ArrayBuilder, DataType, Format, Location, MemoryStore};

use crate::mock::{Mock, Server};

/// Runs `test` on an empty store of each kind. Each call of its argument opens that store anew.
fn in_each_store(test: impl Fn(&(dyn Fn() -> Location + Sync))) {
    let (memory, folder) = (MemoryStore::new(), tempfile::tempdir().unwrap());
    test(&|| Location::new(memory.clone()));
    test(&|| folder.path().join("store").into());
    #[cfg(feature = "zip")]
    {
        let zip = std::sync::Arc::new(
            zarrkit::store::ZipStore::create(folder.path().join("a.zip")).unwrap(),
        );
        test(&|| Location::new(zip.clone()));
    }
    let bucket = Mock::new(Server::CannotDeleteSafely);
    test(&|| bucket.client());
}

#[cfg(feature = "s3")]
fn in_bucket(server: &zarr_testbed::Server, path: &str) -> Location {
    let options = zarrkit::RemoteOptions::default()
        .with_environment(false)
        .with_variable("AWS_ENDPOINT_URL", server.url(""))
        .with_variable("AWS_ACCESS_KEY_ID", "key")
        .with_variable("AWS_SECRET_ACCESS_KEY", "secret");
    let config = zarrkit::Config::default().with_remote(options);
    Location::from(format!("s3://bucket/{path}")).with_config(config)
}

/// Chunks or shards of ten elements, in each format.
fn layouts(length: u64) -> [ArrayBuilder; 3] {
    let builder = Array::builder(&[length], DataType::INT32).chunks(&[10]);
    [builder.clone(), builder.clone().chunks(&[2]).shards(&[10]), builder.format(Format::V2)]
}

/// Runs `test` on a new array of `[1, 2, 3]` in each layout and kind of store.
fn with_each_array(test: impl Fn(Array, &(dyn Fn() -> Location + Sync))) {
    for builder in layouts(3) {
        in_each_store(|open| {
            let array = builder.clone().create(open()).unwrap();
            array.write(.., [1, 2, 3]).unwrap();
            test(array, open);
        });
    }
}

#[track_caller]
fn stored(location: Location) -> Vec<i32> {
    Array::open(location).unwrap().read(..).unwrap()
}
