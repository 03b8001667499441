//! The blocking store interface.
//!
//! <https://zarr-specs.readthedocs.io/en/latest/v3/core/index.html#abstract-store-interface>

use std::{fmt::Debug, sync::Arc};

use crate::{
    Address, Archive, Blob, Bytes, Capabilities, Error, ErrorKind, Fetch, Fetched, Listing,
    MemoryBlob, Result, Walk,
};

/// What [`Store::update`] is to do with a key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Store this value.
    Put(Vec<u8>),
    /// Remove the key.
    Delete,
    /// Leave the key as it is.
    Keep,
}

/// A map from [keys](crate::key) to bytes.
///
/// Only [`get`](Self::get) is required. A store that adds writing or listing says so in
/// [`capabilities`](Self::capabilities). A store that wraps another should forward every method,
/// since the defaults are slower and promise less.
pub trait Store: Debug + Send + Sync + 'static {
    /// Reads a whole value.
    ///
    /// `None` means that the key is certainly absent, and readers turn it into the fill value. So
    /// any doubt is an error, and an empty value is `Some`.
    fn get(&self, key: &str) -> Result<Option<Bytes>>;

    /// Opens the present version of a value for ranged reads. The default reads all of it.
    fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
        Ok(self.get(key)?.map(|bytes| Box::new(MemoryBlob::new(key, bytes)) as _))
    }

    /// Reads part of a value in one request, as [`AsyncStore::fetch`](crate::AsyncStore::fetch)
    /// does. Only [remote](Capabilities::is_remote) stores gain by implementing it. The default
    /// reads all of the value, and knows no version.
    fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
        request.check_unconditional(key)?;
        Ok(self.get(key)?.map(Fetched::whole))
    }

    /// The length of a value in bytes.
    fn size(&self, key: &str) -> Result<Option<u64>> {
        Ok(self.open(key)?.map(|blob| blob.size()))
    }

    /// Stores `parts`, end to end, as the value of `key`.
    ///
    /// Readers see the old value or the new one, never a mixture, even if the write fails.
    fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
        let _ = parts;
        Err(read_only(key))
    }

    /// As [`put`](Self::put), with a value that need not be in memory. The default reads all of it.
    fn put_from(&self, key: &str, value: &dyn Blob) -> Result<()> {
        self.put(key, &[&value.read_all()?])
    }

    /// Removes a key. It is no error if the key is absent.
    fn delete(&self, key: &str) -> Result<()> {
        Err(read_only(key))
    }

    /// Reads a value, passes it to `change`, and does what that returns.
    ///
    /// Concurrent updates of one key behave as if they ran one after another, as far as the
    /// store's [`Isolation`](crate::Isolation) reaches. The default has none. `change` may be
    /// called again with a newer value, and only its last answer counts. It may run under a lock,
    /// so it must not write to the store.
    ///
    /// Within that reach, a [`put`](Self::put) or a [`delete`](Self::delete) comes before an update
    /// or after it, and so is never undone by one that read the value earlier.
    fn update(&self, key: &str, change: &mut dyn FnMut(Option<&[u8]>) -> Change) -> Result<()> {
        let change = change(self.get(key)?.as_deref());
        match change {
            Change::Put(value) => self.put(key, &[&value]),
            Change::Delete => self.delete(key),
            Change::Keep => Ok(()),
        }
    }

    /// Lists the keys and prefixes directly under `prefix`. An unused prefix has none.
    ///
    /// A prefix names a folder: `a` and `a/` both cover `a/b`, and neither covers `a` or `ab`.
    fn list(&self, prefix: &str) -> Result<Listing> {
        Err(cannot_list(prefix))
    }

    /// Yields every key under `prefix`, at any depth, in no particular order.
    fn walk(&self, prefix: &str) -> Walk<'_> {
        let (mut entries, mut folders) = (Vec::new().into_iter(), vec![prefix.to_owned()]);
        // Depth first, listing each folder only when its turn comes.
        Box::new(std::iter::from_fn(move || {
            while entries.as_slice().is_empty() {
                let (found, below) = match self.list(&folders.pop()?) {
                    Ok(listing) => listing.into_parts(),
                    Err(error) => return Some(Err(error)),
                };
                entries = found.into_iter();
                folders.extend(below.into_iter().rev());
            }
            entries.next().map(Ok)
        }))
    }

    /// Removes every key under `prefix`. This is not atomic.
    fn delete_prefix(&self, prefix: &str) -> Result<()> {
        if !self.capabilities().can_write() {
            return Err(read_only(prefix));
        }
        self.walk(prefix).try_for_each(|entry| self.delete(entry?.key()))
    }

    /// Publishes writes that the store has held back, as a zip store does. Most hold none.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Where the store is, if it knows.
    fn address(&self) -> Option<Address> {
        None
    }

    /// If the store is a folder of a larger one, as in a bucket: the folder above, and its own name
    /// there. A group above may hold consolidated metadata, which edits must keep up to date.
    fn parent(&self) -> Option<(Arc<dyn Store>, String)> {
        None
    }

    /// What this store can do.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// If the store is a zip file, the ways in which its entries differ from its keys.
    fn archive(&self) -> Option<Archive> {
        None
    }
}

pub(crate) fn read_only(key: &str) -> Error {
    Error::new(ErrorKind::Unsupported, key, "the store is read-only")
}

pub(crate) fn cannot_list(prefix: &str) -> Error {
    Error::new(ErrorKind::Unsupported, prefix, "the store cannot list its keys")
}

macro_rules! forward_through {
    ($pointer:ident) => {
        #[deny(clippy::missing_trait_methods)]
        impl<S: Store + ?Sized> Store for $pointer<S> {
            fn get(&self, key: &str) -> Result<Option<Bytes>> {
                (**self).get(key)
            }
            fn open(&self, key: &str) -> Result<Option<Box<dyn Blob>>> {
                (**self).open(key)
            }
            fn fetch(&self, key: &str, request: Fetch) -> Result<Option<Fetched>> {
                (**self).fetch(key, request)
            }
            fn size(&self, key: &str) -> Result<Option<u64>> {
                (**self).size(key)
            }
            fn put(&self, key: &str, parts: &[&[u8]]) -> Result<()> {
                (**self).put(key, parts)
            }
            fn put_from(&self, key: &str, value: &dyn Blob) -> Result<()> {
                (**self).put_from(key, value)
            }
            fn delete(&self, key: &str) -> Result<()> {
                (**self).delete(key)
            }
            fn update(
                &self,
                key: &str,
                change: &mut dyn FnMut(Option<&[u8]>) -> Change,
            ) -> Result<()> {
                (**self).update(key, change)
            }
            fn list(&self, prefix: &str) -> Result<Listing> {
                (**self).list(prefix)
            }
            fn walk(&self, prefix: &str) -> Walk<'_> {
                (**self).walk(prefix)
            }
            fn delete_prefix(&self, prefix: &str) -> Result<()> {
                (**self).delete_prefix(prefix)
            }
            fn flush(&self) -> Result<()> {
                (**self).flush()
            }
            fn address(&self) -> Option<Address> {
                (**self).address()
            }
            fn parent(&self) -> Option<(Arc<dyn Store>, String)> {
                (**self).parent()
            }
            fn capabilities(&self) -> Capabilities {
                (**self).capabilities()
            }
            fn archive(&self) -> Option<Archive> {
                (**self).archive()
            }
        }
    };
}

forward_through!(Arc);
forward_through!(Box);
