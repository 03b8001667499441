//! All that a copy is to write, worked out from the source alone.
//!
//! Every array is planned once to check it, but only an outline of each is kept. The rest is worked
//! out again when the array's turn comes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use xxhash_rust::xxh3::Xxh3;
use zarr_array::hierarchy::Site;
use zarr_array::schedule::BlockOn;
use zarr_array::{Config, Error, ErrorKind, Format, Node, Result};
use zarr_conventions::cf::Variables;
use zarr_conventions::xarray::{self, MASK_ATTRIBUTE};
use zarr_dtype::Kind;
use zarr_json::{escape, quote};
use zarr_meta::{Consolidated, NodeDocument, NodePath};

use super::Copier;
use super::array::ArrayCopy;
use super::destination::ResolvedAddress;
use super::encoding::Encoding;
use super::layout::Sharding;
use super::listing::Listing;
use super::lossy::keeps_masks;
use super::memory::{Budget, Cost};
use super::names::{SimilarNames, check_name};
use super::ozx;
use super::packed::{PackedDocuments, Packer};
use super::pass::ArrayPass;
use super::rechunk::PassPlan;
use super::source::{Source, SourceArray};
use super::subset::LeftOut;
use crate::convert::group_in;
use crate::convert::ome::{Level, OmeConversion};
use crate::named::parent;

#[derive(Debug)]
pub(super) struct Job {
    /// The same for two jobs only if either can finish the other, given a source in the same state.
    pub(super) id: String,
    pub(super) config: Config,
    /// What the limit on memory leaves for chunks.
    pub(super) budget: Budget,
    pub(super) source: Source,
    pub(super) format: Format,
    /// One for each of the source's arrays.
    pub(super) arrays: Vec<Outline>,
    /// One for each of the source's groups, without consolidated metadata.
    groups: Vec<PackedDocuments>,
    /// The keys below the copy's root that make its groups, in the order of writing.
    pub(super) group_keys: Vec<(String, Vec<u8>)>,
    similar_names: SimilarNames,
    pub(super) warnings: Vec<String>,
    copier: Copier,
}

/// What is kept of the plan for an array.
#[derive(Debug)]
pub(super) struct Outline {
    pub(super) document: PackedDocuments,
    is_variable: bool,
    level: Option<Level>,
    /// Whether it keeps its own codecs, in place of a lossy compressor.
    is_spared: bool,
    pub(super) element_size: u64,
    pub(super) plans: Box<[PassPlan]>,
    /// How many tasks each pass has.
    pub(super) tasks: Box<[u64]>,
    /// The work, as progress counts it.
    pub(super) bytes: u64,
}

/// What a job has that depends on its format.
#[derive(Default)]
struct Planned {
    arrays: Vec<Outline>,
    groups: Vec<PackedDocuments>,
    similar_names: SimilarNames,
    warnings: Vec<String>,
}

impl Job {
    pub(super) fn new(copier: &Copier) -> Result<Self> {
        let mut root = Node::open(&copier.source)?.with_own_documents().block_on()?;
        let config = Budget(copier.max_memory).restrain(root.site().config());
        // So that an array with an unknown codec opens, to be copied as bytes.
        let codecs = config.codecs().clone().with_stand_ins();
        let config = config.with_codecs(codecs);
        root = root.with_config(config.clone());
        let source = read_source(root.with_listing_tried().block_on(), copier)?;
        let budget = source.left_of(Budget(copier.max_memory))?;
        let plan =
            |format| Ok::<_, Error>((format, Planned::new(copier, &source, format, budget)?));
        let (format, Planned { arrays, groups, similar_names, warnings }) = match copier.format {
            Some(Format::Draft) => Err(Error::usage("a copy is in format 2 or 3, not the draft")),
            Some(format) => plan(format),
            None if copier.is_import || source.root.format() == Format::Draft => plan(Format::V3)
                .or_else(|error| match error.kind() {
                    ErrorKind::Unsupported => {
                        let (format, mut planned) = plan(Format::V2).map_err(|_| error.clone())?;
                        planned
                            .warnings
                            .push(format!("the copy is in format 2, because of {error}"));
                        Ok((format, planned))
                    }
                    _ => Err(error),
                }),
            None => plan(source.root.format()),
        }?;
        let (id, group_keys, copier) = (String::new(), Vec::new(), copier.clone());
        let mut job = Self {
            id,
            config,
            budget,
            source,
            format,
            arrays,
            groups,
            group_keys,
            similar_names,
            warnings,
            copier,
        };
        job.group_keys = job.compose_groups()?;
        job.id = job.fingerprint()?;
        Ok(job)
    }

