//! Migrating and consolidating, in stores whose writes can be made to fail.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use zarrkit::store::{self, Bytes, Capabilities, Listing};
use zarrkit::{
    Array, Config, DataType, ErrorKind, Format, Group, Location, MemoryStore, Migrator, Store,
    UseConsolidated, consolidate,
};

/// A store in memory that fills up after a number of writes and deletions.
#[derive(Debug)]
struct Disk {
    memory: MemoryStore,
    room: AtomicUsize,
}

impl Disk {
    fn new() -> Arc<Self> {
        Arc::new(Self { memory: MemoryStore::new(), room: usize::MAX.into() })
    }

    fn spend(&self, key: &str) -> store::Result<()> {
        let spent = self.room.try_update(Ordering::SeqCst, Ordering::SeqCst, |n| n.checked_sub(1));
        spent.map(drop).map_err(|_| store::Error::new(store::ErrorKind::Io, key, "full"))
    }

    fn root(self: &Arc<Self>) -> Location {
        Location::new(self.clone())
    }

    fn set(&self, key: &str, text: impl ToString) {
        self.put(key, &[text.to_string().as_bytes()]).unwrap();
    }

    fn text(&self, key: &str) -> String {
        String::from_utf8(self.get(key).unwrap().unwrap().to_vec()).unwrap()
    }

    fn json(&self, key: &str) -> Value {
        serde_json::from_str(&self.text(key)).unwrap()
    }

    fn contents(&self) -> BTreeMap<String, Option<Bytes>> {
        let keys = self.walk("").map(|entry| entry.unwrap().key().to_owned());
        keys.map(|key| (key.clone(), self.get(&key).unwrap())).collect()
    }
}

impl Store for Disk {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        self.memory.get(key)
    }
    fn put(&self, key: &str, parts: &[&[u8]]) -> store::Result<()> {
        self.spend(key).and_then(|()| self.memory.put(key, parts))
    }
    fn delete(&self, key: &str) -> store::Result<()> {
        self.spend(key).and_then(|()| self.memory.delete(key))
    }
    fn list(&self, prefix: &str) -> store::Result<Listing> {
        self.memory.list(prefix)
    }
    fn capabilities(&self) -> Capabilities {
        self.memory.capabilities()
    }
}

const GROUPS: [&str; 3] = ["", "a", "a/b"];
const ARRAYS: [&str; 4] = ["a-z", "a/b/x", "a/y", "z"];
const VALUES: [i16; 6] = [1, 2, 3, 4, 5, 6];

/// Groups and arrays that each have their path as an attribute.
fn hierarchy(format: Format) -> Arc<Disk> {
    let disk = Disk::new();
    for path in GROUPS {
        let builder = Group::builder().format(format).attributes(json!({"at": path}));
        builder.create(disk.root().at(path)).unwrap();
    }
    for path in ARRAYS {
        let builder = Array::builder(&[2, 3], DataType::INT16).chunks(&[2, 2]).fortran_order(true);
        let array = builder.attributes(json!({"at": path})).create(disk.root().at(path)).unwrap();
        array.write(.., &VALUES[..]).unwrap();
    }
    disk
}

/// Checks that the group at `top` has everything that `hierarchy` put there.
#[track_caller]
fn assert_whole(top: &str, group: &Group) {
    let mut found = Vec::new();
    for node in group.descendants().unwrap().into_iter().chain([group.node().clone()]) {
        found.push(node.path().as_str().to_owned());
        assert_eq!(node.attributes::<Value>().unwrap(), json!({"at": node.path().as_str()}));
        if node.is_array() {
            assert_eq!(node.into_array().unwrap().read::<Vec<i16>>(..).unwrap(), VALUES);
        }
    }
    let is_below =
        |path: &&str| top.is_empty() || format!("{path}/").starts_with(&format!("{top}/"));
    let mut expected: Vec<_> = GROUPS.into_iter().chain(ARRAYS).filter(is_below).collect();
    expected.sort();
    found.sort();
    assert_eq!(found, expected);
}

fn migrate(migrator: Migrator) -> zarrkit::Result<Vec<String>> {
    let migration = migrator.plan()?;
    let warnings = migration.warnings().map(str::to_owned).collect();
    migration.run().map(|()| warnings)
}

#[track_caller]
fn refusal(disk: &Arc<Disk>, migrator: Migrator, kind: ErrorKind) -> String {
    let before = disk.contents();
    let error = migrate(migrator).unwrap_err();
    assert_eq!((error.kind(), disk.contents()), (kind, before), "{error}");
    error.to_string()
}

fn zarray(dtype: Value, fill: Value) -> Value {
    json!({
        "zarr_format": 2, "shape": [2], "chunks": [2], "dtype": dtype, "fill_value": fill,
        "order": "C", "filters": null, "compressor": null,
    })
}

