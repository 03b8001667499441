//! A shuffle with the element size 0 means what the store's writer meant by it.

use std::path::Path;

use zarrkit::store::{Error, ErrorKind};
use zarrkit::{Array, AsyncArray, Copier, Format, Location, MemoryStore, Migrator};

use crate::mock::{Mock, Server};

const GROUP: &str = r#"{"zarr_format": 2}"#;
const NETCDF: &str = r#"{"_NCProperties": "version=2,netcdf=4.10.1,nczarr=2.0.0"}"#;
const ARRAY: &str = r#"{"zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "<u2", "order": "C",
    "fill_value": 0, "compressor": null, "filters": [{"id": "shuffle", "elementsize": 0}]}"#;
const SHUFFLED: [u16; 2] = [0x0301, 0x0402];
const PLAIN: [u16; 2] = [0x0201, 0x0403];

fn files(attributes: &str) -> [(&str, &str); 5] {
    let chunk = ("g/x/0", "\x01\x02\x03\x04");
    [
        (".zgroup", GROUP),
        (".zattrs", attributes),
        ("g/.zgroup", GROUP),
        ("g/x/.zarray", ARRAY),
        chunk,
    ]
}

fn write(root: &Path, attributes: &str) {
    std::fs::create_dir_all(root.join("g/x")).unwrap();
    files(attributes).iter().for_each(|(key, text)| std::fs::write(root.join(key), text).unwrap());
}

fn values(location: impl Into<Location>) -> Vec<u16> {
    Array::open(location).unwrap().read(..).unwrap()
}

#[test]
fn the_root_decides_however_the_array_is_reached() {
    for (attributes, expected) in [(NETCDF, SHUFFLED), ("{}", PLAIN)] {
        let folder = tempfile::tempdir().unwrap();
        let (root, own) = (folder.path(), folder.path().join("g/x"));
        write(root, attributes);
        assert_eq!(values(Location::from(root).at("g/x")), expected);
        assert_eq!(values(Location::from(root.join("g")).at("x")), expected);
        assert_eq!(values(&own), expected);

        for format in [Format::V2, Format::V3] {
            let copy = Location::new(MemoryStore::new());
            Copier::new(&own).format(format).copy_to(&copy).unwrap();
            assert_eq!(values(&copy), expected);
        }
        Array::open(&own).unwrap().append(0, &expected[..]).unwrap();
        assert_eq!(std::fs::read(own.join("1")).unwrap(), [1, 2, 3, 4]);

        write(root, attributes);
        Migrator::new(root).remove_v2(true).plan().unwrap().run().unwrap();
        std::fs::remove_file(root.join("zarr.json")).unwrap();
        assert_eq!(values(&own), expected);
    }
}

#[tokio::test]
async fn a_root_that_cannot_be_read_is_a_refusal() {
    let mock = Mock::new(Server::Sound);
    for (key, text) in files(NETCDF) {
        mock.state().values.set(key, Some(text.as_bytes().to_vec().into()));
    }
    let array = AsyncArray::open(mock.client().at("g/x")).await.unwrap();
    assert_eq!(array.read::<Vec<u16>>(..).await.unwrap(), SHUFFLED);

    mock.before_each(|request, _| match request.contains("g/") {
        true => Ok(()),
        false => Err(Error::new(ErrorKind::PermissionDenied, "", "it is private")),
    });
    let error = AsyncArray::open(mock.client().at("g/x")).await.unwrap_err();
    assert_eq!(error.diagnostics()[0].rule().code(), "shuffle-size-ambiguous", "{error}");
}
