//! All that a copy takes in, as it was when the copy began.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Format, Node, Result};
use zarr_fill::FillValue;
use zarr_json::{Json, Report, quote};
use zarr_meta::{NodeDocument, NodePath};
use zarr_store::Address;

use super::listing::{Listing, is_small};
use super::mapping::Mapping;
use super::memory::Budget;
use super::packed::{PackedDocuments, Packer};
use super::role::Role;
use super::scan::{Found, Part, scan};
use super::subset::LeftOut;
use crate::convert::nodata;
use crate::snapshot::{self, Contents, Recheck, Snapshot};

/// What is kept for each node or file besides its path and documents, here and in the job.
const NODE_BYTES: u64 = 640;
const FILE_BYTES: u64 = 128;
/// Consolidated metadata is parsed and composed in one piece, at this many times its text.
const CONSOLIDATING: u64 = 20;
/// This much metadata is part of what the limit leaves for the program.
const UNCOUNTED_BYTES: u64 = 2 << 20;

/// A node and all below it. Paths and keys start from that node, and a group comes before what it holds.
#[derive(Debug)]
pub(super) struct Source {
    pub(super) root: Node,
    pub(super) left_out: LeftOut,
    listing: Listing,
    pub(super) arrays: Vec<SourceArray>,
    pub(super) groups: Vec<SourceGroup>,
    pub(super) files: BTreeSet<String>,
    pub(super) file_bytes: u64,
    /// The size and the key of the largest file.
    pub(super) largest_file: (u64, String),
    pub(super) warnings: Vec<String>,
    pub(super) state: SourceState,
    /// Whether the store tells of any write, so that the work of an earlier run can be trusted.
    pub(super) is_stamped: bool,
    /// Whether it has been [touched](Recheck::Touched) since the run that began the copy.
    was_touched: AtomicBool,
    pub(super) packer: Packer,
    /// The memory that all this takes, but for the documents.
    held_bytes: u64,
}

#[derive(Debug)]
pub(super) struct SourceArray {
    pub(super) path: NodePath,
    pub(super) document: PackedDocuments,
    pub(super) snapshot: Snapshot,
    pub(super) shape: Box<[u64]>,
    /// It is found only for a copy that depends on it.
    pub(super) role: Role,
    /// What the copy takes, unless that is all.
    pub(super) cut: Option<Mapping>,
    /// The attributes that the copy sets or removes, since it is only a part.
    pub(super) edits: Vec<(String, Option<Json>)>,
    /// Its fill value in version 3, if zero would hide pixels from GDAL.
    pub(super) spare_nodata: Option<FillValue>,
}

impl SourceArray {
    pub(super) fn mapping(&self) -> Mapping {
        self.cut.clone().unwrap_or_else(|| Mapping::whole(&self.shape))
    }
}

#[derive(Debug)]
pub(super) struct SourceGroup {
    pub(super) path: NodePath,
    /// With the attributes of its copy, if that is only a part.
    pub(super) document: PackedDocuments,
    pub(super) is_consolidated: bool,
}

/// What a journal keeps, to tell later whether the source is the same.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct SourceState {
    hash: String,
    #[serde(default)]
    touches: String,
    /// A moment before the source's chunks were first looked at.
    started: Option<SystemTime>,
}

impl Source {
    /// It gives up as soon as it has met more than fits in `budget`.
    pub(super) fn read(
        root: Node,
        left_out: &LeftOut,
        listing: Listing,
        budget: Budget,
    ) -> Result<Self> {
        let mut source = Self {
            root: root.clone(),
            left_out: left_out.clone(),
            listing: listing.clone(),
            arrays: Vec::new(),
            groups: Vec::new(),
            files: BTreeSet::new(),
            file_bytes: 0,
            largest_file: Default::default(),
            warnings: Vec::new(),
            state: SourceState { started: Some(SystemTime::now()), ..Default::default() },
            is_stamped: true,
            was_touched: false.into(),
            packer: Packer::default(),
            held_bytes: 0,
        };
        if !root.is_array() && !root.site().store().capabilities().can_list() {
            let warning = "the source cannot list its keys, so the copy has the nodes that \
                           consolidated metadata names, and no other nodes or files";
            source.warnings.push(warning.into());
        }
        // The outermost consolidated group that the scan is in.
        let mut holder = None;
        let (hash, touches) = scan(&root, left_out, &listing, |found| {
            source.add(found, &mut holder)?;
            source.left_of(budget).map(drop)
        })?;
        // A small cut spares the manifest a reading of all of it.
        if let Some(store) = root.site().store().as_virtual()
            && source.arrays.iter().all(|array| array.snapshot.is_listed)
        {
            for remark in store.manifest().absent_files(&root.path().key("")).block_on()? {
                source.warnings.push(format!("{}: {}", quote(remark.key()), remark.message()));
            }
        }
        source.state.hash = format!("{hash:032x}");
        source.state.touches = format!("{touches:016x}");
        Ok(source)
    }