#[test]
fn whichever_write_fails_the_store_is_whole_and_a_second_run_finishes() {
    for (is_consolidated, remove_v2) in [(false, false), (false, true), (true, false), (true, true)]
    {
        let start = || {
            let disk = hierarchy(Format::V2);
            for path in ["", "a"].into_iter().filter(|_| is_consolidated) {
                consolidate(disk.root().at(path)).unwrap();
            }
            disk
        };
        let run = |disk: &Arc<Disk>| migrate(Migrator::new(disk.root()).remove_v2(remove_v2));
        let finished = start();
        let plan = Migrator::new(finished.root()).remove_v2(remove_v2).plan().unwrap();
        let steps = plan.writes().count() + plan.deletions().count();
        assert_eq!(steps, 7 + usize::from(remove_v2) * (14 + 2 * usize::from(is_consolidated)));
        assert_eq!(run(&finished).unwrap(), [""; 0]);

        for room in 0..steps {
            let disk = start();
            disk.room.store(room, Ordering::SeqCst);
            assert_eq!(run(&disk).unwrap_err().kind(), ErrorKind::Store);
            for policy in [UseConsolidated::Never, UseConsolidated::Always] {
                let config = Config::default().with_consolidated(policy);
                for top in GROUPS {
                    let at = |config| disk.root().with_config(config).at(top);
                    assert_whole(top, &Group::open(at(config.clone())).unwrap());
                    match Group::open(at(config.clone().with_format(Format::V2))) {
                        Ok(group) => assert_whole(top, &group),
                        Err(error) => assert!(error.kind() == ErrorKind::NotFound && room > 7),
                    }
                }
            }
            disk.room.store(usize::MAX, Ordering::SeqCst);
            run(&disk).unwrap();
            assert_eq!(disk.contents(), finished.contents(), "after {room} steps");
        }
        finished.room.store(0, Ordering::SeqCst);
        run(&finished).expect("a finished migration writes nothing");
    }
}

#[test]
fn xarrays_conventions_take_their_v3_forms() {
    let migrated = |dtype: &str, fill: Value, attributes: Value| {
        let disk = Disk::new();
        disk.set(".zarray", zarray(json!(dtype), fill));
        disk.set(".zattrs", attributes);
        let warnings = migrate(Migrator::new(disk.root())).unwrap();
        let v3 = disk.json("zarr.json");
        json!([v3["fill_value"], v3["dimension_names"], v3["attributes"], warnings.len()])
    };
    let named = || json!({"_ARRAY_DIMENSIONS": ["x"]});
    let masked = |mask| json!({"_ARRAY_DIMENSIONS": ["x"], "_FillValue": mask});
    assert_eq!(migrated("<i2", json!(-9), named()), json!([-9, ["x"], {"_FillValue": -9}, 0]));
    assert_eq!(migrated("<i2", json!(null), named()), json!([0, ["x"], {}, 0]));
    assert_eq!(migrated("<i2", json!(-9), json!({})), json!([-9, null, {}, 0]));
    assert_eq!(migrated("<i2", json!(0), masked(-9)), json!([0, ["x"], {"_FillValue": 0}, 1]));
    // base64.b64encode(struct.pack("<d", value))
    assert_eq!(
        migrated("<f4", json!("NaN"), named()),
        json!(["NaN", ["x"], {"_FillValue": "AAAAAAAA+H8="}, 0])
    );
    assert_eq!(
        migrated("<f4", json!(null), masked(-9)),
        json!([0.0, ["x"], {"_FillValue": "AAAAAAAAIsA="}, 0])
    );
    let nczarr = json!({"_nczarr_array": {"dimension_references": ["/group/x"]}});
    assert_eq!(migrated("|u1", json!(null), nczarr.clone()), json!([0, ["x"], nczarr, 0]));
}

