//! Changing values, so that no update undoes another writer's work.

use std::sync::{Arc, mpsc};

use tokio::task::coop::unconstrained;
use zarr_store::{
    AsyncStore, Blob, Bytes, Change, Error, ErrorKind, Result, Store, StoreFuture, Update,
};

use super::changes::{note_change, note_change_to_all};
use super::{Driver, OpenStore, StoredValue, TableLock, Wait, WriteCheck, ready};
use crate::schedule::{BlockOn, runtime};

/// A remote value up to this size is fetched in one piece to be stored in a local store.
const MOST_FETCHED_BYTES: u64 = 64 << 20;

impl OpenStore {
    /// The store, where each change fails unless `check` has just passed.
    #[must_use]
    pub fn with_write_check<F>(self, check: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = crate::Result<()>> + Send + 'static,
    {
        let refusal = |error: crate::Error| match error.store_error() {
            Some(cause) => cause.clone(),
            None => Error::new(ErrorKind::Changed, "", error.to_string()),
        };
        let check = move || -> StoreFuture<'static, ()> {
            let checked = check();
            Box::pin(async move { checked.await.map_err(refusal) })
        };
        self.with_rules(|rules| rules.write_check = Some(Arc::new(check)))
    }

    fn write_check(&self) -> Option<&WriteCheck> {
        self.rules.as_ref()?.write_check.as_deref()
    }

    async fn check_write(&self) -> Result<()> {
        self.check_wanted()?;
        self.refuse_virtual()?;
        let Some(check) = self.write_check() else { return Ok(()) };
        check().await
    }

