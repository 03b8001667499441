//! Sources that cannot list their keys, whose consolidated metadata may be stale.

use serde_json::{Value, json};
use zarrkit::{Differ, Digester, Format, Group, Validator};

use super::hooked::Hooked;
use super::*;
use crate::elements::assert_refused;

/// A web server with the consolidated arrays `g/a` and `b`.
fn web(format: Format) -> Hooked {
    let web = Hooked::new(false);
    for path in ["g/a", "b"] {
        filled(numbers(&[4]).chunks(&[2]).format(format), web.behind().at(path), 1);
    }
    zarrkit::consolidate(web.behind()).unwrap();
    web
}

fn consolidated_key(format: Format) -> &'static str {
    if format == Format::V2 { ".zmetadata" } else { "zarr.json" }
}

/// Does `change` as a program would that leaves the root's consolidated metadata alone.
fn without_consolidating(web: &Hooked, format: Format, change: impl FnOnce(Location)) {
    let stale = web.inner.get(consolidated_key(format)).unwrap().unwrap();
    change(web.behind());
    web.inner.insert(consolidated_key(format), stale).unwrap();
}

/// Checks that what comes from the web is what the server's own folder holds.
fn assert_whole(web: &Hooked) {
    let to = Location::new(MemoryStore::new());
    copier(web.root()).copy_to(&to).unwrap();
    let digest = |root: Location| Digester::new(root).run().unwrap().remove(0).1.unwrap();
    assert_eq!([digest(web.root()), digest(to)], [digest(web.behind()); 2]);
    let found = Differ::new(web.root(), web.behind()).run().unwrap();
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn each_node_goes_by_its_own_documents() {
    for format in [Format::V2, Format::V3] {
        let web = web(format);
        without_consolidating(&web, format, |root| {
            Array::open(root.at("g/a")).unwrap().append(0, vec![5_u32, 6]).unwrap();
            Group::open(root.at("g")).unwrap().set_attributes(json!({"new": 1})).unwrap();
            Group::open(root).unwrap().remove("b").unwrap();
        });
        assert_whole(&web);
    }
}

#[test]
fn an_inner_group_or_the_other_format_may_know_more_nodes() {
    for format in [Format::V2, Format::V3] {
        let web = web(format);
        without_consolidating(&web, format, |root| {
            filled(numbers(&[2]), root.at("g/new"), 7);
            zarrkit::consolidate(root.at("g")).unwrap();
        });
        assert_whole(&web);
    }
    let web = web(Format::V2);
    zarrkit::Migrator::new(web.behind()).plan().unwrap().run().unwrap();
    without_consolidating(&web, Format::V3, |root| {
        let root = root.with_config(Config::default().with_format(Format::V2));
        filled(numbers(&[2]).format(Format::V2), root.at("new"), 7);
        zarrkit::consolidate(root).unwrap();
    });
    assert_whole(&web);
}

#[test]
fn nodes_may_be_in_consolidated_metadata_alone() {
    for format in [Format::V2, Format::V3] {
        let (web, to) = (web(format), Location::new(MemoryStore::new()));
        for path in ["", "g", "g/a", "b"].map(|path| path.parse().unwrap()) {
            let keys = format.node_keys(&path).into_iter().filter(|key| key != "zarr.json");
            keys.for_each(|key| web.inner.delete(&key).unwrap());
        }
        web.inner.delete_prefix("b").unwrap();
        copier(web.root()).copy_to(&to).unwrap();
        assert_eq!([values(to.at("g/a")), values(to.at("b"))], [[1, 2, 3, 4], [0; 4]]);
    }
}

#[test]
fn keys_with_backslashes_lead_to_their_nodes() {
    for (format, pointer) in
        [(Format::V2, "/metadata"), (Format::V3, "/consolidated_metadata/metadata")]
    {
        let (web, key) = (web(format), consolidated_key(format));
        let mut json: Value =
            serde_json::from_slice(&web.inner.get(key).unwrap().unwrap()).unwrap();
        let entries = json.pointer_mut(pointer).unwrap().as_object_mut().unwrap();
        *entries = entries.iter().map(|(key, it)| (key.replace('/', "\\"), it.clone())).collect();
        web.inner.insert(key, json.to_string()).unwrap();
        assert_whole(&web);
        if format == Format::V2 {
            let validation = Validator::new(web.root()).strict(true).run().unwrap();
            assert_eq!((validation.summary().arrays(), validation.summary().passed()), (2, false));
        }
    }
}

#[test]
fn a_group_with_no_consolidated_metadata_is_refused() {
    let (web, to) = (Hooked::new(false), Watched::new());
    filled(numbers(&[2]), web.behind().at("a"), 1);
    assert_refused(copier(web.root()).copy_to(to.root()), &["cannot list", "consolidate"]);
    assert!(to.contents().is_empty());
    assert!(Digester::new(web.root()).run().unwrap()[0].1.is_err());
}

#[test]
fn diff_asks_for_the_files_that_the_other_side_has() {
    let (web, other) = (web(Format::V3), Watched::new());
    web.inner.insert("g/README", "text").unwrap();
    copier(web.behind()).copy_to(other.root()).unwrap();
    other.inner.insert("LICENSE", "text").unwrap();
    let found = Differ::new(web.root(), other.root()).run().unwrap();
    assert!(found.iter().map(|(path, _)| path.as_str()).eq(["LICENSE"]), "{found:?}");
}
