//! What an export reads, and how it fails. The command's tests cover how each format looks.

use std::sync::Arc;

use zarrkit::{Array, DataType, ErrorKind, ExportFormat, Exporter, Location, MemoryStore, Store};

fn text(exporter: Exporter) -> zarrkit::Result<String> {
    let mut bytes = Vec::new();
    exporter.write_to(&mut bytes).map(|()| String::from_utf8(bytes).unwrap())
}

#[test]
fn an_abbreviated_view_reads_only_what_it_shows() {
    let store = Arc::new(MemoryStore::new());
    let builder = Array::builder(&[1 << 40], DataType::UINT8).chunks(&[4]);
    let array = builder.create(Location::new(store.clone())).unwrap();
    array.write(-2.., [8_u8, 9]).unwrap();
    store.put("c/1", &[b"damaged"]).unwrap();
    let exporter = Exporter::new(&array, ExportFormat::Text).abbreviate(true);
    assert_eq!(text(exporter.clone()).unwrap(), "[0, 0, 0, ..., 0, 8, 9]\n");
    assert_eq!(text(exporter.select(4..)).unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn many_axes_are_abbreviated_to_a_few_elements() {
    let builder = Array::builder(&[7; 20], DataType::UINT8).chunks(&[1; 20]).fill_value(5);
    let array = builder.create(Location::new(MemoryStore::new())).unwrap();
    let view = text(Exporter::new(&array, ExportFormat::Text).abbreviate(true)).unwrap();
    assert_eq!(view.matches('5').count(), 1024);
}

#[test]
fn a_full_writer_is_an_error_of_its_own_kind() {
    let array = Array::builder(&[9], DataType::UINT8).create(Location::new(MemoryStore::new()));
    let error =
        Exporter::new(&array.unwrap(), ExportFormat::Raw).write_to(&mut [0; 8][..]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert_eq!(error.io_error().unwrap().kind(), std::io::ErrorKind::WriteZero);
}
