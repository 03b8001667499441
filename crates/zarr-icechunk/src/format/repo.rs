//! The file `repo` of version 2: the branches, the tags and an outline of each commit.
//!
//! <https://icechunk.io/en/latest/reference/spec-v2-1/#repo-info-file>

use std::collections::BTreeMap;

use serde_json::Value;
use zarr_store::Bytes;

use super::fault::{Fault, Parsed};
use super::file::{FileType, unpack};
use super::flatbuffer::{Budget, Field, Table, Tables};
use super::{flexbuffer, metadata};
use crate::commit::Commit;
use crate::id::ObjectId;

// Repo
const TAGS: Field = Field(1, "tags");
const BRANCHES: Field = Field(2, "branches");
const SNAPSHOTS: Field = Field(4, "snapshots");
const CONFIG: Field = Field(9, "config");
// Ref
const NAME: Field = Field(0, "name");
const SNAPSHOT_INDEX: Field = Field(1, "snapshot_index");
// SnapshotInfo
const ID: Field = Field(0, "id");
const PARENT_OFFSET: Field = Field(1, "parent_offset");
const FLUSHED_AT: Field = Field(2, "flushed_at");
const MESSAGE: Field = Field(3, "message");
const METADATA: Field = Field(4, "metadata");

/// The `parent_offset` of the first snapshot, which is -1.
const NO_PARENT: u32 = u32::MAX;

pub(crate) struct RepoFile {
    buffer: Bytes,
    snapshots: Tables,
    pub(crate) branches: BTreeMap<String, ObjectId>,
    pub(crate) tags: BTreeMap<String, ObjectId>,
}

impl RepoFile {
    pub(crate) fn parse(file: &Bytes) -> Parsed<Self> {
        let (_, buffer) = unpack(file, FileType::Repo)?;
        let (root, budget) = (Table::root(&buffer)?, Budget::of(&buffer));
        let snapshots = SNAPSHOTS.required(root.tables(SNAPSHOTS)?)?;
        let refs = |field| -> Parsed<BTreeMap<_, _>> {
            let mut refs = BTreeMap::new();
            for table in root.each_required(field)? {
                let table = table?;
                let name = table.required_string(NAME)?;
                let id = id_at(&buffer, snapshots, table.u32(SNAPSHOT_INDEX)?)?;
                if refs.insert(budget.copy(name)?, id).is_some() {
                    return Err(Fault::damaged(format!("{name:?} is twice among its {}", field.1)));
                }
            }
            Ok(refs)
        };
        let (branches, tags) = (refs(BRANCHES)?, refs(TAGS)?);
        Ok(Self { buffer, snapshots, branches, tags })
    }

    /// A snapshot that has expired is not listed, though its file may still be there.
    pub(crate) fn lists(&self, id: ObjectId) -> Parsed<bool> {
        for index in 0..self.snapshots.count as u32 {
            if id_at(&self.buffer, self.snapshots, index)? == id {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(crate) fn commits(&self) -> Parsed<Vec<Commit>> {
        let budget = Budget::of(&self.buffer);
        let commit = |index| {
            let info = self.snapshots.get(&self.buffer, index)?;
            let parent = Some(info.u32(PARENT_OFFSET)?).filter(|&offset| offset != NO_PARENT);
            Ok(Commit {
                id: ObjectId(ID.required(info.fixed(ID)?)?),
                parent: parent.map(|at| id_at(&self.buffer, self.snapshots, at)).transpose()?,
                microseconds: info.u64(FLUSHED_AT)?,
                message: budget.copy(info.required_string(MESSAGE)?)?,
                metadata: metadata::parse(info, METADATA, 2, &budget)?,
            })
        };
        (0..self.snapshots.count).map(commit).collect()
    }

    /// The URL prefix of each virtual chunk container that has a name.
    pub(crate) fn containers(&self) -> Parsed<BTreeMap<String, String>> {
        let Some(config) = Table::root(&self.buffer)?.bytes(CONFIG)? else {
            return Ok(BTreeMap::new());
        };
        let config = flexbuffer::parse(config)
            .ok_or_else(|| Fault::damaged("its configuration is no FlexBuffer"))?;
        let named = |container: &Value| {
            Some((container["name"].as_str()?.into(), container["url_prefix"].as_str()?.into()))
        };
        let containers = config["virtual_chunk_containers"].as_object().into_iter().flatten();
        Ok(containers.filter_map(|(_, container)| named(container)).collect())
    }
}

fn id_at(buffer: &[u8], snapshots: Tables, index: u32) -> Parsed<ObjectId> {
    if index as usize >= snapshots.count {
        let message = format!("it refers to snapshot {index}, and lists {}", snapshots.count);
        return Err(Fault::damaged(message));
    }
    ID.required(snapshots.get(buffer, index as usize)?.fixed(ID)?).map(ObjectId)
}
