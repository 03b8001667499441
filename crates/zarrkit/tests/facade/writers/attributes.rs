//! Setting and deleting attributes beside other writers.

use serde_json::{Value, json};
use zarrkit::{Format, Group, Node};

#[test]
fn deletions_and_updates_from_many_handles_all_take_effect() {
    for (format, key) in [(Format::V2, ".zmetadata"), (Format::V3, "zarr.json")] {
        let folder = tempfile::tempdir().unwrap();
        let root = Group::builder().format(format).create(folder.path()).unwrap();
        let old: Value = (0..8).map(|it| (format!("old{it}"), it)).collect();
        Group::builder().attributes(old).create(root.at("run")).unwrap();
        zarrkit::consolidate(folder.path()).unwrap();
        std::thread::scope(|scope| {
            for number in 0..8 {
                let mut node = Node::open(root.at("run")).unwrap();
                scope.spawn(move || {
                    node.remove_attributes([format!("old{number}")]).unwrap();
                    node.update_attributes(json!({format!("new{number}"): number})).unwrap();
                });
            }
        });
        let stored = std::fs::read(folder.path().join(key)).unwrap();
        let stored: Value = serde_json::from_slice(&stored).unwrap();
        let consolidated = match format {
            Format::V2 => &stored["metadata"]["run/.zattrs"],
            _ => &stored["consolidated_metadata"]["metadata"]["run"]["attributes"],
        };
        assert_eq!(*consolidated, (0..8).map(|it| (format!("new{it}"), it)).collect::<Value>());
    }
}
