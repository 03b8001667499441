//! The async API: the same futures that the blocking one waits for, polled by other threads.
//!
//! A call to a remote store is a task of the pool, and holds no thread while it waits. A call to a
//! local store blocks, and so gets a thread of its own.

mod array;
mod group;
mod node;

use std::sync::Arc;

pub use self::array::{AsyncArray, AsyncSlabs};
pub use self::group::AsyncGroup;
pub use self::node::AsyncNode;
use crate::schedule::{BlockOn, Limit, runtime};
use crate::storage::Call;
use crate::{Config, Location, Node, Result};

/// Runs the future that `work` makes as one call, which dropping this cancels.
async fn run<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
    config: &Config,
    may_block: bool,
    work: impl FnOnce(Arc<Call>) -> F,
) -> Result<T> {
    let call = Arc::new(Call::new());
    let work = work(call.clone());
    if !may_block {
        let task = config.threads.spawn(work).ok_or_else(|| runtime::no_thread("there is none"))?;
        return call.cancel_unless(task).await;
    }
    let limit = config.local_calls.get_or_init(|| Limit::new(config.threads() as u64)).clone();
    let in_turn = async move { runtime::unblock(limit.acquire(1).await, || work.block_on()).await };
    call.cancel_unless(runtime::spawn(in_turn)).await?
}

impl Location {
    async fn call<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        self,
        work: impl FnOnce(Self) -> F,
    ) -> Result<T> {
        run(&self.config().clone(), self.may_block(), |call| work(self.for_call(call))).await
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
        run(self.site.config(), !self.site.store.is_remote(), for_call).await
    }
}
