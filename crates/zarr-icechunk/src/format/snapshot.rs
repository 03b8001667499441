//! A snapshot file: every node of one version, and which manifests have each array's chunks.
//!
//! <https://icechunk.io/en/latest/reference/spec-v2-1/#snapshot-files>

use std::collections::BTreeMap;
use std::ops::Range;

use zarr_store::{Bytes, ErrorKind, key};

use super::fault::{Fault, Parsed};
use super::file::{FileType, unpack};
use super::flatbuffer::{Budget, Field, Table};
use super::metadata;
use crate::commit::Commit;
use crate::id::ObjectId;

// Snapshot
const ID: Field = Field(0, "id");
const PARENT_ID: Field = Field(1, "parent_id");
const NODES: Field = Field(2, "nodes");
const FLUSHED_AT: Field = Field(3, "flushed_at");
const MESSAGE: Field = Field(4, "message");
const METADATA: Field = Field(5, "metadata");
// NodeSnapshot, after its id. A union takes two fields.
const PATH: Field = Field(1, "path");
const USER_DATA: Field = Field(2, "user_data");
const NODE_TYPE: Field = Field(3, "node_data_type");
const NODE_DATA: Field = Field(4, "node_data");
// ArrayNodeData
const SHAPE: Field = Field(0, "shape");
const MANIFESTS: Field = Field(2, "manifests");
const SHAPE_V2: Field = Field(3, "shape_v2");
// DimensionShapeV2
const NUM_CHUNKS: Field = Field(1, "num_chunks");
// ManifestRef
const OBJECT_ID: Field = Field(0, "object_id");
const EXTENTS: Field = Field(1, "extents");

const ARRAY: u8 = 1;
const GROUP: u8 = 2;

/// A node keeps it when it is moved, and manifests know an array by it.
pub(crate) type NodeId = [u8; 8];

pub(crate) struct Node {
    /// Its `zarr.json`.
    pub(crate) document: Bytes,
    pub(crate) array: Option<ArrayNode>,
}

pub(crate) struct ArrayNode {
    pub(crate) id: NodeId,
    pub(crate) rank: usize,
    pub(crate) manifests: Vec<ManifestRef>,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ManifestRef {
    pub(crate) id: ObjectId,
    /// The cells of the array's grid that it covers. Its chunks outside these are not the array's.
    pub(crate) extents: Box<[Range<u32>]>,
}

impl ManifestRef {
    pub(crate) fn covers(&self, cell: &[u32]) -> bool {
        self.extents.iter().zip(cell).all(|(extent, index)| extent.contains(index))
    }
}

pub(crate) struct SnapshotFile {
    id: ObjectId,
    version: u8,
    buffer: Bytes,
}

impl SnapshotFile {
    pub(crate) fn parse(file: &Bytes, id: ObjectId) -> Parsed<Self> {
        let (version, buffer) = unpack(file, FileType::Snapshot)?;
        match ObjectId(ID.required(Table::root(&buffer)?.fixed(ID)?)?) {
            own if own == id => Ok(Self { id, version, buffer }),
            other => Err(Fault::damaged(format!("it holds the snapshot {other}"))),
        }
    }

    /// Only in version 1 does this have the parent.
    pub(crate) fn commit(&self) -> Parsed<Commit> {
        let root = Table::root(&self.buffer)?;
        Ok(Commit {
            id: self.id,
            parent: root.fixed(PARENT_ID)?.map(ObjectId),
            microseconds: root.u64(FLUSHED_AT)?,
            message: root.required_string(MESSAGE)?.into(),
            metadata: metadata::parse(root, METADATA, self.version, &Budget::of(&self.buffer))?,
        })
    }

    /// Each node by what its keys start with: nothing for the root, and otherwise as in `a/b/`.
    pub(crate) fn nodes(&self) -> Parsed<BTreeMap<String, Node>> {
        let (mut nodes, budget) = (BTreeMap::new(), &Budget::of(&self.buffer));
        for table in Table::root(&self.buffer)?.each_required(NODES)? {
            let table = table?;
            let (path, document) = (table.required_string(PATH)?, table.bytes(USER_DATA)?);
            let document = USER_DATA.required(document)?;
            budget.spend(path.len() + document.len())?;
            let Some(Ok(folder)) = path.strip_prefix('/').map(key::folder) else {
                return Err(Fault::damaged(format!("{path:?} is no path of a node")));
            };
            let array = match table.u8(NODE_TYPE, 0)? {
                ARRAY => Some(array_node(table, budget)?),
                GROUP => None,
                other => {
                    let message = format!("{path:?} has the unknown node type {other}");
                    return Err(Fault::new(ErrorKind::Unsupported, message));
                }
            };
            let node = Node { document: self.buffer.slice_ref(document), array };
            if nodes.insert(folder, node).is_some() {
                return Err(Fault::damaged(format!("it has two nodes at {path:?}")));
            }
        }
        Ok(nodes)
    }
}

fn array_node(node: Table<'_>, budget: &Budget) -> Parsed<ArrayNode> {
    let data = NODE_DATA.required(node.table(NODE_DATA)?)?;
    let counts = chunk_counts(data)?;
    budget.spend(size_of_val(&*counts))?;
    let mut manifests = Vec::new();
    for table in data.each_required(MANIFESTS)? {
        let table = table?;
        budget.spend(size_of::<ManifestRef>() + size_of_val(&*counts))?;
        let ranges = EXTENTS.required(table.vector::<8>(EXTENTS)?)?;
        if ranges.len() != counts.len() && !counts.is_empty() {
            let (path, rank) = (node.required_string(PATH)?, counts.len());
            let message = format!("{path:?} has {rank} axes, and a manifest {}", ranges.len());
            return Err(Fault::damaged(message));
        }
        // An array that has shrunk may keep the manifests of its former shape.
        let within_grid = |(&range, &count): (&[u8; 8], &u32)| {
            let from_and_to = u64::from_le_bytes(range);
            from_and_to as u32..count.min((from_and_to >> 32) as u32)
        };
        let extents: Box<[_]> = ranges.iter().zip(&counts).map(within_grid).collect();
        let id = ObjectId(OBJECT_ID.required(table.fixed(OBJECT_ID)?)?);
        if !extents.iter().any(Range::is_empty) {
            manifests.push(ManifestRef { id, extents });
        }
    }
    Ok(ArrayNode { id: ID.required(node.fixed(ID)?)?, rank: counts.len(), manifests })
}

/// How many chunks an array has along each axis.
fn chunk_counts(array: Table<'_>) -> Parsed<Vec<u32>> {
    if array.tables(SHAPE_V2)?.is_some() {
        return array.each(SHAPE_V2)?.map(|axis| axis?.u32(NUM_CHUNKS)).collect();
    }
    let count = |&axis: &[u8; 16]| {
        let lengths = u128::from_le_bytes(axis);
        let (array_length, chunk_length) = (lengths as u64, (lengths >> 64) as u64);
        array_length.div_ceil(chunk_length.max(1)).try_into().unwrap_or(u32::MAX)
    };
    Ok(SHAPE.required(array.vector(SHAPE)?)?.iter().map(count).collect())
}
