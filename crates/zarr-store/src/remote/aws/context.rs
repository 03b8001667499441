//! What `reqsign` needs of its host: files, HTTP and hashes.

use std::time::Duration;

use reqsign_core::crypto::CryptoProvider;
use reqsign_core::{Context, Error, FileRead, HttpSend, Result};
use ring::{digest, hmac};

use crate::Bytes;
use crate::remote::failure::Failure;
use crate::remote::response::Response;
use crate::remote::transport::Transport;

/// Credentials take a few kilobytes.
const LONGEST_RESPONSE: u64 = 1 << 20;
/// The name under which [`Files`] gives its text.
pub(super) const CONFIG_FILE: &str = "<config>";

/// It has no variables and no home folder, so `reqsign` finds no settings by itself.
pub(super) fn context(http: Http) -> Context {
    Context::new().with_http_send(http).with_file_read(Files::default()).with_crypto(Ring)
}

/// The file system, and a config file that is made up.
#[derive(Debug, Default)]
pub(super) struct Files {
    pub(super) config: String,
}

impl FileRead for Files {
    async fn file_read(&self, path: &str) -> Result<Vec<u8>> {
        if path == CONFIG_FILE {
            return Ok(self.config.clone().into());
        }
        std::fs::read(path).map_err(|error| Error::config_invalid(format!("{path:?}: {error}")))
    }
}

#[derive(Debug)]
pub(super) struct Http {
    pub(super) transport: Transport,
    pub(super) timeout: Duration,
    /// Where an SSO token is renewed, for which `reqsign` has no setting.
    pub(super) oidc_endpoint: Option<String>,
}

impl HttpSend for Http {
    async fn http_send(&self, mut request: http::Request<Bytes>) -> Result<Response> {
        if let Some(endpoint) =
            self.oidc_endpoint.as_ref().filter(|_| request.uri().path() == "/token")
        {
            let uri = format!("{endpoint}/token").parse();
            *request.uri_mut() = uri.map_err(|_| Error::config_invalid("a bad endpoint"))?;
        }
        let request = request.map(Into::into);
        match self.transport.exchange(request, self.timeout, LONGEST_RESPONSE).await {
            Ok(response) if response.status().is_success() => Ok(response),
            // `reqsign` quotes the body of an error, and that may quote the request.
            Ok(response) => {
                let code = Failure::of_response(&response).status().1.to_owned();
                Ok(response.map(|_| code.into()))
            }
            Err(failure) => Err(Error::unexpected(failure.to_string()).set_retryable(true)),
        }
    }
}

#[derive(Debug)]
struct Ring;

impl CryptoProvider for Ring {
    fn sha1(&self, input: &[u8]) -> Result<[u8; 20]> {
        Ok(array(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input)))
    }

    fn sha256(&self, input: &[u8]) -> Result<[u8; 32]> {
        Ok(array(digest::digest(&digest::SHA256, input)))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> Result<[u8; 20]> {
        Ok(array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input)))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> Result<[u8; 32]> {
        Ok(array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input)))
    }
}

fn array<const N: usize>(hash: impl AsRef<[u8]>) -> [u8; N] {
    hash.as_ref().try_into().expect("a hash has its algorithm's length")
}
