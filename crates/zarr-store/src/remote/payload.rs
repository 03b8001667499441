//! A value to be sent, which need not be in memory.

use std::ops::Range;
use std::sync::Arc;

use tokio::sync::Semaphore;

use super::failure::Failure;
use super::runtime::{self, MOST_BLOCKING_THREADS};
use crate::PerProcess;
use crate::blob::read_range;
use crate::{Blob, Bytes};

pub(super) enum Payload {
    Bytes(Bytes),
    Blob(Arc<dyn Blob>),
}

impl Payload {
    /// A blob that is in memory is sent from there.
    pub(super) fn of_blob(blob: Arc<dyn Blob>) -> Self {
        struct InMemory(Arc<dyn Blob>);
        impl AsRef<[u8]> for InMemory {
            fn as_ref(&self) -> &[u8] {
                self.0.as_bytes().expect("a blob that is in memory stays there")
            }
        }
        match blob.as_bytes() {
            Some(_) => Self::Bytes(Bytes::from_owner(InMemory(blob))),
            None => Self::Blob(blob),
        }
    }

    pub(super) fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Blob(blob) => blob.size(),
        }
    }

    pub(super) async fn read(&self, range: Range<u64>) -> Result<Bytes, Failure> {
        static READERS: PerProcess<Semaphore> = PerProcess::new();
        let blob = match self {
            Self::Bytes(bytes) => return Ok(bytes.slice(range.start as usize..range.end as usize)),
            Self::Blob(blob) => blob.clone(),
        };
        // The blob may itself be remote, and wait for a lookup that needs another of these threads.
        let readers = READERS.get_or_init(|| Semaphore::new(MOST_BLOCKING_THREADS / 2));
        let permit = readers.acquire().await;
        let read = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            read_range(&*blob, range)
        });
        runtime::join(read).await.map(Bytes::from).map_err(Failure::Blob)
    }
}
