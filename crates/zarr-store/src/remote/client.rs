//! Making one attempt at a request, and deciding on another.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::Duration;

use super::RemoteOptions;
use super::backend::Backend;
use super::failure::{Failure, root_cause};
use super::origin::{OriginCheck, cloud_of};
use super::response::{Response, header};
use super::store_url::{Service, StoreUrl};
use super::transport::{Transport, observe};
use super::variables::{Variables, is_region};
use crate::ErrorKind;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A server that asks for a longer pause than this is taken to be down.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(300);
/// A server that has never answered is more likely misspelt than busy.
const RETRIES_BEFORE_FIRST_ANSWER: u32 = 2;

/// One process's way to a store. Its futures run on the I/O runtime.
pub(super) struct Client {
    pub(super) url: Arc<StoreUrl>,
    pub(super) options: RemoteOptions,
    connector: Connector,
    backend: RwLock<(Variables, Backend)>,
    has_answered: AtomicBool,
    /// The cloud that a web URL has turned out to lead to.
    cloud: OnceLock<Service>,
    origin: OriginCheck,
}

impl Client {
    /// `options` has all of the variables, the environment's included.
    pub(super) fn new(url: Arc<StoreUrl>, options: RemoteOptions) -> Result<Self, Failure> {
        let connector = Connector::new(url.clone(), &options)?;
        let backend = connector.connect(&url, &options, options.variables.clone())?.into();
        let origin = OriginCheck::default();
        let (has_answered, cloud) = Default::default();
        Ok(Self { url, options, connector, backend, has_answered, cloud, origin })
    }

    /// The service that answers, whatever the URL's scheme.
    pub(super) fn server(&self) -> Service {
        *self.cloud.get().unwrap_or(&self.url.service)
    }

    /// Makes one request. If its status is a success, gives the response and what `object_store`
    /// made of it.
    pub(super) async fn attempt<T, F: Future<Output = object_store::Result<T>>>(
        &self,
        call: impl Fn(Backend) -> F,
    ) -> Result<(Response, object_store::Result<T>), Failure> {
        let mut may_move = self.url.service == Service::S3;
        loop {
            let backend = self.backend.read().unwrap_or_else(PoisonError::into_inner).1.clone();
            let (parsed, exchange) = observe(call(backend)).await;
            let Some(exchange) = exchange else {
                return Err(self.failure_to_sign(parsed.err()));
            };
            let response = exchange?;
            self.has_answered.store(true, Relaxed);
            if self.url.service != Service::Web {
                self.origin.check_is_from_bucket(&response)?;
            } else if let Some(cloud) = cloud_of(&response) {
                _ = self.cloud.set(cloud);
            }
            match (response.status().as_u16(), header(&response, "x-amz-bucket-region")) {
                (200..=299, _) => return Ok((response, parsed)),
                (301 | 307 | 400, Some(region)) if may_move && is_region(region) => {
                    self.move_to(region)?;
                    may_move = false;
                }
                _ => return Err(Failure::of_response(&response)),
            }
        }
    }

    /// Makes attempts until one succeeds. Only for requests that are safe to repeat.
    pub(super) async fn retry<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T, Failure> {
        let mut retries = 0;
        loop {
            match attempt().await {
                Err(failure) => self.pause(&mut retries, failure).await?,
                success => return success,
            }
        }
    }

    /// Waits before another attempt, or gives `failure` back if there is to be none.
    pub(super) async fn pause(&self, retries: &mut u32, failure: Failure) -> Result<(), Failure> {
        if !failure.may_pass() {
            return Err(failure);
        }
        let is_unknown = !self.has_answered.load(Relaxed)
            && matches!(failure, Failure::Unreachable(_) | Failure::Credentials(_));
        if *retries >= self.options.retries
            || (is_unknown && *retries >= RETRIES_BEFORE_FIRST_ANSWER)
        {
            let message = match *retries {
                0 => failure.to_string(),
                _ => format!("after {} attempts, {failure}", *retries + 1),
            };
            return Err(Failure::Final(failure.kind(), message));
        }
        let asked = failure.retry_after().unwrap_or_default();
        if asked > LONGEST_RETRY_AFTER {
            let message = format!("{failure}, and asks to wait {} seconds", asked.as_secs());
            return Err(Failure::Final(failure.kind(), message));
        }
        let longest = (FIRST_PAUSE * (1 << (*retries).min(16))).min(LONGEST_PAUSE);
        *retries += 1;
        tokio::time::sleep(asked + longest.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        Ok(())
    }

    fn failure_to_sign(&self, error: Option<object_store::Error>) -> Failure {
        if let Some(object_store::Error::Generic { source, .. }) = &error
            && let Some(failure) = source.downcast_ref::<Failure>()
        {
            return failure.clone();
        }
        let cause = error.map(|error| root_cause(&error)).unwrap_or_default();
        Failure::Credentials(self.options.variables.conceal(&cause))
    }

    /// S3 serves a bucket only in its own region, and says which that is.
    fn move_to(&self, region: &str) -> Result<(), Failure> {
        let mut backend = self.backend.write().unwrap_or_else(PoisonError::into_inner);
        if backend.0.get("AWS_REGION") != Some(region) {
            let mut variables = backend.0.clone();
            variables.set("AWS_REGION", region);
            *backend = self.connector.connect(&self.url, &self.options, variables)?;
        }
        Ok(())
    }
}

/// What each backend of a client is made with.
struct Connector {
    transport: Transport,
    #[cfg(feature = "s3")]
    aws: Option<Arc<super::aws::Credentials>>,
}

impl Connector {
    fn new(url: Arc<StoreUrl>, options: &RemoteOptions) -> Result<Self, Failure> {
        let transport = Transport::new(url, options)
            .map_err(|error| Failure::Final(ErrorKind::Io, root_cause(&error)))?;
        Ok(Self {
            #[cfg(feature = "s3")]
            aws: options.aws.clone().map(|settings| {
                super::aws::Credentials::new(settings, options, transport.clone()).into()
            }),
            transport,
        })
    }

    fn connect(
        &self,
        url: &StoreUrl,
        options: &RemoteOptions,
        variables: Variables,
    ) -> Result<(Variables, Backend), Failure> {
        let backend = Backend::new(
            url,
            &variables,
            options.anonymous,
            self.transport.clone(),
            #[cfg(feature = "s3")]
            self.aws.as_ref(),
        );
        match backend {
            Ok(backend) => Ok((variables, backend)),
            Err(error) => {
                let cause = variables.conceal(&root_cause(&error));
                let message = format!("the credentials or the endpoint are unusable: {cause}");
                Err(Failure::Final(ErrorKind::InvalidSetting, message))
            }
        }
    }
}
