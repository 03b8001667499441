//! What each fuzz target checks, and its seeds. `docs/development.md` lists them.
//!
//! A check panics at a fault. The programs that libFuzzer drives are in `fuzz/targets`.

mod allocator;
mod chunk;
mod fills;
#[cfg(feature = "all-codecs")]
mod icechunk;
mod metadata;
mod mutate;
mod references;
mod selections;
mod suite;
mod types;

use std::fmt::Display;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs, panic};

use fastrand::Rng;
use zarrkit::Limits;

pub use self::allocator::Capped;
use self::mutate::Vocabulary;

/// Compressors, checksums, filters, number formats and zip archives.
pub static DECODERS: Target = Target::new(chunk::decoder_seeds, chunk::check_decoder);
/// Fill values of every type, in both formats.
pub static FILLS: Target = Target::new(fills::seeds, fills::check);
/// The metadata files of Icechunk repositories.
#[cfg(feature = "all-codecs")]
pub static ICECHUNK: Target = Target::new(icechunk::seeds, icechunk::check);
/// The compressors, filters and images of imagecodecs.
pub static IMAGECODECS: Target = Target::new(chunk::imagecodecs_seeds, chunk::check_imagecodecs);
/// The documents of a hierarchy, in every format.
pub static METADATA: Target = Target::new(metadata::seeds, metadata::check);
/// kerchunk's references, in JSON and in Parquet.
pub static REFERENCES: Target = Target::new(references::seeds, references::check);
/// The text of selections, and reading and writing through them.
pub static SELECTIONS: Target = Target::new(selections::seeds, selections::check);
/// Shards and their indexes.
pub static SHARDS: Target = Target::new(chunk::shard_seeds, chunk::check_shard);
/// Data types, in both formats and as people type them.
pub static TYPES: Target = Target::new(types::seeds, types::check);
/// Chunks of variable-length elements, the nested lists of `json2` and `msgpack2` among them.
pub static VLEN: Target = Target::new(chunk::vlen_seeds, chunk::check_vlen);

/// A check gives `None` for input that was refused, or that it has no use for.
type Check = fn(&[u8]) -> Option<()>;

/// One thing to fuzz.
#[derive(Debug)]
pub struct Target {
    seeds: fn() -> Vec<Vec<u8>>,
    check: Check,
    vocabulary: OnceLock<Vocabulary>,
}

impl Target {
    const fn new(seeds: fn() -> Vec<Vec<u8>>, check: Check) -> Self {
        Self { seeds, check, vocabulary: OnceLock::new() }
    }

    /// Makes the seeds, and writes them to the folder `FUZZ_SEEDS` if that variable is set.
    pub fn start(&self) {
        pass_over_decoders_panics();
        let seeds = (self.seeds)();
        self.vocabulary.get_or_init(|| Vocabulary::of(&seeds));
        let Some(folder) = env::var_os("FUZZ_SEEDS") else { return };
        for seed in seeds {
            let path = Path::new(&folder).join(format!("seed-{:016x}", hash(&seed)));
            fs::write(path, seed).expect("the folder for seeds can be written");
        }
    }

    /// Panics if `input` shows a fault. Gives whether it was accepted, and passed every check.
    pub fn check(&self, input: &[u8]) -> bool {
        (self.check)(input).is_some()
    }

    /// Changes the first `len` bytes of `buffer`, at times with `mutate_bytes`, and gives the new length.
    pub fn mutate(
        &self,
        buffer: &mut [u8],
        len: usize,
        seed: u32,
        mutate_bytes: impl Fn(&mut [u8], usize) -> usize,
    ) -> usize {
        let vocabulary = self.vocabulary.get().expect("the target has started");
        mutate::mutate(buffer, len, vocabulary, &mut Rng::with_seed(seed.into()), mutate_bytes)
    }
}

/// libFuzzer stops at any panic, but zarrkit turns those of these crates into errors.
fn pass_over_decoders_panics() {
    const DECODERS: [&str; 8] = [
        "brotli-",
        "hayro-jpeg2000-",
        "image-webp-",
        "jxl-",
        "parquet-",
        "png-",
        "weezl-",
        "zune-",
    ];
    let stop = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let mut folders = info.location().into_iter().flat_map(|it| it.file().split(['/', '\\']));
        if !folders.any(|folder| DECODERS.iter().any(|name| folder.starts_with(name))) {
            stop(info);
        }
    }));
}

/// Defines all that libFuzzer calls, for the [`Target`] of this name.
#[macro_export]
macro_rules! entry_points {
    ($target:ident) => {
        use $crate::{Capped, $target as TARGET};

        #[global_allocator]
        static ALLOCATOR: Capped = Capped;

        libfuzzer_sys::fuzz_target!(init: TARGET.start(), |input: &[u8]| {
            TARGET.check(input);
        });

        libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], len: usize, most: usize, seed: u32| {
            TARGET.mutate(&mut buffer[..most], len.min(most), seed, |buffer, len| {
                libfuzzer_sys::fuzzer_mutate(buffer, len, buffer.len())
            })
        });
    };
}

/// The longest seed.
const INPUT_BYTES: usize = 16 << 10;
/// The largest decoded chunk. It is small, so that a run is quick and any large allocation is a fault.
const CHUNK_BYTES: usize = 256 << 10;

fn limits() -> Limits {
    Limits::default().with_chunk_bytes(CHUNK_BYTES as u64).with_element_bytes(4096)
}

/// Most inputs are a header in JSON, a zero byte and a body.
fn join(header: impl Display, body: impl AsRef<[u8]>) -> Vec<u8> {
    [header.to_string().as_bytes(), b"\0", body.as_ref()].concat()
}

fn split(input: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

fn hash(input: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    hasher.finish()
}

/// Choices that depend only on the input, so that a finding can be repeated.
fn choices(input: &[u8]) -> Rng {
    Rng::with_seed(hash(input))
}

/// Checks that a message is fit for a terminal.
#[track_caller]
fn printable(message: impl Display) {
    let text = message.to_string();
    let is_raw = |it: char| it.is_control() && it != '\n';
    assert!(!text.is_empty() && !text.contains(is_raw), "the message {text:?}");
}

/// The value, or `None` once the refusal has been found fit to print.
#[track_caller]
fn accepted<T>(result: Result<T, impl Display>) -> Option<T> {
    result.map_err(printable).ok()
}

#[cfg(all(test, feature = "all-codecs"))]
mod seeds_pass {
    use super::*;

    /// Otherwise a change of format could leave a target refusing all its input, and finding nothing.
    macro_rules! most_seeds_pass {
        ($($name:ident: $target:ident),*) => {$(
            #[test]
            fn $name() {
                let seeds = ($target.seeds)();
                let passed = seeds.iter().filter(|seed| $target.check(seed)).count();
                assert!(passed >= 50.max(seeds.len() / 2), "{passed} of {} pass", seeds.len());
            }
        )*};
    }

    #[test]
    fn references() {
        let seeds = (REFERENCES.seeds)();
        assert!(seeds.len() > 15 && seeds.iter().all(|seed| REFERENCES.check(seed)));
    }

    most_seeds_pass!(
        decoders: DECODERS, fills: FILLS, icechunk: ICECHUNK, imagecodecs: IMAGECODECS,
        metadata: METADATA, selections: SELECTIONS,
        shards: SHARDS, types: TYPES, vlen: VLEN
    );
}
