//! What a program that knows only version 2 has written after a migration is not passed over.

use serde_json::{Value, json};
use zarrkit::{Differ, Difference, Digester, Format, Migrator};

use super::*;
use crate::elements::assert_refused;

fn memory() -> Location {
    Location::new(MemoryStore::new())
}

/// A store in both formats, and a copy of it.
fn migrated() -> (MemoryStore, Location, Location) {
    let (store, copy) = (MemoryStore::new(), memory());
    let root = Location::new(store.clone());
    filled(numbers(&[4]).format(Format::V2), root.at("old"), 1);
    let attributes = r#"{"_ARRAY_DIMENSIONS": ["x"], "_FillValue": 7, "limit": NaN, "units": "m"}"#;
    store.insert("old/.zattrs", attributes).unwrap();
    Migrator::new(&root).quote_non_finite(true).plan().unwrap().run().unwrap();
    copier(&root).copy_to(&copy).unwrap();
    (store, root, copy)
}

fn edit(store: &MemoryStore, key: &str, change: impl FnOnce(&mut Value)) {
    let mut document = serde_json::from_slice(&store.get(key).unwrap().unwrap()).unwrap();
    change(&mut document);
    store.insert(key, document.to_string()).unwrap();
}

#[test]
fn a_new_array_is_copied_and_an_attribute_of_version_3_alone_is_no_fault() {
    let ((store, root, _), to) = (migrated(), memory());
    for name in [".zarray", "0"] {
        let value = store.get(&format!("old/{name}")).unwrap().unwrap();
        store.insert(&format!("added/{name}"), value).unwrap();
    }
    edit(&store, "old/zarr.json", |it| it["attributes"]["note"] = json!("new"));
    copier(&root).copy_to(&to).unwrap();
    assert_eq!(values(to.at("added")), [1, 2, 3, 4]);
    assert!(Differ::new(root, to).run().unwrap().is_empty());
}

#[test]
fn an_append_is_refused_by_copy_diff_and_digest() {
    let (store, root, copy) = migrated();
    edit(&store, "old/.zarray", |it| it["shape"][0] = json!(8));
    assert_refused(copier(&root).copy_to(memory()), &["old", "--prefer 2"]);
    assert_refused(Digester::new(&root).run().unwrap().remove(0).1, &["old", "shape"]);
    let found = Differ::new(root, copy).run().unwrap();
    assert!(matches!(&found[..], [(_, Difference::LeftUnreadable(_))]), "{found:?}");
}

#[test]
fn an_attribute_that_would_be_lost_is_refused_by_copy_and_diff() {
    for (key, name, value) in [
        (".zattrs", "note", json!("mine")),
        ("old/.zattrs", "units", json!("K")),
        ("old/.zattrs", "_ARRAY_DIMENSIONS", json!(["y"])),
    ] {
        let (store, root, copy) = migrated();
        store.insert(key, json!({name: value}).to_string()).unwrap();
        assert_refused(copier(&root).copy_to(memory()), &[name, "--prefer 2"]);
        assert!(Digester::new(&root).run().unwrap().remove(0).1.is_ok());
        let found = Differ::new(root, copy).run().unwrap();
        assert!(matches!(&found[..], [(_, Difference::LeftUnreadable(_))]), "{found:?}");
    }
}