    fn add(&mut self, found: Found, holder: &mut Option<NodePath>) -> Result<()> {
        let Found { part, contents, parent_format } = found;
        let is_implied = matches!(part, Part::Implied(_));
        let has_journal = contents.journal.is_some();
        self.add_files(contents, is_implied || matches!(part, Part::Folder))?;
        let (node, array) = match part {
            Part::Array(array, snapshot) => (array.node().clone(), Some((array, *snapshot))),
            Part::Group(node) | Part::Implied(node) => (node, None),
            Part::Folder => return Ok(()),
        };
        if has_journal {
            super::check_not_torn(node.site())?;
        }
        let (name, format) = (node.path(), node.format());
        if is_implied {
            self.warnings.push(format!("{name} becomes a group, since there are nodes below it"));
        } else if format != parent_format {
            let warning = format!("{name} is in format {format}, unlike its group");
            self.warnings.push(warning + ", and all of the copy is in one format");
        }
        let path = name.relative_to(self.root.path()).expect("it is a descendant");
        let document = self.packer.pack(node.document());
        let length = path.as_str().len() as u64;
        self.held_bytes += NODE_BYTES + length;
        holder.take_if(|holder| path.relative_to(holder).is_none());
        if holder.is_some() {
            self.held_bytes += CONSOLIDATING * (document.bytes() + length);
        }
        if let Some((array, snapshot)) = array {
            self.held_bytes += snapshot.heap_bytes();
            if !snapshot.is_listed {
                self.warnings.push(format!(
                    "{name} is too large to list for so small a cut, so any other files among its \
                     chunks are left out"
                ));
            }
            let (shape, role, edits) = (array.shape().into(), Role::default(), Vec::new());
            self.arrays.push(SourceArray {
                path,
                document,
                snapshot,
                shape,
                role,
                cut: None,
                edits,
                spare_nodata: None,
            });
        } else {
            let is_consolidated =
                has_consolidated(&node)? || path.is_root() && is_in_consolidated(&node)?;
            *holder = holder.take().or(is_consolidated.then(|| path.clone()));
            self.groups.push(SourceGroup { path, document, is_consolidated });
        }
        Ok(())
    }

    fn add_files(&mut self, contents: Contents, lacks_node: bool) -> Result<()> {
        let refuse = |problem| Err(Error::new(ErrorKind::Unsupported, problem));
        if let Some(path) = contents.unnamed {
            return refuse(format!(
                "{path:?} cannot be copied, since its name is not UTF-8: rename it"
            ));
        }
        if let Some(journal) = contents.journal.filter(|_| lacks_node) {
            let journal = quote(&journal);
            return refuse(format!(
                "{journal} is of an unfinished copy: finish that, or delete it"
            ));
        }
        if let Some((count, first)) = contents.outside {
            let first = quote(&first);
            self.warnings.push(match count {
                1 => format!("{first} is left out, as a chunk outside its array's shape"),
                _ => format!("{count} keys are left out, as chunks outside their array's shape: the first is {first}"),
            });
        }
        self.is_stamped &= contents.is_stamped;
        let prefix = self.root.path().key("");
        let store = self.root.site().store();
        let is_folder = || matches!(store.address(), Some(Address::Folder(_)));
        for (key, size) in contents.files {
            if NodePath::from_key(&key[prefix.len()..]).is_ok_and(|it| self.left_out.has(&it)) {
                continue;
            }
            // A folder lists broken links, pipes and files that may not be read.
            if is_folder() {
                store.open(&key).block_on()?;
            }
            if self.root.format() == Format::Draft && key.contains('/') {
                let key = quote(&key);
                return refuse(format!("{key} is among an array's chunks, and is none: move it"));
            }
            let key = key[prefix.len()..].to_owned();
            self.held_bytes += FILE_BYTES + 3 * key.len() as u64;
            self.file_bytes = self.file_bytes.saturating_add(size);
            if size > self.largest_file.0 {
                self.largest_file = (size, key.clone());
            }
            self.files.insert(key);
        }
        Ok(())
    }

