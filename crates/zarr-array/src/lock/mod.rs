//! Keeping apart the changes to a node that take more than one key.
//!
//! Arrays and groups take these locks by themselves. A tool that replaces or deletes a node's keys
//! takes them with [`Site::lock`].
//!
//! | Store | Threads are kept apart by | Processes are kept apart by |
//! | --- | --- | --- |
//! | A folder | A lock file | The same |
//! | Any other | A table in this process | A lease in the store, except for writes of elements |
//!
//! So in a bucket, a write is not held back for an array that another process replaces. It looks at
//! the metadata before and after instead.

mod folder;
mod lease;

use zarr_store::{Address, Isolation, LockFile};

use self::folder::FolderLock;
use self::lease::Lease;
use crate::Result;
use crate::schedule::runtime;
use crate::site::Site;
use crate::storage::{TableLock, Wait};

/// What a node is locked for. Whoever takes several takes them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LockKind {
    /// Excludes other copies to this place.
    Copying,
    /// Excludes other changes of an array's shape.
    Reshaping,
    /// Waits for the writes of elements that are under way, and holds back new ones.
    Replacing,
    /// Is shared by all writes of elements.
    Writing,
}

impl LockKind {
    fn name(self) -> &'static str {
        match self {
            Self::Copying => "copying",
            Self::Reshaping => "reshaping",
            Self::Replacing | Self::Writing => "writing",
        }
    }
}

/// A lock on a node, until it is dropped.
#[derive(Debug, Default)]
pub struct NodeLock {
    // In the order of their release.
    lease: Option<Lease>,
    _in_table: Option<TableLock>,
    _in_folder: Option<FolderLock>,
}

impl NodeLock {
    /// Fails if the lock has passed to another process, which took this one for dead.
    pub async fn check(&self) -> Result<()> {
        let Some(lease) = &self.lease else { return Ok(()) };
        lease.check().await
    }

    /// Lets other processes have it now. Async code must call this, or dropping the lock may block
    /// on a request.
    pub async fn release(&self) {
        if let Some(lease) = &self.lease {
            lease.release().await;
        }
    }

    /// Awaits `work`, and then releases the lock whether or not that has failed.
    pub(crate) async fn release_after<T>(&self, work: impl Future<Output = T>) -> T {
        let outcome = work.await;
        self.release().await;
        outcome
    }
}

/// Whether a file or an object of this name is a lock, and no part of the store.
pub fn is_lock_name(name: &str) -> bool {
    LockFile::is_name(name) || lease::is_name(name)
}

impl Site {
    /// Waits for the lock of this `kind` on the node here.
    pub async fn lock(&self, kind: LockKind) -> Result<NodeLock> {
        Ok(self.take_lock(kind, Wait::Yes).await?.expect("it has been waited for"))
    }

    /// Takes the lock unless a live holder has it. To tell, it may wait until a lease expires.
    pub async fn try_lock(&self, kind: LockKind) -> Result<Option<NodeLock>> {
        self.take_lock(kind, Wait::No).await
    }

    /// Fails in a folder that refuses updates, as one whose locks hold on one machine only does. In a
    /// bucket, taking a lease shows as much. The caller has the lock for [`LockKind::Reshaping`].
    pub(crate) async fn check_takes_updates(&self) -> Result<()> {
        if self.directory().is_none() {
            return Ok(());
        }
        let key = self.path.key(".zarrkit-trial.lease");
        self.store.put(&key, &[]).await?;
        let updated = self.store.update(&key, |_| Ok(zarr_store::Change::Delete)).await;
        if updated.is_err() {
            self.store.delete(&key).await?;
        }
        updated
    }

    /// Whether a file shows that someone may be writing, reshaping or replacing the node here.
    pub(crate) fn has_lock_file(&self) -> bool {
        let names = [LockKind::Reshaping, LockKind::Writing].map(|it| LockFile::name(it.name()));
        self.directory().is_some_and(|folder| names.iter().any(|name| folder.join(name).exists()))
    }

