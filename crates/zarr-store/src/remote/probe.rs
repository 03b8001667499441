//! Finding out whether a service heeds the conditions on a write, before relying on them.
//!
//! Some that call themselves compatible take a conditional write for a plain one. Only a write shows
//! that, so a few are made to a new object inside the store, which is then deleted.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};

use object_store::path::Path;
use object_store::{PutMode, UpdateVersion};

use super::client::Client;
use super::failure::Failure;
use super::single_flight::SingleFlight;
use super::store_url::Service;
use crate::PerProcess;
use crate::{ByteRange, Bytes, ErrorKind};

/// Past this many stores, those that are written to again are tested again.
const VERDICTS_KEPT: usize = 4096;
const NAME_START: &str = ".zarrkit-probe";
/// What the object holds after each write, so that it tells which of them took effect.
const REPLACED_NOTHING: &[u8] = b"zarrkit tests conditional writes here: If-Match, no object";
const CREATED: &[u8] = b"zarrkit tests conditional writes here: If-None-Match, no object";
const FORBIDDEN: &[u8] = b"zarrkit tests conditional writes here: a false condition";

/// What a service makes of conditions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conditions {
    Heeded,
    /// A write that is to replace a version goes through if the key is absent, as in older MinIOs.
    HeededUnlessAbsent,
    Ignored(&'static str),
    Refused,
}

/// Whether `key` is the object that some process is testing with.
pub(super) fn is_probe(key: &str) -> bool {
    key.rsplit('/')
        .next()
        .is_some_and(|name| name.starts_with(NAME_START) && name.ends_with(".lock"))
}

impl Client {
    /// Fails unless conditional writes can be relied on.
    pub(super) async fn check_conditions(self: &Arc<Self>) -> Result<Conditions, Failure> {
        // The three clouds' own services document that they heed them.
        if self.options.variables.endpoint().is_none() {
            return Ok(Conditions::Heeded);
        }
        let fault = match self.verdict().get(|_| true, |_| self.probe_to_the_end()).await? {
            Conditions::Ignored(header) => format!("ignores {header} on writes"),
            Conditions::Refused => "refuses conditional writes".into(),
            heeded => return Ok(heeded),
        };
        let mut message = format!("the service {fault}, so writers could undo each other's work");
        if self.url.service == Service::S3 {
            message += "; if only one process writes at a time, set AWS_CONDITIONAL_PUT=disabled";
        }
        Err(Failure::Final(ErrorKind::Unsupported, message))
    }

    /// All who open this store in this process share one answer.
    fn verdict(&self) -> Arc<SingleFlight<Conditions>> {
        type ByAddress = Mutex<HashMap<String, Arc<SingleFlight<Conditions>>>>;
        static VERDICTS: PerProcess<ByAddress> = PerProcess::new();
        let verdicts = VERDICTS.get_or_init(Mutex::default);
        let mut verdicts = verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        let address = self.url.address(self.options.variables.endpoint());
        if verdicts.len() >= VERDICTS_KEPT && !verdicts.contains_key(&address) {
            verdicts.retain(|_, verdict| Arc::strong_count(verdict) > 1);
        }
        verdicts.entry(address).or_default().clone()
    }

    /// In a task of its own, it cleans up even if the write that it is for is cancelled.
    async fn probe_to_the_end(self: &Arc<Self>) -> Result<Conditions, Failure> {
        let client = self.clone();
        let outcome = tokio::spawn(async move { client.probe().await }).await;
        outcome.unwrap_or_else(|_| Err(Failure::Final(ErrorKind::Io, "it was cancelled".into())))
    }

    async fn probe(&self) -> Result<Conditions, Failure> {
        let path = |middle: &str| {
            let path = self.url.path(&format!("{NAME_START}{middle}.lock"));
            path.map_err(|error| Failure::Final(error.kind(), error.message().into()))
        };
        let own = path(&format!("-{:016x}", RandomState::new().hash_one(std::process::id())))?;
        match self.delete(&own).await {
            // Users who may not delete all use one object, so that there is never more than that.
            Err(failure) if matches!(failure.status().0, 403 | 405 | 501) => {
                self.try_conditions(&path("")?).await
            }
            Err(failure) => Err(failure),
            Ok(()) => {
                let conditions = self.try_conditions(&own).await;
                _ = self.delete(&own).await;
                conditions
            }
        }
    }

    async fn try_conditions(&self, path: &Path) -> Result<Conditions, Failure> {
        let (e_tag, version) = (Some(format!("\"{:032}\"", 1)), Some("1".into()));
        let stale = PutMode::Update(UpdateVersion { e_tag, version });
        let writes = [
            (stale.clone(), REPLACED_NOTHING, "If-Match"),
            (PutMode::Create, CREATED, "If-None-Match"),
            (stale, FORBIDDEN, "If-Match"),
            (PutMode::Create, FORBIDDEN, "If-None-Match"),
        ];
        for (mode, text, header) in writes {
            match self.retry(|| self.is_accepted(path, &mode, text)).await {
                Ok(true) if text == FORBIDDEN => return Ok(Conditions::Ignored(header)),
                Ok(_) => {}
                Err(failure) if failure.status().0 == 501 => return Ok(Conditions::Refused),
                Err(failure) => return Err(failure),
            }
        }
        // A response may have been lost, so the statuses do not tell all.
        let stored = self.read(path, &ByteRange::All, u64::MAX).await?;
        Ok(match stored.as_ref().map(|stored| &stored.bytes()[..]) {
            Some(CREATED) => Conditions::Heeded,
            Some(REPLACED_NOTHING) => Conditions::HeededUnlessAbsent,
            Some(_) => Conditions::Ignored("conditions"),
            None => Conditions::Refused,
        })
    }

    /// `false` only if the write is refused for its condition.
    async fn is_accepted(
        &self,
        path: &Path,
        mode: &PutMode,
        text: &'static [u8],
    ) -> Result<bool, Failure> {
        let Err(failure) = self.send(path, &Bytes::from_static(text), mode.clone().into()).await
        else {
            return Ok(true);
        };
        match failure.status() {
            (304 | 412, _) => Ok(false),
            (409, code) if code.ends_with("AlreadyExists") => Ok(false),
            _ if failure.is_absence() && *mode != PutMode::Create => Ok(false),
            _ => Err(failure),
        }
    }
}
