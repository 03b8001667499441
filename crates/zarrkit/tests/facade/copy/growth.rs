//! Hierarchies of many nodes.

use zarrkit::{ErrorKind, Format, Group, UseConsolidated};

use super::*;

#[test]
fn metadata_that_does_not_fit_is_refused_before_all_of_it_is_read() {
    let (source, to) = (Watched::new(), Watched::new());
    Group::builder().create(source.root()).unwrap();
    for number in 0..1000 {
        let attributes = serde_json::json!({"text": format!("{number:04}").repeat(2500)});
        let group =
            serde_json::json!({"zarr_format": 3, "node_type": "group", "attributes": attributes});
        source.inner.insert(&format!("{number}/zarr.json"), group.to_string()).unwrap();
    }
    let error = copier(source.root()).max_memory(4 << 20).copy_to(to.root()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge, "{error}");
    assert!(error.to_string().contains("--max-memory"), "{error}");
    assert!(source.reads.lock().unwrap().len() < 500 && to.contents().is_empty());
}

#[test]
fn each_consolidated_group_has_just_the_nodes_below_it() {
    // In order of their text, the second and third come between the first and what it holds.
    let groups = ["a", "a-b", "a.b", "a/a", "ab"];
    for format in [Format::V2, Format::V3] {
        let (source, to) = (Watched::new(), Watched::new());
        for group in groups {
            filled(numbers(&[1]).format(format), source.root().at(group).at("x"), 1);
        }
        groups.iter().for_each(|group| _ = zarrkit::consolidate(source.root().at(group)).unwrap());
        copier(source.root()).copy_to(to.root()).unwrap();
        to.inner.delete_prefix("a/a/x").unwrap();
        let trusting =
            to.root().with_config(Config::default().with_consolidated(UseConsolidated::Always));
        let count = |group| Group::open(trusting.at(group)).unwrap().descendants().unwrap().len();
        assert_eq!(groups.map(count), [3, 1, 1, 1, 1]);
    }
}
