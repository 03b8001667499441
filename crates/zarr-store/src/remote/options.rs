//! How to reach a remote store.

use std::time::Duration;

use super::store_url::StoreUrl;
use super::variables::Variables;
use crate::{Error, ErrorKind, Result};

/// Credentials, endpoints and limits, for a [`RemoteStore`](crate::RemoteStore).
///
/// ```
/// use zarr_store::RemoteOptions;
///
/// let options = RemoteOptions::default()
///     .with_environment(false)
///     .with_variable("AWS_ENDPOINT_URL", "http://127.0.0.1:9000")
///     .with_variable("AWS_ACCESS_KEY_ID", "surveyor")
///     .with_variable("AWS_SECRET_ACCESS_KEY", "open sesame");
/// assert!(!format!("{options:?}").contains("sesame"));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RemoteOptions {
    pub(super) variables: Variables,
    pub(super) environment: bool,
    pub(super) anonymous: bool,
    pub(super) forbidden_is_missing: bool,
    pub(super) retries: u32,
    pub(super) timeout: Duration,
    pub(super) response_limit: u64,
    pub(super) part_size: u64,
    /// What the AWS profile adds to the variables, once they are resolved.
    #[cfg(feature = "s3")]
    pub(super) aws: Option<std::sync::Arc<super::aws::Settings>>,
}

impl Default for RemoteOptions {
    fn default() -> Self {
        Self {
            variables: Variables::default(),
            environment: true,
            anonymous: false,
            forbidden_is_missing: false,
            retries: 8,
            timeout: Duration::from_secs(30),
            response_limit: 8 << 30,
            part_size: 16 << 20,
            #[cfg(feature = "s3")]
            aws: None,
        }
    }
}

impl RemoteOptions {
    /// Acts as if the environment variable `name`, such as `AWS_REGION`, had this value.
    ///
    /// What is given here comes before the environment. So the credentials of a profile named with
    /// `AWS_PROFILE`, or in a file named with `AWS_CONFIG_FILE` or `AWS_SHARED_CREDENTIALS_FILE`,
    /// are used in place of any keys there.
    pub fn with_variable(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.variables.set(&name.to_ascii_uppercase(), value.as_ref());
        self
    }

    /// Sets whether credentials and endpoints are read from the environment. The default is yes.
    ///
    /// If not, no file is read unless [`with_variable`](Self::with_variable) names it or a profile.
    pub fn with_environment(self, environment: bool) -> Self {
        Self { environment, ..self }
    }

    /// Sets whether to look for no credentials and sign no request, as suits a public bucket.
    pub fn with_anonymous(self, anonymous: bool) -> Self {
        Self { anonymous, ..self }
    }

    /// Sets whether a read that is denied with status 403 means that the key is absent.
    ///
    /// A bucket that may be read but not listed answers so for missing keys. With this, a chunk
    /// that is truly forbidden reads as the fill value too, so the default is no.
    pub fn with_forbidden_is_missing(self, forbidden_is_missing: bool) -> Self {
        Self { forbidden_is_missing, ..self }
    }

    /// Whether a denied read is [taken for an absent key](Self::with_forbidden_is_missing).
    pub fn is_forbidden_missing(&self) -> bool {
        self.forbidden_is_missing
    }

    /// Sets how often a request is repeated after a failure that may pass. The default is 8.
    pub fn with_retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Sets how long a request may go without progress. The default is 30 seconds.
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets the most bytes that one response may have. The default is 8 GiB.
    pub fn with_response_limit(self, response_limit: u64) -> Self {
        Self { response_limit, ..self }
    }

    /// Sets the size of the parts that a large value goes up in. The default is 16 MiB.
    ///
    /// Four parts are sent at once, and a value that is no larger than four takes one request. Parts
    /// grow as needed to keep to 10,000 of them, and have at most 4,000 MiB. S3 and Google Cloud
    /// Storage refuse parts of under 5 MiB.
    pub fn with_part_size(self, part_size: u64) -> Self {
        Self { part_size, ..self }
    }

    /// These options with all that the environment and any profile say about `url`.
    pub(super) fn resolved(&self, url: &StoreUrl) -> Result<Self> {
        let invalid = |message| Error::new(ErrorKind::InvalidSetting, "", message);
        let mut resolved = self.clone();
        resolved.variables = Variables::gather(url, self).map_err(invalid)?;
        #[cfg(feature = "s3")]
        if url.service == super::store_url::Service::S3 {
            let settings = super::aws::Settings::find(&mut resolved.variables, self);
            resolved.aws = Some(settings.map_err(invalid)?.into());
        }
        Ok(resolved)
    }
}
