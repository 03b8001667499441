//! New arrays and copies have checksums, so a flipped bit is an error or changes nothing.

use std::sync::{LazyLock, Mutex};

use serde_json::{Value, json};
use zarrkit::{Array, ArrayBuilder, Block, Compressor, Config, Copier, DataType, Error, ErrorKind};
use zarrkit::{Digester, Format, Location, MemoryStore, Store};

/// They do not compress, so that most flipped bits leave a valid stream.
const VALUES: [u8; 12] = [201, 7, 88, 143, 250, 31, 99, 170, 5, 222, 61, 117];

fn root(store: &MemoryStore) -> Location {
    Location::new(store.clone()).with_config(Config::default().with_threads(1))
}

fn bytes(format: Format) -> ArrayBuilder {
    Array::builder(&[12], DataType::UINT8).format(format)
}

fn written(builder: ArrayBuilder) -> MemoryStore {
    let store = MemoryStore::new();
    let array = builder.create(root(&store)).unwrap();
    array.write(..7, &VALUES[..7]).unwrap();
    // A later handle has only the metadata to go by.
    Array::open(root(&store)).unwrap().write(7.., &VALUES[7..]).unwrap();
    store
}

fn copied(from: &MemoryStore, change: impl FnOnce(Copier) -> Copier) -> (MemoryStore, Vec<String>) {
    let to = MemoryStore::new();
    let plan = change(Copier::new(root(from))).start(root(&to)).unwrap();
    let warnings = plan.warnings().map(String::from).collect();
    plan.run().unwrap();
    (to, warnings)
}

fn codecs(store: &MemoryStore) -> Value {
    let document = |key| store.get(key).unwrap().map(|it| serde_json::from_slice(&it).unwrap());
    let (v3, v2): (Option<Value>, Option<Value>) = (document("zarr.json"), document(".zarray"));
    v3.map_or_else(
        || v2.map(|it| json!([it["filters"], it["compressor"]])).unwrap(),
        |it| it["codecs"].clone(),
    )
}

type Read = fn(&Array) -> Result<Vec<u8>, Error>;

const WHOLE: Read = |array| array.read(..);
const IN_PARTS: Read = |array| Ok([array.read::<Vec<u8>>(..5)?, array.read(5..)?].concat());
const IN_SLABS: Read = |array| {
    let slabs = array.read_slabs(..)?.map(|slab| Ok(slab?.elements().bytes().to_vec()));
    slabs.collect::<Result<Vec<_>, Error>>().map(|slabs| slabs.concat())
};
const IN_BLOCKS: Read = |array| {
    let values = Mutex::new(Vec::new());
    array.for_each_block(|block: Block<'_>| {
        values.lock().unwrap().extend(block.elements().bytes());
        Ok::<_, Error>(())
    })?;
    Ok(values.into_inner().unwrap())
};

/// It stands for the values if it is theirs.
const DIGEST: Read = |array| {
    static EXPECTED: LazyLock<MemoryStore> = LazyLock::new(|| written(bytes(Format::V3)));
    let digest = |location: Location| Digester::new(location).run()?.remove(0).1;
    let is_same = digest(array.into())? == digest(root(&EXPECTED))?;
    Ok(if is_same { VALUES.to_vec() } else { Vec::new() })
};

/// Of all the bits of the first chunk or shard, how many give other values when they are flipped.
fn unnoticed_flips(store: &MemoryStore, reads: &[Read]) -> usize {
    let array = Array::open(root(store)).unwrap();
    assert!(reads.iter().all(|read| read(&array).unwrap() == VALUES));
    let stored = |key| Some((key, store.get(key).unwrap()?));
    let (key, sound) = stored("c/0").or_else(|| stored("0")).unwrap();
    let is_unnoticed = |bit: &usize| {
        let mut flipped = sound.to_vec();
        flipped[bit / 8] ^= 1 << (bit % 8);
        store.put(key, &[&flipped]).unwrap();
        reads.iter().any(|read| match read(&array) {
            Ok(values) => values != VALUES,
            Err(error) => {
                let is_about_it = error.kind() != ErrorKind::Usage && error.key() == Some(key);
                assert!(is_about_it, "{error}");
                false
            }
        })
    };
    let count = (0..8 * sound.len()).filter(is_unnoticed).count();
    store.put(key, &[&sound]).unwrap();
    count
}

fn named(text: &str) -> Compressor {
    text.parse().unwrap()
}

#[test]
fn no_flipped_bit_in_a_new_array_goes_unnoticed_by_any_way_of_reading() {
    let v3 = ["zstd:5", "blosc", "lz4", "gzip"].map(|it| bytes(Format::V3).compressor(named(it)));
    let sharded = bytes(Format::V3).chunks(&[4]).shards(&[12]);
    let others = [
        bytes(Format::V3),
        bytes(Format::V2),
        bytes(Format::V2).compressor(Compressor::zstd(9)),
        sharded.clone().compressor(named("blosc")),
        sharded,
    ];
    for builder in v3.into_iter().chain(others) {
        let store = written(builder);
        let reads = [WHOLE, IN_PARTS, IN_SLABS, IN_BLOCKS, DIGEST];
        assert_eq!(unnoticed_flips(&store, &reads), 0, "{}", codecs(&store));
    }
}

