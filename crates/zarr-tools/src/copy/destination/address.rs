//! Where a node really is, with links followed, to tell whether writing one place can change another.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;
use zarr_array::hierarchy::Site;
use zarr_array::{Error, Format, Node, NodePath, Result};
use zarr_store::Address;

#[derive(Clone, Debug)]
pub(in crate::copy) enum ResolvedAddress {
    /// A file or a folder, with no link in its path.
    Path(PathBuf),
    /// A URL that ends in a slash.
    Url(String),
}

impl ResolvedAddress {
    /// `None` if the node's store does not say where it is.
    pub(in crate::copy) fn of(node: &Node) -> Result<Option<Self>> {
        match node.format() {
            // The draft keeps a node's metadata and chunks in two different trees.
            Format::Draft => Self::of_site(&node.site().at(NodePath::root())),
            _ => Self::of_site(node.site()),
        }
    }

    pub(super) fn of_site(site: &Site) -> Result<Option<Self>> {
        Ok(match site.store().address() {
            Some(Address::Folder(root)) => {
                Some(Self::Path(resolve(&root.join(site.path().as_str()))?))
            }
            Some(Address::File(file)) => Some(Self::Path(resolve(&file)?)),
            Some(Address::Url(url)) => {
                Some(Self::Url(format!("{}/{}", url.trim_end_matches('/'), site.path().key(""))))
            }
            _ => None,
        })
    }

    /// Whether it holds the file at `address`.
    pub(super) fn holds(&self, address: &Address) -> bool {
        match (self, address) {
            (Self::Url(own), Address::Url(url)) => url.starts_with(own),
            (Self::Path(own), Address::File(file)) => {
                file.canonicalize().is_ok_and(|file| file.starts_with(own))
            }
            _ => false,
        }
    }

    pub(in crate::copy) fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Path(path) => path.as_os_str().as_encoded_bytes().into(),
            Self::Url(url) => url.as_bytes().into(),
        }
    }

    /// Whether either holds the other, or holds a link that leads into, or above, the other.
    pub(super) fn overlaps(&self, destination: &Self) -> bool {
        match (self, destination) {
            (Self::Url(a), Self::Url(b)) => a.starts_with(b) || b.starts_with(a),
            (Self::Path(source), Self::Path(destination)) => {
                // Where nothing is yet, nothing can be lost, and a look at each chunk is spared.
                let depth = if destination.exists() { usize::MAX } else { 1 };
                let (a, b) = (reach(source, depth), reach(destination, usize::MAX));
                let is_within = |paths: &BTreeSet<PathBuf>, others: &BTreeSet<PathBuf>| {
                    paths
                        .iter()
                        .flat_map(|path| path.ancestors())
                        .any(|above| others.contains(above))
                };
                is_within(&a, &b) || is_within(&b, &a)
            }
            _ => false,
        }
    }
}

/// `path`, and what lies outside it that the links down to `depth` lead to.
fn reach(path: &Path, depth: usize) -> BTreeSet<PathBuf> {
    let entries = WalkDir::new(path).follow_links(true).max_depth(depth).into_iter();
    // A link that is broken, or leads back up, is an error.
    let links = entries.filter_map(|entry| match entry {
        Ok(entry) => entry.path_is_symlink().then(|| entry.into_path()),
        Err(error) => error.path().filter(|_| error.loop_ancestor().is_none()).map(Path::to_owned),
    });
    let targets = links.filter_map(|link| resolve(&link).ok());
    targets.filter(|target| !target.starts_with(path)).chain([path.to_owned()]).collect()
}

/// The absolute path, without links, of something that need not exist yet.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    let mut rest =
        std::path::absolute(path).map_err(|error| Error::of_path("locate", path, error))?;
    // As many as Linux follows.
    const MAX_LINKS: usize = 40;
    for _ in 0..MAX_LINKS {
        let (mut resolved, mut components) = (PathBuf::new(), rest.components());
        rest = loop {
            match components.next() {
                None => return Ok(resolved.canonicalize().unwrap_or(resolved)),
                Some(Component::ParentDir) => _ = resolved.pop(),
                Some(component) => match resolved.join(component).read_link() {
                    Ok(target) => break resolved.join(target).join(components.as_path()),
                    Err(_) => resolved.push(component),
                },
            }
        };
    }
    Err(Error::of_path("locate", path, std::io::Error::other("its links go round in a circle")))
}
