//! Putting a new node in a hierarchy, so that of two writers who try at once only one succeeds.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#operations>

use zarr_meta::{DraftEntryPoint, Format, GroupMetadata, NodeDocument, NodeKind, NodePath};
use zarr_store::Change;

use super::erase::{JOURNAL, OwnedKeys};
use super::{Privacy, Site};
use crate::lock::{LockKind, Wait};
use crate::{Error, ErrorKind, Result};

impl Site {
    /// Stores a new node here, and the groups that are missing above it.
    pub(crate) fn insert(&self, document: &NodeDocument, overwrite: bool) -> Result<()> {
        let format = document.format();
        format.check_path(&self.path).map_err(Error::usage)?;
        let missing_groups = self.missing_ancestors(format)?;
        // The draft keeps a node's keys outside its folder.
        let (base, path) = match format {
            Format::Draft => (NodePath::root(), self.path.clone()),
            _ => (self.path.clone(), NodePath::root()),
        };
        let mut new = OwnedKeys::default();
        new.add_node(&path, document);

        let is_free = match self.stored_among(self.signs_of_use(format))?.as_slice() {
            [] => true,
            [record] if record.ends_with(OwnedKeys::RECORD) => false,
            _ if overwrite => false,
            [first, ..] => return Err(self.taken(first)),
        };
        if is_free && document.kind() == NodeKind::Array && self.store.capabilities().can_list() {
            for entry in self.store.walk(&format.chunk_prefix(&self.path)) {
                let entry = entry?;
                let key = &entry.key()[base.key("").len()..];
                // That is another writer's document, and is dealt with under the lock.
                if !new.has_file(key) {
                    new.check_spares(key)?;
                }
            }
        }
        if !is_free {
            self.check_not_linked()?;
            if format == Format::V2 && self.is_listed_in(Format::V3) {
                return Err(Error::usage(format_args!(
                    "the group that holds {} is read in format 3, and would lose a node that is \
                     replaced in format 2",
                    self.path
                )));
            }
        }
        missing_groups.iter().try_for_each(|group| group.insert_missing_group(format))?;
        if is_free {
            // In a bucket the node may have to be taken back, so nothing is to be appended yet.
            let hold_appends = || self.lock_among_threads(LockKind::Reshaping, Wait::Yes);
            let _reshaping = self.config.is_remote.then(hold_appends).transpose()?;
            let _lock = self.lock(LockKind::Replacing)?;
            match self.save_new(document, self.signs_of_use(format)) {
                Err(error) if overwrite && error.kind() == ErrorKind::AlreadyExists => {}
                outcome => return outcome,
            }
        }
        let locks = self.lock_for_deleting()?;
        if !overwrite && self.holds_node()? {
            return Err(self.taken(""));
        }
        let privacy = Privacy::of(self);
        self.make_way_for(&new, &locks)?;
        self.save_new(document, self.signs_of_use(format))?;
        document.documents(&self.path).iter().try_for_each(|(key, _)| privacy.pass_to(self, key))
    }

