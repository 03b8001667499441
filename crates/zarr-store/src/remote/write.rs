//! Writing and deleting, and conditional writes that take effect once or not at all.

use std::sync::Arc;

use object_store::path::Path;
use object_store::{GetOptions, ObjectStoreExt, PutMode, PutOptions};

use super::backend::Backend;
use super::client::Client;
use super::failure::{Failure, root_cause};
use super::multipart::PARTS_AT_ONCE;
use super::payload::Payload;
use super::transport::{AsDeletion, mark};
use super::version::{ObjectVersion, TOKENS_KEPT};
use crate::{ByteRange, Bytes, ErrorKind, Fetched, Version};

impl Client {
    pub(super) async fn put(self: &Arc<Self>, path: &Path, value: &Payload) -> Result<(), Failure> {
        let fits = value.size() <= self.url.service.request_limit();
        if !fits || value.size() > self.options.part_size.saturating_mul(PARTS_AT_ONCE as u64) {
            match self.put_in_parts(path, value).await {
                // Not every compatible or emulator has multipart uploads.
                Err(failure) if fits && matches!(failure.status().0, 405 | 501) => {}
                outcome => return outcome,
            }
        }
        let value = value.read(0..value.size()).await?;
        self.retry(|| self.send(path, &value, PutOptions::default())).await
    }

    /// It takes one request at any size. Google's multipart uploads have no conditions, and a
    /// compatible that heeds them on a plain write need not heed them there.
    pub(super) async fn put_if(
        self: &Arc<Self>,
        path: &Path,
        value: &Bytes,
        expected: Option<&Version>,
    ) -> Result<(), Failure> {
        let (size, limit) = (value.len() as u64, self.url.service.request_limit());
        if size > limit {
            let message = format!(
                "a conditional write takes one request, and {size} bytes are past the service's \
                 limit of {limit}; write the whole value, or use smaller chunks or shards"
            );
            return Err(Failure::Final(ErrorKind::TooLarge, message));
        }
        let conditions = self.check_conditions().await?;
        let base = ObjectVersion::from_version(expected);
        let (before, after) = (base.history(), base.history().extended());
        let mode = expected.map_or(PutMode::Create, |_| base.condition(conditions.tag_form));
        let options = PutOptions { mode, attributes: after.attributes(), ..PutOptions::default() };

        let changed = || Failure::Final(ErrorKind::Changed, "another writer came first".into());
        let (mut retries, mut in_doubt) = (0, false);
        let must_exist = expected.is_some() && conditions.replaces_absent;
        loop {
            // The service would let this write undo a deletion. After a doubt, it was just read.
            if must_exist && !in_doubt && self.head(path).await?.is_none() {
                return Err(changed());
            }
            let Err(mut failure) = self.send(path, value, options.clone()).await else {
                return Ok(());
            };
            // Services differ in how they say that the condition failed.
            let is_refusal = matches!(failure.status().0, 304 | 409 | 412)
                || (failure.is_absence() && expected.is_some());
            in_doubt |= failure.leaves_doubt();
            if is_refusal && !in_doubt {
                return Err(changed());
            }
            if in_doubt {
                let now = self.head(path).await.map_err(doubtful)?;
                let version = now.as_ref().and_then(Fetched::version);
                let history = ObjectVersion::from_version(version).history();
                if history.includes(&after) {
                    return Ok(());
                }
                // While the key is as it was, the lost request may yet land, so only sending the
                // same again is safe. At most one of the two can take effect.
                if version != expected {
                    let cause = format!(
                        "it has since been deleted, replaced, or updated {TOKENS_KEPT} times"
                    );
                    let unknown = doubtful(Failure::Broken(cause));
                    return Err(if history.includes(&before) { changed() } else { unknown });
                }
                if is_refusal {
                    failure = Failure::Broken(failure.to_string());
                }
            }
            let paused = self.pause(&mut retries, failure).await;
            paused.map_err(|failure| if in_doubt { doubtful(failure) } else { failure })?;
        }
    }

    pub(super) async fn delete(&self, path: &Path) -> Result<(), Failure> {
        let call = |backend: Backend| async move {
            if !self.options.variables.has_signature_only() {
                return backend.objects.delete(path).await;
            }
            // `object_store` deletes from Azure only in batches, which Azurite fails with a
            // signature. The outcome is in the status, so what it makes of the response is no matter.
            let mut options = GetOptions::default();
            options.extensions.insert(AsDeletion);
            _ = backend.objects.get_opts(path, options).await;
            Ok(())
        };
        let attempt = || async {
            match self.attempt(call).await {
                Err(failure) if failure.is_absence() => Ok(()),
                Err(failure) => Err(failure),
                // Azure's answer is inside the body.
                Ok((_, Ok(()) | Err(object_store::Error::NotFound { .. }))) => Ok(()),
                Ok((_, Err(error))) => Err(Failure::Broken(root_cause(&error))),
            }
        };
        self.retry(attempt).await
    }

    pub(super) async fn head(&self, path: &Path) -> Result<Option<Fetched>, Failure> {
        self.read(path, &ByteRange::Span(0..0), u64::MAX).await
    }

    pub(super) async fn send(
        &self,
        path: &Path,
        value: &Bytes,
        options: PutOptions,
    ) -> Result<(), Failure> {
        let call = |backend: Backend| {
            let options = PutOptions { extensions: mark(u64::MAX), ..options.clone() };
            async move { backend.objects.put_opts(path, value.clone().into(), options).await }
        };
        let (response, _) = self.attempt(call).await?;
        // A service that has stored a value has nothing more to say than its version.
        match response.body().is_empty() || ObjectVersion::of(&response).is_some() {
            true => Ok(()),
            false => Err(Failure::Broken("the answer is not a bucket's to a write".into())),
        }
    }
}

fn doubtful(failure: Failure) -> Failure {
    let message = format!("the write may or may not have taken effect: {failure}");
    Failure::Final(ErrorKind::Io, message)
}
