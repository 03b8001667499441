//! The clients of `object_store`, which address and sign requests, and find credentials.

use std::sync::Arc;

use object_store::list::PaginatedListStore;
use object_store::multipart::MultipartStore;
use object_store::{ObjectStore, RetryConfig};

use super::store_url::{Service, StoreUrl};
use super::transport::Transport;
use super::variables::Variables;

#[derive(Clone)]
pub(super) struct Backend {
    pub(super) objects: Arc<dyn ObjectStore>,
    /// `None` for a web server.
    bucket: Option<Arc<dyn Bucket>>,
}

pub(super) trait Bucket: PaginatedListStore + MultipartStore {}

impl<T: PaginatedListStore + MultipartStore> Bucket for T {}

impl Backend {
    pub(super) fn bucket(&self) -> &dyn Bucket {
        self.bucket.as_deref().expect("a web server is neither listed nor written to")
    }

    #[cfg_attr(not(all(feature = "s3", feature = "gcs", feature = "azure")), allow(unused))]
    pub(super) fn new(
        url: &StoreUrl,
        variables: &Variables,
        anonymous: bool,
        transport: Transport,
        #[cfg(feature = "s3")] aws: Option<&Arc<super::aws::Credentials>>,
    ) -> object_store::Result<Self> {
        // It would repeat a conditional write that may have landed, and call that a conflict.
        let retry = RetryConfig { max_retries: 0, ..RetryConfig::default() };
        // The three builders have the same methods, but no trait.
        macro_rules! cloud {
            ($builder:expr, $variables:expr) => {{
                let mut builder = $builder;
                for (name, value) in $variables.settings() {
                    builder = builder.with_config(name, value);
                }
                let builder = if anonymous { builder.with_skip_signature(true) } else { builder };
                let builder = builder.with_url(&url.base).with_retry(retry);
                let store = Arc::new(builder.with_http_connector(transport).build()?);
                Ok(Self { objects: store.clone(), bucket: Some(store) })
            }};
        }
        match url.service {
            #[cfg(feature = "http")]
            Service::Web => {
                let builder = object_store::http::HttpBuilder::new().with_url(&url.base);
                let store = builder.with_retry(retry).with_http_connector(transport).build()?;
                Ok(Self { objects: Arc::new(store), bucket: None })
            }
            #[cfg(feature = "s3")]
            Service::S3 => {
                let credentials = aws.expect("a store on S3 has them");
                // Not every compatible has deletion in bulk.
                let builder = object_store::aws::AmazonS3Builder::new()
                    .with_disable_bulk_delete(true)
                    .with_credentials(credentials.clone());
                let mut variables = variables.clone();
                let bucket = url.base.trim_start_matches("s3://");
                if let Some(endpoint) = credentials.settings().virtual_host(&variables, bucket) {
                    variables.set("AWS_ENDPOINT_URL_S3", &endpoint);
                    variables.set("AWS_VIRTUAL_HOSTED_STYLE_REQUEST", "true");
                }
                cloud!(builder, variables)
            }
            #[cfg(feature = "gcs")]
            Service::Google => {
                use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder};
                if !anonymous {
                    return cloud!(GoogleCloudStorageBuilder::new(), variables);
                }
                // Even to sign nothing, it reads the files that are named, or else gcloud's own.
                let none = GcpCredential { bearer: String::new() };
                let none = Arc::new(object_store::StaticCredentialProvider::new(none));
                let mut endpoint = Variables::default();
                if let Some(url) = variables.endpoint() {
                    endpoint.set("GOOGLE_BASE_URL", url);
                }
                cloud!(GoogleCloudStorageBuilder::new().with_credentials(none), endpoint)
            }
            #[cfg(feature = "azure")]
            Service::Azure => cloud!(object_store::azure::MicrosoftAzureBuilder::new(), variables),
            #[allow(unreachable_patterns)]
            _ => unreachable!("a URL is refused if its feature is off"),
        }
    }
}

/// Whether the variable `name` is read. Without the service's feature, any name will do.
#[cfg_attr(not(all(feature = "s3", feature = "gcs", feature = "azure")), allow(unused))]
pub(super) fn knows(service: Service, name: &str) -> bool {
    let name = name.to_lowercase();
    match service {
        #[cfg(feature = "s3")]
        Service::S3 => {
            name.parse::<object_store::aws::AmazonS3ConfigKey>().is_ok()
                || super::aws::VARIABLES.iter().any(|own| own.eq_ignore_ascii_case(&name))
        }
        #[cfg(feature = "gcs")]
        Service::Google => name.parse::<object_store::gcp::GoogleConfigKey>().is_ok(),
        #[cfg(feature = "azure")]
        Service::Azure => name.parse::<object_store::azure::AzureConfigKey>().is_ok(),
        _ => true,
    }
}