    /// Makes this a group, unless another writer has just done so.
    pub(crate) fn insert_missing_group(&self, format: Format) -> Result<()> {
        let is_copy = || Ok::<_, Error>(self.store.size(&self.path.key(JOURNAL))?.is_some());
        // What is left of a deleted group is not to come back in the new one.
        let _locks = if self.has_record()? && !is_copy()? {
            let locks = self.lock_for_deleting()?;
            if !self.holds_node()? {
                self.make_way_for(&OwnedKeys::default(), &locks)?;
            }
            Vec::from(locks)
        } else {
            vec![self.lock(LockKind::Replacing)?]
        };
        match self.save_new(GroupMetadata::new(format).document(), self.main_keys()) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => match self.find_in(format)? {
                Some(node) if !node.is_array() => Ok(()),
                _ => Err(error),
            },
            outcome => outcome,
        }
    }

    /// Stores a node's documents, unless one of them or of their `rivals` is there.
    fn save_new(&self, document: &NodeDocument, mut rivals: Vec<String>) -> Result<()> {
        let (documents, catalogs) = (document.documents(&self.path), self.catalogs()?);
        rivals.retain(|rival| documents.iter().all(|(key, _)| key != rival));
        let check_rivals = || match self.stored_among(rivals.clone())?.first() {
            Some(rival) => Err(self.taken(rival)),
            None => Ok(()),
        };
        check_rivals()?;
        if document.format() == Format::Draft && !self.is_in_draft_store()? {
            self.store.put(DraftEntryPoint::KEY, &[&DraftEntryPoint::default().to_bytes()])?;
        }
        let mut written = Vec::new();
        let outcome = documents
            .iter()
            .try_for_each(|(key, bytes)| {
                self.put_new(key, bytes).map(|()| written.push((key, bytes)))
            })
            // The caller's lock does not keep other processes out of a bucket.
            .and_then(|()| if self.config.is_remote { check_rivals() } else { Ok(()) });
        // Others may be writing to a node that opens, so only a rival is reason to take that back.
        let opens = || {
            documents
                .last()
                .is_some_and(|(key, _)| self.store.size(key).is_ok_and(|size| size.is_some()))
        };
        let is_whole = written.len() == documents.len();
        if outcome
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::AlreadyExists || !(is_whole || opens()))
        {
            // The first failure is the one to report.
            for (key, own) in written.into_iter().rev() {
                let is_own = |now: Option<&[u8]>| now == Some(own);
                _ = self.store.update(key, &mut |now| match is_own(now) {
                    true => Change::Delete,
                    false => Change::Keep,
                });
            }
        }
        outcome?;
        catalogs.follow(self, document.clone())
    }

    fn put_new(&self, key: &str, bytes: &[u8]) -> Result<()> {
        let put = super::update(&*self.store, key, |old| match old {
            Some(_) => Err(self.taken(key)),
            None => Ok(Change::Put(bytes.to_vec())),
        });
        match put.as_ref().err().and_then(Error::store_error).map(zarr_store::Error::kind) {
            // A bucket without conditional writes can still hold nodes.
            Some(zarr_store::ErrorKind::Unsupported) if self.store.size(key)?.is_none() => {
                Ok(self.store.put(key, &[bytes])?)
            }
            _ => put,
        }
    }

    /// Whether a main document of any format is here, readable or not.
    pub(crate) fn holds_node(&self) -> Result<bool> {
        Ok(!self.stored_among(self.main_keys())?.is_empty())
    }

    fn main_keys(&self) -> Vec<String> {
        let mut keys = [Format::V3, Format::V2, Format::Draft]
            .map(|format| {
                [NodeKind::Array, NodeKind::Group].map(|kind| format.document_key(&self.path, kind))
            })
            .concat();
        keys.dedup();
        keys
    }

    /// The keys that a new node in `format` cannot be stored beside.
    fn signs_of_use(&self, format: Format) -> Vec<String> {
        let v2 = [".zattrs", ".zmetadata"].into_iter().filter(|_| format == Format::V2);
        let names = v2.chain([JOURNAL, OwnedKeys::RECORD]);
        self.main_keys().into_iter().chain(names.map(|name| self.path.key(name))).collect()
    }

    fn stored_among(&self, keys: Vec<String>) -> Result<Vec<String>> {
        let is_entry_point =
            |key: &str| key == DraftEntryPoint::KEY && self.is_in_draft_store().unwrap_or(false);
        let mut stored = Vec::new();
        for (size, key) in self.look_up(keys, |key| (self.store.size(&key), key)) {
            if size?.is_some() && !is_entry_point(&key) {
                stored.push(key);
            }
        }
        Ok(stored)
    }

    /// The error for a place that is in use, as `key` shows.
    fn taken(&self, key: &str) -> Error {
        let what = match key.rsplit('/').next() {
            Some(JOURNAL) => "an unfinished copy is",
            Some(".zattrs") => "the attributes of a node are",
            _ => "a node is",
        };
        Error::new(ErrorKind::AlreadyExists, format_args!("{what} already at {}", self.path))
    }
}
