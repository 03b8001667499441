//! Looking over a hierarchy, where one bad node must not hide the others.

mod describe;
mod storage;

use std::ops::ControlFlow;

use zarr_array::hierarchy::Site;
use zarr_array::members::{KnownNodes, Member};
use zarr_array::schedule::BlockOn;
use zarr_array::{Array, Error, ErrorKind, Location, Node, Result, Value};
use zarr_json::Report;
use zarr_meta::{ArrayMetadata, Format, GroupMetadata, NodeKind, NodePath};

pub use self::storage::StorageInfo;
pub(crate) use self::storage::{candidate_cells, is_plainly_missing};
use crate::progress::ProgressCallback;
use crate::snapshot::{Contents, check_node};
use crate::{Progress, ProgressUnit};

/// Finds a node and all below it, and tells as much about each as its metadata allows.
///
/// ```
/// use zarr_array::{Array, DataType, Location, MemoryStore};
/// use zarr_tools::Surveyor;
///
/// let root = Location::new(MemoryStore::new());
/// Array::builder(&[4], DataType::UINT8).chunks(&[2]).create(root.at("a"))?.write(0..1, [7_u8])?;
///
/// let nodes = Surveyor::new(&root).storage(true).run()?;
/// assert_eq!(nodes[1].path().as_str(), "a");
/// assert_eq!(nodes[1].storage().unwrap().chunks()[0].cell(), [0]);
/// # Ok::<(), zarr_array::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Surveyor {
    location: Location,
    max_depth: usize,
    storage: bool,
    /// Whether to take in the nodes that their groups do not list.
    is_thorough: bool,
    observer: ProgressCallback,
}

/// What a [`Surveyor`] found at one path.
#[derive(Clone, Debug)]
pub struct NodeInfo {
    path: NodePath,
    node: Option<Node>,
    metadata: Option<ArrayMetadata>,
    array: Option<Array>,
    storage: Option<StorageInfo>,
    error: Option<Error>,
    /// In a thorough survey, the folders in a group that hold no node.
    folders: Vec<NodePath>,
}

impl Surveyor {
    /// Starts a survey of the node at `location`.
    pub fn new(location: impl Into<Location>) -> Self {
        let (location, observer) = (location.into(), ProgressCallback::default());
        Self { location, max_depth: usize::MAX, storage: false, is_thorough: false, observer }
    }

    /// Sets how many levels to go down. With 0, only the node itself is looked at.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// Sets whether to find each array's [`StorageInfo`], which takes a listing of its chunks.
    pub fn storage(self, storage: bool) -> Self {
        Self { storage, ..self }
    }

    /// Sets the callback that follows the listing of chunks. See [`Progress`].
    pub fn on_progress(
        self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: ProgressCallback::new(callback), ..self }
    }

    /// Gives the node itself and then those below it, each followed by its own descendants.
    ///
    /// It fails only if there is no node to start from. Any other fault is a node's
    /// [`error`](NodeInfo::error).
    pub fn run(self) -> Result<Vec<NodeInfo>> {
        let site = self.location.open()?;
        let start = site.open_node().block_on();
        let site = match &start {
            Ok(node) => node.site().clone(),
            Err(error) if Broken::of(error, site.path()).is_none() => return Err(error.clone()),
            Err(_) => site.detect().block_on().ok().flatten().unwrap_or(site),
        };
        let start = match start {
            Ok(node) if self.is_thorough => node
                .with_own_documents()
                .block_on()
                .map(|node| node.with_listing_tried().block_on()),
            start => start,
        };
        let top = start.as_ref().ok().filter(|node| !node.is_array() && !self.is_thorough);
        let mut listed =
            top.map(|group| group.list_ahead(self.max_depth).block_on()).unwrap_or_default();
        let (mut found, mut pending) = (Vec::new(), vec![(start, site.path().clone(), 0, None)]);
        while let Some((opened, parent, depth, mut known)) = pending.pop() {
            let (mut info, group) = match opened {
                Ok(node) => (NodeInfo::of(node.clone()), Some(node).filter(|it| !it.is_array())),
                Err(error) => {
                    let Some(broken) = Broken::of(&error, &parent) else {
                        // Nothing tells which child failed, so the fault is the group's.
                        let group = found.iter_mut().rfind(|it: &&mut NodeInfo| it.path == parent);
                        group
                            .expect("a group comes before its children")
                            .error
                            .get_or_insert(error);
                        continue;
                    };
                    let group = broken.as_group(&site);
                    (NodeInfo { error: Some(error), ..NodeInfo::at(broken.path) }, group)
                }
            };
            let children = |group: Node| match self.is_thorough {
                true => members(&group, &mut known, &mut info.folders),
                false => {
                    listed.remove(group.path()).unwrap_or_else(|| group.find_children().block_on())
                }
            };
            match group.filter(|_| depth < self.max_depth).map(children) {
                Some(Ok(children)) => {
                    let below = |child| (child, info.path.clone(), depth + 1, known.clone());
                    pending.extend(children.into_iter().rev().map(below));
                }
                Some(Err(error)) => _ = info.error.get_or_insert(error),
                None => {}
            }
            found.push(info);
        }
        if self.storage {
            let tracker = self.observer.start(found.len() as u64, ProgressUnit::Nodes)?;
            let cost = site.store().key_cost() * found.len() as u64;
            let tracker = &tracker;
            let find_all = site.store().parallel(cost).for_each(&mut found, |info| async move {
                info.find_storage().await;
                tracker.advance(1)
            });
            find_all.block_on()?;
        }
        Ok(found)
    }
}

