//! The branches and tags of version 1, each of which is a small file under `refs/`.
//!
//! <https://icechunk.io/en/latest/reference/spec-v1/#reference-files>

use std::borrow::Cow;
use std::collections::BTreeMap;

use futures_util::future::{try_join, try_join_all};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use zarr_store::{ReferencedFiles, Result};

use crate::format::Fault;
use crate::id::ObjectId;

/// Every repository of version 1 has it.
pub(crate) const MAIN: &str = "refs/branch.main/ref.json";
pub(crate) const MAX_BYTES: u64 = 64 << 10;

/// Where Icechunk writes through `object_store`, as in a folder, that escapes these in a name, and all
/// that is not ASCII. Its own S3 client escapes nothing.
const ESCAPED: &AsciiSet = &CONTROLS
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'*')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}')
    .add(b'~');

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RefKind {
    Branch,
    Tag,
}

impl RefKind {
    fn prefix(self) -> &'static str {
        match self {
            Self::Branch => "branch.",
            Self::Tag => "tag.",
        }
    }
}

pub(crate) fn parse(file: &[u8]) -> Option<ObjectId> {
    ObjectId::parse(serde_json::from_slice::<Value>(file).ok()?["snapshot"].as_str()?)
}

/// The snapshot of a branch or a tag, unless there is none of this name.
pub(crate) async fn read(
    files: &ReferencedFiles,
    kind: RefKind,
    name: &str,
) -> Result<Option<ObjectId>> {
    if name.contains(['/', '\0']) {
        return Ok(None);
    }
    let escaped = escape(name);
    match read_folder(files, kind, &escaped).await? {
        None if escaped != name => read_folder(files, kind, name).await,
        found => Ok(found),
    }
}

fn escape(name: &str) -> Cow<'_, str> {
    utf8_percent_encode(name, ESCAPED).into()
}

/// The name that is `stored` so in its folder's.
fn unescape(stored: &str) -> String {
    let name = percent_decode_str(stored).decode_utf8_lossy();
    if escape(&name) == stored { name.into() } else { stored.into() }
}

async fn read_folder(
    files: &ReferencedFiles,
    kind: RefKind,
    stored: &str,
) -> Result<Option<ObjectId>> {
    let key = format!("refs/{}{stored}/ref.json", kind.prefix());
    // A deleted tag keeps its file, so that its name cannot be used again.
    let is_deleted = async {
        let tombstone = format!("{key}.deleted");
        Ok(kind == RefKind::Tag && files.get_own(&tombstone, MAX_BYTES).await?.is_some())
    };
    let (Some(file), false) = try_join(files.get_own(&key, MAX_BYTES), is_deleted).await? else {
        return Ok(None);
    };
    parse(&file).map(Some).ok_or_else(|| Fault::damaged("it names no snapshot").in_file(&key))
}

/// Each branch or each tag.
pub(crate) async fn list(
    files: &ReferencedFiles,
    kind: RefKind,
) -> Result<BTreeMap<String, ObjectId>> {
    let listing = files.list_own("refs/").await?;
    let names = listing.folders().filter_map(|folder| folder.strip_prefix(kind.prefix()));
    let names: Vec<_> = names.collect();
    let ids = try_join_all(names.iter().map(|name| read_folder(files, kind, name))).await?;
    Ok(names.into_iter().zip(ids).filter_map(|(name, id)| Some((unescape(name), id?))).collect())
}
