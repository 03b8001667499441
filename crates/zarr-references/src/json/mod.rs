//! References in one JSON file.

mod generator;
mod list;
mod parse;
mod scan;
mod set;
mod table;

use std::collections::HashSet;
use std::fmt;
use std::io::Read;
use std::sync::Arc;

use zarr_json::Limits;
use zarr_store::{
    ByteRange, Content, Error, ErrorKind, Fetch, Listing, Manifest, Page, Reference,
    ReferencedFiles, Result, StoreFuture, key,
};

use self::set::{Set, Value};
use crate::common::{DESCRIPTION, HOW_TO_WRITE, damaged, in_set, spread};
use crate::compression::{decompressor, read_within};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The first request has all of most files, and a whole block of bzip2.
const HEAD_BYTES: u64 = 1 << 20;
/// How many of a generator's references stand for all.
const SAMPLE: u64 = 1 << 10;

/// A JSON file of references, in version 0 or 1.
///
/// A value that is malformed, or whose template cannot be filled in, is an error for its key only.
pub struct JsonReferences(Arc<Set>);

impl JsonReferences {
    /// Reads the store's own file of `files`. `None` means that it is absent, or is no references.
    pub async fn open(files: &ReferencedFiles, limits: &Limits) -> Result<Option<Self>> {
        let (limits, limit) = (*limits, limits.metadata_bytes());
        let request = Fetch::new(ByteRange::Span(0..HEAD_BYTES.min(limit))).with_size_limit(limit);
        let head = match files.fetch_own("", request).await {
            Ok(Some(head)) => head,
            Err(error) if error.kind() != ErrorKind::NotAValue && is_url_of_json(files) => {
                return Err(in_set(files, &error));
            }
            // A folder fails in as many ways as there are servers.
            _ => return Ok(None),
        };
        let read = async {
            if !starts_as_object(head.bytes())? {
                return Ok(None);
            }
            let bytes = match head.is_whole() {
                true => head.bytes().clone(),
                false => {
                    let gone = || Error::new(ErrorKind::Changed, "", "it has gone meanwhile");
                    files.get_own("", limit).await?.ok_or_else(gone)?
                }
            };
            files.unblock(move || Self::parse(&bytes, &limits)).await
        };
        read.await.map_err(|error| in_set(files, &error))
    }

    /// Parses a file, which may be compressed. `None` means that it is of some other kind.
    pub fn parse(bytes: &[u8], limits: &Limits) -> Result<Option<Self>> {
        if !starts_as_object(bytes)? {
            return Ok(None);
        }
        let mut decompressed = Vec::new();
        let bytes = match decompressor(bytes) {
            Some(reader) => {
                read_within(reader?, limits.metadata_bytes(), &mut decompressed)?;
                &decompressed
            }
            None => bytes,
        };
        let text = str::from_utf8(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes));
        let text = text.map_err(|error| damaged("", format!("it is not UTF-8: {error}")))?;
        Ok(parse::parse(text, limits)?.map(|set| Self(set.into())))
    }

    /// The values of each generator: all of them, or a sample.
    fn generated(&self, is_thorough: bool) -> impl Iterator<Item = Value> {
        self.0.generators.iter().enumerate().flat_map(move |(at, generator)| {
            let numbers = spread(generator.count(), if is_thorough { u64::MAX } else { SAMPLE });
            numbers.map(move |number| Value::Generated { generator: at, number })
        })
    }
}

/// Whether the name at the end of its URL is like `a.json` or `a.json.gz`.
fn is_url_of_json(files: &ReferencedFiles) -> bool {
    let name = files.name().to_ascii_lowercase();
    let has_extension = name.split('.').skip(1).any(|it| it == "json");
    files.path().is_none() && has_extension && !name.ends_with(".zarr")
}

fn starts_as_object(bytes: &[u8]) -> Result<bool> {
    let mut decompressed = Vec::new();
    let start = match decompressor(bytes) {
        Some(reader) => {
            // It may be only the start of the file.
            _ = reader?.take(1 << 10).read_to_end(&mut decompressed);
            &decompressed
        }
        None => bytes,
    };
    Ok(start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start().starts_with(b"{"))
}

impl fmt::Debug for JsonReferences {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JsonReferences").finish_non_exhaustive()
    }
}

impl Manifest for JsonReferences {
    fn description(&self) -> &str {
        DESCRIPTION
    }

    fn how_to_write(&self) -> &str {
        HOW_TO_WRITE
    }

    fn find<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Content>> {
        Box::pin(async { self.0.value(key).map(|value| self.0.content(key, value)).transpose() })
    }

    fn list<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Listing> {
        Box::pin(async { self.0.list(folder) })
    }

    fn walk(self: Arc<Self>, folder: String) -> StoreFuture<'static, Page> {
        Box::pin(async move {
            let positions = self.0.table.positions_under(&folder);
            Ok(self.0.clone().walk(folder, positions))
        })
    }

    fn references(&self, is_thorough: bool) -> StoreFuture<'_, Vec<Reference>> {
        Box::pin(async move {
            let set = &self.0;
            if is_thorough {
                set.check_listable("", &set.lazy)?;
            }
            let listed = (0..set.urls.len() as u32).map(Value::File);
            let contents =
                listed.chain(self.generated(is_thorough)).flat_map(|it| set.content("", it));
            let mut seen = HashSet::new();
            let references = contents.filter_map(|content| match content {
                Content::Reference(it) if seen.insert(it.url().clone()) => Some(it),
                _ => None,
            });
            Ok(references.collect())
        })
    }

    fn check<'a>(&'a self, folder: &'a str) -> StoreFuture<'a, Vec<Error>> {
        Box::pin(async move {
            let set = &self.0;
            let fault = |key: &str, value| {
                let malformed = key::check(key).map_err(|error| damaged(key, error.message()));
                malformed.and_then(|()| set.content(key, value)).err()
            };
            let listed = set.table.iter().filter(|(key, _)| key.starts_with(folder));
            let listed = listed.filter_map(|(key, value)| fault(key, *value));
            // One fault of a generator stands for its others.
            let generated = set.lazy.iter().filter_map(|&at| {
                let generator = &set.generators[at];
                spread(generator.count(), SAMPLE).find_map(|number| {
                    let key = generator.key(number, &set.templates).ok()?;
                    let value = Value::Generated { generator: at, number };
                    key.starts_with(folder).then(|| fault(&key, value))?
                })
            });
            Ok(listed.chain(generated).collect())
        })
    }
}