    /// The whole plan for the array with this number.
    pub(super) fn array_copy(&self, number: usize) -> Result<ArrayCopy> {
        let (array, outline) = (&self.source.arrays[number], &self.arrays[number]);
        let copier = &sparing(&self.copier, outline.is_spared);
        ArrayCopy::new(
            self.source.guarded(array)?,
            array,
            copier,
            self.format,
            outline.is_variable,
        )?
        .into_level(outline.level.as_ref(), outline.is_variable)
    }

    /// All of the work, as progress counts it.
    pub(super) fn bytes(&self) -> u64 {
        self.arrays
            .iter()
            .map(|array| array.bytes)
            .fold(self.source.file_bytes, u64::saturating_add)
    }

    /// The key below the copy's root, and the bytes, of each of its documents.
    pub(super) fn documents(&self) -> impl Iterator<Item = (String, &[u8])> {
        let arrays = self.source.arrays.iter().zip(&self.arrays);
        let arrays = arrays.flat_map(|(array, outline)| outline.document.documents(&array.path));
        arrays.chain(self.group_keys.iter().map(|(key, bytes)| (key.clone(), &bytes[..])))
    }

    /// The copy's documents for each node, by its path below the copy's root.
    fn packed(&self) -> impl Iterator<Item = (&NodePath, &PackedDocuments)> {
        let arrays = self.arrays.iter().map(|array| &array.document);
        self.source.paths().zip(self.groups.iter().chain(arrays))
    }

    /// The same, parsed one at a time, since that takes many times the memory.
    pub(super) fn each_node(&self) -> impl Iterator<Item = Result<(NodePath, NodeDocument)>> {
        self.packed().map(|(path, it)| Ok((path.clone(), it.unpack(path, self.config.limits())?)))
    }

    /// A group comes after all that is below it, so the copy does not open until it is whole.
    fn compose_groups(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let has_consolidated = self.source.groups.iter().any(|group| group.is_consolidated);
        let all = self.packed().filter(|_| has_consolidated);
        let by_prefix: BTreeMap<_, _> = all.map(|node| (node.0.key(""), node)).collect();
        let mut keys = Vec::new();
        for (group, document) in self.source.groups.iter().zip(&self.groups).rev() {
            let consolidated =
                self.format.consolidated_key(&group.path).filter(|_| group.is_consolidated);
            let own = document.documents(&group.path).into_iter();
            let own = own.filter(|(key, _)| Some(key) != consolidated.as_ref());
            keys.extend(own.map(|(key, bytes)| (key, bytes.to_vec())));
            let Some(key) = consolidated else { continue };
            let below = by_prefix.range(group.path.key("")..).map_while(|(_, (path, document))| {
                let relative = path.relative_to(&group.path)?;
                Some(document.unpack(path, self.config.limits()).map(|it| (relative, it)))
            });
            let below = below.collect::<Result<Vec<_>>>()?;
            keys.push((key, Consolidated::new(self.format, below)?.to_bytes()?));
        }
        Ok(keys)
    }

