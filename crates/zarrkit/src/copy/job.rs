//! All that a copy is to write, worked out from the source alone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3;
use zarr_json::escape;
use zarr_meta::{Consolidated, NodeDocument, NodePath};

use super::Copier;
use super::array::ArrayCopy;
use super::destination::{Footing, is_reserved};
use super::layout::Sharding;
use super::memory::{Budget, Cost, Footprint};
use super::route::{Hop, Router};
use super::source::Hierarchy;
use super::transfer::Method;
use crate::convert::group_in;
use crate::convert::to_v2::{is_dataset, xarray_mask};
use crate::{Array, Config, Error, ErrorKind, Format, Node, Result};

#[derive(Debug)]
pub(super) struct Job {
    /// The same for two jobs only if either can finish the other.
    pub(super) id: String,
    /// A moment before the source's chunks were first looked at.
    pub(super) started: SystemTime,
    pub(super) config: Config,
    pub(super) budget: Budget,
    pub(super) source: Node,
    pub(super) format: Format,
    pub(super) arrays: Vec<ArrayJob>,
    /// The documents of every node, by its path below the copy's root.
    pub(super) nodes: BTreeMap<NodePath, NodeDocument>,
    /// The keys below the copy's root that make its groups, in the order of writing.
    pub(super) group_keys: Vec<(String, Vec<u8>)>,
    /// The keys below the copy's root of the files that are no chunk or document.
    pub(super) files: BTreeSet<String>,
    pub(super) warnings: Vec<String>,
}

#[derive(Debug)]
pub(super) struct ArrayJob {
    /// Its path below the copy's root.
    pub(super) path: NodePath,
    pub(super) copy: ArrayCopy,
    pub(super) element_size: u64,
    pub(super) hops: Vec<Hop>,
}

impl Job {
    pub(super) fn new(copier: &Copier) -> Result<Self> {
        let started = SystemTime::now();
        let node = Node::open(&copier.source)?;
        let mut root = node.clone();
        let config = Budget(copier.max_memory).restrain(&root.site.config);
        root.site = root.site.with_config(config.into());
        let source = Hierarchy::read(&root)?;
        let arrays: Vec<_> = source.arrays.iter().map(|(_, array)| array.metadata()).collect();
        copier.chunks.iter().try_for_each(|shape| shape.check("chunks", &arrays))?;
        if let Sharding::Shape(shape) = &copier.sharding {
            shape.check("shards", &arrays)?;
        }
        let plan = |format| Self::in_format(copier, &node, &source, format, started);
        match copier.format {
            Some(Format::Draft) => Err(Error::usage("a copy is in format 2 or 3, not the draft")),
            Some(format) => plan(format),
            None if copier.is_import || node.format() == Format::Draft => {
                plan(Format::V3).or_else(|error| match error.kind() {
                    ErrorKind::Unsupported => {
                        let mut job = plan(Format::V2).map_err(|_| error.clone())?;
                        job.warnings.push(format!("the copy is in format 2, because of {error}"));
                        Ok(job)
                    }
                    _ => Err(error),
                })
            }
            None => plan(node.format()),
        }
    }

    fn in_format(
        copier: &Copier,
        node: &Node,
        source: &Hierarchy,
        format: Format,
        started: SystemTime,
    ) -> Result<Self> {
        if format != Format::V3 && matches!(copier.sharding, Sharding::Shape(_)) {
            return Err(Error::usage("format 2 has no shards: they need --zarr-format 3"));
        }
        let mut job = Self {
            id: String::new(),
            source: node.clone(),
            started,
            config: Budget(copier.max_memory).restrain(&node.site.config),
            budget: Budget(copier.max_memory),
            format,
            arrays: Vec::new(),
            nodes: BTreeMap::new(),
            group_keys: Vec::new(),
            files: BTreeSet::new(),
            warnings: source.warnings.clone(),
        };
        for path in source.paths() {
            check_name(path.name(), node.format(), format)?;
        }
        let mut siblings = BTreeMap::<_, Vec<_>>::new();
        for (path, array) in &source.arrays {
            siblings.entry(path.parent()).or_default().push(array);
        }
        let is_dataset: BTreeMap<_, _> = siblings
            .into_iter()
            .map(|(group, arrays)| {
                let arrays: Vec<_> = arrays.into_iter().map(Array::metadata).collect();
                // xarray opens only groups, so nothing but its mask says that a lone array is its own.
                let is_meant = group.is_some() || xarray_mask(arrays[0]).is_some();
                (group, is_meant && is_dataset(&arrays))
            })
            .collect();
        for (path, array) in &source.arrays {
            job.add_array(path, array, copier, is_dataset[&path.parent()])
                .map_err(|error| error.in_key(&array.node().key()))?;
        }
        job.add_groups(source)?;
        job.id = job.fingerprint(copier)?;
        Ok(job)
    }

