//! Digests, against the manual's definition worked out by long division.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sha2::{Digest as _, Sha256};
use zarrkit::store::{self, Bytes};
use zarrkit::{
    Array, ByteOrder, DataType, Digester, ErrorKind, Format, Location, MemoryStore, Store,
};

const PRIME: u128 = 133_628_573_008_120_843_482_460_046_645_233_836_779;

fn hash(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

fn defined(data_type: &str, shape: &[u64], bytes: &[u8]) -> String {
    let bits = bytes.iter().rev().flat_map(|byte| (0..8).rev().map(move |bit| byte >> bit & 1));
    let remainder = bits.fold(0, |remainder, bit| (2 * remainder + u128::from(bit)) % PRIME);
    hash(&format!("array {data_type} {} {remainder}", format!("{shape:?}").replace(' ', "")))
}

fn digest(location: &Location) -> String {
    Digester::new(location).run().unwrap().remove(0).1.unwrap().to_string()
}

fn memory() -> Location {
    Location::new(MemoryStore::new())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_layout_gives_the_defined_digest(
        axes in prop::collection::vec((0_u64..7, 1_u64..5), 0..4),
        pattern in prop::collection::vec(prop_oneof![Just(-3), Just(-3), any::<i16>()], 1..40),
        layout in 0..4,
    ) {
        let (shape, chunks): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
        let count = shape.iter().product::<u64>() as usize;
        let values: Vec<i16> = pattern.into_iter().cycle().take(count).collect();
        let builder = Array::builder(&shape, DataType::INT16).chunks(&chunks).fill_value(-3);
        let builder = match layout {
            0 => builder.format(Format::V2).fortran_order(true),
            1 => builder.byte_order(ByteOrder::Big),
            2 => builder.shards(&chunks.iter().map(|length| 2 * length).collect::<Vec<_>>()),
            _ => builder,
        };
        let store = memory();
        builder.create(&store).unwrap().write(.., &values).unwrap();
        let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        prop_assert_eq!(digest(&store), defined("int16", &shape, &bytes));
    }
}

#[test]
fn strings_stand_in_by_their_hashes_and_groups_name_their_children() {
    let (root, names) = (memory(), ["", "naïve", "", "b"]);
    let builder = Array::builder(&[4], DataType::STRING).chunks(&[1]);
    builder.create(root.at("g/names")).unwrap().write(.., names).unwrap();
    Array::builder(&[], DataType::UINT8).fill_value(9).create(root.at("g-0")).unwrap();

    let stand_ins: Vec<_> = names.iter().flat_map(|it| Sha256::digest(it)[..16].to_vec()).collect();
    let group = hash(&format!("group 5:names={}", defined("string", &[4], &stand_ins)));
    assert_eq!(
        digest(&root),
        hash(&format!("group 1:g={group} 3:g-0={}", defined("uint8", &[], &[9])))
    );
}

#[test]
fn a_sparse_array_takes_only_as_long_as_its_stored_chunks() {
    let digest_with = |chunks: &[u64], last: u8| {
        let store = memory();
        let builder = Array::builder(&[1_000_000; 2], DataType::UINT8).fill_value(1);
        builder.chunks(chunks).create(&store).unwrap().write((-1, -1), [last]).unwrap();
        digest(&store)
    };
    assert_eq!(digest_with(&[1, 1], 2), digest_with(&[30, 7], 2));
    assert_ne!(digest_with(&[1, 1], 2), digest_with(&[1, 1], 3));
}

#[derive(Debug, Default)]
struct Counting {
    values: MemoryStore,
    reads: Mutex<HashMap<String, u32>>,
}

impl Store for Counting {
    fn get(&self, key: &str) -> store::Result<Option<Bytes>> {
        *self.reads.lock().unwrap().entry(key.into()).or_default() += 1;
        self.values.get(key)
    }
}

#[test]
fn each_chunk_is_read_once_even_if_chunks_are_columns() {
    let values = MemoryStore::new();
    let filled = Arc::new(values);
    let builder = Array::builder(&[50, 6], DataType::UINT8).chunks(&[50, 1]);
    builder.create(Location::new(filled.clone())).unwrap().write(.., [1_u8; 300]).unwrap();
    let values = Arc::into_inner(filled).unwrap();
    let store = Arc::new(Counting { values, reads: Mutex::default() });

    assert_eq!(digest(&Location::new(store.clone())), defined("uint8", &[50, 6], &[1; 300]));
    let reads = store.reads.lock().unwrap();
    // Four are sampled before and after too, to tell that the store has not changed. One more
    // shows how the keys are named, since this store cannot list.
    assert_eq!((0..6).map(|column| reads[&format!("c/0/{column}")]).sum::<u32>(), 6 + 2 * 4 + 1);
}

#[test]
fn progress_ends_at_its_total_and_can_cancel() {
    let store = memory();
    Array::builder(&[8], DataType::UINT16).chunks(&[2]).create(&store).unwrap();
    let run = |limit: u64| {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let log = seen.clone();
        let digester = Digester::new(&store).on_progress(move |progress| {
            log.lock().unwrap().push((progress.done(), progress.total()));
            if progress.done() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let kind = digester.run().err().map(|error| error.kind());
        (kind, seen.lock().unwrap().pop().unwrap())
    };
    assert_eq!(run(u64::MAX), (None, (16, 16)));
    assert_eq!(run(8), (Some(ErrorKind::Cancelled), (8, 16)));
}
