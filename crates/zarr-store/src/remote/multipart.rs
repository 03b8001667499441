//! Storing a large value in parts, which readers see only once all of them are there.
//!
//! <https://docs.aws.amazon.com/AmazonS3/latest/userguide/mpuoverview.html>
//! <https://learn.microsoft.com/en-us/rest/api/storageservices/put-block-list>

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::multipart::PartId;
use object_store::path::Path;
use object_store::{MultipartId, PutMultipartOptions};
use tokio::runtime::Handle;

use super::backend::Backend;
use super::client::Client;
use super::failure::Failure;
use super::payload::Payload;
use super::response::header;
use super::store_url::Service;
use super::version::{History, ObjectVersion};
use crate::{ErrorKind, Fetched};

/// It also bounds the memory that an upload from a blob takes.
pub(super) const PARTS_AT_ONCE: usize = 4;
/// The lowest of the three services' limits.
const MOST_PARTS: u64 = 10_000;
const LARGEST_PART: u64 = 4000 << 20;
/// The caller is waiting to hear of the failure that came before.
const ATTEMPTS_TO_ABORT: u32 = 3;

impl Client {
    pub(super) async fn put_in_parts(
        self: &Arc<Self>,
        path: &Path,
        value: &Payload,
    ) -> Result<(), Failure> {
        let part_size = part_size(value.size(), self.options.part_size)?;
        self.retry(|| async {
            // In a task of its own, it learns what to abort even if this future is dropped.
            let begun = tokio::spawn(Upload::begin(self.clone(), path.clone())).await;
            let mut upload = begun.map_err(|error| Failure::Broken(error.to_string()))??;
            let outcome = upload.send(value, part_size).await;
            if outcome.is_err() {
                self.abort(path, &upload.id).await;
            }
            upload.is_open = false;
            match outcome {
                // The parts are gone if a completion took effect but its answer was lost, or on Azure
                // if another writer has stored the key. As any plain write, it is safe to repeat.
                Err(failure)
                    if matches!(failure.status().1, "NoSuchUpload" | "InvalidBlockList") =>
                {
                    let has_landed = upload.has_landed().await;
                    if has_landed { Ok(()) } else { Err(Failure::Broken(failure.to_string())) }
                }
                outcome => outcome,
            }
        })
        .await
    }

    /// Azure has no such request: it discards uncommitted blocks after a week.
    async fn abort(&self, path: &Path, id: &MultipartId) {
        let call =
            |backend: Backend| async move { backend.bucket().abort_multipart(path, id).await };
        let mut retries = 0;
        while self.url.service != Service::Azure
            && let Err(failure) = self.attempt(call).await
            && retries + 1 < ATTEMPTS_TO_ABORT
            && self.pause(&mut retries, failure).await.is_ok()
        {}
    }
}

/// An upload that has begun. If it is dropped while open, it is aborted in the background.
struct Upload {
    client: Arc<Client>,
    path: Path,
    id: MultipartId,
    /// What the object is marked with, except on Azure, where `object_store` has no way to.
    token: History,
    is_open: bool,
}

impl Upload {
    async fn begin(client: Arc<Client>, path: Path) -> Result<Self, Failure> {
        let token = ObjectVersion::default().history().extended();
        let call = |backend: Backend| {
            let (path, options) = (&path, PutMultipartOptions::from(token.attributes()));
            async move { backend.bucket().create_multipart_opts(path, options).await }
        };
        let attempt = || async { client.attempt(call).await?.1.map_err(|_| unexpected("start")) };
        let id = match client.url.service {
            // Blocks belong to their key, and to no upload.
            Service::Azure => MultipartId::new(),
            _ => client.retry(attempt).await?,
        };
        Ok(Self { client, path, id, token, is_open: true })
    }

    async fn send(&self, value: &Payload, part_size: u64) -> Result<(), Failure> {
        let size = value.size();
        let parts =
            stream::iter(0..size.div_ceil(part_size)).map(|index| async move {
                let start = index * part_size;
                let bytes = value.read(start..size.min(start + part_size)).await?;
                let call = |backend: Backend| {
                    let bytes = bytes.clone().into();
                    async move {
                        backend.bucket().put_part(&self.path, &self.id, index as _, bytes).await
                    }
                };
                let attempt = || async {
                    self.client.attempt(call).await?.1.map_err(|_| unexpected("next part"))
                };
                Ok::<_, Failure>((index, self.client.retry(attempt).await?))
            });
        let mut parts: Vec<_> = parts.buffer_unordered(PARTS_AT_ONCE).try_collect().await?;
        parts.sort_unstable_by_key(|(index, _)| *index);
        let parts: Vec<_> = parts.into_iter().map(|(_, part)| part).collect();
        self.client.retry(|| self.complete(&parts)).await
    }

    async fn has_landed(&self) -> bool {
        let now = self.client.head(&self.path).await.ok().flatten();
        let version = ObjectVersion::from_version(now.as_ref().and_then(Fetched::version));
        version.history().includes(&self.token)
    }

    async fn complete(&self, parts: &[PartId]) -> Result<(), Failure> {
        let call = |backend: Backend| async move {
            backend.bucket().complete_multipart(&self.path, &self.id, parts.to_vec()).await
        };
        let (response, _) = self.client.attempt(call).await?;
        let is_complete = match self.client.url.service {
            Service::Azure => header(&response, "etag").is_some(),
            // S3 sends its status at once, and may then tell of a failure in the body.
            _ => {
                String::from_utf8_lossy(response.body()).contains("CompleteMultipartUploadResult>")
            }
        };
        if is_complete {
            return Ok(());
        }
        let failure = Failure::of_response(&response);
        Err(match failure.status().1 {
            "" => unexpected("end"),
            "InternalError" | "SlowDown" | "ServiceUnavailable" => {
                Failure::Broken(failure.to_string())
            }
            _ => failure,
        })
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if self.is_open
            && let Ok(runtime) = Handle::try_current()
        {
            let (client, path, id) = (self.client.clone(), self.path.clone(), self.id.clone());
            runtime.spawn(async move { client.abort(&path, &id).await });
        }
    }
}

fn part_size(size: u64, wanted: u64) -> Result<u64, Failure> {
    let least = size.div_ceil(MOST_PARTS).max(1);
    if least > LARGEST_PART {
        let message = format!("its {size} bytes do not fit in {MOST_PARTS} parts of 4,000 MiB");
        return Err(Failure::Final(ErrorKind::TooLarge, message));
    }
    Ok(wanted.clamp(least, LARGEST_PART))
}

fn unexpected(step: &str) -> Failure {
    Failure::Broken(format!("the answer is not a bucket's to the {step} of an upload"))
}

#[test]
fn parts_keep_to_the_limits_of_the_services() {
    assert_eq!(part_size(160_000 << 20, 16 << 20).unwrap(), 16 << 20);
    assert_eq!(part_size((160_000 << 20) + 1, 16 << 20).unwrap(), (16 << 20) + 1);
    assert_eq!(part_size(7, 0).unwrap(), 1);
    assert_eq!(part_size(6 << 30, u64::MAX).unwrap(), 4000 << 20);
    assert_eq!(part_size(u64::MAX, 16 << 20).unwrap_err().kind(), ErrorKind::TooLarge);
}
