//! Finds the key of an element's chunk, and writes the array's metadata in version 3.

use zarr_meta::dtype::{DataType, Types};
use zarr_meta::json::{Limits, Report, Result};
use zarr_meta::{ArrayMetadataBuilder, Format, NodeDocument, NodePath};

const ZARRAY: &str = r#"{"zarr_format": 2, "shape": [100, 30], "chunks": [10, 16], "dtype": "<f4",
    "compressor": null, "filters": null, "fill_value": "NaN", "order": "C"}"#;

fn main() -> Result<()> {
    let (path, limits, report) =
        (NodePath::new("rain")?, Limits::default(), &mut Report::default());
    let get = |key: &str| (key == "rain/.zarray").then_some(ZARRAY);
    let node = NodeDocument::from_stored(Format::V2, &path, get, &limits, report)?.unwrap();
    let old = node.array(&Types::default(), &limits, report)?;
    assert_eq!(old.data_type(), &DataType::FLOAT32);
    assert_eq!(old.documents(&path), [("rain/.zarray".into(), ZARRAY.into())]);

    let mut key = Format::V2.chunk_prefix(&path);
    old.write_chunk_key(&[old.grid().locate(0, 42), old.grid().locate(1, 20)], &mut key);
    assert_eq!(key, "rain/4.1");

    let new = ArrayMetadataBuilder::new(Format::V3, old.shape(), old.data_type().clone())
        .grid(old.grid())
        .fill_value(old.fill_value().cloned())
        .dimension_names([Some("time"), None])
        .build()?;
    assert_eq!(new.parse_chunk_key("c/4/1"), Some(vec![4, 1]));
    assert_eq!(new.document().json().required("fill_value")?.string()?, "NaN");
    Ok(())
}
