//! The async API: the blocking one, run on worker threads.
//!
//! A call is queued for a bounded pool of workers, and its future waits for the result. The
//! requests that it makes of an [`AsyncStore`](zarr_store::AsyncStore) travel back to the caller's
//! task to be polled there, so they have whatever context the caller's executor provides.

mod array;
mod group;
mod node;

pub use self::array::{AsyncArray, AsyncSlabs};
pub use self::group::AsyncGroup;
pub use self::node::AsyncNode;
use crate::threads::Call;
use crate::{Location, Node, Result};

impl Location {
    /// Does `work` on this location as one async call.
    async fn offload<T: Send + 'static>(
        self,
        work: impl FnOnce(Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (config, relay) = self.workers();
        Call::run(&config, relay, move || work(self)).await
    }
}

impl Node {
    /// Does `work`, which uses this node's store, as one async call.
    async fn offload<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        Call::run(&self.site.config, self.site.link().relay.clone(), work).await
    }
}
