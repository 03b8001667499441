//! Putting a new node in a hierarchy, so that of two writers who try at once only one succeeds.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#operations>

use zarr_meta::{DraftEntryPoint, Format, GroupMetadata, NodeDocument, NodeKind, NodePath};
use zarr_store::Change;

use super::{OwnedKeys, Privacy, Site};
use crate::lock::LockKind;
use crate::schedule::runtime;
use crate::{Error, ErrorKind, Result};

impl Site {
    /// Stores a new node here, and the groups that are missing above it.
    pub(crate) async fn insert(&self, document: &NodeDocument, overwrite: bool) -> Result<()> {
        let format = document.format();
        format.check_path(&self.path).map_err(Error::usage)?;
        let missing_groups = self.missing_ancestors(format).await?;
        // The draft keeps a node's keys outside its folder.
        let (base, path) = match format {
            Format::Draft => (NodePath::root(), self.path.clone()),
            _ => (self.path.clone(), NodePath::root()),
        };
        let mut new = OwnedKeys::default();
        new.add_node(&path, document);

        let is_free = match self.stored_among(self.signs_of_use(format)).await?.as_slice() {
            [] => true,
            [record] if record.ends_with(OwnedKeys::RECORD) => false,
            _ if overwrite => false,
            [first, ..] => return Err(self.taken(first)),
        };
        if is_free && document.kind() == NodeKind::Array && self.store.capabilities().can_list() {
            let mut keys = self.store.walk(&format.chunk_prefix(&self.path));
            while let Some(entry) = keys.next_entry().await.transpose()? {
                let key = &entry.key()[base.key("").len()..];
                // That is another writer's document, and is dealt with under the lock.
                if !new.has_file(key) {
                    new.check_spares(key)?;
                }
            }
        }
        if !is_free {
            self.check_not_linked()?;
            if format == Format::V2 && self.is_listed_in(Format::V3).await {
                return Err(Error::usage(format_args!(
                    "the group that holds {} is read in format 3, and would lose a node that is \
                     replaced in format 2",
                    self.path
                )));
            }
        }
        for group in missing_groups {
            group.insert_missing_group(format).await?;
        }
        if is_free {
            // In a bucket the node may have to be taken back, so nothing is to be appended yet.
            let _reshaping = match self.store.is_remote() {
                true => Some(self.lock_in_process(LockKind::Reshaping).await?),
                false => None,
            };
            let _lock = self.lock(LockKind::Replacing).await?;
            match self.save_new(document, self.signs_of_use(format)).await {
                Err(error) if overwrite && error.kind() == ErrorKind::AlreadyExists => {}
                outcome => return outcome,
            }
        }
        let locks = self.lock_for_deleting().await?;
        let replace = async {
            if !overwrite && self.holds_node().await? {
                return Err(self.taken(""));
            }
            let privacy = Privacy::of(self);
            self.make_way_for(&new, &locks).await?;
            self.save_new(document, self.signs_of_use(format)).await?;
            document
                .documents(&self.path)
                .iter()
                .try_for_each(|(key, _)| privacy.pass_to(self, key))
        };
        locks[0].release_after(replace).await
    }

    /// Makes this a group, unless another writer has just done so.
    pub async fn insert_missing_group(&self, format: Format) -> Result<()> {
        if !self.has_record().await? || self.has_journal().await? {
            let _lock = self.lock(LockKind::Replacing).await?;
            return self.save_group(format).await;
        }
        // What is left of a deleted group is not to come back in the new one.
        let locks = self.lock_for_deleting().await?;
        let replace = async {
            if !self.holds_node().await? {
                self.make_way_for(&OwnedKeys::default(), &locks).await?;
            }
            self.save_group(format).await
        };
        locks[0].release_after(replace).await
    }