    /// The arrays that were not listed, though the copy takes too much of them to do without.
    pub(super) fn worth_listing(&self) -> Result<BTreeSet<NodePath>> {
        let mut found = BTreeSet::new();
        for array in self.arrays.iter().filter(|array| !array.snapshot.is_listed) {
            let is_worth = !is_small(&array.mapping(), &self.open(array)?);
            found.extend(is_worth.then(|| array.path.clone()));
        }
        Ok(found)
    }

    /// Finds a fill value in version 3 for each array in which GDAL masks nothing.
    pub(super) fn find_spare_nodata(&mut self) -> Result<()> {
        for number in 0..self.arrays.len() {
            let array = &self.arrays[number];
            // One that does not open is reported when it is planned.
            let is_older = array.document.format() != Format::V3;
            let Some(Ok(opened)) = is_older.then(|| self.guarded(array)) else { continue };
            // To xarray the fill value is nothing, and not worth a sparse variable's gaps.
            let is_sparse = array.snapshot.stored.is_vastly_sparse(&opened);
            if nodata::is_lacking(opened.metadata())
                || nodata::is_lacking_on_map(opened.metadata()) && !is_sparse
            {
                let spare = nodata::spare_value(&opened).map_err(|it| self.explain(array, it))?;
                self.arrays[number].spare_nodata = spare;
            }
        }
        Ok(())
    }

    /// What `budget` leaves for chunks. The copy's documents take about as much as the source's.
    pub(super) fn left_of(&self, budget: Budget) -> Result<Budget> {
        let held = (self.held_bytes + 2 * self.packer.bytes()).saturating_sub(UNCOUNTED_BYTES);
        if held <= budget.usable() {
            return Ok(Budget(budget.0 - held));
        }
        let (nodes, files) = (self.arrays.len() + self.groups.len(), self.files.len());
        let message = format!(
            "the metadata of the first {nodes} nodes and {files} files already needs more memory \
             than --max-memory, {} bytes, allows: raise it, or copy a group at a time",
            budget.0
        );
        Err(Error::new(ErrorKind::TooLarge, message))
    }

    /// Those of the groups, and then those of the arrays.
    pub(super) fn paths(&self) -> impl Iterator<Item = &NodePath> {
        let groups = self.groups.iter().map(|group| &group.path);
        groups.chain(self.arrays.iter().map(|array| &array.path))
    }

    pub(super) fn documents_by_path(&self) -> HashMap<&NodePath, &PackedDocuments> {
        let groups = self.groups.iter().map(|group| &group.document);
        self.paths().zip(groups.chain(self.arrays.iter().map(|array| &array.document))).collect()
    }

    pub(super) fn unpack(
        &self,
        path: &NodePath,
        document: &PackedDocuments,
    ) -> Result<NodeDocument> {
        document.unpack(&self.root.path().join(path), self.root.site().config().limits())
    }

    /// The array as it was, whatever its store has now.
    pub(super) fn open(&self, array: &SourceArray) -> Result<Array> {
        let site = self.root.site().at(self.root.path().join(&array.path));
        Node::unsaved(site, self.unpack(&array.path, &array.document)?).into_array()
    }

    /// The same, such that a chunk which has gone is an error and not the fill value.
    pub(super) fn guarded(&self, array: &SourceArray) -> Result<Array> {
        array.snapshot.guard(&self.open(array)?)
    }

