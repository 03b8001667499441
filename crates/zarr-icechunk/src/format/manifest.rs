//! A manifest file: where the bytes of each chunk are. It is searched as it lies, and never unpacked.
//!
//! <https://icechunk.io/en/latest/reference/spec-v2-1/#chunk-manifest-files>

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use zarr_store::{Bytes, Checksum, Content, ErrorKind, Reference};
use zstd_safe::DCtx;

use super::fault::{Fault, Parsed};
use super::file::{FileType, unpack, zstd_fault};
use super::flatbuffer::{Budget, Field, Table, Tables};
use super::snapshot::NodeId;
use crate::id::ObjectId;

// Manifest
const ID: Field = Field(0, "id");
const ARRAYS: Field = Field(1, "arrays");
const LOCATION_DICTIONARY: Field = Field(2, "location_dictionary");
const COMPRESSION_ALGORITHM: Field = Field(3, "compression_algorithm");
// ArrayManifest
const NODE_ID: Field = Field(0, "node_id");
const REFS: Field = Field(1, "refs");
// ChunkRef
const INDEX: Field = Field(0, "index");
const INLINE: Field = Field(1, "inline");
const OFFSET: Field = Field(2, "offset");
const LENGTH: Field = Field(3, "length");
const CHUNK_ID: Field = Field(4, "chunk_id");
const LOCATION: Field = Field(5, "location");
const CHECKSUM_ETAG: Field = Field(6, "checksum_etag");
const CHECKSUM_LAST_MODIFIED: Field = Field(7, "checksum_last_modified");
const COMPRESSED_LOCATION: Field = Field(8, "compressed_location");

const ZSTD_DICTIONARY: u8 = 1;
const MAX_LOCATION_BYTES: usize = 8 << 10;

pub(crate) struct ManifestFile {
    buffer: Bytes,
    arrays: BTreeMap<NodeId, ArrayRefs>,
    /// It has the dictionary of the compressed locations, once one of them has been read.
    decompressor: Mutex<Option<DCtx<'static>>>,
}

struct ArrayRefs {
    refs: Tables,
    order: OnceLock<Parsed<()>>,
}

/// One chunk's entry in a manifest.
#[derive(Clone, Copy)]
pub(crate) struct ChunkRef<'a> {
    manifest: &'a ManifestFile,
    table: Table<'a>,
    index: &'a [[u8; 4]],
}

impl ManifestFile {
    pub(crate) fn parse(file: &Bytes, id: ObjectId) -> Parsed<Self> {
        let (_, buffer) = unpack(file, FileType::Manifest)?;
        let (root, budget) = (Table::root(&buffer)?, Budget::of(&buffer));
        let own = ObjectId(ID.required(root.fixed(ID)?)?);
        if own != id {
            return Err(Fault::damaged(format!("it holds the manifest {own}")));
        }
        let mut arrays = BTreeMap::new();
        for array in root.each_required(ARRAYS)? {
            let array = array?;
            let (node, refs) = (array.fixed(NODE_ID)?, REFS.required(array.tables(REFS)?)?);
            budget.spend(refs.count)?;
            let refs = ArrayRefs { refs, order: OnceLock::new() };
            if arrays.insert(NODE_ID.required(node)?, refs).is_some() {
                return Err(Fault::damaged("it lists an array twice"));
            }
        }
        Ok(Self { buffer, arrays, decompressor: Mutex::default() })
    }

    /// About the memory that it takes, or will take.
    pub(crate) fn footprint(&self) -> u64 {
        const DECOMPRESSOR_BYTES: u64 = 192 << 10;
        let dictionary = Table::root(&self.buffer).and_then(|it| it.bytes(LOCATION_DICTIONARY));
        self.buffer.len() as u64 + dictionary.ok().flatten().map_or(0, |_| DECOMPRESSOR_BYTES)
    }

