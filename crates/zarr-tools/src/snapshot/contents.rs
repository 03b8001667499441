//! The keys under a prefix: a hash of their state, and those that are the user's own files.

use std::path::PathBuf;

use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128, xxh3_128_with_seed};
use zarr_array::hierarchy::{OwnedKeys, Site};
use zarr_array::{Node, Result};
use zarr_meta::{Format, NodePath};
use zarr_store::{Address, Entry};

use super::folder::Folder;
use super::names::{is_document, is_housekeeping};
use super::times::Stamp;

/// Up to this many names are worth keeping, to be looked at again with no listing.
const FEW_NAMES: usize = 16;

/// What a key is to the node whose prefix it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Document,
    /// Where stamps cost a call each, one in this many such keys has its stamp taken.
    Chunk {
        one_in: u64,
    },
    /// The key of a chunk outside the array's shape, as is left from when it was larger.
    Outside,
    /// None of these, such as a table or a README.
    File,
}

/// Tells the role of a key from the part that follows the prefix.
pub(super) type Roles<'a> = dyn Fn(&str) -> Role + Sync + 'a;

#[derive(Debug)]
pub(crate) struct Contents {
    /// The sum of a hash of each document or chunk and its stamp, so that the order of listing makes
    /// no difference.
    pub(crate) state: u128,
    /// The same of the files.
    pub(crate) files_state: u128,
    /// The same of the times that a harmless change alters too.
    pub(crate) touches: u64,
    /// The keys and folders that `touches` is of, if they are few.
    pub(super) few: Option<Vec<String>>,
    /// For versions 2 and 3, whether a node's main document may be among the keys.
    formats: [bool; 2],
    /// Whether the store says when a value has been written, by a time or a version.
    pub(crate) is_stamped: bool,
    /// The whole key and the size of each file.
    pub(crate) files: Vec<(String, u64)>,
    /// How many chunks are outside the array's shape, and the first of their keys.
    pub(crate) outside: Option<(u64, String)>,
    /// The key of an unfinished copy's journal.
    pub(crate) journal: Option<String>,
    /// A file or folder that no key can reach, since its name is not UTF-8.
    pub(crate) unnamed: Option<PathBuf>,
}

impl Contents {
    pub(crate) fn new() -> Self {
        Self {
            state: 0,
            files_state: 0,
            touches: 0,
            few: Some(Vec::new()),
            formats: [false; 2],
            is_stamped: true,
            files: Vec::new(),
            outside: None,
            journal: None,
            unnamed: None,
        }
    }

    /// For a store that cannot list its keys.
    pub(super) fn unlisted(site: &Site) -> Self {
        Self { is_stamped: false, formats: [true; 2], ..Self::new() }.in_file(site)
    }

    /// The keys directly in a group's folder.
    pub(crate) async fn of_group(group: &Node) -> Result<Self> {
        let (site, prefix) = (group.site(), group.path().key(""));
        let roles = |name: &str| if is_document(name) { Role::Document } else { Role::File };
        match site.store().address() {
            _ if !site.store().capabilities().can_list() => Ok(Self::unlisted(site)),
            // Only the root of the draft has a folder that is its own.
            _ if group.format() == Format::Draft && !group.path().is_root() => Ok(Self::new()),
            Some(Address::Folder(root)) => Ok(Folder::new(&root, &prefix, &roles).list(&prefix)?.0),
            _ => {
                let listing = site.store().list(&prefix).await?;
                let mut contents = Self::new();
                for entry in listing.entries() {
                    contents.add_listed(site, entry, &prefix, &roles).await?;
                }
                Ok(contents.listed_in(site))
            }
        }
    }

    /// All that is in the folder at `path`, which holds no node.
    pub(crate) async fn of_folder(site: &Site, path: &NodePath) -> Result<Self> {
        match is_housekeeping(path.name()) {
            true => Ok(Self::new()),
            false => Self::below(site, &path.key(""), &|_| Role::File).await,
        }
    }

    pub(super) async fn below(site: &Site, prefix: &str, roles: &Roles<'_>) -> Result<Self> {
        match site.store().address() {
            Some(Address::Folder(root)) => Folder::new(&root, prefix, roles).walk(site).await,
            _ => {
                let (mut contents, mut keys) = (Self::new(), site.store().walk(prefix));
                while let Some(entry) = keys.next_entry().await {
                    contents.add_listed(site, &entry?, prefix, roles).await?;
                }
                Ok(contents.listed_in(site))
            }
        }
    }