#[test]
fn the_checksum_is_spelled_as_all_readers_take_it() {
    let zstd = json!({"name": "zstd", "configuration": {"level": 0, "checksum": true}});
    let (v2, v3) = (written(bytes(Format::V2)), written(bytes(Format::V3)));
    assert_eq!(codecs(&v3), json!([{"name": "bytes"}, zstd]));
    assert_eq!(codecs(&v2), json!([null, {"id": "zstd", "level": 0}]));
    assert_eq!(codecs(&copied(&v2, |copy| copy.format(Format::V3)).0), codecs(&v3));
    assert_eq!(codecs(&copied(&v3, |copy| copy.format(Format::V2)).0), codecs(&v2));

    let blosc = |format| codecs(&written(bytes(format).compressor(named("blosc"))));
    assert_eq!(blosc(Format::V3)[2], json!({"name": "crc32c"}));
    assert_eq!(
        [&blosc(Format::V2)[0], &blosc(Format::V2)[1]["id"]],
        [&json!(null), &json!("blosc")]
    );
}

#[test]
fn what_is_spelled_out_gets_no_checksum_added() {
    let v3 = || bytes(Format::V3);
    for builder in [
        v3().compressor(Compressor::NONE),
        v3().compressor(named("zstd:nochecksum")),
        v3().compressor(named(r#"{"id": "zstd", "level": 1}"#)),
        v3().codecs([json!({"name": "bytes"})]),
    ] {
        assert_eq!(unnoticed_flips(&written(builder), &[WHOLE]), 8 * VALUES.len());
    }
}

#[test]
fn a_new_compressor_keeps_the_checksum_in_either_format() {
    let sources = [
        bytes(Format::V3),
        bytes(Format::V2),
        bytes(Format::V2).compressor(named("zlib")),
        bytes(Format::V3).compressor(named("blosc")),
    ];
    for source in sources.map(written) {
        for name in ["zstd:9", "blosc", "none", r#"{"id": "zstd", "level": 2}"#, r#"{"id": "lz4"}"#]
        {
            for format in [Format::V2, Format::V3] {
                let (copy, warnings) =
                    copied(&source, |it| it.compressor(named(name)).format(format));
                let story = format!("{} to {}", codecs(&source), codecs(&copy));
                assert_eq!(unnoticed_flips(&copy, &[WHOLE]), 0, "{story}");
                let is_rare = format == Format::V2 && !name.contains("zstd");
                assert_eq!(warnings.len(), usize::from(is_rare), "{story}: {warnings:?}");
            }
        }
    }
}

#[test]
fn a_copy_drops_the_checksum_when_told_to_and_invents_no_rare_one() {
    let checked = written(bytes(Format::V3).compressor(named("blosc")));
    let (bare, warnings) = copied(&checked, |copy| copy.compressor(named("none:nochecksum")));
    assert_eq!((codecs(&bare), warnings), (json!([{"name": "bytes"}]), vec![]));

    // Its frames have no checksum, like those that zarr-python writes.
    let unchecked = written(bytes(Format::V3).compressor(named("zstd:nochecksum")));
    let (v2, _) = copied(&unchecked, |copy| copy.format(Format::V2));
    let (raw, warnings) = copied(&v2, |copy| copy.compressor(Compressor::NONE));
    assert_eq!((codecs(&raw), warnings), (json!([null, null]), vec![]));

    let (gained, _) = copied(&unchecked, |copy| copy.compressor(Compressor::zstd(0)));
    assert_eq!(unnoticed_flips(&gained, &[WHOLE]), 0);
}

#[test]
fn a_migrated_array_keeps_the_checksum_of_its_frames_and_gains_none() {
    let migrate = |store, remove_v2| {
        zarrkit::Migrator::new(root(store)).remove_v2(remove_v2).plan().unwrap().run().unwrap();
    };
    let checked = written(bytes(Format::V2));
    migrate(&checked, true);
    Array::open(root(&checked)).unwrap().write(.., &VALUES[..]).unwrap();
    assert_eq!(unnoticed_flips(&checked, &[WHOLE]), 0);

    let unchecked = written(bytes(Format::V3).compressor(named("zstd:nochecksum")));
    let (unchecked, _) = copied(&unchecked, |copy| copy.format(Format::V2));
    migrate(&unchecked, false);
    assert_eq!(codecs(&unchecked)[1]["configuration"]["checksum"], false);
    // The two documents still agree when a chunk has gained a checksum since.
    unchecked.put("0", &[&checked.get("0").unwrap().unwrap()]).unwrap();
    migrate(&unchecked, true);
    assert_eq!(WHOLE(&Array::open(root(&unchecked)).unwrap()).unwrap(), VALUES);
}

#[test]
fn damage_anywhere_in_a_large_chunk_fails_a_read_of_its_first_element() {
    const LENGTH: u64 = 8 << 20;
    for (format, name) in [(Format::V2, "zstd:1"), (Format::V3, "zstd:1"), (Format::V3, "blosc")] {
        let store = MemoryStore::new();
        let builder = Array::builder(&[LENGTH], DataType::UINT8).chunks(&[LENGTH]).format(format);
        let array = builder.compressor(named(name)).create(root(&store)).unwrap();
        array.write(LENGTH - 12.., &VALUES[..]).unwrap();
        let key = if format == Format::V2 { "0" } else { "c/0" };
        let mut stored = store.get(key).unwrap().unwrap().to_vec();
        let last = stored.iter().rposition(|&byte| byte == VALUES[5]).unwrap();
        stored[last] ^= 1;
        store.put(key, &[&stored]).unwrap();

        assert_eq!(array.read::<Vec<u8>>(..1).unwrap_err().kind(), ErrorKind::Damaged);
        let lent = array.for_each_block(|_| -> Result<(), Error> { panic!("a block was lent") });
        assert_eq!(lent.unwrap_err().kind(), ErrorKind::Damaged);
    }
}