/// Every node in `group`. `known` goes from what is above the group to what is above its members.
fn members(
    group: &Node,
    known: &mut Option<KnownNodes>,
    folders: &mut Vec<NodePath>,
) -> Result<Vec<Result<Node>>> {
    let (mut members, mut nodes) = (group.members(known.as_ref()).block_on()?, Vec::new());
    for member in std::iter::from_fn(|| members.next_batch().block_on()).flatten() {
        match member {
            Ok(Member::Folder(path)) => folders.push(path),
            Ok(Member::Node(node) | Member::Implied(node)) => nodes.push(Ok(node)),
            Err(error) => nodes.push(Err(error)),
        }
    }
    *known = Some(members.known().clone());
    Ok(nodes)
}

/// A node whose documents could not be read, as far as the failing key tells.
struct Broken {
    path: NodePath,
    format: Format,
    kind: Option<NodeKind>,
}

impl Broken {
    /// The node must be at or below `base`.
    fn of(error: &Error, base: &NodePath) -> Option<Self> {
        let key = error.key().filter(|_| error.kind() != ErrorKind::NotFound)?;
        let key =
            key.strip_suffix(".zattrs").map_or(key.into(), |folder| format!("{folder}.zgroup"));
        [Format::V3, Format::V2, Format::Draft].into_iter().find_map(|format| {
            let (path, kind) = format.parse_document_key(&key)?;
            path.relative_to(base).map(|_| Self { path, format, kind })
        })
    }

    /// A stand-in through which to list any children.
    fn as_group(&self, store: &Site) -> Option<Node> {
        let document = GroupMetadata::new(self.format).document().clone();
        (self.kind != Some(NodeKind::Array))
            .then(|| Node::unsaved(store.at(self.path.clone()), document))
    }
}

impl NodeInfo {
    fn at(path: NodePath) -> Self {
        Self {
            path,
            node: None,
            metadata: None,
            array: None,
            storage: None,
            error: None,
            folders: Vec::new(),
        }
    }

    fn of(node: Node) -> Self {
        let mut info = Self::at(node.path().clone());
        if node.is_array() {
            let (config, report) = (node.site().config(), &mut Report::default());
            info.metadata = node.document().array(config.types(), config.limits(), report).ok();
            match node.clone().into_array() {
                Ok(array) => info.array = Some(array),
                Err(error) => info.error = Some(error),
            }
        } else {
            info.error = node.clone().into_group().err();
        }
        Self { node: Some(node), ..info }
    }

    async fn find_storage(&mut self) {
        if let Some(array) = &self.array {
            self.error = array.sample_keys().await.err();
            self.metadata = Some(array.metadata().clone());
        }
        let (Some(node), Some(metadata)) = (&self.node, &self.metadata) else { return };
        match StorageInfo::find(node.site(), metadata).await {
            Ok(storage) => self.storage = Some(storage),
            Err(error) => _ = self.error.get_or_insert(error),
        }
    }

    /// The keys in a group, and in its folders that hold no node.
    pub(crate) fn group_contents(&self) -> Option<Result<Contents>> {
        let group = self.node.as_ref().filter(|node| !node.is_array())?;
        let add = |mut all: Contents, path| {
            all.merge(Contents::of_folder(group.site(), path).block_on()?);
            Ok(all)
        };
        Some(
            Contents::of_group(group)
                .block_on()
                .and_then(|own| self.folders.iter().try_fold(own, add)),
        )
    }

    /// Fails if the node has been changed or taken away since it was found.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.node
            .iter()
            .try_for_each(|node| check_node(node, node.consolidated_key().as_deref()).block_on())
    }

    /// Its path in the store.
    pub fn path(&self) -> &NodePath {
        &self.path
    }

    /// The node, if its kind and attributes could be read.
    pub fn node(&self) -> Option<&Node> {
        self.node.as_ref()
    }

    /// An array's metadata, if all of it but the codecs is understood.
    pub fn metadata(&self) -> Option<&ArrayMetadata> {
        self.metadata.as_ref()
    }

    /// An array's fill value, if it states one.
    pub fn fill_value(&self) -> Option<Value> {
        let metadata = self.metadata()?;
        Value::from_bytes(metadata.data_type(), metadata.fill_value()?.bytes()).ok()
    }

    /// The array, if it is one and opens.
    pub fn array(&self) -> Option<&Array> {
        self.array.as_ref()
    }

    /// An array's stored chunks, if the survey was asked for them.
    pub fn storage(&self) -> Option<&StorageInfo> {
        self.storage.as_ref()
    }

    /// Why the node does not open, or its children or chunks cannot be listed.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }
}

/// Whether `array` is too small to share among threads, so that several are best taken side by side.
pub(crate) fn is_small(array: &Array) -> bool {
    array.bytes_in_all().max(array.chunk_bytes()) <= 256 << 10
}

/// Gives each node at or below `location`, whether or not its group lists it, with its path from there.
/// One that fails `check` has that as its error.
pub(crate) fn relative_nodes<F: Future<Output = Result<()>> + Send>(
    location: Location,
    check: impl Fn(Node) -> F + Sync,
) -> Result<Vec<(NodePath, NodeInfo)>> {
    let mut nodes = Surveyor { is_thorough: true, ..Surveyor::new(location) }.run()?;
    if let Some(site) = nodes[0].node().map(|root| root.site().clone()) {
        let check = &check;
        let check_all = site.look_up(&mut nodes, |info| async move {
            if let (None, Some(node)) = (&info.error, &info.node) {
                info.error = check(node.clone()).await.err();
            }
        });
        check_all.block_on();
    }
    let base = nodes[0].path.clone();
    let relative = |info: NodeInfo| (info.path.relative_to(&base).unwrap_or_default(), info);
    Ok(nodes.into_iter().map(relative).collect())
}