    /// The entry of the chunk at `cell`, unless it is certain that there is none.
    pub(crate) fn find(&self, node: NodeId, cell: &[u32]) -> Parsed<Option<ChunkRef<'_>>> {
        let array = self.array(node)?;
        match self.search(array, cell)? {
            Ok(position) => self.chunk(array, position).map(Some),
            // A search may pass over a chunk that is out of place, which would read as the fill value.
            Err(_) => self.check_order(array, cell.len()).map(|()| None),
        }
    }

    /// The entries of an array with `rank` axes, in C order, from the first whose cell is not before
    /// `start`. That may have fewer axes.
    pub(crate) fn chunks<'a>(
        &'a self,
        node: NodeId,
        rank: usize,
        start: &[u32],
    ) -> Parsed<impl Iterator<Item = Parsed<ChunkRef<'a>>> + use<'a>> {
        let array = self.array(node)?;
        self.check_order(array, rank)?;
        let (Ok(first) | Err(first)) = self.search(array, start)?;
        Ok((first..array.refs.count).map(move |position| self.chunk(array, position)))
    }

    /// Answers as [`slice::binary_search`] does.
    fn search(&self, array: &ArrayRefs, cell: &[u32]) -> Parsed<Result<usize, usize>> {
        let (mut low, mut high) = (0, array.refs.count);
        while low < high {
            let middle = low.midpoint(high);
            match self.chunk(array, middle)?.cell().cmp(cell.iter().copied()) {
                Ordering::Less => low = middle + 1,
                Ordering::Greater => high = middle,
                Ordering::Equal => return Ok(Ok(middle)),
            }
        }
        Ok(Err(low))
    }

    fn array(&self, node: NodeId) -> Parsed<&ArrayRefs> {
        self.arrays.get(&node).ok_or_else(|| Fault::damaged("the array is not in it"))
    }

    #[inline]
    fn chunk(&self, array: &ArrayRefs, position: usize) -> Parsed<ChunkRef<'_>> {
        let table = array.refs.get(&self.buffer, position)?;
        Ok(ChunkRef { manifest: self, table, index: INDEX.required(table.vector(INDEX)?)? })
    }

    fn check_order(&self, array: &ArrayRefs, rank: usize) -> Parsed<()> {
        let check = || {
            let (mut previous, budget) = (None::<ChunkRef<'_>>, Budget::of(&self.buffer));
            for position in 0..array.refs.count {
                let chunk = self.chunk(array, position)?;
                budget.spend(rank)?;
                if chunk.index.len() != rank {
                    let found = chunk.index.len();
                    return Err(Fault::damaged(format!(
                        "a chunk has {found} axes, and not {rank}"
                    )));
                }
                if previous.replace(chunk).is_some_and(|it| it.cell().ge(chunk.cell())) {
                    return Err(Fault::damaged("its chunks are not in order"));
                }
            }
            Ok(())
        };
        array.order.get_or_init(check).clone()
    }

    fn decompress_location(&self, compressed: &[u8]) -> Parsed<String> {
        let mut slot = self.decompressor.lock().unwrap_or_else(PoisonError::into_inner);
        let decompressor = match &mut *slot {
            Some(decompressor) => decompressor,
            empty => empty.insert(self.new_decompressor()?),
        };
        let mut location = Vec::with_capacity(MAX_LOCATION_BYTES);
        decompressor.decompress(&mut location, compressed).map_err(zstd_fault)?;
        String::from_utf8(location).map_err(|_| Fault::damaged("a location is not UTF-8"))
    }

    fn new_decompressor(&self) -> Parsed<DCtx<'static>> {
        let root = Table::root(&self.buffer)?;
        let algorithm = root.u8(COMPRESSION_ALGORITHM, ZSTD_DICTIONARY)?;
        if algorithm != ZSTD_DICTIONARY {
            let message = format!("its locations have the unknown compression {algorithm}");
            return Err(Fault::new(ErrorKind::Unsupported, message));
        }
        let mut decompressor = DCtx::create();
        let dictionary = root.bytes(LOCATION_DICTIONARY)?.unwrap_or_default();
        decompressor.load_dictionary(dictionary).map_err(zstd_fault)?;
        Ok(decompressor)
    }
}

impl<'a> ChunkRef<'a> {
    /// Its index in the chunk grid.
    pub(crate) fn cell(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.index.iter().copied().map(u32::from_le_bytes)
    }

    /// How many bytes the chunk has. Unlike its content, this takes no decompressing.
    pub(crate) fn size(&self) -> Parsed<u64> {
        match self.table.bytes(INLINE)? {
            Some(bytes) => Ok(bytes.len() as u64),
            None => self.table.u64(LENGTH),
        }
    }

    /// If it is native, its file and its offset there.
    pub(crate) fn native(&self) -> Parsed<Option<(ObjectId, u64)>> {
        let offset = self.table.u64(OFFSET)?;
        Ok(self.table.fixed(CHUNK_ID)?.map(|id| (ObjectId(id), offset)))
    }

    /// If it is virtual, its location as that is stored, which may be compressed.
    pub(crate) fn stored_location(&self) -> Parsed<Option<&'a [u8]>> {
        Ok(self.table.bytes(COMPRESSED_LOCATION)?.or(self.table.bytes(LOCATION)?))
    }

    /// Its bytes, or where they are. `expand` makes a URL of the location of a virtual chunk.
    pub(crate) fn content(&self, expand: impl FnOnce(&str) -> Parsed<Arc<str>>) -> Parsed<Content> {
        let table = self.table;
        let location = match table.bytes(COMPRESSED_LOCATION)? {
            Some(compressed) => Some(self.manifest.decompress_location(compressed)?.into()),
            None => table.string(LOCATION)?.map(Cow::from),
        };
        let file = match (table.bytes(INLINE)?, table.fixed(CHUNK_ID)?, location) {
            (Some(bytes), None, None) => {
                return Ok(Content::Inline(self.manifest.buffer.slice_ref(bytes)));
            }
            (None, Some(id), None) => Reference::own(format!("chunks/{}", ObjectId(id))),
            (None, None, Some(location)) => {
                Reference::percent_encoded(expand(&location)?).with_checksum(self.checksum()?)
            }
            _ => {
                return Err(Fault::damaged(
                    "a chunk is not just one of inline, native and virtual",
                ));
            }
        };
        Ok(Content::Reference(file.with_range(table.u64(OFFSET)?, table.u64(LENGTH)?)))
    }

    fn checksum(&self) -> Parsed<Option<Checksum>> {
        let seconds = self.table.u32(CHECKSUM_LAST_MODIFIED)?;
        let tag = self.table.string(CHECKSUM_ETAG)?.map(|tag| Checksum::EntityTag(tag.into()));
        Ok(tag.or((seconds > 0).then_some(Checksum::LastModified(seconds.into()))))
    }
}
