//! The connection pools that all stores of a process share.
//!
//! Nothing of one store is kept here: credentials and headers are put on each request, and there
//! are neither cookies nor client certificates.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, io};

use reqwest::redirect::Policy;

use super::buffers::BufferPool;
use super::resolver::Resolver;
use crate::PerProcess;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// S3 closes a connection that has been idle for 20 seconds.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
/// How many sets of pools outlast their stores. There is a second only if the environment changes.
const SETS_KEPT: usize = 4;

/// The values of the variables that the HTTP client and the certificate verifier read.
type Environment = Vec<(OsString, OsString)>;

/// Clones share the pools.
#[derive(Clone)]
pub(super) struct Connections {
    /// It follows redirects.
    pub(super) web: reqwest::Client,
    /// It follows none: a signed request cannot be redirected, and a write must not become a read.
    pub(super) buckets: reqwest::Client,
    pub(super) buffers: BufferPool,
}

impl Connections {
    /// The pools for the proxies and certificates that the environment now names.
    pub(super) fn shared() -> io::Result<Self> {
        type Sets = Mutex<VecDeque<(Environment, Connections)>>;
        static SETS: PerProcess<Sets> = PerProcess::new();
        let environment = environment();
        let sets = SETS.get_or_init(Mutex::default);
        let mut sets = sets.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, found)) = sets.iter().find(|(known, _)| *known == environment) {
            return Ok(found.clone());
        }
        let new = Self::new()?;
        sets.push_front((environment, new.clone()));
        sets.truncate(SETS_KEPT);
        Ok(new)
    }

    fn new() -> io::Result<Self> {
        let (tls, resolver) =
            (super::tls::config().map_err(io::Error::other)?, Resolver::default());
        let client = |redirects| {
            let builder = reqwest::Client::builder()
                .tls_backend_preconfigured(tls.clone())
                .dns_resolver(resolver.clone())
                .user_agent(concat!("zarrkit/", env!("CARGO_PKG_VERSION")))
                .redirect(redirects)
                .referer(false)
                .connect_timeout(CONNECT_TIMEOUT)
                .pool_idle_timeout(IDLE_TIMEOUT);
            builder.build().map_err(io::Error::other)
        };
        let (web, buckets) = (client(Policy::default())?, client(Policy::none())?);
        Ok(Self { web, buckets, buffers: BufferPool::default() })
    }
}

fn environment() -> Environment {
    let is_read = |name: &str| name.ends_with("_PROXY") || name.starts_with("SSL_CERT_");
    env::vars_os().filter(|(name, _)| is_read(&name.to_string_lossy().to_uppercase())).collect()
}
