//! Going through the keys under a prefix, a page at a time.

use std::sync::Arc;
use std::{fmt, iter};

use tokio::sync::mpsc;
use tokio::task::coop::unconstrained;
use zarr_store::{Entry, Page, Result, Store, StoreFuture, Walk};

use super::{Driver, OpenStore};
use crate::schedule::{BlockOn, runtime};

/// How many keys a store that blocks hands over at a time.
const PAGE_LENGTH: usize = 1000;

/// The keys that [`OpenStore::walk`] finds. As an iterator it blocks.
pub struct Keys<'a> {
    store: &'a OpenStore,
    page: Walk<'a>,
    next_page: Option<StoreFuture<'static, Page>>,
}

impl<'a> Keys<'a> {
    pub(super) fn new(store: &'a OpenStore, prefix: &str) -> Self {
        let prefix = prefix.to_owned();
        let first: StoreFuture<'static, Page> = match &store.backend.driver {
            Driver::Local(local) => {
                return Self { store, page: local.walk(&prefix), next_page: None };
            }
            Driver::Blocking(blocking) => Box::pin(walk_on_a_thread(blocking.clone(), prefix)),
            Driver::Async { store, .. } => {
                let store = store.clone();
                Box::pin(async move { store.walk(&prefix).await })
            }
        };
        Self { store, page: Box::new(iter::empty()), next_page: Some(first) }
    }

    /// The next key, without blocking.
    pub async fn next_entry(&mut self) -> Option<Result<Entry>> {
        loop {
            if let Some(entry) = self.page.next() {
                return Some(entry);
            }
            let entries;
            (entries, self.next_page) = match self.store.send(0, self.next_page.take()?).await {
                Ok(page) => page.into_parts(),
                Err(error) => return Some(Err(error)),
            };
            self.page = Box::new(entries.into_iter().map(Ok));
        }
    }
}

impl Iterator for Keys<'_> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.page.next().or_else(|| self.next_entry().block_on())
    }
}

impl fmt::Debug for Keys<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Keys").finish_non_exhaustive()
    }
}

/// A store's iterator borrows the store, so one thread goes through all of it.
async fn walk_on_a_thread(store: Arc<dyn Store>, prefix: String) -> Result<Page> {
    let (sender, pages) = mpsc::channel(1);
    let walker = runtime::handle()?.spawn_blocking(move || {
        let mut entries = store.walk(&prefix);
        loop {
            let page: Vec<_> = entries.by_ref().take(PAGE_LENGTH).collect::<Result<_>>()?;
            if page.is_empty() || sender.blocking_send(page).is_err() {
                return Ok(());
            }
        }
    });
    receive(pages, Box::pin(runtime::join(walker))).await
}

fn receive(
    mut pages: mpsc::Receiver<Vec<Entry>>,
    walker: StoreFuture<'static, ()>,
) -> StoreFuture<'static, Page> {
    Box::pin(async move {
        match unconstrained(pages.recv()).await {
            Some(entries) => Ok(Page::new(entries).with_next(receive(pages, walker))),
            None => walker.await.map(|()| Page::new(Vec::new())),
        }
    })
}
