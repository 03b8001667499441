//! Updates that lose nothing, from conditional writes.

use std::time::{Duration, Instant};

use crate::{
    AsyncStore, ByteRange, Capabilities, Change, Error, ErrorKind, Fetch, Fetched, Result,
    StoreFuture, Version,
};

/// Each lost race is another writer's progress, so only a broken store should use these up.
const ATTEMPTS: u32 = 200;
/// The longest pause between attempts, as a multiple of the time that one takes, and outright.
const LONGEST_PAUSE: (u32, Duration) = (16, Duration::from_secs(5));

/// The steps of a [`Store::update`](crate::Store::update) on an [`AsyncStore`], for a caller that
/// sends the requests: [`read`](Self::read), [`write`](Self::write), and
/// [perhaps again](Self::pause_after).
///
/// Where the store's writes have no conditions, the caller keeps its own updates of one key apart.
#[derive(Debug)]
pub struct Update<'a> {
    key: &'a str,
    store: Capabilities,
    attempt: u32,
    begun: Instant,
}

/// The request that ends an attempt at an [`Update`].
#[derive(Debug)]
pub struct UpdateWrite {
    /// `None` deletes the key.
    value: Option<Vec<u8>>,
    /// If there is a condition, the version that the key must have, or `None` if it must be absent.
    expected: Option<Option<Version>>,
}

impl<'a> Update<'a> {
    /// An update of `key`, in a `store` that can do so much.
    pub fn new(key: &'a str, store: Capabilities) -> Self {
        Self { key, store, attempt: 0, begun: Instant::now() }
    }

    /// The request that begins an attempt.
    pub fn read(&mut self) -> Fetch {
        (self.attempt, self.begun) = (self.attempt + 1, Instant::now());
        Fetch::new(ByteRange::All).with_fresh(true)
    }

    /// Passes the `old` value that came to `change`, and gives what is to be written, if anything.
    pub fn write(
        &self,
        old: Option<Fetched>,
        change: impl FnOnce(Option<&[u8]>) -> Change,
    ) -> Result<Option<UpdateWrite>> {
        let version = old.as_ref().and_then(Fetched::version).cloned();
        let is_conditional = self.store.has_conditional_puts();
        if is_conditional && old.is_some() && version.is_none() {
            let message = "the store gave no version, so an update could undo another writer's";
            return Err(Error::new(ErrorKind::Unsupported, self.key, message));
        }
        let bytes = old.map(|old| old.slice(self.key, &ByteRange::All)).transpose()?;
        let (value, is_conditional) = match change(bytes.as_deref()) {
            Change::Put(value) => (Some(value), is_conditional),
            Change::Delete if bytes.is_some() => {
                (None, is_conditional && self.store.has_conditional_deletes())
            }
            Change::Delete | Change::Keep => return Ok(None),
        };
        Ok(Some(UpdateWrite { value, expected: is_conditional.then_some(version) }))
    }

    /// How long to wait before the next attempt, if the `outcome` of this one is a lost race.
    pub fn pause_after(&self, outcome: Result<()>) -> Result<Option<Duration>> {
        match outcome {
            Err(error)
                if error.kind() == ErrorKind::Changed && self.store.has_conditional_puts() => {}
            outcome => return outcome.map(|()| None),
        }
        if self.attempt == ATTEMPTS {
            let message =
                format!("another writer changed it during each of {ATTEMPTS} tries to update it");
            return Err(Error::new(ErrorKind::Changed, self.key, message));
        }
        // A random pause takes the writers out of step.
        let longest = self.begun.elapsed() * self.attempt.min(LONGEST_PAUSE.0);
        Ok(Some(longest.min(LONGEST_PAUSE.1).mul_f64(fastrand::f64())))
    }
}

impl UpdateWrite {
    /// Makes the request of `store`.
    pub fn send<'a>(self, store: &'a dyn AsyncStore, key: &'a str) -> StoreFuture<'a, ()> {
        match (self.value, self.expected) {
            (Some(value), Some(expected)) => store.put_if(key, value.into(), expected),
            (Some(value), None) => store.put(key, value.into()),
            (None, Some(Some(expected))) => store.delete_if(key, expected),
            (None, _) => store.delete(key),
        }
    }
}