    async fn take_lock(&self, kind: LockKind, wait: Wait) -> Result<Option<NodeLock>> {
        let address = self.store.address();
        if let Some(Address::Folder(root)) = &address {
            let folder = root.join(self.path.as_str());
            let take = move |wait| FolderLock::take(&folder, kind, wait);
            let taken = if self.store.serves_async_call() {
                runtime::unblock((), move || take(wait)).await?
            } else if kind == LockKind::Reshaping && self.store.is_cancellable() {
                // A writer that appends may have it for hours.
                match take(Wait::No) {
                    Ok(None) => {
                        self.store.while_wanted(runtime::unblock((), move || take(wait))).await??
                    }
                    taken => taken,
                }
            } else {
                take(wait)
            };
            match taken {
                Ok(lock) => {
                    return Ok(
                        lock.map(|it| NodeLock { _in_folder: Some(it), ..NodeLock::default() })
                    );
                }
                // Whatever relies on locks or on the right to write will fail by itself.
                Err(error) if folder::cannot_have_locks(&error) => {}
                Err(error) => {
                    return Err(zarr_store::Error::io(&self.path.key(""), "lock", error).into());
                }
            }
        }
        let Some(in_table) = self.lock_in_table(kind, wait).await? else { return Ok(None) };
        let has_other_users = match (&address, self.store.capabilities().isolation()) {
            (Some(Address::Folder(_)), _) | (_, Isolation::None) => false,
            (address, isolation) => address.is_none() || isolation == Isolation::Processes,
        };
        let mut lock = NodeLock { _in_table: Some(in_table), ..NodeLock::default() };
        if has_other_users && matches!(kind, LockKind::Copying | LockKind::Reshaping) {
            lock.lease = Lease::take(self, kind.name(), wait).await?;
            return Ok(lock.lease.is_some().then_some(lock));
        }
        Ok(Some(lock))
    }

    /// The part of a lock that takes no request, in a store that is not a folder.
    pub(crate) async fn lock_in_process(&self, kind: LockKind) -> Result<NodeLock> {
        Ok(NodeLock {
            _in_table: self.lock_in_table(kind, Wait::Yes).await?,
            ..NodeLock::default()
        })
    }

    async fn lock_in_table(&self, kind: LockKind, wait: Wait) -> Result<Option<TableLock>> {
        let name = self.name_in_table(&self.path.key(&LockFile::name(kind.name())), wait);
        Ok(self.store.while_wanted(TableLock::take(name, kind == LockKind::Writing, wait)).await?)
    }

    /// Keeps this process's other threads from writing `key`, where the store cannot.
    pub(crate) async fn lock_key(&self, key: &str) -> Result<Option<TableLock>> {
        let is_needed = match self.store.capabilities().isolation() {
            Isolation::None => true,
            // Each opening of a URL has locks of its own.
            Isolation::Threads => self.store.is_remote(),
            _ => false,
        };
        if !is_needed {
            return Ok(None);
        }
        let lock = TableLock::take(self.name_in_table(key, Wait::Yes), false, Wait::Yes);
        Ok(self.store.while_wanted(lock).await?)
    }

    /// A name that `key` has however its store was opened, as far as that can be told.
    fn name_in_table(&self, key: &str, wait: Wait) -> String {
        match self.store.address() {
            Some(Address::Url(url)) => format!("{}/{key}", url.trim_end_matches('/')),
            Some(Address::Folder(path) | Address::File(path)) => {
                path.join(key).to_string_lossy().into()
            }
            // Any two such stores may be one, with no other protection. A needless wait does no harm.
            _ if wait == Wait::Yes && self.store.capabilities().isolation() == Isolation::None => {
                format!("?/{key}")
            }
            _ => format!("{:p}/{key}", *self.store.backend()),
        }
    }
}
