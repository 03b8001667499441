//! Adds codecs, a data type and stores from outside zarrkit, and uses them together.

mod codecs;
mod colour;
mod stores;

use serde_json::json;
use zarrkit::{Array, Compressor, Config, Copier, Data, DataType, Differ, ErrorKind, Format};
use zarrkit::{Location, MemoryStore, Store, Validator};

use crate::colour::Colour;
use crate::stores::{AsyncMapStore, MapStore};

fn main() -> zarrkit::Result<()> {
    zarr_store::testing::check_writable(&MapStore::default());

    let config = Config::default().with_codecs(codecs::registry()).with_types(colour::types());
    let (store, colour) = (MapStore::default(), DataType::extension(Colour)?);
    let root = Location::new(store.clone()).with_config(config.clone());
    let image = Array::builder(&[4], colour.clone())
        .chunks(&[2])
        .fill_value("#ff8000")
        .codecs([
            json!({"name": "example.invert"}),
            json!({"name": "example.backwards"}),
            json!({"name": "example.signed", "configuration": {"mark": 7}}),
        ])
        .create(root.at("image"))?;
    image.write(0..2, Data::from_canonical(colour, &[2], &[0, 1, 2, 3, 4, 5])?)?;
    assert_eq!(store.get("image/c/0")?.unwrap(), [7, 250, 251, 252, 253, 254, 255][..]);

    let remote = Location::from_async(AsyncMapStore(store.clone())).with_config(config.clone());
    let colours: Data = Array::open(remote.at("image"))?.read(1..3)?;
    assert_eq!(colours.elements().bytes(), [3, 4, 5, 0xff, 0x80, 0]);
    assert_eq!(colours.value(1)?.json().to_string(), r##""#ff8000""##);

    let copy = Location::new(MemoryStore::new()).with_config(config);
    Copier::new(&image).chunks("3".parse()?).copy_to(&copy)?;
    assert!(Differ::new(&image, &copy).run()?.is_empty());
    assert!(Validator::new(&copy).data(true).strict(true).run()?.summary().passed());

    let without = Array::open(Location::new(store.clone()).at("image")).unwrap_err();
    assert_eq!(without.kind(), ErrorKind::Unsupported);
    store.put("image/c/0", &[&[0; 7]])?;
    let damaged = image.read::<Data>(..).unwrap_err();
    assert_eq!((damaged.kind(), damaged.key()), (ErrorKind::Damaged, Some("image/c/0")));

    let store = MapStore::default();
    Array::builder(&[2], DataType::UINT8)
        .format(Format::V2)
        .compressor(Compressor::numcodecs(json!({"id": "signed", "mark": 9})))
        .create(
            Location::new(store.clone())
                .with_config(Config::default().with_codecs(codecs::registry())),
        )?
        .write(.., [1_u8, 2])?;
    assert_eq!(store.get("0")?.unwrap(), [9, 1, 2][..]);
    Ok(())
}
