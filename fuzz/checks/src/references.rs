//! kerchunk's references. An input is a JSON file, or else a `.zmetadata` and one Parquet file.

use std::fs;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;
use zarrkit::store::{Content, Entry, VirtualStore};
use zarrkit::{Config, Location, Store};

use crate::{accepted, join, limits, printable, split, suite};

/// Where the Parquet file goes.
const ARRAY: &str = "inner/grid";
const MOST_KEYS: usize = 256;

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/virtual/kerchunk");
    let paths = WalkDir::new(root).sort_by_file_name().into_iter();
    let seed = |path: &Path| match path.file_name()?.to_str()? {
        name if name.starts_with("store.json") => suite::small_file(path),
        name if name.starts_with("refs.") && path.parent()?.ends_with(ARRAY) => {
            let layout = fs::read_to_string(path.ancestors().nth(3)?.join(".zmetadata")).ok()?;
            Some(join(layout, suite::small_file(path)?))
        }
        _ => None,
    };
    let large = r#"{"version": 1, "refs": {"a/7.0": "x"}, "gen": [{"key": "a/{{i}}.{{j}}", "url": "{{'{:02d}'.format(i)}}",
        "offset": "{{i * 2 if j < 3 else 0}}", "length": 2, "dimensions": {"i": {"stop": 9000, "step": 7}, "j": [0, 1, 5, 2]}}]}"#;
    let cases = paths.filter_map(|entry| seed(entry.expect("the suite is there").path()));
    cases.chain([large.into()]).collect()
}

pub(crate) fn check(input: &[u8]) -> Option<()> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("store");
    match split(input) {
        (layout, file) if layout.starts_with(b"{") && !file.is_empty() => {
            fs::create_dir_all(path.join(ARRAY))
                .and_then(|()| fs::write(path.join(".zmetadata"), layout))
                .and_then(|()| fs::write(path.join(ARRAY).join("refs.0.parq"), file))
        }
        _ => fs::write(&path, input),
    }
    .expect("room for the input");

    let config = Config::default().with_limits(limits().with_metadata_bytes(1 << 20));
    let site = accepted(Location::from(&path).with_config(config).open())?;
    let store = site.store().as_virtual()?;
    let entries = Store::walk(store, "").take(MOST_KEYS).map_while(accepted);
    entries.for_each(|entry| check_entry(store, &entry));
    accepted(pollster::block_on(store.manifest().check("")))?.iter().for_each(printable);
    if let Ok(json) = serde_json::from_slice(input) {
        compare(store, &json);
    }
    Some(())
}

/// What is listed is there, and has that size.
fn check_entry(store: &VirtualStore, entry: &Entry) {
    if let Some(found) = accepted(pollster::block_on(store.manifest().find(entry.key()))) {
        assert_eq!(found.map(|content| content.size()), Some(entry.size()), "{entry:?}");
    }
    // With nothing to follow, this reaches no further than the temporary folder.
    accepted(Store::get(store, entry.key()));
}

/// Each value that needs no interpreting is what serde_json reads.
fn compare(store: &VirtualStore, json: &Value) {
    let is_plain = |name| json[name].is_null();
    let Some(refs) = json["refs"].as_object().filter(|_| is_plain("gen") && is_plain("templates"))
    else {
        return;
    };
    // A key with a slash before it replaces the same one without.
    let is_unique = |key: &str| {
        zarrkit::store::key::check(key).is_ok() && !refs.contains_key(&format!("/{key}"))
    };
    for (key, value) in refs.iter().filter(|(key, _)| is_unique(key)) {
        match (pollster::block_on(store.manifest().find(key)), value) {
            (Ok(None), _) => panic!("{key:?} is absent"),
            (found, Value::String(text)) if !text.starts_with("base64:") => {
                assert_eq!(found.ok(), Some(Some(Content::Inline(text.clone().into()))));
            }
            (Ok(Some(Content::Reference(found))), _) => {
                assert_eq!(value[0], **found.url());
                if let Some(length) = value[2].as_u64() {
                    assert_eq!(found.range().map(|range| range.end - range.start), Some(length));
                }
            }
            _ => {}
        }
    }
}