    fn add_array(
        &mut self,
        path: &NodePath,
        source: &Array,
        copier: &Copier,
        is_variable: bool,
    ) -> Result<()> {
        let copy =
            ArrayCopy::new(source.clone(), copier, self.format, is_variable, path.is_root())?;
        let name = escape(&source.path().to_string());
        self.warnings.extend(copy.warnings.iter().map(|warning| format!("{name}: {warning}")));
        self.nodes.insert(path.clone(), copy.target.node().document().clone());
        let element_size = copy.stored.element_size(source);
        let hops = hops(&copy, element_size, self.budget)?;
        self.arrays.push(ArrayJob { path: path.clone(), copy, element_size, hops });
        Ok(())
    }

    /// A group comes after all that is below it, so the copy does not open until it is whole.
    fn add_groups(&mut self, source: &Hierarchy) -> Result<()> {
        for group in source.groups.iter().rev() {
            let document = group_in(self.format, group.node.document())?;
            let mut keys = document.documents(&group.path);
            self.nodes.insert(group.path.clone(), document);
            if let Some(key) =
                self.format.consolidated_key(&group.path).filter(|_| group.is_consolidated)
            {
                let below = self.nodes.iter().filter_map(|(path, document)| {
                    Some((path.relative_to(&group.path)?, document.clone()))
                });
                keys.retain(|(own, _)| *own != key);
                keys.push((key, Consolidated::new(self.format, below)?.to_bytes()?));
            }
            self.group_keys.extend(keys);
        }
        Ok(())
    }

    /// A hash of where the source is, its metadata, a sample of its chunks and the copy's metadata.
    fn fingerprint(&self, copier: &Copier) -> Result<String> {
        let mut hash = Xxh3::new();
        let mut add = |bytes: &[u8]| {
            hash.update(&(bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        };
        add(&Footing::of(&self.source)?.map(|footing| footing.to_bytes()).unwrap_or_default());
        add(&[copier.reencode.into()]);
        let documents = self.arrays.iter().flat_map(|ArrayJob { path, copy, .. }| {
            [&copy.source, &copy.target].map(|array| array.metadata().documents(path))
        });
        for (key, bytes) in documents.flatten().chain(self.group_keys.iter().cloned()) {
            add(key.as_bytes());
            add(&bytes);
        }
        for ArrayJob { copy: ArrayCopy { source, stored, .. }, .. } in &self.arrays {
            for cell in stored.samples(source) {
                let Some(blob) = source.store().open(&source.chunk_key(&cell))? else { continue };
                let mut start = vec![0; blob.size().min(4096) as usize];
                blob.read_at(0, &mut start)?;
                add(&blob.size().to_le_bytes());
                add(&start);
            }
        }
        Ok(format!("{:032x}", hash.digest128()))
    }

    /// The most that any one of the copy's chunks or shards can take.
    pub(super) fn value_cost(&self) -> Cost {
        let last_hops = self.arrays.iter().filter_map(|array| array.hops.last());
        Cost { per_task: last_hops.map(|hop| hop.cost.least()).max().unwrap_or(0), per_thread: 0 }
    }
}

fn check_name(name: &str, old: Format, new: Format) -> Result<()> {
    if is_reserved(name) {
        let message = format!("the name {} is kept for a copy's own use", zarr_json::quote(name));
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    if old != new && !name.is_empty() {
        crate::hierarchy::names::check_kept(new, name)?;
    }
    Ok(())
}

/// The passes over an array, each known to fit in memory.
fn hops(copy: &ArrayCopy, element_size: u64, budget: Budget) -> Result<Vec<Hop>> {
    let ArrayCopy { source, stored, target, method, .. } = copy;
    if source.shape().contains(&0) {
        return Ok(Vec::new());
    }
    let (from, to) = (Footprint::of(source, element_size)?, Footprint::of(target, element_size)?);
    let mut block = vec![1; source.shape().len()];
    let of_stored_size = |size| to.passing(size, *method, copy.fills_gaps());
    let cost = match method {
        Method::Values => {
            let is_sparse = stored.is_sparse() && !copy.fills_gaps();
            let router = Router { shape: source.shape(), element_size, budget, is_sparse };
            return router.route(&from, &to);
        }
        Method::Repack => {
            // A task takes all of a source shard, so that its index is read once.
            block = from.cell.iter().zip(&to.cell).map(|(old, new)| (old / new).max(1)).collect();
            from.repacking(&to, copy.fills_gaps())
        }
        // Chunks this large are few, and it pays to ask how well they compress.
        _ if of_stored_size(to.cell_bytes).least() > budget.usable() / 4 => {
            of_stored_size(stored.largest(source)?)
        }
        _ => of_stored_size(to.cell_bytes),
    };
    budget.check(cost)?;
    Ok(vec![Hop { cell: to.cell, block, cost }])
}