    /// A hash of where the source is, what is taken from it, its metadata and the copy's.
    fn fingerprint(&self) -> Result<String> {
        let mut hash = Xxh3::new();
        let mut add = |bytes: &[u8]| {
            hash.update(&(bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        };
        add(&ResolvedAddress::of(&self.source.root)?
            .map(|address| address.to_bytes())
            .unwrap_or_default());
        add(&[self.copier.reencode.into()]);
        self.copier.append.iter().for_each(|dimension| add(dimension.as_bytes()));
        for (array, outline) in self.source.arrays.iter().zip(&self.arrays) {
            array.cut.iter().for_each(|cut| add(format!("{:?}", cut.taken()).as_bytes()));
            let documents =
                [&array.document, &outline.document].map(|it| it.documents(&array.path));
            for (key, bytes) in documents.into_iter().flatten() {
                add(key.as_bytes());
                add(bytes);
            }
        }
        for (key, bytes) in &self.group_keys {
            add(key.as_bytes());
            add(bytes);
        }
        Ok(format!("{:032x}", hash.digest128()))
    }

    /// Refuses a store that cannot take the copy. `spare` is a free folder in it, for trials.
    pub(super) fn check_store(&self, spare: &Site) -> Result<()> {
        const MIB: u64 = 1 << 20;
        let (size, key) = &self.source.largest_file;
        // A remote store takes a value in one piece, and makes a copy of it.
        let needed = size.saturating_mul(2);
        if spare.store().is_remote() && needed > self.budget.usable().max(MIB) {
            let message = format!(
                "the file {} needs {} MiB of memory to copy to a remote store: raise --max-memory",
                quote(key),
                needed.div_ceil(MIB)
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        self.similar_names.check_told_apart(spare)
    }

    /// The most that any one of the copy's chunks, shards or files can take.
    pub(super) fn value_cost(&self) -> Cost {
        let last_plans = self.arrays.iter().filter_map(|array| array.plans.last());
        let chunks = last_plans.map(|pass| pass.cost.least());
        Cost { per_task: chunks.fold(self.source.largest_file.0, u64::max), per_thread: 0 }
    }
}

impl Planned {
    fn new(copier: &Copier, source: &Source, format: Format, budget: Budget) -> Result<Self> {
        if format != Format::V3 && matches!(copier.sharding, Sharding::Shape(_) | Sharding::Auto) {
            return Err(Error::usage("format 2 has no shards: they need --zarr-format 3"));
        }
        for path in source.paths() {
            check_name(path.name(), source.root.format(), format)?;
        }
        let (mut similar_names, mut warnings) = (SimilarNames::of(source), source.warnings.clone());
        let (variables, packer) = (variables(source, format), &mut source.packer.clone());
        let documents = source.documents_by_path();
        let nodes = |path: &NodePath| source.unpack(path, documents.get(path)?).ok();
        let converted = source.groups.iter().filter(|group| group.document.format() != format);
        let ome = OmeConversion::new(format, converted.map(|group| &group.path), &nodes);
        let mut arrays = Vec::with_capacity(source.arrays.len());
        for array in &source.arrays {
            let (path, level) = (&array.path, ome.level(&array.path).cloned());
            // Levels that share a group are no dataset, yet one that has a mask has come from xarray.
            let has_mask =
                || nodes(path).is_some_and(|it| it.attributes().get(MASK_ATTRIBUTE).is_some());
            let is_variable = variables.contains(path) || level.is_some() && has_mask();
            let whole_path = source.root.path().join(path);
            let in_key = |error: Error| error.in_key(&array.document.key(&whole_path));
            let planned = array_copy(source, array, copier, format, is_variable, budget);
            let (copy, is_spared) = planned.map_err(in_key)?;
            let copy = copy.into_level(level.as_ref(), is_variable)?;
            similar_names.check_files(source, path, Some(copy.target.metadata()))?;
            let outline = Outline::new(&copy, copier, budget, packer).map_err(in_key)?;
            arrays.push(Outline { is_variable, level, is_spared, ..outline });
            let name = escape(&whole_path.to_string());
            warnings.extend(copy.warnings.iter().map(|warning| format!("{name}: {warning}")));
        }
        let mut groups = Vec::with_capacity(source.groups.len());
        for group in &source.groups {
            similar_names.check_files(source, &group.path, None)?;
            let document = ome.group(&group.path, source.unpack(&group.path, &group.document)?)?;
            groups.push(packer.pack(&group_in(format, &document)?));
        }
        Ok(Self { arrays, groups, similar_names, warnings })
    }
}

impl Outline {
    fn new(copy: &ArrayCopy, copier: &Copier, budget: Budget, packer: &mut Packer) -> Result<Self> {
        // An update also holds each cell as it is made, and as it is stored.
        let (element_size, held) = (copy.element_size(), if copier.update { 3 } else { 1 });
        let plans: Box<[_]> = copy.plans(element_size, budget, held)?.into();
        // Where the copy goes makes no difference to its tasks.
        let anywhere = copy.target.node().site();
        let passes = ArrayPass::all(copy, &plans, element_size, budget, &copy.target, anywhere)?;
        let tasks = passes.iter().map(ArrayPass::task_count).collect();
        let bytes = passes.iter().map(ArrayPass::bytes).fold(0, u64::saturating_add);
        let document = packer.pack(copy.target.node().document());
        Ok(Self {
            document,
            is_variable: false,
            level: None,
            is_spared: false,
            element_size,
            plans,
            tasks,
            bytes,
        })
    }
}

/// What `copier` takes of the hierarchy at `root`.
fn read_source(root: Node, copier: &Copier) -> Result<Source> {
    let left_out = LeftOut::new(copier, &root)?;
    // How much is taken of each array is known only once all of them have been read.
    let is_cut = copier.wanted.is_some() && copier.append.is_none();
    let listing = if is_cut { Listing::VastOnly(BTreeSet::new()) } else { Listing::All };
    let mut source = read_part(root.clone(), &left_out, listing, copier)?;
    let worth_listing = source.worth_listing()?;
    if !worth_listing.is_empty() {
        source = read_part(root, &left_out, Listing::VastOnly(worth_listing), copier)?;
    }
    copier.chunks.iter().try_for_each(|shape| shape.check("chunks", &source.arrays))?;
    copier.sharding.shape().map_or(Ok(()), |shape| shape.check("shards", &source.arrays))?;
    if copier.format.unwrap_or(source.root.format()) != Format::V2 {
        source.find_spare_nodata()?;
    }
    Ok(source)
}

fn read_part(root: Node, left_out: &LeftOut, listing: Listing, copier: &Copier) -> Result<Source> {
    let mut source = Source::read(root, left_out, listing, Budget(copier.max_memory))?;
    source.unlist_left_out()?;
    if copier.is_ozx {
        ozx::check_not_nested(&source)?;
    }
    if copier.uses_names() || copier.changes_layout() {
        source.find_roles(copier.uses_names())?;
    }
    copier.wanted.iter().try_for_each(|wanted| source.cut(wanted))?;
    Ok(source)
}

/// The plan for an array, and whether it is spared a lossy compressor.
fn array_copy(
    source: &Source,
    array: &SourceArray,
    copier: &Copier,
    format: Format,
    is_variable: bool,
    budget: Budget,
) -> Result<(ArrayCopy, bool)> {
    let opened = source.guarded(array)?;
    let plan = |is_spared| {
        ArrayCopy::new(opened.clone(), array, &sparing(copier, is_spared), format, is_variable)
    };
    let spare = |why: &str| {
        let mut exact = plan(true)?;
        exact.warnings.push(format!("it is stored without loss, since {why}"));
        Ok((exact, true))
    };
    if copier.compressor.as_ref().is_some_and(|it| Encoding::is_lossy(it, &opened)) {
        if array.role.is_exact {
            return Ok((plan(true)?, true));
        }
        // One compressor is named for all of a group, and its tolerance holds only for floats.
        if !array.path.is_root() && !matches!(opened.data_type().kind(), Kind::Float(_)) {
            return spare("it holds no floats");
        }
    }
    let copy = plan(false)?;
    if !copy.is_lossy || keeps_masks(&copy, budget)? {
        return Ok((copy, false));
    }
    spare("the compressor would change its mask")
}

/// `copier`, without its compressor for an array that `is_spared` it.
fn sparing(copier: &Copier, is_spared: bool) -> Cow<'_, Copier> {
    match is_spared {
        true => Cow::Owned(Copier { compressor: None, ..copier.clone() }),
        false => Cow::Borrowed(copier),
    }
}

/// The arrays that xarray's masks apply to, if any go from version 3 to version 2.
fn variables(source: &Source, format: Format) -> BTreeSet<NodePath> {
    let is_converted = |array: &SourceArray| array.document.format() == Format::V3;
    if format != Format::V2 || !source.arrays.iter().any(is_converted) {
        return BTreeSet::new();
    }
    let mut variables = Variables::default();
    for array in &source.arrays {
        // One that does not open is reported when it is planned.
        if let Ok(opened) = source.open(array) {
            variables.insert(array.path.clone(), opened.metadata());
        }
    }
    let mut found = variables.in_datasets();
    found.extend(is_scalar_of_dataset(&source.root).then(NodePath::root));
    found
}

/// A scalar that is copied alone has no names to show that it is a variable, but those beside it do.
fn is_scalar_of_dataset(root: &Node) -> bool {
    let is_scalar = root.clone().into_array().is_ok_and(|array| array.shape().is_empty());
    let Some((above, _)) = is_scalar.then(|| parent(root.site())).flatten() else { return false };
    // What lies above an array may be anything, and anyone's.
    let children = above.open_node().block_on().and_then(|group| group.into_group()?.children());
    let arrays = children.unwrap_or_default().into_iter().flat_map(Node::into_array);
    let names: Option<Vec<_>> = arrays.map(|array| xarray::dimensions(array.metadata())).collect();
    names.is_some_and(|names| !names.is_empty())
}