#[test]
fn non_finite_attributes_stay_numbers_unless_quoted() {
    let disk = Disk::new();
    disk.set(".zgroup", json!({"zarr_format": 2}));
    disk.set(".zattrs", r#"{"range": [-Infinity, 1.50, Infinity], "gap": NaN, "word": "NaN"}"#);
    assert_eq!(migrate(Migrator::new(disk.root())).unwrap().len(), 1);
    for member in [r#""range": [-1e999, 1.50, 1e999]"#, r#""gap": NaN"#, r#""word": "NaN""#] {
        assert!(disk.text("zarr.json").contains(member), "{member}");
    }
    let quoting = Migrator::new(disk.root()).quote_non_finite(true).prefer(Format::V2);
    assert_eq!(migrate(quoting).unwrap().len(), 0);
    assert_eq!(
        disk.json("zarr.json")["attributes"],
        json!({"range": ["-Infinity", 1.5, "Infinity"], "gap": "NaN", "word": "NaN"})
    );
}

#[test]
fn every_obstacle_is_named_and_nothing_is_written() {
    let disk = hierarchy(Format::V2);
    let mut filtered = zarray(json!("<i2"), json!(0));
    filtered["filters"] = json!([{"id": "base64"}]);
    disk.set("filtered/.zarray", filtered);
    disk.set("record/.zarray", zarray(json!([["xy", "<f4", [2]]]), json!(null)));
    disk.set("__values__/.zarray", zarray(json!("<i2"), json!(0)));
    disk.set("torn/.zarray", "{");
    let message = refusal(&disk, Migrator::new(disk.root()), ErrorKind::Unsupported);
    for part in ["4 nodes", "filtered/", "record/", "__values__/", "torn/", "other codecs"] {
        assert!(message.contains(part), "{part} is not in {message}");
    }

    let draft = hierarchy(Format::Draft);
    let message = refusal(&draft, Migrator::new(draft.root()), ErrorKind::Unsupported);
    assert!(message.contains("zarrkit copy"), "{message}");
    let empty = Disk::new();
    refusal(&empty, Migrator::new(empty.root()), ErrorKind::NotFound);
}

#[test]
fn a_second_migration_undoes_no_edit_unless_told_to() {
    for edited in [Format::V2, Format::V3] {
        for prefer in [Format::V2, Format::V3] {
            let disk = hierarchy(Format::V2);
            consolidate(disk.root()).unwrap();
            migrate(Migrator::new(disk.root())).unwrap();
            // Other programs know of one format.
            let key = if edited == Format::V2 { "a/y/.zarray" } else { "a/y/zarr.json" };
            let mut document = disk.json(key);
            document["shape"] = json!([4, 3]);
            disk.set(key, document);

            let again = Migrator::new(disk.root()).remove_v2(true);
            let message = refusal(&disk, again.clone(), ErrorKind::AlreadyExists);
            assert!(message.contains(r#"a/y/zarr.json: "shape""#), "{message}");
            migrate(again.prefer(prefer)).unwrap();
            let shape = json!([if prefer == edited { 4 } else { 2 }, 3]);
            assert_eq!(disk.json("a/y/zarr.json")["shape"], shape);
            let copy = &disk.json("zarr.json")["consolidated_metadata"]["metadata"];
            assert_eq!(copy["a/y"]["shape"], shape);
        }
    }
}

#[test]
fn a_second_migration_takes_in_new_nodes_and_revives_no_deleted_one() {
    let disk = hierarchy(Format::V2);
    consolidate(disk.root()).unwrap();
    migrate(Migrator::new(disk.root())).unwrap();
    disk.set("a/old/.zarray", zarray(json!("<i2"), json!(0)));
    Group::builder().create(disk.root().at("new")).unwrap();
    disk.delete_prefix("z").unwrap();

    migrate(Migrator::new(disk.root())).unwrap();
    let copy = disk.json("zarr.json")["consolidated_metadata"]["metadata"].take();
    let paths: Vec<_> = copy.as_object().unwrap().keys().collect();
    assert_eq!(paths, ["a", "a-z", "a/b", "a/b/x", "a/old", "a/y", "new"]);
}

#[test]
fn a_torn_zarr_json_is_replaced_only_on_request() {
    let disk = hierarchy(Format::V2);
    disk.set("zarr.json", "");
    refusal(&disk, Migrator::new(disk.root()), ErrorKind::Invalid);
    migrate(Migrator::new(disk.root()).prefer(Format::V2).remove_v2(true)).unwrap();
    assert_whole("", &Group::open(disk.root()).unwrap());
}

#[test]
fn nodes_that_are_only_in_the_consolidated_metadata_are_kept() {
    let is_document = |key: &String| key.contains(".z") && key != ".zmetadata";
    for stripped in ["", "a/y/"] {
        let disk = hierarchy(Format::V2);
        consolidate(disk.root()).unwrap();
        let keys = disk.contents().into_keys().filter(|key| key.starts_with(stripped));
        keys.filter(is_document).for_each(|key| disk.delete(&key).unwrap());
        assert_eq!(consolidate(disk.root()).unwrap(), 7);
        migrate(Migrator::new(disk.root()).remove_v2(true)).unwrap();
        assert_whole("", &Group::open(disk.root()).unwrap());
    }
}

#[test]
fn stale_consolidated_metadata_and_missing_groups_are_told_of() {
    let disk = hierarchy(Format::V2);
    consolidate(disk.root()).unwrap();
    disk.set("gap/x/.zarray", zarray(json!("<i2"), json!(0)));
    disk.set("gap/.zattrs", json!({"kept": true}));
    disk.set(".snapshot/x/.zarray", zarray(json!("<i2"), json!(0)));
    let warnings = migrate(Migrator::new(disk.root())).unwrap().join("\n");
    assert_eq!(disk.json("gap/zarr.json")["attributes"], json!({"kept": true}));
    assert!(warnings.contains("/gap becomes a group"), "{warnings}");
    assert!(warnings.contains("out of date, first at /gap/x"), "{warnings}");
    assert_eq!(Group::open(disk.root()).unwrap().descendants().unwrap().len(), 8);
}

#[test]
fn part_of_a_store_migrates_but_is_not_taken_from_its_v2_group() {
    let disk = hierarchy(Format::V2);
    let part = Migrator::new(disk.root().at("a"));
    refusal(&disk, part.clone().remove_v2(true), ErrorKind::Usage);
    migrate(part).unwrap();
    let rest = Migrator::new(disk.root()).plan().unwrap();
    assert!(rest.writes().eq(["z/zarr.json", "a-z/zarr.json", "zarr.json"]));
}

#[test]
fn consolidated_metadata_alone_describes_the_store_in_every_format() {
    for format in [Format::V2, Format::V3, Format::Draft] {
        let disk = hierarchy(format);
        let key = format.consolidated_key(&"".parse().unwrap()).unwrap();
        assert_eq!(consolidate(disk.root()).unwrap(), 7);
        let first = disk.contents();
        assert_eq!((consolidate(disk.root()).unwrap(), disk.contents()), (7, first));

        let is_document = |key: &String| key.contains(".z") || key.ends_with(".json");
        for other in disk.contents().into_keys().filter(is_document) {
            if other != key && other != "zarr.json" {
                disk.delete(&other).unwrap();
            }
        }
        let always = Config::default().with_consolidated(UseConsolidated::Always);
        assert_whole("", &Group::open(disk.root().with_config(always)).unwrap());
    }
}

#[test]
fn consolidating_again_mends_stale_and_torn_copies_at_every_level() {
    let disk = hierarchy(Format::V2);
    disk.set(".zmetadata", "{");
    assert_eq!(consolidate(disk.root().at("a")).unwrap(), 4);
    disk.set("a/y/.zattrs", json!({"edited": true}));
    disk.delete_prefix("a/b").unwrap();
    assert_eq!(consolidate(disk.root()).unwrap(), 5);
    assert_eq!(disk.json(".zmetadata")["metadata"]["a/y/.zattrs"], json!({"edited": true}));
    let nested = disk.json("a/.zmetadata")["metadata"].take();
    let keys: Vec<_> = nested.as_object().unwrap().keys().collect();
    assert_eq!(keys, [".zattrs", ".zgroup", "y/.zarray", "y/.zattrs"]);
}

#[test]
fn consolidating_refuses_an_array_and_an_unreadable_node() {
    let disk = hierarchy(Format::V3);
    assert_eq!(consolidate(disk.root().at("z")).unwrap_err().kind(), ErrorKind::WrongKind);
    disk.set("a/y/zarr.json", "[");
    let before = disk.contents();
    assert_eq!(consolidate(disk.root()).unwrap_err().key(), Some("a/y/zarr.json"));
    assert_eq!(disk.contents(), before);
    let draft = hierarchy(Format::Draft);
    assert_eq!(consolidate(draft.root().at("a")).unwrap_err().kind(), ErrorKind::Usage);
}

/// A version 2 array of two chunks.
fn old_array(disk: &Arc<Disk>) -> Array {
    let builder = Array::builder(&[2], DataType::UINT8).chunks(&[1]).format(Format::V2);
    let array = builder.create(disk.root()).unwrap();
    array.write(.., [1_u8, 2]).unwrap();
    array
}

#[test]
fn an_edit_after_the_plan_was_made_is_not_lost() {
    let disk = Disk::new();
    let mut array = old_array(&disk);
    let plan = Migrator::new(disk.root()).remove_v2(true).plan().unwrap();
    array.append(0, [3_u8]).unwrap();
    let before = disk.contents();
    assert_eq!(plan.run().unwrap_err().kind(), ErrorKind::Changed);
    assert_eq!(disk.contents(), before);
}

#[test]
fn preferring_a_version_hides_no_chunks_that_were_appended_in_the_other() {
    for (grown, prefer) in [(".zarray", Format::V3), ("zarr.json", Format::V2)] {
        let disk = Disk::new();
        old_array(&disk);
        migrate(Migrator::new(disk.root())).unwrap();
        let mut document = disk.json(grown);
        document["shape"] = json!([3]);
        disk.set(grown, document);
        disk.put("2", &[&disk.get("1").unwrap().unwrap()]).unwrap();
        let migrator = Migrator::new(disk.root()).prefer(prefer).remove_v2(true);
        assert!(refusal(&disk, migrator, ErrorKind::AlreadyExists).contains("leaves out chunks"));
    }
}