    async fn add_listed(
        &mut self,
        site: &Site,
        entry: &Entry,
        prefix: &str,
        roles: &Roles<'_>,
    ) -> Result<()> {
        let Some(role) = self.role(entry.key(), prefix, roles) else { return Ok(()) };
        let size = match entry.size() {
            None if role == Role::File => site.store().size(entry.key()).await?,
            size => size,
        };
        let stamp = format!("{size:?} {}", entry.stamp().unwrap_or_default());
        self.add(entry.key(), role, Stamp { written: xxh3_128(stamp.as_bytes()), touched: 0 });
        self.files.extend((role == Role::File).then(|| (entry.key().into(), size.unwrap_or(0))));
        self.is_stamped &= entry.stamp().is_some();
        Ok(())
    }

    /// Ends a listing. One that is empty shows nothing of the store's stamps.
    fn listed_in(mut self, site: &Site) -> Self {
        self.is_stamped &= !self.few.as_ref().is_some_and(Vec::is_empty);
        self.in_file(site)
    }

    /// Whether a node in `format` whose keys these are may have documents in the other format too.
    pub(crate) fn may_have_other_format(&self, format: Format) -> bool {
        self.formats[usize::from(format == Format::V2)]
    }

    /// If the store is one file that is only read, that file's stamp is every key's.
    fn in_file(mut self, site: &Site) -> Self {
        if let Some(Address::File(path)) = site.store().address()
            && !site.store().capabilities().can_write()
            // A commit to a repository touches its folder, and changes no snapshot.
            && !path.is_dir()
        {
            self.add(
                "",
                Role::Document,
                path.metadata().as_ref().map(Stamp::of).unwrap_or_default(),
            );
            self.is_stamped = true;
        }
        self
    }

    /// `None` for a housekeeping file, and for a chunk outside the shape.
    pub(super) fn role(&mut self, key: &str, prefix: &str, roles: &Roles<'_>) -> Option<Role> {
        let name = key.strip_prefix(prefix)?;
        let role = roles(name);
        self.formats[0] |= matches!(name, ".zarray" | ".zgroup");
        self.formats[1] |= name == "zarr.json";
        if role == Role::Outside {
            self.add_outside(1, key.into());
            return None;
        }
        if role != Role::File || !name.split('/').any(is_housekeeping) {
            return Some(role);
        }
        if name.split('/').find(|name| is_housekeeping(name)) == Some(OwnedKeys::JOURNAL) {
            self.journal = Some(key.into());
        }
        None
    }

    fn add_outside(&mut self, count: u64, key: String) {
        self.outside = Some(match self.outside.take() {
            Some((earlier, first)) => (earlier + count, first.min(key)),
            None => (count, key),
        });
    }

    pub(super) fn add(&mut self, key: &str, role: Role, stamp: Stamp) {
        let state = if role == Role::File { &mut self.files_state } else { &mut self.state };
        let seed = stamp.written as u64 ^ (stamp.written >> 64) as u64;
        *state = state.wrapping_add(xxh3_128_with_seed(key.as_bytes(), seed));
        self.add_touch(key, stamp.touched);
    }

    pub(super) fn add_touch(&mut self, key: &str, touched: u64) {
        self.touches = self.touches.wrapping_add(xxh3_64_with_seed(key.as_bytes(), touched));
        self.few.take_if(|few| few.len() >= FEW_NAMES);
        self.few.iter_mut().for_each(|few| few.push(key.into()));
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.state = self.state.wrapping_add(other.state);
        self.files_state = self.files_state.wrapping_add(other.files_state);
        self.touches = self.touches.wrapping_add(other.touches);
        let few = self.few.take().zip(other.few).map(|(own, other)| [own, other].concat());
        self.few = few.filter(|few| few.len() <= FEW_NAMES);
        self.formats = [0, 1].map(|it| self.formats[it] || other.formats[it]);
        if let Some((count, first)) = other.outside {
            self.add_outside(count, first);
        }
        self.is_stamped &= other.is_stamped;
        self.files.extend(other.files);
        self.journal = self.journal.take().or(other.journal);
        self.unnamed = self.unnamed.take().or(other.unnamed);
    }
}
