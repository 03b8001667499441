//! The branches and tags of version 1, each of which is a small file under `refs/`.
//!
//! <https://icechunk.io/en/latest/reference/spec-v1/#reference-files>

use std::collections::BTreeMap;

use futures_util::future::{try_join, try_join_all};
use serde_json::Value;
use zarr_store::{ReferencedFiles, Result};

use crate::format::Fault;
use crate::id::ObjectId;

/// Every repository of version 1 has it.
pub(crate) const MAIN: &str = "refs/branch.main/ref.json";
pub(crate) const MAX_BYTES: u64 = 64 << 10;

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
    let key = format!("refs/{}{name}/ref.json", kind.prefix());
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
    let ids = try_join_all(names.iter().map(|name| read(files, kind, name))).await?;
    Ok(names.into_iter().zip(ids).filter_map(|(name, id)| Some((name.into(), id?))).collect())
}
