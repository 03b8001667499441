//! Ranges of files that a store refers to.

use std::time::{Duration, UNIX_EPOCH};

use pollster::block_on;
use zarr_store::{
    ByteRange, Checksum, ErrorKind, Fetch, Follow, Reference, ReferencedFiles, Result,
};
use zarr_testbed::{Message, Server};

use super::{bucket_of, options};
use crate::assert_fails;

fn files(server: &Server, rule: &str) -> ReferencedFiles {
    let follow = Follow::default().with(rule).unwrap();
    ReferencedFiles::at_path("store", &follow).unwrap().with_remote(options(server))
}

fn read(files: &ReferencedFiles, reference: &Reference, range: ByteRange) -> Result<String> {
    let found = block_on(files.fetch("a/0", reference, Fetch::new(range.clone())))?;
    Ok(String::from_utf8(found.slice("", &range)?.into()).unwrap())
}

#[test]
fn a_range_is_read_within_its_reference_and_a_short_or_lost_file_is_named() {
    let server = bucket_of("100% file", "0123456789").serve();
    let (files, url) = (files(&server, "s3://bucket"), "s3://bucket/100% file");
    let part = Reference::new(url).with_range(2, 5);
    assert_eq!(read(&files, &part, ByteRange::Suffix(2)).unwrap(), "56");
    assert_eq!(read(&files, &part, ByteRange::Span(3..99)).unwrap(), "56");
    let encoded = Reference::percent_encoded("s3://bucket/100%25%20file");
    assert_eq!(read(&files, &encoded, ByteRange::All).unwrap(), "0123456789");
    for (reference, words) in [
        (Reference::new(url).with_range(8, 5), "100% file\", but it has 10 bytes"),
        (Reference::new(url).with_range(80, 5), "100% file\", but it has 10 bytes"),
        (Reference::new("s3://bucket/gone").with_range(0, 1), "gone\", but it does not exist"),
    ] {
        assert_fails(read(&files, &reference, ByteRange::All), ErrorKind::Damaged, "a/0", words);
    }
}

#[test]
fn a_checksum_holds_at_the_original_address_only() {
    let server = Server::start(|_| {
        Message::new(200, "data")
            .with("etag", "\"new\"")
            .with("last-modified", "Thu, 01 Jan 1970 00:01:40 GMT")
    });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    std::fs::write(&path, "data").unwrap();
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_millis(100_500)).unwrap();

    for url in [server.url("/file"), path.display().to_string()] {
        let read = |rule: &str, checksum| {
            let reference = Reference::new(&*url).with_range(1, 2).with_checksum(checksum);
            read(&files(&server, rule), &reference, ByteRange::All)
        };
        assert_eq!(read(&url, Checksum::LastModified(100)).unwrap(), "at");
        for old in [Checksum::LastModified(99), Checksum::EntityTag("old".into())] {
            assert_fails(read(&url, old.clone()), ErrorKind::Damaged, "a/0", "altered");
            assert_eq!(read(&format!("{url}={url}"), old).unwrap(), "at");
        }
        assert_eq!(read(&url, Checksum::EntityTag("new".into())).is_ok(), url.contains("://"));
    }
}
