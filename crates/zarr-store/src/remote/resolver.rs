//! Looking up host names with the system's resolver, once for all connections that open together.
//!
//! A lookup blocks a thread. With one each, a thousand connections would take hundreds of threads,
//! or time out in the queue for a few.

use std::collections::HashMap;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};

type Lookup = Shared<BoxFuture<'static, Result<Vec<SocketAddr>, String>>>;

/// It holds the lookups that are under way, and keeps no answer.
#[derive(Clone, Default)]
pub(super) struct Resolver(Arc<Mutex<HashMap<String, Lookup>>>);

impl Resolver {
    fn start(&self, host: String) -> Lookup {
        let lookups = self.0.clone();
        let task = tokio::task::spawn_blocking(move || {
            let found = (host.as_str(), 0).to_socket_addrs();
            lookups.lock().unwrap_or_else(PoisonError::into_inner).remove(&host);
            found.map(Vec::from_iter).map_err(|error| error.to_string())
        });
        task.map(|outcome| outcome.map_err(|error| error.to_string())?).boxed().shared()
    }
}

impl Resolve for Resolver {
    fn resolve(&self, host: Name) -> Resolving {
        let mut lookups = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let lookup = lookups.entry(host.as_str().into());
        let lookup = lookup.or_insert_with_key(|host| self.start(host.clone())).clone();
        Box::pin(async move {
            let mut addresses = lookup.await?;
            // A service gives several addresses to spread its load. The preferred family stays first.
            if let Some(preferred) =
                addresses.chunk_by_mut(|a, b| a.is_ipv4() == b.is_ipv4()).next()
            {
                fastrand::shuffle(preferred);
            }
            Ok(Box::new(addresses.into_iter()) as Addrs)
        })
    }
}
