//! The async API: the same futures that the blocking one waits for, polled by other threads.
//!
//! A call to a remote store is a task of the pool, and holds no thread while it waits. A call to a
//! local store blocks, and so gets a thread of its own.

mod array;
mod group;
mod node;
mod writer;

use std::sync::Arc;

pub use self::array::{AsyncArray, AsyncSlabs};
pub use self::group::AsyncGroup;
pub use self::node::AsyncNode;
pub use self::writer::AsyncArrayWriter;
use crate::schedule::{BlockOn, runtime};
use crate::storage::Call;
use crate::{Config, Location, Node, Result};

/// How many calls to local stores may wait for files or locks at once, besides those that decode.
const MOST_METADATA_CALLS: usize = 64;

/// What a call mostly does.
#[derive(Clone, Copy)]
enum Work {
    Elements,
    Metadata,
}

/// Runs the future that `work` makes as one call, which dropping this cancels.
async fn run<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
    config: &Config,
    kind: Work,
    may_block: bool,
    work: impl FnOnce(Arc<Call>) -> F,
) -> Result<T> {
    let call = Arc::new(Call::new());
    let work = work(call.clone());
    if !may_block {
        let task = config.threads.spawn(work).ok_or_else(|| runtime::no_thread("there is none"))?;
        return call.cancel_unless(task).await;
    }
    let count = match kind {
        Work::Elements => config.threads(),
        Work::Metadata => MOST_METADATA_CALLS,
    };
    call.cancel_unless(config.local_calls[kind as usize].push(count, || work.block_on())?).await
}

impl Location {
    async fn call<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        self,
        work: impl FnOnce(Self) -> F,
    ) -> Result<T> {
        run(&self.config().clone(), Work::Metadata, self.may_block(), |call| {
            work(self.for_call(call))
        })
        .await
    }
}

impl Node {
    /// `work` gets a handle to this node that serves the call.
    async fn call<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        &self,
        work: impl FnOnce(Self) -> F,
    ) -> Result<T> {
        let for_call = |call| {
            let mut node = self.clone();
            node.site.store = node.site.store.for_call(call);
            work(node)
        };
        run(self.site.config(), Work::Metadata, !self.site.store.is_remote(), for_call).await
    }
}