    /// Stores a value. A local store takes it at once and a remote one gets a copy, so the future
    /// does not borrow it.
    pub fn put(&self, key: &str, value: &[u8]) -> StoreFuture<'static, ()> {
        self.put_parts(key, &[value])
    }

    /// As [`put`](Self::put), with a value that is these `parts` end to end.
    pub(crate) fn put_parts(&self, key: &str, parts: &[&[u8]]) -> StoreFuture<'static, ()> {
        if let Driver::Local(store) = &self.backend.driver {
            let outcome = self.check_write().block_on().and_then(|()| store.put(key, parts));
            self.forget(key);
            return ready(outcome);
        }
        let (store, key, value) = (self.clone(), key.to_owned(), Bytes::from(parts.concat()));
        Box::pin(async move { store.put_bytes(&key, value).await })
    }

    /// Stores a value without copying it.
    pub async fn put_bytes(&self, key: &str, value: Bytes) -> Result<()> {
        let (size, same) = (value.len() as u64, value.clone());
        self.replace(key, size, move |it, key| it.put(key, &[&value]), |it, key| it.put(key, same))
            .await
    }

    /// Stores a value that need not be in memory. It must not wait for a request of its own.
    pub async fn put_from(&self, key: &str, value: Arc<dyn Blob>) -> Result<()> {
        let (size, same) = (value.size(), value.clone());
        let blocking = move |store: &dyn Store, key: &str| store.put_from(key, &*value);
        self.replace(key, size, blocking, |store, key| store.put_from(key, same)).await
    }

    /// Stores a value from another store, in pieces where it can.
    pub async fn put_value(&self, key: &str, mut value: StoredValue) -> Result<()> {
        if self.is_remote() || value.size() <= MOST_FETCHED_BYTES {
            value = value.fetched().await?;
        }
        let has_check = self.is_remote() && self.write_check().is_some();
        match value.in_shared_memory() {
            Some(bytes) => self.put_bytes(key, bytes.clone()).await,
            // A slow source would put a long time between the check and the write.
            None if has_check => self.put_bytes(key, value.read(0..value.size()).await?).await,
            // Its pieces are requests that the local store waits for.
            None if value.is_remote() => {
                let (store, key) = (self.clone(), key.to_owned());
                runtime::unblock((), move || store.put_from(&key, Arc::new(value)).block_on())
                    .await?
            }
            None => self.put_from(key, Arc::new(value)).await,
        }
    }

    /// Removes a key. It is no error if the key is absent.
    pub async fn delete(&self, key: &str) -> Result<()> {
        self.replace(key, 0, |store, key| store.delete(key), |store, key| store.delete(key)).await
    }

    /// Removes every key under `prefix`. This is not atomic.
    pub async fn delete_prefix(&self, prefix: &str) -> Result<()> {
        self.check_write().await?;
        let request = self.request(
            prefix,
            0,
            |it, all| it.delete_prefix(all),
            |it, all| it.delete_prefix(all),
        );
        let outcome = request.await;
        note_change_to_all();
        self.backend.indexes.clear();
        outcome
    }

    /// Publishes writes that the store has held back, as a zip store does.
    pub async fn flush(&self) -> Result<()> {
        self.request("", 0, |store, _| store.flush(), |store, _| store.flush()).await
    }

    async fn replace(
        &self,
        key: &str,
        size: u64,
        blocking: impl FnOnce(&dyn Store, &str) -> Result<()> + Send + 'static,
        future: impl for<'a> FnOnce(&'a dyn AsyncStore, &'a str) -> StoreFuture<'a, ()> + Send + 'static,
    ) -> Result<()> {
        // An update that is not conditional would undo a put or a deletion that came in its middle.
        let _lock = match &self.backend.driver {
            Driver::Async { store, .. } if !store.capabilities().has_conditional_deletes() => {
                self.lock_for_update(key).await?
            }
            _ => None,
        };
        self.check_write().await?;
        let outcome = self.request(key, size, blocking, future).await;
        self.forget(key);
        outcome
    }

    /// Outdates whatever has been kept of the value at `key`.
    fn forget(&self, key: &str) {
        note_change(key);
        if self.is_remote() {
            self.backend.indexes.forget(key);
        }
    }

    async fn lock_for_update(&self, key: &str) -> Result<Option<TableLock>> {
        let name = format!("{:p}#{key}", self.backend);
        self.while_wanted(TableLock::take(name, false, Wait::Yes)).await
    }

    /// As [`Store::update`], with a `change` that can fail, which leaves the value as it was.
    pub async fn update<E: From<zarr_store::Error>>(
        &self,
        key: &str,
        mut change: impl FnMut(Option<&[u8]>) -> Result<Change, E>,
    ) -> Result<(), E> {
        self.check_write().await?;
        let mut failure = None;
        let mut change = |old: Option<&[u8]>| {
            failure = None;
            change(old).map_err(|error| failure = Some(error)).unwrap_or(Change::Keep)
        };
        let outcome = match &self.backend.driver {
            Driver::Local(store) => store.update(key, &mut change),
            Driver::Blocking(store) => self.update_on_a_thread(store.clone(), key, change).await,
            Driver::Async { .. } => self.update_by_requests(key, change).await,
        };
        self.forget(key);
        outcome?;
        failure.map_or(Ok(()), Err)
    }

    async fn update_by_requests(
        &self,
        key: &str,
        mut change: impl FnMut(Option<&[u8]>) -> Change,
    ) -> Result<()> {
        let _lock = self.lock_for_update(key).await?;
        let mut update = Update::new(key, self.capabilities());
        loop {
            let old = self.begin_fetch(key, update.read(), 0).await;
            let outcome = match old.and_then(|old| update.write(old, &mut change)) {
                Ok(Some(write)) => {
                    let blocking = |_: &dyn Store, _: &str| unreachable!("it does not block");
                    self.request(key, 0, blocking, |store, key| write.send(store, key)).await
                }
                outcome => outcome.map(drop),
            };
            match update.pause_after(outcome)? {
                Some(pause) => runtime::sleep(pause).await?,
                None => return Ok(()),
            }
        }
    }

    /// The store's thread asks this task for each change, since `change` borrows from it.
    async fn update_on_a_thread(
        &self,
        store: Arc<dyn Store>,
        key: &str,
        mut change: impl FnMut(Option<&[u8]>) -> Change,
    ) -> Result<()> {
        let (key, (ask, mut asked)) = (key.to_owned(), tokio::sync::mpsc::unbounded_channel());
        let update = self.send_blocking(0, move || {
            store.update(&key, &mut |old| {
                let (reply, answer) = mpsc::channel();
                _ = ask.send((old.map(<[u8]>::to_vec), reply));
                answer.recv().unwrap_or(Change::Keep)
            })
        });
        while let Some((old, reply)) = unconstrained(asked.recv()).await {
            _ = reply.send(self.check_wanted().map_or(Change::Keep, |()| change(old.as_deref())));
        }
        update.await.and_then(|()| self.check_wanted())
    }
}