    /// The cause of `error`, which came of copying `array`: itself, or a change of the array.
    pub(super) fn explain(&self, array: &SourceArray, error: Error) -> Error {
        match self.open(array) {
            Ok(opened) => array.snapshot.explain(&opened, error).block_on(),
            Err(_) => error,
        }
    }

    /// Fails with [`ErrorKind::Changed`] unless all of it is still as it was.
    pub(super) fn check(&self) -> Result<Recheck> {
        let root = self
            .root
            .site()
            .open_node()
            .block_on()
            .and_then(|root| root.with_own_documents().block_on());
        let is_same =
            match root.and_then(|root| scan(&root, &self.left_out, &self.listing, |_| Ok(()))) {
                Ok((hash, touches)) if format!("{hash:032x}") == self.state.hash => {
                    if format!("{touches:016x}") == self.state.touches {
                        return Ok(Recheck::of(!self.was_touched()));
                    }
                    true
                }
                Err(error)
                    if error.kind() == ErrorKind::Store && !snapshot::may_mean_change(&error) =>
                {
                    return Err(error);
                }
                _ => false,
            };
        if let Some(started) = self.state.started {
            let is_taken =
                |key: &str| !NodePath::from_key(key).is_ok_and(|it| self.left_out.has(&it));
            snapshot::check_unwritten(&self.root, started, is_taken)?;
        }
        is_same.then_some(Recheck::Touched).ok_or_else(|| snapshot::changed(&self.root))
    }

    /// If so, what other runs have written can be trusted only once it is compared with the source.
    pub(super) fn was_touched(&self) -> bool {
        self.was_touched.load(Relaxed)
    }

    /// Fails with [`ErrorKind::Changed`] unless it is in the state that an `earlier` run found, and
    /// notes whether it [was touched](Self::was_touched).
    pub(super) fn check_same_as(&self, earlier: &SourceState) -> Result<()> {
        if earlier.hash != self.state.hash {
            return Err(has_changed("the source"));
        }
        self.was_touched.fetch_or(earlier.touches != self.state.touches, Relaxed);
        Ok(())
    }

    /// As [`check_same_as`](Self::check_same_as), and in a folder with a look at every small chunk too.
    pub(super) fn check_unchanged_since(&self, earlier: &SourceState) -> Result<()> {
        if let (Some(Address::Folder(root)), Some(started)) =
            (self.root.site().store().address(), earlier.started)
        {
            let folder = root.join(self.root.format().chunk_prefix(self.root.path()));
            for (path, is_written) in snapshot::touched_since(&folder, started) {
                let key = path.strip_prefix(&folder).unwrap_or(&path).to_string_lossy();
                if NodePath::new(&key).is_ok_and(|it| self.left_out.has(&it)) {
                    continue;
                }
                if is_written {
                    return Err(has_changed(&format!("{path:?}")));
                }
                self.was_touched.store(true, Relaxed);
            }
        }
        self.check_same_as(earlier)
    }
}

pub(super) fn has_changed(what: &str) -> Error {
    let message = format!(
        "{what} has changed since the copy began, so this is a different job: \
         use --overwrite without --resume"
    );
    Error::new(ErrorKind::Changed, message)
}

fn has_inline_consolidated(group: &Json) -> bool {
    group.get("consolidated_metadata").is_some_and(|consolidated| consolidated.is_object())
}

pub(super) fn has_consolidated(group: &Node) -> Result<bool> {
    match group.format() {
        Format::V3 => Ok(has_inline_consolidated(group.document().json())),
        _ => has_consolidated_at(group, group.path()),
    }
}

/// Whether a group above this one is consolidated.
fn is_in_consolidated(group: &Node) -> Result<bool> {
    let mut above = group.path().ancestors().into_iter();
    above.try_fold(false, |is_found, path| Ok(is_found || has_consolidated_at(group, &path)?))
}

fn has_consolidated_at(node: &Node, path: &NodePath) -> Result<bool> {
    let Some(key) = node.format().consolidated_key(path) else { return Ok(false) };
    Ok(match node.format() {
        Format::V3 => node
            .site()
            .read_json(&key, &mut Report::default())
            .block_on()?
            .as_ref()
            .is_some_and(has_inline_consolidated),
        _ => node.site().store().size(&key).block_on()?.is_some(),
    })
}