    async fn save_group(&self, format: Format) -> Result<()> {
        match self.save_new(GroupMetadata::new(format).document(), self.main_keys()).await {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                match self.find_in(format).await? {
                    Some(node) if !node.is_array() => Ok(()),
                    _ => Err(error),
                }
            }
            outcome => outcome,
        }
    }

    /// Stores a node's documents, unless one of them or of their `rivals` is there.
    async fn save_new(&self, document: &NodeDocument, mut rivals: Vec<String>) -> Result<()> {
        let (documents, groups) =
            (document.documents(&self.path), self.consolidated_groups().await?);
        rivals.retain(|rival| documents.iter().all(|(key, _)| key != rival));
        self.check_absent(&rivals).await?;
        self.store.commit_call()?;
        if document.format() == Format::Draft && !self.is_in_draft_store().await? {
            self.store.put(DraftEntryPoint::KEY, &DraftEntryPoint::default().to_bytes()).await?;
        }
        let mut written = 0;
        let write = async {
            for (key, bytes) in &documents {
                self.put_new(key, bytes).await?;
                written += 1;
            }
            // The caller's lock does not keep other processes out of a bucket.
            if self.store.is_remote() { self.check_absent(&rivals).await } else { Ok(()) }
        };
        let Err(error) = write.await else { return groups.follow(self, document.clone()).await };
        // Others may be writing to a node that opens, so only a rival is reason to take that back.
        let (main_key, _) = documents.last().expect("a node has a main document");
        if error.kind() == ErrorKind::AlreadyExists
            || !(written == documents.len()
                || matches!(self.store.size(main_key).await, Ok(Some(_))))
        {
            // The first failure is the one to report.
            for (key, own) in documents[..written].iter().rev() {
                let take_back = |now: Option<&[u8]>| {
                    Ok::<_, Error>(if now == Some(own) { Change::Delete } else { Change::Keep })
                };
                _ = self.store.update(key, take_back).await;
            }
        }
        Err(error)
    }

    async fn check_absent(&self, keys: &[String]) -> Result<()> {
        self.stored_among(keys.to_vec()).await?.first().map_or(Ok(()), |key| Err(self.taken(key)))
    }

    async fn put_new(&self, key: &str, bytes: &[u8]) -> Result<()> {
        let put = self.store.update(key, |old| match old {
            Some(_) => Err(self.taken(key)),
            None => Ok(Change::Put(bytes.to_vec())),
        });
        let put = put.await;
        // A bucket without conditional writes can still hold nodes.
        let is_refused =
            put.as_ref().is_err_and(|it| it.is_from_store(zarr_store::ErrorKind::Unsupported));
        if is_refused && self.store.size(key).await?.is_none() {
            return Ok(self.store.put(key, bytes).await?);
        }
        put
    }

    /// Whether a main document of any format is here, readable or not.
    pub async fn holds_node(&self) -> Result<bool> {
        Ok(!self.stored_among(self.main_keys()).await?.is_empty())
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
        let names = v2.chain([OwnedKeys::JOURNAL, OwnedKeys::RECORD]);
        self.main_keys().into_iter().chain(names.map(|name| self.path.key(name))).collect()
    }

    /// Every new node at the root passes here first, so this is where references that have not been
    /// detected yet are kept from being written over. The looks share a round trip.
    async fn stored_among(&self, keys: Vec<String>) -> Result<Vec<String>> {
        let detection = (self.path.is_root() && self.store.backend().is_undetected()).then(|| {
            let (store, site) = (self.store.clone(), self.clone());
            let here = runtime::spawn(async move { store.backend().detect(store.config()).await });
            (here, runtime::spawn(async move { site.check_outside_repositories().await }))
        });
        let mut stored = Vec::new();
        for (size, key) in
            self.look_up(keys, |key| async { (self.store.size(&key).await, key) }).await
        {
            if size?.is_some()
                && !(key == DraftEntryPoint::KEY && self.is_in_draft_store().await.unwrap_or(false))
            {
                stored.push(key);
            }
        }
        if let Some((here, above)) = detection {
            if let Some(references) = here.await? {
                return Err(references.refusal().into());
            }
            above.await?;
        }
        Ok(stored)
    }

    /// The error for a place that is in use, as `key` shows.
    fn taken(&self, key: &str) -> Error {
        let what = match key.rsplit('/').next() {
            Some(OwnedKeys::JOURNAL) => "an unfinished copy is",
            Some(".zattrs") => "the attributes of a node are",
            _ => "a node is",
        };
        Error::new(ErrorKind::AlreadyExists, format_args!("{what} already at {}", self.path))
    }
}
